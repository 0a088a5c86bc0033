mod frames;
mod label;
mod proposals;
mod reference;
mod stored;

use std::collections::BTreeMap;
use std::sync::Arc;

use limn_imaging::region::Region;
use limn_imaging::{
    BACKGROUND, Calibration, Finding, ImagePoint, Label, Layout, Logits, Mask, Prompt, Rect, ScaleSource, Side, Slice,
    Spacing,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::frames::Cut;
pub use self::frames::Origin;
pub use self::label::LabelStyle;
pub(crate) use self::stored::Packed;
pub use self::stored::StoredError;
use crate::smart::{Correction, Pins};

/// One case's masks, and all that is known about them. It is open at one slice, which is all that tools see.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// A mask for each stored frame.
    pub(crate) frames: Vec<Mask>,
    pub(crate) details: Details,
    slice: Slice,
    /// What `frames` hold on `slice`.
    mask: Mask,
}

/// The part of a document that is small enough, or shared enough, for an undo step to hold whole.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Details {
    /// Never empty, and in order of value.
    pub labels: Vec<LabelStyle>,
    pub source: Option<Source>,
    pub imported: bool,
    pub edited: bool,
    pub accepted: bool,
    pub origins: Arc<BTreeMap<Cut, Origin>>,
    /// What a model made of each slice that it outlined, corrected since or not.
    pub findings: Arc<BTreeMap<Cut, Finding>>,
    /// Only for the slices that have any.
    pub pins: BTreeMap<Cut, Pins>,
    pub correction: Option<Arc<Correction>>,
    /// `None` for the whole frame.
    pub scan_area: Option<Rect>,
    /// The scale that the user set, which overrides the file's.
    pub spacing: Option<Spacing>,
    pub rulers: Vec<(Cut, [ImagePoint; 2])>,
    /// Masks to compare with, one for each stored frame.
    pub reference: Option<Arc<Vec<Mask>>>,
}

/// Which model first outlined an image, and what it made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub model: String,
    pub task: String,
    /// Whether the task was the model's choice and not the user's.
    pub guessed: bool,
    pub finding: Finding,
    /// One for each label that it gave, with its name if it had one for it. Empty for a single label with no name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<Option<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    New,
    Suggested,
    /// From a mask file, and not changed since.
    Imported,
    Corrected,
    Accepted,
}

impl Status {
    /// Whether the mask holds a person's decision, which no model may replace unasked.
    pub fn is_work(self) -> bool {
        matches!(self, Self::Imported | Self::Corrected | Self::Accepted)
    }
}

impl Document {
    /// For a case in which models look at `scan_area`.
    pub fn new(layout: &Layout, scan_area: Rect) -> Self {
        let details = Details {
            labels: vec![LabelStyle::new(1)],
            source: None,
            imported: false,
            edited: false,
            accepted: false,
            origins: Arc::default(),
            findings: Arc::default(),
            pins: BTreeMap::new(),
            correction: None,
            scan_area: Some(scan_area).filter(|&area| area != Rect::whole(layout.size)),
            spacing: None,
            rulers: Vec::new(),
            reference: None,
        };
        Self::from_parts(vec![Mask::empty(layout.size); layout.frames as usize], details).at(layout.opening())
    }

    fn from_parts(frames: Vec<Mask>, details: Details) -> Self {
        let size = frames[0].size();
        let slice = Slice::frame([size.width, size.height, frames.len() as u32], 0);
        Self { mask: frames[0].clone(), frames, details, slice }
    }

    /// The open slice's.
    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    pub fn labels(&self) -> &[LabelStyle] {
        &self.details.labels
    }

    pub fn label(&self, value: Label) -> Option<&LabelStyle> {
        self.labels().iter().find(|label| label.value == value)
    }

    pub fn source(&self) -> Option<&Source> {
        self.details.source.as_ref()
    }

