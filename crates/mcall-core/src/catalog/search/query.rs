//! What a query asks for: each of its words and phrases, with the terms that may stand for it.

use std::collections::HashSet;

use super::index::{Index, Term};
use super::{LONGEST_PHRASE, lexicon, words};

/// Words past this many are not read: a query is a need, not a document.
const MOST_WORDS: usize = 64;

// How much a word counts, beside 1 for one that names a thing.
const VAGUE: f32 = 0.5;
const VERB: f32 = 0.75;
const IN_PHRASE: f32 = 0.6;

// How close a term is to the word that was written, beside 1 for its own.
const TYPO: f32 = 0.8;
const PREFIX: f32 = 0.6;
const SAME_ROOT: f32 = 0.5;

pub struct Query {
    pub concepts: Vec<Concept>,
    /// The kinds of action that the query's first verb or question word asks for.
    pub actions: u8,
}

pub struct Concept {
    /// As it was written; empty for a phrase.
    pub word: String,
    pub weight: f32,
    /// Whether it tells what the need is about, as a verb or an everyday word does not.
    pub is_topic: bool,
    /// Whether it looks like an argument, as a name or a number does, which no tool is expected to mention.
    pub may_be_value: bool,
    /// No term counts as rarer than the one that was written, or a rare synonym would beat the word itself.
    pub rarity_limit: f32,
    /// Rows of terms, with how close each is.
    pub terms: Vec<(usize, f32)>,
}

impl Query {
    pub fn new(index: &Index, text: &str) -> Self {
        let mut written = words::split(text, |word| index.spellings.find(word).is_some());
        written.truncate(MOST_WORDS);
        let stems: Vec<String> = written.iter().map(|word| words::stem(word)).collect();
        let (mut known, in_phrase) = phrases(index, &written, &stems);
        known.extend(index.terms.find(&words::whole_name(text.rsplit('/').next().unwrap_or(text))));

        let values = value_words(text);
        let mut seen = HashSet::new();
        known.retain(|&row| seen.insert(index.terms.key(row)));
        let mut concepts: Vec<_> = known.into_iter().map(|row| Concept::of_term(index, row)).collect();
        for ((word, stem), in_phrase) in written.iter().zip(&stems).zip(in_phrase) {
            if !lexicon::is_common(word) && seen.insert(stem) {
                let may_be_value = word.contains(char::is_numeric) || values.contains(word);
                let concept = Concept::of_word(index, word, stem, in_phrase);
                concepts.push(Concept { word: word.clone(), may_be_value, ..concept });
            }
        }
        let actions = written.iter().map(|word| lexicon::actions(word)).find(|&actions| actions != 0);
        Self { concepts, actions: actions.unwrap_or(0) }
    }
}

/// The words of what is capitalized inside the query, quoted, or shaped like a path or an address.
fn value_words(text: &str) -> Vec<String> {
    let is_value = |chunk: &&str| {
        chunk.starts_with(|c: char| c.is_uppercase() || "\"'#".contains(c))
            || chunk.trim_end_matches('.').contains(['.', '/', '@'])
    };
    let values = text.split_whitespace().take(MOST_WORDS).skip(1).filter(is_value);
    values.flat_map(|chunk| words::split(chunk, |_| false)).collect()
}

/// The terms that neighbouring words make (`pull request`, `work log`), and which words are part of a phrase.
fn phrases(index: &Index, written: &[String], stems: &[String]) -> (Vec<usize>, Vec<bool>) {
    let (mut rows, mut in_phrase) = (Vec::new(), vec![false; stems.len()]);
    for length in 2..=LONGEST_PHRASE {
        for (start, phrase) in stems.windows(length).enumerate() {
            if let Some(row) = index.terms.find(&phrase.join(" ")) {
                rows.push(row);
                in_phrase[start..start + length].fill(true);
            }
        }
    }
    for pair in written.windows(2).filter(|pair| !lexicon::is_common(&pair[0]) && pair[1].len() > 1) {
        rows.extend(index.spellings.find(&pair.concat()).and_then(|row| spelled_term(index, row)));
    }
    (rows, in_phrase)
}

impl Concept {
    fn empty() -> Self {
        let (word, terms) = Default::default();
        Self { word, weight: 1.0, is_topic: true, may_be_value: false, rarity_limit: 1.0, terms }
    }

    fn of_term(index: &Index, row: usize) -> Self {
        let mut concept = Self::empty();
        if let Some(term) = index.terms.get::<Term>(row) {
            concept.rarity_limit = term.rarity;
        }
        concept.add_with_related(index, row, 1.0);
        concept
    }

