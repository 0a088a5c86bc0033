//! The worker that decodes images and writes exports, so that the page never waits for a file.

mod blobs;
mod pictures;

use std::io::Write;

use anyhow::{Context, Result, anyhow};
use js_sys::{Array, Uint8Array};
use limn_files::{archive, samples};
use limn_protocol::files::Request;
use limn_protocol::{decode, failure, success};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

use crate::blobs::{BlobReader, BlobWriter};

/// Gives the reply's bytes, and then its attachments.
#[wasm_bindgen]
pub async fn answer(request: Vec<u8>, attachments: Vec<Blob>) -> Array {
    let served = serve(&request, &attachments).await;
    let (bytes, attachments) = served.unwrap_or_else(|error| (failure(format!("{error:#}")), Vec::new()));
    [Uint8Array::from(&bytes[..]).into()].into_iter().chain(attachments).collect()
}

async fn serve(request: &[u8], attachments: &[Blob]) -> Result<(Vec<u8>, Vec<JsValue>)> {
    let attached = || attachments.first().context("no file came with the request");
    let mut output = BlobWriter::default();
    let name = match decode(request).map_err(|error| anyhow!(error))? {
        Request::Open { key } => {
            let (decoded, bitmaps) = pictures::open(key, attached()?).await?;
            return Ok((success(&decoded), bitmaps));
        }
        Request::Reduce { key, size } => return Ok((success(&pictures::reduce(key, attached()?, size)?), Vec::new())),
        Request::Unpack => {
            let (members, files): (Vec<_>, Vec<BlobWriter>) =
                archive::unpack(BlobReader::buffered(attached()?))?.into_iter().unzip();
            return Ok((success(&members), files.into_iter().map(BlobWriter::finish).collect::<Result<_>>()?));
        }
        Request::Mask(case) => {
            output.write_all(&archive::mask_png(&case)?)?;
            limn_formats::mask_file_name(&case.name)
        }
        Request::Masks(cases) => {
            archive::write_masks(&cases, &mut output)?;
            "masks.zip".into()
        }
        Request::Project(cases) => {
            archive::write_project(&cases, attachments.iter().map(BlobReader::buffered), &mut output)?;
            "project.limn".into()
        }
        Request::Sample(sample) => {
            output.write_all(&pictures::encode(&samples::draw(sample), image::ImageFormat::Png)?)?;
            format!("{}.png", sample.name())
        }
    };
    Ok((success(&name), vec![output.finish()?]))
}

fn main() {
    console_error_panic_hook::set_once();
}
