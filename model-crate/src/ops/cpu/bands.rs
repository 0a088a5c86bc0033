//! A convolution is computed in bands of rows, so that its input is prepared, used and finished within the cache.

use std::borrow::Cow;
use std::ops::Range;

use crate::ops::Window;

pub(super) struct Bands<'a> {
    input: &'a [f32],
    shape: [usize; 4],
    window: Window,
    /// Output rows in a band.
    rows: usize,
}

impl<'a> Bands<'a> {
    /// Bands of about `pixels` output pixels. All but the last have the same size.
    pub fn new(input: &'a [f32], shape: [usize; 4], window: Window, pixels: usize) -> Self {
        if window == Window::POINT {
            return Self { input, shape: [1, input.len() / shape[3], 1, shape[3]], window, rows: pixels };
        }
        let [_, height, width, _] = window.output_shape(shape, 1);
        let rows = (1..=pixels / width).rfind(|&rows| height.is_multiple_of(rows)).unwrap_or(1);
        Self { input, shape, window, rows }
    }

    /// The output pixels of all bands, and of one.
    pub fn pixels(&self) -> (usize, usize) {
        let [batch, height, width, _] = self.window.output_shape(self.shape, 1);
        (batch * height * width, self.rows * width)
    }

    pub fn get(&self, index: usize) -> Band<'a> {
        let ([_, height, width, channels], Window { side, stride, .. }) = (self.shape, self.window);
        let (all_rows, margin) = (height.div_ceil(stride), side / 2);
        let (image, first) = (index * self.rows / all_rows, index * self.rows % all_rows);
        let rows = self.rows.min(all_rows - first);
        let framed = first * stride..(first + rows - 1) * stride + side;
        let (top, bottom) = (framed.start.saturating_sub(margin), (framed.end - margin).min(height));
        Band {
            input: &self.input[(image * height + top) * width * channels..(image * height + bottom) * width * channels],
            placed: top + margin - framed.start..bottom + margin - framed.start,
            width,
            rows,
            window: self.window,
        }
    }
}

pub(super) struct Band<'a> {
    /// The rows that its windows reach.
    pub input: &'a [f32],
    /// Where those lie among the rows of its frame.
    placed: Range<usize>,
    width: usize,
    rows: usize,
    window: Window,
}

/// A band's input framed in zeros, so that every row of every window is one run of memory.
pub(super) struct Patches<'a, T: Clone> {
    pub values: Cow<'a, [T]>,
    /// For each output pixel, where its window starts.
    pub origins: Vec<usize>,
    pub row_length: usize,
    pub channels: usize,
}

impl Band<'_> {
    /// `input` is [`Self::input`], in whatever units the kernel reads.
    pub fn patches<'a, T: Copy + Default>(&self, input: &'a [T]) -> Patches<'a, T> {
        let Window { side, stride, .. } = self.window;
        let (margin, channels) = (side / 2, input.len() / (self.placed.len() * self.width));
        let row_length = (self.width + 2 * margin) * channels;
        let values = if margin == 0 {
            Cow::Borrowed(input)
        } else {
            let length = ((self.rows - 1) * stride + side) * row_length;
            let mut framed = Vec::with_capacity(length);
            for (y, row) in self.placed.clone().zip(input.chunks(self.width * channels)) {
                framed.resize(y * row_length + margin * channels, T::default());
                framed.extend_from_slice(row);
            }
            framed.resize(length, T::default());
            Cow::Owned(framed)
        };
        let columns = self.width.div_ceil(stride);
        let mut origins = Vec::with_capacity(self.rows * columns);
        if columns == 1 {
            origins.extend((0..self.rows).map(|y| y * stride * row_length));
        } else {
            for y in 0..self.rows {
                origins.extend((0..columns).map(|x| stride * (y * row_length + x * channels)));
            }
        }
        Patches { values, origins, row_length, channels }
    }
}
