use serde::{Deserialize, Serialize};

use crate::{ImagePoint, Rect, Size};

/// How far apart pixels are: `x` between columns, and `y` between rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spacing {
    pub x: f64,
    pub y: f64,
}

impl Spacing {
    /// `None` unless both are numbers above zero.
    pub fn new(x: f64, y: f64) -> Option<Self> {
        [x, y].iter().all(|step| step.is_finite() && *step > 0.0).then_some(Self { x, y })
    }

    /// A pixel's height over its width, or 1 where that is past belief.
    pub fn aspect(self) -> f64 {
        Some(self.y / self.x).filter(|aspect| (0.01..100.0).contains(aspect)).unwrap_or(1.0)
    }

    pub fn length(self, from: ImagePoint, to: ImagePoint) -> f64 {
        (f64::from(to.x - from.x) * self.x).hypot(f64::from(to.y - from.y) * self.y)
    }

    fn agrees_with(self, other: Self) -> bool {
        (self.x / other.x - 1.0).abs().max((self.y / other.y - 1.0).abs()) < 1e-3
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScaleSource {
    UltrasoundRegion,
    PixelSpacing,
    /// True at an X-ray detector, where the patient's shadow is magnified.
    DetectorSpacing,
    VoxelSize,
    DrawnLine,
    /// A number from the user.
    Given,
}

impl ScaleSource {
    /// Reads on from "The scale comes from".
    pub fn describe(self) -> &'static str {
        match self {
            Self::UltrasoundRegion => "the file's ultrasound region",
            Self::PixelSpacing => "the file's pixel spacing",
            Self::DetectorSpacing => "the file's spacing at the detector",
            Self::VoxelSize => "the file's voxel size",
            Self::DrawnLine => "a line of known length",
            Self::Given => "a given pixel size",
        }
    }
}

/// Why something is measured in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unscaled {
    #[error("the image has no scale")]
    Unknown,
    #[error("the image was resized after the scanner wrote its scale")]
    Stale,
    #[error("it reaches outside the calibrated part of the image")]
    Outside,
    #[error("it crosses parts of the image that have different scales")]
    Across,
}

/// A part of an image with one spacing, in millimetres.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zone {
    pub area: Rect,
    pub spacing: Spacing,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Calibration {
    #[default]
    Unknown,
    /// What the file states is for pixels that have since been resized.
    Stale { stated: Spacing },
    /// There is at least one zone. Where zones overlap, the smallest holds, as an inset lies over its image.
    Known { source: ScaleSource, zones: Vec<Zone> },
}

/// What a thing on an image is measured with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// In millimetres where there is a source. Otherwise in widths of a pixel, so that shapes still come out true.
    pub spacing: Spacing,
    pub source: Result<ScaleSource, Unscaled>,
}

impl Scale {
    pub fn unit(self) -> &'static str {
        if self.source.is_ok() { "mm" } else { "px" }
    }
}

impl Calibration {
    pub fn uniform(source: ScaleSource, size: Size, spacing: Spacing) -> Self {
        Self::Known { source, zones: vec![Zone { area: Rect::whole(size), spacing }] }
    }

    /// The first zone's.
    pub fn spacing(&self) -> Option<Spacing> {
        match self {
            Self::Known { zones, .. } => zones.first().map(|zone| zone.spacing),
            _ => None,
        }
    }

    /// The scale for something that covers these points. `aspect` is a pixel's height over its width.
    pub fn scale_over(&self, points: &[ImagePoint], aspect: f64) -> Scale {
        let (spacing, source) = match self.spacing_over(points) {
            Ok((spacing, source)) => (spacing, Ok(source)),
            Err(reason) => (Spacing { x: 1.0, y: aspect }, Err(reason)),
        };
        Scale { spacing, source }
    }

    fn spacing_over(&self, points: &[ImagePoint]) -> Result<(Spacing, ScaleSource), Unscaled> {
        /// An outline that runs along a zone's edge is still in it.
        const MARGIN: f32 = 2.0;
        let (source, zones) = match self {
            Self::Unknown => return Err(Unscaled::Unknown),
            Self::Stale { .. } => return Err(Unscaled::Stale),
            Self::Known { source, zones } => (*source, zones),
        };
        let first = self.spacing().ok_or(Unscaled::Unknown)?;
        if source != ScaleSource::UltrasoundRegion {
            return Ok((first, source));
        }
        let smallest = |point: ImagePoint, margin: f32| {
            zones.iter().filter(|zone| zone.area.reaches(point, margin)).min_by_key(|zone| zone.area.size.area())
        };
        let mut found: Option<Spacing> = None;
        for &point in points {
            smallest(point, MARGIN).ok_or(Unscaled::Outside)?;
            let Some(zone) = smallest(point, -MARGIN) else { continue };
            if !found.get_or_insert(zone.spacing).agrees_with(zone.spacing) {
                return Err(Unscaled::Across);
            }
        }
        let on_an_edge = || points.first().and_then(|&point| smallest(point, MARGIN)).map(|zone| zone.spacing);
        Ok((found.or_else(on_an_edge).unwrap_or(first), source))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_region_uses_its_own_scale_and_a_line_across_two_is_in_pixels() {
        let zone = |across, step| Zone {
            area: Rect::spanning(across, 0..100).unwrap(),
            spacing: Spacing { x: step, y: step },
        };
        let zones = vec![zone(0..100, 0.1), zone(100..200, 0.3)];
        let calibration = Calibration::Known { source: ScaleSource::UltrasoundRegion, zones };
        let scale = |from, to| calibration.scale_over(&[from, to].map(|x| ImagePoint::new(x, 50.0)), 1.0);
        assert_eq!((scale(10.0, 100.0).spacing.x, scale(100.0, 190.0).spacing.x), (0.1, 0.3));
        assert_eq!((scale(50.0, 150.0).source, scale(50.0, 150.0).unit()), (Err(Unscaled::Across), "px"));
        assert_eq!(scale(150.0, 250.0).source, Err(Unscaled::Outside));
    }
}
