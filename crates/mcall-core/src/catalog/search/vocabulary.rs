//! Numbers the terms of the lexicon and of the tools while an index is built.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::{LONGEST_PHRASE, lexicon, words};

/// How close a word is to a compound that holds it, as `mail` is to `gmail`.
const PART: f32 = 0.7;

#[derive(Default)]
pub struct Vocabulary {
    pub terms: IndexSet<String>,
    /// Each word's term, and whether the word is too common to search by.
    pub spellings: HashMap<String, (usize, bool)>,
    /// For a term, the terms that it may stand for and how close each is.
    pub related: HashMap<usize, HashMap<usize, f32>>,
    /// The lexicon's phrases, by the terms of their words.
    phrases: HashMap<Vec<usize>, usize>,
    phrase_starts: HashSet<usize>,
    /// The words of the lexicon and of names, which stay whole however they are capitalized.
    whole: HashSet<String>,
}

impl Vocabulary {
    /// `name_words` are the words of all servers' and tools' names.
    pub fn new(name_words: impl Iterator<Item = String>) -> Self {
        let mut vocabulary = Self::default();
        for (from, to, closeness) in lexicon::links() {
            let (from, to) = (vocabulary.entry(from), vocabulary.entry(to));
            vocabulary.relate(from, to, closeness);
        }
        vocabulary.whole = vocabulary.spellings.keys().cloned().chain(name_words).collect();
        vocabulary
    }

    pub fn term(&mut self, text: String) -> usize {
        self.terms.insert_full(text).0
    }

    /// The terms of the words of `text` that say something, then those of its phrases.
    pub fn read(&mut self, text: &str) -> Vec<usize> {
        let words = words::split(text, |word| self.whole.contains(word));
        let (all, common): (Vec<usize>, Vec<bool>) = words.iter().map(|word| self.word(word)).unzip();
        let starts = (0..all.len()).filter(|&start| self.phrase_starts.contains(&all[start]));
        let phrases = starts
            .flat_map(|start| (2..=LONGEST_PHRASE).map(move |length| start..start + length))
            .filter_map(|span| self.phrases.get(all.get(span)?));
        let telling = all.iter().zip(common).filter(|(_, common)| !common).map(|(term, _)| term);
        telling.chain(phrases).copied().collect()
    }

    /// Lets the parts of a name's word find it, where they are known words: `lpop`, `hackernews`.
    pub fn relate_parts(&mut self, word: &str) {
        let compound = self.word(word).0;
        for (at, _) in word.char_indices().skip(1) {
            let known =
                |part: &str| self.spellings.get(part).filter(|(_, common)| part.len() >= 3 && !common);
            let parts = match (known(&word[..at]), known(&word[at..])) {
                (Some(head), Some(tail)) => vec![head.0, tail.0],
                (None, Some(tail)) if at == 1 && self.is_coined(compound) => vec![tail.0],
                _ => continue,
            };
            parts.into_iter().for_each(|part| self.relate(part, compound, PART));
        }
    }

    /// A word of the lexicon is no prefix on another: `table` has nothing of `able`.
    fn is_coined(&self, term: usize) -> bool {
        !self.related.contains_key(&term)
    }

    fn word(&mut self, word: &str) -> (usize, bool) {
        if let Some(&known) = self.spellings.get(word) {
            return known;
        }
        let new = (self.term(words::stem(word)), lexicon::is_common(word));
        self.spellings.insert(word.into(), new);
        new
    }

    fn entry(&mut self, entry: &str) -> usize {
        let parts: Vec<usize> = entry.split(' ').map(|word| self.word(word).0).collect();
        if let [only] = parts[..] {
            return only;
        }
        let phrase = self.term(parts.iter().map(|&part| &*self.terms[part]).collect::<Vec<_>>().join(" "));
        self.phrase_starts.insert(parts[0]);
        self.phrases.insert(parts, phrase);
        phrase
    }

    fn relate(&mut self, from: usize, to: usize, closeness: f32) {
        if from != to {
            let known = self.related.entry(from).or_default().entry(to).or_default();
            *known = known.max(closeness);
        }
    }
}
