//! What each case's files are called, and which files must not be replaced.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, ensure};
use limn_formats::without_extension;

use crate::files;
use crate::inputs::{Found, Input};

/// A stem for each case that no other has. Stems are compared in lower case, as many file systems do.
pub fn stems(cases: &[Input]) -> Vec<String> {
    let own_stem = |case: &Input| {
        let name = case.path.file_name().unwrap_or_default().to_string_lossy();
        without_extension(&name).to_owned()
    };
    let (own, mut taken): (HashSet<String>, _) =
        (cases.iter().map(|case| own_stem(case).to_lowercase()).collect(), HashSet::new());
    let distinct = |stem: String| {
        let numbered =
            (2..).map(|number| format!("{stem}-{number}")).filter(|stem| !own.contains(&stem.to_lowercase()));
        [stem.clone()]
            .into_iter()
            .chain(numbered)
            .find(|stem| taken.insert(stem.to_lowercase()))
            .expect("numbers do not run out")
    };
    cases.iter().map(own_stem).map(distinct).collect()
}

pub struct Output<'a> {
    folder: &'a Path,
    /// The images and masks that were given, in canonical form.
    given: HashSet<PathBuf>,
    written: Mutex<HashSet<String>>,
}

impl<'a> Output<'a> {
    pub fn new(folder: &'a Path, found: &Found) -> Self {
        let given = found.cases.iter().flat_map(|case| &case.files).chain(&found.masks);
        Self { folder, given: given.filter_map(|path| path.canonicalize().ok()).collect(), written: Mutex::default() }
    }

    /// Data sets keep their hand-drawn masks beside the images, under just the names that Limn's would get.
    pub fn check_masks(&self, case: &Input, masks: &[String]) -> Result<()> {
        let Ok(folder) = self.folder.canonicalize() else { return Ok(()) };
        for beside in masks.iter().flat_map(|mask| [&case.path, &case.files[0]].map(|image| image.with_file_name(mask)))
        {
            let replaced = beside.canonicalize().is_ok_and(|beside| beside.parent() == Some(&folder));
            ensure!(!replaced, "its mask would replace {}; choose another --out", beside.display());
        }
        Ok(())
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.folder.join(name);
        let attempt = || {
            let is_given = path.canonicalize().is_ok_and(|path| self.given.contains(&path));
            ensure!(!is_given, "it would replace {}; choose another --out", path.display());
            let is_new = self.written.lock().expect("nothing panics while it is held").insert(name.to_lowercase());
            ensure!(is_new, "{} belongs to another image too; rename one of the two", path.display());
            files::write(&path, bytes)
        };
        attempt().map_err(|error| io::Error::other(format!("{error:#}")))
    }
}
