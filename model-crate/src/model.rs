//! The pipeline from an image to a mask, which the page and the command share.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;

use burn::tensor::Tensor;
use limn_imaging::{Finding, Image, Logits, Mask, Prompt, Size, Suggestion};

use crate::engine::read;
use crate::familiarity::{Familiarity, Impression, summarise};
use crate::file::{Encoded, Store, read_card};
use crate::networks::{self, Features, Network};
use crate::ops::sigmoid;
use crate::prompt;
use crate::weights::{Folded, flat_tensor};
use crate::{Array, Arrays, Card, Engine, Error, ModelFile};

/// A network with its weights, ready on an engine.
pub struct Model {
    card: Card,
    network: Box<dyn Network>,
    familiarity: Option<Familiarity>,
    engine: Engine,
}

/// A model's first answer about an image, and the features that let it answer a click without the image.
pub struct Analysis {
    pub suggestion: Suggestion,
    features: Features,
}

impl ModelFile {
    /// Without the tensors that its network never reads, or else the first one that does not fit.
    pub fn checked(mut self) -> Result<Self, Error> {
        struct Noting<'a>(&'a Arrays, RefCell<HashSet<String>>);
        impl Store for Noting<'_> {
            fn find(&self, name: &str) -> Result<Option<Cow<'_, Array>>, Error> {
                self.1.borrow_mut().insert(name.into());
                self.0.find(name)
            }
        }
        self.card.check()?;
        let noting = Noting(&self.arrays, RefCell::default());
        Model::build(&self.card, &noting, &Engine::cpu())?;
        let used = noting.1.into_inner();
        self.arrays.retain(|name, _| used.contains(name));
        Ok(self)
    }
}

impl Model {
    /// `bytes` is a model file.
    pub fn load(bytes: &[u8], engine: &Engine) -> Result<Self, Error> {
        Self::build(&read_card(bytes)?, &Encoded::new(bytes)?, engine)
    }

    /// As [`Self::load`], but `None` for any network besides the default one and UNeXt. A program that calls only this holds
    /// no code of the others.
    pub fn load_light(bytes: &[u8], engine: &Engine) -> Result<Option<Self>, Error> {
        let (card, arrays) = (&read_card(bytes)?, &Encoded::new(bytes)?);
        let network = networks::build_light(card, &mut Folded { arrays, device: engine.device() })?;
        network.map(|network| Self::of(network, card, arrays, engine)).transpose()
    }

    pub fn new(ModelFile { card, arrays }: &ModelFile, engine: &Engine) -> Result<Self, Error> {
        card.check()?;
        Self::build(card, arrays, engine)
    }

    fn build(card: &Card, arrays: &dyn Store, engine: &Engine) -> Result<Self, Error> {
        Self::of(networks::build(card, &mut Folded { arrays, device: engine.device() })?, card, arrays, engine)
    }

    fn of(network: Box<dyn Network>, card: &Card, arrays: &dyn Store, engine: &Engine) -> Result<Self, Error> {
        let familiarity = Familiarity::find_in(arrays, card.tasks.len())?;
        Ok(Self { card: card.clone(), network, familiarity, engine: engine.clone() })
    }

    pub fn card(&self) -> &Card {
        &self.card
    }

    /// Outlines an image. With no `task`, the model guesses it, and may find that the image is of no kind it knows.
    pub async fn analyse(&self, image: &Image, task: Option<&str>) -> Result<Analysis, Error> {
        if self.card.takes_volumes() {
            return Err(Error::VolumesOnly(self.card.name.clone()));
        }
        self.card.check_task(task)?;
        let chosen = task.map(|task| self.card.task_index(task)).transpose()?;
        let features = self.encode(image);
        let (task, supported) = match chosen {
            Some(task) => (task, true),
            None => self.impression(&features).await?.map_or((0, true), |seen| (seen.task, self.is_familiar(&seen))),
        };
        let features = self.network.condition(features, &[task]);
        let (logits, verdict) = self.decode(&features, None).await?;

        let present = verdict.first().is_none_or(|&presence| presence >= self.card.absent_below);
        let finding = if !supported {
            Finding::Unsupported
        } else if present && logits.planes().iter().flatten().any(|&logit| logit > 0.0) {
            self.outlined(&logits.planes().concat(), &verdict)
        } else {
            Finding::NothingFound
        };
        let task = self.card.tasks[task].clone();
        let logits = match finding {
            Finding::Outlined { .. } => self.conventional(logits, &task),
            // The first click must start from what the user sees, or it would bring a hidden outline along.
            Finding::NothingFound | Finding::Unsupported => {
                Logits::from_mask(&Mask::empty(logits.grid()), 1, logits.grid())
            }
        };
        Ok(Analysis { suggestion: Suggestion { task, finding, labels: self.card.label_names(), logits }, features })
    }

