use burn::tensor::Tensor;
use burn::tensor::activation::{log_sigmoid, log_softmax, sigmoid};

use super::batch::Batch;
use crate::networks::Decoded;
use crate::ops::{Activation, upsample};
use crate::weights::flat_tensor;

const VERDICT_WEIGHT: f32 = 0.2;
const GUESS_WEIGHT: f32 = 0.05;

/// Cross-entropy and Dice for the outlines, with smaller terms for the verdict and the task's guess. `decoded` holds
/// the batch's automatic pass, then its clicked pass if it has one.
pub fn total(decoded: Decoded, guess: Option<Tensor<2>>, batch: &Batch) -> Tensor<1> {
    let [passes, _, _, labels] = decoded.logits.dims();
    let device = decoded.logits.device();
    let column = |values: Vec<f32>, rows: usize| flat_tensor(values, &device).reshape([rows as i32, -1]);

    // From here on, a row is one label of one pass.
    let automatic = batch.samples.iter().map(|sample| (sample, &sample.target));
    let clicked = batch.samples.iter().filter_map(|sample| Some((sample, &sample.wanted.as_ref()?.0)));
    let (mut truth, mut counted, mut present) = (Vec::new(), Vec::new(), Vec::new());
    for (sample, target) in automatic.chain(clicked) {
        truth.extend_from_slice(target);
        for plane in target.chunks(target.len() / labels) {
            counted.push(f32::from(sample.task.is_some()));
            present.push(f32::from(plane.iter().any(|&share| share > 0.5)));
        }
    }
    let any_present = present.chunks(labels).map(|labels| f32::from(labels.contains(&1.0))).collect();
    let [truth, counted, present] = [truth, counted, present].map(|values| column(values, passes * labels));
    let logits = rows(decoded.logits, truth.dims()[1]);

    // Dice is left out where there is nothing to find, as it would punish every stray probability without limit.
    let probabilities = sigmoid(logits.clone());
    let shared = (probabilities.clone() * truth.clone()).sum_dim(1);
    let dice = (shared * 2.0 + 1.0) / (probabilities.sum_dim(1) + truth.clone().sum_dim(1) + 1.0);
    let outline = cross_entropy(logits.clone(), truth.clone()).mean_dim(1) * counted.clone()
        + (dice.neg() + 1.0) * present.clone();
    let mut total = outline.mean();

    if let Some(verdict) = decoded.verdict {
        let by_pass = |rows: Tensor<2>| rows.reshape([passes, labels]).sum_dim(1);
        let any_present = column(any_present, passes);
        let mut terms =
            cross_entropy(verdict.clone().narrow(1, 0, 1), any_present.clone()) * by_pass(counted) / labels as f32;
        if verdict.dims()[1] > 1 {
            let mask = logits.detach().greater_elem(0.0).float();
            let shared = by_pass((mask.clone() * truth.clone()).sum_dim(1));
            let iou = shared.clone() / (by_pass((mask + truth).sum_dim(1)) - shared + 1.0);
            terms = terms + cross_entropy(verdict.narrow(1, 1, 1), iou) * any_present;
        }
        total = total + terms.mean() * VERDICT_WEIGHT;
    }
    if let Some(guess) = guess {
        let [count, kinds] = guess.dims();
        let is_kind = |task: Option<usize>| (0..kinds).map(move |kind| f32::from(kind == task.unwrap_or(kinds - 1)));
        let right = column(batch.samples.iter().flat_map(|sample| is_kind(sample.task)).collect(), count);
        total = total - (log_softmax(guess, 1) * right).sum_dim(1).mean() * GUESS_WEIGHT;
    }
    total
}

/// `[passes × labels, cells]`, enlarged once if the grid has fewer cells than that.
fn rows(logits: Tensor<4>, cells: usize) -> Tensor<2> {
    let [passes, height, width, labels] = logits.dims();
    if height * width == cells {
        return logits.permute([0, 3, 1, 2]).reshape([passes * labels, cells]);
    }
    // The kernel wants channels in fours, so the batch stands in for them.
    let stacked = logits.permute([1, 2, 0, 3]).reshape([1, height, width, passes * labels]);
    upsample(stacked, None, Activation::Identity)
        .permute([0, 3, 1, 2])
        .reshape([1, passes * labels * cells])
        .reshape([passes * labels, cells])
}

fn cross_entropy(logits: Tensor<2>, truth: Tensor<2>) -> Tensor<2> {
    (truth.neg() + 1.0) * logits.clone() - log_sigmoid(logits)
}
