//! Masks that come from files: to correct, and to compare with.

use std::sync::Arc;

use limn_imaging::{Mask, Runs};

use super::{Cut, Document, LabelStyle, Origin};

impl Document {
    /// The document with masks to compare with, one for each stored frame. Unless it holds someone's work, they also
    /// become its own, and `labels` name them.
    pub fn with_reference(&self, masks: Vec<Mask>, labels: &[LabelStyle]) -> Self {
        let mut next = self.clone();
        next.details.reference = Some(Arc::new(masks));
        if self.status().is_work() {
            return next;
        }
        next = next.reset_to_reference();
        for named in labels {
            next.ensure_label(named.value);
            next.details.labels.iter_mut().filter(|own| own.value == named.value).for_each(|own| own.clone_from(named));
        }
        next
    }

    pub(crate) fn reset_to_reference(&self) -> Self {
        let (mut next, Some(masks)) = (self.clone(), self.reference()) else { return self.clone() };
        next.frames = masks.to_vec();
        next.open(self.slice());
        for run in masks.iter().flat_map(|mask| Runs::of(mask).runs) {
            next.ensure_label(run.label);
        }
        let painted = (0..).zip(masks).filter(|(_, mask)| !mask.is_empty() || masks.len() == 1);
        let details = &mut next.details;
        details.origins = Arc::new(painted.map(|(index, _)| (Cut::frame(index), Origin::Hand)).collect());
        (details.imported, details.edited, details.accepted) = (true, false, false);
        (details.source, details.correction) = (None, None);
        details.pins.clear();
        details.findings = Arc::default();
        next
    }
}
