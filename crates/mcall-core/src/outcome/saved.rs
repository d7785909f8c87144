//! Private files for what cannot be printed.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::time::Duration;

use crate::{Caller, Error, Kind, Result, storage, text};

const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Saved {
    pub path: PathBuf,
    pub mime_type: String,
    pub size: usize,
}

/// The file's name is ours alone: the server's MIME type only picks an extension from a table.
pub fn save(caller: &Caller, mime_type: &str, bytes: &[u8]) -> Result<Saved> {
    let essence = mime_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let suffix = format!(".{}", mime2ext::mime2ext(essence).unwrap_or("bin"));
    let write_in = |directory: &Path| -> io::Result<PathBuf> {
        let mut file =
            tempfile::Builder::new().prefix("mcall-").rand_bytes(8).suffix(&suffix).tempfile_in(directory)?;
        file.write_all(bytes)?;
        Ok(file.keep()?.1)
    };
    let directory = caller.cache_directory().join("saved");
    let written = storage::create_private_directory(&directory).and_then(|()| {
        // Once a process, or a batch of images would take time by the square of its length.
        static EXPIRY: Once = Once::new();
        EXPIRY.call_once(|| storage::expire(&directory, LIFETIME));
        write_in(&directory)
    });
    // The call has run, so a home that cannot be written must not cost its result.
    let path = written.or_else(|_| write_in(&std::env::temp_dir())).map_err(|error| {
        let message =
            format!("the call ran, but its result cannot be saved in {}: {error}", directory.display());
        Error::new(Kind::Output, "save_failed", message).suggest("free some space, or set XDG_CACHE_HOME")
    })?;
    Ok(Saved { path, mime_type: mime_type.to_owned(), size: bytes.len() })
}

impl fmt::Display for Saved {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mime_type = text::clip(&self.mime_type, 100).replace(char::is_control, " ");
        write!(formatter, "{} ({mime_type}, {} bytes)", self.path.display(), self.size)
    }
}
