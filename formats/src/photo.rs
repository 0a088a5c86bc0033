use std::io::{BufRead, BufReader, Cursor, Seek};

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use limn_imaging::{Image, Size};

use crate::identify::{Format, identify};
use crate::limits::{MAX_PIXELS, check_size};
use crate::source::{self, ReadSeek};
use crate::{DecodeError, colour, jpeg_markers};

/// A smaller file is read whole in less time than a second look at its header would take.
const LARGE_FILE: u64 = 64 << 20;

/// Lets the decoders be compiled once, for bytes and for files.
trait Buffered: BufRead + Seek {}
impl<R: BufRead + Seek> Buffered for R {}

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

/// As [`decode_image`], but a huge picture is refused before its file is read.
pub fn read(file: &mut dyn ReadSeek) -> Result<Image, DecodeError> {
    let (kind, format) = kind_of(&source::head(file)?)?;
    // The JPEG decoder reads to the end before it looks at the header.
    if source::checked_length(file)? > LARGE_FILE && kind != ImageFormat::Jpeg {
        start(&mut BufReader::new(&mut *file), kind, format)?;
    }
    decode_image(&source::whole(file)?)
}

/// The size that [`read`] gives, from the header.
pub fn upright_size(file: &mut dyn ReadSeek) -> Result<Size, DecodeError> {
    let (kind, format) = kind_of(&source::head(file)?)?;
    source::checked_length(file)?;
    let mut buffered = BufReader::with_capacity(256 << 10, file);
    let mut decoder = start(&mut buffered, kind, format)?;
    let (width, height) = decoder.dimensions();
    Ok(match decoder.orientation().map_err(|error| explain(error, format))? {
        Orientation::Rotate90 | Orientation::Rotate270 | Orientation::Rotate90FlipH | Orientation::Rotate270FlipH => {
            Size::new(height, width)
        }
        _ => Size::new(width, height),
    })
}

/// The picture and its ICC profile.
fn decode_upright(bytes: &[u8]) -> Result<(DynamicImage, Option<Vec<u8>>), DecodeError> {
    let ((kind, format), mut cursor) = (kind_of(bytes)?, Cursor::new(bytes));
    let mut decoder = start(&mut cursor, kind, format)?;
    if kind == ImageFormat::Jpeg && !jpeg_markers::is_whole(bytes) {
        return Err(DecodeError::damaged(format, "it ends before the picture does"));
    }
    let orientation = decoder.orientation().map_err(|error| explain(error, format))?;
    let profile = decoder.icc_profile().ok().flatten();
    let mut picture = DynamicImage::from_decoder(decoder).map_err(|error| explain(error, format))?;
    picture.apply_orientation(orientation);
    Ok((picture, profile))
}

fn kind_of(head: &[u8]) -> Result<(ImageFormat, &'static str), DecodeError> {
    match identify(head)? {
        Format::Photo(kind, format) => Ok((kind, format)),
        Format::Dicom => Err(DecodeError::NotAPhotograph("DICOM")),
        Format::Nifti => Err(DecodeError::NotAPhotograph("NIfTI")),
    }
}

/// Reads the header, and checks it against the limits.
fn start<'a>(
    file: &'a mut dyn Buffered,
    kind: ImageFormat,
    format: &'static str,
) -> Result<impl ImageDecoder + 'a, DecodeError> {
    let (mut reader, mut limits) = (ImageReader::with_format(file, kind), Limits::no_limits());
    limits.max_alloc = Some(MAX_PIXELS * 16);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(|error| explain(error, format))?;
    let (width, height) = decoder.dimensions();
    check_size(Size::new(width, height))?;
    Ok(decoder)
}

fn explain(error: ImageError, format: &'static str) -> DecodeError {
    match error {
        ImageError::Unsupported(cause) => DecodeError::unsupported(format, cause),
        cause => DecodeError::damaged(format, cause),
    }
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
