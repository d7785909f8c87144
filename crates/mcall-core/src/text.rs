//! Small jobs on text that messages and settings share.

use std::borrow::Cow;
use std::time::Duration;

/// A bare number is seconds; otherwise a duration such as `90s` or `1m30s`.
pub fn parse_duration(text: &str) -> Option<Duration> {
    match text.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text.trim()).ok(),
    }
}

pub fn show_duration(duration: Duration) -> String {
    let millis = u64::try_from(duration.as_millis()).unwrap_or(u64::MAX);
    humantime::format_duration(Duration::from_millis(millis)).to_string()
}

/// One word for a POSIX shell, which takes it as text whatever it holds.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_alphanumeric() || "-_./:,+@=%".contains(c);
    if !word.is_empty() && word.chars().all(plain) && !word.starts_with('=') {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''")).into()
}

/// A command line of mcall's that can be pasted into a shell.
pub fn command<T: AsRef<str>>(words: impl IntoIterator<Item = T>) -> String {
    words.into_iter().fold(String::from("mcall"), |line, word| line + " " + &shell_word(word.as_ref()))
}

/// Up to three names that `wanted` may have meant, the nearest first. They are suggested, never used.
pub fn near<'a>(wanted: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = fold_name(wanted);
    let mut scored: Vec<_> = names
        .into_iter()
        .filter_map(|name| {
            let folded = fold_name(name);
            let likeness = strsim::normalized_damerau_levenshtein(&wanted, &folded);
            let part =
                wanted.len().min(folded.len()) >= 3 && (folded.contains(&wanted) || wanted.contains(&folded));
            (likeness >= 0.6 || part).then_some((likeness, name))
        })
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(3).map(|(_, name)| name).collect()
}

/// A name without its case and separators: `page-size`, `page_size` and `pageSize` fold alike.
pub fn fold_name(name: &str) -> String {
    name.chars().filter(|c| !"-_. ".contains(*c)).flat_map(char::to_lowercase).take(200).collect()
}

/// The first `limit` characters, with `…` if there were more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
