//! DICOM SEG: binary, fractional (cut at a half) or a label map.

use dicom_dictionary_std::tags;

use super::align::Alignment;
use super::canvas::{Canvas, Identity};
use super::labelled::Labelled;
use super::{MaskError, Target};
use crate::DecodeError;
use crate::dicom::{DataSet, Frames, Header, cielab};
use crate::source::ReadSeek;

pub struct Segmentation {
    header: Header,
    /// Each numbered by segment.
    frames: Vec<Labelled>,
}

impl Segmentation {
    pub fn read(file: &mut dyn ReadSeek) -> Result<Self, DecodeError> {
        let header = Header::read(file)?;
        if !header.is_segmentation() {
            return Err(DecodeError::NotAMask("it is a DICOM image, and not a DICOM SEG"));
        }
        let (set, mut stored, mut held) = (&header.set, Frames::open(&header, file)?, 0);
        let (kind, swap) = (set.code(tags::SEGMENTATION_TYPE), background_swap(set));
        let full = set.short(tags::MAXIMUM_FRACTIONAL_VALUE).filter(|_| kind == "FRACTIONAL").unwrap_or(1).max(1);
        let frame = |index: u32| {
            let segment =
                set.group(index, tags::SEGMENT_IDENTIFICATION_SEQUENCE).short(tags::REFERENCED_SEGMENT_NUMBER);
            let number = |value: f64| match kind {
                "LABELMAP" => Ok(swap(value as i64)),
                _ => Ok(if 2.0 * value >= full.into() { segment.unwrap_or(1).into() } else { 0 }),
            };
            let pixels = stored.read(&header, file, index)?;
            Labelled::of_grey(pixels.grey().ok_or(DecodeError::NotAMask("it is in colour"))?, number, &mut held)
        };
        Ok(Self { frames: (0..header.frames).map(frame).collect::<Result<_, _>>()?, header })
    }

    pub fn draw(&self, file: usize, target: Target, canvas: &mut Canvas) -> Result<(), MaskError> {
        let (set, images) = (&self.header.set, &target.origin.dicom);
        let references = self.header.references();
        let shares_coordinates = |image: &Header| {
            !image.frame_of_reference().is_empty() && image.frame_of_reference() == self.header.frame_of_reference()
        };
        let is_related = |image: &Header| references.contains(image.uid()) || shares_coordinates(image);
        if !images.is_empty() && !images.iter().any(is_related) {
            return Err(MaskError::OtherImages);
        }

        let identity = |number: i64| {
            let stored = Some(background_swap(set)(number));
            let has_number = |segment: &&DataSet| segment.short(tags::SEGMENT_NUMBER).map(i64::from) == stored;
            let segment = set.items(tags::SEGMENT_SEQUENCE).iter().find(has_number);
            let name = segment.map(|segment| segment.text(tags::SEGMENT_LABEL, set)).filter(|name| !name.is_empty());
            let lab =
                segment.map(|segment| segment.shorts(tags::RECOMMENDED_DISPLAY_CIE_LAB_VALUE).collect::<Vec<_>>());
            Identity { file, number, name, colour: lab.and_then(|lab| lab.try_into().ok()).map(cielab::to_rgb) }
        };
        let is_open = |uid: &str| images.iter().any(|image| image.uid() == uid);
        let (is_drawn_on_these, mut has_landed) = (references.iter().any(|uid| is_open(uid)), false);
        for (index, frame) in (0..).zip(&self.frames) {
            // With only some of a series open, a frame for another slice would fall between them.
            let has_open_source = self.header.sources(index).map(|(uid, _)| is_open(uid)).max();
            if is_drawn_on_these && has_open_source == Some(false) {
                continue;
            }
            let alignments = match self.header.pose(index).zip(target.origin.placement.as_deref()) {
                Some((pose, stack)) => vec![Alignment::of(pose, frame.size, stack)?],
                None => {
                    let frames = self.referenced_frames(index, target);
                    frames.iter().try_for_each(|&onto| canvas.cover(frame.size, onto))?;
                    frames.into_iter().map(Alignment::onto).collect()
                }
            };
            for alignment in
                alignments.into_iter().filter(|alignment| alignment.touches(frame.size, target.layout.extent()))
            {
                frame.draw(alignment, identity, canvas)?;
                has_landed = true;
            }
        }
        // A volume's segmentation leaves out the slices on which there is nothing.
        if target.origin.placement.is_some() {
            canvas.covered.fill(true);
        }
        if has_landed || is_drawn_on_these { Ok(()) } else { Err(MaskError::OtherImages) }
    }

    /// The case's frames that one of the segmentation's says it was drawn on.
    fn referenced_frames(&self, index: u32, target: Target) -> Vec<u32> {
        let images = &target.origin.dicom;
        if target.layout.frames == 1 && self.header.sources(index).next().is_none() {
            return vec![0];
        }
        let frames = |(uid, frames): (&str, Vec<u32>)| match images.iter().position(|image| image.uid() == uid) {
            Some(file) if images[file].frames == 1 => vec![file as u32],
            // A reference to a loop with no frame numbers is to all of it, in order.
            Some(_) if frames.is_empty() => vec![index % target.layout.frames],
            Some(_) => frames,
            None => Vec::new(),
        };
        self.header.sources(index).flat_map(frames).collect()
    }
}

/// A label map's background is the segment that its padding value names, which here trades numbers with 0.
fn background_swap(set: &DataSet) -> impl Fn(i64) -> i64 + use<> {
    let padding = set.short(tags::PIXEL_PADDING_VALUE).filter(|_| set.code(tags::SEGMENTATION_TYPE) == "LABELMAP");
    move |number| match padding.map(i64::from) {
        Some(background) if number == background => 0,
        Some(background) if number == 0 => background,
        _ => number,
    }
}
