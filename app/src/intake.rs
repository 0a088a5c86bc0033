//! The ways that files come in: picked, dropped, pasted, or made as a sample.

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use js_sys::{Array, Promise};
use leptos::prelude::*;
use limn_editor::Document;
use limn_imaging::is_clutter;
use limn_protocol::files::{Exported, MaskSource, Member, Request, Sorted};
use limn_protocol::pictures::{self, Sample};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, DataTransfer, File, FileList, FileSystemDirectoryEntry, FileSystemEntry, FileSystemFileEntry};

use crate::app::App;
use crate::browser::{explain, fresh_name};
use crate::case::{Case, Record};
use crate::own_models::is_model;

/// What the file input offers, other than files.
#[derive(Clone, Copy, PartialEq)]
pub enum Picking {
    Folder,
    Camera,
    /// Masks for the open case, whatever their names.
    Mask,
}

impl App {
    pub fn pick(self, picking: Option<Picking>) {
        let Some(input) = self.picker.get_untracked() else { return };
        input.set_webkitdirectory(picking == Some(Picking::Folder));
        if picking == Some(Picking::Camera) {
            input.set_accept("image/*");
            drop(input.set_attribute("capture", "environment"));
        }
        self.services.write_value().picking = picking;
        input.click();
    }

    /// Takes what the file input holds, and makes it a plain one again.
    pub fn take_picked(self) {
        let Some(input) = self.picker.get_untracked() else { return };
        let (files, picking) =
            (input.files().map(named).unwrap_or_default(), self.services.write_value().picking.take());
        match self.current.get_untracked().filter(|_| picking == Some(Picking::Mask)) {
            Some(case) => self.give_masks(case, files.into_iter().map(as_masks).collect()),
            None => spawn_local(self.take(files)),
        }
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
        match self.photos().ask_with(&pictures::Request::Sample(sample), &[]).await {
            Ok((Exported { name, .. }, mut files)) => {
                let record = Record::new(name, Vec::new(), (js_sys::Date::now() as u64, 0), Some(sample.task().into()));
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
        let (mut members, alone) = (Vec::new(), files.len() == 1);
        for (name, file) in files {
            // Models that lie in a folder of images were not meant to be opened with it.
            if !name.contains('/') && is_model(&name, &file, alone).await {
                self.bring(name, file).await;
                continue;
            }
            if ![".zip", ".limn"].iter().any(|ending| name.to_lowercase().ends_with(ending)) {
                members.push((Member { name, ..Member::default() }, file));
                continue;
            }
            match self.files().ask_with::<Vec<Member>, Blob>(&Request::Unpack, std::slice::from_ref(&file)).await {
                Ok((unpacked, files)) => members.extend(unpacked.into_iter().zip(files)),
                Err(cause) => members.push((Member { name, fault: Some(cause), ..Member::default() }, file)),
            }
        }
        let (now, mut records, mut loose) = (js_sys::Date::now() as u64, Vec::new(), Vec::new());
        let record = |name, parts, place| Record::new(name, parts, (now, place), self.task.get_untracked());
        for (Member { name, parts, document, fault }, file) in members {
            let parsed = document.map(|json| Document::from_json(&json).map_err(|error| error.to_string())).transpose();
            match fault.map_or(parsed, Err) {
                Ok(Some(document)) => {
                    let mut record = record(name, parts, records.len());
                    record.hold(&document);
                    record.task = document.source().filter(|source| !source.guessed).map(|source| source.task.clone());
                    records.push((record, file));
                    // Reading a large mask takes a few milliseconds, and a project may hold a thousand.
                    gloo::timers::future::TimeoutFuture::new(0).await;
                }
                Ok(None) => loose.push((name, file)),
                Err(cause) => self.notify(format!("{name} did not open: {cause}.")),
            }
        }

        let mut cases = self.cases.get_untracked();
        let Sorted { cases: groups, masks, strays, passed_over } = self.sort_files(&cases, &loose).await;
        let first_loose = records.len();
        for (name, places) in groups {
            let files: Array = places.iter().map(|&place| &loose[place].1).collect();
            let (file, parts) = match places[..] {
                [only] => (loose[only].1.clone(), Vec::new()),
                _ => (
                    Blob::new_with_blob_sequence(&files).expect("they are blobs"),
                    places.iter().map(|&place| loose[place].1.size() as u64).collect(),
                ),
            };
            records.push((record(name, parts, records.len()), file));
        }
        let has_images = !records.is_empty();
        cases.extend(&self.add(records, Some(0))[first_loose..]);
        // Tables and notes are to be expected in a folder, and are only named if nothing else came.
        for (name, why) in passed_over.iter().map(|(place, why)| (&loose[*place].0, why)) {
            if !name.contains('/') || !has_images && masks.is_empty() {
                self.notify(format!("{name} did not open: {why}."));
            }
        }
        let loose: Vec<_> = loose.into_iter().map(as_masks).collect();
        let pick = |places: &[usize]| places.iter().map(|&place| loose[place].clone()).collect::<Vec<_>>();
        masks.iter().for_each(|(case, places)| self.give_masks(cases[*case], pick(places)));
        let strays = pick(&strays);
        match (self.current.get_untracked(), &strays[..], masks.first()) {
            (Some(case), [_], None) if !has_images => self.give_masks(case, strays),
            (_, _, paired) => {
                strays.iter().for_each(|(MaskSource { name, .. }, _)| {
                    self.notify(format!("{name} is a mask, and its image is not open."))
                });
                let elsewhere = masks.iter().all(|&(case, _)| Some(cases[case]) != self.current.get_untracked());
                paired.into_iter().filter(|_| !has_images && elsewhere).for_each(|&(case, _)| self.select(cases[case]));
            }
        }
    }

    async fn sort_files(self, open: &[Case], files: &[(String, Blob)]) -> Sorted {
        let each_alone = || {
            let cases = files.iter().enumerate().map(|(place, (name, _))| (name.clone(), vec![place])).collect();
            Sorted { cases, ..Sorted::default() }
        };
        // One photograph, the commonest drop, need not wait for the large worker.
        let is_jpeg = |name: &str| [".jpg", ".jpeg"].iter().any(|ending| name.to_lowercase().ends_with(ending));
        if files.len() <= 1 && (open.is_empty() || files.iter().all(|(name, _)| is_jpeg(name))) {
            return each_alone();
        }
        let (new, blobs): (Vec<String>, Vec<Blob>) = files.iter().cloned().unzip();
        let blobs: Vec<Blob> = open.iter().map(|case| case.file()).chain(blobs).collect();
        let request = Request::Sort { open: open.iter().map(|case| case.named()).collect(), new };
        match self.files().ask_with::<Sorted, JsValue>(&request, &blobs).await {
            Ok((sorted, _)) => sorted,
            Err(cause) => {
                self.notify(format!("Series and masks could not be told apart, so each file opens alone: {cause}."));
                each_alone()
            }
        }
    }
}

fn as_masks((name, file): (String, Blob)) -> (MaskSource, Blob) {
    (MaskSource { name, key: fresh_name() }, file)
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
