//! A binary DICOM Segmentation (PS3.3, A.51) that refers to the frames it was drawn on.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU32, Ordering};

use dicom_core::{Tag, VR};
use dicom_dictionary_std::{tags, uids};
use limn_imaging::{Run, Runs};

use super::{Case, LabelStyle, Stamp};
use crate::dicom::writer::Builder;
use crate::dicom::{Header, cielab};
use crate::limits::{MAX_FRAMES, MAX_HELD_BYTES};
use crate::placement::Pose;

/// What files the segmentation under its patient and study. Nothing else about them is copied.
const COPIED: [(Tag, VR); 10] = [
    (tags::PATIENT_NAME, VR::PN),
    (tags::PATIENT_ID, VR::LO),
    (tags::PATIENT_BIRTH_DATE, VR::DA),
    (tags::PATIENT_SEX, VR::CS),
    (tags::STUDY_INSTANCE_UID, VR::UI),
    (tags::STUDY_DATE, VR::DA),
    (tags::STUDY_TIME, VR::TM),
    (tags::STUDY_ID, VR::SH),
    (tags::ACCESSION_NUMBER, VR::SH),
    (tags::REFERRING_PHYSICIAN_NAME, VR::PN),
];

/// One segment's pixels on one of the case's frames.
struct Plane {
    /// Counted from 1.
    segment: u16,
    frame: u32,
    runs: Vec<Run>,
}

impl Plane {
    /// Along the file's two dimensions.
    fn place(&self) -> [u32; 2] {
        [self.segment.into(), self.frame]
    }
}

/// The error says why there can be none.
pub fn write(case: &Case, stamp: Stamp, uids_made: &AtomicU32) -> Result<Vec<u8>, &'static str> {
    let images = &case.origin.dicom;
    let source = images.first().ok_or("its image is not DICOM")?;
    let needed = [tags::SOP_CLASS_UID, tags::SOP_INSTANCE_UID, tags::SERIES_INSTANCE_UID, tags::STUDY_INSTANCE_UID];
    if images.iter().any(|image| needed.iter().any(|&tag| image.set.code(tag).is_empty())) {
        return Err("its image lacks the UIDs to refer to it by");
    }
    let (planes, size) = (planes(case), case.layout.size);
    if planes.len() > MAX_FRAMES as usize || planes.len() as u64 * size.area() as u64 / 8 > MAX_HELD_BYTES / 2 {
        return Err("a frame for each label on each of its frames would be over Limn's limits");
    }
    let poses = case.origin.placement.as_deref().filter(|_| !source.frame_of_reference().is_empty());
    let poses = poses.map(|placement| placement.poses());
    let [instance, series, organisation] = [(); 3].map(|()| stamp.uid(uids_made.fetch_add(1, Ordering::Relaxed)));
    let used = [0, 1].map(|dimension| {
        Vec::from_iter(planes.iter().map(|plane| plane.place()[dimension]).collect::<BTreeSet<u32>>())
    });

    let references = Builder::default()
        .text(tags::SERIES_INSTANCE_UID, VR::UI, source.set.code(tags::SERIES_INSTANCE_UID))
        .items(tags::REFERENCED_INSTANCE_SEQUENCE, images.iter().map(reference));
    let file = losses(general(source, stamp), images)
        .text(tags::SERIES_INSTANCE_UID, VR::UI, &series)
        .item(tags::REFERENCED_SERIES_SEQUENCE, references)
        .items(tags::SEGMENT_SEQUENCE, (1..).zip(&case.labels).map(|(number, label)| segment(case, number, label)))
        .items(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, planes.iter().map(|plane| groups(case, plane, &used, poses)))
        .text(tags::NUMBER_OF_FRAMES, VR::IS, &planes.len().to_string())
        .shorts(tags::ROWS, &[size.height as u16])
        .shorts(tags::COLUMNS, &[size.width as u16])
        .bytes(tags::PIXEL_DATA, VR::OB, bits(case, &planes));
    Ok(geometry(dimensions(file, &organisation, poses.is_some()), case, source, poses)
        .into_file(uids::SEGMENTATION_STORAGE, &instance))
}

