use std::f32::consts::TAU;

use limn_imaging::{ImagePoint, Rect, Stroke};

use super::{Contact, Event, Gesture, Guide, SLOP, Scene, Step};
use limn_imaging::region::{Region, centres_between};

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Scribble,
    Ellipse,
    ScanArea,
}

/// The tools that follow one drag, and act when it ends.
pub struct Trace {
    shape: Shape,
    stroke: Stroke,
}

impl Trace {
    pub fn new(shape: Shape, contact: Contact) -> Self {
        Self { shape, stroke: Stroke::click(contact.side, contact.at) }
    }

    fn line(&self) -> Vec<ImagePoint> {
        const SIDES: u16 = 360;
        match (self.shape, &self.stroke.points[..]) {
            (Shape::Ellipse, [from, .., to]) => (0..=SIDES)
                .map(|side| (f32::from(side) * TAU / f32::from(SIDES)).sin_cos())
                .map(|(sin, cos)| {
                    let between = |from: f32, to: f32, swing: f32| from.midpoint(to) + swing * (to - from) / 2.0;
                    ImagePoint::new(between(from.x, to.x, cos), between(from.y, to.y, sin))
                })
                .collect(),
            (Shape::ScanArea, &[from, .., to]) => {
                vec![from, ImagePoint::new(to.x, from.y), to, ImagePoint::new(from.x, to.y), from]
            }
            (_, points) => points.to_vec(),
        }
    }
}

impl Gesture for Trace {
    fn handle(&mut self, event: Event, scene: &Scene) -> Step {
        let (size, points) = (scene.shown.size(), &mut self.stroke.points);
        match event {
            Event::Drag(contact) if points.len() > 1 || scene.on_screen(points[0], contact.at) > SLOP => {
                points.push(contact.at);
                Step::Continue
            }
            Event::Release if self.shape == Shape::Scribble => {
                let on_image = points.iter().any(|&point| size.pixel_at(point).is_some());
                match self.stroke(scene.document.scan_area()) {
                    Some(stroke) => Step::Ask(stroke),
                    None if on_image => Step::Refuse("That is outside the scan area. Press C to change the area."),
                    None => Step::Abandon,
                }
            }
            Event::Release if self.shape == Shape::ScanArea => {
                /// A model can make nothing of fewer pixels a side.
                const SMALLEST: u32 = 16;
                let [from, .., to] = points[..] else { return Step::ScanArea(Rect::whole(size)) };
                let between = |a: f32, b: f32, count| centres_between(a.min(b), a.max(b), count);
                match Rect::spanning(between(from.x, to.x, size.width), between(from.y, to.y, size.height)) {
                    Some(area) if area.size.width.min(area.size.height) >= SMALLEST => Step::ScanArea(area),
                    _ => Step::Refuse("That is too small for a scan area."),
                }
            }
            Event::Release => Step::Finish(scene.with(self.stroke.side, &Region::polygon(size, &self.line()))),
            _ => scene.end_draft(event),
        }
    }

    fn stroke(&self, area: Rect) -> Option<Stroke> {
        // The model is told of pixels, as it is by the command's `--click`.
        let pixels = self.stroke.points.iter().filter_map(|&point| area.size.pixel_at(area.to_inner(point)));
        let mut points: Vec<ImagePoint> = pixels.map(|(x, y)| area.to_outer(ImagePoint::centre_of(x, y))).collect();
        points.dedup();
        (self.shape == Shape::Scribble && !points.is_empty()).then_some(Stroke { side: self.stroke.side, points })
    }

    fn guide(&self) -> Option<Guide> {
        Some(match self.shape {
            Shape::ScanArea => Guide { side: None, line: self.line(), handles: Vec::new() },
            _ => Guide { line: self.line(), ..Guide::from(&self.stroke) },
        })
    }
}
