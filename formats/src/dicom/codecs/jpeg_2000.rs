use hayro_jpeg2000::{DecodeSettings, DecoderContext, Image};
use limn_imaging::Size;

use super::{Decoded, Samples, Shape};
use crate::DecodeError;
use crate::dicom::{damaged, unsupported};

const START: &[u8] = b"\xFF\x4F\xFF\x51";
const END: &[u8] = b"\xFF\xD9";
/// Where the first component's sign and depth are, from the start of a codestream.
const DEPTH_OFFSET: usize = 42;
const CODING_STYLE: u8 = 0x52;

pub fn decode(stream: &[u8], shape: Shape) -> Result<Decoded, DecodeError> {
    // DICOM wants a bare codestream, and its own header to name the colours. Some writers add the JP2 container.
    let stream = memchr::memmem::find(stream, START).map(|start| &stream[start..]).unwrap_or_default();
    let Some(&[channels, depth]) = stream.get(DEPTH_OFFSET - 1..=DEPTH_OFFSET) else {
        return Err(damaged("a JPEG 2000 frame has no header"));
    };
    // The decoder gives a blurred picture for a stream that is cut short.
    if memchr::memmem::rfind(stream, END).is_none() {
        return Err(damaged("a JPEG 2000 frame ends before its picture does"));
    }
    let explain = |cause| damaged(format!("JPEG 2000: {cause}"));
    let image = Image::from_codestream(stream, channels, &DecodeSettings::default()).map_err(explain)?;
    shape.check(Size::new(image.width(), image.height()), channels.into())?;
    let bits = image.original_bit_depth();
    if bits > 16 {
        return Err(unsupported(format!("JPEG 2000 of {bits} bits")));
    }

    let mut context = DecoderContext::default();
    let decoded = image.decode(&mut context).map_err(explain)?;
    // The decoder lifts signed samples by half their range, as it must unsigned ones.
    let lift = if depth & 0x80 == 0 { 0 } else { 1 << (bits - 1) };
    let highest = ((1u32 << bits) - 1) as f32;
    let mut samples = vec![0; shape.sample_count()];
    for (channel, component) in decoded.components().iter().take(shape.channels).enumerate() {
        for (pixel, sample) in samples.chunks_exact_mut(shape.channels).zip(component.samples()) {
            pixel[channel] = ((sample.clamp(0.0, highest) + 0.5) as u16).wrapping_sub(lift);
        }
    }
    Ok(Decoded { samples: Samples::Shorts(samples), is_ybr: shape.is_ybr && !transforms_colours(stream) })
}

/// Whether the codestream has a colour transform of its own, which the decoder has undone.
fn transforms_colours(stream: &[u8]) -> bool {
    let mut rest = &stream[2..];
    while let [0xFF, marker, high, low, content @ ..] = rest {
        if *marker == CODING_STYLE {
            return content.get(4).is_some_and(|&transform| transform != 0);
        }
        rest = content.get(u16::from_be_bytes([*high, *low]).saturating_sub(2).into()..).unwrap_or_default();
    }
    false
}
