//! A file's scale, and where its scan is on the scanner's screen.

use dicom_core::Tag;
use dicom_dictionary_std::tags;
use limn_imaging::{Calibration, Rect, ScaleSource, Size, Spacing, Zone};

use super::data_set::DataSet;

const TWO_DIMENSIONAL: u16 = 1;
const CENTIMETRES: u16 = 3;
/// Scanners disagree on whether a region's last pixel is inside it.
const SLACK: u32 = 4;
/// Widths over heights of screens, and of what data sets are squeezed into.
const WHOLE_SHAPES: [f64; 5] = [1.0, 5.0 / 4.0, 4.0 / 3.0, 16.0 / 10.0, 16.0 / 9.0];

struct Region {
    /// Left, top, right and bottom, all inside it.
    corners: [u32; 4],
    is_scan: bool,
    spacing: Option<Spacing>,
}

impl Region {
    fn of(item: &DataSet) -> Option<Self> {
        let corners = [
            item.long(tags::REGION_LOCATION_MIN_X0)?,
            item.long(tags::REGION_LOCATION_MIN_Y0)?,
            item.long(tags::REGION_LOCATION_MAX_X1)?,
            item.long(tags::REGION_LOCATION_MAX_Y1)?,
        ];
        let is_scan = item.short(tags::REGION_SPATIAL_FORMAT) == Some(TWO_DIMENSIONAL);
        let step = |units: Tag, delta: Tag| {
            item.double(delta).filter(|_| is_scan && item.short(units) == Some(CENTIMETRES)).map(|cm| cm.abs() * 10.0)
        };
        let across = step(tags::PHYSICAL_UNITS_X_DIRECTION, tags::PHYSICAL_DELTA_X);
        let down = step(tags::PHYSICAL_UNITS_Y_DIRECTION, tags::PHYSICAL_DELTA_Y);
        Some(Self { corners, is_scan, spacing: across.zip(down).and_then(|(x, y)| Spacing::new(x, y)) })
    }
}

/// The calibration, and the scan area if the file gives one that can be trusted.
pub fn read(set: &DataSet, size: Size) -> (Calibration, Option<Rect>) {
    let regions: Vec<Region> = set.items(tags::SEQUENCE_OF_ULTRASOUND_REGIONS).iter().filter_map(Region::of).collect();
    if was_resized(&regions, size) {
        let stated = regions.iter().find_map(|region| region.spacing).or_else(|| pixel_spacing(set, 0));
        return (stated.map_or(Calibration::Unknown, |stated| Calibration::Stale { stated }), None);
    }
    let on_image = |[left, top, right, bottom]: [u32; 4]| {
        Rect::spanning(left..right.saturating_add(1).min(size.width), top..bottom.saturating_add(1).min(size.height))
    };
    let scans = regions.iter().filter(|region| region.is_scan && on_image(region.corners).is_some());
    let around = |a: [u32; 4], b: [u32; 4]| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])];
    let scan_area = scans.map(|region| region.corners).reduce(around).and_then(on_image);

    let zone = |region: &Region| Some(Zone { area: on_image(region.corners)?, spacing: region.spacing? });
    let zones: Vec<Zone> = regions.iter().filter_map(zone).collect();
    let at_detector = spacing(set, tags::IMAGER_PIXEL_SPACING);
    // An image that is not corrected for magnification may state the detector's spacing twice (PS3.3, 10.7.1.1).
    let in_patient = pixel_spacing(set, 0).filter(|&spacing| Some(spacing) != at_detector);
    let calibration = if !zones.is_empty() {
        Calibration::Known { source: ScaleSource::UltrasoundRegion, zones }
    } else if let Some(spacing) = in_patient {
        Calibration::uniform(ScaleSource::PixelSpacing, size, spacing)
    } else if let Some(spacing) = at_detector {
        Calibration::uniform(ScaleSource::DetectorSpacing, size, spacing)
    } else {
        Calibration::Unknown
    };
    (calibration, scan_area)
}

/// Regions that reach past the image show that it was shrunk or cropped, and only cropping keeps the scale. Cutting off
/// one side leaves the regions inside along the other, and leaves a shape that no screen has.
fn was_resized(regions: &[Region], size: Size) -> bool {
    let overflows = |corner: usize, side: u32| regions.iter().any(|region| region.corners[corner] > side + SLACK);
    let shape = f64::from(size.width.max(size.height)) / f64::from(size.width.min(size.height));
    match (overflows(2, size.width), overflows(3, size.height)) {
        (false, false) => false,
        (true, true) => true,
        _ => WHOLE_SHAPES.iter().any(|whole| (shape / whole - 1.0).abs() < 0.005),
    }
}

pub fn pixel_spacing(set: &DataSet, frame: u32) -> Option<Spacing> {
    spacing(set, tags::PIXEL_SPACING)
        .or_else(|| spacing(set.group(frame, tags::PIXEL_MEASURES_SEQUENCE), tags::PIXEL_SPACING))
}

/// DICOM gives the distance between rows first.
pub fn spacing(set: &DataSet, tag: Tag) -> Option<Spacing> {
    set.decimals(tag).and_then(|[y, x]| Spacing::new(x, y))
}
