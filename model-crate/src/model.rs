//! The pipeline from an image to a mask, which the page and the command share.

use burn::tensor::Tensor;
use limn_imaging::{Finding, Image, Logits, Prompt, Size, Suggestion};

use crate::engine::read;
use crate::familiarity::{Familiarity, summarise};
use crate::networks::{self, Features, Network};
use crate::ops::INPUT_GROUP;
use crate::prompt::{self, sigmoid};
use crate::weights::{Folded, flat_tensor};
use crate::{Card, Engine, Error, ModelFile};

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

impl Model {
    /// `bytes` is a model file.
    pub fn load(bytes: &[u8], engine: &Engine) -> Result<Self, Error> {
        Self::new(&ModelFile::from_bytes(bytes)?, engine)
    }

    pub fn new(ModelFile { card, arrays }: &ModelFile, engine: &Engine) -> Result<Self, Error> {
        card.check()?;
        let network = networks::build(card, &mut Folded { arrays, device: engine.device() })?;
        let familiarity = Familiarity::find_in(arrays, card.tasks.len())?;
        Ok(Self { card: card.clone(), network, familiarity, engine: engine.clone() })
    }

    pub fn card(&self) -> &Card {
        &self.card
    }

    /// Outlines an image. With no `task`, the model guesses it, and may find that the image is of no kind it knows.
    pub async fn analyse(&self, image: &Image, task: Option<&str>) -> Result<Analysis, Error> {
        self.card.check_task(task)?;
        let chosen = task.map(|task| self.card.task_index(task)).transpose()?;
        let features = self.encode(image);
        let (task, supported) = match chosen {
            Some(task) => (task, true),
            None => self.guess(&features).await?,
        };
        let features = self.network.condition(features, &[task]);
        let (logits, verdict) = self.decode(&features, None).await?;

        let present = verdict.first().is_none_or(|&presence| presence >= 0.0);
        let finding = if !supported {
            Finding::Unsupported
        } else if present && logits.planes().iter().flatten().any(|&logit| logit > 0.0) {
            let confidence = confidence(&logits, &verdict);
            Finding::Outlined { confidence, doubtful: confidence < self.card.doubtful_below }
        } else {
            Finding::NothingFound
        };
        let task = self.card.tasks[task].clone();
        let logits = match finding {
            Finding::Outlined { .. } => {
                self.card.elliptical_tasks.contains(&task).then(|| logits.to_ellipse()).flatten().unwrap_or(logits)
            }
            Finding::NothingFound | Finding::Unsupported => logits,
        };
        Ok(Analysis { suggestion: Suggestion { task, finding, logits }, features })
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

    fn encode(&self, image: &Image) -> Features {
        self.network.encode(self.upload(self.card.preprocessing.apply(image), self.card.input_size()))
    }

    #[cfg(feature = "train")]
    pub(crate) async fn summarise(&self, image: &Image) -> Result<Vec<f32>, Error> {
        read(summarise(&self.encode(image))).await
    }

    /// The likeliest task, and whether the image is of any of them.
    async fn guess(&self, features: &Features) -> Result<(usize, bool), Error> {
        let tasks = self.card.tasks.len();
        let Some(logits) = self.network.guess_task(features) else { return Ok((0, true)) };
        let kinds = logits.dims()[1];
        let values = read(Tensor::cat(vec![logits, summarise(features)], 1)).await?;
        let (logits, summary) = values.split_at(kinds);
        let task = (0..tasks).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).expect("a card names a task");
        let familiar = self.familiarity.as_ref().is_none_or(|familiarity| familiarity.distance(task, summary) <= 1.0);
        Ok((task, familiar && logits.get(tasks).is_none_or(|&other| other < logits[task])))
    }

    /// The logits and the verdict, in one read-back.
    async fn decode(&self, features: &Features, prompt: Option<Tensor<4>>) -> Result<(Logits, Vec<f32>), Error> {
        let decoded = self.network.decode(features, prompt);
        let parts = [Some(decoded.logits.flatten::<1>(0, 3)), decoded.verdict.map(|verdict| verdict.flatten(0, 1))];
        let mut values = read(Tensor::cat(parts.into_iter().flatten().collect(), 0)).await?;
        let (grid, labels) = (self.card.grid(), self.card.labels.len());
        let verdict = values.split_off(grid.area() * labels);
        Ok((Logits::new(grid, labels, &values).expect("a network fills its grid"), verdict))
    }

    fn upload(&self, values: Vec<f32>, size: Size) -> Tensor<4> {
        flat_tensor(values, self.engine.device()).reshape([1, size.height as usize, size.width as usize, INPUT_GROUP])
    }
}

/// The IoU that the outline would have if the probabilities were true, times the chance that there is a lesion at all.
fn confidence(logits: &Logits, verdict: &[f32]) -> f32 {
    let (mut shared, mut either) = (0.0, 0.0);
    for probability in logits.planes().iter().flatten().map(|&logit| sigmoid(logit)) {
        shared += if probability > 0.5 { probability } else { 0.0 };
        either += if probability > 0.5 { 1.0 } else { probability };
    }
    verdict.iter().fold(shared / either, |confidence, &logit| confidence * sigmoid(logit))
}
