use limn_imaging::{ImagePoint, Side};

use super::{Event, Gesture, Guide, SLOP, Scene, Step, live_wire};
use limn_imaging::region::Region;

/// Corners that are placed one by one, and can be moved until the shape is closed.
pub struct Polygon {
    side: Side,
    /// Whether the sides follow edges in the image.
    snaps: bool,
    corners: Vec<ImagePoint>,
    /// The path from each corner to the next.
    sides: Vec<Vec<ImagePoint>>,
    /// The path from the last corner to the pointer.
    loose: Vec<ImagePoint>,
    held: Option<Held>,
}

#[derive(Clone, Copy)]
struct Held {
    corner: usize,
    /// Where the corner was before this press; `None` if this press made it.
    was: Option<ImagePoint>,
    moved: bool,
}

impl Polygon {
    pub fn new(side: Side, snaps: bool) -> Self {
        Self { side, snaps, corners: Vec::new(), sides: Vec::new(), loose: Vec::new(), held: None }
    }

    fn path(&self, scene: &Scene, from: ImagePoint, to: ImagePoint) -> Vec<ImagePoint> {
        if self.snaps { live_wire::path(scene.preview, scene.shown.size(), from, to) } else { vec![from, to] }
    }

    fn place(&mut self, scene: &Scene, corner: usize, at: ImagePoint) {
        self.corners[corner] = at;
        self.sides.resize(self.corners.len() - 1, Vec::new());
        for side in corner.saturating_sub(1)..(corner + 1).min(self.sides.len()) {
            self.sides[side] = self.path(scene, self.corners[side], self.corners[side + 1]);
        }
    }

    fn remove_last(&mut self) -> Step {
        self.corners.pop();
        self.sides.pop();
        self.loose.clear();
        self.held = None;
        if self.corners.is_empty() { Step::Abandon } else { Step::Continue }
    }

    fn close(&self, scene: &Scene) -> Step {
        let [first, _, .., last] = self.corners[..] else { return Step::Continue };
        let outline = [self.sides.concat(), self.path(scene, last, first)].concat();
        Step::Finish(scene.with(self.side, &Region::polygon(scene.shown.size(), &outline)))
    }
}

impl Gesture for Polygon {
    fn handle(&mut self, event: Event, scene: &Scene) -> Step {
        match (event, self.held) {
            (Event::Press(contact), _) => {
                self.loose.clear();
                let near = self.corners.iter().position(|&corner| scene.on_screen(corner, contact.at) < 2.0 * SLOP);
                let corner = near.unwrap_or(self.corners.len());
                self.held = Some(Held { corner, was: self.corners.get(corner).copied(), moved: false });
                if near.is_none() {
                    self.corners.push(contact.at);
                    self.place(scene, corner, contact.at);
                }
            }
            (Event::Drag(contact), Some(held)) => {
                if held.moved || scene.on_screen(self.corners[held.corner], contact.at) > 2.0 * SLOP {
                    self.held = Some(Held { moved: true, ..held });
                    self.place(scene, held.corner, contact.at);
                }
            }
            (Event::Hover(contact), _) => self.loose = self.path(scene, self.corners[self.sides.len()], contact.at),
            (Event::Release, Some(Held { corner, was, moved })) => {
                self.held = None;
                // A click on the last corner is the second half of a double click.
                if was.is_some() && !moved && (corner == 0 || corner == self.sides.len()) {
                    return self.close(scene);
                }
            }
            (Event::Withdraw, Some(Held { corner, was: Some(at), .. })) => {
                self.held = None;
                self.place(scene, corner, at);
            }
            (Event::Withdraw, Some(_)) | (Event::Undo, _) => return self.remove_last(),
            (Event::Confirm, _) => return self.close(scene),
            (Event::Drag(_) | Event::Release | Event::Withdraw, None) => {}
        }
        Step::Continue
    }

    fn guide(&self) -> Option<Guide> {
        let line = [self.sides.concat(), self.loose.clone()].concat();
        Some(Guide { side: Some(self.side), line, handles: self.corners.clone() })
    }

    fn hint(&self) -> Option<&'static str> {
        Some("Drag a point to move it. Click the first point or press Enter to finish; Esc cancels.")
    }
}
