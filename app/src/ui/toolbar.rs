use leptos::html;
use leptos::prelude::*;
use limn_editor::{Command, Controls, Section, Tool};
use limn_imaging::Side;

use super::controls::{choice, command, slider};
use super::measurements::known_length;
use crate::app::App;

pub fn tools(app: App) -> AnyView {
    let (kit, tool) = (NodeRef::<html::Div>::new(), Memo::new(move |_| app.controls.read().tool));
    // On a phone the kit scrolls, and a tool may be chosen from elsewhere.
    Effect::new(move |before: Option<Option<()>>| {
        let place = Section::Tools.commands().position(|command| command == Command::Use(tool.get()))? as i32;
        // Measuring the kit lays the page out, which its start is spared.
        let kit = kit.get_untracked().filter(|_| before.is_some())?;
        let width = kit.scroll_width() / Section::Tools.commands().count() as i32;
        kit.set_scroll_left(kit.scroll_left().max((place + 1) * width - kit.client_width()).min(place * width));
        Some(())
    });
    view! {
        <nav class="tools" aria-label="Tools">
            <div class="kit" node_ref=kit>{Section::Tools.commands().map(|tool| command(app, tool, "square")).collect_view()}</div>
            <div class="history">{[Command::Undo, Command::Redo].map(|step| command(app, step, "square"))}</div>
        </nav>
    }
    .into_any()
}

/// The strip under the image: the tool's one setting, its hint, and the view's controls.
pub fn options(app: App) -> AnyView {
    let tool = Memo::new(move |_| app.controls.read().tool);
    let hint = app.watch(move |editor| editor.hint(&app.controls.read()));
    let opposite = move || match tool.get() {
        Tool::Brush => " Right button or Shift erases.",
        tool if tool.has_sides() && app.controls.read().side == Side::Include => " Right button or Shift excludes.",
        _ => "",
    };
    let zoom = app.watch(|editor| format!("{:.0}%", editor.view.scale() * 100.0));
    let side = move |name: &str, side: Side| {
        choice(name.into(), move || app.controls.read().side == side, move || app.controls.write().side = side)
    };
    let size = slider(
        "Size",
        Controls::BRUSH_RANGE,
        move || app.controls.read().brush,
        move |size, _| app.controls.write().brush = size,
    );
    view! {
        <div class="options">
            <div class="segments" role="group" aria-label="What a press does" class:absent=move || !tool.get().has_sides()>
                {side("Include", Side::Include)} {side("Exclude", Side::Exclude)}
            </div>
            <div class:absent=move || !tool.get().has_size()>{size}</div>
            <div class:absent=move || tool.get() != Tool::Ruler>{known_length(app)}</div>
            <p class="hint">{hint} <span class="fine">{opposite}</span></p>
            <div class="row">
                {command(app, Command::HideMask, "square")}
                {command(app, Command::ZoomOut, "square fine")}
                <span class="zoom fine">{zoom}</span>
                {command(app, Command::ZoomIn, "square fine")}
                {command(app, Command::Fit, "square")}
            </div>
        </div>
    }
    .into_any()
}
