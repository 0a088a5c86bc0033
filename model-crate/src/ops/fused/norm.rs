//! Layer and group norm. In both, `affine` is `[2, channels]`: the shift, then the gain.

use burn::backend::flex::FlexTensor;
use burn::tensor::Tensor;

use super::{Operation, run};
use crate::ops::cpu::{Dense, Grouping, dot, filled, tensor};
use crate::ops::{Activation, INPUT_GROUP};

/// Standardises each pixel.
pub fn layer_norm(map: Tensor<4>, affine: Tensor<2>, epsilon: f32) -> Tensor<4> {
    let shape = map.dims();
    assert!(shape[3].is_multiple_of(INPUT_GROUP) && affine.dims() == [2, shape[3]]);
    run(LayerNorm { epsilon, ones: vec![1.0; shape[3]] }, &[map.flatten(1, 2), affine.unsqueeze()]).reshape(shape)
}

/// Standardises each image's each group of neighbouring channels.
pub fn group_norm(map: Tensor<4>, affine: Tensor<2>, groups: usize, epsilon: f32, activation: Activation) -> Tensor<4> {
    let shape @ [.., channels] = map.dims();
    assert!(channels.is_multiple_of(groups) && affine.dims() == [2, channels]);
    let norm = GroupNorm { grouping: Grouping { channels, together: channels / groups, epsilon }, activation };
    run(norm, &[map.flatten(1, 2), affine.unsqueeze()]).reshape(shape)
}

/// `map` is standardised along its second and its last axis.
#[cfg(any(feature = "gpu", test))]
fn composed(map: Tensor<4>, inputs: &[Tensor<3>], epsilon: f32) -> Tensor<3> {
    let mean = |map: Tensor<4>| if map.dims()[1] == 1 { map.mean_dim(3) } else { map.mean_dim(1).mean_dim(3) };
    let centred = map.clone() - mean(map);
    let standard = (centred.clone() / (mean(centred.square()) + epsilon).sqrt()).reshape(inputs[0].dims());
    standard * inputs[1].clone().narrow(1, 1, 1) + inputs[1].clone().narrow(1, 0, 1)
}

struct LayerNorm {
    epsilon: f32,
    ones: Vec<f32>,
}

/// Channels go four at a time, since pixels are too short for the compiler's own vector loops.
#[inline(always)]
fn update(values: &mut [f32], [a, b]: [&[f32]; 2], new: impl Fn(f32, f32, f32) -> f32) {
    let others = a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0);
    for (values, (a, b)) in values.as_chunks_mut::<4>().0.iter_mut().zip(others) {
        *values = std::array::from_fn(|lane| new(values[lane], a[lane], b[lane]));
    }
}

impl LayerNorm {
    const PART: usize = 256;

    /// Writes a pixel less its mean, and returns the inverse of its deviation.
    #[inline(always)]
    fn centre(&self, pixel: &[f32], centred: &mut [f32]) -> f32 {
        let share = (pixel.len() as f32).recip();
        let mean = dot(pixel, &self.ones) * share;
        update(centred, [pixel; 2], |_, value, _| value - mean);
        (dot(centred, centred) * share + self.epsilon).sqrt().recip()
    }
}

impl Operation for LayerNorm {
    #[cfg(any(feature = "gpu", test))]
    fn composed(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        composed(inputs[0].clone().unsqueeze_dim(1), inputs, self.epsilon)
    }

    fn forward(&self, inputs: &[Dense]) -> FlexTensor {
        let (map, channels) = (&*inputs[0], self.ones.len());
        let (shift, gain) = inputs[1].split_at(channels);
        let output = filled(map.len(), Self::PART * channels, |part, output| {
            let pixels = map[part * Self::PART * channels..].chunks_exact(channels);
            for (output, pixel) in output.chunks_exact_mut(channels).zip(pixels) {
                let inverse = self.centre(pixel, output);
                update(output, [gain, shift], |value, gain, shift| value * inverse * gain + shift);
            }
        });
        tensor(output, inputs[0].dims::<3>())
    }

    #[cfg(feature = "train")]
    fn backward(&self, inputs: &[Dense], gradient: &[f32]) -> Vec<Vec<f32>> {
        let ([batch, pixels, channels], gain) = (inputs[0].dims(), &inputs[1][self.ones.len()..]);
        let length = pixels * channels;
        let gradients =
            crate::ops::cpu::filled_and_summed(batch, [length, 2 * channels], |image, of_map, of_affine| {
                let ((of_shift, of_gain), mut centred) = (of_affine.split_at_mut(channels), vec![0.0; channels]);
                let [pixels, gradients] =
                    [&*inputs[0], gradient].map(|all| all[image * length..].chunks_exact(channels));
                for (of_pixel, (pixel, gradient)) in of_map.chunks_exact_mut(channels).zip(pixels.zip(gradients)) {
                    let inverse = self.centre(pixel, &mut centred);
                    update(of_shift, [gradient; 2], |sum, gradient, _| sum + gradient);
                    update(of_gain, [gradient, &centred], |sum, gradient, value| sum + gradient * value * inverse);
                    update(of_pixel, [gradient, gain], |_, gradient, gain| gradient * gain * inverse);
                    let mean = dot(of_pixel, &self.ones) / channels as f32;
                    let slope = dot(of_pixel, &centred) * inverse * inverse / channels as f32;
                    update(of_pixel, [&centred; 2], |gradient, value, _| gradient - mean - value * slope);
                }
            });
        gradients.into()
    }
}

struct GroupNorm {
    grouping: Grouping,
    activation: Activation,
}

impl Operation for GroupNorm {
    #[cfg(any(feature = "gpu", test))]
    fn composed(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        let ([batch, pixels, channels], Grouping { together, epsilon, .. }) = (inputs[0].dims(), self.grouping);
        let grouped = inputs[0].clone().reshape([batch, pixels, channels / together, together]);
        self.activation.composed(&[composed(grouped, inputs, epsilon)])
    }

    fn forward(&self, inputs: &[Dense]) -> FlexTensor {
        let shape @ [_, pixels, channels] = inputs[0].dims();
        let output = filled(inputs[0].len(), pixels * channels, |image, output| {
            let map = &inputs[0][image * output.len()..][..output.len()];
            self.grouping.line(&self.grouping.moments(map), &inputs[1]).activated(map, self.activation, output);
        });
        tensor(output, shape)
    }

    #[cfg(feature = "train")]
    fn backward(&self, inputs: &[Dense], gradient: &[f32]) -> Vec<Vec<f32>> {
        let [batch, pixels, channels] = inputs[0].dims();
        let length = pixels * channels;
        let gradients =
            crate::ops::cpu::filled_and_summed(batch, [length, 2 * channels], |image, of_map, of_affine| {
                let [map, gradient] = [&*inputs[0], gradient].map(|all| &all[image * length..][..length]);
                let [own, shared] =
                    self.grouping.gradients(gradient, map, &self.grouping.moments(map), &inputs[1], self.activation);
                of_map.copy_from_slice(&own);
                crate::ops::cpu::add_to(of_affine, &shared);
            });
        gradients.into()
    }
}
