use serde::{Deserialize, Serialize};

use crate::{Axes, Calibration, Plane, Rect, Size, Slice};

/// All about a case but its pixels: a stack of frames of one size, in the order and the way up that they are stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub size: Size,
    /// At least one.
    pub frames: u32,
    pub kind: Kind,
    pub calibration: Calibration,
    /// A pixel's height over its width.
    pub aspect: f64,
    /// Where the file says that the scan is, within a scanner's screen.
    pub scan_area: Option<Rect>,
    /// How grey values are shown unless another window is asked for. `None` where there is none to choose.
    pub window: Option<Window>,
    /// Whether grey values are Hounsfield units, for which there are standard windows.
    pub hounsfield: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Still,
    /// Frames in time.
    Loop {
        frame_milliseconds: f64,
    },
    /// Frames in space, `slice_mm` apart if they are evenly spaced and the file says how.
    Volume {
        slice_mm: Option<f64>,
        axes: Axes,
    },
}

/// The values that are shown as black and as white.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub low: f64,
    pub high: f64,
}

impl Window {
    /// As DICOM's linear function reads a centre and a width.
    pub fn centred(centre: f64, width: f64) -> Self {
        Self { low: centre - width / 2.0, high: centre + width / 2.0 - 1.0 }
    }

    pub fn shade(self, value: f64) -> u8 {
        (255.0 * (value - self.low) / (self.high - self.low) + 0.5) as u8
    }
}

impl Layout {
    /// A photograph's.
    pub fn still(size: Size) -> Self {
        Self {
            size,
            frames: 1,
            kind: Kind::Still,
            calibration: Calibration::Unknown,
            aspect: 1.0,
            scan_area: None,
            window: None,
            hounsfield: false,
        }
    }

    pub fn is_volume(&self) -> bool {
        matches!(self.kind, Kind::Volume { .. })
    }

    /// How many columns, rows and frames there are.
    pub fn extent(&self) -> [u32; 3] {
        [self.size.width, self.size.height, self.frames]
    }

    /// A frame as it is stored.
    pub fn frame(&self, index: u32) -> Slice {
        Slice::frame(self.extent(), index)
    }

    /// The cut through a voxel, as a radiologist views it. For anything but a volume, that voxel's frame.
    pub fn slice(&self, plane: Plane, voxel: [u32; 3]) -> Slice {
        match self.kind {
            Kind::Volume { axes, .. } => Slice::anatomical(self.extent(), axes, plane, voxel),
            _ => self.frame(voxel[2]),
        }
    }

    /// What a viewer shows first: a loop's start, or a volume's middle.
    pub fn opening(&self) -> Slice {
        let middle = self.extent().map(|count| count / 2);
        self.slice(self.stored_plane(), if self.is_volume() { middle } else { [0; 3] })
    }

    /// The plane that lies along the stored frames.
    pub fn stored_plane(&self) -> Plane {
        match self.kind {
            Kind::Volume { axes, .. } => axes.0[2].plane(),
            _ => Plane::Axial,
        }
    }

    /// The calibration and the pixels' aspect on a slice, given the calibration in force on the frames.
    pub fn scale_on(&self, slice: Slice, calibration: &Calibration) -> (Calibration, f64) {
        let Kind::Volume { slice_mm, .. } = self.kind else { return (calibration.clone(), self.aspect) };
        let spacing = calibration.spacing();
        let steps = [spacing.map(|spacing| spacing.x), spacing.map(|spacing| spacing.y), slice_mm];
        match (slice.pick(steps), calibration) {
            ([Some(x), Some(y)], &Calibration::Known { source, .. }) => {
                (Calibration::uniform(source, slice.size(), crate::Spacing { x, y }), y / x)
            }
            _ => {
                let [x, y] = slice.pick([1.0, self.aspect, 1.0]);
                (Calibration::Unknown, y / x)
            }
        }
    }
}
