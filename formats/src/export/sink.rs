//! Where exported files go.

use std::io::{self, Write};

use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipWriter};

pub trait Sink {
    /// `path` is relative, with `/` between its parts.
    fn add(&mut self, path: &str, bytes: &[u8]) -> io::Result<()>;
}

impl<F: FnMut(&str, &[u8]) -> io::Result<()>> Sink for F {
    fn add(&mut self, path: &str, bytes: &[u8]) -> io::Result<()> {
        self(path, bytes)
    }
}

pub struct Zip<W: Write>(ZipWriter<StreamWriter<W>>);

impl<W: Write> Zip<W> {
    pub fn new(output: W) -> Self {
        Self(ZipWriter::new_stream(output))
    }

    pub fn finish(self) -> io::Result<W> {
        Ok(self.0.finish()?.into_inner())
    }
}

impl<W: Write> Sink for Zip<W> {
    fn add(&mut self, path: &str, bytes: &[u8]) -> io::Result<()> {
        // A mask's PNG is written for speed, and still shrinks. A picture's does not.
        let is_packed = path.ends_with(".gz") || path.ends_with(".png") && !path.ends_with("_mask.png");
        let method = if is_packed { CompressionMethod::Stored } else { CompressionMethod::Deflated };
        self.0.start_file(path, SimpleFileOptions::default().compression_method(method))?;
        self.0.write_all(bytes)
    }
}
