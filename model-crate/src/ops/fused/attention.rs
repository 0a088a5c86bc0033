//! Multi-head attention within windows.

use std::sync::Arc;

use burn::backend::flex::FlexTensor;
use burn::tensor::Tensor;
use fearless_simd::{Level, dispatch};

use super::{Operation, run};
use crate::ops::activation::{exponential, larger};
use crate::ops::cpu::{Dense, Matrix, add_to, filled, tensor};
use crate::ops::tally;

/// Added to the score of two tokens from different regions, as in the Swin transformer.
const BARRIER: f32 = -100.0;

/// A number for each token of each window. A token attends only to those that share its number.
pub type Regions = Arc<[u8]>;

/// `projected` is `[batch, windows, tokens, 3 × channels]`: queries, keys and values, each cut into `heads`. `bias` is
/// `[heads, keys, queries]`. Gives `[batch, windows, tokens, channels]`.
pub fn attend(projected: Tensor<4>, heads: usize, bias: Option<Tensor<3>>, regions: Option<Regions>) -> Tensor<4> {
    let [batch, windows, tokens, triple] = projected.dims();
    let channels = triple / 3;
    assert!(triple.is_multiple_of(3 * heads) && regions.as_ref().is_none_or(|all| all.len() == windows * tokens));
    assert!(bias.as_ref().is_none_or(|bias| bias.dims() == [heads, tokens, tokens]));
    tally(2 * batch * windows * tokens * tokens * channels);
    let inputs: Vec<Tensor<3>> = [projected.flatten(0, 1)].into_iter().chain(bias).collect();
    run(Attention { heads, tokens, channels, regions }, &inputs).reshape([batch, windows, tokens, channels])
}

struct Attention {
    heads: usize,
    tokens: usize,
    channels: usize,
    regions: Option<Regions>,
}

#[derive(Clone, Copy)]
enum Part {
    Queries,
    Keys,
    Values,
}

/// One head of one window.
struct Head<'a> {
    attention: &'a Attention,
    inputs: &'a [Dense],
    window: usize,
    index: usize,
}

impl Attention {
    fn width(&self) -> usize {
        self.channels / self.heads
    }

    fn scale(&self) -> f32 {
        (self.width() as f32).sqrt().recip()
    }

    fn heads_of<'a>(&'a self, inputs: &'a [Dense], window: usize) -> impl Iterator<Item = Head<'a>> {
        (0..self.heads).map(move |index| Head { attention: self, inputs, window, index })
    }
}

