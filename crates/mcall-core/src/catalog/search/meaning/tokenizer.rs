//! BERT's uncased WordPiece.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// BERT takes a longer word as unknown.
const LONGEST_WORD: usize = 100;

pub struct Tokenizer<'a> {
    pieces: HashMap<&'a str, usize>,
    start: usize,
    end: usize,
    unknown: usize,
}

impl<'a> Tokenizer<'a> {
    /// `vocabulary` has a piece on each line. `None` if it lacks BERT's marks.
    pub fn new(vocabulary: &'a str) -> Option<Self> {
        let mut pieces = HashMap::with_capacity(vocabulary.len() / 7);
        pieces.extend(vocabulary.trim_start_matches('\u{feff}').lines().zip(0..));
        let [start, end, unknown] = ["[CLS]", "[SEP]", "[UNK]"].map(|mark| pieces.get(mark).copied());
        Some(Self { pieces, start: start?, end: end?, unknown: unknown? })
    }

    /// At most `limit` tokens, the marks at both ends included.
    pub fn tokens(&self, text: &str, limit: usize) -> Vec<usize> {
        let mut spaced = String::with_capacity(text.len());
        for c in text.chars().flat_map(char::to_lowercase).nfd().filter(|&c| !is_combining_mark(c)) {
            let stands_alone = !c.is_alphanumeric() || ('\u{3400}'..='\u{9fff}').contains(&c);
            if stands_alone { spaced.extend([' ', c, ' ']) } else { spaced.push(c) }
        }
        let pieces =
            spaced.split_whitespace().flat_map(|word| self.pieces(word).unwrap_or(vec![self.unknown]));
        [self.start].into_iter().chain(pieces.take(limit.saturating_sub(2))).chain([self.end]).collect()
    }

    /// The longest known piece again and again.
    fn pieces(&self, word: &str) -> Option<Vec<usize>> {
        if word.chars().count() > LONGEST_WORD {
            return None;
        }
        let (mut tokens, mut rest, mut mark) = (Vec::new(), word, "");
        while !rest.is_empty() {
            let candidate = format!("{mark}{rest}");
            let mut ends = rest.char_indices().rev().map(|(at, c)| at + c.len_utf8());
            let (token, end) =
                ends.find_map(|end| Some((*self.pieces.get(&candidate[..mark.len() + end])?, end)))?;
            tokens.push(token);
            (rest, mark) = (&rest[end..], "##");
        }
        Some(tokens)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_become_their_longest_pieces() {
        let tokenizer = Tokenizer::new("[UNK]\n[CLS]\n[SEP]\nun\nund\n##o\n##ne\n_\ncafe\n猫").unwrap();
        assert_eq!(tokenizer.tokens("Undone_Café unx 猫猫", 20), [1, 4, 5, 6, 7, 8, 0, 9, 9, 2]);
        assert_eq!(tokenizer.tokens("undone", 4), [1, 4, 5, 2]);
    }
}
