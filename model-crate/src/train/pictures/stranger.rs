//! Made-up pictures of no task, from which a network learns to turn an image away.

use limn_imaging::ImagePoint;
use rand::prelude::*;

use super::expose;
use super::picture::{Colour, Field, Picture, mix};

/// Blank frames, pages of text, lit surfaces, and heaps of shapes, which have the statistics of photographs of things.
///
/// `real` is a training image. Only its fine grain is used, so that a camera's grain does not become the sign of a
/// known kind of image.
pub fn stranger(real: &Picture, random: &mut StdRng) -> Picture {
    let size = real.size;
    let palette = Palette::draw(random);
    let mut picture = Picture::filled(size, palette.colour(random));
    let kind = random.random_range(0..20);
    match kind {
        0 => return Picture::filled(size, [*[0.0, 1.0, random.random()].choose(random).expect("there are levels"); 3]),
        1 => {}
        2 => (0..60).for_each(|_| {
            let height = random.random_range(4.0..20.0) * picture.unit();
            picture.scrawl(picture.anywhere(random), height, palette.colour(random), random);
        }),
        3..9 => surface(&mut picture, &palette, random),
        _ => heap(&mut picture, &palette, random),
    }
    if kind > 2 && random.random_bool(0.6) {
        bend(&mut picture, random);
    }
    if random.random_bool(0.6) {
        let (texture, strength) = (Field::new(random.random_range(4..100), random), random.random_range(0.0..0.25));
        picture.map(|x, y, pixel| pixel.map(|value| value * (1.0 + strength * texture.at(x, y))));
    }
    if random.random_bool(0.4) {
        picture.blur(1.0, random.random_range(1..8));
    }
    if kind > 2 {
        highlights(&mut picture, random);
    }
    if random.random_bool(0.6) {
        let (mut smooth, strength) = (Picture { size, pixels: real.pixels.clone() }, random.random_range(0.3..1.5));
        smooth.blur(1.0, 3);
        for (pixel, (sharp, smooth)) in picture.pixels.iter_mut().zip(real.pixels.iter().zip(&smooth.pixels)) {
            *pixel = pixel.map(|value| value + strength * (sharp[1] - smooth[1]));
        }
    }
    // Black borders are common in every kind of medical image, so they must not count as a sign of a known one.
    if random.random_bool(0.3) {
        let (edge, corner) = (random.random_range(0.42..0.5), random.random_range(0.65..0.95));
        picture.map(|x, y, pixel| {
            let (x, y) = ((x - 0.5).abs(), (y - 0.5).abs());
            if x.max(y) > edge || x + y > corner { [0.0; 3] } else { pixel }
        });
    }
    expose(&mut picture, if palette.variety == 0.0 { 0.01 } else { 0.1 }, random);
    picture
}

struct Palette {
    tint: Colour,
    variety: f32,
}

impl Palette {
    fn draw(random: &mut StdRng) -> Self {
        match random.random_range(0..3) {
            0 => Self { tint: [1.0; 3], variety: 0.0 },
            // Warm colours, so that colour alone does not make a picture skin.
            1 => {
                let green = random.random_range(0.4..0.85);
                Self { tint: [1.0, green, green * random.random_range(0.6..1.05)], variety: 0.12 }
            }
            _ => Self { tint: random.random(), variety: random.random_range(0.2..1.0) },
        }
    }

    fn colour(&self, random: &mut StdRng) -> Colour {
        let brightness = random.random_range(0.05..1.0);
        self.hue(random).map(|value| value * brightness)
    }

    fn hue(&self, random: &mut StdRng) -> Colour {
        mix(self.tint, random.random(), self.variety)
    }
}

/// Overlapping discs, boxes and rods, from large to small.
fn heap(picture: &mut Picture, palette: &Palette, random: &mut StdRng) {
    let (count, boxes, shading) =
        (random.random_range(8..150), random.random::<f64>().powi(3), random.random_range(0.0..0.9));
    let (width, height) = (picture.size.width, picture.size.height);
    for index in 0..count {
        let (centre, colour) = (picture.anywhere(random), palette.colour(random));
        let long = picture.unit() * random.random_range(60.0..170.0) / (1.0 + index as f32).powf(0.6);
        let short = long * random.random_range(0.15..1.0);
        let (sine, cosine) = random.random_range(0.0..std::f32::consts::TAU).sin_cos();
        let square = random.random_bool(boxes);
        let near = |at: f32, count: u32| (at - 1.5 * long) as u32..((at + 1.5 * long) as u32).min(count);
        for y in near(centre.y, height) {
            for x in near(centre.x, width) {
                let (across, down) = (x as f32 - centre.x, y as f32 - centre.y);
                let (u, v) = ((across * cosine + down * sine) / long, (down * cosine - across * sine) / short);
                let distance = if square { u.abs().max(v.abs()) } else { (u * u + v * v).sqrt() };
                if distance < 1.0 {
                    let lit = colour.map(|value| value * (1.0 + shading * (0.5 * v - 0.5 * distance * distance)));
                    let pixel = &mut picture.pixels[(y * width + x) as usize];
                    *pixel = mix(*pixel, lit, ((1.0 - distance) * short).min(1.0));
                }
            }
        }
    }
}

/// Hills and creases under a lamp.
fn surface(picture: &mut Picture, palette: &Palette, random: &mut StdRng) {
    let [hills, creases, patches] = [2..4, 2..7, 2..10].map(|cells| Field::new(random.random_range(cells), random));
    let (colours, relief) = ([(); 2].map(|()| palette.hue(random)), random.random_range(0.2..1.5));
    let (slant, brightness) =
        (random.random_range(0.0..std::f32::consts::TAU).sin_cos(), random.random_range(0.5..1.0));
    let height = |x: f32, y: f32| hills.at(x, y) + relief * creases.at(x, y).abs().sqrt();
    picture.map(|x, y, _| {
        let here = height(x, y);
        let slope = (height(x + 0.01 * slant.0, y + 0.01 * slant.1) - here) * 4.0;
        let light = brightness * (0.7 + 0.25 * here + slope.clamp(-0.4, 0.4)).max(0.03);
        mix(colours[0], colours[1], 0.5 + 0.5 * patches.at(x, y)).map(|value| value * light)
    });
}

/// As on anything wet or polished.
fn highlights(picture: &mut Picture, random: &mut StdRng) {
    for _ in 0..random.random_range(-30..30).max(0) {
        let from = picture.anywhere(random);
        let to = ImagePoint::new(from.x + random.random_range(-4.0..4.0), from.y + random.random_range(-4.0..4.0));
        picture.line([from, to], random.random_range(0.5..3.0), [1.0; 3], 0.9);
    }
}

fn bend(picture: &mut Picture, random: &mut StdRng) {
    let (cells, before, size) = (random.random_range(2..12), picture.pixels.clone(), picture.size);
    let (strength, [across, down]) =
        (random.random_range(0.1..0.5) / cells as f32, [(); 2].map(|()| Field::new(cells, random)));
    let index = |position: f32, count: u32| ((position * count as f32) as u32).min(count - 1);
    picture.map(|x, y, _| {
        before[(index(y + strength * down.at(x, y), size.height) * size.width
            + index(x + strength * across.at(x, y), size.width)) as usize]
    });
}
