//! One run of the command: its line, its client and its output.

mod advice;
mod failure;
mod settings;
mod watcher;

use std::ffi::OsString;
use std::io;

use failure::fail;
use mcall_core::catalog::Schema;
use mcall_core::client::Observer;
use mcall_core::config::{Config, Loader, Server, Target};
use mcall_core::engine::{Action, Options, Reply, Request};
use mcall_core::{Caller, Client, Error, Kind, Result, json};
pub use settings::with_flags;
use watcher::Watcher;

use crate::commands;
use crate::grammar::{self, Facts, Line};
use crate::jq::Filter;
use crate::terminal::{Output, prompt};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Raw,
}

pub struct Invocation {
    pub line: Line,
    /// Connects with its first request.
    pub client: Client,
    pub out: Output,
    /// `--jq` makes it `Json`, unless it is `Raw`.
    pub format: Format,
    pub filter: Option<Filter>,
    pub options: Options,
    /// For a command that has said all there is to say, and still failed.
    pub exit_code: u8,
}

pub fn run(words: Vec<OsString>) -> u8 {
    let words = match words.into_iter().map(OsString::into_string).collect::<Result<Vec<_>, _>>() {
        Ok(words) => words,
        Err(word) => {
            let error = Error::usage("not_text", format!("the argument {word:?} is not UTF-8 text"));
            return fail(&error.suggest("convert it with iconv, or pass binary data through base64"), false);
        }
    };
    let mut inputs = Vec::new();
    loop {
        let mut invocation = Invocation::new(&words, &inputs);
        let error = match invocation.run(&words) {
            Ok(()) => return invocation.exit_code,
            Err(error) => error,
        };
        match input_for(&error) {
            Some(Ok(input)) => inputs.push(input),
            Some(Err(error)) => return invocation.fail(error, &words),
            None => return invocation.fail(error, &words),
        }
    }
}

/// Asks for a `${input:id}`. Nothing was sent, so the command can then start over.
fn input_for(error: &Error) -> Option<Result<(String, String)>> {
    let variable = json::string(error.find_detail("variable")?)
        .filter(|_| error.code == "input_needed" && prompt::is_possible())?;
    Some(
        prompt::config_input(error).and_then(|value| {
            if value.is_empty() { Err(error.clone()) } else { Ok((variable.into(), value)) }
        }),
    )
}

impl Invocation {
    fn new(words: &[String], inputs: &[(String, String)]) -> Self {
        let line = grammar::parse(words, Facts::default());
        let mut caller = Caller::current();
        inputs.iter().for_each(|(variable, value)| caller.environment.set(variable, value));
        let client = Client::new(with_flags(caller, &line));
        Self {
            line,
            client,
            out: Output::stdout(),
            format: Format::Text,
            filter: None,
            options: Options::default(),
            exit_code: 0,
        }
    }

    fn run(&mut self, words: &[String]) -> Result<()> {
        self.prepare(words)?;
        let done = commands::run(self);
        let flushed = self.flush();
        done.and(flushed)
    }

    pub fn caller(&self) -> &Caller {
        self.client.caller()
    }

    /// For a verb that requires a server.
    pub fn target(&self) -> &Target {
        self.line.target.as_ref().expect("the grammar requires a server")
    }

    pub fn config(&self) -> Result<Config> {
        Loader::default().load(self.caller())
    }

    /// The line's server, resolved in this process. The engine resolves its own.
    pub fn server(&self) -> Result<Server> {
        Loader::default().resolve(self.target(), self.caller())
    }

    /// The schema of the line's tool, from the instance that would run it.
    pub fn live_schema(&mut self) -> Result<Schema> {
        let Reply::Tool(tool) = self.perform(Action::Tool { name: self.line.words[0].clone() })? else {
            unreachable!("the reply to a request for a tool")
        };
        Ok(Schema::of(&tool))
    }

    /// Asks the line's server.
    pub fn perform(&mut self, action: Action) -> Result<Reply> {
        self.request(&Request::new(self.target().clone(), action, self.options))
    }

    pub fn request(&mut self, request: &Request) -> Result<Reply> {
        self.watch(|client, watcher| client.request(request, watcher))
    }

    /// Runs something that waits for the engine, showing its events and letting Ctrl-C cancel it.
    pub fn watch<T>(&mut self, wait: impl FnOnce(&Client, &mut dyn Observer) -> T) -> T {
        wait(&self.client, &mut Watcher::new(&mut self.out, self.filter.as_ref(), self.options))
    }

    /// Prints one JSON value, through `--jq` if that is given.
    pub fn print_json(&mut self, json: &str) -> Result<()> {
        print_json(&mut self.out, self.filter.as_ref(), json)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.out.flush().map_err(|error| output_error("standard output", &error))
    }
}

fn print_json(out: &mut Output, filter: Option<&Filter>, json: &str) -> Result<()> {
    match filter {
        Some(filter) => out.text(&filter.apply(json)?),
        None => out.line(json),
    };
    Ok(())
}

pub fn output_error(place: &str, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Error::new(Kind::Output, "output_closed", format!("{place} was closed")),
        io::ErrorKind::Interrupted => Error::interrupted(),
        _ => Error::new(Kind::Output, "write_failed", format!("cannot write to {place}: {error}")),
    }
}
