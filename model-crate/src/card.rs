use limn_imaging::{Image, Size};
use serde::{Deserialize, Serialize};

use crate::ops::INPUT_GROUP;
use crate::{Architecture, Error, NnFormerConfig, Outputs, VolumePreprocessing};

/// All that is known of a model besides its weights. Nothing else in Limn knows a given model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Card {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub architecture: Architecture,
    #[serde(default)]
    pub preprocessing: Preprocessing,
    /// In place of `preprocessing`, for a network that takes volumes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub volumes: VolumePreprocessing,
    #[serde(default, skip_serializing_if = "is_default")]
    pub outputs: Outputs,
    pub tasks: Vec<String>,
    /// The tasks whose images are each of one thing, as dermoscopy's are. The automatic mask keeps its largest region.
    #[serde(default)]
    pub single_region_tasks: Vec<String>,
    /// The tasks whose outline is an ellipse by convention, as a fetal head's is. One is fitted to the automatic mask.
    #[serde(default)]
    pub elliptical_tasks: Vec<String>,
    /// What each of the network's outputs marks. The first is label 1 in a mask.
    pub labels: Vec<String>,
    /// A mask whose confidence is below this is marked as doubtful.
    #[serde(default)]
    pub doubtful_below: f32,
    /// Nothing is found where the network's logit of there being anything to outline is below this.
    #[serde(default)]
    pub absent_below: f32,
    /// Each data set that the weights were trained on, with its credit.
    #[serde(default)]
    pub training_data: Vec<String>,
    #[serde(default)]
    pub terms: String,
    #[serde(default)]
    pub scores: Vec<Score>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The mean per-image Dice of this very file on one split of a data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub data: String,
    pub split: String,
    pub task: String,
    pub images: usize,
    pub dice: f64,
}

/// The image is stretched to a square; then each value is `(byte / 255 - mean) / deviation / divisor`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preprocessing {
    pub side: u32,
    /// The order in which the network takes the channels. `mean` and `deviation` are in this order too.
    pub channels: ChannelOrder,
    pub mean: [f32; 3],
    pub deviation: [f32; 3],
    pub divisor: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChannelOrder {
    Rgb,
    Bgr,
}

impl Default for Preprocessing {
    /// ImageNet's.
    fn default() -> Self {
        let (mean, deviation) = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]);
        Self { side: 256, channels: ChannelOrder::Rgb, mean, deviation, divisor: 1.0 }
    }
}

impl Preprocessing {
    /// What the training scripts of UNeXt's authors do: ImageNet's numbers on BGR, and a second division by 255.
    pub fn of_unext_authors() -> Self {
        Self { channels: ChannelOrder::Bgr, divisor: 255.0, ..Self::default() }
    }

    /// A pixel's bytes in the network's order, padded to a whole group of channels.
    pub(crate) fn arrange(&self, [red, green, blue]: [u8; 3]) -> [u8; INPUT_GROUP] {
        match self.channels {
            ChannelOrder::Rgb => [red, green, blue, 0],
            ChannelOrder::Bgr => [blue, green, red, 0],
        }
    }

    /// Each arranged byte's scale and offset.
    pub(crate) fn line(&self) -> [[f32; INPUT_GROUP]; 2] {
        let (mut scale, mut offset) = ([0.0; INPUT_GROUP], [0.0; INPUT_GROUP]);
        for channel in 0..3 {
            let spread = self.deviation[channel] * self.divisor;
            (scale[channel], offset[channel]) = (1.0 / (255.0 * spread), -self.mean[channel] / spread);
        }
        [scale, offset]
    }

    pub(crate) fn apply(&self, image: &Image) -> Vec<f32> {
        let [scale, offset] = self.line();
        let standardise = |&pixel: &[u8; 3]| -> [f32; INPUT_GROUP] {
            let bytes = self.arrange(pixel);
            std::array::from_fn(|channel| f32::from(bytes[channel]) * scale[channel] + offset[channel])
        };
        image.resized(Size::square(self.side)).pixels().iter().map(standardise).collect::<Vec<_>>().into_flattened()
    }
}

