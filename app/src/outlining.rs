//! Getting a model's outlines and corrections into the right documents.
//!
//! A result goes to the case that it was asked for, whichever is open by then, and its editor refuses it if the user
//! has drawn in the meantime.

use leptos::prelude::*;
use limn_editor::{Editor, Tool};
use limn_imaging::{Logits, Suggestion};
use limn_protocol::engine::{self, Subject};
use limn_protocol::files::{self, Decoded};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

use crate::app::{App, Run};
use crate::case::{Activity, Case};
use crate::catalogue::{Catalogue, Entry};

#[derive(Clone, Copy, PartialEq)]
pub enum Intent {
    /// The case is not open. It gets an outline unless it holds someone's work.
    Survey,
    /// As `Survey`, and the engine gets ready for clicks.
    Opened,
    /// The user asked, so the outline replaces their work, as a step that can be undone.
    Asked,
}

impl App {
    /// Fetches the model before any image needs it. A failure is left for the first image to meet and report.
    pub async fn preload(self) {
        if let Ok(Some(entry)) = self.entry(None).await {
            drop(self.engines().load(&entry.file).await);
        }
    }

    /// The model file for a case, or for new cases.
    async fn entry(self, case: Option<Case>) -> Result<Option<Entry>, String> {
        if self.catalogue.read_untracked().names().is_empty() {
            self.adopt(Catalogue::load().await?);
        }
        let task = case.map_or_else(|| self.task.get_untracked(), |case| self.task_for(case));
        Ok(self.catalogue.read_untracked().find(&self.model.read_untracked(), task.as_ref()))
    }

    /// Checks the address's model and task, now that it is known which there are.
    fn adopt(self, catalogue: Catalogue) {
        let (names, asked) = (catalogue.names(), self.model.get_untracked());
        if !names.contains(&asked) {
            if !asked.is_empty() {
                self.notify(format!(
                    "There is no model “{asked}”, so {} is used. The models are {}.",
                    names[0],
                    names.join(", ")
                ));
            }
            self.model.set(names[0].clone());
        }
        let tasks = catalogue.tasks(&self.model.read_untracked());
        if let Some(task) = self.task.get_untracked().filter(|task| !tasks.contains(task)) {
            self.notify(format!("The model has no task “{task}”. Its tasks are {}.", tasks.join(", ")));
            self.task.set(None);
        }
        self.catalogue.set(catalogue);
    }

    fn task_for(self, case: Case) -> Option<String> {
        let record = case.record.read_untracked();
        let guesses = self.catalogue.read_untracked().can_guess(&self.model.read_untracked());
        let earlier =
            record.source.as_ref().filter(|source| !guesses && source.finding != limn_imaging::Finding::Unsupported);
        let earlier = earlier.map(|source| source.task.clone());
        record.task.clone().or(earlier).or(self.task.get_untracked().filter(|_| !guesses))
    }

