//! Shapes between two key frames, by blending their signed distances about a moving centre (Raya and Udupa, 1990).

use std::ops::Range;

use limn_imaging::region::{Region, centres_between};
use limn_imaging::{ImagePoint, Size, depth_inside};

/// The most cells from a shape's centre to its farthest point.
const REACH: f32 = 96.0;

pub struct Morph {
    size: Size,
    ends: [Field; 2],
    /// Neither shape reaches further from its centre than this, across or down.
    radius: f32,
}

/// A shape's signed distance, positive inside, on a square of cells about its centre.
struct Field {
    centre: ImagePoint,
    cell: f32,
    side: u32,
    /// The corner of the first cell.
    corner: ImagePoint,
    depths: Vec<f32>,
}

impl Morph {
    /// `None` if either is empty.
    pub fn between(from: &Region, to: &Region) -> Option<Self> {
        let ((first, near), (last, far)) = (spread(from)?, spread(to)?);
        let radius = near.max(far);
        Some(Self { size: from.size(), ends: [Field::new(from, first, radius), Field::new(to, last, radius)], radius })
    }

    /// `share` runs from 0 at the first shape to 1 at the last.
    pub fn at(&self, share: f32) -> Region {
        let blend = |from: f32, to: f32| from + share * (to - from);
        let [first, last] = &self.ends;
        let centre = first.centre.towards(last.centre, share);
        let mut region = Region::empty(self.size);
        for y in centres_between(centre.y - self.radius, centre.y + self.radius, self.size.height) {
            let Range { start: mut x, end } =
                centres_between(centre.x - self.radius, centre.x + self.radius, self.size.width);
            while x < end {
                let (across, down) = (x as f32 + 0.5 - centre.x, y as f32 + 0.5 - centre.y);
                let depth = blend(first.depth(across, down), last.depth(across, down));
                // Distances change by no more than a cell for each cell, so the border cannot be nearer than this.
                let next = (x + ((depth.abs() * first.cell) as u32).max(1)).min(end);
                if depth > 0.0 {
                    region.insert(y, x..next);
                }
                x = next;
            }
        }
        region
    }
}

/// A region's centre, and how far it reaches from there.
fn spread(region: &Region) -> Option<(ImagePoint, f32)> {
    let sum = |value: fn(f64, f64) -> f64| -> f64 {
        let weighed = region
            .spans()
            .map(|(y, span)| span.len() as f64 * value(f64::from(span.start + span.end) / 2.0, f64::from(y) + 0.5));
        weighed.sum()
    };
    let area = sum(|_, _| 1.0);
    let centre = ImagePoint::new((sum(|x, _| x) / area) as f32, (sum(|_, y| y) / area) as f32);
    let reaches = region.spans().flat_map(|(y, span)| {
        [centre.x - span.start as f32, span.end as f32 - centre.x, (y as f32 + 0.5 - centre.y).abs() + 0.5]
    });
    Some((centre, reaches.reduce(f32::max)?))
}

impl Field {
    fn new(region: &Region, centre: ImagePoint, radius: f32) -> Self {
        let (mask, cell) = (region.to_runs(1).to_mask(), (radius / REACH).max(1.0));
        // With this margin, the square's edge is never nearer than the shape to any place that is asked about.
        let half = (2.0 * radius / cell).ceil() + 2.0;
        let corner = ImagePoint::new((centre.x - half * cell).round(), (centre.y - half * cell).round());
        let side = 2 * half as u32;
        let covered = |index: u32| {
            let ImagePoint { x, y } = ImagePoint::centre_of(index % side, index / side);
            let pixel = mask.size().pixel_at(ImagePoint::new(corner.x + x * cell, corner.y + y * cell));
            pixel.is_some_and(|(x, y)| mask.get(x, y) == 1)
        };
        let inside: Vec<bool> = (0..side * side).map(covered).collect();
        let outside: Vec<bool> = inside.iter().map(|inside| !inside).collect();
        let [inward, outward] = [inside, outside].map(|cells| depth_inside(Size::square(side), &cells));
        // The border lies half a cell from the cells on both sides of it.
        let depths =
            inward.iter().zip(outward).map(|(inward, outward)| inward - outward - 0.5f32.copysign(inward - outward));
        Self { centre, cell, side, corner, depths: depths.collect() }
    }

    fn depth(&self, across: f32, down: f32) -> f32 {
        let x = (self.centre.x + across - self.corner.x) / self.cell - 0.5;
        let y = (self.centre.y + down - self.corner.y) / self.cell - 0.5;
        crate::tracking::bilinear(&self.depths, Size::square(self.side), x, y)
    }
}
