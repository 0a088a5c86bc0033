//! Requests to a worker that runs models.

use limn_imaging::{Image, Logits, Prompt, Size};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Gives [`Loaded`].
    Load {
        file: String,
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
    },
    /// Gives a [`Timed`] `Suggestion`. With `keep`, the engine holds on to the image's features for clicks.
    Analyse { subject: Subject, keep: bool },
    /// Gives [`Timed`] `Logits`.
    Refine { subject: Subject, prompt: Prompt, previous: Logits },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Subject {
    /// The model, by the name that it was loaded under.
    pub file: String,
    /// At the model's input size.
    pub image: Image,
    pub task: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Loaded {
    pub input_size: Size,
    pub tasks: Vec<String>,
    pub takes_clicks: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Timed<T> {
    pub value: T,
    /// The forward pass, with its read-back.
    pub milliseconds: f64,
}
