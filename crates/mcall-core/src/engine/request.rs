//! What can be asked of the engine, and what comes back.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arguments::Argument;
use crate::catalog::search::meaning::Comparison;
use crate::catalog::{Catalog, Tool};
use crate::config::Target;
use crate::json::Object;

#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    Server {
        target: Target,
        action: Action,
        options: Options,
    },
    /// Resumes the request whose question has this id. Its events and its reply then come to this one.
    Answer {
        id: String,
        answer: Answer,
    },
    /// Has the sentence model in a folder compare a query with tools. Gives `Reply::Likeness`.
    Compare {
        #[serde(with = "crate::caller::native_path")]
        model: PathBuf,
        comparison: Comparison,
    },
    /// Gives `Reply::Json`.
    Status,
    /// Ends every server, and the daemon.
    Stop,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Action {
    /// Gives `Reply::Result`, even if the tool failed; `Reply::Json` for a dry run; `Reply::Task` if detached.
    Call {
        tool: String,
        arguments: Vec<Argument>,
    },
    /// Gives `Reply::Tool`, as the instance that would run it defines it.
    Tool {
        name: String,
    },
    /// Gives `Reply::Catalog`, with only the tools that policy allows.
    Catalog {
        refresh: bool,
    },
    /// Gives `Reply::Json`: an array of the server's own objects.
    List(Listing),
    /// Gives `Reply::Result`.
    Read {
        uri: String,
    },
    /// Gives `Reply::Result`.
    Prompt {
        name: String,
        arguments: Vec<Argument>,
    },
    Task {
        id: String,
        action: TaskAction,
    },
    /// Sends `Event::Notification` until it is cancelled.
    Listen {
        resources: Vec<String>,
    },
    /// Gives `Reply::Json`.
    Ping,
    /// Replaces the caller's instances of the server with one new one. Gives `Reply::Catalog`.
    Restart,
    /// Gives `Reply::Text`.
    Logs,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Listing {
    Resources,
    Templates,
    Prompts,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum TaskAction {
    /// Gives `Reply::Json`.
    Show,
    /// Gives `Reply::Result`.
    Wait,
    /// Gives `Reply::Json`.
    Cancel,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Answer {
    /// The form's fields; none for a question that only shows a URL.
    Accept(Vec<Argument>),
    Decline,
    Cancel,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Options {
    /// A hard limit; zero means none.
    pub timeout: Option<Duration>,
    /// The caller says that the call may run twice.
    pub retry: bool,
    pub no_validate: bool,
    pub dry_run: bool,
    /// Return as soon as the call has become a task.
    pub detach: bool,
    /// Send `Event::Log`, and allow longer silences.
    pub stream: bool,
    /// Send `Event::Log` and `Event::Trace`.
    pub verbose: bool,
    /// One of many servers being listed: it is not kept warm, and if it is slow the request fails while the work
    /// goes on.
    pub survey: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Event {
    /// The notification's `params`, less its token.
    Progress(String),
    /// The notification's `params`.
    Log(String),
    Notification {
        method: String,
        params: String,
    },
    /// Changes what the user should do.
    Warning(String),
    Trace(String),
    /// The last event of every request.
    Done(Result<Reply>),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Result(crate::outcome::Outcome),
    Json(String),
    Text(String),
    Task {
        id: String,
    },
    Catalog(Catalog),
    Tool(Tool),
    /// A cosine for each tool; `None` asks for the comparison again, with its texts.
    Likeness(Option<Vec<f32>>),
    Nothing,
}

impl Event {
    /// Of work that mcall does itself.
    pub(crate) fn progress(message: &str, done: usize, total: usize) -> Self {
        Self::Progress(
            Object::new().value("progress", &done).value("total", &total).value("message", message).finish(),
        )
    }
}

impl Request {
    pub fn new(target: Target, action: Action, options: Options) -> Self {
        Self::Server { target, action, options }
    }

    /// Whether it is about a daemon that runs already, and so is no reason to start one.
    pub(crate) fn only_inspects(&self) -> bool {
        matches!(
            self,
            Self::Server { action: Action::Logs, .. } | Self::Answer { .. } | Self::Status | Self::Stop
        )
    }
}
