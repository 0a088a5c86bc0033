mod comparing;
mod frames;
mod labels;
mod measuring;
mod models;

use std::cell::RefCell;
use std::collections::VecDeque;

use limn_imaging::region::Region;
use limn_imaging::{Image, Label, Layout, Mask, Stroke};

pub use self::models::Asked;
use crate::document::Packed;
use crate::history::History;
use crate::tools::{Event, Gesture, Scene, Step};
use crate::{Controls, Document, Guide, LabelStyle, Operation, View};

/// One open case: its document, and the gesture under way on it.
pub struct Editor {
    pub view: View,
    /// The open slice at a size that tools can search in a few milliseconds.
    pub preview: Image,
    layout: Layout,
    history: History,
    /// Where a volume's three planes meet, along the open slice.
    cursor: [u32; 3],
    label: Label,
    gesture: Option<Box<dyn Gesture>>,
    /// What the mask will be if the gesture is finished. Dropping it withdraws the gesture.
    draft: Option<Mask>,
    /// Strokes that wait for the model, oldest first.
    unanswered: VecDeque<(Label, Stroke)>,
    /// Why the last gesture came to nothing.
    refusal: Option<&'static str>,
    packed: RefCell<Packed>,
}

impl Editor {
    /// `document` must [fit](Document::fits) the layout.
    pub fn new(document: Document, layout: Layout, preview: Image) -> Self {
        let document = document.at(document.first_to_show(&layout));
        let mut editor = Self {
            view: View::new(document.mask().size(), 1.0),
            label: document.labels()[0].value,
            history: History::new(document),
            cursor: layout.extent().map(|count| count / 2),
            layout,
            preview,
            gesture: None,
            draft: None,
            unanswered: VecDeque::new(),
            refusal: None,
            packed: RefCell::default(),
        };
        editor.view = View::new(editor.document().mask().size(), editor.scale().1 as f32);
        editor
    }

    /// The same as the document's, and quicker from the second time on.
    pub fn to_json(&self) -> String {
        self.document().to_json_again(&mut self.packed.borrow_mut())
    }

    pub fn document(&self) -> &Document {
        self.history.document()
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Goes up with every change to the document.
    pub fn revision(&self) -> u64 {
        self.history.revision()
    }

    /// The mask to draw, with the gesture under way.
    pub fn shown_mask(&self) -> &Mask {
        self.draft.as_ref().unwrap_or(self.document().mask())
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
            LabelStyle { locked: true, .. } if controls.tool.paints() => "This label is locked. Unlock it to edit it.",
            LabelStyle { visible: false, .. } if controls.tool.paints() => "This label is hidden. Show it to edit it.",
            _ => {
                let during = self.gesture.as_ref().and_then(|gesture| gesture.hint());
                during.or(self.refusal).unwrap_or(controls.tool.hint(controls.side))
            }
        }
    }

    /// Whether something is begun and not yet in the document.
    pub fn in_gesture(&self) -> bool {
        self.gesture.as_ref().is_some_and(|gesture| !gesture.is_kept()) || self.draft.is_some()
    }

    /// Gives an event to the gesture under way, or starts one with it.
    pub(crate) fn handle(&mut self, event: Event, controls: &Controls) {
        let allowed = self.label().is_editable() || !controls.tool.paints();
        if let (None, Event::Press(contact), true) = (&self.gesture, event, allowed) {
            (self.gesture, self.refusal) = (controls.tool.begin(contact), None);
        }
        let Some(mut gesture) = self.gesture.take() else { return };
        let label = self.label().value;
        let scene = Scene {
            document: self.document(),
            shown: self.shown_mask(),
            preview: &self.preview,
            label,
            view: self.view,
            brush: controls.brush,
        };
        match gesture.handle(event, &scene) {
            Step::Continue => self.gesture = Some(gesture),
            Step::Draft(mask) => (self.gesture, self.draft) = (Some(gesture), Some(mask)),
            Step::Keep(mask) => {
                self.commit_by_hand(mask);
                self.gesture = Some(gesture);
            }
            Step::Finish(mask) => self.commit_by_hand(mask),
            Step::Ask(stroke) => self.unanswered.push_back((label, stroke)),
            Step::Rulers(rulers) => self.set_rulers(rulers),
            Step::ScanArea(area) => self.set_scan_area(area),
            Step::Refuse(reason) => self.refusal = Some(reason),
            Step::Abandon => self.draft = None,
        }
    }

    /// Finishes a gesture of several clicks.
    pub fn confirm(&mut self, controls: &Controls) {
        self.handle(Event::Confirm, controls);
    }

    pub fn cancel(&mut self) {
        (self.gesture, self.draft, self.refusal) = (None, None, None);
    }

    pub fn can_undo(&self) -> bool {
        self.history.can_undo() || self.in_gesture() || !self.unanswered.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        self.history.can_redo()
    }

    /// Takes back the latest thing that the user did, finished or not.
    pub fn undo(&mut self, controls: &Controls) {
        if self.gesture.is_some() && self.in_gesture() {
            self.handle(Event::Undo, controls);
        } else if self.unanswered.pop_back().is_none() {
            self.cancel();
            self.history.undo();
            self.fit_view_to_slice();
        }
    }

    pub fn redo(&mut self) {
        self.cancel();
        if !self.is_waiting() {
            self.history.redo();
            self.fit_view_to_slice();
        }
    }

    pub fn apply(&mut self, operation: Operation) {
        let (document, label) = (self.document(), self.label().value);
        let shape = operation.apply(&Region::of(document.mask(), label), document.mask().size());
        self.commit_by_hand(document.replaced(document.mask(), label, &shape));
    }

    pub fn accept(&mut self) {
        self.change(|document| document.details.accepted = true);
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
        if mask != *document.mask() {
            let mut next = document.edited(mask);
            let mut pins = document.pins();
            pins.add_differences(document.mask(), next.mask());
            next.set_pins(pins);
            // Earlier clicks may contradict what was just drawn, so the model starts afresh from the mask.
            next.details.correction = None;
            self.history.commit(next);
        }
    }
}
