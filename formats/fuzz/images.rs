//! DICOM's elements, fragments, palettes, RLE and JPEG-LS, and NIfTI.
#![no_main]

#[expect(dead_code, reason = "each target has one use")]
mod uses;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // Photographs are read by libraries that are fuzzed on their own.
    if !limn_formats::is_photograph(bytes) {
        let _ = uses::use_as_image(bytes);
    }
});
