//! Palette colour, from plain or segmented tables (PS3.3, C.7.9).

use dicom_core::Tag;
use dicom_dictionary_std::tags;

use super::damaged;
use super::data_set::DataSet;
use crate::DecodeError;

const MOST_ENTRIES: usize = 1 << 16;

pub struct Palette {
    /// The value that the first colour stands for.
    first: u32,
    /// Never empty.
    colours: Vec<[u8; 3]>,
}

impl Palette {
    pub fn of(set: &DataSet) -> Result<Self, DecodeError> {
        Self::read(set).ok_or_else(|| damaged("its palette is missing or incomplete"))
    }

    fn read(set: &DataSet) -> Option<Self> {
        let mut descriptor = set.shorts(tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR);
        let (count, first, bits) = (descriptor.next()?, descriptor.next()?, descriptor.next()?);
        let count = if count == 0 { MOST_ENTRIES } else { count.into() };
        let table = |plain: Tag, segmented: Tag| {
            let as_bytes = |tag| set.shorts(tag).flat_map(u16::to_le_bytes).map(u16::from).collect::<Vec<_>>();
            let mut entries = match set.bytes(plain).len() {
                0 if bits == 8 => expand(&as_bytes(segmented), 1)?,
                0 => expand(&set.shorts(segmented).collect::<Vec<_>>(), 2)?,
                length if length < 2 * count && bits == 8 => as_bytes(plain),
                _ => set.shorts(plain).collect(),
            };
            entries.truncate(count);
            Some(entries)
        };
        let tables = [
            table(tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DATA, tags::SEGMENTED_RED_PALETTE_COLOR_LOOKUP_TABLE_DATA)?,
            table(tags::GREEN_PALETTE_COLOR_LOOKUP_TABLE_DATA, tags::SEGMENTED_GREEN_PALETTE_COLOR_LOOKUP_TABLE_DATA)?,
            table(tags::BLUE_PALETTE_COLOR_LOOKUP_TABLE_DATA, tags::SEGMENTED_BLUE_PALETTE_COLOR_LOOKUP_TABLE_DATA)?,
        ];
        // Writers misstate the entries' depth in both directions, so the entries themselves decide.
        let divisor = if tables.iter().flatten().any(|&entry| entry > 255) { 257 } else { 1 };
        let colour =
            |index: usize| tables.each_ref().map(|table| ((u32::from(table[index]) + divisor / 2) / divisor) as u8);
        let length = tables.iter().map(Vec::len).min().filter(|&length| length > 0)?;
        Some(Self { first: first.into(), colours: (0..length).map(colour).collect() })
    }

    pub fn colour(&self, value: u32) -> [u8; 3] {
        self.colours[(value.saturating_sub(self.first) as usize).min(self.colours.len() - 1)]
    }
}

/// `unit` is how many bytes each of the numbers took in the file.
fn expand(numbers: &[u16], unit: usize) -> Option<Vec<u16>> {
    let (mut entries, mut rest) = (Vec::new(), numbers);
    // A single number at the end is padding.
    while rest.len() > 1 && entries.len() < MOST_ENTRIES {
        rest = match *rest {
            // Repeats earlier segments, from an offset in bytes.
            [2, segments, ref after @ ..] => {
                let (offset, after) = after.split_at_checked(4 / unit)?;
                let offset = offset.iter().rev().fold(0, |offset, &part| offset << (8 * unit) | usize::from(part));
                (0..segments).try_fold(numbers.get(offset / unit..)?, |next, _| append_segment(next, &mut entries))?;
                after
            }
            _ => append_segment(rest, &mut entries)?,
        };
    }
    Some(entries)
}

/// Appends a list of entries or a ramp, and returns the numbers after it.
fn append_segment<'a>(numbers: &'a [u16], entries: &mut Vec<u16>) -> Option<&'a [u16]> {
    match *numbers {
        _ if entries.len() > MOST_ENTRIES => None,
        [0, length @ 1..=u16::MAX, ref after @ ..] => {
            let (listed, after) = after.split_at_checked(length.into())?;
            entries.extend(listed);
            Some(after)
        }
        [1, length @ 1..=u16::MAX, end, ref after @ ..] => {
            let start = f64::from(*entries.last()?);
            let entry = |step: u16| start + (f64::from(end) - start) * f64::from(step) / f64::from(length);
            entries.extend((1..=length).map(|step| entry(step).round() as u16));
            Some(after)
        }
        _ => None,
    }
}
