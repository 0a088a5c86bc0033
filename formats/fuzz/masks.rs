//! COCO's polygons and run lengths, DICOM SEG, NIfTI masks, and the sorting of each.
#![no_main]

#[expect(dead_code, reason = "each target has one use")]
mod uses;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| uses::use_as_mask(bytes));
