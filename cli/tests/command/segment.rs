use limn_imaging::score::Overlap;
use tempfile::tempdir;

use crate::*;

#[test]
fn a_large_photograph_gets_its_mask_at_its_own_size() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let data = shared.join("data/isic2017_full_size");
    for model in ["limn", "unext"] {
        succeed(
            work.path(),
            &["segment", text(&data.join("images")), "--task", "skin", "--model", model, "--out", model],
        );
        for id in ["ISIC_0012660", "ISIC_0014428", "ISIC_0014568"] {
            let (truth, mask) = (
                read_mask(data.join(format!("masks/{id}.png"))),
                read_mask(work.path().join(format!("{model}/{id}_mask.png"))),
            );
            assert!(Overlap::between(&truth, &mask).dice() > 0.7, "{model} on {id}");
        }
    }
}

#[test]
fn a_bad_file_is_named_and_stops_no_other() {
    let work = tempdir().unwrap();
    let (image, _) = shapes(0);
    write(work.path().join("in/good.png"), &image);
    write(work.path().join("in/no extension"), &image);
    write(work.path().join("in/cut.png"), &image[..image.len() / 2]);
    write(work.path().join("in/notes.txt"), "not an image, and not meant as one");
    write(work.path().join("in/._good.png"), "what macOS leaves");
    let outcome = limn(work.path(), &["segment", "in", "absent.jpg", "--out", "out"]);
    assert!(!outcome.succeeded);
    for expected in ["cut.png: the PNG file is damaged", "absent.jpg: ", "2 of 4 files failed"] {
        assert!(outcome.text.contains(expected), "{}", outcome.text);
    }
    assert!(work.path().join("out/good_mask.png").exists() && work.path().join("out/no extension_mask.png").exists());
}

#[test]
fn inputs_with_one_name_get_a_mask_each_and_names_stay_text() {
    let work = tempdir().unwrap();
    for name in ["a/x.png", "b/X.png", "b/x-2.png", "=1+1.png"] {
        write(work.path().join(name), shapes(0).0);
    }
    succeed(work.path(), &["segment", "a", "b", "a/x.png", "=1+1.png", "--out", "out"]);
    let table = std::fs::read_to_string(work.path().join("out/measurements.csv")).unwrap();
    let masks: Vec<&str> = table.lines().map(|line| line.split(',').nth(1).unwrap()).collect();
    assert_eq!(masks, ["mask", "x_mask.png", "X-3_mask.png", "x-2_mask.png", "'=1+1_mask.png"]);
    assert_eq!(work.path().join("out").read_dir().unwrap().count(), 5);
}

#[test]
fn a_mask_beside_its_image_is_neither_segmented_nor_replaced() {
    let work = tempdir().unwrap();
    write(work.path().join("in/x.png"), shapes(0).0);
    write(work.path().join("in/x_mask.png"), shapes(1).0);
    assert!(succeed(work.path(), &["segment", "in", "--out", "out"]).contains("Wrote 1 mask "));
    assert_fails(work.path(), &["segment", "in", "--out", "in"], "would replace");
    assert_eq!(std::fs::read(work.path().join("in/x_mask.png")).unwrap(), shapes(1).0);
}

#[test]
fn clicked_pixels_end_on_their_side_and_the_area_follows_the_scale() {
    let work = tempdir().unwrap();
    write(work.path().join("x.png"), shapes(0).0);
    let clicks = ["--click", "70,5,+", "--click", "16,14,-", "--click", "17,14,+"];
    succeed(work.path(), &[&["segment", "x.png", "--out", "out", "--mm-per-pixel", "0.5"], &clicks[..]].concat());
    let mask = read_mask(work.path().join("out/x_mask.png"));
    assert_eq!([mask.get(70, 5), mask.get(16, 14), mask.get(17, 14)], [1, 0, 1]);
    let row = rows(work.path().join("out/measurements.csv")).remove(0);
    assert_eq!(
        [&row["area_px"], &row["area_mm2"]],
        [&mask.area().to_string(), &format!("{:.3}", mask.area() as f64 / 4.0)]
    );
}

