use leptos::prelude::*;
use limn_editor::{Command, Section};
use limn_imaging::Window;
use wasm_bindgen_futures::spawn_local;

use super::comparison::comparison;
use super::controls::{choice, command, slider, text_button};
use super::labels::labels;
use super::measurements::{Measured, measurements};
use super::model::model;
use crate::app::{App, Look};
use crate::intake::Picking;
use crate::outlining::Intent;

pub const DISCLAIMER: &str = "For annotation and research. Not a diagnostic device.";

pub fn panel(app: App, measured: Measured) -> AnyView {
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
            {measurements(app, measured)}
            {comparison(app)}
            <section>
                <h2>"Display"</h2>
                {windows(app)}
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
                <summary>"This case"</summary>
                <div class="grid">
                    {text_button("Open a mask", move || app.pick(Some(Picking::Mask)))}
                    {text_button("Remove this case", move || app.current.get_untracked().into_iter().for_each(|case| app.ask_to_remove(case)))}
                </div>
            </details>
            <footer>{keeping(app)} <p class="quiet">{DISCLAIMER}</p></footer>
        </aside>
    }
    .into_any()
}

/// For a file with more shades than a screen has.
fn windows(app: App) -> impl IntoView {
    let presets = app.watch(|editor| {
        let own = editor.layout().window?;
        let (centre, width) = (own.low.midpoint(own.high), own.high - own.low);
        let part = |from: f64, to: f64| Window { low: centre + from * width, high: centre + to * width };
        let presets = if editor.layout().hounsfield {
            let standard = [
                ("Soft tissue", 40, 400),
                ("Lung", -600, 1500),
                ("Bone", 400, 1800),
                ("Brain", 40, 80),
                ("Liver", 60, 150),
            ];
            standard.map(|(name, centre, width)| (name, Window::centred(centre.into(), width.into()))).to_vec()
        } else {
            vec![
                ("Narrow", part(-0.25, 0.25)),
                ("Wide", part(-0.5, 1.5)),
                ("Dark parts", part(-0.5, 0.0)),
                ("Bright parts", part(0.0, 0.5)),
            ]
        };
        Some(
            [("As saved", None)]
                .into_iter()
                .chain(presets.into_iter().map(|(name, window)| (name, Some(window))))
                .collect::<Vec<_>>(),
        )
    });
    let button = move |(name, window): (&str, Option<Window>)| {
        let choose = move || app.current.get_untracked().into_iter().for_each(|case| case.window.set(window));
        choice(name.into(), move || app.current.get().is_some_and(|case| case.window.get() == window), choose)
    };
    move || {
        let buttons = presets.get().flatten()?.into_iter().map(button).collect_view();
        Some(view! { <div class="grid windows" role="group" aria-label="Window">{buttons}</div> })
    }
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
