//! The engine's errors as the package's exceptions.

use mcall_core::{Error, Kind};
use pyo3::prelude::*;

/// The arguments of `_json.exception`.
#[cold]
pub fn fields(error: &Error) -> (&'static str, &str, &str, String, Option<&str>) {
    let class = match error.kind {
        Kind::Usage => "UsageError",
        Kind::Server if error.code == "tool_error" => "ToolError",
        Kind::Server => "ServerError",
        Kind::Unreachable => "UnreachableError",
        Kind::Login => "LoginError",
        Kind::Unknown => "NoAnswerError",
        Kind::Question => "QuestionError",
        Kind::Output => "OutputError",
        Kind::Interrupted => "Interrupted",
    };
    (class, &error.message, &error.code, error.details_json(), error.suggestion.as_deref())
}

#[cold]
pub fn raise(py: Python<'_>, error: &Error) -> PyErr {
    let exception =
        py.import("mcall._json").and_then(|module| module.call_method1("exception", fields(error)));
    exception.map_or_else(|failure| failure, PyErr::from_value)
}
