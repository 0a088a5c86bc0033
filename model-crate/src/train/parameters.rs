//! A network's tensors as two flat vectors, the learned weights and batch norm's moments. The optimiser then takes a
//! dozen operations a step where it would take a dozen per tensor, which on a GPU is most of the step's time.

use std::sync::{Arc, OnceLock};

use burn::tensor::{Device, Gradients, Tensor};
use rand::prelude::*;

use super::optimiser::Start;
use super::{Norm, Settings};
use crate::networks::{self, Network};
use crate::ops::OUTPUT_GROUP;
use crate::weights::{ConvWeights, NormSlots, Role, Slot, Weights};
use crate::{Array, Arrays, Card, Error};

type MomentsCell = Arc<OnceLock<Tensor<2>>>;

/// The length of the moments of a network without batch norm, since a tensor cannot be empty.
const NO_MOMENTS: usize = 1;

/// The slots, in the order in which the network asks for them.
pub struct Layout {
    learned: Vec<Slot>,
    moments: Vec<Slot>,
}

/// Answers a network's requests with two functions.
struct Supply<'a> {
    device: Device,
    learned: &'a mut dyn FnMut(Slot) -> Tensor<1>,
    moments: &'a mut dyn FnMut(Slot) -> MomentsCell,
}

impl Weights for Supply<'_> {
    fn device(&self) -> &Device {
        &self.device
    }

    fn take(&mut self, slot: Slot) -> Result<Tensor<1>, Error> {
        Ok((self.learned)(slot))
    }

    fn take_conv(&mut self, kernel: Slot, bias: Option<Slot>, norm: Option<NormSlots>) -> Result<ConvWeights, Error> {
        let (kernel, bias) = ((self.learned)(kernel), bias.map(&mut self.learned));
        let norm = norm.map(|NormSlots { affine, moments, epsilon }| Norm {
            epsilon,
            affine: (self.learned)(affine).reshape([2, -1]),
            moments: (self.moments)(moments),
        });
        Ok(ConvWeights { kernel, steps: None, bias, norm })
    }
}

/// What a forward pass leaves for the optimiser.
pub struct Tape {
    weights: Vec<Tensor<1>>,
    moments: Vec<MomentsCell>,
}

impl Tape {
    /// The flat gradient, and the batch's flat moments.
    pub fn collect(self, mut gradients: Gradients) -> (Tensor<1>, Tensor<1>) {
        let gradient =
            |weight: Tensor<1>| weight.grad_remove(&mut gradients).unwrap_or_else(|| weight.inner().zeros_like());
        let measured = |cell: &MomentsCell| cell.get().expect("a pass uses every layer").clone().inner().flatten(0, 1);
        let gradient = Tensor::cat(self.weights.into_iter().map(gradient).collect(), 0);
        let moments = match &self.moments[..] {
            [] => Tensor::zeros([NO_MOMENTS], &gradient.device()),
            cells => Tensor::cat(cells.iter().map(measured).collect(), 0),
        };
        (gradient, moments)
    }
}

fn length(slot: &Slot) -> usize {
    slot.packed_shape().iter().product()
}

/// A kernel's inputs and outputs, unless it is depthwise or has too few of either for directions to matter.
fn as_matrix(slot: &Slot) -> Option<[usize; 2]> {
    let (Role::Kernel { depthwise: false } | Role::Spreading) = slot.role else { return None };
    let outputs = slot.packed_shape()[3];
    Some([length(slot) / outputs, outputs]).filter(|&[inputs, _]| inputs.min(slot.outputs()) >= OUTPUT_GROUP)
}

fn places(slots: &[Slot]) -> impl Iterator<Item = (&Slot, std::ops::Range<usize>)> {
    slots.iter().scan(0, |end, slot| Some((slot, std::mem::replace(end, *end + length(slot))..*end)))
}

impl Layout {
    pub fn of(card: &Card) -> Result<Self, Error> {
        let (mut learned, mut moments, device) = (Vec::new(), Vec::new(), Device::flex());
        let mut survey = Supply {
            device: device.clone(),
            learned: &mut |slot| Tensor::zeros([length(learned.push_mut(slot))], &device),
            moments: &mut |slot| {
                moments.push(slot);
                MomentsCell::default()
            },
        };
        networks::build(card, &mut survey)?;
        Ok(Self { learned, moments })
    }

