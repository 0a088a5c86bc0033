use super::{Contact, Event, Gesture, Scene, Step};
use limn_imaging::region::Region;

pub struct Brush {
    pub last: Contact,
}

impl Gesture for Brush {
    fn handle(&mut self, event: Event, scene: &Scene) -> Step {
        let (Event::Press(contact) | Event::Drag(contact)) = event else { return scene.end_draft(event) };
        let radius = (scene.brush * contact.weight / scene.view.scale()).max(1.0) / 2.0;
        let covered = Region::stroke(scene.shown.size(), self.last.at, contact.at, radius, scene.view.aspect());
        self.last.at = contact.at;
        Step::Draft(scene.document.painted(scene.shown, scene.label, self.last.side, &covered))
    }
}
