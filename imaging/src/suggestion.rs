use serde::{Deserialize, Serialize};

use crate::{Logits, Mask, Runs, Size};

/// What a model makes of an image with no help.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// The task that was asked for, or else the model's guess.
    pub task: String,
    pub finding: Finding,
    /// One for each label, with its name if the model has one for it.
    pub labels: Vec<Option<String>>,
    /// What the first click starts from. Nowhere above zero unless something was outlined.
    pub logits: Logits,
}

/// What a model makes of a whole volume.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VolumeSuggestion {
    pub task: String,
    pub finding: Finding,
    pub labels: Vec<Option<String>>,
    /// One for each stored frame.
    pub frames: Vec<Runs>,
}

/// Either kind of suggestion.
#[derive(Clone, Debug, PartialEq)]
pub enum Proposal {
    Slice(Suggestion),
    Volume(VolumeSuggestion),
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

impl From<Suggestion> for Proposal {
    fn from(suggestion: Suggestion) -> Self {
        Self::Slice(suggestion)
    }
}

impl Proposal {
    pub fn task(&self) -> &str {
        let (Self::Slice(Suggestion { task, .. }) | Self::Volume(VolumeSuggestion { task, .. })) = self;
        task
    }

    pub fn finding(&self) -> Finding {
        let (Self::Slice(Suggestion { finding, .. }) | Self::Volume(VolumeSuggestion { finding, .. })) = self;
        *finding
    }
}
