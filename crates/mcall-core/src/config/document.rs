//! A JSON, TOML or YAML file as strict JSON text, so that one reader serves them all.

use std::cell::Cell;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use jsonc_parser::Scanner;
use jsonc_parser::tokens::Token;
use serde_json::Value;

use super::yaml;
use crate::{Error, Result, json, storage, text, witness};

const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Json,
    Toml,
    Yaml,
}

impl Format {
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("toml") => Self::Toml,
            Some("yaml" | "yml") => Self::Yaml,
            _ => Self::Json,
        }
    }
}

/// A file's text without its byte order mark.
pub fn read(path: &Path) -> Result<String> {
    let failed = |error| storage::file_error("read", path, &error);
    witness::will_read(path);
    let metadata = path.metadata().map_err(failed)?;
    // Opening a pipe would block, and the daemon could not see the caller's.
    if !metadata.is_file() && path != Path::new("/dev/null") {
        return Err(invalid(path, None, "it is not a regular file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(invalid(path, None, "it is larger than the limit of 64 MiB"));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes)).map_err(failed)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let line = text.find(char::REPLACEMENT_CHARACTER).map(|at| line_at(text.as_bytes(), at));
        return Err(invalid(path, line, "it is not UTF-8 text").suggest("save the file as UTF-8"));
    }
    Ok(text.into_owned())
}

/// A fault of a whole file. `cause` must quote no value: files hold secrets.
pub fn invalid(path: &Path, line: Option<usize>, cause: &str) -> Error {
    let file = path.to_string_lossy();
    let place = line.map_or_else(|| file.to_string(), |line| format!("{file}:{line}"));
    Error::usage("invalid_config", format!("cannot read {place}: {cause}"))
        .suggest(format!("correct {}", text::shell_word(&file)))
}

pub struct Document {
    /// One JSON value, or blanks alone.
    pub json: String,
    /// The text of a file that was not JSON.
    original: Option<String>,
    /// The offset and line of the last entry found, from which the next is counted.
    cursor: Cell<(usize, usize)>,
}

impl Document {
    pub fn parse(path: &Path, text: String) -> Result<Self> {
        let converted = match Format::of(path) {
            Format::Json => strict(text).map(|json| (json, None)),
            Format::Toml => from_toml(&text).map(|json| (json, Some(text))),
            Format::Yaml => from_yaml(&text).map(|json| (json, Some(text))),
        };
        let (json, original) = converted.map_err(|(line, cause)| invalid(path, line, &cause))?;
        Ok(Self { json, original, cursor: Cell::new((0, 1)) })
    }

    /// The line of the entry `name`, whose value is a slice of `self.json`.
    pub fn line(&self, name: &str, value: &str) -> usize {
        let (from, line) = self.cursor.get();
        let (text, at) = match &self.original {
            None => (&self.json, value.as_ptr().addr() - self.json.as_ptr().addr()),
            Some(text) => (text, find_key(text, from, name).unwrap_or(from)),
        };
        let (from, line) = if at < from { (0, 1) } else { (from, line) };
        let line = line + line_at(&text.as_bytes()[from..], at - from) - 1;
        self.cursor.set((at, line));
        line
    }
}

/// Where `name` is next used as a key of TOML or YAML, whose parsers keep no positions.
fn find_key(text: &str, from: usize, name: &str) -> Option<usize> {
    let is_key = |at: &usize| {
        let before = text[..*at].trim_end_matches(['"', '\'']);
        let after = text[at + name.len()..].trim_start_matches(['"', '\'', ' ']);
        let starts = before.ends_with("servers.") || before.trim_end_matches(' ').ends_with(['\n', '{', ',']);
        starts && after.starts_with([']', '.', ':', '='])
    };
    text[from..].match_indices(name).map(|(at, _)| from + at).find(is_key)
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count()
}

/// A line and a cause.
type Fault = (Option<usize>, String);

/// JSON with blanks in place of comments and trailing commas, so that every value keeps its line.
fn strict(text: String) -> Result<String, Fault> {
    if json::checked(&text).is_ok() {
        return Ok(text);
    }
    let mut bytes = text.clone().into_bytes();
    let mut scanner = Scanner::new(&text, &Default::default());
    let (mut comma, mut end) = (None, 0);
    let mut blank = |from: usize, to: usize| {
        bytes[from..to].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    };
    // What the scanner refuses stays as it is, for the parser below to report.
    while let Ok(Some(token)) = scanner.scan() {
        blank(end, scanner.token_start());
        end = scanner.token_end();
        match token {
            Token::CommentLine(_) | Token::CommentBlock(_) => blank(scanner.token_start(), end),
            Token::Comma => comma = Some(scanner.token_start()),
            Token::CloseBrace | Token::CloseBracket => {
                comma.take().into_iter().for_each(|at| blank(at, at + 1))
            }
            _ => comma = None,
        }
    }
    let json = String::from_utf8(bytes).expect("whole characters were replaced");
    match json::checked(&json) {
        Err(error) if !json.trim().is_empty() => {
            let cause =
                error.to_string().replace(&format!(" line {}", error.line()), "").replace(" at column 0", "");
            Err((Some(error.line()), cause.replace("EOF while parsing", "the file ends inside")))
        }
        _ => Ok(json),
    }
}

fn from_toml(text: &str) -> Result<String, Fault> {
    toml::from_str::<Value>(text).map(|tree| tree.to_string()).map_err(|error| {
        let line = error.span().map(|span| line_at(text.as_bytes(), span.start));
        (line, error.message().lines().next().unwrap_or("it is not valid TOML").to_owned())
    })
}

fn from_yaml(text: &str) -> Result<String, Fault> {
    yaml::to_json(text).map_err(|error| {
        // The parser's own words may quote the file.
        let at = error.location();
        let column = at.map(|at| format!(" at column {}", at.column())).unwrap_or_default();
        (at.map(|at| at.line() as usize), format!("it is not valid YAML{column}"))
    })
}
