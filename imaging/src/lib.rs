//! Images, masks, coordinates and scores: the plain types that every other crate of Limn speaks in.

pub mod correction;
mod distance;
mod ellipse;
mod geometry;
mod image;
mod logits;
mod mask;
mod prompt;
mod runs;
pub mod score;
mod suggestion;

pub use distance::depth_inside;
pub use geometry::{ImagePoint, Size};
pub use image::{Image, SampleCountError};
pub use logits::Logits;
pub use mask::{BACKGROUND, Label, Mask, TILE_SIDE, Tile, TilePosition};
pub use prompt::{Prompt, Side, Stroke};
pub use runs::{Run, Runs};
pub use suggestion::{Finding, Suggestion};
