//! A volume's three planes side by side, crossing at the cursor. The one that is chosen is edited in the viewport.

use leptos::html::{Canvas, Div};
use leptos::prelude::*;
use limn_editor::{Editor, ScreenPoint, View};
use limn_imaging::{ImagePoint, Plane};
use limn_protocol::pictures::Shot;
use wasm_bindgen_futures::spawn_local;
use web_sys::PointerEvent;

use super::canvas::{Surface, context, draw_overlay, draw_picture};
use super::controls::choice;
use crate::app::App;
use crate::case::Case;
use crate::pictures::Picture;

pub fn planes(app: App) -> AnyView {
    let present = Memo::new(move |_| app.read(|editor| editor.layout().is_volume()) == Some(true));
    let all = Plane::ALL.map(|each| plane(app, each));
    view! { <div class="planes" class:absent=move || !present.get()>{all}</div> }.into_any()
}

fn plane(app: App, plane: Plane) -> AnyView {
    let (frame, backdrop, mask) = (NodeRef::<Div>::new(), NodeRef::<Canvas>::new(), NodeRef::<Canvas>::new());
    let surface = Surface::of(frame);
    let picture = follow(
        app,
        Memo::new(move |_| {
            let slice = app.read(|editor| editor.layout().is_volume().then(|| editor.slice_in(plane)))??;
            app.shown().map(|case| (case, Shot { slice, window: case.window.get() }))
        }),
    );
    let slice = Memo::new(move |_| {
        picture.read().as_ref().filter(|shown| Some(shown.case) == app.shown()).map(|shown| shown.shot.slice)
    });
    let view = Memo::new(move |_| {
        let (slice, surface) = (slice.get()?, surface.get());
        let (_, aspect) =
            app.read(|editor| editor.layout().scale_on(slice, &editor.document().calibration(editor.layout())))?;
        let mut view = View::new(slice.size(), aspect as f32);
        view.resize(surface.width, surface.height);
        (surface.width > 0.0).then_some(view)
    });
    let revision = Memo::new(move |_| app.version());
    Effect::new(move |_: Option<Option<()>>| {
        let (view, surface, tint, slice, _) =
            (view.get()?, surface.get(), app.look.read().tint, slice.get()?, revision.get());
        draw_picture(&context(&backdrop.get()?, surface), surface, view, picture.read().as_ref()?);
        let overlay = |editor: &Editor| {
            surface.overlay(slice.read(editor.document().frames()), editor.document().labels().to_vec(), view, tint)
        };
        draw_overlay(&context(&mask.get()?, surface), &untrack(|| app.read(overlay))?, None);
        Some(())
    });
    let cursor = app.watch(Editor::cursor);
    let cross = move || {
        let ([x, y], surface) = (slice.get()?.pixel(cursor.get().filter(|_| view.read().is_some())?), surface.get());
        let at = view.get()?.to_screen(ImagePoint::centre_of(x, y));
        Some(format!(
            "M0 {y}H{left}M{right} {y}H{}M{x} 0V{above}M{x} {below}V{}",
            surface.width,
            surface.height,
            x = at.x,
            y = at.y,
            left = at.x - 6.0,
            right = at.x + 6.0,
            above = at.y - 6.0,
            below = at.y + 6.0
        ))
    };
    let point = move |event: PointerEvent| {
        let at = ScreenPoint::new(event.offset_x() as f32, event.offset_y() as f32);
        let Some((view, slice)) = view.get_untracked().zip(slice.get_untracked()).filter(|_| event.buttons() == 1)
        else {
            return;
        };
        if let Some((x, y)) = slice.size().pixel_at(view.to_image(at)) {
            app.stop_playing();
            app.edit(|editor| editor.move_cursor(editor.slice_in(plane).voxel(x, y)));
        }
    };
    let open = app.watch(Editor::plane);
    let choose = move || {
        app.stop_playing();
        app.edit(|editor| _ = editor.show(editor.slice_in(plane)));
    };
    view! {
        <div class="plane">
            <div class="viewport" node_ref=frame on:pointerdown=point on:pointermove=point>
                <canvas node_ref=backdrop></canvas>
                <canvas node_ref=mask class:absent=move || app.look.read().mask_hidden></canvas>
                <svg aria-hidden="true"><path class="cross" d=cross /></svg>
            </div>
            {choice(format!("{plane:?}"), move || open.get() == Some(plane), choose)}
        </div>
    }
    .into_any()
}

/// The picture of the latest shot that has been decoded. A fault is left for the viewport to meet and report.
fn follow(app: App, wanted: Memo<Option<(Case, Shot)>>) -> RwSignal<Option<Picture>, LocalStorage> {
    let (picture, fetching) = (RwSignal::new_local(None), StoredValue::new(false));
    Effect::new(move || {
        if wanted.get().is_none() || std::mem::replace(&mut *fetching.write_value(), true) {
            return;
        }
        spawn_local(async move {
            let mut tried = None;
            while let Some((case, shot)) = wanted.get_untracked().filter(|&wanted| tried != Some(wanted)) {
                tried = Some((case, shot));
                picture.set(app.picture_of(case, shot).await.ok().map(|(picture, _)| picture));
            }
            fetching.set_value(false);
        });
    });
    picture
}
