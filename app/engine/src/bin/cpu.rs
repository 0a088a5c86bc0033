//! The worker that runs the default network and UNeXt on the CPU. It is small, since the first mask waits for it.

use std::cell::RefCell;

use js_sys::Array;
use limn_engine::Blob;
use limn_protocol::engine::Request;
use wasm_bindgen::prelude::wasm_bindgen;

thread_local! {
    /// A request that the page is about to make, and its reply.
    static READY: RefCell<Option<(Vec<u8>, Array)>> = const { RefCell::new(None) };
}

#[wasm_bindgen]
pub async fn answer(request: Vec<u8>, attachments: Vec<Blob>) -> Array {
    match READY.take() {
        Some((expected, reply)) if expected == request => reply,
        _ => limn_engine::answer::<false>(&request, attachments.first(), async { Ok(limn_model::Engine::cpu()) }).await,
    }
}

/// Loads one of the site's models while the page is still starting.
#[wasm_bindgen]
pub async fn preload(file: String) {
    let request = limn_protocol::encode(&Request::Load { file });
    let reply = answer(request.clone(), Vec::new()).await;
    READY.set(Some((request, reply)));
}

fn main() {
    console_error_panic_hook::set_once();
    limn_model::Engine::warm_up();
}
