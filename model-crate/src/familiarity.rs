//! Whether an image is like those that a model learned a task from.
//!
//! A network's "none of these" logit rejects only what looks like the strangers that it was shown. So it is added to a
//! measure that needs no strangers: the Mahalanobis distance of the encoder's averaged features from the task's own.

use burn::tensor::Tensor;

use crate::Error;
use crate::file::Store;
use crate::layers::global_mean;
use crate::networks::{Features, SUMMARY_LENGTH};
use crate::weights::{Role, Slot};

/// `[tasks, features]`
pub const MEANS: &str = "familiarity.means";
/// `[tasks × features, features]`: takes an offset from a task's mean to a vector whose length is typically 1.
pub const WHITENING: &str = "familiarity.whitening";
/// `[1]`: the strangeness above which an image is turned away.
pub const LIMIT: &str = "familiarity.limit";

/// The distance that one unit of the "none of these" logit counts as. It gives the two about the same spread.
const LOGIT_WEIGHT: f32 = 0.06;

/// What a network makes of an image's kind.
pub struct Impression {
    /// The likeliest task.
    pub task: usize,
    /// How far the "none of these" logit is above that task's, for a network that has one.
    pub objection: Option<f32>,
    pub summary: Vec<f32>,
}

impl Impression {
    /// `values` is the logits of `kinds` kinds, the first `tasks` of them tasks, and then the summary.
    pub fn new(mut values: Vec<f32>, kinds: usize, tasks: usize) -> Self {
        let summary = values.split_off(kinds);
        let task = (0..tasks).max_by(|&a, &b| values[a].total_cmp(&values[b])).expect("a card names a task");
        Self { task, objection: values.get(tasks).map(|other| other - values[task]), summary }
    }
}

/// `[batch, features]`: the means of the encoder's two coarsest maps. The finer ones mostly tell cameras apart.
pub fn summarise(features: &Features) -> Tensor<2> {
    Tensor::cat(features.0.iter().rev().take(2).map(|map| global_mean(map.clone()).flatten(1, 3)).collect(), 1)
}

pub struct Familiarity {
    pub means: Vec<f32>,
    pub whitening: Vec<f32>,
    pub limit: f32,
}

impl Familiarity {
    pub fn find_in(arrays: &dyn Store, tasks: usize) -> Result<Option<Self>, Error> {
        if arrays.find(LIMIT)?.is_none() {
            return Ok(None);
        }
        let features = SUMMARY_LENGTH;
        let find = |name: &str, shape: &[usize]| Slot::new(name, shape, Role::Embedding).find_in(arrays);
        let (means, whitening) = (find(MEANS, &[tasks, features])?, find(WHITENING, &[tasks * features, features])?);
        Ok(Some(Self { means, whitening, limit: find(LIMIT, &[1])?[0] }))
    }

    pub fn strangeness(&self, Impression { task, objection, summary }: &Impression) -> f32 {
        let length = summary.len();
        let offset: Vec<f32> =
            summary.iter().zip(&self.means[task * length..]).map(|(value, mean)| value - mean).collect();
        let rows = self.whitening.chunks(length).skip(task * length).take(length);
        let squares = rows.map(|row| row.iter().zip(&offset).map(|(a, b)| a * b).sum::<f32>().powi(2));
        squares.sum::<f32>().sqrt() + LOGIT_WEIGHT * objection.unwrap_or(0.0)
    }
}