    pub fn status(&self) -> Status {
        match self.details {
            Details { accepted: true, .. } => Status::Accepted,
            Details { edited: true, .. } => Status::Corrected,
            Details { imported: true, .. } => Status::Imported,
            Details { source: Some(_), .. } => Status::Suggested,
            _ => Status::New,
        }
    }

    /// Whether it holds anything that a person would have to do again.
    pub fn holds_work(&self) -> bool {
        self.status().is_work() || self.details.spacing.is_some() || !self.details.rulers.is_empty()
    }

    /// The part of the open slice that models see.
    pub fn scan_area(&self) -> Rect {
        self.details.scan_area.filter(|_| self.slice.is_frame()).unwrap_or(Rect::whole(self.slice.size()))
    }

    /// The user's scale, or else the file's.
    pub fn calibration(&self, layout: &Layout) -> Calibration {
        let drawn = |spacing| Calibration::uniform(ScaleSource::DrawnLine, layout.size, spacing);
        self.details.spacing.map_or_else(|| layout.calibration.clone(), drawn)
    }

    /// Those on the open slice, oldest first.
    pub fn rulers(&self) -> Vec<[ImagePoint; 2]> {
        self.details.rulers.iter().filter(|(cut, _)| *cut == self.cut()).map(|&(_, ends)| ends).collect()
    }

    pub(crate) fn correction(&self) -> Option<&Correction> {
        self.details.correction.as_deref().filter(|correction| correction.slice == self.slice)
    }

    /// The clicks and scribbles that the model is going by.
    pub fn prompt(&self) -> Option<&Prompt> {
        self.correction().map(|correction| &correction.prompt)
    }

    /// The model's scores over the scan area, for as long as a label is exactly what they say.
    pub fn logits(&self) -> Option<&Logits> {
        self.correction()?.logits.as_ref()
    }

    /// The probability at which [`Document::logits`] were cut.
    pub fn threshold(&self) -> Option<f32> {
        self.logits().and(self.correction()).map(|correction| correction.threshold)
    }

    pub(crate) fn ensure_label(&mut self, value: Label) {
        if let Err(place) = self.details.labels.binary_search_by_key(&value, |label| label.value) {
            self.details.labels.insert(place, LabelStyle::new(value));
        }
    }

    /// The document with a mask that the user changed.
    pub(crate) fn edited(&self, mask: Mask) -> Self {
        let mut next = self.clone();
        next.put(mask, Origin::Hand);
        next.details.edited = true;
        next
    }

    /// `mask` with a region added to a label or taken from it. Protected labels keep their pixels.
    pub(crate) fn painted(&self, mask: &Mask, label: Label, side: Side, region: &Region) -> Mask {
        let mut becomes: [Label; 256] = std::array::from_fn(|value| value as Label);
        if self.label(label).is_some_and(LabelStyle::is_editable) {
            match side {
                Side::Exclude => becomes[usize::from(label)] = BACKGROUND,
                Side::Include => {
                    let editable = self.labels().iter().filter(|other| other.is_editable()).map(|other| other.value);
                    editable.chain([BACKGROUND]).for_each(|value| becomes[usize::from(value)] = label);
                }
            }
        }
        let mut mask = mask.clone();
        let relabel =
            |pixels: &mut [Label], _| pixels.iter_mut().for_each(|pixel| *pixel = becomes[usize::from(*pixel)]);
        region.to_runs(label).paint(&mut mask, relabel);
        mask
    }

    /// `mask` with a label given a new shape, which takes no pixel from any other label.
    pub(crate) fn replaced(&self, mask: &Mask, label: Label, shape: &Region) -> Mask {
        let old = Region::of(mask, label);
        let mut mask = self.painted(mask, label, Side::Exclude, &old.without(shape));
        if self.label(label).is_some_and(LabelStyle::is_editable) {
            shape.without(&old).to_runs(label).paint(&mut mask, |pixels, label| {
                pixels.iter_mut().for_each(|pixel| *pixel = if *pixel == BACKGROUND { label } else { *pixel });
            });
        }
        mask
    }
}
