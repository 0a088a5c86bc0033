//! COCO's run-length encoding: the lengths of background and mask in turn, column by column, and their form as text.

use limn_imaging::{Run, Size};

/// From the third on, a length is stored as its difference from the one before last.
const FIRST_DIFFERENCE: usize = 3;
const FIRST_LETTER: u8 = b'0';
const MORE: u8 = 0x20;
const NEGATIVE: u8 = 0x10;

/// `runs` are in reading order.
pub fn lengths(size: Size, runs: impl Iterator<Item = Run>) -> Vec<u64> {
    // A column changes only where a row differs from the one above, so the work follows the border and not the area.
    let mut ends = vec![Vec::new(); size.height as usize + 1];
    for run in runs {
        ends[run.y as usize].extend([run.start, run.end]);
        ends[run.y as usize + 1].extend([run.start, run.end]);
    }
    let mut changes = Vec::new();
    for (y, ends) in (0..).zip(&mut ends) {
        ends.sort_unstable();
        let columns = ends.as_chunks().0.iter().flat_map(|&[start, end]| start..end);
        changes.extend(columns.map(|x| u64::from(x) * u64::from(size.height) + y));
    }
    changes.sort_unstable();
    // The foot of one column and the head of the next are one place, where two changes cancel.
    let changes = changes.chunk_by(|a, b| a == b).filter(|same| same.len() == 1).map(|same| same[0]);
    let (area, mut before) = (size.area() as u64, 0);
    let changes = changes.filter(|&place| place < area).chain([area]);
    changes.map(|place| place - std::mem::replace(&mut before, place)).collect()
}

/// Undoes [`lengths`]. `None` unless they fill the size.
pub fn runs(size: Size, lengths: &[u64]) -> Option<Vec<Run>> {
    if lengths.iter().try_fold(0, |sum: u64, &length| sum.checked_add(length))? != size.area() as u64 {
        return None;
    }
    let (mut rows, mut place) = (vec![Vec::<Run>::new(); size.height as usize], 0);
    for &[gap, length] in lengths.as_chunks().0 {
        place += gap + length;
        for place in place - length..place {
            let (x, y) = ((place / u64::from(size.height)) as u32, (place % u64::from(size.height)) as u32);
            match rows[y as usize].last_mut() {
                Some(run) if run.end == x => run.end += 1,
                _ => rows[y as usize].push(Run { y, start: x, end: x + 1, label: 1 }),
            }
        }
    }
    Some(rows.concat())
}

pub fn to_text(lengths: &[u64]) -> String {
    let mut text = String::new();
    for (index, &length) in lengths.iter().enumerate() {
        let mut rest = length as i64 - if index < FIRST_DIFFERENCE { 0 } else { lengths[index - 2] as i64 };
        loop {
            let bits = (rest & 0x1F) as u8;
            rest >>= 5;
            let is_last = rest == if bits & NEGATIVE == 0 { 0 } else { -1 };
            text.push(char::from(FIRST_LETTER + bits + if is_last { 0 } else { MORE }));
            if is_last {
                break;
            }
        }
    }
    text
}

pub fn from_text(text: &str) -> Option<Vec<u64>> {
    let mut lengths: Vec<u64> = Vec::new();
    for letters in text.as_bytes().split_inclusive(|letter| letter.wrapping_sub(FIRST_LETTER) & MORE == 0) {
        let last = letters.last().filter(|_| letters.len() < 12)?.wrapping_sub(FIRST_LETTER);
        let bits = letters.iter().rev().map(|letter| i64::from(letter.wrapping_sub(FIRST_LETTER) & 0x1F));
        let stored = bits.fold(if last & NEGATIVE == 0 { 0 } else { -1 }, |value, bits| value << 5 | bits);
        let base = if lengths.len() < FIRST_DIFFERENCE { 0 } else { lengths[lengths.len() - 2] };
        lengths.push(base.checked_add_signed(stored)?);
    }
    Some(lengths)
}
