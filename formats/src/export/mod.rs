//! Writes cases in the forms that other tools read. Nothing of a source's metadata reaches any form but DICOM SEG.

mod case;
mod coco;
mod data_set;
mod figures;
mod format;
mod labelme;
mod overlay;
mod paths;
mod polygons;
mod report;
mod segmentation;
mod sink;
mod stamp;
mod tables;
mod yolo;

use std::fmt::Display;
use std::io;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;

use limn_imaging::{Image, Mask};

pub use self::case::{Case, LabelStyle, Outline, Ruler};
use self::figures::Figures;
pub use self::format::Format;
pub use self::paths::{distinct_paths, mask_files};
pub use self::sink::{Sink, Zip};
pub use self::stamp::Stamp;
pub use self::tables::cell;
use crate::{encode_image, encode_mask, nifti};

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("frame {} could not be read: {cause}", frame + 1)]
    Frame { frame: u32, cause: String },
    #[error("its masks are not the size of its frames")]
    Mismatch,
    #[error(transparent)]
    Write(#[from] io::Error),
}

/// One export of any number of cases, which may be written from several threads.
pub struct Export {
    formats: Vec<Format>,
    stamp: Stamp,
    uids_made: AtomicU32,
    /// COCO's categories and YOLO's classes: the labels of all cases, told apart by name.
    categories: Mutex<Vec<LabelStyle>>,
    ids: data_set::Ids,
}

/// What a case adds to the files that cover all cases.
#[derive(Default)]
pub struct Entry {
    /// What was left out, and why. Each reads on from the case's name.
    pub remarks: Vec<String>,
    masks: Vec<tables::Row>,
    lesions: Vec<tables::Row>,
    coco: Vec<coco::Picture>,
    index: Vec<tables::Row>,
}

impl Export {
    pub fn new(formats: &[Format], stamp: Stamp) -> Self {
        let (uids_made, categories, ids) = Default::default();
        Self { formats: formats.into(), stamp, uids_made, categories, ids }
    }

    fn wants(&self, format: Format) -> bool {
        self.formats.contains(&format)
    }

    /// Writes a case's own files. `frames` gives a stored frame as it is shown, and is called only if a format needs it.
    pub async fn case<E: Display>(
        &self,
        case: &Case,
        mut frames: impl AsyncFnMut(u32) -> Result<Image, E>,
        sink: &mut dyn Sink,
    ) -> Result<Entry, ExportError> {
        let is_sized = |outline: &Outline| outline.mask.size() == case.layout.size;
        if case.frames.len() != case.layout.frames as usize || !case.frames.iter().flatten().all(is_sized) {
            return Err(ExportError::Mismatch);
        }
        let mut entry = Entry::default();
        let figures = Figures::of(case);
        if self.wants(Format::Measurements) {
            entry.masks = tables::mask_rows(case, &figures);
        }
        if self.wants(Format::Lesions) {
            entry.lesions = tables::lesion_rows(case, &figures);
        }
        let Some(key_frame) = case.key_frame() else {
            entry.remarks.push("it has not been outlined".into());
            return Ok(entry);
        };
        self.masks(&figures, key_frame, &mut entry, sink)?;

        let is_for_training =
            [Format::Coco, Format::LabelMe, Format::Yolo, Format::DataSet].iter().any(|format| self.wants(*format));
        if is_for_training && !case.outlines().any(|(_, outline)| outline.is_judgement()) {
            entry.remarks.push("it is of no supported kind, so it is left out of the training formats".into());
        }
        for (frame, outline) in case.outlines() {
            let for_overlay = self.wants(Format::Overlay) && (frame == key_frame || !outline.mask.is_empty());
            let for_training = is_for_training && outline.is_judgement();
            let for_report = self.wants(Format::Report) && frame == key_frame;
            if !for_overlay && !for_training && !for_report {
                continue;
            }
            let image = frames(frame).await.map_err(|cause| ExportError::Frame { frame, cause: cause.to_string() })?;
            if image.size() != case.layout.size {
                return Err(ExportError::Mismatch);
            }
            if for_overlay {
                let picture = overlay::draw(case, frame, &image, &outline.mask);
                sink.add(&format!("{}_overlay.png", case.frame_stem(frame)), &encode_image(&picture))?;
            }
            if for_report {
                let page = report::page(case, &figures, frame, &image, self.stamp);
                sink.add(&format!("{}_report.html", case.stem()), page.as_bytes())?;
            }
            if for_training {
                self.example(&figures, frame, outline, &image, &mut entry, sink)?;
            }
        }
        Ok(entry)
    }