    fn of_word(index: &Index, word: &str, stem: &str, in_phrase: bool) -> Self {
        let mut concept = match index.terms.find(stem) {
            Some(row) => Self::of_term(index, row),
            None => Self::of_unknown(index, word),
        };
        same_root(index, stem).for_each(|row| concept.add(row, SAME_ROOT));
        let weight = if lexicon::is_vague(word) || lexicon::is_vague(stem) {
            VAGUE
        } else if lexicon::actions(word) != 0 {
            VERB
        } else {
            1.0
        };
        concept.is_topic = weight == 1.0;
        concept.weight = weight * if in_phrase { IN_PHRASE } else { 1.0 };
        concept
    }

    fn of_unknown(index: &Index, word: &str) -> Self {
        let mut concept = Self::empty();
        let guesses = completions(index, word).map(|row| (row, PREFIX));
        for (row, closeness) in guesses.chain(corrections(index, word).map(|row| (row, TYPO))) {
            if let Some(term) = spelled_term(index, row) {
                concept.add_with_related(index, term, closeness);
            }
        }
        concept
    }

    fn add_with_related(&mut self, index: &Index, row: usize, closeness: f32) {
        self.add(row, closeness);
        for (related, nearness) in index.terms.get::<Term>(row).into_iter().flat_map(|term| term.related) {
            self.add(related as usize, closeness * nearness);
        }
    }

    fn add(&mut self, row: usize, closeness: f32) {
        match self.terms.binary_search_by_key(&row, |&(known, _)| known) {
            Ok(at) => self.terms[at].1 = self.terms[at].1.max(closeness),
            Err(at) => self.terms.insert(at, (row, closeness)),
        }
    }
}

fn spelled_term(index: &Index, row: usize) -> Option<usize> {
    index.spellings.get::<(&str, u32)>(row).map(|(_, term)| term as usize)
}

/// Terms that begin with the stem or that it begins with, for what the stemmer keeps apart: `assign` and `assignee`.
fn same_root(index: &Index, stem: &str) -> impl Iterator<Item = usize> {
    const SHORTEST_ROOT: usize = 4;
    /// More is another word, as in `feedback`.
    const LONGEST_ENDING: usize = 3;
    let longer = if stem.chars().count() >= SHORTEST_ROOT { index.terms.starting_with(stem) } else { 0..0 };
    let shorter =
        stem.char_indices().skip(SHORTEST_ROOT).filter_map(|(end, _)| index.terms.find(&stem[..end]));
    let is_near = move |term: &str| !term.contains(' ') && term.len().abs_diff(stem.len()) <= LONGEST_ENDING;
    longer.chain(shorter).filter(move |&row| is_near(index.terms.key(row)))
}

/// The spellings that `word` may be the start of. One character of a script without spaces may also end a pair.
fn completions(index: &Index, word: &str) -> impl Iterator<Item = usize> {
    let rows = match word.chars().count() {
        1 if word.starts_with(words::is_unspaced) => 0..index.spellings.len(),
        0..3 => 0..0,
        _ => index.spellings.starting_with(word),
    };
    rows.filter(move |&row| index.spellings.key(row).contains(word))
}

/// The spellings that `word` may be a slip for. Slips seldom change the first letter, but may swap it with the second.
fn corrections(index: &Index, word: &str) -> impl Iterator<Item = usize> {
    let letters: Vec<char> = word.chars().collect();
    let slips = if letters.len() < 8 { 1 } else { 2 };
    let starts = match letters[..] {
        [first, second, _, _, ..] if letters.iter().all(|c| c.is_alphabetic()) => {
            vec![String::from(first), String::from_iter([second, first])]
        }
        _ => Vec::new(),
    };
    let letter_set = |text: &str| text.chars().fold(0_u32, |set, c| set | 1 << (u32::from(c) % 32));
    let own_letters = letter_set(word);
    starts.into_iter().flat_map(|start| index.spellings.starting_with(&start)).filter(move |&row| {
        let spelling = index.spellings.key(row);
        // A slip adds at most one letter to the set and takes at most one away, which rules out most words cheaply.
        (letter_set(spelling) ^ own_letters).count_ones() <= 2 * slips
            && strsim::osa_distance(word, spelling) <= slips as usize
            // A short word with a letter that the spelling lacks is more often another word: `loaf` is no `load`.
            && (letters.len() > 6 || own_letters & !letter_set(spelling) == 0)
    })
}
