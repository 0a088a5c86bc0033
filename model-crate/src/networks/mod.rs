//! The networks. Each has a configuration, is built from [`Weights`], and computes as its paper's figure reads.

mod limn;
mod mobilenet;
#[cfg(test)]
mod tests;
mod unext;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

pub use self::limn::LimnConfig;
#[cfg(feature = "train")]
pub use self::mobilenet::name_from_timm;
pub use self::unext::UNeXtConfig;
use crate::ops::OUTPUT_GROUP;
use crate::weights::Weights;
use crate::{Card, Error};

/// The channels of the two coarsest maps of a network that guesses its task.
pub const SUMMARY_LENGTH: usize = mobilenet::WIDTHS[2] + mobilenet::WIDTHS[3];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Architecture {
    Limn(LimnConfig),
    UNeXt(UNeXtConfig),
}

impl Architecture {
    pub(crate) fn is_promptable(&self) -> bool {
        matches!(self, Self::Limn(_))
    }

    /// Whether it learns to turn away images of none of its tasks.
    #[cfg(feature = "train")]
    pub(crate) fn doubts(&self) -> bool {
        matches!(self, Self::Limn(config) if config.doubts)
    }

    /// How many input pixels lie along one cell of the output.
    pub(crate) fn output_stride(&self) -> u32 {
        match self {
            Self::Limn(_) => 4,
            Self::UNeXt(_) => 1,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let (widths, rest) = match self {
            Self::Limn(config) => (&config.widths[..], config.check()),
            Self::UNeXt(config) => (&config.widths[..], Ok(())),
        };
        match widths.iter().find(|&&width| width == 0 || width > 4096 || !width.is_multiple_of(OUTPUT_GROUP)) {
            Some(width) => {
                Err(Error::Card(format!("a width of {width} is not a multiple of {OUTPUT_GROUP} up to 4096")))
            }
            None => rest,
        }
    }
}

pub fn build(card: &Card, weights: &mut dyn Weights) -> Result<Box<dyn Network>, Error> {
    Ok(match &card.architecture {
        Architecture::Limn(config) => Box::new(config.build(card, weights)?),
        Architecture::UNeXt(config) => Box::new(config.build(card.labels.len(), weights)?),
    })
}

/// An encoder's maps, from fine to coarse.
#[derive(Clone)]
pub struct Features(pub Vec<Tensor<4>>);

pub struct Decoded {
    /// `[batch, grid, grid, labels]`
    pub logits: Tensor<4>,
    /// `[batch, 1 or 2]`: the logit of there being anything to outline, then that of the outline's IoU.
    pub verdict: Option<Tensor<2>>,
}

pub trait Network: Send + Sync {
    /// Once per image, which is `[batch, side, side, 4]`.
    fn encode(&self, image: Tensor<4>) -> Features;

    /// `[batch, tasks]`, with a further last logit for "none of these" if the network has learned that.
    fn guess_task(&self, _features: &Features) -> Option<Tensor<2>> {
        None
    }

    /// Once per image and task: tells the network each image's task.
    fn condition(&self, features: Features, _tasks: &[usize]) -> Features {
        features
    }

    /// Once per click. `prompt` is `[batch, grid, grid, 4]`, as [`crate::prompt`] draws it.
    fn decode(&self, features: &Features, prompt: Option<Tensor<4>>) -> Decoded;
}
