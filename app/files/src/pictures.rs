use std::cell::RefCell;
use std::io::Cursor;
use std::rc::Rc;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use image::{ColorType, ImageFormat};
use js_sys::{Array, ArrayBuffer, Uint8ClampedArray};
use limn_imaging::{Image, Size};
use limn_protocol::files::Decoded;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, ImageData, MessageChannel, WorkerGlobalScope};

use crate::blobs::{self, explain};

const PREVIEW_SIDE: u32 = 1024;
const THUMBNAIL_SIDE: u32 = 96;

thread_local! {
    /// The page asks for a picture to show, and then at once for the same one at a model's size.
    static LAST: RefCell<Option<(String, Rc<Image>)>> = const { RefCell::new(None) };
}

pub async fn open(key: String, file: &Blob) -> Result<(Decoded, Vec<JsValue>)> {
    let mut level = decode(key, file)?;
    let size = level.size();
    // A canvas shrinks an image well and quickly only by up to a half, so it is given each half ready made.
    let mut bitmaps = vec![bitmap(&level).await?];
    while level.size().width.max(level.size().height) > PREVIEW_SIDE {
        level = Rc::new(level.resized(Size::new(level.size().width.div_ceil(2), level.size().height.div_ceil(2))));
        bitmaps.push(bitmap(&level).await?);
    }
    Ok((describe(size, Rc::unwrap_or_clone(level))?, bitmaps))
}

pub fn reduce(key: String, file: &Blob, size: Size) -> Result<Decoded> {
    let image = decode(key, file)?;
    describe(image.size(), image.resized(size))
}

pub fn encode(image: &Image, format: ImageFormat) -> Result<Vec<u8>> {
    let (mut bytes, Size { width, height }) = (Cursor::new(Vec::new()), image.size());
    image::write_buffer_with_format(&mut bytes, image.pixels().as_flattened(), width, height, ColorType::Rgb8, format)?;
    Ok(bytes.into_inner())
}

fn decode(key: String, file: &Blob) -> Result<Rc<Image>> {
    // Taken out first, so that two large pictures are never held at once.
    let image = match LAST.take().filter(|(last, _)| *last == key) {
        Some((_, image)) => image,
        None => Rc::new(limn_formats::decode_image(&blobs::read(file).context("the file could not be read")?)?),
    };
    LAST.set(Some((key, image.clone())));
    Ok(image)
}

fn describe(size: Size, image: Image) -> Result<Decoded> {
    let shrink = |side: u32| (side * THUMBNAIL_SIDE / size.width.max(size.height)).max(1);
    let jpeg = encode(&image.resized(Size::new(shrink(size.width), shrink(size.height))), ImageFormat::Jpeg)?;
    Ok(Decoded { size, image, thumbnail: format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg)) })
}

async fn bitmap(image: &Image) -> Result<JsValue> {
    // Copied in strips, because a module's memory never shrinks once it has held a whole picture.
    const STRIP: usize = 1 << 16;
    let rgba = Uint8ClampedArray::new_with_length(image.size().area() as u32 * 4);
    for (strip, start) in image.pixels().chunks(STRIP).zip((0..).step_by(STRIP * 4)) {
        let opaque: Vec<[u8; 4]> = strip.iter().map(|&[red, green, blue]| [red, green, blue, 255]).collect();
        rgba.subarray(start, start + strip.len() as u32 * 4).copy_from(opaque.as_flattened());
    }
    let pixels = ImageData::new_with_js_u8_clamped_array(&rgba, image.size().width).map_err(explain)?;
    let made = js_sys::global().unchecked_into::<WorkerGlobalScope>().create_image_bitmap_with_image_data(&pixels);
    let bitmap = JsFuture::from(made.map_err(explain)?).await.map_err(explain);
    free(&rgba.buffer()).map_err(explain)?;
    bitmap
}

/// An idle worker's collector may never run, but a buffer that is sent to a closed port goes at once.
fn free(buffer: &ArrayBuffer) -> Result<(), JsValue> {
    let channel = MessageChannel::new()?;
    channel.port2().close();
    channel.port1().post_message_with_transferable(&JsValue::NULL, &Array::of1(buffer))?;
    channel.port1().close();
    Ok(())
}
