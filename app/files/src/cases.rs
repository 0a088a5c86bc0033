//! Opens a case of any kind.

use std::pin::Pin;
use std::rc::Rc;

use anyhow::Result;
use limn_formats::{DecodeError, Origin, Stack};
use limn_imaging::{Image, Layout};
use limn_protocol::pictures::{Input, Shot};
use web_sys::Blob;

use crate::blobs::{self, BlobReader};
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
    Ok(Some(open_with_origin(input, file).await?.0))
}

pub async fn open_with_origin(input: &Input, file: &Blob) -> Result<(Box<dyn Source>, Origin)> {
    let source: Box<dyn Source> =
        match Stack::open(blobs::split(file, &input.parts)?.iter().map(BlobReader::new).collect()) {
            Err(DecodeError::Clip) => Box::new(Clip::open(file).await?),
            Err(DecodeError::Heic) => Box::new(Photograph::through_the_browser(file).await?),
            opened => {
                let stack = opened?;
                let origin = stack.origin().clone();
                return Ok((Box::new(stack), origin));
            }
        };
    Ok((source, Origin::default()))
}
