//! Between sRGB and the scaled CIELab in which DICOM recommends a segment's colour. The white is D65, as in the
//! segmentations that 3D Slicer and OHIF write.

/// From linear sRGB to XYZ over the white's, and back.
const TO_XYZ: [[f64; 3]; 3] =
    [[0.433_950, 0.376_210, 0.189_840], [0.212_673, 0.715_152, 0.072_175], [0.017_757, 0.109_468, 0.872_775]];
const FROM_XYZ: [[f64; 3]; 3] =
    [[3.079_955, -1.537_139, -0.542_816], [-0.921_259, 1.876_011, 0.045_248], [0.052_887, -0.204_026, 1.151_139]];
const KNEE: f64 = 6.0 / 29.0;

fn multiply(matrix: [[f64; 3]; 3], vector: [f64; 3]) -> [f64; 3] {
    matrix.map(|row| row.iter().zip(vector).map(|(factor, part)| factor * part).sum())
}

pub fn from_rgb(rgb: [u8; 3]) -> [u16; 3] {
    let linear = rgb.map(|channel| match f64::from(channel) / 255.0 {
        value @ ..=0.04045 => value / 12.92,
        value => ((value + 0.055) / 1.055).powf(2.4),
    });
    let compress =
        |value: f64| if value > KNEE.powi(3) { value.cbrt() } else { value / (3.0 * KNEE * KNEE) + 4.0 / 29.0 };
    let [x, y, z] = multiply(TO_XYZ, linear).map(compress);
    [(116.0 * y - 16.0) * 655.35, (500.0 * (x - y) + 128.0) * 257.0, (200.0 * (y - z) + 128.0) * 257.0]
        .map(|value| value.round() as u16)
}

pub fn to_rgb(lab: [u16; 3]) -> [u8; 3] {
    let [lightness, a, b] = lab.map(f64::from);
    let y = (lightness / 655.35 + 16.0) / 116.0;
    let expand = |value: f64| if value > KNEE { value.powi(3) } else { 3.0 * KNEE * KNEE * (value - 4.0 / 29.0) };
    let xyz = [y + (a / 257.0 - 128.0) / 500.0, y, y - (b / 257.0 - 128.0) / 200.0].map(expand);
    multiply(FROM_XYZ, xyz).map(|linear| {
        let value = if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
        (255.0 * value).round() as u8
    })
}
