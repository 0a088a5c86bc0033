use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::ellipse::Ellipse;
use crate::region::{Island, Region};
use crate::score::Overlap;
use crate::{BACKGROUND, ImagePoint, Label, Mask, Prompt, SampleCountError, Side, Size};

/// A network's scores on a coarse grid that is stretched over the whole image: one plane per label, above zero where
/// the label is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Logits {
    grid: Size,
    planes: Vec<Vec<f32>>,
}

/// The four cells that a Catmull-Rom spline reads along one axis, and their weights.
#[derive(Clone, Copy)]
struct Taps {
    cells: [usize; 4],
    weights: [f32; 4],
}

impl Taps {
    /// `position` is in cells from the grid's edge.
    fn at(position: f32, count: u32) -> Self {
        let first = (position - 0.5).floor();
        let t = position - 0.5 - first;
        let s = 1.0 - t;
        Self {
            cells: [-1.0, 0.0, 1.0, 2.0].map(|offset| (first + offset).clamp(0.0, count as f32 - 1.0) as usize),
            weights: [-0.5 * t * s * s, s * (1.0 + t - 1.5 * t * t), t * (1.0 + s - 1.5 * s * s), -0.5 * s * t * t],
        }
    }

    fn along(pixels: u32, cells: u32) -> Vec<Self> {
        (0..pixels).map(|pixel| Self::at((pixel as f32 + 0.5) * cells as f32 / pixels as f32, cells)).collect()
    }

    fn blend(&self, value: impl Fn(usize) -> f32) -> f32 {
        (0..4).map(|tap| self.weights[tap] * value(self.cells[tap])).sum()
    }
}

/// How far the spline can swing past the range of the cells that it reads, as a share of that range.
const OVERSHOOT: f32 = 0.29;
/// The logit of a cell that a mask covers fully; its probability is 0.998.
const CERTAIN: f32 = 6.0;

/// Whether a spline through some cells is above zero everywhere, or nowhere. `None` if it may cross.
fn side_of<'a>(cells: impl Iterator<Item = &'a f32>) -> Option<bool> {
    let widen = |(low, high): (f32, f32), &cell: &f32| {
        (if cell < low { cell } else { low }, if cell > high { cell } else { high })
    };
    let (low, high) = cells.fold((f32::MAX, f32::MIN), widen);
    let swing = OVERSHOOT * (high - low);
    (low > swing || high + swing <= 0.0).then_some(low > swing)
}

impl Logits {
    /// `values` runs cell by cell, with each cell's labels side by side.
    pub fn new(grid: Size, labels: usize, values: &[f32]) -> Result<Self, SampleCountError> {
        SampleCountError::check(grid, labels, values.len())?;
        let planes = (0..labels).map(|label| values[label..].iter().step_by(labels).copied().collect()).collect();
        Ok(Self { grid, planes })
    }

    /// Where `label` lies in a mask, so that a model can correct a mask that it did not make.
    pub fn from_mask(mask: &Mask, label: Label, grid: Size) -> Self {
        const SAMPLES: u32 = 4;
        let fine = Size::new(grid.width * SAMPLES, grid.height * SAMPLES);
        let mut covered = vec![0.0f32; grid.area()];
        for (x, y) in fine.pixels() {
            let point = ImagePoint::centre_of(x, y).stretched(fine, mask.size());
            if mask.get(point.x as u32, point.y as u32) == label {
                covered[(y / SAMPLES * grid.width + x / SAMPLES) as usize] += 1.0 / (SAMPLES * SAMPLES) as f32;
            }
        }
        let plane = covered.iter().map(|share| (share / (1.0 - share)).ln().clamp(-CERTAIN, CERTAIN)).collect();
        Self { grid, planes: vec![plane] }
    }

    /// Lowers to below zero all of each label but its largest connected region.
    pub fn keep_largest_region(&mut self) {
        let grid = self.grid;
        let cell = |x: u32, y: u32| (y * grid.width + x) as usize;
        for plane in &mut self.planes {
            let mut islands = Region::of(&Mask::from_fn(grid, |x, y| (plane[cell(x, y)] > 0.0).into()), 1).islands();
            islands.sort_by_cached_key(|island| Reverse(island.area()));
            for (y, span) in islands.iter().skip(1).flat_map(Island::spans) {
                // Just below zero, the spline would swing back over it and leave specks.
                plane[cell(span.start, *y)..cell(span.end, *y)].iter_mut().for_each(|logit| *logit = -*logit - 1.0);
            }
        }
    }

