use serde::{Deserialize, Serialize};

use crate::{ImagePoint, Size};

/// Which side of the outline the user says that a place is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    Include,
    Exclude,
}

/// A click (one point) or a scribble (a line through several).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stroke {
    pub side: Side,
    pub points: Vec<ImagePoint>,
}

impl Stroke {
    pub fn click(side: Side, point: ImagePoint) -> Self {
        Self { side, points: vec![point] }
    }
}

/// All that a user has told a model about one image, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    /// The size of the image that the strokes were made on.
    pub size: Size,
    pub strokes: Vec<Stroke>,
}

impl Prompt {
    pub fn new(size: Size) -> Self {
        Self { size, strokes: Vec::new() }
    }

    /// Points along every stroke, on the image stretched to `grid`, no more than a cell apart.
    pub fn trace(&self, grid: Size) -> Vec<(Side, ImagePoint)> {
        let mut traced = Vec::new();
        for stroke in &self.strokes {
            let mut last: Option<ImagePoint> = None;
            for to in stroke.points.iter().map(|point| point.stretched(self.size, grid)) {
                let from = last.replace(to).unwrap_or(to);
                let steps = from.distance(to).ceil().max(1.0);
                traced.extend((1..=steps as u32).map(|step| (stroke.side, from.towards(to, step as f32 / steps))));
            }
        }
        traced
    }
}
