//! How what a model proposes becomes a document's masks and labels.

use std::sync::Arc;

use limn_imaging::region::Region;
use limn_imaging::{Finding, Label, Mask, Prompt, Proposal, Slice, Suggestion, VolumeSuggestion};

use super::{Document, LabelStyle, Origin, Source};
use crate::smart::Correction;

impl Document {
    /// The document with a model's outline of the scan area, or of the whole volume, in place of the labels that the
    /// model knows. Other labels that a person made stay.
    pub fn with_suggestion(&self, proposal: impl Into<Proposal>, model: &str, guessed: bool) -> Self {
        let mut next = self.clone();
        let (task, finding, labels, exact) = match proposal.into() {
            Proposal::Slice(suggestion) => {
                let exact = next.outline(&suggestion, Origin::Model);
                let Suggestion { task, finding, labels, logits } = suggestion;
                // To be turned away is not to be found normal.
                if finding == Finding::Unsupported && self.frames.len() > 1 {
                    Arc::make_mut(&mut next.details.origins).remove(&self.cut());
                }
                let is_correctable = logits.planes().len() == 1 && next.label(1).is_some_and(LabelStyle::is_editable);
                let prompt = Prompt::new(self.mask.size());
                next.details.correction = is_correctable.then(|| Correction::new(self.slice, 1, prompt, Some(logits)));
                (task, finding, labels, exact)
            }
            Proposal::Volume(suggestion) => {
                let exact = next.outline_volume(&suggestion);
                (suggestion.task, suggestion.finding, suggestion.labels, exact)
            }
        };
        next.credit(Source { model: model.into(), task, guessed, finding, labels });
        let by_hand_elsewhere = next.details.origins.values().any(|&origin| origin == Origin::Hand);
        let details = &mut next.details;
        details.edited = !exact || details.edited && by_hand_elsewhere;
        details.imported &= by_hand_elsewhere;
        next
    }

    /// Says whether the open slice now holds that outline and nothing else.
    pub(crate) fn outline(&mut self, suggestion: &Suggestion, origin: Origin) -> bool {
        let area = self.scan_area();
        let outlined = suggestion.to_mask(area.size).placed(area, self.mask.size());
        self.take(&outlined, suggestion.labels.len(), suggestion.finding, origin)
    }

    fn outline_volume(&mut self, VolumeSuggestion { finding, labels, frames, .. }: &VolumeSuggestion) -> bool {
        let (open, size, mut exact) = (self.slice, self.frames[0].size(), true);
        for (index, runs) in (0..).zip(frames) {
            self.open(Slice::frame([size.width, size.height, frames.len() as u32], index));
            let finding = if runs.runs.is_empty() { Finding::NothingFound } else { *finding };
            exact &= self.take(&runs.to_mask(), labels.len(), finding, Origin::Filled);
        }
        if exact {
            // Nothing is left of what was drawn in the other planes.
            Arc::make_mut(&mut self.details.origins).retain(|_, origin| *origin == Origin::Filled);
            self.details.pins.clear();
        }
        self.open(open);
        exact
    }

    fn take(&mut self, outlined: &Mask, labels: usize, finding: Finding, origin: Origin) -> bool {
        // An earlier model's further labels go with it, unless somebody has worked on them.
        let earlier = self.source().filter(|_| !self.status().is_work()).map_or(0, |source| source.labels.len());
        let (mut mask, nothing) = (self.mask.clone(), Region::empty(outlined.size()));
        // Labels take no pixel from each other, so several must first make room.
        for value in (1..=Label::MAX).take(labels.max(earlier)).skip(1) {
            mask = self.replaced(&mask, value, &nothing);
        }
        for value in (1..=Label::MAX).take(labels) {
            self.ensure_label(value);
            mask = self.replaced(&mask, value, &Region::of(outlined, value));
        }
        let (exact, cut) = (mask == *outlined, self.cut());
        self.put(mask, origin);
        Arc::make_mut(&mut self.details.findings).insert(cut, finding);
        exact
    }

    /// Notes the model. Its names go to the labels that no person has named, and an earlier model's unused labels go.
    pub(crate) fn credit(&mut self, mut source: Source) {
        let earlier = self.source().map(|source| source.labels.clone()).unwrap_or_default();
        let is_used = |value: Label| self.frames.iter().any(|mask| !Region::of(mask, value).is_empty());
        let named = |mut label: LabelStyle| {
            let (place, plain) = (usize::from(label.value) - 1, LabelStyle::new(label.value).name);
            if label.name != plain && earlier.get(place).and_then(Option::as_ref) != Some(&label.name) {
                return Some(label);
            }
            match source.labels.get(place) {
                Some(name) => label.name = name.clone().unwrap_or(plain),
                None if place < earlier.len() && !is_used(label.value) => return None,
                None => {}
            }
            Some(label)
        };
        self.details.labels = self.labels().iter().cloned().filter_map(named).collect();
        if source.labels == [None] {
            source.labels.clear();
        }
        self.details.source = Some(source);
    }
}
