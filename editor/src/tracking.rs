//! Follows the tissue under a mask from frame to frame, so that a correction is carried along and not redone.
//!
//! The motion is affine, found by a search and then by Lucas and Kanade's method. The mask is always moved from its
//! key frame, so it loses no detail on the way.

use limn_imaging::region::{Region, centres_between};
use limn_imaging::{BACKGROUND, Image, ImagePoint, Mask, Run, Runs, Size, least_squares};

/// How far the tissue may move between two frames, in pixels of the reduced picture.
const SEARCH: i32 = 12;
const MOST_SAMPLES: usize = 2500;
/// How much of each frame goes into the remembered look of the tissue. More follows its changes, and less drifts less.
const LEARNING: f32 = 0.15;
/// How strongly a stretch must be called for by the picture, against staying as in the frame before.
const STIFFNESS: f64 = 0.02;

pub struct Tracker {
    key: Mask,
    /// The mask's box on the key frame: left, top, right and bottom.
    bounds: [f32; 4],
    /// The size of the reduced pictures, in which `centre`, `radius` and `motion` are counted.
    reduced: Size,
    centre: ImagePoint,
    radius: f32,
    /// Places on the key frame in radii from the centre, each with how it looks.
    samples: Vec<([f32; 2], f32)>,
    /// Where the sample at (u, v) is now: `[a, b, x]` across and `[c, d, y]` down give a·u + b·v + x and c·u + d·v + y.
    motion: [[f32; 3]; 2],
}

impl Tracker {
    /// What frames should be reduced to, whatever their shape.
    pub const PICTURE: Size = Size::square(256);

    /// `None` if the mask is empty.
    pub fn new(key: &Mask, picture: &Image) -> Option<Self> {
        let (size, reduced, runs) = (key.size(), picture.size(), Runs::of(key).runs);
        let (left, right) = (runs.iter().map(|run| run.start).min()?, runs.iter().map(|run| run.end).max()?);
        let bounds = [left, runs[0].y, right, runs[runs.len() - 1].y + 1].map(|side| side as f32);
        let [from, to] = [0, 2].map(|at| ImagePoint::new(bounds[at], bounds[at + 1]).stretched(size, reduced));
        let centre = ImagePoint::new(from.x.midpoint(to.x), from.y.midpoint(to.y));
        let radius = (from.distance(to) / 2.0).max(4.0);

        // The border tells most about the motion, so some of the tissue around the mask is watched too.
        let mut covered = Region::empty(reduced);
        for run in runs {
            let [start, end] =
                [run.start, run.end].map(|x| ImagePoint::new(x as f32, run.y as f32).stretched(size, reduced));
            covered.insert(start.y as u32, start.x as u32..(end.x.ceil() as u32).min(reduced.width));
        }
        let watched = covered.grown(6);
        let places: Vec<(u32, u32)> = watched.spans().flat_map(|(y, span)| span.map(move |x| (x, y))).collect();
        let shades = Shades::of(picture);
        let sample = |&(x, y): &(u32, u32)| {
            let point = ImagePoint::centre_of(x, y);
            ([(point.x - centre.x) / radius, (point.y - centre.y) / radius], shades.at(point.x, point.y))
        };
        let samples = places.iter().step_by(places.len().div_ceil(MOST_SAMPLES)).map(sample).collect();
        let motion = [[radius, 0.0, centre.x], [0.0, radius, centre.y]];
        Some(Self { key: key.clone(), bounds, reduced, centre, radius, samples, motion })
    }

    /// The mask on the next frame.
    pub fn follow(&mut self, picture: &Image) -> Mask {
        let shades = Shades::of(picture);
        self.search(&shades);
        let before = self.motion;
        (0..8).for_each(|_| self.refine(&shades, before));
        for (place, look) in &mut self.samples {
            let [x, y] = apply(self.motion, *place);
            *look += LEARNING * (shades.at(x, y) - *look);
        }
        self.moved_mask()
    }

    fn search(&mut self, shades: &Shades) {
        let few = self.samples.iter().step_by(5).map(|&(place, look)| (apply(self.motion, place), look));
        let few: Vec<_> = few.collect();
        let steps = || (-SEARCH..=SEARCH).step_by(2).map(|step| step as f32);
        let cost = |&(dx, dy): &(f32, f32)| {
            let misfit: f32 = few.iter().map(|&([x, y], look)| (shades.at(x + dx, y + dy) - look).abs()).sum();
            // Where nothing tells places apart, the mask stays.
            (misfit + 1.0) * (1.0 + 0.01 * dx.hypot(dy))
        };
        let shifts = steps().flat_map(|dx| steps().map(move |dy| (dx, dy))).map(|shift| (cost(&shift), shift));
        let (_, (dx, dy)) = shifts.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are shifts");
        self.motion[0][2] += dx;
        self.motion[1][2] += dy;
    }

