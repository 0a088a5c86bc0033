//! Walks a file's elements with dicom-rs's decoders, up to its pixels.
//!
//! dicom-rs's own object reader allocates whatever length an element claims, and reads every frame at once.

use dicom_core::dictionary::stub::StubDataDictionary;
use dicom_core::{DataElementHeader, Tag, VR};
use dicom_dictionary_std::tags;
use dicom_encoding::Decode;
use dicom_encoding::decode::explicit_be::ExplicitVRBigEndianDecoder;
use dicom_encoding::decode::explicit_le::ExplicitVRLittleEndianDecoder;
use dicom_encoding::decode::implicit_le::ImplicitVRLittleEndianDecoder;

use super::data_set::{DataSet, Value};
use super::{cut_short, damaged};
use crate::DecodeError;
use crate::source::Bytes;

pub const ITEM: Tag = Tag(0xFFFE, 0xE000);
const ITEM_END: Tag = Tag(0xFFFE, 0xE00D);
pub const SEQUENCE_END: Tag = Tag(0xFFFE, 0xE0DD);

const DEEPEST: u32 = 24;
/// The longest value that Limn reads is a palette, of 128 KB a colour.
const LONGEST_VALUE: u32 = 1 << 20;
/// What a header may cost in memory, counting [`ELEMENT_COST`] for each element and item.
const BUDGET: usize = 128 << 20;
const ELEMENT_COST: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Implicit,
    Explicit,
    ExplicitBigEndian,
}

/// Where a file's pixels begin, and their element's header.
#[derive(Clone, Copy, Debug)]
pub struct PixelElement {
    pub header: DataElementHeader,
    pub offset: u64,
}

pub struct Parser<'a> {
    bytes: &'a mut dyn Bytes,
    pub offset: u64,
    budget: usize,
}

impl<'a> Parser<'a> {
    pub fn new(bytes: &'a mut dyn Bytes, offset: u64) -> Self {
        Self { bytes, offset, budget: BUDGET }
    }

    /// The elements of group 2, which describe the file.
    pub fn meta_group(&mut self) -> Result<DataSet, DecodeError> {
        let (mut group, syntax) = (DataSet::default(), self.syntax()?);
        while self.bytes.peek(self.offset, 2)? == [2, 0] {
            let header = self.header(syntax)?;
            self.element(header, syntax, 0, &mut group)?;
        }
        Ok(group)
    }

    /// Everything before the pixels.
    pub fn data_set(&mut self) -> Result<(DataSet, Option<PixelElement>), DecodeError> {
        let syntax = self.syntax()?;
        let mut set = DataSet { big_endian: syntax == Syntax::ExplicitBigEndian, ..DataSet::default() };
        while !self.bytes.peek(self.offset, 1)?.is_empty() {
            let header = self.header(syntax)?;
            if [tags::PIXEL_DATA, tags::FLOAT_PIXEL_DATA, tags::DOUBLE_FLOAT_PIXEL_DATA].contains(&header.tag) {
                return Ok((set, Some(PixelElement { header, offset: self.offset })));
            }
            self.element(header, syntax, 0, &mut set)?;
        }
        if self.bytes.length().is_some_and(|length| self.offset > length) { Err(cut_short()) } else { Ok((set, None)) }
    }

    /// The next element shows how it is encoded, where a file's own statement may be absent or wrong.
    fn syntax(&mut self) -> Result<Syntax, DecodeError> {
        Ok(match *self.bytes.peek(self.offset, 6)? {
            [.., first, second] if VR::from_binary([first, second]).is_none() => Syntax::Implicit,
            [0, 1..=0xFF, ..] => Syntax::ExplicitBigEndian,
            _ => Syntax::Explicit,
        })
    }

    pub fn header(&mut self, syntax: Syntax) -> Result<DataElementHeader, DecodeError> {
        self.spend(ELEMENT_COST)?;
        let next = &mut self.bytes.peek(self.offset, 12)?;
        let decoded = match syntax {
            Syntax::Implicit => ImplicitVRLittleEndianDecoder::with_dict(StubDataDictionary).decode_header(next),
            Syntax::Explicit => ExplicitVRLittleEndianDecoder::default().decode_header(next),
            Syntax::ExplicitBigEndian => ExplicitVRBigEndianDecoder::default().decode_header(next),
        };
        let (header, length) = decoded.map_err(|_| cut_short())?;
        self.offset += length as u64;
        Ok(header)
    }

    fn element(
        &mut self,
        header: DataElementHeader,
        syntax: Syntax,
        depth: u32,
        set: &mut DataSet,
    ) -> Result<(), DecodeError> {
        let is_private = header.tag.group() % 2 == 1;
        let is_sequence = header.vr == VR::SQ || header.vr == VR::UN && self.begins_with_item(header)?;
        let value = match header.len.get() {
            Some(length) if is_private || !is_sequence && length > LONGEST_VALUE => {
                self.offset += u64::from(length);
                return Ok(());
            }
            Some(length) if !is_sequence => {
                self.spend(length as usize)?;
                let bytes = self.bytes.peek(self.offset, length as usize)?;
                self.offset += u64::from(length);
                Value::Bytes((bytes.len() == length as usize).then(|| bytes.to_vec()).ok_or_else(cut_short)?)
            }
            _ => Value::Items(self.items(header, syntax, depth + 1)?),
        };
        if !is_private {
            set.elements.insert(header.tag, value);
        }
        Ok(())
    }

    fn begins_with_item(&mut self, header: DataElementHeader) -> Result<bool, DecodeError> {
        let may_be = header.tag.group().is_multiple_of(2) && header.len.0 >= 8;
        Ok(may_be && self.bytes.peek(self.offset, 4)? == [0xFE, 0xFF, 0x00, 0xE0])
    }

    fn items(&mut self, sequence: DataElementHeader, syntax: Syntax, depth: u32) -> Result<Vec<DataSet>, DecodeError> {
        if depth > DEEPEST {
            return Err(damaged("its sequences are nested too deeply"));
        }
        // A sequence whose type was lost keeps the implicit encoding that it had then.
        let syntax = if sequence.vr == VR::UN { Syntax::Implicit } else { syntax };
        let (end, mut items) = (self.end_of(sequence), Vec::new());
        while self.offset < end {
            let item = self.header(syntax)?;
            match item.tag {
                SEQUENCE_END => break,
                // The compressed fragments of an icon.
                ITEM if sequence.tag == tags::PIXEL_DATA || sequence.vr == VR::OB => {
                    self.offset += u64::from(item.len.0)
                }
                ITEM => items.push(self.item(item, syntax, depth)?),
                other => return Err(damaged(format!("the sequence {} holds {other} for an item", sequence.tag))),
            }
        }
        Ok(items)
    }

    fn item(&mut self, item: DataElementHeader, syntax: Syntax, depth: u32) -> Result<DataSet, DecodeError> {
        let end = self.end_of(item);
        let mut set = DataSet { big_endian: syntax == Syntax::ExplicitBigEndian, ..DataSet::default() };
        while self.offset < end {
            match self.header(syntax)? {
                header if header.tag == ITEM_END => break,
                header => self.element(header, syntax, depth, &mut set)?,
            }
        }
        Ok(set)
    }

    fn end_of(&self, header: DataElementHeader) -> u64 {
        header.len.get().map_or(u64::MAX, |length| self.offset + u64::from(length))
    }

    fn spend(&mut self, cost: usize) -> Result<(), DecodeError> {
        self.budget = self.budget.checked_sub(cost).ok_or_else(|| damaged("its header does not end"))?;
        Ok(())
    }
}
