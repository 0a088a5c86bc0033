use std::ops::Range;

use crate::{ImagePoint, Label, Mask, Rect, Run, Runs, Size};

/// A set of an image's pixels, held as each row's spans, so that work on it follows its height and not its area.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    size: Size,
    /// A row's spans are in order, and do not touch.
    rows: Vec<Vec<Range<u32>>>,
}

impl Region {
    pub fn empty(size: Size) -> Self {
        Self { size, rows: vec![Vec::new(); size.height as usize] }
    }

    pub fn of(mask: &Mask, label: Label) -> Self {
        let mut region = Self::empty(mask.size());
        for run in Runs::of(mask).runs.into_iter().filter(|run| run.label == label) {
            region.rows[run.y as usize].push(run.start..run.end);
        }
        region
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn is_empty(&self) -> bool {
        self.rows.iter().all(Vec::is_empty)
    }

    pub fn to_runs(&self, label: Label) -> Runs {
        let runs = self.spans().map(|(y, span)| Run { y, start: span.start, end: span.end, label });
        Runs { size: self.size, runs: runs.collect() }
    }

    /// All that a round brush covers on its way between two points, on pixels that are `aspect` times as tall as
    /// wide. However small, it leaves no gap.
    pub fn stroke(size: Size, from: ImagePoint, to: ImagePoint, radius: f32, aspect: f32) -> Self {
        let mut region = Self::ellipse(size, to, radius, radius / aspect);
        region.add(&Self::ellipse(size, from, radius, radius / aspect));
        let (across, down) = (to.x - from.x, (to.y - from.y) * aspect);
        let length = across.hypot(down);
        if length > 0.0 {
            let (dx, dy) = (down * radius / length, -across * radius / length / aspect);
            let beside = |point: ImagePoint, side: f32| ImagePoint::new(point.x + side * dx, point.y + side * dy);
            region
                .add(&Self::polygon(size, &[beside(from, 1.0), beside(to, 1.0), beside(to, -1.0), beside(from, -1.0)]));
        }
        if let Some((x, y)) = size.pixel_at(to) {
            region.insert(y, x..x + 1);
        }
        region
    }

    pub fn ellipse(size: Size, centre: ImagePoint, across: f32, down: f32) -> Self {
        let mut region = Self::empty(size);
        for y in centres_between(centre.y - down, centre.y + down, size.height) {
            let half = across * (1.0 - ((y as f32 + 0.5 - centre.y) / down).powi(2)).max(0.0).sqrt();
            region.insert(y, centres_between(centre.x - half, centre.x + half, size.width));
        }
        region
    }

    /// By the non-zero rule, so that a lasso which overshoots its start leaves no hole.
    pub fn polygon(size: Size, corners: &[ImagePoint]) -> Self {
        Self::wound(size, corners, |turns| turns != 0)
    }

    /// The pixels that a polygon winds round a number of times that `is_inside` accepts.
    pub fn wound(size: Size, corners: &[ImagePoint], is_inside: fn(i32) -> bool) -> Self {
        let mut crossings = Vec::new();
        for (a, b) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            for y in centres_between(a.y.min(b.y), a.y.max(b.y), size.height) {
                let x = a.x + (y as f32 + 0.5 - a.y) / (b.y - a.y) * (b.x - a.x);
                crossings.push((y, x, if b.y > a.y { 1 } else { -1 }));
            }
        }
        crossings.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (mut region, mut winding) = (Self::empty(size), 0);
        for (&(y, left, turn), &(_, right, _)) in crossings.iter().zip(crossings.iter().skip(1)) {
            winding += turn;
            if is_inside(winding) {
                region.insert(y, centres_between(left, right, size.width));
            }
        }
        region
    }

    pub fn add(&mut self, other: &Self) {
        other.spans().for_each(|(y, span)| self.insert(y, span));
    }

    pub fn insert(&mut self, y: u32, span: Range<u32>) {
        if span.is_empty() {
            return;
        }
        let row = &mut self.rows[y as usize];
        let first = row.partition_point(|other| other.end < span.start);
        let past = row.partition_point(|other| other.start <= span.end);
        if first == past {
            row.insert(first, span);
        } else {
            row[first] = span.start.min(row[first].start)..span.end.max(row[past - 1].end);
            row.drain(first + 1..past);
        }
    }

