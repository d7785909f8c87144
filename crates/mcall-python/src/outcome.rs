//! A server's result. Python takes from it only the parts that its user reaches for.

use mcall_core::json::{self, Members};
use mcall_core::outcome::{self, Block};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyType};

#[pyclass(frozen, module = "mcall._native")]
pub struct Outcome(pub outcome::Outcome);

/// A block's role, its text or bytes, and its JSON unless it is bare text.
type Piece<'py> = (Option<String>, Option<Bound<'py, PyAny>>, Option<Bound<'py, PyString>>);

#[pymethods]
impl Outcome {
    #[new]
    fn new(json: String, wraps_result: bool) -> Self {
        Self(outcome::Outcome { json, wraps_result })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (&str, bool)) {
        (py.get_type::<Self>(), (&self.0.json, self.0.wraps_result))
    }

    #[getter]
    fn json(&self) -> &str {
        &self.0.json
    }

    /// Whether the tool's schema, or the result itself, marks a lone `result` key as a wrapper.
    #[getter]
    fn wraps_result(&self) -> bool {
        self.0.wraps_result
            || Members::of(&self.0.json).object("_meta").object("fastmcp").is_true("wrap_result")
    }

    fn structured(&self) -> Option<&str> {
        self.0.parts().structured
    }

    /// The JSON of one of the result's own members.
    fn member(&self, name: &str) -> Option<&str> {
        Members::of(&self.0.json).get(name)
    }

    fn blocks<'py>(&self, py: Python<'py>) -> Vec<Piece<'py>> {
        let parts = self.0.parts();
        let mut roles = parts.roles.into_iter();
        let piece = |(block, source): (Block, &str)| {
            let is_bare = matches!(block, Block::Text(_)) && is_bare_text(source);
            let payload = match block {
                Block::Text(text) => Some(PyString::new(py, &text.get()).into_any()),
                Block::Binary(binary) => Some(PyBytes::new(py, &binary.bytes).into_any()),
                Block::Link(_) | Block::Other(_) => None,
            };
            (roles.next(), payload, (!is_bare).then(|| PyString::new(py, source)))
        };
        parts.blocks.into_iter().zip(sources(&self.0.json)).map(piece).collect()
    }
}

/// The JSON of each block, in the order of [`outcome::Parts::blocks`].
fn sources(result: &str) -> impl Iterator<Item = &str> {
    let result = Members::of(result);
    let messages = result.items("messages").into_iter().map(|message| Members::of(message).get("content"));
    let groups = [result.get("content"), result.get("contents")].into_iter().chain(messages).flatten();
    groups.flat_map(|group| json::items(group).unwrap_or_else(|| vec![group]))
}

fn is_bare_text(block: &str) -> bool {
    Members::of(block).0.iter().all(|(name, _)| name == "type" || name == "text")
}
