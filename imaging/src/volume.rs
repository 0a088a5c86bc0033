//! A stack's values in three dimensions, for models that see more than a slice.

use serde::{Deserialize, Serialize};

use crate::{Axes, Direction, Kind, Label, Layout, Mask};

/// A value for each column, row and frame, with the columns counted fastest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Voxels<T> {
    extent: [usize; 3],
    values: Vec<T>,
}

/// Whichever way it was stored, its columns lead to the patient's right, its rows to the front and its frames to the head.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Volume {
    pub voxels: Voxels<f32>,
    pub spacing_mm: Option<[f32; 3]>,
}

/// For each axis of a [`Volume`], the stored axis that it is and whether that runs backwards.
fn turning(layout: &Layout) -> [(usize, bool); 3] {
    let stored = if let Kind::Volume { axes, .. } = layout.kind { axes } else { Axes::default() };
    [Direction::Right, Direction::Anterior, Direction::Superior].map(|wanted| stored.find(wanted))
}

impl Volume {
    /// `value` is asked for each stored column, row and frame.
    pub fn new(layout: &Layout, value: impl Fn([u32; 3]) -> f32) -> Self {
        let steps = match (layout.calibration.spacing(), layout.kind) {
            (Some(spacing), Kind::Volume { slice_mm: Some(slice), .. }) => Some([spacing.x, spacing.y, slice]),
            _ => None,
        };
        let spacing_mm = steps.map(|steps| turning(layout).map(|(axis, _)| steps[axis] as f32));
        Self { voxels: Voxels::upright(layout, value), spacing_mm }
    }
}

impl<T: Copy> Voxels<T> {
    pub fn from_fn(extent @ [columns, rows, frames]: [usize; 3], mut value: impl FnMut([usize; 3]) -> T) -> Self {
        let mut values = Vec::with_capacity(columns * rows * frames);
        for (frame, row) in (0..frames).flat_map(|frame| (0..rows).map(move |row| (frame, row))) {
            values.extend((0..columns).map(|column| value([column, row, frame])));
        }
        Self { extent, values }
    }

    /// A stack's values, turned as those of its [`Volume`] are.
    pub fn upright(layout: &Layout, value: impl Fn([u32; 3]) -> T) -> Self {
        let (turning, extent) = (turning(layout), layout.extent());
        Self::from_fn(turning.map(|(axis, _)| extent[axis] as usize), |place| {
            let mut stored = [0; 3];
            for ((axis, backwards), at) in turning.into_iter().zip(place) {
                stored[axis] = if backwards { extent[axis] - 1 - at as u32 } else { at as u32 };
            }
            value(stored)
        })
    }

    pub fn extent(&self) -> [usize; 3] {
        self.extent
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    pub fn index(&self, [column, row, frame]: [usize; 3]) -> usize {
        (frame * self.extent[1] + row) * self.extent[0] + column
    }

    pub fn get(&self, place: [usize; 3]) -> T {
        self.values[self.index(place)]
    }

    /// The eight voxels round a point, with their weights. A voxel's centre is half a unit into it, and a point past the
    /// outermost centres counts as on them.
    #[inline]
    pub fn corners(&self, point: [f32; 3]) -> [(usize, f32); 8] {
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let last = self.extent[axis] - 1;
            let position = (point[axis] - 0.5).clamp(0.0, last as f32);
            let first = position as u32 as usize;
            [(first, 1.0 - (position - first as f32)), ((first + 1).min(last), position - first as f32)]
        });
        std::array::from_fn(|corner| {
            let (x, y, z) = (x[corner & 1], y[corner >> 1 & 1], z[corner >> 2]);
            (self.index([x.0, y.0, z.0]), x.1 * y.1 * z.1)
        })
    }

    /// The same space in another number of voxels, each made from [`Self::corners`].
    pub fn stretched<U: Copy>(&self, extent: [usize; 3], value: impl Fn([(usize, f32); 8]) -> U) -> Voxels<U> {
        let scale = [0, 1, 2].map(|axis| self.extent[axis] as f32 / extent[axis] as f32);
        Voxels::from_fn(extent, |place| {
            value(self.corners([0, 1, 2].map(|axis| (place[axis] as f32 + 0.5) * scale[axis])))
        })
    }
}

impl Voxels<f32> {
    pub fn blend(&self, corners: [(usize, f32); 8]) -> f32 {
        corners.iter().map(|&(index, weight)| self.values[index] * weight).sum()
    }
}

impl Voxels<Label> {
    /// The labels of a stack's [`Volume`], as a mask for each of its stored frames.
    pub fn to_frames(&self, layout: &Layout) -> Vec<Mask> {
        let (turning, extent) = (turning(layout), layout.extent());
        let label = |stored: [u32; 3]| {
            self.get(turning.map(
                |(axis, backwards)| if backwards { extent[axis] - 1 - stored[axis] } else { stored[axis] } as usize,
            ))
        };
        (0..layout.frames).map(|frame| Mask::from_fn(layout.size, |column, row| label([column, row, frame]))).collect()
    }
}

#[cfg(test)]
#[test]
fn a_volume_is_upright_whichever_way_it_was_stored_and_its_labels_go_back() {
    use crate::{Calibration, ScaleSource, Size, Spacing};
    let size = Size::new(2, 3);
    let layout = Layout {
        frames: 4,
        kind: Kind::Volume {
            slice_mm: Some(3.0),
            axes: Axes([Direction::Inferior, Direction::Right, Direction::Posterior]),
        },
        calibration: Calibration::uniform(ScaleSource::Given, size, Spacing { x: 1.0, y: 2.0 }),
        ..Layout::still(size)
    };
    let number = |[column, row, frame]: [u32; 3]| (100 * column + 10 * row + frame) as u8;
    let volume = Volume::new(&layout, |voxel| number(voxel).into());
    assert_eq!((volume.voxels.extent(), volume.spacing_mm), ([3, 4, 2], Some([2.0, 3.0, 1.0])));
    assert_eq!([[0, 0, 0], [2, 1, 1]].map(|place| volume.voxels.get(place)), [103.0, 22.0]);
    assert_eq!(Voxels::upright(&layout, number).to_frames(&layout)[2].get(1, 2), 122);
}
