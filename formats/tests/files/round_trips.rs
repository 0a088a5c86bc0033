//! Masks through each format and back, by Limn's own readers and by others'.

use limn_formats::frame_stem;
use limn_imaging::ImagePoint;

use crate::*;

const LABELS: [&str; 2] = ["Läsion: \"a\"", "=1+1"];

fn is_dicom(case: &Case) -> bool {
    ["loop.dcm", "series"].contains(&&*case.name)
}

/// Blobs, or noise of any density, which has every kind of hole, spur and corner.
fn random_mask(random: &mut fastrand::Rng, size: Size) -> Mask {
    let (grain, density) = (random.u32(1..4), random.f32());
    let cells: Vec<u8> =
        (0..size.area()).map(|_| if random.f32() < density { 1 } else { random.u8(..3) / 2 * 2 }).collect();
    Mask::from_fn(size, |x, y| cells[(y / grain * size.width + x / grain) as usize])
}

fn ring_with_island(size: Size) -> Mask {
    Mask::from_fn(size, |x, y| {
        let radius = ImagePoint::centre_of(x, y).distance(ImagePoint::new(10.5, 9.0));
        (radius < 2.0 || (5.0..8.0).contains(&radius)).into()
    })
}

/// Photographs of random sizes and masks; the ring; an L of 3×5; and, as a loop, a series and a NIfTI volume, five
/// frames with only the second painted.
fn cases(folder: &Path, seed: u64, count: usize) -> Vec<(Case, Stack<File>)> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut photographs =
        vec![ring_with_island(Size::new(21, 18)), Mask::from_fn(Size::new(3, 5), |x, y| (x == 0 || y == 4).into())];
    for _ in 0..count {
        let size = Size::new(random.u32(1..70), random.u32(1..70));
        photographs.push(random_mask(&mut random, size));
    }
    let photograph = |(index, mask): (usize, Mask)| {
        let stack = blank_photograph(mask.size());
        (case(&format!("folder/{index}x.png"), &stack, &LABELS, [Some(mask)]), stack)
    };
    let mut cases: Vec<_> = photographs.into_iter().enumerate().map(photograph).collect();
    for name in ["loop.dcm", "series", "image.nii.gz"] {
        let stack = stack_at(folder.join(name));
        let size = stack.layout().size;
        let second = if seed == 0 { ring_with_island(size) } else { random_mask(&mut random, size) };
        let masks = [None, Some(second), None, Some(Mask::empty(size)), None];
        cases.push((case(name, &stack, &LABELS, masks), stack));
    }
    cases
}

fn masks_of(case: &Case) -> Vec<Mask> {
    let mask = |frame: &Option<Outline>| frame.as_ref().map_or(Mask::empty(case.layout.size), |it| it.mask.clone());
    case.frames.iter().map(mask).collect()
}

#[test]
fn what_limn_writes_it_reads_back() {
    let Some(folder) = written("volumes") else { return };
    for seed in 0..40 {
        let mut cases = cases(&folder, seed, 5);
        for format in [Format::Mask, Format::Coco, Format::Nifti, Format::DicomSeg] {
            let files = export(&mut cases, &[format]);
            for (case, _) in cases.iter().filter(|(case, _)| format != Format::DicomSeg || is_dicom(case)) {
                let stem = limn_formats::without_extension(&case.path);
                let own = files.iter().filter(|(path, _)| path.starts_with(stem) || path.ends_with(".json"));
                let own: Vec<(&str, &[u8])> = own.map(|(path, bytes)| (&path[..], &bytes[..])).collect();
                let imported = lay(&own, &case.name, &case.layout, &case.origin).unwrap();
                assert_eq!(imported.combined(|_| true), masks_of(case), "{format:?}, seed {seed}, {}", case.name);
                if stem == "loop" && format != Format::Nifti {
                    assert_eq!(imported.covered, [false, true, false, true, false], "{format:?}");
                }
                for segment in imported.segments.iter().filter(|_| [Format::Coco, Format::DicomSeg].contains(&format)) {
                    let label = &case.labels[usize::from(segment.value) - 1];
                    assert_eq!((segment.name.as_ref(), segment.colour), (Some(&label.name), Some(label.colour)));
                }
            }
        }
    }
}

#[test]
fn what_limn_writes_others_read_back() {
    let Some(folder) = written("volumes") else { return };
    for (seed, count) in [(0, 0), (1, 300)] {
        let (mut cases, out) = (cases(&folder, seed, count), tempfile::tempdir().unwrap());
        for (path, bytes) in export(&mut cases, &Format::ALL) {
            std::fs::create_dir_all(out.path().join(&path).parent().unwrap()).unwrap();
            std::fs::write(out.path().join(path), bytes).unwrap();
        }
        let found: BTreeMap<String, BTreeMap<String, Vec<String>>> =
            serde_json::from_slice(&peer("read.py", &[out.path(), &folder]).unwrap()).unwrap();
        assert_eq!(found.len(), 5);
        for (format, found) in found {
            for (case, _) in cases.iter().filter(|(case, _)| format != "dicom-seg" || is_dicom(case)) {
                let stem = limn_formats::without_extension(case.path.rsplit('/').next().unwrap());
                for ((frame, mask), outline) in (0..).zip(masks_of(case)).zip(&case.frames) {
                    let name = if case.layout.frames == 1 { stem.into() } else { frame_stem(stem, frame) };
                    let row = |y| (0..mask.size().width).map(|x| char::from(b'0' + mask.get(x, y))).collect();
                    let rows: Vec<String> = (0..mask.size().height).map(row).collect();
                    // A frame that nobody looked at must not be taught as a normal one.
                    let is_there = outline.is_some() || ["nifti", "dicom-seg"].contains(&&format[..]);
                    assert_eq!(found.get(&name), is_there.then_some(&rows), "{format}, {name}");
                }
            }
        }
    }
}
