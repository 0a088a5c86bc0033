use std::path::Path;

use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use limn_imaging::{BACKGROUND, Mask};

use crate::{DecodeError, decode_image};

/// `STEM_mask.png`, for an image of the given file name.
pub fn mask_file_name(image_name: &str) -> String {
    format!("{}_mask.png", Path::new(image_name).file_stem().unwrap_or_default().to_string_lossy())
}

/// An 8-bit grey PNG with no metadata. A mask that can hold one label is written as 0 and 255, so that it shows in
/// any viewer; with more, a pixel is its label's number.
pub fn encode_mask(mask: &Mask, label_count: usize) -> Vec<u8> {
    let mut labels = mask.to_labels();
    if label_count == 1 {
        labels.iter_mut().for_each(|label| *label = if *label == BACKGROUND { 0 } else { 255 });
    }
    let mut png = Vec::new();
    PngEncoder::new(&mut png)
        .write_image(&labels, mask.size().width, mask.size().height, ExtendedColorType::L8)
        .expect("a mask's labels fill its size");
    png
}

/// Reads a mask of label numbers, or one of white on black, which gives label 1.
pub fn decode_mask(bytes: &[u8]) -> Result<Mask, DecodeError> {
    let image = decode_image(bytes)?;
    let mut labels: Vec<u8> = image.pixels().iter().map(|&[red, green, blue]| red.max(green).max(blue)).collect();
    if labels.contains(&255) {
        labels.iter_mut().for_each(|label| *label = u8::from(*label >= 128));
    }
    Ok(Mask::from_labels(image.size(), &labels).expect("an image's pixels fill its size"))
}
