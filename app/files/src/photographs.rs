use std::pin::Pin;
use std::rc::Rc;

use anyhow::{Context, Result};
use limn_formats::{DecodeError, MAX_FILE_BYTES, decode_image, is_photograph};
use limn_imaging::{Image, Layout, Size};
use limn_protocol::pictures::{Input, Shot};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, ImageBitmap, WorkerGlobalScope};

use crate::blobs;
use crate::canvas::Canvas;
use crate::pictures::Source;

pub struct Photograph {
    layout: Layout,
    image: Rc<Image>,
}

impl Source for Photograph {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn image(&mut self, _: Shot) -> Pin<Box<dyn Future<Output = Result<Rc<Image>>> + '_>> {
        Box::pin(async { Ok(self.image.clone()) })
    }
}

impl Photograph {
    fn new(image: Image) -> Self {
        Self { layout: Layout::still(image.size()), image: Rc::new(image) }
    }

    /// For HEIC, which only some browsers can read.
    pub async fn through_the_browser(file: &Blob) -> Result<Self> {
        let decoding = js_sys::global().unchecked_into::<WorkerGlobalScope>().create_image_bitmap_with_blob(file);
        let decoded = JsFuture::from(decoding.map_err(blobs::explain)?).await;
        let bitmap: ImageBitmap = decoded.map_err(|_| DecodeError::Heic)?.unchecked_into();
        let size = Size::new(bitmap.width(), bitmap.height());
        let image = Canvas::new(size, 0)?.capture(&bitmap);
        bitmap.close();
        Ok(Self::new(image?))
    }
}

pub async fn open(_: &Input, file: &Blob) -> Result<Option<Box<dyn Source>>> {
    // The other worker knows what to say of a file that is too large to read.
    if file.size() as u64 > MAX_FILE_BYTES / 2 || !is_photograph(&blobs::head(file)?) {
        return Ok(None);
    }
    Ok(Some(Box::new(Photograph::new(decode_image(&blobs::read(file).context("the file could not be read")?)?))))
}
