//! Python values as JSON text. Integers keep every digit, and a refusal names the place.

use std::io::Write;

use mcall_core::Error;
use mcall_core::json::MAX_DEPTH;
use mcall_core::transport::MAX_MESSAGE;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::errors::raise;

enum Refusal {
    /// The cause, and the steps that lead to the value, innermost first.
    Value(String, Vec<String>),
    TooDeep,
    TooLarge,
    Python(PyErr),
}

type Written = Result<(), Refusal>;

/// `value` as a JSON object. `name` is what the caller knows it as.
pub fn object(value: &Bound<'_, PyAny>, name: &str) -> PyResult<String> {
    let mut encoder = Encoder(Vec::with_capacity(256));
    let cause = match encoder.value(value, 0) {
        Ok(()) if encoder.0.starts_with(b"{") => return Ok(String::from_utf8(encoder.0)?),
        Ok(()) => {
            let message =
                format!("{name} must be a dict, not {}; nothing was sent", value.get_type().name()?);
            let next_step = r#"write {"name": value}, or json.loads(text) for JSON text"#;
            return Err(raise(value.py(), &Error::usage("not_json", message).suggest(next_step)));
        }
        Err(Refusal::Value(cause, steps)) => {
            format!("{name}{} {cause}", steps.into_iter().rev().collect::<String>())
        }
        Err(Refusal::TooDeep) => format!("{name} nests deeper than {MAX_DEPTH} levels, or contains itself"),
        Err(Refusal::TooLarge) => return Err(raise(value.py(), &Error::request_too_large())),
        Err(Refusal::Python(error)) => return Err(error),
    };
    let error = Error::usage("not_json", format!("{cause}; nothing was sent"));
    Err(raise(value.py(), &error.suggest("use dict, list, str, int, finite float, bool and None")))
}

struct Encoder(Vec<u8>);

impl Encoder {
    fn value(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Written {
        if depth > MAX_DEPTH {
            Err(Refusal::TooDeep)
        } else if self.0.len() > MAX_MESSAGE {
            Err(Refusal::TooLarge)
        } else if let Ok(text) = value.cast::<PyString>() {
            self.string(text)
        } else if let Ok(truth) = value.cast::<PyBool>() {
            self.plain(&truth.is_true())
        } else if let Ok(integer) = value.cast::<PyInt>() {
            self.integer(integer)
        } else if let Ok(float) = value.cast::<PyFloat>() {
            match float.value() {
                finite if finite.is_finite() => self.plain(&finite),
                other => Err(refusal(format!("is {other}, which JSON has no number for"))),
            }
        } else if value.is_none() {
            self.plain(&())
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.members(dict, depth)
        } else if let Ok(list) = value.cast::<PyList>() {
            self.items(list.iter(), depth)
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.items(tuple.iter(), depth)
        } else {
            let simpler = simplified(value)?;
            // A container counts its own level; anything else must, or it could simplify for ever.
            let is_container = simpler.is_exact_instance_of::<PyDict>() || simpler.is_instance_of::<PyList>();
            self.value(&simpler, depth + usize::from(!is_container))
        }
    }

    fn plain(&mut self, value: &(impl serde::Serialize + ?Sized)) -> Written {
        serde_json::to_writer(&mut self.0, value).expect("a plain value always serializes");
        Ok(())
    }

    fn string(&mut self, text: &Bound<'_, PyString>) -> Written {
        self.plain(text.to_str().map_err(|_| refusal("holds a lone surrogate, which is not text".into()))?)
    }

    fn integer(&mut self, integer: &Bound<'_, PyInt>) -> Written {
        if let Ok(small) = integer.extract::<i64>() {
            return self.plain(&small);
        }
        // `int`'s own method, since a subclass may print something else.
        let digits = integer.py().get_type::<PyInt>().call_method1("__repr__", (integer,));
        let digits = digits.map_err(|error| refused(integer.py(), error))?;
        write!(self.0, "{digits}").expect("a vector takes any write");
        Ok(())
    }

    fn members(&mut self, dict: &Bound<'_, PyDict>, depth: usize) -> Written {
        self.0.push(b'{');
        // A copy: converting a value can run Python code, and so let another thread change the dict.
        for (index, (key, value)) in dict.iter().collect::<Vec<_>>().into_iter().enumerate() {
            self.separate(index);
            self.key(&key)?;
            self.value(&value, depth + 1).map_err(|refusal| refusal.inside(format!("[{key:?}]")))?;
        }
        self.0.push(b'}');
        Ok(())
    }

    fn key(&mut self, key: &Bound<'_, PyAny>) -> Written {
        if let Ok(text) = key.cast::<PyString>() {
            self.string(text)?;
        } else if let Ok(integer) = key.cast_exact::<PyInt>() {
            self.0.push(b'"');
            self.integer(integer)?;
            self.0.push(b'"');
        } else {
            return Err(refusal(format!("has the key {key:?}, but keys must be str or int")));
        }
        self.0.push(b':');
        Ok(())
    }

    fn items<'py>(&mut self, items: impl Iterator<Item = Bound<'py, PyAny>>, depth: usize) -> Written {
        self.0.push(b'[');
        for (index, item) in items.enumerate() {
            self.separate(index);
            self.value(&item, depth + 1).map_err(|refusal| refusal.inside(format!("[{index}]")))?;
        }
        self.0.push(b']');
        Ok(())
    }

    fn separate(&mut self, index: usize) {
        if index > 0 {
            self.0.push(b',');
        }
    }
}

#[cold]
fn simplified<'py>(value: &Bound<'py, PyAny>) -> Result<Bound<'py, PyAny>, Refusal> {
    let module = value.py().import("mcall._simplify").map_err(Refusal::Python)?;
    module.call_method1("simplify", (value,)).map_err(|error| refused(value.py(), error))
}

fn refused(py: Python<'_>, error: PyErr) -> Refusal {
    if error.is_instance_of::<PyTypeError>(py) || error.is_instance_of::<PyValueError>(py) {
        refusal(format!("cannot be written as JSON: {}", error.value(py)))
    } else {
        Refusal::Python(error)
    }
}

fn refusal(cause: String) -> Refusal {
    Refusal::Value(cause, Vec::new())
}

impl Refusal {
    fn inside(mut self, step: String) -> Self {
        if let Self::Value(_, steps) = &mut self {
            steps.push(step);
        }
        self
    }
}
