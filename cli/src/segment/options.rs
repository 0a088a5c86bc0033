use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use limn_formats::export::Format;
use limn_imaging::{ImagePoint, Rect, Side, Stroke};

use crate::models;

#[derive(clap::Args)]
pub struct Arguments {
    /// Photographs, DICOM and NIfTI files, and folders to search for them
    #[arg(required = true)]
    pub inputs: Vec<PathBuf>,
    /// The folder for the masks and measurements.csv
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    #[command(flatten)]
    pub choice: models::Choice,
    /// A pixel to include (+) or exclude (-), counted from 0 at the top left. Repeat it for more, in order
    #[arg(long = "click", value_name = "X,Y,+|-", value_parser = parse_click, allow_hyphen_values = true)]
    pub clicks: Vec<Stroke>,
    /// A pixel's width, in place of any scale in the files
    #[arg(long, value_name = "MM", value_parser = parse_scale)]
    pub mm_per_pixel: Option<f64>,
    /// The part that the model sees: auto, whole, or X,Y,WIDTH,HEIGHT
    #[arg(long, value_name = "AREA", value_parser = parse_area, default_value = "auto")]
    pub scan_area: ScanArea,
    /// Outline only this frame of a loop or a volume, counted from 1
    #[arg(long, value_name = "N")]
    pub frame: Option<u32>,
    /// More to write, with commas between: overlay, coco, labelme, yolo, nifti, dicom-seg, lesions, report, data-set
    #[arg(long, value_name = "FORMATS", value_delimiter = ',')]
    pub export: Vec<Format>,
}

#[derive(Clone, Copy)]
pub enum ScanArea {
    Automatic,
    Whole,
    Given(Rect),
}

fn parse_click(text: &str) -> Result<Stroke> {
    let (x, y, side) = match text.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        [x, y, "+"] => (x, y, Side::Include),
        [x, y, "-"] => (x, y, Side::Exclude),
        _ => bail!("write X,Y,+ to include a place, or X,Y,- to exclude it"),
    };
    let [x, y] = [x, y].map(|number| number.parse::<f32>().map(f32::floor));
    Ok(Stroke::click(side, ImagePoint::new(x? + 0.5, y? + 0.5)))
}

fn parse_scale(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|scale: &f64| scale.is_finite() && *scale > 0.0)
        .context("write a number above 0, such as 0.05")
}

fn parse_area(text: &str) -> Result<ScanArea> {
    let numbers: Option<Vec<u32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    let area = match (text, numbers.as_deref()) {
        ("auto", _) => Some(ScanArea::Automatic),
        ("whole", _) => Some(ScanArea::Whole),
        (_, Some(&[x, y, width, height])) => {
            Rect::spanning(x..x.saturating_add(width), y..y.saturating_add(height)).map(ScanArea::Given)
        }
        _ => None,
    };
    area.context("write auto, whole, or X,Y,WIDTH,HEIGHT in pixels")
}
