use std::io::Cursor;

use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use limn_imaging::{Image, Size};

use crate::colour;

/// The largest picture that is opened.
pub const MAX_PIXELS: u64 = 100_000_000;

/// Why a file did not open. Each message reads on from the file's name.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("the file is empty")]
    Empty,
    #[error("this is not a JPEG, PNG, WebP, BMP or TIFF image")]
    UnknownFormat,
    #[error("HEIC photographs are not supported; export this one as a JPEG, or set the camera to \"Most Compatible\"")]
    Heic,
    #[error("{0} files are not supported; export the picture as a JPEG or PNG")]
    OtherFormat(&'static str),
    #[error("this kind of {format} is not supported ({cause})")]
    Unsupported { format: &'static str, cause: String },
    #[error("the {format} file is damaged or incomplete ({cause})")]
    Damaged { format: &'static str, cause: String },
    #[error("at {0} pixels, the image is over the limit of {limit} megapixels", limit = MAX_PIXELS / 1_000_000)]
    TooLarge(Size),
}

/// Reads a photograph as it is meant to be seen: upright, in sRGB, and with anything transparent laid over black.
pub fn decode_image(bytes: &[u8]) -> Result<Image, DecodeError> {
    let (picture, profile) = decode_upright(bytes)?;
    let size = Size::new(picture.width(), picture.height());
    let rgb = match picture {
        DynamicImage::ImageLuma16(grey) => stretch(&grey),
        picture if picture.color().has_alpha() => over_black(&picture.into_rgba8()),
        picture => picture.into_rgb8().into_raw(),
    };
    let rgb = profile.iter().fold(rgb, |rgb, profile| colour::to_srgb(rgb, profile));
    Image::new(size, rgb).map_err(|_| DecodeError::Empty)
}

/// Whether a file that begins with `head` (its first 256 bytes are enough) is a picture, readable or not.
pub fn is_picture(head: &[u8]) -> bool {
    !matches!(identify(head), Err(DecodeError::Empty | DecodeError::UnknownFormat))
}

/// The picture and its ICC profile.
fn decode_upright(bytes: &[u8]) -> Result<(DynamicImage, Option<Vec<u8>>), DecodeError> {
    let (kind, format) = identify(bytes)?;
    let explain = |error: ImageError| match error {
        ImageError::Unsupported(cause) => DecodeError::Unsupported { format, cause: cause.to_string() },
        cause => DecodeError::Damaged { format, cause: cause.to_string() },
    };
    let mut reader = ImageReader::with_format(Cursor::new(bytes), kind);
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(MAX_PIXELS * 16);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(explain)?;
    let (width, height) = decoder.dimensions();
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(DecodeError::TooLarge(Size::new(width, height)));
    }
    if kind == ImageFormat::Jpeg && !jpeg_is_whole(bytes) {
        return Err(DecodeError::Damaged { format, cause: "it ends before the picture does".into() });
    }
    let orientation = decoder.orientation().map_err(explain)?;
    let profile = decoder.icc_profile().ok().flatten();
    let mut picture = DynamicImage::from_decoder(decoder).map_err(explain)?;
    picture.apply_orientation(orientation);
    Ok((picture, profile))
}

fn identify(bytes: &[u8]) -> Result<(ImageFormat, &'static str), DecodeError> {
    let holds = |offset: usize, magic: &[u8]| bytes.get(offset..).is_some_and(|rest| rest.starts_with(magic));
    // DICOM comes first, because its free preamble may hold a TIFF header.
    if holds(128, b"DICM") {
        return Err(DecodeError::OtherFormat("DICOM"));
    }
    match image::guess_format(bytes) {
        Ok(kind @ ImageFormat::Jpeg) => Ok((kind, "JPEG")),
        Ok(kind @ ImageFormat::Png) => Ok((kind, "PNG")),
        Ok(kind @ ImageFormat::WebP) => Ok((kind, "WebP")),
        Ok(kind @ ImageFormat::Bmp) => Ok((kind, "BMP")),
        Ok(kind @ ImageFormat::Tiff) => Ok((kind, "TIFF")),
        Ok(ImageFormat::Gif) => Err(DecodeError::OtherFormat("GIF")),
        Ok(ImageFormat::Avif) => Err(DecodeError::OtherFormat("AVIF")),
        _ if bytes.is_empty() => Err(DecodeError::Empty),
        _ if holds(4, b"ftyphei") || holds(4, b"ftypmif1") => Err(DecodeError::Heic),
        _ => Err(DecodeError::UnknownFormat),
    }
}

/// Whether the main picture reaches its end marker. The decoder fills in a cut-off JPEG with grey and reports
/// nothing, which would give a confident mask of half an image.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    let mut rest = bytes;
    while let Some(start) = memchr::memchr(0xFF, rest) {
        rest = match rest[start + 1..] {
            [0xD9, ..] => return true,
            // A segment is skipped whole, since it may hold a thumbnail with an end marker of its own.
            [0xC0..=0xCF | 0xDA..=0xFE, high, low, ..] => {
                rest.get(start + 2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default()
            }
            _ => &rest[start + 1..],
        };
    }
    false
}

/// Scanners write 10 or 12 bits into 16, so the range in use is spread over the 8 bits that are shown. A picture that
/// uses most of the range is left as it is, and so equals its 8-bit copy.
fn stretch(grey: &[u16]) -> Vec<u8> {
    let (low, high) = grey.iter().fold((u16::MAX, 0), |(low, high), &value| (value.min(low), value.max(high)));
    let (low, high) = if high > u16::MAX / 4 || low >= high { (0, u16::MAX) } else { (low, high) };
    grey.iter().flat_map(|&value| [(f32::from(value - low) * 255.0 / f32::from(high - low)).round() as u8; 3]).collect()
}

fn over_black(rgba: &[u8]) -> Vec<u8> {
    let blend = |value: u8, alpha: u8| ((u16::from(value) * u16::from(alpha) + 127) / 255) as u8;
    rgba.as_chunks()
        .0
        .iter()
        .flat_map(|&[red, green, blue, alpha]| [red, green, blue].map(|v| blend(v, alpha)))
        .collect()
}
