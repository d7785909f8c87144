//! The engine's events as Python values.

use mcall_core::catalog::Tool;
use mcall_core::engine::{Event, Reply};
use mcall_core::json::Members;
use mcall_core::{Caller, Result};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::errors;
use crate::outcome::Outcome;

/// A kind, and what `_native.pyi` says comes with it.
pub type Tagged = (&'static str, Py<PyAny>);

/// `None` for an event that Python has no use for.
pub fn tagged(py: Python<'_>, event: Event, caller: &Caller) -> PyResult<Option<Tagged>> {
    Ok(Some(match event {
        Event::Done(reply) => match reply.and_then(|reply| unless_failed(reply, caller)) {
            Ok(reply) => ("done", value(py, reply)?),
            // Not yet an exception. The interpreter's exit ends a daemon thread's call, and kills the thread if it runs
            // Python code, which aborts the process if that code was called from Rust.
            Err(error) => ("error", errors::fields(&error).into_py_any(py)?),
        },
        Event::Progress(params) => {
            let params = Members::of(&params);
            let done = params.number("progress").unwrap_or_default();
            ("progress", (done, params.number("total"), params.string("message")).into_py_any(py)?)
        }
        Event::Warning(warning) => ("warning", warning.into_py_any(py)?),
        Event::Log(_) | Event::Trace(_) | Event::Notification { .. } => return Ok(None),
    }))
}

/// A tool's definition and its signature.
pub fn tool(tool: Tool, server: &str) -> (String, String) {
    let signature = tool.signature(server);
    (tool.definition, signature)
}

pub fn tools(tools: Vec<Tool>) -> Vec<(String, String)> {
    tools.into_iter().map(|each| tool(each, "")).collect()
}

fn unless_failed(reply: Reply, caller: &Caller) -> Result<Reply> {
    match &reply {
        // The cheaper tests come first: taking a result apart decodes its images.
        Reply::Result(outcome)
            if outcome.json.contains("true") && Members::of(&outcome.json).is_true("isError") =>
        {
            outcome.parts().error(caller).map_or(Ok(reply), Err)
        }
        _ => Ok(reply),
    }
}

fn value(py: Python<'_>, reply: Reply) -> PyResult<Py<PyAny>> {
    match reply {
        Reply::Result(outcome) => Outcome(outcome).into_py_any(py),
        Reply::Json(json) => json.into_py_any(py),
        Reply::Catalog(catalog) => tools(catalog.tools).into_py_any(py),
        Reply::Text(_) | Reply::Task { .. } | Reply::Tool(_) | Reply::Likeness(_) | Reply::Nothing => {
            unreachable!("not a reply to a request that Python makes")
        }
    }
}
