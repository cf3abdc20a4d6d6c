//! The only user of bincode. Its bytes always sit behind the model file's version and checksum.

use bincode::config::{self, Config};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::FileProblem;

/// The most that decoding may claim, so that a wrong length cannot ask for all of the memory.
const LIMIT_BYTES: usize = u32::MAX as usize;

fn configuration() -> impl Config {
    config::standard().with_fixed_int_encoding().with_limit::<LIMIT_BYTES>()
}

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>, FileProblem> {
    let bytes =
        bincode::serde::encode_to_vec(value, configuration()).map_err(std::io::Error::other)?;
    if bytes.len() > LIMIT_BYTES {
        return Err(
            std::io::Error::other("the model is over 4 GB, the most that a file holds").into()
        );
    }
    Ok(bytes)
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, FileProblem> {
    match bincode::serde::decode_from_slice(bytes, configuration()).map_err(FileProblem::damaged)? {
        (value, used) if used == bytes.len() => Ok(value),
        _ => Err(FileProblem::damaged("a part of it is longer than its contents")),
    }
}
