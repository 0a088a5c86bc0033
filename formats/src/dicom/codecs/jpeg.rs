//! Baseline, extended and lossless JPEG.

use std::io::Cursor;

use libjpeg_turbo_rs::precision::{decompress_12bit, decompress_lossless_arbitrary};
use limn_imaging::Size;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{Decoded, Samples, Shape};
use crate::DecodeError;
use crate::dicom::damaged;
use crate::jpeg_markers::{self, START_OF_SCAN, Segment};

const LOSSLESS: u8 = 0xC3;
const JFIF: u8 = 0xE0;
const ADOBE: u8 = 0xEE;

pub fn decode(stream: &[u8], shape: Shape) -> Result<Decoded, DecodeError> {
    let headers: Vec<Segment> = jpeg_markers::segments(stream).collect();
    let is_frame = |segment: &&Segment| matches!(segment.marker, 0xC0..=0xC3 | 0xC5..=0xC7 | 0xC9..=0xCB | 0xCD..=0xCF);
    let frames: Vec<&Segment> = headers.iter().filter(is_frame).collect();
    let [&Segment { marker, content: &[precision, y1, y0, x1, x0, channels, ..], .. }] = frames[..] else {
        return Err(damaged("a JPEG frame's header is missing or repeated"));
    };
    let [width, height] = [[x1, x0], [y1, y0]].map(|side| u16::from_be_bytes(side).into());
    shape.check(Size::new(width, height), channels.into())?;
    if !jpeg_markers::is_whole(stream) {
        return Err(damaged("a JPEG frame ends before its picture does"));
    }

    if marker == LOSSLESS {
        let samples = decompress_lossless_arbitrary(stream).map_err(explain)?.data;
        Ok(Decoded { samples: Samples::Shorts(samples), is_ybr: shape.is_ybr })
    } else if precision == 12 {
        let samples = decompress_12bit(&with_full_spectrum(stream, &headers)).map_err(explain)?.data;
        Ok(Decoded { samples: Samples::Shorts(samples.into_iter().map(i16::cast_unsigned).collect()), is_ybr: false })
    } else {
        let states_colours = headers.iter().any(|segment| {
            segment.marker == JFIF && segment.content.starts_with(b"JFIF")
                || segment.marker == ADOBE && segment.content.starts_with(b"Adobe")
        });
        let samples = decode_8_bits(stream, states_colours || shape.is_ybr).map_err(explain)?;
        Ok(Decoded { samples: Samples::Bytes(samples), is_ybr: false })
    }
}

/// A stream that says nothing of its colours is taken by JPEG's rules to be YCbCr, though DICOM may say that it is RGB.
fn decode_8_bits(stream: &[u8], convert: bool) -> Result<Vec<u8>, zune_jpeg::errors::DecodeErrors> {
    let options = DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(stream), options);
    decoder.decode_headers()?;
    let stored = decoder.input_colorspace().unwrap_or(ColorSpace::Luma);
    let wanted = if convert && stored == ColorSpace::YCbCr { ColorSpace::RGB } else { stored };
    decoder.set_options(options.jpeg_set_out_colorspace(wanted));
    decoder.decode()
}

/// An encoder that was widely used for 12 bits ends each scan's range of coefficients at 0, and means 63.
fn with_full_spectrum(stream: &[u8], headers: &[Segment]) -> Vec<u8> {
    let mut mended = stream.to_vec();
    let is_sequential = headers.iter().any(|segment| segment.marker == 0xC1);
    for scan in headers.iter().filter(|segment| is_sequential && segment.marker == START_OF_SCAN) {
        if let [.., 0, 0, 0] = scan.content {
            mended[stream.len() - scan.rest.len() - 2] = 63;
        }
    }
    mended
}

fn explain(cause: impl std::fmt::Display) -> DecodeError {
    damaged(format!("JPEG: {cause}"))
}
