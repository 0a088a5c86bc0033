//! Turns a mouse, a pen and fingers into one kind of event for the tools, and into moves of the view.

use limn_imaging::Side;

use crate::tools::{Contact, Event};
use crate::{Editor, ScreenPoint, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Mouse,
    Pen,
    Touch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Button {
    Primary,
    /// The right button, a pen's eraser end, or the primary one with Shift.
    Opposite,
    /// The middle button, or any with the space bar.
    Pan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Down,
    Move,
    Up,
    /// The system took the pointer away.
    Cancel,
}

#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub id: i32,
    pub device: Device,
    pub button: Button,
    pub at: ScreenPoint,
    /// From 0 to 1. Only a pen's counts.
    pub pressure: f32,
    pub milliseconds: f64,
}

/// For this long after a pen was near, one touch is taken for the hand that holds it.
const PALM_MILLISECONDS: f64 = 3000.0;

/// What the user holds, which stays the same from one image to the next.
#[derive(Clone, Debug)]
pub struct Controls {
    pub tool: Tool,
    /// The brush's diameter in screen pixels, so that zooming in makes it finer.
    pub brush: f32,
    /// Which side the primary button stands for: a finger has no other.
    pub side: Side,
    /// The pointer that works the tool.
    drawing: Option<Pointer>,
    /// The pointers that hold the view.
    holding: Vec<Pointer>,
    pen_seen: f64,
}

impl Default for Controls {
    fn default() -> Self {
        let pen_seen = f64::NEG_INFINITY;
        Self { tool: Tool::Smart, brush: 32.0, side: Side::Include, drawing: None, holding: Vec::new(), pen_seen }
    }
}

impl Controls {
    pub const BRUSH_RANGE: (f32, f32) = (2.0, 240.0);

    pub fn scale_brush(&mut self, factor: f32) {
        self.brush = (self.brush * factor).clamp(Self::BRUSH_RANGE.0, Self::BRUSH_RANGE.1);
    }

    /// For a new image: lets go of every pointer, and goes back to including, lest a first tap cut the lesion away.
    pub fn start_afresh(&mut self) {
        self.side = Side::Include;
        self.drawing = None;
        self.holding.clear();
    }

    pub fn point(&mut self, editor: &mut Editor, phase: Phase, pointer: Pointer) {
        if pointer.device == Device::Pen {
            self.pen_seen = pointer.milliseconds;
        }
        let drawing = self.drawing.filter(|drawing| drawing.id == pointer.id);
        match (phase, drawing) {
            (Phase::Down, _) => self.land(editor, pointer),
            (Phase::Move, Some(first)) => {
                self.drawing = Some(Pointer { at: pointer.at, ..first });
                editor.handle(Event::Drag(self.contact(editor, Pointer { button: first.button, ..pointer })), self);
            }
            (Phase::Move, None) if self.holding.is_empty() && self.drawing.is_none() => {
                editor.handle(Event::Hover(self.contact(editor, pointer)), self);
            }
            (Phase::Move, None) => self.move_view(editor, pointer),
            (Phase::Up | Phase::Cancel, Some(_)) => {
                self.drawing = None;
                editor.handle(if phase == Phase::Up { Event::Release } else { Event::Withdraw }, self);
            }
            (Phase::Up | Phase::Cancel, None) => self.holding.retain(|held| held.id != pointer.id),
        }
    }

    fn land(&mut self, editor: &mut Editor, pointer: Pointer) {
        let touch = pointer.device == Device::Touch;
        if touch && self.drawing.is_some_and(|drawing| drawing.device != Device::Touch) {
            return;
        }
        // A second finger makes a pinch of what began as a stroke, and a pen shows that it was a palm.
        if let Some(first) = self.drawing.take() {
            editor.handle(Event::Withdraw, self);
            self.holding.push(first);
        }
        self.holding.retain(|held| touch && held.device == Device::Touch && held.id != pointer.id);
        let holds_view = touch && (!self.holding.is_empty() || self.is_palm(pointer));
        if holds_view || pointer.button == Button::Pan || self.tool == Tool::Pan {
            self.holding.push(pointer);
        } else {
            self.drawing = Some(pointer);
            editor.handle(Event::Press(self.contact(editor, pointer)), self);
        }
    }

    fn move_view(&mut self, editor: &mut Editor, pointer: Pointer) {
        let Some(moved) = self.holding.iter().position(|held| held.id == pointer.id) else { return };
        let (from, to) = (std::mem::replace(&mut self.holding[moved].at, pointer.at), pointer.at);
        match self.holding[..] {
            [_] if !self.is_palm(pointer) => editor.view.carry(from, to, 1.0),
            [_, _] => {
                let other = self.holding[1 - moved].at;
                let factor = to.distance(other).max(1.0) / from.distance(other).max(1.0);
                editor.view.carry(from.halfway_to(other), to.halfway_to(other), factor);
            }
            _ => {}
        }
    }

    fn is_palm(&self, pointer: Pointer) -> bool {
        pointer.device == Device::Touch && pointer.milliseconds - self.pen_seen < PALM_MILLISECONDS
    }

    fn contact(&self, editor: &Editor, pointer: Pointer) -> Contact {
        let side = match (pointer.button, self.tool) {
            (Button::Opposite, _) | (_, Tool::Eraser) => Side::Exclude,
            (_, tool) if tool.has_sides() => self.side,
            _ => Side::Include,
        };
        let weight = if pointer.device == Device::Pen { (0.2 + 1.2 * pointer.pressure).min(1.0) } else { 1.0 };
        Contact { at: editor.view.to_image(pointer.at), side, weight }
    }
}
