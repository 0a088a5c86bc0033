//! Cut and corrupted copies of every sample. This is a program of its own, so that it alone is counted in memory.

mod common;
#[path = "../fuzz/uses.rs"]
mod uses;

use peak_alloc::PeakAlloc;

use self::common::*;
use self::uses::{use_as_image, use_as_mask};

#[global_allocator]
static MEMORY: PeakAlloc = PeakAlloc;

/// A flipped bit may make a photograph claim any size within the limit, at eight bytes a pixel and a copy of three.
const MOST_FOR_PHOTOGRAPHS: usize = 11 * limn_formats::MAX_PIXELS as usize;
const MOST: usize = 64 << 20;

#[test]
fn a_damaged_file_gives_an_error_or_a_picture_in_bounded_memory() {
    let (Some(samples), Some(written)) = (samples(), written("")) else { return };
    let public = ["dicom", "nifti", "photo"].map(|part| samples.join(part));
    let folders = public.into_iter().chain(["encodings", "volumes", "volumes/masks"].map(|part| written.join(part)));
    let mut random = fastrand::Rng::with_seed(5);
    for path in folders.flat_map(|folder| files_in(&folder)) {
        let whole = load(&path).into_inner();
        let is_photograph = limn_formats::is_photograph(&whole);
        // Only the first of a NIfTI file's volumes is read.
        if !path.to_string_lossy().contains("4d") {
            for length in [0, 1, 100, 200, whole.len() / 3, whole.len() * 7 / 10]
                .into_iter()
                .filter(|&length| length < whole.len() * 8 / 10)
            {
                assert!(use_as_image(&whole[..length]).is_err(), "{} cut at {length}", path.display());
            }
        }
        for round in 0..(2_000_000 / whole.len()).clamp(6, 60) {
            let mut bytes = whole.clone();
            // Most of what a parser trusts is near the start.
            let reach = if round % 3 == 0 { bytes.len() } else { bytes.len().min(2_500) };
            (0..random.u32(1..5)).for_each(|_| bytes[random.usize(..reach)] ^= 1 << random.u32(..8));
            MEMORY.reset_peak_usage();
            let attempt = std::panic::catch_unwind(|| {
                let _ = use_as_image(&bytes);
                use_as_mask(&bytes);
            });
            let (peak, most) = (MEMORY.peak_usage(), if is_photograph { MOST_FOR_PHOTOGRAPHS } else { MOST });
            assert!(attempt.is_ok() && peak < most, "{}, round {round}: {peak} bytes", path.display());
        }
    }
}
