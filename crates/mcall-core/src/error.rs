//! The one error type. Its kind says what became of the request, which is what callers act on.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What became of the request. The command maps each kind to an exit code, Python to an exception.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Usage, config or policy: nothing was sent.
    Usage,
    /// The server or the tool reported an error.
    Server,
    /// The server could not be started or reached: nothing ran.
    Unreachable,
    /// A login is needed or was refused.
    Login,
    /// Sent, but no answer came: it may have run.
    Unknown,
    /// The server asks a question.
    Question,
    /// It ran, but the result could not be written or filtered.
    Output,
    /// The caller gave up: it may have run.
    Interrupted,
}

/// Boxed, so that a `Result` costs one pointer on the paths that succeed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error(Box<Report>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub kind: Kind,
    /// Stable and snake_case: scripts match on it.
    pub code: Cow<'static, str>,
    /// The cause, starting in lower case, with no secret in it.
    pub message: String,
    /// Names with JSON texts: what exists instead, or what the server said.
    pub details: Vec<(Cow<'static, str>, String)>,
    /// The next step: a shell-quoted command where there is one.
    pub suggestion: Option<String>,
}

impl Error {
    #[cold]
    pub fn new(kind: Kind, code: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Report { kind, code: code.into(), message, details: Vec::new(), suggestion: None }))
    }

    #[cold]
    pub fn usage(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Kind::Usage, code, message)
    }

    pub fn interrupted() -> Self {
        Self::new(
            Kind::Interrupted,
            "interrupted",
            "interrupted: a cancellation was sent, but the call may have run",
        )
        .suggest("check its effect before you repeat it")
    }

    pub fn request_too_large() -> Self {
        Self::usage("message_too_large", "the request is past the limit of 256 MiB, so nothing was sent")
            .suggest("send less in one call")
    }

    #[must_use]
    pub fn detail(self, name: &'static str, value: impl Into<Value>) -> Self {
        self.json_detail(name, value.into().to_string())
    }

    /// Adds a detail that is JSON text already, so that its numbers stay exact.
    #[must_use]
    pub fn json_detail(mut self, name: &'static str, json: impl Into<String>) -> Self {
        self.0.details.push((name.into(), json.into()));
        self
    }

    #[must_use]
    pub fn suggest(mut self, next_step: impl Into<String>) -> Self {
        self.0.suggestion = Some(next_step.into());
        self
    }

    /// What the failure of an answer means for its call. A refused answer leaves the question open. Otherwise the
    /// call had begun, so "nothing ran" would be untrue.
    #[must_use]
    pub fn of_answer(mut self) -> Self {
        match self.kind {
            Kind::Usage if self.refuses_answer() => self.kind = Kind::Question,
            Kind::Usage | Kind::Unreachable => self.kind = Kind::Unknown,
            _ => {}
        }
        self
    }

    /// Whether an answer did not fit its form, so that its question is still open.
    pub fn refuses_answer(&self) -> bool {
        self.kind == Kind::Usage && self.find_detail("id").is_some()
    }

    /// The JSON text of one detail.
    pub fn find_detail(&self, name: &str) -> Option<&str> {
        self.details.iter().find(|(key, _)| key == name).map(|(_, json)| json.as_str())
    }

    /// The details as one JSON object.
    pub fn details_json(&self) -> String {
        self.details.iter().fold(crate::json::Object::new(), |all, (name, json)| all.raw(name, json)).finish()
    }

    /// `{code, message, details, suggestion}` on one line.
    pub fn to_json(&self) -> String {
        crate::json::Object::new()
            .value("code", &self.code)
            .value("message", &self.message)
            .raw("details", &self.details_json())
            .value("suggestion", &self.suggestion)
            .finish()
    }
}

impl std::ops::Deref for Error {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.0
    }
}

impl std::ops::DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Report {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
