//! Search by meaning, for users who name a sentence model. Without one, none of this runs.

mod download;
mod encoder;
mod model;
mod tokenizer;
mod vectors;
mod weights;

use std::path::PathBuf;

pub use model::{Comparison, Files, Model, identity};

use crate::{Caller, Result};

const VARIABLE: &str = "MCALL_SEARCH_MODEL";
const CONFIG: &str = "config.json";
const VOCABULARY: &str = "vocab.txt";
const WEIGHTS: &str = "model.safetensors";

/// Hears of the long work that only the first search by meaning does: what it is, how much is done and how much
/// there is. An error ends the work.
pub type Progress<'a> = &'a mut dyn FnMut(&str, usize, usize) -> Result<()>;

/// The folder of the model that the caller names, downloaded if need be.
pub fn folder(caller: &Caller, progress: Progress) -> Result<Option<PathBuf>> {
    let Some(named) = caller.environment.get(VARIABLE).filter(|named| !named.is_empty()) else {
        return Ok(None);
    };
    let short_name = download::REPOSITORY.rsplit('/').next().unwrap_or_default();
    if ![short_name, download::REPOSITORY].iter().any(|name| named.eq_ignore_ascii_case(name)) {
        return Ok(Some(caller.directory.join(named)));
    }
    let folder = caller.cache_directory().join("models").join(short_name);
    download::ensure(&folder, &caller.environment, progress)?;
    Ok(Some(folder))
}
