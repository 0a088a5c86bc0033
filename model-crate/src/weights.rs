//! Where a network gets its tensors. A network asks for each by its authors' name and shape, so the one definition
//! loads a model file, names the first tensor that does not fit, and lays out the trainer's parameters.

use std::borrow::Cow;

use burn::tensor::{Device, Tensor, TensorData};

use crate::file::Store;
use crate::ops::{INPUT_GROUP, OUTPUT_GROUP};
use crate::{Array, Error};

/// One tensor that a network computes with.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub name: String,
    /// As PyTorch stores it.
    pub shape: Vec<usize>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Stored as `[outputs, inputs]`, then any slices, rows and columns; used as `[side, side, inputs, outputs]`, with
    /// the inputs of each slice one after another.
    Kernel {
        depthwise: bool,
    },
    /// A transposed convolution's kernel whose taps do not overlap. Stored as `[inputs, outputs]` and then its taps;
    /// used as a linear layer, with the outputs of each tap one after another.
    Spreading,
    Bias,
    /// Factors that begin at one.
    Gain,
    Embedding,
    /// A norm's `bias` and `weight`, side by side.
    Affine,
    /// A batch norm's `running_mean` and `running_var`, side by side.
    Moments,
}

impl Slot {
    pub fn new(name: impl Into<String>, shape: &[usize], role: Role) -> Self {
        Self { name: name.into(), shape: shape.to_vec(), role }
    }

    /// The stored tensors that make it up, each of [`Self::shape`].
    pub fn stored_names(&self) -> Vec<String> {
        let pair = |suffixes: [&str; 2]| suffixes.map(|suffix| format!("{}.{suffix}", self.name)).to_vec();
        match self.role {
            Role::Affine => pair(["bias", "weight"]),
            Role::Moments => pair(["running_mean", "running_var"]),
            _ => vec![self.name.clone()],
        }
    }

    fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// How many values of a kernel's packed last axis are not padding.
    pub fn outputs(&self) -> usize {
        if self.role == Role::Spreading { self.count() / self.shape[0] } else { self.shape[0] }
    }

    /// The shape that the kernels take, with channels padded to whole groups.
    pub fn packed_shape(&self) -> Vec<usize> {
        let outputs = self.outputs().next_multiple_of(OUTPUT_GROUP);
        match self.role {
            Role::Kernel { depthwise } => {
                let side = self.shape[2..].last().copied().unwrap_or(1);
                let inputs = self.count() / (self.shape[0] * side * side);
                vec![side, side, if depthwise { 1 } else { inputs.next_multiple_of(INPUT_GROUP) }, outputs]
            }
            Role::Spreading => vec![1, 1, self.shape[0].next_multiple_of(INPUT_GROUP), outputs],
            Role::Bias => vec![outputs],
            Role::Gain | Role::Embedding => self.shape.clone(),
            Role::Affine | Role::Moments => vec![2, self.shape[0]],
        }
    }

    /// Calls `visit(stored, packed)` with the two positions of each value.
    pub fn for_each_place(&self, mut visit: impl FnMut(usize, usize)) {
        let count = self.count() * self.stored_names().len();
        match (self.role, &self.packed_shape()[..]) {
            (Role::Kernel { .. }, &[side, _, inputs, outputs]) => {
                let (rows, depth, taps) = (self.shape[0], self.shape[1], side * side);
                let slices = count / (rows * depth * taps);
                // A few rows at a time, so that neither side of a large kernel's transposition misses the cache.
                for first in (0..rows).step_by(32) {
                    for (input, slice) in (0..depth).flat_map(|input| (0..slices).map(move |slice| (input, slice))) {
                        for tap in 0..taps {
                            for output in first..rows.min(first + 32) {
                                let stored = ((output * depth + input) * slices + slice) * taps + tap;
                                visit(stored, (tap * inputs + slice * depth + input) * outputs + output);
                            }
                        }
                    }
                }
            }
            (Role::Spreading, &[.., outputs]) => {
                let (channels, taps) = (self.shape[1], self.outputs() / self.shape[1]);
                for stored in 0..count {
                    let (input, channel, tap) = (stored / (channels * taps), stored / taps % channels, stored % taps);
                    visit(stored, input * outputs + tap * channels + channel);
                }
            }
            _ => (0..count).for_each(|place| visit(place, place)),
        }
    }

