use wasm_bindgen::prelude::*;

/// Gives the reply's bytes, and then its attachments.
#[wasm_bindgen]
pub async fn answer(request: Vec<u8>, attachments: Vec<web_sys::Blob>) -> js_sys::Array {
    limn_files::answer_for_files(&request, &attachments).await
}

fn main() {
    console_error_panic_hook::set_once();
}