#[test]
fn a_wrong_option_says_what_would_be_right() {
    let work = tempdir().unwrap();
    write(work.path().join("x.png"), shapes(0).0);
    let cases: [(&[&str], &str); 7] = [
        (&["--task", "liver"], "it has skin, breast, thyroid, fetal-head"),
        (&["--model", "sam"], "neither a file nor a shipped model (limn, unext, "),
        (&["--model", "x.png"], "x.png: not a safetensors file"),
        (&["--model", "unext"], "needs --task skin or --task breast"),
        (&["--model", "unext", "--task", "skin", "--click", "1,1,+"], "takes no clicks"),
        (&["--click", "80,5,+"], "outside its 80×64 pixels"),
        (&["--click", "5,5"], "X,Y,+"),
    ];
    for (options, message) in cases {
        assert_fails(work.path(), &[&["segment", "x.png", "--out", "out"], options].concat(), message);
    }
}

#[test]
fn blank_and_everyday_pictures_get_an_empty_mask_and_a_line_until_a_task_is_given() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    for level in [0, 128, 255] {
        write(
            work.path().join(format!("in/{level}.png")),
            limn_formats::encode_mask(&Mask::from_fn(Size::square(300), |_, _| level), 255),
        );
    }
    for name in ["exif_orientation_1.jpg", "progressive.jpg", "gray.jpg", "rgb24.bmp", "lossless.webp"] {
        write(work.path().join("in").join(name), std::fs::read(shared.join("formats/photo").join(name)).unwrap());
    }
    let refusals = |options: &[&str]| {
        succeed(work.path(), &[&["segment", "in", "--out", "out"], options].concat())
            .matches("not a supported kind")
            .count()
    };
    assert_eq!(refusals(&[]), 8);
    assert!(read_mask(work.path().join("out/progressive_mask.png")).is_empty());
    assert_eq!(refusals(&["--task", "skin"]), 0);
}

#[test]
fn a_data_sets_masks_are_passed_over_and_a_photograph_named_like_one_is_not() {
    let work = tempdir().unwrap();
    shapes_data_set(&work.path().join("in"), 1);
    let close_up = Mask::from_fn(Size::square(60), |x, y| (x * y % 200) as u8);
    write(work.path().join("in/images/3_lesion.png"), limn_formats::encode_mask(&close_up, 255));
    let said = succeed(work.path(), &["segment", "in", "--out", "out"]);
    assert!(said.contains("Passed over 15 masks") && said.contains("Wrote 16 masks"), "{said}");
}

#[test]
fn only_the_given_scan_area_is_outlined() {
    let work = tempdir().unwrap();
    write(work.path().join("x.png"), shapes(0).0);
    let given = ["segment", "x.png", "--out", "out", "--task", "skin", "--scan-area", "2,0,40,34"];
    succeed(work.path(), &[&given[..], &["--click", "16,14,+", "--click", "70,60,-"]].concat());
    let mask = read_mask(work.path().join("out/x_mask.png"));
    let inside = mask.cropped(limn_imaging::Rect::spanning(2..42, 0..34).unwrap());
    assert!(mask.get(16, 14) == 1 && inside.area() == mask.area());
    assert_fails(work.path(), &[&given[..], &["--click", "70,60,+"]].concat(), "outside the scan area");
}

#[test]
fn an_exported_data_set_trains_as_it_is() {
    let work = tempdir().unwrap();
    shapes_data_set(&work.path().join("in"), 1);
    succeed(work.path(), &["segment", "in", "--task", "skin", "--out", "out", "--export", "data-set"]);
    assert_eq!(rows(work.path().join("out/data-set/index.csv")).len(), 15);
    succeed(
        work.path(),
        &["train", "out/data-set", "--task", "skin", "--steps", "1", "--batch", "4", "--out", "mine.safetensors"],
    );
    assert!(work.path().join("mine.safetensors").exists());
}
