//! What the fuzz targets share.

use std::fs;
use std::path::PathBuf;

use mcall_core::Caller;

/// An empty home directory, deleted when it is dropped.
pub struct Home(tempfile::TempDir);

impl Home {
    #[expect(clippy::new_without_default, reason = "it makes a directory")]
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn caller(&self) -> Caller {
        let environment = [("HOME", self.0.path())].into_iter().collect();
        Caller { directory: self.0.path().into(), environment, ..Caller::default() }
    }

    pub fn write(&self, file: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }
}
