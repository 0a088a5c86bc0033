//! Fetches one of the site's models. It is done here, since the page's own thread is busy starting.

use std::time::Duration;

use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_time::Instant;

use crate::Outcome;

/// Each report has the page draw itself again.
const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

#[wasm_bindgen]
extern "C" {
    /// From `worker.js`, which knows the site's address.
    #[wasm_bindgen(js_name = fetchModel)]
    fn fetch_model(file: &str) -> Promise;

    /// A bare number is a share of the work, and no reply.
    #[wasm_bindgen(js_name = postMessage)]
    fn report_progress(share: f64);

    type Response;
    #[wasm_bindgen(method, getter)]
    fn status(this: &Response) -> u16;
    #[wasm_bindgen(method, getter)]
    fn headers(this: &Response) -> Headers;
    #[wasm_bindgen(method, getter)]
    fn body(this: &Response) -> Stream;

    type Headers;
    #[wasm_bindgen(method)]
    fn get(this: &Headers, name: &str) -> Option<String>;

    type Stream;
    #[wasm_bindgen(method, js_name = getReader)]
    fn reader(this: &Stream) -> Reader;

    type Reader;
    #[wasm_bindgen(method)]
    fn read(this: &Reader) -> Promise;

    type Chunk;
    #[wasm_bindgen(method, getter)]
    fn value(this: &Chunk) -> Option<Uint8Array>;
}

pub async fn download(file: &str) -> Outcome<Vec<u8>> {
    let failed = |cause: &str| format!("the model could not be downloaded ({cause})");
    let response: Response =
        JsFuture::from(fetch_model(file)).await.map_err(|_| failed("no connection"))?.unchecked_into();
    if response.status() != 200 {
        return Err(failed(&format!("the server answered {}", response.status())).into());
    }
    let length: Option<usize> = response.headers().get("content-length").and_then(|length| length.parse().ok());
    let mut bytes = Vec::with_capacity(length.unwrap_or(0));
    let (reader, mut reported) = (response.body().reader(), Instant::now());
    let next = async || JsFuture::from(reader.read()).await.map(|chunk| chunk.unchecked_into::<Chunk>().value());
    while let Some(chunk) = next().await.map_err(|_| failed("it broke off"))? {
        let start = bytes.len();
        bytes.resize(start + chunk.length() as usize, 0);
        chunk.copy_to(&mut bytes[start..]);
        if let Some(length) = length.filter(|_| reported.elapsed() >= BETWEEN_REPORTS) {
            report_progress((bytes.len() as f64 / length as f64).min(1.0));
            reported = Instant::now();
        }
    }
    Ok(bytes)
}
