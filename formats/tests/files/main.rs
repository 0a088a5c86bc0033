//! Files as others write them, and Limn's as others read them.

mod imports;
mod photos;
mod samples;
mod sorting;

use std::io::Cursor;
use std::path::PathBuf;

use limn_formats::{DecodeError, Origin, Stack};

type File = Cursor<Vec<u8>>;

/// The folder of public sample files.
fn samples() -> Option<PathBuf> {
    let folder = std::env::var_os("LIMN_TEST_DATA").map(|data| PathBuf::from(data).join("formats"));
    if folder.is_none() {
        println!("skipped: LIMN_TEST_DATA is not set");
    }
    folder
}

fn open(bytes: impl Into<Vec<u8>>) -> Result<Stack<File>, DecodeError> {
    Stack::open(vec![Cursor::new(bytes.into())])
}

fn load(path: PathBuf) -> File {
    Cursor::new(std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display())))
}
