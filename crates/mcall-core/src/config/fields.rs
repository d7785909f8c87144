//! Typed reading of an entry's keys. A key that is unknown is ignored, and one of the wrong type is a fault.

use std::time::Duration;

use crate::json::{self, Members};
use crate::text;

/// `Err` is the cause, which names a key and never its value.
pub type Read<T> = Result<T, String>;

/// Each method takes a key's spellings, separated by spaces, and reads the first that is there.
#[derive(Default)]
pub struct Fields<'a>(pub Members<'a>);

impl<'a> Fields<'a> {
    pub fn find<'k>(&self, keys: &'k str) -> Option<(&'k str, &'a str)> {
        keys.split(' ').find_map(|key| Some((key, member(&self.0, key)?)))
    }

    fn read<T>(&self, keys: &str, expected: &str, read: impl Fn(&'a str) -> Option<T>) -> Read<Option<T>> {
        let Some((key, value)) = self.find(keys) else { return Ok(None) };
        read(value).map(Some).ok_or_else(|| format!("\"{key}\" must be {expected}"))
    }

    pub fn object(&self, keys: &str) -> Self {
        let is_object = |value: &&str| value.starts_with('{');
        Self(
            keys.split(' ')
                .filter_map(|key| member(&self.0, key))
                .find(is_object)
                .map(Members::of)
                .unwrap_or_default(),
        )
    }

    /// An empty text counts as absent.
    pub fn text(&self, keys: &str) -> Read<Option<String>> {
        Ok(self.read(keys, "a string", scalar)?.filter(|text| !text.trim().is_empty()))
    }

    pub fn switch(&self, keys: &str) -> Read<Option<bool>> {
        self.read(keys, "true or false", switch)
    }

    /// A lone text is a list of one.
    pub fn list(&self, keys: &str) -> Read<Option<Vec<String>>> {
        self.read(keys, "an array of strings", |value| match json::items(value) {
            Some(items) => items.into_iter().map(scalar).collect(),
            None => Some(vec![json::string(value)?.into_owned()]),
        })
    }

    /// Names with texts, or with `None` for `null`.
    pub fn map(&self, keys: &str) -> Read<Vec<(String, Option<String>)>> {
        let pairs = self.read(keys, "an object whose values are strings", |value| {
            let pair = |(name, value): (std::borrow::Cow<'_, str>, &str)| {
                Some((name.into_owned(), if value == "null" { None } else { Some(scalar(value)?) }))
            };
            let is_empty_list = json::items(value).is_some_and(|items| items.is_empty());
            let members = if is_empty_list { Members::default() } else { Members::parse(value).ok()? };
            members.0.into_iter().map(pair).collect()
        });
        Ok(pairs?.unwrap_or_default())
    }

    /// A bare number counts seconds, or milliseconds.
    pub fn duration(&self, keys: &str, in_milliseconds: bool) -> Read<Option<Duration>> {
        self.read(keys, "a number that is not negative, or a duration such as \"90s\"", |value| {
            let written = scalar(value)?;
            let is_bare = written.trim().parse::<f64>().is_ok();
            Some(text::parse_duration(&written)? / if is_bare && in_milliseconds { 1000 } else { 1 })
        })
    }
}

/// A member in any letter case: `readonly` must not be taken for an unknown key, and so ignored.
pub fn member<'a>(members: &Members<'a>, key: &str) -> Option<&'a str> {
    let (_, value) = members.0.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(key))?;
    Some(*value).filter(|value| *value != "null")
}

/// A string's text, or a number or boolean as it was written.
pub fn scalar(value: &str) -> Option<String> {
    if value.starts_with(['{', '[', 'n']) {
        return None;
    }
    Some(json::string(value).unwrap_or(value.into()).into_owned())
}

pub fn switch(value: &str) -> Option<bool> {
    match scalar(value)?.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Some(true),
        "false" | "no" | "off" | "0" => Some(false),
        _ => None,
    }
}
