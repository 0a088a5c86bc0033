//! The buttons and sliders that the other views are made of.

use icondata_core::Icon;
use icondata_lu as lucide;
use leptos::prelude::*;
use limn_editor::{Command, Tool};

use crate::app::{App, Sheet};

pub fn icon(icon: Icon) -> AnyView {
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true" inner_html=icon.data></svg> }.into_any()
}

pub fn icon_button(picture: Icon, name: &'static str, action: impl Fn() + 'static) -> AnyView {
    view! { <button class="square" aria-label=name title=name on:click=move |_| action()>{icon(picture)}</button> }
        .into_any()
}

pub fn text_button(name: &'static str, action: impl Fn() + 'static) -> AnyView {
    view! { <button on:click=move |_| action()>{name}</button> }.into_any()
}

/// One of several, of which one is chosen.
pub fn choice(name: String, chosen: impl Fn() -> bool + Send + Sync + 'static, choose: impl Fn() + 'static) -> AnyView {
    view! { <button aria-pressed=move || chosen().to_string() on:click=move |_| choose()>{name}</button> }.into_any()
}

/// A command's button. The class `square` shows only its icon, and the others its name too.
pub fn command(app: App, command: Command, class: &'static str) -> AnyView {
    let (enabled, on) = (Memo::new(move |_| app.is_enabled(command)), Memo::new(move |_| app.is_on(command)));
    view! {
        <button
            class=class
            aria-label=command.name()
            title=format!("{} ({})", command.name(), command.keys()[0])
            aria-pressed=move || on.get().map(|on| on.to_string())
            disabled=move || !enabled.get()
            on:click=move |_| app.run(command)
        >
            {move || if command == Command::Play && on.get() == Some(true) { Some(lucide::LuPause) } else { icon_of(command) }.map(icon)}
            <span>{command.name()}</span>
        </button>
    }
    .into_any()
}

/// `slide` follows the thumb, and is told whether it has been let go.
pub fn slider(
    name: &'static str,
    (low, high): (f32, f32),
    value: impl Fn() -> f32 + Send + Sync + 'static,
    slide: impl Fn(f32, bool) + Copy + 'static,
) -> AnyView {
    let (value, step) = (Memo::new(move |_| value()), if high > 10.0 { "1" } else { "0.01" });
    let report = move |event: web_sys::Event, done| {
        event_target_value(&event).parse().into_iter().for_each(|at| slide(at, done))
    };
    view! {
        <label class="slider">
            <span>{name}</span>
            <input
                type="range"
                min=low
                max=high
                step=step
                prop:value=value
                on:input=move |event| report(event, false)
                on:change=move |event| report(event, true)
            />
        </label>
    }
    .into_any()
}

/// Lies over the page, with a fresh `body`, for as long as `sheet` is the open one.
pub fn dialog(app: App, sheet: Sheet, title: &'static str, body: impl Fn() -> AnyView + Send + 'static) -> AnyView {
    let (dialog, open) = (NodeRef::<leptos::html::Dialog>::new(), Memo::new(move |_| app.sheet.get() == Some(sheet)));
    Effect::new(move || match (dialog.get(), open.get()) {
        (Some(dialog), true) => drop(dialog.show_modal()),
        (Some(dialog), false) => dialog.close(),
        _ => {}
    });
    let close = move || app.sheet.maybe_update(|open| open.take_if(|open| *open == sheet).is_some());
    view! {
        <dialog node_ref=dialog aria-label=title class:wide=sheet == Sheet::Help on:close=move |_: web_sys::Event| close()>
            <div class="heading"><h2>{title}</h2> {icon_button(lucide::LuX, "Close", close)}</div>
            {move || open.get().then(|| untrack(&body))}
        </dialog>
    }
    .into_any()
}

pub fn swatch([red, green, blue]: [u8; 3]) -> AnyView {
    view! { <span class="swatch" style:background=format!("rgb({red} {green} {blue})")></span> }.into_any()
}

/// A list of names and their values.
pub fn facts(rows: Vec<(String, String)>) -> AnyView {
    view! { <dl>{rows.into_iter().map(|(name, value)| view! { <dt>{name}</dt><dd>{value}</dd> }).collect_view()}</dl> }
        .into_any()
}

fn icon_of(command: Command) -> Option<Icon> {
    Some(match command {
        Command::Use(Tool::Smart) => lucide::LuWandSparkles,
        Command::Use(Tool::Brush) => lucide::LuBrush,
        Command::Use(Tool::Eraser) => lucide::LuEraser,
        Command::Use(Tool::Reshape) => lucide::LuSplinePointer,
        Command::Use(Tool::Lasso) => lucide::LuLasso,
        Command::Use(Tool::Polygon) => lucide::LuPentagon,
        Command::Use(Tool::LiveWire) => lucide::LuMagnet,
        Command::Use(Tool::Ellipse) => lucide::LuCircleDashed,
        Command::Use(Tool::Fill) => lucide::LuPaintBucket,
        Command::Use(Tool::Ruler) => lucide::LuRuler,
        Command::Use(Tool::ScanArea) => lucide::LuCrop,
        Command::ShowMeasurements => lucide::LuMoveDiagonal,
        Command::PreviousFrame => lucide::LuStepBack,
        Command::NextFrame => lucide::LuStepForward,
        Command::Play => lucide::LuPlay,
        Command::ExportAs => lucide::LuChevronDown,
        Command::Use(Tool::Pan) => lucide::LuHand,
        Command::Undo => lucide::LuUndo2,
        Command::Redo => lucide::LuRedo2,
        Command::AddLabel => lucide::LuPlus,
        Command::ZoomIn => lucide::LuZoomIn,
        Command::ZoomOut => lucide::LuZoomOut,
        Command::Fit => lucide::LuMaximize,
        Command::HideMask => lucide::LuEyeOff,
        Command::Accept => lucide::LuCheck,
        Command::PreviousCase => lucide::LuChevronLeft,
        Command::NextCase => lucide::LuChevronRight,
        Command::Export => lucide::LuDownload,
        Command::Help => lucide::LuCircleHelp,
        _ => return None,
    })
}
