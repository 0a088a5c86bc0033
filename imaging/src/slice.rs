use serde::{Deserialize, Serialize};

use crate::{Mask, Size};

/// A way through a patient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    Left,
    Right,
    Posterior,
    Anterior,
    Superior,
    Inferior,
}

impl Direction {
    /// The plane that this direction goes through.
    pub fn plane(self) -> Plane {
        match self {
            Self::Left | Self::Right => Plane::Sagittal,
            Self::Posterior | Self::Anterior => Plane::Coronal,
            Self::Superior | Self::Inferior => Plane::Axial,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Plane {
    Axial,
    Coronal,
    Sagittal,
}

impl Plane {
    pub const ALL: [Self; 3] = [Self::Axial, Self::Coronal, Self::Sagittal];

    /// Where the screen's right and its bottom point.
    pub fn directions(self) -> [Direction; 2] {
        match self {
            Self::Axial => [Direction::Left, Direction::Posterior],
            Self::Coronal => [Direction::Left, Direction::Inferior],
            Self::Sagittal => [Direction::Posterior, Direction::Inferior],
        }
    }
}

/// Where a volume's columns, rows and frames lead. No two are along one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Axes(pub(crate) [Direction; 3]);

impl Default for Axes {
    fn default() -> Self {
        Self([Direction::Left, Direction::Posterior, Direction::Superior])
    }
}

impl Axes {
    /// The axes closest to three steps, each given as DICOM does: to the patient's left, back and head.
    pub fn nearest(steps: [[f64; 3]; 3]) -> Self {
        use Direction::*;
        let share = |axis: usize, line: usize| {
            steps[axis][line].abs()
                / steps[axis].iter().map(|part| part * part).sum::<f64>().sqrt().max(f64::MIN_POSITIVE)
        };
        let fit = |lines: &[usize; 3]| (0..3).map(|axis| share(axis, lines[axis])).sum::<f64>();
        let orders = [[2, 1, 0], [2, 0, 1], [1, 2, 0], [1, 0, 2], [0, 2, 1], [0, 1, 2]];
        let lines = orders.into_iter().max_by(|a, b| fit(a).total_cmp(&fit(b))).expect("there are six");
        let ways = [[Left, Right], [Posterior, Anterior], [Superior, Inferior]];
        Self([0, 1, 2].map(|axis| ways[lines[axis]][usize::from(steps[axis][lines[axis]] < 0.0)]))
    }

    pub fn directions(self) -> [Direction; 3] {
        self.0
    }

    /// The stored axis that runs along a direction, and whether it runs against it.
    pub(crate) fn find(self, wanted: Direction) -> (usize, bool) {
        let axis = self.0.iter().position(|way| way.plane() == wanted.plane()).expect("a volume has three axes");
        (axis, self.0[axis] != wanted)
    }
}

/// A flat cut through a stack, which says for each of its pixels which stored voxel that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slice {
    /// The stack's columns, rows and frames.
    extent: [u32; 3],
    /// The stored axes that run across and down, each with whether it runs backwards.
    axes: [(usize, bool); 2],
    /// Along the remaining stored axis.
    index: u32,
}

impl Slice {
    pub fn frame(extent: [u32; 3], index: u32) -> Self {
        Self { extent, axes: [(0, false), (1, false)], index }
    }

    pub(crate) fn anatomical(extent: [u32; 3], stored: Axes, plane: Plane, voxel: [u32; 3]) -> Self {
        let axes = plane.directions().map(|wanted| stored.find(wanted));
        let slice = Self { extent, axes, index: 0 };
        slice.at(voxel[slice.normal()])
    }

    /// The stored axis that the slice is cut across: 0 for columns, 1 for rows and 2 for frames.
    pub fn normal(self) -> usize {
        3 - self.axes[0].0 - self.axes[1].0
    }

    pub fn index(self) -> u32 {
        self.index
    }

    /// How many slices lie parallel to this one, itself included.
    pub fn count(self) -> u32 {
        self.extent[self.normal()]
    }

    /// A parallel slice.
    pub fn at(self, index: u32) -> Self {
        Self { index: index.min(self.count() - 1), ..self }
    }

    /// Whether it is a frame just as that is stored.
    pub fn is_frame(self) -> bool {
        self == Self::frame(self.extent, self.index)
    }

    /// Of three things, one for each stored axis, those for across and for down.
    pub fn pick<T: Copy>(self, things: [T; 3]) -> [T; 2] {
        self.axes.map(|(axis, _)| things[axis])
    }

    pub fn size(self) -> Size {
        let [width, height] = self.pick(self.extent);
        Size::new(width, height)
    }

    /// A pixel's column, row and frame in the stack.
    pub fn voxel(self, x: u32, y: u32) -> [u32; 3] {
        let mut voxel = [self.index; 3];
        for ((axis, backwards), place) in self.axes.into_iter().zip([x, y]) {
            voxel[axis] = if backwards { self.extent[axis] - 1 - place } else { place };
        }
        voxel
    }

    /// The pixel that is in line with a voxel.
    pub fn pixel(self, voxel: [u32; 3]) -> [u32; 2] {
        self.axes.map(|(axis, backwards)| if backwards { self.extent[axis] - 1 - voxel[axis] } else { voxel[axis] })
    }

    /// What a mask for each frame has on this slice.
    pub fn read(self, frames: &[Mask]) -> Mask {
        if let [(0, across), (1, down)] = self.axes {
            return frames[self.index as usize].mirrored(across, down);
        }
        Mask::from_fn(self.size(), |x, y| {
            let [column, row, frame] = self.voxel(x, y);
            frames[frame as usize].get(column, row)
        })
    }

    pub fn write(self, frames: &mut [Mask], mask: &Mask) {
        if let [(0, across), (1, down)] = self.axes {
            frames[self.index as usize] = mask.mirrored(across, down);
            return;
        }
        for (x, y) in self.size().pixels() {
            let ([column, row, frame], label) = (self.voxel(x, y), mask.get(x, y));
            if frames[frame as usize].get(column, row) != label {
                frames[frame as usize].set(column, row, label);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_plane_shows_the_patients_left_on_the_right_and_the_head_on_top() {
        // Columns lead to the back, rows to the feet, and frames to the right.
        let axes = Axes::nearest([[0.1, 2.0, 0.0], [0.0, 0.2, -2.0], [-2.0, 0.0, 0.0]]);
        let slice = |plane| Slice::anatomical([4, 5, 6], axes, plane, [1, 2, 3]);
        assert_eq!((slice(Plane::Axial).size(), slice(Plane::Axial).voxel(0, 0)), (Size::new(6, 4), [0, 2, 5]));
        assert_eq!((slice(Plane::Coronal).size(), slice(Plane::Coronal).voxel(0, 0)), (Size::new(6, 5), [1, 0, 5]));
        assert!(slice(Plane::Sagittal).is_frame());
    }

    #[test]
    fn a_mirrored_frame_is_read_and_written_voxel_for_voxel() {
        let frames = vec![Mask::from_fn(Size::new(131, 70), |x, y| ((x / 9 + y * y) % 3) as u8)];
        for [across, down] in [[false, true], [true, false], [true, true]] {
            let slice = Slice { extent: [131, 70, 1], axes: [(0, across), (1, down)], index: 0 };
            let seen = Mask::from_fn(slice.size(), |x, y| frames[0].get(slice.voxel(x, y)[0], slice.voxel(x, y)[1]));
            let mut written = vec![Mask::empty(slice.size())];
            slice.write(&mut written, &seen);
            assert_eq!((slice.read(&frames), &written), (seen, &frames));
        }
    }

    #[test]
    fn what_is_written_on_one_plane_is_read_on_the_others() {
        let slice = |plane| Slice::anatomical([4, 5, 6], Axes::default(), plane, [1, 2, 3]);
        let mut frames = vec![Mask::empty(Size::new(4, 5)); 6];
        let coronal = slice(Plane::Coronal);
        coronal.write(&mut frames, &Mask::from_fn(coronal.size(), |x, y| ([x, y] == coronal.pixel([1, 2, 3])).into()));
        assert_eq!((frames[3].get(1, 2), frames.iter().map(Mask::area).sum::<usize>()), (1, 1));
        assert_eq!(slice(Plane::Sagittal).read(&frames).get(2, 2), 1);
    }
}
