//! Files to and from Limn's images and masks. `docs/formats.md` lists what is read and written.
//!
//! Formats are told apart by content and not by name. Bad input gives an error and never a panic, which would end the
//! page's worker.

mod colour;
mod dicom;
mod error;
pub mod export;
mod identify;
mod jpeg_markers;
mod limits;
pub mod masks;
mod names;
mod nifti;
mod photo;
mod pixels;
mod placement;
mod png;
mod run_lengths;
pub mod sorting;
mod source;
mod stack;

pub use error::DecodeError;
pub use identify::{HEAD_BYTES, is_clip, is_photograph, is_picture};
pub use limits::{MAX_FILE_BYTES, MAX_FRAMES, MAX_PIXELS};
pub use names::{frame_stem, mask_file_name, without_extension};
pub use photo::decode_image;
pub use png::{decode_mask, encode_image, encode_mask};
pub use stack::{Origin, Stack, describe};
