//! A data set's scores in a few figures. Each image counts once: pooling pixels would hide failures on small lesions.

use std::collections::BTreeMap;
use std::fmt;

use limn_imaging::Finding;
use limn_imaging::score::{FAILURE_IOU, Overlap};
use rand::prelude::*;
use serde::Serialize;

use super::Scored;

/// A mean, with its 95% interval from a bootstrap over the index's groups.
#[derive(Clone, Copy, Serialize)]
pub struct Estimate {
    pub mean: f64,
    low: f64,
    high: f64,
}

/// Dice, IoU and failures are over the images that have a lesion; false alarms are over the normal ones.
#[derive(Serialize)]
pub struct Summary {
    with_lesion: usize,
    normal: usize,
    pub dice: Option<Estimate>,
    /// For a model with several labels: each one's Dice, and each image's mean of those.
    dice_by_label: Vec<Option<Estimate>>,
    pub mean_label_dice: Option<Estimate>,
    iou: Option<Estimate>,
    failure_rate: Option<Estimate>,
    false_alarm_rate: Option<Estimate>,
    dice_after_clicks: Vec<Estimate>,
    /// Over the images that were given an outline: the chance that a good one is more confident than a failed one.
    confidence_auroc: Option<f64>,
    turned_away: usize,
    tasks: BTreeMap<String, usize>,
}

impl Summary {
    pub fn of(scored: &[&Scored<'_>]) -> Self {
        let (lesions, normals): (Vec<_>, Vec<_>) =
            scored.iter().copied().partition(|(_, found)| found.overlaps[0].truth > 0);
        let over = |images: &[&Scored<'_>], click: usize, score: fn(Overlap) -> f64| {
            estimate(images.iter().map(|(entry, found)| (entry.group(), score(found.overlaps[click]))))
        };
        let with_labels = lesions.iter().filter(|(_, found)| !found.by_label.is_empty());
        let of_label = |label: usize| {
            let holding = lesions.iter().filter(|(_, found)| found.by_label[label].truth > 0);
            estimate(holding.map(|(entry, found)| (entry.group(), found.by_label[label].dice())))
        };
        let outlines = scored.iter().filter_map(|(_, found)| found.confidence_and_failure());
        let mut tasks = BTreeMap::new();
        for (_, found) in scored.iter().filter(|(_, found)| found.finding != Finding::Unsupported) {
            *tasks.entry(found.task.clone()).or_default() += 1;
        }
        Self {
            with_lesion: lesions.len(),
            normal: normals.len(),
            dice: over(&lesions, 0, Overlap::dice),
            dice_by_label: (0..scored[0].1.by_label.len()).map(of_label).collect(),
            mean_label_dice: estimate(with_labels.map(|(entry, found)| (entry.group(), found.dice()))),
            iou: over(&lesions, 0, Overlap::iou),
            failure_rate: over(&lesions, 0, |overlap| (overlap.iou() < FAILURE_IOU).into()),
            false_alarm_rate: over(&normals, 0, |overlap| (overlap.predicted > 0).into()),
            dice_after_clicks: (1..scored[0].1.overlaps.len())
                .filter_map(|click| over(&lesions, click, Overlap::dice))
                .collect(),
            confidence_auroc: auroc(&outlines.collect::<Vec<_>>()),
            turned_away: scored.len() - tasks.values().sum::<usize>(),
            tasks,
        }
    }
}

fn estimate<'a>(scores: impl Iterator<Item = (&'a str, f64)>) -> Option<Estimate> {
    const DRAWS: usize = 2000;
    let mut groups: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    scores.for_each(|(group, score)| groups.entry(group).or_default().push(score));
    let groups: Vec<(f64, usize)> = groups.values().map(|scores| (scores.iter().sum(), scores.len())).collect();
    let mean = |drawn: &mut dyn Iterator<Item = &(f64, usize)>| {
        let (sum, count) = drawn.fold((0.0, 0), |all, group| (all.0 + group.0, all.1 + group.1));
        sum / count as f64
    };
    let mut random = StdRng::seed_from_u64(0);
    let mut draws = groups.choose_iter(&mut random)?;
    let mut means: Vec<f64> = (0..DRAWS).map(|_| mean(&mut draws.by_ref().take(groups.len()))).collect();
    means.sort_by(f64::total_cmp);
    Some(Estimate { mean: mean(&mut groups.iter()), low: means[DRAWS / 40], high: means[DRAWS - 1 - DRAWS / 40] })
}

/// `outlines` holds each one's confidence and whether it failed.
fn auroc(outlines: &[(f32, bool)]) -> Option<f64> {
    let (failed, good): (Vec<(f32, bool)>, Vec<_>) = outlines.iter().partition(|(_, failed)| *failed);
    let pairs =
        failed.iter().flat_map(|failed| good.iter().map(|good| f64::from(good.0.total_cmp(&failed.0) as i8 + 1) / 2.0));
    (!failed.is_empty() && !good.is_empty()).then(|| pairs.sum::<f64>() / (failed.len() * good.len()) as f64)
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |name: &str, value: Option<String>| {
            value.map_or(Ok(()), |value| writeln!(formatter, "  {name:<24}{value}"))
        };
        let score = |Estimate { mean, low, high }| format!("{mean:.3}  ({low:.3} to {high:.3})");
        let rate =
            |Estimate { mean, low, high }| format!("{:.1}%  ({:.0} to {:.0})", 100.0 * mean, 100.0 * low, 100.0 * high);
        line("Images", Some(format!("{} with a lesion, {} normal", self.with_lesion, self.normal)))?;
        line("Dice", self.dice.map(score))?;
        for (label, dice) in (1..).zip(&self.dice_by_label) {
            line(&format!("Dice of label {label}"), dice.map(score))?;
        }
        line("Mean over the labels", self.mean_label_dice.map(score))?;
        line("IoU", self.iou.map(score))?;
        line(&format!("Failures (IoU < {FAILURE_IOU})"), self.failure_rate.map(rate))?;
        line("False alarms on normal", self.false_alarm_rate.map(rate))?;
        for (click, dice) in (1..).zip(&self.dice_after_clicks) {
            line(&format!("Dice after click {click}"), Some(score(*dice)))?;
        }
        line("Confidence AUROC", self.confidence_auroc.map(|auroc| format!("{auroc:.3}")))?;
        line("Turned away", (self.turned_away > 0).then(|| self.turned_away.to_string()))?;
        let tasks: Vec<String> = self.tasks.iter().map(|(task, count)| format!("{task} {count}")).collect();
        line("Task", (!tasks.is_empty()).then(|| tasks.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auroc_counts_ordered_pairs_and_halves_ties() {
        assert_eq!(auroc(&[(0.2, true), (0.6, true), (0.6, false), (0.9, false)]), Some(0.875));
        assert_eq!(auroc(&[(0.2, false)]), None);
    }

    #[test]
    fn copies_within_a_group_do_not_narrow_the_interval() {
        let names: Vec<String> = (0..40).map(|index| index.to_string()).collect();
        let scores = || names.iter().enumerate().map(|(index, name)| (&name[..], (index % 2) as f64));
        let (once, thrice) = (estimate(scores()).unwrap(), estimate(scores().chain(scores()).chain(scores())).unwrap());
        assert_eq!((once.mean, once.low, once.high), (0.5, thrice.low, thrice.high));
        assert!((once.high - once.low - 0.31).abs() < 0.03, "a binomial's interval is ±1.96 √(0.25 / 40)");
    }
}
