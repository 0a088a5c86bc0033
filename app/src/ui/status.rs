//! The line above the image: which case this is, and what the model made of it.

use icondata_lu as lucide;
use leptos::prelude::*;
use limn_editor::{Command, Source, Status};
use limn_imaging::Finding;

use super::controls::{command, icon, text_button};
use crate::app::App;
use crate::case::{Activity, Case};
use crate::catalogue::task_title;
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
    /// The name of a button that runs the model again.
    retry: Option<&'static str>,
}

fn line(app: App, case: Case) -> Line {
    let say = |tone, text: &str| Line { tone, text: text.into(), retry: None };
    let (record, activity) = (case.record.read(), case.activity.get());
    match (activity, record.status, &record.source) {
        (Activity::Failed(cause), ..) => {
            Line { retry: Some("Try again"), ..say(Tone::Warning, &format!("No outline: {cause}.")) }
        }
        _ if app.shown().is_none() => say(Tone::Busy, "Opening…"),
        (Activity::Outlining, ..) if app.engines().progress.read().is_some() => say(Tone::Busy, "Loading the model…"),
        (Activity::Outlining, Status::New | Status::Suggested, _) => say(Tone::Busy, "Outlining…"),
        (_, Status::Accepted, _) => say(Tone::Done, "Accepted"),
        (Activity::NeedsTask, ..) => {
            say(Tone::Warning, &format!("Choose above what {} should outline.", app.model.get()))
        }
        (Activity::Overtaken, ..) => Line {
            retry: Some("Use the model’s outline"),
            ..say(Tone::Plain, "You drew first, so your mask was kept.")
        },
        (_, Status::Corrected, _) => say(Tone::Plain, "Corrected"),
        (_, _, None) => say(Tone::Plain, "No outline"),
        (_, _, Some(Source { task, guessed, finding, .. })) => {
            let task = format!("{}{}", task_title(task), if *guessed { " (guessed)" } else { "" });
            match finding {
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
    let show = move |Line { tone, text, retry }| {
        let (class, picture) = match tone {
            Tone::Plain => ("", None),
            Tone::Busy => ("busy", Some(lucide::LuLoaderCircle)),
            Tone::Warning => ("warning", Some(lucide::LuTriangleAlert)),
            Tone::Done => ("done", Some(lucide::LuCircleCheck)),
        };
        let retry = retry.map(|name| text_button(name, move || app.outline_current(Intent::Asked)));
        view! { <p class=class>{picture.map(icon)} <span>{text}</span> {retry}</p> }
    };
    view! {
        <div class="status">
            <span class="name" title=name>{name}</span>
            <div class="finding" role="status">{move || line.get().map(show)}</div>
            <div class="row">
                <span class="row" class:absent=move || !app.has_several()>
                    {command(app, Command::PreviousCase, "square")} {command(app, Command::NextCase, "square")}
                </span>
                {command(app, Command::Accept, "")}
            </div>
            {model_progress(app)}
        </div>
    }
    .into_any()
}

pub fn model_progress(app: App) -> impl IntoView {
    let progress = app.engines().progress;
    view! {
        <progress
            aria-label="Loading the model"
            class:absent=move || progress.read().is_none()
            value=move || progress.get().unwrap_or_default()
        ></progress>
    }
}