impl Head<'_> {
    /// Where a part begins within a token.
    fn offset(&self, part: Part) -> usize {
        part as usize * self.attention.channels + self.index * self.attention.width()
    }

    fn source(&self, part: Part) -> &[f32] {
        &self.inputs[0][self.window * self.attention.tokens * 3 * self.attention.channels + self.offset(part)..]
    }

    /// `[tokens, width]`
    fn rows(&self, part: Part) -> Matrix {
        Matrix::read(self.source(part), [self.attention.tokens, self.attention.width()], 3 * self.attention.channels)
    }

    /// `[width, tokens]`
    fn columns(&self, part: Part) -> Matrix {
        let Attention { tokens, channels, .. } = *self.attention;
        Matrix::read_transposed(self.source(part), [tokens, self.attention.width()], 3 * channels)
    }

    /// `[keys, queries]`. That way round, a softmax runs down the columns and needs no sum across a vector.
    fn weights(&self) -> Matrix {
        let (tokens, scale) = (self.attention.tokens, self.attention.scale());
        let mut weights = self.rows(Part::Keys).times(&self.columns(Part::Queries));
        let bias = self.inputs.get(1).map(|bias| &bias[self.index * tokens * tokens..]);
        let regions = self.attention.regions.as_ref().map(|all| &all[self.window * tokens % all.len()..][..tokens]);
        let regions = regions.filter(|regions| regions.iter().any(|region| *region != regions[0]));
        let (mut highest, mut totals) = (vec![f32::MIN; weights.stride()], vec![0.0; weights.stride()]);
        dispatch!(Level::new(), _simd => {
            for (key, row) in weights.rows_mut().enumerate() {
                row.iter_mut().for_each(|score| *score *= scale);
                add_to(row, bias.map_or(&[], |bias| &bias[key * tokens..][..tokens]));
                if let Some(regions) = regions {
                    let barrier = |region: &u8| if *region == regions[key] { 0.0 } else { BARRIER };
                    row.iter_mut().zip(regions).for_each(|(score, region)| *score += barrier(region));
                }
                highest.iter_mut().zip(&*row).for_each(|(highest, score)| *highest = larger(*highest, *score));
            }
            for row in weights.rows_mut() {
                for ((weight, highest), total) in row.iter_mut().zip(&highest).zip(&mut totals) {
                    // The floor keeps later products clear of subnormal numbers, which are slow.
                    *weight = exponential(larger(*weight - highest, -40.0));
                    *total += *weight;
                }
            }
            totals.iter_mut().for_each(|total| *total = total.recip());
            for row in weights.rows_mut() {
                row.iter_mut().zip(&totals).for_each(|(weight, inverse)| *weight *= inverse);
            }
        });
        weights
    }

    /// Writes its part of the window's gradient, and adds to that of the bias.
    #[cfg(feature = "train")]
    fn backward(&self, gradient: &[f32], of_window: &mut [f32], of_bias: &mut [f32]) {
        let Attention { tokens, channels, .. } = *self.attention;
        let (shape, scale) = ([tokens, self.attention.width()], self.attention.scale());
        let gradient = &gradient[self.window * tokens * channels + self.offset(Part::Queries)..];
        let mut weights = self.weights();
        let of_values = weights.times(&Matrix::read(gradient, shape, channels));
        of_values.write(&mut of_window[self.offset(Part::Values)..], 3 * channels);

        let mut of_scores = self.rows(Part::Values).times(&Matrix::read_transposed(gradient, shape, channels));
        let mut means = vec![0.0; weights.stride()];
        let mut of_bias = of_bias.chunks_mut(tokens).skip(self.index * tokens);
        dispatch!(Level::new(), _simd => {
            for (row, weights) in of_scores.rows_mut().zip(weights.rows_mut()) {
                means.iter_mut().zip(row.iter().zip(&*weights)).for_each(|(mean, (slope, weight))| *mean += slope * weight);
            }
            for (row, weights) in of_scores.rows_mut().zip(weights.rows_mut()) {
                let terms = weights.iter().zip(&means);
                row.iter_mut().zip(terms).for_each(|(slope, (weight, mean))| *slope = (*slope - mean) * weight);
                add_to(of_bias.next().unwrap_or_default(), row);
                row.iter_mut().for_each(|slope| *slope *= scale);
            }
        });
        of_scores.times(&self.rows(Part::Queries)).write(&mut of_window[self.offset(Part::Keys)..], 3 * channels);
        let of_queries = self.columns(Part::Keys).times(&of_scores);
        of_queries.write_transposed(&mut of_window[self.offset(Part::Queries)..], 3 * channels);
    }
}

impl Operation for Attention {
    #[cfg(any(feature = "gpu", test))]
    fn composed(&self, inputs: &[Tensor<3>]) -> Tensor<3> {
        use crate::ops::multiply_uncounted as multiply;

        let (groups, &Self { heads, tokens, channels, .. }) = (inputs[0].dims()[0], self);
        let projected = inputs[0].clone().reshape([groups, tokens, 3 * heads, self.width()]).swap_dims(1, 2);
        let [queries, keys, values] = [0, 1, 2].map(|part| projected.clone().narrow(1, part * heads, heads));
        let mut scores = multiply(queries, keys.transpose()) * self.scale();
        if let Some(bias) = inputs.get(1) {
            scores = scores + bias.clone().transpose().unsqueeze();
        }
        if let Some(regions) = &self.regions {
            let numbers = regions.iter().cycle().take(groups * tokens).map(|&region| f32::from(region)).collect();
            let numbers = super::constant(numbers, [groups, 1, 1, tokens], &inputs[0]);
            scores = scores + (numbers.clone() - numbers.transpose()).abs().clamp_max(1.0) * BARRIER;
        }
        let attended = multiply(burn::tensor::activation::softmax(scores, 3), values);
        attended.swap_dims(1, 2).reshape([groups, tokens, channels])
    }

    fn forward(&self, inputs: &[Dense]) -> FlexTensor {
        let ([windows, ..], length) = (inputs[0].dims::<3>(), self.tokens * self.channels);
        let output = filled(windows * length, length, |window, output| {
            for head in self.heads_of(inputs, window) {
                let attended = head.columns(Part::Values).times(&head.weights());
                attended.write_transposed(&mut output[head.offset(Part::Queries)..], self.channels);
            }
        });
        tensor(output, [windows, self.tokens, self.channels])
    }

    #[cfg(feature = "train")]
    fn backward(&self, inputs: &[Dense], gradient: &[f32]) -> Vec<Vec<f32>> {
        let lengths = [3 * self.tokens * self.channels, inputs.get(1).map_or(0, |bias| bias.len())];
        let gradients = crate::ops::cpu::filled_and_summed(inputs[0].dims::<3>()[0], lengths, |window, own, shared| {
            self.heads_of(inputs, window).for_each(|head| head.backward(gradient, own, shared));
        });
        gradients.into()
    }
}
