use leptos::prelude::*;
use limn_editor::{Command, Section};
use limn_imaging::Finding;
use wasm_bindgen_futures::spawn_local;

use super::controls::{choice, command, slider, text_button};
use super::labels::labels;
use crate::app::{App, Look};
use crate::engines::Kind;
use crate::offline;
use crate::outlining::Intent;

pub const DISCLAIMER: &str = "For annotation and research. Not a diagnostic device.";

pub fn panel(app: App) -> AnyView {
    let look = move |name, range, part: fn(&mut Look) -> &mut f32| {
        slider(name, range, move || *part(&mut app.look.get()), move |value, _| *part(&mut app.look.write()) = value)
    };
    let threshold = app.watch(|editor| editor.document().threshold());
    let cut = move |probability, done| {
        app.edit(|editor| if done { editor.keep_threshold(probability) } else { editor.try_threshold(probability) });
    };
    view! {
        <aside class="panel" aria-label="Mask and settings">
            {labels(app)}
            <section>
                <h2>{Section::Mask.name()}</h2>
                <div class="grid">
                    {Section::Mask.commands().map(|operation| command(app, operation, "")).collect_view()}
                    {text_button("Outline again", move || app.outline_current(Intent::Asked))}
                </div>
                <fieldset disabled=move || threshold.get().flatten().is_none()>
                    {slider("Threshold", (0.02, 0.98), move || threshold.get().flatten().unwrap_or(0.5), cut)}
                </fieldset>
            </section>
            <section>
                <h2>"Display"</h2>
                {look("Tint opacity", (0.0, 0.8), |look| &mut look.tint)}
                {look("Brightness", (0.4, 2.4), |look| &mut look.brightness)}
                {look("Contrast", (0.4, 2.4), |look| &mut look.contrast)}
                <div class="grid">
                    {command(app, Command::ShowUncertainty, "")}
                    {text_button("Reset", move || app.look.set(Look::default()))}
                </div>
            </section>
            {model(app)}
            <details>
                <summary>"Your work"</summary>
                <div class="grid">
                    {text_button("Export all masks", move || app.export_masks())}
                    {text_button("Save project", move || app.export_project())}
                    {text_button("Remove this case", move || app.current.get_untracked().into_iter().for_each(|case| app.ask_to_remove(case)))}
                </div>
            </details>
            <footer>{keeping(app)} <p class="quiet">{DISCLAIMER}</p></footer>
        </aside>
    }
    .into_any()
}

fn model(app: App) -> AnyView {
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
            <div class:absent=!offline::is_possible()>
                {text_button("Keep for offline use", move || spawn_local(app.keep_model_offline()))}
            </div>
        </details>
    }
    .into_any()
}

/// Says whether work stays on this device, and offers the ways to change that.
pub fn keeping(app: App) -> AnyView {
    let saving = app.saving;
    let state = move || match (saving.keeps.get(), saving.failing.get(), saving.bytes_used.get()) {
        (false, ..) => "Nothing is kept. Export before you leave.".into(),
        (_, true, _) => "Not saved: storage is full or blocked.".into(),
        (_, _, Some(bytes)) if !app.cases.read().is_empty() => format!("{:.0} MB used.", (bytes / 1e6).ceil()),
        _ => String::new(),
    };
    view! {
        <div class="keeping">
            <label>
                <input type="checkbox" prop:checked=saving.keeps on:change=move |event| spawn_local(app.set_keeping(event_target_checked(&event))) />
                "Keep work on this device"
            </label>
            <span class="quiet" class:warning=saving.failing>{state}</span>
            <button class="link" on:click=move |_| spawn_local(app.erase_everything())>"Erase everything"</button>
        </div>
    }
    .into_any()
}
