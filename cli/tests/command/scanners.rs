//! DICOM and NIfTI, through each command.

use std::io::Cursor;

use limn_formats::masks::{MaskFile, Target, import};
use limn_formats::{Stack, decode_image};
use serde_json::Value;
use tempfile::tempdir;

use crate::*;

fn stack(path: &Path) -> Stack<std::fs::File> {
    Stack::open(vec![std::fs::File::open(path).unwrap()]).unwrap()
}

#[test]
fn every_sample_is_inspected_and_converted() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let expected: Value =
        serde_json::from_slice(&std::fs::read(shared.join("formats/expected.json")).unwrap()).unwrap();
    for (name, answer) in expected["files"].as_object().unwrap() {
        let path = shared.join("formats").join(name);
        if name.ends_with(".heic") {
            assert_fails(work.path(), &["inspect", text(&path)], "export this one as a JPEG");
            continue;
        }
        let facts: Value = serde_json::from_str(&succeed(work.path(), &["inspect", text(&path), "--json"])).unwrap();
        assert!(["width", "height", "frames"].iter().all(|key| facts[key] == answer[key]), "{name}: {facts}");
        let is_stale = answer["note"].as_str().is_some_and(|note| note.contains("stale"));
        let scale = &facts[if is_stale { "stale_mm_per_pixel" } else { "mm_per_pixel" }];
        assert_eq!(facts["mm_per_pixel"].is_null(), is_stale || answer["mm_per_pixel"].is_null(), "{name}");
        let step = |scale: &Value, axis: usize| scale[axis].as_f64().unwrap_or(0.0);
        assert!((0..2).all(|axis| (step(scale, axis) - step(&answer["mm_per_pixel"], axis)).abs() < 1e-5), "{name}");

        // The formats' own tests hold these pixels to the answer.
        succeed(work.path(), &["convert", text(&path), "out.png"]);
        let converted = decode_image(&std::fs::read(work.path().join("out.png")).unwrap()).unwrap();
        assert_eq!(converted, stack(&path).frame(0, None).unwrap(), "{name}");
    }
}

#[test]
fn a_clip_and_a_picture_onto_itself_are_refused_with_what_to_do() {
    let work = tempdir().unwrap();
    write(work.path().join("clip"), b"\0\0\0\x18ftypmp42");
    write(work.path().join("x.png"), shapes(0).0);
    assert_fails(work.path(), &["segment", "clip", "--out", "out"], "open in the page only");
    assert!(succeed(work.path(), &["segment", ".", "--out", "out"]).contains("clip: passed over"));
    assert_fails(work.path(), &["convert", "x.png", "x.png"], "would replace itself");
    assert_fails(work.path(), &["convert", "x.png", "y.png", "--frame", "2"], "from 1 to 1");
}

#[test]
fn a_loop_gets_a_mask_and_a_row_for_each_frame_at_the_files_scale() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let cine = shared.join("formats/dicom/us_palette_rle_2frames.dcm");
    let arguments = ["segment", text(&cine), "--task", "fetal-head", "--out", "out"];
    succeed(work.path(), &arguments);
    let table = rows(work.path().join("out/measurements.csv"));
    assert_eq!(table.iter().map(|row| &row["frame"]).collect::<Vec<_>>(), ["1", "2"]);
    for row in &table {
        assert_eq!(read_mask(work.path().join("out").join(&row["mask"])).area().to_string(), row["area_px"]);
        assert!(row.contains_key("ellipse_circumference_mm") && row["mm_per_pixel_x"] == "0.262288");
    }

    let click = [&arguments[..], &["--click", "450,200,+"]].concat();
    assert_fails(work.path(), &click, "needs --frame");
    succeed(work.path(), &[&click[..], &["--frame", "2"]].concat());
    assert_eq!(read_mask(work.path().join("out/us_palette_rle_2frames_frame0002_mask.png")).get(450, 200), 1);
}

#[test]
fn a_stale_scale_gives_pixels_and_a_line_until_another_is_given() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let cine = shared.join("formats/dicom/us_cine_ybr422_jpeg_30frames.dcm");
    let run = |options: &[&str]| {
        let said = succeed(work.path(), &[&["segment", text(&cine), "--frame", "1", "--out", "out"], options].concat());
        (said.contains("resized"), rows(work.path().join("out/measurements.csv"))[0]["area_mm2"].is_empty())
    };
    assert_eq!([run(&[]), run(&["--mm-per-pixel", "1"])], [(true, true), (false, false)]);
}

#[test]
fn a_volume_gets_one_nifti_mask_on_its_own_grid_and_never_over_the_users() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let path = work.path().join("in/brain.nii.gz");
    write(path.clone(), std::fs::read(shared.join("formats/nifti/derived_pir_float64_qform_only.nii.gz")).unwrap());
    succeed(work.path(), &["segment", "in", "--task", "breast", "--frame", "9", "--click", "30,4,+", "--out", "in"]);
    let (volume, bytes) = (stack(&path), std::fs::read(work.path().join("in/brain_mask.nii.gz")).unwrap());
    let target = Target { name: "brain", layout: volume.layout(), origin: volume.origin(), frame: 0 };
    let masks = import(&[&MaskFile::read("", &mut Cursor::new(&bytes)).unwrap()], target).unwrap().combined(|_| true);
    assert_eq!((masks[8].get(30, 4), masks.iter().filter(|mask| !mask.is_empty()).count()), (1, 1));
    assert_fails(work.path(), &["segment", "in/brain.nii.gz", "--out", "in"], "would replace");
    assert_eq!(std::fs::read(work.path().join("in/brain_mask.nii.gz")).unwrap(), bytes);

    succeed(
        work.path(),
        &["segment", text(&shared.join("formats/dicom/ct_series")), "--out", "out", "--export", "dicom-seg"],
    );
    assert_eq!(stack(&work.path().join("out/ct_series_mask.nii.gz")).layout().extent(), [512, 512, 3]);
    assert!(work.path().join("out/ct_series_seg.dcm").exists());
}
