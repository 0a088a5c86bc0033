//! Small matrix products, computed as convolutions are.

use super::bands::Patches;
use super::product::Panels;
use super::{LANES, direct};

/// Its rows are padded with zeros to whole vectors.
pub struct Matrix {
    values: Vec<f32>,
    columns: usize,
}

impl Matrix {
    fn zeros(rows: usize, columns: usize) -> Self {
        Self { values: vec![0.0; rows * columns.next_multiple_of(LANES)], columns }
    }

    /// From rows that begin `step` apart.
    pub fn read(values: &[f32], [rows, columns]: [usize; 2], step: usize) -> Self {
        let mut matrix = Self::zeros(rows, columns);
        matrix
            .rows_mut()
            .zip(values.chunks(step))
            .for_each(|(to, from)| to[..columns].copy_from_slice(&from[..columns]));
        matrix
    }

    pub fn read_transposed(values: &[f32], [rows, columns]: [usize; 2], step: usize) -> Self {
        let mut matrix = Self::zeros(columns, rows);
        for (column, to) in matrix.rows_mut().enumerate() {
            to[..rows].iter_mut().enumerate().for_each(|(row, to)| *to = values[row * step + column]);
        }
        matrix
    }

    #[cfg(feature = "train")]
    pub fn write(&self, values: &mut [f32], step: usize) {
        for (to, from) in values.chunks_mut(step).zip(self.values.chunks_exact(self.stride())) {
            to[..self.columns].copy_from_slice(&from[..self.columns]);
        }
    }

    pub fn write_transposed(&self, values: &mut [f32], step: usize) {
        for (row, from) in self.values.chunks_exact(self.stride()).enumerate() {
            from[..self.columns].iter().enumerate().for_each(|(column, from)| values[column * step + row] = *from);
        }
    }

    /// A row's length with its padding.
    pub fn stride(&self) -> usize {
        self.columns.next_multiple_of(LANES)
    }

    #[inline(always)]
    pub fn rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        let stride = self.stride();
        self.values.chunks_exact_mut(stride)
    }

    pub fn times(&self, right: &Self) -> Self {
        let origins: Vec<usize> = (0..self.values.len()).step_by(self.stride()).collect();
        let mut product = Self::zeros(origins.len(), right.columns);
        let rows = Patches { values: self.values[..].into(), origins, row_length: 0, channels: self.columns };
        let [ones, zeros] = [1.0, 0.0].map(|value| vec![[value; LANES]; right.stride() / LANES]);
        let panels = Panels::new(&right.values, right.stride());
        direct::dense(&rows, 1, &panels, [&ones, &zeros], product.values.as_chunks_mut().0);
        product
    }
}
