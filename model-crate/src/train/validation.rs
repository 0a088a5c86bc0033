use rayon::prelude::*;

use super::DataSet;
use crate::evaluate::{Assessment, assess};
use crate::{Engine, Error, Model, ModelFile};

const CLICKS: usize = 3;

/// A model's scores on the validation cases.
pub struct Validation {
    /// Each data set's name, its mean automatic Dice and, for a model that takes them, that after each click. A normal
    /// scan counts as 1 if it is left empty, and as 0 if not.
    pub dice: Vec<(String, Vec<f64>)>,
    /// What a run chooses its model by: half the automatic Dice and half the clicked, over all cases.
    pub score: f64,
    /// The confidence that best tells failed outlines from the rest.
    pub doubtful_below: f32,
}

pub(super) fn run(file: &ModelFile, data: &[DataSet]) -> Result<Validation, Error> {
    let model = Model::new(file, &Engine::cpu())?;
    let clicks = if file.card.takes_clicks() { CLICKS } else { 0 };
    let (mut dice, mut all) = (Vec::new(), Vec::new());
    for set in data.iter().filter(|set| !set.validation.is_empty()) {
        let assess = |example| pollster::block_on(assess(&model, example, Some(&set.task), clicks));
        let assessments = set.validation.par_iter().map(assess).collect::<Result<Vec<_>, _>>()?;
        dice.push((set.name.clone(), (0..=clicks).map(|click| mean_dice(&assessments, click)).collect()));
        all.extend(assessments);
    }
    Ok(Validation {
        dice,
        score: (mean_dice(&all, 0) + mean_dice(&all, clicks)) / 2.0,
        doubtful_below: best_threshold(&all),
    })
}

fn mean_dice(assessments: &[Assessment], clicks: usize) -> f64 {
    let dice =
        |assessment: &Assessment| if clicks == 0 { assessment.dice() } else { assessment.overlaps[clicks].dice() };
    assessments.iter().map(dice).sum::<f64>() / assessments.len() as f64
}

/// Maximises the share of failures below it, less the share of good outlines below it (Youden's index).
fn best_threshold(assessments: &[Assessment]) -> f32 {
    let outlined: Vec<(f32, bool)> = assessments.iter().filter_map(Assessment::confidence_and_failure).collect();
    let share_below = |threshold: f32, failed: bool| {
        let kind = outlined.iter().filter(|outline| outline.1 == failed);
        kind.clone().filter(|outline| outline.0 < threshold).count() as f32 / kind.count().max(1) as f32
    };
    let index = |threshold: &f32| share_below(*threshold, true) - share_below(*threshold, false);
    outlined.iter().map(|outline| outline.0).max_by(|a, b| index(a).total_cmp(&index(b))).unwrap_or(0.0)
}
