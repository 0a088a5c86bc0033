use serde::{Deserialize, Serialize};

use crate::{Logits, Mask, Size};

/// What a model makes of an image with no help.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// The task that was asked for, or else the model's guess.
    pub task: String,
    pub finding: Finding,
    /// What the first click starts from. Nowhere above zero unless something was outlined.
    pub logits: Logits,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Finding {
    /// `confidence` runs from 0 to 1. `doubtful` says that it is below the model's own threshold.
    Outlined {
        confidence: f32,
        doubtful: bool,
    },
    NothingFound,
    /// The image is of no kind that the model knows. Only given where no task was asked for.
    Unsupported,
}

impl Suggestion {
    pub fn to_mask(&self, size: Size) -> Mask {
        self.logits.to_mask(size)
    }
}
