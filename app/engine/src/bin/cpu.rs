//! The worker that runs the default network and UNeXt on the CPU. It is small, since the first mask waits for it.

use limn_engine::Blob;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
pub async fn answer(request: Vec<u8>, attachments: Vec<Blob>) -> js_sys::Array {
    limn_engine::answer::<false>(&request, attachments.first(), async { Ok(limn_model::Engine::cpu()) }).await
}

fn main() {
    console_error_panic_hook::set_once();
    limn_model::Engine::warm_up();
}
