use std::sync::Arc;

use limn_imaging::{BACKGROUND, Label, Runs};

use super::Editor;
use crate::LabelStyle;
use crate::document::Cut;

impl Editor {
    /// The selected label; or the first, while an undo has taken that one away.
    pub fn label(&self) -> &LabelStyle {
        self.document().label(self.label).unwrap_or(&self.document().labels()[0])
    }

    pub fn select_label(&mut self, value: Label) {
        self.cancel();
        self.label = value;
    }

    pub fn step_label(&mut self, step: isize) {
        let labels = self.document().labels();
        let place = labels.partition_point(|label| label.value < self.label().value) as isize;
        self.select_label(labels[(place + step).rem_euclid(labels.len() as isize) as usize].value);
    }

    pub fn add_label(&mut self) {
        if let Some(value) = (1..=Label::MAX).find(|&value| self.document().label(value).is_none()) {
            self.change(|document| document.ensure_label(value));
            self.label = value;
        }
    }

    /// Replaces the label that has the same value.
    pub fn restyle_label(&mut self, style: LabelStyle) {
        self.change(|document| {
            if let Some(label) = document.details.labels.iter_mut().find(|label| label.value == style.value) {
                *label = style;
            }
        });
    }

    /// Removes a label with its pixels, unless it is locked or the last one.
    pub fn delete_label(&mut self, value: Label) {
        let document = self.document();
        if document.labels().len() > 1 && document.label(value).is_some_and(|label| !label.locked) {
            let mut next = document.clone();
            for (index, mask) in (0..).zip(&mut next.frames) {
                let mut runs = Runs::of(mask);
                runs.runs.retain(|run| run.label == value);
                runs.paint(mask, |pixels, _| pixels.fill(BACKGROUND));
                if !runs.runs.is_empty() {
                    (next.details.edited, next.details.accepted) = (true, false);
                    // It is no longer as the model outlined it.
                    if Cut::frame(index) != document.cut() {
                        Arc::make_mut(&mut next.details.findings).remove(&Cut::frame(index));
                    }
                }
            }
            next.open(document.slice());
            if next.mask() != document.mask() {
                next = next.edited(next.mask().clone());
            }
            next.details.labels.retain(|label| label.value != value);
            next.details.correction.take_if(|correction| correction.label == value);
            self.unanswered.retain(|(label, _)| *label != value);
            self.change(|document| *document = next);
        }
    }
}
