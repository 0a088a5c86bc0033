//! MP4 and WebM clips, frame by frame, through the browser's decoder.

mod container;
mod decoder;

use std::pin::Pin;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use limn_formats::{DecodeError, MAX_FILE_BYTES, MAX_FRAMES};
use limn_imaging::{Image, Kind, Layout};
use limn_protocol::pictures::Shot;
use web_sys::Blob;

use self::container::Track;
use self::decoder::{Decoder, Event, Frame};
use crate::blobs::{self, BlobReader, BlobWriter};
use crate::canvas::Canvas;
use crate::pictures::Source;

pub struct Clip {
    layout: Layout,
    reel: Reel,
    canvas: Canvas,
    /// Asked for again, it would otherwise be decoded from its key frame on.
    last: (u32, Rc<Image>),
}

struct Reel {
    track: Track,
    coded: Blob,
    /// Each sample's place in the order of showing.
    places: Vec<u32>,
    pass: Option<Pass>,
}

struct Pass {
    decoder: Decoder,
    /// The sample to give it next.
    fed: usize,
    /// The first frame that it may still give.
    due: u32,
}

impl Clip {
    pub async fn open(file: &Blob) -> Result<Self> {
        let (length, is_webm) = (file.size() as u64, blobs::head(file)?.starts_with(b"\x1A\x45\xDF\xA3"));
        ensure!(length <= MAX_FILE_BYTES, DecodeError::FileTooLarge(length));
        let (track, coded) = if is_webm {
            ensure!(length <= MAX_FILE_BYTES / 2, DecodeError::TooMuchToHold(length));
            let mut coded = BlobWriter::default();
            (container::webm(&blobs::read(file)?, &mut coded)?, coded.finish()?)
        } else {
            (container::mp4(BlobReader::buffered(file), length)?, file.clone())
        };
        let frames = track.samples.len();
        ensure!(frames > 0, "the clip has no frames");
        ensure!(frames <= MAX_FRAMES as usize, DecodeError::TooManyFrames(frames as u64));
        let mut order: Vec<usize> = (0..frames).collect();
        order.sort_by(|&a, &b| track.samples[a].milliseconds.total_cmp(&track.samples[b].milliseconds));
        let mut places = vec![0; frames];
        (0..).zip(&order).for_each(|(place, &sample)| places[sample] = place);
        let span = track.samples[order[frames - 1]].milliseconds - track.samples[order[0]].milliseconds;
        let kind = match frames {
            1 => Kind::Still,
            _ => Kind::Loop { frame_milliseconds: (span / (frames - 1) as f64).max(1.0) },
        };

        decoder::check_support(&track).await?;
        let mut reel = Reel { track, coded, places, pass: None };
        let first = reel.frame(0).await?;
        let canvas = Canvas::new(first.size(), reel.track.quarters)?;
        let last = (0, Rc::new(canvas.capture(first.picture())?));
        Ok(Self { layout: Layout { frames: frames as u32, kind, ..Layout::still(canvas.size) }, reel, canvas, last })
    }
}

impl Source for Clip {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn image(&mut self, shot: Shot) -> Pin<Box<dyn Future<Output = Result<Rc<Image>>> + '_>> {
        Box::pin(async move {
            let index = shot.slice.index();
            if self.last.0 != index {
                self.last = (index, Rc::new(self.canvas.capture(self.reel.frame(index).await?.picture())?));
            }
            Ok(self.last.1.clone())
        })
    }
}

impl Reel {
    async fn frame(&mut self, index: u32) -> Result<Frame> {
        let samples = &self.track.samples;
        let key =
            (0..samples.len()).rfind(|&sample| samples[sample].is_key && self.places[sample] <= index).unwrap_or(0);
        let mut pass = match self.pass.take().filter(|pass| pass.due <= index && pass.fed >= key) {
            Some(pass) => pass,
            None => Pass { decoder: Decoder::new(&self.track)?, fed: key, due: 0 },
        };
        loop {
            let event = match pass.decoder.poll() {
                Some(event) => event,
                None if pass.fed < samples.len() && pass.decoder.has_room() => {
                    let bytes = blobs::read_part(&self.coded, samples[pass.fed].bytes.clone())?;
                    pass.decoder.feed(&bytes, samples[pass.fed].is_key, self.places[pass.fed])?;
                    pass.fed += 1;
                    if pass.fed == samples.len() {
                        pass.decoder.finish();
                    }
                    continue;
                }
                None => pass.decoder.wait().await,
            };
            match event {
                // A sample that is not meant to be shown gives no frame, and the next stands in for it.
                Event::Decoded(frame) if frame.index() >= index => {
                    self.pass = Some(Pass { due: frame.index() + 1, ..pass });
                    return Ok(frame);
                }
                Event::Decoded(_) | Event::Taken => {}
                Event::Finished | Event::Failed => {
                    bail!("the clip is damaged: its frame {} cannot be decoded", index + 1)
                }
            }
        }
    }
}
