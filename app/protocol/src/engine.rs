//! Requests to a worker that runs models. Files travel beside a message, as attachments.

use limn_imaging::{Image, Layout, Logits, Prompt, Size};
use serde::{Deserialize, Serialize};

/// The fault of a worker that has started afresh since it was given a model.
pub const NOT_LOADED: &str = "the model is not loaded";

#[derive(PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Loads the attached model file, or else downloads the site's of that name and attaches it.
    /// Gives [`Loaded`], or `None` from the light engine for a network that it lacks.
    Load { file: String },
    /// Gives a [`Timed`] `Suggestion`. With `keep`, the engine holds on to the image's features for clicks.
    Analyse { subject: Subject, keep: bool },
    /// Gives [`Timed`] `Logits`.
    Refine { subject: Subject, prompt: Prompt, previous: Logits },
    /// Outlines the attached, encoded `Volume`. Gives a [`Timed`] `VolumeSuggestion`, or why the model refuses it.
    AnalyseVolume { file: String, layout: Layout, task: Option<String> },
    /// Gives [`Timed`] values: the network's output for one of two made-up inputs.
    Probe { file: String, second: bool },
    /// Reads the attached model file or checkpoint within `memory` bytes. With `answers`, makes a checkpoint a model
    /// file, and attaches that. Gives [`Brought`].
    Bring { memory: u64, answers: Option<Vec<Question>> },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// The model, by the name that it was loaded under.
    pub file: String,
    /// At the model's input size.
    pub image: Image,
    pub task: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Loaded {
    pub name: String,
    pub input_size: Size,
    pub tasks: Vec<String>,
    pub needs_task: bool,
    pub takes_clicks: bool,
    pub takes_volumes: bool,
    /// The file's.
    pub bytes: u64,
    pub description: String,
    /// The rest of its card in words: headings, each with its lines.
    pub card: Vec<(String, Vec<String>)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Timed<T> {
    pub value: T,
    /// The forward pass, with its read-back.
    pub milliseconds: f64,
}

#[derive(Serialize, Deserialize)]
pub enum Brought {
    Model(Loaded),
    /// What its tensors tell, in words, and what they cannot.
    Checkpoint {
        found: String,
        questions: Vec<Question>,
    },
}

/// One thing for the user to confirm.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub title: String,
    pub hint: String,
    pub answer: String,
    pub form: Form,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Line,
    Lines,
    OneOf(Vec<String>),
}
