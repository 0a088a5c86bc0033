//! Scores a model against known masks, through the pipeline that users get.

use std::time::{Duration, Instant};

use limn_imaging::score::Overlap;
use limn_imaging::{Finding, Image, ImagePoint, Mask, Prompt, Size, Stroke, correction};

use crate::{Error, Model};

/// An image with its true mask.
#[derive(Clone, Debug)]
pub struct Example {
    pub image: Image,
    pub truth: Mask,
}

impl Example {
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
    let started = Instant::now();
    let analysis = model.analyse(&example.image, task).await?;
    let duration = started.elapsed();
    let mut prompt = Prompt::new(example.image.size());
    let mut logits = analysis.suggestion.logits.clone();
    let mut mask = analysis.suggestion.to_mask(prompt.size);
    let mut overlaps = vec![Overlap::between(&example.truth, &mask)];
    for _ in 0..clicks {
        if let Some((side, point)) = correction::Errors::between(&example.truth, &mask).deepest(|| 1.0) {
            prompt.strokes.push(Stroke::click(side, point));
            logits = model.refine(&analysis, &prompt, &logits).await?;
            mask = logits.to_prompted_mask(&prompt);
        }
        overlaps.push(Overlap::between(&example.truth, &mask));
    }
    Ok(Assessment { task: analysis.suggestion.task, finding: analysis.suggestion.finding, overlaps, duration })
}
