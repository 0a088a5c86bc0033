//! The markers of a JPEG or JPEG-LS stream, found without decoding it.

pub const START_OF_SCAN: u8 = 0xDA;
const END_OF_IMAGE: u8 = 0xD9;

pub struct Segment<'a> {
    pub marker: u8,
    pub content: &'a [u8],
    /// The stream from the end of the content on.
    pub rest: &'a [u8],
}

/// Each segment up to and including the end of the image. One is skipped whole, since it may hold a thumbnail with
/// markers of its own.
pub fn segments(stream: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    let mut rest = stream;
    std::iter::from_fn(move || {
        loop {
            rest = &rest[memchr::memchr(0xFF, rest)? + 1..];
            match *rest {
                [END_OF_IMAGE, ..] => {
                    rest = &[];
                    return Some(Segment { marker: END_OF_IMAGE, content: &[], rest });
                }
                [marker @ (0xC0..=0xCF | 0xDA..=0xFE), high, low, ref after @ ..] => {
                    let content;
                    (content, rest) =
                        after.split_at_checked(u16::from_be_bytes([high, low]).saturating_sub(2).into())?;
                    return Some(Segment { marker, content, rest });
                }
                _ => {}
            }
        }
    })
}

/// Whether the picture reaches its end marker. The decoder fills in a cut-off JPEG with grey and reports nothing,
/// which would give a confident mask of half an image.
pub fn is_whole(stream: &[u8]) -> bool {
    segments(stream).any(|segment| segment.marker == END_OF_IMAGE)
}
