use limn_imaging::{ImagePoint, Side};

use super::{Event, Gesture, Scene, Step};
use limn_imaging::region::Region;

/// The least reach of a pull, in screen pixels.
const REACH: f32 = 70.0;

/// Pulls the label along with the pointer like rubber, fully at the pointer and less with distance from it.
pub struct Reshape {
    pub from: ImagePoint,
}

impl Gesture for Reshape {
    fn handle(&mut self, event: Event, scene: &Scene) -> Step {
        let Event::Drag(contact) = event else { return scene.end_draft(event) };
        let (mask, to) = (scene.document.mask(), contact.at);
        let size = mask.size();
        // At twice the pull, the rubber never folds over itself.
        let radius = (REACH / scene.view.scale()).max(2.0 * self.from.distance(to));
        let (mut gained, mut lost) = (Region::empty(size), Region::empty(size));
        for run in Region::ellipse(size, to, radius, radius).to_runs(scene.label).runs {
            let pulled = |x: u32| {
                let pixel = ImagePoint::centre_of(x, run.y);
                let pull = (1.0 - ((pixel.x - to.x).powi(2) + (pixel.y - to.y).powi(2)) / radius.powi(2)).powi(2);
                let x = ((pixel.x + pull * (self.from.x - to.x)) as u32).min(size.width - 1);
                let y = ((pixel.y + pull * (self.from.y - to.y)) as u32).min(size.height - 1);
                mask.get(x, y) == scene.label
            };
            // The row is sampled about once a screen pixel, and searched closely only where it changes sides.
            let stride = (1.0 / scene.view.scale()).max(1.0) as u32;
            let (mut start, mut inside, mut x) = (run.start, pulled(run.start), run.start);
            while start < run.end {
                let next = (x + stride).min(run.end - 1);
                let flip = (pulled(next) != inside).then(|| (x + 1..=next).find(|&x| pulled(x) != inside)).flatten();
                if let Some(end) = flip.or((next == run.end - 1).then_some(run.end)) {
                    if inside { &mut gained } else { &mut lost }.insert(run.y, start..end);
                    (start, inside) = (end, !inside);
                }
                x = flip.unwrap_or(next);
            }
        }
        let thinned = scene.with(Side::Exclude, &lost);
        Step::Draft(scene.document.painted(&thinned, scene.label, Side::Include, &gained))
    }
}
