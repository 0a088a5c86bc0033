//! Tells which network a checkpoint is of, and gives it the card that its authors' scripts imply.

use super::shapes::Shapes;
use super::{Architecture, NnFormerConfig, SegtranConfig, TransUNetConfig, UNeXtConfig};
use crate::{Arrays, Card, Error, Outputs, Preprocessing};

impl Card {
    /// The network's sizes and its number of labels are read from the tensors. The preprocessing cannot be, and is what
    /// its authors use.
    pub fn of_checkpoint(arrays: &Arrays, task: &str) -> Result<Self, Error> {
        let (shapes, imagenet) = (&Shapes(arrays), Preprocessing::default());
        let (architecture, channels, outputs, preprocessing) = if shapes.has("patch_embed3.") || shapes.has("ebn1.") {
            let (config, channels) = UNeXtConfig::of_checkpoint(shapes)?;
            (Architecture::UNeXt(config), channels, Outputs::Sigmoid, Preprocessing::of_unext_authors())
        } else if shapes.has("transformer.embeddings.") {
            let (config, channels, side) = TransUNetConfig::of_checkpoint(shapes)?;
            let preprocessing = Preprocessing { side: side as u32, mean: [0.0; 3], deviation: [1.0; 3], ..imagenet };
            (Architecture::TransUNet(config), channels, Outputs::Softmax, preprocessing)
        } else if shapes.has("voxel_fusion.") {
            let (config, channels) = SegtranConfig::of_checkpoint(shapes)?;
            (Architecture::Segtran(config), channels, Outputs::Nested, Preprocessing { side: 288, ..imagenet })
        } else if shapes.has("model_down.") {
            let (config, channels) = NnFormerConfig::of_checkpoint(shapes)?;
            (Architecture::NnFormer(config), channels, Outputs::Softmax, imagenet)
        } else {
            return Err(Error::UnknownNetwork(arrays.keys().next().cloned().unwrap_or_default()));
        };
        // One output can have no background beside it.
        let outputs = if channels == 1 { Outputs::Sigmoid } else { outputs };
        let name = architecture.title().to_lowercase();
        Ok(Self {
            preprocessing,
            outputs,
            ..Self::new(&name, architecture, vec![task.into()], channels - outputs.channels(0))
        })
    }
}
