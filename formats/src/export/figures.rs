//! A case's measurements, taken once and only if they are asked for, for the tables and the report.

use std::cell::OnceCell;
use std::cmp::Reverse;

use limn_imaging::measure::{self, Extras, Lesion};
use limn_imaging::{Runs, Scale};

use super::{Case, LabelStyle, Ruler};

pub struct Figures<'a> {
    pub case: &'a Case,
    /// For each stored frame. A report, or a volume's row, needs only one.
    lesions: Vec<OnceCell<Vec<(usize, Lesion)>>>,
    voxels: OnceCell<[usize; 256]>,
    pub extras: Extras,
    /// Of one voxel, in cubic millimetres.
    pub voxel: Option<f64>,
}

impl<'a> Figures<'a> {
    pub fn of(case: &'a Case) -> Self {
        Self {
            case,
            lesions: vec![OnceCell::new(); case.frames.len()],
            voxels: OnceCell::new(),
            extras: Extras::for_task(case.task.as_deref().unwrap_or_default()),
            voxel: measure::voxel_volume(&case.layout, &case.calibration),
        }
    }

    /// A frame's lesions from the largest down, each with its label's place among the case's.
    pub fn lesions(&self, frame: u32) -> &[(usize, Lesion)] {
        let Case { frames, labels, calibration, layout, .. } = self.case;
        let Some(outline) = &frames[frame as usize] else { return &[] };
        self.lesions[frame as usize].get_or_init(|| {
            let of_label = |(place, label): (usize, &LabelStyle)| {
                measure::lesions(&outline.mask, label.value, calibration, layout.aspect)
                    .map(move |lesion| (place, lesion))
            };
            let mut lesions: Vec<(usize, Lesion)> = labels.iter().enumerate().flat_map(of_label).collect();
            lesions.sort_by_key(|(_, lesion)| Reverse(lesion.pixels));
            lesions
        })
    }

    /// How many voxels a label has, on all frames.
    pub fn voxels(&self, label: &LabelStyle) -> usize {
        let count = || {
            let mut counts = [0; 256];
            for run in self.case.outlines().flat_map(|(_, outline)| Runs::of(&outline.mask).runs) {
                counts[usize::from(run.label)] += (run.end - run.start) as usize;
            }
            counts
        };
        self.voxels.get_or_init(count)[usize::from(label.value)]
    }

    /// The scale of a frame's largest lesion, or else of the image.
    pub fn scale(&self, frame: u32) -> Scale {
        let of_image = || self.case.calibration.scale_over(&[], self.case.layout.aspect);
        self.lesions(frame).first().map_or_else(of_image, |(_, lesion)| lesion.scale)
    }
}

/// A ruler's length and scale.
pub fn ruler(case: &Case, ruler: &Ruler) -> (f64, Scale) {
    let (calibration, aspect) = case.layout.scale_on(ruler.slice, &case.calibration);
    measure::ruler(ruler.ends, &calibration, aspect)
}

/// Where a scale comes from, or why there is none.
pub fn describe(scale: Scale) -> String {
    scale.source.map_or_else(|reason| format!("none: {reason}"), |source| source.describe().into())
}
