//! The worker that runs models on WebGPU.

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
pub async fn answer(request: Vec<u8>) -> Vec<u8> {
    limn_engine::answer(&request, limn_model::Engine::gpu()).await
}

fn main() {
    console_error_panic_hook::set_once();
}
