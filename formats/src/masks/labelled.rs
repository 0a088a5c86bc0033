//! A frame of label numbers, as runs.

use limn_imaging::{Run, Size};

use super::MaskError;
use super::align::Alignment;
use super::canvas::{Canvas, Identity};
use crate::DecodeError;
use crate::limits::check_held;
use crate::pixels::{Grey, Stored, with_values};

/// The runs of each number but 0.
pub struct Labelled {
    pub size: Size,
    runs: Vec<(i64, Run)>,
}

impl Labelled {
    /// `values` go row by row. `held` counts the runs of a file's frames so far, which noise would make too many.
    pub fn new<T: Copy + PartialEq>(
        size: Size,
        values: &[T],
        number: impl Fn(T) -> Result<i64, DecodeError>,
        held: &mut u64,
    ) -> Result<Self, DecodeError> {
        let mut runs: Vec<(i64, Run)> = Vec::new();
        for (y, row) in (0..).zip(values.chunks(size.width as usize)) {
            let mut start = 0;
            for same in row.chunk_by(|a, b| a == b) {
                let (number, end) = (number(same[0])?, start + same.len() as u32);
                match runs.last_mut() {
                    _ if number == 0 => {}
                    Some((last, run)) if (*last, run.y, run.end) == (number, y, start) => run.end = end,
                    _ => runs.push((number, Run { y, start, end, label: 1 })),
                }
                start = end;
            }
            check_held(4 * (*held + runs.len() as u64) * size_of::<(i64, Run)>() as u64)?;
        }
        *held += runs.len() as u64;
        runs.sort_by_key(|(number, _)| *number);
        Ok(Self { size, runs })
    }

    pub fn numbers(&self) -> impl Iterator<Item = i64> {
        self.runs.chunk_by(|a, b| a.0 == b.0).map(|runs| runs[0].0)
    }

    pub fn draw(
        &self,
        alignment: Alignment,
        identity: impl Fn(i64) -> Identity,
        canvas: &mut Canvas,
    ) -> Result<(), MaskError> {
        let extent = canvas.layout.extent();
        alignment.reach(2, self.size, extent).for_each(|frame| canvas.covered[frame as usize] = true);
        for runs in self.runs.chunk_by(|a, b| a.0 == b.0) {
            let placed = canvas.segment(identity(runs[0].0))?;
            runs.iter().for_each(|(_, run)| alignment.place(*run, extent, placed));
        }
        Ok(())
    }

    /// Of a frame whose values mean what `number` says.
    pub fn of_grey(
        grey: &Grey,
        number: impl Fn(f64) -> Result<i64, DecodeError>,
        held: &mut u64,
    ) -> Result<Self, DecodeError> {
        let number = |stored: f64| number(stored * grey.slope + grey.intercept);
        with_values!(&grey.stored, values => Self::new(grey.size, values, |value| number(value.into()), held))
    }
}
