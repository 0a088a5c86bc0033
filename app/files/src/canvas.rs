//! Gets the pixels of what only the browser can decode.

use anyhow::{Context, Result, ensure};
use limn_formats::{DecodeError, MAX_PIXELS};
use limn_imaging::{Image, Size};
use wasm_bindgen::prelude::*;
use web_sys::{ImageData, OffscreenCanvas};

use crate::blobs::explain;

// web-sys draws a video frame only behind its flag for unstable interfaces.
#[wasm_bindgen]
extern "C" {
    type Context2d;
    #[wasm_bindgen(method, js_name = setTransform)]
    fn set_transform(this: &Context2d, a: i32, b: i32, c: i32, d: i32, x: u32, y: u32);
    #[wasm_bindgen(method, catch, js_name = drawImage)]
    fn draw_image(this: &Context2d, image: &JsValue, x: u32, y: u32, width: u32, height: u32) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = getImageData)]
    fn image_data(this: &Context2d, x: u32, y: u32, width: u32, height: u32) -> Result<ImageData, JsValue>;
}

pub struct Canvas {
    context: Context2d,
    /// Of what is drawn, before it is turned.
    source: Size,
    pub size: Size,
}

impl Canvas {
    /// For pictures of the size `source`, which are turned clockwise by some quarters.
    pub fn new(source: Size, quarters: u8) -> Result<Self> {
        ensure!(source.area() as u64 <= MAX_PIXELS, DecodeError::TooLarge(source));
        let size = if quarters.is_multiple_of(2) { source } else { Size::new(source.height, source.width) };
        let options = js_sys::JSON::parse(r#"{"alpha": false, "willReadFrequently": true}"#).map_err(explain)?;
        let canvas = OffscreenCanvas::new(size.width, size.height).map_err(explain)?;
        let context = canvas.get_context_with_context_options("2d", &options).map_err(explain)?;
        let context: Context2d = context.context("the browser gave no canvas")?.unchecked_into();
        let turns = [(1, 0, 0, 0), (0, 1, size.width, 0), (-1, 0, size.width, size.height), (0, -1, 0, size.height)];
        let (cos, sin, x, y) = turns[usize::from(quarters % 4)];
        context.set_transform(cos, sin, -sin, cos, x, y);
        Ok(Self { context, source, size })
    }

    pub fn capture(&self, picture: &JsValue) -> Result<Image> {
        self.context.draw_image(picture, 0, 0, self.source.width, self.source.height).map_err(explain)?;
        let rgba = self.context.image_data(0, 0, self.size.width, self.size.height).map_err(explain)?.data();
        let rgb: Vec<[u8; 3]> = rgba.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
        Ok(Image::new(self.size, rgb.into_flattened())?)
    }
}
