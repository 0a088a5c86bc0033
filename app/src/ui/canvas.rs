//! Draws the picture and the mask on two canvases, each only where and when it has changed.

use leptos::html::{Canvas, Div};
use leptos::prelude::*;
use limn_editor::overlay::{self, Overlay};
use limn_editor::{Editor, LabelStyle, View};
use limn_imaging::{ImagePoint, Logits, Mask, Rect};
use limn_protocol::pictures::Shot;
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{Clamped, JsCast};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData, ResizeObserver};

use crate::app::App;
use crate::case::Case;
use crate::pictures::Picture;

/// The viewport's size in CSS pixels, and how many device pixels make one.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Surface {
    pub width: f32,
    pub height: f32,
    pub density: f32,
}

impl Surface {
    /// Follows the frame's size, and the screen's density.
    pub fn of(frame: NodeRef<Div>) -> RwSignal<Surface> {
        let surface = RwSignal::new(Surface::default());
        frame.on_load(move |frame| {
            let measured = frame.clone();
            let update = move || {
                let bounds = measured.get_bounding_client_rect();
                let density = window().device_pixel_ratio() as f32;
                surface.try_set(Surface { width: bounds.width() as f32, height: bounds.height() as f32, density });
            };
            let callback = Closure::<dyn Fn()>::new(update.clone()).into_js_value();
            ResizeObserver::new(callback.unchecked_ref()).expect("it is given a function").observe(&frame);
            let listener = window_event_listener(leptos::ev::resize, move |_| update());
            on_cleanup(move || listener.remove());
        });
        surface
    }

    pub fn overlay(self, mask: Mask, labels: Vec<LabelStyle>, view: View, tint: f32) -> Overlay {
        let (width, height) = self.pixels();
        Overlay { mask, labels, view, width, height, density: self.density, tint }
    }

    fn pixels(self) -> (u32, u32) {
        ((self.width * self.density).round() as u32, (self.height * self.density).round() as u32)
    }
}

/// All that decides how the picture's canvas looks.
#[derive(PartialEq)]
struct Backdrop {
    case: Case,
    shot: Shot,
    view: View,
    surface: Surface,
    /// With the area that they cover.
    uncertainty: Option<(Logits, Rect)>,
}

pub fn keep_drawn(app: App, surface: RwSignal<Surface>, picture: NodeRef<Canvas>, mask: NodeRef<Canvas>) {
    Effect::new(move |drawn: Option<Option<(Backdrop, Overlay)>>| {
        let (surface, look, shown) = (surface.get(), app.look.get(), app.shown());
        let (picture, mask, (width, height)) = (picture.get()?, mask.get()?, surface.pixels());
        let Some(case) = shown.filter(|_| width > 0 && height > 0) else {
            [picture, mask].iter().for_each(|canvas| canvas.set_width(0));
            return None;
        };
        case.editor.maybe_update(|editor| {
            editor.as_mut().is_some_and(|editor| editor.view.resize(surface.width, surface.height))
        });
        let guard = case.editor.read();
        let editor: &Editor = guard.as_ref()?;
        let (view, document, shown) = (editor.view, editor.document(), app.picture.read_untracked());
        let (shown, drawn) = (shown.as_ref()?, drawn.flatten());
        let slice = shown.shot.slice;
        // While the next picture is on its way, the mask is still that of the one in sight.
        let in_step = slice == document.slice();
        if slice.normal() != document.slice().normal() {
            return drawn;
        }
        let (old_backdrop, old_overlay) = drawn.unzip();

        let logits = document.logits().filter(|_| look.uncertainty && in_step);
        let uncertainty = logits.map(|logits| (logits.clone(), document.scan_area()));
        let backdrop = Backdrop { case, shot: shown.shot, view, surface, uncertainty };
        if old_backdrop.as_ref() != Some(&backdrop) {
            let picture = context(&picture, surface);
            draw_picture(&picture, surface, view, shown);
            backdrop
                .uncertainty
                .iter()
                .for_each(|(logits, area)| draw_uncertainty(&picture, surface, view, logits, *area));
        }
        let labelled = if in_step { editor.shown_mask().clone() } else { slice.read(document.frames()) };
        let overlay = surface.overlay(labelled, document.labels().to_vec(), view, look.tint);
        draw_overlay(&context(&mask, surface), &overlay, old_overlay.as_ref());
        app.drawn();
        Some((backdrop, overlay))
    });
}

