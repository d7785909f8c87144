//! One run of the command: its line, its client and its output, and the one place where an error becomes an exit code.

use std::ffi::OsString;
use std::io;

use mcall_core::catalog::Schema;
use mcall_core::client::Observer;
use mcall_core::config::{Config, Loader, Server, Target};
use mcall_core::engine::{Action, Event, Options, Reply, Request};
use mcall_core::json::{self, Members, Object};
use mcall_core::{Caller, Client, Error, Kind, Result, text};

use crate::commands;
use crate::grammar::{self, Facts, Flag, Line, VERBS, Verb};
use crate::jq::Filter;
use crate::terminal::progress::Progress;
use crate::terminal::{Output, interrupt, prompt, report};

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
            Some(Err(error)) => return invocation.fail(error),
            None => return invocation.fail(error),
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

fn fail(error: &Error, as_json: bool) -> u8 {
    // The reader has what it wanted, as with `| head`.
    if error.code == "output_closed" {
        return 0;
    }
    report::error(error, as_json);
    report::exit_code(error.kind)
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
        // First by the guess, so that an error in settling the line has the right format.
        self.format = self.chosen_format().unwrap_or(Format::Text);
        if self.line.needs_servers.is_some() || self.line.needs_schema {
            self.settle(words)?;
        }
        self.format = self.chosen_format()?;
        if let Some(error) = self.line.error.take() {
            return Err(error);
        }
        self.options = self.chosen_options()?;
        self.filter = self.line.flags.value(Flag::Jq).map(Filter::compile).transpose()?;
        let done = commands::run(self);
        let flushed = self.flush();
        done.and(flushed)
    }

    /// Reads the line again with what its words alone could not say.
    #[cold]
    fn settle(&mut self, words: &[String]) -> Result<()> {
        let config = self.line.needs_servers.is_some().then(|| self.config()).transpose()?;
        let is_server = |name: &str| config.as_ref().is_some_and(|config| config.contains(name));
        let facts = Facts { is_server: Some(&is_server), is_switch: None };
        self.reread(words, facts);
        if self.line.needs_schema
            && matches!(self.line.verb, Verb::Call | Verb::Describe)
            && self.line.target.is_some()
        {
            self.options = self.chosen_options().unwrap_or_default();
            let schema = self.live_schema()?;
            self.reread(words, Facts { is_switch: Some(&|name| schema.is_switch(name)), ..facts });
        }
        Ok(())
    }

    fn reread(&mut self, words: &[String], facts: Facts<'_>) {
        let before = std::mem::replace(&mut self.line, grammar::parse(words, facts));
        let differs = |flag: &Flag| before.flags.value(*flag) != self.line.flags.value(*flag);
        if [Flag::Config, Flag::Session, Flag::ReadOnly].iter().any(differs) {
            let caller = Caller { environment: self.caller().environment.clone(), ..Caller::current() };
            self.client = Client::new(with_flags(caller, &self.line));
        }
    }

    fn chosen_format(&self) -> Result<Format> {
        let flags = &self.line.flags;
        let named = match () {
            () if flags.has(Flag::Raw) => Some("raw"),
            () if flags.has(Flag::Json) => Some("json"),
            // `-o` asks for bytes, whatever the usual format is.
            () if flags.has(Flag::Output) => flags.value(Flag::Format),
            () => flags.value(Flag::Format).or_else(|| self.caller().environment.text("MCALL_FORMAT")),
        };
        let is = |name: &str| named.is_some_and(|named| named.eq_ignore_ascii_case(name));
        match named {
            _ if is("raw") => Ok(Format::Raw),
            Some(other) if !is("json") && !is("text") && !is("markdown") => Err(Error::usage(
                "invalid_flag",
                format!("the format {other:?} is none of text, json and raw"),
            )
            .suggest("give mcall's as -f json; if it is the tool's, write format=VALUE")),
            _ if is("json") || flags.has(Flag::Jq) => Ok(Format::Json),
            _ => Ok(Format::Text),
        }
    }

    fn chosen_options(&self) -> Result<Options> {
        let flags = &self.line.flags;
        Ok(Options {
            timeout: flags.duration(Flag::Timeout)?,
            retry: flags.has(Flag::Retry),
            no_validate: flags.has(Flag::NoValidate),
            dry_run: flags.has(Flag::DryRun),
            detach: flags.has(Flag::Detach),
            stream: flags.has(Flag::Stream),
            verbose: flags.has(Flag::Verbose)
                || self.caller().environment.switch("MCP_VERBOSE") == Some(true),
            survey: false,
        })
    }

    fn fail(&mut self, mut error: Error) -> u8 {
        if error.code == "unknown_server" && self.line.is_bare {
            error = self.with_near_verb(error);
        }
        if self.options.stream && error.code != "output_closed" {
            self.out.line(&tagged("error", &error.to_json()));
            // The error goes to stderr as well.
            let _ = self.out.flush();
        }
        fail(&error, self.format == Format::Json)
    }

    /// A first word that is no server may be a misspelt verb.
    fn with_near_verb(&self, error: Error) -> Error {
        let Some(Target::Name(word)) = &self.line.target else { return error };
        let near = text::near(
            word,
            VERBS.iter().map(|row| row.name).filter(|name| name.len().abs_diff(word.len()) < 3),
        );
        match near.first().filter(|_| error.find_detail("near").is_none()) {
            Some(verb) => error.suggest(text::command([verb, "-h"])),
            None => error,
        }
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
        let (out, filter, options) = (&mut self.out, self.filter.as_ref(), self.options);
        wait(
            &self.client,
            &mut Watcher { out, filter, options, progress: Progress::default(), has_reader: true },
        )
    }

    /// Prints one JSON value, through `--jq` if that is given.
    pub fn print_json(&mut self, json: &str) -> Result<()> {
        print_json(&mut self.out, self.filter.as_ref(), json)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.out.flush().map_err(|error| output_error("standard output", &error))
    }
}

