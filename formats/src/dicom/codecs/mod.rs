//! The compressed forms of a DICOM frame.

mod jpeg;
mod jpeg_2000;
mod jpeg_ls;
mod rle;

use limn_imaging::Size;

use super::{damaged, unsupported};
use crate::DecodeError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Rle,
    Jpeg,
    JpegLs,
    Jpeg2000,
}

/// What the DICOM header says that a frame holds. A stream that claims another size is refused before it is decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub size: Size,
    pub channels: usize,
    pub bits_allocated: u16,
    /// Whether three channels are luminance and chrominance.
    pub is_ybr: bool,
}

/// A frame's samples as they were stored, pixel by pixel.
pub enum Samples {
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
    Longs(Vec<u32>),
}

pub struct Decoded {
    pub samples: Samples,
    /// Whether the samples are still luminance and chrominance.
    pub is_ybr: bool,
}

impl Codec {
    /// `None` for a transfer syntax whose pixels are not compressed.
    pub fn of(transfer_syntax: &str) -> Result<Option<Self>, DecodeError> {
        let not_read =
            |name: &str| Err(unsupported(format!("its pixels are {name}; export it uncompressed or as JPEG")));
        match transfer_syntax.strip_prefix("1.2.840.10008.1.2") {
            Some("" | ".1" | ".1.99" | ".2") => Ok(None),
            None if transfer_syntax.is_empty() => Ok(None),
            Some(".5") => Ok(Some(Self::Rle)),
            Some(".4.50" | ".4.51" | ".4.53" | ".4.55" | ".4.57" | ".4.70") => Ok(Some(Self::Jpeg)),
            Some(".4.80" | ".4.81") => Ok(Some(Self::JpegLs)),
            Some(".4.90" | ".4.91") => Ok(Some(Self::Jpeg2000)),
            Some(".4.110" | ".4.111" | ".4.112") => not_read("JPEG XL"),
            Some(".4.201" | ".4.202" | ".4.203") => not_read("high-throughput JPEG 2000"),
            Some(video) if video.starts_with(".4.10") => not_read("MPEG video"),
            _ => not_read(&format!("in the transfer syntax {transfer_syntax}")),
        }
    }

    pub fn decode(self, stream: &[u8], shape: Shape) -> Result<Decoded, DecodeError> {
        let as_stored = |samples| Decoded { samples, is_ybr: shape.is_ybr };
        match self {
            Self::Rle => rle::decode(stream, shape).map(as_stored),
            Self::Jpeg => jpeg::decode(stream, shape),
            Self::JpegLs => jpeg_ls::decode(stream, shape).map(Samples::Shorts).map(as_stored),
            Self::Jpeg2000 => jpeg_2000::decode(stream, shape),
        }
    }
}

impl Shape {
    pub fn sample_count(self) -> usize {
        self.size.area() * self.channels
    }

    fn check(self, size: Size, channels: usize) -> Result<(), DecodeError> {
        if (size, channels) == (self.size, self.channels) {
            return Ok(());
        }
        let (expected, expected_channels) = (self.size, self.channels);
        Err(damaged(format!(
            "a frame of {size}×{channels} samples, where its header says {expected}×{expected_channels}"
        )))
    }
}

impl Samples {
    pub fn count(&self) -> usize {
        match self {
            Self::Bytes(samples) => samples.len(),
            Self::Shorts(samples) => samples.len(),
            Self::Longs(samples) => samples.len(),
        }
    }

    pub fn from_little_endian(bytes: Vec<u8>, bits: u16) -> Self {
        match bits {
            16 => Self::Shorts(bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect()),
            32 => Self::Longs(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()),
            _ => Self::Bytes(bytes),
        }
    }
}
