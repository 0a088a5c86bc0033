//! Opens a case of any kind.

use std::io::Write;
use std::pin::Pin;
use std::rc::Rc;

use anyhow::Result;
use limn_formats::{DecodeError, Origin, Stack};
use limn_imaging::{Image, Layout};
use limn_protocol::pictures::{Input, Shot};
use web_sys::Blob;

use crate::blobs::{self, BlobReader, BlobWriter};
use crate::clip::Clip;
use crate::photographs::Photograph;
use crate::pictures::Source;

impl Source for Stack<BlobReader> {
    fn layout(&self) -> &Layout {
        self.layout()
    }

    fn image(&mut self, shot: Shot) -> Pin<Box<dyn Future<Output = Result<Rc<Image>>> + '_>> {
        Box::pin(async move { Ok(Rc::new(self.slice(shot.slice, shot.window)?)) })
    }
}

pub async fn open(input: &Input, file: &Blob) -> Result<Option<Box<dyn Source>>> {
    Ok(Some(match Stack::open(readers(input, file)?) {
        Err(cause) => through_the_browser(file, cause).await?,
        Ok(stack) => Box::new(stack),
    }))
}

/// From headers alone, where the file allows it.
pub async fn describe(input: &Input, file: &Blob) -> Result<(Layout, Origin)> {
    match limn_formats::describe(readers(input, file)?) {
        Err(cause) => Ok((through_the_browser(file, cause).await?.layout().clone(), Origin::default())),
        Ok(described) => Ok(described),
    }
}

/// An encoded `Volume`.
pub fn volume(input: &Input, file: &Blob) -> Result<Blob> {
    let (volume, mut encoded) = (Stack::open(readers(input, file)?)?.volume()?, BlobWriter::default());
    encoded.write_all(&limn_protocol::encode(&volume))?;
    encoded.finish()
}

fn readers(input: &Input, file: &Blob) -> Result<Vec<BlobReader>> {
    Ok(blobs::split(file, &input.parts)?.iter().map(BlobReader::new).collect())
}

/// For a file that `limn_formats` has declined.
async fn through_the_browser(file: &Blob, cause: DecodeError) -> Result<Box<dyn Source>> {
    match cause {
        DecodeError::Clip => Ok(Box::new(Clip::open(file).await?)),
        DecodeError::Heic => Ok(Box::new(Photograph::through_the_browser(file).await?)),
        cause => Err(cause.into()),
    }
}
