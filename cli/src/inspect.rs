use std::path::PathBuf;

use anyhow::{Context, Result};
use limn_imaging::{Calibration, Kind, Layout, Rect, Spacing, scan_area};
use serde_json::{Value, json};

use crate::inputs::Input;

#[derive(clap::Args)]
pub struct Arguments {
    /// An image, or a folder with one DICOM series
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let input = Input::only(&arguments.file)?;
    let mut stack = input.open()?;
    let first = stack.frame(0, None).with_context(|| input.name())?;
    let facts = facts(stack.layout(), scan_area::choose(stack.layout(), &first));
    if arguments.json {
        println!("{}", Value::from_iter(facts));
        return Ok(());
    }
    for (name, value) in facts.into_iter().filter(|(_, value)| !value.is_null()) {
        println!("{name:<20} {}", value.as_str().map_or(value.to_string(), String::from));
    }
    Ok(())
}

fn facts(layout: &Layout, scan: Rect) -> Vec<(&'static str, Value)> {
    let pair = |spacing: Spacing| [spacing.x, spacing.y];
    let corners = |area: Rect| [area.left, area.top, area.size.width, area.size.height];
    let (kind, frame_milliseconds, slice_mm, axes) = match layout.kind {
        Kind::Still => ("still", None, None, None),
        Kind::Loop { frame_milliseconds } => ("loop", Some(frame_milliseconds), None, None),
        Kind::Volume { slice_mm, axes } => ("volume", None, slice_mm, Some(axes.directions())),
    };
    let (stated, regions) = match &layout.calibration {
        Calibration::Stale { stated } => (Some(*stated), None),
        Calibration::Known { zones, .. } if zones.len() > 1 => (
            None,
            Some(Value::from_iter(
                zones.iter().map(|zone| json!({"area": corners(zone.area), "mm_per_pixel": pair(zone.spacing)})),
            )),
        ),
        _ => (None, None),
    };
    let source = layout.calibration.scale_over(&[], layout.aspect).source;
    vec![
        ("width", json!(layout.size.width)),
        ("height", json!(layout.size.height)),
        ("frames", json!(layout.frames)),
        ("kind", json!(kind)),
        ("mm_per_pixel", json!(layout.calibration.spacing().map(pair))),
        ("scale_source", json!(source.ok().map(|source| source.describe()))),
        ("no_scale_because", json!(source.err().map(|reason| reason.to_string()))),
        ("stale_mm_per_pixel", json!(stated.map(pair))),
        ("regions", json!(regions)),
        ("pixel_aspect", json!(layout.aspect)),
        ("frame_milliseconds", json!(frame_milliseconds)),
        ("mm_between_slices", json!(slice_mm)),
        ("axes", json!(axes)),
        ("scan_area", json!(corners(scan))),
        ("window", json!(layout.window.map(|window| [window.low, window.high]))),
    ]
}
