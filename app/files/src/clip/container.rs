//! Finds the coded frames in an MP4 or a WebM file.

use std::io::{Cursor, Read, Seek, Write};
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use matroska_demuxer::{Frame, MatroskaFile, TrackType};
use re_mp4::{Mp4, TrackKind};

const DAMAGED: &str = "the clip is damaged or incomplete";
const NO_VIDEO: &str = "it holds no video in H.264, H.265, VP8, VP9 or AV1";

// Decoders take the real profile and level from the frames, and some recorders state impossible ones.
const VP8: &str = "vp8";
const VP9: &str = "vp09.00.41.08";
const AV1: &str = "av01.0.08M.08";

pub struct Track {
    /// As WebCodecs names it.
    pub codec: String,
    pub description: Option<Vec<u8>>,
    /// How many quarters of a turn clockwise set it upright.
    pub quarters: u8,
    /// In the order of decoding.
    pub samples: Vec<Sample>,
}

pub struct Sample {
    pub bytes: Range<u64>,
    pub is_key: bool,
    pub milliseconds: f64,
}

pub fn mp4(file: impl Read + Seek, length: u64) -> Result<Track> {
    let mp4 = Mp4::read(file, length).context(DAMAGED)?;
    let track = mp4.tracks().values().find(|track| track.kind == Some(TrackKind::Video)).context(NO_VIDEO)?;
    let codec = track.codec_string(&mp4).context(NO_VIDEO)?;
    let sample = |sample: &re_mp4::Sample| Sample {
        bytes: sample.offset..sample.offset.saturating_add(sample.size),
        is_key: sample.is_sync,
        milliseconds: sample.composition_timestamp as f64 * 1000.0 / sample.timescale as f64,
    };
    let samples: Vec<Sample> = track.samples.iter().map(sample).collect();
    ensure!(samples.iter().all(|sample| sample.bytes.end <= length), DAMAGED);
    let matrix = &track.trak(&mp4).tkhd.matrix;
    let quarters = match (matrix.a.signum(), matrix.b.signum()) {
        (0, 1) => 1,
        (-1, 0) => 2,
        (0, -1) => 3,
        _ => 0,
    };
    let (codec, description) = match codec.split('.').next() {
        Some("vp08" | "vp8") => (VP8.into(), None),
        Some("vp09") => (VP9.into(), None),
        Some("av01") => (AV1.into(), None),
        _ => (codec, track.raw_codec_config(&mp4)),
    };
    Ok(Track { codec, description, quarters, samples })
}

/// The samples' bytes are counted in `coded`, to which they are copied.
pub fn webm(file: &[u8], coded: &mut impl Write) -> Result<Track> {
    let mut file = MatroskaFile::open(Cursor::new(file)).context(DAMAGED)?;
    let track = file.tracks().iter().find(|track| track.track_type() == TrackType::Video).context(NO_VIDEO)?;
    let (codec, description) = match (track.codec_id(), track.codec_private()) {
        ("V_VP8", _) => (VP8.into(), None),
        ("V_VP9", _) => (VP9.into(), None),
        ("V_AV1", _) => (AV1.into(), None),
        ("V_MPEG4/ISO/AVC", parameters) => ("avc1.640028".into(), parameters.map(<[u8]>::to_vec)),
        _ => bail!(NO_VIDEO),
    };
    let (number, tick) = (track.track_number().get(), file.info().timestamp_scale().get() as f64 / 1e6);
    let (mut frame, mut samples, mut end, mut reached) = (Frame::default(), Vec::new(), 0, 0.0f64);
    while file.next_frame(&mut frame).context(DAMAGED)? {
        reached = reached.max((frame.timestamp + frame.duration.take().unwrap_or(0)) as f64 * tick);
        if frame.track == number {
            coded.write_all(&frame.data)?;
            let (start, is_key) = (end, frame.is_keyframe.unwrap_or(samples.is_empty()));
            end += frame.data.len() as u64;
            samples.push(Sample { bytes: start..end, is_key, milliseconds: frame.timestamp as f64 * tick });
        }
    }
    // The demuxer takes a cut between two frames for the end.
    let slack = 500.0 + 2.0 * reached / samples.len() as f64;
    ensure!(file.info().duration().is_none_or(|duration| duration * tick < reached + slack), DAMAGED);
    Ok(Track { codec, description, quarters: 0, samples })
}
