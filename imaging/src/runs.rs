use serde::{Deserialize, Serialize};

use crate::{BACKGROUND, Label, Mask, Size, TILE_SIDE, TilePosition, is_all};

/// Neighbouring pixels of one row that share a label. `end` is one past the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u32, u32, u32, Label)", into = "(u32, u32, u32, Label)")]
pub struct Run {
    pub y: u32,
    pub start: u32,
    pub end: u32,
    pub label: Label,
}

impl From<(u32, u32, u32, Label)> for Run {
    fn from((y, start, end, label): (u32, u32, u32, Label)) -> Self {
        Self { y, start, end, label }
    }
}

impl From<Run> for (u32, u32, u32, Label) {
    fn from(run: Run) -> Self {
        (run.y, run.start, run.end, run.label)
    }
}

/// A mask in a form that is small to store and to send: its runs of labels, row by row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runs {
    pub size: Size,
    pub runs: Vec<Run>,
}

impl Runs {
    pub fn of(mask: &Mask) -> Self {
        let size = mask.size();
        let mut runs: Vec<Run> = Vec::new();
        let mut band = Vec::new();
        for y in 0..size.height {
            if y % TILE_SIDE == 0 {
                let painted = |column| Some((column, mask.tile(TilePosition { column, row: y / TILE_SIDE })?));
                band = (0..size.width.div_ceil(TILE_SIDE)).filter_map(painted).collect();
            }
            for &(column, tile) in &band {
                let row = &tile[(y % TILE_SIDE * TILE_SIDE) as usize..][..TILE_SIDE as usize];
                let mut start = column * TILE_SIDE;
                let mut append = |labels: &[Label]| {
                    let (label, end) = (labels[0], start + labels.len() as u32);
                    match runs.last_mut() {
                        Some(last) if (last.y, last.end, last.label) == (y, start, label) => last.end = end,
                        _ if label != BACKGROUND => runs.push(Run { y, start, end, label }),
                        _ => {}
                    }
                    start = end;
                };
                // Nearly every row of a tile is one label, which is found sixteen pixels at a time.
                if is_all(row, row[0]) {
                    append(row);
                } else {
                    row.chunk_by(|a, b| a == b).for_each(append);
                }
            }
        }
        Self { size, runs }
    }

    /// Whether the runs are in order and on the image, as those read from a file may not be.
    pub fn are_valid(&self) -> bool {
        let inside = |run: &Run| run.y < self.size.height && run.start < run.end && run.end <= self.size.width;
        self.runs.iter().all(inside) && self.runs.is_sorted_by(|a, b| (a.y, a.end) <= (b.y, b.start))
    }

    pub fn to_mask(&self) -> Mask {
        let mut mask = Mask::empty(self.size);
        self.paint(&mut mask, |pixels, label| pixels.fill(label));
        mask
    }

    /// Calls `edit` with the mask's pixels under each run, and the run's label. Only the tiles under runs are touched.
    pub fn paint(&self, mask: &mut Mask, edit: impl Fn(&mut [Label], Label)) {
        for band in self.runs.chunk_by(|a, b| a.y / TILE_SIDE == b.y / TILE_SIDE) {
            let mut rows = [&band[..0]; TILE_SIDE as usize];
            band.chunk_by(|a, b| a.y == b.y).for_each(|row| rows[(row[0].y % TILE_SIDE) as usize] = row);
            let mut touched = vec![false; self.size.width.div_ceil(TILE_SIDE) as usize];
            for run in band {
                touched[(run.start / TILE_SIDE) as usize..run.end.div_ceil(TILE_SIDE) as usize].fill(true);
            }
            for (column, _) in (0..).zip(touched).filter(|&(_, touched)| touched) {
                mask.edit_tile(TilePosition { column, row: band[0].y / TILE_SIDE }, |left, y, pixels| {
                    let right = left + pixels.len() as u32;
                    for run in rows[(y % TILE_SIDE) as usize].iter().filter(|run| run.start < right && run.end > left) {
                        let (start, end) = (run.start.max(left) - left, run.end.min(right) - left);
                        edit(&mut pixels[start as usize..end as usize], run.label);
                    }
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_survives_the_trip_through_runs() {
        let mask = Mask::from_fn(Size::new(200, 70), |x, y| ((x + y) / 90 % 3) as Label);
        let runs = Runs::of(&mask);
        assert!(runs.are_valid());
        assert_eq!(runs.runs[0], Run { y: 0, start: 90, end: 180, label: 1 }, "a run goes on across tiles");
        assert_eq!(runs.to_mask(), mask);
    }

    #[test]
    fn runs_off_the_image_or_out_of_order_are_not_valid() {
        for runs in [vec![(0, 2, 11, 1)], vec![(10, 0, 1, 1)], vec![(3, 0, 1, 1), (2, 0, 1, 1)]] {
            assert!(!Runs { size: Size::square(10), runs: runs.into_iter().map(Run::from).collect() }.are_valid());
        }
    }
}