impl Card {
    /// A card with ImageNet's preprocessing, and nothing said of training.
    pub fn new(name: &str, architecture: Architecture, tasks: Vec<String>, labels: usize) -> Self {
        Self {
            name: name.into(),
            description: String::new(),
            architecture,
            preprocessing: Preprocessing::default(),
            volumes: VolumePreprocessing::default(),
            outputs: Outputs::default(),
            tasks,
            single_region_tasks: Vec::new(),
            elliptical_tasks: Vec::new(),
            labels: Self::default_labels(labels),
            doubtful_below: 0.0,
            absent_below: 0.0,
            training_data: Vec::new(),
            terms: String::new(),
            scores: Vec::new(),
        }
    }

    pub fn default_labels(count: usize) -> Vec<String> {
        if count == 1 { vec!["Lesion".into()] } else { (1..=count).map(|label| format!("Label {label}")).collect() }
    }

    /// Each label's name, where that says more than [`Self::default_labels`] would.
    pub fn label_names(&self) -> Vec<Option<String>> {
        let plain = Self::default_labels(self.labels.len());
        self.labels.iter().zip(plain).map(|(name, plain)| Some(name.clone()).filter(|name| *name != plain)).collect()
    }

    /// Whether the model can be asked for this task or, given none, can do without.
    pub fn check_task(&self, task: Option<&str>) -> Result<(), Error> {
        match task {
            Some(task) => self.task_index(task).map(drop),
            None if self.tasks.len() == 1 || self.architecture.is_promptable() => Ok(()),
            None => Err(Error::TaskNeeded(self.name.clone())),
        }
    }

    /// The size that an image is stretched to. Doing so beforehand, with [`Image::resized`], changes no result.
    pub fn input_size(&self) -> Size {
        Size::square(self.preprocessing.side)
    }

    pub fn takes_clicks(&self) -> bool {
        self.architecture.is_promptable() && self.labels.len() == 1
    }

    pub fn takes_volumes(&self) -> bool {
        self.crop().is_some()
    }

    /// For a network that takes volumes, the columns, rows and frames that it sees at once.
    pub fn crop(&self) -> Option<[usize; 3]> {
        let Architecture::NnFormer(config) = &self.architecture else { return None };
        Some([2, 1, 0].map(|axis| config.crop[axis]))
    }

    pub(crate) fn output_channels(&self) -> usize {
        self.outputs.channels(self.labels.len())
    }

    /// The grid that prompts and logits are on. A crop's frames lie one below another on it.
    pub(crate) fn grid(&self) -> Size {
        match self.crop() {
            Some([columns, rows, frames]) => Size::new(columns as u32, (rows * frames) as u32),
            None => Size::square(self.preprocessing.side / self.architecture.output_stride()),
        }
    }

    pub(crate) fn task_index(&self, task: &str) -> Result<usize, Error> {
        self.tasks.iter().position(|known| known == task).ok_or_else(|| Error::UnknownTask {
            model: self.name.clone(),
            task: task.into(),
            known: self.tasks.clone(),
        })
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        let side = self.preprocessing.side;
        let problem = if !side.is_multiple_of(32) || !(32..=1024).contains(&side) {
            format!("the input's side is {side}, and must be a multiple of 32 up to 1024")
        } else if self.tasks.is_empty() {
            "it names no task".into()
        } else if !(1..=255).contains(&self.labels.len()) {
            format!("it names {} labels, and must name from 1 to 255", self.labels.len())
        } else if !self.preprocessing.line().as_flattened().iter().all(|value| value.is_finite()) {
            "its preprocessing divides by zero".into()
        } else if !self.volumes.is_valid() {
            "its preprocessing of volumes has a length or a deviation that is not above zero, or an empty range".into()
        } else if let Architecture::NnFormer(NnFormerConfig { channels: channels @ 2.., .. }) = self.architecture {
            format!("it takes {channels} images of each voxel, and a case has one")
        } else if self.architecture.is_promptable() && self.outputs != Outputs::Sigmoid {
            "this network's outputs are always `sigmoid`".into()
        } else {
            return self.architecture.check();
        };
        Err(Error::Card(problem))
    }
}
