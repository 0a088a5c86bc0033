//! A simulated user, who corrects the network's own outlines with clicks and scribbles.

use burn::tensor::Tensor;
use limn_imaging::correction::Errors;
use limn_imaging::{ImagePoint, Logits, Mask, Prompt, Size, Stroke};
use rand::prelude::*;
use rayon::prelude::*;

use super::batch::{Batch, Sample};
use crate::engine::read;
use crate::networks::{Features, Network};
use crate::ops::INPUT_GROUP;
use crate::weights::flat_tensor;
use crate::{Error, prompt};

/// Most corrections take one stroke, so most steps practise that.
const ROUNDS: [usize; 6] = [1, 1, 2, 2, 3, 4];

/// Each image's prompt after a few rounds of correction, drawn for the decoder.
pub fn simulate(network: &dyn Network, features: &Features, batch: &mut Batch, grid: Size) -> Result<Tensor<4>, Error> {
    let (count, device) = (batch.samples.len(), features.0[0].device());
    let mut prompts = vec![Prompt::new(grid); count];
    let mut drawn = None;
    for _ in 0..*ROUNDS.choose(&mut batch.random).expect("there are rounds") {
        let outputs = pollster::block_on(read(network.decode(features, drawn).logits))?;
        let cases = (&mut batch.samples, &mut prompts, outputs.par_chunks(grid.area())).into_par_iter();
        let pictures = cases.map(|(sample, prompt, output)| {
            let shown = outline_shown(sample, prompt, Logits::new(grid, 1, output).expect("a network fills its grid"));
            prompt.strokes.extend(stroke(sample, &shown.to_mask(grid)));
            prompt::draw(prompt, &shown, grid)
        });
        let shape = [count, grid.height as usize, grid.width as usize, INPUT_GROUP];
        drawn = Some(flat_tensor(pictures.collect::<Vec<_>>().concat(), &device).reshape(shape));
    }
    Ok(drawn.expect("there is a round"))
}

/// Mostly the network's output. But a user may also start from nothing, or from a mask that was drawn by hand.
fn outline_shown(sample: &mut Sample, prompt: &Prompt, output: Logits) -> Logits {
    let grid = output.grid();
    let mask = match (prompt.strokes.is_empty(), sample.random.random_range(0..100)) {
        (true, 0..12) => Mask::empty(grid),
        (true, 12..24) => sample.rough.clone(),
        (_, 24..36) => output.to_mask(Size::square(2 * grid.width)),
        _ => return output,
    };
    Logits::from_mask(&mask, 1, grid)
}

fn stroke(Sample { wanted, random, .. }: &mut Sample, shown: &Mask) -> Option<Stroke> {
    let errors = Errors::between(&wanted.as_ref()?.1, shown);
    let sloppiness = random.random_range(0.05..0.7);
    let (side, centre) = errors.deepest(|| 1.0 - sloppiness * random.random::<f32>())?;
    let start = ImagePoint::new(centre.x + random.random_range(-0.4..0.4), centre.y + random.random_range(-0.4..0.4));
    let mut stroke = Stroke::click(side, start);
    if random.random_bool(0.15) {
        let (mut heading, mut point) = (random.random_range(0.0..std::f32::consts::TAU), start);
        for _ in 0..random.random_range(4..40) {
            heading += random.random_range(-0.4..0.4);
            let next = ImagePoint::new(point.x + heading.cos(), point.y + heading.sin());
            if errors.holds(side, next) {
                point = *stroke.points.push_mut(next);
            } else {
                heading += 1.0;
            }
        }
    }
    Some(stroke)
}
