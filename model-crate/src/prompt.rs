//! How clicks reach a network: as a picture on its output grid.

use limn_imaging::{ImagePoint, Logits, Prompt, Side, Size};

use crate::ops::{INPUT_GROUP, sigmoid};

/// Twice the variance of a click's Gaussian, whose sigma is 1.5 cells.
const SPREAD: f32 = 4.5;
/// Cells from a click beyond which its Gaussian is under a millionth.
const REACH: f32 = 8.0;

/// For each cell: nearness to a click that includes, nearness to one that excludes, the previous mask's probability,
/// and a zero. `previous` must be on `grid`.
pub fn draw(prompt: &Prompt, previous: &Logits, grid: Size) -> Vec<f32> {
    let mut cells: Vec<[f32; INPUT_GROUP]> =
        previous.planes()[0].iter().map(|&logit| [0.0, 0.0, sigmoid(logit), 0.0]).collect();
    for (side, point) in prompt.trace(grid) {
        let near = |centre: f32, count: u32| (centre - REACH) as u32..((centre + REACH) as u32).min(count);
        for y in near(point.y, grid.height) {
            for x in near(point.x, grid.width) {
                let value = &mut cells[(y * grid.width + x) as usize][usize::from(side == Side::Exclude)];
                *value = value.max((-ImagePoint::centre_of(x, y).distance(point).powi(2) / SPREAD).exp());
            }
        }
    }
    cells.into_flattened()
}
