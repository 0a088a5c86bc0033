//! Autosave, and the ways to leave nothing behind on a shared computer.

use std::rc::Rc;

use futures::lock::Mutex;
use gloo::timers::future::TimeoutFuture;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::StorageEstimate;

use crate::app::App;
use crate::browser::{self, fresh_name};
use crate::case::Case;
use crate::storage::{Outcome, Saved, Shelf, Storage};

/// Edits within this many milliseconds are saved together.
const DELAY: u32 = 200;
/// Room that is freed comes back at a time of the browser's choosing, so a failed save is tried again this often.
const RETRY: u32 = 3000;
const KEEP_NOTHING: &str = "limn.keep-nothing";
const CURRENT: &str = "limn.current";

#[derive(Clone, Copy)]
pub struct Saving {
    pub keeps: RwSignal<bool>,
    /// Whether the last attempt to save failed.
    pub failing: RwSignal<bool>,
    pub bytes_used: RwSignal<Option<f64>>,
    /// Held for the length of each use, so that saves, removals and erasing never interleave.
    storage: StoredValue<Rc<Mutex<Option<Storage>>>, LocalStorage>,
    scheduled: StoredValue<bool>,
    retrying: StoredValue<bool>,
    persistence_asked: StoredValue<bool>,
}

/// `None` where the browser denies the page any storage.
fn setting(name: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(name).ok()?
}

fn set_setting(name: &str, value: Option<&str>) {
    if let Ok(Some(settings)) = window().local_storage() {
        // A setting that cannot be written goes with storage that cannot be, which is reported.
        drop(value.map_or_else(|| settings.remove_item(name), |value| settings.set_item(name, value)));
    }
}

impl Saving {
    pub fn new() -> Self {
        let keeps = RwSignal::new(setting(KEEP_NOTHING).is_none());
        Self {
            keeps,
            failing: RwSignal::new(false),
            bytes_used: RwSignal::new(None),
            storage: StoredValue::new_local(Rc::default()),
            scheduled: StoredValue::new(false),
            retrying: StoredValue::new(false),
            persistence_asked: StoredValue::new(false),
        }
    }

    async fn with<T>(self, work: impl AsyncFnOnce(&Storage) -> Outcome<T>) -> Outcome<T> {
        let lock = self.storage.get_value();
        let mut slot = lock.lock().await;
        if slot.as_ref().is_none_or(Storage::is_lost) {
            *slot = Some(Storage::open().await?);
        }
        work(slot.as_ref().expect("it was just opened")).await
    }

    /// Browsers offer neither figure nor promise to a page served over plain HTTP.
    async fn measure(self, ask_to_persist: bool) -> Option<()> {
        let manager = window().is_secure_context().then(|| window().navigator().storage())?;
        if ask_to_persist && !std::mem::replace(&mut *self.persistence_asked.write_value(), true) {
            drop(manager.persist());
        }
        let estimate: StorageEstimate = JsFuture::from(manager.estimate().ok()?).await.ok()?.unchecked_into();
        self.bytes_used.set(estimate.get_usage());
        Some(())
    }
}

impl App {
    /// Brings back the cases of the last visit.
    pub async fn restore(self) {
        // Another tab may change the mode.
        window_event_listener(leptos::ev::storage, move |event| {
            if event.key().as_deref() == Some(KEEP_NOTHING) {
                self.note_keeping(event.new_value().is_none());
            }
        });
        if !self.saving.keeps.get_untracked() {
            return;
        }
        match self.saving.with(Storage::load).await {
            Ok((mut cases, unreadable)) => {
                if unreadable > 0 {
                    self.notify(format!(
                        "{unreadable} of the saved cases could not be read. They were left as they are."
                    ));
                }
                cases.retain(|(record, _)| self.cases.read_untracked().iter().all(|case| case.key() != record.key));
                cases.sort_by_key(|(record, _)| record.order);
                let current = setting(CURRENT);
                let last = cases.iter().position(|(record, _)| Some(&record.key) == current.as_ref()).unwrap_or(0);
                self.add(cases, self.current.get_untracked().is_none().then_some(last));
                self.saving.measure(false).await;
            }
            Err(error) => self.report_saving(Err(error)),
        }
    }

    pub fn remember_current(self) {
        let current = self.current.get_untracked().filter(|_| self.saving.keeps.get_untracked());
        set_setting(CURRENT, current.map(Case::key).as_deref());
    }

    pub fn save_soon(self, case: Case) {
        case.work.write_value().unsaved = true;
        self.save_after(DELAY, self.saving.scheduled);
    }

