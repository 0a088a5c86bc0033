//! The worker that runs models on WebGPU.

use limn_engine::Blob;
use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen]
pub async fn answer(request: Vec<u8>, attachments: Vec<Blob>) -> js_sys::Array {
    limn_engine::answer::<true>(&request, attachments.first(), limn_model::Engine::gpu()).await
}

#[allow(unsafe_code)]
fn main() {
    // CubeCL registers its dialects in thousands of static constructors. Unless a module calls them itself, the linker
    // runs them all again on every call into it, which costs ten milliseconds for each dispatch.
    unsafe extern "C" {
        safe fn __wasm_call_ctors();
    }
    __wasm_call_ctors();
    console_error_panic_hook::set_once();
}
