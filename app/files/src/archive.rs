//! Zips to open, and project files. `docs/storage.md` describes the latter.

use std::io::{self, Read, Seek, Write};

use anyhow::{Context, Result, ensure};
use limn_formats::MAX_FILE_BYTES;
use limn_protocol::files::{Member, Outlined};
use serde::{Deserialize, Serialize};
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// Version 2 adds series. A project that has none is still written as version 1.
const VERSION: u32 = 2;
const MANIFEST: &str = "limn-project.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    #[serde(default)]
    cases: serde_json::Value,
}

/// A case's name, and the paths of its files in the archive.
#[derive(Serialize, Deserialize)]
struct Listed {
    name: String,
    image: String,
    /// The rest of a series.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    more_images: Vec<String>,
    document: String,
    mask: Option<String>,
}

pub struct ProjectWriter<W: Write> {
    zip: ZipWriter<StreamWriter<W>>,
    listing: Vec<Listed>,
}

impl<W: Write> ProjectWriter<W> {
    pub fn new(output: W) -> Self {
        Self { zip: ZipWriter::new_stream(output), listing: Vec::new() }
    }

    /// `path` is the case's own in the archive, and `masks` are files for other programs.
    pub fn add(
        &mut self,
        case: &Outlined,
        path: &str,
        images: Vec<impl Read>,
        masks: &[(String, Vec<u8>)],
    ) -> Result<()> {
        let (name, document) = (case.case.name.clone(), format!("documents/{path}.json"));
        let mut paths: Vec<String> = match images.len() {
            1 => vec![format!("images/{path}")],
            count => (1..=count).map(|number| format!("images/{path}.series/{number:04}.dcm")).collect(),
        };
        for (path, mut image) in paths.iter().zip(images) {
            self.zip.start_file(path, compressed(false))?;
            io::copy(&mut image, &mut self.zip).with_context(|| name.clone())?;
        }
        self.put(&document, case.document.as_bytes())?;
        masks.iter().try_for_each(|(path, bytes)| self.put(&format!("masks/{path}"), bytes))?;
        let mask = masks.first().map(|(path, _)| format!("masks/{path}"));
        self.listing.push(Listed { name, image: paths.remove(0), more_images: paths, document, mask });
        Ok(())
    }

    fn put(&mut self, path: &str, bytes: &[u8]) -> Result<()> {
        self.zip.start_file(path, compressed(true))?;
        Ok(self.zip.write_all(bytes)?)
    }

    pub fn finish(mut self) -> Result<W> {
        let version = if self.listing.iter().all(|listed| listed.more_images.is_empty()) { 1 } else { VERSION };
        let manifest = Manifest { version, cases: serde_json::to_value(&self.listing)? };
        self.put(MANIFEST, &serde_json::to_vec_pretty(&manifest)?)?;
        Ok(self.zip.finish()?.into_inner())
    }
}

/// A project's cases, or else every file of a zip. A member that cannot be read does not stop the rest.
pub fn unpack<W: Write + Default>(input: impl Read + Seek) -> Result<Vec<(Member, W)>> {
    let mut zip = ZipArchive::new(input).context("the archive is damaged or incomplete")?;
    let mut wanted = Vec::new();
    if zip.index_for_name(MANIFEST).is_some() {
        let damaged = "the project's list of cases is damaged";
        let manifest: Manifest = serde_json::from_str(&text(&mut zip, MANIFEST)?).context(damaged)?;
        ensure!(manifest.version <= VERSION, "it was saved by a newer release of Limn (format {})", manifest.version);
        let listing: Vec<Listed> = serde_json::from_value(manifest.cases).context(damaged)?;
        wanted.extend(
            listing
                .into_iter()
                .map(|listed| (listed.name, [vec![listed.image], listed.more_images].concat(), Some(listed.document))),
        );
    } else {
        for path in zip.file_names() {
            let path = path?.into_owned();
            if !path.ends_with('/') && !limn_imaging::is_clutter(&path) {
                wanted.push((path.clone(), vec![path], None));
            }
        }
        wanted.sort();
    }
    ensure!(!wanted.is_empty(), "the archive holds no files");

    let mut read = |name: &str, images: Vec<String>, document: Option<String>| -> Result<(Member, W)> {
        let (document, mut file) = (document.map(|path| text(&mut zip, &path)).transpose()?, W::default());
        let mut parts = images.iter().map(|path| extract(&mut zip, path, &mut file)).collect::<Result<Vec<_>>>()?;
        parts.retain(|_| images.len() > 1);
        Ok((Member { name: name.into(), parts, document, fault: None }, file))
    };
    let unpacked = wanted.into_iter().map(|(name, images, document)| {
        let outcome = read(&name, images, document);
        outcome.unwrap_or_else(|error| {
            (Member { name, fault: Some(format!("{error:#}")), ..Member::default() }, W::default())
        })
    });
    Ok(unpacked.collect())
}

