use std::f32::consts::TAU;

use limn_imaging::{Image, ImagePoint, Mask, Runs};
use rand::prelude::*;

use super::picture::{Colour, Field, Picture, mix};

/// How much light a deeply pigmented epidermis lets back, against a pale one. Melanin takes more blue than red.
const MELANIN: Colour = [0.52, 0.40, 0.34];

/// The image as if under deeply pigmented skin. It stands in for photographs that the data lacks, and is no substitute
/// for them: it keeps a lesion's relative contrast, which real dark skin may not.
pub fn darken_skin(image: &Image) -> Image {
    let darken =
        |pixel: &[u8; 3]| [0, 1, 2].map(|channel| (f32::from(pixel[channel]) * MELANIN[channel]).round() as u8);
    Image::new(image.size(), image.pixels().iter().flat_map(darken).collect()).expect("the size is unchanged")
}

pub fn vary(picture: &mut Picture, lesion: &Mask, random: &mut StdRng) {
    if random.random_bool(0.12) {
        ink(picture, lesion, random);
    }
    if random.random_bool(0.25) {
        let depth = random.random_range(0.2..1.2);
        let filter = MELANIN.map(|share| share.powf(depth));
        picture.map(|_, _, pixel| [0, 1, 2].map(|channel| pixel[channel] * filter[channel]));
    }
    if random.random_bool(0.3) {
        let (light, strength) = (Field::new(2, random), random.random_range(0.0..0.2));
        picture.map(|x, y, pixel| pixel.map(|value| value * (1.0 + strength * light.at(x, y))));
    }
    if random.random_bool(0.25) {
        let colour = mix([0.05, 0.04, 0.03], [0.7, 0.6, 0.5], random.random::<f32>().powi(3));
        (0..random.random_range(1..25)).for_each(|_| hair(picture, colour, random));
    }
    if random.random_bool(0.12) {
        ruler(picture, random);
    }
    if random.random_bool(0.2) {
        vignette(picture, random);
    }
}

/// A surgeon's marks: dabs or arcs of violet round the lesion, and clear of it.
fn ink(picture: &mut Picture, lesion: &Mask, random: &mut StdRng) {
    let (grid, unit, runs) = (lesion.size(), picture.unit(), Runs::of(lesion).runs);
    let Some(middle) = runs.get(runs.len() / 2) else { return };
    let centre = ImagePoint::centre_of(middle.start.midpoint(middle.end), middle.y);
    let ends = runs.iter().flat_map(|run| [run.start, run.end].map(|x| ImagePoint::centre_of(x, run.y)));
    let radius = ends.map(|end| end.distance(centre)).fold(0.0, f32::max) + random.random_range(3.0..12.0);
    let colour = mix([0.42, 0.22, 0.52], [0.15, 0.12, 0.3], random.random());
    let (width, opacity) = (random.random_range(4.0..14.0) * unit, random.random_range(0.2..0.8));
    for _ in 0..random.random_range(1..6) {
        let (start, outwards) = (random.random_range(0.0..TAU), random.random_range(0.0f32..1.0).powi(4) * 2.0);
        let place = |step: u8| {
            let (angle, reach) = (start + f32::from(step) * 2.0 / radius, radius + f32::from(step) * outwards);
            ImagePoint::new(centre.x + reach * angle.cos(), centre.y + reach * angle.sin())
                .stretched(grid, picture.size)
        };
        let points: Vec<ImagePoint> = (0..random.random_range(2..14)).map(place).collect();
        points.array_windows().for_each(|&ends| picture.line(ends, width, colour, opacity));
    }
}

fn hair(picture: &mut Picture, colour: Colour, random: &mut StdRng) {
    let unit = picture.unit();
    let (mut point, mut heading) = (picture.anywhere(random), random.random_range(0.0..TAU));
    let (curl, width) = (random.random_range(-0.12..0.12), random.random_range(0.3..1.4) * unit);
    let opacity = random.random_range(0.3..0.8);
    for _ in 0..random.random_range(5..30) {
        heading += curl + random.random_range(-0.06..0.06);
        let next = ImagePoint::new(point.x + 7.0 * unit * heading.cos(), point.y + 7.0 * unit * heading.sin());
        picture.line([point, next], width, colour, opacity);
        point = next;
    }
}

fn ruler(picture: &mut Picture, random: &mut StdRng) {
    let unit = picture.unit();
    let (start, (down, across)) = (picture.anywhere(random), random.random_range(0.0..TAU).sin_cos());
    let (spacing, length) = (random.random_range(4.0..18.0) * unit, random.random_range(5.0..14.0) * unit);
    for tick in 0..random.random_range(6..20) {
        let foot = ImagePoint::new(start.x + across * spacing * tick as f32, start.y + down * spacing * tick as f32);
        let length = if tick % 5 == 0 { 1.7 * length } else { length };
        picture.line([foot, ImagePoint::new(foot.x - down * length, foot.y + across * length)], unit, [0.08; 3], 0.8);
    }
}

/// The dark rim of a dermatoscope's lens.
fn vignette(picture: &mut Picture, random: &mut StdRng) {
    let centre = [(); 2].map(|()| random.random_range(0.45..0.55));
    let (radius, squash) = (random.random_range(0.48..0.7), random.random_range(0.75..1.0));
    let (softness, depth) = (random.random_range(0.01..0.2), random.random_range(0.6..1.0));
    picture.map(|x, y, pixel| {
        let distance = ((x - centre[0]).powi(2) + ((y - centre[1]) * squash).powi(2)).sqrt();
        mix(pixel, [0.02; 3], depth * ((distance - radius) / softness + 0.5).clamp(0.0, 1.0))
    });
}
