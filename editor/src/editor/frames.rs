//! Moving through a loop or a volume, and filling in many of its slices at once.

use limn_imaging::region::Region;
use limn_imaging::{Mask, Plane, Slice, Suggestion};

use super::Editor;
use crate::interpolation::Morph;
use crate::{Origin, Source};

impl Editor {
    /// Turns to another slice, and says whether it did: not while a click on this one waits for the model.
    pub fn show(&mut self, slice: Slice) -> bool {
        let free = !self.is_waiting();
        if free && slice != self.document().slice() {
            self.cancel();
            self.cursor = self.cursor();
            self.history.open(slice);
            self.fit_view_to_slice();
        }
        free
    }

    pub fn step_frame(&mut self, step: i32) {
        let slice = self.document().slice();
        self.show(slice.at(slice.index().saturating_add_signed(step)));
    }

    /// The voxel at which a volume's three planes meet.
    pub fn cursor(&self) -> [u32; 3] {
        let (mut voxel, slice) = (self.cursor, self.document().slice());
        voxel[slice.normal()] = slice.index();
        voxel
    }

    pub fn move_cursor(&mut self, voxel: [u32; 3]) {
        if self.show(self.layout.slice(self.plane(), voxel)) {
            self.cursor = voxel;
        }
    }

    pub fn plane(&self) -> Plane {
        let is_open = |plane: &Plane| self.slice_in(*plane) == self.document().slice();
        Plane::ALL.into_iter().find(is_open).unwrap_or(Plane::Axial)
    }

    /// The slice through the cursor.
    pub fn slice_in(&self, plane: Plane) -> Slice {
        self.layout.slice(plane, self.cursor())
    }

    pub(super) fn fit_view_to_slice(&mut self) {
        self.view.show(self.document().mask().size(), self.scale().1 as f32);
    }

    /// Whether a slice is free of anybody's work, which may also have reached it from another plane.
    pub fn may_fill(&self, slice: Slice) -> bool {
        let document = self.document();
        let being_drawn = self.in_gesture() || self.is_waiting();
        match document.origin(slice) {
            _ if being_drawn && (slice == document.slice() || slice.normal() != document.slice().normal()) => false,
            Some(origin) => origin != Origin::Hand,
            None => slice.read(document.frames()).is_empty(),
        }
    }

    /// Takes a model's outline for one of many slices. The slices of one `run` are undone together.
    pub fn fill_with_suggestion(&mut self, slice: Slice, suggestion: Suggestion, model: &str, run: u64) {
        if self.may_fill(slice) {
            let mut next = self.document().at(slice);
            next.outline(&suggestion, Origin::Filled);
            if next.source().is_none() {
                let Suggestion { task, finding, labels, .. } = suggestion;
                next.credit(Source { model: model.into(), task, guessed: false, finding, labels });
            }
            self.history.commit_in_run(next, run);
        }
    }

    /// As [`Editor::fill_with_suggestion`], with the labels that `carried` has, as a [`crate::Tracker`] moved them.
    pub fn fill_with_carried(&mut self, slice: Slice, carried: &Mask, run: u64) {
        if self.may_fill(slice) {
            let mut next = self.document().at(slice);
            let shapes = next.labels().iter().map(|label| (label.value, Region::of(carried, label.value)));
            let shapes: Vec<_> = shapes.filter(|(_, shape)| !shape.is_empty()).collect();
            let mask =
                shapes.iter().fold(next.mask().clone(), |mask, (label, shape)| next.replaced(&mask, *label, shape));
            next.put(mask, Origin::Filled);
            next.details.edited = true;
            self.history.commit_in_run(next, run);
        }
    }

    /// The slices parallel to the open one that were outlined one by one.
    pub fn key_frames(&self) -> Vec<Slice> {
        let (document, open) = (self.document(), self.document().slice());
        let is_key = |slice: &Slice| matches!(document.origin(*slice), Some(Origin::Hand | Origin::Model));
        (0..open.count()).map(|index| open.at(index)).filter(is_key).collect()
    }

    /// Blends the selected label from each key frame that has it into the next, but not across a frame that the user
    /// emptied. Says how many slices that filled.
    pub fn interpolate(&mut self) -> usize {
        self.cancel();
        let (mut next, label, mut filled) = (self.document().clone(), self.label().value, 0);
        let shape = |slice: Slice| (slice, Region::of(&slice.read(next.frames()), label));
        let is_emptied =
            |slice: Slice| next.origin(slice) == Some(Origin::Hand) && slice.read(next.frames()).is_empty();
        let keys = self.key_frames().into_iter().map(shape);
        let keys: Vec<_> = keys.filter(|(slice, shape)| !shape.is_empty() || is_emptied(*slice)).collect();
        for [(first, from), (last, to)] in keys.array_windows() {
            let Some(morph) = Morph::between(from, to) else { continue };
            for index in first.index() + 1..last.index() {
                next.open(first.at(index));
                // It was drawn from another plane.
                if next.origin(next.slice()).is_none() && !Region::of(next.mask(), label).is_empty() {
                    continue;
                }
                let share = (index - first.index()) as f32 / (last.index() - first.index()) as f32;
                // It may be a key frame of another label.
                let origin = next.origin(next.slice()).filter(|_| !next.mask().is_empty()).unwrap_or(Origin::Filled);
                next.put(next.replaced(next.mask(), label, &morph.at(share)), origin);
                (next.details.edited, filled) = (true, filled + 1);
            }
        }
        self.history.commit(next);
        filled
    }
}
