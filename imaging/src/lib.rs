//! Images, masks, coordinates and scores: the plain types that every other crate of Limn speaks in.

mod calibration;
mod clutter;
mod colours;
pub mod correction;
mod distance;
mod ellipse;
mod fitting;
mod geometry;
mod image;
mod layout;
mod logits;
mod mask;
pub mod measure;
mod prompt;
pub mod region;
mod runs;
pub mod scan_area;
pub mod score;
mod slice;
mod suggestion;
mod volume;

pub use calibration::{Calibration, Scale, ScaleSource, Spacing, Unscaled, Zone};
pub use clutter::is_clutter;
pub use colours::default_colour;
pub use distance::depth_inside;
pub use fitting::least_squares;
pub use geometry::{ImagePoint, Rect, Size};
pub use image::{Image, SampleCountError};
pub use layout::{Kind, Layout, Window};
pub use logits::Logits;
pub use mask::{BACKGROUND, Label, Mask, TILE_SIDE, Tile, TilePosition, is_all};
pub use prompt::{Prompt, Side, Stroke};
pub use runs::{Run, Runs};
pub use slice::{Axes, Direction, Plane, Slice};
pub use suggestion::{Finding, Proposal, Suggestion, VolumeSuggestion};
pub use volume::{Volume, Voxels};
