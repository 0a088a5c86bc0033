//! The image with its mask, and the pointers on it.

use leptos::prelude::*;
use leptos::{ev, html};
use limn_editor::{Asked, Button, Device, Editor, Origin, Phase, Pointer, ScreenPoint, Tool};
use wasm_bindgen::JsCast;
use web_sys::{MouseEvent, PointerEvent, WheelEvent};

use super::canvas::{self, Surface};
use super::marks::marks;
use super::measurements::Measured;
use crate::app::App;
use crate::outlining::Intent;

pub fn viewport(app: App, measured: Measured) -> AnyView {
    let (frame, picture, mask) = (NodeRef::<html::Div>::new(), NodeRef::new(), NodeRef::new());
    let surface = Surface::of(frame);
    let difference = NodeRef::new();
    canvas::keep_drawn(app, surface, picture, mask);
    canvas::keep_difference_drawn(app, surface, difference);

    let space_held = RwSignal::new(false);
    window_event_listener(ev::keydown, move |event| {
        space_held.maybe_update(|held| event.key() == " " && !std::mem::replace(held, true))
    });
    window_event_listener(ev::keyup, move |event| {
        space_held.maybe_update(|held| event.key() == " " && std::mem::take(held))
    });
    window_event_listener(ev::blur, move |_| space_held.set(false));

    let hover = RwSignal::new(None::<ScreenPoint>);
    let locate = move || {
        let bounds = frame.get_untracked().expect("it has had an event").get_bounding_client_rect();
        // `clientX` is fractional for a pointer, which web-sys would round away.
        move |event: &MouseEvent| {
            let read = |name: &str| {
                js_sys::Reflect::get(event, &name.into()).ok().and_then(|value| value.as_f64()).unwrap_or_default()
            };
            ScreenPoint::new((read("clientX") - bounds.left()) as f32, (read("clientY") - bounds.top()) as f32)
        }
    };
    let point = move |phase: Phase, event: PointerEvent| {
        let (locate, tool) = (locate(), app.controls.read_untracked().tool);
        if phase == Phase::Down {
            drop(frame.get_untracked().map(|frame| frame.set_pointer_capture(event.pointer_id())));
            // Nobody should edit what they cannot see.
            app.stop_playing();
            app.return_to_picture();
            app.look.maybe_update(|look| {
                tool != Tool::Pan
                    && event.button() != 1
                    && !space_held.get_untracked()
                    && std::mem::take(&mut look.mask_hidden)
            });
        }
        hover.set((event.pointer_type() != "touch" || event.buttons() != 0).then(|| locate(&event)));
        // Between two frames a pen moves many times, and a brush should follow all of them.
        let fine = phase == Phase::Move && tool.has_size() && window().is_secure_context();
        let between: Vec<PointerEvent> =
            if fine { event.get_coalesced_events().iter().map(JsCast::unchecked_into).collect() } else { Vec::new() };
        let events = if between.is_empty() { vec![event] } else { between };
        let before = untrack(|| app.read(Editor::ask));
        app.edit(|editor| {
            for event in &events {
                app.controls.write_untracked().point(
                    editor,
                    phase,
                    pointer(event, locate(event), space_held.get_untracked()),
                );
            }
        });
        if phase == Phase::Down {
            app.foresee_click();
        }
        // A new scan area calls for a new outline, unless that would replace the user's.
        let is_due = |editor: &Editor| {
            let Asked { slice, area, .. } = editor.ask();
            before.is_some_and(|before| before.area != area) && editor.document().origin(slice) != Some(Origin::Hand)
        };
        if untrack(|| app.read(is_due)) == Some(true) {
            app.outline_current(Intent::Asked);
        }
    };
    let wheel = move |event: WheelEvent| {
        event.prevent_default();
        let pixels =
            event.delta_y() as f32 * if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 30.0 };
        // A pinch on a trackpad arrives as small turns of the wheel with Ctrl held.
        let factor = (-pixels * if event.ctrl_key() { 0.01 } else { 0.002 }).clamp(-0.4, 0.4).exp();
        let at = locate()(&event);
        app.edit(|editor| editor.view.carry(at, at, factor));
    };

    let tool = Memo::new(move |_| app.controls.read().tool);
    let busy = Memo::new(move |_| app.is_busy() || app.shown().is_none() || app.awaited_shot().is_some());
    view! {
        <div
            class="viewport"
            class:panning=move || tool.get() == Tool::Pan || space_held.get()
            role="img"
            aria-label="Image"
            aria-busy=move || busy.get().to_string()
            node_ref=frame
            on:pointerdown=move |event| point(Phase::Down, event)
            on:pointermove=move |event| point(Phase::Move, event)
            on:pointerup=move |event| point(Phase::Up, event)
            on:pointercancel=move |event| point(Phase::Cancel, event)
            on:pointerleave=move |_| hover.set(None)
            on:wheel=wheel
            on:contextmenu=|event| event.prevent_default()
        >
            <canvas
                node_ref=picture
                style:filter=move || app.look.with(|look| {
                    let plain = look.brightness == 1.0 && look.contrast == 1.0;
                    if plain { "none".into() } else { format!("brightness({}) contrast({})", look.brightness, look.contrast) }
                })
            ></canvas>
            <canvas node_ref=mask class:absent=move || app.look.read().mask_hidden></canvas>
            <canvas node_ref=difference class:absent=move || app.look.read().mask_hidden></canvas>
            <svg aria-hidden="true">
                {marks(app, measured)}
                <circle
                    class="brush"
                    class:absent=move || !tool.get().has_size() || hover.read().is_none() || space_held.get()
                    cx=move || hover.get().unwrap_or_default().x
                    cy=move || hover.get().unwrap_or_default().y
                    r=move || app.controls.read().brush / 2.0
                />
            </svg>
        </div>
    }
    .into_any()
}

fn pointer(event: &PointerEvent, at: ScreenPoint, space_held: bool) -> Pointer {
    const PEN_ERASER: i16 = 5;
    let device = match event.pointer_type().as_str() {
        "pen" => Device::Pen,
        "touch" => Device::Touch,
        _ => Device::Mouse,
    };
    let button = match event.button() {
        _ if space_held => Button::Pan,
        1 => Button::Pan,
        2 | PEN_ERASER => Button::Opposite,
        // On a Mac, a click with Control is the right button.
        _ if event.shift_key() || event.ctrl_key() => Button::Opposite,
        _ => Button::Primary,
    };
    Pointer { id: event.pointer_id(), device, button, at, pressure: event.pressure(), milliseconds: event.time_stamp() }
}
