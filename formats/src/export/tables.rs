//! `measurements.csv`, with a row for each mask, and `lesions.csv`, with one for each connected part.

use limn_imaging::measure::{Extras, Lesion};

use super::figures::{self, Figures};
use super::{Case, Outline};

/// A length is in millimetres if there is a scale, and otherwise in pixels, so no column mixes the two.
const LENGTHS: [[&str; 2]; 4] = [
    ["longest_diameter_mm", "longest_diameter_px"],
    ["perpendicular_diameter_mm", "perpendicular_diameter_px"],
    ["perimeter_mm", "perimeter_px"],
    ["ellipse_circumference_mm", "ellipse_circumference_px"],
];
const SHAPES: [&str; 3] = ["depth_to_width", "asymmetry", "irregularity"];
const SCALE: [&str; 3] = ["scale", "mm_per_pixel_x", "mm_per_pixel_y"];

fn columns(first: &[&'static str], last: &[&'static str]) -> Vec<&'static str> {
    [first, &LENGTHS.map(|[mm, _]| mm), &LENGTHS.map(|[_, px]| px), &SHAPES, last, &SCALE].concat()
}

pub fn mask_columns() -> Vec<&'static str> {
    let first = ["file", "mask", "task", "result", "confidence", "area_px", "area_mm2", "frame", "lesions", "label"];
    columns(&first, &["voxels", "volume_mm3", "rulers", "model", "accepted"])
}

pub fn lesion_columns() -> Vec<&'static str> {
    columns(&["file", "frame", "label", "lesion", "area_px", "area_mm2"], &["label_volume_mm3"])
}

/// Cells by the names of their columns. The rest are empty.
#[derive(Default)]
pub struct Row(Vec<(&'static str, String)>);

impl Row {
    pub fn text(mut self, column: &'static str, text: &str) -> Self {
        self.0.push((column, cell(text)));
        self
    }

    pub fn number(mut self, column: &'static str, number: Option<f64>, places: usize) -> Self {
        self.0.extend(number.filter(|number| number.is_finite()).map(|number| (column, format!("{number:.places$}"))));
        self
    }

    fn count(self, column: &'static str, count: usize) -> Self {
        self.number(column, Some(count as f64), 0)
    }

    /// Counted from 1, and only where there are several.
    fn frame(self, case: &Case, frame: u32) -> Self {
        self.number("frame", (case.layout.frames > 1).then_some(f64::from(frame + 1)), 0)
    }

    fn scale(self, scale: limn_imaging::Scale) -> Self {
        let ([source, x, y], spacing) = (SCALE, scale.source.is_ok().then_some(scale.spacing));
        let row = self.text(source, &figures::describe(scale));
        row.number(x, spacing.map(|spacing| spacing.x), 6).number(y, spacing.map(|spacing| spacing.y), 6)
    }

    fn lesion(self, case: &Case, (label, lesion): &(usize, Lesion), extras: Extras) -> Self {
        let mut row = self.text("label", &case.labels[*label].name);
        let only = |wanted: Extras, figure: f64| (extras == wanted).then_some(figure);
        let circumference = lesion.ellipse.and_then(|ellipse| only(Extras::Head, ellipse.circumference));
        let lengths =
            [Some(lesion.longest.length), Some(lesion.perpendicular.length), Some(lesion.perimeter), circumference];
        for ([mm, px], length) in LENGTHS.into_iter().zip(lengths) {
            row = row.number(if lesion.scale.source.is_ok() { mm } else { px }, length, 3);
        }
        let (ultrasound, skin) = (Extras::Ultrasound, Extras::Skin);
        let shapes =
            [only(ultrasound, lesion.depth_to_width), only(skin, lesion.asymmetry), only(skin, lesion.irregularity)];
        SHAPES.into_iter().zip(shapes).fold(row, |row, (column, figure)| row.number(column, figure, 3))
    }
}

/// Text for a CSV cell, which a spreadsheet will not run as a formula.
pub fn cell(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.into() }
}

pub fn yes_or_no(answer: bool) -> &'static str {
    if answer { "yes" } else { "no" }
}

