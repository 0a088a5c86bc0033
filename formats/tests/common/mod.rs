//! Where the tests' files come from.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

pub type File = Cursor<Vec<u8>>;

fn setting(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os(name).map(PathBuf::from);
    if path.is_none() {
        println!("skipped: {name} is not set");
    }
    path
}

/// The folder of public sample files.
pub fn samples() -> Option<PathBuf> {
    Some(setting("LIMN_TEST_DATA")?.join("formats"))
}

/// Runs a script of `peers/` with a Python that has its requirements, and gives what it prints.
pub fn peer(script: &str, arguments: &[&Path]) -> Option<Vec<u8>> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/peers").join(script);
    let output = Command::new(setting("LIMN_PYTHON")?).arg("-B").arg(script).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(output.stdout)
}

/// A folder of what `peers/write.py` writes.
pub fn written(part: &str) -> Option<PathBuf> {
    static FOLDER: OnceLock<Option<PathBuf>> = OnceLock::new();
    let write = || {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(concat!("peers-", env!("CARGO_CRATE_NAME")));
        if folder.exists() {
            std::fs::remove_dir_all(&folder).unwrap();
        }
        peer("write.py", &[&folder]).map(|_| folder)
    };
    Some(FOLDER.get_or_init(write).as_ref()?.join(part))
}

pub fn load(path: impl AsRef<Path>) -> File {
    let path = path.as_ref();
    Cursor::new(std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display())))
}

/// A folder's files, in order.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<PathBuf> = entries.filter(|path| path.is_file()).collect();
    files.sort();
    files
}
