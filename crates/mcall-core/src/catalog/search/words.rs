//! Text into words. Tools and queries go through the same steps, so that their terms meet.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

/// Anything longer is an identifier or a blob that no one searches for.
const LONGEST_WORD: usize = 64;

/// The words of `text` in lower case. `camelCase` is split unless `is_whole` knows the word, as it may `GitHub`.
/// Scripts without spaces give each pair of neighbouring characters.
pub fn split(text: &str, is_whole: impl Fn(&str) -> bool) -> Vec<String> {
    let text = without_accents(text);
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric() && !is_unspaced(c)).filter(|run| !run.is_empty()) {
        for piece in cut(run, |before, here, _| is_unspaced(before) != is_unspaced(here)) {
            if piece.starts_with(is_unspaced) {
                push_pairs(piece, &mut words);
                continue;
            }
            let lower = piece.to_lowercase();
            if lower == piece || is_whole(&lower) {
                words.push(lower);
            } else {
                words.extend(cut(piece, starts_hump).map(str::to_lowercase));
            }
        }
    }
    words.retain(|word| word.len() <= LONGEST_WORD);
    words
}

pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

/// The term that stands for a tool's whole name, however its words are joined.
pub fn whole_name(name: &str) -> String {
    format!("={}", crate::text::fold_name(name))
}

/// Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, whose words have no spaces between them or before their endings.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3041}'..='\u{30fa}'
        | '\u{30fc}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}')
}

fn without_accents(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).nfc().collect()
}

/// Cuts before each character for which `is_boundary(previous, character, rest)` holds.
fn cut(mut text: &str, is_boundary: impl Fn(char, char, &str) -> bool) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let boundary = text
            .chars()
            .zip(text.char_indices().skip(1))
            .find(|&(before, (at, here))| is_boundary(before, here, &text[at + here.len_utf8()..]));
        let piece;
        (piece, text) = text.split_at(boundary.map_or(text.len(), |(_, (at, _))| at));
        (!piece.is_empty()).then_some(piece)
    })
}

/// `getURL` and `HTMLPage` have two humps, `URLs` one.
fn starts_hump(before: char, here: char, rest: &str) -> bool {
    here.is_uppercase()
        && (!before.is_uppercase() || rest.chars().take(2).filter(|c| c.is_lowercase()).count() == 2)
}

fn push_pairs(run: &str, words: &mut Vec<String>) {
    let characters: Vec<char> = run.chars().collect();
    words.extend(characters.windows(characters.len().min(2)).map(String::from_iter));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> String {
        split(text, |word| word == "github").join(" ")
    }

    #[test]
    fn identifiers_are_split() {
        assert_eq!(
            words("getHTMLPage list_PRs API-post-search s3Bucket"),
            "get html page list prs api post search s3 bucket"
        );
        assert_eq!(words("GitHub GitLab"), "github git lab");
    }

    #[test]
    fn accents_and_width_are_dropped() {
        assert_eq!(words("Créer cafe\u{301} ＰＤＦ"), "creer cafe pdf");
    }

    #[test]
    fn scripts_without_spaces_give_pairs() {
        assert_eq!(words("查询PDF文件夹，猫 データ"), "查询 pdf 文件 件夹 猫 デー ータ");
    }
}
