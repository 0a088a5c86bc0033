//! What a header says of its frames as a whole.

use dicom_dictionary_std::tags;
use limn_imaging::{Calibration, Kind, Layout, Spacing, Window};

use super::data_set::DataSet;
use super::{Frames, Header, calibration};
use crate::DecodeError;
use crate::pixels::{PLAIN, full_window};
use crate::placement::Placement;
use crate::source::ReadSeek;

/// For a loop that states no rate.
const USUAL_MILLISECONDS: f64 = 1000.0 / 30.0;

/// The layout of a file, or of the series that it is a slice of if `placement` has more frames than it does.
pub fn describe(
    header: &Header,
    frames: &mut Frames,
    reader: &mut dyn ReadSeek,
    placement: Option<&Placement>,
) -> Result<Layout, DecodeError> {
    let set = &header.set;
    let count = placement.map_or(header.frames, |placement| placement.poses().len() as u32);
    let kind = match placement {
        _ if count == 1 => Kind::Still,
        Some(placement) => placement.kind(),
        None => Kind::Loop { frame_milliseconds: frame_milliseconds(set).unwrap_or(USUAL_MILLISECONDS) },
    };
    let (calibration, scan_area) = calibration::read(set, header.size);
    let stated = match calibration {
        Calibration::Stale { stated } => Some(stated),
        _ => calibration.spacing(),
    };
    let shape = stated.or_else(|| calibration::spacing(set, tags::PIXEL_ASPECT_RATIO));
    let aspect = shape.map_or(1.0, Spacing::aspect);

    let is_grey = frames.photometry().is_grey();
    let window = match stated_window(set).or(frames.photometry().natural_window()) {
        _ if !is_grey => None,
        Some(PLAIN) if !matches!(kind, Kind::Volume { .. }) => None,
        Some(window) => Some(window),
        None => Some(full_window(frames.read(header, reader, 0)?.grey())),
    };
    let hounsfield = is_grey && header.modality() == "CT" && frames.photometry().natural_window().is_none();
    Ok(Layout { size: header.size, frames: count, kind, calibration, aspect, scan_area, window, hounsfield })
}

fn stated_window(set: &DataSet) -> Option<Window> {
    let group = set.group(0, tags::FRAME_VOILUT_SEQUENCE);
    let (centre, width) = (group.decimal(tags::WINDOW_CENTER)?, group.decimal(tags::WINDOW_WIDTH)?);
    let is_exact = width <= 1.0 || group.code(tags::VOILUT_FUNCTION) == "LINEAR_EXACT";
    let exact = Window { low: centre - width / 2.0, high: centre + width / 2.0 };
    (width > 0.0).then(|| if is_exact { exact } else { Window::centred(centre, width) })
}

fn frame_milliseconds(set: &DataSet) -> Option<f64> {
    // The first entry of the vector is 0, for the first frame.
    let mean = |times: Vec<f64>| times.iter().skip(1).sum::<f64>() / (times.len() as f64 - 1.0);
    let from_rate = |tag| set.decimal(tag).map(|rate| 1000.0 / rate);
    let stated = [
        set.decimal(tags::FRAME_TIME),
        set.all_decimals(tags::FRAME_TIME_VECTOR).map(mean),
        from_rate(tags::CINE_RATE),
        from_rate(tags::RECOMMENDED_DISPLAY_FRAME_RATE),
    ];
    stated.into_iter().flatten().find(|time| time.is_finite() && *time > 0.0)
}
