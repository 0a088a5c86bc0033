//! Masks from files: how the open one compares with its reference, and which of overlapping segments to take.

use leptos::prelude::*;
use limn_editor::{Command, Editor, overlay};
use limn_imaging::score::Overlap;
use limn_protocol::files::Segment;
use wasm_bindgen_futures::spawn_local;

use super::controls::{command, dialog, facts, swatch, text_button};
use crate::app::{App, Sheet};
use crate::outlining::Intent;

pub fn comparison(app: App) -> AnyView {
    let state = app.watch(move |editor| {
        let document = editor.document();
        document.reference().map(|_| app.version())
    });
    let slice = app.watch(|editor| editor.document().slice());
    let overlap = move |count: fn(&Editor, &[limn_imaging::Mask]) -> Option<Overlap>| {
        state.get()??;
        untrack(|| app.read(|editor| count(editor, editor.document().reference()?)))?
    };
    let here = Memo::new(move |_| {
        slice.get()?;
        overlap(|editor, reference| {
            Some(Overlap::between(&editor.document().slice().read(reference), editor.document().mask()))
        })
    });
    let overall = Memo::new(move |_| {
        overlap(|editor, reference| {
            (reference.len() > 1).then(|| Overlap::between_stacks(reference, editor.document().frames()))
        })
    });
    let scores = move || {
        let rows = [("Dice", here.get()), ("Dice over all frames", overall.get())].into_iter();
        facts(rows.filter_map(|(name, overlap)| Some((name.into(), format!("{:.3}", overlap?.dice())))).collect())
    };
    let untouched = app.watch(|editor| editor.document().reference() == Some(editor.document().frames()));
    let swap = move || {
        if untouched.get() == Some(true) {
            text_button("Try the model", move || {
                app.look.write().difference = true;
                app.outline_current(Intent::Asked);
            })
        } else {
            text_button("Use reference", move || app.edit(Editor::use_reference))
        }
    };
    let key = overlay::difference_labels().map(|label| view! { <li>{swatch(label.colour)}{label.name}</li> });
    view! {
        <section aria-label="Reference" class:absent=move || here.read().is_none()>
            <div class="heading">
                <h2>"Reference"</h2>
                <button class="link" on:click=move |_| app.edit(Editor::drop_reference)>"Remove"</button>
            </div>
            {scores}
            <div class="grid">{command(app, Command::ShowDifference, "")} {swap}</div>
            <ul class="key quiet" class:absent=move || !app.look.read().difference>{key}</ul>
        </section>
    }
    .into_any()
}

pub fn segments(app: App) -> AnyView {
    let body = move || {
        let chosen = RwSignal::new(Vec::<usize>::new());
        let all = app.choice.get_untracked().map(|choice| choice.segments).unwrap_or_default();
        let names = StoredValue::new(all.iter().map(|segment| segment.name.clone()).collect::<Vec<_>>());
        let row = move |(place, Segment { name, overlaps })| {
            let rival = Memo::new(move |_| overlaps.iter().copied().find(|other| chosen.read().contains(other)));
            let toggle = move |event| {
                chosen.write().retain(|&other| other != place);
                chosen.write().extend(event_target_checked(&event).then_some(place));
            };
            view! {
                <li>
                    <label><input type="checkbox" disabled=move || rival.read().is_some() on:change=toggle />{name}</label>
                    <span class="quiet">{move || rival.get().map(|other| format!("overlaps {}", names.read_value()[other]))}</span>
                </li>
            }
        };
        view! {
            <p class="quiet">"Some of this file's segments cover the same pixels, and a pixel holds one label. Choose those to bring in."</p>
            <ul class="choices">{all.into_iter().enumerate().map(row).collect_view()}</ul>
            <div class="row">
                <button class="primary" disabled=move || chosen.read().is_empty() on:click=move |_| spawn_local(app.choose_segments(chosen.get_untracked()))>
                    "Import"
                </button>
                {text_button("Import none", move || spawn_local(app.choose_segments(Vec::new())))}
            </div>
        }
        .into_any()
    };
    dialog(app, Sheet::Segments, "Segments overlap", body)
}
