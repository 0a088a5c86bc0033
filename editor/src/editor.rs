use std::collections::VecDeque;
use std::sync::Arc;

use limn_imaging::{BACKGROUND, Image, Label, Logits, Mask, Runs, Size, Stroke, Suggestion};

use crate::history::History;
use crate::smart::Correction;
use crate::tools::{Event, Gesture, Scene, Step};
use crate::{Controls, Document, Guide, LabelStyle, Operation, Question, View};
use limn_imaging::region::Region;

/// One open image: its document, and the gesture under way on it.
pub struct Editor {
    pub view: View,
    history: History,
    /// The image at a size that tools can search in a few milliseconds.
    preview: Image,
    label: Label,
    gesture: Option<Box<dyn Gesture>>,
    /// What the mask will be if the gesture is finished. Dropping it withdraws the gesture.
    draft: Option<Mask>,
    /// Strokes that wait for the model, oldest first.
    unanswered: VecDeque<(Label, Stroke)>,
}

impl Editor {
    pub fn new(document: Document, preview: Image) -> Self {
        Self {
            view: View::new(document.mask.size()),
            label: document.labels()[0].value,
            history: History::new(document),
            preview,
            gesture: None,
            draft: None,
            unanswered: VecDeque::new(),
        }
    }

    pub fn document(&self) -> &Document {
        self.history.document()
    }

    /// Goes up with every change to the document.
    pub fn revision(&self) -> u64 {
        self.history.revision()
    }

    /// The mask to draw, with the gesture under way.
    pub fn shown_mask(&self) -> &Mask {
        self.draft.as_ref().unwrap_or(&self.document().mask)
    }

    /// The lines and handles to draw over the mask.
    pub fn guides(&self) -> Vec<Guide> {
        let answered = self.document().prompt().into_iter().flat_map(|prompt| &prompt.strokes);
        let strokes = answered.chain(self.unanswered.iter().map(|(_, stroke)| stroke)).map(Guide::from);
        strokes.chain(self.gesture.as_ref().and_then(|gesture| gesture.guide())).collect()
    }

