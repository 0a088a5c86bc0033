use std::sync::{Arc, OnceLock};

use crate::{Rect, Run, Runs, SampleCountError, Size};

pub type Label = u8;
pub const BACKGROUND: Label = 0;

pub const TILE_SIDE: u32 = 64;
const SIDE: usize = TILE_SIDE as usize;

/// A square of labels, row by row. Tiles are shared, so a copy of a mask or an undo step costs only what differs.
pub type Tile = Arc<[Label; SIDE * SIDE]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TilePosition {
    pub column: u32,
    pub row: u32,
}

/// One label per pixel, at the image's own resolution.
///
/// A tile of pure background is `None`, and the part of a tile past the image's edge is background, so equal masks
/// have equal tiles.
#[derive(Clone, PartialEq, Eq)]
pub struct Mask {
    size: Size,
    /// Shared too, so that a copy of a loop of masks costs nothing for the frames that stay as they are.
    tiles: Arc<Vec<Option<Tile>>>,
}

impl Mask {
    pub fn empty(size: Size) -> Self {
        let count = size.width.div_ceil(TILE_SIDE) as usize * size.height.div_ceil(TILE_SIDE) as usize;
        Self { size, tiles: Arc::new(vec![None; count]) }
    }

    /// `labels` runs row by row from the top.
    pub fn from_labels(size: Size, labels: &[Label]) -> Result<Self, SampleCountError> {
        SampleCountError::check(size, 1, labels.len())?;
        Ok(Self::from_fn(size, |x, y| labels[y as usize * size.width as usize + x as usize]))
    }

    pub fn from_fn(size: Size, mut label: impl FnMut(u32, u32) -> Label) -> Self {
        let mut mask = Self::empty(size);
        for position in mask.tile_positions() {
            mask.edit_tile(position, |left, y, row| {
                (left..).zip(row).for_each(|(x, pixel)| *pixel = label(x, y));
            });
        }
        mask
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn get(&self, x: u32, y: u32) -> Label {
        let tile = self.tile(TilePosition { column: x / TILE_SIDE, row: y / TILE_SIDE });
        tile.map_or(BACKGROUND, |tile| tile[(y % TILE_SIDE * TILE_SIDE + x % TILE_SIDE) as usize])
    }

    pub fn set(&mut self, x: u32, y: u32, label: Label) {
        assert!(x < self.size.width && y < self.size.height, "the pixel is on the image");
        let index = self.index(TilePosition { column: x / TILE_SIDE, row: y / TILE_SIDE });
        let slot = &mut Arc::make_mut(&mut self.tiles)[index];
        let tile = slot.get_or_insert_with(|| Arc::new([BACKGROUND; SIDE * SIDE]));
        Arc::make_mut(tile)[(y % TILE_SIDE * TILE_SIDE + x % TILE_SIDE) as usize] = label;
        slot.take_if(|tile| label == BACKGROUND && **tile == [BACKGROUND; SIDE * SIDE]);
    }

    pub fn is_empty(&self) -> bool {
        self.tiles.iter().all(Option::is_none)
    }

    /// How many pixels are not background.
    pub fn area(&self) -> usize {
        self.tiles.iter().flatten().map(|tile| tile.iter().filter(|&&label| label != BACKGROUND).count()).sum()
    }

    /// The part of the mask in `area`.
    pub fn cropped(&self, area: Rect) -> Self {
        self.shifted(-i64::from(area.left), -i64::from(area.top), area.size)
    }

    /// The inverse of [`Mask::cropped`]: a mask of `size` that has this one in `area`, and background around it.
    pub fn placed(&self, area: Rect, size: Size) -> Self {
        self.shifted(area.left.into(), area.top.into(), size)
    }

    fn shifted(&self, right: i64, down: i64, size: Size) -> Self {
        if (right, down, size) == (0, 0, self.size) {
            return self.clone();
        }
        let shift = |run: Run| {
            let [start, end] = [run.start, run.end].map(|x| (i64::from(x) + right).clamp(0, size.width.into()) as u32);
            let y = u32::try_from(i64::from(run.y) + down).ok()?;
            (y < size.height && start < end).then_some(Run { y, start, end, ..run })
        };
        Runs { size, runs: Runs::of(self).runs.into_iter().filter_map(shift).collect() }.to_mask()
    }

    pub(crate) fn mirrored(&self, across: bool, down: bool) -> Self {
        if !across && !down {
            return self.clone();
        }
        let (mut runs, Size { width, height }) = (Runs::of(self), self.size);
        for run in &mut runs.runs {
            if across {
                (run.start, run.end) = (width - run.end, width - run.start);
            }
            if down {
                run.y = height - 1 - run.y;
            }
        }
        runs.runs.sort_by_key(|run| (run.y, run.start));
        runs.to_mask()
    }

    /// Every label, row by row from the top.
    pub fn to_labels(&self) -> Vec<Label> {
        let mut labels = vec![BACKGROUND; self.size.area()];
        for position in self.tile_positions() {
            let Some(tile) = self.tile(position) else { continue };
            let (left, top, extent) = self.tile_bounds(position);
            for (y, row) in (top..top + extent.height).zip(tile.chunks(SIDE)) {
                let start = y as usize * self.size.width as usize + left as usize;
                labels[start..][..extent.width as usize].copy_from_slice(&row[..extent.width as usize]);
            }
        }
        labels
    }

    pub fn tile_positions(&self) -> impl Iterator<Item = TilePosition> + use<> {
        let (columns, rows) = (self.size.width.div_ceil(TILE_SIDE), self.size.height.div_ceil(TILE_SIDE));
        (0..rows).flat_map(move |row| (0..columns).map(move |column| TilePosition { column, row }))
    }

    /// Where it differs from another of its size. Shared tiles are told equal without being read.
    pub fn changed_tiles<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = TilePosition> + 'a {
        let count = if self == other { 0 } else { usize::MAX };
        self.tile_positions().take(count).filter(|&position| match (self.tile(position), other.tile(position)) {
            (Some(own), Some(other)) => !Arc::ptr_eq(own, other) && own != other,
            (own, other) => own.is_some() != other.is_some(),
        })
    }

