//! Lays a mask's frames onto a stack by where both lie in the patient, whatever the order of their axes.

use std::ops::Range;

use limn_imaging::{Run, Size};

use super::MaskError;
use crate::placement::{Placement, Pose};

/// How far from a voxel's centre, in voxels, a mask's may be. Positions are often rounded to two decimal places.
const TOLERANCE: f64 = 0.2;

/// The voxel of a mask frame's first pixel, and the steps to its next column and row.
#[derive(Clone, Copy)]
pub struct Alignment {
    first: [i64; 3],
    across: [i64; 3],
    down: [i64; 3],
}

impl Alignment {
    /// Pixel for pixel onto a frame.
    pub fn onto(frame: u32) -> Self {
        Self { first: [0, 0, frame.into()], across: [1, 0, 0], down: [0, 1, 0] }
    }

    pub fn of(pose: Pose, size: Size, stack: &Placement) -> Result<Self, MaskError> {
        let voxel = |x: u32, y: u32| {
            let place = stack.voxel_at(pose.origin + pose.across * x.into() + pose.down * y.into());
            let is_centre = place.iter().all(|part| (part - part.round()).abs() < TOLERANCE && part.abs() < 1e9);
            is_centre.then(|| place.map(|part| part.round() as i64)).ok_or(MaskError::OtherGrid)
        };
        let first = voxel(0, 0)?;
        // The far corners show a difference in spacing that the next pixel would not.
        let step = |x: u32, y: u32| {
            let (far, count) = (voxel(x, y)?, i64::from(x + y));
            let span = [0, 1, 2].map(|axis| far[axis] - first[axis]);
            let is_along_axis =
                span.iter().filter(|&&part| part == 0).count() == 2 && span.iter().sum::<i64>().abs() == count;
            is_along_axis.then(|| span.map(i64::signum)).ok_or(MaskError::OtherGrid)
        };
        Ok(Self { first, across: step(size.width.max(2) - 1, 0)?, down: step(0, size.height.max(2) - 1)? })
    }

    pub fn is_next_to(self, other: Self) -> bool {
        (0..3).map(|axis| self.first[axis].abs_diff(other.first[axis])).sum::<u64>() == 1
    }

    /// The voxels along one axis of a stack of this extent that a mask frame of this size reaches.
    pub fn reach(self, axis: usize, size: Size, extent: [u32; 3]) -> Range<i64> {
        let (near, far) = (self.first[axis], self.voxel(size.width - 1, size.height - 1)[axis]);
        near.min(far).max(0)..(near.max(far) + 1).min(extent[axis].into())
    }

    pub fn touches(self, size: Size, extent: [u32; 3]) -> bool {
        (0..3).all(|axis| !self.reach(axis, size, extent).is_empty())
    }

    fn voxel(self, x: u32, y: u32) -> [i64; 3] {
        [0, 1, 2].map(|axis| self.first[axis] + self.across[axis] * i64::from(x) + self.down[axis] * i64::from(y))
    }

    /// Adds the part of a run that is on a stack of this extent, as runs with their frames.
    pub fn place(self, run: Run, extent: [u32; 3], placed: &mut Vec<(u32, Run)>) {
        let voxel = |x: u32| self.voxel(x, run.y);
        let mut add = |from: [i64; 3], to: [i64; 3]| {
            let (start, end) = (from[0].min(to[0]).max(0), (from[0].max(to[0]) + 1).min(extent[0].into()));
            if start < end && [1, 2].iter().all(|&axis| (0..extent[axis].into()).contains(&from[axis])) {
                placed.push((from[2] as u32, Run { y: from[1] as u32, start: start as u32, end: end as u32, ..run }));
            }
        };
        if self.across[0] == 0 {
            (run.start..run.end).map(voxel).for_each(|voxel| add(voxel, voxel));
        } else {
            add(voxel(run.start), voxel(run.end - 1));
        }
    }
}
