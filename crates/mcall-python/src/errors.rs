//! The engine's errors as the package's exceptions.

use mcall_core::{Error, Kind};
use pyo3::prelude::*;

#[cold]
pub fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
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
    let details = py.import("mcall._json")?.call_method1("loads", (error.details_json(),));
    // Details that Python refuses to parse must not hide the error.
    let details = details.or_else(|refusal| refusal.value(py).getattr("details"))?;
    py.import("mcall.errors")?.call_method1(class, (&error.message, &*error.code, details, &error.suggestion))
}

#[cold]
pub fn raise(py: Python<'_>, error: &Error) -> PyErr {
    exception(py, error).map_or_else(|failure| failure, PyErr::from_value)
}
