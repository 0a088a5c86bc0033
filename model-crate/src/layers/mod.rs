//! The layers that networks share. Every map is `[batch, height, width, channels]`.

mod conv;
mod norm;
mod volumetric;
mod windows;

use burn::tensor::Tensor;

pub use self::conv::{Conv, ConvConfig};
pub use self::norm::{GroupNorm, LayerNorm};
pub use self::volumetric::{Grid, Slices, Spreading, VolumeConv};
pub use self::windows::Windows;
use crate::Error;
use crate::ops::{Activation, Blend, Window, attend};
use crate::weights::Weights;

/// A transformer block's second half: `map + linear(activation(linear(norm(map))))`.
pub struct Perceptron {
    norm: LayerNorm,
    layers: [Conv; 2],
}

impl Perceptron {
    /// The layers are named `{name}1` and `{name}2`.
    pub fn new(
        weights: &mut dyn Weights,
        norm: LayerNorm,
        name: &str,
        [width, hidden]: [usize; 2],
        activation: Activation,
    ) -> Result<Self, Error> {
        let layers = [
            ConvConfig::linear(&format!("{name}1"), [width, hidden]).with(activation).build(weights)?,
            ConvConfig::linear(&format!("{name}2"), [hidden, width]).build(weights)?,
        ];
        Ok(Self { norm, layers })
    }

    pub fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        self.layers[1].forward_adding(self.layers[0].forward(self.norm.forward(map.clone())), Some(map))
    }
}

/// Scales each channel by a gate that is computed from the means of all.
pub struct SqueezeAndExcite([Conv; 2]);

impl SqueezeAndExcite {
    /// The layers are named `{prefix}reduce` and `{prefix}expand`.
    pub fn new(
        weights: &mut dyn Weights,
        prefix: &str,
        [width, squeezed]: [usize; 2],
        [squeeze, excite]: [Activation; 2],
    ) -> Result<Self, Error> {
        let layer = |name: &str, channels| ConvConfig::new(&format!("{prefix}{name}"), channels, Window::POINT);
        Ok(Self([
            layer("reduce", [width, squeezed]).with(squeeze).build(weights)?,
            layer("expand", [squeezed, width]).with(excite).build(weights)?,
        ]))
    }

    pub fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        let gate = self.0[1].forward(self.0[0].forward(global_mean(map.clone())));
        map * gate
    }
}

/// Lets every pixel attend to every other. `projected` has the queries, keys and values side by side.
pub fn attend_globally(projected: Tensor<4>, heads: usize) -> Tensor<4> {
    let [batch, height, width, triple] = projected.dims();
    attend(tokens(projected).unsqueeze_dim(1), heads, None, None).reshape([batch, height, width, triple / 3])
}

/// `[batch, height × width, channels]`
pub fn tokens(map: Tensor<4>) -> Tensor<3> {
    map.flatten(1, 2)
}

/// `[batch, 1, 1, channels]`
pub fn global_mean(map: Tensor<4>) -> Tensor<4> {
    tokens(map).mean_dim(1).unsqueeze_dim(1)
}

/// The maps' channels side by side.
pub fn join<const N: usize>(maps: [Tensor<4>; N]) -> Tensor<4> {
    Tensor::cat(maps.into(), 3)
}

/// Bilinear.
pub fn enlarge(map: Tensor<4>, factor: usize, align_corners: bool) -> Tensor<4> {
    let [_, height, width, _] = map.dims();
    Blend::bilinear([height, width], [factor * height, factor * width], align_corners).apply(map, factor * width)
}

/// The part of a map of `size` whose first pixel is at `start` along both axes, with zeros beyond the map.
pub fn reframe(map: Tensor<4>, start: isize, size: [usize; 2]) -> Tensor<4> {
    let [_, height, width, _] = map.dims();
    let within = |place: usize, count: usize| place.checked_add_signed(start).filter(|&place| place < count);
    let source = |pixel: usize| Some(within(pixel / size[1], height)? * width + within(pixel % size[1], width)?);
    Blend::copying((0..size[0] * size[1]).map(source)).apply(map, size[1])
}

/// Builds `count` layers in order.
pub fn series<T>(count: usize, build: impl FnMut(usize) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    (0..count).map(build).collect()
}
