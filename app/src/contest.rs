//! Several models on the slice that is open, to be compared.

use leptos::prelude::*;
use limn_editor::{Asked, Editor};
use limn_imaging::score::Overlap;
use limn_imaging::{Finding, ImagePoint, Mask, Proposal, Runs};
use limn_protocol::engine::{Loaded, Subject};
use limn_protocol::pictures::Shot;

use crate::app::{App, Run};
use crate::case::Case;
use crate::catalogue::Entry;

/// A larger model waits to be asked for.
const LARGEST_UNASKED: f64 = 50e6;

#[derive(Clone, Copy)]
pub struct Contest {
    app: App,
    case: Case,
    asked: Asked,
    pub entrants: StoredValue<Vec<Entrant>>,
    running: StoredValue<bool>,
}

#[derive(Clone)]
pub struct Entrant {
    pub entry: Entry,
    /// `None` leaves it to the model.
    pub task: Option<String>,
    pub chosen: RwSignal<bool>,
    /// `None` until it has run.
    pub outcome: RwSignal<Option<Result<Outcome, String>>>,
}

impl Entrant {
    /// Its mask, if it is chosen and has one.
    pub fn mask(&self) -> Option<Mask> {
        Some(self.outcome.read().as_ref().filter(|_| self.chosen.get())?.as_ref().ok()?.mask.clone())
    }
}

#[derive(Clone)]
pub struct Outcome {
    pub proposal: Proposal,
    pub run: Run,
    pub loaded: Loaded,
    /// On the open slice.
    pub mask: Mask,
    /// From a model for volumes.
    frames: Option<Vec<Mask>>,
}

impl Outcome {
    /// Over the whole volume where both have that, and else on the open slice.
    fn dice(&self, mask: &Mask, frames: Option<&[Mask]>) -> f64 {
        match self.frames.as_ref().zip(frames) {
            Some((own, frames)) => Overlap::between_stacks(frames, own),
            None => Overlap::between(mask, &self.mask),
        }
        .dice()
    }
}

impl Contest {
    /// Every model that can run on the open case. Those that know its task are chosen.
    pub fn new(app: App) -> Option<Self> {
        let (case, catalogue) = (app.shown()?, app.catalogue.read());
        let (asked, is_volume) = app.read(|editor| (editor.ask(), editor.layout().is_volume()))?;
        let record = case.record.read();
        let outlined = record.source.as_ref().filter(|source| source.finding != Finding::Unsupported);
        let task = outlined.map(|source| source.task.clone()).or(record.task.clone());
        // A mask from a file has no task, but the model has guessed one so as to take clicks.
        let guess = || case.work.read_value().primed.as_ref().filter(|_| record.source.is_none())?.subject.task.clone();
        let task = task.or_else(guess);
        let entrant = |name: String| {
            let knowing = task.as_ref().and_then(|task| catalogue.find(&name, Some(task)));
            let entry =
                knowing.clone().or_else(|| catalogue.find(&name, None)).filter(|entry| is_volume || !entry.volumes)?;
            let is_small = app.engines().offered_bytes(&entry.file).is_none_or(|bytes| bytes < LARGEST_UNASKED);
            let chosen = RwSignal::new(knowing.is_some() && is_small || name == *app.model.read());
            Some(Entrant {
                entry,
                task: task.clone().filter(|_| knowing.is_some()),
                chosen,
                outcome: RwSignal::new(None),
            })
        };
        let entrants = StoredValue::new(catalogue.names().into_iter().filter_map(entrant).collect());
        Some(Self { app, case, asked, entrants, running: StoredValue::new(false) })
    }

