//! The fields of a header that place its voxels. They are kept as they are, so that a mask can be given the same.

use limn_imaging::{Axes, Calibration, Kind, Layout, Scale, ScaleSource, Size, Spacing};

use crate::Origin;
use crate::placement::{Placement, Pose, Vector};

const METRES: u8 = 1;
const MILLIMETRES: u8 = 2;
const MICRONS: u8 = 3;
/// The code for the scanner's own coordinates.
const SCANNER: i16 = 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Geometry {
    /// -1 if the quaternion's third axis is reversed, then the voxel's three sides.
    pub pixdim: [f64; 4],
    pub units: u8,
    /// 0 where the quaternion is not to be used.
    pub qform_code: i16,
    /// b, c and d, then the offset.
    pub quaternion: [f64; 6],
    /// 0 where the rows are not to be used.
    pub sform_code: i16,
    pub rows: [f64; 12],
}

impl Geometry {
    /// For a mask of a case: the source's own fields, its placement in other terms, or else `scale` alone.
    pub fn of(origin: &Origin, scale: Scale) -> Self {
        if let Some(geometry) = &origin.nifti {
            return geometry.clone();
        }
        let placed =
            origin.placement.as_ref().and_then(|placement| Some((placement.poses()[0], placement.even_step()?)));
        let Some((pose, step)) = placed else {
            let (Spacing { x, y }, units) = (scale.spacing, if scale.source.is_ok() { MILLIMETRES } else { 0 });
            return Self { pixdim: [1.0, x, y, 1.0], units, ..Self::default() };
        };
        let columns = [pose.across, pose.down, step, pose.origin].map(Vector::mirrored);
        let [across, down, through] = [0, 1, 2].map(|axis| columns[axis].unit());
        let handedness = across.cross(down).dot(through);
        let ([b, c, d], [x, y, z]) = (quaternion([across, down, through * handedness.signum()]), columns[3].0);
        Self {
            pixdim: [handedness.signum(), pose.across.length(), pose.down.length(), step.length()],
            units: MILLIMETRES,
            // A quaternion cannot hold the shear of a tilted gantry.
            qform_code: if handedness.abs() > 0.9999 { SCANNER } else { 0 },
            quaternion: [b, c, d, x, y, z],
            sform_code: SCANNER,
            rows: std::array::from_fn(|index| columns[index % 4].0[index / 4]),
        }
    }

    fn millimetres_per_unit(&self) -> f64 {
        match self.units & 7 {
            METRES => 1000.0,
            MICRONS => 0.001,
            _ => 1.0,
        }
    }

    /// The three steps and the origin, in NIfTI's coordinates and the file's unit.
    fn columns(&self) -> Option<[Vector; 4]> {
        if self.sform_code > 0 {
            return Some([0, 1, 2, 3].map(|column| Vector([0, 4, 8].map(|row| self.rows[row + column]))));
        }
        let [b, c, d, x, y, z] = self.quaternion;
        // As in the reference library: what is left of a half turn by rounding to 32 bits would tilt the grid.
        let a = Some(1.0 - b * b - c * c - d * d).filter(|&rest| rest >= 1e-7).map_or(0.0, f64::sqrt);
        let [handedness, across, down, through] = self.pixdim;
        let through = if handedness < 0.0 { -through.abs() } else { through.abs() };
        (self.qform_code > 0).then_some([
            Vector([a * a + b * b - c * c - d * d, 2.0 * (b * c + a * d), 2.0 * (b * d - a * c)]) * across.abs(),
            Vector([2.0 * (b * c - a * d), a * a + c * c - b * b - d * d, 2.0 * (c * d + a * b)]) * down.abs(),
            Vector([2.0 * (b * d + a * c), 2.0 * (c * d - a * b), a * a + d * d - b * b - c * c]) * through,
            Vector([x, y, z]),
        ])
    }

    pub fn placement(&self, frames: u32) -> Option<Placement> {
        let [across, down, step, origin] =
            self.columns()?.map(|column| column.mirrored() * self.millimetres_per_unit());
        let poses = (0..frames).map(|frame| Pose::new(origin + step * frame.into(), across, down));
        Placement::new(poses.collect::<Option<_>>()?, if step.length() > 0.0 { step.length() } else { 1.0 })
    }

    /// Without a window.
    pub fn layout(&self, size: Size, frames: u32) -> Layout {
        let [_, x, y, z] = self.pixdim.map(|side| side.abs() * self.millimetres_per_unit());
        let shape = Spacing::new(x, y);
        // That is what a picture with no scale is saved with.
        let spacing = shape.filter(|_| (frames, self.units & 7, x) != (1, 0, 1.0));
        let axes = match self.placement(frames).map(|placement| placement.kind()) {
            Some(Kind::Volume { axes, .. }) => axes,
            _ => Axes::nearest([[-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]]),
        };
        // The slices of a tilted gantry are closer together than the step between them is long.
        let upright = self.columns().map(|[across, down, step, _]| across.cross(down).unit().dot(step.unit()).abs());
        let slice_mm =
            Some(z * upright.filter(|&share| share > 0.0).unwrap_or(1.0)).filter(|z| z.is_finite() && *z > 0.0);
        Layout {
            frames,
            kind: if frames == 1 { Kind::Still } else { Kind::Volume { slice_mm, axes } },
            calibration: spacing
                .map_or(Calibration::Unknown, |spacing| Calibration::uniform(ScaleSource::VoxelSize, size, spacing)),
            aspect: shape.map_or(1.0, Spacing::aspect),
            ..Layout::still(size)
        }
    }
}

/// The last three parts of the rotation with these columns, the first being positive.
fn quaternion([Vector(x), Vector(y), Vector(z)]: [Vector; 3]) -> [f64; 3] {
    // Each row is the quaternion times four times one of its parts. The largest part's is the most exact.
    let rows = [
        [1.0 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]],
        [y[2] - z[1], 1.0 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2]],
        [z[0] - x[2], x[1] + y[0], 1.0 - x[0] + y[1] - z[2], y[2] + z[1]],
        [x[1] - y[0], z[0] + x[2], y[2] + z[1], 1.0 - x[0] - y[1] + z[2]],
    ];
    let largest = (0..4).max_by(|&a, &b| rows[a][a].total_cmp(&rows[b][b])).expect("there are four");
    let [first, rest @ ..] = rows[largest];
    let length = rows[largest].iter().map(|part| part * part).sum::<f64>().sqrt();
    rest.map(|part| part / length.copysign(first))
}
