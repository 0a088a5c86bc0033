use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use limn_imaging::Mask;

use super::Geometry;
use super::header::{EXTENDER_BYTES, FIRST_VERSION_BYTES};

const LABELS: i16 = 1002;
const BYTES: i16 = 2;

/// A gzipped NIfTI-1 file of label numbers. `None` if a side is longer than its header can say.
pub fn write<'a>(extent: [u32; 3], geometry: &Geometry, masks: impl Iterator<Item = &'a Mask>) -> Option<Vec<u8>> {
    let [width, height, frames] = extent.map(|side| i16::try_from(side).ok());
    let shorts = |numbers: &[i16]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
    let reals = |numbers: &[f64]| numbers.iter().flat_map(|&number| (number as f32).to_le_bytes()).collect::<Vec<_>>();
    let mut header = [0; FIRST_VERSION_BYTES + EXTENDER_BYTES];
    for (offset, field) in [
        (0, (FIRST_VERSION_BYTES as i32).to_le_bytes().into()),
        (40, shorts(&[3, width?, height?, frames?, 1, 1, 1, 1])),
        (68, shorts(&[LABELS, BYTES, 8])),
        (76, reals(&[geometry.pixdim, [1.0; 4]].concat())),
        // Where the voxels begin, and their slope.
        (108, reals(&[header.len() as f64, 1.0])),
        // Without the unit of time.
        (123, vec![geometry.units & 7]),
        (252, shorts(&[geometry.qform_code, geometry.sform_code])),
        (256, reals(&geometry.quaternion)),
        (280, reals(&geometry.rows)),
        (344, b"n+1".into()),
    ] {
        header[offset..][..field.len()].copy_from_slice(&field);
    }
    let mut file = GzEncoder::new(Vec::new(), Compression::new(2));
    let in_memory = "memory takes all that is written to it";
    file.write_all(&header).expect(in_memory);
    masks.for_each(|mask| file.write_all(&mask.to_labels()).expect(in_memory));
    Some(file.finish().expect(in_memory))
}
