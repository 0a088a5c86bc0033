use limn_imaging::Mask;

use super::Editor;
use crate::LabelStyle;

impl Editor {
    /// See [`crate::Document::with_reference`].
    pub fn import(&mut self, masks: Vec<Mask>, labels: &[LabelStyle]) {
        self.unanswered.clear();
        self.change(|document| *document = document.with_reference(masks, labels));
        self.show(self.document().first_to_show(&self.layout));
    }

    /// Makes the reference the mask to edit.
    pub fn use_reference(&mut self) {
        self.unanswered.clear();
        self.change(|document| *document = document.reset_to_reference());
    }

    pub fn drop_reference(&mut self) {
        self.change(|document| document.details.reference = None);
    }
}
