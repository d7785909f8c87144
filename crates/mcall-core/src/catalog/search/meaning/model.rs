//! A sentence model, ready to compare a query with tools.

use std::fmt::Display;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use super::encoder::Encoder;
use super::tokenizer::Tokenizer;
use super::weights::Weights;
use super::{CONFIG, Progress, VARIABLE, VOCABULARY, WEIGHTS, download, vectors};
use crate::{Error, Result, storage};

/// The start of a description says what the tool is for; the rest would only cost time.
const MOST_TOKENS: usize = 64;
/// Goes up when the same text and model would give another vector.
const VECTOR_FORMAT: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Comparison {
    pub query: String,
    /// Stands for the texts.
    pub stamp: String,
    /// What each tool is about. They may be left out while the model still has those of this stamp.
    pub texts: Option<Vec<String>>,
}

/// Differs whenever the model in a folder may.
pub fn identity(folder: &Path) -> String {
    let stamp = |name| {
        let file = fs::metadata(folder.join(name)).ok()?;
        Some((file.len(), format!("{:?}", file.modified().ok()?)))
    };
    storage::fingerprint(&(VECTOR_FORMAT, folder.as_os_str(), [CONFIG, VOCABULARY, WEIGHTS].map(stamp)))
}

pub struct Files {
    folder: PathBuf,
    config: String,
    vocabulary: String,
    weights: Mmap,
}

impl Files {
    pub fn open(folder: &Path) -> Result<Self> {
        let text = |name| fs::read_to_string(folder.join(name)).map_err(|why| unreadable(folder, name, why));
        let (config, vocabulary) = (text(CONFIG)?, text(VOCABULARY)?);
        let weights = File::open(folder.join(WEIGHTS))
            .and_then(|file| super::super::map(&file))
            .map_err(|why| unreadable(folder, WEIGHTS, why))?;
        Ok(Self { folder: folder.into(), config, vocabulary, weights })
    }
}

pub struct Model<'a> {
    tokenizer: Tokenizer<'a>,
    encoder: Encoder<'a>,
    /// The stamp and the vectors of the texts that were given last.
    known: Option<(String, Vec<Vec<f32>>)>,
}

impl<'a> Model<'a> {
    pub fn new(files: &'a Files) -> Result<Self> {
        let folder = &files.folder;
        let shape = serde_json::from_str(files.config.trim_start_matches('\u{feff}'))
            .map_err(|why| unreadable(folder, CONFIG, why))?;
        let tokenizer = Tokenizer::new(&files.vocabulary)
            .ok_or_else(|| unreadable(folder, VOCABULARY, "it lacks BERT's marks"))?;
        let weights = Weights::new(&files.weights)
            .ok_or_else(|| unreadable(folder, WEIGHTS, "it has no safetensors header"))?;
        let encoder = Encoder::new(&shape, &weights).map_err(|cause| unusable(folder, &cause))?;
        Ok(Self { tokenizer, encoder, known: None })
    }

    /// The cosine between the query and each text, or `None` if it needs the texts. Their vectors are kept in `store`.
    pub fn compare(
        &mut self,
        Comparison { query, stamp, texts }: Comparison,
        store: &Path,
        progress: Progress,
    ) -> Result<Option<Vec<f32>>> {
        let encode = |text: &str| self.encoder.encode(&self.tokenizer.tokens(text, MOST_TOKENS));
        let vectors = match (texts, &mut self.known) {
            (Some(texts), known) => {
                let vectors = vectors::of_texts(store, self.encoder.width, &texts, encode, progress)?;
                &known.insert((stamp, vectors)).1
            }
            (None, Some((known, vectors))) if *known == stamp => vectors,
            (None, _) => return Ok(None),
        };
        let wanted = encode(&query);
        Ok(Some(vectors.iter().map(|vector| vector.iter().zip(&wanted).map(|(a, b)| a * b).sum()).collect()))
    }
}

fn unreadable(folder: &Path, name: &str, cause: impl Display) -> Error {
    unusable(folder, &format!("cannot read {name}: {cause}"))
}

fn unusable(folder: &Path, cause: &str) -> Error {
    Error::usage(
        "invalid_model",
        format!("{VARIABLE} names no usable model in {}: {cause}", folder.display()),
    )
    .suggest(format!("export {VARIABLE}={}", download::REPOSITORY))
}
