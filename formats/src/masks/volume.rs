//! A NIfTI volume of label numbers.

use std::collections::BTreeSet;

use super::align::Alignment;
use super::canvas::{Canvas, Identity};
use super::labelled::Labelled;
use super::{MaskError, Target};
use crate::placement::Placement;
use crate::source::ReadSeek;
use crate::{DecodeError, nifti};

pub struct Volume {
    /// At least one.
    frames: Vec<Labelled>,
    /// Those in use, but 0.
    numbers: BTreeSet<i64>,
    placement: Option<Placement>,
    /// Whether its matrix is the identity, which scripts write when they have none.
    is_unplaced: bool,
}

impl Volume {
    pub fn read(file: &mut dyn ReadSeek) -> Result<Self, DecodeError> {
        Self::read_up_to(255, file)
    }

    /// Stops at the frame that shows more than `most` labels.
    pub fn read_up_to(most: usize, file: &mut dyn ReadSeek) -> Result<Self, DecodeError> {
        let mut reader = nifti::Reader::new(file)?;
        if reader.header.has_more {
            return Err(DecodeError::NotAMask("it has more than one volume; save the labels as numbers in one"));
        }
        // Labels that were scaled to fit a narrower type come back a little off.
        let number = |value: f64| match value {
            _ if value.is_nan() => Ok(0),
            _ if (value - value.round()).abs() < 0.02 => Ok(value.round() as i64),
            _ => Err(DecodeError::NotAMask("its values are not whole numbers")),
        };
        let (mut frames, mut numbers, mut held) = (Vec::new(), BTreeSet::new(), 0);
        while let Some(pixels) = reader.next_frame()? {
            let grey = pixels.grey().ok_or(DecodeError::NotAMask("it is in colour"))?;
            let frame = Labelled::of_grey(grey, number, &mut held)?;
            numbers.extend(frame.numbers());
            if numbers.len() > most {
                return Err(DecodeError::NotAMask("it has the many values of an image"));
            }
            frames.push(frame);
        }
        let geometry = reader.header.geometry;
        let is_unplaced =
            geometry.sform_code > 0 && geometry.rows == [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0];
        Ok(Self { placement: geometry.placement(frames.len() as u32), frames, numbers, is_unplaced })
    }

    /// `stem` names its segments where there are other files.
    pub fn draw(&self, file: usize, stem: Option<&str>, target: Target, canvas: &mut Canvas) -> Result<(), MaskError> {
        let identity = |number: i64| {
            let name = stem.map(|stem| if self.numbers.len() > 1 { format!("{stem} {number}") } else { stem.into() });
            let number = if self.numbers.len() == 1 && number == 255 { 1 } else { number };
            Identity { file, number, name, colour: None }
        };
        for (frame, alignment) in self.frames.iter().zip(self.alignments(target)?) {
            frame.draw(alignment, identity, canvas)?;
        }
        Ok(())
    }

    fn alignments(&self, Target { layout, origin, .. }: Target) -> Result<Vec<Alignment>, MaskError> {
        let (size, frames) = (self.frames[0].size, self.frames.len() as u32);
        let has_same_extent = (size, frames) == (layout.size, layout.frames);
        let same_way = || Ok((0..frames).map(Alignment::onto).collect());
        let (Some(own), Some(stack)) = (&self.placement, &origin.placement) else {
            return match has_same_extent {
                true => same_way(),
                false if size == layout.size => Err(MaskError::Frames { mask: frames, image: layout.frames }),
                false => Err(MaskError::Size { mask: size, image: layout.size }),
            };
        };
        if self.is_unplaced && has_same_extent {
            return same_way();
        }
        let alignments =
            own.poses().iter().map(|&pose| Alignment::of(pose, size, stack)).collect::<Result<Vec<_>, _>>()?;
        // Thicker slices than the image's would each land on a frame, and leave stripes between them.
        let follows = |[a, b]: &[Alignment; 2]| a.is_next_to(*b);
        if !alignments.array_windows().all(follows) {
            return Err(MaskError::OtherGrid);
        }
        let touches = alignments.iter().any(|alignment| alignment.touches(size, layout.extent()));
        if touches { Ok(alignments) } else { Err(MaskError::OtherImages) }
    }
}
