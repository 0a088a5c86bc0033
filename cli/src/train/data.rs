//! Loads a data set's training and validation images. Its `test` and `external` images are never opened.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::Result;
use limn_model::Card;
use limn_model::evaluate::Example;
use limn_model::train::{Case, DataSet};
use rayon::prelude::*;

use super::recipe::DataRecipe;
use crate::data_set::{self, Entry};

/// Where no image is marked `val`, one group in this many is held out.
const HELD_OUT: usize = 7;

/// Images are cropped to their scan and shrunk as they are read.
pub fn load(root: &Path, recipe: &DataRecipe, card: &Card) -> Result<DataSet> {
    let folder = root.join(&recipe.folder);
    let mut entries = data_set::open(&folder)?;
    entries.retain(|entry| matches!(entry.split(), None | Some("train" | "val")));
    let (validation, train): (Vec<&Entry>, Vec<&Entry>) = if entries.iter().any(|entry| entry.split() == Some("val")) {
        entries.iter().partition(|entry| entry.split() == Some("val"))
    } else {
        let groups: BTreeSet<&str> = entries.iter().map(Entry::group).collect();
        let held_out: BTreeSet<&str> = groups.into_iter().step_by(HELD_OUT).collect();
        entries.iter().partition(|entry| held_out.contains(entry.group()))
    };

    let kinds = train.iter().map(|entry| recipe.balance.as_ref().map_or(Ok(""), |column| entry.column(column)));
    let kinds = kinds.collect::<Result<Vec<_>>>()?;
    let mut counts: HashMap<&str, f32> = HashMap::new();
    kinds.iter().for_each(|kind| *counts.entry(kind).or_default() += 1.0);
    // The root goes half way to equal shares, so that a few rare images are not learned by heart.
    let case = |(entry, kind): (&&Entry, &str)| {
        Ok(Case {
            example: entry.load(card)?.for_training(card.preprocessing.side),
            weight: counts[kind].sqrt().recip(),
        })
    };
    Ok(DataSet {
        name: data_set::name(&folder)?,
        task: recipe.task.clone(),
        modality: recipe.modality,
        share: recipe.share,
        train: train.par_iter().zip(kinds).map(case).collect::<Result<_>>()?,
        validation: validation
            .par_iter()
            .map(|entry| Ok(entry.load(card)?.for_training(card.preprocessing.side)))
            .collect::<Result<_>>()?,
    })
}

pub fn highest_label(data: &[DataSet]) -> usize {
    let examples = data.iter().flat_map(|set| set.train.iter().map(|case| &case.example).chain(&set.validation));
    examples.map(Example::highest_label).max().unwrap_or(0).into()
}
