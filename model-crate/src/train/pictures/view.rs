//! Where on a training image the network looks. Positions here run from 0 to 1 over an image.

use std::f32::consts::PI;

use limn_imaging::{BACKGROUND, Image, Label, Mask, Size};
use rand::prelude::*;

use super::factor;
use super::picture::{Colour, Field, Picture, mix};
use crate::evaluate::LabelledImage;
use crate::train::Modality;

/// A training image, ready to be sampled.
pub struct Source {
    /// At the network's input size, as it will meet images in use.
    plain: Image,
    /// At up to twice that size, for views that zoom in.
    detailed: Image,
    /// At the size of `detailed`.
    truth: Vec<Label>,
    /// The centre and the longer side of the box round all that is marked.
    lesion: Option<([f32; 2], f32)>,
    /// Whether that box is clear of the edges, so that no mirror image joins it.
    enclosed: bool,
}

impl Source {
    pub fn new(example: LabelledImage, input: Size) -> Self {
        let LabelledImage { image, truth } = example.within(2 * input.width);
        let (size, truth) = (image.size(), truth.to_labels());
        let width = size.width as usize;
        let marked = (0..truth.len()).filter(|&at| truth[at] != BACKGROUND);
        let extent = |coordinate: &dyn Fn(usize) -> usize, count: u32| {
            let (low, high) = (marked.clone().map(coordinate).min()?, marked.clone().map(coordinate).max()? + 1);
            Some(((low + high) as f32 / 2.0 / count as f32, (high - low) as f32 / count as f32))
        };
        let lesion = extent(&|at| at % width, size.width).zip(extent(&|at| at / width, size.height));
        let clear = |(centre, span): (f32, f32)| (centre - 0.5).abs() + span / 2.0 < 0.47;
        let enclosed = lesion.is_some_and(|(across, down)| clear(across) && clear(down));
        let lesion = lesion.map(|((x, across), (y, down))| ([x, y], across.max(down)));
        Self { plain: image.resized(input), detailed: image, truth, lesion, enclosed }
    }
}

/// What holds for all the images of a data set.
#[derive(Clone, Copy)]
pub struct Habits {
    pub modality: Modality,
    /// Some have nothing to outline. Views of the tissue beside a lesion then add to those.
    pub has_normals: bool,
    /// Outlines are ellipses, and must not be bent.
    pub elliptical: bool,
    /// Each image is of one thing.
    pub single: bool,
}

/// A window onto a source: turned, mirrored, zoomed and gently bent.
#[derive(Clone)]
pub struct View<'a> {
    source: &'a Source,
    centre: [f32; 2],
    /// How far across and down the source a step along the view's x, and along its y, goes.
    axes: [[f32; 2]; 2],
    bend: Option<std::sync::Arc<(f32, [Field; 2])>>,
    /// Past the source's edge lies black, or else its mirror image.
    black_beyond: bool,
    /// The lesion's mirror images are not to be outlined. They stand for the neighbours of the one that was photographed.
    alone: bool,
}

impl<'a> View<'a> {
    pub fn draw(
        source: &'a Source,
        Habits { modality, has_normals, elliptical, single }: Habits,
        random: &mut StdRng,
    ) -> Self {
        let turn = if modality == Modality::Dermoscopy { PI } else { 0.3 };
        let (angle, aspect) = (random.random_range(-turn..turn), factor(random, 0.25));
        let mirror = if random.random() { 1.0 } else { -1.0 };
        let bend = (!elliptical && random.random_bool(0.4))
            .then(|| (random.random_range(0.0..0.05), [(); 2].map(|()| Field::new(4, random))).into());
        let black_beyond = modality != Modality::Dermoscopy && random.random();
        let view = |centre: [f32; 2], zoom: f32| {
            let (across, down) = (mirror * zoom * aspect, zoom / aspect);
            let axes = [[angle.cos() * across, angle.sin() * across], [-angle.sin() * down, angle.cos() * down]];
            Self { source, centre, axes, bend: bend.clone(), black_beyond, alone: single && source.enclosed }
        };
        let near = |centre: [f32; 2], reach: f32, random: &mut StdRng| {
            centre.map(|at| at + reach * random.random_range(-1.0..1.0))
        };

        let choice: f32 = random.random();
        if has_normals && choice < 0.15 {
            let zoom = random.random_range(0.45..0.75);
            let mut tries = (0..8).map(|_| view(near([0.5; 2], (1.1 - zoom) / 2.0, random), zoom));
            if let Some(beside) = tries.find(View::is_normal) {
                return beside;
            }
        }
        match source.lesion {
            // From a lesion that is tiny in the frame to one that overflows it.
            Some((centre, span)) if choice > 0.75 => {
                let zoom = (span / random.random_range(-2.3f32..0.1).exp()).clamp(0.35, 1.35);
                view(near(centre, 0.2 * zoom, random), zoom)
            }
            _ => view(near([0.5; 2], 0.1, random), random.random_range(-0.35f32..0.22).exp()),
        }
    }

