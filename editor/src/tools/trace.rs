use std::f32::consts::TAU;

use limn_imaging::{ImagePoint, Stroke};

use super::{Contact, Event, Gesture, Guide, SLOP, Scene, Step};
use limn_imaging::region::Region;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Scribble,
    Lasso,
    Ellipse,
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
                // The model is told of pixels, as it is by the command's `--click`.
                let pixels = points.iter().filter_map(|&point| size.pixel_at(point));
                *points = pixels.map(|(x, y)| ImagePoint::centre_of(x, y)).collect();
                points.dedup();
                if points.is_empty() { Step::Abandon } else { Step::Ask(self.stroke.clone()) }
            }
            Event::Release => Step::Finish(scene.with(self.stroke.side, &Region::polygon(size, &self.line()))),
            _ => scene.end_draft(event),
        }
    }

    fn guide(&self) -> Option<Guide> {
        Some(Guide { line: self.line(), ..Guide::from(&self.stroke) })
    }
}
