use serde::{Deserialize, Serialize};

use crate::Error;
use crate::evaluate::Example;

/// How a run learns: AdamW or Muon, with a rate that warms up and then falls to zero along a cosine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub steps: usize,
    /// Images in a step; a multiple of 4.
    pub batch: usize,
    /// The peak learning rate of weights that begin at random.
    pub rate: f32,
    /// That of weights taken over from the start file.
    pub start_rate: f32,
    pub weight_decay: f32,
    pub seed: u64,
    /// Tensors whose names begin with one of these do not learn. Where they are a network's first, a step is faster.
    pub frozen: Vec<String>,
    /// Kernels whose names begin with one of these take Muon's steps, and not Adam's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub orthogonal: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            steps: 2000,
            batch: 16,
            rate: 2e-3,
            start_rate: 4e-4,
            weight_decay: 0.05,
            seed: 0,
            frozen: Vec::new(),
            orthogonal: Vec::new(),
        }
    }
}

impl Settings {
    pub(super) fn learns(&self, tensor: &str) -> bool {
        !self.frozen.iter().any(|prefix| tensor.starts_with(prefix))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        if self.batch == 0 || !self.batch.is_multiple_of(4) {
            return Err(Error::Training("the batch must be a multiple of 4".into()));
        }
        Ok(())
    }
}

/// Decides how images are varied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Modality {
    /// Any way up; with ink, hair, rulers, vignettes and darker skin.
    Dermoscopy,
    /// Probe side up; with calipers, text, shadows and speckle.
    Ultrasound,
    /// Only tilted, mirrored, zoomed and exposed differently.
    #[default]
    Other,
}

pub struct Case {
    pub example: Example,
    /// How often it is drawn, against the others of its data set.
    pub weight: f32,
}

pub struct DataSet {
    pub name: String,
    pub task: String,
    pub modality: Modality,
    /// Its share of the images drawn, against the other data sets'.
    pub share: f32,
    pub train: Vec<Case>,
    pub validation: Vec<Example>,
}
