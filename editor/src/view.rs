use limn_imaging::{ImagePoint, Size};

/// A place in the viewport, in CSS pixels from its top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ScreenPoint {
    pub x: f32,
    pub y: f32,
}

impl ScreenPoint {
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    pub fn distance(self, other: Self) -> f32 {
        (self.x - other.x).hypot(self.y - other.y)
    }

    pub fn halfway_to(self, other: Self) -> Self {
        Self::new(self.x.midpoint(other.x), self.y.midpoint(other.y))
    }
}

/// Where the image lies in the viewport, and how large.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    image: Size,
    /// An image pixel's height over its width.
    aspect: f32,
    /// The viewport's bottom right corner.
    corner: ScreenPoint,
    origin: ScreenPoint,
    scale: f32,
    /// Until the user moves it, the image follows the viewport's size.
    fitted: bool,
}

const MARGIN: f32 = 12.0;
const LARGEST_SCALE: f32 = 64.0;

impl View {
    /// Pixel for pixel, until [`View::resize`] gives the viewport's size.
    pub fn new(image: Size, aspect: f32) -> Self {
        let corner = ScreenPoint::new(image.width as f32, image.height as f32 * aspect);
        Self { image, aspect, corner, origin: ScreenPoint::default(), scale: 1.0, fitted: true }
    }

    /// Turns to another image. One of the same shape keeps its place.
    pub fn show(&mut self, image: Size, aspect: f32) {
        if (self.image, self.aspect) != (image, aspect) {
            (self.image, self.aspect) = (image, aspect);
            self.fit();
        }
    }

    pub fn aspect(&self) -> f32 {
        self.aspect
    }

    /// Screen pixels per image pixel, across.
    pub fn scale(&self) -> f32 {
        self.scale
    }

    pub fn centre(&self) -> ScreenPoint {
        self.corner.halfway_to(ScreenPoint::default())
    }

    pub fn to_image(&self, point: ScreenPoint) -> ImagePoint {
        ImagePoint::new((point.x - self.origin.x) / self.scale, (point.y - self.origin.y) / (self.scale * self.aspect))
    }

    pub fn to_screen(&self, point: ImagePoint) -> ScreenPoint {
        ScreenPoint::new(self.origin.x + point.x * self.scale, self.origin.y + point.y * self.scale * self.aspect)
    }

    /// Says whether that changed the view.
    pub fn resize(&mut self, width: f32, height: f32) -> bool {
        let before = *self;
        self.corner = ScreenPoint::new(width, height);
        if self.fitted {
            self.fit();
        } else if self.corner != before.corner {
            self.carry(before.centre(), self.centre(), 1.0);
        }
        *self != before
    }

    pub fn fit(&mut self) {
        self.scale = self.fitting_scale();
        let (centre, extent) = (self.centre(), self.extent());
        self.origin = ScreenPoint::new(centre.x - extent.x / 2.0, centre.y - extent.y / 2.0);
        self.fitted = true;
    }

    /// Moves the part of the image that is under `from` to `to`, and magnifies it: a pan, a zoom or a pinch.
    pub fn carry(&mut self, from: ScreenPoint, to: ScreenPoint, factor: f32) {
        let held = self.to_image(from);
        let fitting = self.fitting_scale();
        self.scale = (self.scale * factor).clamp(fitting / 2.0, LARGEST_SCALE.max(fitting));
        let extent = self.extent();
        // Some of the image always stays in sight, so that it cannot be lost.
        let keep = |origin: f32, extent: f32, room: f32| origin.min(room * 0.9).max(room * 0.1 - extent);
        self.origin.x = keep(to.x - held.x * self.scale, extent.x, self.corner.x);
        self.origin.y = keep(to.y - held.y * self.scale * self.aspect, extent.y, self.corner.y);
        self.fitted = false;
    }

    fn extent(&self) -> ScreenPoint {
        ScreenPoint::new(self.image.width as f32 * self.scale, self.image.height as f32 * self.scale * self.aspect)
    }

    fn fitting_scale(&self) -> f32 {
        let along = |room: f32, pixels: u32| (room - 2.0 * MARGIN).max(1.0) / pixels as f32;
        along(self.corner.x, self.image.width).min(along(self.corner.y, self.image.height) / self.aspect)
    }
}
