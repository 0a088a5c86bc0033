use leptos::prelude::*;
use limn_editor::{Document, Editor, Source, Status};
use limn_imaging::{Finding, Size};
use limn_protocol::engine::Subject;
use serde::{Deserialize, Serialize};
use web_sys::Blob;

use crate::browser::fresh_name;

/// One image in the worklist. A handle: copies refer to the same case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Case {
    pub record: RwSignal<Record>,
    /// Only the last few cases that were opened have one, so that memory does not grow with the worklist.
    pub editor: RwSignal<Option<Editor>, LocalStorage>,
    pub activity: RwSignal<Activity>,
    pub work: StoredValue<Work, LocalStorage>,
}

/// What is stored of a case, beside its file. `docs/storage.md` describes it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub key: String,
    /// The file's name, with its folder if it came in one.
    pub name: String,
    /// Cases are listed in this order.
    pub order: (u64, usize),
    /// Changes with every save, so that a tab can tell that another has saved since.
    pub stamp: String,
    /// `None` leaves it to the model.
    pub task: Option<String>,
    pub thumbnail: Option<String>,
    pub document: Option<String>,
    /// These two repeat the document, so that a list need not parse it.
    pub status: Status,
    pub source: Option<Source>,
}

#[derive(Clone, PartialEq)]
pub enum Activity {
    Idle,
    Outlining,
    /// The model cannot tell the task, or does not know the chosen one.
    NeedsTask,
    /// The model's outline came after the user had begun to draw.
    Overtaken,
    Failed(String),
}

/// What is being done about a case. No view depends on it.
pub struct Work {
    pub file: Blob,
    /// Counts requests for an outline; only the latest may deliver.
    pub ticket: u64,
    /// Whether the background has yet to visit the case.
    pub queued: bool,
    /// What a click needs: the model's input, and the size of its logits.
    pub primed: Option<(Subject, Size)>,
    pub answering: bool,
    /// Whether the editor is ahead of the record.
    pub unrecorded: bool,
    /// Whether the record is ahead of the browser's storage.
    pub unsaved: bool,
    pub unexported: bool,
    pub removed: bool,
}

impl Record {
    pub fn new(name: String, order: (u64, usize), task: Option<String>) -> Self {
        let (key, stamp) = (fresh_name(), String::new());
        Self { key, name, order, stamp, task, thumbnail: None, document: None, status: Status::New, source: None }
    }

    pub fn hold(&mut self, document: &Document) {
        (self.document, self.status, self.source) =
            (Some(document.to_json()), document.status(), document.source().cloned());
    }

    /// The stored document, or a new one, for an image of the given size.
    pub fn document(&self, size: Size) -> Result<Document, String> {
        let Some(json) = &self.document else { return Ok(Document::new(size)) };
        let document = Document::from_json(json).map_err(|error| error.to_string())?;
        let drawn = document.mask().size();
        if drawn == size { Ok(document) } else { Err(format!("its mask is {drawn}, but the image is {size}")) }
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
            (Status::Accepted | Status::Corrected, _) => 1.0,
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
            queued: record.status == Status::New || record.thumbnail.is_none(),
            primed: None,
            answering: false,
            unrecorded: false,
            unsaved: false,
            unexported: record.status.is_work(),
            removed: false,
        };
        Self {
            record: RwSignal::new(record),
            editor: RwSignal::new_local(None),
            activity: RwSignal::new(Activity::Idle),
            work: StoredValue::new_local(work),
        }
    }

    pub fn key(self) -> String {
        self.record.read_untracked().key.clone()
    }

    pub fn name(self) -> String {
        self.record.read_untracked().name.clone()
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
            self.peek(|editor| self.record.write().hold(editor.document()));
        }
        self.record.get_untracked()
    }
}
