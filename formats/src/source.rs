//! A file's bytes by their offset, in few calls of its reader: in the page, each call costs a millisecond.

use std::io::{self, Read, Seek, SeekFrom};

use flate2::read::DeflateDecoder;

use crate::DecodeError;
use crate::identify::HEAD_BYTES;
use crate::limits::{MAX_FILE_BYTES, check_held};

const LEAST_READ: usize = 16 << 10;
const MOST_READ_AHEAD: usize = 1 << 20;
/// Past this gap, another call is cheaper than reading through it.
const NEAR: u64 = 256 << 10;

/// Lets the parsers be compiled once, whatever the reader.
pub trait ReadSeek: Read + Seek {}
impl<R: Read + Seek + ?Sized> ReadSeek for R {}

pub trait Bytes {
    /// Up to `length` bytes: fewer only at the end of the file.
    fn peek(&mut self, offset: u64, length: usize) -> Result<&[u8], DecodeError>;

    /// As `peek`, for a frame's worth that will not be asked for again.
    fn take(&mut self, offset: u64, length: usize) -> Result<Vec<u8>, DecodeError> {
        Ok(self.peek(offset, length)?.to_vec())
    }

    /// `None` where only unpacking all of it would tell.
    fn length(&self) -> Option<u64>;
}

/// The first [`HEAD_BYTES`] of a file.
pub fn head(reader: &mut dyn ReadSeek) -> io::Result<Vec<u8>> {
    reader.rewind()?;
    read_up_to(reader, HEAD_BYTES)
}

/// A file's length, if it is within the limit. Leaves the reader at the start.
pub fn checked_length(reader: &mut dyn ReadSeek) -> Result<u64, DecodeError> {
    let length = reader.seek(SeekFrom::End(0))?;
    reader.rewind()?;
    if length > MAX_FILE_BYTES { Err(DecodeError::FileTooLarge(length)) } else { Ok(length) }
}

pub fn whole(reader: &mut dyn ReadSeek) -> Result<Vec<u8>, DecodeError> {
    let length = checked_length(reader)?;
    check_held(length)?;
    Ok(read_up_to(reader, length as usize)?)
}

/// `Read::read_to_end` would begin with small reads, whatever the length.
pub fn read_up_to(reader: &mut dyn Read, length: usize) -> io::Result<Vec<u8>> {
    let (mut bytes, mut filled) = (vec![0; length], 0);
    while filled < length {
        match reader.read(&mut bytes[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    bytes.truncate(filled);
    Ok(bytes)
}

fn part(bytes: &[u8], offset: u64, length: usize) -> &[u8] {
    let rest = &bytes[offset.min(bytes.len() as u64) as usize..];
    &rest[..length.min(rest.len())]
}

/// A file as it is stored. Reads further ahead for as long as it is asked for places that follow closely.
pub struct Stored<'a> {
    reader: &'a mut dyn ReadSeek,
    length: u64,
    start: u64,
    held: Vec<u8>,
}

impl<'a> Stored<'a> {
    pub fn new(reader: &'a mut dyn ReadSeek) -> Result<Self, DecodeError> {
        Ok(Self { length: checked_length(reader)?, reader, start: 0, held: Vec::new() })
    }

    fn read(&mut self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        self.reader.seek(SeekFrom::Start(offset.min(self.length)))?;
        read_up_to(self.reader, self.length.saturating_sub(offset).min(length as u64) as usize)
    }

    fn holds(&self, offset: u64, length: usize) -> bool {
        let end = offset.saturating_add(length as u64).min(self.length);
        self.start <= offset && end <= self.start + self.held.len() as u64
    }
}

impl Bytes for Stored<'_> {
    fn peek(&mut self, offset: u64, length: usize) -> Result<&[u8], DecodeError> {
        if !self.holds(offset, length) {
            let follows = (self.start..self.start + self.held.len() as u64 + NEAR).contains(&offset);
            let ahead = if follows { (2 * self.held.len()).min(MOST_READ_AHEAD) } else { 0 };
            (self.held, self.start) = (self.read(offset, length.max(ahead).max(LEAST_READ))?, offset);
        }
        Ok(part(&self.held, offset - self.start, length))
    }

    fn take(&mut self, offset: u64, length: usize) -> Result<Vec<u8>, DecodeError> {
        if self.holds(offset, length) {
            Ok(self.peek(offset, length)?.to_vec())
        } else {
            Ok(self.read(offset, length)?)
        }
    }

    fn length(&self) -> Option<u64> {
        Some(self.length)
    }
}

/// A deflate stream, unpacked as far as it is asked for.
pub struct Inflated<'a> {
    stream: DeflateDecoder<&'a mut dyn ReadSeek>,
    held: Vec<u8>,
}

impl<'a> Inflated<'a> {
    pub fn new(reader: &'a mut dyn ReadSeek, offset: u64) -> io::Result<Self> {
        reader.seek(SeekFrom::Start(offset))?;
        Ok(Self { stream: DeflateDecoder::new_with_buf(reader, vec![0; 256 << 10]), held: Vec::new() })
    }

    pub fn into_held(self) -> Held {
        Held(self.held)
    }
}

impl Bytes for Inflated<'_> {
    fn peek(&mut self, offset: u64, length: usize) -> Result<&[u8], DecodeError> {
        let end = offset.saturating_add(length as u64);
        check_held(end)?;
        if let Some(missing @ 1..) = end.checked_sub(self.held.len() as u64) {
            let unpacked = (&mut self.stream).take(missing).read_to_end(&mut self.held);
            unpacked.map_err(|cause| DecodeError::damaged("deflated DICOM", cause))?;
        }
        Ok(part(&self.held, offset, length))
    }

    fn length(&self) -> Option<u64> {
        None
    }
}

/// Bytes that are in memory.
pub struct Held(Vec<u8>);

impl Bytes for Held {
    fn peek(&mut self, offset: u64, length: usize) -> Result<&[u8], DecodeError> {
        Ok(part(&self.0, offset, length))
    }

    fn length(&self) -> Option<u64> {
        Some(self.0.len() as u64)
    }
}
