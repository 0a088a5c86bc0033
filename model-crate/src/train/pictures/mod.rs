//! Varies training images, so that a network meets other cameras, scanners, skin and framing than its data has.

mod dermoscopy;
mod picture;
mod stranger;
mod ultrasound;
mod view;

use limn_imaging::{BACKGROUND, Mask, Size};
use rand::prelude::*;

pub use self::dermoscopy::darken_skin;
pub use self::picture::Picture;
use self::picture::mix;
pub use self::stranger::stranger;
pub use self::view::{Habits, Source, View};
use super::Modality;

/// A factor whose logarithm is within `spread` of zero.
pub fn factor(random: &mut StdRng, spread: f32) -> f32 {
    random.random_range(-spread..spread).exp()
}

/// What a view shows, changed in how it looks and not in where anything is. `host` is normal tissue to set it
/// into.
pub fn vary(view: &View<'_>, host: Option<&View<'_>>, size: Size, modality: Modality, random: &mut StdRng) -> Picture {
    let (mut picture, lesion) = (view.picture(size), view.mask(Size::square(64)));
    if let Some(host) = host {
        transplant(&mut picture, &lesion, &host.picture(size), random);
    }
    match modality {
        Modality::Dermoscopy => dermoscopy::vary(&mut picture, &lesion, random),
        Modality::Ultrasound => ultrasound::vary(&mut picture, random),
        Modality::Other => {}
    }
    expose(&mut picture, if modality == Modality::Ultrasound { 0.03 } else { 0.13 }, random);
    // A scanner draws its marks over the finished image.
    if modality == Modality::Ultrasound {
        ultrasound::annotate(&mut picture, &lesion, random);
    }
    picture
}

/// Keeps an upright band round the lesion, with its shadow, and fades to `host` on either side. Normal scans are few,
/// and without this a network learns their tissue by heart and calls anything like it normal. A normal picture keeps a
/// band at random, so that the seams are no sign of a lesion.
fn transplant(picture: &mut Picture, lesion: &Mask, host: &Picture, random: &mut StdRng) {
    let width = lesion.size().width;
    let columns = (0..).zip(lesion.to_labels()).filter(|&(_, label)| label != BACKGROUND).map(|(at, _)| at % width);
    let (left, right) = match columns.clone().min().zip(columns.max()) {
        Some((left, right)) => (left as f32 / width as f32, (right + 1) as f32 / width as f32),
        None => (random.random_range(0.1..0.5), random.random_range(0.5..0.9)),
    };
    let (margin, fade) = (random.random_range(0.01..0.08), random.random_range(0.04..0.15));
    // Some of the host shows through, which makes the lesion fainter than any that the network has learned.
    let opacity = random.random_range(0.65f32..1.2).min(1.0);
    let mut host = host.pixels.iter();
    picture.map(|x, _, pixel| {
        let kept = (1.0 - ((left - x).max(x - right) - margin) / fade).clamp(0.0, 1.0);
        mix(*host.next().expect("the pictures have one size"), pixel, opacity * kept)
    });
}

/// Another camera: its focus, tone curve, white balance (within `cast`), saturation and noise.
fn expose(picture: &mut Picture, cast: f32, random: &mut StdRng) {
    match random.random_range(0..10) {
        0 | 1 => picture.blur(random.random_range(0.3..1.0), random.random_range(1..3)),
        2 => picture.blur(random.random_range(-1.0..-0.2), 1),
        _ => {}
    }
    let (gamma, contrast, lift) = (factor(random, 0.4), factor(random, 0.35), random.random_range(-0.08..0.08));
    let curve: [f32; 256] = std::array::from_fn(|level| (level as f32 / 255.0).powf(gamma));
    let middle = picture.mean().powf(gamma);
    let (balance, saturation) = ([(); 3].map(|()| factor(random, cast)), factor(random, 0.4));
    let grain = if random.random_bool(0.25) { random.random_range(0.0..0.06) } else { 0.0 };
    let mut noise = SmallRng::from_rng(random);
    picture.map(|_, _, pixel| {
        let toned =
            pixel.map(|value| (curve[usize::from((value * 255.0 + 0.5) as u8)] - middle) * contrast + middle + lift);
        let grey = toned.iter().sum::<f32>() / 3.0;
        let speck = grain * (noise.random::<f32>() * 2.0 - 1.0);
        std::array::from_fn(|channel| (grey + (toned[channel] - grey) * saturation) * balance[channel] + speck)
    });
}
