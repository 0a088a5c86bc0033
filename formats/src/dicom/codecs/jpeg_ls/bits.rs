/// The bits of a scan. After a byte of 0xFF, the next one's highest bit is stuffing, unless it begins a marker.
pub struct Bits<'a> {
    bytes: &'a [u8],
    /// The next bits, from the highest down.
    held: u64,
    count: u32,
    after_full_byte: bool,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, held: 0, count: 0, after_full_byte: false }
    }

    /// Up to 32 bits. `None` past the end of the scan.
    pub fn read(&mut self, count: u32) -> Option<i32> {
        if count > self.count {
            self.fill();
        }
        self.count = self.count.checked_sub(count)?;
        let value = self.held.unbounded_shr(64 - count);
        self.held <<= count;
        Some(value as i32)
    }

    /// How many zeros come before the next one, which is read too. `None` if there are more than `most`.
    pub fn zeros(&mut self, most: u32) -> Option<u32> {
        let mut zeros = 0;
        while self.held == 0 {
            zeros += std::mem::take(&mut self.count);
            self.fill();
            if self.count == 0 || zeros > most {
                return None;
            }
        }
        let more = self.held.leading_zeros();
        (self.held, self.count) = (self.held.unbounded_shl(more + 1), self.count - more - 1);
        Some(zeros + more).filter(|&zeros| zeros <= most)
    }

    fn fill(&mut self) {
        while self.count <= 56 {
            let (byte, rest) = match self.bytes {
                [] | [0xFF] | [0xFF, 0x80..=0xFF, ..] => return,
                [byte, rest @ ..] => (*byte, rest),
            };
            self.count += if self.after_full_byte { 7 } else { 8 };
            self.held |= u64::from(byte) << (64 - self.count);
            (self.bytes, self.after_full_byte) = (rest, byte == 0xFF);
        }
    }
}
