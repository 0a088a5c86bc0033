use limn_formats::sorting::{Named, OpenCase, Sorted, sort};

use crate::*;

fn picture() -> File {
    Cursor::new(limn_formats::encode_mask(&Mask::empty(Size::square(4)), 1))
}

fn named(name: &str, reader: File) -> Named<File> {
    Named { name: name.into(), reader }
}

/// Each case as `name: mask, mask`, then the unmatched masks after `?` and the files passed over after `-`.
fn summary(open: &mut [OpenCase<File>], mut dropped: Vec<Named<File>>) -> Vec<String> {
    let Sorted { cases, for_open, unmatched, passed_over } = sort(open, &mut dropped);
    let list = |files: &[usize]| files.iter().map(|&file| &dropped[file].name[..]).collect::<Vec<_>>().join(", ");
    let cases = cases.iter().map(|case| format!("{}: {}", case.name, list(&case.masks)));
    let open = for_open.iter().map(|(case, masks)| format!("open {}: {}", open[*case].name, list(masks)));
    let unmatched = unmatched.iter().map(|&file| format!("? {}", list(&[file])));
    let passed_over = passed_over.iter().map(|(file, _)| format!("- {}", list(&[*file])));
    cases.chain(open).chain(unmatched).chain(passed_over).map(|line| line.trim_end().into()).collect()
}

fn pictures(names: &[&str]) -> Vec<String> {
    summary(&mut [], names.iter().map(|name| named(name, picture())).collect())
}

fn sample(folder: &Path, name: &str, path: &str) -> Named<File> {
    named(name, load(folder.join(path)))
}

#[test]
fn pictures_pair_by_the_habits_of_public_data_sets() {
    assert_eq!(
        pictures(&["Data/ISIC_01.jpg", "Data/ISIC_01_superpixels.png", "Part1_GroundTruth/ISIC_01_Segmentation.png"]),
        ["Data/ISIC_01.jpg: Part1_GroundTruth/ISIC_01_Segmentation.png", "- Data/ISIC_01_superpixels.png"]
    );
    assert_eq!(
        pictures(&["benign (4).png", "benign (4)_mask.png", "benign (4)_mask_1.png", "benign (41).png"]),
        ["benign (4).png: benign (4)_mask.png, benign (4)_mask_1.png", "benign (41).png:"]
    );
    assert_eq!(
        pictures(&["a/images/1.jpg", "a/masks/1.png", "b/images/1.jpg", "b/masks/1.png", "b/masks/2.png"]),
        ["a/images/1.jpg: a/masks/1.png", "b/images/1.jpg: b/masks/1.png", "? b/masks/2.png"]
    );
    assert_eq!(
        pictures(&["images/train/1.jpg", "images/val/1.jpg", "masks/val/1.png"]),
        ["images/train/1.jpg:", "images/val/1.jpg: masks/val/1.png"]
    );
    assert_eq!(pictures(&["loop.dcm", "loop_frame0002_mask.png"]), ["loop.dcm: loop_frame0002_mask.png"]);
}

#[test]
fn a_mask_goes_to_no_other_patient_and_an_image_is_not_taken_for_one() {
    assert_eq!(
        pictures(&["ann/scan.png", "ann/scan_mask.png", "bob/scan_mask.png"]),
        ["ann/scan.png: ann/scan_mask.png", "? bob/scan_mask.png"]
    );
    assert_eq!(pictures(&["ann/x.png", "bob/x.png", "x_mask.png"]), ["ann/x.png:", "bob/x.png:", "? x_mask.png"]);
    assert_eq!(
        pictures(&["left_lesion.png", "left_lesion_mask.png", "labels/y.png"]),
        ["left_lesion.png: left_lesion_mask.png", "labels/y.png:"]
    );
}

#[test]
fn other_files_are_passed_over_and_broken_images_are_not() {
    let text = |name: &str, text: &str| named(name, Cursor::new(text.into()));
    let coco = r#"{"images": [{"id": 1, "file_name": "data/B.png"}], "annotations": []}"#;
    let dropped =
        vec![text("index.csv", "id\n"), text("a.jpg", ""), text("b", "\0\0\0\x18ftypmp42"), text("c.json", coco)];
    assert_eq!(summary(&mut [], dropped), ["a.jpg:", "b: c.json", "- index.csv"]);
}

#[test]
fn slices_form_a_volume_that_its_segmentations_find_open_or_not() {
    let Some(folder) = samples() else { return };
    let slice = |number: u32| sample(&folder, &format!("study/ct/{number}"), &format!("dicom/ct_series/0{number}.dcm"));
    let others = || {
        let still = |name| sample(&folder, name, "dicom/us_palette_regions.dcm");
        vec![sample(&folder, "liver", "dicom/seg_liver.dcm"), still("study/us/1"), still("study/us/2")]
    };
    let mut dropped = vec![slice(2), slice(3), slice(1), sample(&folder, "copy", "dicom/ct_series/01.dcm")];
    assert_eq!(sort(&mut [], &mut dropped).cases[0].files, [2, 0, 1]);
    dropped.extend(others());
    assert_eq!(summary(&mut [], dropped), ["study/ct: liver", "study/us/1:", "study/us/2:", "- copy"]);

    let mut open = [OpenCase { name: "ct".into(), files: [1, 2, 3].map(|number| slice(number).reader).into() }];
    assert_eq!(summary(&mut open, others()), ["study/us/1:", "study/us/2:", "open ct: liver"]);
    assert_eq!(summary(&mut [], others()), ["study/us/1:", "study/us/2:", "? liver"]);
}

#[test]
fn a_nifti_mask_is_found_by_its_name_or_its_grid_and_a_second_scan_is_not_one() {
    let Some(folder) = written("volumes") else { return };
    let sorted = |files: &[(&str, &str)]| {
        summary(&mut [], files.iter().map(|(name, path)| sample(&folder, name, path)).collect())
    };
    let (image, mask) = ("image.nii.gz", "masks/turned-29.nii");
    assert_eq!(
        sorted(&[("imagesTr/a_0000.nii.gz", image), ("imagesTr/b_0000.nii.gz", image), ("labelsTr/b.nii", mask)]),
        ["imagesTr/a_0000.nii.gz:", "imagesTr/b_0000.nii.gz: labelsTr/b.nii"]
    );
    assert_eq!(sorted(&[("drawn.nii", mask), ("t1.nii.gz", image)]), ["t1.nii.gz: drawn.nii"]);
    assert_eq!(sorted(&[("t1.nii.gz", image), ("t2.nii", "second-contrast.nii")]), ["t1.nii.gz:", "t2.nii:"]);
    assert_eq!(sorted(&[("phantom.nii", mask)]), ["phantom.nii:"]);
    let mut open = [OpenCase { name: "ct".into(), files: files_in(&folder.join("series")).iter().map(load).collect() }];
    assert_eq!(summary(&mut open, vec![sample(&folder, "drawn.nii", mask)]), ["open ct: drawn.nii"]);
}
