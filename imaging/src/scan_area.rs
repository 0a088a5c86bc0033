//! Finds the scan within a picture of a scanner's whole screen.
//!
//! Tissue varies gently all over. A screen's panels are flat, and its text has hard edges.

use std::ops::{Range, RangeInclusive};

use crate::region::{Island, Region};
use crate::{Image, Layout, Rect, Size};

/// How many cells lie along the picture's longer side.
const CELLS: u32 = 128;
/// Shades this close are one, as far as JPEG is concerned.
const NOISE: u8 = 2;
/// Neighbours this far apart are on the two sides of a drawn edge.
const HARD: u8 = 72;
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
    let ground = ground(image.pixels().iter().step_by(61).map(shade))?;
    let shades = Shades { size, values: image.pixels().iter().map(shade).collect() };
    let side = (size.width.max(size.height) / CELLS).max(4);
    let mut speckled = Region::empty(Size::new(size.width / side, size.height / side));
    for (column, row) in (0..size.height / side).flat_map(|row| (0..size.width / side).map(move |x| (x, row))) {
        let cell = || shades.over(column * side..(column + 1) * side, row * side..(row + 1) * side);
        let is_ground = cell().all(|shade| shade.abs_diff(ground) <= NOISE);
        if !is_ground && steps(cell(), 0..=0) < 0.7 && steps(cell(), HARD..=u8::MAX) < 0.1 {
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
    let is_screen = match framed_sides {
        3.. => marks > 0.001 || share < 0.4 && ground < 16,
        2 => marks > 0.001 && share < 0.6,
        _ => false,
    };
    (is_screen && (0.05..0.9).contains(&share) && steps(around(), 0..=NOISE) > 0.5).then_some(scan)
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
            let count = (across.len() * down.len()) as f32;
            let lit = line().filter(|shade| shade.abs_diff(ground) > NOISE).count() as f32 / count;
            lit > 0.12 && steps(line(), 0..=0) < 0.85 && steps(line(), HARD..=u8::MAX) < 0.05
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

/// The share of steps from one shade to the next that are of a size.
fn steps(mut shades: impl Iterator<Item = u8>, size: RangeInclusive<u8>) -> f32 {
    let (mut last, mut found, mut all) = (shades.next().unwrap_or_default(), 0, 0);
    for shade in shades {
        (found, all, last) = (found + u32::from(size.contains(&shade.abs_diff(last))), all + 1, shade);
    }
    found as f32 / all.max(1) as f32
}

/// A screen's background: a dark shade that a good part of the picture has, give or take noise.
fn ground(shades: impl Iterator<Item = u8>) -> Option<u8> {
    const LIGHTEST: u8 = 72;
    let mut counts = [0u32; 256];
    shades.for_each(|shade| counts[usize::from(shade)] += 1);
    let shade = (0..=LIGHTEST).max_by_key(|&shade| counts[usize::from(shade)])?;
    let near: u32 = counts[usize::from(shade.saturating_sub(1))..=usize::from(shade + 1)].iter().sum();
    (near * 12 > counts.iter().sum()).then_some(shade)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn speckle(x: u32, y: u32) -> u8 {
        60 + ((x / 2 * 7919 + y / 2 * y * 104_729 + x * y) % 41) as u8
    }

    #[test]
    fn a_scan_is_found_among_panels_and_text_and_is_left_whole_on_its_own() {
        let scan = Rect::spanning(130..530, 70..370).unwrap();
        let screen = Image::from_fn(Size::new(640, 480), |x, y| match (x, y) {
            _ if scan.across().contains(&x) && scan.down().contains(&y) => [speckle(x, y); 3],
            (_, ..40) => [30, 50, 90],
            (..100, _) if y % 16 < 10 && x % 5 < 2 => [255; 3],
            _ => [0; 3],
        });
        assert_eq!(detect(&screen), Some(scan));
        assert_eq!(detect(&screen.cropped(scan)), None);
    }

    #[test]
    fn a_mole_on_even_skin_is_no_scan() {
        let is_mole = |x: u32, y: u32| x.abs_diff(320).max(y.abs_diff(240)) < 90;
        let skin =
            Image::from_fn(
                Size::new(640, 480),
                |x, y| if is_mole(x, y) { [speckle(x, y); 3] } else { [190, 150, 130] },
            );
        assert_eq!(detect(&skin), None);
    }
}
