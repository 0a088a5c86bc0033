//! Reading and writing, with the file's name in every error.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
pub use limn_formats::export::cell;
use serde::de::DeserializeOwned;

pub fn named(path: &Path) -> String {
    path.display().to_string()
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| named(path))
}

/// Reads a file and parses it.
pub fn parse<T, E: Into<anyhow::Error>>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T, E>) -> Result<T> {
    parse(&read(path)?).map_err(Into::into).with_context(|| named(path))
}

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse(path, |bytes| toml::from_slice(bytes))
}

/// Replaces a file in one step, so that a run that is stopped leaves the old one or the new one, never half of either.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let attempt = || -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        file.write_all(bytes)?;
        file.persist(path)?;
        Ok(())
    };
    attempt().with_context(|| format!("cannot write {}", named(path)))
}

/// By its own name alone, as the user may have chosen a hidden folder.
pub fn is_clutter(path: &Path) -> bool {
    limn_imaging::is_clutter(&path.file_name().unwrap_or_default().to_string_lossy())
}

pub fn write_csv<Row: serde::Serialize>(path: &Path, rows: impl IntoIterator<Item = Row>) -> Result<()> {
    let mut table = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| table.serialize(row))?;
    write(path, &table.into_inner()?)
}
