//! Shortens what servers write.

use crate::text;

const SENTENCE_LIMIT: usize = 160;

/// The words of `text` with one space between them.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` without blank lines, or the indentation that a docstring gives every line after its first.
pub fn tidy(text: &str) -> String {
    let lines: Vec<&str> = text.trim().lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = lines.iter().skip(1).map(|line| indent(line)).min().unwrap_or(0);
    lines.iter().map(|line| &line[shared.min(indent(line))..]).collect::<Vec<_>>().join("\n")
}

/// One line of at most about `limit` characters, cut between words where the script has spaces.
pub fn brief(text: &str, limit: usize) -> String {
    let line = one_line(text);
    let clipped = text::clip(&line, limit);
    match clipped.rfind(' ') {
        Some(space) if clipped != line && space > clipped.len() * 3 / 4 => {
            format!("{}…", clipped[..space].trim_end_matches([',', ';', ':']))
        }
        _ => clipped.into_owned(),
    }
}

/// The first sentence on one line, without its full stop.
pub fn first_sentence(text: &str) -> String {
    let paragraph = one_line(&opening(text));
    brief(paragraph[..sentence_end(&paragraph)].trim_end_matches(':'), SENTENCE_LIMIT)
}

/// The first line of prose, with the lines that it was wrapped onto.
fn opening(text: &str) -> String {
    let is_markup = |line: &&str| {
        !line.contains(char::is_alphanumeric)
            || line.starts_with('<') && line.ends_with('>') && !line.contains(' ')
    };
    let mut lines = text.lines().map(str::trim).skip_while(is_markup);
    let mut opening = lines.next().unwrap_or_default().trim_start_matches(['#', '-', ' ']).to_owned();
    for line in lines.take(8) {
        let wrapped = line.starts_with(|c: char| c.is_lowercase() || c == '(')
            || opening.len() >= 60 && line.starts_with(char::is_alphanumeric) && !line.ends_with(':');
        if !wrapped || opening.ends_with(':') {
            break;
        }
        opening = opening + " " + line;
    }
    opening
}

fn sentence_end(line: &str) -> usize {
    let mut depth = 0_usize;
    for (at, character) in line.char_indices() {
        let ends_word = || line[at + 1..].chars().next().is_none_or(|next| next == ' ');
        match character {
            '(' | '（' => depth += 1,
            ')' | '）' => depth = depth.saturating_sub(1),
            '。' | '！' if depth == 0 && at > 0 => return at,
            '.' if depth == 0 && ends_word() && !is_abbreviation(&line[..at]) => return at,
            _ => {}
        }
    }
    line.len()
}

fn is_abbreviation(before: &str) -> bool {
    let word = before.rsplit(' ').next().unwrap_or_default();
    let numbers_a_list = word.len() == before.len() && word.bytes().all(|byte| byte.is_ascii_digit());
    numbers_a_list
        || word.ends_with('.')
        || "e.g i.e eg vs incl approx u.s".split(' ').any(|short| word.eq_ignore_ascii_case(short))
}
