//! What an export is given.

use limn_imaging::{Calibration, Finding, ImagePoint, Label, Layout, Mask, Rect, Slice};

use super::paths;
use crate::Origin;
use crate::names::without_extension;

#[derive(Clone)]
pub struct Case {
    /// As the user knows it, for tables and the report.
    pub name: String,
    /// What its files are named after: one of [`super::distinct_paths`].
    pub path: String,
    pub layout: Layout,
    /// The one in force, which the user may have set.
    pub calibration: Calibration,
    pub origin: Origin,
    /// The part that the model is shown, and so the part that goes into a data set.
    pub scan_area: Option<Rect>,
    pub labels: Vec<LabelStyle>,
    /// One for each stored frame. `None` where nobody has looked, which is not the same as finding nothing.
    pub frames: Vec<Option<Outline>>,
    pub task: Option<String>,
    pub model: Option<String>,
    pub rulers: Vec<Ruler>,
}

#[derive(Clone, Debug)]
pub struct LabelStyle {
    pub value: Label,
    pub name: String,
    pub colour: [u8; 3],
}

#[derive(Clone, Debug)]
pub struct Outline {
    pub mask: Mask,
    /// What a model made of the frame, if one saw it.
    pub finding: Option<Finding>,
    pub edited: bool,
    pub accepted: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Ruler {
    pub slice: Slice,
    /// On the slice.
    pub ends: [ImagePoint; 2],
}

impl Outline {
    /// A model that does not know the kind of image leaves an empty mask, which does not say that it is normal.
    pub(super) fn is_judgement(&self) -> bool {
        self.edited || self.accepted || self.finding != Some(Finding::Unsupported)
    }

    pub(super) fn result(&self) -> &'static str {
        match self.finding {
            _ if self.edited => "corrected",
            Some(Finding::Outlined { doubtful: false, .. }) => "outlined",
            Some(Finding::Outlined { doubtful: true, .. }) => "doubtful",
            Some(Finding::NothingFound) => "nothing found",
            Some(Finding::Unsupported) => "unsupported",
            None => "imported",
        }
    }

    pub(super) fn confidence(&self) -> Option<f64> {
        match self.finding {
            Some(Finding::Outlined { confidence, .. }) if !self.edited => Some(confidence.into()),
            _ => None,
        }
    }
}

impl Case {
    pub(super) fn outlines(&self) -> impl DoubleEndedIterator<Item = (u32, &Outline)> {
        self.frames.iter().enumerate().filter_map(|(frame, outline)| Some((frame as u32, outline.as_ref()?)))
    }

    /// The first frame with the largest outline, which stands for the case.
    pub(super) fn key_frame(&self) -> Option<u32> {
        self.outlines().rev().max_by_key(|(_, outline)| outline.mask.area()).map(|(frame, _)| frame)
    }

    pub(super) fn is_edited(&self) -> bool {
        self.outlines().any(|(_, outline)| outline.edited)
    }

    pub(super) fn is_accepted(&self) -> bool {
        self.outlines().all(|(_, outline)| outline.accepted)
    }

    /// A frame the way up that it is viewed.
    pub(super) fn view(&self, frame: u32) -> Slice {
        self.layout.slice(self.layout.stored_plane(), [0, 0, frame])
    }

    pub(super) fn stem(&self) -> &str {
        without_extension(&self.path)
    }

    pub(super) fn frame_stem(&self, frame: u32) -> String {
        paths::stem_of_frame(self.stem(), &self.layout, frame)
    }

    pub(super) fn mask_path(&self, frame: u32) -> String {
        paths::mask_of_frame(self.stem(), &self.layout, frame)
    }
}
