//! The worker that runs every network on the CPU, and reads the models that users bring.

use limn_engine::Blob;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
pub async fn answer(request: Vec<u8>, attachments: Vec<Blob>) -> js_sys::Array {
    limn_engine::answer::<true>(&request, attachments.first(), async { Ok(limn_model::Engine::cpu()) }).await
}

fn main() {
    console_error_panic_hook::set_once();
}
