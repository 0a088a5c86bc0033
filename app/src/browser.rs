//! Small things that only the browser can do.

use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use web_sys::UrlSearchParams;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance, js_name = mark)]
    fn mark_with(name: &str, options: JsValue);

    #[wasm_bindgen(js_namespace = ["navigator", "gpu"], js_name = requestAdapter, catch)]
    async fn request_adapter() -> Result<JsValue, JsValue>;

    type Adapter;
    #[wasm_bindgen(method, getter)]
    fn info(this: &Adapter) -> Option<AdapterInfo>;

    type AdapterInfo;
    #[wasm_bindgen(method, getter, js_name = isFallbackAdapter)]
    fn is_software(this: &AdapterInfo) -> Option<bool>;
    #[wasm_bindgen(method, getter)]
    fn vendor(this: &AdapterInfo) -> String;
    #[wasm_bindgen(method, getter)]
    fn architecture(this: &AdapterInfo) -> String;
}

pub enum Graphics {
    None,
    Software,
    Hardware,
}

async fn adapter() -> Option<Adapter> {
    request_adapter().await.ok().filter(JsValue::is_object).map(Adapter::unchecked_from_js)
}

/// `None` where there is no adapter.
pub async fn adapter_name() -> Option<String> {
    let info = adapter().await?.info();
    Some(info.map(|info| format!("{} {}", info.vendor(), info.architecture())).unwrap_or_default().trim().into())
}

pub async fn graphics() -> Graphics {
    match adapter().await {
        None => Graphics::None,
        Some(adapter) if adapter.info().and_then(|info| info.is_software()) == Some(true) => Graphics::Software,
        Some(_) => Graphics::Hardware,
    }
}

/// In bytes: a third of the device's memory, within what a wasm module can address. Browsers that do not say how much
/// there is are taken to have 4 GB.
pub fn memory_for_a_model() -> u64 {
    let stated =
        js_sys::Reflect::get(&window().navigator(), &"deviceMemory".into()).ok().and_then(|size| size.as_f64());
    (stated.unwrap_or(4.0) * 1e9 / 3.0).min(3.5e9) as u64
}

/// Sets a User Timing mark.
pub fn mark(name: &str, detail: serde_json::Value) {
    mark_with(name, object(serde_json::json!({ "detail": detail })));
}

pub fn object(fields: serde_json::Value) -> JsValue {
    js_sys::JSON::parse(&fields.to_string()).expect("it was just written as JSON")
}

/// Milliseconds on a clock that never jumps.
pub fn now() -> f64 {
    window().performance().expect("every browser has it").now()
}

pub fn query(name: &str) -> Option<String> {
    UrlSearchParams::new_with_str(&window().location().search().ok()?).ok()?.get(name)
}

pub fn confirm(question: &str) -> bool {
    window().confirm_with_message(question).unwrap_or(false)
}

/// A name that no other tab, now or later, will come up with.
pub fn fresh_name() -> String {
    format!("{:x}-{:x}", js_sys::Date::now() as u64, (js_sys::Math::random() * 2f64.powi(53)) as u64)
}

pub fn explain(error: JsValue) -> String {
    error.dyn_ref::<js_sys::Error>().map_or_else(|| format!("{error:?}"), |error| error.message().into())
}
