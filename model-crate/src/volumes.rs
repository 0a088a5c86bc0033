//! The pipeline from a volume to its labels, as nnU-Net has it: resample, standardise, and slide the network's crop over
//! the whole with half of it overlapping.

use limn_imaging::{BACKGROUND, Finding, Label, Volume, Voxels};
use serde::{Deserialize, Serialize};

use crate::layers::Grid;
use crate::{Error, Model};

/// The most logits that are held for one volume: 1 GB.
const MOST_LOGITS: f64 = (1 << 28) as f64;

/// How a volume is made ready for a network.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VolumePreprocessing {
    /// What it is resampled to: from left to right, back to front and foot to head. Without this, or where the file has no
    /// scale, voxels are taken as they are.
    pub spacing_mm: Option<[f32; 3]>,
    /// A volume that is longer than this in any direction is refused, as for a model that only knows close crops.
    pub longest_mm: Option<f32>,
    /// For CT, whose values mean the same in every scan. Without it, each volume is standardised by its own moments.
    pub fixed: Option<FixedIntensity>,
}

/// Values are clipped to the range, and then standardised.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FixedIntensity {
    pub range: [f32; 2],
    pub mean: f32,
    pub deviation: f32,
}

impl VolumePreprocessing {
    pub(crate) fn is_valid(&self) -> bool {
        let deviation = self.fixed.map(|fixed| fixed.deviation);
        self.spacing_mm.into_iter().flatten().chain(self.longest_mm).chain(deviation).all(|value| value > 0.0)
            && self.fixed.is_none_or(|fixed| fixed.range[0] < fixed.range[1])
    }

    /// Resampled and standardised. `planes` says how many values the caller will hold for each voxel.
    pub(crate) fn apply(&self, Volume { voxels, spacing_mm }: &Volume, planes: usize) -> Result<Voxels<f32>, Error> {
        let spacing = spacing_mm.or(self.spacing_mm).unwrap_or([1.0; 3]);
        let lengths = [0, 1, 2].map(|axis| voxels.extent()[axis] as f32 * spacing[axis]);
        let length = lengths.into_iter().fold(0.0, f32::max);
        if let Some(limit) = self.longest_mm.filter(|&limit| length > limit) {
            return Err(Error::LongVolume { length, limit });
        }
        let extent = [0, 1, 2].map(|axis| (lengths[axis] / self.spacing_mm.unwrap_or(spacing)[axis]).round().max(1.0));
        let (count, limit) = (extent.into_iter().map(f64::from).product::<f64>(), MOST_LOGITS / planes as f64);
        if count > limit {
            return Err(Error::LargeVolume { millions: count / 1e6, limit: limit / 1e6 });
        }
        let mut voxels = voxels.stretched(extent.map(|count| count as usize), |corners| voxels.blend(corners));
        let FixedIntensity { range: [low, high], mean, deviation } = self.fixed.unwrap_or_else(|| {
            let mean_of = |term: &dyn Fn(f64) -> f64| {
                voxels.values().iter().map(|&value| term(value.into())).sum::<f64>() / count
            };
            let mean = mean_of(&|value| value);
            let deviation = mean_of(&|value| (value - mean).powi(2)).sqrt() as f32 + 1e-8;
            FixedIntensity { range: [f32::MIN, f32::MAX], mean: mean as f32, deviation }
        });
        voxels.values_mut().iter_mut().for_each(|value| *value = (value.clamp(low, high) - mean) / deviation);
        Ok(voxels)
    }
}

/// Where crops begin along an axis: evenly spaced, at most half a crop apart. One that is longer than the volume is centred.
fn starts(length: usize, crop: usize) -> Vec<isize> {
    let spare = length as isize - crop as isize;
    let steps = (2 * length.saturating_sub(crop)).div_ceil(crop) as isize;
    if steps == 0 {
        vec![spare / 2]
    } else {
        (0..=steps).map(|step| (2 * step * spare + steps) / (2 * steps)).collect()
    }
}

impl Model {
    /// Labels each voxel.
    pub async fn analyse_volume(&self, volume: &Volume) -> Result<(Finding, Voxels<Label>), Error> {
        let card = self.card();
        let (crop, labels) = (card.crop().ok_or_else(|| Error::ImagesOnly(card.name.clone()))?, card.labels.len());
        let prepared = card.volumes.apply(volume, labels + 2)?;
        let [mut sums, mut totals] = [labels, 1].map(|planes| vec![0.0; planes * prepared.values().len()]);
        // A crop is surest at its middle.
        let bell = crop.map(|side| -> Vec<f32> {
            (0..side).map(|at| (-0.5 * (8.0 * (at as f32 + 0.5) / side as f32 - 4.0).powi(2)).exp()).collect()
        });
        let weights = Voxels::from_fn(crop, |[x, y, z]| bell[0][x] * bell[1][y] * bell[2][z]);
        let starts = [0, 1, 2].map(|axis| starts(prepared.extent()[axis], crop[axis]));
        let crops = Grid(starts.each_ref().map(Vec::len));
        for which in crops.places() {
            let sources = Voxels::from_fn(crop, |place| {
                let within = |axis: usize| {
                    place[axis].checked_add_signed(starts[axis][which[axis]]).filter(|&at| at < prepared.extent()[axis])
                };
                Some(prepared.index([within(0)?, within(1)?, within(2)?]))
            });
            let input = sources.values().iter().map(|source| source.map_or(0.0, |source| prepared.values()[source]));
            let logits = self.label_crop(input.collect()).await?;
            for ((source, weight), logits) in sources.values().iter().zip(weights.values()).zip(logits.chunks(labels)) {
                if let Some(source) = *source {
                    totals[source] += weight;
                    sums[source * labels..].iter_mut().zip(logits).for_each(|(sum, logit)| *sum += weight * logit);
                }
            }
        }
        sums.chunks_mut(labels).zip(totals).for_each(|(sums, total)| sums.iter_mut().for_each(|sum| *sum /= total));

        let labelled = prepared.stretched(volume.voxels.extent(), |corners| {
            let logit =
                |label: usize| corners.iter().map(|&(at, weight)| weight * sums[at * labels + label]).sum::<f32>();
            let higher = |best: (Label, f32), next: (Label, f32)| if next.1 > best.1 { next } else { best };
            (1..=Label::MAX).zip((0..labels).map(logit)).fold((BACKGROUND, 0.0), higher).0
        });
        let is_empty = labelled.values().iter().all(|&label| label == BACKGROUND);
        Ok((if is_empty { Finding::NothingFound } else { self.outlined(&sums, &[]) }, labelled))
    }
}

#[cfg(test)]
#[test]
fn crops_cover_an_axis_and_overlap_by_half_or_more() {
    assert_eq!(
        [24, 32, 35, 48, 49, 100].map(|length| starts(length, 32)),
        [&[-4][..], &[0], &[0, 3], &[0, 16], &[0, 9, 17], &[0, 14, 27, 41, 54, 68]]
    );
}
