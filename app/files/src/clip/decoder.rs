//! The browser's video decoder, which web-sys offers only behind its flag for unstable interfaces.

use anyhow::{Context, Result, ensure};
use futures::StreamExt;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use js_sys::{Array, Object, Promise, Uint8Array};
use limn_imaging::Size;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::container::Track;
use crate::blobs::explain;

#[wasm_bindgen]
extern "C" {
    type VideoDecoder;
    #[wasm_bindgen(constructor, catch)]
    fn new(callbacks: &Object) -> Result<VideoDecoder, JsValue>;
    #[wasm_bindgen(static_method_of = VideoDecoder, catch, js_name = isConfigSupported)]
    async fn support_for(configuration: &Object) -> Result<Support, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn configure(this: &VideoDecoder, configuration: &Object) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn decode(this: &VideoDecoder, chunk: &EncodedVideoChunk) -> Result<(), JsValue>;
    #[wasm_bindgen(method)]
    fn flush(this: &VideoDecoder) -> Promise;
    #[wasm_bindgen(method, catch)]
    fn close(this: &VideoDecoder) -> Result<(), JsValue>;
    #[wasm_bindgen(method, getter, js_name = decodeQueueSize)]
    fn waiting(this: &VideoDecoder) -> u32;
    #[wasm_bindgen(method, setter)]
    fn set_ondequeue(this: &VideoDecoder, callback: &JsValue);

    type Support;
    #[wasm_bindgen(method, getter)]
    fn supported(this: &Support) -> bool;

    type EncodedVideoChunk;
    #[wasm_bindgen(constructor)]
    fn new(fields: &Object) -> EncodedVideoChunk;

    type VideoFrame;
    #[wasm_bindgen(method, getter)]
    fn timestamp(this: &VideoFrame) -> u32;
    #[wasm_bindgen(method, getter, js_name = displayWidth)]
    fn width(this: &VideoFrame) -> u32;
    #[wasm_bindgen(method, getter, js_name = displayHeight)]
    fn height(this: &VideoFrame) -> u32;
    #[wasm_bindgen(method)]
    fn close(this: &VideoFrame);
}

/// Holds one of the decoder's few buffers until it is dropped.
pub struct Frame(VideoFrame);

impl Frame {
    /// Its place in the order of showing.
    pub fn index(&self) -> u32 {
        self.0.timestamp()
    }

    pub fn size(&self) -> Size {
        Size::new(self.0.width(), self.0.height())
    }

    pub fn picture(&self) -> &JsValue {
        &self.0
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        self.0.close();
    }
}

pub enum Event {
    Decoded(Frame),
    /// It has room for another sample.
    Taken,
    /// It has given all that it will.
    Finished,
    Failed,
}

/// One pass, from a key frame on.
pub struct Decoder {
    decoder: VideoDecoder,
    events: UnboundedReceiver<Event>,
    sender: UnboundedSender<Event>,
}

fn object<const N: usize>(fields: [(&str, JsValue); N]) -> Object {
    let entries: Array = fields.into_iter().map(|(name, value)| Array::of2(&name.into(), &value)).collect();
    Object::from_entries(&entries).expect("they are pairs")
}

fn configuration(track: &Track) -> Object {
    let description = track.description.as_deref().map_or(JsValue::UNDEFINED, |bytes| Uint8Array::from(bytes).into());
    object([("codec", (&track.codec).into()), ("description", description)])
}

pub async fn check_support(track: &Track) -> Result<()> {
    let support = VideoDecoder::support_for(&configuration(track)).await;
    let support = support
        .ok()
        .context("clips need a browser with WebCodecs, and a page served over HTTPS or from this device")?;
    ensure!(support.supported(), "this browser cannot decode {}; export the clip as H.264", track.codec);
    Ok(())
}

impl Decoder {
    pub fn new(track: &Track) -> Result<Self> {
        let (sender, events) = unbounded();
        let callback = |event: fn(JsValue) -> Event| {
            let sender = sender.clone();
            Closure::<dyn Fn(JsValue)>::new(move |value| drop(sender.unbounded_send(event(value)))).into_js_value()
        };
        let callbacks = [
            ("output", callback(|frame| Event::Decoded(Frame(frame.unchecked_into())))),
            ("error", callback(|_| Event::Failed)),
        ];
        let decoder = VideoDecoder::new(&object(callbacks)).map_err(explain)?;
        decoder.set_ondequeue(&callback(|_| Event::Taken));
        decoder.configure(&configuration(track)).map_err(explain)?;
        Ok(Self { decoder, events, sender })
    }

    pub fn has_room(&self) -> bool {
        self.decoder.waiting() < 2
    }

    pub fn feed(&self, bytes: &[u8], is_key: bool, index: u32) -> Result<()> {
        let kind = if is_key { "key" } else { "delta" };
        let fields = [("type", kind.into()), ("timestamp", index.into()), ("data", Uint8Array::from(bytes).into())];
        self.decoder
            .decode(&EncodedVideoChunk::new(&object(fields)))
            .map_err(|error| explain(error).context("the clip is damaged"))
    }

    /// Asks for the frames that it holds back.
    pub fn finish(&self) {
        let (flushing, sender) = (JsFuture::from(self.decoder.flush()), self.sender.clone());
        // A failure also reaches the error callback.
        spawn_local(async move { drop(flushing.await.map(|_| sender.unbounded_send(Event::Finished))) });
    }

    /// What has happened, if anything has.
    pub fn poll(&mut self) -> Option<Event> {
        self.events.try_recv().ok()
    }

    pub async fn wait(&mut self) -> Event {
        self.events.next().await.expect("it holds a sender")
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // One that has failed is closed already.
        drop(self.decoder.close());
    }
}
