//! Zips of images to open, zips of masks, and project files. `docs/storage.md` describes the last.

use std::collections::HashSet;
use std::io::{self, Read, Seek, Write};

use anyhow::{Context, Result, ensure};
use limn_editor::Document;
use limn_formats::{encode_mask, mask_file_name};
use limn_protocol::files::{Member, Outlined};
use serde::{Deserialize, Serialize};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const VERSION: u32 = 1;
const MANIFEST: &str = "limn-project.json";
/// No image that Limn opens is larger, so a member that unpacks to more is not worth the disk.
const LARGEST_MEMBER: u64 = 1 << 30;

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
    document: String,
    mask: String,
}

pub fn mask_png(case: &Outlined) -> Result<Vec<u8>> {
    let document = Document::from_json(&case.document).with_context(|| case.name.clone())?;
    Ok(encode_mask(document.mask(), document.labels().len()))
}

pub fn write_masks(cases: &[Outlined], output: impl Write) -> Result<()> {
    let mut zip = ZipWriter::new_stream(output);
    for (case, path) in cases.iter().zip(distinct_paths(cases)) {
        zip.start_file(mask_path(&path), compressed(true))?;
        zip.write_all(&mask_png(case)?)?;
    }
    zip.finish()?;
    Ok(())
}

pub fn write_project(cases: &[Outlined], images: impl Iterator<Item = impl Read>, output: impl Write) -> Result<()> {
    let (mut zip, mut listing) = (ZipWriter::new_stream(output), Vec::new());
    for ((case, path), mut image) in cases.iter().zip(distinct_paths(cases)).zip(images) {
        let listed = Listed {
            name: case.name.clone(),
            image: format!("images/{path}"),
            document: format!("documents/{path}.json"),
            mask: format!("masks/{}", mask_path(&path)),
        };
        zip.start_file(&listed.image, compressed(false))?;
        io::copy(&mut image, &mut zip).with_context(|| case.name.clone())?;
        zip.start_file(&listed.document, compressed(true))?;
        zip.write_all(case.document.as_bytes())?;
        zip.start_file(&listed.mask, compressed(true))?;
        zip.write_all(&mask_png(case)?)?;
        listing.push(listed);
    }
    zip.start_file(MANIFEST, compressed(true))?;
    serde_json::to_writer_pretty(&mut zip, &Manifest { version: VERSION, cases: serde_json::to_value(listing)? })?;
    zip.finish()?;
    Ok(())
}

/// A project's cases, or else every file of a zip. A member that cannot be read does not stop the rest.
pub fn unpack<W: Write + Default>(input: impl Read + Seek) -> Result<Vec<(Member, W)>> {
    let mut zip = ZipArchive::new(input).context("the archive is damaged or incomplete")?;
    let mut wanted = Vec::new();
    if zip.index_for_name(MANIFEST).is_some() {
        let damaged = "the project's list of cases is damaged";
        let manifest: Manifest = serde_json::from_slice(&extract::<Vec<u8>>(&mut zip, MANIFEST)?).context(damaged)?;
        ensure!(manifest.version <= VERSION, "it was saved by a newer release of Limn (format {})", manifest.version);
        let listing: Vec<Listed> = serde_json::from_value(manifest.cases).context(damaged)?;
        wanted.extend(listing.into_iter().map(|listed| (listed.name, listed.image, Some(listed.document))));
    } else {
        for path in zip.file_names() {
            let path = path?.into_owned();
            if !path.ends_with('/') && !limn_protocol::files::is_clutter(&path) {
                wanted.push((path.clone(), path, None));
            }
        }
        wanted.sort();
    }
    ensure!(!wanted.is_empty(), "the archive holds no files");

    let mut read = |image: &str, document: Option<String>| -> Result<(W, Option<String>)> {
        let document = document.map(|path| anyhow::Ok(String::from_utf8(extract(&mut zip, &path)?)?)).transpose()?;
        Ok((extract(&mut zip, image)?, document))
    };
    let unpacked = wanted.into_iter().map(|(name, image, document)| match read(&image, document) {
        Ok((file, document)) => (Member { name, document, fault: None }, file),
        Err(error) => (Member { name, document: None, fault: Some(format!("{error:#}")) }, W::default()),
    });
    Ok(unpacked.collect())
}

