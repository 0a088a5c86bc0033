//! A file's frames, read one at a time.

use dicom_core::VR;
use dicom_dictionary_std::tags;

use super::codecs::{Codec, Decoded, Samples, Shape};
use super::fragments::Fragments;
use super::photometry::Photometry;
use super::{Header, cut_short, damaged};
use crate::DecodeError;
use crate::pixels::Pixels;
use crate::source::{Bytes, Held, Inflated, ReadSeek, Stored};

pub struct Frames {
    photometry: Photometry,
    storage: Storage,
    /// A deflated file cannot be entered in the middle.
    inflated: Option<Held>,
}

enum Storage {
    Compressed(Codec, Fragments),
    Native(Native),
}

struct Native {
    offset: u64,
    frame_bits: u64,
    /// How many bytes at a time are in reverse order.
    reversed: usize,
    arrangement: Arrangement,
}

#[derive(Clone, Copy, PartialEq)]
enum Arrangement {
    Interleaved,
    Planar,
    /// Two luminances, then the chrominances that they share.
    Subsampled,
}

impl Frames {
    pub fn open(header: &Header, reader: &mut dyn ReadSeek) -> Result<Self, DecodeError> {
        let (photometry, element) = (Photometry::of(header)?, header.pixels);
        let codec = Codec::of(&header.transfer_syntax)?;
        let Some(length) = element.header.len.get() else {
            let codec = codec.ok_or_else(|| damaged("its pixels are compressed, and it does not say how"))?;
            let (bytes, one_per_frame) = (&mut Stored::new(reader)?, codec == Codec::Rle);
            let fragments = Fragments::new(bytes, element.offset, &header.set, header.frames, one_per_frame)?;
            return Ok(Self { photometry, storage: Storage::Compressed(codec, fragments), inflated: None });
        };

        let native = Native::of(header, photometry.shape, length);
        let needed = (native.frame_bits * u64::from(header.frames)).div_ceil(8);
        if needed > length.into() {
            return Err(damaged(format!("its frames need {needed} bytes, and it has {length}")));
        }
        let end = element.offset + needed;
        let mut inflated = header.deflated_from.map(|offset| Inflated::new(reader, offset)).transpose()?;
        inflated.as_mut().map(|inflated| inflated.peek(end, 1)).transpose()?;
        let inflated = inflated.map(Inflated::into_held);
        let available = match &inflated {
            Some(held) => held.length(),
            None => Stored::new(reader)?.length(),
        };
        if available < Some(end) {
            return Err(cut_short());
        }
        Ok(Self { photometry, storage: Storage::Native(native), inflated })
    }

    pub fn read(&mut self, header: &Header, reader: &mut dyn ReadSeek, frame: u32) -> Result<Pixels, DecodeError> {
        let (shape, mut stored) = (self.photometry.shape, Stored::new(reader)?);
        let bytes: &mut dyn Bytes = match &mut self.inflated {
            Some(held) => held,
            None => &mut stored,
        };
        let decoded = match &mut self.storage {
            Storage::Compressed(codec, fragments) => codec.decode(&fragments.frame(bytes, frame)?, shape)?,
            Storage::Native(native) => Decoded { samples: native.read(bytes, shape, frame)?, is_ybr: shape.is_ybr },
        };
        if decoded.samples.count() != shape.sample_count() {
            return Err(damaged(format!("frame {} does not fill the image", frame + 1)));
        }
        Ok(self.photometry.interpret(decoded, &header.set, frame))
    }

    pub(super) fn photometry(&self) -> &Photometry {
        &self.photometry
    }

    /// What a frame takes in memory once it is read.
    pub fn frame_bytes(&self) -> u64 {
        self.photometry.shape.size.area() as u64 * self.photometry.pixel_bytes()
    }
}

impl Native {
    fn of(header: &Header, shape: Shape, length: u32) -> Self {
        let full_bits = shape.sample_count() as u64 * u64::from(shape.bits_allocated);
        // A file that was decompressed often keeps the name of the subsampling that it had.
        let is_subsampled = header.set.code(tags::PHOTOMETRIC_INTERPRETATION).ends_with("_422")
            && (shape.channels, shape.bits_allocated) == (3, 8)
            && u64::from(length) < full_bits / 8 * u64::from(header.frames);
        let arrangement = match header.set.short(tags::PLANAR_CONFIGURATION) {
            _ if is_subsampled => Arrangement::Subsampled,
            Some(1) if shape.channels == 3 => Arrangement::Planar,
            _ => Arrangement::Interleaved,
        };
        let reversed = match header.pixels.header.vr {
            _ if !header.set.big_endian => 1,
            VR::OW if shape.bits_allocated <= 16 => 2,
            _ => usize::from(shape.bits_allocated).div_ceil(8),
        };
        let frame_bits = if is_subsampled { full_bits / 3 * 2 } else { full_bits };
        Self { offset: header.pixels.offset, frame_bits, reversed, arrangement }
    }

    fn read(&self, bytes: &mut dyn Bytes, shape: Shape, frame: u32) -> Result<Samples, DecodeError> {
        // A frame of single bits, or of an odd number of bytes in words, may begin in the middle of a unit.
        let (unit_bits, first_bit) = (8 * self.reversed as u64, self.frame_bits * u64::from(frame));
        let skipped = first_bit % unit_bits;
        let length = (skipped + self.frame_bits).next_multiple_of(unit_bits) / 8;
        let mut data = bytes.take(self.offset + (first_bit - skipped) / 8, length as usize)?;
        if (data.len() as u64) < length {
            return Err(cut_short());
        }
        if self.reversed > 1 {
            data.chunks_exact_mut(self.reversed).for_each(<[u8]>::reverse);
        }
        let skipped = skipped as usize;
        if shape.bits_allocated == 1 {
            let bits = (skipped..skipped + shape.sample_count()).map(|bit| data[bit / 8] >> (bit % 8) & 1);
            return Ok(Samples::Bytes(bits.collect()));
        }
        data.drain(..skipped / 8);
        data.truncate((self.frame_bits / 8) as usize);
        Ok(match (self.arrangement, Samples::from_little_endian(data, shape.bits_allocated)) {
            (Arrangement::Planar, Samples::Bytes(planes)) => Samples::Bytes(interleave(&planes)),
            (Arrangement::Planar, Samples::Shorts(planes)) => Samples::Shorts(interleave(&planes)),
            (Arrangement::Subsampled, Samples::Bytes(pairs)) => {
                let both = |&[first, second, blue, red]: &[u8; 4]| [first, blue, red, second, blue, red];
                Samples::Bytes(pairs.as_chunks().0.iter().map(both).collect::<Vec<_>>().into_flattened())
            }
            (_, samples) => samples,
        })
    }
}

fn interleave<T: Copy>(planes: &[T]) -> Vec<T> {
    let area = planes.len() / 3;
    let pixels = (0..area).map(|index| [planes[index], planes[area + index], planes[2 * area + index]]);
    pixels.collect::<Vec<_>>().into_flattened()
}
