//! Masks that others wrote.

use image::{ImageFormat, Rgb, RgbImage};

use crate::*;

fn on_photograph(files: &[(&str, &[u8])]) -> Result<Imported, MaskError> {
    lay(files, "x.jpg", &Layout::still(Size::new(32, 16)), &Origin::default())
}

/// 32×16, with a colour for each band of eight columns.
fn bands(colours: [[u8; 3]; 4], format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_fn(32, 16, |x, _| Rgb(colours[x as usize / 8])).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn banded(labels: [u8; 4]) -> Vec<Mask> {
    vec![Mask::from_fn(Size::new(32, 16), |x, _| labels[x as usize / 8])]
}

#[test]
fn pictures_give_their_labels_however_those_are_drawn() {
    let grey = |shades: [u8; 4]| shades.map(|shade| [shade; 3]);
    for (colours, format, labels) in [
        (grey([0, 255, 0, 255]), ImageFormat::Png, [0, 1, 0, 1]),
        (grey([0, 255, 0, 254]), ImageFormat::Jpeg, [0, 1, 0, 1]),
        (grey([0, 7, 2, 0]), ImageFormat::Png, [0, 7, 2, 0]),
        (grey([0, 255, 128, 0]), ImageFormat::Bmp, [0, 2, 1, 0]),
        ([[0; 3], [128, 0, 0], [0, 128, 0], [0; 3]], ImageFormat::Png, [0, 2, 1, 0]),
    ] {
        let imported = on_photograph(&[("x_mask", &bands(colours, format))]).unwrap();
        assert_eq!(imported.combined(|_| true), banded(labels), "{colours:?}");
    }
    let [first, second] = [[255, 255, 0, 0], [0, 255, 255, 0]].map(|shades| bands(grey(shades), ImageFormat::Png));
    let both = on_photograph(&[("x_mask.png", &first), ("x_mask_1.png", &second)]).unwrap();
    assert_eq!((both.combined(|_| true), both.overlap), (banded([1, 1, 1, 0]), false));
}

#[test]
fn a_mask_of_another_size_and_an_image_for_a_mask_are_named() {
    let small = limn_formats::encode_mask(&Mask::empty(Size::square(5)), 1);
    let error = on_photograph(&[("x_mask.png", &small)]).unwrap_err();
    assert_eq!(error.to_string(), "the mask is 5×5 pixels, and the image 32×16");
    let scan = limn_formats::encode_mask(&Mask::from_fn(Size::square(40), |x, y| (x * y % 200) as u8), 255);
    assert!(matches!(MaskFile::read("x.png", &mut Cursor::new(scan)), Err(DecodeError::NotAMask(_))));
}

#[test]
fn coco_polygons_and_plain_lengths_become_a_segment_for_each_category() {
    let coco = "\u{FEFF}".to_owned()
        + r#"{"images": [{"id": "a", "file_name": "C:\\data\\X.JPG", "width": 32.0, "height": 16}, {"id": 2, "file_name": "y.jpg"}],
        "categories": [{"id": 0, "name": "naevus"}, {"id": 1, "name": "hair", "color": [1, 2, 3]}],
        "annotations": [{"image_id": "a", "category_id": 0, "segmentation": [[8, 0, 24, 0, 24, 16, 8, 16]]},
            {"image_id": "a", "category_id": 1.0, "segmentation": {"size": [16, 32], "counts": [256, 256]}},
            {"image_id": 2, "category_id": 1, "segmentation": [[0, 0, 9, 0, 9, 9]]}]}"#;
    let imported = on_photograph(&[("all.json", coco.as_bytes())]).unwrap();
    let described: Vec<_> = imported.segments.iter().map(|it| (it.value, it.name.as_deref(), it.colour)).collect();
    assert_eq!(described, [(2, Some("naevus"), None), (1, Some("hair"), Some([1, 2, 3]))]);
    assert!(imported.overlap);
    assert_eq!(imported.combined(|segment| segment.value == 2), banded([0, 2, 2, 0]));
    assert_eq!(imported.combined(|segment| segment.value == 1), banded([0, 0, 1, 1]));
}

