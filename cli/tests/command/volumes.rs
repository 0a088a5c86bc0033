//! The model for volumes.

use std::io::Read;

use tempfile::tempdir;

use crate::*;

const HEADER: usize = 352;

fn gunzip(path: PathBuf) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(std::fs::File::open(path).unwrap()).read_to_end(&mut bytes).unwrap();
    bytes
}

/// A NIfTI-1 file of bytes, with each of its axes along another of the patient's: the step is `steps[axis]` mm along
/// the patient's axis `along[axis]`. `source` has 1 mm voxels that lead right, forwards and up.
fn restored(source: &[u8], along: [usize; 3], steps: [f32; 3]) -> Vec<u8> {
    let size = |axis: usize| usize::from(source[42 + 2 * axis]);
    let extent = [0, 1, 2].map(|axis| (size(along[axis]) as f32 / steps[axis].abs()) as usize);
    let mut file = source[..HEADER].to_vec();
    file[252..328].fill(0);
    file[254] = 1;
    for axis in 0..3 {
        file[42 + 2 * axis] = extent[axis] as u8;
        file[80 + 4 * axis..][..4].copy_from_slice(&steps[axis].abs().to_le_bytes());
        file[280 + 16 * along[axis] + 4 * axis..][..4].copy_from_slice(&steps[axis].to_le_bytes());
    }
    for index in 0..extent.iter().product() {
        let (place, mut voxel) =
            ([index % extent[0], index / extent[0] % extent[1], index / extent[0] / extent[1]], [0; 3]);
        for axis in 0..3 {
            let at = if steps[axis] < 0.0 { extent[axis] - 1 - place[axis] } else { place[axis] };
            voxel[along[axis]] = (at as f32 * steps[axis].abs()) as usize;
        }
        file.push(source[HEADER + (voxel[2] * size(1) + voxel[1]) * size(0) + voxel[0]]);
    }
    file
}

#[test]
fn a_volume_gets_the_same_labels_in_any_orientation_and_at_any_spacing() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let source = gunzip(shared.join("data/hippocampus/images/hippocampus_003.nii.gz"));
    let forms = [
        ("plain", [0, 1, 2], [1.0; 3]),
        ("turned", [2, 0, 1], [-1.0, 1.0, -1.0]),
        ("fine", [0, 1, 2], [0.5, 1.0, 0.5]),
    ];
    for (name, along, steps) in forms {
        write(work.path().join(format!("in/{name}.nii")), restored(&source, along, steps));
    }
    succeed(work.path(), &["segment", "in", "--task", "hippocampus", "--out", "out"]);
    let mask = |name: &str| gunzip(work.path().join(format!("out/{name}_mask.nii.gz")));
    for ((name, along, steps), least) in forms.into_iter().zip([1.0, 1.0, 0.93]) {
        let (expected, found) = (restored(&mask("plain"), along, steps), mask(name));
        for label in [1, 2] {
            let overlap =
                limn_imaging::score::Overlap::among(&expected[HEADER..], &found[HEADER..], |other| other == label);
            assert!(overlap.truth > 1000 && overlap.dice() >= least, "{name}: {overlap:?}");
        }
    }
}

#[test]
fn what_is_no_close_crop_of_a_volume_is_refused() {
    let (Some(shared), work) = (shared(), tempdir().unwrap()) else { return };
    let mut large = gunzip(shared.join("data/hippocampus/images/hippocampus_003.nii.gz"));
    large = restored(&large, [0, 1, 2], [1.0; 3]);
    for at in [88, 320] {
        large[at..][..4].copy_from_slice(&5f32.to_le_bytes());
    }
    write(work.path().join("head.nii"), large);
    write(work.path().join("photo.png"), shapes(0).0);
    for (file, message) in [("head.nii", "the model is for crops of up to 90 mm"), ("photo.png", "is for volumes")] {
        assert_fails(work.path(), &["segment", file, "--model", "nnformer", "--out", "out"], message);
    }
}
