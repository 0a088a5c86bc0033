//! (S)W-ACAM, the (shifted) window adaptive complementary attention module. Within a window, a head has a block of
//! rows × columns × channels. Each of four branches takes some of those axes as its tokens, and the rest as features.

use burn::tensor::Tensor;

use crate::Error;
use crate::layers::{Conv, ConvConfig, Grid, LayerNorm, Windows};
use crate::ops::{Blend, Regions, Window, attend};
use crate::weights::{Role, Slot, Weights};

/// The compact projection keeps one channel in this many.
const COMPACTION: usize = 8;
pub(super) const HEAD_WIDTH: usize = 8;

/// The axes of a window.
const ROWS: usize = 0;
const COLUMNS: usize = 1;
const HEADS: usize = 2;
const CHANNELS: usize = 3;

#[derive(Clone, Copy, Debug)]
pub(super) enum Branch {
    Spatial,
    Channel,
    ChannelAndHeight,
    ChannelAndWidth,
}

impl Branch {
    pub const ALL: [Self; 4] = [Self::Spatial, Self::Channel, Self::ChannelAndHeight, Self::ChannelAndWidth];

    /// The axes before the heads make the tokens, and those after them the features.
    fn order(self) -> [usize; 4] {
        match self {
            Self::Spatial => [ROWS, COLUMNS, HEADS, CHANNELS],
            Self::Channel => [CHANNELS, HEADS, ROWS, COLUMNS],
            Self::ChannelAndHeight => [CHANNELS, ROWS, HEADS, COLUMNS],
            Self::ChannelAndWidth => [CHANNELS, COLUMNS, HEADS, ROWS],
        }
    }

    /// Keeps tokens that lie wholly off the map apart. Where only some of a token's features do, those are zeros.
    fn regions(self, pixels: &Regions, side: usize) -> Option<Regions> {
        let by_line = |[between, along]: [usize; 2]| {
            let windows = pixels.chunks(side * side).map(|window| {
                let is_off = |line: usize| (0..side).all(|place| window[line * between + place * along] != 0);
                (0..side).map(|line| u8::from(is_off(line))).collect::<Vec<_>>().repeat(HEAD_WIDTH)
            });
            windows.flatten().collect()
        };
        match self {
            Self::Spatial => Some(pixels.clone()),
            Self::Channel => None,
            Self::ChannelAndHeight => Some(by_line([side, 1])),
            Self::ChannelAndWidth => Some(by_line([1, side])),
        }
    }

    /// From `[batch, windows, pixels, 3 × channels]` to `[batch, windows, pixels, channels]`.
    pub fn attend(self, projected: Tensor<4>, regions: Option<&Regions>) -> Tensor<4> {
        let [batch, windows, pixels, triple] = projected.dims();
        let (side, heads, order) = (pixels.isqrt(), triple / 3 / HEAD_WIDTH, self.order());
        let shape = order.map(|axis| [side, side, heads, HEAD_WIDTH][axis]);
        let back =
            std::array::from_fn(|axis| order.iter().position(|&moved| moved == axis).expect("it has every axis"));
        let turn = |blocks: Tensor<4>, shape: [usize; 4], order: [usize; 4], rows: usize| {
            if order.is_sorted() {
                return blocks;
            }
            let turned = Blend::permuting(shape, order).apply(blocks.reshape([(batch * windows) as i32, -1, 1, 1]), 1);
            turned.reshape([batch as i32, windows as i32, rows as i32, -1])
        };
        let turned = turn(projected, [side, side, 3 * heads, HEAD_WIDTH], order, shape[..back[HEADS]].iter().product());
        turn(attend(turned, heads, None, regions.and_then(|regions| self.regions(regions, side))), shape, back, pixels)
    }
}

/// The first half of a transformer block, with its norm and its residual.
pub struct Acam {
    norm: LayerNorm,
    /// The compact convolutional projection to queries, keys and values.
    projection: [Conv; 2],
    windows: Windows,
    /// The paper's λ, for each branch.
    shares: Tensor<1>,
    output: Conv,
}

/// Shifted windows overhang the map. Rolling it, as Swin does, would put both edges into one token's features in the three
/// branches whose features are places, where no mask can part them.
pub(super) fn windows(side: usize, window: usize, shifted: bool) -> Windows {
    let (window, shift) = if side <= window { (side, 0) } else { (window, usize::from(shifted) * window / 2) };
    Windows::overhanging(Grid([1, side, side]), [1, window, window], [0, shift, shift])
}

impl Acam {
    pub fn new(
        weights: &mut dyn Weights,
        name: &str,
        width: usize,
        [side, window]: [usize; 2],
        shifted: bool,
    ) -> Result<Self, Error> {
        let compact = (width / COMPACTION).next_multiple_of(HEAD_WIDTH);
        Ok(Self {
            norm: LayerNorm::new(weights, &format!("{name}.norm"), width)?,
            projection: [
                ConvConfig::linear(&format!("{name}.projection.0"), [width, 3 * compact]).build(weights)?,
                ConvConfig::new(&format!("{name}.projection.1"), [3 * compact; 2], Window::depthwise(3, 1))
                    .build(weights)?,
            ],
            windows: windows(side, window, shifted),
            shares: weights.take(Slot::new(format!("{name}.lambda"), &[Branch::ALL.len()], Role::Gain))?,
            output: ConvConfig::linear(&format!("{name}.output"), [compact, width]).build(weights)?,
        })
    }

    pub fn forward(&self, map: Tensor<4>) -> Tensor<4> {
        let projected = self.projection.iter().fold(self.norm.forward(map.clone()), |map, conv| conv.forward(map));
        let (projected, regions) = (self.windows.cut(projected), self.windows.regions());
        let branches = Branch::ALL.iter().enumerate().map(|(index, branch)| {
            branch.attend(projected.clone(), regions.as_ref()) * self.shares.clone().narrow(0, index, 1).unsqueeze()
        });
        let attended = branches.reduce(Tensor::add).expect("there are four");
        self.output.forward_adding(self.windows.join(attended), Some(map))
    }
}
