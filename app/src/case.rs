use leptos::prelude::*;
use limn_editor::{Document, Editor, Source, Status};
use limn_imaging::{Finding, Rect, Size, Window};
use limn_protocol::engine::Subject;
use limn_protocol::files::{MaskSource, Named};
use limn_protocol::pictures::{About, Input, Shot};
use serde::{Deserialize, Serialize};
use web_sys::Blob;

use crate::browser::fresh_name;

/// One image, loop or volume in the worklist. A handle: copies refer to the same case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Case {
    pub record: RwSignal<Record>,
    /// Only the last few cases that were opened have one, so that memory does not grow with the worklist.
    pub editor: RwSignal<Option<Editor>, LocalStorage>,
    pub activity: RwSignal<Activity>,
    /// `None` for the file's own.
    pub window: RwSignal<Option<Window>>,
    pub work: StoredValue<Work, LocalStorage>,
}

/// What is stored of a case, beside its file. `docs/storage.md` describes it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub key: String,
    /// The file's name, with its folder if it came in one.
    pub name: String,
    /// For a series, the lengths of the files that its one stored file joins.
    #[serde(default)]
    pub parts: Vec<u64>,
    /// Cases are listed in this order.
    pub order: (u64, usize),
    /// Changes with every save, so that a tab can tell that another has saved since.
    pub stamp: String,
    /// `None` leaves it to the model.
    pub task: Option<String>,
    pub thumbnail: Option<String>,
    pub document: Option<String>,
    /// These three repeat the document, so that a list need not parse it.
    pub status: Status,
    pub source: Option<Source>,
    #[serde(default)]
    worked_on: bool,
}

#[derive(Clone, PartialEq)]
pub enum Activity {
    Idle,
    Outlining,
    /// The model cannot tell the task, or does not know the chosen one.
    NeedsTask,
    /// The model's outline came after the user had begun to draw.
    Overtaken,
    Stopped,
    Failed(String),
}

/// What is being done about a case. No view depends on it.
pub struct Work {
    pub file: Blob,
    /// Counts requests for an outline; only the latest may deliver.
    pub ticket: u64,
    /// Whether the latest was the user's own.
    pub is_asked: bool,
    /// Whether the background has yet to visit the case.
    pub queued: bool,
    /// Whether another model or task was chosen since it was outlined. If not, another model's outline is left alone.
    pub outdated: bool,
    /// Until the photo worker has said that it is not.
    pub is_photograph: bool,
    /// Mask files that are still to be read onto the case.
    pub mask_files: Vec<(MaskSource, Blob)>,
    pub primed: Option<Primed>,
    pub answering: bool,
    /// Whether the editor is ahead of the record.
    pub unrecorded: bool,
    /// Whether the record is ahead of the browser's storage.
    pub unsaved: bool,
    pub unexported: bool,
    pub removed: bool,
}

/// What a click needs.
#[derive(Clone)]
pub struct Primed {
    pub subject: Subject,
    /// What the subject's image shows.
    pub sight: (Shot, Rect),
    /// The size of the model's logits.
    pub grid: Size,
}

impl Record {
    pub fn new(name: String, parts: Vec<u64>, order: (u64, usize), task: Option<String>) -> Self {
        Self {
            key: fresh_name(),
            name,
            parts,
            order,
            stamp: String::new(),
            task,
            thumbnail: None,
            document: None,
            status: Status::New,
            source: None,
            worked_on: false,
        }
    }

    pub fn hold(&mut self, document: &Document) {
        self.document = Some(document.to_json());
        self.summarise(document);
    }

    pub fn summarise(&mut self, document: &Document) {
        (self.status, self.source, self.worked_on) =
            (document.status(), document.source().cloned(), document.holds_work());
    }

    /// Whether a person would have to do something again if the case were lost.
    pub fn holds_work(&self) -> bool {
        self.worked_on || self.status.is_work()
    }

    pub fn stored_document(&self) -> Result<Option<Document>, String> {
        self.document.as_deref().map(Document::from_json).transpose().map_err(|error| error.to_string())
    }

    /// The stored document or a new one, open at the case's opening slice.
    pub fn document(&self, About { layout, scan_area, .. }: &About) -> Result<Document, String> {
        match self.stored_document()? {
            None => Ok(Document::new(layout, *scan_area)),
            Some(document) if document.fits(layout) => Ok(document.at(layout.opening())),
            Some(document) => Err(format!(
                "its mask is {}×{}, but the image is {}×{}",
                document.mask().size(),
                document.frames().len(),
                layout.size,
                layout.frames
            )),
        }
    }

    /// Whether nobody has looked at an outline that the model is unsure of, or could not make.
    pub fn is_doubtful(&self) -> bool {
        let unsure =
            |source: &Source| matches!(source.finding, Finding::Outlined { doubtful: true, .. } | Finding::Unsupported);
        self.status == Status::Suggested && self.source.as_ref().is_some_and(unsure)
    }

    /// From 0 to 1: how safely a reviewer could leave the case for last.
    pub fn assurance(&self) -> f32 {
        match (self.status, self.source.as_ref().map(|source| source.finding)) {
            (status, _) if status.is_work() => 1.0,
            (_, Some(Finding::Outlined { confidence, .. })) => confidence,
            (_, Some(Finding::Unsupported)) => 0.0,
            (_, Some(Finding::NothingFound) | None) => 0.99,
        }
    }
}

impl Case {
    pub fn new(record: Record, file: Blob) -> Self {
        let work = Work {
            file,
            ticket: 0,
            is_asked: false,
            queued: record.status == Status::New || record.thumbnail.is_none(),
            outdated: false,
            is_photograph: record.parts.is_empty(),
            mask_files: Vec::new(),
            primed: None,
            answering: false,
            unrecorded: false,
            unsaved: false,
            unexported: record.holds_work(),
            removed: false,
        };
        Self {
            record: RwSignal::new(record),
            editor: RwSignal::new_local(None),
            activity: RwSignal::new(Activity::Idle),
            window: RwSignal::new(None),
            work: StoredValue::new_local(work),
        }
    }

    pub fn key(self) -> String {
        self.record.read_untracked().key.clone()
    }

    pub fn name(self) -> String {
        self.record.read_untracked().name.clone()
    }

    pub fn input(self) -> Input {
        Input { key: self.key(), parts: self.record.read_untracked().parts.clone() }
    }

    pub fn named(self) -> Named {
        Named { name: self.name(), input: self.input() }
    }

    pub fn file(self) -> Blob {
        self.work.read_value().file.clone()
    }

    /// Reads the editor, if there is one, without following its changes.
    pub fn peek<T>(self, read: impl FnOnce(&Editor) -> T) -> Option<T> {
        self.editor.read_untracked().as_ref().map(read)
    }

    /// The record, brought up to date with the editor.
    pub fn recorded(self) -> Record {
        if std::mem::take(&mut self.work.write_value().unrecorded) {
            self.peek(|editor| self.record.write().document = Some(editor.to_json()));
        }
        self.record.get_untracked()
    }
}
