//! Ultralytics' segmentation format.

use limn_imaging::Size;

use super::LabelStyle;
use super::polygons::{Part, polygon};

/// Just short of a pixel's centre, so that readers find the same pixel whether they round or truncate.
const WITHIN_PIXEL: f64 = 0.45;

/// A line for each part: its class, and its corners as shares of the width and height.
pub fn lines(size: Size, parts: &[Part]) -> String {
    let share = |place: i32, side: u32| (f64::from(place) + WITHIN_PIXEL) / f64::from(side);
    let corner = |[x, y]: [i32; 2]| format!(" {:.6} {:.6}", share(x, size.width), share(y, size.height));
    let line = |part: &Part| {
        format!("{}{}\n", part.category, polygon(&part.island).into_iter().map(corner).collect::<String>())
    };
    parts.iter().map(line).collect()
}

pub fn description(classes: &[LabelStyle]) -> String {
    // JSON is YAML, and keeps any name a text.
    let names = serde_json::Value::from_iter(classes.iter().map(|class| &class.name[..]));
    format!("train: images\nval: images # Set some images aside before trusting a score.\nnames: {names}\n")
}
