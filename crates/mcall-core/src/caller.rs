//! Who is asking. The engine uses the caller's directory and environment, never its own.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use crate::environment::Environment;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// The permissions that a server's new files lack, where the system has such a mask.
    pub umask: Option<u32>,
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
            umask: umask(),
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

#[cfg(unix)]
fn umask() -> Option<u32> {
    // SAFETY: takes no pointers. The mask can be read only by setting it, so for that moment it is a strict one.
    unsafe {
        let mask = libc::umask(0o077);
        libc::umask(mask);
        #[allow(clippy::useless_conversion, reason = "it is narrower on macOS")]
        Some(mask.into())
    }
}

#[cfg(not(unix))]
fn umask() -> Option<u32> {
    None
}

static EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();

/// The `mcall` executable, which serves as the daemon and as the example server.
pub fn executable() -> io::Result<PathBuf> {
    if let Some(embedders) = EXECUTABLE.get() {
        return Ok(embedders.clone());
    }
    let path = std::env::current_exe()?;
    // An upgrade, or a cleaned cache, takes the file from under a running daemon.
    let is_gone = cfg!(target_os = "linux") && !path.exists();
    Ok(if is_gone { format!("/proc/{}/exe", std::process::id()).into() } else { path })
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
