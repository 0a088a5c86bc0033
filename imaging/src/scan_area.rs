//! Finds the scan within a picture of a scanner's whole screen.
//!
//! Tissue has speckle all over. A screen's panels are flat, and its text is thin.

use std::ops::Range;

use crate::region::{Island, Region};
use crate::{Image, Layout, Rect, Size};

/// How many cells lie along the picture's longer side.
const CELLS: u32 = 128;
/// Shades this close are one, as far as JPEG is concerned.
const NOISE: u8 = 2;
/// Larger pictures are photographs, as no scanner's screen is larger than 4K.
const LARGEST_SCREEN: usize = 4096 * 2304;

/// The part of a case that a model should see: where the file says that the scan is, or else where it is found to be.
pub fn choose(layout: &Layout, frame: &Image) -> Rect {
    let could_be_screen = !layout.is_volume() && !layout.hounsfield;
    layout.scan_area.or_else(|| could_be_screen.then(|| detect(frame)).flatten()).unwrap_or(Rect::whole(layout.size))
}

/// `None` where the picture is not a screen, but a scan alone or anything else.
pub fn detect(image: &Image) -> Option<Rect> {
    let size = image.size();
    if size.area() > LARGEST_SCREEN || size.width.min(size.height) < CELLS {
        return None;
    }
    let shade = |&[red, green, blue]: &[u8; 3]| red.max(green).max(blue);
    let (ground, ground_share) = commonest(image.pixels().iter().step_by(61).map(shade));
    if ground_share < 0.1 {
        return None;
    }
    let shades = Shades { size, values: image.pixels().iter().map(shade).collect() };
    let side = (size.width.max(size.height) / CELLS).max(4);
    let mut speckled = Region::empty(Size::new(size.width / side, size.height / side));
    for (column, row) in (0..size.height / side).flat_map(|row| (0..size.width / side).map(move |x| (x, row))) {
        if commonest(shades.over(column * side..(column + 1) * side, row * side..(row + 1) * side)).1 < 0.55 {
            speckled.insert(row, column..column + 1);
        }
    }
    let cells = speckled.shrunk(2).grown(2).islands().into_iter().max_by_key(Island::area)?.bounds();
    let inner = |cells: Range<u32>| (cells.start + 1) * side..(cells.end - 1) * side;
    let scan = shades.grown(Rect::spanning(inner(cells.across()), inner(cells.down()))?, ground);

    let share = scan.size.area() as f32 / size.area() as f32;
    let around = || {
        let (above, below) = (0..scan.top, scan.down().end..size.height);
        let (left, right) = (0..scan.left, scan.across().end..size.width);
        let parts = [(0..size.width, above), (0..size.width, below), (left, scan.down()), (right, scan.down())];
        parts.into_iter().flat_map(|(across, down)| shades.over(across, down))
    };
    let margins = [scan.left, size.width - scan.across().end, scan.top, size.height - scan.down().end];
    let framed_sides = margins.into_iter().filter(|&margin| margin > 2 * side).count();
    let marks = around().filter(|shade| shade.abs_diff(ground) > 96).count() as f32 / size.area() as f32;
    let is_screen = framed_sides >= 2 && marks > 0.001 || framed_sides >= 3 && share < 0.4;
    (is_screen && (0.05..0.9).contains(&share) && commonest(around()).1 > 0.3).then_some(scan)
}

struct Shades {
    size: Size,
    values: Vec<u8>,
}

impl Shades {
    fn over(&self, across: Range<u32>, down: Range<u32>) -> impl Iterator<Item = u8> {
        down.flat_map(move |y| {
            let row = &self.values[y as usize * self.size.width as usize..];
            row[across.start as usize..across.end as usize].iter().copied()
        })
    }

    /// Moves each side out, line by line, for as long as there is some echo. That takes in the dark depths of a scan.
    fn grown(&self, start: Rect, ground: u8) -> Rect {
        let echoes = |across: Range<u32>, down: Range<u32>| {
            let line = || self.over(across.clone(), down.clone());
            let (shade, flat_share) = commonest(line());
            let faint = line().filter(|shade| (1..48).contains(&shade.abs_diff(ground))).count();
            flat_share < 0.6 || shade.abs_diff(ground) < 8 && faint * 4 > across.len() * down.len()
        };
        let (mut across, mut down) = (start.across(), start.down());
        loop {
            let before = (across.clone(), down.clone());
            down.start -= u32::from(down.start > 0 && echoes(across.clone(), down.start - 1..down.start));
            down.end += u32::from(down.end < self.size.height && echoes(across.clone(), down.end..down.end + 1));
            across.start -= u32::from(across.start > 0 && echoes(across.start - 1..across.start, down.clone()));
            across.end += u32::from(across.end < self.size.width && echoes(across.end..across.end + 1, down.clone()));
            if before == (across.clone(), down.clone()) {
                return Rect::spanning(across, down).expect("it only grew");
            }
        }
    }
}

/// The shade that most are, give or take noise, and the share of them that are.
fn commonest(shades: impl Iterator<Item = u8>) -> (u8, f32) {
    let mut counts = [0u32; 256];
    shades.for_each(|shade| counts[usize::from(shade)] += 1);
    let (shade, _) = (0..=u8::MAX).zip(counts).max_by_key(|&(_, count)| count).expect("there are shades");
    let near = &counts[usize::from(shade.saturating_sub(NOISE / 2))..=usize::from(shade.saturating_add(NOISE / 2))];
    (shade, near.iter().sum::<u32>() as f32 / counts.iter().sum::<u32>().max(1) as f32)
}
