//! A document as a stack: which slice is open, and how each came by its outline.

use std::collections::BTreeSet;
use std::sync::Arc;

use limn_imaging::{Finding, ImagePoint, Layout, Mask, Slice};
use serde::{Deserialize, Serialize};

use super::Document;
use crate::smart::Pins;

/// Names a slice within its document: the stored axis that it is cut across, and its place along that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Cut(u8, u32);

impl Cut {
    pub const FIRST_FRAME: Self = Self(2, 0);

    pub fn frame(index: u32) -> Self {
        Self(2, index)
    }

    pub fn of(slice: Slice) -> Self {
        Self(slice.normal() as u8, slice.index())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// Drawn, corrected or imported. Nothing that fills in frames replaces it.
    Hand,
    /// A model was asked for this slice alone.
    Model,
    /// One of many that were outlined, carried forward or interpolated in a row.
    Filled,
}

impl Document {
    /// A mask for each stored frame.
    pub fn frames(&self) -> &[Mask] {
        &self.frames
    }

    pub fn reference(&self) -> Option<&[Mask]> {
        self.details.reference.as_deref().map(Vec::as_slice)
    }

    pub fn slice(&self) -> Slice {
        self.slice
    }

    pub(crate) fn cut(&self) -> Cut {
        Cut::of(self.slice)
    }

    pub fn fits(&self, layout: &Layout) -> bool {
        (self.frames[0].size(), self.frames.len()) == (layout.size, layout.frames as usize)
    }

    /// The same document, open at another slice.
    pub fn at(&self, slice: Slice) -> Self {
        let mut other = self.clone();
        other.open(slice);
        other
    }

    pub(crate) fn open(&mut self, slice: Slice) {
        (self.slice, self.mask) = (slice, slice.read(&self.frames));
    }

    /// Where the case opens: as its layout says, unless there is an outline elsewhere and none there.
    pub(crate) fn first_to_show(&self, layout: &Layout) -> Slice {
        let opening = layout.opening();
        let painted = (0..layout.frames).filter(|&index| !self.frames[index as usize].is_empty());
        painted.min_by_key(|index| index.abs_diff(opening.index())).map_or(opening, |index| opening.at(index))
    }

    /// `None` for a slice that nothing has outlined.
    pub fn origin(&self, slice: Slice) -> Option<Origin> {
        self.details.origins.get(&Cut::of(slice)).copied()
    }

    /// `None` for a slice whose outline began with no model.
    pub fn finding(&self, slice: Slice) -> Option<Finding> {
        self.details.findings.get(&Cut::of(slice)).copied()
    }

    /// Whether a stored frame's mask may be other than a model or a file gave it.
    pub fn is_edited(&self, frame: u32) -> bool {
        let (cut, at) = (Cut::frame(frame), frame as usize);
        let as_imported = self.details.imported && self.reference().is_some_and(|masks| masks[at] == self.frames[at]);
        let as_outlined =
            self.details.findings.contains_key(&cut) && self.details.origins.get(&cut) != Some(&Origin::Hand);
        // Work in another plane of a volume may have reached any frame.
        let crossed = self.details.origins.first_key_value().is_some_and(|(first, _)| *first < Cut::FIRST_FRAME);
        self.details.edited && (self.frames.len() == 1 || crossed || !(as_imported || as_outlined))
    }

    /// For each stored frame, whether its mask is an answer. An empty one may only mean that nobody has looked.
    pub fn outlined_frames(&self) -> Vec<bool> {
        let alone = self.frames.len() == 1;
        let outlined = |(index, mask): (u32, &Mask)| {
            alone || !mask.is_empty() || self.details.origins.contains_key(&Cut::frame(index))
        };
        (0..).zip(&self.frames).map(outlined).collect()
    }

    pub fn all_rulers(&self, layout: &Layout) -> Vec<(Slice, [ImagePoint; 2])> {
        let planes = limn_imaging::Plane::ALL.map(|plane| layout.slice(plane, [0; 3]));
        let placed = |&(Cut(normal, index), ends): &(Cut, _)| {
            Some((planes.iter().find(|slice| slice.normal() == usize::from(normal))?.at(index), ends))
        };
        self.details.rulers.iter().filter_map(placed).collect()
    }

    /// Gives the open slice a new mask.
    pub(crate) fn put(&mut self, mask: Mask, origin: Origin) {
        if origin == Origin::Hand {
            self.guard_crossing_slices(&mask);
        }
        self.slice.write(&mut self.frames, &mask);
        self.mask = mask;
        let (cut, slice) = (self.cut(), self.slice);
        if self.origin(slice) != Some(origin) {
            Arc::make_mut(&mut self.details.origins).insert(cut, origin);
        }
        if origin != Origin::Hand {
            self.details.pins.remove(&cut);
            if self.details.findings.contains_key(&cut) {
                Arc::make_mut(&mut self.details.findings).remove(&cut);
            }
        }
        // A parallel slice is the only one that cannot have changed what the model's last answer describes.
        self.details.correction.take_if(|last| last.slice == slice || last.slice.normal() != slice.normal());
        self.details.accepted = false;
    }

    /// An outline in another plane that an edit reaches has been corrected too, so filling that plane again spares it.
    fn guard_crossing_slices(&mut self, edited: &Mask) {
        let (slice, origins) = (self.slice, &mut self.details.origins);
        if origins.keys().all(|cut| usize::from(cut.0) == slice.normal()) {
            return;
        }
        let mut reached = BTreeSet::new();
        for position in self.mask.changed_tiles(edited) {
            let (left, top, extent) = edited.tile_bounds(position);
            let pixels = extent.pixels().map(|(x, y)| (left + x, top + y));
            for (x, y) in pixels.filter(|&(x, y)| self.mask.get(x, y) != edited.get(x, y)) {
                reached.extend((0..).zip(slice.voxel(x, y)).map(|(axis, index)| Cut(axis, index)));
            }
        }
        for cut in reached {
            Arc::make_mut(origins).entry(cut).and_modify(|origin| *origin = Origin::Hand);
        }
    }

    pub(crate) fn pins(&self) -> Pins {
        let none = Pins::new(self.mask.size());
        self.details.pins.get(&self.cut()).filter(|pins| pins.0.size() == none.0.size()).cloned().unwrap_or(none)
    }

    pub(crate) fn set_pins(&mut self, pins: Pins) {
        let cut = self.cut();
        self.details.pins.insert(cut, pins);
        self.details.pins.retain(|_, pins| !pins.0.is_empty());
    }
}
