mod summary;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use limn_imaging::Finding;
use limn_model::evaluate::{Assessment, Example, assess};
use limn_model::train::darken_skin;
use limn_model::{Card, ModelFile, Score};
use rayon::prelude::*;

use self::summary::Summary;
use crate::data_set::{self, Entry};
use crate::{files, models, progress};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of images/ and masks/, with or without an index.csv
    data: PathBuf,
    #[command(flatten)]
    choice: models::Choice,
    /// The split to score, or `all` [default: test if the index has it, else all]
    #[arg(long)]
    split: Option<String>,
    /// Also score after up to this many clicks, each at the centre of the largest error
    #[arg(long, value_name = "N", num_args = 0..=1, default_value = "0", default_missing_value = "5")]
    clicks: usize,
    /// Also score each value of this column of the index apart
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// Darken each image first, as deeply pigmented skin would
    #[arg(long)]
    darken_skin: bool,
    /// Write each image's scores to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Print JSON, which also has the median time of a forward pass
    #[arg(long)]
    json: bool,
    /// Note the mean Dice in the card of the --model file
    #[arg(long, requires_all = ["model", "task"], conflicts_with = "darken_skin")]
    record: bool,
}

type Scored<'a> = (&'a Entry, Assessment);

pub fn run(arguments: &Arguments) -> Result<()> {
    let model = arguments.choice.load()?;
    ensure!(!arguments.darken_skin || !model.card().takes_volumes(), "--darken-skin is for images, and not volumes");
    let is_file = arguments.choice.model.as_ref().is_some_and(|name| Path::new(name).is_file());
    ensure!(!arguments.record || is_file, "--record needs a model file, as a shipped model cannot be changed");
    let mut entries = data_set::open(&arguments.data)?;
    let has_test = entries.iter().any(|entry| entry.split() == Some("test"));
    let split = arguments.split.as_deref().unwrap_or(if has_test { "test" } else { "all" });
    entries.retain(|entry| split == "all" || entry.split() == Some(split));
    ensure!(!entries.is_empty(), "{} has no images in the split `{split}`", arguments.data.display());
    arguments.by.iter().try_for_each(|column| entries[0].column(column).map(drop))?;

    let bar = progress::bar(entries.len());
    let score = |entry| -> Result<Scored<'_>> {
        let mut example = Entry::load(entry, model.card())?;
        if let (true, Example::Image(example)) = (arguments.darken_skin, &mut example) {
            example.image = darken_skin(&example.image);
        }
        let assessment =
            pollster::block_on(assess(&model, &example, arguments.choice.task.as_deref(), arguments.clicks))?;
        bar.inc(1);
        Ok((entry, assessment))
    };
    let scored = entries.par_iter().map(score).collect::<Result<Vec<_>>>()?;
    bar.finish_and_clear();

    let data = data_set::name(&arguments.data)?;
    let whole = Summary::of(&scored.iter().collect::<Vec<_>>());
    let mut parts: BTreeMap<&str, Vec<&Scored<'_>>> = BTreeMap::new();
    if let Some(column) = &arguments.by {
        for one in &scored {
            parts.entry(one.0.column(column)?).or_default().push(one);
        }
    }
    let parts: BTreeMap<&str, Summary> = parts.into_iter().map(|(value, part)| (value, Summary::of(&part))).collect();
    if arguments.json {
        let mut durations: Vec<_> = scored.iter().map(|(_, assessment)| assessment.duration).collect();
        let median = durations.select_nth_unstable(scored.len() / 2).1.as_secs_f64() * 1000.0;
        let report = serde_json::json!({
            "model": model.card().name, "data": data, "split": split, "all": whole, "by": parts, "forward_ms": median,
        });
        println!("{report:#}");
    } else {
        print!("{} on {data} ({split})\n{whole}", model.card().name);
        parts
            .iter()
            .for_each(|(value, part)| print!("\n{} = {value:?}\n{part}", arguments.by.as_deref().unwrap_or_default()));
    }

    if let Some(path) = &arguments.csv {
        write_rows(path, &scored, arguments.clicks)?;
    }
    if let (true, Some(path), Some(task)) = (arguments.record, &arguments.choice.model, &arguments.choice.task) {
        let dice =
            whole.mean_label_dice.or(whole.dice).context("no image has a lesion, so there is no Dice to record")?.mean;
        let score = Score {
            data,
            split: split.into(),
            task: task.clone(),
            images: scored.len(),
            dice: (dice * 1e4).round() / 1e4,
        };
        record(Path::new(path), model.card().clone(), score)?;
    }
    Ok(())
}

fn write_rows(path: &Path, scored: &[Scored<'_>], clicks: usize) -> Result<()> {
    let header = ["id", "task", "true_px", "predicted_px", "confidence", "iou", "dice"].map(String::from);
    let header = header.into_iter().chain((1..=clicks).map(|click| format!("dice_after_{click}"))).collect();
    let row = |(entry, Assessment { task, finding, overlaps, .. }): &Scored<'_>| -> Vec<String> {
        let confidence =
            if let Finding::Outlined { confidence, .. } = finding { format!("{confidence:.4}") } else { String::new() };
        let task = if *finding == Finding::Unsupported { "" } else { task };
        let first = overlaps[0];
        let cells = [
            files::cell(&entry.id),
            files::cell(task),
            first.truth.to_string(),
            first.predicted.to_string(),
            confidence,
        ];
        let scores = [first.iou()].into_iter().chain(overlaps.iter().map(|overlap| overlap.dice()));
        cells.into_iter().chain(scores.map(|score| format!("{score:.4}"))).collect()
    };
    files::write_csv(path, [header].into_iter().chain(scored.iter().map(row)))
}

fn record(path: &Path, mut card: Card, score: Score) -> Result<()> {
    card.scores.retain(|old| (&old.data, &old.split, &old.task) != (&score.data, &score.split, &score.task));
    card.scores.push(score);
    files::write(path, &files::parse(path, |bytes| ModelFile::replace_card(bytes, &card))?)
}
