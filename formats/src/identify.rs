//! Tells formats apart by their first bytes.

use image::ImageFormat;

use crate::DecodeError;

/// How much of a file's beginning is enough to tell its format.
pub const HEAD_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Photo(ImageFormat, &'static str),
    Dicom,
    /// Plain or gzipped.
    Nifti,
}

pub fn identify(head: &[u8]) -> Result<Format, DecodeError> {
    let holds = |offset: usize, magic: &[u8]| head.get(offset..).is_some_and(|rest| rest.starts_with(magic));
    // DICOM comes first, because its free preamble may hold a TIFF header.
    if holds(128, b"DICM") {
        return Ok(Format::Dicom);
    }
    match image::guess_format(head) {
        Ok(kind @ ImageFormat::Jpeg) => Ok(Format::Photo(kind, "JPEG")),
        Ok(kind @ ImageFormat::Png) => Ok(Format::Photo(kind, "PNG")),
        Ok(kind @ ImageFormat::WebP) => Ok(Format::Photo(kind, "WebP")),
        Ok(kind @ ImageFormat::Bmp) => Ok(Format::Photo(kind, "BMP")),
        Ok(kind @ ImageFormat::Tiff) => Ok(Format::Photo(kind, "TIFF")),
        Ok(ImageFormat::Gif) => Err(DecodeError::OtherFormat("GIF")),
        Ok(ImageFormat::Avif) => Err(DecodeError::OtherFormat("AVIF")),
        _ if head.is_empty() => Err(DecodeError::Empty),
        _ if holds(4, b"ftyphei") || holds(4, b"ftypmif1") => Err(DecodeError::Heic),
        _ if holds(4, b"ftyp") || holds(4, b"moov") || holds(0, b"\x1A\x45\xDF\xA3") => Err(DecodeError::Clip),
        _ if holds(0, b"RIFF") && holds(8, b"AVI ") => Err(DecodeError::OtherFormat("AVI")),
        _ if holds(0, b"\x1F\x8B\x08") || begins_as_nifti(head) => Ok(Format::Nifti),
        _ if holds(0, b"DICM") || begins_as_data_set(head) => Ok(Format::Dicom),
        _ => Err(DecodeError::UnknownFormat),
    }
}

/// Whether a file that begins with `head` is an MP4, QuickTime or WebM clip.
pub fn is_clip(head: &[u8]) -> bool {
    matches!(identify(head), Err(DecodeError::Clip))
}

/// Whether a file that begins with `head` is a photograph that [`crate::decode_image`] may read.
pub fn is_photograph(head: &[u8]) -> bool {
    matches!(identify(head), Ok(Format::Photo(..)))
}

/// Whether a file that begins with `head` is a picture, a clip or a volume, readable or not.
pub fn is_picture(head: &[u8]) -> bool {
    !matches!(identify(head), Err(DecodeError::Empty | DecodeError::UnknownFormat))
}

/// A header begins with its own length, in either byte order.
pub fn begins_as_nifti(head: &[u8]) -> bool {
    let lengths = head.first_chunk().map(|&length| [u32::from_le_bytes(length), u32::from_be_bytes(length)]);
    lengths.is_some_and(|lengths| lengths.contains(&348) || lengths.contains(&540))
}

/// With no preamble, DICOM begins with an early element of group 2 or 8, and then its type or a short length.
fn begins_as_data_set(head: &[u8]) -> bool {
    matches!(
        head,
        [2 | 8, 0, 0..=0x20, 0, b'A'..=b'Z', b'A'..=b'Z', ..]
            | [2 | 8, 0, 0..=0x20, 0, _, 0, 0, 0, ..]
            | [0, 8, 0, 0..=0x20, b'A'..=b'Z', b'A'..=b'Z', ..]
    )
}
