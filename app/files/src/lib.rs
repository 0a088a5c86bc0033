//! The workers that decode images and write exports, so that the page never waits for a file.
//!
//! `photos` reads photographs alone, and is small, since the first mask waits for it. `files` does everything.

mod archive;
mod blobs;
mod canvas;
mod cases;
mod clip;
mod exports;
mod intake;
mod photographs;
mod pictures;
mod samples;

use anyhow::{Context, Result, anyhow};
use js_sys::{Array, Uint8Array};
use limn_protocol::{decode, failure, files, success};
use wasm_bindgen::JsValue;
use web_sys::Blob;

use crate::blobs::{BlobReader, BlobWriter};

/// A message's bytes, and its attachments.
type Reply = (Vec<u8>, Vec<JsValue>);

pub async fn answer_for_photos(request: &[u8], attachments: &[Blob]) -> Array {
    pack(
        async {
            pictures::serve(decode(request).map_err(|error| anyhow!(error))?, attachments, photographs::open).await
        }
        .await,
    )
}

pub async fn answer_for_files(request: &[u8], attachments: &[Blob]) -> Array {
    pack(serve(request, attachments).await)
}

async fn serve(request: &[u8], attachments: &[Blob]) -> Result<Reply> {
    let first = attachments.first().context("no file came with the request")?;
    Ok(match decode(request).map_err(|error| anyhow!(error))? {
        files::Request::Pictures(request) => pictures::serve(request, attachments, cases::open).await?,
        files::Request::Volume(input) => (success(&()), vec![cases::volume(&input, first)?.into()]),
        files::Request::Unpack => {
            let (members, files): (Vec<_>, Vec<BlobWriter>) =
                archive::unpack(BlobReader::buffered(first))?.into_iter().unzip();
            (success(&members), files.into_iter().map(|file| Ok(file.finish()?.into())).collect::<Result<_>>()?)
        }
        files::Request::Sort { open, new } => (success(&intake::sort(&open, &new, attachments)?), Vec::new()),
        files::Request::ReadMasks { case, frame, files, chosen } => {
            (success(&intake::read_masks(&case, frame, &files, attachments, chosen).await?), Vec::new())
        }
        files::Request::Export { format, cases } => {
            let (exported, file) = exports::write(format, &cases, attachments).await?;
            (success(&exported), vec![file.into()])
        }
    })
}

fn pack(reply: Result<Reply>) -> Array {
    let (bytes, attachments) = reply.unwrap_or_else(|error| (failure(format!("{error:#}")), Vec::new()));
    [Uint8Array::from(&bytes[..]).into()].into_iter().chain(attachments).collect()
}
