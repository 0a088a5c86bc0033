//! What exported files are called.

use std::collections::HashSet;

use limn_imaging::Layout;

use super::Format;
use crate::names::{frame_stem, split_frame, without_extension};

/// A path for each name that stays inside the export, and whose files are no other's on any file system.
pub fn distinct_paths<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let paths: Vec<String> = names.into_iter().map(safe).collect();
    let stem = |path: &str| without_extension(path).to_lowercase();
    let (own, mut taken): (HashSet<String>, _) = (paths.iter().map(|path| stem(path)).collect(), HashSet::new());
    let distinct = |path: &String| {
        let is_free = |path: &String| {
            let is_a_frame = split_frame(&stem(path)).is_some_and(|(whole, _)| own.contains(whole));
            !is_a_frame && taken.insert(stem(path))
        };
        let copies = (2..).map(|copy| format!("{copy}/{path}"));
        [path.clone()].into_iter().chain(copies).find(is_free).expect("numbers do not run out")
    };
    paths.iter().map(distinct).collect()
}

fn safe(name: &str) -> String {
    let parts = name.split(['/', '\\']).filter(|part| !part.trim_matches(['.', ' ']).is_empty());
    let path = parts
        .collect::<Vec<_>>()
        .join("/")
        .replace(|letter: char| letter.is_control() || r#":*?"<>|"#.contains(letter), "_");
    if path.is_empty() { "image".into() } else { path }
}

/// The files of masks that a case of this path and layout gets in some formats, when all its frames are outlined.
pub fn mask_files(path: &str, layout: &Layout, formats: &[Format]) -> Vec<String> {
    let (stem, count) = (without_extension(path), if layout.is_volume() { 1 } else { layout.frames });
    let files = |format: &Format| match format {
        Format::Mask => (0..count).map(|frame| mask_of_frame(stem, layout, frame)).collect(),
        Format::Nifti => vec![volume_mask(stem)],
        Format::DicomSeg => vec![segmentation(stem)],
        _ => Vec::new(),
    };
    formats.iter().flat_map(files).collect()
}

pub fn stem_of_frame(stem: &str, layout: &Layout, frame: u32) -> String {
    if layout.frames == 1 { stem.into() } else { frame_stem(stem, frame) }
}

pub fn mask_of_frame(stem: &str, layout: &Layout, frame: u32) -> String {
    if layout.is_volume() { volume_mask(stem) } else { format!("{}_mask.png", stem_of_frame(stem, layout, frame)) }
}

pub fn volume_mask(stem: &str) -> String {
    format!("{stem}_mask.nii.gz")
}

pub fn segmentation(stem: &str) -> String {
    format!("{stem}_seg.dcm")
}
