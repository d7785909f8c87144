//! Who is asking. The engine uses the caller's directory and environment, never its own.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Error, Result, text};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Caller {
    /// Absolute; empty if the working directory no longer exists.
    #[serde(with = "native_path")]
    pub directory: PathBuf,
    pub environment: Environment,
    /// `-c`: the only config file to read. Config variables are found in `environment`.
    pub config: Option<OsString>,
    /// `--session`: the name of a private set of server instances.
    pub session: Option<String>,
    /// `--read-only`: only tools that their server marks as read-only are listed or run.
    pub read_only: bool,
}

impl Caller {
    /// This process, as it is now.
    pub fn current() -> Self {
        let environment = Environment::current();
        Self {
            directory: std::env::current_dir().unwrap_or_default(),
            config: None,
            session: environment.text("MCALL_SESSION").map(str::to_owned),
            read_only: environment.switch("MCALL_READ_ONLY").unwrap_or(false),
            environment,
        }
    }

    pub fn home(&self) -> PathBuf {
        let variable = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
        self.environment.path(variable).map(Path::to_owned).or_else(std::env::home_dir).unwrap_or_default()
    }

    /// What the user wrote or approved: `servers.json` and trust.
    pub fn config_directory(&self) -> PathBuf {
        self.own_directory("XDG_CONFIG_HOME", ".config")
    }

    /// Disposable: tool lists, parsed config, the search index, saved blocks.
    pub fn cache_directory(&self) -> PathBuf {
        self.own_directory("XDG_CACHE_HOME", ".cache")
    }

    /// Kept, but of this machine: logins and, without a runtime directory, the daemon's socket.
    pub fn state_directory(&self) -> PathBuf {
        self.own_directory("XDG_STATE_HOME", ".local/state")
    }

    fn own_directory(&self, variable: &str, under_home: &str) -> PathBuf {
        match self.environment.path(variable) {
            Some(base) => base.join("mcall"),
            None => self.home().join(under_home).join("mcall"),
        }
    }
}

/// Variables in one buffer, each as `NAME=VALUE\0`: every command sends them, so they must be cheap to copy.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Environment(#[serde(with = "byte_string")] Vec<u8>);

impl Environment {
    pub fn current() -> Self {
        std::env::vars_os().collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let mut start = 0;
        memchr::memchr_iter(0, &self.0).filter_map(move |end| {
            let pair = &self.0[std::mem::replace(&mut start, end + 1)..end];
            // Windows has names that start with `=`.
            let split = pair.iter().skip(1).position(|&byte| byte == b'=')? + 1;
            // SAFETY: `set` wrote both halves from `OsStr`s, in this build on this machine, around an ASCII `=`.
            Some(unsafe {
                (
                    OsStr::from_encoded_bytes_unchecked(&pair[..split]),
                    OsStr::from_encoded_bytes_unchecked(&pair[split + 1..]),
                )
            })
        })
    }

    /// The value, even an empty one.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.iter().find(|(key, _)| same_name(key, name.as_ref())).map(|(_, value)| value)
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
        for part in [name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\0"] {
            self.0.extend_from_slice(part);
        }
    }
}

fn same_name(one: &OsStr, other: &OsStr) -> bool {
    if cfg!(windows) { one.eq_ignore_ascii_case(other) } else { one == other }
}

impl<K: AsRef<OsStr>, V: AsRef<OsStr>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        let mut environment = Self(Vec::with_capacity(4096));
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

static EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();

/// The `mcall` executable, which serves as the daemon and as the example server.
pub fn executable() -> io::Result<&'static Path> {
    if let Some(known) = EXECUTABLE.get() {
        return Ok(known);
    }
    let current = std::env::current_exe()?;
    Ok(EXECUTABLE.get_or_init(|| current))
}

/// For programs that embed the library, and so are not `mcall` themselves. The first call wins.
pub fn set_executable(path: PathBuf) {
    EXECUTABLE.get_or_init(|| path);
}

/// Serde's own form of a path fails on one that is not UTF-8.
pub(crate) mod native_path {
    use super::{Deserialize, OsString, Path, PathBuf, Serialize};

    pub fn serialize<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(serializer)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(deserializer).map(PathBuf::from)
    }
}

/// Serde's own form of a `Vec<u8>` goes byte by byte.
mod byte_string {
    use serde::Deserialize;

    pub fn serialize<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(bytes)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        <&[u8]>::deserialize(deserializer).map(<[u8]>::to_vec)
    }
}
