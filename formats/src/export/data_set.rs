//! The folder that `limn train` and `limn eval` take.

use std::collections::HashSet;
use std::io;
use std::sync::Mutex;

use limn_imaging::Image;

use super::tables::{Row, yes_or_no};
use super::{Figures, Outline, Sink};
use crate::{encode_image, encode_mask};

pub const INDEX: &str = "data-set/index.csv";
pub const COLUMNS: [&str; 7] = ["id", "split", "group", "task", "result", "accepted", "mm_per_pixel"];

/// The ids in use, in lower case.
#[derive(Default)]
pub struct Ids(Mutex<HashSet<String>>);

impl Ids {
    /// The folder is flat, and an id must be the same in a file's name and in a spreadsheet's cell.
    fn claim(&self, stem: &str) -> String {
        let id = stem.replace(|letter: char| !letter.is_alphanumeric() && !"-() ".contains(letter), "_");
        let id = id.trim_start_matches(['-', ' ']).trim_end();
        let mut taken = self.0.lock().expect("nothing panics while it is held");
        let mut choices = [id.into()].into_iter().chain((2..).map(|copy| format!("{id}_{copy}")));
        choices.find(|id: &String| !id.is_empty() && taken.insert(id.to_lowercase())).expect("numbers do not run out")
    }
}

/// Writes one frame and its mask, and gives its row of the index.
pub fn add(
    figures: &Figures,
    frame: u32,
    outline: &Outline,
    image: &Image,
    ids: &Ids,
    sink: &mut dyn Sink,
) -> io::Result<Row> {
    let case = figures.case;
    // A model learns from what it will be shown, unless that would cut the outline.
    let area = case.scan_area.and_then(|area| area.within(image.size()));
    let cropped = area.map(|area| (image.cropped(area), outline.mask.cropped(area)));
    let cropped = cropped.filter(|(_, mask)| mask.area() == outline.mask.area());
    let (image, mask) = cropped.as_ref().map_or((image, &outline.mask), |(image, mask)| (image, mask));

    let id = ids.claim(&case.frame_stem(frame));
    sink.add(&format!("data-set/images/{id}.png"), &encode_image(image))?;
    sink.add(&format!("data-set/masks/{id}.png"), &encode_mask(mask, case.labels.len()))?;
    let square =
        Some(figures.scale(frame)).filter(|scale| scale.source.is_ok() && (scale.spacing.aspect() - 1.0).abs() < 1e-3);
    Ok(Row::default()
        .text("id", &id)
        .text("split", "train")
        // A loop's frames are alike, so they are held out together.
        .text("group", case.stem())
        .text("task", case.task.as_deref().unwrap_or_default())
        .text("result", outline.result())
        .text("accepted", yes_or_no(outline.accepted))
        .number("mm_per_pixel", square.map(|scale| scale.spacing.x), 6))
}
