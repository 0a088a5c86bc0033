//! The mask as pixels of the screen, so that the cost of drawing follows the viewport and not the image.

use std::ops::Range;

use limn_imaging::{BACKGROUND, ImagePoint, Label, Logits, Mask, TILE_SIDE, TilePosition, is_all};

use crate::{LabelStyle, ScreenPoint, View};

/// In CSS pixels: thin, so that the border which it marks can still be judged.
const OUTLINE_WIDTH: f32 = 1.5;

/// Pixels that are coloured at once where they are alike, as most are.
const BLOCK: usize = 32;

/// All that decides how the mask looks.
#[derive(Clone, PartialEq)]
pub struct Overlay {
    pub mask: Mask,
    pub labels: Vec<LabelStyle>,
    pub view: View,
    /// The canvas, in device pixels.
    pub width: u32,
    pub height: u32,
    /// Device pixels per CSS pixel.
    pub density: f32,
    /// The opacity of the inside, from 0 to 1.
    pub tint: f32,
}

/// A rectangle of device pixels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    pub across: Range<u32>,
    pub down: Range<u32>,
}

impl Overlay {
    /// The part of the canvas that looks different from `drawn`, if any does.
    pub fn stale_patch(&self, drawn: Option<&Self>) -> Option<Patch> {
        let frame = |overlay: &Self| {
            (overlay.view, overlay.width, overlay.height, overlay.density, overlay.tint, overlay.mask.size())
        };
        let patch = match drawn.filter(|drawn| frame(drawn) == frame(self) && drawn.labels == self.labels) {
            None => Patch { across: 0..self.width, down: 0..self.height },
            Some(drawn) => self.patch_over(drawn.mask.changed_tiles(&self.mask))?,
        };
        (!patch.across.is_empty() && !patch.down.is_empty()).then_some(patch)
    }

    /// The part of the canvas outside which nothing is drawn.
    pub fn painted_patch(&self) -> Option<Patch> {
        self.patch_over(self.mask.tile_positions().filter(|&position| self.mask.tile(position).is_some()))
    }

    /// Red, green, blue and straight alpha for each pixel of the patch, row by row.
    pub fn render(&self, patch: &Patch) -> Vec<[u8; 4]> {
        let mut colours = [[[0; 4]; 256]; 2];
        for label in self.labels.iter().filter(|label| label.visible) {
            let [red, green, blue] = label.colour;
            colours[0][usize::from(label.value)] = [red, green, blue, (self.tint * 255.0) as u8];
            colours[1][usize::from(label.value)] = [red, green, blue, 255];
        }
        let (margin, width) = (self.outline() as usize, patch.across.len());
        let stride = width + 2 * margin;
        let labels = self.sample(patch);
        let (mut pixels, mut differences) = (vec![[0; 4]; width * patch.down.len()], vec![0; width]);
        for (y, row) in pixels.chunks_mut(width).enumerate() {
            let from = |right: usize, below: usize| &labels[(y + below) * stride + right..][..width];
            // The corners count too, or the outline would break into beads on a slope.
            let (here, far) = (from(margin, margin), 2 * margin);
            let around =
                [(0, 0), (margin, 0), (far, 0), (0, margin), (far, margin), (0, far), (margin, far), (far, far)];
            // Each neighbour in a pass of its own, which compiles to vector instructions.
            differences.fill(0);
            for (right, below) in around {
                let pairs = here.iter().zip(from(right, below));
                differences.iter_mut().zip(pairs).for_each(|(difference, (label, near))| *difference |= label ^ near);
            }
            for (row, (here, differences)) in
                row.chunks_mut(BLOCK).zip(here.chunks(BLOCK).zip(differences.chunks(BLOCK)))
            {
                if is_all(differences, 0) && is_all(here, here[0]) {
                    row.fill(colours[0][usize::from(here[0])]);
                    continue;
                }
                for (pixel, (&label, &difference)) in row.iter_mut().zip(here.iter().zip(differences)) {
                    *pixel = colours[usize::from(difference != 0)][usize::from(label)];
                }
            }
        }
        pixels
    }