    /// A tile's left and top, and how much of it lies on the image.
    pub fn tile_bounds(&self, position: TilePosition) -> (u32, u32, Size) {
        let (left, top) = (position.column * TILE_SIDE, position.row * TILE_SIDE);
        (left, top, Size::new((self.size.width - left).min(TILE_SIDE), (self.size.height - top).min(TILE_SIDE)))
    }

    pub fn tile(&self, position: TilePosition) -> Option<&Tile> {
        self.tiles[self.index(position)].as_ref()
    }

    /// Puts in a tile taken from the same place of a mask of this size, and returns the one that was there.
    pub fn replace_tile(&mut self, position: TilePosition, tile: Option<Tile>) -> Option<Tile> {
        let index = self.index(position);
        std::mem::replace(&mut Arc::make_mut(&mut self.tiles)[index], tile)
    }

    /// Calls `edit(left, y, labels)` for each of a tile's rows, cut off at the image's edge.
    pub fn edit_tile(&mut self, position: TilePosition, mut edit: impl FnMut(u32, u32, &mut [Label])) {
        let (left, top, extent) = self.tile_bounds(position);
        let mut tile = self.replace_tile(position, None).unwrap_or_else(|| Arc::new([BACKGROUND; SIDE * SIDE]));
        for (y, row) in (top..top + extent.height).zip(Arc::make_mut(&mut tile).chunks_mut(SIDE)) {
            edit(left, y, &mut row[..extent.width as usize]);
        }
        // Most of a large mask and of its history is tiles of one label, and one copy of each serves them all.
        static SOLID: [OnceLock<Tile>; 256] = [const { OnceLock::new() }; 256];
        let tile = match tile[0] {
            label if !is_all(&tile[..], label) => Some(tile),
            BACKGROUND => None,
            label => Some(SOLID[usize::from(label)].get_or_init(|| tile).clone()),
        };
        self.replace_tile(position, tile);
    }

    fn index(&self, position: TilePosition) -> usize {
        (position.row * self.size.width.div_ceil(TILE_SIDE) + position.column) as usize
    }
}

/// With no early exit, so that it compiles to vector instructions, as comparing slices does not in wasm.
#[inline]
pub fn is_all(labels: &[Label], wanted: Label) -> bool {
    labels.iter().fold(0, |differences, label| differences | (label ^ wanted)) == 0
}

impl std::fmt::Debug for Mask {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Mask({}, {} pixels set)", self.size, self.area())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_survive_tiling_at_a_ragged_size() {
        let size = Size::new(131, 70);
        let labels: Vec<Label> = (0..size.area()).map(|index| (index * 7 % 5) as Label).collect();
        let mask = Mask::from_labels(size, &labels).unwrap();
        assert_eq!(mask.to_labels(), labels);
        assert_eq!(mask.get(130, 69), labels[size.area() - 1]);
    }

    #[test]
    fn painting_then_erasing_gives_the_empty_mask_and_leaves_copies_alone() {
        let mut mask = Mask::empty(Size::square(100));
        mask.set(70, 3, 2);
        let painted = mask.clone();
        mask.set(70, 3, BACKGROUND);
        assert_eq!(mask, Mask::empty(Size::square(100)));
        assert_eq!((painted.get(70, 3), painted.area()), (2, 1));
    }
}
