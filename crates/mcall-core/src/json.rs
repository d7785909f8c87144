//! JSON as text. Payloads are relayed, never rebuilt, so numbers, key order and unknown fields survive.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// How deep a value may nest wherever mcall has to walk it.
pub const MAX_DEPTH: usize = 128;

/// Writes an object member by member.
pub struct Object(Vec<u8>);

impl Object {
    #[expect(clippy::new_without_default, reason = "an empty builder is no useful default")]
    pub fn new() -> Self {
        Self(Vec::with_capacity(256))
    }

    #[must_use]
    pub fn value(mut self, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        self.name(name);
        serde_json::to_writer(&mut self.0, value).expect("a value with string keys always serializes");
        self
    }

    /// Adds a member whose value is JSON text already.
    #[must_use]
    pub fn raw(mut self, name: &str, json: &str) -> Self {
        self.name(name);
        self.0.reserve(json.len() + 2);
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    /// Like `raw`, but `None` adds nothing.
    #[must_use]
    pub fn optional(self, name: &str, json: Option<&str>) -> Self {
        match json {
            Some(json) => self.raw(name, json),
            None => self,
        }
    }

    pub fn finish(mut self) -> String {
        self.0.extend_from_slice(if self.0.is_empty() { b"{}" } else { b"}" });
        String::from_utf8(self.0).expect("only text was written")
    }

    fn name(&mut self, name: &str) {
        self.0.push(if self.0.is_empty() { b'{' } else { b',' });
        serde_json::to_writer(&mut self.0, name).expect("a string always serializes");
        self.0.push(b':');
    }
}

/// An array of values that are JSON text already.
pub fn array<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let mut json = String::from("[");
    for item in items {
        if json.len() > 1 {
            json.push(',');
        }
        json.push_str(item.as_ref());
    }
    json + "]"
}

pub fn quote(text: &str) -> String {
    serde_json::to_string(text).expect("a string always serializes")
}

/// An object's members in their order, each value still the text that was written.
#[derive(Debug, Default)]
pub struct Members<'a>(pub Vec<(Cow<'a, str>, &'a str)>);

impl<'a> Members<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// No members if `json` is not an object: for reading what servers send, which may be anything.
    pub fn of(json: &'a str) -> Self {
        Self::parse(json).unwrap_or_default()
    }

    /// A member's JSON text; `null` counts as absent, and the last of a repeated name wins.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.0.iter().rfind(|(key, _)| key == name).map(|(_, json)| *json).filter(|json| *json != "null")
    }

    pub fn string(&self, name: &str) -> Option<Cow<'a, str>> {
        string(self.get(name)?)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.get(name)?.parse().ok()
    }

    pub fn is_true(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }

    pub fn object(&self, name: &str) -> Members<'a> {
        self.get(name).map(Self::of).unwrap_or_default()
    }

    pub fn items(&self, name: &str) -> Vec<&'a str> {
        self.get(name).and_then(items).unwrap_or_default()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Members<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect;

        impl<'de> Visitor<'de> for Collect {
            type Value = Members<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
                    members.push((string(name.get()).unwrap_or_default(), value.get()));
                }
                Ok(Members(members))
            }
        }

        deserializer.deserialize_map(Collect)
    }
}

/// The JSON texts of an array's items.
pub fn items(json: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

/// The text of a JSON string. Half a surrogate pair, as in an emoji that was cut, becomes U+FFFD.
pub fn string(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if memchr::memchr(b'\\', inner.as_bytes()).is_none() {
        return Some(inner.into());
    }
    serde_json::from_str(&mend_surrogates(json)).ok().map(Cow::Owned)
}

/// A tree, for values that mcall inspects. Numbers past 64 bits lose digits, so never relay one.
pub fn tree(json: &str) -> serde_json::Result<Value> {
    serde_json::from_str(&mend_surrogates(json))
}

/// `json` without the blanks around it, if it is one JSON value.
pub fn checked(json: &str) -> serde_json::Result<&str> {
    serde_json::from_str(json).map(RawValue::get)
}

/// Replaces each escape of half a surrogate pair, which JSON allows and strict parsers refuse.
pub fn mend_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut mended = Cow::Borrowed(json);
    let mut paired = None;
    for at in memchr::memmem::find_iter(json.as_bytes(), "\\u") {
        let Some(first @ 0xD800..=0xDFFF) = unit(at) else { continue };
        let escaped = json.as_bytes()[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1;
        if escaped || paired == Some(at) {
            continue;
        }
        if first < 0xDC00 && matches!(unit(at + 6), Some(0xDC00..=0xDFFF)) {
            paired = Some(at + 6);
        } else {
            mended.to_mut().replace_range(at..at + 6, "\\ufffd");
        }
    }
    mended
}

/// Valid JSON on one line. A line break in it can only be a blank between tokens, so nothing else changes.
pub fn one_line(json: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'\n', b'\r', json.as_bytes()).is_none() {
        return json.into();
    }
    json.split(['\n', '\r']).map(|line| line.trim_matches([' ', '\t'])).collect::<String>().into()
}

