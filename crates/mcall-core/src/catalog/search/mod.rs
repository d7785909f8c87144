//! Finds tools by need. `docs/search.md` explains the ranking.
//!
//! `build` turns tool lists into an `index`, which is kept on disk; `query` and `rank` read it in place.

mod build;
mod document;
mod index;
mod lexicon;
pub mod meaning;
mod query;
mod rank;
mod table;
#[cfg(test)]
mod tests;
mod vocabulary;
mod words;

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use index::Index;

use memmap2::Mmap;
use rank::Score;

use super::Tool;
use crate::storage;

/// The most words that an entry of the lexicon has.
const LONGEST_PHRASE: usize = 3;
/// A tool that scores less than this share of the best one is filler.
const LEAST_SHARE: f32 = 0.3;
/// What a point of the score by words is worth beside a cosine.
const WORDS_BESIDE_MEANING: f32 = 0.15;
/// The cosine from which a tool fits a query that it shares no word with.
const LEAST_LIKENESS: f32 = 0.28;
/// What the best tool must score by both together, unless it clearly has the query's words.
const LEAST_BEST: f32 = 0.33;
/// An index that was not made again for this long is of servers that are no longer searched together.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

#[derive(Clone, Debug)]
pub struct Hit {
    pub server: String,
    pub tool: Tool,
}

#[derive(Debug)]
pub struct Answer {
    /// The best first; none if nothing fits.
    pub hits: Vec<Hit>,
    /// Words of the query that no tool has, where the rest of it is too little to trust the hits.
    unmatched: Vec<String>,
}

impl Answer {
    /// What to say beside hits that may not serve the need.
    pub fn doubt(&self) -> Option<String> {
        let words: Vec<_> = self.unmatched.iter().take(5).map(|word| format!("{word:?}")).collect();
        (!words.is_empty()).then(|| format!("no tool mentions {}, so these may not fit", words.join(" or ")))
    }
}

/// The index of some servers' tools.
pub struct Searcher(Bytes);

impl Searcher {
    /// `stamp` stands for these lists, so that [`Searcher::open`] can tell whether they are still the same.
    pub fn build(stamp: &str, servers: &[(&str, &[Tool])]) -> Self {
        Self(build::build(stamp, servers).into())
    }

    pub fn open(path: &Path, stamp: &str) -> Option<Self> {
        let mapped = map(&File::open(path).ok()?).ok()?;
        (Index::read(&mapped)?.stamp == stamp).then(|| Self(Bytes::from_owner(mapped)))
    }

    pub fn save(&self, path: &Path) {
        keep(path, &self.0);
    }

    /// Stands for its tools.
    pub fn stamp(&self) -> &str {
        self.index().stamp
    }

    /// What a sentence model reads of each tool.
    pub fn gists(&self) -> Vec<String> {
        let index = self.index();
        let owners = index.owners();
        (0..owners.len()).map(|tool| hit(&index, &owners, tool).map(gist).unwrap_or_default()).collect()
    }

    /// `likeness` is a model's cosine between the query and each of the [`Searcher::gists`], or is empty.
    pub fn search(&self, query: &str, likeness: &[f32], limit: usize) -> Answer {
        let index = self.index();
        let owners = index.owners();
        let (mut scores, mut unmatched) = rank::by_words(&index, &owners, query);
        if !likeness.is_empty() {
            add_meaning(&mut scores, likeness);
        }
        let hits: Vec<_> =
            best_first(&scores).filter_map(|tool| hit(&index, &owners, tool)).take(limit).collect();
        unmatched.retain(|_| likeness.is_empty() && !hits.is_empty());
        Answer { hits, unmatched }
    }

    fn index(&self) -> Index<'_> {
        Index::read(&self.0).expect("it was read when it was opened, or has just been built")
    }
}

/// Writes an index, or what leads to one. A file that cannot be kept costs only time.
pub(crate) fn keep(path: &Path, contents: &[u8]) {
    let _ = storage::save_expiring(path, contents, LIFETIME);
}

fn hit(index: &Index, owners: &[u32], tool: usize) -> Option<Hit> {
    Some(Hit { server: index.servers[owners[tool] as usize].0.into(), tool: index.tools.get(tool)? })
}

fn gist(hit: Hit) -> String {
    format!("{} {}: {}", hit.server, hit.tool.name, crate::text::clip(&hit.tool.description(), 400))
}

fn add_meaning(scores: &mut [Score], likeness: &[f32]) {
    for (score, &likeness) in scores.iter_mut().zip(likeness) {
        score.value = likeness + WORDS_BESIDE_MEANING * score.value;
        score.fits |= likeness >= LEAST_LIKENESS;
    }
    let is_answered = scores.iter().any(|score| score.value >= LEAST_BEST);
    scores.iter_mut().for_each(|score| score.fits &= is_answered || score.is_clear);
}

/// The tools that are worth showing. Equals keep the order of the servers and of their lists.
fn best_first(scores: &[Score]) -> impl Iterator<Item = usize> + use<> {
    let mut tools: Vec<usize> = (0..scores.len()).filter(|&tool| scores[tool].fits).collect();
    let best = tools.iter().map(|&tool| scores[tool].value).fold(0.0, f32::max);
    tools.retain(|&tool| scores[tool].is_clear || scores[tool].value >= LEAST_SHARE * best);
    tools.sort_by(|&one, &other| scores[other].value.total_cmp(&scores[one].value));
    tools.into_iter()
}

fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: mcall replaces its files by renaming and never writes into one, and a model's files do not change in use.
    unsafe { Mmap::map(file) }
}