    /// Sets the open case's task. It also holds for later cases if there is none open, or if the model cannot guess.
    pub fn choose_task(self, task: Option<String>) {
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
            case.work.write_value().queued = true;
        }
        self.outline_current(Intent::Opened);
        self.survey();
    }

    pub fn choose_model(self, model: String) {
        self.model.set(model);
        self.services.read_value().recent.iter().for_each(|case| case.work.write_value().primed = None);
        self.outline_current(Intent::Asked);
    }

    pub fn outline_current(self, intent: Intent) {
        match (untrack(|| self.shown()), self.current.get_untracked()) {
            (Some(case), _) => self.outline(case, intent),
            (None, Some(_)) => spawn_local(self.open_current()),
            (None, None) => spawn_local(self.preload()),
        }
    }

    pub fn outline(self, case: Case, intent: Intent) {
        spawn_local(self.begin_outline(case, intent));
    }

    /// Whether the model is still to change the mask on screen.
    pub fn is_busy(self) -> bool {
        let outlining = |case: Case| case.activity.get() == Activity::Outlining && !case.record.read().status.is_work();
        self.shown().is_some_and(outlining) || self.read(Editor::is_waiting) == Some(true)
    }

    /// Notes the state of the document at once, and gives the rest of the work as a future.
    fn begin_outline(self, case: Case, intent: Intent) -> impl Future<Output = ()> {
        case.work.update_value(|work| (work.ticket, work.queued, work.primed) = (work.ticket + 1, false, None));
        case.activity.set(Activity::Outlining);
        let ticket = case.work.read_value().ticket;
        let revision = case.peek(Editor::revision).unwrap_or(0);
        let replaces = intent == Intent::Asked || !case.record.read_untracked().status.is_work();
        async move {
            let outcome = self.fetch_outline(case, intent, ticket, replaces.then_some(revision)).await;
            if case.work.read_value().ticket == ticket {
                if intent != Intent::Survey && outcome == Ok(Activity::Idle) {
                    self.retry_others();
                }
                case.activity.set(outcome.unwrap_or_else(Activity::Failed));
                self.answer_strokes(case).await;
            }
        }
    }

    /// What let the open case through, a task or a connection, may do the same for the cases that were held up.
    fn retry_others(self) {
        let held_up = |case: &&Case| {
            matches!(*case.activity.read_untracked(), Activity::NeedsTask | Activity::Failed(_))
                && case.record.read_untracked().document.is_none()
        };
        self.cases.read_untracked().iter().filter(held_up).for_each(|case| case.work.write_value().queued = true);
        self.survey();
    }

    /// With `replace_at`, the outline becomes the mask if the document is still at that revision.
    async fn fetch_outline(
        self,
        case: Case,
        intent: Intent,
        ticket: u64,
        replace_at: Option<u64>,
    ) -> Result<Activity, String> {
        let superseded = || case.work.read_value().ticket != ticket;
        let entry = self.entry(Some(case)).await?;
        let loaded = match &entry {
            Some(entry) => Some(self.engines().load(&entry.file).await?),
            None => None,
        };
        if let Some(loaded) = &loaded {
            self.takes_clicks.set(loaded.takes_clicks);
            if !loaded.takes_clicks && self.controls.read_untracked().tool == Tool::Smart {
                self.controls.write().tool = Tool::Brush;
            }
        }
        // Even with no model to run, the list wants a thumbnail.
        let size = loaded.map_or(limn_imaging::Size::square(96), |loaded| loaded.input_size);
        let reduced = self
            .files()
            .ask_with::<_, JsValue>(&files::Request::Reduce { key: case.key(), size }, &[case.file()])
            .await;
        let Decoded { size, image, thumbnail } = reduced.inspect_err(|cause| self.reject(case, cause.clone()))?.0;
        self.note_thumbnail(case, thumbnail);
        let Some(entry) = entry.filter(|_| !superseded()) else { return Ok(Activity::NeedsTask) };

        let mut subject = Subject { file: entry.file, image, task: self.task_for(case) };
        let request = engine::Request::Analyse { subject: subject.clone(), keep: intent != Intent::Survey };
        let (answer, engine) = self.engines().run::<Suggestion>(&subject.file, &request).await?;
        if superseded() {
            return Ok(Activity::Idle);
        }
        let (suggestion, guessed) = (answer.value, subject.task.is_none());
        if case.peek(|_| ()).is_some() {
            subject.task = Some(suggestion.task.clone());
            case.work.write_value().primed = Some((subject, suggestion.logits.grid()));
        }
        let Some(revision) = replace_at else { return Ok(Activity::Idle) };
        let held_work = case.record.read_untracked().status.is_work();
        match self.edit_case(case, |editor| editor.suggest(suggestion.clone(), &entry.name, guessed, revision)) {
            Some(true) => {
                if held_work {
                    self.notify(format!("A new outline replaced your work on {}. Undo brings it back.", case.name()));
                }
                self.announce(case, Run { engine, model: entry.name, milliseconds: answer.milliseconds });
            }
            Some(false) => return Ok(Activity::Overtaken),
            // The editor may have come and gone meanwhile, and left work in the record.
            None if case.record.read_untracked().status.is_work() => {}
            None => {
                let document = case.record.read_untracked().document(size)?;
                case.record.write().hold(&document.with_suggestion(suggestion, &entry.name, guessed));
                self.save_soon(case);
            }
        }
        Ok(Activity::Idle)
    }

    /// Puts the case's waiting clicks to the model, one by one.
    pub async fn answer_strokes(self, case: Case) {
        if std::mem::replace(&mut case.work.write_value().answering, true) {
            return;
        }
        while case.activity.get_untracked() != Activity::Outlining && case.peek(Editor::is_waiting) == Some(true) {
            match self.answer_stroke(case).await {
                Ok(true) => {}
                Ok(false) => break,
                Err(cause) => {
                    self.edit_case(case, Editor::drop_questions);
                    self.notify(format!("The click on {} was not applied: {cause}.", case.name()));
                }
            }
        }
        case.work.write_value().answering = false;
    }

    /// Says whether there was a question to ask: there is none while the user paints.
    async fn answer_stroke(self, case: Case) -> Result<bool, String> {
        let (mut subject, grid) = case.work.read_value().primed.clone().ok_or("the model has not run on this image")?;
        let Some(question) = case.peek(|editor| editor.question(grid)).flatten() else { return Ok(false) };
        let model = self.model.get_untracked();
        // An undo may have brought back the outline of another task.
        if let Some(source) = case.record.read_untracked().source.as_ref().filter(|source| source.model == model) {
            subject.task = Some(source.task.clone());
        }
        let file = subject.file.clone();
        let request =
            engine::Request::Refine { subject, prompt: question.prompt.clone(), previous: question.previous.clone() };
        let (answer, engine) = self.engines().run::<Logits>(&file, &request).await?;
        if self.edit_case(case, |editor| editor.answer(question, answer.value)) == Some(true) {
            self.announce(case, Run { engine, model, milliseconds: answer.milliseconds });
        }
        Ok(true)
    }

    fn announce(self, case: Case, run: Run) {
        self.last_run.set(Some(run.clone()));
        if untrack(|| self.shown()) == Some(case) {
            self.services.write_value().undrawn = Some(run);
        }
    }

    /// Outlines the cases that are not open, one at a time, nearest first.
    pub fn survey(self) {
        if std::mem::replace(&mut self.services.write_value().surveying, true) {
            return;
        }
        spawn_local(async move {
            let waiting =
                || self.next_case(|case| case.work.read_value().queued).filter(|_| !self.paused.get_untracked());
            while let Some(case) = waiting() {
                // The open case comes first, and shares the workers.
                if self.services.read_value().opening || untrack(|| self.is_busy()) {
                    gloo::timers::future::TimeoutFuture::new(30).await;
                } else {
                    self.begin_outline(case, Intent::Survey).await;
                }
            }
            self.services.write_value().surveying = false;
        });
    }
}
