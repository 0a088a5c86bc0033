use icondata_core::Icon;
use icondata_lu as lucide;
use leptos::prelude::*;
use limn_editor::{Command, LabelStyle};
use limn_imaging::Label;

use super::controls::{command, icon, icon_button};
use crate::app::App;

pub fn labels(app: App) -> AnyView {
    let values = app.watch(|editor| editor.document().labels().iter().map(|label| label.value).collect::<Vec<_>>());
    let several = Memo::new(move |_| values.read().as_ref().is_some_and(|values| values.len() > 1));
    view! {
        <section>
            <div class="heading"><h2>"Labels"</h2> {command(app, Command::AddLabel, "square")}</div>
            <ul class="labels" class:several=several>
                <For each=move || values.get().unwrap_or_default() key=|&value| value children=move |value| row(app, value) />
            </ul>
        </section>
    }
    .into_any()
}

fn row(app: App, value: Label) -> impl IntoView {
    let style = app.watch(move |editor| editor.document().label(value).cloned());
    let selected = app.watch(move |editor| editor.label().value == value);
    let restyle = move |change: &dyn Fn(&mut LabelStyle)| {
        if let Some(mut style) = style.get_untracked().flatten() {
            change(&mut style);
            app.edit(|editor| editor.restyle_label(style));
        }
    };
    let switch = move |name: &'static str,
                       [off, on]: [Icon; 2],
                       is_on: fn(&LabelStyle) -> bool,
                       flip: fn(&mut LabelStyle)| {
        let is_on = move || style.get().flatten().is_some_and(|style| is_on(&style));
        view! {
            <button class="square" aria-label=format!("{name} label {value}") title=name aria-pressed=move || is_on().to_string() on:click=move |_| restyle(&flip)>
                {move || icon(if is_on() { on } else { off })}
            </button>
        }
    };
    let select = move || {
        if selected.get_untracked() == Some(false) {
            app.edit(|editor| editor.select_label(value));
        }
    };
    view! {
        <li aria-current=move || (selected.get() == Some(true)).to_string()>
            <input
                type="color"
                aria-label=format!("Colour of label {value}")
                prop:value=move || style.get().flatten().map(|LabelStyle { colour: [red, green, blue], .. }| format!("#{red:02x}{green:02x}{blue:02x}"))
                on:change=move |event| {
                    if let Ok(colour) = u32::from_str_radix(event_target_value(&event).trim_start_matches('#'), 16) {
                        let [_, colour @ ..] = colour.to_be_bytes();
                        restyle(&|style| style.colour = colour);
                    }
                }
            />
            <input
                type="text"
                aria-label=format!("Name of label {value}")
                prop:value=move || style.get().flatten().map(|style| style.name)
                // The first click on a label selects it, and only the next one starts typing.
                on:mousedown=move |event| {
                    if selected.get_untracked() == Some(false) {
                        event.prevent_default();
                        select();
                    }
                }
                on:focus=move |_| select()
                on:change=move |event| restyle(&|style| style.name = event_target_value(&event))
                on:keydown=|event| {
                    if event.key() == "Enter" {
                        drop(event_target::<web_sys::HtmlElement>(&event).blur());
                    }
                }
            />
            {switch("Hide", [lucide::LuEye, lucide::LuEyeOff], |style| !style.visible, |style| style.visible ^= true)}
            {switch("Lock", [lucide::LuLockOpen, lucide::LuLock], |style| style.locked, |style| style.locked ^= true)}
            <span class="delete">{icon_button(lucide::LuTrash2, "Delete label", move || app.edit(|editor| editor.delete_label(value)))}</span>
        </li>
    }
}
