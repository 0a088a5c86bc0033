//! Scores a model against known masks, through the pipeline that users get.

use std::time::{Duration, Instant};

use limn_imaging::score::Overlap;
use limn_imaging::{Finding, Image, ImagePoint, Mask, Prompt, Rect, Size, Stroke, correction, scan_area};

use crate::{Error, Model};

/// An image with its true mask.
#[derive(Clone, Debug)]
pub struct Example {
    pub image: Image,
    pub truth: Mask,
}

impl Example {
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
    /// From the decoded image to the automatic outline's logits.
    pub duration: Duration,
}

/// Outlines an example, then corrects it with `clicks` clicks, each at the centre of the largest error.
pub async fn assess(model: &Model, example: &Example, task: Option<&str>, clicks: usize) -> Result<Assessment, Error> {
    let (scan, area) = example.scan();
    let overlap = |mask: &Mask| Overlap::between(&example.truth, &mask.placed(area, example.image.size()));
    let started = Instant::now();
    let analysis = model.analyse(&scan.image, task).await?;
    let duration = started.elapsed();
    let mut prompt = Prompt::new(area.size);
    let mut logits = analysis.suggestion.logits.clone();
    let mut mask = analysis.suggestion.to_mask(prompt.size);
    let mut overlaps = vec![overlap(&mask)];
    for _ in 0..clicks {
        if let Some((side, point)) = correction::Errors::between(&scan.truth, &mask).deepest(|| 1.0) {
            prompt.strokes.push(Stroke::click(side, point));
            logits = model.refine(&analysis, &prompt, &logits).await?;
            mask = logits.to_prompted_mask(&prompt);
        }
        overlaps.push(overlap(&mask));
    }
    Ok(Assessment { task: analysis.suggestion.task, finding: analysis.suggestion.finding, overlaps, duration })
}
