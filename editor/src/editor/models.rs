//! How a model's outlines and answers enter the document.

use std::sync::Arc;

use limn_imaging::region::Region;
use limn_imaging::{Label, Logits, Proposal, Rect, Size, Slice, Stroke};

use super::Editor;
use crate::smart::{Correction, prompted_mask};
use crate::{Document, Question};

/// What a model was asked to look at, and when.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Asked {
    pub slice: Slice,
    pub area: Rect,
    pub revision: u64,
}

impl Editor {
    pub fn ask(&self) -> Asked {
        Asked { slice: self.document().slice(), area: self.document().scan_area(), revision: self.revision() }
    }

    /// Shows the model's outline cut at another probability than a half. [`Editor::keep_threshold`] keeps it.
    pub fn try_threshold(&mut self, probability: f32) {
        self.cancel();
        self.draft = self.at_threshold(probability).map(|next| next.mask().clone());
    }

    pub fn keep_threshold(&mut self, probability: f32) {
        self.cancel();
        if let Some(next) = self.at_threshold(probability) {
            self.history.commit(next);
        }
    }

    fn at_threshold(&self, probability: f32) -> Option<Document> {
        let document = self.document();
        let correction = document.correction()?;
        let logits = correction.logits.as_ref()?;
        let cut = (probability / (1.0 - probability)).ln();
        let shifted: Vec<f32> = logits.planes()[0].iter().map(|logit| logit - cut).collect();
        let outlined =
            prompted_mask(&Logits::new(logits.grid(), 1, &shifted).ok()?, &correction.prompt, document.scan_area());
        let mut next = document.edited(document.replaced(document.mask(), correction.label, &Region::of(&outlined, 1)));
        next.details.correction = Some(Arc::new(Correction { threshold: probability, ..correction.clone() }));
        (next.mask() != document.mask()).then_some(next)
    }

    /// Takes a model's outline, unless the user has begun to draw since it was asked for. Says whether it did.
    pub fn suggest(&mut self, suggestion: impl Into<Proposal>, model: &str, guessed: bool, asked: Asked) -> bool {
        let wanted = self.revision() == asked.revision && self.draft.is_none();
        if wanted {
            let first = !self.document().status().is_work() && self.revision() == 0;
            self.history.commit(self.document().at(asked.slice).with_suggestion(suggestion, model, guessed));
            if first {
                self.history.forget();
            }
        }
        wanted
    }

    /// Takes an outline that the user picked for a slice, whatever is there.
    pub fn adopt(&mut self, proposal: Proposal, model: &str, guessed: bool, slice: Slice) {
        self.cancel();
        self.unanswered.clear();
        self.history.commit(self.document().at(slice).with_suggestion(proposal, model, guessed));
    }

    pub fn is_waiting(&self) -> bool {
        !self.unanswered.is_empty()
    }

    /// What to ask a model whose logits have the size `grid`, if a stroke waits and nothing is being painted.
    pub fn question(&self, grid: Size) -> Option<Question> {
        let (label, stroke) = self.unanswered.front().filter(|_| self.draft.is_none())?;
        Some(Question::new(self.document(), self.revision(), *label, stroke.clone(), grid))
    }

    /// What [`Editor::question`] will be if the pointer that is down lifts where it is.
    pub fn coming_question(&self, grid: Size) -> Option<Question> {
        let stroke = self.gesture.as_ref().filter(|_| !self.is_waiting())?.stroke(self.document().scan_area())?;
        Some(Question::new(self.document(), self.revision(), self.label().value, stroke, grid))
    }

    /// Takes a model's answer, and says whether it did. One to a question that is out of date is dropped, and the
    /// stroke waits to be asked about again.
    pub fn answer(&mut self, question: Question, logits: Logits) -> bool {
        let asked = |(label, stroke): &(Label, Stroke)| {
            *label == question.label && question.strokes.strokes.last() == Some(stroke)
        };
        let current =
            question.revision == self.revision() && self.draft.is_none() && self.unanswered.front().is_some_and(asked);
        if current {
            self.unanswered.pop_front();
            self.history.commit(question.settle(self.document(), logits));
        }
        current
    }

    /// Forgets the strokes that wait, for when no model can answer them.
    pub fn drop_questions(&mut self) {
        self.unanswered.clear();
    }
}
