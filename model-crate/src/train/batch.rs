//! Draws each step's images.

use burn::tensor::{Device, Int, Tensor, TensorData};
use limn_imaging::{BACKGROUND, Image, Mask, Size};
use rand::distr::weighted::WeightedIndex;
use rand::prelude::*;
use rayon::iter::Either;
use rayon::prelude::*;

use super::pictures::{self, Habits, Source, View};
use super::{Case, DataSet, Settings, volumes};
use crate::evaluate::Example;
use crate::ops::INPUT_GROUP;
use crate::weights::flat_tensor;
use crate::{Card, Error};

/// The share of a batch that is of no task, for a network that learns to say so.
const STRANGERS: f32 = 1.0 / 16.0;
/// How often the clicks ask for a looser or tighter outline than the true one. Without this, a network that has learned
/// its training images has no errors left from which to learn to obey.
const OTHER_OPINION: f64 = 0.2;
/// How often the clicks ask for the lesion to go altogether, as they will where the network has outlined the wrong thing.
const REJECTION: f64 = 0.05;
/// How often a scan is set into other tissue, where a data set has normal scans.
const TRANSPLANT: f64 = 0.4;

pub struct Sample {
    /// Each pixel's four input bytes, since sending these and not floats cuts the upload to a quarter. For a volume, the
    /// bits of each voxel's value.
    pixels: Vec<i32>,
    /// `None` for a picture of no task.
    pub task: Option<usize>,
    /// Per label, how much of each cell of the target grid it covers.
    pub target: Vec<f32>,
    /// For a network that takes clicks: the target of the clicked pass, and that as a mask on the output grid.
    pub wanted: Option<(Vec<f32>, Mask)>,
    /// An outline of about the right place and the wrong shape, on the output grid.
    pub rough: Mask,
    pub random: StdRng,
}

pub struct Batch {
    pub samples: Vec<Sample>,
    pub random: StdRng,
}

impl Batch {
    pub fn images(&self, card: &Card, device: &Device) -> Tensor<4> {
        let side = card.preprocessing.side as usize;
        let pixels: Vec<&[i32]> = self.samples.iter().map(|sample| &sample.pixels[..]).collect();
        if card.takes_volumes() {
            let shape = [pixels.len(), card.grid().height as usize, card.grid().width as usize, 1];
            return flat_tensor(bytemuck::cast_slice(&pixels.concat()).to_vec(), device).reshape(shape);
        }
        let packed =
            Tensor::<4, Int>::from_data(TensorData::new(pixels.concat(), [pixels.len(), side, side, 1]), device);
        let byte =
            |index: usize| packed.clone().bitwise_right_shift_scalar(8 * index as i32).bitwise_and_scalar(255).float();
        let [scale, offset] = card.preprocessing.line().map(|line| flat_tensor(line.to_vec(), device).unsqueeze());
        Tensor::cat((0..INPUT_GROUP).map(byte).collect(), 3) * scale + offset
    }

    pub fn tasks(&self) -> Vec<usize> {
        self.samples.iter().map(|sample| sample.task.unwrap_or(0)).collect()
    }
}

struct Pool {
    task: usize,
    /// A pool has images or volumes, as the network takes.
    sources: Vec<Source>,
    volumes: Vec<volumes::Source>,
    choice: WeightedIndex<f32>,
    habits: Habits,
}

impl Pool {
    fn source(&self, random: &mut StdRng) -> &Source {
        &self.sources[self.choice.sample(random)]
    }

    fn view(&self, random: &mut StdRng) -> View<'_> {
        View::draw(self.source(random), self.habits, random)
    }

    fn picture(&self, view: &View<'_>, size: Size, random: &mut StdRng) -> pictures::Picture {
        let transplant = self.habits.has_normals && random.random_bool(TRANSPLANT);
        let host = transplant.then(|| (0..20).map(|_| self.view(random)).find(View::is_normal)).flatten();
        pictures::vary(view, host.as_ref(), size, self.habits.modality, random)
    }
}

pub struct Sampler {
    card: Card,
    settings: Settings,
    data: Vec<DataSet>,
    pools: Vec<Pool>,
}

impl Sampler {
    pub fn new(card: &Card, settings: &Settings, mut data: Vec<DataSet>) -> Result<Self, Error> {
        let mut pools = Vec::new();
        for set in &mut data {
            let cases = std::mem::take(&mut set.train);
            let choice = WeightedIndex::new(cases.iter().map(|case| case.weight)).ok().filter(|_| set.share > 0.0);
            let has_normals = cases.iter().any(|case| case.example.highest_label() == BACKGROUND);
            let source = |case: Case| match (case.example, card.crop()) {
                (Example::Image(image), None) => Ok(Either::Left(Source::new(image, card.input_size()))),
                (Example::Volume(volume), Some(_)) => volumes::Source::new(volume, card).map(Either::Right),
                (Example::Image(_), Some(_)) => Err(Error::VolumesOnly(card.name.clone())),
                (Example::Volume(_), None) => Err(Error::ImagesOnly(card.name.clone())),
            };
            let (sources, volumes) = cases.into_par_iter().map(source).collect::<Result<_, _>>()?;
            pools.push(Pool {
                task: card.task_index(&set.task)?,
                choice: choice.ok_or_else(|| Error::Training(format!("{} has no images to train on", set.name)))?,
                habits: Habits {
                    modality: set.modality,
                    has_normals,
                    elliptical: card.elliptical_tasks.contains(&set.task),
                    single: card.single_region_tasks.contains(&set.task),
                },
                sources,
                volumes,
            });
        }
        if data.iter().all(|set| set.validation.is_empty()) {
            return Err(Error::Training("there are no images to validate on".into()));
        }
        Ok(Self { card: card.clone(), settings: settings.clone(), data, pools })
    }