/// Whether valid JSON nests deeper than [`MAX_DEPTH`].
pub fn too_deep(json: &str) -> bool {
    // Spares a long text its walk.
    if memchr::memchr2_iter(b'[', b'{', json.as_bytes()).nth(MAX_DEPTH).is_none() {
        return false;
    }
    let mut depth = 0_usize;
    tokens(json).any(|token| {
        match token {
            "[" | "{" => depth += 1,
            "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

/// Whether a text spells the same value as valid JSON, in the same order, whatever its blanks and escapes.
pub fn spells(text: &str, json: &str) -> bool {
    let is_same = |one: &str, other: &str| {
        one == other
            || string(one).is_some_and(|one| Some(one) == string(other))
            || one.parse::<f64>().is_ok_and(|one| Ok(one) == other.parse())
    };
    let mut given = tokens(text);
    tokens(json).all(|token| given.next().is_some_and(|other| is_same(token, other)))
        && given.next().is_none()
}

/// Valid JSON with the strings that `edit` changes written anew, and all else as it was.
pub fn edit_strings(json: &str, edit: impl Fn(&mut String)) -> String {
    let (mut edited, mut copied) = (String::new(), 0);
    for (token, text) in tokens(json).filter_map(|token| Some((token, string(token)?))) {
        let mut changed = text.to_string();
        edit(&mut changed);
        if changed != text {
            let start = token.as_ptr().addr() - json.as_ptr().addr();
            edited.extend([&json[copied..start], &quote(&changed)]);
            copied = start + token.len();
        }
    }
    edited + &json[copied..]
}

/// The marks, strings and bare words of JSON.
fn tokens(mut json: &str) -> impl Iterator<Item = &str> {
    let is_mark = |byte: &u8| matches!(byte, b'[' | b']' | b'{' | b'}' | b',' | b':');
    std::iter::from_fn(move || {
        json = json.trim_ascii_start();
        let length = match json.as_bytes() {
            [] => return None,
            [first, ..] if is_mark(first) => 1,
            bytes @ [b'"', ..] => string_length(bytes),
            bytes => bytes.iter().take_while(|byte| !is_mark(byte) && !byte.is_ascii_whitespace()).count(),
        };
        let token;
        (token, json) = json.split_at(length);
        Some(token)
    })
}

/// With both quotes. One that is not closed runs to the end.
fn string_length(bytes: &[u8]) -> usize {
    let mut at = 1;
    while let Some(stop) = bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if bytes[at + stop] == b'"' {
            return at + stop + 1;
        }
        at += stop + 2;
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_pair_is_replaced_and_the_rest_kept() {
        assert_eq!(string(r#""a\ud83d b\ude00 \ud83d\ude00""#).unwrap(), "a\u{fffd} b\u{fffd} 😀");
        assert_eq!(string(r#""\\ud83d""#).unwrap(), r"\ud83d");
    }

    #[test]
    fn members_keep_their_text() {
        let members = Members::of(r#"{"b": 1.10, "\ud83d":1, "a":123456789012345678901234567890, "c":null}"#);
        assert_eq!(members.get("b"), Some("1.10"));
        assert_eq!(members.get("a"), Some("123456789012345678901234567890"));
        assert_eq!(members.get("c"), None);
    }

    #[test]
    fn one_line_keeps_blanks_inside_strings() {
        assert_eq!(one_line("{\r\n  \"a\": \" x \\n\"\r\n}"), r#"{"a": " x \n"}"#);
    }

    #[test]
    fn a_spelling_may_differ_in_blanks_and_escapes_only() {
        assert!(spells("[ {\"é\" : 1e2},\n true ]", r#"[{"\u00e9":100.0},true]"#));
        for other in [r#"[{"é":101},true]"#, r#"[{"é":100},true] 1"#, r#"[{"é":100}]"#, r#"[{"é"#, "\"\\é"]
        {
            assert!(!spells(other, r#"[{"é":100},true]"#), "{other}");
        }
    }

    #[test]
    fn depth_ignores_brackets_in_strings() {
        let nested = |depth| "[".repeat(depth) + r#""[[\"[[""# + &"]".repeat(depth);
        assert!(!too_deep(&nested(MAX_DEPTH)));
        assert!(too_deep(&nested(MAX_DEPTH + 1)));
    }
}
