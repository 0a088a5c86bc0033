//! The command, run as a user runs it.

mod eval;
mod import;
mod measuring;
mod scanners;
mod segment;
mod serve;
mod train;
mod volumes;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use limn_imaging::{ImagePoint, Mask, Size};

struct Outcome {
    succeeded: bool,
    /// Both streams.
    text: String,
}

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_limn"));
    command.current_dir(folder).args(arguments);
    command
}

fn limn(folder: &Path, arguments: &[&str]) -> Outcome {
    let output = command(folder, arguments).output().unwrap();
    Outcome {
        succeeded: output.status.success(),
        text: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    }
}

fn succeed(folder: &Path, arguments: &[&str]) -> String {
    let Outcome { succeeded, text } = limn(folder, arguments);
    assert!(succeeded, "{arguments:?}: {text}");
    text
}

fn assert_fails(folder: &Path, arguments: &[&str], message: &str) {
    let Outcome { succeeded, text } = limn(folder, arguments);
    assert!(!succeeded && text.contains(message), "{arguments:?}: {text}");
}

/// The report of `limn eval`.
fn scores(folder: &Path, arguments: &[&str]) -> serde_json::Value {
    serde_json::from_str::<serde_json::Value>(&succeed(folder, &[&["eval", "--json"], arguments].concat())).unwrap()["all"].take()
}

fn shared() -> Option<PathBuf> {
    let folder = std::env::var_os("LIMN_TEST_DATA").map(PathBuf::from);
    if folder.is_none() {
        println!("skipped: LIMN_TEST_DATA is not set");
    }
    folder
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn write(path: PathBuf, bytes: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, bytes).unwrap();
}

fn read_mask(path: PathBuf) -> Mask {
    limn_formats::decode_mask(&std::fs::read(path).unwrap()).unwrap()
}

/// Cells by their columns' names.
type Row = BTreeMap<String, String>;

fn rows(path: PathBuf) -> Vec<Row> {
    csv::Reader::from_path(path).unwrap().deserialize().collect::<Result<_, _>>().unwrap()
}

/// A grey PNG of a dark disc and a bright square, both placed by `index`, and their mask: 1 and 2.
fn shapes(index: u32) -> (Vec<u8>, Mask) {
    let size = Size::new(80, 64);
    let (centre, left) = (ImagePoint::centre_of(16 + index * 7 % 48, 14 + index % 5), 4 + index * 13 % 50);
    let mask = Mask::from_fn(size, |x, y| {
        let in_square = (left..left + 22).contains(&x) && (38..60).contains(&y);
        u8::from(ImagePoint::centre_of(x, y).distance(centre) < 13.0) + 2 * u8::from(in_square)
    });
    let grey = Mask::from_fn(size, |x, y| [128, 30, 230][usize::from(mask.get(x, y))]);
    (limn_formats::encode_mask(&grey, 255), mask)
}

/// A data set of [`shapes`] with no index. With one label, only the disc is marked.
fn shapes_data_set(folder: &Path, labels: u8) {
    for index in 0..15 {
        let (image, mask) = shapes(index);
        let mask =
            Mask::from_fn(mask.size(), |x, y| Some(mask.get(x, y)).filter(|&label| label <= labels).unwrap_or(0));
        write(folder.join(format!("images/{index}.png")), image);
        write(folder.join(format!("masks/{index}_mask.png")), limn_formats::encode_mask(&mask, labels.into()));
    }
}
