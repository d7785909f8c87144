//! `mcall._native`: the engine's client for Python. `python/mcall` is its typed face, and `_native.pyi` its interface.

mod connection;
mod encode;
mod errors;
mod outcome;
#[cfg(unix)]
mod poller;
mod reply;
mod request;
mod watcher;

use pyo3::prelude::*;

#[pymodule(name = "_native")]
mod native {
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::connection::{Connection, end_engines};
    #[pymodule_export]
    use crate::outcome::Outcome;
    #[cfg(unix)]
    #[pymodule_export]
    use crate::poller::{Poller, Socket};
    #[pymodule_export]
    use crate::request::{Request, Target};
    #[pymodule_export]
    use crate::watcher::Watcher;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const TICK: f64 = mcall_core::client::TICK.as_secs_f64();
    #[pymodule_export]
    const SEARCH_LIMIT: usize = mcall_core::client::search::DEFAULT_LIMIT;

    #[pyfunction]
    fn set_executable(path: PathBuf) {
        mcall_core::caller::set_executable(path.canonicalize().unwrap_or(path));
    }
}
