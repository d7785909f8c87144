//! Finds the references in a text: `${VAR}`, `${VAR:-default}`, `${kind:name}` and each host's own forms.

use super::variables::Syntax;

/// How far a reference may reach. It bounds the depth of defaults, and the search for a brace that never comes.
const MAX_BYTES: usize = 4096;
const MAX_DEPTH: usize = 16;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Reference(Reference<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reference<'a> {
    pub written: &'a str,
    /// `env`, `input`, `file`, `config` or `command`; empty for a plain name.
    pub kind: &'a str,
    pub name: &'a str,
    pub default: Option<&'a str>,
}

/// The pieces of `text`, which joined as they were written give it back.
pub fn pieces(mut text: &str, syntax: Syntax) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let mut starts = memchr::memchr2_iter(b'$', b'{', text.as_bytes());
        let (piece, length) = match starts.find_map(|at| Some((at, reference(&text[at..], syntax)?))) {
            Some((0, reference)) => (Piece::Reference(reference), reference.written.len()),
            Some((at, _)) => (Piece::Text(&text[..at]), at),
            None if text.is_empty() => return None,
            None => (Piece::Text(text), text.len()),
        };
        text = &text[length..];
        Some(piece)
    })
}

/// The reference that `text` starts with.
fn reference(text: &str, syntax: Syntax) -> Option<Reference<'_>> {
    let unbraced = |kind, start: usize| {
        let name = name_at(&text[start..])?;
        Some(Reference { written: &text[..start + name.len()], kind, name, default: None })
    };
    match syntax {
        _ if text.starts_with("${") => braced(text, 2),
        Syntax::NoDollar if text.starts_with("{env:") || text.starts_with("{file:") => braced(text, 1),
        Syntax::PowerShell if text.starts_with("$env:") => unbraced("env", 5),
        Syntax::Bare if text.starts_with('$') => unbraced("", 1),
        _ => None,
    }
}

fn braced(text: &str, start: usize) -> Option<Reference<'_>> {
    let end = start + closing_brace(&text[start..])?;
    let (written, body) = (&text[..=end], &text[start..end]);
    let (kind, rest) = match body.split_once(':') {
        Some((kind @ ("env" | "input" | "file" | "config" | "command"), rest)) if !rest.starts_with('-') => {
            (kind, rest)
        }
        _ => ("", body),
    };
    if body == "/" || !matches!(kind, "" | "env") {
        return Some(Reference { written, kind, name: rest, default: None });
    }
    let (name, default) = rest.split_once(":-").map_or((rest, None), |(name, default)| (name, Some(default)));
    let is_name = if kind.is_empty() { name_at(name) == Some(name) } else { !name.is_empty() };
    is_name.then_some(Reference { written, kind, name, default })
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    let bytes = &text.as_bytes()[..text.len().min(MAX_BYTES)];
    for at in memchr::memchr2_iter(b'{', b'}', bytes) {
        match (bytes[at], depth) {
            (b'}', 0) => return Some(at),
            (b'}', _) => depth -= 1,
            (_, MAX_DEPTH) => return None,
            _ => depth += 1,
        }
    }
    None
}

fn name_at(text: &str) -> Option<&str> {
    let length = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    Some(&text[..length]).filter(|name| name.starts_with(|first: char| !first.is_ascii_digit()))
}
