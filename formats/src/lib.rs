//! Files to and from Limn's images and masks.
//!
//! Reads JPEG, PNG, WebP, BMP and TIFF, told apart by content and not by name. Writes masks as PNG.

mod colour;
mod mask_png;
mod photo;

pub use mask_png::{decode_mask, encode_mask, mask_file_name};
pub use photo::{DecodeError, MAX_PIXELS, decode_image, is_picture};
