//! A case's pixels, in the forms that the page asks for.

use std::cell::RefCell;
use std::io::Write;
use std::pin::Pin;
use std::rc::Rc;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use image::ExtendedColorType;
use image::codecs::jpeg::JpegEncoder;
use js_sys::{Array, ArrayBuffer, Uint8ClampedArray};
use limn_formats::{decode_image, encode_image, encode_mask, frame_stem, mask_file_name, without_extension};
use limn_imaging::{Image, Layout, Rect, Size, scan_area};
use limn_protocol::files::Exported;
use limn_protocol::pictures::{About, Decoded, Input, Request, Shot, Wanted};
use limn_protocol::success;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, ImageData, MessageChannel, WorkerGlobalScope};

use crate::blobs::{BlobWriter, explain};
use crate::{Reply, samples};

const PREVIEW_SIDE: u32 = 1024;
const THUMBNAIL_SIDE: u32 = 96;

/// An opened case.
pub trait Source {
    fn layout(&self) -> &Layout;

    fn image(&mut self, shot: Shot) -> Pin<Box<dyn Future<Output = Result<Rc<Image>>> + '_>>;
}

type Opened = Option<(Input, Box<dyn Source>)>;

thread_local! {
    /// The page comes back to the case on screen for each frame and for the model, while others pass in the background.
    static SHOWN: RefCell<Opened> = const { RefCell::new(None) };
}

/// `open` gives `None` for a file that is not this worker's.
pub async fn serve(
    request: Request,
    attachments: &[Blob],
    open: impl AsyncFnOnce(&Input, &Blob) -> Result<Option<Box<dyn Source>>>,
) -> Result<Reply> {
    let (name, bytes) = match request {
        Request::Decode { input, shot, wanted } => {
            // Let go of first, so that two large pictures are not held at once.
            let is_shown = shot.is_some() || matches!(wanted, Wanted::Picture | Wanted::Sketch);
            let kept = SHOWN.with_borrow_mut(|shown| shown.take_if(|(other, _)| is_shown || *other == input));
            let kept = kept.filter(|(other, _)| *other == input).map(|(_, source)| source);
            let keep = is_shown || kept.is_some();
            let source = match kept {
                None => open(&input, attachments.first().context("no file came with the request")?).await?,
                kept => kept,
            };
            let Some(mut source) = source else { return Ok((success(&None::<Decoded>), Vec::new())) };
            let decoded = decode(&mut *source, shot, wanted).await;
            if keep {
                SHOWN.set(Some((input, source)));
            }
            return decoded.map(|(decoded, bitmaps)| (success(&Some(decoded)), bitmaps));
        }
        Request::Mask { name, slice, mask, label_count } => {
            let stem = without_extension(&name);
            let stem = match slice {
                None => stem.into(),
                Some((slice, _)) if slice.is_frame() => frame_stem(stem, slice.index()),
                // It is not as the frame is stored, so it must not be paired with one by its name.
                Some((slice, plane)) => {
                    format!("{stem}_{}{:04}", format!("{plane:?}").to_lowercase(), slice.index() + 1)
                }
            };
            (mask_file_name(&format!("{stem}.png")), encode_mask(&mask.to_mask(), label_count))
        }
        Request::WarmUp => {
            let made_up =
                Image::from_fn(Size::square(512), |x, y| [x * y, x * x, y * y].map(|shade| (shade >> 4) as u8));
            decode_image(&jpeg(&made_up)?)?.resized(Size::square(200));
            return Ok((success(&()), Vec::new()));
        }
        Request::Sample(sample) => (format!("{}.png", sample.name()), encode_image(&samples::draw(sample))),
    };
    let mut output = BlobWriter::default();
    output.write_all(&bytes)?;
    Ok((success(&Exported { name, remarks: Vec::new() }), vec![output.finish()?.into()]))
}

async fn decode(source: &mut dyn Source, shot: Option<Shot>, wanted: Wanted) -> Result<(Decoded, Vec<JsValue>)> {
    let layout = source.layout().clone();
    let whole = source.image(shot.unwrap_or(Shot { slice: layout.opening(), window: None })).await?;
    let size = whole.size();
    let scan_area = shot.is_none().then(|| scan_area::choose(&layout, &whole));
    let mut bitmaps = Vec::new();
    let image = match wanted {
        Wanted::Picture | Wanted::Sketch => {
            // A canvas shrinks an image well and quickly only by up to a half, so it is given each half ready made.
            let half = |size: &Size| {
                (size.width.max(size.height) > PREVIEW_SIDE)
                    .then(|| Size::new(size.width.div_ceil(2), size.height.div_ceil(2)))
            };
            let (sizes, mut level) = (std::iter::successors(Some(size), half).collect::<Vec<_>>(), whole);
            let first = if matches!(wanted, Wanted::Sketch) { sizes.len() - 1 } else { 0 };
            for &size in &sizes[first..] {
                if size != level.size() {
                    level = Rc::new(level.resized(size));
                }
                bitmaps.push(bitmap(&level).await?);
            }
            Rc::unwrap_or_clone(level)
        }
        Wanted::Reduced { area, size: reduced } => {
            // A volume's scan area is its whole stored frame, which its slice may show turned.
            let area = area.or(scan_area).filter(|_| !layout.is_volume()).and_then(|area| area.within(size));
            match area.filter(|&area| area != Rect::whole(size)) {
                Some(area) => whole.cropped(area).resized(reduced),
                None => whole.resized(reduced),
            }
        }
    };
    let about = |scan_area| anyhow::Ok(About { thumbnail: thumbnail(&image, size)?, layout, scan_area });
    Ok((Decoded { about: scan_area.map(about).transpose()?, image }, bitmaps))
}

/// Of an image that was stretched from `shape`.
fn thumbnail(image: &Image, shape: Size) -> Result<String> {
    let shrink = |side: u32| (side * THUMBNAIL_SIDE / shape.width.max(shape.height)).max(1);
    let small = image.resized(Size::new(shrink(shape.width), shrink(shape.height)));
    Ok(format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg(&small)?)))
}

fn jpeg(image: &Image) -> Result<Vec<u8>> {
    let (Size { width, height }, mut bytes) = (image.size(), Vec::new());
    JpegEncoder::new(&mut bytes).encode(image.pixels().as_flattened(), width, height, ExtendedColorType::Rgb8)?;
    Ok(bytes)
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
