use std::io::{self, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use limn_imaging::Image;

use super::damaged;
use super::header::{Header, Voxel};
use crate::DecodeError;
use crate::pixels::{Grey, Pixels, Stored};
use crate::source::{ReadSeek, checked_length, head, read_up_to};

/// No deflate stream unpacks to more than this many times its length.
const BEST_RATIO: u64 = 1032;

/// A file's header, and then the frames of its first volume in order.
pub struct Reader<'a> {
    pub header: Header,
    stream: Box<dyn Read + 'a>,
    next: u32,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a mut dyn ReadSeek) -> Result<Self, DecodeError> {
        let is_compressed = head(file)?.starts_with(b"\x1F\x8B");
        let most = checked_length(file)? * if is_compressed { BEST_RATIO } else { 1 };
        let buffered = BufReader::with_capacity(256 << 10, file);
        let mut stream: Box<dyn Read> =
            if is_compressed { Box::new(MultiGzDecoder::new(buffered)) } else { Box::new(buffered) };
        let header = Header::read(&mut stream)?;
        if header.size.area() as u64 * u64::from(header.frames) * header.voxel.bytes() as u64 > most {
            return Err(damaged("it is too short for the voxels that its header states"));
        }
        Ok(Self { header, stream, next: 0 })
    }

    /// `None` after the last.
    pub fn next_frame(&mut self) -> Result<Option<Pixels>, DecodeError> {
        let Header { size, frames, voxel, slope, intercept, gap, .. } = self.header;
        if self.next == frames {
            // Gzip checks its sum only at the end.
            if !self.header.has_more {
                io::copy(&mut (&mut self.stream).take(1), &mut io::sink()).map_err(damaged)?;
            }
            return Ok(None);
        }
        if self.next == 0 {
            io::copy(&mut (&mut self.stream).take(gap), &mut io::sink()).map_err(damaged)?;
        }
        self.next += 1;

        let length = size.area() * voxel.bytes();
        let mut bytes = read_up_to(&mut self.stream, length).map_err(damaged)?;
        if bytes.len() < length {
            return Err(damaged(format!("it ends in slice {} of {frames}", self.next)));
        }
        if self.header.big_endian && !matches!(voxel, Voxel::Colour(_)) {
            bytes.chunks_exact_mut(voxel.bytes()).for_each(<[u8]>::reverse);
        }
        let stored = match voxel {
            Voxel::Colour(width) => {
                let rgb = bytes.chunks_exact(width).flat_map(|colour| &colour[..3]).copied().collect();
                return Ok(Some(Pixels::Colour(Image::new(size, rgb).expect("the slice is whole"))));
            }
            Voxel::Unsigned(1) => Stored::Bytes(bytes),
            Voxel::Unsigned(2) => Stored::Unsigned(numbers(&bytes, u16::from_le_bytes)),
            Voxel::Unsigned(4) => Stored::Real(numbers(&bytes, |number| u32::from_le_bytes(number) as f32)),
            Voxel::Unsigned(_) => Stored::Real(numbers(&bytes, |number| u64::from_le_bytes(number) as f32)),
            Voxel::Signed(1) => Stored::Signed(numbers(&bytes, |number| i8::from_le_bytes(number).into())),
            Voxel::Signed(2) => Stored::Signed(numbers(&bytes, i16::from_le_bytes)),
            Voxel::Signed(4) => Stored::Real(numbers(&bytes, |number| i32::from_le_bytes(number) as f32)),
            Voxel::Signed(_) => Stored::Real(numbers(&bytes, |number| i64::from_le_bytes(number) as f32)),
            Voxel::Real(4) => Stored::Real(numbers(&bytes, f32::from_le_bytes)),
            Voxel::Real(_) => Stored::Real(numbers(&bytes, |number| f64::from_le_bytes(number) as f32)),
        };
        Ok(Some(Pixels::Grey(Grey { size, stored, slope, intercept, inverted: false })))
    }
}

fn numbers<const N: usize, T>(bytes: &[u8], number: impl Fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().copied().map(number).collect()
}
