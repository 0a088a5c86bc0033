//! The views. Each is a function of the [`App`], and holds no state that matters.

mod canvas;
mod cases;
mod checkpoint;
mod comparison;
mod contest;
mod controls;
mod exports;
mod header;
mod help;
mod labels;
mod marks;
mod measurements;
mod model;
mod panel;
mod planes;
mod status;
mod timeline;
mod toolbar;
mod viewport;
mod welcome;

use leptos::ev;
use leptos::prelude::*;
use limn_editor::{Command, KeyPress};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::spawn_local;
use web_sys::{Element, HtmlElement};

use self::controls::icon_button;
use crate::app::{App, Sheet};

pub fn page(app: App) -> impl IntoView {
    let dropping = RwSignal::new(false);
    listen(app, dropping);
    let empty = Memo::new(move |_| app.current.read().is_none());
    let several = Memo::new(move |_| app.has_several());
    let measured = measurements::Measured::new(app);
    let is_open = move |sheet| app.sheet.get() == Some(sheet);
    view! {
        <div
            class="page"
            class:empty=empty
            class:dropping=dropping
            class:panel-open=move || is_open(Sheet::Panel)
            class:cases-open=move || is_open(Sheet::Cases)
        >
            {header::header(app)}
            {move || several.get().then(|| cases::list(app))}
            {move || empty.get().then(|| welcome::welcome(app))}
            {toolbar::tools(app)}
            <main class="stage">
                {status::status(app)} {viewport::viewport(app, measured)} {planes::planes(app)}
                {timeline::timeline(app, measured)} {toolbar::options(app)}
            </main>
            {panel::panel(app, measured)}
            <div class="scrim" on:click=move |_| app.sheet.set(None)></div>
            {notices(app)}
            {help::help(app)}
            {exports::exports(app)}
            {comparison::segments(app)}
            {checkpoint::checkpoint(app)}
            {model::card_dialog(app)}
            {contest::contest(app)}
        </div>
    }
}

fn notices(app: App) -> impl IntoView {
    view! {
        <div class="notices" class:shown=move || !app.notices.read().is_empty() || app.reading.read().is_some()>
            <div role="alert">{move || app.notices.get().into_iter().chain(app.reading.get().map(|name| format!("Reading {name}…"))).map(|text| view! { <p>{text}</p> }).collect_view()}</div>
            {icon_button(icondata_lu::LuX, "Dismiss", move || app.notices.set(Vec::new()))}
        </div>
    }
}

fn listen(app: App, dropping: RwSignal<bool>) {
    window_event_listener(ev::keydown, move |event| {
        let within = |selector| target(&event).is_some_and(|target| matches!(target.closest(selector), Ok(Some(_))));
        let activates = event.key() == "Enter" && within("button, summary, a, input[type=file], input[type=color]");
        let slides = event.key().starts_with("Arrow") && within("input[type=range]");
        let (control, key) = (event.ctrl_key() || event.meta_key(), event.key());
        // Some keyboards type [ and ] with AltGr, which arrives as Ctrl and Alt together.
        let press = KeyPress { key: &key, control: control && !event.alt_key(), shift: event.shift_key() };
        let menu_key = event.alt_key() && key.chars().all(char::is_alphanumeric);
        if let Some(command) = Command::for_key(press)
            .filter(|_| !activates && !slides && !menu_key && !within("dialog, input[type=text]"))
        {
            event.prevent_default();
            // A held Enter would accept cases that nobody has seen.
            if !(event.repeat() && command == Command::Accept) {
                app.run(command);
            }
        }
    });
    // A clicked button gives up the focus, so that Enter goes on meaning Accept.
    window_event_listener(ev::click, |event| {
        let clicked = target(&event).and_then(|target| target.closest("button, summary, input[type=file]").ok()?);
        if let Some(control) = clicked.filter(|_| event.detail() > 0) {
            drop(control.unchecked_into::<HtmlElement>().blur());
        }
    });
    window_event_listener(ev::dragover, move |event| {
        event.prevent_default();
        dropping.set(true);
    });
    window_event_listener(ev::dragleave, move |_| dropping.set(false));
    window_event_listener(ev::drop, move |event| {
        event.prevent_default();
        dropping.set(false);
        event.data_transfer().into_iter().for_each(|transfer| app.take_transfer(transfer));
    });
    window_event_listener(ev::paste, move |event| {
        event.clipboard_data().into_iter().for_each(|transfer| app.take_transfer(transfer));
    });
    window_event_listener_untyped("visibilitychange", move |_| spawn_local(app.save_now()));
    window_event_listener(ev::beforeunload, move |event| {
        if app.has_work_at_risk() {
            event.prevent_default();
            spawn_local(app.save_now());
        }
    });
}

fn target(event: &web_sys::Event) -> Option<Element> {
    event.target()?.dyn_into().ok()
}
