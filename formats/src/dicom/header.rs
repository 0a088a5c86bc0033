use std::collections::HashSet;

use dicom_dictionary_std::{tags, uids};
use limn_imaging::Size;

use super::calibration::pixel_spacing;
use super::data_set::DataSet;
use super::parser::{Parser, PixelElement};
use super::{cut_short, damaged};
use crate::DecodeError;
use crate::limits::{check_frames, check_size};
use crate::placement::{Placement, Pose, Vector};
use crate::source::{Bytes, Inflated, ReadSeek, Stored};

/// All of a file but its pixels.
pub struct Header {
    pub set: DataSet,
    /// Neither side is 0.
    pub size: Size,
    /// At least one.
    pub frames: u32,
    pub(super) transfer_syntax: String,
    pub(super) pixels: PixelElement,
    /// Where the data set begins, if it is deflated.
    pub(super) deflated_from: Option<u64>,
}

impl Header {
    pub fn read(reader: &mut dyn ReadSeek) -> Result<Self, DecodeError> {
        let mut stored = Stored::new(reader)?;
        let head = stored.peek(0, 132)?;
        let start = [132, 4].into_iter().find(|&end| head.get(end - 4..end) == Some(b"DICM")).unwrap_or(0);
        let mut parser = Parser::new(&mut stored, start as u64);
        let meta = parser.meta_group()?;
        let transfer_syntax = meta.code(tags::TRANSFER_SYNTAX_UID).to_owned();
        if meta.code(tags::MEDIA_STORAGE_SOP_CLASS_UID) == uids::MEDIA_STORAGE_DIRECTORY_STORAGE {
            return Err(DecodeError::NoImage);
        }
        let deflated_from = (transfer_syntax == uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN).then_some(parser.offset);
        let (set, pixels) = match deflated_from {
            Some(offset) => Parser::new(&mut Inflated::new(reader, offset)?, 0).data_set()?,
            None => parser.data_set()?,
        };

        let Some(pixels) = pixels else {
            let should_have_pixels = set.short(tags::ROWS).is_some() || set.code(tags::SERIES_INSTANCE_UID).is_empty();
            return Err(if should_have_pixels { cut_short() } else { DecodeError::NoImage });
        };
        let [width, height] = [tags::COLUMNS, tags::ROWS].map(|tag| set.short(tag).unwrap_or(0).into());
        let size = Size::new(width, height);
        if width == 0 || height == 0 {
            return Err(damaged(format!("its image is {size} pixels")));
        }
        check_size(size)?;
        let frames = check_frames(set.decimal(tags::NUMBER_OF_FRAMES).unwrap_or(1.0) as u64)?.max(1);
        Ok(Self { set, size, frames, transfer_syntax, pixels, deflated_from })
    }

    pub fn uid(&self) -> &str {
        self.set.code(tags::SOP_INSTANCE_UID)
    }

    pub fn modality(&self) -> &str {
        self.set.code(tags::MODALITY)
    }

    pub fn is_segmentation(&self) -> bool {
        !self.set.items(tags::SEGMENT_SEQUENCE).is_empty()
    }

    /// The images that a frame was derived from, each by its UID and with the frames meant, counted from 0.
    pub fn sources(&self, frame: u32) -> impl Iterator<Item = (&str, Vec<u32>)> {
        let derivations = self.set.groups(frame, tags::DERIVATION_IMAGE_SEQUENCE).iter();
        derivations.flat_map(|derivation| derivation.items(tags::SOURCE_IMAGE_SEQUENCE)).map(|source| {
            let numbers = source.all_decimals(tags::REFERENCED_FRAME_NUMBER).unwrap_or_default();
            (
                source.code(tags::REFERENCED_SOP_INSTANCE_UID),
                numbers.iter().map(|number| (number - 1.0) as u32).collect(),
            )
        })
    }

    /// The UID of every image that it refers to.
    pub fn references(&self) -> HashSet<&str> {
        let series = self.set.items(tags::REFERENCED_SERIES_SEQUENCE);
        let listed = series.iter().flat_map(|series| series.items(tags::REFERENCED_INSTANCE_SEQUENCE));
        let listed = listed.map(|instance| instance.code(tags::REFERENCED_SOP_INSTANCE_UID));
        let sources = (0..self.frames).flat_map(|frame| self.sources(frame)).map(|(uid, _)| uid);
        listed.chain(sources).filter(|uid| !uid.is_empty()).collect()
    }

    /// The UID of the coordinates that its poses are in. Empty where it has none.
    pub fn frame_of_reference(&self) -> &str {
        self.set.code(tags::FRAME_OF_REFERENCE_UID)
    }

    pub fn pose(&self, frame: u32) -> Option<Pose> {
        let group = |tag| self.set.group(frame, tag);
        let origin = group(tags::PLANE_POSITION_SEQUENCE).decimals(tags::IMAGE_POSITION_PATIENT)?;
        let [a, b, c, d, e, f] = group(tags::PLANE_ORIENTATION_SEQUENCE).decimals(tags::IMAGE_ORIENTATION_PATIENT)?;
        let spacing = pixel_spacing(&self.set, frame)?;
        Pose::new(Vector(origin), Vector([a, b, c]) * spacing.x, Vector([d, e, f]) * spacing.y)
    }

    /// `None` unless its frames are the slices of one volume.
    pub fn placement(&self) -> Option<Placement> {
        Placement::new((0..self.frames).map(|frame| self.pose(frame)).collect::<Option<_>>()?, self.thickness())
    }

    /// In millimetres, and 1 where the file does not say.
    pub fn thickness(&self) -> f64 {
        let stated = self.set.group(0, tags::PIXEL_MEASURES_SEQUENCE).decimal(tags::SLICE_THICKNESS);
        stated.filter(|&thickness| thickness > 0.0).unwrap_or(1.0)
    }
}
