use std::collections::VecDeque;

use limn_imaging::{Slice, Tile, TilePosition};

use crate::Document;
use crate::document::Details;

/// The oldest steps are forgotten once the history holds this much.
const MEMORY_CAP: usize = 128 << 20;

/// What differs between two documents. Applying it turns it into its own inverse.
struct Edit {
    /// Each with its frame.
    tiles: Vec<(usize, TilePosition, Option<Tile>)>,
    details: Details,
    /// Where it was made, so that undoing it can be seen.
    slice: Slice,
}

impl Edit {
    fn between(old: &Document, new: Document) -> Option<Self> {
        let frames = old.frames.iter().zip(&new.frames).enumerate();
        let changes = frames.flat_map(|(frame, (old, new))| {
            old.changed_tiles(new).map(move |position| (frame, position, new.tile(position).cloned()))
        });
        let tiles: Vec<_> = changes.collect();
        let slice = old.slice();
        (!tiles.is_empty() || old.details != new.details).then_some(Self { tiles, details: new.details, slice })
    }

    fn apply(mut self, document: &mut Document) -> Self {
        for (frame, position, tile) in &mut self.tiles {
            *tile = document.frames[*frame].replace_tile(*position, tile.take());
        }
        self.tiles.reverse();
        std::mem::swap(&mut self.details, &mut document.details);
        document.open(self.slice);
        self
    }

    fn bytes(&self) -> usize {
        let logits = self.details.correction.iter().filter_map(|correction| correction.logits.as_ref());
        let scores: usize = logits.flat_map(|logits| logits.planes()).map(|plane| size_of_val(&plane[..])).sum();
        let tiles: usize = self.tiles.iter().filter_map(|(.., tile)| tile.as_deref()).map(size_of_val).sum();
        // The rest is an allowance for the labels and pins.
        scores + tiles + size_of_val(&self.tiles[..]) + (16 << 10)
    }
}

/// A document that can only change by steps that can be undone.
pub(crate) struct History {
    document: Document,
    /// Each with its size in bytes.
    undo: VecDeque<(Edit, usize)>,
    redo: Vec<Edit>,
    revision: u64,
    /// The run that the latest step is a part of.
    run: Option<u64>,
}

impl History {
    pub fn new(document: Document) -> Self {
        Self { document, undo: VecDeque::new(), redo: Vec::new(), revision: 0, run: None }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    /// Makes `next` the document in one step, unless it is the same.
    pub fn commit(&mut self, next: Document) {
        if let Some(edit) = Edit::between(&self.document, next) {
            self.redo.clear();
            self.advance(edit);
        }
    }

    /// As [`History::commit`], but unbroken commits of one `run` are undone together.
    pub fn commit_in_run(&mut self, next: Document, run: u64) {
        let Some(edit) = Edit::between(&self.document, next) else { return };
        let mut inverse = edit.apply(&mut self.document);
        let continues = self.run == Some(run);
        if let Some((earlier, _)) = self.undo.pop_back_if(|_| continues) {
            inverse.tiles.extend(earlier.tiles);
            (inverse.details, inverse.slice) = (earlier.details, earlier.slice);
        }
        self.redo.clear();
        self.record(inverse);
        self.run = Some(run);
    }

    /// Turns to another slice, which changes nothing.
    pub fn open(&mut self, slice: Slice) {
        self.document.open(slice);
    }

    /// Makes the present the earliest state that undo can reach.
    pub fn forget(&mut self) {
        self.undo.clear();
    }

    pub fn undo(&mut self) {
        if let Some((edit, _)) = self.undo.pop_back() {
            self.redo.push(edit.apply(&mut self.document));
            (self.revision, self.run) = (self.revision + 1, None);
        }
    }

    pub fn redo(&mut self) {
        if let Some(edit) = self.redo.pop() {
            self.advance(edit);
        }
    }

    fn advance(&mut self, edit: Edit) {
        let inverse = edit.apply(&mut self.document);
        self.record(inverse);
    }

    fn record(&mut self, inverse: Edit) {
        let bytes = inverse.bytes();
        self.undo.push_back((inverse, bytes));
        (self.revision, self.run) = (self.revision + 1, None);
        while self.undo.len() > 1 && self.undo.iter().map(|(_, bytes)| bytes).sum::<usize>() > MEMORY_CAP {
            self.undo.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use limn_imaging::{Layout, Mask, Rect, Size};

    use super::*;

    #[test]
    fn the_oldest_steps_go_once_the_cap_is_reached() {
        let size = Size::square(2048);
        let mut history = History::new(Document::new(&Layout::still(size), Rect::whole(size)));
        for label in 1..=40 {
            history.commit(history.document().edited(Mask::from_fn(size, |_, _| label)));
        }
        assert_eq!(history.undo.len(), MEMORY_CAP / size.area() - 1);
        history.undo();
        assert_eq!(history.document().mask().get(0, 0), 39);
    }
}
