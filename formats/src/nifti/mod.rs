//! NIfTI-1 and NIfTI-2 in one file, plain or gzipped. The `nifti` crate reads only the first.

mod geometry;
mod header;
mod reader;
mod writer;

pub use self::geometry::Geometry;
pub use self::reader::Reader;
pub use self::writer::write;
use crate::DecodeError;

fn damaged(cause: impl ToString) -> DecodeError {
    DecodeError::damaged("NIfTI", cause)
}

fn unsupported(cause: impl ToString) -> DecodeError {
    DecodeError::unsupported("NIfTI", cause)
}
