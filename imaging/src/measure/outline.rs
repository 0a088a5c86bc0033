//! A region's border as a polygon, and distances on it.

use crate::region::Island;
use crate::{ImagePoint, Spacing};

/// A place in the unit of a scale, where distances are true whatever the pixels' shape.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn scaled(point: ImagePoint, spacing: Spacing) -> Self {
        Self { x: f64::from(point.x) * spacing.x, y: f64::from(point.y) * spacing.y }
    }

    pub fn unscaled(self, spacing: Spacing) -> ImagePoint {
        ImagePoint::new((self.x / spacing.x) as f32, (self.y / spacing.y) as f32)
    }

    pub fn distance(self, other: Self) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }
}

/// The middle of each pixel's edge along the outer border, clockwise from the top.
pub fn trace(island: &Island) -> Vec<ImagePoint> {
    let (top, first) = &island.spans()[0];
    let start = (i64::from(first.start), i64::from(*top));
    let (mut corner, mut heading, mut border) = (start, (1, 0), Vec::new());
    loop {
        let (dx, dy) = heading;
        border.push(ImagePoint::new(corner.0 as f32 + dx as f32 / 2.0, corner.1 as f32 + dy as f32 / 2.0));
        corner = (corner.0 + dx, corner.1 + dy);
        if corner == start {
            return border;
        }
        // The island stays on the right hand. `side` is 1 for the pixel ahead on the right, and -1 on the left.
        let ahead = |side: i64| {
            let [x, y] = [corner.0 + (dx - side * dy - 1) / 2, corner.1 + (dy + side * dx - 1) / 2];
            x >= 0 && y >= 0 && island.contains(x as u32, y as u32)
        };
        heading = match (ahead(1), ahead(-1)) {
            (false, _) => (-dy, dx),
            (true, false) => heading,
            (true, true) => (dy, -dx),
        };
    }
}

/// The border without its staircase, which would add up to 8% to its length (Douglas and Peucker, 1973).
pub fn straightened(border: &[ImagePoint]) -> Vec<ImagePoint> {
    // A digital straight line strays from the true one by less than a pixel. A speck keeps its corners.
    let tolerance = (border.len() as f32 / 80.0).min(0.9);
    let at = |index: usize| border[index % border.len()];
    let (mut corners, mut waiting) = (Vec::new(), vec![(0, border.len())]);
    while let Some((first, last)) = waiting.pop() {
        let (from, to) = (at(first), at(last));
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let stray = |index: usize| {
            let point = at(index);
            let share = ((point.x - from.x) * dx + (point.y - from.y) * dy) / (dx * dx + dy * dy).max(f32::EPSILON);
            let share = share.clamp(0.0, 1.0);
            (point.distance(ImagePoint::new(from.x + share * dx, from.y + share * dy)), index)
        };
        match (first + 1..last).map(stray).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((distance, middle)) if distance > tolerance => waiting.extend([(middle, last), (first, middle)]),
            _ => corners.push(from),
        }
    }
    corners
}

/// The border with its steps evened out, since their tips lie up to half a pixel outside the true one.
pub fn smoothed(border: &[ImagePoint]) -> Vec<ImagePoint> {
    let count = border.len();
    let blend = |index: usize| {
        let near = [count - 1, count, count + 1].map(|offset| border[(index + offset) % count]);
        let mean = |part: fn(ImagePoint) -> f32| near.into_iter().map(part).sum::<f32>() / 3.0;
        ImagePoint::new(mean(|point| point.x), mean(|point| point.y))
    };
    // Averaging would shrink a speck to nothing.
    if count < 32 { border.to_vec() } else { (0..count).map(blend).collect() }
}

pub fn sides(polygon: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

pub fn farthest_pair(polygon: &[Point]) -> [Point; 2] {
    let mut sorted = polygon.to_vec();
    sorted.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    // The two are on the upper or the lower half of the convex hull.
    let half = |turn: f64| {
        let mut chain: Vec<Point> = Vec::new();
        for &next in &sorted {
            while let [.., a, b] = chain[..]
                && turn * ((b.x - a.x) * (next.y - a.y) - (b.y - a.y) * (next.x - a.x)) <= 0.0
            {
                chain.pop();
            }
            chain.push(next);
        }
        chain
    };
    let hull = [half(1.0), half(-1.0)].concat();
    let pairs = hull.iter().enumerate().flat_map(|(index, &from)| hull[index..].iter().map(move |&to| [from, to]));
    let squared = |[from, to]: &[Point; 2]| (from.x - to.x).powi(2) + (from.y - to.y).powi(2);
    pairs.max_by(|a, b| squared(a).total_cmp(&squared(b))).expect("a border has points")
}

/// The longest chord that is at right angles to `axis`, whose ends are the polygon's farthest pair.
pub fn widest_across(polygon: &[Point], [origin, end]: [Point; 2]) -> [Point; 2] {
    // An odd number of stations, so that one is in the middle.
    let (length, stations) = (origin.distance(end), polygon.len().min(512) | 1);
    let (dx, dy) = ((end.x - origin.x) / length, (end.y - origin.y) / length);
    let step = length / stations as f64;
    let turned = |point: Point| {
        let (x, y) = (point.x - origin.x, point.y - origin.y);
        ((x * dx + y * dy) / step - 0.5, y * dx - x * dy)
    };
    let mut chords = vec![(f64::INFINITY, f64::NEG_INFINITY); stations];
    for (a, b) in sides(polygon).map(|(from, to)| (turned(from), turned(to))) {
        let [first, past] = [a.0.min(b.0), a.0.max(b.0)].map(|place| place.ceil() as usize);
        for (station, chord) in chords.iter_mut().enumerate().take(past).skip(first) {
            let offset = a.1 + (station as f64 - a.0) / (b.0 - a.0) * (b.1 - a.1);
            *chord = (chord.0.min(offset), chord.1.max(offset));
        }
    }
    let widest = chords.into_iter().enumerate().max_by(|(_, a), (_, b)| (a.1 - a.0).total_cmp(&(b.1 - b.0)));
    let (station, (low, high)) = widest.expect("there is a station");
    let along = (station as f64 + 0.5) * step;
    [low, high].map(|offset| Point { x: origin.x + along * dx - offset * dy, y: origin.y + along * dy + offset * dx })
}
