//! Bash hands over a raw line, breaks words at `=` and `:`, and inserts replies as they are. So we split and quote.

use super::candidates;

/// A line that may end anywhere, even inside quotes.
struct Split {
    words: Vec<String>,
    partial: String,
    quote: Option<char>,
}

/// `piece` is the end of `line` that bash will replace.
pub fn replies(line: &str, piece: &str) -> Vec<String> {
    let Some(kept) = line.strip_suffix(piece).map(split) else { return Vec::new() };
    let whole = split(line);
    let found = candidates::find(whole.words.get(1..).unwrap_or_default(), &whole.partial);
    let rests = found.iter().filter_map(|candidate| candidate.word.strip_prefix(&kept.partial));
    rests.map(|rest| quoted(rest, kept.quote)).collect()
}

fn split(line: &str) -> Split {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        if quote.is_none() && character.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (None, '\\') => word.extend(characters.next()),
            (Some('"'), '\\') => {
                word.push(characters.next_if(|next| "\"\\$`".contains(*next)).unwrap_or('\\'))
            }
            _ => word.push(character),
        }
    }
    Split { words, partial: word.unwrap_or_default(), quote }
}

/// Text that bash reads back as itself, inside the quote that is open.
fn quoted(text: &str, quote: Option<char>) -> String {
    let mut quoted = String::with_capacity(text.len());
    for character in text.chars() {
        match (quote, character) {
            (Some('\''), '\'') => quoted.push_str(r"'\''"),
            (Some('"'), '!') => quoted.push_str(r#""\!""#),
            (Some('"'), '"' | '\\' | '$' | '`') => quoted.extend(['\\', character]),
            (None, _) if !character.is_alphanumeric() && !"-_./:,+@=%".contains(character) => {
                quoted.extend(['\\', character]);
            }
            _ => quoted.push(character),
        }
    }
    // Readline drops a reply's first character if it is the open quote, and closes the quote unless the reply ends in it.
    match quote {
        Some(open) => {
            let edge = |is_quote: bool| if is_quote { open.to_string() } else { String::new() };
            format!("{}{quoted}{}", edge(quoted.starts_with(open)), edge(quoted.ends_with(open)))
        }
        None => quoted,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_quoted_splits_back(text in "x[a é'\"\\\\$`!;*]{0,12}x", quote in prop::option::of("['\"]")) {
            let quote = quote.and_then(|quote| quote.chars().next());
            let line = split(&format!("mcall  s {}{}", String::from_iter(quote), quoted(&text, quote)));
            prop_assert_eq!((line.words, line.partial, line.quote), (vec!["mcall".into(), "s".into()], text, quote));
        }
    }
}
