use leptos::html;
use leptos::prelude::*;
use limn_editor::{Command, Section};

use super::controls::icon_button;
use crate::app::{App, Sheet};

const POINTER: [(&str, &str); 4] = [
    ("Exclude or erase", "Right button"),
    ("Exclude or erase", "Shift+drag"),
    ("Pan", "Space+drag"),
    ("Zoom", "Wheel"),
];

pub fn help(app: App) -> AnyView {
    let dialog = NodeRef::<html::Dialog>::new();
    Effect::new(move || match (dialog.get(), app.sheet.get()) {
        (Some(dialog), Some(Sheet::Help)) => drop(dialog.show_modal()),
        (Some(dialog), _) => dialog.close(),
        _ => {}
    });
    let section = |title: &'static str, rows: Vec<(&'static str, &'static str)>| {
        let rows = rows.into_iter().map(|(name, key)| view! { <dt>{name}</dt><dd><kbd>{key}</kbd></dd> });
        view! { <section><h3>{title}</h3><dl>{rows.collect_view()}</dl></section> }
    };
    let row = |command: Command| (command.name(), command.keys()[0]);
    view! {
        <dialog node_ref=dialog aria-labelledby="help" on:close=move |_: web_sys::Event| app.sheet.set(None)>
            <div class="heading"><h2 id="help">"Keys"</h2> {icon_button(icondata_lu::LuX, "Close", move || app.sheet.set(None))}</div>
            <div class="columns">
                {Section::ALL.map(|each| section(each.name(), each.commands().map(row).collect()))}
                {section("Mouse", POINTER.into())}
            </div>
        </dialog>
    }
    .into_any()
}
