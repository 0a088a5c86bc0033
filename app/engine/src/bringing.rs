//! Reads a model that the user brought.

use limn_model::{Card, Engine, Error, Model, ModelFile, Precision, count_weights, read_checkpoint};
use limn_protocol::engine::{Brought, Question};

use crate::blobs::Blob;
use crate::{Outcome, card, questions};

/// A weight is held as it was stored, as a float, and packed for its kernel.
const BYTES_FOR_A_WEIGHT: u64 = 12;

pub async fn bring(file: &Blob, memory: u64, answers: Option<Vec<Question>>) -> Outcome<(Brought, Option<Blob>)> {
    // The file is in memory twice for a moment.
    let [size, largest] = [file.size(), memory as f64 / 2.0].map(|bytes| bytes / 1e6);
    if size > largest {
        return Err(format!("it has {size:.0} MB, and this device has room for a file of {largest:.0} MB").into());
    }
    let (bytes, most_weights) = (file.read().await?, (memory / BYTES_FOR_A_WEIGHT) as usize);
    if let Ok(weights) = count_weights(&bytes, most_weights) {
        match Model::load(&bytes, &Engine::cpu()) {
            Err(Error::NoCard) => {}
            model => return Ok((Brought::Model(card::describe(model?.card(), bytes.len(), weights)), None)),
        }
    }
    let arrays = read_checkpoint(&bytes, most_weights)?;
    drop(bytes);
    let mut card = Card::of_checkpoint(&arrays, "")?;
    answers.iter().try_for_each(|answers| questions::apply(answers, &mut card))?;
    let model = ModelFile { card, arrays }.checked()?;
    let weights = model.arrays.values().map(|array| array.values.len()).sum();
    if answers.is_none() {
        let (found, questions) = (card::network(&model.card, weights), questions::ask(&model.card));
        return Ok((Brought::Checkpoint { found, questions }, None));
    }
    // As `limn import` keeps them, so that both give the same mask.
    let bytes = model.to_bytes(Precision::Bits32);
    Ok((Brought::Model(card::describe(&model.card, bytes.len(), weights)), Some(Blob::of(&bytes))))
}
