//! Fits what [`crate::familiarity`] needs, once a model's weights are final.

use limn_imaging::Image;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use super::batch::Sampler;
use crate::evaluate::Example;
use crate::familiarity::{Familiarity, LIMIT, MEANS, WHITENING};
use crate::{Array, Arrays, Engine, Error, Model, ModelFile};

/// Varied pictures drawn for each task, so that the spread takes in other cameras than the data's.
const PICTURES: usize = 1000;
/// Each variance is raised by this share, so that directions in which the sample happens to be thin count for less.
const SHRINKAGE: f64 = 0.02;
/// The limit lies this far above the strangeness of 99% of the validation images, to leave room for other clinics.
const MARGIN: f32 = 0.2;
/// With fewer validation images than this, the limit would turn away many more than one in fifty of their kind.
const LEAST_HELD_OUT: usize = 50;

/// Gives no arrays where the data is too little to tell what is unlike it.
pub fn fit(file: &ModelFile, sampler: &Sampler) -> Result<Arrays, Error> {
    if sampler.data().iter().map(|set| set.validation.len()).sum::<usize>() < LEAST_HELD_OUT {
        return Ok(Arrays::new());
    }
    let model = Model::new(file, &Engine::cpu())?;
    let look = |image: &Image| {
        pollster::block_on(model.impression(&model.encode(image)))
            .map(|seen| seen.expect("a network that doubts guesses"))
    };
    let mut fitted = Familiarity { means: Vec::new(), whitening: Vec::new(), limit: 0.0 };
    for (index, task) in file.card.tasks.iter().enumerate() {
        let summaries =
            sampler.pictures_of(index, PICTURES).map(|image| Ok(DVector::from_vec(look(&image)?.summary).cast()));
        let summaries = summaries.collect::<Result<Vec<_>, Error>>()?;
        let (mean, whitening) =
            whiten(&summaries).ok_or_else(|| Error::Training(format!("`{task}` has too few images")))?;
        fitted.means.extend(mean.iter().map(|&value| value as f32));
        fitted.whitening.extend(whitening.transpose().iter().map(|&value| value as f32));
    }

    let held_out = sampler.data().par_iter().flat_map(|set| &set.validation).filter_map(Example::image);
    let strangeness = held_out.map(|image| Ok(fitted.strangeness(&look(image)?)));
    let mut strangeness = strangeness.collect::<Result<Vec<_>, Error>>()?;
    strangeness.sort_by(f32::total_cmp);
    let limit = strangeness[strangeness.len() * 99 / 100] + MARGIN;

    let (tasks, length) = (file.card.tasks.len(), fitted.means.len() / file.card.tasks.len());
    Ok(Arrays::from([
        (MEANS.into(), Array::new(vec![tasks, length], fitted.means)),
        (WHITENING.into(), Array::new(vec![tasks * length, length], fitted.whitening)),
        (LIMIT.into(), Array::new(vec![1], vec![limit])),
    ]))
}

/// The samples' mean, and a matrix that gives their offsets from it a mean squared length of about 1.
fn whiten(samples: &[DVector<f64>]) -> Option<(DVector<f64>, DMatrix<f64>)> {
    let length = samples.first()?.len();
    let mut offsets = DMatrix::from_columns(samples);
    let mean = offsets.column_mean();
    offsets.column_iter_mut().for_each(|mut column| column -= &mean);
    let mut covariance = &offsets * offsets.transpose() / samples.len() as f64;
    covariance.set_diagonal(&(covariance.diagonal() * (1.0 + SHRINKAGE)).add_scalar(1e-6));
    let inverse_root = covariance.cholesky()?.unpack().solve_lower_triangular(&DMatrix::identity(length, length))?;
    Some((mean, inverse_root / (length as f64).sqrt()))
}
