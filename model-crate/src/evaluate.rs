//! Scores a model against known masks, through the pipeline that users get.

use std::time::{Duration, Instant};

use limn_imaging::score::{FAILURE_IOU, Overlap};
use limn_imaging::{
    BACKGROUND, Finding, Image, ImagePoint, Label, Mask, Prompt, Rect, Size, Stroke, Volume, Voxels, correction,
    scan_area,
};

use crate::{Error, Model};

/// A case with its true labels.
#[derive(Clone, Debug)]
pub enum Example {
    Image(LabelledImage),
    Volume(LabelledVolume),
}

impl Example {
    /// No more of it than a network whose input has this side can learn from.
    pub fn for_training(self, side: u32) -> Self {
        match self {
            Self::Image(example) => Self::Image(example.scan().0.within(2 * side)),
            volume => volume,
        }
    }

    pub fn image(&self) -> Option<&Image> {
        if let Self::Image(example) = self { Some(&example.image) } else { None }
    }

    pub fn highest_label(&self) -> Label {
        match self {
            Self::Image(example) => example.truth.to_labels().into_iter().max(),
            Self::Volume(example) => example.truth.values().iter().copied().max(),
        }
        .unwrap_or(BACKGROUND)
    }
}

#[derive(Clone, Debug)]
pub struct LabelledVolume {
    pub volume: Volume,
    pub truth: Voxels<Label>,
}

#[derive(Clone, Debug)]
pub struct LabelledImage {
    pub image: Image,
    pub truth: Mask,
}

impl LabelledImage {
    /// The part that a model is shown: of a scanner's screen, the scan alone.
    pub fn scan(&self) -> (Self, Rect) {
        let area = scan_area::detect(&self.image).unwrap_or(Rect::whole(self.image.size()));
        (Self { image: self.image.cropped(area), truth: self.truth.cropped(area) }, area)
    }

    /// The example with neither side longer than `side`. Models stretch images anyway, so the shape need not be kept.
    pub fn within(self, side: u32) -> Self {
        let full = self.image.size();
        let size = Size::new(full.width.min(side), full.height.min(side));
        if size == full {
            return self;
        }
        let truth = Mask::from_fn(size, |x, y| {
            let point = ImagePoint::centre_of(x, y).stretched(size, full);
            self.truth.get(point.x as u32, point.y as u32)
        });
        Self { image: self.image.resized(size), truth }
    }
}

#[derive(Clone, Debug)]
pub struct Assessment {
    pub task: String,
    pub finding: Finding,
    /// The automatic mask's overlap, then that after each click.
    pub overlaps: Vec<Overlap>,
    /// Each label's own in the automatic mask, for a model that has several.
    pub by_label: Vec<Overlap>,
    /// From the decoded image to the automatic outline's logits.
    pub duration: Duration,
}

impl Assessment {
    /// Of the automatic outline, if there is one.
    pub fn confidence_and_failure(&self) -> Option<(f32, bool)> {
        let Finding::Outlined { confidence, .. } = self.finding else { return None };
        Some((confidence, self.overlaps[0].iou() < FAILURE_IOU))
    }

    /// The automatic mask's Dice. Where a model has several labels, the mean of those that either mask holds.
    pub fn dice(&self) -> f64 {
        let held = self.by_label.iter().filter(|overlap| overlap.truth + overlap.predicted > 0);
        match held.clone().count() {
            0 => self.overlaps[0].dice(),
            count => held.map(|overlap| overlap.dice()).sum::<f64>() / count as f64,
        }
    }
}

fn by_label(model: &Model, labels: impl FnOnce() -> [Vec<Label>; 2]) -> Vec<Overlap> {
    let count @ 2.. = model.card().labels.len() as Label else { return Vec::new() };
    let [truth, predicted] = labels();
    (1..=count).map(|wanted| Overlap::among(&truth, &predicted, |label| label == wanted)).collect()
}

/// Outlines an example, then corrects it with `clicks` clicks, each at the centre of the largest error.
pub async fn assess(model: &Model, example: &Example, task: Option<&str>, clicks: usize) -> Result<Assessment, Error> {
    match example {
        Example::Image(example) => assess_image(model, example, task, clicks).await,
        Example::Volume(_) if clicks > 0 => Err(Error::NoClicks(model.card().name.clone())),
        Example::Volume(LabelledVolume { volume, truth }) => {
            let started = Instant::now();
            let (finding, labels) = model.analyse_volume(volume).await?;
            Ok(Assessment {
                duration: started.elapsed(),
                task: task.unwrap_or(&model.card().tasks[0]).into(),
                finding,
                overlaps: vec![Overlap::among(truth.values(), labels.values(), |label| label != BACKGROUND)],
                by_label: by_label(model, || [truth, &labels].map(|labels| labels.values().to_vec())),
            })
        }
    }
}

async fn assess_image(
    model: &Model,
    example: &LabelledImage,
    task: Option<&str>,
    clicks: usize,
) -> Result<Assessment, Error> {
    let (scan, area) = example.scan();
    let overlap = |mask: &Mask| Overlap::between(&example.truth, &mask.placed(area, example.image.size()));
    let started = Instant::now();
    let analysis = model.analyse(&scan.image, task).await?;
    let duration = started.elapsed();
    let mut prompt = Prompt::new(area.size);
    let mut logits = analysis.suggestion.logits.clone();
    let mut mask = analysis.suggestion.to_mask(prompt.size);
    let mut overlaps = vec![overlap(&mask)];
    let by_label = by_label(model, || [example.truth.to_labels(), mask.placed(area, example.image.size()).to_labels()]);
    for _ in 0..clicks {
        if let Some((side, point)) = correction::Errors::between(&scan.truth, &mask).deepest(|| 1.0) {
            prompt.strokes.push(Stroke::click(side, point));
            logits = model.refine(&analysis, &prompt, &logits).await?;
            mask = logits.to_prompted_mask(&prompt);
        }
        overlaps.push(overlap(&mask));
    }
    Ok(Assessment {
        task: analysis.suggestion.task,
        finding: analysis.suggestion.finding,
        overlaps,
        by_label,
        duration,
    })
}
