//! A server as Python names it, and the requests that can be made of it.

use std::time::Duration;

use mcall_core::arguments::Argument;
use mcall_core::engine::{self, Action, Answer, Listing, Options};
use mcall_core::{Error, config, text};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::encode;
use crate::errors::raise;

#[pyclass(frozen, module = "mcall._native")]
pub struct Target(pub config::Target);

#[pyclass(frozen, module = "mcall._native")]
pub struct Request(pub engine::Request);

type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

#[pymethods]
impl Target {
    #[new]
    fn new(server: &Bound<'_, PyAny>) -> PyResult<Self> {
        let Ok(word) = server.cast::<PyString>() else {
            return Ok(Self(config::Target::Entry(encode::object(
                server,
                "a server that is no name or URL",
            )?)));
        };
        let word = word.to_str()?.to_owned();
        Ok(Self(match word.contains("://") {
            true => config::Target::Url { url: word, headers: Vec::new() },
            false => config::Target::Name(word),
        }))
    }

    /// For a `repr`, so with no secret in it.
    fn label(&self) -> String {
        match &self.0 {
            config::Target::Name(name) => name.clone(),
            config::Target::Url { url, .. } => config::mask::url(url),
            config::Target::Command(_) | config::Target::Entry(_) => "{...}".into(),
        }
    }

    fn call(&self, tool: String, arguments: Given, timeout: Given, retry: bool) -> PyResult<Request> {
        self.request(Action::Call { tool, arguments: whole(arguments, "arguments")? }, timeout, retry)
    }

    fn prompt(&self, name: String, arguments: Given, timeout: Given) -> PyResult<Request> {
        self.request(Action::Prompt { name, arguments: whole(arguments, "arguments")? }, timeout, false)
    }

    fn read(&self, uri: String, timeout: Given) -> PyResult<Request> {
        self.request(Action::Read { uri }, timeout, false)
    }

    fn tools(&self, refresh: bool, timeout: Given) -> PyResult<Request> {
        self.request(Action::Catalog { refresh }, timeout, false)
    }

    fn resources(&self, timeout: Given) -> PyResult<Request> {
        self.request(Action::List(Listing::Resources), timeout, false)
    }

    fn templates(&self, timeout: Given) -> PyResult<Request> {
        self.request(Action::List(Listing::Templates), timeout, false)
    }

    fn prompts(&self, timeout: Given) -> PyResult<Request> {
        self.request(Action::List(Listing::Prompts), timeout, false)
    }
}

impl Target {
    fn request(&self, action: Action, timeout: Given, retry: bool) -> PyResult<Request> {
        let options = Options { retry, ..options(timeout)? };
        Ok(Request(engine::Request::new(self.0.clone(), action, options)))
    }
}

#[pymethods]
impl Request {
    /// `reply` is the form's fields, or `None` to decline.
    #[staticmethod]
    fn answer(id: String, reply: Given) -> PyResult<Self> {
        let answer =
            if reply.is_some() { Answer::Accept(whole(reply, "the answer")?) } else { Answer::Decline };
        Ok(Self(engine::Request::Answer { id, answer }))
    }

    #[staticmethod]
    fn dismiss(id: String) -> Self {
        Self(engine::Request::Answer { id, answer: Answer::Cancel })
    }

    /// Its reply shows that the engine has begun every earlier request.
    #[staticmethod]
    fn barrier() -> Self {
        Self(engine::Request::Status)
    }
}

pub fn options(timeout: Given) -> PyResult<Options> {
    Ok(Options { timeout: timeout.map(duration).transpose()?, ..Options::default() })
}

fn duration(given: &Bound<'_, PyAny>) -> PyResult<Duration> {
    let parsed = match given.extract::<f64>() {
        Ok(f64::INFINITY) => Some(Duration::ZERO),
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => given.extract::<&str>().map_or_else(|_| given.extract().ok(), text::parse_duration),
    };
    parsed.ok_or_else(|| {
        let error = Error::usage("invalid_timeout", format!("timeout={given:?} is not a length of time"));
        raise(
            given.py(),
            &error.suggest("give seconds, a timedelta or a text such as \"10m\"; 0 is no limit"),
        )
    })
}

fn whole(object: Given, name: &str) -> PyResult<Vec<Argument>> {
    let json = object.map_or_else(|| Ok("{}".into()), |object| encode::object(object, name))?;
    Ok(vec![Argument::Object(json)])
}