/// By segment and then by frame. A frame that was looked at and is empty is there too, to say so, unless it is one of a
/// volume's, where leaving it out says the same.
fn planes(case: &Case) -> Vec<Plane> {
    let (mut planes, key_frame) = (Vec::new(), case.key_frame());
    for (frame, outline) in case.outlines() {
        let (runs, before) = (Runs::of(&outline.mask).runs, planes.len());
        for (segment, label) in (1..).zip(&case.labels) {
            let runs: Vec<Run> = runs.iter().filter(|run| run.label == label.value).copied().collect();
            planes.extend((!runs.is_empty()).then_some(Plane { segment, frame, runs }));
        }
        if planes.len() == before && (!case.layout.is_volume() || Some(frame) == key_frame) {
            planes.push(Plane { segment: 1, frame, runs: Vec::new() });
        }
    }
    planes.sort_by_key(|plane| plane.segment);
    planes
}

/// Frames follow one another bit by bit, with no padding.
fn bits(case: &Case, planes: &[Plane]) -> Vec<u8> {
    let (width, area) = (u64::from(case.layout.size.width), case.layout.size.area() as u64);
    let mut bytes = vec![0; (planes.len() as u64 * area).div_ceil(8) as usize];
    for (index, plane) in (0..).zip(planes) {
        for run in &plane.runs {
            let row = index * area + u64::from(run.y) * width;
            let (start, end) = (row + u64::from(run.start), row + u64::from(run.end));
            for byte in start / 8..end.div_ceil(8) {
                let (low, high) = (start.saturating_sub(8 * byte), (end - 8 * byte).min(8));
                bytes[byte as usize] |= ((1u16 << high) - (1 << low)) as u8;
            }
        }
    }
    bytes
}

/// The patient, study, series, equipment and pixel format.
fn general(source: &Header, stamp: Stamp) -> Builder {
    let [year, month, day, hour, minute, second] = stamp.civil();
    let copy = |file: Builder, (tag, vr): (Tag, VR)| file.text(tag, vr, &source.set.text(tag, &source.set));
    let texts = [
        (tags::SPECIFIC_CHARACTER_SET, VR::CS, "ISO_IR 192"),
        (tags::MODALITY, VR::CS, "SEG"),
        (tags::SERIES_NUMBER, VR::IS, "300"),
        (tags::SERIES_DESCRIPTION, VR::LO, "Limn segmentation"),
        (tags::INSTANCE_NUMBER, VR::IS, "1"),
        (tags::MANUFACTURER, VR::LO, "Limn"),
        (tags::MANUFACTURER_MODEL_NAME, VR::LO, "Limn"),
        (tags::DEVICE_SERIAL_NUMBER, VR::LO, "0"),
        (tags::SOFTWARE_VERSIONS, VR::LO, env!("CARGO_PKG_VERSION")),
        (tags::CONTENT_DATE, VR::DA, &format!("{year:04}{month:02}{day:02}")),
        (tags::CONTENT_TIME, VR::TM, &format!("{hour:02}{minute:02}{second:02}")),
        (tags::CONTENT_LABEL, VR::CS, "SEGMENTATION"),
        (tags::CONTENT_DESCRIPTION, VR::LO, super::report::DISCLAIMER),
        (tags::CONTENT_CREATOR_NAME, VR::PN, ""),
        (tags::SEGMENTATION_TYPE, VR::CS, "BINARY"),
        (tags::SEGMENTS_OVERLAP, VR::CS, "NO"),
        (tags::PHOTOMETRIC_INTERPRETATION, VR::CS, "MONOCHROME2"),
    ];
    let file = COPIED.into_iter().fold(Builder::default(), copy);
    let file = texts.into_iter().fold(file, |file, (tag, vr, text)| file.text(tag, vr, text));
    let ones = [tags::SAMPLES_PER_PIXEL, tags::BITS_ALLOCATED, tags::BITS_STORED];
    let file = ones.into_iter().fold(file, |file, tag| file.shorts(tag, &[1]));
    file.shorts(tags::HIGH_BIT, &[0]).shorts(tags::PIXEL_REPRESENTATION, &[0]).bytes(
        tags::IMAGE_TYPE,
        VR::CS,
        b"DERIVED\\PRIMARY".into(),
    )
}

