//! Pictures drawn from noise, for trying Limn with no patient's image at hand.

use limn_imaging::{Image, Size};
use limn_protocol::pictures::Sample;

const SIZE: Size = Size::new(960, 720);

pub fn draw(sample: Sample) -> Image {
    Image::from_fn(SIZE, |x, y| {
        // From the centre, in heights of the picture.
        let [x, y] =
            [x as f32 - SIZE.width as f32 / 2.0, y as f32 - SIZE.height as f32 / 2.0].map(|v| v / SIZE.height as f32);
        match sample {
            Sample::Skin => mole(x, y),
            Sample::Breast => [breast(x, y); 3],
            Sample::FetalHead => [fetal_head(x, y); 3],
        }
        .map(|channel| channel as u8)
    })
}

fn mole(x: f32, y: f32) -> [f32; 3] {
    let distance = ((x - 0.02 + 0.2 * y) / 0.33).hypot(y / 0.25) + 0.22 * clouds(x * 5.0, y * 5.0, 1);
    let pigment = 1.0 - step(0.88, 1.06, distance);
    let network = 1.0 - step(0.0, 0.35, noise(x * 75.0, y * 75.0, 2).abs());
    let core = (1.0 - step(0.15, 0.95, distance + 0.5 * clouds(x * 9.0, y * 9.0, 3))) * 0.75 + 0.25 * network;
    let flush = 0.5 + 0.6 * clouds(x * 4.0, y * 4.0, 4);
    let hair = |bend: f32, slope: f32, lift: f32| step(0.0004, 0.0022, (y - bend * x * x - slope * x - lift).abs());
    let light = (1.0 - 0.22 * (x * x + y * y) + 0.025 * clouds(x * 90.0, y * 90.0, 5))
        * (0.65 + 0.35 * hair(0.35, 0.5, 0.36) * hair(-0.2, 0.3, -0.4));
    std::array::from_fn(|channel| {
        let skin = mix([226.0, 188.0, 170.0][channel], [218.0, 170.0, 158.0][channel], flush);
        let brown = mix([168.0, 112.0, 78.0][channel], [66.0, 40.0, 34.0][channel], core);
        mix(skin, brown, pigment) * light
    })
}

fn breast(x: f32, y: f32) -> f32 {
    let depth = y + 0.03 * noise(x * 3.0, y * 3.0, 6);
    let bands = clouds(x * 4.0, depth * 22.0, 7);
    let gland = step(-0.33, -0.24, depth) * (1.0 - step(0.12, 0.3, depth));
    let skin = 1.0 - step(-0.47, -0.44, y);
    let behind = (1.0 - step(0.12, 0.24, (x + 0.04).abs())) * step(-0.05, 0.05, y);
    let tissue = (78.0 + 62.0 * gland + 100.0 * skin) * (1.0 + 0.75 * bands) * (1.0 + 0.3 * behind);
    let distance = ((x + 0.04) / 0.24).hypot((y + 0.1) / 0.14) + 0.14 * clouds(x * 7.0, y * 7.0, 8);
    let mass = 24.0 + 16.0 * clouds(x * 16.0, y * 30.0, 9);
    mix(mass, tissue, step(0.92, 1.06, distance)) * (1.0 - 0.7 * step(0.15, 0.55, y)) * speckle(x, y)
}

fn fetal_head(x: f32, y: f32) -> f32 {
    let (range, bearing) = (x.hypot(y + 0.85), x.atan2(y + 0.85));
    let fan = step(0.4, 0.41, range) * (1.0 - step(1.3, 1.33, range)) * (1.0 - step(0.58, 0.59, bearing.abs()));
    let (along, across) = (0.98 * x + 0.2 * (y - 0.03), 0.98 * (y - 0.03) - 0.2 * x);
    let distance = (along / 0.35).hypot(across / 0.27);
    let texture = clouds(bearing * 9.0, range * 22.0, 10);
    // Bone echoes most where the beam meets it squarely.
    let facing = 0.3 + 0.7 * (across / 0.27).abs().min(1.0).powi(2);
    let skull = (1.0 - step(0.015, 0.06, (distance - 0.97).abs())) * facing * (1.0 + 0.4 * texture);
    let midline = (1.0 - step(0.002, 0.012, across.abs())) * (1.0 - step(0.7, 0.95, distance)) * (0.6 + texture);
    let fluid = step(1.05, 1.12, distance) * (1.0 - step(1.2, 1.4, distance + 0.5 * noise(x * 4.0, y * 4.0, 11)));
    let tissue = mix(36.0, 72.0, step(0.9, 1.0, distance)) * (1.0 + 1.1 * texture) * (1.0 - 0.85 * fluid);
    (tissue + 190.0 * skull + 80.0 * midline) * fan * speckle(bearing, range)
}

/// The grain of ultrasound, which is wider than it is deep.
fn speckle(across: f32, down: f32) -> f32 {
    0.72 + 0.45
        * noise(across * 90.0 - down * 53.0, down * 190.0 + across * 23.0, 12).hypot(noise(
            across * 83.0 + down * 47.0,
            down * 210.0 - across * 31.0,
            13,
        ))
}

fn clouds(x: f32, y: f32, seed: u32) -> f32 {
    [1.0, 2.1, 4.3].iter().map(|&octave| 0.6 * noise(x * octave, y * octave, seed + 20 * octave as u32) / octave).sum()
}

/// Smooth value noise from -1 to 1.
fn noise(x: f32, y: f32, seed: u32) -> f32 {
    let corner = |right: i32, below: i32| {
        let cell = [x.floor() as i32 + right, y.floor() as i32 + below].map(i32::cast_unsigned);
        let stir = |hash: u32, value: u32| (hash ^ value ^ (hash >> 15)).wrapping_mul(0x9E37_79B1).rotate_left(13);
        [cell[0], cell[1], seed, seed].into_iter().fold(1, stir) as f32 / u32::MAX as f32 * 2.0 - 1.0
    };
    let (across, down) = (step(0.0, 1.0, x - x.floor()), step(0.0, 1.0, y - y.floor()));
    mix(mix(corner(0, 0), corner(1, 0), across), mix(corner(0, 1), corner(1, 1), across), down)
}

fn step(low: f32, high: f32, value: f32) -> f32 {
    let share = ((value - low) / (high - low)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

fn mix(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}
