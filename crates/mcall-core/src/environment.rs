//! A caller's variables.

use std::ffi::OsStr;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Error, Result, text, witness};

/// Variables in one buffer, each as `NAME=VALUE\0`: every command sends them, so they must be cheap to copy.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Environment {
    bytes: Vec<u8>,
    /// Where each name lies, and where its value ends.
    variables: Vec<(Range<usize>, usize)>,
}

impl Environment {
    pub fn current() -> Self {
        std::env::vars_os().collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.variables.iter().map(|(name, end)| (self.part(name.clone()), self.part(name.end + 1..*end)))
    }

    fn part(&self, range: Range<usize>) -> &OsStr {
        // SAFETY: `push` wrote each part from an `OsStr`, in this build on this machine, between ASCII marks.
        unsafe { OsStr::from_encoded_bytes_unchecked(&self.bytes[range]) }
    }

    /// The value, even an empty one.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        witness::will_read_variable(name);
        let mut candidates = self.variables.iter().filter(|(key, _)| key.len() == name.len());
        let (key, end) = candidates.find(|(key, _)| same_name(self.part(key.clone()), name.as_ref()))?;
        Some(self.part(key.end + 1..*end))
    }

    /// The value, if it is text and not empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str().filter(|value| !value.is_empty())
    }

    /// The value, if it is an absolute path.
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.get(name).map(Path::new).filter(|path| path.is_absolute())
    }

    /// `0`, `false`, `no` and `off` are false, in any case; any other value is true.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.text(name)
            .map(|value| !["0", "false", "no", "off"].iter().any(|no| value.eq_ignore_ascii_case(no)))
    }

    pub fn number(&self, name: &str) -> Result<Option<u32>> {
        self.parsed(name, "a whole number", |value| value.trim().parse().ok())
    }

    pub fn duration(&self, name: &str) -> Result<Option<Duration>> {
        self.parsed(name, "seconds or a duration such as 90s", text::parse_duration)
    }

    fn parsed<T>(&self, name: &str, expected: &str, parse: fn(&str) -> Option<T>) -> Result<Option<T>> {
        let Some(value) = self.text(name) else { return Ok(None) };
        parse(value).map(Some).ok_or_else(|| {
            Error::usage("invalid_variable", format!("{name} is {value:?}, but must be {expected}"))
                .suggest(format!("unset {name}"))
        })
    }

    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.remove(&name);
        self.push(name.as_ref(), value.as_ref());
    }

    pub fn remove(&mut self, name: impl AsRef<OsStr>) {
        *self = self.iter().filter(|(key, _)| !same_name(key, name.as_ref())).collect();
    }

    fn push(&mut self, name: &OsStr, value: &OsStr) {
        let start = self.bytes.len();
        for part in [name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\0"] {
            self.bytes.extend_from_slice(part);
        }
        self.variables.push((start..start + name.len(), self.bytes.len() - 1));
    }
}

fn same_name(one: &OsStr, other: &OsStr) -> bool {
    if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other }
}

impl<K: AsRef<OsStr>, V: AsRef<OsStr>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        let mut environment = Self { bytes: Vec::with_capacity(4096), variables: Vec::with_capacity(64) };
        for (name, value) in variables {
            environment.push(name.as_ref(), value.as_ref());
        }
        environment
    }
}

/// Names only: values are often secrets.
impl std::fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_list().entries(self.iter().map(|(name, _)| name)).finish()
    }
}

impl Serialize for Environment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.bytes)
    }
}

impl<'de> Deserialize<'de> for Environment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (bytes, mut start) = (<&[u8]>::deserialize(deserializer)?, 0);
        let names = memchr::memchr_iter(0, bytes).filter_map(|end| {
            let start = std::mem::replace(&mut start, end + 1);
            // Windows has names that start with `=`.
            let length = bytes[start..end].iter().skip(1).position(|&byte| byte == b'=')? + 1;
            Some((start..start + length, end))
        });
        Ok(Self { variables: names.collect(), bytes: bytes.to_vec() })
    }
}
