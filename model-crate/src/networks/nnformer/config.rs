//! The sizes of an nnFormer. Its authors ship three networks under the name, and this describes each.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::layers::{Grid, Slices};
use crate::networks::shapes::Shapes;
use crate::networks::{check_widths, require};

/// Sizes are slices, rows and columns, and lists run from the finest level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NnFormerConfig {
    /// The block of voxels that it sees at once.
    pub crop: [usize; 3],
    /// The images of each voxel, such as MR sequences.
    pub channels: usize,
    /// The voxels of one token: 1, 2 or 4 each way, and as many rows as columns.
    pub patch: [usize; 3],
    /// The channels of the finest level. They double at each of the other three.
    pub width: usize,
    pub depths: [usize; 4],
    pub heads: [usize; 4],
    pub decoder_heads: [usize; 3],
    pub windows: [[usize; 3]; 4],
    /// Whether it is the network for thick slices that was published for ACDC. That halves the slices only twice, and
    /// lets shifted windows attend across the wrap.
    #[serde(default)]
    pub thick_slices: bool,
}

/// The most voxels in a crop: twice those of the largest that was published.
const LARGEST_CROP: usize = 1 << 22;

impl NnFormerConfig {
    pub const REDUCED: Self = Self {
        crop: [32, 48, 32],
        channels: 1,
        patch: [2, 2, 2],
        width: 16,
        depths: [2; 4],
        heads: [1, 2, 4, 8],
        decoder_heads: [1, 2, 4],
        windows: [[4; 3]; 4],
        thick_slices: false,
    };

    /// The configuration of a checkpoint, and its outputs. No tensor tells the crop, so it is that of the authors' script
    /// with the same patch; nor the shape of a window that is no cube, so it is theirs for ACDC.
    pub(in crate::networks) fn of_checkpoint(shapes: &Shapes<'_>) -> Result<(Self, usize), Error> {
        const HEAD: &str = "final.0.up.weight";
        let table =
            |part: &str, level: usize| format!("{part}.layers.{level}.blocks.0.attn.relative_position_bias_table");
        let thick_slices = shapes.size("model_down.layers.0.downsample.reduction.weight", 2)? == 1;
        let patch = [shapes.size(HEAD, 2)?, shapes.size(HEAD, 3)?, shapes.size(HEAD, 4)?];
        let (mut heads, mut decoder_heads) = ([0; 4], [0; 3]);
        let mut windows = [[3, 5, 5], [3, 5, 5], [7, 10, 10], [3, 5, 5]];
        for level in 0..4 {
            heads[level] = shapes.size(&table("model_down", level), 1)?;
            if !thick_slices {
                let offsets = shapes.size(&table("model_down", level), 0)?;
                windows[level] = [((offsets as f32).cbrt().round() as usize).div_ceil(2); 3];
            }
        }
        for (level, heads) in decoder_heads.iter_mut().enumerate() {
            *heads = shapes.size(&table("decoder", level), 1)?;
        }
        let config = Self {
            crop: if thick_slices { [14, 160, 160] } else { patch.map(|voxels| 8 * voxels * windows[3][0]) },
            channels: shapes.size("model_down.patch_embed.proj1.conv1.weight", 1)?,
            patch,
            width: shapes.size(HEAD, 0)?,
            depths: [0, 1, 2, 3].map(|level| shapes.count(&format!("model_down.layers.{level}.blocks."))),
            heads,
            decoder_heads,
            windows,
            thick_slices,
        };
        Ok((config, shapes.size(HEAD, 1)?))
    }

    pub(in crate::networks) fn check(&self) -> Result<(), Error> {
        check_widths(&[self.width])?;
        let is_patch = self.patch.iter().all(|voxels| [1, 2, 4].contains(voxels)) && self.patch[1] == self.patch[2];
        require(is_patch, "a patch is 1, 2 or 4 voxels each way, with as many rows as columns")?;
        let is_small = self.crop.iter().all(|side| (1..=512).contains(side)) && Grid(self.crop).count() <= LARGEST_CROP;
        require(is_small, &format!("a crop has up to 512 voxels each way, and {LARGEST_CROP} in all"))?;
        let mut steps = self.patch.map(|voxels| 8 * voxels);
        if self.thick_slices {
            steps[0] = 2 * self.patch[0];
        }
        let halves = (0..3).all(|axis| self.crop[axis].is_multiple_of(steps[axis])) && self.grid(3).count() > 0;
        require(halves, &format!("the crop {:?} does not halve three times in steps of {steps:?}", self.crop))?;
        let mut heads = self.heads.iter().enumerate().chain(self.decoder_heads.iter().enumerate());
        require(
            heads.all(|(level, &heads)| (self.width << level).is_multiple_of(heads)),
            "the heads do not divide the width",
        )?;
        let is_window = |window: &[usize; 3]| {
            window.iter().all(|side| (1..=10).contains(side)) && window[0] <= window[1] && window[1] == window[2]
        };
        require(
            self.windows.iter().all(is_window),
            "a window has as many rows as columns, up to 10, and no more slices",
        )?;
        require(!self.depths.contains(&0) && self.channels > 0, "it needs an input, and a block at each level")
    }

    /// How the stem's two strided convolutions move.
    pub(super) fn stem(&self) -> [(Slices, usize); 2] {
        let strides = [self.patch.map(|voxels| voxels.min(2)), self.patch.map(|voxels| voxels.div_ceil(2))];
        strides.map(|[slices, rows, _]| (Slices::padded(3, slices), rows))
    }

    /// How the convolution that leaves a level moves through the slices.
    pub(super) fn downsampling(&self, level: usize) -> Slices {
        match (self.thick_slices, level) {
            (true, 0) => Slices::padded(1, 1),
            (true, 2) => Slices { taps: 3, stride: 2, padding: 0 },
            _ => Slices::padded(3, 2),
        }
    }

    pub(super) fn grid(&self, level: usize) -> Grid {
        let tokens = Grid([0, 1, 2].map(|axis| self.crop[axis] / self.patch[axis]));
        (0..level).fold(tokens, |grid, level| self.downsampling(level).output(grid, 2))
    }

    /// A level's window, and how far a shifted one is moved.
    pub(super) fn window(&self, level: usize) -> [[usize; 3]; 2] {
        let (Grid(grid), window) = (self.grid(level), self.windows[level]);
        let shortest = grid.into_iter().fold(usize::MAX, usize::min);
        if self.thick_slices && grid == window {
            [window, [0; 3]]
        } else if !self.thick_slices && shortest <= window[0] {
            [[shortest; 3], [0; 3]]
        } else {
            [window, window.map(|side| side / 2)]
        }
    }
}
