//! Shortens what servers write.

use std::borrow::Cow;

use crate::{json, text};

const SENTENCE_LIMIT: usize = 160;

/// A name or URI for a listing: quoted if it could break the line or pass for two.
pub fn label(name: &str) -> Cow<'_, str> {
    if name.contains(|c: char| c.is_control() || c.is_whitespace()) {
        json::quote(name).into()
    } else {
        name.into()
    }
}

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

/// The first sentence on one line.
pub fn first_sentence(text: &str) -> String {
    let paragraph = one_line(&opening(text));
    brief(paragraph[..sentence_end(&paragraph)].trim_end_matches(':'), SENTENCE_LIMIT)
}

/// The first line of prose, with the lines that it was wrapped onto. A section headed "Purpose" comes first.
fn opening(text: &str) -> String {
    let lines = text.lines().map(str::trim);
    let purpose =
        lines.clone().position(|line| line.len() < 16 && line.trim_end_matches(':').ends_with("Purpose"));
    let mut lines = lines.skip(purpose.map_or(0, |heading| heading + 1)).skip_while(|line| is_markup(line));
    let first = lines.next().unwrap_or(text.trim());
    let mut opening = first.trim_start_matches(['#', '-', ' ']).trim_start_matches("1. ").to_owned();
    for line in lines.take(8) {
        let wrapped = line.starts_with(|c: char| c.is_lowercase() || c == '(')
            || opening.len() >= 60 && line.starts_with(char::is_alphabetic) && !line.ends_with(':');
        if !wrapped || opening.ends_with(':') {
            break;
        }
        opening = opening + " " + line;
    }
    opening
}

/// A blank line, a rule, a lone tag, or a heading of one word.
fn is_markup(line: &str) -> bool {
    match line.split(' ').filter(|word| word.contains(|c: char| c.is_ascii_alphanumeric())).count() {
        0 => !line.contains(char::is_alphanumeric),
        1 => line.ends_with(':') || line.starts_with('#') || line.starts_with('<') && line.ends_with('>'),
        _ => false,
    }
}

fn sentence_end(line: &str) -> usize {
    let mut depth = 0_usize;
    for (at, character) in line.char_indices() {
        let ends_word = || line[at + 1..].chars().next().is_none_or(|next| next == ' ');
        match character {
            '(' | '（' => depth += 1,
            ')' | '）' => depth = depth.saturating_sub(1),
            '。' | '！' if depth == 0 && at > 0 => return at + character.len_utf8(),
            '.' if depth == 0 && ends_word() && !is_abbreviation(&line[..at]) => return at + 1,
            _ => {}
        }
    }
    line.len()
}

fn is_abbreviation(before: &str) -> bool {
    let word = before.rsplit(' ').next().unwrap_or_default();
    word.ends_with('.')
        || "e.g i.e eg vs incl approx u.s".split(' ').any(|short| word.eq_ignore_ascii_case(short))
}