    /// The label under each pixel of the patch, and of a margin as wide as the outline around it.
    fn sample(&self, patch: &Patch) -> Vec<Label> {
        let (size, margin) = (self.mask.size(), self.outline() as i32);
        let places = |range: &Range<u32>| {
            let centres = (range.start as i32 - margin..range.end as i32 + margin).map(|pixel| pixel as f32 + 0.5);
            centres.map(|centre| self.view.to_image(ScreenPoint::new(centre / self.density, centre / self.density)))
        };
        let inside = |place: f32, count: u32| (0.0..count as f32).contains(&place).then_some(place as u32);
        let columns: Vec<Option<u32>> = places(&patch.across).map(|point| inside(point.x, size.width)).collect();
        let tile_of = |x: &Option<u32>| x.map(|x| x / TILE_SIDE);
        let groups: Vec<&[Option<u32>]> = columns.chunk_by(|a, b| tile_of(a) == tile_of(b)).collect();

        let mut labels = Vec::with_capacity(columns.len() * (patch.down.len() + 2 * margin as usize));
        for y in places(&patch.down).map(|point| inside(point.y, size.height)) {
            for group in &groups {
                let position = tile_of(&group[0]).zip(tile_of(&y)).map(|(column, row)| TilePosition { column, row });
                match position.and_then(|position| self.mask.tile(position)).zip(y) {
                    None => labels.resize(labels.len() + group.len(), BACKGROUND),
                    Some((tile, y)) => match &tile[(y % TILE_SIDE * TILE_SIDE) as usize..][..TILE_SIDE as usize] {
                        row if is_all(row, row[0]) => labels.resize(labels.len() + group.len(), row[0]),
                        row => labels.extend(group.iter().map(|x| row[(x.unwrap_or(0) % TILE_SIDE) as usize])),
                    },
                }
            }
        }
        labels
    }

    fn outline(&self) -> u32 {
        (OUTLINE_WIDTH * self.density).round().max(1.0) as u32
    }

    fn patch_over(&self, tiles: impl Iterator<Item = TilePosition>) -> Option<Patch> {
        let boxes = tiles.map(|tile| [tile.column, tile.row, tile.column + 1, tile.row + 1]);
        let [left, top, right, bottom] =
            boxes.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
        let [from, to] = [(left, top), (right, bottom)].map(|(column, row)| {
            self.view.to_screen(ImagePoint::new((column * TILE_SIDE) as f32, (row * TILE_SIDE) as f32))
        });
        let margin = self.outline() as f32 + 1.0;
        let span = |from: f32, to: f32, count: u32| {
            ((from * self.density - margin) as u32).min(count)..((to * self.density + margin) as u32).min(count)
        };
        Some(Patch { across: span(from.x, to.x, self.width), down: span(from.y, to.y, self.height) })
    }
}

impl Patch {
    pub fn overlap(&self, other: &Self) -> Option<Self> {
        let shared =
            |a: &Range<u32>, b: &Range<u32>| Some(a.start.max(b.start)..a.end.min(b.end)).filter(|r| !r.is_empty());
        Some(Self { across: shared(&self.across, &other.across)?, down: shared(&self.down, &other.down)? })
    }
}

/// Where a mask differs from a reference, as a mask of [`difference_labels`].
pub fn difference(mask: &Mask, reference: &Mask) -> Mask {
    let mut difference = Mask::empty(mask.size());
    for position in mask.changed_tiles(reference) {
        const SIDE: usize = TILE_SIDE as usize;
        let [own, other] = [mask, reference].map(|mask| mask.tile(position).map_or(&[0; SIDE * SIDE], |tile| &**tile));
        let tile = std::array::from_fn(|at| u8::from(own[at] != other[at]) << u8::from(own[at] == BACKGROUND));
        difference.replace_tile(position, Some(tile.into()));
    }
    difference
}

pub fn difference_labels() -> [LabelStyle; 2] {
    let styles = [(1, "Not in the reference", [230, 159, 0]), (2, "Only in the reference", [204, 121, 167])];
    styles.map(|(value, name, colour)| LabelStyle { name: name.into(), colour, ..LabelStyle::new(value) })
}

/// A picture on the logits' grid that glows where the model is torn between inside and outside.
pub fn uncertainty(logits: &Logits) -> Vec<[u8; 4]> {
    let glow = |logit: &f32| {
        let probability = 1.0 / (1.0 + (-logit).exp());
        [255, 176, 32, (4.0 * probability * (1.0 - probability) * 200.0) as u8]
    };
    logits.planes()[0].iter().map(glow).collect()
}
