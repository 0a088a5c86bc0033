use gloo::file::ObjectUrl;
use gloo::timers::future::TimeoutFuture;
use leptos::prelude::*;
use limn_editor::Status;
use limn_protocol::files::{Outlined, Request};
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use crate::app::App;
use crate::case::Case;

impl App {
    pub fn export_mask(self) {
        if let Some(case) = untrack(|| self.shown()) {
            // A mask that nothing has touched yet has no stored form to send.
            case.work.write_value().unrecorded = true;
            self.export(vec![case], false, |mut cases| Request::Mask(cases.remove(0)));
        }
    }

    pub fn export_masks(self) {
        self.export(self.outlined_cases(), false, Request::Masks);
    }

    pub fn export_project(self) {
        self.export(self.outlined_cases(), true, Request::Project);
    }

    /// A case with no outline yet is left out, since an empty mask would say that nothing is there.
    fn outlined_cases(self) -> Vec<Case> {
        let outlined = |case: &Case| case.record.read_untracked().status != Status::New;
        let (cases, rest): (Vec<_>, Vec<_>) = self.cases.get_untracked().into_iter().partition(outlined);
        if !rest.is_empty() {
            self.notify(format!("The export leaves out the cases that have no outline yet: {}.", rest.len()));
        }
        cases
    }

    fn export(self, cases: Vec<Case>, with_images: bool, request: impl FnOnce(Vec<Outlined>) -> Request) {
        if cases.is_empty() {
            return;
        }
        let records = cases.iter().map(|case| case.recorded());
        let outlined =
            records.map(|record| Outlined { name: record.name, document: record.document.unwrap_or_default() });
        let request = request(outlined.collect());
        let images: Vec<Blob> = cases.iter().filter(|_| with_images).map(|case| case.file()).collect();
        let mark = move |unexported| cases.iter().for_each(|case| case.work.write_value().unexported = unexported);
        mark(false);
        spawn_local(async move {
            match self.files().ask_with::<String, Blob>(&request, &images).await {
                Ok((name, mut files)) => download(&name, files.remove(0)).await,
                Err(cause) => {
                    mark(true);
                    self.notify(format!("The export failed: {cause}."));
                }
            }
        });
    }
}

async fn download(name: &str, file: Blob) {
    let url = ObjectUrl::from(file);
    let link: web_sys::HtmlAnchorElement =
        wasm_bindgen::JsCast::unchecked_into(document().create_element("a").expect("a is a tag"));
    link.set_href(&url);
    link.set_download(name);
    link.click();
    // Safari reads the address only once the user has agreed to the download.
    TimeoutFuture::new(60_000).await;
}
