//! Search by meaning, for users who name a sentence model. Without one, none of this runs.

mod download;
mod encoder;
mod tokenizer;
mod vectors;
mod weights;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use encoder::Encoder;
use tokenizer::Tokenizer;
use weights::Weights;

use crate::{Caller, Error, Result, storage};

const VARIABLE: &str = "MCALL_SEARCH_MODEL";
const CONFIG: &str = "config.json";
const VOCABULARY: &str = "vocab.txt";
const WEIGHTS: &str = "model.safetensors";

/// The start of a description says what the tool is for; the rest would only cost time.
const MOST_TOKENS: usize = 64;
/// Goes up when the same text and model would give another vector.
const VECTOR_FORMAT: u32 = 1;

/// Hears of the long work that only the first search by meaning does: what it is, how much is done and how much
/// there is. An error ends the work.
pub type Progress<'a> = &'a mut dyn FnMut(&str, usize, usize) -> Result<()>;

/// The folder of the model that the caller names, downloaded if need be.
pub fn model(caller: &Caller, progress: Progress) -> Result<Option<PathBuf>> {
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

/// The cosine between the query and each text.
pub fn likeness(
    caller: &Caller,
    folder: &Path,
    query: &str,
    texts: &[String],
    progress: Progress,
) -> Result<Vec<f32>> {
    let unreadable =
        |name, cause: &dyn std::fmt::Display| unusable(folder, &format!("cannot read {name}: {cause}"));
    let text = |name| fs::read_to_string(folder.join(name)).map_err(|error| unreadable(name, &error));
    let (config, vocabulary) = (text(CONFIG)?, text(VOCABULARY)?);
    let shape = serde_json::from_str(config.trim_start_matches('\u{feff}'))
        .map_err(|error| unreadable(CONFIG, &error))?;
    let tokenizer =
        Tokenizer::new(&vocabulary).ok_or_else(|| unreadable(VOCABULARY, &"it lacks BERT's marks"))?;
    let (mapped, written) = File::open(folder.join(WEIGHTS))
        .and_then(|file| Ok((super::map(&file)?, file.metadata()?.modified()?)))
        .map_err(|error| unreadable(WEIGHTS, &error))?;
    let weights =
        Weights::new(&mapped).ok_or_else(|| unreadable(WEIGHTS, &"it has no safetensors header"))?;
    let encoder = Encoder::new(&shape, &weights).map_err(|cause| unusable(folder, &cause))?;
    let encode = |text: &str| encoder.encode(&tokenizer.tokens(text, MOST_TOKENS));

    let identity =
        (VECTOR_FORMAT, folder.as_os_str(), &config, vocabulary.len(), mapped.len(), format!("{written:?}"));
    let path = caller.cache_directory().join("vectors").join(storage::fingerprint(&identity));
    let vectors = vectors::of_texts(&path, encoder.width, texts, encode, progress)?;
    let wanted = encode(query);
    Ok(vectors.iter().map(|vector| vector.iter().zip(&wanted).map(|(a, b)| a * b).sum()).collect())
}

fn unusable(folder: &Path, cause: &str) -> Error {
    Error::usage(
        "invalid_model",
        format!("{VARIABLE} names no usable model in {}: {cause}", folder.display()),
    )
    .suggest(format!("export {VARIABLE}={}", download::REPOSITORY))
}
