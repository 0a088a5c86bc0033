//! The buttons and sliders that the other views are made of.

use icondata_core::Icon;
use icondata_lu as lucide;
use leptos::prelude::*;
use limn_editor::{Command, Tool};

use crate::app::App;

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
            {icon_of(command).map(icon)}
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
