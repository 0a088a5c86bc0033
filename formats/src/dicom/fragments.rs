//! Finds each compressed frame among the fragments of a file's pixel data, reading no further than the frame asked for.

use dicom_dictionary_std::tags;

use super::data_set::DataSet;
use super::parser::{ITEM, Parser, SEQUENCE_END, Syntax};
use super::{cut_short, damaged};
use crate::DecodeError;
use crate::limits::check_held;
use crate::source::Bytes;

/// How the streams of JPEG and JPEG-LS, of JPEG 2000, and of its container begin.
const STREAM_STARTS: [&[u8]; 3] = [b"\xFF\xD8\xFF", b"\xFF\x4F\xFF\x51", b"\0\0\0\x0CjP  "];

pub struct Fragments {
    /// The offset of each frame's first fragment, as far as they are known.
    starts: Vec<u64>,
    frames: u32,
    one_per_frame: bool,
}

impl Fragments {
    /// `offset` is that of the first item, a table of the frames' offsets which may be empty.
    pub fn new(
        bytes: &mut dyn Bytes,
        offset: u64,
        set: &DataSet,
        frames: u32,
        one_per_frame: bool,
    ) -> Result<Self, DecodeError> {
        let length = item_length(bytes, offset)?.ok_or(DecodeError::NoImage)?;
        let first = offset + 8 + u64::from(length);
        let mut listed: Vec<u64> = set.very_longs(tags::EXTENDED_OFFSET_TABLE).collect();
        if length == 4 * frames {
            let table = bytes.peek(offset + 8, length as usize)?.as_chunks().0;
            listed = table.iter().map(|&entry| u32::from_le_bytes(entry).into()).collect();
        }
        let is_sound = listed.len() == frames as usize && listed[0] == 0 && listed.is_sorted_by(|a, b| a < b);
        let starts = if is_sound { listed.iter().map(|at| first.saturating_add(*at)).collect() } else { vec![first] };
        let mut fragments = Self { starts, frames, one_per_frame };
        // Where the last frame is known without a search, a file that was cut short is refused at once.
        if fragments.starts.len() == frames as usize {
            fragments.locate(bytes, frames - 1)?;
        }
        Ok(fragments)
    }

    pub fn frame(&mut self, bytes: &mut dyn Bytes, frame: u32) -> Result<Vec<u8>, DecodeError> {
        while self.starts.len() <= frame as usize {
            self.locate(bytes, self.starts.len() as u32 - 1)?;
        }
        let pieces = self.locate(bytes, frame)?;
        check_held(pieces.iter().map(|&(_, length)| u64::from(length)).sum())?;
        let mut stream = Vec::new();
        for (offset, length) in pieces {
            stream.append(&mut bytes.take(offset, length as usize)?);
        }
        Ok(stream)
    }

    /// The offset and length of each fragment of a frame whose start is known. Notes the next frame's start.
    fn locate(&mut self, bytes: &mut dyn Bytes, frame: u32) -> Result<Vec<(u64, u32)>, DecodeError> {
        let (mut offset, mut pieces) = (self.starts[frame as usize], Vec::new());
        let (next, is_last) = (self.starts.get(frame as usize + 1).copied(), frame + 1 == self.frames);
        let file_length = bytes.length().unwrap_or(u64::MAX);
        // Some writers leave out the mark at the very end.
        while next.is_none_or(|next| offset < next) && (offset != file_length || pieces.is_empty()) {
            let Some(length) = item_length(bytes, offset)? else { break };
            let beginning = bytes.peek(offset + 8, 8)?;
            let begins_frame = self.one_per_frame || STREAM_STARTS.iter().any(|start| beginning.starts_with(start));
            if next.is_none() && !pieces.is_empty() && begins_frame && self.frames > 1 {
                if !is_last {
                    self.starts.push(offset);
                }
                return Ok(pieces);
            }
            pieces.push((offset + 8, length));
            offset += 8 + u64::from(length);
            if offset > file_length {
                return Err(cut_short());
            }
        }
        if next.is_none() && !is_last {
            return Err(damaged(format!("it holds {} of its {} frames", frame + 1, self.frames)));
        }
        Ok(pieces)
    }
}

/// `None` at the mark that ends the pixel data.
fn item_length(bytes: &mut dyn Bytes, offset: u64) -> Result<Option<u32>, DecodeError> {
    let header = Parser::new(bytes, offset).header(Syntax::Implicit)?;
    match header.tag {
        ITEM => Ok(Some(header.len.0)),
        SEQUENCE_END => Ok(None),
        other => Err(damaged(format!("its pixel data holds {other} for a fragment"))),
    }
}