    /// Whether it shows nothing to outline.
    pub fn is_normal(&self) -> bool {
        self.source.lesion.is_none() || self.mask(Size::square(32)).is_empty()
    }

    /// The same window with the lesion larger or smaller in it, by factors whose logarithms are within `spread`.
    pub fn reshaped(&self, spread: f32, random: &mut StdRng) -> Self {
        let Some((lesion, span)) = self.source.lesion else { return self.clone() };
        let both = factor(random, spread);
        let scales = [(); 2].map(|()| both * factor(random, spread / 2.0));
        let mut shift = || span * spread / 5.0 * random.random_range(-1.0..1.0);
        Self {
            centre: [0, 1].map(|axis| lesion[axis] + (self.centre[axis] - lesion[axis]) * scales[axis] + shift()),
            axes: self.axes.map(|step| [step[0] * scales[0], step[1] * scales[1]]),
            ..self.clone()
        }
    }

    /// The place on the source under a place in the view, if that lies on the source or is `mirrored`.
    fn locate(&self, x: f32, y: f32, mirrored: bool) -> Option<[f32; 2]> {
        let [x, y] = match self.bend.as_deref() {
            Some((strength, [across, down])) => [x + strength * across.at(x, y), y + strength * down.at(x, y)],
            None => [x, y],
        };
        let place =
            [0, 1].map(|axis| self.centre[axis] + (x - 0.5) * self.axes[0][axis] + (y - 0.5) * self.axes[1][axis]);
        let hidden = !mirrored && place.iter().any(|at| !(0.0..1.0).contains(at));
        (!hidden).then(|| place.map(|at| (1.0 - (1.0 - at.abs()).abs()).abs()))
    }

    pub fn picture(&self, size: Size) -> Picture {
        let zoom = (self.axes[0][0] * self.axes[1][1] - self.axes[0][1] * self.axes[1][0]).abs().sqrt();
        let image = if zoom < 0.8 { &self.source.detailed } else { &self.source.plain };
        let (source_size, pixels) = (image.size(), image.pixels());
        let mut picture = Picture::filled(size, [0.0; 3]);
        picture.map(|x, y, black| {
            self.locate(x, y, !self.black_beyond).map_or(black, |place| {
                let (corners, [across, down]) = corners(place, source_size);
                let [a, b, c, d]: [Colour; 4] = corners.map(|at| pixels[at].map(f32::from));
                mix(mix(a, b, across), mix(c, d, across), down).map(|value| value * (1.0 / 255.0))
            })
        });
        picture
    }

    /// For each label in turn, how much of each cell of `grid` it covers.
    pub fn coverage(&self, grid: Size, labels: usize) -> Vec<f32> {
        let mut planes = vec![0.0; labels * grid.area()];
        for (cell, (x, y)) in grid.pixels().enumerate() {
            let Some(place) = self.locate_cell(x, y, grid) else { continue };
            let (corners, [across, down]) = corners(place, self.source.detailed.size());
            let weights = [(1.0 - across) * (1.0 - down), across * (1.0 - down), (1.0 - across) * down, across * down];
            for (at, weight) in corners.into_iter().zip(weights) {
                if let Some(plane) = usize::from(self.source.truth[at]).checked_sub(1) {
                    planes[plane * grid.area() + cell] += weight;
                }
            }
        }
        planes
    }

    pub fn mask(&self, grid: Size) -> Mask {
        Mask::from_fn(grid, |x, y| {
            self.locate_cell(x, y, grid).map_or(BACKGROUND, |place| {
                let (corners, [across, down]) = corners(place, self.source.detailed.size());
                self.source.truth[corners[usize::from(across > 0.5) + 2 * usize::from(down > 0.5)]]
            })
        })
    }

    fn locate_cell(&self, x: u32, y: u32, grid: Size) -> Option<[f32; 2]> {
        self.locate(
            (x as f32 + 0.5) / grid.width as f32,
            (y as f32 + 0.5) / grid.height as f32,
            !(self.black_beyond || self.alone),
        )
    }
}

/// The four pixels round a place, in reading order, and how far across and down between them it lies.
fn corners([x, y]: [f32; 2], size: Size) -> ([usize; 4], [f32; 2]) {
    let between = |position: f32, count: u32| {
        let position = (position * count as f32 - 0.5).clamp(0.0, count as f32 - 1.0);
        let first = position as u32;
        (first as usize, (first + 1).min(count - 1) as usize, position - first as f32)
    };
    let ((left, right, across), (top, bottom, down)) = (between(x, size.width), between(y, size.height));
    let width = size.width as usize;
    ([top * width + left, top * width + right, bottom * width + left, bottom * width + right], [across, down])
}
