//! Files as others write them, and Limn's as others read them.

#[path = "../common/mod.rs"]
mod common;
mod encodings;
mod exports;
mod imports;
mod limits;
mod photos;
mod round_trips;
mod samples;
mod scales;
mod sorting;

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use limn_formats::export::{Case, Export, Format, LabelStyle, Outline, Stamp, distinct_paths};
use limn_formats::masks::{Imported, MaskError, MaskFile, Target, import};
use limn_formats::{DecodeError, Origin, Stack};
use limn_imaging::{Layout, Mask, Size, default_colour};

use self::common::*;

const STAMP: Stamp = Stamp { unix_seconds: 1_700_000_000, random: [7; 16] };

fn open(bytes: impl Into<Vec<u8>>) -> Result<Stack<File>, DecodeError> {
    Stack::open(vec![Cursor::new(bytes.into())])
}

/// A file, or the series in a folder.
fn stack_at(path: impl AsRef<Path>) -> Stack<File> {
    let path = path.as_ref();
    let files = if path.is_dir() { files_in(path).iter().map(load).collect() } else { vec![load(path)] };
    Stack::open(files).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn blank_photograph(size: Size) -> Stack<File> {
    open(limn_formats::encode_mask(&Mask::empty(size), 1)).unwrap()
}

fn lay(files: &[(&str, &[u8])], name: &str, layout: &Layout, origin: &Origin) -> Result<Imported, MaskError> {
    let read = |(name, bytes): &(&str, &[u8])| MaskFile::read(name, &mut Cursor::new(bytes)).unwrap();
    let files: Vec<MaskFile> = files.iter().map(read).collect();
    import(&files.iter().collect::<Vec<_>>(), Target { name, layout, origin, frame: 0 })
}

/// A case whose frames were drawn by hand, with labels numbered from 1.
fn case(name: &str, stack: &Stack<File>, labels: &[&str], masks: impl IntoIterator<Item = Option<Mask>>) -> Case {
    let label = |(value, name): (u8, &&str)| LabelStyle { value, name: (*name).into(), colour: default_colour(value) };
    let outline = |mask| Outline { mask, finding: None, edited: true, accepted: false };
    Case {
        name: name.into(),
        path: distinct_paths([name]).remove(0),
        layout: stack.layout().clone(),
        calibration: stack.layout().calibration.clone(),
        origin: stack.origin().clone(),
        scan_area: stack.layout().scan_area,
        labels: (1..).zip(labels).map(label).collect(),
        frames: masks.into_iter().map(|mask| mask.map(outline)).collect(),
        task: None,
        model: None,
        rulers: Vec::new(),
    }
}

/// Every file of an export, by its path.
fn export(cases: &mut [(Case, Stack<File>)], formats: &[Format]) -> BTreeMap<String, Vec<u8>> {
    let (export, mut files) = (Export::new(formats, STAMP), BTreeMap::new());
    let sink = &mut |path: &str, bytes: &[u8]| {
        assert!(files.insert(path.to_owned(), bytes.to_vec()).is_none(), "{path} is written twice");
        Ok(())
    };
    let write = |(case, stack): &mut (Case, Stack<File>)| {
        pollster::block_on(export.case(case, async |frame| stack.frame(frame, None), sink)).unwrap()
    };
    let entries = cases.iter_mut().map(write).collect();
    export.finish(entries, sink).unwrap();
    files
}

/// Each row's cells, by their columns' names.
fn table(bytes: &[u8]) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_reader(bytes).deserialize().collect::<Result<_, _>>().unwrap()
}
