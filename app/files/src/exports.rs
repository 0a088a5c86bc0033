//! Turns the page's cases into exports: one file where that is all there is, and otherwise a zip.

use std::io::{self, Write};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use limn_editor::{Document, Status};
use limn_formats::Origin;
use limn_formats::export::{self, Entry, Export, Outline, Ruler, Sink, Stamp, Zip, distinct_paths};
use limn_imaging::{Image, Layout, Rect};
use limn_protocol::files::{Exported, Format, Outlined};
use limn_protocol::pictures::Shot;
use wasm_bindgen::JsCast;
use web_sys::{Blob, WorkerGlobalScope};

use crate::archive::ProjectWriter;
use crate::blobs::{self, BlobReader, BlobWriter};
use crate::cases;

pub async fn write(format: Format, cases: &[Outlined], files: &[Blob]) -> Result<(Exported, Blob)> {
    let (kind, stem) = match format {
        Format::Masks | Format::Project => (export::Format::Mask, "masks"),
        Format::Overlay => (export::Format::Overlay, "overlays"),
        Format::Measurements => (export::Format::Measurements, "measurements"),
        Format::Lesions => (export::Format::Lesions, "lesions"),
        Format::Report => (export::Format::Report, "reports"),
        Format::Coco => (export::Format::Coco, "coco"),
        Format::LabelMe => (export::Format::LabelMe, "labelme"),
        Format::Yolo => (export::Format::Yolo, "yolo"),
        Format::DataSet => (export::Format::DataSet, "data-set"),
        Format::Nifti => (export::Format::Nifti, "nifti"),
        Format::DicomSeg => (export::Format::DicomSeg, "dicom-seg"),
    };
    let export = Export::new(&[kind], stamp()?);
    let paths = distinct_paths(cases.iter().map(|outlined| outlined.case.name.as_str()));
    let each = cases.iter().zip(files).zip(&paths);
    if format == Format::Project {
        let mut project = ProjectWriter::new(BlobWriter::default());
        for ((outlined, file), path) in each {
            let mut masks = Vec::new();
            let mut collect = |path: &str, bytes: &[u8]| {
                masks.push((path.to_owned(), bytes.to_vec()));
                io::Result::Ok(())
            };
            // A file that no longer opens must not stop its document from being saved.
            drop(add(&export, outlined, file, path, &mut collect).await);
            let parts = blobs::split(file, &outlined.case.input.parts)?;
            project.add(outlined, path, parts.iter().map(BlobReader::buffered).collect(), &masks)?;
        }
        return Ok((Exported { name: "project.limn".into(), remarks: Vec::new() }, project.finish()?.finish()?));
    }

    let (mut download, mut entries, mut remarks) = (Download::default(), Vec::new(), Vec::new());
    let mut sink = |path: &str, bytes: &[u8]| download.put(path, bytes);
    for ((outlined, file), path) in each {
        let name = &outlined.case.name;
        match add(&export, outlined, file, path, &mut sink).await {
            Ok(entry) => {
                remarks.extend(entry.remarks.iter().map(|remark| format!("{name}: {remark}")));
                entries.push(entry);
            }
            Err(cause) => remarks.push(format!("{name} is not in the export, or not whole: {cause:#}")),
        }
    }
    export.finish(entries, &mut sink)?;
    ensure!(
        !matches!(download, Download::Empty),
        "{}",
        remarks.first().map_or("there was nothing to write", String::as_str)
    );
    let (name, file) = download.finish(stem)?;
    Ok((Exported { name, remarks }, file))
}

async fn add(export: &Export, outlined: &Outlined, file: &Blob, path: &str, sink: &mut dyn Sink) -> Result<Entry> {
    let (document, input) = (Document::from_json(&outlined.document)?, &outlined.case.input);
    // Most exports never look at the pixels.
    let (mut source, (layout, origin)) = (None, cases::describe(input, file).await?);
    ensure!(document.fits(&layout), "its mask does not fit it");
    let case = describe(&outlined.case.name, path, &document, layout, origin);
    let frame = async |index: u32| -> Result<Image> {
        if source.is_none() {
            source = cases::open(input, file).await?;
        }
        let shot = Shot { slice: case.layout.frame(index), window: None };
        Ok(Rc::unwrap_or_clone(source.as_mut().context("it did not open")?.image(shot).await?))
    };
    Ok(export.case(&case, frame, sink).await?)
}

fn describe(name: &str, path: &str, document: &Document, layout: Layout, origin: Origin) -> export::Case {
    let (source, status) = (document.source(), document.status());
    let outline = |(index, is_outlined): (u32, bool)| {
        is_outlined.then(|| Outline {
            mask: document.frames()[index as usize].clone(),
            finding: document.finding(layout.frame(index)),
            // With neither a model nor a file behind it, a mask is a person's even if they only accepted it.
            edited: document.is_edited(index) || source.is_none() && document.reference().is_none(),
            accepted: status == Status::Accepted,
        })
    };
    let label = |label: &limn_editor::LabelStyle| export::LabelStyle {
        value: label.value,
        name: label.name.clone(),
        colour: label.colour,
    };
    export::Case {
        name: name.into(),
        path: path.into(),
        calibration: document.calibration(&layout),
        origin,
        scan_area: Some(document.scan_area()).filter(|&area| area != Rect::whole(layout.size)),
        labels: document.labels().iter().map(label).collect(),
        frames: (0..).zip(document.outlined_frames()).map(outline).collect(),
        task: source.map(|source| source.task.clone()),
        model: source.map(|source| source.model.clone()),
        rulers: document.all_rulers(&layout).into_iter().map(|(slice, ends)| Ruler { slice, ends }).collect(),
        layout,
    }
}

fn stamp() -> Result<Stamp> {
    let (mut random, scope) = ([0; 16], js_sys::global().unchecked_into::<WorkerGlobalScope>());
    scope.crypto().and_then(|crypto| crypto.get_random_values_with_u8_array(&mut random)).map_err(blobs::explain)?;
    Ok(Stamp { unix_seconds: (js_sys::Date::now() / 1000.0) as i64, random })
}

#[derive(Default)]
enum Download {
    #[default]
    Empty,
    One(String, Vec<u8>),
    Many(Box<Zip<BlobWriter>>),
}

impl Download {
    fn put(&mut self, path: &str, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::Empty => *self = Self::One(path.into(), bytes.into()),
            Self::One(first, held) => {
                let mut zip = Zip::new(BlobWriter::default());
                zip.add(first, held)?;
                zip.add(path, bytes)?;
                *self = Self::Many(Box::new(zip));
            }
            Self::Many(zip) => zip.add(path, bytes)?,
        }
        Ok(())
    }

    fn finish(self, stem: &str) -> Result<(String, Blob)> {
        let mut output = BlobWriter::default();
        Ok(match self {
            Self::Many(zip) => (format!("{stem}.zip"), zip.finish()?.finish()?),
            Self::One(path, bytes) => {
                output.write_all(&bytes)?;
                (path.rsplit('/').next().unwrap_or_default().into(), output.finish()?)
            }
            Self::Empty => (stem.into(), output.finish()?),
        })
    }
}
