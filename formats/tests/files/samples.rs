//! The public sample files, against what other readers make of them.

use limn_imaging::{Calibration, Image, Kind, Plane, Rect};
use serde_json::Value;

use crate::*;

pub fn answers(folder: &Path) -> serde_json::Map<String, Value> {
    let mut expected: Value = serde_json::from_reader(load(folder.join("expected.json"))).unwrap();
    serde_json::from_value(expected["files"].take()).unwrap()
}

/// The most that the mean colour of a cell of a 4×4 grid differs from the answer's.
fn distance(image: &Image, answer: &Value) -> f64 {
    let (width, height) = (image.size().width as usize, image.size().height as usize);
    let difference = |index: usize| {
        let (row, column, channel) = (index / 12, index / 3 % 4, index % 3);
        let (rows, columns) = (row * height / 4..(row + 1) * height / 4, column * width / 4..(column + 1) * width / 4);
        let values = rows.clone().flat_map(|y| columns.clone().map(move |x| image.pixels()[y * width + x][channel]));
        let mean = values.map(f64::from).sum::<f64>() / (rows.len() * columns.len()) as f64;
        (mean - answer[row][column][channel].as_f64().unwrap()).abs()
    };
    (0..48).map(difference).fold(0.0, f64::max)
}

#[test]
fn every_sample_looks_and_measures_as_other_readers_say() {
    let Some(folder) = samples() else { return };
    let answers = answers(&folder);
    assert!(answers.len() > 60);
    for (name, answer) in answers {
        let opened = Stack::open(vec![load(folder.join(&name))]);
        if name.ends_with(".heic") {
            assert!(matches!(opened, Err(DecodeError::Heic)));
            continue;
        }
        let mut stack = opened.unwrap_or_else(|error| panic!("{name}: {error}"));
        let layout = stack.layout().clone();
        assert_eq!(layout.extent(), ["width", "height", "frames"].map(|key| answer[key].as_u64().unwrap() as u32));

        let (described, _) = limn_formats::describe(vec![load(folder.join(&name))]).unwrap();
        assert_eq!(Layout { window: layout.window, hounsfield: layout.hounsfield, ..described }, layout, "{name}");

        let stated = match layout.calibration {
            Calibration::Stale { stated } => Some(stated),
            ref calibration => calibration.spacing(),
        };
        let expected: Option<[f64; 2]> = serde_json::from_value(answer["mm_per_pixel"].clone()).unwrap();
        assert_eq!(stated.is_some(), expected.is_some(), "{name}");
        if let Some((stated, [x, y])) = stated.zip(expected) {
            assert!((stated.x - x).abs() + (stated.y - y).abs() < 1e-5, "{name}");
        }
        let is_stale = matches!(layout.calibration, Calibration::Stale { .. });
        assert_eq!(is_stale, answer["note"].as_str().is_some_and(|note| note.contains("stale")), "{name}");

        let is_lossy = name.contains("jpeg") || name.ends_with(".jpg") || name.contains("lossy");
        let check = |image: Result<Image, DecodeError>, grid: &Value| {
            let distance = distance(&image.unwrap_or_else(|error| panic!("{name}: {error}")), grid);
            assert!(distance <= if is_lossy { 2.0 } else { 1.0 }, "{name} is off by {distance}");
        };
        let first = ["grid_srgb", "grid_minmax", "grid"].into_iter().find_map(|key| answer.get(key));
        check(stack.frame(0, None), first.unwrap());
        if let Some(last) = answer.get("grid_last_frame") {
            check(stack.frame(layout.frames - 1, None), last);
        }
        if let Some(upright) = answer.get("ras") {
            // The answer counts its middle slice from the feet.
            let (any, count) = (layout.slice(Plane::Axial, [0; 3]), upright["shape"][2].as_u64().unwrap() as u32);
            let from_feet = answer["axis_codes"].as_str().unwrap().contains('S');
            let middle = any.at(if from_feet { count / 2 } else { count - 1 - count / 2 });
            check(stack.slice(middle, None), &upright["grid_mid_axial"]);
        }
    }
}

#[test]
fn loops_regions_and_pixel_shapes_are_as_the_files_state() {
    let Some(folder) = samples() else { return };
    let layout = |name: &str| stack_at(folder.join("dicom").join(name)).layout().clone();
    let cine = layout("us_cine_ybr422_jpeg_30frames.dcm");
    assert_eq!((cine.kind, cine.scan_area), (Kind::Loop { frame_milliseconds: 33.333 }, None));
    assert_eq!(layout("us_palette_regions.dcm").scan_area, Rect::spanning(120..800, 60..519));
    assert_eq!(layout("us_palette_cropped.dcm").scan_area, Rect::spanning(120..800, 60..350));
    assert_eq!(layout("us_palette16_segmented_implicit.dcm").scan_area, Rect::spanning(32..640, 24..416));
    assert_eq!(layout("us_rgb_planar0.dcm").aspect, 4.0 / 3.0);
    assert!(layout("ct_rescale_no_window.dcm").hounsfield && !layout("mr_rle.dcm").hounsfield);
}

#[test]
fn a_series_is_one_volume_in_whatever_order_its_files_come() {
    let Some(folder) = samples() else { return };
    let slice = |number: u32| load(folder.join(format!("dicom/ct_series/0{number}.dcm")));
    let mut series = Stack::open([2, 3, 1].map(slice).into()).unwrap();
    let Kind::Volume { slice_mm: Some(step), .. } = series.layout().kind else { panic!("not an even volume") };
    assert!((step - 1.0).abs() < 1e-4);
    let coronal = series.slice(series.layout().slice(Plane::Coronal, [0, 256, 0]), None).unwrap();
    for (index, row) in (0..3).zip(coronal.pixels().chunks(512)) {
        let alone = Stack::open(vec![slice(index + 1)]).unwrap().frame(0, None).unwrap();
        assert_eq!(series.frame(index, None).unwrap(), alone);
        assert_eq!(row, &alone.pixels()[256 * 512..][..512], "the first slice is nearest the head");
    }
    assert!(matches!(Stack::open([1, 1].map(slice).into()), Err(DecodeError::NotASeries)));
}

#[test]
fn dicom_opens_without_its_preamble_and_without_its_file_header() {
    let Some(folder) = samples() else { return };
    for name in ["mr_implicit.dcm", "mr_bigendian.dcm", "ct_rescale_no_window.dcm"] {
        let bytes = load(folder.join("dicom").join(name)).into_inner();
        let data_set = 144 + u32::from_le_bytes(*bytes[140..].first_chunk().unwrap()) as usize;
        for start in [128, 132, data_set] {
            let picture = |start: usize| open(&bytes[start..]).unwrap().frame(0, None).unwrap();
            assert_eq!(picture(start), picture(0), "{name} from {start}");
        }
    }
}
