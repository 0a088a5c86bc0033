use icondata_lu as lucide;
use leptos::prelude::*;
use limn_protocol::pictures::Sample;
use wasm_bindgen_futures::spawn_local;

use super::controls::{icon, text_button};
use super::panel::keeping;
use super::status::model_progress;
use crate::app::App;
use crate::intake::Picking;

pub fn welcome(app: App) -> AnyView {
    let sample = move |sample: Sample| text_button(sample.name(), move || spawn_local(app.take_sample(sample)));
    view! {
        <section class="welcome" aria-labelledby="welcome">
            <div class="target">
                {icon(lucide::LuImagePlus)}
                <h2 id="welcome"><span class="fine">"Drop"</span><span class="coarse">"Open"</span>" a dermoscopy or ultrasound image"</h2>
                <p>"It is outlined here, on this device. Nothing is uploaded."</p>
                <div class="row">
                    <button class="primary" on:click=move |_| app.pick(None)>"Choose files"</button>
                    <span class="fine">{text_button("Choose a folder", move || app.pick(Some(Picking::Folder)))}</span>
                    <span class="coarse">{text_button("Take a photograph", move || app.pick(Some(Picking::Camera)))}</span>
                </div>
                <p class="quiet">"Photographs, DICOM, NIfTI, video clips, or a zip of them"<span class="fine">". Pasting works too."</span></p>
                {model_progress(app)}
            </div>
            <div class="samples" role="group" aria-labelledby="samples">
                <span id="samples" class="quiet">"Try a sample"</span>
                <div class="row">{Sample::ALL.map(sample)}</div>
            </div>
            <footer>{keeping(app)} <p class="quiet">{super::panel::DISCLAIMER}</p></footer>
        </section>
    }
    .into_any()
}
