use limn_imaging::{Label, default_colour};
use serde::{Deserialize, Serialize};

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
    pub fn new(value: Label) -> Self {
        Self { value, name: format!("Region {value}"), colour: default_colour(value), visible: true, locked: false }
    }

    /// A hidden label is protected like a locked one, as a change to it would go unseen.
    pub fn is_editable(&self) -> bool {
        self.visible && !self.locked
    }
}