    /// Corrects the `previous` outline from all the clicks so far. Only the decoder runs.
    ///
    /// [`Logits::to_prompted_mask`] turns the result into a mask.
    pub async fn refine(&self, analysis: &Analysis, prompt: &Prompt, previous: &Logits) -> Result<Logits, Error> {
        if !self.card.takes_clicks() {
            return Err(Error::NoClicks(self.card.name.clone()));
        }
        let grid = self.card.grid();
        let drawn = if previous.grid() == grid {
            prompt::draw(prompt, previous, grid)
        } else {
            prompt::draw(prompt, &Logits::from_mask(&previous.to_mask(self.card.input_size()), 1, grid), grid)
        };
        Ok(self.decode(&analysis.features, Some(self.upload(drawn, grid))).await?.0)
    }

    pub(crate) fn outlined(&self, logits: &[f32], verdict: &[f32]) -> Finding {
        let confidence = confidence(logits, verdict);
        Finding::Outlined { confidence, doubtful: confidence < self.card.doubtful_below }
    }

    /// The network's output for one of two made-up inputs, by which one engine can be checked against another.
    pub async fn probe(&self, second: bool) -> Result<Vec<f32>, Error> {
        let (size, channels) =
            if self.card.takes_volumes() { (self.card.grid(), 1) } else { (self.card.input_size(), 4) };
        let scale = self.card.preprocessing.divisor.recip() * if second { -2.0 } else { 1.5 };
        let wave = |index: usize| {
            let (x, y) = (index / channels % size.width as usize, index / channels / size.width as usize);
            scale * (x as f32 / 9.0).sin() * (y as f32 / 13.0 + (index % channels) as f32).cos()
        };
        let features = self.network.encode(self.upload((0..size.area() * channels).map(wave).collect(), size));
        read(self.network.decode(&self.network.condition(features, &[0]), None).logits).await
    }

    /// Each voxel's logits, side by side.
    pub(crate) async fn label_crop(&self, values: Vec<f32>) -> Result<Vec<f32>, Error> {
        let features = self.network.encode(self.upload(values, self.card.grid()));
        read(self.card.outputs.by_label(self.network.decode(&features, None).logits)).await
    }

    /// The outline in the form that is usual for the task.
    fn conventional(&self, mut logits: Logits, task: &String) -> Logits {
        if self.card.single_region_tasks.contains(task) {
            logits.keep_largest_region();
        }
        self.card.elliptical_tasks.contains(task).then(|| logits.to_ellipse()).flatten().unwrap_or(logits)
    }

    pub(crate) fn encode(&self, image: &Image) -> Features {
        self.network.encode(self.upload(self.card.preprocessing.apply(image), self.card.input_size()))
    }

    /// `None` from a network that cannot guess its task.
    pub(crate) async fn impression(&self, features: &Features) -> Result<Option<Impression>, Error> {
        let Some(logits) = self.network.guess_task(features) else { return Ok(None) };
        let kinds = logits.dims()[1];
        let values = read(Tensor::cat(vec![logits, summarise(features)], 1)).await?;
        Ok(Some(Impression::new(values, kinds, self.card.tasks.len())))
    }

    fn is_familiar(&self, impression: &Impression) -> bool {
        impression.objection.is_none_or(|objection| objection < 0.0)
            && self.familiarity.as_ref().is_none_or(|known| known.strangeness(impression) <= known.limit)
    }

    /// The logits and the verdict, in one read-back.
    async fn decode(&self, features: &Features, prompt: Option<Tensor<4>>) -> Result<(Logits, Vec<f32>), Error> {
        let decoded = self.network.decode(features, prompt);
        let parts = [
            Some(self.card.outputs.by_label(decoded.logits).flatten::<1>(0, 3)),
            decoded.verdict.map(|verdict| verdict.flatten(0, 1)),
        ];
        let mut values = read(Tensor::cat(parts.into_iter().flatten().collect(), 0)).await?;
        let (grid, labels) = (self.card.grid(), self.card.labels.len());
        let verdict = values.split_off(grid.area() * labels);
        Ok((Logits::new(grid, labels, &values).expect("a network fills its grid"), verdict))
    }

    fn upload(&self, values: Vec<f32>, size: Size) -> Tensor<4> {
        flat_tensor(values, self.engine.device()).reshape([1, size.height as i32, size.width as i32, -1])
    }
}

/// The IoU that the outline would have if the probabilities were true, times the chance that there is a lesion at all.
fn confidence(logits: &[f32], verdict: &[f32]) -> f32 {
    let (mut shared, mut either) = (0.0, 0.0);
    for probability in logits.iter().map(|&logit| sigmoid(logit)).collect::<Vec<_>>() {
        shared += if probability > 0.5 { probability } else { 0.0 };
        either += if probability > 0.5 { 1.0 } else { probability };
    }
    verdict.iter().fold(shared / either, |confidence, &logit| confidence * sigmoid(logit))
}
