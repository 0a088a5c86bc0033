//! Draws crops from training volumes: turned, mirrored, zoomed and exposed anew.

use limn_imaging::{BACKGROUND, Label, Voxels};
use nalgebra::{Matrix3, Rotation3, Vector3};
use rand::prelude::*;

use super::pictures::factor;
use crate::evaluate::LabelledVolume;
use crate::{Card, Error};

/// How often a crop of a large volume is made to hold a label, which at random it seldom would.
const ON_A_LABEL: f64 = 0.35;

/// A training volume, as the network will meet volumes in use.
pub struct Source {
    values: Voxels<f32>,
    truth: Voxels<Label>,
    labelled: Vec<usize>,
}

impl Source {
    pub fn new(LabelledVolume { volume, truth }: LabelledVolume, card: &Card) -> Result<Self, Error> {
        let values = card.volumes.apply(&volume, card.labels.len() + 2)?;
        let truth = truth.stretched(values.extent(), |corners| {
            let nearer = |best: (usize, f32), next: (usize, f32)| if next.1 > best.1 { next } else { best };
            truth.values()[corners.into_iter().fold((0, 0.0), nearer).0]
        });
        let labelled = (0..truth.values().len()).filter(|&at| truth.values()[at] != BACKGROUND).collect();
        Ok(Self { values, truth, labelled })
    }

    fn centre(&self, crop: [usize; 3], random: &mut StdRng) -> Vector3<f32> {
        let extent @ [columns, rows, _] = self.values.extent();
        let wanted = self.labelled.choose(random).filter(|_| random.random_bool(ON_A_LABEL));
        let wanted = wanted.map(|at| [at % columns, at / columns % rows, at / (columns * rows)]);
        Vector3::from_fn(|axis, _| {
            let (middle, half) = (extent[axis] as f32 / 2.0, crop[axis] as f32 / 2.0);
            let reach = (middle - half).max(0.0);
            let place = match wanted {
                Some(voxel) => voxel[axis] as f32 + half * random.random_range(-0.5..0.5),
                None => middle + reach * random.random_range(-1.0..1.0),
            };
            place.clamp(middle - reach, middle + reach) + random.random_range(-2.0..2.0)
        })
    }

    /// A crop's values, and for each label in turn how much of each voxel it covers.
    pub fn crop(&self, crop: [usize; 3], labels: usize, random: &mut StdRng) -> [Vec<f32>; 2] {
        let mirror = Vector3::new(if random.random() { 1.0 } else { -1.0 }, 1.0, 1.0);
        let mut centre = self.centre(crop, random);
        // Interpolation blurs, so some crops keep to the voxels, as all do in use.
        let axes = if random.random_bool(0.6) {
            let turn = Rotation3::new(Vector3::from_fn(|_, _| random.random_range(-0.2..0.2)));
            turn * Matrix3::from_diagonal(&mirror.map(|sign| sign * factor(random, 0.12)))
        } else {
            centre = centre.map(f32::round);
            Matrix3::from_diagonal(&mirror)
        };
        let (contrast, lift, curve) =
            (factor(random, 0.2), random.random_range(-0.15..0.15), random.random_range(-0.06..0.06));
        let grain = if random.random_bool(0.2) { random.random_range(0.0..0.25) } else { 0.0 };
        let (count, mut noise) = (crop.iter().product::<usize>(), SmallRng::from_rng(random));
        let (mut coverage, mut cells) = (vec![0.0; labels * count], 0..);
        let values = Voxels::from_fn(crop, |place| {
            let cell = cells.next().expect("numbers go on");
            let point = centre + axes * Vector3::from_fn(|axis, _| place[axis] as f32 + 0.5 - crop[axis] as f32 / 2.0);
            if (0..3).any(|axis| !(0.0..self.values.extent()[axis] as f32).contains(&point[axis])) {
                return 0.0;
            }
            let corners = self.values.corners(point.into());
            for (at, weight) in corners {
                if let Some(plane) = usize::from(self.truth.values()[at]).checked_sub(1) {
                    coverage[plane * count + cell] += weight;
                }
            }
            let value = self.values.blend(corners);
            contrast * value + curve * (value * value).min(9.0) + lift + grain * noise.random_range(-1.0..1.0)
        });
        [values.values().to_vec(), coverage]
    }
}
