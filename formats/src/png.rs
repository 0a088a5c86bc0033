use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use limn_imaging::{BACKGROUND, Image, Mask, Size};

use crate::{DecodeError, decode_image};

/// An 8-bit grey PNG with no metadata. A mask that can hold one label is written as 0 and 255, so that it shows in
/// any viewer; with more, a pixel is its label's number.
pub fn encode_mask(mask: &Mask, label_count: usize) -> Vec<u8> {
    let mut labels = mask.to_labels();
    if label_count == 1 {
        labels.iter_mut().for_each(|label| *label = if *label == BACKGROUND { 0 } else { 255 });
    }
    encode(&labels, mask.size(), ExtendedColorType::L8)
}

/// An 8-bit sRGB PNG with no metadata; grey if the picture is.
pub fn encode_image(image: &Image) -> Vec<u8> {
    let is_grey = image.pixels().iter().all(|&[red, green, blue]| red == green && green == blue);
    if is_grey {
        encode(&image.pixels().iter().map(|pixel| pixel[0]).collect::<Vec<_>>(), image.size(), ExtendedColorType::L8)
    } else {
        encode(image.pixels().as_flattened(), image.size(), ExtendedColorType::Rgb8)
    }
}

fn encode(samples: &[u8], size: Size, colour: ExtendedColorType) -> Vec<u8> {
    let mut png = Vec::new();
    PngEncoder::new(&mut png).write_image(samples, size.width, size.height, colour).expect("the samples fill the size");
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
