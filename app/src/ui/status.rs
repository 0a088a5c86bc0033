//! The line above the image: which case this is, and what the model made of it.

use icondata_lu as lucide;
use leptos::prelude::*;
use limn_editor::{Command, Editor, Source, Status};
use limn_imaging::Finding;
use limn_protocol::files::Format;

use super::controls::{command, icon, text_button};
use crate::app::App;
use crate::case::{Activity, Case};
use crate::catalogue::task_title;
use crate::filling::Progress;
use crate::outlining::Intent;

#[derive(Clone, Copy, PartialEq)]
enum Tone {
    Plain,
    Busy,
    Warning,
    Done,
}

#[derive(Clone, PartialEq)]
struct Line {
    tone: Tone,
    text: String,
    /// A button's name, and what it does.
    offer: Option<(&'static str, Offer)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Offer {
    Outline,
    ExportAll,
    Stop,
}

fn line(app: App, case: Case) -> Line {
    let say = |tone, text: &str| Line { tone, text: text.into(), offer: None };
    let stoppable = |text: &str| Line { offer: Some(("Stop", Offer::Stop)), ..say(Tone::Busy, text) };
    let (record, activity) = (case.record.read(), case.activity.get());
    if let Some(Progress { doing, done, total, .. }) = app.filling.get() {
        return stoppable(&format!("{doing}: {done} of {total}"));
    }
    if app.exporting.get() {
        return say(Tone::Busy, "Exporting…");
    }
    let untouched = |editor: &Editor| {
        let document = editor.document();
        document.frames().len() > 1 && document.origin(document.slice()).is_none() && document.mask().is_empty()
    };
    let turned_away = record.source.as_ref().is_some_and(|source| source.finding == Finding::Unsupported);
    let in_3d = record.source.as_ref().is_some_and(|source| app.catalogue.read().takes_volumes(&source.model));
    let untouched = app.read(untouched) == Some(true) && !in_3d && !(turned_away && record.status == Status::Suggested);
    match (activity, record.status, &record.source) {
        (Activity::Failed(cause), ..) => {
            Line { offer: Some(("Try again", Offer::Outline)), ..say(Tone::Warning, &format!("No outline: {cause}.")) }
        }
        _ if app.shown().is_none() => say(Tone::Busy, "Opening…"),
        (Activity::Outlining, ..) if app.engines().is_loading() => stoppable("Loading the model…"),
        (Activity::Outlining, Status::New | Status::Suggested, _) => stoppable("Outlining…"),
        (Activity::Outlining, ..) if untouched || case.work.read_value().is_asked => stoppable("Outlining…"),
        (Activity::Stopped, Status::New | Status::Suggested, _) => {
            Line { offer: Some(("Outline it", Offer::Outline)), ..say(Tone::Plain, "Stopped.") }
        }
        _ if app.playing.get() => say(Tone::Plain, "Playing"),
        (_, Status::Accepted, _) if app.has_several() && app.count(Status::Accepted) == app.cases.read().len() => {
            Line { offer: Some(("Export them all", Offer::ExportAll)), ..say(Tone::Done, "Every case is accepted.") }
        }
        (_, Status::Accepted, _) => say(Tone::Done, "Accepted"),
        (Activity::NeedsTask, ..) => {
            say(Tone::Warning, &format!("Choose above what {} should outline.", app.model.get()))
        }
        (Activity::Overtaken, ..) => Line {
            offer: Some(("Use the model’s outline", Offer::Outline)),
            ..say(Tone::Plain, "You drew first, so your mask was kept.")
        },
        _ if untouched => {
            Line { offer: Some(("Outline it", Offer::Outline)), ..say(Tone::Plain, "This frame has no outline.") }
        }
        (_, Status::Imported, _) => say(Tone::Plain, "Mask from a file"),
        (_, Status::Corrected, _) => say(Tone::Plain, "Corrected"),
        (_, _, None) => say(Tone::Plain, "No outline"),
        (_, _, Some(Source { task, guessed, finding, .. })) => {
            let task = format!("{}{}", task_title(task), if *guessed { " (guessed)" } else { "" });
            let here = app.read(|editor| editor.document().finding(editor.document().slice())).flatten();
            match here.filter(|_| !in_3d).unwrap_or(*finding) {
                Finding::Outlined { doubtful: false, .. } => say(Tone::Plain, &format!("{task}: outlined")),
                Finding::Outlined { .. } => say(Tone::Warning, &format!("{task}: doubtful, so check the outline")),
                Finding::NothingFound => say(Tone::Plain, &format!("Nothing found. Looked for: {task}.")),
                Finding::Unsupported => {
                    say(Tone::Warning, "Not a supported kind of image. Choose a task above, or click to outline.")
                }
            }
        }
    }
}

pub fn status(app: App) -> AnyView {
    let line = Memo::new(move |_| app.current.get().map(|case| line(app, case)));
    let name = Memo::new(move |_| app.current.get().map(Case::name));
    let place = move || app.place().map(|place| format!("{} / {}", place + 1, app.cases.read().len()));
    let show = move |Line { tone, text, offer }| {
        let (class, picture) = match tone {
            Tone::Plain => ("", None),
            Tone::Busy => ("busy", Some(lucide::LuLoaderCircle)),
            Tone::Warning => ("warning", Some(lucide::LuTriangleAlert)),
            Tone::Done => ("done", Some(lucide::LuCircleCheck)),
        };
        let button = offer.map(|(name, offer)| {
            text_button(name, move || match offer {
                Offer::Outline => app.outline_current(Intent::Asked),
                Offer::ExportAll => app.export(Format::Masks, app.cases.get_untracked()),
                Offer::Stop if app.filling.read_untracked().is_some() => app.filling.set(None),
                Offer::Stop => app.stop_outlining(),
            })
        });
        view! { <p class=class>{picture.map(icon)} <span>{text}</span> {button}</p> }
    };
    view! {
        <div class="status">
            <span class="name" title=name>{name}</span>
            <div class="finding" role="status">{move || line.get().map(show)}</div>
            <div class="row">
                <span class="row" class:absent=move || !app.has_several()>
                    {command(app, Command::PreviousCase, "square")}
                    <span class="quiet place">{place}</span>
                    {command(app, Command::NextCase, "square")}
                </span>
                {command(app, Command::Accept, "")}
            </div>
            {model_progress(app)}
        </div>
    }
    .into_any()
}

pub fn model_progress(app: App) -> impl IntoView {
    let progress = Memo::new(move |_| app.engines().progress());
    view! {
        <progress
            aria-label="Loading the model"
            class:absent=move || progress.read().is_none()
            value=move || progress.get().unwrap_or_default()
        ></progress>
    }
}
