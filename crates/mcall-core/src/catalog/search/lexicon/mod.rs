//! What search knows of English and of software work. The lists beside this file are general: none is about one tool.

const COMMON: &str = include_str!("common.txt");
const VAGUE: &str = include_str!("vague.txt");
const ACTIONS: &str = include_str!("actions.txt");
const ABBREVIATIONS: &str = include_str!("abbreviations.txt");
const SYNONYMS: &str = include_str!("synonyms.txt");
const IMPLICATIONS: &str = include_str!("implications.txt");

/// The bit of the first line of `actions.txt`.
pub const READS: u8 = 1;

pub fn is_common(word: &str) -> bool {
    has(COMMON, word)
}

pub fn is_vague(word: &str) -> bool {
    has(VAGUE, word)
}

/// A bit for each kind of action that `word` names.
pub fn actions(word: &str) -> u8 {
    lines(ACTIONS).enumerate().filter(|(_, line)| has(line, word)).map(|(kind, _)| 1 << kind).sum()
}

/// Each entry, an entry that it may stand for, and how close the two are.
pub fn links() -> impl Iterator<Item = (&'static str, &'static str, f32)> {
    [(ABBREVIATIONS, 0.9), (IMPLICATIONS, 0.7), (SYNONYMS, 0.65)].into_iter().flat_map(|(list, closeness)| {
        lines(list).flat_map(move |line| {
            let (asked, meant) = line.split_once('>').unwrap_or((line, line));
            entries(asked).flat_map(move |from| entries(meant).map(move |to| (from, to, closeness)))
        })
    })
}

fn has(list: &'static str, word: &str) -> bool {
    lines(list).filter(|line| line.contains(word)).flat_map(entries).any(|entry| entry == word)
}

fn lines(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn entries(line: &'static str) -> impl Iterator<Item = &'static str> {
    line.split(',').map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::super::{LONGEST_PHRASE, words};
    use super::*;

    #[test]
    fn every_entry_is_written_as_a_query_would_be_split() {
        for list in [COMMON, VAGUE, ACTIONS, ABBREVIATIONS, SYNONYMS, IMPLICATIONS] {
            for entry in lines(list).flat_map(|line| line.split('>')).flat_map(entries) {
                let words = words::split(entry, |_| false);
                assert!((1..=LONGEST_PHRASE).contains(&words.len()), "{entry:?}");
                assert_eq!(words.join(" "), entry);
            }
        }
    }
}