    /// Runs those that are chosen and have not run, one after another so that each has the device to itself. It ends early
    /// if the comparison is closed.
    pub async fn run(self) -> Option<()> {
        if std::mem::replace(&mut *self.running.try_write_value()?, true) {
            return None;
        }
        let is_due = |entrant: &Entrant| entrant.chosen.get_untracked() && entrant.outcome.read_untracked().is_none();
        while let Some(entrant) = self.entrants.try_get_value()?.into_iter().find(is_due) {
            entrant.outcome.try_set(Some(self.attempt(&entrant).await));
        }
        self.running.try_update_value(|running| *running = false)
    }

    async fn attempt(self, Entrant { entry, task, .. }: &Entrant) -> Result<Outcome, String> {
        let Self { app, case, asked: Asked { slice, area, .. }, .. } = self;
        let layout = case.peek(|editor| editor.layout().clone()).ok_or("the case was closed")?;
        let loaded = app.engines().load(&entry.file).await?;
        let image =
            app.reduce(case, Shot { slice, window: case.window.get_untracked() }, area, loaded.input_size).await?;
        let subject = Subject { file: entry.file.clone(), image, task: task.clone() };
        let (mut proposal, mut run) = app.propose((case, &layout), entry, &subject, false, None).await?;
        // A model's first run also packs its weights, which would make the comparison unfair.
        if run.milliseconds < 1000.0 {
            (proposal, run) = app.propose((case, &layout), entry, &subject, false, None).await?;
        }
        let (mask, frames) = match &proposal {
            Proposal::Slice(suggestion) => (suggestion.to_mask(area.size).placed(area, slice.size()), None),
            Proposal::Volume(suggestion) => {
                let frames: Vec<Mask> = suggestion.frames.iter().map(Runs::to_mask).collect();
                (slice.read(&frames), Some(frames))
            }
        };
        Ok(Outcome { proposal, run, loaded, mask, frames })
    }

    /// Whether a model is still to run.
    pub fn is_running(self) -> bool {
        self.entrants.read_value().iter().any(|entrant| entrant.chosen.get() && entrant.outcome.read().is_none())
    }

    /// The mean Dice between one model's mask and each other's.
    pub fn agreement(self, own: &Outcome) -> Option<f64> {
        let others = self
            .entrants
            .get_value()
            .into_iter()
            .filter(|other| other.chosen.get() && other.entry.name != own.run.model);
        let dice = |other: Entrant| {
            other.outcome.read().as_ref()?.as_ref().ok().map(|it| own.dice(&it.mask, it.frames.as_deref()))
        };
        let each: Vec<f64> = others.filter_map(dice).collect();
        (!each.is_empty()).then(|| each.iter().sum::<f64>() / each.len() as f64)
    }

    /// The corners of the box round every outline that is shown.
    pub fn bounds(self) -> Option<[ImagePoint; 2]> {
        let masks = self.entrants.get_value().into_iter().filter_map(|entrant| entrant.mask()).chain(self.reference());
        let boxes = masks.flat_map(|mask| Runs::of(&mask).runs).map(|run| [run.start, run.y, run.end, run.y + 1]);
        let [left, top, right, bottom] =
            boxes.reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
        Some([(left, top), (right, bottom)].map(|(x, y)| ImagePoint::new(x as f32, y as f32)))
    }

    /// On the open slice.
    pub fn reference(self) -> Option<Mask> {
        self.case.peek(|editor| Some(self.asked.slice.read(editor.document().reference()?)))?
    }

    pub fn dice_with_reference(self, own: &Outcome) -> Option<f64> {
        let mask = self.reference()?;
        self.case.peek(|editor| own.dice(&mask, editor.document().reference()))
    }

    /// Makes a result the mask to edit, as a step that can be undone.
    pub fn take(self, Outcome { proposal, run, .. }: Outcome, guessed: bool) {
        let Self { app, case, asked, .. } = self;
        let take = |editor: &mut Editor| editor.adopt(proposal, &run.model, guessed, asked.slice);
        app.edit_case(case, take);
        case.work.write_value().outdated = false;
        app.announce(case, run);
        app.sheet.set(None);
    }
}
