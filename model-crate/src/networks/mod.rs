//! The networks. Each has a configuration, is built from [`Weights`], and computes as its paper's figure reads.

mod authors;
mod citnet;
mod limn;
mod mobilenet;
mod nnformer;
mod segtran;
mod shapes;
#[cfg(test)]
mod tests;
mod transunet;
mod unext;

use burn::tensor::Tensor;
use serde::{Deserialize, Serialize};

pub use self::citnet::CitNetConfig;
#[cfg(feature = "train")]
pub use self::limn::BY_TASK;
pub use self::limn::LimnConfig;
pub use self::nnformer::NnFormerConfig;
pub use self::segtran::{Backbone, SegtranConfig};
pub use self::transunet::TransUNetConfig;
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
    CitNet(CitNetConfig),
    TransUNet(TransUNetConfig),
    Segtran(SegtranConfig),
    NnFormer(NnFormerConfig),
}

impl Architecture {
    /// The network's name, as its authors write it.
    pub fn title(&self) -> &'static str {
        match self {
            Self::Limn(_) => "Limn",
            Self::UNeXt(_) => "UNeXt",
            Self::CitNet(_) => "CiT-Net",
            Self::TransUNet(_) => "TransUNet",
            Self::Segtran(_) => "Segtran",
            Self::NnFormer(_) => "nnFormer",
        }
    }

    /// The name here of a tensor of timm's ImageNet weights for the network's encoder.
    #[cfg(feature = "train")]
    pub(crate) fn name_from_timm(&self, name: &str) -> Option<String> {
        match self {
            Self::Limn(_) => mobilenet::name_from_timm(name),
            Self::Segtran(_) => ["conv1.", "bn1.", "layer"]
                .iter()
                .any(|start| name.starts_with(start))
                .then(|| format!("backbone.{name}")),
            _ => None,
        }
    }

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
            Self::CitNet(_) | Self::Segtran(_) => 2,
            Self::UNeXt(_) | Self::TransUNet(_) | Self::NnFormer(_) => 1,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        match self {
            Self::Limn(config) => config.check(),
            Self::UNeXt(config) => check_widths(&config.widths),
            Self::CitNet(config) => config.check(),
            Self::TransUNet(config) => config.check(),
            Self::Segtran(config) => config.check(),
            Self::NnFormer(config) => config.check(),
        }
    }
}

fn require(holds: bool, problem: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Card(problem.into())) }
}

fn check_widths(widths: &[usize]) -> Result<(), Error> {
    widths.iter().try_for_each(|width| {
        let fits = (1..=4096).contains(width) && width.is_multiple_of(OUTPUT_GROUP);
        require(fits, &format!("a width of {width} is not a multiple of {OUTPUT_GROUP} up to 4096"))
    })
}

pub fn build(card: &Card, weights: &mut dyn Weights) -> Result<Box<dyn Network>, Error> {
    let (side, outputs) = (card.preprocessing.side as usize, card.output_channels());
    Ok(match &card.architecture {
        Architecture::Limn(_) | Architecture::UNeXt(_) => build_light(card, weights)?.expect("those are light"),
        Architecture::CitNet(config) => Box::new(config.build(side, outputs, weights)?),
        Architecture::TransUNet(config) => Box::new(config.build(side, outputs, weights)?),
        Architecture::Segtran(config) => Box::new(config.build(outputs, weights)?),
        Architecture::NnFormer(config) => Box::new(config.build(outputs, weights)?),
    })
}

/// `None` for the networks that the page's first engine leaves out.
pub fn build_light(card: &Card, weights: &mut dyn Weights) -> Result<Option<Box<dyn Network>>, Error> {
    Ok(match &card.architecture {
        Architecture::Limn(config) => Some(Box::new(config.build(card, weights)?)),
        Architecture::UNeXt(config) => Some(Box::new(config.build(card.output_channels(), weights)?)),
        _ => None,
    })
}

/// An encoder's maps, from fine to coarse.
#[derive(Clone)]
pub struct Features(pub Vec<Tensor<4>>);

pub struct Decoded {
    /// `[batch, grid, grid, outputs]`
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
