//! A case's measurements, taken once for the tables and the report.

use std::cmp::Reverse;

use limn_imaging::measure::{self, Extras, Lesion};
use limn_imaging::{Label, Scale};

use super::{Case, Ruler};

pub struct Figures {
    /// For each stored frame, its lesions from the largest down, each with its label's place among the case's.
    pub frames: Vec<Vec<(usize, Lesion)>>,
    pub extras: Extras,
    /// Of one voxel, in cubic millimetres.
    pub voxel: Option<f64>,
}

impl Figures {
    pub fn of(case: &Case) -> Self {
        let mut frames = vec![Vec::new(); case.frames.len()];
        for (frame, outline) in case.outlines().filter(|(_, outline)| !outline.mask.is_empty()) {
            let lesions = |value: Label| measure::lesions(&outline.mask, value, &case.calibration, case.layout.aspect);
            let of_labels = case.labels.iter().enumerate();
            let all = of_labels.flat_map(|(place, label)| lesions(label.value).map(move |lesion| (place, lesion)));
            frames[frame as usize].extend(all);
            frames[frame as usize].sort_by_key(|(_, lesion)| Reverse(lesion.pixels));
        }
        let extras = Extras::for_task(case.task.as_deref().unwrap_or_default());
        Self { frames, extras, voxel: measure::voxel_volume(&case.layout, &case.calibration) }
    }

    /// How many voxels one label has, or all have.
    pub fn voxels(&self, label: Option<usize>) -> usize {
        let lesions = self.frames.iter().flatten().filter(|(place, _)| label.is_none_or(|label| label == *place));
        lesions.map(|(_, lesion)| lesion.pixels).sum()
    }

    /// The scale of a frame's largest lesion, or else of the image.
    pub fn scale(&self, case: &Case, frame: u32) -> Scale {
        let largest = self.frames[frame as usize].first();
        largest.map_or_else(|| case.calibration.scale_over(&[], case.layout.aspect), |(_, lesion)| lesion.scale)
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
