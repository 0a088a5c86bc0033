//! What a clinician reads off a mask. `docs/measuring.md` defines each figure.

mod outline;
mod shape;

pub use shape::FittedEllipse;

use self::outline::Point;
use crate::region::{Island, Region};
use crate::{Calibration, ImagePoint, Kind, Label, Layout, Mask, Runs, Scale, Size};

/// A line on the image, and its length in the unit of its scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diameter {
    pub ends: [ImagePoint; 2],
    pub length: f64,
}

/// One connected part of a label. Lengths and areas are in the unit of `scale`.
#[derive(Clone, Debug, PartialEq)]
pub struct Lesion {
    pub scale: Scale,
    pub pixels: usize,
    pub area: f64,
    /// Of the outer border.
    pub perimeter: f64,
    pub longest: Diameter,
    /// The longest at right angles to `longest`.
    pub perpendicular: Diameter,
    /// Its extent down the image over that across it.
    pub depth_to_width: f64,
    /// From 0 to 1: the share that finds no match when it is folded along a principal axis, averaged over both.
    pub asymmetry: f64,
    /// The perimeter squared over 4π times the area: 1 for a disc, and more for any other shape.
    pub irregularity: f64,
    /// Fitted to the border, less where the frame cuts it off.
    pub ellipse: Option<FittedEllipse>,
}

/// The figures that are wanted for a task, beyond sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extras {
    None,
    /// Asymmetry and irregularity.
    Skin,
    /// Depth to width.
    Ultrasound,
    /// The ellipse.
    Head,
}

impl Extras {
    pub fn for_task(task: &str) -> Self {
        match task {
            "skin" => Self::Skin,
            "breast" | "thyroid" => Self::Ultrasound,
            "fetal-head" => Self::Head,
            _ => Self::None,
        }
    }
}

/// Each connected part of a label, the largest first. `aspect` is a pixel's height over its width.
pub fn lesions(mask: &Mask, label: Label, calibration: &Calibration, aspect: f64) -> impl Iterator<Item = Lesion> {
    let mut islands = Region::of(mask, label).islands();
    islands.sort_by_cached_key(|island| std::cmp::Reverse(island.area()));
    islands.into_iter().map(move |island| Lesion::of(&island, mask.size(), calibration, aspect))
}

/// A straight line's length, and the scale that it is in.
pub fn ruler([from, to]: [ImagePoint; 2], calibration: &Calibration, aspect: f64) -> (f64, Scale) {
    let along = |step: u8| from.towards(to, f32::from(step) / 64.0);
    let scale = calibration.scale_over(&(0..=64).map(along).collect::<Vec<_>>(), aspect);
    (scale.spacing.length(from, to), scale)
}

pub fn pixel_count(mask: &Mask, label: Label) -> usize {
    let runs = Runs::of(mask).runs;
    runs.iter().filter(|run| run.label == label).map(|run| (run.end - run.start) as usize).sum()
}

/// The cubic millimetres of one voxel, if the case is a volume with a known spacing along all three axes.
pub fn voxel_volume(layout: &Layout, calibration: &Calibration) -> Option<f64> {
    let Kind::Volume { slice_mm, .. } = layout.kind else { return None };
    let spacing = calibration.spacing()?;
    Some(spacing.x * spacing.y * slice_mm?)
}

impl Lesion {
    fn of(island: &Island, image: Size, calibration: &Calibration, aspect: f64) -> Self {
        let border = outline::trace(island);
        let scale = calibration.scale_over(&border, aspect);
        let spacing = scale.spacing;
        let scaled = |point: &ImagePoint| Point::scaled(*point, spacing);
        let diameter = |[from, to]: [Point; 2]| Diameter {
            ends: [from, to].map(|end| end.unscaled(spacing)),
            length: from.distance(to),
        };

        let corners: Vec<Point> = outline::straightened(&border).iter().map(scaled).collect();
        let perimeter: f64 = outline::sides(&corners).map(|(from, to)| from.distance(to)).sum();
        let smooth: Vec<Point> = outline::smoothed(&border).iter().map(scaled).collect();
        let longest = outline::farthest_pair(&smooth);
        let uncut = |point: &&ImagePoint| {
            point.x.min(point.y) > 0.0 && point.x < image.width as f32 && point.y < image.height as f32
        };
        let (pixels, extent) = (island.area(), island.bounds().size);
        let area = pixels as f64 * spacing.x * spacing.y;
        Self {
            scale,
            pixels,
            area,
            perimeter,
            longest: diameter(longest),
            perpendicular: diameter(outline::widest_across(&smooth, longest)),
            depth_to_width: f64::from(extent.height) * spacing.y / (f64::from(extent.width) * spacing.x),
            asymmetry: shape::asymmetry(island, spacing),
            irregularity: (perimeter * perimeter / (4.0 * std::f64::consts::PI * area)).max(1.0),
            ellipse: FittedEllipse::through(&border.iter().filter(uncut).map(scaled).collect::<Vec<_>>(), spacing),
        }
    }
}