    /// The forms that need no pixels of the image.
    fn masks(&self, figures: &Figures, key_frame: u32, entry: &mut Entry, sink: &mut dyn Sink) -> io::Result<()> {
        let case = figures.case;
        if self.wants(Format::Mask) && !case.layout.is_volume() {
            for (frame, outline) in case.outlines() {
                sink.add(&case.mask_path(frame), &encode_mask(&outline.mask, case.labels.len()))?;
            }
        }
        if self.wants(Format::Nifti) || self.wants(Format::Mask) && case.layout.is_volume() {
            let empty = Mask::empty(case.layout.size);
            let masks = case.frames.iter().map(|frame| frame.as_ref().map_or(&empty, |outline| &outline.mask));
            let geometry = nifti::Geometry::of(&case.origin, figures.scale(key_frame));
            if case.origin.placement.as_ref().is_some_and(|placement| placement.even_step().is_none()) {
                entry.remarks.push("its slices are unevenly spaced, so its NIfTI mask has no position".into());
            }
            match nifti::write(case.layout.extent(), &geometry, masks) {
                Some(file) => sink.add(&paths::volume_mask(case.stem()), &file)?,
                None => entry.remarks.push("it is too wide or tall for NIfTI".into()),
            }
        }
        if self.wants(Format::DicomSeg) {
            match segmentation::write(case, self.stamp, &self.uids_made) {
                Ok(file) => sink.add(&paths::segmentation(case.stem()), &file)?,
                Err(reason) => entry.remarks.push(format!("it gets no DICOM SEG, since {reason}")),
            }
        }
        Ok(())
    }

    /// A frame and its outline, in the forms that models are trained from.
    fn example(
        &self,
        figures: &Figures,
        frame: u32,
        outline: &Outline,
        image: &Image,
        entry: &mut Entry,
        sink: &mut dyn Sink,
    ) -> io::Result<()> {
        let case = figures.case;
        let (stem, png) = (case.frame_stem(frame), std::cell::LazyCell::new(|| encode_image(image)));
        let parts = polygons::parts(&outline.mask, &case.labels, &self.categories(&case.labels));
        if self.wants(Format::Coco) {
            sink.add(&format!("coco/{stem}.png"), &png)?;
            entry.coco.push(coco::Picture::new(format!("{stem}.png"), image.size(), &parts));
        }
        if self.wants(Format::LabelMe) {
            sink.add(&format!("labelme/{stem}.png"), &png)?;
            sink.add(&format!("labelme/{stem}.json"), &labelme::document(&stem, image.size(), &parts))?;
        }
        if self.wants(Format::Yolo) {
            sink.add(&format!("yolo/images/{stem}.png"), &png)?;
            sink.add(&format!("yolo/labels/{stem}.txt"), yolo::lines(image.size(), &parts).as_bytes())?;
        }
        if self.wants(Format::DataSet) {
            entry.index.push(data_set::add(figures, frame, outline, image, &self.ids, sink)?);
        }
        Ok(())
    }

    /// Each label's place among the categories, which it joins if it is new.
    fn categories(&self, labels: &[LabelStyle]) -> Vec<usize> {
        let mut known = self.categories.lock().expect("nothing panics while it is held");
        let place = |label: &LabelStyle| {
            known.iter().position(|category| category.name == label.name).unwrap_or_else(|| {
                known.push(label.clone());
                known.len() - 1
            })
        };
        labels.iter().map(place).collect()
    }

    /// Writes the files that cover all cases, in the order of `entries`.
    pub fn finish(self, entries: Vec<Entry>, sink: &mut dyn Sink) -> Result<(), ExportError> {
        let categories = std::mem::take(&mut *self.categories.lock().expect("nothing panics while it is held"));
        let rows = |part: fn(&Entry) -> &Vec<tables::Row>| entries.iter().flat_map(part);
        for format in Format::ALL.into_iter().filter(|format| self.wants(*format)) {
            let (path, bytes) = match format {
                Format::Measurements => {
                    ("measurements.csv", tables::write(&tables::mask_columns(), rows(|it| &it.masks)))
                }
                Format::Lesions => ("lesions.csv", tables::write(&tables::lesion_columns(), rows(|it| &it.lesions))),
                Format::DataSet => (data_set::INDEX, tables::write(&data_set::COLUMNS, rows(|it| &it.index))),
                Format::Coco => {
                    ("coco/annotations.json", coco::document(entries.iter().flat_map(|it| &it.coco), &categories))
                }
                Format::Yolo => ("yolo/data.yaml", yolo::description(&categories).into_bytes()),
                _ => continue,
            };
            sink.add(path, &bytes)?;
        }
        Ok(())
    }
}