/// Whether any source was compressed with loss, and how, if it says (C.8.20.2.2).
fn losses(file: Builder, images: &[Header]) -> Builder {
    let lossy = images.iter().find(|image| image.set.code(tags::LOSSY_IMAGE_COMPRESSION) == "01");
    let file = file.text(tags::LOSSY_IMAGE_COMPRESSION, VR::CS, if lossy.is_some() { "01" } else { "00" });
    let copy = |file: Builder, (tag, vr): (Tag, VR)| match lossy.map_or("", |image| image.set.code(tag)) {
        values if (1..1024).contains(&values.len()) => file.bytes(tag, vr, values.into()),
        _ => file,
    };
    [(tags::LOSSY_IMAGE_COMPRESSION_RATIO, VR::DS), (tags::LOSSY_IMAGE_COMPRESSION_METHOD, VR::CS)]
        .into_iter()
        .fold(file, copy)
}

fn segment(case: &Case, number: u16, label: &LabelStyle) -> Builder {
    const TISSUE: [&str; 3] = ["SCT", "85756007", "Tissue"];
    let (category, kind) = match case.task.as_deref() {
        Some("skin" | "breast" | "thyroid") => {
            (["SCT", "49755003", "Morphologically Abnormal Structure"], ["SCT", "52988006", "Lesion"])
        }
        Some("fetal-head") => (["SCT", "91723000", "Anatomical Structure"], ["SCT", "69536005", "Head"]),
        _ => (TISSUE, TISSUE),
    };
    let name = if label.name.trim().is_empty() { &format!("Segment {number}") } else { &label.name };
    let segment = Builder::default()
        .shorts(tags::SEGMENT_NUMBER, &[number])
        .text(tags::SEGMENT_LABEL, VR::LO, name)
        .shorts(tags::RECOMMENDED_DISPLAY_CIE_LAB_VALUE, &cielab::from_rgb(label.colour))
        .code(tags::SEGMENTED_PROPERTY_CATEGORY_CODE_SEQUENCE, category)
        .code(tags::SEGMENTED_PROPERTY_TYPE_CODE_SEQUENCE, kind);
    let Some(model) = &case.model else { return segment.text(tags::SEGMENT_ALGORITHM_TYPE, VR::CS, "MANUAL") };
    let how = if case.is_edited() { "SEMIAUTOMATIC" } else { "AUTOMATIC" };
    segment.text(tags::SEGMENT_ALGORITHM_TYPE, VR::CS, how).text(tags::SEGMENT_ALGORITHM_NAME, VR::LO, model)
}

fn reference(image: &Header) -> Builder {
    Builder::default().text(tags::REFERENCED_SOP_CLASS_UID, VR::UI, image.set.code(tags::SOP_CLASS_UID)).text(
        tags::REFERENCED_SOP_INSTANCE_UID,
        VR::UI,
        image.uid(),
    )
}

