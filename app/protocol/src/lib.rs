//! What the page and its workers say to each other.
//!
//! A request carries all that is needed to answer it, so a worker can be replaced at any time. Its reply is a
//! `Result<T, String>`, with the `T` that the request's documentation names.

pub mod engine;
pub mod files;
pub mod pictures;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).expect("messages are plain data")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    postcard::from_bytes(bytes).map_err(|_| "the page and its workers are of different releases; reload it".into())
}

pub fn success(value: &impl Serialize) -> Vec<u8> {
    encode(&Ok::<_, String>(value))
}

pub fn failure(cause: impl ToString) -> Vec<u8> {
    encode(&Err::<(), _>(cause.to_string()))
}
