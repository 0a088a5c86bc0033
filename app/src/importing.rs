//! Reading mask files onto their cases.

use leptos::prelude::*;
use limn_editor::LabelStyle;
use limn_imaging::Runs;
use limn_protocol::files::{ImportedLabel, MaskSource, Masks, Request, Segment};
use limn_protocol::pictures::Wanted;
use wasm_bindgen::JsValue;
use web_sys::Blob;

use crate::app::{App, Sheet};
use crate::case::{Case, Record};
use crate::outlining::Intent;
use crate::pictures::THUMBNAIL;

/// Segments that overlap, of which the user is to choose some that do not.
#[derive(Clone, PartialEq)]
pub struct Choice {
    pub case: Case,
    pub segments: Vec<Segment>,
}

impl App {
    /// They are read when the case is next outlined, so that a folder of masks holds nothing up.
    pub fn give_masks(self, case: Case, files: Vec<(MaskSource, Blob)>) {
        if files.is_empty() {
            return;
        }
        case.work.update_value(|work| (work.mask_files, work.queued) = (files, true));
        if untrack(|| self.shown()) == Some(case) {
            self.outline(case, Intent::Opened);
        }
        self.survey();
    }

    /// Reads the mask files that wait on a case, or the `chosen` segments of them. Says whether that changed it.
    pub async fn read_mask_files(self, case: Case, chosen: Option<Vec<usize>>) -> bool {
        let files = std::mem::take(&mut case.work.write_value().mask_files);
        let names = files.iter().map(|(source, _)| source.name.as_str()).collect::<Vec<_>>().join(", ");
        !files.is_empty()
            && self.import(case, files, chosen).await.unwrap_or_else(|cause| {
                self.notify(format!("{names} could not be laid on {}: {cause}.", case.name()));
                false
            })
    }

    async fn import(
        self,
        case: Case,
        mut files: Vec<(MaskSource, Blob)>,
        chosen: Option<Vec<usize>>,
    ) -> Result<bool, String> {
        let frame = case.peek(|editor| editor.cursor()[2]).unwrap_or(0);
        let (sources, blobs): (Vec<MaskSource>, Vec<Blob>) = files.iter().cloned().unzip();
        let request = Request::ReadMasks { case: case.named(), frame, files: sources, chosen };
        let (frames, labels) =
            match self.files().ask_with::<_, JsValue>(&request, &[vec![case.file()], blobs].concat()).await?.0 {
                Masks::Read { frames, labels } => (frames.iter().map(Runs::to_mask).collect::<Vec<_>>(), labels),
                Masks::Picture(place) => {
                    let (MaskSource { name, .. }, file) = files.remove(place);
                    self.notify(format!("{name} is not a mask, so it is listed as a case of its own."));
                    let order = case.record.read_untracked().order;
                    self.add(vec![(Record::new(name, Vec::new(), order, self.task.get_untracked()), file)], None);
                    case.work.write_value().mask_files = files;
                    return Ok(Box::pin(self.read_mask_files(case, None)).await);
                }
                Masks::Overlapping(segments) => {
                    // The question waits until the case is opened.
                    case.work.update_value(|work| (work.mask_files, work.primed) = (files, None));
                    if self.current.get_untracked() == Some(case) {
                        self.choice.set(Some(Choice { case, segments }));
                        self.sheet.set(Some(Sheet::Segments));
                    }
                    return Ok(false);
                }
            };
        let style = |ImportedLabel { value, name, colour }| {
            let plain = LabelStyle::new(value);
            LabelStyle {
                name: name.filter(|name| !name.trim().is_empty()).unwrap_or(plain.name),
                colour: colour.unwrap_or(plain.colour),
                ..plain
            }
        };
        let labels: Vec<LabelStyle> = labels.into_iter().map(style).collect();
        let about = match case.peek(|_| ()) {
            None => Some(self.decode_opening(case, Wanted::Reduced { area: None, size: THUMBNAIL }, None).await?.1),
            Some(()) => None,
        };
        if case.record.read_untracked().status.is_work() {
            self.notify(format!("{} already had a mask, which was kept. The new one is its reference.", case.name()));
        }
        if let (None, Some(about)) = (self.edit_case(case, |editor| editor.import(frames.clone(), &labels)), about) {
            let document = case.record.read_untracked().document(&about)?;
            case.record.write().hold(&document.with_reference(frames, &labels));
            self.note_thumbnail(case, about.thumbnail);
            self.save_soon(case);
        }
        Ok(true)
    }

    /// With no segments, the files are passed over.
    pub async fn choose_segments(self, chosen: Vec<usize>) {
        let Some(Choice { case, .. }) = self.choice.write().take() else { return };
        self.sheet.set(None);
        if chosen.is_empty() {
            case.work.write_value().mask_files.clear();
        }
        self.read_mask_files(case, Some(chosen)).await;
    }
}
