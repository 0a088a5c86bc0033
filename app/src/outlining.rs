//! Getting a model's outlines and corrections into the right documents.
//!
//! A result goes to the case that it was asked for, whichever is open by then, and its editor refuses it if the user
//! has drawn in the meantime.

use futures::future::join;
use leptos::prelude::*;
use limn_editor::{Asked, Editor, Origin, Status, Tool};
use limn_imaging::{Proposal, Suggestion};
use limn_protocol::engine::Subject;
use limn_protocol::pictures::{Shot, Wanted};
use wasm_bindgen_futures::spawn_local;

use crate::app::{App, Run};
use crate::case::{Activity, Case, Primed};
use crate::pictures::THUMBNAIL;
use crate::survey::Lane;
use crate::worker::STOPPED;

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
    pub fn outline_current(self, intent: Intent) {
        match (untrack(|| self.shown()), self.current.get_untracked()) {
            (Some(case), _) => self.outline(case, intent),
            (None, Some(_)) => spawn_local(self.open_current()),
            (None, None) => spawn_local(self.preload()),
        }
    }

    pub fn outline(self, case: Case, intent: Intent) {
        spawn_local(self.begin_outline(case, intent, None));
    }

    /// Gives up the outline that the open case waits for. Its mask stays as it is.
    pub fn stop_outlining(self) {
        if let Some(case) = untrack(|| self.shown()).filter(|case| case.activity.get_untracked() == Activity::Outlining)
        {
            case.work.write_value().ticket += 1;
            case.activity.set(Activity::Stopped);
            self.edit_case(case, Editor::drop_questions);
            self.engines().interrupt();
        }
    }

    /// Whether the model is still to change the mask on screen.
    pub fn is_busy(self) -> bool {
        let outlining = |case: Case| {
            let unguarded = self.read(|editor| editor.document().origin(editor.document().slice()).is_none());
            case.activity.get() == Activity::Outlining
                && (!case.record.read().status.is_work() || unguarded == Some(true) || case.work.read_value().is_asked)
        };
        self.shown().is_some_and(outlining) || self.read(Editor::is_waiting) == Some(true)
    }

    /// Notes the state of the document at once, and gives the rest of the work as a future.
    pub fn begin_outline(self, case: Case, intent: Intent, lane: Option<&Lane>) -> impl Future<Output = ()> {
        case.work.update_value(|work| (work.ticket, work.queued, work.primed) = (work.ticket + 1, false, None));
        case.work.write_value().is_asked = intent == Intent::Asked;
        case.activity.set(Activity::Outlining);
        let ticket = case.work.read_value().ticket;
        let state = move || (case.peek(Editor::ask), case.record.read_untracked().status);
        let mut before = state();
        async move {
            let outcome = async {
                if self.read_mask_files(case, None).await {
                    before = state();
                }
                self.fetch_outline(case, intent, ticket, before, lane).await
            };
            let outcome = outcome.await;
            if case.work.read_value().ticket == ticket {
                if intent != Intent::Survey && outcome == Ok(Activity::Idle) {
                    self.retry_others();
                }
                // It was in the way of another run that the user stopped.
                case.work.write_value().queued |=
                    intent == Intent::Survey && outcome.as_ref().is_err_and(|cause| cause == STOPPED);
                case.activity.set(outcome.unwrap_or_else(Activity::Failed));
                self.free_pixels(case);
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

    /// `asked` and `status` are how things stood when the outline was asked for. A case that is not open has no `Asked`.
    async fn fetch_outline(
        self,
        case: Case,
        intent: Intent,
        ticket: u64,
        (asked, status): (Option<Asked>, Status),
        lane: Option<&Lane>,
    ) -> Result<Activity, String> {
        let source = case.record.read_untracked().source.clone().filter(|_| !case.work.read_value().outdated);
        let entry = self.entry(Some(case)).await?;
        let is_anothers = source.is_some_and(|source| source.model != *self.model.read_untracked());
        let replaces = intent == Intent::Asked || !status.is_work() && !is_anothers;
        if intent == Intent::Survey && !replaces && case.record.read_untracked().thumbnail.is_some() {
            return Ok(Activity::Idle);
        }
        let superseded = || case.work.read_value().ticket != ticket;
        let shot = |slice| Shot { slice, window: case.window.get_untracked() };
        let (loaded, early) = match &entry {
            Some(entry) => {
                let sight = asked.map(|asked| (shot(asked.slice), asked.area));
                let (engines, early) = (self.engines(), self.reduce_while_loading(case, sight));
                let (loaded, early) = join(engines.load(&entry.file), early).await;
                (Some(loaded?), early)
            }
            None => (None, None),
        };
        if let Some(loaded) = &loaded {
            self.takes_clicks.set(loaded.takes_clicks);
            if !loaded.takes_clicks && self.controls.read_untracked().tool == Tool::Smart {
                self.controls.write().tool = Tool::Brush;
            }
        }
        // Even with no model to run, the list wants a thumbnail.
        let size = loaded.as_ref().map_or(THUMBNAIL, |loaded| loaded.input_size);
        let reduced = async {
            if let Some(Asked { slice, area, .. }) = asked {
                return match early {
                    Some((seen, image)) if seen == shot(slice) && image.size() == size => Ok((image, None)),
                    _ => Ok((self.reduce(case, shot(slice), area, size).await?, None)),
                };
            }
            let stored = case.record.read_untracked().stored_document()?;
            let wanted = Wanted::Reduced { area: stored.map(|stored| stored.scan_area()), size };
            let (image, about, _) = self.decode_opening(case, wanted, lane).await?;
            self.note_thumbnail(case, about.thumbnail.clone());
            Ok::<_, String>((image, Some(about)))
        };
        let (image, about) = reduced.await.inspect_err(|cause| self.reject(case, cause.clone()))?;
        // An open case that keeps its mask only needs the model for clicks.
        if !replaces
            && (intent == Intent::Survey
                || loaded.is_some_and(|loaded| !loaded.takes_clicks)
                || is_anothers && entry.is_none())
        {
            return Ok(Activity::Idle);
        }
        let Some(entry) = entry.filter(|_| !superseded()) else { return Ok(Activity::NeedsTask) };

        let mut subject = Subject { file: entry.file.clone(), image, task: self.task_for(case) };
        let layout = case.peek(|editor| editor.layout().clone()).or(about.as_ref().map(|about| about.layout.clone()));
        let Some(layout) = layout else { return Ok(Activity::Idle) };
        let (suggestion, run) = self.propose((case, &layout), &entry, &subject, intent != Intent::Survey, lane).await?;
        if superseded() {
            return Ok(Activity::Idle);
        }
        case.work.write_value().outdated = false;
        let guessed = subject.task.is_none() && entry.tasks.len() > 1;
        let Some(asked) = asked.filter(|_| case.peek(|_| ()).is_some()) else {
            // An editor may have come meanwhile, and then asks for itself; or come and gone, and left work.
            let untouched = case.peek(|_| ()).is_none() && !case.record.read_untracked().status.is_work();
            if let Some(about) = about.filter(|_| untouched) {
                let document = case.record.read_untracked().document(&about)?;
                case.record.write().hold(&document.with_suggestion(suggestion, &entry.name, guessed));
                self.save_soon(case);
            } else if case.record.read_untracked().status == Status::New {
                case.work.write_value().queued = true;
            }
            return Ok(Activity::Idle);
        };
        if let Proposal::Slice(Suggestion { task, logits, .. }) = &suggestion {
            subject.task = Some(task.clone());
            let sight = (shot(asked.slice), asked.area);
            case.work.write_value().primed = Some(Primed { subject, sight, grid: logits.grid() });
        }
        if !replaces {
            return Ok(Activity::Idle);
        }
        let held_work = case.peek(|editor| editor.document().origin(asked.slice)) == Some(Some(Origin::Hand))
            || entry.volumes && status.is_work();
        if self.edit_case(case, |editor| editor.suggest(suggestion, &entry.name, guessed, asked)) != Some(true) {
            return Ok(Activity::Overtaken);
        }
        if held_work && status != Status::Imported {
            self.notify(format!("A new outline replaced your work on {}. Undo brings it back.", case.name()));
        }
        self.announce(case, run);
        Ok(Activity::Idle)
    }

    pub fn announce(self, case: Case, run: Run) {
        self.last_run.set(Some(run.clone()));
        if untrack(|| self.shown()) == Some(case) {
            self.services.write_value().undrawn = Some(run);
        }
    }
}