    fn save_after(self, milliseconds: u32, is_waiting: StoredValue<bool>) {
        if !std::mem::replace(&mut *is_waiting.write_value(), true) {
            spawn_local(async move {
                TimeoutFuture::new(milliseconds).await;
                is_waiting.set_value(false);
                self.save_now().await;
            });
        }
    }

    pub async fn save_now(self) {
        let unsaved = |case: &Case| case.work.read_value().unsaved && case.record.read_untracked().thumbnail.is_some();
        // Work first: a worklist's thumbnails and suggestions can be made again.
        let mut cases: Vec<Case> = self.cases.get_untracked().into_iter().filter(unsaved).collect();
        cases.sort_by_key(|case| !case.record.read_untracked().holds_work());
        if cases.is_empty() || !self.saving.keeps.get_untracked() {
            return;
        }
        let any_work = cases[0].record.read_untracked().holds_work();
        let mut outcome = Ok(());
        for case in cases {
            if outcome.is_ok() || case.record.read_untracked().holds_work() {
                outcome = outcome.and(self.saving.with(async |storage| self.save(storage, case).await).await);
            }
        }
        if outcome.is_err() {
            self.save_after(RETRY, self.saving.retrying);
        }
        self.report_saving(outcome);
        self.saving.measure(any_work).await;
    }

    async fn save(self, storage: &Storage, case: Case) -> Outcome<()> {
        while case.work.with_value(|work| work.unsaved && !work.removed) && self.saving.keeps.get_untracked() {
            let mut record = case.recorded();
            let previous = std::mem::replace(&mut record.stamp, fresh_name());
            match storage.save(&record, &previous, &case.file()).await? {
                Saved::Yes => case.record.write_untracked().stamp = record.stamp,
                Saved::Conflict if record.holds_work() => {
                    case.record.update(|own| own.key = fresh_name());
                    self.remember_current();
                    self.notify(format!(
                        "{} was also changed in another tab. Both versions are kept; reload to see both.",
                        record.name
                    ));
                    continue;
                }
                Saved::Conflict => {}
            }
            // An edit made during the write is still to be saved, and has asked for that itself.
            let overtaken =
                case.work.read_value().unrecorded || case.record.read_untracked().document != record.document;
            case.work.write_value().unsaved = overtaken;
            break;
        }
        Ok(())
    }

    fn report_saving(self, outcome: Outcome<()>) {
        if let (Err(error), false) = (&outcome, self.saving.failing.get_untracked()) {
            leptos::logging::warn!("{error}");
            let text =
                "Work cannot be saved on this device: its storage is full or blocked. You can still edit and export.";
            self.notify(text.into());
        }
        self.saving.failing.set(outcome.is_err());
    }

    pub async fn forget(self, case: Case) {
        let stored = !case.record.read_untracked().stamp.is_empty() || case.work.read_value().unsaved;
        if stored && self.saving.keeps.get_untracked() {
            let removed = self.saving.with(async |storage| storage.remove(Some(&case.key())).await).await;
            self.report_saving(removed);
        }
    }

    /// Whether closing the page now would lose someone's work.
    pub fn has_work_at_risk(self) -> bool {
        self.cases.read_untracked().iter().any(|case| {
            case.work.with_value(|work| work.unsaved && work.unexported) && case.record.read_untracked().holds_work()
        })
    }

    pub async fn set_keeping(self, keeps: bool) {
        let question =
            "Keep nothing on this device? The saved copies are erased now, and open cases go when the page closes.";
        if !keeps && !self.cases.read_untracked().is_empty() && !browser::confirm(question) {
            return self.saving.keeps.notify();
        }
        set_setting(KEEP_NOTHING, (!keeps).then_some("true"));
        self.note_keeping(keeps);
        if !keeps {
            let erased = self
                .saving
                .with(async |storage| storage.remove(None).await.and(Shelf::open().await?.remove(None).await))
                .await;
            self.report_erasing(erased);
        }
    }

    fn note_keeping(self, keeps: bool) {
        self.saving.keeps.set(keeps);
        self.remember_current();
        self.cases.get_untracked().into_iter().for_each(|case| self.save_soon(case));
    }

    pub async fn erase_everything(self) {
        if browser::confirm(
            "Erase every image, mask and added model that Limn keeps on this device? This cannot be undone.",
        ) {
            let erased = self.saving.with(Storage::erase).await;
            if self.report_erasing(erased) {
                self.cases.set(Vec::new());
                set_setting(CURRENT, None);
                // Starting afresh also empties the workers, which hold the last images.
                drop(window().location().reload());
            }
        }
    }

    fn report_erasing(self, outcome: Outcome<()>) -> bool {
        let report = |error: &_| {
            self.notify(format!("Saved work was not erased ({error}). Clear this site's data in the browser."))
        };
        outcome.inspect_err(report).is_ok()
    }
}
