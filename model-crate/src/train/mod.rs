//! Training and fine-tuning, for every architecture, on either engine.
//!
//! All that is random in a step comes from the seed and the step's number, so a run that is resumed goes on exactly as
//! it would have.

mod batch;
mod clicks;
mod familiar;
mod loss;
mod norm;
mod optimiser;
mod orthogonal;
mod parameters;
mod pictures;
mod settings;
mod validation;
mod volumes;

use std::collections::HashMap;

use burn::tensor::Tensor;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

pub(crate) use self::norm::Norm;
pub use self::parameters::keep_tasks;
pub use self::pictures::darken_skin;
pub use self::settings::{Case, DataSet, Modality, Settings};
pub use self::validation::Validation;

use self::batch::{Batch, Sampler};
use self::optimiser::Optimiser;
use self::parameters::Layout;
use crate::engine::read;
use crate::file::decode_values;
use crate::networks::{Decoded, Features};
use crate::weights::flat_tensor;
use crate::{Arrays, Card, Engine, Error, ModelFile};

const STEP_KEY: &str = "step";

pub struct Trainer {
    card: Card,
    settings: Settings,
    sampler: Sampler,
    layout: Layout,
    optimiser: Optimiser,
    engine: Engine,
    /// The next step's batch, which is made while the step before it runs.
    ready: Option<Batch>,
}

impl Trainer {
    /// Tensors of `start` that fit are taken over, and the rest begin at random. `start` may be a model's own tensors,
    /// timm's ImageNet weights for its encoder, or nothing.
    pub fn new(
        card: Card,
        settings: Settings,
        data: Vec<DataSet>,
        start: &Arrays,
        engine: &Engine,
    ) -> Result<Self, Error> {
        card.check()?;
        settings.check()?;
        let sampler = Sampler::new(&card, &settings, data)?;
        let layout = Layout::of(&card)?;
        let optimiser = Optimiser::new(layout.start(&card, start, &settings)?, engine.device());
        Ok(Self { card, settings, sampler, layout, optimiser, engine: engine.clone(), ready: None })
    }

    /// How many steps have been taken.
    pub fn step(&self) -> usize {
        self.optimiser.step
    }

    /// Takes `count` steps, and returns their mean loss.
    pub fn advance(&mut self, count: usize) -> Result<f32, Error> {
        // Inside the pool, the CPU kernels share their work out between its threads.
        rayon::scope(|_| {
            let mut losses = Vec::new();
            for _ in 0..count {
                let (step, sampler) = (self.step(), &self.sampler);
                let batch = self.ready.take().unwrap_or_else(|| sampler.batch(step));
                let learn = || learn(&self.card, &self.layout, &mut self.optimiser, &self.settings, batch);
                let (loss, next) = rayon::join(learn, || sampler.batch(step + 1));
                self.ready = Some(next);
                losses.push(loss?);
            }
            Ok(pollster::block_on(read(Tensor::cat(losses, 0)))?.iter().sum::<f32>() / count as f32)
        })
    }

    /// The model as it stands: the running average of the weights.
    pub fn model(&self) -> Result<ModelFile, Error> {
        let [learned, moments] = self.optimiser.averages().map(|tensor| pollster::block_on(read(tensor)));
        Ok(ModelFile { card: self.card.clone(), arrays: self.layout.unpack(&learned?, &moments?) })
    }

    /// Scores a model on the validation cases.
    pub fn validate(&self, model: &ModelFile) -> Result<Validation, Error> {
        validation::run(model, self.sampler.data())
    }

    /// Adds to a finished model what it needs to turn away images that are unlike its data.
    pub fn complete(&self, model: &mut ModelFile) -> Result<(), Error> {
        if model.card.architecture.doubts() {
            let fitted = familiar::fit(model, &self.sampler)?;
            model.arrays.extend(fitted);
        }
        Ok(())
    }

    /// All that changes in a run, for [`Self::restore`].
    pub fn save(&mut self) -> Result<Vec<u8>, Error> {
        let step = HashMap::from([(STEP_KEY.into(), self.step().to_string())]);
        let mut state = Vec::new();
        for (name, tensor) in self.optimiser.state() {
            state.push((name, pollster::block_on(read(tensor.clone()))?));
        }
        let views = state.iter().map(|(name, values)| {
            Ok((name, TensorView::new(Dtype::F32, vec![values.len()], bytemuck::cast_slice(values))?))
        });
        Ok(safetensors::serialize(views.collect::<Result<Vec<_>, Error>>()?, Some(step))?)
    }

    /// Goes on from what a trainer with the same card, settings and data saved.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let foreign = || Error::Training("the saved state is of another run".into());
        let (saved, (_, header)) = (SafeTensors::deserialize(bytes)?, SafeTensors::read_metadata(bytes)?);
        for (name, tensor) in self.optimiser.state() {
            let view = saved.tensor(name)?;
            let values = decode_values(view.dtype(), view.data()).filter(|values| [values.len()] == tensor.dims());
            *tensor = flat_tensor(values.ok_or_else(foreign)?, self.engine.device());
        }
        let step = header.metadata().as_ref().and_then(|entries| entries.get(STEP_KEY)?.parse().ok());
        self.optimiser.step = step.ok_or_else(foreign)?;
        self.ready = None;
        Ok(())
    }
}

/// One step of gradient descent. Returns the loss.
fn learn(
    card: &Card,
    layout: &Layout,
    optimiser: &mut Optimiser,
    settings: &Settings,
    mut batch: Batch,
) -> Result<Tensor<1>, Error> {
    let device = optimiser.weights.device();
    let weights = layout.split(&optimiser.weights);
    let (network, tape) = layout.learning_network(card, &weights, settings)?;

    let features = network.encode(batch.images(card, &device).autodiff());
    let guess = network.guess_task(&features);
    let features = network.condition(features, &batch.tasks());
    let decoded = if card.takes_clicks() {
        let frozen = Features(features.0.iter().map(|map| map.clone().inner()).collect());
        let user = layout.fixed_network(card, &weights, &optimiser.moments)?;
        let prompts = clicks::simulate(&*user, &frozen, &mut batch, card.grid())?;
        // One batch holds the automatic pass and the clicked one, so that batch norm learns statistics that suit both.
        let twice = Features(features.0.into_iter().map(|map| Tensor::cat(vec![map.clone(), map], 0)).collect());
        network.decode(&twice, Some(Tensor::cat(vec![prompts.zeros_like(), prompts], 0).autodiff()))
    } else {
        network.decode(&features, None)
    };

    let loss = loss::total(Decoded { logits: card.outputs.by_label(decoded.logits), ..decoded }, guess, &batch);
    let (gradient, moments) = tape.collect(loss.backward());
    optimiser.update(gradient, moments, settings);
    Ok(loss.inner())
}
