//! Segtran's transformer: learnable sinusoidal positions, and layers of squeezed and expanded attention. As in its
//! authors' code, it has no residual connections.

use std::f32::consts::FRAC_PI_2;

use burn::tensor::Tensor;
use burn::tensor::activation::softmax;

use super::SegtranConfig;
use crate::Error;
use crate::layers::{Conv, ConvConfig, LayerNorm, series};
use crate::ops::{Activation, Window, multiply};
use crate::weights::{Role, Slot, Weights, flat_tensor};

pub const LAYERS: &str = "voxel_fusion.translayers";
const EPSILON: f32 = 1e-12;
const SCORE_LIMIT: f32 = 500.0;

fn norm(weights: &mut dyn Weights, name: &str, channels: usize) -> Result<LayerNorm, Error> {
    Ok(LayerNorm::new(weights, name, channels)?.with_epsilon(EPSILON))
}

pub struct Transformer {
    phases: Conv,
    position_norm: LayerNorm,
    layers: Vec<Layer>,
}

impl Transformer {
    pub fn new(weights: &mut dyn Weights, config: &SegtranConfig, width: usize) -> Result<Self, Error> {
        let widths = [&[width], &config.widths[..]].concat();
        Ok(Self {
            phases: ConvConfig::linear("voxel_fusion.pos_code_layer.pos_coder.pos_fc", [2, width]).build(weights)?,
            position_norm: LayerNorm::plain(weights, width).with_epsilon(EPSILON),
            layers: series(config.widths.len(), |index| {
                Layer::new(weights, config, index, [widths[index], widths[index + 1]])
            })?,
        })
    }

    /// `kept` is 1 for each token that counts, and 0 for one over a blank part of the image.
    pub fn forward(&self, map: Tensor<4>, kept: Tensor<4>) -> Tensor<4> {
        let ([_, height, width, channels], device) = (map.dims(), map.device());
        let largest = (height.max(width) - 1) as f32;
        let places = (0..height * width).flat_map(|token| [token / width, token % width].map(|at| at as f32 / largest));
        let phases = self.phases.forward(flat_tensor(places.collect(), &device).reshape([1, height, width, 2]));
        // Even channels take the sine, and odd ones the cosine.
        let quarter_turns = flat_tensor([0.0, FRAC_PI_2].repeat(channels / 2), &device).unsqueeze();
        let positions = self.position_norm.forward((phases + quarter_turns).sin());
        self.layers.iter().fold(map, |map, layer| layer.forward(map, &positions, &kept))
    }
}

/// Attention whose queries and keys come from one projection.
struct TiedAttention {
    queries_and_keys: Conv,
    values: Conv,
    modes: usize,
}

impl TiedAttention {
    fn new(
        weights: &mut dyn Weights,
        name: &str,
        [inputs, outputs]: [usize; 2],
        modes: usize,
        bias: bool,
    ) -> Result<Self, Error> {
        let values = ConvConfig::linear(&format!("{name}.out_trans.first_linear"), [inputs, modes * outputs]);
        Ok(Self {
            queries_and_keys: ConvConfig::linear(&format!("{name}.query"), [inputs; 2])
                .with_bias(bias)
                .build(weights)?,
            values: values.with_bias(false).build(weights)?,
            modes,
        })
    }

    /// `[batch, modes, queries, outputs]`. `asking` may have one entry for the whole batch.
    fn forward(&self, asking: Tensor<4>, answering: Tensor<4>) -> Tensor<4> {
        let by_mode = |map: Tensor<4>| {
            let [batch, height, width, channels] = map.dims();
            map.reshape([batch, height * width, self.modes, channels / self.modes]).swap_dims(1, 2)
        };
        let [queries, keys] = [asking, answering.clone()].map(|map| by_mode(self.queries_and_keys.forward(map)));
        let scale = (keys.dims()[3] as f32).sqrt();
        let scores = multiply(queries, keys.transpose()) / scale;
        let too_high = scores.clone().detach().max().greater_elem(SCORE_LIMIT).unsqueeze::<4>().expand(scores.dims());
        let scores = scores.clone().mask_where(too_high, scores.clamp(-SCORE_LIMIT, SCORE_LIMIT));
        multiply(softmax(scores, 3), by_mode(self.values.forward(answering)))
    }
}

struct Layer {
    token_norm: LayerNorm,
    joint_norm: LayerNorm,
    attractors: Tensor<4>,
    squeeze: TiedAttention,
    squeeze_norm: LayerNorm,
    expansion: TiedAttention,
    shared: Conv,
    private: Vec<Conv>,
    mode_norm: LayerNorm,
    mode_score: Conv,
}

impl Layer {
    fn new(
        weights: &mut dyn Weights,
        config: &SegtranConfig,
        index: usize,
        channels @ [inputs, outputs]: [usize; 2],
    ) -> Result<Self, Error> {
        let (&SegtranConfig { attractors, modes, query_bias, .. }, name) = (config, format!("{LAYERS}.{index}"));
        let expanded = |layer: &str| format!("{name}.ator_out_trans.out_trans.{layer}");
        let slot = Slot::new(format!("{name}.attractors"), &[1, attractors, inputs], Role::Embedding);
        Ok(Self {
            token_norm: norm(weights, &format!("voxel_fusion.vfeat_norm_layers.{index}"), inputs)?,
            joint_norm: LayerNorm::plain(weights, inputs).with_epsilon(EPSILON),
            attractors: weights.take(slot)?.reshape([1, 1, attractors, inputs]),
            squeeze: TiedAttention::new(weights, &format!("{name}.in_ator_trans"), [inputs; 2], 1, query_bias)?,
            squeeze_norm: norm(weights, &format!("{name}.in_ator_trans.out_trans.first_norm_layer"), inputs)?,
            expansion: TiedAttention::new(weights, &format!("{name}.ator_out_trans"), channels, modes, query_bias)?,
            shared: ConvConfig::linear(&expanded("intermediate.shared_linear"), [outputs; 2])
                .with(Activation::Gelu)
                .build(weights)?,
            private: ConvConfig::shaped(
                &expanded("output.group_linear"),
                &[modes * outputs, outputs, 1],
                Window::POINT,
            )
            .build_in_parts(weights, modes)?,
            mode_norm: norm(weights, &expanded("output.resout_norm_layer"), outputs)?,
            mode_score: ConvConfig::linear(&expanded("feat_softaggr.feat2score"), [outputs, 1]).build(weights)?,
        })
    }

    fn forward(&self, map: Tensor<4>, positions: &Tensor<4>, kept: &Tensor<4>) -> Tensor<4> {
        let [batch, height, width, channels] = map.dims();
        let tokens = self.joint_norm.forward(self.token_norm.forward(map) + positions.clone().narrow(3, 0, channels))
            * kept.clone();
        let attractors = self.squeeze_norm.forward(self.squeeze.forward(self.attractors.clone(), tokens.clone()));
        let hidden = self.shared.forward(self.expansion.forward(tokens, attractors));
        let modes =
            self.private.iter().enumerate().map(|(mode, private)| private.forward(hidden.clone().narrow(1, mode, 1)));
        let modes = self.mode_norm.forward(Tensor::cat(modes.collect(), 1));
        let mixed = (softmax(self.mode_score.forward(modes.clone()), 1) * modes).sum_dim(1);
        mixed.reshape([batch as i32, height as i32, width as i32, -1])
    }
}
