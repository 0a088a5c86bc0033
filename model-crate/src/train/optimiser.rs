//! AdamW or Muon on the flat weights, with a running average of them.

use burn::tensor::{Device, Tensor};

use super::Settings;
use super::orthogonal::orthogonalised;
use crate::weights::flat_tensor;

const MOMENTUM: f32 = 0.9;
const SQUARE_MOMENTUM: f32 = 0.99;
/// The share of a run over which the rate rises.
const WARM_UP: f32 = 0.03;
/// The average weights look back over about this share of the steps taken.
const AVERAGE_SPAN: f32 = 0.1;

/// Flat vectors to begin from. `rates` and `decays` have a value for each weight.
#[derive(Default)]
pub struct Start {
    pub weights: Vec<f32>,
    pub moments: Vec<f32>,
    pub rates: Vec<f32>,
    pub decays: Vec<f32>,
    /// Where each kernel that takes Muon's steps begins, with its inputs and its outputs.
    pub matrices: Vec<(usize, [usize; 2])>,
}

pub struct Optimiser {
    pub step: usize,
    pub weights: Tensor<1>,
    pub moments: Tensor<1>,
    average_weights: Tensor<1>,
    average_moments: Tensor<1>,
    mean_gradient: Tensor<1>,
    mean_square: Tensor<1>,
    rates: Tensor<1>,
    decays: Tensor<1>,
    matrices: Vec<(usize, [usize; 2])>,
}

fn move_towards(tensor: &mut Tensor<1>, target: Tensor<1>, share: f32) {
    tensor.inplace(|tensor| tensor * (1.0 - share) + target * share);
}

impl Optimiser {
    pub fn new(Start { weights, moments, rates, decays, matrices }: Start, device: &Device) -> Self {
        let [weights, moments, rates, decays] =
            [weights, moments, rates, decays].map(|values| flat_tensor(values, device));
        Self {
            step: 0,
            average_weights: weights.clone(),
            average_moments: moments.clone(),
            mean_gradient: weights.zeros_like(),
            mean_square: weights.zeros_like(),
            weights,
            moments,
            rates,
            decays,
            matrices,
        }
    }

    pub fn update(&mut self, gradient: Tensor<1>, batch_moments: Tensor<1>, settings: &Settings) {
        let progress = (self.step as f32 + 0.5) / settings.steps as f32;
        let schedule = (progress / WARM_UP).min(1.0) * (1.0 + (std::f32::consts::PI * progress).cos()) / 2.0;
        self.step += 1;

        move_towards(&mut self.mean_square, gradient.clone().square(), 1.0 - SQUARE_MOMENTUM);
        move_towards(&mut self.mean_gradient, gradient.clone(), 1.0 - MOMENTUM);
        let unbiased = |mean: &Tensor<1>, momentum: f32| mean.clone() / (1.0 - momentum.powi(self.step as i32));
        let mut direction =
            unbiased(&self.mean_gradient, MOMENTUM) / (unbiased(&self.mean_square, SQUARE_MOMENTUM).sqrt() + 1e-8);
        for &(start, shape @ [inputs, outputs]) in &self.matrices {
            let place = start..start + inputs * outputs;
            // Nesterov's momentum.
            let mut ahead = self.mean_gradient.clone().slice(place.clone());
            move_towards(&mut ahead, gradient.clone().slice(place.clone()), 1.0 - MOMENTUM);
            direction = direction.slice_assign(place, orthogonalised(ahead.reshape(shape)).flatten(0, 1));
        }
        let change = (direction + self.weights.clone() * self.decays.clone()) * self.rates.clone() * schedule;
        self.weights.inplace(|weights| weights - change);

        let step = self.step as f32;
        move_towards(&mut self.moments, batch_moments.clone(), step.recip().max(0.1));
        let share = (AVERAGE_SPAN * step).recip().min(1.0);
        move_towards(&mut self.average_weights, self.weights.clone(), share);
        move_towards(&mut self.average_moments, batch_moments, share);
    }

    pub fn averages(&self) -> [Tensor<1>; 2] {
        [self.average_weights.clone(), self.average_moments.clone()]
    }

    /// Every tensor that a step changes.
    pub fn state(&mut self) -> [(&'static str, &mut Tensor<1>); 6] {
        [
            ("weights", &mut self.weights),
            ("moments", &mut self.moments),
            ("average_weights", &mut self.average_weights),
            ("average_moments", &mut self.average_moments),
            ("mean_gradient", &mut self.mean_gradient),
            ("mean_square", &mut self.mean_square),
        ]
    }
}
