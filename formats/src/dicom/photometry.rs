//! What a file's samples mean: grey values, colours, or places in a palette.

use dicom_dictionary_std::tags;
use limn_imaging::{Image, Window};

use super::codecs::{Decoded, Samples, Shape};
use super::data_set::DataSet;
use super::palette::Palette;
use super::{Header, unsupported};
use crate::DecodeError;
use crate::limits::check_held;
use crate::pixels::{Grey, PLAIN, Pixels, Stored};

pub struct Photometry {
    pub shape: Shape,
    /// From 1 to the bits allocated.
    bits: u32,
    number: Number,
    meaning: Meaning,
}

#[derive(Clone, Copy, PartialEq)]
enum Number {
    Unsigned,
    Signed,
    Real,
}

enum Meaning {
    Grey { inverted: bool },
    Palette(Palette),
    Colour,
}

impl Photometry {
    pub fn of(header: &Header) -> Result<Self, DecodeError> {
        let set = &header.set;
        let name = set.code(tags::PHOTOMETRIC_INTERPRETATION);
        let channels = set.short(tags::SAMPLES_PER_PIXEL).unwrap_or(1);
        let bits_allocated = set.short(tags::BITS_ALLOCATED).unwrap_or(0);
        let meaning = match (name, channels, bits_allocated) {
            ("MONOCHROME1" | "MONOCHROME2" | "", 1, 1 | 8 | 16 | 32) => {
                Meaning::Grey { inverted: name == "MONOCHROME1" }
            }
            // A label map's palette only colours its labels.
            ("PALETTE COLOR", 1, 8 | 16) if header.is_segmentation() => Meaning::Grey { inverted: false },
            ("PALETTE COLOR", 1, 8 | 16) => Meaning::Palette(Palette::of(set)?),
            ("RGB" | "YBR_FULL" | "YBR_FULL_422" | "YBR_RCT" | "YBR_ICT", 3, 8 | 16) => Meaning::Colour,
            _ => return Err(unsupported(format!("{name} with {channels} × {bits_allocated} bits a pixel"))),
        };
        let number = match set.short(tags::PIXEL_REPRESENTATION) {
            _ if header.pixels.header.tag == tags::FLOAT_PIXEL_DATA => Number::Real,
            Some(1) if bits_allocated > 1 => Number::Signed,
            _ => Number::Unsigned,
        };
        let bits = set.short(tags::BITS_STORED).filter(|bits| (1..bits_allocated).contains(bits));
        let is_ybr = name.starts_with("YBR_FULL");
        let shape = Shape { size: header.size, channels: channels.into(), bits_allocated, is_ybr };
        check_held(shape.sample_count() as u64 * u64::from(bits_allocated) / 8)?;
        Ok(Self { shape, bits: bits.unwrap_or(bits_allocated).into(), number, meaning })
    }

    pub fn is_grey(&self) -> bool {
        matches!(self.meaning, Meaning::Grey { .. })
    }

    /// The window of values that are few enough to be shown as they are.
    pub fn natural_window(&self) -> Option<Window> {
        match (self.bits, self.number) {
            (1, _) => Some(Window { low: 0.0, high: 1.0 }),
            (8, Number::Unsigned) => Some(PLAIN),
            _ => None,
        }
    }

    pub fn pixel_bytes(&self) -> u64 {
        if self.is_grey() { u64::from(self.shape.bits_allocated).div_ceil(8) } else { 3 }
    }

    /// The samples must fill the shape.
    pub fn interpret(&self, Decoded { samples, is_ybr }: Decoded, set: &DataSet, frame: u32) -> Pixels {
        let (size, highest) = (self.shape.size, u32::MAX >> (32 - self.bits));
        let rgb = match (&self.meaning, samples) {
            (&Meaning::Grey { inverted }, samples) => {
                let rescale = set.group(frame, tags::PIXEL_VALUE_TRANSFORMATION_SEQUENCE);
                let slope = rescale.decimal(tags::RESCALE_SLOPE).filter(|&slope| slope != 0.0).unwrap_or(1.0);
                let intercept = rescale.decimal(tags::RESCALE_INTERCEPT).unwrap_or(0.0);
                return Pixels::Grey(Grey { size, stored: self.numbers(samples), slope, intercept, inverted });
            }
            (Meaning::Palette(palette), samples) => {
                converted(&samples, |index| palette.colour(index & highest)).into_flattened()
            }
            (Meaning::Colour, samples) => {
                let mut colours = match samples {
                    Samples::Bytes(colours) if self.bits >= 8 => colours,
                    deep => converted(&deep, |value| (((value & highest) * 255 + highest / 2) / highest) as u8),
                };
                if is_ybr {
                    colours.as_chunks_mut().0.iter_mut().for_each(|pixel| *pixel = to_rgb(*pixel));
                }
                colours
            }
        };
        Pixels::Colour(Image::new(size, rgb).expect("the samples fill the shape"))
    }

    /// Drops the bits above those that are stored, where old files keep overlays.
    fn numbers(&self, samples: Samples) -> Stored {
        let unused = 32 - self.bits;
        let (unsigned, signed) =
            (|raw: u32| raw << unused >> unused, |raw: u32| (raw << unused).cast_signed() >> unused);
        match (self.number, self.bits) {
            (Number::Real, _) => Stored::Real(converted(&samples, f32::from_bits)),
            (Number::Unsigned, ..=8) => Stored::Bytes(converted(&samples, |raw| unsigned(raw) as u8)),
            (Number::Unsigned, ..=16) => Stored::Unsigned(converted(&samples, |raw| unsigned(raw) as u16)),
            (Number::Signed, ..=16) => Stored::Signed(converted(&samples, |raw| signed(raw) as i16)),
            (Number::Unsigned, _) => Stored::Real(converted(&samples, |raw| unsigned(raw) as f32)),
            (Number::Signed, _) => Stored::Real(converted(&samples, |raw| signed(raw) as f32)),
        }
    }
}

fn converted<T>(samples: &Samples, convert: impl Fn(u32) -> T) -> Vec<T> {
    match samples {
        Samples::Bytes(samples) => samples.iter().map(|&sample| convert(sample.into())).collect(),
        Samples::Shorts(samples) => samples.iter().map(|&sample| convert(sample.into())).collect(),
        Samples::Longs(samples) => samples.iter().map(|&sample| convert(sample)).collect(),
    }
}

/// BT.601 at full range, in sixteen binary places.
fn to_rgb([luminance, blue, red]: [u8; 3]) -> [u8; 3] {
    let (blue, red) = (i32::from(blue) - 128, i32::from(red) - 128);
    [91_881 * red, -22_554 * blue - 46_802 * red, 116_130 * blue]
        .map(|offset| (i32::from(luminance) + ((offset + (1 << 15)) >> 16)).clamp(0, 255) as u8)
}
