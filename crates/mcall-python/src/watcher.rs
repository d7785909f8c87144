//! Follows the library's own waits, in a listing or a search, for a thread that has let go of the GIL.

use std::sync::atomic::{AtomicBool, Ordering};

use mcall_core::client::Observer;
use mcall_core::engine::Event;
use pyo3::prelude::*;

use crate::errors::raise;

#[pyclass(frozen, module = "mcall._native")]
#[derive(Default)]
pub struct Watcher {
    is_cancelled: AtomicBool,
}

#[pymethods]
impl Watcher {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// For another thread to call.
    fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

impl Watcher {
    /// Runs `wait` without the GIL. Gives its value and the warnings that came meanwhile.
    pub fn watch<T: Send>(
        &self,
        py: Python<'_>,
        wait: impl FnOnce(&mut dyn Observer) -> mcall_core::Result<T> + Send,
    ) -> PyResult<(T, Vec<String>)> {
        let mut watch = Watch { watcher: self, warnings: Vec::new(), signal: None };
        let result = py.detach(|| wait(&mut watch));
        watch.signal.map_or(Ok(()), Err)?;
        Ok((result.map_err(|error| raise(py, &error))?, watch.warnings))
    }
}

struct Watch<'a> {
    watcher: &'a Watcher,
    warnings: Vec<String>,
    /// What a signal handler raised.
    signal: Option<PyErr>,
}

impl Observer for Watch<'_> {
    fn event(&mut self, event: Event) {
        if let Event::Warning(warning) = event {
            self.warnings.push(warning);
        }
    }

    fn is_interrupted(&mut self) -> bool {
        self.signal =
            self.signal.take().or_else(|| Python::try_attach(|py| py.check_signals().err()).flatten());
        self.signal.is_some() || self.watcher.is_cancelled.load(Ordering::Relaxed)
    }
}
