//! The model in use, its card and its engine, and how fast they are on this device.

use leptos::prelude::*;
use limn_imaging::Finding;
use limn_protocol::engine::Loaded;
use wasm_bindgen_futures::spawn_local;

use super::controls::{choice, dialog, facts};
use super::status::model_progress;
use crate::app::{App, Run, Sheet};
use crate::catalogue::task_title;
use crate::engines::{Kind, Timing};
use crate::offline;

pub fn model(app: App) -> AnyView {
    let models = move || {
        let button = |name: String| {
            let (shown, chosen) = (name.clone(), name.clone());
            choice(name, move || *app.model.read() == shown, move || app.choose_model(chosen.clone()))
        };
        app.catalogue.read().names().into_iter().map(button).collect_view()
    };
    let confidence = app.watch(|editor| match editor.document().source().map(|source| source.finding) {
        Some(Finding::Outlined { confidence, .. }) => format!("{confidence:.2}"),
        _ => "–".into(),
    });
    let last_run = move || app.last_run.get().map_or("–".into(), |run| timing(&run));
    let is_own = move || app.catalogue.read().is_own(&app.model.read());
    view! {
        <details>
            <summary>"Model" <span class="quiet">{app.model}</span></summary>
            <div class="grid models" role="group" aria-label="Model">{models}</div>
            <div class="links">
                <button class="link" on:click=move |_| app.sheet.set(Some(Sheet::Card))>"Model card"</button>
                <button class="link" on:click=move |_| app.pick(None)>"Add a model"</button>
                <button class="link" aria-label="Remove this model" class:absent=move || !is_own() on:click=move |_| spawn_local(app.remove_model())>"Remove"</button>
            </div>
            <button disabled=move || app.shown().is_none() on:click=move |_| app.sheet.set(Some(Sheet::Contest))>"Compare models"</button>
            <dl>
                <dt>"Confidence"</dt><dd>{confidence}</dd>
                <dt>"Last run"</dt><dd>{last_run}</dd>
                <dt>"WebGPU"</dt><dd>{app.engines().report}</dd>
                <dt>"Pixels"</dt><dd>{app.watch(|editor| editor.document().mask().size().to_string())}</dd>
            </dl>
            {benchmark(app)}
            <div class="links" class:absent=!offline::is_possible()>
                <button class="link" class:absent=is_own on:click=move |_| spawn_local(app.keep_models_offline(false))>"Keep for offline use"</button>
                <button class="link" on:click=move |_| spawn_local(app.keep_models_offline(true))>"Keep all"</button>
            </div>
        </details>
    }
    .into_any()
}

pub fn timing(run: &Run) -> String {
    format!("{:.0} ms on {}", run.milliseconds, if run.engine == Kind::Cpu { "the CPU" } else { "WebGPU" })
}

pub fn card(Loaded { description, tasks, card, .. }: Loaded) -> AnyView {
    let tasks = ("Tasks".to_owned(), vec![tasks.iter().map(|task| task_title(task)).collect::<Vec<_>>().join(", ")]);
    let row = |(heading, lines): (String, Vec<String>)| {
        view! { <dt>{heading}</dt><dd>{lines.into_iter().map(|line| view! { <p>{line}</p> }).collect_view()}</dd> }
    };
    view! { <p>{description}</p> <dl class="card">{[tasks].into_iter().chain(card).map(row).collect_view()}</dl> }
        .into_any()
}

/// The card of each file of the model in use.
pub fn card_dialog(app: App) -> AnyView {
    let body = move || {
        let (name, cards) = (app.model.get(), RwSignal::new(Vec::new()));
        let files = app.catalogue.read().files(&name);
        spawn_local(async move {
            for file in files {
                let loaded = app.engines().load(&file).await;
                cards.try_update(|cards| cards.push(loaded));
            }
        });
        let show = |loaded: Result<Loaded, String>| match loaded {
            Ok(loaded) => view! { <section>{card(loaded)}</section> }.into_any(),
            Err(cause) => view! { <p class="warning">{format!("No card: {cause}.")}</p> }.into_any(),
        };
        view! { <h3>{name}</h3> {model_progress(app)} {move || cards.get().into_iter().map(show).collect_view()} }
            .into_any()
    };
    dialog(app, Sheet::Card, "Model card", body)
}

fn benchmark(app: App) -> AnyView {
    let (rows, running) = (RwSignal::new(Vec::new()), RwSignal::new(false));
    let run = async move || {
        let entry = app.entry(app.current.get_untracked()).await?.ok_or("choose a task first")?;
        let row = |(engine, timing): (String, Result<Timing, String>)| match timing {
            Ok(Timing { outline, click: Some(click) }) => (engine, format!("{outline:.1} ms, and {click:.1} a click")),
            Ok(Timing { outline, click: None }) => (engine, format!("{outline:.1} ms")),
            Err(reason) => (engine, reason),
        };
        Ok::<_, String>(app.engines().benchmark(&entry.file).await?.into_iter().map(row).collect())
    };
    let start = move |_| {
        running.set(true);
        spawn_local(async move {
            match run().await {
                Ok(timings) => rows.set(timings),
                Err(cause) => app.notify(format!("The benchmark did not run: {cause}.")),
            }
            running.set(false);
        });
    };
    view! {
        <div class="benchmark" aria-live="polite">
            <button disabled=running on:click=start>{move || if running.get() { "Measuring…" } else { "Benchmark this device" }}</button>
            {move || facts(rows.get())}
        </div>
    }
    .into_any()
}