fn text(zip: &mut ZipArchive<impl Read + Seek>, path: &str) -> Result<String> {
    let mut bytes = Vec::new();
    extract(zip, path, &mut bytes)?;
    Ok(String::from_utf8(bytes)?)
}

/// Gives the member's length.
fn extract(zip: &mut ZipArchive<impl Read + Seek>, path: &str, output: &mut impl Write) -> Result<u64> {
    let member = zip.by_name(path).context("it could not be unpacked")?;
    let length = member.size();
    ensure!(length <= MAX_FILE_BYTES, limn_formats::DecodeError::FileTooLarge(length));
    let copied = io::copy(&mut member.take(length + 1), output).context("it is damaged")?;
    ensure!(copied == length, "it is damaged");
    output.flush()?;
    Ok(length)
}

fn compressed(deflate: bool) -> SimpleFileOptions {
    let method = if deflate { CompressionMethod::Deflated } else { CompressionMethod::Stored };
    SimpleFileOptions::default().compression_method(method)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use limn_protocol::files::Named;
    use limn_protocol::pictures::Input;

    use super::*;

    fn unpacked(bytes: &[u8]) -> Result<Vec<(Member, Vec<u8>)>> {
        unpack(Cursor::new(bytes))
    }

    #[test]
    fn projects_of_each_version_open_and_a_newer_one_is_refused() {
        // As releases wrote them. Every later release must open them.
        let manifest = r#"{"version": 1, "cases": [{"name": "a/x.png", "image": "images/a/x.png",
            "document": "documents/a/x.png.json", "mask": "masks/a/x_mask.png"}]}"#;
        let project = |manifest: &str| {
            let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
            for (path, text) in
                [("limn-project.json", manifest), ("images/a/x.png", "picture"), ("documents/a/x.png.json", "document")]
            {
                zip.start_file(path, compressed(true)).unwrap();
                zip.write_all(text.as_bytes()).unwrap();
            }
            unpacked(zip.finish().unwrap().get_ref())
        };
        let member = Member { name: "a/x.png".into(), document: Some("document".into()), ..Member::default() };
        assert_eq!(project(manifest).unwrap(), [(member, b"picture".into())]);
        let series = r#"{"version": 2, "cases": [{"name": "CT", "image": "images/a/x.png", "more_images": ["images/a/x.png"],
            "document": "documents/a/x.png.json", "mask": null}]}"#;
        let (member, file) = project(series).unwrap().remove(0);
        assert_eq!((member.parts, file), (vec![7, 7], b"picturepicture".into()));
        assert!(project(r#"{"version": 3}"#).unwrap_err().to_string().contains("newer release"));
    }

    #[test]
    fn a_project_comes_back_with_its_names_images_and_documents() {
        let mut project = ProjectWriter::new(Vec::new());
        for (path, images) in [("x.jpg", vec![&b"first"[..]]), ("2/x.jpg", vec![b"sec", b"ond"])] {
            let case = Named { name: "x.jpg".into(), input: Input { key: String::new(), parts: Vec::new() } };
            project.add(&Outlined { case, document: path.into() }, path, images, &[]).unwrap();
        }
        let mut zip = project.finish().unwrap();
        let member = |document: &str, parts| Member {
            name: "x.jpg".into(),
            parts,
            document: Some(document.into()),
            fault: None,
        };
        assert_eq!(
            unpacked(&zip).unwrap(),
            [(member("x.jpg", vec![]), b"first".into()), (member("2/x.jpg", vec![3, 3]), b"second".into())]
        );

        let start = zip.windows(5).position(|bytes| bytes == b"first").unwrap();
        zip[start] = b'F';
        let faults: Vec<_> = unpacked(&zip).unwrap().into_iter().map(|(member, _)| member.fault.is_some()).collect();
        assert_eq!(faults, [true, false], "a damaged member spoils only itself");
        assert!(unpacked(&zip[..zip.len() / 2]).unwrap_err().to_string().contains("damaged or incomplete"));
    }
}
