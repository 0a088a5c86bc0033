//! Where a stack lies in the patient, in DICOM's coordinates: millimetres to the left, the back and the head.

use std::ops::{Add, Mul, Sub};

use limn_imaging::{Axes, Kind};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vector(pub [f64; 3]);

impl Add for Vector {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self([0, 1, 2].map(|axis| self.0[axis] + other.0[axis]))
    }
}

impl Sub for Vector {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Vector {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self(self.0.map(|part| part * factor))
    }
}

impl Vector {
    pub fn dot(self, other: Self) -> f64 {
        (0..3).map(|axis| self.0[axis] * other.0[axis]).sum()
    }

    pub fn cross(self, other: Self) -> Self {
        Self([(1, 2), (2, 0), (0, 1)].map(|(a, b)| self.0[a] * other.0[b] - self.0[b] * other.0[a]))
    }

    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    pub fn unit(self) -> Self {
        self * self.length().recip()
    }

    /// Between DICOM's coordinates and NIfTI's, which run to the right and the front.
    pub fn mirrored(self) -> Self {
        Self([-self.0[0], -self.0[1], self.0[2]])
    }
}

/// Where one frame lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    /// The centre of the first pixel.
    pub origin: Vector,
    /// The steps to the next column and to the next row.
    pub across: Vector,
    pub down: Vector,
}

impl Pose {
    /// `None` unless the steps span a plane.
    pub fn new(origin: Vector, across: Vector, down: Vector) -> Option<Self> {
        let pose = Self { origin, across, down };
        (pose.normal().length() + origin.length()).is_finite().then_some(pose)
    }

    pub fn normal(self) -> Vector {
        self.across.cross(self.down).unit()
    }

    /// Whether the two differ only in where they begin, give or take a scanner's rounding.
    pub fn is_parallel_to(self, other: Self) -> bool {
        let agree = |a: Vector, b: Vector| (a - b).length() < 1e-3 * a.length();
        agree(self.across, other.across) && agree(self.down, other.down)
    }
}

/// Parallel frames, in order along their normal in either direction.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    poses: Vec<Pose>,
    /// From one frame to the next on average, or through the thickness of a single one.
    step: Vector,
}

impl Placement {
    /// Frames closer than this, in millimetres, are in one place.
    const APART: f64 = 1e-3;

    /// `None` unless the frames are parallel, apart and in order.
    pub fn new(poses: Vec<Pose>, thickness: f64) -> Option<Self> {
        let (first, last) = (*poses.first()?, *poses.last()?);
        let step = match poses.len() {
            1 => first.normal() * thickness,
            count => (last.origin - first.origin) * ((count - 1) as f64).recip(),
        };
        let forward = first.normal() * step.dot(first.normal()).signum();
        let follows = |[a, b]: &[Pose; 2]| first.is_parallel_to(*b) && (b.origin - a.origin).dot(forward) > Self::APART;
        poses.array_windows().all(follows).then_some(Self { poses, step })
    }

    pub fn poses(&self) -> &[Pose] {
        &self.poses
    }

    /// The step from each frame to the next, if it is always the same.
    pub fn even_step(&self) -> Option<Vector> {
        let expected = |index: usize| self.poses[0].origin + self.step * index as f64;
        let is_on_grid =
            |(index, pose): (usize, &Pose)| (pose.origin - expected(index)).length() < 0.05 * self.step.length();
        self.poses.iter().enumerate().all(is_on_grid).then_some(self.step)
    }

    pub fn kind(&self) -> Kind {
        let pose = self.poses[0];
        Kind::Volume {
            slice_mm: self.even_step().map(|step| step.dot(pose.normal()).abs()),
            axes: Axes::nearest([pose.across.0, pose.down.0, self.step.0]),
        }
    }

    /// The column, row and frame at a place, in fractions, on or off the stack.
    pub fn voxel_at(&self, place: Vector) -> [f64; 3] {
        let forward = self.poses[0].normal() * self.step.dot(self.poses[0].normal()).signum();
        let height = |index: usize| (place - self.poses[index].origin).dot(forward);
        let above =
            self.poses.partition_point(|pose| (place - pose.origin).dot(forward) > 0.0).min(self.poses.len() - 1);
        let below = above.saturating_sub(1);
        let index = if height(below).abs() < height(above).abs() { below } else { above };
        let Pose { origin, across, down } = self.poses[index];
        let (offset, volume) = (place - origin, across.dot(down.cross(self.step)));
        let part = |a: Vector, b: Vector| offset.dot(a.cross(b)) / volume;
        [part(down, self.step), part(self.step, across), index as f64 + part(across, down)]
    }
}
