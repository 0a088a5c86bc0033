//! Draws the picture and the mask on two canvases, each only where and when it has changed.

use leptos::html::Canvas;
use leptos::prelude::*;
use limn_editor::overlay::{self, Overlay};
use limn_editor::{Editor, View};
use limn_imaging::{ImagePoint, Logits};
use wasm_bindgen::{Clamped, JsCast};
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageBitmap, ImageData};

use crate::app::App;
use crate::case::Case;

/// The viewport's size in CSS pixels, and how many device pixels make one.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Surface {
    pub width: f32,
    pub height: f32,
    pub density: f32,
}

impl Surface {
    fn pixels(self) -> (u32, u32) {
        ((self.width * self.density).round() as u32, (self.height * self.density).round() as u32)
    }
}

/// All that decides how the picture's canvas looks.
#[derive(PartialEq)]
struct Backdrop {
    case: Case,
    view: View,
    surface: Surface,
    uncertainty: Option<Logits>,
}

pub fn keep_drawn(app: App, surface: RwSignal<Surface>, picture: NodeRef<Canvas>, mask: NodeRef<Canvas>) {
    Effect::new(move |drawn: Option<Option<(Backdrop, Overlay)>>| {
        let (surface, look, shown) = (surface.get(), app.look.get(), app.shown());
        let (picture, mask) = (context(&picture.get()?, surface), context(&mask.get()?, surface));
        let (width, height) = surface.pixels();
        let Some(case) = shown.filter(|_| width > 0 && height > 0) else {
            [picture, mask].iter().for_each(|context| context.clear_rect(0.0, 0.0, width.into(), height.into()));
            return None;
        };
        case.editor.maybe_update(|editor| {
            editor.as_mut().is_some_and(|editor| editor.view.resize(surface.width, surface.height))
        });
        let guard = case.editor.read();
        let editor: &Editor = guard.as_ref()?;
        let (view, document) = (editor.view, editor.document());
        let (old_backdrop, old_overlay) = drawn.flatten().unzip();

        let backdrop =
            Backdrop { case, view, surface, uncertainty: document.logits().filter(|_| look.uncertainty).cloned() };
        if old_backdrop.as_ref() != Some(&backdrop) {
            draw_backdrop(&picture, &backdrop, &app.picture.read_untracked().as_ref()?.levels);
        }
        let labels = document.labels().to_vec();
        let overlay = Overlay {
            mask: editor.shown_mask().clone(),
            labels,
            view,
            width,
            height,
            density: surface.density,
            tint: look.tint,
        };
        draw_overlay(&mask, &overlay, old_overlay.as_ref());
        app.drawn();
        Some((backdrop, overlay))
    });
}

fn context(canvas: &HtmlCanvasElement, surface: Surface) -> CanvasRenderingContext2d {
    let (width, height) = surface.pixels();
    // Setting a size clears the canvas, even if it is the same.
    if (canvas.width(), canvas.height()) != (width, height) {
        canvas.set_width(width);
        canvas.set_height(height);
    }
    canvas.get_context("2d").ok().flatten().expect("every browser has a 2D canvas").unchecked_into()
}

fn draw_backdrop(context: &CanvasRenderingContext2d, backdrop: &Backdrop, levels: &[ImageBitmap]) {
    let Backdrop { view, surface, .. } = *backdrop;
    let scale = f64::from(view.scale() * surface.density);
    let corner = view.to_screen(ImagePoint::new(0.0, 0.0));
    let (left, top) = (f64::from(corner.x * surface.density), f64::from(corner.y * surface.density));
    let (width, height) = (f64::from(levels[0].width()) * scale, f64::from(levels[0].height()) * scale);
    let level = levels.iter().rfind(|level| f64::from(level.width()) >= width).unwrap_or(&levels[0]);
    context.clear_rect(0.0, 0.0, surface.pixels().0.into(), surface.pixels().1.into());
    context.draw_image_with_image_bitmap_and_dw_and_dh(level, left, top, width, height).expect("the bitmap is open");

    if let Some(logits) = &backdrop.uncertainty {
        let small: HtmlCanvasElement = document().create_element("canvas").expect("canvas is a tag").unchecked_into();
        let grid = Surface { width: logits.grid().width as f32, height: logits.grid().height as f32, density: 1.0 };
        put(&self::context(&small, grid), &overlay::uncertainty(logits), logits.grid().width, (0, 0));
        context
            .draw_image_with_html_canvas_element_and_dw_and_dh(&small, left, top, width, height)
            .expect("it has a size");
    }
}

fn draw_overlay(context: &CanvasRenderingContext2d, overlay: &Overlay, drawn: Option<&Overlay>) {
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