fn extract<W: Write + Default>(zip: &mut ZipArchive<impl Read + Seek>, path: &str) -> Result<W> {
    let mut output = W::default();
    let member = zip.by_name(path).context("it could not be unpacked")?;
    let copied = io::copy(&mut member.take(LARGEST_MEMBER), &mut output).context("it is damaged")?;
    ensure!(copied < LARGEST_MEMBER, "it unpacks to more than a gigabyte");
    output.flush()?;
    Ok(output)
}

fn compressed(deflate: bool) -> SimpleFileOptions {
    let method = if deflate { CompressionMethod::Deflated } else { CompressionMethod::Stored };
    SimpleFileOptions::default().compression_method(method)
}

/// The mask's name, in the same folder as its image.
fn mask_path(image: &str) -> String {
    let (folder, name) = image.split_at(image.rfind('/').map_or(0, |slash| slash + 1));
    format!("{folder}{}", mask_file_name(name))
}

/// A path for each case that stays inside the archive, and whose mask is no other's on any file system.
fn distinct_paths(cases: &[Outlined]) -> Vec<String> {
    let mut taken = HashSet::new();
    let distinct = |case: &Outlined| {
        let parts = case.name.split(['/', '\\']).filter(|part| !part.trim_matches('.').is_empty());
        let path = parts.collect::<Vec<_>>().join("/").replace(':', "_");
        let path = if path.is_empty() { "image".into() } else { path };
        let copies = (2..).map(|copy| format!("{copy}/{path}"));
        let free = |path: &String| taken.insert(mask_path(path).to_lowercase());
        [path.clone()].into_iter().chain(copies).find(free).expect("there is no end of numbers")
    };
    cases.iter().map(distinct).collect()
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use limn_imaging::Size;

    use super::*;

    fn cases(names: &[&str]) -> Vec<Outlined> {
        let document = |width| Document::new(Size::new(width, 3)).to_json();
        names.iter().zip(1..).map(|(&name, width)| Outlined { name: name.into(), document: document(width) }).collect()
    }

    fn unpacked(bytes: &[u8]) -> Result<Vec<(Member, Vec<u8>)>> {
        unpack(Cursor::new(bytes))
    }

    #[test]
    fn every_case_gets_a_mask_of_its_own_inside_the_archive() {
        let mut zip = Vec::new();
        write_masks(&cases(&["a/x.jpg", "b/x.jpg", "x.jpg", "X.png", "../../y.jpg", "C:\\z.jpg"]), &mut zip).unwrap();
        let names: Vec<_> = unpacked(&zip).unwrap().into_iter().map(|(member, _)| member.name).collect();
        assert_eq!(
            names,
            ["2/X_mask.png", "C_/z_mask.png", "a/x_mask.png", "b/x_mask.png", "x_mask.png", "y_mask.png"]
        );
    }

    #[test]
    fn a_project_of_version_1_opens_and_a_newer_one_is_refused() {
        // As the first release wrote it. Every later release must open it.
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
        let member = Member { name: "a/x.png".into(), document: Some("document".into()), fault: None };
        assert_eq!(project(manifest).unwrap(), [(member, b"picture".into())]);
        assert!(project(r#"{"version": 2}"#).unwrap_err().to_string().contains("newer release"));
    }

    #[test]
    fn a_project_comes_back_with_its_names_images_and_documents() {
        let (cases, mut zip) = (cases(&["x.jpg", "x.jpg"]), Vec::new());
        write_project(&cases, [&b"first"[..], b"second"].into_iter(), &mut zip).unwrap();
        let member =
            |case: &Outlined| Member { name: "x.jpg".into(), document: Some(case.document.clone()), fault: None };
        assert_eq!(
            unpacked(&zip).unwrap(),
            [(member(&cases[0]), b"first".into()), (member(&cases[1]), b"second".into())]
        );

        let start = zip.windows(5).position(|bytes| bytes == b"first").unwrap();
        zip[start] = b'F';
        let faults: Vec<_> = unpacked(&zip).unwrap().into_iter().map(|(member, _)| member.fault.is_some()).collect();
        assert_eq!(faults, [true, false], "a damaged member spoils only itself");
        assert!(unpacked(&zip[..zip.len() / 2]).unwrap_err().to_string().contains("damaged or incomplete"));
    }
}
