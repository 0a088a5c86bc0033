//! The files that come and go beside a message.

use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::Outcome;

#[wasm_bindgen]
extern "C" {
    pub type Blob;

    #[wasm_bindgen(constructor)]
    fn new(parts: &Array) -> Blob;

    #[wasm_bindgen(method, getter)]
    pub fn size(this: &Blob) -> f64;

    #[wasm_bindgen(method, catch, js_name = arrayBuffer)]
    async fn array_buffer(this: &Blob) -> Result<JsValue, JsValue>;
}

impl Blob {
    pub fn of(bytes: &[u8]) -> Self {
        Self::new(&Array::of1(&Uint8Array::from(bytes)))
    }

    pub(crate) async fn read(&self) -> Outcome<Vec<u8>> {
        let buffer = self.array_buffer().await.map_err(|_| "the browser could not read the file")?;
        Ok(Uint8Array::new(&buffer).to_vec())
    }
}