    pub fn start(&self, card: &Card, arrays: &Arrays, settings: &Settings) -> Result<Start, Error> {
        let rename = |(name, array): (&String, &Array)| {
            (card.architecture.name_from_timm(name).unwrap_or_else(|| name.clone()), array.clone())
        };
        let arrays: Arrays = arrays.iter().map(rename).collect();
        // Later layers may differ, as a head does for other labels; a first layer that differs is another network's.
        if !arrays.is_empty() {
            self.learned[0].find_in(&arrays)?;
        }
        let names_nothing = |prefix: &&String| !self.learned.iter().any(|slot| slot.name.starts_with(*prefix));
        for (setting, prefixes) in [("frozen", &settings.frozen), ("orthogonal", &settings.orthogonal)] {
            if let Some(prefix) = prefixes.iter().find(names_nothing) {
                return Err(Error::Training(format!("no tensor's name begins with the {setting} `{prefix}`")));
            }
        }
        if !self.learned.iter().any(|slot| settings.learns(&slot.name)) {
            return Err(Error::Training("every tensor is frozen".into()));
        }
        let mut random = StdRng::seed_from_u64(settings.seed);
        let mut start = Start::default();
        for slot in &self.learned {
            let (values, rate) = match slot.find_in(&arrays) {
                Ok(values) => (values, settings.start_rate),
                Err(_) => (initial(slot, &mut random), settings.rate),
            };
            if settings.learns(&slot.name) && settings.orthogonal.iter().any(|prefix| slot.name.starts_with(prefix)) {
                start.matrices.extend(as_matrix(slot).map(|shape| (start.weights.len(), shape)));
            }
            start.weights.extend(values);
            start.rates.resize(start.weights.len(), if settings.learns(&slot.name) { rate } else { 0.0 });
            let decays = matches!(slot.role, Role::Kernel { .. } | Role::Spreading);
            start.decays.resize(start.weights.len(), if decays { settings.weight_decay } else { 0.0 });
        }
        for slot in &self.moments {
            start.moments.extend(slot.find_in(&arrays).unwrap_or_else(|_| initial(slot, &mut random)));
        }
        start.moments.resize(start.moments.len().max(NO_MOMENTS), 0.0);
        Ok(start)
    }

    pub fn split(&self, weights: &Tensor<1>) -> Vec<Tensor<1>> {
        places(&self.learned).map(|(_, place)| weights.clone().slice(place)).collect()
    }

    /// A network that records its work for a backward pass, and normalises by each batch's own moments.
    pub fn learning_network(
        &self,
        card: &Card,
        weights: &[Tensor<1>],
        settings: &Settings,
    ) -> Result<(Box<dyn Network>, Tape), Error> {
        let track = |(weight, slot): (&Tensor<1>, &Slot)| {
            weight.clone().autodiff().set_require_grad(settings.learns(&slot.name))
        };
        let tape = Tape {
            weights: weights.iter().zip(&self.learned).map(track).collect(),
            moments: self.moments.iter().map(|_| MomentsCell::default()).collect(),
        };
        Ok((assemble(card, &tape.weights, &tape.moments)?, tape))
    }

    /// A network that records nothing, and normalises by the running moments.
    pub fn fixed_network(
        &self,
        card: &Card,
        weights: &[Tensor<1>],
        moments: &Tensor<1>,
    ) -> Result<Box<dyn Network>, Error> {
        let cells =
            places(&self.moments).map(|(_, place)| Arc::new(moments.clone().slice(place).reshape([2, -1]).into()));
        assemble(card, weights, &cells.collect::<Vec<_>>())
    }

    pub fn unpack(&self, learned: &[f32], moments: &[f32]) -> Arrays {
        let mut arrays = Arrays::new();
        for (slots, flat) in [(&self.learned, learned), (&self.moments, moments)] {
            for (slot, place) in places(slots) {
                let (names, count) = (slot.stored_names(), slot.shape.iter().product::<usize>());
                let mut stored = vec![0.0; names.len() * count];
                slot.for_each_place(|to, from| stored[to] = flat[place.start + from]);
                let parts = stored.chunks(count).map(|values| Array::new(slot.shape.clone(), values.to_vec()));
                arrays.extend(names.into_iter().zip(parts));
            }
        }
        arrays
    }
}

/// Cuts what the default network learned for each of the tasks `before` down to those that are `wanted`, so that it
/// still fits and does not begin at random.
pub fn keep_tasks(arrays: &mut Arrays, before: &[String], wanted: &[String]) {
    let place = |task: &String| before.iter().position(|known| known == task);
    let Some(kept) = wanted.iter().map(place).collect::<Option<Vec<usize>>>() else { return };
    for name in networks::BY_TASK {
        let Some(Array { shape, values, .. }) = arrays.get(name) else { continue };
        let rows = kept.iter().copied().chain(before.len()..shape[0]);
        let cut = rows.clone().filter_map(|row| values.chunks(values.len() / shape[0]).nth(row)).flatten();
        arrays.insert(name.into(), Array::new([&[rows.count()], &shape[1..]].concat(), cut.copied().collect()));
    }
}

fn assemble(card: &Card, weights: &[Tensor<1>], moments: &[MomentsCell]) -> Result<Box<dyn Network>, Error> {
    let same = "a network asks for the same slots each time";
    let (device, mut weights, mut moments) = (weights[0].device(), weights.iter().cloned(), moments.iter().cloned());
    let mut supply =
        Supply { device, learned: &mut |_| weights.next().expect(same), moments: &mut |_| moments.next().expect(same) };
    networks::build(card, &mut supply)
}

/// Packed values to begin from, as PyTorch draws them.
fn initial(slot: &Slot, random: &mut StdRng) -> Vec<f32> {
    let count: usize = slot.shape.iter().product();
    let mut uniform = |bound: f32| (0..count).map(|_| random.random_range(-bound..bound)).collect();
    slot.pack(&match slot.role {
        Role::Kernel { .. } => uniform(((count / slot.shape[0]) as f32).sqrt().recip()),
        Role::Spreading => uniform((slot.shape[0] as f32).sqrt().recip()),
        Role::Embedding => uniform(0.17),
        Role::Bias => vec![0.0; count],
        Role::Gain => vec![1.0; count],
        Role::Affine | Role::Moments => [vec![0.0; count], vec![1.0; count]].concat(),
    })
}