    /// The first label's region as an ellipse, if it is close to one and the frame does not cut it off.
    pub fn to_ellipse(&self) -> Option<Self> {
        const LEAST_DICE: f64 = 0.9;
        let fine = Size::new(4 * self.grid.width, 4 * self.grid.height);
        let mask = self.to_mask(fine);
        let region = fine.pixels().filter(|&(x, y)| mask.get(x, y) == 1);
        let on_edge = region.clone().filter(|&(x, y)| x == 0 || y == 0 || x + 1 == fine.width || y + 1 == fine.height);
        let ellipse = Ellipse::of_region(region.map(|(x, y)| ImagePoint::centre_of(x, y).stretched(fine, self.grid)))?;
        let logit = |(x, y)| (CERTAIN / 2.0 * ellipse.depth(ImagePoint::centre_of(x, y))).max(-2.0 * CERTAIN);
        let fitted = Self { grid: self.grid, planes: vec![self.grid.pixels().map(logit).collect()] };
        let cut_off = on_edge.count() as f64 > (mask.area() as f64).sqrt() / 2.0;
        (!cut_off && Overlap::between(&mask, &fitted.to_mask(fine)).dice() > LEAST_DICE).then_some(fitted)
    }

    pub fn grid(&self) -> Size {
        self.grid
    }

    /// One plane per label, each row by row.
    pub fn planes(&self) -> &[Vec<f32>] {
        &self.planes
    }

    /// Enlarges the scores to `size` and only then cuts them at zero, so that the outline is a smooth curve at any
    /// resolution. Where several labels are above zero, the highest wins.
    pub fn to_mask(&self, size: Size) -> Mask {
        let (across, down) = (Taps::along(size.width, self.grid.width), Taps::along(size.height, self.grid.height));
        let stride = self.grid.width as usize;
        let mut mask = Mask::empty(size);
        let (mut line, mut best) = (vec![0.0; stride], Vec::new());
        for position in mask.tile_positions() {
            let (left, top, extent) = mask.tile_bounds(position);
            let across = &across[left as usize..][..extent.width as usize];
            let columns = across[0].cells[0]..across[across.len() - 1].cells[3] + 1;
            let rows = down[top as usize].cells[0]..down[(top + extent.height - 1) as usize].cells[3] + 1;

            // Most tiles lie wholly on one side, which the cells under them show without any interpolation.
            let mut candidates = Vec::new();
            for (label, plane) in (1..=Label::MAX).zip(&self.planes) {
                let side = side_of(rows.clone().flat_map(|row| &plane[row * stride..][columns.clone()]));
                if side != Some(false) {
                    candidates.push((label, plane, side.is_some()));
                }
            }
            // So do most of the runs of pixels that read the same four cells.
            let runs: Vec<&[Taps]> = across.chunk_by(|a, b| a.cells == b.cells).collect();
            match candidates[..] {
                [] => {}
                [(label, _, true)] => mask.edit_tile(position, |_, _, row| row.fill(label)),
                _ => mask.edit_tile(position, |_, y, row| {
                    best.clear();
                    best.resize(row.len(), 0.0);
                    for &(label, plane, _) in &candidates {
                        for column in columns.clone() {
                            line[column] = down[y as usize].blend(|cell| plane[cell * stride + column]);
                        }
                        let mut start = 0;
                        for run in &runs {
                            let (pixels, cells) = (start..start + run.len(), run[0].cells.map(|cell| line[cell]));
                            start = pixels.end;
                            match side_of(cells.iter()) {
                                Some(false) => {}
                                Some(true) if candidates.len() == 1 => row[pixels].fill(label),
                                _ => {
                                    for (x, taps) in pixels.zip(*run) {
                                        let value =
                                            taps.weights.iter().zip(cells).map(|(weight, cell)| weight * cell).sum();
                                        if value > best[x] {
                                            (row[x], best[x]) = (label, value);
                                        }
                                    }
                                }
                            }
                        }
                    }
                }),
            }
        }
        mask
    }

    /// The first label's mask at the prompt's size, with every point of the prompt on the side that the user chose.
    /// Where two strokes disagree about a pixel, the later one holds.
    pub fn to_prompted_mask(&self, prompt: &Prompt) -> Mask {
        let mut bent = Self { grid: self.grid, planes: vec![self.planes[0].clone()] };
        for (side, point) in prompt.trace(self.grid) {
            bent.bend(side, point);
        }
        let mut mask = bent.to_mask(prompt.size);
        // Opposite clicks within one cell are finer than the grid can tell apart.
        for stroke in &prompt.strokes {
            let label = if stroke.side == Side::Include { 1 } else { BACKGROUND };
            for (x, y) in stroke.points.iter().filter_map(|&point| prompt.size.pixel_at(point)) {
                if mask.get(x, y) != label {
                    mask.set(x, y, label);
                }
            }
        }
        mask
    }