    pub fn pack(&self, stored: &[f32]) -> Vec<f32> {
        let mut packed = vec![0.0; self.packed_shape().iter().product()];
        self.for_each_place(|from, to| packed[to] = stored[from]);
        packed
    }

    /// Its packed values, taken from `store`.
    pub fn find_in(&self, store: &dyn Store) -> Result<Vec<f32>, Error> {
        let mut stored = Vec::new();
        for name in self.stored_names() {
            stored.extend_from_slice(&self.part(name, store)?.values);
        }
        Ok(self.pack(&stored))
    }

    fn part<'a>(&self, name: String, store: &'a dyn Store) -> Result<Cow<'a, Array>, Error> {
        let Some(array) = store.find(&name)? else { return Err(Error::MissingTensor(name)) };
        if array.shape != self.shape {
            return Err(Error::Shape { name, found: array.shape.clone(), needed: self.shape.clone() });
        }
        // Magnitudes sort as their bits do, and comparing those compiles to vector instructions.
        if array.values.iter().fold(0, |most, value| most.max(value.abs().to_bits())) > f32::MAX.to_bits() {
            return Err(Error::NotNumbers(name));
        }
        Ok(array)
    }
}

/// The tensors of a convolution and of the batch norm after it, if that could not be folded in.
pub struct ConvWeights {
    pub kernel: Tensor<1>,
    /// For a kernel that was stored as whole numbers, the size of one in each output channel.
    pub steps: Option<Vec<f32>>,
    pub bias: Option<Tensor<1>>,
    #[cfg(feature = "train")]
    pub norm: Option<crate::train::Norm>,
}

/// A batch norm.
pub struct NormSlots {
    pub affine: Slot,
    pub moments: Slot,
    pub epsilon: f32,
}

pub trait Weights {
    fn device(&self) -> &Device;

    /// The slot's packed values, flat.
    fn take(&mut self, slot: Slot) -> Result<Tensor<1>, Error>;

    fn take_conv(&mut self, kernel: Slot, bias: Option<Slot>, norm: Option<NormSlots>) -> Result<ConvWeights, Error>;
}

/// Weights for inference, with each batch norm folded into its convolution.
pub struct Folded<'a> {
    pub arrays: &'a dyn Store,
    pub device: &'a Device,
}

pub fn flat_tensor(values: Vec<f32>, device: &Device) -> Tensor<1> {
    let length = values.len();
    Tensor::from_data(TensorData::new(values, [length]), device)
}

impl Weights for Folded<'_> {
    fn device(&self) -> &Device {
        self.device
    }

    fn take(&mut self, slot: Slot) -> Result<Tensor<1>, Error> {
        Ok(flat_tensor(slot.find_in(self.arrays)?, self.device))
    }

    fn take_conv(&mut self, kernel: Slot, bias: Option<Slot>, norm: Option<NormSlots>) -> Result<ConvWeights, Error> {
        let (stored, slot) = (kernel.part(kernel.name.clone(), self.arrays)?, kernel);
        let (mut kernel, mut steps) = (slot.pack(&stored.values), stored.steps.clone());
        // Steps go with the first stored axis, which there is the inputs.
        steps.take_if(|_| slot.role == Role::Spreading);
        steps.iter_mut().for_each(|steps| steps.resize(slot.packed_shape()[3], 0.0));
        let mut bias = bias.map(|bias| bias.find_in(self.arrays)).transpose()?;
        if let Some(NormSlots { affine, moments, epsilon }) = norm {
            let (affine, moments) = (affine.find_in(self.arrays)?, moments.find_in(self.arrays)?);
            let channels = affine.len() / 2;
            let scales: Vec<f32> =
                (channels..2 * channels).map(|at| affine[at] / (moments[at] + epsilon).sqrt()).collect();
            for row in kernel.chunks_mut(channels).chain(steps.as_deref_mut()) {
                row.iter_mut().zip(&scales).for_each(|(weight, scale)| *weight *= scale);
            }
            for (channel, bias) in bias.get_or_insert_with(|| vec![0.0; channels]).iter_mut().enumerate() {
                *bias = (*bias - moments[channel]) * scales[channel] + affine[channel];
            }
        }
        Ok(ConvWeights {
            kernel: flat_tensor(kernel, self.device),
            steps,
            bias: bias.map(|bias| flat_tensor(bias, self.device)),
            #[cfg(feature = "train")]
            norm: None,
        })
    }
}
