use std::io::Read;

use limn_imaging::Size;

use super::{Geometry, damaged, unsupported};
use crate::DecodeError;
use crate::identify::begins_as_nifti;
use crate::limits::{check_frames, check_held, check_size};

pub const FIRST_VERSION_BYTES: usize = 348;
const SECOND_VERSION_BYTES: usize = 540;
/// Four bytes follow a header, and say whether it has extensions.
pub const EXTENDER_BYTES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voxel {
    Unsigned(usize),
    Signed(usize),
    Real(usize),
    Colour(usize),
}

impl Voxel {
    fn of(code: i64) -> Result<Self, DecodeError> {
        Ok(match code {
            2 => Self::Unsigned(1),
            512 => Self::Unsigned(2),
            768 => Self::Unsigned(4),
            1280 => Self::Unsigned(8),
            256 => Self::Signed(1),
            4 => Self::Signed(2),
            8 => Self::Signed(4),
            1024 => Self::Signed(8),
            16 => Self::Real(4),
            64 => Self::Real(8),
            128 => Self::Colour(3),
            2304 => Self::Colour(4),
            _ => return Err(unsupported(format!("voxels of data type {code}"))),
        })
    }

    pub fn bytes(self) -> usize {
        let (Self::Unsigned(bytes) | Self::Signed(bytes) | Self::Real(bytes) | Self::Colour(bytes)) = self;
        bytes
    }
}

pub struct Header {
    pub size: Size,
    pub frames: u32,
    /// Whether more volumes follow the first.
    pub has_more: bool,
    pub voxel: Voxel,
    /// What the first volume takes in memory.
    pub held_bytes: u64,
    pub big_endian: bool,
    pub slope: f64,
    pub intercept: f64,
    pub geometry: Geometry,
    /// The bytes between the header and the voxels.
    pub gap: u64,
}

/// A header's numbers, each by its offset and width in the first version and in the second.
struct Fields {
    bytes: Vec<u8>,
    big_endian: bool,
}

impl Fields {
    fn is_second_version(&self) -> bool {
        self.bytes.len() == SECOND_VERSION_BYTES
    }

    /// The number's bits in the highest places, and its width.
    fn bits(&self, places: [(usize, usize); 2], index: usize) -> (u64, usize) {
        let (offset, width) = places[usize::from(self.is_second_version())];
        let mut number = [0; 8];
        number[..width].copy_from_slice(&self.bytes[offset + index * width..][..width]);
        if !self.big_endian {
            number[..width].reverse();
        }
        (u64::from_be_bytes(number), width)
    }

    fn integers<const N: usize>(&self, places: [(usize, usize); 2]) -> [i64; N] {
        std::array::from_fn(|index| self.bits(places, index))
            .map(|(bits, width)| bits.cast_signed() >> (64 - 8 * width))
    }

    fn reals<const N: usize>(&self, first: usize, second: usize) -> [f64; N] {
        std::array::from_fn(|index| match self.bits([(first, 4), (second, 8)], index) {
            (bits, 4) => f32::from_bits((bits >> 32) as u32).into(),
            (bits, _) => f64::from_bits(bits),
        })
    }
}

impl Header {
    pub fn read(stream: &mut dyn Read) -> Result<Self, DecodeError> {
        let mut start = [0; 4];
        stream.read_exact(&mut start).map_err(damaged)?;
        if !begins_as_nifti(&start) {
            return Err(DecodeError::UnknownFormat);
        }
        let big_endian = start[0] == 0;
        let length = if big_endian { u32::from_be_bytes(start) } else { u32::from_le_bytes(start) } as usize;
        let mut fields = Fields { bytes: vec![0; length], big_endian };
        stream.read_exact(&mut fields.bytes[4..]).map_err(|_| damaged("it ends inside its header"))?;
        if !matches!(fields.bytes[if length == FIRST_VERSION_BYTES { 344 } else { 4 }..], [b'n', b'+', ..]) {
            return Err(unsupported("its voxels are in a separate .img file; convert the pair to one .nii file"));
        }

        let [rank, sides @ ..] = fields.integers::<8>([(40, 2), (16, 8)]);
        let side = |axis: usize| if (axis as i64) < rank { sides[axis] } else { 1 };
        if !(2..=7).contains(&rank) || (0..3).any(|axis| side(axis) < 1) {
            return Err(damaged(format!("it has {rank} dimensions, of {}×{}×{}", sides[0], sides[1], sides[2])));
        }
        let [width, height] = [0, 1].map(|axis| u32::try_from(side(axis)).unwrap_or(u32::MAX));
        let size = Size::new(width, height);
        check_size(size)?;
        let frames = check_frames(side(2).unsigned_abs())?;
        let voxel = Voxel::of(fields.integers::<1>([(70, 2), (12, 2)])[0])?;
        // Wider numbers are narrowed as they are read.
        let held_bytes = size.area() as u64 * u64::from(frames) * voxel.bytes().min(4) as u64;
        check_held(held_bytes)?;

        let offset = match fields.is_second_version() {
            true => fields.integers::<1>([(168, 8); 2])[0].unsigned_abs(),
            false => fields.reals::<1>(108, 108)[0] as u64,
        };
        check_held(offset)?;
        let (slope, intercept) = match fields.reals(112, 176) {
            [slope, intercept] if slope.is_normal() => (slope, if intercept.is_finite() { intercept } else { 0.0 }),
            _ => (1.0, 0.0),
        };
        let [qform_code, sform_code] = fields.integers([(252, 2), (344, 4)]).map(|code| code as i16);
        let geometry = Geometry {
            pixdim: fields.reals(76, 104),
            units: fields.integers::<1>([(123, 1), (500, 4)])[0] as u8,
            qform_code,
            quaternion: fields.reals(256, 352),
            sform_code,
            rows: fields.reals(280, 400),
        };
        let (has_more, gap) = ((3..7).any(|axis| side(axis) > 1), offset.saturating_sub(length as u64));
        let gap = gap.max(EXTENDER_BYTES as u64);
        Ok(Self { size, frames, has_more, voxel, held_bytes, big_endian, slope, intercept, geometry, gap })
    }
}