pub fn keep_difference_drawn(app: App, surface: RwSignal<Surface>, canvas: NodeRef<Canvas>) {
    let pair = app.watch(move |editor| {
        let (document, slice) = (editor.document(), app.picture.read().as_ref()?.shot.slice);
        let reference = document.reference().filter(|_| app.look.read().difference)?;
        Some((slice, document.frames().to_vec(), reference.to_vec()))
            .filter(|_| slice.normal() == document.slice().normal())
    });
    let difference = Memo::new(move |_| {
        pair.get()
            .flatten()
            .map(|(slice, own, reference)| overlay::difference(&slice.read(&own), &slice.read(&reference)))
    });
    let view = app.watch(|editor| editor.view);
    Effect::new(move |drawn: Option<Option<Overlay>>| {
        let (canvas, surface) = (canvas.get()?, surface.get());
        let Some(difference) = difference.get() else {
            canvas.set_width(0);
            return None;
        };
        let overlay = surface.overlay(difference, overlay::difference_labels().into(), view.get()?, 0.55);
        draw_overlay(&context(&canvas, surface), &overlay, drawn.flatten().as_ref());
        Some(overlay)
    });
}

pub fn context(canvas: &HtmlCanvasElement, surface: Surface) -> CanvasRenderingContext2d {
    let (width, height) = surface.pixels();
    // Setting a size clears the canvas, even if it is the same.
    if (canvas.width(), canvas.height()) != (width, height) {
        canvas.set_width(width);
        canvas.set_height(height);
    }
    canvas.get_context("2d").ok().flatten().expect("every browser has a 2D canvas").unchecked_into()
}

/// Where an area of the image lies on a canvas: its left, top, width and height.
fn placed(surface: Surface, view: View, area: Rect) -> [f64; 4] {
    let corners = [(area.left, area.top), (area.across().end, area.down().end)];
    let [from, to] = corners.map(|(x, y)| view.to_screen(ImagePoint::new(x as f32, y as f32)));
    [from.x, from.y, to.x - from.x, to.y - from.y].map(|length| f64::from(length * surface.density))
}

pub fn draw_picture(context: &CanvasRenderingContext2d, surface: Surface, view: View, picture: &Picture) {
    let [left, top, width, height] = placed(surface, view, Rect::whole(picture.shot.slice.size()));
    let level = picture.levels.iter().rfind(|level| f64::from(level.width()) >= width).unwrap_or(&picture.levels[0]);
    context.clear_rect(0.0, 0.0, surface.pixels().0.into(), surface.pixels().1.into());
    context.draw_image_with_image_bitmap_and_dw_and_dh(level, left, top, width, height).expect("the bitmap is open");
}

fn draw_uncertainty(context: &CanvasRenderingContext2d, surface: Surface, view: View, logits: &Logits, area: Rect) {
    let small: HtmlCanvasElement = document().create_element("canvas").expect("canvas is a tag").unchecked_into();
    let grid = Surface { width: logits.grid().width as f32, height: logits.grid().height as f32, density: 1.0 };
    put(&self::context(&small, grid), &overlay::uncertainty(logits), logits.grid().width, (0, 0));
    let [left, top, width, height] = placed(surface, view, area);
    context.draw_image_with_html_canvas_element_and_dw_and_dh(&small, left, top, width, height).expect("it has a size");
}

pub fn draw_overlay(context: &CanvasRenderingContext2d, overlay: &Overlay, drawn: Option<&Overlay>) {
    let Some(stale) = overlay.stale_patch(drawn) else { return };
    context.clear_rect(
        stale.across.start.into(),
        stale.down.start.into(),
        stale.across.len() as f64,
        stale.down.len() as f64,
    );
    if let Some(patch) = overlay.painted_patch().and_then(|painted| painted.overlap(&stale)) {
        put(context, &overlay.render(&patch), patch.across.len() as u32, (patch.across.start, patch.down.start));
    }
}

fn put(context: &CanvasRenderingContext2d, pixels: &[[u8; 4]], width: u32, (left, top): (u32, u32)) {
    let pixels = ImageData::new_with_u8_clamped_array(Clamped(pixels.as_flattened()), width);
    pixels
        .and_then(|pixels| context.put_image_data(&pixels, left.into(), top.into()))
        .expect("the pixels fill whole rows");
}
