//! Giving many frames their masks in a row: by the model, by following the tissue, or between key frames.

use gloo::timers::future::TimeoutFuture;
use leptos::prelude::*;
use limn_editor::{Editor, Origin, Tracker};
use limn_imaging::{Finding, Rect, Slice, Suggestion};
use limn_protocol::engine::{Request, Subject};
use limn_protocol::pictures::Shot;

use crate::app::App;
use crate::browser;
use crate::case::Case;
use crate::outlining::Intent;

#[derive(Clone, Copy, PartialEq)]
pub struct Progress {
    /// Tells this run from any earlier one that is still winding down.
    run: u64,
    pub doing: &'static str,
    pub done: usize,
    pub total: usize,
}

impl Progress {
    /// Whatever costs time for every frame is done only when this changes, or a run would take time by the square of
    /// its length.
    pub fn stage(self) -> usize {
        self.done * 20 / self.total
    }
}

impl App {
    pub async fn outline_all(self) {
        if self.catalogue.read_untracked().takes_volumes(&self.model.read_untracked()) {
            return self.outline_current(Intent::Asked);
        }
        let Some((case, asked)) = untrack(|| self.shown().zip(self.read(Editor::ask))) else { return };
        let source =
            case.record.read_untracked().source.clone().filter(|source| source.finding != Finding::Unsupported);
        // One task for all, so that a guess cannot change in the middle of a loop.
        let Some(task) = self.task_for(case).or(source.map(|source| source.task)) else {
            return self.notify("Choose above what to outline first.".into());
        };
        let slices = (0..asked.slice.count()).map(|index| asked.slice.at(index)).collect();
        self.fill("Outlining", case, slices, async |shot, run| {
            if case.peek(|editor| editor.may_fill(shot.slice)) != Some(true) {
                return Ok(());
            }
            let entry = self.entry(Some(case)).await?.ok_or("the model does not know this task")?;
            let image = self.reduce(case, shot, asked.area, self.engines().load(&entry.file).await?.input_size).await?;
            let subject = Subject { file: entry.file.clone(), image, task: Some(task.clone()) };
            let (answer, _) =
                self.engines().run::<Suggestion>(&entry.file, &Request::Analyse { subject, keep: false }).await?;
            let is_current =
                |editor: &Editor| self.is_filling(run) && editor.document().at(shot.slice).scan_area() == asked.area;
            if case.peek(is_current) == Some(true) {
                self.edit_and_save_later(case, |editor| {
                    editor.fill_with_suggestion(shot.slice, answer.value, &entry.name, run)
                });
            }
            Ok(())
        })
        .await;
    }

    /// As far as the next frame that was drawn or corrected.
    pub async fn carry_forward(self) {
        let start = |editor: &Editor| {
            let (document, key) = (editor.document(), editor.document().slice());
            let later = (key.index() + 1..key.count()).map(|index| key.at(index));
            let free = later.take_while(|&slice| document.origin(slice) != Some(Origin::Hand));
            (document.mask().clone(), [key].into_iter().chain(free).collect::<Vec<_>>())
        };
        let Some((case, (mask, slices))) = untrack(|| self.shown().zip(self.read(start))) else { return };
        if mask.is_empty() || slices.len() == 1 {
            let lacking = if mask.is_empty() { "this frame has no mask" } else { "no frame after this one is free" };
            return self.notify(format!("There is nothing to carry forward: {lacking}."));
        }
        let mut tracker: Option<Tracker> = None;
        self.fill("Carrying forward", case, slices, async |shot, run| {
            let picture = self.reduce(case, shot, Rect::whole(mask.size()), Tracker::PICTURE).await?;
            match &mut tracker {
                None => tracker = Tracker::new(&mask, &picture),
                Some(tracker) if self.is_filling(run) => {
                    self.edit_and_save_later(case, |editor| {
                        editor.fill_with_carried(shot.slice, &tracker.follow(&picture), run)
                    });
                }
                Some(_) => {}
            }
            Ok(())
        })
        .await;
    }

    pub fn interpolate(self) {
        let filled = untrack(|| self.shown()).and_then(|case| self.edit_case(case, Editor::interpolate));
        if filled == Some(0) {
            self.notify("To interpolate, outline this label on two frames that have others between them.".into());
        }
    }

    /// Changes with the masks of the case on screen, and while they are being filled in, with each stage of that.
    pub fn version(self) -> Option<(Case, Option<usize>, u64)> {
        let stage = self.filling.get().map(Progress::stage);
        Some((self.shown()?, stage, if stage.is_some() { 0 } else { self.read(Editor::revision)? }))
    }

    fn is_filling(self, run: u64) -> bool {
        self.filling.get_untracked().is_some_and(|progress| progress.run == run)
    }

    /// Does `step` for each slice, until the user stops it.
    async fn fill(
        self,
        doing: &'static str,
        case: Case,
        slices: Vec<Slice>,
        mut step: impl AsyncFnMut(Shot, u64) -> Result<(), String>,
    ) {
        let (run, total, window) = (browser::now().to_bits(), slices.len(), case.window.get_untracked());
        for (done, slice) in slices.into_iter().enumerate() {
            let progress = Progress { run, doing, done, total };
            if self.filling.write().replace(progress).is_some_and(|before| before.stage() != progress.stage()) {
                self.save_soon(case);
            }
            // The user's clicks come first, and an answer is dropped if the document moves on meanwhile.
            while untrack(|| self.is_busy()) && self.is_filling(run) {
                TimeoutFuture::new(30).await;
            }
            if let Err(cause) = step(Shot { slice, window }, run).await {
                self.notify(format!("{doing} stopped at frame {}: {cause}.", slice.index() + 1));
                break;
            }
            if !self.is_filling(run) {
                break;
            }
        }
        self.save_soon(case);
        self.filling.maybe_update(|progress| progress.take_if(|progress| progress.run == run).is_some());
    }
}