    /// Adds the smallest smooth bump that moves the outline clear of `point`, which is in cells.
    fn bend(&mut self, side: Side, point: ImagePoint) {
        const MARGIN: f32 = 0.25;
        let (across, down) = (Taps::at(point.x, self.grid.width), Taps::at(point.y, self.grid.height));
        let stride = self.grid.width as usize;
        let sign = if side == Side::Include { 1.0 } else { -1.0 };
        let plane = &mut self.planes[0];
        let lacking = MARGIN - sign * down.blend(|row| across.blend(|column| plane[row * stride + column]));
        if lacking <= 0.0 {
            return;
        }
        let bump = |column: usize, row: usize| {
            (-ImagePoint::centre_of(column as u32, row as u32).distance(point).powi(2) / 2.0).exp()
        };
        let peak = down.blend(|row| across.blend(|column| bump(column, row)));
        // A point far off the image has no bump on the grid to scale.
        if peak > 0.1 {
            for (cell, value) in plane.iter_mut().enumerate() {
                *value += sign * lacking / peak * bump(cell % stride, cell / stride);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stroke;

    fn disc(grid: Size, radius: f32) -> Logits {
        let centre = ImagePoint::new(grid.width as f32 / 2.0, grid.height as f32 / 2.0);
        let cells = grid.pixels().map(|(x, y)| ImagePoint::centre_of(x, y));
        Logits::new(grid, 1, &cells.map(|cell| radius - cell.distance(centre)).collect::<Vec<_>>()).unwrap()
    }

    #[test]
    fn a_coarse_disc_becomes_a_true_circle_when_enlarged() {
        let size = Size::square(2000);
        let mask = disc(Size::square(20), 6.0).to_mask(size);
        let centre = ImagePoint::new(1000.0, 1000.0);
        let circle = Mask::from_fn(size, |x, y| (ImagePoint::centre_of(x, y).distance(centre) < 600.0).into());
        assert!(Overlap::between(&circle, &mask).dice() > 0.9995);
    }

    #[test]
    fn a_wavy_ellipse_is_made_true_and_other_shapes_are_left_alone() {
        let shape = |inside: &dyn Fn(f32, f32) -> bool| {
            Mask::from_fn(Size::square(256), |x, y| inside(x as f32, y as f32).into())
        };
        let ellipse = |centre: f32, wave: f32| {
            shape(&move |x, y| {
                let (u, v) = ((x - centre + 0.5 * (y - 128.0)) / 90.0, (y - 128.0) / 60.0);
                u.hypot(v) < 1.0 + wave * (9.0 * v.atan2(u)).sin()
            })
        };
        let fit =
            |mask: Mask| Logits::from_mask(&mask, 1, Size::square(64)).to_ellipse().map(|fit| fit.to_mask(mask.size()));
        assert!(Overlap::between(&ellipse(128.0, 0.0), &fit(ellipse(128.0, 0.08)).unwrap()).dice() > 0.99);
        assert_eq!(fit(ellipse(30.0, 0.0)), None, "cut off by the frame");
        assert_eq!(fit(shape(&|x, y| (40.0..80.0).contains(&(x - 128.0).hypot(y - 128.0)))), None, "a ring");
        assert_eq!(fit(shape(&|_, _| false)), None);
    }

    #[test]
    fn the_largest_region_stays_and_none_joins_round_the_edge() {
        let mut logits = Logits::new(Size::new(4, 2), 1, &[-1.0, -1.0, 2.0, 3.0, 5.0, -1.0, -1.0, 4.0]).unwrap();
        logits.keep_largest_region();
        assert_eq!(logits.planes()[0], [-1.0, -1.0, 2.0, 3.0, -6.0, -1.0, -1.0, 4.0]);
    }

    #[test]
    fn the_highest_positive_label_wins() {
        let logits = Logits::new(Size::new(3, 1), 2, &[1.0, 2.0, 3.0, 1.0, -1.0, -2.0]).unwrap();
        assert_eq!(logits.to_mask(Size::new(3, 1)).to_labels(), [2, 1, 0]);
    }

    #[test]
    fn a_mask_survives_the_trip_through_logits() {
        let mask = disc(Size::square(20), 6.0).to_mask(Size::new(900, 600));
        let back = Logits::from_mask(&mask, 1, Size::square(64)).to_mask(mask.size());
        assert!(Overlap::between(&mask, &back).dice() > 0.99);
    }

    #[test]
    fn clicked_pixels_end_on_their_side_even_when_they_are_neighbours() {
        let clicks = [(Side::Include, 5, 5), (Side::Exclude, 500, 500), (Side::Include, 501, 500)];
        let strokes = clicks.map(|(side, x, y)| Stroke::click(side, ImagePoint::centre_of(x, y))).to_vec();
        let mask = disc(Size::square(20), 6.0).to_prompted_mask(&Prompt { size: Size::square(1000), strokes });
        assert_eq!(clicks.map(|(_, x, y)| mask.get(x, y)), [1, 0, 1]);
        assert_eq!(mask.get(9, 9), 1, "a click takes its surroundings with it");
    }
}