fn with_flags(mut caller: Caller, line: &Line) -> Caller {
    caller.config = line.flags.value(Flag::Config).map(OsString::from);
    caller.session = line.flags.value(Flag::Session).map(str::to_owned).or(caller.session);
    caller.read_only |= line.flags.has(Flag::ReadOnly);
    caller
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

/// A line of `--stream`: an object's members after a `type`.
pub fn tagged(kind: &str, object: &str) -> String {
    let members = Members::of(object).0.into_iter().filter(|(name, _)| name != "type" && name != "_meta");
    members
        .fold(Object::new().value("type", kind), |line, (name, json)| line.raw(&name, &json::one_line(json)))
        .finish()
}

struct Watcher<'a> {
    out: &'a mut Output,
    filter: Option<&'a Filter>,
    options: Options,
    progress: Progress,
    has_reader: bool,
}

impl Observer for Watcher<'_> {
    #[cold]
    fn event(&mut self, event: Event) {
        match event {
            // A call is not cancelled because no one follows its progress.
            Event::Progress(params) if self.options.stream => {
                drop(self.out.line(&tagged("progress", &params)).flush())
            }
            Event::Log(params) if self.options.stream => drop(self.out.line(&tagged("log", &params)).flush()),
            Event::Progress(params) => {
                let params = Members::of(&params);
                let fraction =
                    params.number("progress").zip(params.number("total")).map(|(done, total)| done / total);
                self.progress.show(fraction, &params.string("message").unwrap_or_default());
            }
            Event::Log(params) => {
                let params = Members::of(&params);
                let data = params.string("data").unwrap_or(params.get("data").unwrap_or_default().into());
                self.progress.pause(|| {
                    report::note(&format!("{}: {data}", params.string("level").unwrap_or_default()))
                });
            }
            Event::Notification { method, params } => {
                let line =
                    Object::new().value("method", &method).raw("params", &json::one_line(&params)).finish();
                if let Err(error) = print_json(self.out, self.filter, &line) {
                    report::warning(&error.message);
                }
                self.has_reader = self.out.flush().is_ok();
            }
            Event::Warning(warning) => self.progress.pause(|| report::warning(&warning)),
            Event::Trace(line) => self.progress.pause(|| report::note(&line)),
            Event::Done(_) => {}
        }
    }

    fn is_interrupted(&mut self) -> bool {
        interrupt::catch();
        interrupt::happened() || !self.has_reader
    }
}
