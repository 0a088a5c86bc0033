//! The model in use, its engine, and how fast they are on this device.

use leptos::prelude::*;
use limn_imaging::Finding;
use wasm_bindgen_futures::spawn_local;

use super::controls::{choice, facts, text_button};
use crate::app::App;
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
    let last_run = move || {
        let engine = |kind| if kind == Kind::Cpu { "the CPU" } else { "WebGPU" };
        app.last_run.get().map_or("–".into(), |run| format!("{:.0} ms on {}", run.milliseconds, engine(run.engine)))
    };
    view! {
        <details>
            <summary>"Model" <span class="quiet">{app.model}</span></summary>
            <div class="segments" role="group" aria-label="Model">{models}</div>
            <dl>
                <dt>"Confidence"</dt><dd>{confidence}</dd>
                <dt>"Last run"</dt><dd>{last_run}</dd>
                <dt>"WebGPU"</dt><dd>{app.engines().report}</dd>
                <dt>"Pixels"</dt><dd>{app.watch(|editor| editor.document().mask().size().to_string())}</dd>
            </dl>
            {benchmark(app)}
            <div class:absent=!offline::is_possible()>
                {text_button("Keep for offline use", move || spawn_local(app.keep_model_offline()))}
            </div>
        </details>
    }
    .into_any()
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
