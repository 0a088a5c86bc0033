//! Blobs as streams. The browser keeps a blob on disk if it must, so an archive may be larger than memory.

use std::cell::RefCell;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, FileReaderSync};

/// Each call on the browser costs about a millisecond, so bytes move this many at a time.
const CHUNK: usize = 1 << 20;
/// A file of up to this many bytes comes whole in about the time of any part of it.
const SMALL: f64 = 256e3;

thread_local! {
    /// A parser comes back to a file several times: for its kind, its header and its pixels.
    static LAST_SMALL: RefCell<Option<(Blob, Vec<u8>)>> = const { RefCell::new(None) };
}

pub fn explain(error: JsValue) -> anyhow::Error {
    anyhow!(String::from(error.unchecked_into::<js_sys::Error>().message()))
}

pub struct BlobReader {
    blob: Blob,
    position: u64,
}

impl BlobReader {
    pub fn new(blob: &Blob) -> Self {
        Self { blob: blob.clone(), position: 0 }
    }

    pub fn buffered(blob: &Blob) -> BufReader<Self> {
        BufReader::with_capacity(CHUNK / 16, Self::new(blob))
    }
}

pub fn part(blob: &Blob, range: Range<u64>) -> Result<Blob> {
    blob.slice_with_f64_and_f64(range.start as f64, range.end as f64).map_err(explain)
}

/// The files that a case's blob joins, given their lengths. With none given, it is one file.
pub fn split(blob: &Blob, lengths: &[u64]) -> Result<Vec<Blob>> {
    let mut end = 0;
    let next = |&length: &u64| {
        end += length;
        part(blob, end - length..end)
    };
    if lengths.is_empty() { Ok(vec![blob.clone()]) } else { lengths.iter().map(next).collect() }
}

/// Enough of a file's beginning to tell its format.
pub fn head(blob: &Blob) -> Result<Vec<u8>> {
    read_part(blob, 0..limn_formats::HEAD_BYTES as u64).context("the file could not be read")
}

pub fn read(blob: &Blob) -> Result<Vec<u8>> {
    read_part(blob, 0..blob.size() as u64)
}

/// As much of `range` as there is.
pub fn read_part(blob: &Blob, range: Range<u64>) -> Result<Vec<u8>> {
    let fetch = |blob: &Blob| {
        let buffer = FileReaderSync::new().and_then(|reader| reader.read_as_array_buffer(blob)).map_err(explain)?;
        Ok(Uint8Array::new(&buffer).to_vec())
    };
    if blob.size() > SMALL {
        return fetch(&part(blob, range)?);
    }
    let bytes =
        LAST_SMALL.take().filter(|(last, _)| last == blob).map_or_else(|| fetch(blob), |(_, bytes)| Ok(bytes))?;
    let [start, end] = [range.start, range.end].map(|place| place.min(bytes.len() as u64) as usize);
    let wanted = bytes[start..end].to_vec();
    LAST_SMALL.set(Some((blob.clone(), bytes)));
    Ok(wanted)
}

impl Read for BlobReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let range = self.position..self.position.saturating_add(buffer.len() as u64);
        let bytes = read_part(&self.blob, range).map_err(io::Error::other)?;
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
    pub fn finish(mut self) -> Result<Blob> {
        self.flush()?;
        Blob::new_with_blob_sequence(&self.parts).map_err(explain)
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
