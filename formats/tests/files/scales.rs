use limn_formats::export::Ruler;
use limn_formats::sorting::{Named, sort};
use limn_imaging::{Calibration, ImagePoint, Kind, Unscaled, measure};

use crate::*;

/// The row of `measurements.csv` for a square of 40 pixels with its left side at `left`, and a ruler down that side.
fn square(path: &Path, left: u32) -> BTreeMap<String, String> {
    let stack = stack_at(path);
    let mask =
        Mask::from_fn(stack.layout().size, |x, y| ((left..left + 40).contains(&x) && (20..60).contains(&y)).into());
    let ruler = Ruler { slice: stack.layout().frame(0), ends: [20.0, 60.0].map(|y| ImagePoint::new(left as f32, y)) };
    let case = Case { rulers: vec![ruler], ..case("x", &stack, &["lesion"], [Some(mask)]) };
    table(&export(&mut [(case, stack)], &[Format::Measurements])["measurements.csv"]).remove(0)
}

#[test]
fn each_region_and_each_zoom_has_its_own_scale() {
    let Some(folder) = written("scales") else { return };
    let area = |name: &str, left: u32| square(&folder.join(name), left)["area_mm2"].clone();
    assert_eq!([area("two-regions.dcm", 10), area("two-regions.dcm", 120)], ["16.000", "144.000"]);
    let across = square(&folder.join("two-regions.dcm"), 80);
    assert_eq!([&across["area_px"], &across["area_mm2"], &across["perimeter_mm"]], ["1600", "", ""]);
    assert!(across["scale"].contains("different scales") && !across["perimeter_px"].is_empty());

    let zooms = ["zoom-0.dcm", "zoom-1.dcm"];
    assert_eq!(zooms.map(|name| area(name, 10)), ["16.000", "64.000"]);
    let mut dropped = zooms.map(|name| Named { name: name.into(), reader: load(folder.join(name)) });
    assert_eq!(sort(&mut [], &mut dropped).cases.len(), 2);
}

#[test]
fn exports_state_the_scale_of_the_lesions_own_region_and_invent_none() {
    let Some(folder) = written("scales") else { return };
    let scales = |stack: Stack<File>| {
        let mask = Mask::from_fn(stack.layout().size, |x, y| ((120..160).contains(&x) && (20..60).contains(&y)).into());
        let mut files =
            export(&mut [(case("x", &stack, &["lesion"], [Some(mask)]), stack)], &[Format::Nifti, Format::DataSet]);
        let spacing = open(files.remove("x_mask.nii.gz").unwrap()).unwrap().layout().calibration.spacing();
        (spacing.map(|spacing| spacing.x as f32), table(&files["data-set/index.csv"])[0]["mm_per_pixel"].clone())
    };
    assert_eq!(scales(stack_at(folder.join("two-regions.dcm"))), (Some(0.3), "0.300000".into()));
    assert_eq!(scales(blank_photograph(Size::square(200))), (None, String::new()));
}

#[test]
fn tilt_and_magnification_are_allowed_for_or_named() {
    let Some(folder) = written("scales") else { return };
    let kind = stack_at(folder.join("tilted.nii")).layout().kind;
    assert!(matches!(kind, Kind::Volume { slice_mm: Some(apart), .. } if (apart - 4.0).abs() < 1e-6), "{kind:?}");
    assert!(square(&folder.join("magnified.dcm"), 10)["scale"].contains("at the detector"));
}

#[test]
fn tall_pixels_count_for_more_downwards() {
    let Some(folder) = written("scales") else { return };
    let row = square(&folder.join("tall-pixels.dcm"), 10);
    assert_eq!([&row["area_mm2"], &row["rulers"]], ["64.000", "16.00 mm"]);
    assert_eq!(stack_at(folder.join("tall-pixels.dcm")).layout().aspect, 4.0);
}

#[test]
fn shrinking_makes_a_scale_stale_and_cropping_does_not() {
    let Some(folder) = written("scales") else { return };
    assert_eq!(square(&folder.join("cropped.dcm"), 30)["area_mm2"], "16.000");
    let shrunk = square(&folder.join("shrunk-a-little.dcm"), 30);
    assert_eq!([&shrunk["area_mm2"], &shrunk["mm_per_pixel_x"], &shrunk["rulers"]], ["", "", "40.00 px"]);
    assert!(shrunk["scale"].ends_with(&Unscaled::Stale.to_string()));
    assert!(matches!(stack_at(folder.join("shrunk-a-little.dcm")).layout().calibration, Calibration::Stale { .. }));
}

#[test]
fn the_scanners_own_calipers_measure_what_it_printed() {
    let Some(folder) = samples() else { return };
    let mut stack = stack_at(folder.join("dicom/us_palette_regions.dcm"));
    let image = stack.frame(0, None).unwrap();
    let calipers = [(460, 291), (499, 302)];
    for (x, y) in calipers {
        let tips = [(x - 5, y), (x + 4, y), (x, y - 5), (x, y + 4)];
        assert!(tips.iter().all(|(x, y)| image.pixels()[y * 800 + x][0] > 240), "a cross is centred at {x},{y}");
    }
    let ends = calipers.map(|(x, y)| ImagePoint::new(x as f32, y as f32));
    let (length, scale) = measure::ruler(ends, &stack.layout().calibration, 1.0);
    assert!(scale.unit() == "mm" && (length - 10.6).abs() < 0.05, "{length}");
}
