use leptos::prelude::*;
use limn_protocol::files::Format;

use super::controls::{choice, dialog};
use crate::app::{App, Sheet};

/// With its name and description.
type Offer = (Format, &'static str, &'static str);

const GROUPS: [(&str, &[Offer]); 3] = [
    (
        "To read",
        &[
            (Format::Report, "Report", "One page to print, with the outline and its sizes"),
            (Format::Measurements, "Measurements", "A table with a row for each image or frame"),
            (Format::Lesions, "Lesions", "A table with a row for each lesion"),
            (Format::Overlay, "Overlay picture", "The image with its outline"),
        ],
    ),
    (
        "For other tools",
        &[
            (Format::Masks, "Masks", "PNG, or NIfTI for a volume"),
            (Format::Coco, "COCO", "One JSON file"),
            (Format::LabelMe, "LabelMe", "A JSON file for each image"),
            (Format::Yolo, "YOLO", "Polygons for segmentation"),
            (Format::Nifti, "NIfTI", "With the source's geometry"),
            (Format::DataSet, "Data set", "Images and masks for limn train"),
        ],
    ),
    (
        "With the patient's details",
        &[
            (Format::DicomSeg, "DICOM SEG", "Names its source's patient and study, as DICOM requires"),
            (
                Format::Project,
                "Project",
                "To open in Limn. Holds the original files, with all their tags and any location",
            ),
        ],
    ),
];

pub fn exports(app: App) -> AnyView {
    let all = RwSignal::new(true);
    let row = move |&(format, name, description): &Offer| {
        let export = move |_| {
            app.sheet.set(None);
            app.export(
                format,
                if all.get_untracked() {
                    app.cases.get_untracked()
                } else {
                    Vec::from_iter(app.current.get_untracked())
                },
            );
        };
        view! { <li><button on:click=export>{name}</button> <span class="quiet">{description}</span></li> }
    };
    let group = move |(title, rows): (&'static str, &[_])| {
        view! { <section><h3>{title}</h3><ul class="choices">{rows.iter().map(row).collect_view()}</ul></section> }
    };
    let body = move || {
        view! {
            <div class="segments" role="group" aria-label="Which cases" class:absent=!app.has_several()>
                {choice(format!("All {} cases", app.cases.read().len()), move || all.get(), move || all.set(true))}
                {choice("This case".into(), move || !all.get(), move || all.set(false))}
            </div>
            {GROUPS.map(group)}
            <p class="quiet">"The other exports hold no patient tag or location. They do keep file names, and any text that is burned into a picture."</p>
        }
        .into_any()
    };
    dialog(app, Sheet::Export, "Export", body)
}
