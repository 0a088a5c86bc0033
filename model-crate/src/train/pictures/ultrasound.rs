use limn_imaging::{BACKGROUND, ImagePoint, Mask};
use rand::prelude::*;

use super::picture::{Colour, Field, Picture};

/// Another scanner and hand: gain that changes with depth, a rib's or an edge's shadow, and other speckle.
pub fn vary(picture: &mut Picture, random: &mut StdRng) {
    if random.random_bool(0.5) {
        let (gain, strength) = (Field::new(3, random), random.random_range(0.0..0.45));
        picture.map(|x, y, pixel| pixel.map(|value| value * (1.0 + strength * gain.at(0.3 * x, y))));
    }
    if random.random_bool(0.2) {
        let (middle, top) = (random.random::<f32>(), random.random_range(-0.1..0.6));
        let (width, depth) = (random.random_range(0.03..0.2), random.random_range(0.3..0.85));
        picture.map(|x, y, pixel| {
            let shade = (1.0 - ((x - middle) / width).powi(2)).max(0.0) * ((y - top) * 5.0).clamp(0.0, 1.0);
            pixel.map(|value| value * (1.0 - depth * shade))
        });
    }
    if random.random_bool(0.3) {
        let (speckle, strength) = (Field::new(random.random_range(80..180), random), random.random_range(0.05..0.35));
        picture.map(|x, y, pixel| pixel.map(|value| value * (1.0 + strength * speckle.at(0.5 * x, y))));
    }
}

/// Burns in calipers and text. In real data they come with lesions, a shortcut that a network will take; here they come
/// as often without one.
pub fn annotate(picture: &mut Picture, lesion: &Mask, random: &mut StdRng) {
    const INKS: [Colour; 5] = [[1.0; 3], [1.0; 3], [0.85; 3], [1.0, 1.0, 0.3], [0.4, 1.0, 0.9]];
    let ink = INKS[random.random_range(0..INKS.len())];
    if random.random_bool(0.3) {
        let on_lesion = random.random_bool(0.5);
        for _ in 0..random.random_range(1..3) {
            let ends = on_lesion.then(|| diameter(lesion, random)).flatten();
            let ends = ends.map(|ends| ends.map(|end| end.stretched(lesion.size(), picture.size)));
            let ends = ends.unwrap_or_else(|| [picture.anywhere(random), picture.anywhere(random)]);
            calipers(picture, ends, ink, random);
        }
    }
    if random.random_bool(0.3) {
        for _ in 0..random.random_range(1..4) {
            picture.scrawl(picture.anywhere(random), random.random_range(5.0..11.0) * picture.unit(), ink, random);
        }
    }
}

/// The lesion's two farthest points along a random direction.
fn diameter(lesion: &Mask, random: &mut StdRng) -> Option<[ImagePoint; 2]> {
    let (down, across) = random.random_range(0.0..std::f32::consts::PI).sin_cos();
    let width = lesion.size().width;
    let marked = (0..).zip(lesion.to_labels()).filter(|&(_, label)| label != BACKGROUND);
    let points = marked.map(|(at, _)| ImagePoint::centre_of(at % width, at / width));
    let order = |a: &ImagePoint, b: &ImagePoint| (a.x * across + a.y * down).total_cmp(&(b.x * across + b.y * down));
    Some([points.clone().min_by(order)?, points.max_by(order)?])
}

fn calipers(picture: &mut Picture, [from, to]: [ImagePoint; 2], ink: Colour, random: &mut StdRng) {
    let unit = picture.unit();
    let (arm, slant) = (random.random_range(2.0..5.0) * unit, f32::from(random.random::<bool>()));
    for end in [from, to] {
        for (x, y) in [(arm, arm * slant), (-arm * slant, arm)] {
            picture.line(
                [ImagePoint::new(end.x - x, end.y - y), ImagePoint::new(end.x + x, end.y + y)],
                unit,
                ink,
                0.9,
            );
        }
    }
    if random.random() {
        let dots = (from.distance(to) / (random.random_range(3.0..7.0) * unit)).ceil();
        for share in (1..dots as u32).map(|dot| dot as f32 / dots) {
            picture.line([from.towards(to, share); 2], unit, ink, 0.9);
        }
    }
}