    fn refine(&mut self, shades: &Shades, before: [[f32; 3]; 2]) {
        let seen = self.samples.iter().map(|&([u, v], look)| {
            let [x, y] = apply(self.motion, [u, v]);
            let across = shades.at(x + 0.5, y) - shades.at(x - 0.5, y);
            let down = shades.at(x, y + 0.5) - shades.at(x, y - 0.5);
            let terms = [across * u, across * v, across, down * u, down * v, down];
            (terms.map(f64::from), f64::from(look - shades.at(x, y)))
        });
        let seen: Vec<([f64; 6], f64)> = seen.collect();
        let contrast: f64 = seen.iter().map(|(terms, _)| terms[2].powi(2) + terms[5].powi(2)).sum();
        let weight = (STIFFNESS * contrast + 1.0).sqrt();
        let pulls = (0..6).map(|term| {
            let slack = f64::from(before[term / 3][term % 3] - self.motion[term / 3][term % 3]);
            (std::array::from_fn(|other| if other == term { weight } else { 0.0 }), weight * slack)
        });
        let step = least_squares(seen.into_iter().chain(pulls));
        self.motion.as_flattened_mut().iter_mut().zip(step).for_each(|(term, step)| *term += step as f32);
    }

    fn moved_mask(&self) -> Mask {
        let (size, [[a, b, x], [c, d, y]]) = (self.key.size(), self.motion);
        let forward = |(across, down): (f32, f32)| {
            let point = ImagePoint::new(across, down).stretched(size, self.reduced);
            let [x, y] =
                apply(self.motion, [point.x - self.centre.x, point.y - self.centre.y].map(|far| far / self.radius));
            ImagePoint::new(x, y).stretched(self.reduced, size)
        };
        let [left, top, right, bottom] = self.bounds;
        let corners = [(left, top), (right, top), (left, bottom), (right, bottom)].map(forward);
        let span = |part: fn(&ImagePoint) -> f32, count: u32| {
            let places = corners.each_ref().map(part).into_iter();
            centres_between(places.clone().fold(f32::MAX, f32::min), places.fold(f32::MIN, f32::max), count)
        };
        let scale = self.radius / (a * d - b * c);
        let mut runs: Vec<Run> = Vec::new();
        for (column, row) in span(|at| at.y, size.height).flat_map(|y| span(|at| at.x, size.width).map(move |x| (x, y)))
        {
            let now = ImagePoint::centre_of(column, row).stretched(size, self.reduced);
            let (u, v) = (d * (now.x - x) - b * (now.y - y), a * (now.y - y) - c * (now.x - x));
            let then =
                ImagePoint::new(self.centre.x + u * scale, self.centre.y + v * scale).stretched(self.reduced, size);
            let label = size.pixel_at(then).map_or(BACKGROUND, |(x, y)| self.key.get(x, y));
            match runs.last_mut() {
                Some(last) if (last.y, last.end, last.label) == (row, column, label) => last.end += 1,
                _ if label != BACKGROUND => runs.push(Run { y: row, start: column, end: column + 1, label }),
                _ => {}
            }
        }
        Runs { size, runs }.to_mask()
    }
}

fn apply(motion: [[f32; 3]; 2], [u, v]: [f32; 2]) -> [f32; 2] {
    motion.map(|[across, down, offset]| across * u + down * v + offset)
}

/// A picture's brightness at half its size, which evens out the speckle that changes from frame to frame.
struct Shades {
    size: Size,
    values: Vec<f32>,
}

impl Shades {
    fn of(picture: &Image) -> Self {
        let size = Size::new(picture.size().width.div_ceil(2), picture.size().height.div_ceil(2));
        let brightness = |pixel: &[u8; 3]| pixel.iter().map(|&channel| f32::from(channel)).sum::<f32>() / 3.0;
        Self { size, values: picture.resized(size).pixels().iter().map(brightness).collect() }
    }

    fn at(&self, x: f32, y: f32) -> f32 {
        bilinear(&self.values, self.size, x / 2.0 - 0.5, y / 2.0 - 0.5)
    }
}

/// The value between cells, whose centres are at whole numbers. Beyond the edge, it is the edge's.
pub(crate) fn bilinear(values: &[f32], size: Size, x: f32, y: f32) -> f32 {
    let around = |place: f32, count: u32| {
        let low = (place as u32).min(count - 1);
        (low as usize, (low + 1).min(count - 1) as usize, (place - low as f32).clamp(0.0, 1.0))
    };
    let ((left, right, across), (top, bottom, down)) = (around(x, size.width), around(y, size.height));
    let row = |y: usize| {
        let row = &values[y * size.width as usize..];
        row[left] + across * (row[right] - row[left])
    };
    row(top) + down * (row(bottom) - row(top))
}
