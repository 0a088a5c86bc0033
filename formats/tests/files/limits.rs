//! How much of a file is read.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};

use crate::*;

/// Some bytes, and then zeros up to a length. Counts the calls and the bytes that are read.
struct Sparse<'a> {
    start: &'a [u8],
    length: u64,
    position: u64,
    read: &'a Cell<(usize, usize)>,
}

impl Read for Sparse<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.start.get(self.position as usize..).unwrap_or_default();
        let count = start.chain(io::repeat(0)).take(self.length.saturating_sub(self.position)).read(buffer)?;
        self.position += count as u64;
        self.read.update(|(calls, bytes)| (calls + 1, bytes + count));
        Ok(count)
    }
}

impl Seek for Sparse<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(offset) => self.length.strict_add_signed(offset),
            SeekFrom::Current(offset) => self.position.strict_add_signed(offset),
        };
        Ok(self.position)
    }
}

/// An implicit data set of 8-bit grey frames, up to its first pixel.
fn dicom_header(side: u16, frames: u32) -> Vec<u8> {
    let element = |group: u16, element: u16, length: u32, value: &[u8]| {
        [&group.to_le_bytes()[..], &element.to_le_bytes(), &length.to_le_bytes(), value].concat()
    };
    let short = |number: u16, value: u16| element(0x28, number, 2, &value.to_le_bytes());
    let count = element(0x28, 8, 6, format!("{frames:<6}").as_bytes());
    let pixels = element(0x7FE0, 0x10, u32::from(side).pow(2).saturating_mul(frames), &[]);
    [element(8, 0x16, 2, b"1\0"), count, short(0x10, side), short(0x11, side), short(0x100, 8), pixels].concat()
}

fn nifti_header(sides: [i16; 3]) -> Vec<u8> {
    let mut header = vec![0; 352];
    for (offset, numbers) in [(0, &[348][..]), (40, &[3]), (42, &sides), (70, &[16, 32]), (344, &[0x2B6E, 0x31])] {
        header.splice(offset..offset + 2 * numbers.len(), numbers.iter().flat_map(|number| number.to_le_bytes()));
    }
    header
}

#[test]
fn what_is_over_a_limit_is_refused_from_its_header() {
    let bitmap =
        [&b"BM\0\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0"[..], &20_000u32.to_le_bytes().repeat(2), b"\x01\0\x18\0"].concat();
    for (start, length, message) in [
        (dicom_header(20_000, 1), 1 << 29, "limit of 100 megapixels"),
        (dicom_header(100, 5_001), 1 << 26, "limit of 5000"),
        (dicom_header(1_000, 3_000), 3_000_000_100, "at 2.8 GB, the file is over the limit of 2 GB"),
        (dicom_header(1_000, 1_000), 1 << 20, "cut short"),
        (nifti_header([20_000, 20_000, 1]), 1 << 20, "limit of 100 megapixels"),
        (nifti_header([10, 10, 6_000]), 1 << 22, "limit of 5000"),
        (nifti_header([2_000, 2_000, 100]), 1_600_000_352, "at 1.5 GB unpacked, it is over the limit of 1 GB"),
        (bitmap, 1_200_000_054, "limit of 100 megapixels"),
    ] {
        let read = &Cell::default();
        let error = Stack::open(vec![Sparse { start: &start, length, position: 0, read }]).err().unwrap();
        assert!(error.to_string().contains(message), "{error}");
        assert!(read.get().1 < 1 << 19, "{message}: {:?}", read.get());
    }
}

#[test]
fn a_frame_of_a_huge_loop_costs_one_read_of_its_own_bytes() {
    let (start, read) = (dicom_header(700, 4_000), &Cell::default());
    let mut stack = Stack::open(vec![Sparse { start: &start, length: 1_960_000_100, position: 0, read }]).unwrap();
    assert!(read.take().1 < 1 << 16);
    assert_eq!(stack.frame(3_999, None).unwrap().size(), Size::square(700));
    assert_eq!(read.get(), (1, 490_000));
    assert!(matches!(stack.frame(4_000, None), Err(DecodeError::NoSuchFrame(_))));
}
