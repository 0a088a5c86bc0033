//! A mask as connected parts, and each part as one polygon.
//!
//! LabelMe and YOLO fill a polygon and the pixels that its sides pass through, and know no holes. So the polygon runs
//! through the centres of the border's pixels, level, upright or at 45°, and reaches each hole by a cut that lies within
//! the part.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use limn_imaging::Mask;
use limn_imaging::region::{Island, Region};

use super::LabelStyle;

type Pixel = [i32; 2];

pub struct Part<'a> {
    pub label: &'a LabelStyle,
    /// Counted from 0.
    pub category: usize,
    pub island: Island,
}

pub fn parts<'a>(mask: &Mask, labels: &'a [LabelStyle], categories: &[usize]) -> Vec<Part<'a>> {
    let of_label = |(label, &category): (&'a LabelStyle, &usize)| {
        Region::of(mask, label.value).islands().into_iter().map(move |island| Part { label, category, island })
    };
    labels.iter().zip(categories).flat_map(of_label).collect()
}

/// A side of a pixel that faces out of the island, and the way along it that keeps the island on the right.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Edge {
    pixel: Pixel,
    heading: [i32; 2],
}

const ALONG_TOP: [i32; 2] = [1, 0];
const ALONG_BOTTOM: [i32; 2] = [-1, 0];

impl Edge {
    fn next(self, island: &Island) -> Self {
        let ([x, y], [dx, dy]) = (self.pixel, self.heading);
        let (ahead, ahead_left) = ([x + dx, y + dy], [x + dx + dy, y + dy - dx]);
        match (span_at(island, ahead), span_at(island, ahead_left)) {
            (None, _) => Self { pixel: self.pixel, heading: [-dy, dx] },
            (Some(_), None) => Self { pixel: ahead, heading: self.heading },
            (Some(_), Some(_)) => Self { pixel: ahead_left, heading: [dy, -dx] },
        }
    }

    /// The whole border that this edge is on.
    fn border(self, island: &Island) -> Vec<Self> {
        std::iter::successors(Some(self), |edge| Some(edge.next(island)).filter(|next| *next != self)).collect()
    }
}

fn span_at(island: &Island, [x, y]: Pixel) -> Option<&Range<u32>> {
    let (x, y) = (u32::try_from(x).ok()?, u32::try_from(y).ok()?);
    let next = island.spans().partition_point(|(row, span)| (*row, span.end) <= (y, x));
    island.spans().get(next).filter(|(row, span)| *row == y && span.contains(&x)).map(|(_, span)| span)
}

/// The outer border, and then each hole's, which begins above its first pixel.
fn borders(island: &Island) -> Vec<Vec<Edge>> {
    let (top, first) = &island.spans()[0];
    let mut borders = vec![Edge { pixel: [first.start as i32, *top as i32], heading: ALONG_TOP }.border(island)];
    let bottoms = |border: &[Edge]| {
        border.iter().filter(|edge| edge.heading == ALONG_BOTTOM).map(|edge| edge.pixel).collect::<Vec<_>>()
    };
    let mut seen: HashSet<Pixel> = bottoms(&borders[0]).into_iter().collect();
    for (y, span) in island.spans() {
        let (mut x, y) = (span.start as i32, *y as i32);
        while x < span.end as i32 {
            let below = span_at(island, [x, y + 1]);
            if below.is_none() && !seen.contains(&[x, y]) {
                let hole = Edge { pixel: [x, y], heading: ALONG_BOTTOM }.border(island);
                seen.extend(bottoms(&hole));
                borders.push(hole);
            }
            x = below.map_or(x + 1, |below| below.end as i32);
        }
    }
    borders
}

/// Pixels, of which there are at least three, though they may be the same.
pub fn polygon(island: &Island) -> Vec<Pixel> {
    let borders = borders(island);
    // Straight up from a hole lies the outer border, or that of a hole which begins higher.
    let cut = |hole: &Vec<Edge>| {
        let [x, y] = hole[0].pixel;
        [x, (0..=y).rev().find(|y| span_at(island, [x, y - 1]).is_none()).unwrap_or(0)]
    };
    let holes: HashMap<Pixel, &Vec<Edge>> = borders[1..].iter().map(|hole| (cut(hole), hole)).collect();

    let (mut corners, mut waiting) = (Vec::new(), vec![(borders[0].iter(), None)]);
    while let Some((edges, way_back)) = waiting.last_mut() {
        if let Some(edge) = edges.next() {
            extend(&mut corners, edge.pixel);
            if let Some(hole) = holes.get(&edge.pixel).filter(|_| edge.heading == ALONG_TOP) {
                waiting.push((hole.iter(), Some([hole[0].pixel, edge.pixel])));
            }
        } else {
            way_back.iter().flatten().for_each(|&pixel| extend(&mut corners, pixel));
            waiting.pop();
        }
    }
    corners.resize(corners.len().max(3), corners[0]);
    corners
}

/// Each border along the pixels' own edges, for drawing.
pub fn outlines(island: &Island) -> Vec<Vec<[i32; 2]>> {
    let outline = |border: Vec<Edge>| {
        let mut corners = Vec::new();
        for Edge { pixel: [x, y], heading: [dx, dy] } in border {
            extend(&mut corners, [x + (1 - dx + dy) / 2, y + (1 - dx - dy) / 2]);
        }
        corners
    };
    borders(island).into_iter().map(outline).collect()
}

/// Adds a corner, or moves the last one if the line runs straight on.
fn extend(corners: &mut Vec<Pixel>, next: Pixel) {
    let way = |from: Pixel, to: Pixel| [0, 1].map(|axis| (to[axis] - from[axis]).signum());
    match &mut corners[..] {
        [.., last] if *last == next => {}
        [.., before, last] if way(*before, *last) == way(*last, next) => *last = next,
        _ => corners.push(next),
    }
}