    /// One line on what the pointer will do now.
    pub fn hint(&self, controls: &Controls) -> &'static str {
        match self.label() {
            LabelStyle { locked: true, .. } => "This label is locked. Unlock it to edit it.",
            LabelStyle { visible: false, .. } => "This label is hidden. Show it to edit it.",
            _ => self.gesture.as_ref().and_then(|gesture| gesture.hint()).unwrap_or(controls.tool.hint(controls.side)),
        }
    }

    pub fn in_gesture(&self) -> bool {
        self.gesture.is_some() || self.draft.is_some()
    }

    /// Gives an event to the gesture under way, or starts one with it.
    pub(crate) fn handle(&mut self, event: Event, controls: &Controls) {
        if let (None, Event::Press(contact), true) = (&self.gesture, event, self.label().is_editable()) {
            self.gesture = controls.tool.begin(contact);
        }
        let Some(mut gesture) = self.gesture.take() else { return };
        let label = self.label().value;
        let scene = Scene {
            document: self.document(),
            shown: self.shown_mask(),
            preview: &self.preview,
            label,
            scale: self.view.scale(),
            brush: controls.brush,
        };
        match gesture.handle(event, &scene) {
            Step::Continue => self.gesture = Some(gesture),
            Step::Draft(mask) => (self.gesture, self.draft) = (Some(gesture), Some(mask)),
            Step::Finish(mask) => self.commit_by_hand(mask),
            Step::Ask(stroke) => self.unanswered.push_back((label, stroke)),
            Step::Abandon => self.draft = None,
        }
    }

    /// Finishes a gesture of several clicks.
    pub fn confirm(&mut self, controls: &Controls) {
        self.handle(Event::Confirm, controls);
    }

    pub fn cancel(&mut self) {
        (self.gesture, self.draft) = (None, None);
    }

    pub fn can_undo(&self) -> bool {
        self.history.can_undo() || self.gesture.is_some() || !self.unanswered.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        self.history.can_redo()
    }

    /// Takes back the latest thing that the user did, finished or not.
    pub fn undo(&mut self, controls: &Controls) {
        if self.gesture.is_some() {
            self.handle(Event::Undo, controls);
        } else if self.unanswered.pop_back().is_none() {
            self.cancel();
            self.history.undo();
        }
    }

    pub fn redo(&mut self) {
        self.cancel();
        self.history.redo();
    }

    pub fn apply(&mut self, operation: Operation) {
        let (document, label) = (self.document(), self.label().value);
        let shape = operation.apply(&Region::of(&document.mask, label), document.mask.size());
        self.commit_by_hand(document.replaced(&document.mask, label, &shape));
    }

    /// Shows the model's outline cut at another probability than a half. [`Editor::keep_threshold`] keeps it.
    pub fn try_threshold(&mut self, probability: f32) {
        self.cancel();
        self.draft = self.at_threshold(probability).map(|next| next.mask);
    }

    pub fn keep_threshold(&mut self, probability: f32) {
        self.cancel();
        if let Some(next) = self.at_threshold(probability) {
            self.history.commit(next);
        }
    }

    fn at_threshold(&self, probability: f32) -> Option<Document> {
        let document = self.document();
        let correction = document.details.correction.as_deref()?;
        let logits = correction.logits.as_ref()?;
        let cut = (probability / (1.0 - probability)).ln();
        let shifted: Vec<f32> = logits.planes()[0].iter().map(|logit| logit - cut).collect();
        let outlined = Logits::new(logits.grid(), 1, &shifted).ok()?.to_prompted_mask(&correction.prompt);
        let mut next = document.edited(document.replaced(&document.mask, correction.label, &Region::of(&outlined, 1)));
        next.details.correction = Some(Arc::new(Correction { threshold: probability, ..correction.clone() }));
        (next.mask != document.mask).then_some(next)
    }

    pub fn accept(&mut self) {
        self.change(|document| document.details.accepted = true);
    }

    /// Takes a model's outline, unless the user has begun to draw since it was asked for. Says whether it did.
    pub fn suggest(&mut self, suggestion: Suggestion, model: &str, guessed: bool, asked_at: u64) -> bool {
        let wanted = self.revision() == asked_at && self.draft.is_none();
        if wanted {
            let first = !self.document().status().is_work() && self.revision() == 0;
            self.history.commit(self.document().with_suggestion(suggestion, model, guessed));
            if first {
                self.history.forget();
            }
        }
        wanted
    }

    pub fn is_waiting(&self) -> bool {
        !self.unanswered.is_empty()
    }

    /// What to ask a model whose logits have the size `grid`, if a stroke waits and nothing is being painted.
    pub fn question(&self, grid: Size) -> Option<Question> {
        let (label, stroke) = self.unanswered.front().filter(|_| self.draft.is_none())?;
        Some(Question::new(self.document(), self.revision(), *label, stroke.clone(), grid))
    }

    /// Takes a model's answer, and says whether it did. One to a question that is out of date is dropped, and the
    /// stroke waits to be asked about again.
    pub fn answer(&mut self, question: Question, logits: Logits) -> bool {
        let asked = |(label, stroke): &(Label, Stroke)| {
            *label == question.label && question.prompt.strokes.last() == Some(stroke)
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
            let mut runs = Runs::of(&document.mask);
            runs.runs.retain(|run| run.label == value);
            let mut mask = document.mask.clone();
            runs.paint(&mut mask, |pixels, _| pixels.fill(BACKGROUND));
            let mut next = if runs.runs.is_empty() { document.clone() } else { document.edited(mask) };
            next.details.labels.retain(|label| label.value != value);
            next.details.correction.take_if(|correction| correction.label == value);
            self.unanswered.retain(|(label, _)| *label != value);
            self.change(|document| *document = next);
        }
    }

    fn change(&mut self, change: impl FnOnce(&mut Document)) {
        self.cancel();
        let mut next = self.document().clone();
        change(&mut next);
        self.history.commit(next);
    }

    fn commit_by_hand(&mut self, mask: Mask) {
        self.cancel();
        let document = self.document();
        if mask != document.mask {
            let mut next = document.edited(mask);
            next.details.pins.add_differences(&document.mask, &next.mask);
            // Earlier clicks may contradict what was just drawn, so the model starts afresh from the mask.
            next.details.correction = None;
            self.history.commit(next);
        }
    }
}
