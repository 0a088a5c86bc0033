//! How a region compares with its mirror image, and with an ellipse.

use std::f64::consts::{PI, TAU};

use super::outline::Point;
use crate::region::Island;
use crate::{ImagePoint, Spacing, least_squares};

pub fn asymmetry(island: &Island, spacing: Spacing) -> f64 {
    // Over a row of n pixels, x varies by (n² - 1) / 12.
    let area = island.area() as f64;
    let moment = |value: &dyn Fn(Point, f64) -> f64| {
        let each = island.spans().iter().map(|(y, span)| {
            let (middle, count) =
                (ImagePoint::new((span.start + span.end) as f32 / 2.0, *y as f32 + 0.5), span.len() as f64);
            count * value(Point::scaled(middle, spacing), (count * count - 1.0) / 12.0 * spacing.x * spacing.x)
        });
        each.sum::<f64>() / area
    };
    let (x, y) = (moment(&|point, _| point.x), moment(&|point, _| point.y));
    let twice_the_tilt = f64::atan2(
        moment(&|point, _| 2.0 * (point.x - x) * (point.y - y)),
        moment(&|point, spread| (point.x - x).powi(2) + spread - (point.y - y).powi(2)),
    );

    // A few thousand samples settle the share to two places.
    let stride = (island.area() / 2000).isqrt().max(1) as u32;
    let rows = island.spans().iter().filter(|(y, _)| y % stride == stride / 2);
    let samples = rows.flat_map(|(y, span)| {
        let columns = (span.start.next_multiple_of(stride)..span.end).step_by(stride as usize);
        columns.map(move |x| Point::scaled(ImagePoint::centre_of(x, *y), spacing))
    });
    let samples: Vec<Point> = samples.collect();
    let mean = |value: &dyn Fn(&Point) -> f64| samples.iter().map(value).sum::<f64>() / samples.len().max(1) as f64;
    let (sin, cos) = twice_the_tilt.sin_cos();
    mean(&|point| {
        let (u, v) = (point.x - x, point.y - y);
        let (u, v) = (u * cos + v * sin, u * sin - v * cos);
        let unmatched = |side: &f64| {
            let image = Point { x: x + side * u, y: y + side * v }.unscaled(spacing);
            image.x < 0.0 || image.y < 0.0 || !island.contains(image.x as u32, image.y as u32)
        };
        [1.0, -1.0].into_iter().filter(unmatched).count() as f64 / 2.0
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FittedEllipse {
    /// The longer diameter and the shorter.
    pub diameters: [f64; 2],
    pub circumference: f64,
    centre: Point,
    /// Of the longer diameter, in radians.
    tilt: f64,
    spacing: Spacing,
}

impl FittedEllipse {
    /// The conic that is nearest to the points by least squares, if that is an ellipse.
    pub(super) fn through(points: &[Point], spacing: Spacing) -> Option<Self> {
        let mean = |value: &dyn Fn(&Point) -> f64| points.iter().map(value).sum::<f64>() / points.len() as f64;
        let middle = Point { x: mean(&|point| point.x), y: mean(&|point| point.y) };
        let radius = mean(&|point| point.distance(middle));
        // a(x² - y²) + 2bxy + dx + ey + f = -(x² + y²), which fixes the trace and so holds at any tilt.
        let [a, b, d, e, f] = least_squares(points.iter().map(|point| {
            let (x, y) = ((point.x - middle.x) / radius, (point.y - middle.y) / radius);
            ([x * x - y * y, 2.0 * x * y, x, y, 1.0], -(x * x + y * y))
        }));
        let stretch = a.hypot(b);
        let determinant = 1.0 - stretch * stretch;
        let (x, y) = ((b * e - (1.0 - a) * d) / (2.0 * determinant), (b * d - (1.0 + a) * e) / (2.0 * determinant));
        let level = -(f + (d * x + e * y) / 2.0);
        let [long, short] = [1.0 - stretch, 1.0 + stretch].map(|curvature| radius * (level / curvature).sqrt());
        // Ramanujan's second approximation.
        let flatness = 3.0 * ((long - short) / (long + short)).powi(2);
        let circumference = PI * (long + short) * (1.0 + flatness / (10.0 + (4.0 - flatness).sqrt()));
        let centre = Point { x: middle.x + radius * x, y: middle.y + radius * y };
        let tilt = f64::atan2(-b, -a) / 2.0;
        let fitted = Self { diameters: [2.0 * long, 2.0 * short], circumference, centre, tilt, spacing };
        (points.len() > 8 && circumference.is_finite()).then_some(fitted)
    }

    /// Points round it, on the image.
    pub fn outline(&self) -> Vec<ImagePoint> {
        let (sin, cos) = self.tilt.sin_cos();
        let point = |step: u8| {
            let angle = TAU * f64::from(step) / 128.0;
            let (u, v) = (self.diameters[0] / 2.0 * angle.cos(), self.diameters[1] / 2.0 * angle.sin());
            Point { x: self.centre.x + u * cos - v * sin, y: self.centre.y + u * sin + v * cos }.unscaled(self.spacing)
        };
        (0..128).map(point).collect()
    }
}