    pub fn data(&self) -> &[DataSet] {
        &self.data
    }

    pub fn batch(&self, step: usize) -> Batch {
        let mut random = StdRng::seed_from_u64(self.settings.seed.rotate_left(32) ^ step as u64);
        // Evenly spaced draws give every batch the same mix of data sets, which steadies batch norm.
        let offset: f32 = random.random();
        let draws: Vec<_> = (0..self.settings.batch)
            .map(|index| {
                (self.set_at((index as f32 + offset) / self.settings.batch as f32), StdRng::from_rng(&mut random))
            })
            .collect();
        Batch { samples: draws.into_par_iter().map(|(set, random)| self.sample(set, random)).collect(), random }
    }

    /// Up to `count` varied pictures of a task: fewer where it has few images to vary.
    pub fn pictures_of(&self, task: usize, count: usize) -> impl ParallelIterator<Item = Image> {
        let pools: Vec<&Pool> = self.pools.iter().filter(|pool| pool.task == task).collect();
        let count = count.min(10 * pools.iter().map(|pool| pool.sources.len()).sum::<usize>());
        (0..count).into_par_iter().map(move |index| {
            let (pool, size) = (pools[index % pools.len()], self.card.input_size());
            let mut random = StdRng::seed_from_u64(index as u64);
            let picture = pool.picture(&pool.view(&mut random), size, &mut random);
            Image::new(size, picture.bytes().flatten().collect()).expect("a picture fills its size")
        })
    }

    /// The data set that holds a place, from 0 to 1, in a batch.
    fn set_at(&self, place: f32) -> Option<usize> {
        let strangers = if self.card.architecture.doubts() { STRANGERS } else { 0.0 };
        let mut left = (place - strangers) / (1.0 - strangers) * self.data.iter().map(|set| set.share).sum::<f32>();
        let holder = self.data.iter().position(|set| {
            left -= set.share;
            left < 0.0
        });
        (place >= strangers).then_some(holder.unwrap_or(self.data.len() - 1))
    }

    fn sample(&self, set: Option<usize>, mut random: StdRng) -> Sample {
        let (size, grid, labels) = (self.card.input_size(), self.card.grid(), self.card.labels.len());
        // A coarse output is enlarged once before it is compared, so that it learns where in a cell the border lies.
        let target_grid = if grid == size { grid } else { Size::square(2 * grid.width) };
        let pack = |picture: pictures::Picture| {
            picture.bytes().map(|rgb| i32::from_le_bytes(self.card.preprocessing.arrange(rgb))).collect()
        };
        let Some(set) = set else {
            let real = self.pools.choose(&mut random).expect("there is a data set").view(&mut random).picture(size);
            let (pixels, target) =
                (pack(pictures::stranger(&real, &mut random)), vec![0.0; labels * target_grid.area()]);
            let wanted = self.card.takes_clicks().then(|| (target.clone(), Mask::empty(grid)));
            return Sample { pixels, task: None, target, wanted, rough: Mask::empty(grid), random };
        };
        let pool = &self.pools[set];
        if let Some(crop) = self.card.crop() {
            let [values, target] = pool.volumes[pool.choice.sample(&mut random)].crop(crop, labels, &mut random);
            let (pixels, rough) = (bytemuck::cast_slice(&values).to_vec(), Mask::empty(grid));
            return Sample { pixels, task: Some(pool.task), target, wanted: None, rough, random };
        }
        let view = pool.view(&mut random);
        let target = view.coverage(target_grid, labels);
        let pixels = pack(pool.picture(&view, size, &mut random));
        let wanted = self.card.takes_clicks().then(|| {
            if random.random_bool(REJECTION) {
                (vec![0.0; target.len()], Mask::empty(grid))
            } else if random.random_bool(OTHER_OPINION) {
                let other = view.reshaped(0.2, &mut random);
                (other.coverage(target_grid, labels), other.mask(grid))
            } else {
                (target.clone(), view.mask(grid))
            }
        });
        let rough = if wanted.is_some() { view.reshaped(0.5, &mut random).mask(grid) } else { Mask::empty(grid) };
        Sample { pixels, task: Some(pool.task), target, wanted, rough, random }
    }
}
