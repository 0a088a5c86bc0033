//! The ways that files come in: picked, dropped, pasted, or made as a sample.

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use js_sys::{Array, Promise};
use leptos::prelude::*;
use limn_editor::Document;
use limn_protocol::files::{Member, Request, Sample, is_clutter};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry};

use crate::app::App;
use crate::browser::explain;
use crate::case::Record;

/// What the file input offers, other than files.
#[derive(Clone, Copy, PartialEq)]
pub enum Picking {
    Folder,
    Camera,
}

impl App {
    pub fn pick(self, picking: Option<Picking>) {
        let Some(input) = self.picker.get_untracked() else { return };
        input.set_webkitdirectory(picking == Some(Picking::Folder));
        if picking == Some(Picking::Camera) {
            input.set_accept("image/*");
            drop(input.set_attribute("capture", "environment"));
        }
        input.click();
    }

    /// Takes what the file input holds, and makes it a plain one again.
    pub fn take_picked(self) {
        let Some(input) = self.picker.get_untracked() else { return };
        spawn_local(self.take(input.files().map(named).unwrap_or_default()));
        input.set_value("");
        input.set_webkitdirectory(false);
        input.set_accept("");
        drop(input.remove_attribute("capture"));
    }

    pub fn take_transfer(self, transfer: DataTransfer) {
        // The browser empties a transfer as soon as its event has been handled.
        let items = transfer.items();
        let entry = |index| items.get(index)?.webkit_get_as_entry().ok()?;
        let folders: Vec<_> = (0..items.length()).filter_map(entry).filter(FileSystemEntry::is_directory).collect();
        let mut files = transfer.files().map(named).unwrap_or_default();
        files.retain(|(name, _)| folders.iter().all(|folder| folder.name() != *name));
        spawn_local(async move {
            for folder in folders {
                files.extend(self.walk(folder).await);
            }
            self.take(files).await;
        });
    }

    pub async fn take_sample(self, sample: Sample) {
        match self.files().ask_with(&Request::Sample(sample), &[]).await {
            Ok((name, mut files)) => {
                let record = Record::new(name, (js_sys::Date::now() as u64, 0), Some(sample.task().into()));
                self.add(vec![(record, files.remove(0))], Some(0));
            }
            Err(cause) => self.notify(format!("The sample could not be made: {cause}.")),
        }
    }

    fn walk(self, entry: FileSystemEntry) -> LocalBoxFuture<'static, Vec<(String, Blob)>> {
        let name = entry.full_path().trim_start_matches('/').to_owned();
        async move {
            let found = async {
                if is_clutter(&name) {
                    return Ok(Vec::new());
                }
                if entry.is_file() {
                    let entry: FileSystemFileEntry = entry.unchecked_into();
                    let file =
                        Promise::new(&mut |resolve, reject| entry.file_with_callback_and_callback(&resolve, &reject));
                    return Ok(vec![(name.clone(), JsFuture::from(file).await?.unchecked_into())]);
                }
                let (reader, mut files) =
                    (entry.unchecked_into::<FileSystemDirectoryEntry>().create_reader(), Vec::new());
                // A folder is listed a hundred entries at a time.
                loop {
                    let batch = Promise::new(&mut |resolve, reject| {
                        drop(reader.read_entries_with_callback_and_callback(&resolve, &reject))
                    });
                    let batch: Array = JsFuture::from(batch).await?.unchecked_into();
                    if batch.length() == 0 {
                        files.sort_by(|a: &(String, Blob), b| a.0.cmp(&b.0));
                        return Ok::<_, JsValue>(files);
                    }
                    for entry in batch {
                        files.extend(self.walk(entry.unchecked_into()).await);
                    }
                }
            };
            found.await.unwrap_or_else(|error| {
                self.notify(format!("{name} did not open: {}", explain(error)));
                Vec::new()
            })
        }
        .boxed_local()
    }

    async fn take(self, files: Vec<(String, Blob)>) {
        let mut members = Vec::new();
        for (name, file) in files {
            if ![".zip", ".limn"].iter().any(|ending| name.to_lowercase().ends_with(ending)) {
                members.push((Member { name, document: None, fault: None }, file));
                continue;
            }
            match self.files().ask_with::<Vec<Member>, Blob>(&Request::Unpack, std::slice::from_ref(&file)).await {
                Ok((unpacked, files)) => members.extend(unpacked.into_iter().zip(files)),
                Err(cause) => members.push((Member { name, document: None, fault: Some(cause) }, file)),
            }
        }
        let (now, mut records) = (js_sys::Date::now() as u64, Vec::new());
        for (Member { name, document, fault }, file) in members {
            let mut record = Record::new(name, (now, records.len()), self.task.get_untracked());
            let parsed = document.map(|json| Document::from_json(&json).map_err(|error| error.to_string())).transpose();
            match fault.map_or(parsed, Err) {
                Ok(Some(document)) => {
                    record.hold(&document);
                    record.task = document.source().filter(|source| !source.guessed).map(|source| source.task.clone());
                    records.push((record, file));
                    // Reading a large mask takes a few milliseconds, and a project may hold a thousand.
                    gloo::timers::future::TimeoutFuture::new(0).await;
                }
                Ok(None) => records.push((record, file)),
                Err(cause) => self.notify(format!("{} did not open: {cause}.", record.name)),
            }
        }
        self.add(records, Some(0));
    }
}

fn named(list: FileList) -> Vec<(String, Blob)> {
    let with_name = |file: File| {
        let path = js_sys::Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
        match path.filter(|path| !path.is_empty()) {
            Some(path) => (!is_clutter(&path)).then(|| (path, file.into())),
            None => Some((file.name(), file.into())),
        }
    };
    let mut files: Vec<_> = (0..list.length()).filter_map(|index| list.get(index)).filter_map(with_name).collect();
    // Only a folder's files come in no order.
    files.sort_by_cached_key(|(name, _)| name.contains('/').then(|| name.clone()));
    files
}
