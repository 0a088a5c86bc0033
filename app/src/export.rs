use gloo::file::ObjectUrl;
use gloo::timers::future::TimeoutFuture;
use leptos::prelude::*;
use limn_editor::Status;
use limn_imaging::Runs;
use limn_protocol::files::{Exported, Format, Outlined, Request};
use limn_protocol::pictures;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use crate::app::App;
use crate::case::Case;
use crate::worker::Worker;

impl App {
    /// The mask on screen, as a PNG.
    pub fn export_mask(self) {
        let Some(case) = untrack(|| self.shown()) else { return };
        let request = case.peek(|editor| {
            let document = editor.document();
            let slice = (document.frames().len() > 1).then(|| (document.slice(), editor.plane()));
            // One frame's mask, or a mask without its rulers, is not all of the work.
            let is_all = slice.is_none() && document.rulers().is_empty();
            let (mask, label_count) = (Runs::of(document.mask()), document.labels().len());
            (pictures::Request::Mask { name: case.name(), slice, mask, label_count }, is_all)
        });
        if let Some((request, is_all)) = request {
            let secured = if is_all { vec![case] } else { Vec::new() };
            self.deliver(secured, async move { self.photos().ask_with(&request, &[]).await });
        }
    }

    /// A case with no outline yet is left out, since an empty mask would say that nothing is there.
    pub fn export(self, format: Format, cases: Vec<Case>) {
        let is_ready = |case: &Case| {
            let record = case.record.read_untracked();
            record.status != Status::New || format == Format::Project && record.holds_work()
        };
        let (cases, rest): (Vec<_>, Vec<_>) = cases.into_iter().partition(is_ready);
        if !rest.is_empty() {
            self.notify(format!("The export leaves out the cases that have no outline yet: {}.", rest.len()));
        }
        if cases.is_empty() {
            return;
        }
        let outlined =
            |case: &Case| Outlined { case: case.named(), document: case.recorded().document.unwrap_or_default() };
        let request = Request::Export { format, cases: cases.iter().map(outlined).collect() };
        let files: Vec<Blob> = cases.iter().map(|case| case.file()).collect();
        let holds_masks = !matches!(format, Format::Overlay | Format::Measurements | Format::Lesions | Format::Report);
        self.exporting.set(true);
        self.deliver(if holds_masks { cases } else { Vec::new() }, async move {
            // On a worker of its own, a long export holds up no frame, and leaves no memory behind.
            let exported = Worker::new("files").ask_with(&request, &files).await;
            self.exporting.set(false);
            exported
        });
    }

    /// Downloads a worker's file, after which leaving the page would not lose the `secured` cases' work.
    fn deliver(self, secured: Vec<Case>, file: impl Future<Output = Result<(Exported, Vec<Blob>), String>> + 'static) {
        let mark = move |unexported| secured.iter().for_each(|case| case.work.write_value().unexported = unexported);
        mark(false);
        spawn_local(async move {
            match file.await {
                Ok((Exported { name, remarks }, mut files)) => {
                    if !remarks.is_empty() {
                        mark(true);
                    }
                    remarks.into_iter().for_each(|remark| self.notify(format!("{remark}.")));
                    download(&name, files.remove(0)).await;
                }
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
