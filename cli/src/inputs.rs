//! Finds the cases among files and folders, and opens them.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use anyhow::{Context, Result, bail};
use limn_formats::masks::MaskFile;
use limn_formats::sorting::{Named, Sorted, sort};
use limn_formats::{DecodeError, HEAD_BYTES, is_clip, is_picture};
use rayon::prelude::*;
use walkdir::WalkDir;

use crate::files;

pub type Stack = limn_formats::Stack<Reader>;

/// A file that is open only while it is read, since a series may have more files than a process may hold open.
pub struct Reader {
    path: PathBuf,
    position: u64,
}

impl Reader {
    fn new(path: &Path) -> Self {
        Self { path: path.into(), position: 0 }
    }

    fn with_file<T>(&mut self, act: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.position))?;
        let outcome = act(&mut file)?;
        self.position = file.stream_position()?;
        Ok(outcome)
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with_file(|file| file.read(buffer))
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.with_file(|file| file.seek(to))
    }
}

pub struct Input {
    /// Its file, or a series' folder.
    pub path: PathBuf,
    pub files: Vec<PathBuf>,
}

impl Input {
    pub fn of_file(path: &Path) -> Self {
        Self { path: path.into(), files: vec![path.into()] }
    }

    /// A file, or a folder that holds one case.
    pub fn only(path: &Path) -> Result<Self> {
        let Found { mut cases, faults, .. } = find(&[path.into()], None);
        faults.into_iter().try_for_each(Err)?;
        if cases.len() != 1 {
            bail!("{} holds {} cases; name a file, or a folder with one series", path.display(), cases.len());
        }
        Ok(cases.remove(0))
    }

    pub fn name(&self) -> String {
        files::named(&self.path)
    }

    pub fn open(&self) -> Result<Stack> {
        Stack::open(self.files.iter().map(|path| Reader::new(path)).collect()).with_context(|| self.name())
    }
}

pub struct Found {
    /// In a fixed order.
    pub cases: Vec<Input>,
    /// Masks that were found in folders.
    pub masks: Vec<PathBuf>,
    /// Clips that were found in folders, as phones leave them beside photographs.
    pub clips: Vec<PathBuf>,
    /// Folders that could not be searched.
    pub faults: Vec<anyhow::Error>,
}

/// A file that is named is always a case or a slice of one. In a folder, masks, clips and other files are passed over.
pub fn find(inputs: &[PathBuf], out: Option<&Path>) -> Found {
    let out = out.and_then(|out| out.canonicalize().ok());
    let (mut paths, mut faults, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for input in inputs {
        let found = if input.is_dir() { search(input, out.as_deref()) } else { vec![Ok(input.clone())] };
        for path in found {
            match path {
                Ok(path) if path.canonicalize().is_ok_and(|path| !seen.insert(path)) => {}
                Ok(path) => paths.push(path),
                Err(fault) => faults.push(fault),
            }
        }
    }
    let named =
        |path: &PathBuf| Named { name: files::named(path).replace(MAIN_SEPARATOR, "/"), reader: Reader::new(path) };
    let Sorted { cases, unmatched, passed_over, .. } = sort(&mut [], &mut paths.iter().map(named).collect::<Vec<_>>());

    let given: HashSet<&PathBuf> = inputs.iter().collect();
    let masks: HashSet<usize> = cases.iter().flat_map(|case| case.masks.iter().copied()).chain(unmatched).collect();
    let (mistaken, masks): (Vec<usize>, Vec<usize>) =
        masks.into_par_iter().partition(|&file| given.contains(&paths[file]) || is_image_after_all(&paths[file]));
    let insisted = passed_over.into_iter().map(|(file, _)| file).filter(|&file| given.contains(&paths[file]));
    let alone = mistaken.into_iter().chain(insisted).map(|file| (file, Input::of_file(&paths[file])));
    let sorted = cases.into_iter().map(|case| match case.files[..] {
        [file] => (file, Input::of_file(&paths[file])),
        _ => (
            case.files[0],
            Input { path: case.name.into(), files: case.files.iter().map(|&file| paths[file].clone()).collect() },
        ),
    });
    let mut cases: Vec<(usize, Input)> = sorted.chain(alone).collect();
    cases.sort_by_key(|(file, _)| *file);
    let is_stray_clip = |(_, case): &mut (usize, Input)| !given.contains(&case.path) && is_clip(&head(&case.path));
    let clips = cases.extract_if(.., is_stray_clip).map(|(_, case)| case.path).collect();
    let masks = masks.into_iter().map(|file| paths[file].clone()).collect();
    Found { cases: cases.into_iter().map(|(_, case)| case).collect(), masks, clips, faults }
}

/// The files in and below a folder, less clutter and the output folder.
fn search(folder: &Path, out: Option<&Path>) -> Vec<Result<PathBuf>> {
    let is_out = |path: &Path| path.is_dir() && out.is_some() && path.canonicalize().ok().as_deref() == out;
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let walk =
        walk.filter_entry(|entry| entry.depth() == 0 || !(files::is_clutter(entry.path()) || is_out(entry.path())));
    let found = walk.filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_type().is_file()));
    found.map(|entry| Ok(entry?.into_path())).collect()
}

/// Whether a file is only named like a mask, as a close-up `arm_lesion.jpg` beside `arm.jpg` is.
fn is_image_after_all(path: &Path) -> bool {
    is_picture(&head(path)) && matches!(MaskFile::read("", &mut Reader::new(path)), Err(DecodeError::NotAMask(_)))
}

/// Empty if the file cannot be read, which opening it will report.
fn head(path: &Path) -> Vec<u8> {
    let mut head = Vec::with_capacity(HEAD_BYTES);
    File::open(path).and_then(|file| file.take(HEAD_BYTES as u64).read_to_end(&mut head)).map_or(Vec::new(), |_| head)
}

/// A frame's index, from its number on the command line.
pub fn frame_index(number: u32, frames: u32) -> Result<u32> {
    number.checked_sub(1).filter(|&index| index < frames).with_context(|| format!("--frame is from 1 to {frames} here"))
}
