//! Builds a DICOM file in explicit little-endian form.

use std::collections::BTreeMap;

use dicom_core::{DataElementHeader, Length, Tag, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_encoding::Encode;
use dicom_encoding::encode::explicit_le::ExplicitVRLittleEndianEncoder;

/// Limn's own, made from a random UUID.
const IMPLEMENTATION: &str = "2.25.203769946021480115317512120639230887384";
const FITS: &str = "memory takes all that is written to it, and texts are cut to their length";

/// A data set, which puts its elements in order itself.
#[derive(Clone, Default)]
pub struct Builder(BTreeMap<Tag, (VR, Vec<u8>)>);

impl Builder {
    pub fn bytes(mut self, tag: Tag, vr: VR, mut bytes: Vec<u8>) -> Self {
        if bytes.len() % 2 == 1 {
            bytes.push(if matches!(vr, VR::UI | VR::OB) { 0 } else { b' ' });
        }
        self.0.insert(tag, (vr, bytes));
        self
    }

    /// One value, cut to the length that its type allows.
    pub fn text(self, tag: Tag, vr: VR, text: &str) -> Self {
        let longest = match vr {
            VR::PN => 194,
            VR::LO | VR::UI => 64,
            _ => 16,
        };
        let letters = text.chars().map(|letter| if letter == '\\' || letter.is_control() { ' ' } else { letter });
        self.bytes(tag, vr, letters.take(longest).collect::<String>().into_bytes())
    }

    pub fn decimals(self, tag: Tag, numbers: &[f64]) -> Self {
        // A number has 16 characters.
        let short = |number: &f64| {
            Some(number.to_string()).filter(|text| text.len() <= 16).unwrap_or_else(|| format!("{number:.8e}"))
        };
        self.bytes(tag, VR::DS, numbers.iter().map(short).collect::<Vec<_>>().join("\\").into_bytes())
    }

    pub fn shorts(self, tag: Tag, numbers: &[u16]) -> Self {
        self.bytes(tag, VR::US, numbers.iter().flat_map(|number| number.to_le_bytes()).collect())
    }

    pub fn longs(self, tag: Tag, numbers: &[u32]) -> Self {
        self.bytes(tag, VR::UL, numbers.iter().flat_map(|number| number.to_le_bytes()).collect())
    }

    pub fn pointer(self, tag: Tag, Tag(group, element): Tag) -> Self {
        self.bytes(tag, VR::AT, [group, element].map(u16::to_le_bytes).concat())
    }

    pub fn items(self, tag: Tag, items: impl IntoIterator<Item = Self>) -> Self {
        let mut bytes = Vec::new();
        for item in items {
            let content = item.encoded(Vec::new());
            ExplicitVRLittleEndianEncoder::default().encode_item_header(&mut bytes, content.len() as u32).expect(FITS);
            bytes.extend(content);
        }
        self.bytes(tag, VR::SQ, bytes)
    }

    pub fn item(self, tag: Tag, item: Self) -> Self {
        self.items(tag, [item])
    }

    /// A sequence of one coded concept.
    pub fn code(self, tag: Tag, [scheme, value, meaning]: [&str; 3]) -> Self {
        let concept = Self::default().text(tags::CODE_VALUE, VR::SH, value).text(tags::CODE_MEANING, VR::LO, meaning);
        self.item(tag, concept.text(tags::CODING_SCHEME_DESIGNATOR, VR::SH, scheme))
    }

    pub fn into_file(self, class: &str, instance: &str) -> Vec<u8> {
        let meta = Self::default()
            .bytes(tags::FILE_META_INFORMATION_VERSION, VR::OB, vec![0, 1])
            .text(tags::MEDIA_STORAGE_SOP_CLASS_UID, VR::UI, class)
            .text(tags::MEDIA_STORAGE_SOP_INSTANCE_UID, VR::UI, instance)
            .text(tags::TRANSFER_SYNTAX_UID, VR::UI, uids::EXPLICIT_VR_LITTLE_ENDIAN)
            .text(tags::IMPLEMENTATION_CLASS_UID, VR::UI, IMPLEMENTATION);
        let length = meta.clone().encoded(Vec::new()).len() as u32;
        let head =
            meta.longs(tags::FILE_META_INFORMATION_GROUP_LENGTH, &[length]).encoded([&[0; 128][..], b"DICM"].concat());
        self.text(tags::SOP_CLASS_UID, VR::UI, class).text(tags::SOP_INSTANCE_UID, VR::UI, instance).encoded(head)
    }

    fn encoded(self, mut output: Vec<u8>) -> Vec<u8> {
        for (tag, (vr, bytes)) in self.0 {
            let header = DataElementHeader::new(tag, vr, Length(bytes.len() as u32));
            ExplicitVRLittleEndianEncoder::default().encode_element_header(&mut output, header).expect(FITS);
            output.extend(bytes);
        }
        output
    }
}
