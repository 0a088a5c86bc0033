use icondata_lu as lucide;
use leptos::prelude::*;
use limn_editor::{Command, Source};
use limn_imaging::Finding;

use super::controls::{choice, command, icon, icon_button};
use crate::app::{App, Sheet};
use crate::case::Activity;
use crate::catalogue::task_title;

pub fn header(app: App) -> AnyView {
    let toggle = move |sheet| app.sheet.update(|open| *open = (*open != Some(sheet)).then_some(sheet));
    view! {
        <header>
            <h1><span class="logo" aria-hidden="true" inner_html=include_str!("../../../public/icon.svg")></span> "Limn"</h1>
            {tasks(app)}
            <div class="actions">
                <label class="button open" title="Open files (Ctrl+O)">
                    {icon(lucide::LuFolderOpen)}
                    <span>"Open"</span>
                    <input
                        type="file"
                        multiple
                        aria-label="Open files"
                        node_ref=app.picker
                        on:change=move |_| app.take_picked()
                        on:cancel=move |_: web_sys::Event| app.take_picked()
                    />
                </label>
                <span class="export">{command(app, Command::Export, "primary")} {command(app, Command::ExportAs, "primary square")}</span>
                <span class="narrow" class:absent=move || !app.has_several()>
                    {icon_button(lucide::LuImages, "List of cases", move || toggle(Sheet::Cases))}
                </span>
                <span class="narrow">
                    {icon_button(lucide::LuSlidersHorizontal, "Labels and settings", move || toggle(Sheet::Panel))}
                </span>
                {command(app, Command::Help, "square help")}
            </div>
        </header>
    }
    .into_any()
}

/// Shows the task behind the outline on screen, whether the user chose it or the model guessed it.
fn tasks(app: App) -> impl IntoView {
    // The task in use, and whether it is left to the model.
    let state = Memo::new(move |_| {
        let Some(case) = app.current.get() else { return (app.task.get(), app.task.read().is_none()) };
        let record = case.record.read();
        match record.source.clone().filter(|_| case.activity.get() == Activity::Idle) {
            Some(Source { finding: Finding::Unsupported, .. }) => (None, true),
            Some(source) => (Some(source.task), source.guessed),
            None => (record.task.clone(), record.task.is_none()),
        }
    });
    let is_volume = app.watch(|editor| editor.layout().is_volume());
    let buttons = move || {
        let (catalogue, model) = (app.catalogue.read(), app.model.get());
        let mut tasks = catalogue.tasks(&model);
        let automatic = (catalogue.can_guess(&model) && tasks.len() > 1)
            .then(|| choice("Auto".into(), move || state.read().1, move || app.choose_task(None)));
        let task_button = |task: String| {
            let (title, task) = (task_title(&task), StoredValue::new(Some(task)));
            let in_use = move || state.read().0 == task.get_value();
            view! {
                <button
                    class:guessed=move || in_use() && state.read().1
                    aria-pressed=move || (in_use() && !state.read().1).to_string()
                    on:click=move |_| app.choose_task(task.get_value())
                >
                    {title}
                </button>
            }
        };
        // Where the model is for the other kind of case, the tasks of one that suits are a click away.
        let other_kind = is_volume.get().filter(|&is_volume| is_volume != catalogue.takes_volumes(&model));
        if let Some(suited) = other_kind.and_then(|is_volume| catalogue.first(|entry| entry.volumes == is_volume)) {
            tasks.extend(catalogue.tasks(&suited).into_iter().filter(|task| !catalogue.tasks(&model).contains(task)));
        }
        (automatic, tasks.into_iter().map(task_button).collect_view())
    };
    view! { <div class="segments tasks" role="group" aria-label="What to outline">{buttons}</div> }
}
