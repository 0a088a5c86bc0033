use std::sync::Arc;

use limn_imaging::{BACKGROUND, Finding, Label, Logits, Mask, Prompt, Side, Size, Suggestion, TilePosition};
use serde::{Deserialize, Serialize};

use crate::smart::{Correction, Pins};
use limn_imaging::region::Region;

/// One image's mask, and all that is known about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub(crate) mask: Mask,
    pub(crate) details: Details,
}

/// The part of a document that is small enough for an undo step to hold whole.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Details {
    /// Never empty, and in order of value.
    pub labels: Vec<LabelStyle>,
    pub source: Option<Source>,
    pub edited: bool,
    pub accepted: bool,
    pub pins: Pins,
    pub correction: Option<Arc<Correction>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LabelStyle {
    /// What the label's pixels hold.
    pub value: Label,
    pub name: String,
    pub colour: [u8; 3],
    pub visible: bool,
    pub locked: bool,
}

impl LabelStyle {
    pub(crate) fn new(value: Label) -> Self {
        /// Okabe and Ito's colours, which stay apart under colour blindness; first those unlike skin.
        const COLOURS: [[u8; 3]; 7] = [
            [86, 180, 233],
            [240, 228, 66],
            [0, 158, 115],
            [204, 121, 167],
            [230, 159, 0],
            [0, 114, 178],
            [213, 94, 0],
        ];
        let colour = COLOURS[usize::from(value - 1) % COLOURS.len()];
        Self { value, name: format!("Region {value}"), colour, visible: true, locked: false }
    }

    /// A hidden label is protected like a locked one, as a change to it would go unseen.
    pub fn is_editable(&self) -> bool {
        self.visible && !self.locked
    }
}

/// Which model first outlined an image, and what it made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub model: String,
    pub task: String,
    /// Whether the task was the model's choice and not the user's.
    pub guessed: bool,
    pub finding: Finding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    New,
    Suggested,
    Corrected,
    Accepted,
}

impl Status {
    /// Whether the mask holds a person's decision, which no model may replace unasked.
    pub fn is_work(self) -> bool {
        matches!(self, Self::Corrected | Self::Accepted)
    }
}

impl Document {
    pub fn new(size: Size) -> Self {
        let labels = vec![LabelStyle::new(1)];
        let details =
            Details { labels, source: None, edited: false, accepted: false, pins: Pins::new(size), correction: None };
        Self { mask: Mask::empty(size), details }
    }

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
            Details { source: Some(_), .. } => Status::Suggested,
            _ => Status::New,
        }
    }

    /// The clicks and scribbles that the model is going by.
    pub fn prompt(&self) -> Option<&Prompt> {
        self.details.correction.as_ref().map(|correction| &correction.prompt)
    }

    /// The model's scores, for as long as a label is exactly what they say.
    pub fn logits(&self) -> Option<&Logits> {
        self.details.correction.as_ref()?.logits.as_ref()
    }

    /// The probability at which [`Document::logits`] were cut.
    pub fn threshold(&self) -> Option<f32> {
        self.logits().and(self.details.correction.as_ref()).map(|correction| correction.threshold)
    }

    /// The document with a model's outline in place of the labels that the model knows. Other labels stay.
    pub fn with_suggestion(&self, suggestion: Suggestion, model: &str, guessed: bool) -> Self {
        let (mut next, size) = (self.clone(), self.mask.size());
        let outlined = suggestion.to_mask(size);
        for value in (1..=Label::MAX).take(suggestion.logits.planes().len()) {
            next.ensure_label(value);
            next.mask = next.replaced(&next.mask, value, &Region::of(&outlined, value));
        }
        let Suggestion { task, finding, logits } = suggestion;
        let exact = next.label(1).is_some_and(LabelStyle::is_editable);
        next.details = Details {
            labels: next.details.labels,
            source: Some(Source { model: model.into(), task, guessed, finding }),
            edited: next.mask != outlined,
            accepted: false,
            pins: Pins::new(size),
            correction: exact.then(|| Correction::new(1, Prompt::new(size), Some(logits))),
        };
        next
    }

    pub(crate) fn ensure_label(&mut self, value: Label) {
        if let Err(place) = self.details.labels.binary_search_by_key(&value, |label| label.value) {
            self.details.labels.insert(place, LabelStyle::new(value));
        }
    }

    /// The document with a mask that the user changed.
    pub(crate) fn edited(&self, mask: Mask) -> Self {
        Self { mask, details: Details { edited: true, accepted: false, ..self.details.clone() } }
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

/// Where two masks of one size differ. Shared tiles are told equal without being read.
pub(crate) fn changed_tiles<'a>(old: &'a Mask, new: &'a Mask) -> impl Iterator<Item = TilePosition> + 'a {
    old.tile_positions().filter(|&position| match (old.tile(position), new.tile(position)) {
        (Some(old), Some(new)) => !Arc::ptr_eq(old, new) && old != new,
        (old, new) => old.is_some() != new.is_some(),
    })
}