    pub fn complement(&self) -> Self {
        let gaps = |row: &Vec<Range<u32>>| {
            let starts = [0].into_iter().chain(row.iter().map(|span| span.end));
            let ends = row.iter().map(|span| span.start).chain([self.size.width]);
            starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
        };
        Self { size: self.size, rows: self.rows.iter().map(gaps).collect() }
    }

    pub fn without(&self, other: &Self) -> Self {
        let mut outside = self.complement();
        outside.add(other);
        outside.complement()
    }

    pub fn grown(&self, radius: u32) -> Self {
        let halves: Vec<u32> = (0..=radius).map(|rise| (radius * radius + radius / 2 - rise * rise).isqrt()).collect();
        let mut grown = Self::empty(self.size);
        for (y, span) in self.spans() {
            for row in y.saturating_sub(radius)..(y + radius + 1).min(self.size.height) {
                let half = halves[row.abs_diff(y) as usize];
                grown.insert(row, span.start.saturating_sub(half)..(span.end + half).min(self.size.width));
            }
        }
        grown
    }

    /// The image's edge does not eat into the region, since a lesion may go on beyond it.
    pub fn shrunk(&self, radius: u32) -> Self {
        self.complement().grown(radius).complement()
    }

    /// The parts whose pixels join side to side.
    pub fn islands(&self) -> Vec<Island> {
        let mut seen: Vec<Vec<bool>> = self.rows.iter().map(|row| vec![false; row.len()]).collect();
        let touching = |&(y, index): &(usize, usize)| {
            let span = &self.rows[y][index];
            let rows = [y.wrapping_sub(1), y + 1].into_iter().filter_map(|y| Some((y, self.rows.get(y)?)));
            rows.flat_map(|(y, row)| {
                let first = row.partition_point(|other| other.end <= span.start);
                (first..row.partition_point(|other| other.start < span.end)).map(move |index| (y, index))
            })
        };
        let mut islands = Vec::new();
        for (y, index) in self.rows.iter().enumerate().flat_map(|(y, row)| (0..row.len()).map(move |index| (y, index)))
        {
            let (mut spans, mut waiting) = (Vec::new(), vec![(y, index)]);
            while let Some((y, index)) = waiting.pop() {
                if !std::mem::replace(&mut seen[y][index], true) {
                    spans.push((y as u32, self.rows[y][index].clone()));
                    waiting.extend(touching(&(y, index)));
                }
            }
            spans.sort_by_key(|(y, span)| (*y, span.start));
            islands.extend((!spans.is_empty()).then_some(Island(spans)));
        }
        islands
    }

    pub fn from_islands(size: Size, islands: impl IntoIterator<Item = Island>) -> Self {
        let mut region = Self::empty(size);
        islands.into_iter().flat_map(|island| island.0).for_each(|(y, span)| region.insert(y, span));
        region
    }

    pub fn spans(&self) -> impl Iterator<Item = (u32, Range<u32>)> {
        (0..).zip(&self.rows).flat_map(|(y, row)| row.iter().map(move |span| (y, span.clone())))
    }
}

/// A connected part of a region, as spans with their rows, in reading order. It has at least one.
pub struct Island(Vec<(u32, Range<u32>)>);

impl Island {
    pub fn area(&self) -> usize {
        self.0.iter().map(|(_, span)| span.len()).sum()
    }

    pub fn contains(&self, x: u32, y: u32) -> bool {
        let next = self.0.partition_point(|(row, span)| (*row, span.end) <= (y, x));
        self.0.get(next).is_some_and(|(row, span)| *row == y && span.contains(&x))
    }

    pub fn spans(&self) -> &[(u32, Range<u32>)] {
        &self.0
    }

    pub fn bounds(&self) -> Rect {
        let (left, right) =
            self.0.iter().fold((u32::MAX, 0), |(left, right), (_, span)| (left.min(span.start), right.max(span.end)));
        Rect::spanning(left..right, self.0[0].0..self.0[self.0.len() - 1].0 + 1).expect("an island has a pixel")
    }

    pub fn reaches_edge(&self, size: Size) -> bool {
        self.0.iter().any(|(y, span)| *y == 0 || y + 1 == size.height || span.start == 0 || span.end == size.width)
    }
}

/// Which of `count` pixels along an axis have their centres from `low` up to `high`.
pub fn centres_between(low: f32, high: f32, count: u32) -> Range<u32> {
    let first_from = |place: f32| ((place - 0.5).ceil() as u32).min(count);
    first_from(low)..first_from(high)
}
