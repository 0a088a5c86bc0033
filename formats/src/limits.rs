//! What is refused from a file's header, before anything of that size is allocated.

use limn_imaging::Size;

use crate::DecodeError;

/// The largest frame that is opened.
pub const MAX_PIXELS: u64 = 100_000_000;
pub const MAX_FRAMES: u32 = 5_000;
pub const MAX_FILE_BYTES: u64 = 2 << 30;
/// The most that is unpacked or held of one volume. A browser gives a worker four times this at best.
pub const MAX_HELD_BYTES: u64 = 1 << 30;

pub fn check_size(size: Size) -> Result<(), DecodeError> {
    match u64::from(size.width) * u64::from(size.height) {
        0..=MAX_PIXELS => Ok(()),
        _ => Err(DecodeError::TooLarge(size)),
    }
}

pub fn check_frames(frames: u64) -> Result<u32, DecodeError> {
    if frames <= MAX_FRAMES.into() { Ok(frames as u32) } else { Err(DecodeError::TooManyFrames(frames)) }
}

pub fn check_held(bytes: u64) -> Result<(), DecodeError> {
    if bytes <= MAX_HELD_BYTES { Ok(()) } else { Err(DecodeError::TooMuchToHold(bytes)) }
}

/// Checks that there is memory for what is about to be held frame by frame. It also grows a wasm module's memory in one
/// step, where hundreds of small ones would take many times longer than the reading.
pub fn make_room(bytes: u64) -> Result<(), DecodeError> {
    check_held(bytes)?;
    let mut room: Vec<u8> = Vec::new();
    room.try_reserve_exact(bytes as usize).map_err(|_| DecodeError::OutOfMemory(bytes))?;
    drop(std::hint::black_box(room));
    Ok(())
}
