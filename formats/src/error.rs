use limn_imaging::Size;

use crate::limits::{MAX_FILE_BYTES, MAX_FRAMES, MAX_HELD_BYTES, MAX_PIXELS};

/// Why a file did not open. Each message reads on from the file's name.
#[derive(Debug, thiserror::Error)]
pub enum DecodeError {
    #[error("the file is empty")]
    Empty,
    #[error("this is not a JPEG, PNG, WebP, BMP, TIFF, DICOM or NIfTI image")]
    UnknownFormat,
    #[error("HEIC photographs are not supported; export this one as a JPEG, or set the camera to \"Most Compatible\"")]
    Heic,
    #[error("MP4 and WebM clips open in the page only; for the command, export the clip as DICOM or as pictures")]
    Clip,
    #[error("{0} files are not supported; export the picture as a JPEG or PNG")]
    OtherFormat(&'static str),
    #[error("a {0} file is not a photograph")]
    NotAPhotograph(&'static str),
    #[error("this DICOM file holds no image")]
    NoImage,
    #[error("this is not a mask: {0}")]
    NotAMask(&'static str),
    #[error("these files are not the slices of one DICOM series")]
    NotASeries,
    #[error("this kind of {format} is not supported ({cause})")]
    Unsupported { format: &'static str, cause: String },
    #[error("the {format} file is damaged or incomplete ({cause})")]
    Damaged { format: &'static str, cause: String },
    #[error("at {0} pixels, the image is over the limit of {limit} megapixels", limit = MAX_PIXELS / 1_000_000)]
    TooLarge(Size),
    #[error("at {0} frames, it is over the limit of {MAX_FRAMES}")]
    TooManyFrames(u64),
    #[error("at {:.1} GB, the file is over the limit of {} GB", gigabytes(*.0), gigabytes(MAX_FILE_BYTES))]
    FileTooLarge(u64),
    #[error("at {:.1} GB unpacked, it is over the limit of {} GB", gigabytes(*.0), gigabytes(MAX_HELD_BYTES))]
    TooMuchToHold(u64),
    #[error("there is not enough memory left for its {:.1} GB", gigabytes(*.0))]
    OutOfMemory(u64),
    #[error("it has no frame {}", u64::from(*.0) + 1)]
    NoSuchFrame(u32),
    #[error("it could not be read ({0})")]
    Unreadable(#[from] std::io::Error),
}

impl DecodeError {
    pub(crate) fn damaged(format: &'static str, cause: impl ToString) -> Self {
        Self::Damaged { format, cause: cause.to_string() }
    }

    pub(crate) fn unsupported(format: &'static str, cause: impl ToString) -> Self {
        Self::Unsupported { format, cause: cause.to_string() }
    }
}

fn gigabytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 30)
}
