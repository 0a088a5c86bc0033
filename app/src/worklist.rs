//! Adding cases, moving between them, and taking them away.

use leptos::prelude::*;
use limn_editor::{Editor, Status};
use limn_protocol::pictures::{Shot, Wanted};
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use crate::app::App;
use crate::browser;
use crate::case::{Activity, Case, Record};
use crate::outlining::Intent;
use crate::pictures::Picture;

/// How many cases keep their undo history and their view.
const KEPT_EDITORS: usize = 6;

impl App {
    /// Lists cases, and opens the one at `first`.
    pub fn add(self, records: Vec<(Record, Blob)>, first: Option<usize>) -> Vec<Case> {
        let owner = self.services.read_value().owner.clone();
        let cases: Vec<Case> =
            owner.with(|| records.into_iter().map(|(record, file)| Case::new(record, file)).collect());
        self.cases.write().extend(&cases);
        if let Some(&case) = first.and_then(|first| cases.get(first)) {
            self.select(case);
        }
        self.survey();
        cases
    }

    pub fn has_several(self) -> bool {
        self.cases.read().len() > 1
    }

    /// Where the open case is in the list.
    pub fn place(self) -> Option<usize> {
        let current = self.current.get()?;
        self.cases.read().iter().position(|&case| case == current)
    }

    pub fn count(self, status: Status) -> usize {
        self.cases.read().iter().filter(|case| case.record.read().status == status).count()
    }

    pub fn select(self, case: Case) {
        if self.current.get_untracked() != Some(case) {
            self.stop_playing();
            self.filling.set(None);
            self.edit(Editor::cancel);
            self.controls.write().start_afresh();
            // Nobody should accept a mask because they forgot that it was hidden.
            self.look.write().mask_hidden = false;
            self.current.set(Some(case));
            self.remember_current();
            spawn_local(self.open_current());
        }
    }

    pub fn step(self, step: isize) {
        let place = untrack(|| self.place()).and_then(|place| place.checked_add_signed(step));
        if let Some(case) = place.and_then(|place| self.cases.read_untracked().get(place).copied()) {
            self.select(case);
        }
    }

    /// Accepts the open case, and moves on to the next one that is not accepted.
    pub fn accept(self) {
        self.edit(Editor::accept);
        if let Some(next) = self.next_case(|case| case.record.read_untracked().status != Status::Accepted) {
            self.select(next);
        }
    }

    /// The first such case after the open one, going round.
    pub fn next_case(self, wanted: impl Fn(Case) -> bool) -> Option<Case> {
        let (cases, current) = (self.cases.read_untracked(), self.current.get_untracked());
        let (before, after) = cases.split_at(untrack(|| self.place()).unwrap_or(0));
        after.iter().chain(before).copied().find(|&case| Some(case) != current && wanted(case))
    }

    pub fn sort(self, doubtful_first: bool) {
        self.cases.write().sort_by_cached_key(|case| {
            let record = case.record.read_untracked();
            let assurance =
                if doubtful_first { (!record.is_doubtful(), record.assurance().to_bits()) } else { (false, 0) };
            (assurance, record.order)
        });
    }

    pub fn ask_to_remove(self, case: Case) {
        let question = format!("Remove {} and the work done on it?", case.name());
        if !case.record.read_untracked().holds_work() || browser::confirm(&question) {
            self.remove(case);
        }
    }

    fn remove(self, case: Case) {
        case.work.update_value(|work| (work.removed, work.ticket) = (true, work.ticket + 1));
        if self.current.get_untracked() == Some(case) {
            // The case that came in with it, or else the one that the user was on before.
            let following = self.cases.read_untracked().iter().copied().skip_while(|&other| other != case).nth(1);
            let earlier =
                self.services.read_value().recent.iter().copied().rfind(|other| !other.work.read_value().removed);
            match following.or(earlier).or_else(|| self.next_case(|_| true)) {
                Some(next) => self.select(next),
                None => {
                    self.current.set(None);
                    self.picture.set(None);
                }
            }
        }
        self.cases.write().retain(|&other| other != case);
        case.editor.set(None);
        // A stored file takes up room for as long as anything refers to it.
        case.work.write_value().file = Blob::new().expect("an empty blob can always be made");
        spawn_local(self.forget(case));
    }

    /// A file that never opened leaves the list. One with a mask stays, since the fault may pass.
    pub fn reject(self, case: Case, cause: String) {
        self.notify(format!("{} did not open: {cause}.", case.name()));
        if case.record.read_untracked().document.is_none() {
            self.remove(case);
        } else {
            case.activity.set(Activity::Failed(cause));
        }
    }

    /// Decodes only the latest choice, however quickly the user pages through.
    pub async fn open_current(self) {
        if std::mem::replace(&mut self.services.write_value().opening, true) {
            return;
        }
        let mut tried = None;
        while let Some(case) = self.current.get_untracked().filter(|&case| tried != Some(case)) {
            tried = Some(case);
            if let Err(cause) = self.open(case).await {
                self.reject(case, cause);
            }
        }
        self.services.write_value().opening = false;
        // A case that was paged past before it opened is still to be outlined.
        self.survey();
    }

    async fn open(self, case: Case) -> Result<(), String> {
        let (image, about, levels) = self.decode_opening(case, Wanted::Sketch, None).await?;
        let picture = Picture { case, shot: Shot { slice: about.layout.opening(), window: None }, levels };
        if self.current.get_untracked() != Some(case) {
            return Ok(());
        }
        if case.peek(|_| ()).is_none() {
            let document = case.record.read_untracked().document(&about)?;
            case.editor.set(Some(Editor::new(document, about.layout, image)));
        }
        self.keep_editor(case);
        self.note_thumbnail(case, about.thumbnail);
        self.picture.set(Some(picture));
        if case.work.with_value(|work| work.queued || work.primed.is_none()) {
            self.outline(case, Intent::Opened);
        }
        Ok(())
    }

    /// A case is stored from the moment that its file is known to be an image.
    pub fn note_thumbnail(self, case: Case, thumbnail: String) {
        if case.record.read_untracked().thumbnail.is_none() {
            case.record.write().thumbnail = Some(thumbnail);
            self.save_soon(case);
        }
    }

    fn keep_editor(self, case: Case) {
        let recent = &mut self.services.write_value().recent;
        recent.retain(|&other| other != case);
        recent.push(case);
        if recent.len() > KEPT_EDITORS {
            let oldest = recent.remove(0);
            oldest.recorded();
            oldest.editor.set(None);
            oldest.work.write_value().primed = None;
        }
    }
}
