use limn_imaging::region::Region;
use limn_imaging::{ImagePoint, Mask, Side};

use super::{Contact, Event, Gesture, Guide, SLOP, Scene, Step};

/// About how many screen pixels of the line lie between two handles.
const HANDLE_SPACING: f32 = 48.0;

/// A line drawn freehand. It goes into the mask as soon as it is let go, and its handles can still be moved.
#[derive(Default)]
pub struct Lasso {
    drawn: Option<Loop>,
    held: Option<Held>,
}

struct Loop {
    side: Side,
    line: Vec<ImagePoint>,
    /// Places in `line`. There are none until it is let go.
    handles: Vec<usize>,
    /// The mask before the loop, and as the loop last left it.
    under: Mask,
    kept: Mask,
}

struct Held {
    handle: usize,
    /// The line as it was at the press.
    line: Vec<ImagePoint>,
}

impl Loop {
    fn new(contact: Contact, scene: &Scene) -> Self {
        let (under, kept) = (scene.shown.clone(), scene.shown.clone());
        Self { side: contact.side, line: vec![contact.at], handles: Vec::new(), under, kept }
    }

    fn mask(&self, scene: &Scene) -> Mask {
        scene.document.painted(&self.under, scene.label, self.side, &Region::polygon(self.under.size(), &self.line))
    }

    fn place_handles(&mut self, scene: &Scene) {
        let mut travelled = f32::INFINITY;
        for (place, [from, to]) in self.line.array_windows().enumerate() {
            if travelled >= HANDLE_SPACING {
                self.handles.push(place);
                travelled = 0.0;
            }
            travelled += scene.on_screen(*from, *to);
        }
        self.handles.extend((travelled >= HANDLE_SPACING).then_some(self.line.len() - 1));
    }

    /// Moves a handle, and the line on both sides of it less and less as far as the next handles.
    fn pull(&mut self, Held { handle, line }: &Held, to: ImagePoint) {
        let (count, place) = (line.len(), self.handles[*handle]);
        let neighbour = |step: usize| self.handles[(handle + step) % self.handles.len()];
        let (ahead, behind) = (|other| (other + count - place) % count, |other| (place + count - other) % count);
        let reaches = [ahead(neighbour(1)), behind(neighbour(self.handles.len() - 1))].map(|reach| reach.max(1) as f32);
        for (other, (point, was)) in self.line.iter_mut().zip(line).enumerate() {
            let share = (1.0 - (ahead(other) as f32 / reaches[0]).min(behind(other) as f32 / reaches[1])).max(0.0);
            *point = ImagePoint::new(was.x + share * (to.x - line[place].x), was.y + share * (to.y - line[place].y));
        }
    }
}

impl Gesture for Lasso {
    fn handle(&mut self, event: Event, scene: &Scene) -> Step {
        // Something else may have changed the mask since, which moving a handle would then take back.
        self.drawn.take_if(|drawn| drawn.kept != *scene.document.mask());
        if let Event::Press(contact) = event {
            self.held = self.drawn.as_ref().and_then(|Loop { line, handles, .. }| {
                let handle = handles.iter().position(|&place| scene.on_screen(line[place], contact.at) < 1.5 * SLOP)?;
                Some(Held { handle, line: line.clone() })
            });
            if self.held.is_none() {
                self.drawn = Some(Loop::new(contact, scene));
            }
        }
        let Some(drawn) = &mut self.drawn else { return Step::Abandon };
        match (event, &self.held) {
            (Event::Drag(contact), Some(held)) => {
                drawn.pull(held, contact.at);
                return Step::Draft(drawn.mask(scene));
            }
            (Event::Drag(contact), None) => drawn.line.push(contact.at),
            (Event::Release, _) if drawn.line.len() < 3 => return Step::Abandon,
            (Event::Release, _) => {
                if self.held.take().is_none() {
                    drawn.place_handles(scene);
                }
                drawn.kept = drawn.mask(scene);
                return Step::Keep(drawn.kept.clone());
            }
            (Event::Withdraw | Event::Undo, _) => return Step::Abandon,
            _ => {}
        }
        Step::Continue
    }

    fn guide(&self) -> Option<Guide> {
        let Loop { side, line, handles, .. } = self.drawn.as_ref()?;
        // Once it is let go, the mask's own outline shows the line.
        let shown = if handles.is_empty() { line.clone() } else { Vec::new() };
        Some(Guide { side: Some(*side), line: shown, handles: handles.iter().map(|&place| line[place]).collect() })
    }

    fn hint(&self) -> Option<&'static str> {
        self.is_kept().then_some("Drag a point to move it, or draw around another area.")
    }

    fn is_kept(&self) -> bool {
        self.held.is_none() && self.drawn.as_ref().is_some_and(|drawn| !drawn.handles.is_empty())
    }
}
