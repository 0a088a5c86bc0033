use std::io::Read;

use image::ImageEncoder;
use limn_formats::export::{Sink, Zip};
use limn_formats::{decode_image, decode_mask};
use limn_imaging::{Finding, Rect};

use crate::*;

fn block(size: Size) -> Mask {
    Mask::from_fn(size, |x, y| ((4..12).contains(&x) && (5..9).contains(&y)).into())
}

fn outlined(name: &str, stack: Stack<File>, label: &str) -> (Case, Stack<File>) {
    let masks = vec![Some(block(stack.layout().size)); stack.layout().frames as usize];
    (case(name, &stack, &[label], masks), stack)
}

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

#[test]
fn only_the_segmentation_names_the_patient() {
    let Some(folder) = written("volumes") else { return };
    let mut photograph = Vec::new();
    let mut encoder = image::codecs::png::PngEncoder::new(&mut photograph);
    // A directory of GPS tags, with one that names the place.
    let exif = b"II*\0\x08\0\0\0\x01\0\x25\x88\x04\0\x01\0\0\0\x1A\0\0\0\0\0\0\0\x01\0\x1C\0\x07\0\x05\0\0\0\x2C\0\0\0\0\0\0\0Zzyzx";
    encoder.set_exif_metadata(exif.into()).unwrap();
    encoder.write_image(&[90; 400], 20, 20, image::ExtendedColorType::L8).unwrap();
    assert!(holds(&photograph, "Zzyzx"));

    let stacks = ["loop.dcm", "series", "image.nii.gz"].map(|name| (name, stack_at(folder.join(name))));
    let stacks = stacks.into_iter().chain([("photo.png", open(photograph).unwrap())]);
    let files =
        export(&mut stacks.map(|(name, stack)| outlined(name, stack, "lesion")).collect::<Vec<_>>(), &Format::ALL);
    let mut naming = Vec::new();
    for (path, mut bytes) in files {
        if path.ends_with(".gz") {
            flate2::read::GzDecoder::new(&std::mem::take(&mut bytes)[..]).read_to_end(&mut bytes).unwrap();
        }
        assert!(!["Zzyzx clinic", "Zzyzx Road", "eXIf"].iter().any(|text| holds(&bytes, text)), "{path}");
        // Every UID of the sources is under pydicom's root.
        naming.extend(["Zzyzx", "19700101", "1.2.826.0.1"].iter().any(|text| holds(&bytes, text)).then_some(path));
    }
    assert_eq!(naming, ["loop_seg.dcm", "series_seg.dcm"]);
}

#[test]
fn users_text_stays_text() {
    for text in ["=1+1", "<b>x</b>", "../x"] {
        let files = export(&mut [outlined(text, blank_photograph(Size::square(20)), text)], &Format::ALL);
        assert!(
            files.keys().all(|path| !path.contains("..") && !path.contains('<') && !path.starts_with('/')),
            "{files:?}"
        );
        let safe = if text == "=1+1" { "'=1+1" } else { text };
        for name in ["measurements.csv", "lesions.csv"] {
            let row = table(&files[name]).remove(0);
            assert_eq!([&row["file"], &row["label"]], [safe; 2]);
        }
        let id = table(&files["data-set/index.csv"]).remove(0).remove("id").unwrap();
        assert!(files.contains_key(&format!("data-set/images/{id}.png")) && !id.starts_with('='));
        let report = files.iter().find(|(path, _)| path.ends_with("_report.html")).unwrap().1;
        assert!(!holds(report, "<b>") && holds(report, &text.replace('<', "&lt;").replace('>', "&gt;")));
    }
}

#[test]
fn inputs_with_one_name_get_files_of_their_own_inside_the_archive() {
    let names =
        ["a/x.jpg", "b/x.jpg", "x.jpg", "X.png", "../../y.jpg", "C:\\z.jpg", "a_x.png", "x_frame0001.png", "1.2.3"];
    let paths = distinct_paths(names);
    assert_eq!(
        paths.iter().map(|path| limn_formats::without_extension(path)).collect::<Vec<_>>(),
        ["a/x", "b/x", "x", "2/X", "y", "C_/z", "a_x", "2/x_frame0001", "1.2.3"]
    );
    let one = |path: String| {
        let (case, stack) = outlined("x", blank_photograph(Size::square(20)), "lesion");
        (Case { path, ..case }, stack)
    };
    let files = export(&mut paths.into_iter().map(one).collect::<Vec<_>>(), &Format::ALL);
    assert_eq!(files.keys().filter(|path| path.starts_with("data-set/masks/")).count(), names.len());

    let mut zip = Zip::new(Vec::new());
    files.iter().for_each(|(path, bytes)| zip.add(path, bytes).unwrap());
    let mut archive = zip::ZipArchive::new(Cursor::new(zip.finish().unwrap())).unwrap();
    for (path, bytes) in &files {
        assert!(archive.by_name(path).unwrap().read_to_end(&mut Vec::new()).is_ok_and(|length| length == bytes.len()));
    }
}

#[test]
fn a_data_set_holds_the_scan_area_and_no_image_that_was_not_judged() {
    let size = Size::square(20);
    let [mut inside, mut cut, mut strange] =
        ["inside", "cut", "strange"].map(|name| outlined(name, blank_photograph(size), "a"));
    (inside.0.scan_area, cut.0.scan_area) = (Rect::spanning(2..16, 3..13), Rect::spanning(6..16, 3..13));
    strange.0.frames = vec![Some(Outline {
        mask: Mask::empty(size),
        finding: Some(Finding::Unsupported),
        edited: false,
        accepted: false,
    })];
    let files = export(&mut [inside, cut, strange], &[Format::DataSet]);
    let mask = |id: &str| decode_mask(&files[&format!("data-set/masks/{id}.png")]).unwrap();
    assert_eq!((mask("inside").size(), mask("inside").get(2, 2), mask("cut")), (Size::new(14, 10), 1, block(size)));
    assert_eq!(table(&files["data-set/index.csv"]).len(), 2);
}

#[test]
fn an_overlay_draws_around_the_outline_and_not_on_it() {
    let files = export(&mut [outlined("x", blank_photograph(Size::square(20)), "a")], &[Format::Overlay]);
    let row = decode_image(&files["x_overlay.png"]).unwrap().pixels()[6 * 20..][2..6].to_vec();
    assert_eq!(row, [[0; 3], default_colour(1), [0; 3], [0; 3]]);
}

#[test]
fn a_volume_has_one_row_and_a_report_that_state_its_volume() {
    let Some(folder) = written("volumes") else { return };
    let (case, stack) = outlined("series", stack_at(folder.join("series")), "nodule");
    let files = export(&mut [(Case { model: Some("limn".into()), ..case }, stack)], &Format::ALL);
    let rows = table(&files["measurements.csv"]);
    // Five slices of 32 voxels, each 0.7 × 0.9 × 2.5 mm.
    assert!((rows[0]["volume_mm3"].parse::<f64>().unwrap() - 252.0).abs() < 0.01);
    assert_eq!((rows.len(), &rows[0]["mask"][..], table(&files["lesions.csv"]).len()), (1, "series_mask.nii.gz", 5));
    for fact in [
        "nodule: 252.0 mm³",
        "20.2 mm²",
        "pixel spacing",
        "<dd>limn",
        "edited",
        "Not a diagnostic device",
        "2023-11-14",
    ] {
        assert!(holds(&files["series_report.html"], fact), "{fact}");
    }
    assert!(!holds(&files["series_report.html"], "<script"));
}
