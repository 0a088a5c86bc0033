//! Networks, model files, the image-to-mask pipeline and training. burn's types stay inside this crate.
//!
//! [`Model::load`] reads a model file onto an [`Engine`]. [`Model::analyse`] outlines an image, and [`Model::refine`]
//! corrects the outline from clicks. A model for volumes has [`Model::analyse_volume`] instead.

mod card;
#[cfg(feature = "import")]
mod checkpoint;
mod engine;
mod error;
pub mod evaluate;
mod familiarity;
mod file;
mod layers;
mod model;
mod networks;
mod ops;
mod outputs;
mod prompt;
#[cfg(feature = "train")]
pub mod train;
mod volumes;
mod weights;

pub use card::{Card, ChannelOrder, Preprocessing, Score};
#[cfg(feature = "import")]
pub use checkpoint::read_checkpoint;
pub use engine::Engine;
pub use error::Error;
pub use file::{Array, Arrays, ModelFile, Precision, count_weights};
pub use model::{Analysis, Model};
pub use networks::{
    Architecture, Backbone, CitNetConfig, LimnConfig, NnFormerConfig, SegtranConfig, TransUNetConfig, UNeXtConfig,
};
pub use outputs::Outputs;
pub use volumes::{FixedIntensity, VolumePreprocessing};
