//! Gathers segments from any format, and gives each a label.

use limn_imaging::{BACKGROUND, Label, Layout, Mask, Run, Runs, Size};

use super::{Imported, MaskError, Segment};

/// What tells a segment from the others. Those of different files are kept apart by `file`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    pub file: usize,
    /// The label that it would like.
    pub number: i64,
    pub name: Option<String>,
    pub colour: Option<[u8; 3]>,
}

/// Runs with their frames. They may be in any order, and overlap.
type Placed = Vec<(u32, Run)>;

/// Segments as they are gathered.
pub struct Canvas<'a> {
    pub layout: &'a Layout,
    segments: Vec<(Identity, Placed)>,
    pub covered: Vec<bool>,
}

impl<'a> Canvas<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self { layout, segments: Vec::new(), covered: vec![false; layout.frames as usize] }
    }

    /// Where a segment's runs go. They must be on the image.
    pub fn segment(&mut self, identity: Identity) -> Result<&mut Placed, MaskError> {
        let index = self.segments.iter().position(|(known, _)| *known == identity).unwrap_or(self.segments.len());
        if index == self.segments.len() {
            self.segments.push((identity, Vec::new()));
        }
        if index >= Label::MAX.into() { Err(MaskError::TooManySegments) } else { Ok(&mut self.segments[index].1) }
    }

    /// Checks that a flat mask fits a frame, and notes that frame as covered.
    pub fn cover(&mut self, size: Size, frame: u32) -> Result<(), MaskError> {
        if size != self.layout.size {
            return Err(MaskError::Size { mask: size, image: self.layout.size });
        }
        let frames = self.layout.frames;
        *self.covered.get_mut(frame as usize).ok_or(MaskError::NoSuchFrame { frame, frames })? = true;
        Ok(())
    }

    pub fn finish(mut self) -> Imported {
        self.segments.sort_by(|(a, _), (b, _)| a.cmp(b));
        let mut free = [true; 256];
        free[usize::from(BACKGROUND)] = false;
        let mut claim = |value: &Label| std::mem::take(&mut free[usize::from(*value)]);
        let wishes = self.segments.iter().map(|(identity, _)| Label::try_from(identity.number).ok().filter(&mut claim));
        let wishes: Vec<Option<Label>> = wishes.collect();

        let size = self.layout.size;
        let segment = |((Identity { name, colour, .. }, mut runs), wish): ((Identity, Placed), Option<Label>)| {
            let value =
                wish.or_else(|| (1..=Label::MAX).find(&mut claim)).expect("there are no more segments than labels");
            let mut masks = vec![Mask::empty(size); self.covered.len()];
            runs.sort_unstable_by_key(|(frame, run)| (*frame, run.y));
            for frame in runs.chunk_by(|a, b| a.0 == b.0) {
                let runs = Runs { size, runs: frame.iter().map(|(_, run)| *run).collect() };
                runs.paint(&mut masks[frame[0].0 as usize], |pixels, _| pixels.fill(value));
            }
            Segment { value, name, colour, masks }
        };
        let segments: Vec<Segment> = self.segments.into_iter().zip(wishes).map(segment).collect();
        let mut imported = Imported { segments, overlap: false, covered: self.covered, size };
        let apart: usize = imported.segments.iter().flat_map(|segment| &segment.masks).map(Mask::area).sum();
        imported.overlap = imported.combined(|_| true).iter().map(Mask::area).sum::<usize>() < apart;
        imported
    }
}
