use crate::ImagePoint;

/// An ellipse, as the centre and the spread of the points that fill it.
#[derive(Clone, Copy, Debug)]
pub struct Ellipse {
    centre: ImagePoint,
    /// The variances along x and y, and the covariance.
    spread: [f32; 3],
}

impl Ellipse {
    /// The ellipse with the same first and second moments as a region, given as the points that fill it.
    pub fn of_region(points: impl Iterator<Item = ImagePoint> + Clone) -> Option<Self> {
        let count = points.clone().count() as f64;
        let mean =
            |value: &dyn Fn(ImagePoint) -> f32| (points.clone().map(value).map(f64::from).sum::<f64>() / count) as f32;
        let ImagePoint { x, y } = ImagePoint::new(mean(&|point| point.x), mean(&|point| point.y));
        let spread =
            [mean(&|at| (at.x - x).powi(2)), mean(&|at| (at.y - y).powi(2)), mean(&|at| (at.x - x) * (at.y - y))];
        let ellipse = Self { centre: ImagePoint::new(x, y), spread };
        (ellipse.determinant() > 0.0).then_some(ellipse)
    }

    fn determinant(&self) -> f32 {
        self.spread[0] * self.spread[1] - self.spread[2].powi(2)
    }

    /// Roughly how far inside the outline a point is: exactly 0 on it, and negative outside.
    pub fn depth(&self, point: ImagePoint) -> f32 {
        let ([across, down, both], x, y) = (self.spread, point.x - self.centre.x, point.y - self.centre.y);
        let deviations = ((down * x * x - 2.0 * both * x * y + across * y * y) / self.determinant()).max(0.0).sqrt();
        // A filled ellipse ends two standard deviations from its centre.
        (2.0 - deviations) * self.determinant().powf(0.25)
    }
}
