//! The forms of one argument to a tool.

use mcall_core::arguments::Argument;
use mcall_core::{Error, Result, text};

#[derive(Debug, PartialEq)]
pub enum Word {
    Argument(Argument),
    /// `name@FILE`; `-` is standard input.
    File {
        name: String,
        path: String,
    },
    /// `-`: the whole object comes from standard input.
    Input,
}

/// A word that is no flag.
pub fn classify(word: &str) -> Result<Word> {
    if word == "-" {
        return Ok(Word::Input);
    }
    if word.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').starts_with('{') {
        return Ok(Word::Argument(Argument::Object(word.to_owned())));
    }
    // The first sign decides, so a value is only ever text. A name may itself start with `@`.
    let sign = word.char_indices().skip(1).find(|(_, c)| matches!(c, '=' | '@'));
    let Some((at, sign)) = sign.filter(|_| !word.starts_with(['[', '"', '='])) else {
        let message = format!("{:?} is neither NAME=VALUE nor a JSON object", text::clip(word, 80));
        return Err(Error::usage("unnamed_argument", message)
            .suggest("name each argument, and quote values that hold spaces"));
    };
    let (name, value) = (&word[..at], word[at + 1..].to_owned());
    Ok(match (sign, name.strip_suffix(':')) {
        ('@', _) => Word::File { name: name.to_owned(), path: value },
        (_, Some(name)) => Word::Argument(Argument::Json { name: name.to_owned(), json: value }),
        (_, None) => Word::Argument(Argument::Text { name: name.to_owned(), value }),
    })
}

/// Whether a word after `--name` could be anything but its value.
pub fn could_stand_alone(word: &str) -> bool {
    word.starts_with('-') || classify(word).is_ok()
}
