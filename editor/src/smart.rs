//! Smart correction: what to ask a model about a click, and how much of its answer to take.

use std::sync::Arc;

use limn_imaging::{ImagePoint, Label, Logits, Mask, Prompt, Rect, Runs, Side, Size, Slice, Stroke};
use pathfinding::prelude::bfs_reach;

use crate::Document;
use limn_imaging::region::{Region, centres_between};

/// The exchange with the model since the last edit by hand.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Correction {
    pub slice: Slice,
    pub label: Label,
    pub prompt: Prompt,
    /// The model's last answer, if the label is exactly that.
    pub logits: Option<Logits>,
    /// The probability at which `logits` were cut.
    pub threshold: f32,
}

impl Correction {
    pub fn new(slice: Slice, label: Label, prompt: Prompt, logits: Option<Logits>) -> Arc<Self> {
        Arc::new(Self { slice, label, prompt, logits, threshold: 0.5 })
    }
}

/// A prompt as a model is given it: counted from the scan area's corner.
fn within(prompt: &Prompt, area: Rect) -> Prompt {
    let shift = |stroke: &Stroke| Stroke {
        side: stroke.side,
        points: stroke.points.iter().map(|&point| area.to_inner(point)).collect(),
    };
    Prompt { size: area.size, strokes: prompt.strokes.iter().map(shift).collect() }
}

/// The mask of the whole image, for logits over its scan area.
pub(crate) fn prompted_mask(logits: &Logits, prompt: &Prompt, area: Rect) -> Mask {
    logits.to_prompted_mask(&within(prompt, area)).placed(area, prompt.size)
}

/// The cells of a coarse grid over the image in which the user has worked by hand.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pins(pub Mask);

const GRID_SIDE: u32 = 256;
/// How many cells from a stroke the model may change work done by hand.
const REACH: u32 = GRID_SIDE / 8;
/// How many cells beyond the changed ones are taken too, so that the seam falls where old and new agree.
const SEAM: u32 = 2;

impl Pins {
    pub fn new(image: Size) -> Self {
        Self(Mask::empty(Size::new(image.width.min(GRID_SIDE), image.height.min(GRID_SIDE))))
    }

    pub fn can_be(runs: &Runs) -> bool {
        runs.are_valid() && runs.size.width.max(runs.size.height) <= GRID_SIDE
    }

    pub fn add_differences(&mut self, old: &Mask, new: &Mask) {
        let (size, grid) = (old.size(), self.0.size());
        let mut cells = Region::empty(grid);
        let cell = |pixel: u32, pixels: u32, cells: u32| ((pixel as f32 + 0.5) * cells as f32 / pixels as f32) as u32;
        const SIDE: usize = limn_imaging::TILE_SIDE as usize;
        for position in old.changed_tiles(new) {
            let (left, top, _) = old.tile_bounds(position);
            let [old, new] = [old, new].map(|mask| mask.tile(position).map_or(&[0; SIDE * SIDE], |tile| &**tile));
            for (y, (old, new)) in (top..).zip(old.chunks(SIDE).zip(new.chunks(SIDE))) {
                let differs = |&x: &usize| old[x] != new[x];
                if let (Some(first), Some(last)) = ((0..SIDE).find(differs), (0..SIDE).rfind(differs)) {
                    let [first, last] = [first, last].map(|x| cell(left + x as u32, size.width, grid.width));
                    cells.insert(cell(y, size.height, grid.height), first..last + 1);
                }
            }
        }
        cells.to_runs(1).paint(&mut self.0, |cells, pinned| cells.fill(pinned));
    }
}

/// What a model needs in order to act on the user's oldest unanswered stroke.
pub struct Question {
    /// Both of these are over the scan area alone.
    pub prompt: Prompt,
    pub previous: Logits,
    /// The prompt on the whole image.
    pub(crate) strokes: Prompt,
    pub(crate) label: Label,
    pub(crate) revision: u64,
    /// Whether `previous` is the model's own last answer, so that there is no work by hand to protect.
    whole: bool,
}

impl Question {
    pub(crate) fn new(document: &Document, revision: u64, label: Label, stroke: Stroke, grid: Size) -> Self {
        let correction = document.correction().filter(|correction| correction.label == label);
        let mut prompt = correction.map_or_else(|| Prompt::new(document.mask().size()), |last| last.prompt.clone());
        prompt.strokes.push(stroke);
        let uncut = correction.filter(|last| last.threshold == 0.5);
        let logits = uncut.and_then(|last| last.logits.clone()).filter(|logits| logits.grid() == grid);
        let whole = logits.is_some();
        let area = document.scan_area();
        let previous = logits.unwrap_or_else(|| Logits::from_mask(&document.mask().cropped(area), label, grid));
        Self { prompt: within(&prompt, area), strokes: prompt, previous, label, revision, whole }
    }

