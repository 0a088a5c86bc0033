//! Cuts a map into the windows within which tokens attend to each other, and puts it together again.

use burn::tensor::Tensor;

use super::Grid;
use crate::ops::{Blend, Regions};

pub struct Windows {
    tokens: usize,
    width: usize,
    cutting: Blend,
    joining: Blend,
    regions: Regions,
}

/// Along one axis: where a window's token comes from, and whether it lies beyond the map's edge.
type Place = (Option<usize>, bool);

impl Windows {
    /// The Swin transformer's: the map is padded at its far end and rolled back by `shift`. What has wrapped round is a
    /// region of its own.
    pub fn wrapping(grid: Grid, size: [usize; 3], shift: [usize; 3]) -> Self {
        Self::new(grid, size, |axis| {
            let length = grid.0[axis].next_multiple_of(size[axis]);
            let place = |at: usize| (Some(at % length).filter(|&at| at < grid.0[axis]), at >= length);
            (shift[axis]..shift[axis] + length).map(place).collect()
        })
    }

    /// The windows begin `shift` before the map, and those that overhang it are filled with zeros, in regions of their own.
    pub fn overhanging(grid: Grid, size: [usize; 3], shift: [usize; 3]) -> Self {
        Self::new(grid, size, |axis| {
            let source = |at: usize| at.checked_sub(shift[axis]).filter(|&at| at < grid.0[axis]);
            let length = (grid.0[axis] + shift[axis]).next_multiple_of(size[axis]);
            (0..length).map(|at| (source(at), source(at).is_none())).collect()
        })
    }

    fn new(grid: Grid, size: [usize; 3], along: impl Fn(usize) -> Vec<Place>) -> Self {
        let axes = [0, 1, 2].map(along);
        let (mut sources, mut regions, mut places) = (Vec::new(), Vec::new(), vec![None; grid.count()]);
        for window in Grid([0, 1, 2].map(|axis| axes[axis].len() / size[axis])).places() {
            for token in Grid(size).places() {
                let [slice, row, column] = [0, 1, 2].map(|axis| axes[axis][window[axis] * size[axis] + token[axis]]);
                let source = slice.0.zip(row.0).zip(column.0).map(|((z, y), x)| grid.index([z, y, x]));
                source.into_iter().for_each(|source| places[source] = Some(sources.len()));
                sources.push(source);
                regions.push(u8::from(slice.1) << 2 | u8::from(row.1) << 1 | u8::from(column.1));
            }
        }
        let (cutting, joining) = (Blend::copying(sources), Blend::copying(places));
        Self { tokens: Grid(size).count(), width: grid.0[2], cutting, joining, regions: regions.into() }
    }

    /// `[batch, windows, tokens, channels]`
    pub fn cut(&self, map: Tensor<4>) -> Tensor<4> {
        self.cutting.apply(map, self.tokens)
    }

    pub fn join(&self, windows: Tensor<4>) -> Tensor<4> {
        self.joining.apply(windows, self.width)
    }

    /// `None` where there is only one.
    pub fn regions(&self) -> Option<Regions> {
        self.regions.iter().any(|&region| region != 0).then(|| self.regions.clone())
    }
}
