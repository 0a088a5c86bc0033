use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A width and height in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    pub const fn square(side: u32) -> Self {
        Self::new(side, side)
    }

    pub const fn area(self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Each pixel's column and row, in reading order.
    pub fn pixels(self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.height).flat_map(move |y| (0..self.width).map(move |x| (x, y)))
    }

    /// The pixel under `point`, or `None` outside the image.
    pub fn pixel_at(self, point: ImagePoint) -> Option<(u32, u32)> {
        let inside = (0.0..self.width as f32).contains(&point.x) && (0.0..self.height as f32).contains(&point.y);
        inside.then_some((point.x as u32, point.y as u32))
    }
}

impl std::fmt::Display for Size {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}×{}", self.width, self.height)
    }
}

/// A place on an image, in its own pixels from the top left corner. The first pixel's centre is (0.5, 0.5).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImagePoint {
    pub x: f32,
    pub y: f32,
}

impl ImagePoint {
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    pub const fn centre_of(x: u32, y: u32) -> Self {
        Self::new(x as f32 + 0.5, y as f32 + 0.5)
    }

    pub fn distance(self, other: Self) -> f32 {
        (self.x - other.x).hypot(self.y - other.y)
    }

    /// The point that is a share of the way to another.
    pub fn towards(self, other: Self, share: f32) -> Self {
        Self::new(self.x + (other.x - self.x) * share, self.y + (other.y - self.y) * share)
    }

    /// The same place on a copy of the image that was stretched from one size to another.
    pub fn stretched(self, from: Size, to: Size) -> Self {
        Self::new(self.x * to.width as f32 / from.width as f32, self.y * to.height as f32 / from.height as f32)
    }
}

/// A rectangle of whole pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rect {
    pub left: u32,
    pub top: u32,
    pub size: Size,
}

impl Rect {
    pub const fn whole(size: Size) -> Self {
        Self { left: 0, top: 0, size }
    }

    /// The pixels in these columns and rows, if there are any.
    pub fn spanning(across: Range<u32>, down: Range<u32>) -> Option<Self> {
        let size = Size::new(across.len() as u32, down.len() as u32);
        (size.width > 0 && size.height > 0).then_some(Self { left: across.start, top: down.start, size })
    }

    pub const fn across(self) -> Range<u32> {
        self.left..self.left.saturating_add(self.size.width)
    }

    pub const fn down(self) -> Range<u32> {
        self.top..self.top.saturating_add(self.size.height)
    }

    /// The part that lies on an image, if any does.
    pub fn within(self, image: Size) -> Option<Self> {
        Self::spanning(self.left..self.across().end.min(image.width), self.top..self.down().end.min(image.height))
    }

    /// The same place, counted from this rectangle's corner.
    pub fn to_inner(self, point: ImagePoint) -> ImagePoint {
        ImagePoint::new(point.x - self.left as f32, point.y - self.top as f32)
    }

    pub fn to_outer(self, point: ImagePoint) -> ImagePoint {
        ImagePoint::new(point.x + self.left as f32, point.y + self.top as f32)
    }

    /// Whether a point is inside, or no more than `margin` pixels outside.
    pub fn reaches(self, point: ImagePoint, margin: f32) -> bool {
        let ImagePoint { x, y } = self.to_inner(point);
        x.min(y) >= -margin && x <= self.size.width as f32 + margin && y <= self.size.height as f32 + margin
    }
}
