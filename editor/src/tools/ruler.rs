use limn_imaging::ImagePoint;

use super::{Contact, Event, Gesture, SLOP, Scene, Step};

/// Draws a straight line to measure, or moves an end of one that is there.
pub struct Ruler {
    pressed: ImagePoint,
    others: Vec<[ImagePoint; 2]>,
    /// The end that stays put, and the one in hand.
    line: [ImagePoint; 2],
    moved: bool,
}

impl Ruler {
    pub fn new(contact: Contact) -> Self {
        Self { pressed: contact.at, others: Vec::new(), line: [contact.at; 2], moved: false }
    }

    fn all(&self) -> Vec<[ImagePoint; 2]> {
        self.others.iter().copied().chain((self.line[0] != self.line[1]).then_some(self.line)).collect()
    }
}

impl Gesture for Ruler {
    fn handle(&mut self, event: Event, scene: &Scene) -> Step {
        match event {
            Event::Press(_) => {
                let near = |end: ImagePoint| scene.on_screen(end, self.pressed) < 2.0 * SLOP;
                self.others = scene.document.rulers();
                if let Some(place) = self.others.iter().rposition(|ends| ends.iter().copied().any(near)) {
                    let [from, to] = self.others.remove(place);
                    self.line = if near(to) { [from, to] } else { [to, from] };
                }
            }
            Event::Drag(contact) if self.moved || scene.on_screen(self.pressed, contact.at) > SLOP => {
                (self.line[1], self.moved) = (contact.at, true);
            }
            Event::Release => return Step::Rulers(if self.moved { self.all() } else { self.others.clone() }),
            _ => return scene.end_draft(event),
        }
        Step::Continue
    }

    fn rulers(&self) -> Option<Vec<[ImagePoint; 2]>> {
        Some(self.all())
    }
}
