//! DICOM's run-length encoding (PS3.5, annex G): a PackBits segment for each byte of each channel.

use super::{Samples, Shape};
use crate::DecodeError;
use crate::dicom::damaged;

/// Two bytes of a segment give at most 128.
const BEST_RATIO: usize = 64;

pub fn decode(stream: &[u8], shape: Shape) -> Result<Samples, DecodeError> {
    let width = usize::from(shape.bits_allocated).div_ceil(8);
    let (segments, area) = (shape.channels * width, shape.size.area());
    let broken = || damaged("a run-length frame does not fill the image");
    let header = stream.get(..64).ok_or_else(broken)?.as_chunks().0;
    let header: Vec<usize> = header.iter().map(|&entry| u32::from_le_bytes(entry) as usize).collect();
    if header[0] != segments || stream.len() < area * segments / BEST_RATIO {
        return Err(broken());
    }
    let (mut bytes, mut plane) = (vec![0; area * segments], Vec::with_capacity(area + 128));
    for segment in 0..segments {
        let end = if segment + 1 < segments { header[segment + 2] } else { stream.len() };
        let packed = stream.get(header[segment + 1]..end).ok_or_else(broken)?;
        unpack(packed, area, &mut plane).ok_or_else(broken)?;
        // Within a channel, the most significant byte comes first.
        let place = segment / width * width + (width - 1 - segment % width);
        bytes.chunks_exact_mut(segments).zip(&plane).for_each(|(pixel, &byte)| pixel[place] = byte);
    }
    Ok(Samples::from_little_endian(bytes, shape.bits_allocated))
}

fn unpack(mut packed: &[u8], length: usize, plane: &mut Vec<u8>) -> Option<()> {
    plane.clear();
    while plane.len() < length {
        let (&control, rest) = packed.split_first()?;
        packed = match usize::from(control) {
            count @ 0..128 => {
                let (literal, rest) = rest.split_at_checked(count + 1)?;
                plane.extend_from_slice(literal);
                rest
            }
            128 => rest,
            count => {
                let (&byte, rest) = rest.split_first()?;
                plane.resize(plane.len() + 257 - count, byte);
                rest
            }
        };
    }
    Some(())
}