pub fn write<'a>(columns: &[&str], rows: impl Iterator<Item = &'a Row>) -> Vec<u8> {
    let (mut table, in_memory) = (csv::Writer::from_writer(Vec::new()), "memory takes all that is written to it");
    table.write_record(columns).expect(in_memory);
    for Row(cells) in rows {
        let cell = |column: &&str| cells.iter().find(|(name, _)| name == column).map_or("", |(_, text)| text);
        table.write_record(columns.iter().map(cell)).expect(in_memory);
    }
    table.into_inner().expect(in_memory)
}

pub fn mask_rows(case: &Case, figures: &Figures) -> Vec<Row> {
    let Some(key_frame) = case.key_frame() else {
        return vec![Row::default().text("file", &case.name).text("result", "not outlined")];
    };
    let row = |(frame, outline): (u32, &Outline)| {
        if !case.layout.is_volume() {
            return Some(mask_row(case, figures, frame, outline));
        }
        // A volume has one mask, and is measured flat where it is largest.
        let whole = (frame == key_frame).then(|| Outline {
            edited: case.is_edited(),
            accepted: case.is_accepted(),
            ..outline.clone()
        })?;
        let voxels: usize = case.labels.iter().map(|label| figures.voxels(label)).sum();
        let row = mask_row(case, figures, frame, &whole).count("voxels", voxels);
        Some(row.number("volume_mm3", figures.voxel.map(|voxel| voxel * voxels as f64), 3))
    };
    case.outlines().filter_map(row).collect()
}

fn mask_row(case: &Case, figures: &Figures, frame: u32, outline: &Outline) -> Row {
    let (lesions, scale) = (figures.lesions(frame), figures.scale(frame));
    let is_scaled = scale.source.is_ok() && lesions.iter().all(|(_, lesion)| lesion.scale.source.is_ok());
    let rulers = case.rulers.iter().filter(|ruler| case.layout.is_volume() || ruler.slice.index() == frame);
    let rulers =
        rulers.map(|ruler| figures::ruler(case, ruler)).map(|(length, scale)| format!("{length:.2} {}", scale.unit()));
    let row = Row::default()
        .text("file", &case.name)
        .text("mask", &case.mask_path(frame))
        .text("task", case.task.as_deref().filter(|_| outline.is_judgement()).unwrap_or_default())
        .text("result", outline.result())
        .number("confidence", outline.confidence(), 3)
        .count("area_px", outline.mask.area())
        .number("area_mm2", is_scaled.then(|| lesions.iter().fold(0.0, |sum, (_, lesion)| sum + lesion.area)), 3)
        .frame(case, frame)
        .count("lesions", lesions.len())
        .text("rulers", &rulers.collect::<Vec<_>>().join("; "))
        .text("model", case.model.as_deref().unwrap_or_default())
        .text("accepted", yes_or_no(outline.accepted))
        .scale(scale);
    lesions.iter().take(1).fold(row, |row, largest| row.lesion(case, largest, figures.extras))
}

pub fn lesion_rows(case: &Case, figures: &Figures) -> Vec<Row> {
    let volume = |label: usize| figures.voxel.map(|voxel| voxel * figures.voxels(&case.labels[label]) as f64);
    let row = |frame: u32, number: usize, measured @ (label, lesion): &(usize, Lesion)| {
        Row::default()
            .text("file", &case.name)
            .frame(case, frame)
            .count("lesion", number)
            .count("area_px", lesion.pixels)
            .number("area_mm2", lesion.scale.source.is_ok().then_some(lesion.area), 3)
            .lesion(case, measured, figures.extras)
            .number("label_volume_mm3", volume(*label), 3)
            .scale(lesion.scale)
    };
    let frames = case.outlines().map(|(frame, _)| (frame, figures.lesions(frame)));
    frames
        .flat_map(|(frame, lesions)| (1..).zip(lesions).map(move |(number, lesion)| row(frame, number, lesion)))
        .collect()
}
