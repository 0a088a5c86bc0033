//! The parts of the files worker that need no browser.

pub mod archive;
pub mod samples;
