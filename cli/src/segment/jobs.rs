//! Which images to segment, and what to call each one's mask.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use limn_formats::{is_picture, mask_file_name};
use walkdir::WalkDir;

use crate::files;

pub struct Job {
    pub image: PathBuf,
    pub mask_name: String,
}

/// A job or an error for each image, in a fixed order.
pub fn plan(inputs: &[PathBuf], out: &Path) -> Vec<Result<Job>> {
    let out = out.canonicalize().ok();
    let mut images: Vec<Result<PathBuf>> = Vec::new();
    for input in inputs {
        if input.is_dir() { images.extend(search(input, out.as_deref())) } else { images.push(Ok(input.clone())) }
    }
    let mut seen = HashSet::new();
    images.retain(|image| {
        image.as_ref().ok().and_then(|image| image.canonicalize().ok()).is_none_or(|image| seen.insert(image))
    });

    // Names are compared in lower case, as many file systems do.
    let own_names: HashSet<String> = images.iter().flatten().map(|image| own_mask_name(image).to_lowercase()).collect();
    let mut taken = HashSet::new();
    let job = |image: Result<PathBuf>| {
        let image = image?;
        let stem = image.file_stem().unwrap_or_default().to_string_lossy();
        let numbered = (2..).map(|number| mask_file_name(&format!("{stem}-{number}.png")));
        let mut names = [own_mask_name(&image)]
            .into_iter()
            .chain(numbered.filter(|name| !own_names.contains(&name.to_lowercase())));
        let mask_name = names.find(|name| taken.insert(name.to_lowercase())).expect("numbers do not run out");

        // Data sets keep their hand-drawn masks beside the images, under just this name.
        let beside = image.with_file_name(&mask_name);
        let replaced = beside.canonicalize().is_ok_and(|beside| beside.parent() == out.as_deref());
        ensure!(!replaced, "{}: its mask would replace {}; choose another --out", image.display(), beside.display());
        Ok(Job { image, mask_name })
    };
    images.into_iter().map(job).collect()
}

fn own_mask_name(image: &Path) -> String {
    mask_file_name(&image.file_name().unwrap_or_default().to_string_lossy())
}

/// The pictures in and below a folder, less the output folder and masks that lie beside their image.
fn search(folder: &Path, out: Option<&Path>) -> Vec<Result<PathBuf>> {
    let is_out = |path: &Path| path.is_dir() && out.is_some() && path.canonicalize().ok().as_deref() == out;
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let walk =
        walk.filter_entry(|entry| entry.depth() == 0 || !(files::is_clutter(entry.path()) || is_out(entry.path())));
    let mut found: Vec<Result<PathBuf>> = walk.map(|entry| Ok(entry?.into_path())).collect();
    found.retain(|path| path.as_ref().map_or(true, |path| path.is_file() && should_be_picture(path)));
    let masks: HashSet<PathBuf> =
        found.iter().flatten().map(|image| image.with_file_name(own_mask_name(image))).collect();
    found.retain(|path| path.as_ref().map_or(true, |path| !masks.contains(path)));
    found
}

/// By its name or by its content, so that a broken photograph is reported and a spreadsheet is not.
fn should_be_picture(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut head = Vec::new();
    ["jpg", "jpeg", "png", "webp", "bmp", "tif", "tiff"].contains(&&extension[..])
        || std::fs::File::open(path).and_then(|file| file.take(256).read_to_end(&mut head)).is_ok() && is_picture(&head)
}
