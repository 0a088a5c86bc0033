//! Each tool is a small state machine, which lives for one gesture and never touches the document itself.

mod brush;
mod fill;
mod lasso;
mod live_wire;
mod polygon;
mod reshape;
mod ruler;
mod trace;

use limn_imaging::{Image, ImagePoint, Label, Mask, Rect, Side, Stroke};

use crate::{Document, View};
use limn_imaging::region::Region;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Smart,
    Brush,
    Eraser,
    Reshape,
    Lasso,
    Polygon,
    LiveWire,
    Ellipse,
    Fill,
    Ruler,
    ScanArea,
    Pan,
}

impl Tool {
    pub(crate) fn hint(self, side: Side) -> &'static str {
        match self {
            Self::Smart if side == Side::Include => "Click or scribble on what is missing.",
            Self::Smart => "Click or scribble on what does not belong.",
            Self::Brush => "Drag to paint.",
            Self::Eraser => "Drag to erase the selected label.",
            Self::Reshape => "Drag the outline to where it should be.",
            Self::Lasso => "Draw around an area.",
            Self::Polygon => "Click the corners of an area.",
            Self::LiveWire => "Click along a border, and the line follows it between clicks.",
            Self::Ellipse => "Drag from corner to corner.",
            Self::Fill => "Press on an even area, and drag outwards to take in more.",
            Self::Ruler => "Drag to measure. Drag an end to move it, or click it to remove the line.",
            Self::ScanArea => "Drag around the part that the model should look at. A click chooses the whole image.",
            Self::Pan => "Drag to move the image. Scroll or pinch to zoom.",
        }
    }

    /// Whether the tool can both include and exclude.
    pub fn has_sides(self) -> bool {
        self.paints() && !matches!(self, Self::Brush | Self::Eraser | Self::Reshape)
    }

    /// Whether the tool changes the mask.
    pub fn paints(self) -> bool {
        !matches!(self, Self::Ruler | Self::ScanArea | Self::Pan)
    }

    pub fn has_size(self) -> bool {
        matches!(self, Self::Brush | Self::Eraser)
    }

    pub(crate) fn begin(self, contact: Contact) -> Option<Box<dyn Gesture>> {
        Some(match self {
            Self::Smart => Box::new(trace::Trace::new(trace::Shape::Scribble, contact)),
            Self::Lasso => Box::new(lasso::Lasso::default()),
            Self::Ruler => Box::new(ruler::Ruler::new(contact)),
            Self::ScanArea => Box::new(trace::Trace::new(trace::Shape::ScanArea, contact)),
            Self::Ellipse => Box::new(trace::Trace::new(trace::Shape::Ellipse, contact)),
            Self::Brush | Self::Eraser => Box::new(brush::Brush { last: contact }),
            Self::Reshape => Box::new(reshape::Reshape { from: contact.at }),
            Self::Polygon | Self::LiveWire => Box::new(polygon::Polygon::new(contact.side, self == Self::LiveWire)),
            Self::Fill => Box::new(fill::Fill { seed: contact }),
            Self::Pan => return None,
        })
    }
}

/// A line to draw over the mask, with handles on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Guide {
    /// `None` for a line that neither includes nor excludes.
    pub side: Option<Side>,
    pub line: Vec<ImagePoint>,
    pub handles: Vec<ImagePoint>,
}

impl From<&Stroke> for Guide {
    fn from(stroke: &Stroke) -> Self {
        Self {
            side: Some(stroke.side),
            line: stroke.points.clone(),
            handles: stroke.points.iter().take(1).copied().collect(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Contact {
    pub at: ImagePoint,
    pub side: Side,
    /// The share of the brush's size to use.
    pub weight: f32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Event {
    Press(Contact),
    Drag(Contact),
    Hover(Contact),
    Release,
    /// The press was not meant.
    Withdraw,
    Undo,
    Confirm,
}

pub(crate) enum Step {
    Continue,
    Draft(Mask),
    /// Put a mask in the document, and go on.
    Keep(Mask),
    Finish(Mask),
    /// Finish by giving a stroke to the model.
    Ask(Stroke),
    /// Finish with these as the open slice's rulers.
    Rulers(Vec<[ImagePoint; 2]>),
    ScanArea(Rect),
    /// Abandon, and say why.
    Refuse(&'static str),
    Abandon,
}

pub(crate) struct Scene<'a> {
    pub document: &'a Document,
    /// The gesture's last draft, or else the document's mask.
    pub shown: &'a Mask,
    pub preview: &'a Image,
    pub label: Label,
    pub view: View,
    pub brush: f32,
}

impl Scene<'_> {
    /// The document's mask with a region added to the selected label, or taken from it.
    fn with(&self, side: Side, region: &Region) -> Mask {
        self.document.painted(self.document.mask(), self.label, side, region)
    }

    /// How a gesture that keeps a draft takes the events that are not its own.
    fn end_draft(&self, event: Event) -> Step {
        match event {
            Event::Release => Step::Finish(self.shown.clone()),
            Event::Withdraw | Event::Undo => Step::Abandon,
            _ => Step::Continue,
        }
    }

    fn on_screen(&self, from: ImagePoint, to: ImagePoint) -> f32 {
        self.view.to_screen(from).distance(self.view.to_screen(to))
    }
}

/// How far a hand may wander, in screen pixels, in what it means as a click.
const SLOP: f32 = 6.0;

pub(crate) trait Gesture {
    fn handle(&mut self, event: Event, scene: &Scene) -> Step;

    fn guide(&self) -> Option<Guide> {
        None
    }

    /// What it would give the model if it were released now.
    fn stroke(&self, _scan_area: Rect) -> Option<Stroke> {
        None
    }

    fn hint(&self) -> Option<&'static str> {
        None
    }

    /// Whether all that it has done is in the document, and it only stays in order to be adjusted.
    fn is_kept(&self) -> bool {
        false
    }

    /// The open slice's rulers as they will be if the gesture is finished.
    fn rulers(&self) -> Option<Vec<[ImagePoint; 2]>> {
        None
    }
}
