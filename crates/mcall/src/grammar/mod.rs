//! One grammar for mcall's own command lines and those of the four tools that it replaces. It does no I/O.

pub mod help;
mod misuse;
mod parser;
mod table;
#[cfg(test)]
mod tests;
mod tool_words;

use std::time::Duration;

use mcall_core::config::Target;
use mcall_core::{Error, Result, text};
pub use parser::{Facts, parse};
pub use table::{FLAGS, Flag, FlagRow, Takes, VERBS, Verb, VerbRow};
pub use tool_words::Word;

/// A command line, with every spelling reduced to its one operation.
#[derive(Default)]
pub struct Line {
    pub verb: Verb,
    pub target: Option<Target>,
    /// What follows the verb and the server: a tool, a URI, search words. For `add --stdio`, the command's
    /// arguments follow the name.
    pub words: Vec<String>,
    /// What follows the tool.
    pub arguments: Vec<Word>,
    pub flags: Flags,
    /// The first thing wrong. The rest is still read, for the config file and the format of the error.
    pub error: Option<Error>,
    /// A server word with a `/`, which may be `SERVER/TOOL`.
    pub needs_servers: Option<String>,
    /// Set if a guess was made that the tool's schema would settle.
    pub needs_schema: bool,
    /// Whether no verb was given.
    pub is_bare: bool,
    /// After `direct`, which only says that `--url` follows.
    pub is_direct: bool,
}

#[derive(Default)]
pub struct Flags(Vec<(Flag, String)>);

impl Flags {
    pub fn has(&self, flag: Flag) -> bool {
        self.value(flag).is_some()
    }

    /// The last one given.
    pub fn value(&self, flag: Flag) -> Option<&str> {
        self.values(flag).next_back()
    }

    pub fn values(&self, flag: Flag) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter(move |(given, _)| *given == flag).map(|(_, value)| value.as_str())
    }

    pub fn number(&self, flag: Flag) -> Result<Option<usize>> {
        self.parsed(flag, "a whole number", |value| value.parse().ok())
    }

    pub fn duration(&self, flag: Flag) -> Result<Option<Duration>> {
        self.parsed(flag, "seconds, or a duration such as 90s or 10m", text::parse_duration)
    }

    fn parsed<T>(&self, flag: Flag, expected: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(value) = self.value(flag) else { return Ok(None) };
        parse(value).map(Some).ok_or_else(|| {
            Error::usage("invalid_flag", format!("{} is {value:?}, but must be {expected}", flag.name()))
                .suggest(format!("if it is the tool's, write {}=VALUE", flag.name().trim_start_matches('-')))
        })
    }

    /// Those of `-H` and `--bearer`.
    pub fn headers(&self) -> Result<Vec<(String, String)>> {
        let given = self.values(Flag::Header).map(|header| {
            let (name, value) = header.split_once(':').ok_or_else(|| {
                Error::usage("invalid_flag", "a header has no colon after its name")
                    .suggest("write -H 'Name: value'")
            })?;
            Ok((name.trim().to_owned(), value.trim().to_owned()))
        });
        given
            .chain(
                self.value(Flag::Bearer).map(|token| Ok(("Authorization".into(), format!("Bearer {token}")))),
            )
            .collect()
    }
}
