//! A DICOM header in memory. Values stay bytes until they are asked for as a type, so the types that implicit files
//! leave out, and that anonymisers replace with UN, are not needed.

use std::collections::BTreeMap;

use dicom_core::Tag;
use dicom_dictionary_std::tags;
use dicom_encoding::text::{SpecificCharacterSet, TextCodec};

#[derive(Debug, Default)]
pub struct DataSet {
    pub(super) elements: BTreeMap<Tag, Value>,
    pub(super) big_endian: bool,
}

#[derive(Debug)]
pub enum Value {
    Bytes(Vec<u8>),
    Items(Vec<DataSet>),
}

impl DataSet {
    /// Empty where the element is absent.
    pub fn bytes(&self, tag: Tag) -> &[u8] {
        match self.elements.get(&tag) {
            Some(Value::Bytes(bytes)) => bytes,
            _ => &[],
        }
    }

    pub fn items(&self, tag: Tag) -> &[DataSet] {
        match self.elements.get(&tag) {
            Some(Value::Items(items)) => items,
            _ => &[],
        }
    }

    pub fn item(&self, tag: Tag) -> Option<&DataSet> {
        self.items(tag).first()
    }

    /// A code or a UID, without its padding.
    pub fn code(&self, tag: Tag) -> &str {
        str::from_utf8(self.bytes(tag)).unwrap_or_default().trim_matches([' ', '\0'])
    }

    /// Text in the character set of `file`, the outermost data set.
    pub fn text(&self, tag: Tag, file: &DataSet) -> String {
        let mut names = file.code(tags::SPECIFIC_CHARACTER_SET).rsplit('\\');
        let characters = names.find_map(|name| SpecificCharacterSet::from_code(name.trim())).unwrap_or_default();
        let text = characters.decode(self.bytes(tag)).unwrap_or_default();
        // The Korean and Chinese decoders leave in the escapes that announce their sets (PS3.5, annexes I and K).
        text.trim_matches([' ', '\0']).replace("\x1B$)C", "").replace("\x1B$)A", "")
    }

    /// The first `N` numbers of a DS or IS value. Some writers use their locale's decimal comma.
    pub fn decimals<const N: usize>(&self, tag: Tag) -> Option<[f64; N]> {
        self.all_decimals(tag)?.first_chunk().copied()
    }

    pub fn all_decimals(&self, tag: Tag) -> Option<Vec<f64>> {
        let number = |text: &str| text.trim().replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite());
        self.code(tag).split('\\').map(number).collect()
    }

    pub fn decimal(&self, tag: Tag) -> Option<f64> {
        self.decimals(tag).map(|[number]| number)
    }

    pub fn short(&self, tag: Tag) -> Option<u16> {
        self.shorts(tag).next()
    }

    pub fn shorts(&self, tag: Tag) -> impl Iterator<Item = u16> {
        self.numbers(tag).map(u16::from_le_bytes)
    }

    pub fn long(&self, tag: Tag) -> Option<u32> {
        self.numbers(tag).map(u32::from_le_bytes).next()
    }

    pub fn very_longs(&self, tag: Tag) -> impl Iterator<Item = u64> {
        self.numbers(tag).map(u64::from_le_bytes)
    }

    pub fn double(&self, tag: Tag) -> Option<f64> {
        self.numbers(tag).map(f64::from_le_bytes).next().filter(|number| number.is_finite())
    }

    /// Each number's bytes, least significant first.
    fn numbers<const N: usize>(&self, tag: Tag) -> impl Iterator<Item = [u8; N]> {
        self.bytes(tag).as_chunks().0.iter().map(|&(mut number): &[u8; N]| {
            if self.big_endian {
                number.reverse();
            }
            number
        })
    }

    /// Where a frame's attributes of one functional group are: with the frame, shared by all frames, or else, as in
    /// files from before there were groups, in the data set itself.
    pub fn group(&self, frame: u32, group: Tag) -> &DataSet {
        &self.groups(frame, group)[0]
    }

    /// As [`DataSet::group`], for a group that may have several items. There is at least one.
    pub fn groups(&self, frame: u32, group: Tag) -> &[DataSet] {
        let own = self.items(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE).get(frame as usize);
        let shared = self.item(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE);
        let mut found = [own, shared].into_iter().flatten().map(|groups| groups.items(group));
        found.find(|items| !items.is_empty()).unwrap_or(std::slice::from_ref(self))
    }
}