/// A plane's functional groups. `used` lists the places that have any plane, as indices may leave no gap.
fn groups(case: &Case, plane: &Plane, used: &[Vec<u32>; 2], poses: Option<&[Pose]>) -> Builder {
    let (file, frame) = case.origin.locate(plane.frame);
    let image = &case.origin.dicom[file];
    let mut source = reference(image).text(tags::SPATIAL_LOCATIONS_PRESERVED, VR::CS, "YES").code(
        tags::PURPOSE_OF_REFERENCE_CODE_SEQUENCE,
        ["DCM", "121322", "Source image for image processing operation"],
    );
    if image.frames > 1 {
        source = source.text(tags::REFERENCED_FRAME_NUMBER, VR::IS, &(frame + 1).to_string());
    }
    let derivation = Builder::default()
        .item(tags::SOURCE_IMAGE_SEQUENCE, source)
        .code(tags::DERIVATION_CODE_SEQUENCE, ["DCM", "113076", "Segmentation"]);
    let index = |dimension: usize| used[dimension].partition_point(|&other| other <= plane.place()[dimension]) as u32;
    let content = Builder::default().longs(tags::DIMENSION_INDEX_VALUES, &[0, 1].map(index));
    let identification = Builder::default().shorts(tags::REFERENCED_SEGMENT_NUMBER, &[plane.segment]);
    let groups = Builder::default()
        .item(tags::DERIVATION_IMAGE_SEQUENCE, derivation)
        .item(tags::SEGMENT_IDENTIFICATION_SEQUENCE, identification);
    let Some(poses) = poses else {
        let label = format!("Frame {}", plane.frame + 1);
        return groups.item(tags::FRAME_CONTENT_SEQUENCE, content.text(tags::FRAME_LABEL, VR::LO, &label));
    };
    let position = Builder::default().decimals(tags::IMAGE_POSITION_PATIENT, &poses[plane.frame as usize].origin.0);
    groups.item(tags::FRAME_CONTENT_SEQUENCE, content).item(tags::PLANE_POSITION_SEQUENCE, position)
}

/// Frames are indexed by segment, and then by their position or else their label.
fn dimensions(file: Builder, uid: &str, is_placed: bool) -> Builder {
    let organisation = Builder::default().text(tags::DIMENSION_ORGANIZATION_UID, VR::UI, uid);
    let place = match is_placed {
        true => (tags::IMAGE_POSITION_PATIENT, tags::PLANE_POSITION_SEQUENCE),
        false => (tags::FRAME_LABEL, tags::FRAME_CONTENT_SEQUENCE),
    };
    let indices =
        [(tags::REFERENCED_SEGMENT_NUMBER, tags::SEGMENT_IDENTIFICATION_SEQUENCE), place].map(|(index, group)| {
            organisation
                .clone()
                .pointer(tags::DIMENSION_INDEX_POINTER, index)
                .pointer(tags::FUNCTIONAL_GROUP_POINTER, group)
        });
    file.items(tags::DIMENSION_INDEX_SEQUENCE, indices).item(tags::DIMENSION_ORGANIZATION_SEQUENCE, organisation)
}

/// What all frames share of where they lie.
fn geometry(file: Builder, case: &Case, source: &Header, poses: Option<&[Pose]>) -> Builder {
    let Some(&Pose { across, down, .. }) = poses.and_then(<[Pose]>::first) else {
        let unoriented = file.text(tags::PATIENT_ORIENTATION, VR::CS, "");
        return unoriented.item(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, Builder::default());
    };
    let mut measures = Builder::default()
        .decimals(tags::PIXEL_SPACING, &[down.length(), across.length()])
        .decimals(tags::SLICE_THICKNESS, &[source.thickness()]);
    if let limn_imaging::Kind::Volume { slice_mm: Some(spacing), .. } = case.layout.kind {
        measures = measures.decimals(tags::SPACING_BETWEEN_SLICES, &[spacing]);
    }
    let orientation =
        Builder::default().decimals(tags::IMAGE_ORIENTATION_PATIENT, &[across.unit().0, down.unit().0].concat());
    let shared = Builder::default()
        .item(tags::PIXEL_MEASURES_SEQUENCE, measures)
        .item(tags::PLANE_ORIENTATION_SEQUENCE, orientation);
    file.item(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, shared)
        .text(tags::FRAME_OF_REFERENCE_UID, VR::UI, source.frame_of_reference())
        .text(tags::POSITION_REFERENCE_INDICATOR, VR::LO, "")
}
