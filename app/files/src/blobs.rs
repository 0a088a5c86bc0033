//! Blobs as streams. The browser keeps a blob on disk if it must, so an archive may be larger than memory.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use anyhow::{Result, anyhow};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, FileReaderSync};

/// Each call on the browser costs about a millisecond, so bytes move this many at a time.
const CHUNK: usize = 1 << 20;

pub fn explain(error: JsValue) -> anyhow::Error {
    anyhow!(String::from(error.unchecked_into::<js_sys::Error>().message()))
}

pub struct BlobReader {
    blob: Blob,
    position: u64,
}

impl BlobReader {
    pub fn buffered(blob: &Blob) -> BufReader<Self> {
        BufReader::with_capacity(CHUNK / 16, Self { blob: blob.clone(), position: 0 })
    }
}

pub fn read(blob: &Blob) -> Result<Vec<u8>> {
    let buffer = FileReaderSync::new().and_then(|reader| reader.read_as_array_buffer(blob)).map_err(explain)?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let part = self.blob.slice_with_f64_and_f64(self.position as f64, self.position as f64 + buffer.len() as f64);
        let bytes = part.map_err(explain).and_then(|part| read(&part)).map_err(io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for BlobReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => (self.blob.size() as u64).checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

#[derive(Default)]
pub struct BlobWriter {
    parts: Array,
    pending: Vec<u8>,
}

impl BlobWriter {
    pub fn finish(mut self) -> Result<JsValue> {
        self.flush()?;
        Ok(Blob::new_with_blob_sequence(&self.parts).map_err(explain)?.into())
    }
}

impl Write for BlobWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pending.extend_from_slice(bytes);
        if self.pending.len() >= CHUNK {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let bytes = Uint8Array::from(&std::mem::take(&mut self.pending)[..]);
        let part = Blob::new_with_u8_array_sequence(&Array::of1(&bytes));
        self.parts.push(&part.map_err(|error| io::Error::other(explain(error)))?.into());
        Ok(())
    }
}
