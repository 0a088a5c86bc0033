//! Networks, model files, the image-to-mask pipeline and training. burn's types stay inside this crate.
//!
//! [`Model::load`] reads a model file onto an [`Engine`]. [`Model::analyse`] outlines an image, and [`Model::refine`]
//! corrects the outline from clicks.

mod card;
mod engine;
mod error;
pub mod evaluate;
mod familiarity;
mod file;
#[cfg(feature = "import")]
mod import;
mod layers;
mod model;
mod networks;
mod ops;
mod prompt;
#[cfg(feature = "train")]
pub mod train;
mod weights;

pub use card::{Card, ChannelOrder, Preprocessing, Score};
pub use engine::Engine;
pub use error::Error;
pub use file::{Array, Arrays, ModelFile, Precision};
#[cfg(feature = "import")]
pub use import::read_checkpoint;
pub use model::{Analysis, Model};
pub use networks::{Architecture, LimnConfig, UNeXtConfig};
