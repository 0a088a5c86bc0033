//! Masks that others drew, laid onto a case: pictures, COCO, NIfTI and DICOM SEG.

mod align;
mod canvas;
pub(crate) mod coco;
mod labelled;
mod picture;
mod segmentation;
pub(crate) mod volume;

use std::io::{Read, Seek};

use limn_imaging::{Label, Layout, Mask, Runs, Size};

use self::canvas::Canvas;
use crate::identify::{Format, identify};
use crate::names::{Name, best, without_extension};
use crate::source::{self, ReadSeek};
use crate::{DecodeError, Origin};

/// Why masks do not go onto a case. Each message reads on from the mask's file name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MaskError {
    #[error("the mask is {mask} pixels, and the image {image}")]
    Size { mask: Size, image: Size },
    #[error("the mask has {mask} frames, and the image {image}")]
    Frames { mask: u32, image: u32 },
    #[error("the mask is for frame {}, and the image has {frames}", frame + 1)]
    NoSuchFrame { frame: u32, frames: u32 },
    #[error("the mask's voxels do not lie on the image's; resample it to the image first")]
    OtherGrid,
    #[error("the mask was drawn on other images")]
    OtherImages,
    #[error("it lists several images named `{0}`, and their folders do not tell which this is")]
    Ambiguous(String),
    #[error("it has more segments than the 255 labels that a case holds")]
    TooManySegments,
    #[error("its annotation {0} is damaged")]
    Annotation(String),
    #[error("its annotation {0} is a box with no outline")]
    OnlyABox(String),
}

/// A file of masks, read once for however many cases it covers.
pub struct MaskFile {
    name: String,
    content: Content,
}

enum Content {
    Picture(picture::Picture),
    Volume(volume::Volume),
    Coco(coco::Coco),
    Segmentation(segmentation::Segmentation),
}

/// The case that masks go onto.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub name: &'a str,
    pub layout: &'a Layout,
    pub origin: &'a Origin,
    /// Where a single picture goes if its name does not say.
    pub frame: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    /// The file's own where it has one that is free.
    pub value: Label,
    pub name: Option<String>,
    pub colour: Option<[u8; 3]>,
    /// One for each stored frame, holding `value`.
    pub masks: Vec<Mask>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Imported {
    pub segments: Vec<Segment>,
    /// Whether a pixel is in two segments, so that they cannot all be taken as they are.
    pub overlap: bool,
    /// For each stored frame, whether the files speak of it, if only to say that it is empty.
    pub covered: Vec<bool>,
    size: Size,
}

impl MaskFile {
    pub fn read(name: &str, file: &mut (impl Read + Seek)) -> Result<Self, DecodeError> {
        Ok(Self { name: name.into(), content: Content::read(file)? })
    }

    /// Files that say more come later.
    fn rank(&self) -> u8 {
        match self.content {
            Content::Picture(_) => 0,
            Content::Volume(_) => 1,
            Content::Coco(_) => 2,
            Content::Segmentation(_) => 3,
        }
    }
}

impl Content {
    fn read(file: &mut dyn ReadSeek) -> Result<Self, DecodeError> {
        let head = source::head(file)?;
        if coco::may_be(&head) {
            return coco::Coco::read(&source::whole(file)?).map(Self::Coco);
        }
        match identify(&head)? {
            Format::Photo(..) => picture::Picture::read(file).map(Self::Picture),
            Format::Nifti => volume::Volume::read(file).map(Self::Volume),
            Format::Dicom => segmentation::Segmentation::read(file).map(Self::Segmentation),
        }
    }
}

/// Lays a case's mask files onto it. Files of several formats are taken for one mask in several forms, and only those
/// of the format that says most are read.
pub fn import(files: &[&MaskFile], target: Target) -> Result<Imported, MaskError> {
    let files = best(files, |file| file.rank());
    let mut canvas = Canvas::new(target.layout);
    for (index, file) in files.iter().enumerate() {
        let stem = (files.len() > 1).then(|| without_extension(&file.name).rsplit('/').next().unwrap_or_default());
        match &file.content {
            Content::Picture(picture) => picture.draw(&Name::new(&file.name), target, &mut canvas)?,
            Content::Volume(volume) => volume.draw(index, stem, target, &mut canvas)?,
            Content::Coco(coco) => coco.draw(target, &mut canvas)?,
            Content::Segmentation(segmentation) => segmentation.draw(index, target, &mut canvas)?,
        }
    }
    Ok(canvas.finish())
}

impl Imported {
    /// A mask for each frame, of the chosen segments. Where those overlap, the later lies on top.
    pub fn combined(&self, chosen: impl Fn(&Segment) -> bool) -> Vec<Mask> {
        let mut frames = vec![Mask::empty(self.size); self.covered.len()];
        for segment in self.segments.iter().filter(|segment| chosen(segment)) {
            for (frame, mask) in frames.iter_mut().zip(&segment.masks).filter(|(_, mask)| !mask.is_empty()) {
                Runs::of(mask).paint(frame, <[Label]>::fill);
            }
        }
        frames
    }
}
