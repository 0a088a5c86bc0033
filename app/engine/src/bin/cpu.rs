//! The worker that runs models on the CPU, with wasm SIMD.

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
pub async fn answer(request: Vec<u8>) -> Vec<u8> {
    limn_engine::answer(&request, async { Ok(limn_model::Engine::cpu()) }).await
}

fn main() {
    console_error_panic_hook::set_once();
    limn_model::Engine::warm_up();
}
