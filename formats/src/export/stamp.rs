use dicom_core::chrono::{DateTime, Datelike, Timelike};

/// When an export is made, and what makes its DICOM UIDs unique. This crate has no clock and no source of randomness.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    pub unix_seconds: i64,
    pub random: [u8; 16],
}

impl Stamp {
    /// The year, month, day, hour, minute and second, in UTC.
    pub(super) fn civil(self) -> [u32; 6] {
        let time = DateTime::from_timestamp(self.unix_seconds, 0).unwrap_or_default();
        [time.year().unsigned_abs(), time.month(), time.day(), time.hour(), time.minute(), time.second()]
    }

    /// A UID under the root for UUIDs, different for each `serial`.
    pub(super) fn uid(self, serial: u32) -> String {
        let mut bytes = u128::from_be_bytes(self.random).wrapping_add(serial.into()).to_be_bytes();
        // The marks of a random UUID.
        (bytes[6], bytes[8]) = (bytes[6] & 0x0F | 0x40, bytes[8] & 0x3F | 0x80);
        format!("2.25.{}", u128::from_be_bytes(bytes))
    }
}
