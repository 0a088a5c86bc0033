//! The page's side of the service worker, which keeps every file that passes through it.

use leptos::prelude::*;
use wasm_bindgen_futures::JsFuture;

use crate::app::App;
use crate::catalogue;

/// Browsers give no service worker to a page served over plain HTTP, nor some to a private window.
pub fn is_possible() -> bool {
    !window().navigator().service_worker().is_undefined()
}

pub fn register() {
    if is_possible() {
        let registering = JsFuture::from(window().navigator().service_worker().register("service-worker.js"));
        // Without it the page works as before, only not offline.
        wasm_bindgen_futures::spawn_local(async { drop(registering.await) });
    }
}

impl App {
    /// The one in use, or all of the site's.
    pub async fn keep_models_offline(self, all: bool) {
        let (catalogue, model) = (self.catalogue.get_untracked(), self.model.get_untracked());
        let names = catalogue.names().into_iter().filter(|name| !catalogue.is_own(name) && (all || *name == model));
        let files: Vec<String> = names.flat_map(|name| catalogue.files(&name)).collect();
        let subject = if all { "Every model".into() } else { format!("The model {model}") };
        let kept = async {
            window()
                .navigator()
                .service_worker()
                .controller()
                .ok_or("offline use is not set up yet; reload the page")?;
            for file in files {
                catalogue::fetch(&file).await?;
            }
            Ok::<_, String>(())
        };
        self.notify(match kept.await {
            Ok(()) => format!("{subject} now works offline."),
            Err(cause) => format!("Keeping for offline use failed: {cause}."),
        });
    }
}
