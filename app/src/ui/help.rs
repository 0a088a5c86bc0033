use leptos::prelude::*;
use limn_editor::{Command, Section};

use super::controls::dialog;
use crate::app::{App, Sheet};

const POINTER: [(&str, &str); 4] = [
    ("Exclude or erase", "Right button"),
    ("Exclude or erase", "Shift+drag"),
    ("Pan", "Space+drag"),
    ("Zoom", "Wheel"),
];

pub fn help(app: App) -> AnyView {
    let section = |title: &'static str, rows: Vec<(&'static str, &'static str)>| {
        let rows = rows.into_iter().map(|(name, key)| view! { <dt>{name}</dt><dd><kbd>{key}</kbd></dd> });
        view! { <section><h3>{title}</h3><dl>{rows.collect_view()}</dl></section> }
    };
    let row = |command: Command| (command.name(), command.keys()[0].trim_start_matches("Arrow"));
    let keys = move || {
        view! {
            <div class="columns">
                {Section::ALL.map(|each| section(each.name(), each.commands().map(row).collect()))}
                {section("Mouse", POINTER.into())}
            </div>
        }
        .into_any()
    };
    dialog(app, Sheet::Help, "Keys", keys)
}
