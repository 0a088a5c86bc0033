use burn::backend::flex::FlexTensor;

use super::{Dense, add_to, filled, tensor};
use crate::ops::Activation;
use crate::ops::activation::larger;

/// The two inputs that an enlarged position lies between: the near one weighs 3/4 and the far one 1/4.
pub(super) fn near_and_far(position: usize, inputs: usize) -> (usize, usize) {
    let near = position / 2;
    (near, if position.is_multiple_of(2) { near.saturating_sub(1) } else { (near + 1).min(inputs - 1) })
}

fn blend(output: &mut [f32], near: &[f32], far: &[f32]) {
    for ((output, near), far) in output.iter_mut().zip(near).zip(far) {
        *output = 0.75 * near + 0.25 * far;
    }
}

pub(super) fn upsample(input: &Dense, skip: Option<&[f32]>, activation: Activation) -> FlexTensor {
    let [batch, height, width, channels] = input.dims();
    let (values, length) = (&**input, width * channels);
    let output = filled(4 * values.len(), 2 * length, |row, output| {
        let image = &values[row / (2 * height) * height * length..];
        let (near, far) = near_and_far(row % (2 * height), height);
        let mut line = vec![0.0; length];
        blend(&mut line, &image[near * length..], &image[far * length..]);
        for (x, pixel) in output.chunks_exact_mut(channels).enumerate() {
            let (near, far) = near_and_far(x, width);
            blend(pixel, &line[near * channels..], &line[far * channels..]);
        }
        activation.apply(output);
        add_to(output, skip.map_or(&[], |skip| &skip[row * 2 * length..]));
    });
    tensor(output, [batch, 2 * height, 2 * width, channels])
}

pub(super) fn max_pool(input: &Dense) -> FlexTensor {
    let [batch, height, width, channels] = input.dims();
    let (values, length) = (&**input, width * channels);
    let output = filled(values.len() / 4, length / 2, |row, output| {
        let (upper, lower) = values[2 * row * length..].split_at(length);
        let blocks = upper.chunks_exact(2 * channels).zip(lower.chunks_exact(2 * channels));
        for (pixel, (upper, lower)) in output.chunks_exact_mut(channels).zip(blocks) {
            let corners = upper.iter().zip(&upper[channels..]).zip(lower.iter().zip(&lower[channels..]));
            for (value, ((&a, &b), (&c, &d))) in pixel.iter_mut().zip(corners) {
                *value = larger(larger(a, b), larger(c, d));
            }
        }
    });
    tensor(output, [batch, height / 2, width / 2, channels])
}
