use limn_imaging::Kind;

use crate::*;

#[test]
fn each_encoding_gives_the_pixels_that_went_into_it() {
    let Some(folder) = written("encodings") else { return };
    let files = files_in(&folder);
    assert!(files.len() > 130);
    let mut faults = Vec::new();
    for [dicom, png] in files.as_chunks().0 {
        let expected = limn_formats::decode_image(load(png).get_ref()).unwrap();
        let mut stack = stack_at(dicom);
        // From the last frame, so that one is found with no earlier one read.
        let frames = (0..stack.layout().frames).rev().zip(expected.pixels().chunks(stack.layout().size.area()).rev());
        for (frame, expected) in frames {
            let difference = stack.frame(frame, None).map(|image| {
                image.pixels().as_flattened().iter().zip(expected.as_flattened()).map(|(a, b)| a.abs_diff(*b)).max()
            });
            let tolerance = if dicom.to_string_lossy().contains("lossy") { 3 } else { 0 };
            if !matches!(difference, Ok(Some(difference)) if difference <= tolerance) {
                faults.push(format!("{:?}, frame {frame}: {difference:?}", dicom.file_name()));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn a_series_and_a_nifti_file_of_one_volume_look_alike_in_every_plane() {
    let Some(folder) = written("volumes") else { return };
    let [mut series, mut nifti] = ["series", "image.nii.gz"].map(|name| stack_at(folder.join(name)));
    let window = Some(limn_imaging::Window::centred(0.0, 1000.0));
    for plane in limn_imaging::Plane::ALL {
        let [first, second] =
            [&mut series, &mut nifti].map(|stack| stack.slice(stack.layout().slice(plane, [4, 9, 3]), window));
        assert_eq!(first.unwrap(), second.unwrap());
    }
    let gapped = Stack::open([0, 1, 3].map(|slice| load(folder.join(format!("series/{slice}.dcm")))).into()).unwrap();
    assert!(matches!(gapped.layout().kind, Kind::Volume { slice_mm: None, .. }), "a missing slice leaves no thickness");
    assert_eq!(stack_at(folder.join("loop.dcm")).layout().kind, Kind::Loop { frame_milliseconds: 40.0 });
}