    pub(crate) fn settle(self, document: &Document, logits: Logits) -> Document {
        let Self { strokes: prompt, label, whole, .. } = self;
        let proposed = prompted_mask(&logits, &prompt, document.scan_area());
        let stroke = prompt.strokes.last().expect("a question has a stroke");
        let mut shape = Region::of(&proposed, 1);
        let mut pins = document.pins();
        if !whole {
            let cells = answered_cells(document, label, stroke, &proposed);
            cells.to_runs(0).paint(&mut pins.0, |cells, free| cells.fill(free));
            let open = enlarged(&cells.to_runs(1), prompt.size);
            let mut current = Region::of(document.mask(), label);
            shape = match stroke.side {
                Side::Include => {
                    current.add(&shape.without(&open.complement()));
                    current
                }
                Side::Exclude => current.without(&open.without(&shape)),
            };
        }
        let mut mask = document.replaced(document.mask(), label, &shape);
        // The model takes nothing from other labels, except the very pixels that the user pointed at.
        let mut pointed = Region::empty(prompt.size);
        for (x, y) in stroke.points.iter().filter_map(|&point| prompt.size.pixel_at(point)) {
            pointed.insert(y, x..x + 1);
        }
        mask = document.painted(&mask, label, stroke.side, &pointed);

        let mut next = document.edited(mask);
        next.set_pins(pins);
        next.details.correction = Some(Correction::new(document.slice(), label, prompt, whole.then_some(logits)));
        next
    }
}

/// The cells in which a proposal answers the stroke: those that change the way that it asks, and join up with it
/// without crossing distant work by hand.
fn answered_cells(document: &Document, label: Label, stroke: &Stroke, proposed: &Mask) -> Region {
    let (size, pins) = (proposed.size(), &document.pins().0);
    let grid = pins.size();
    let mut stroked = Region::empty(grid);
    let traced = Prompt { size, strokes: vec![stroke.clone()] }.trace(grid);
    traced.iter().filter_map(|&(_, point)| grid.pixel_at(point)).for_each(|(x, y)| stroked.insert(y, x..x + 1));
    let protected = Region::of(pins, 1).grown(SEAM).without(&stroked.grown(REACH));

    let (barred, seeds) = (protected.to_runs(1).to_mask(), stroked.grown(SEAM).to_runs(1).to_mask());
    let wanted = stroke.side == Side::Include;
    let passable = |&(x, y): &(u32, u32)| {
        let point = ImagePoint::centre_of(x, y).stretched(grid, size);
        size.pixel_at(point).filter(|_| document.scan_area().reaches(point, 0.0)).is_some_and(|(across, down)| {
            let (old, new) = (document.mask().get(across, down) == label, proposed.get(across, down) == 1);
            seeds.get(x, y) == 1 || (old != new && new == wanted && barred.get(x, y) == 0)
        })
    };
    let neighbours = |&(x, y): &(u32, u32)| {
        [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)].into_iter().filter(passable)
    };
    // A scribble may leave the image and come back, so the search starts from all of it at once.
    let starts: Vec<_> = traced.iter().filter_map(|&(_, point)| grid.pixel_at(point)).collect();
    let next = |cell: &Option<(u32, u32)>| match cell {
        None => starts.iter().copied().map(Some).collect::<Vec<_>>(),
        Some(cell) => neighbours(cell).map(Some).collect(),
    };
    let mut cells = Region::empty(grid);
    bfs_reach(None, next).flatten().for_each(|(x, y)| cells.insert(y, x..x + 1));
    cells.grown(SEAM).without(&protected)
}

/// The pixels of an image that lie in some cells of a grid over it.
fn enlarged(cells: &Runs, size: Size) -> Region {
    let mut region = Region::empty(size);
    for run in &cells.runs {
        let [from, to] = [(run.start, run.y), (run.end, run.y + 1)]
            .map(|(x, y)| ImagePoint::new(x as f32, y as f32).stretched(cells.size, size));
        for y in centres_between(from.y, to.y, size.height) {
            region.insert(y, centres_between(from.x, to.x, size.width));
        }
    }
    region
}
