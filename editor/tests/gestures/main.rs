//! Drives the editor as a user does, with no browser.

mod comparing;
mod frames;
mod history;
mod measuring;
mod models;
mod overlay;
mod stored;
mod tools;
mod touch;

use limn_editor::{Button, Controls, Device, Document, Editor, Phase, Pointer, ScreenPoint, Tool};
use limn_imaging::score::Overlap;
use limn_imaging::{Image, ImagePoint, Layout, Mask, Rect, Size};

const SIZE: Size = Size::new(400, 300);

/// A user at an editor. Until the view is moved, a screen pixel is an image pixel.
struct Desk {
    editor: Editor,
    controls: Controls,
    milliseconds: f64,
}

fn within(x: u32, y: u32, centre: (f32, f32), radius: f32) -> bool {
    ImagePoint::centre_of(x, y).distance(ImagePoint::new(centre.0, centre.1)) < radius
}

fn disc(centre: (f32, f32), radius: f32) -> Mask {
    Mask::from_fn(SIZE, |x, y| within(x, y, centre, radius).into())
}

impl Desk {
    /// The image is a dark disc of radius 80 in the middle of a light ground.
    fn new(tool: Tool) -> Self {
        let image = Image::from_fn(SIZE, |x, y| [if within(x, y, (200.0, 150.0), 80.0) { 60 } else { 200 }; 3]);
        let mut controls = Controls::default();
        controls.tool = tool;
        Self { editor: Editor::new(still(SIZE), Layout::still(SIZE), image), controls, milliseconds: 0.0 }
    }

    fn with_layout(layout: Layout) -> Self {
        let mut desk = Self::new(Tool::Brush);
        desk.editor = Editor::new(Document::new(&layout, Rect::whole(layout.size)), layout, desk.editor.preview);
        desk
    }

    fn send(&mut self, phase: Phase, id: i32, device: Device, button: Button, (x, y): (f32, f32)) {
        self.milliseconds += 10.0;
        let at = ScreenPoint::new(x, y);
        let pointer = Pointer { id, device, button, at, pressure: 0.25, milliseconds: self.milliseconds };
        self.controls.point(&mut self.editor, phase, pointer);
    }

    fn drag_with(&mut self, tool: Tool, button: Button, path: &[(f32, f32)]) {
        self.controls.tool = tool;
        self.send(Phase::Down, 1, Device::Mouse, button, path[0]);
        path[1..].iter().for_each(|&point| self.send(Phase::Move, 1, Device::Mouse, button, point));
        self.send(Phase::Up, 1, Device::Mouse, button, path[path.len() - 1]);
    }

    fn drag(&mut self, path: &[(f32, f32)]) {
        self.drag_with(self.controls.tool, Button::Primary, path);
    }

    fn draw_disc(&mut self, button: Button, (x, y): (f32, f32), radius: f32) {
        self.drag_with(Tool::Ellipse, button, &[(x - radius, y - radius), (x + radius, y + radius)]);
    }

    fn undo(&mut self) {
        self.editor.undo(&self.controls);
    }

    fn mask(&self) -> &Mask {
        self.editor.document().mask()
    }

    fn dice(&self, truth: &Mask) -> f64 {
        Overlap::between(truth, self.mask()).dice()
    }
}

fn still(size: Size) -> Document {
    Document::new(&Layout::still(size), limn_imaging::Rect::whole(size))
}
