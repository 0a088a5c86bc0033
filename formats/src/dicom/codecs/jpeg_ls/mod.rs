//! JPEG-LS (ITU-T T.87), lossless and near-lossless, in all three interleave modes.

mod bits;
mod scan;

use limn_imaging::Size;

use self::scan::{Parameters, Scan};
use super::Shape;
use crate::DecodeError;
use crate::dicom::{damaged, unsupported};
use crate::jpeg_markers::{START_OF_SCAN, Segment, segments};

const START_OF_FRAME: u8 = 0xF7;
const PRESETS: u8 = 0xF8;
const RESTART_INTERVAL: u8 = 0xDD;
const COLOUR_TRANSFORM: u8 = 0xE8;
const BY_SAMPLE: u8 = 2;

pub fn decode(stream: &[u8], shape: Shape) -> Result<Vec<u16>, DecodeError> {
    let broken = || damaged("a JPEG-LS frame does not decode");
    let (mut precision, mut names, mut presets) = (0, Vec::new(), [0; 5]);
    let (mut samples, mut decoded) = (Vec::new(), vec![false; shape.channels]);
    for Segment { marker, content, rest } in segments(stream) {
        match (marker, content) {
            (START_OF_FRAME, &[bits @ 2..=16, y1, y0, x1, x0, _, ref components @ ..]) => {
                let [width, height] = [[x1, x0], [y1, y0]].map(|side| u16::from_be_bytes(side).into());
                let components: &[[u8; 3]] = components.as_chunks().0;
                shape.check(Size::new(width, height), components.len())?;
                if components.iter().any(|[_, sampling, _]| *sampling != components[0][1]) {
                    return Err(unsupported("JPEG-LS with subsampled colours"));
                }
                (precision, names) = (bits, components.iter().map(|[name, ..]| *name).collect());
            }
            (PRESETS, [1, values @ ..]) => {
                let values: &[[u8; 2]; 5] = values.as_chunks().0.first_chunk().ok_or_else(broken)?;
                presets = values.map(|value| u16::from_be_bytes(value).into());
            }
            (PRESETS, _) => return Err(unsupported("JPEG-LS with mapping tables")),
            (RESTART_INTERVAL, interval) if interval.iter().any(|&byte| byte != 0) => {
                return Err(unsupported("JPEG-LS with restart markers"));
            }
            (COLOUR_TRANSFORM, [b'm', b'r', b'f', b'x', 1..=255]) | (START_OF_SCAN, [.., 1..=255]) => {
                return Err(unsupported("JPEG-LS with a colour or point transform"));
            }
            (START_OF_SCAN, &[_, ref components @ .., near, interleave, _]) if !components.is_empty() => {
                let mut channel = |component: &[u8]| {
                    let channel = names.iter().position(|name| *name == component[0])?;
                    (!std::mem::replace(&mut decoded[channel], true)).then_some(channel)
                };
                let channels: Vec<usize> =
                    components.chunks(2).map(&mut channel).collect::<Option<_>>().ok_or_else(broken)?;
                let scan = Scan::new(Parameters::new(precision, near, presets).ok_or_else(broken)?, rest);
                samples.resize(shape.sample_count(), 0);
                let outcome = match channels[..] {
                    [first, second, third] if interleave == BY_SAMPLE => {
                        scan.decode(&[[first, second, third]], shape, &mut samples)
                    }
                    _ => scan.decode(channels.as_chunks::<1>().0, shape, &mut samples),
                };
                outcome.ok_or_else(broken)?;
            }
            _ => {}
        }
    }
    if decoded.contains(&false) { Err(broken()) } else { Ok(samples) }
}
