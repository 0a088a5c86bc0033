//! Which model and which task each case gets.

use leptos::prelude::*;
use limn_protocol::pictures::Request;
use wasm_bindgen_futures::spawn_local;

use crate::app::App;
use crate::case::Case;
use crate::catalogue::{Catalogue, Entry};
use crate::outlining::Intent;

impl App {
    /// Fetches the model before any image needs it. A failure is left for the first image to meet and report.
    pub async fn preload(self) {
        if let Ok(Some(entry)) = self.entry(None).await
            && self.engines().load(&entry.file).await.is_ok()
            && self.cases.read_untracked().is_empty()
        {
            let (engines, photos) = (self.engines(), self.photos());
            drop(futures::future::join(engines.warm_up(&entry.file), photos.ask::<()>(&Request::WarmUp)).await);
        }
    }

    /// The model file for a case, or for new cases.
    pub async fn entry(self, case: Option<Case>) -> Result<Option<Entry>, String> {
        let listing = self.services.read_value().listing.clone();
        let turn = listing.lock().await;
        if self.catalogue.read_untracked().names().is_empty() {
            let (mut catalogue, asked) = (Catalogue::load().await?, self.model.get_untracked());
            // Opening the user's own models takes a moment, which the first mask waits for only if one may be meant.
            if asked.is_empty() || catalogue.names().contains(&asked) {
                spawn_local(async move {
                    self.stored_models().await.into_iter().for_each(|entry| self.catalogue.write().add(entry))
                });
            } else {
                self.stored_models().await.into_iter().for_each(|entry| catalogue.add(entry));
            }
            self.adopt(catalogue);
        }
        drop(turn);
        let task = case.map_or_else(|| self.task.get_untracked(), |case| self.task_for(case));
        Ok(self.catalogue.read_untracked().find(&self.model.read_untracked(), task.as_ref()))
    }

    /// Checks the address's model and task, now that it is known which there are.
    fn adopt(self, catalogue: Catalogue) {
        let (names, asked) = (catalogue.names(), self.model.get_untracked());
        if !names.contains(&asked) {
            let task = self.task.get_untracked().unwrap_or_default();
            let model = catalogue.first(|entry| entry.tasks.contains(&task)).unwrap_or_else(|| names[0].clone());
            if !asked.is_empty() {
                self.notify(format!(
                    "There is no model “{asked}”, so {model} is used. The models are {}.",
                    names.join(", ")
                ));
            }
            self.model.set(model);
        }
        let tasks = catalogue.tasks(&self.model.read_untracked());
        if let Some(task) = self.task.get_untracked().filter(|task| !tasks.contains(task)) {
            self.notify(format!("The model has no task “{task}”. Its tasks are {}.", tasks.join(", ")));
            self.task.set(None);
        }
        self.catalogue.set(catalogue);
    }

    pub fn task_for(self, case: Case) -> Option<String> {
        let record = case.record.read_untracked();
        let guesses = self.catalogue.read_untracked().can_guess(&self.model.read_untracked());
        let earlier =
            record.source.as_ref().filter(|source| !guesses && source.finding != limn_imaging::Finding::Unsupported);
        let earlier = earlier.map(|source| source.task.clone());
        record.task.clone().or(earlier).or(self.task.get_untracked().filter(|_| !guesses))
    }

    /// Sets the open case's task. It also holds for later cases if there is none open, or if the model cannot guess.
    /// A task that the model lacks brings in one that has it.
    pub fn choose_task(self, task: Option<String>) {
        let catalogue = self.catalogue.get_untracked();
        if let Some(task) = task.as_ref().filter(|task| !catalogue.tasks(&self.model.read_untracked()).contains(task)) {
            catalogue.first(|entry| entry.tasks.contains(task)).into_iter().for_each(|model| self.model.set(model));
            self.forget_primings();
        }
        let current = self.current.get_untracked();
        let guesses = self.catalogue.read_untracked().can_guess(&self.model.read_untracked());
        if current.is_none() || task.is_none() || !guesses {
            self.task.set(task.clone());
        }
        match current {
            Some(case) => {
                case.record.write().task = task;
                self.outline(case, Intent::Asked);
            }
            None => spawn_local(self.preload()),
        }
    }

    /// Makes a task that of every case which holds nobody's work, and of later ones.
    pub fn use_task_for_all(self, task: String) {
        self.task.set(Some(task.clone()));
        for case in self.cases.get_untracked().into_iter().filter(|case| !case.record.read_untracked().status.is_work())
        {
            case.record.write().task = Some(task.clone());
            case.work.update_value(|work| (work.queued, work.outdated) = (true, true));
        }
        self.outline_current(Intent::Opened);
        self.survey();
    }

    pub fn choose_model(self, model: String) {
        // A task that was chosen for another model would hold every new case up.
        let tasks = self.catalogue.read_untracked().tasks(&model);
        self.task.maybe_update(|task| task.take_if(|task| !tasks.contains(task)).is_some());
        self.model.set(model);
        self.forget_primings();
        self.cases.read_untracked().iter().for_each(|case| case.work.write_value().outdated = true);
        self.outline_current(Intent::Asked);
    }

    pub fn forget_primings(self) {
        self.services.read_value().recent.iter().for_each(|case| case.work.write_value().primed = None);
    }
}
