use std::path::PathBuf;

use limn_model::Card;
use limn_model::train::{Modality, Settings};
use serde::{Deserialize, Serialize};

/// All that decides a run but its starting weights. docs/training.md describes the file.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub card: Card,
    #[serde(default)]
    pub settings: Settings,
    pub data: Vec<DataRecipe>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct DataRecipe {
    pub folder: PathBuf,
    pub task: String,
    #[serde(default)]
    pub modality: Modality,
    pub share: f32,
    /// A column of the index whose rarer values are drawn more often.
    pub balance: Option<String>,
}