#[test]
fn a_coco_polygon_is_filled_even_odd_and_a_bare_box_is_not_an_empty_mask() {
    let coco = |x: &str| {
        let file = format!(
            r#"{{"images": [{{"id": 1, "file_name": "x.jpg"}}, {{"id": 2, "file_name": "y.jpg"}}], "annotations": [
            {{"id": 7, "image_id": 1, "segmentation": {x}}}, {{"image_id": 2, "segmentation": [[0, 0, 9, 0, 9, 9]]}}]}}"#
        );
        on_photograph(&[("all.json", file.as_bytes())]).map(|imported| imported.combined(|_| true)[0].area())
    };
    assert_eq!(coco("[[0, 0, 16, 0, 16, 16, 0, 16, 0, 0, 4, 4, 12, 4, 12, 12, 4, 12, 4, 4]]"), Ok(16 * 16 - 8 * 8));
    assert_eq!(coco("[]"), Err(MaskError::OnlyABox("7".into())));
}

#[test]
fn public_segmentations_land_on_the_slices_that_they_name() {
    let Some(folder) = samples() else { return };
    let answers = crate::samples::answers(&folder);
    let slices = [1, 2, 3].map(|number| format!("dicom/ct_series/0{number}.dcm"));
    for (name, overlap) in [("dicom/seg_liver.dcm", false), ("dicom/seg_overlapping.dcm", true)] {
        let file = load(folder.join(name)).into_inner();
        for open in [&slices[..], &slices[1..2], &[slices[0].clone(), slices[2].clone()]] {
            let stack = Stack::open(open.iter().map(|slice| load(folder.join(slice))).collect()).unwrap();
            let imported = lay(&[(name, &file)], "ct", stack.layout(), stack.origin()).unwrap();
            assert!(open.len() < 3 || imported.overlap == overlap);
            let mut expected = 0;
            for frame in answers[name]["seg_frames"].as_array().unwrap() {
                let Some(index) = open.iter().position(|slice| frame["source"] == **slice) else { continue };
                let segment = imported.segments.iter().find(|segment| frame["segment"] == segment.value).unwrap();
                assert_eq!(segment.masks[index].area(), frame["pixels"]);
                assert_eq!(segment.name.as_deref(), answers[name]["segments"][segment.value.to_string()].as_str());
                expected += segment.masks[index].area();
            }
            assert_eq!(imported.segments.iter().flat_map(|it| &it.masks).map(Mask::area).sum::<usize>(), expected);
        }
        let other = Stack::open(vec![load(folder.join("dicom/ct_jpeg_lossless_p14.dcm"))]).unwrap();
        assert_eq!(lay(&[(name, &file)], "ct", other.layout(), other.origin()), Err(MaskError::OtherImages));
    }
}

#[test]
fn a_volumes_mask_lands_alike_whatever_the_order_and_direction_of_its_axes() {
    let Some(folder) = written("volumes") else { return };
    let (labels, masks) = (load(folder.join("labels.raw")).into_inner(), files_in(&folder.join("masks")));
    assert_eq!(masks.len(), 58);
    for stack in ["image.nii.gz", "series"].map(|name| stack_at(folder.join(name))) {
        let onto = |path: &Path| lay(&[("mask", load(path).get_ref())], "case", stack.layout(), stack.origin());
        for path in &masks {
            let imported = onto(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
            let found: Vec<u8> = imported.combined(|_| true).iter().flat_map(Mask::to_labels).collect();
            assert!(found == labels && !imported.overlap, "{}", path.display());
        }
        let segment = onto(&folder.join("masks/BINARY.dcm")).unwrap().segments.remove(0);
        assert_eq!((segment.name.as_deref(), segment.colour), (Some("Läsion"), Some([255, 0, 0])));
        assert_eq!(onto(&folder.join("coarser.nii")), Err(MaskError::OtherGrid));
        assert_eq!(onto(&folder.join("thicker.nii")), Err(MaskError::OtherGrid));
    }
}

#[test]
fn ultrasound_masks_land_by_reference_and_by_name() {
    let Some(folder) = written("volumes") else { return };
    let labels = load(folder.join("labels.raw")).into_inner();
    let onto = |image: &str, mask: &str| {
        let stack = stack_at(folder.join(image));
        let imported = lay(&[(mask, load(folder.join(mask)).get_ref())], image, stack.layout(), stack.origin())?;
        Ok(imported.combined(|_| true).iter().flat_map(Mask::to_labels).collect::<Vec<_>>())
    };
    assert_eq!(onto("still.dcm", "still-seg.dcm").unwrap(), labels[labels.len() / 5..][..labels.len() / 5]);
    assert_eq!(onto("loop.dcm", "loop.json").unwrap(), labels);
    assert_eq!(onto("loop.dcm", "still-seg.dcm"), Err(MaskError::OtherImages));
    assert_eq!(onto("still.dcm", "masks/identity.nii"), Err(MaskError::Frames { mask: 5, image: 1 }));
}
