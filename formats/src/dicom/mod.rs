//! DICOM: still images, cine loops, series of slices, and segmentations.

mod calibration;
pub mod cielab;
mod codecs;
mod data_set;
mod fragments;
mod frames;
mod header;
mod layout;
mod palette;
mod parser;
mod photometry;
pub mod series;
pub mod writer;

pub use self::data_set::DataSet;
pub use self::frames::Frames;
pub use self::header::Header;
pub use self::layout::describe;
use crate::DecodeError;

fn damaged(cause: impl ToString) -> DecodeError {
    DecodeError::damaged("DICOM", cause)
}

fn unsupported(cause: impl ToString) -> DecodeError {
    DecodeError::unsupported("DICOM", cause)
}

fn cut_short() -> DecodeError {
    damaged("it is cut short")
}
