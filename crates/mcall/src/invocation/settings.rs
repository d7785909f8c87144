//! What the line and the environment ask for.

use std::ffi::OsString;

use mcall_core::arguments::{self, Argument};
use mcall_core::catalog::Schema;
use mcall_core::engine::Options;
use mcall_core::{Caller, Client, Error, Result};

use super::{Format, Invocation};
use crate::grammar::{self, Facts, Flag, Line, Verb, Word};
use crate::jq::Filter;

pub fn with_flags(mut caller: Caller, line: &Line) -> Caller {
    caller.config = line.flags.value(Flag::Config).map(OsString::from);
    caller.session = line.flags.value(Flag::Session).map(str::to_owned).or(caller.session);
    caller.read_only |= line.flags.has(Flag::ReadOnly);
    caller
}

impl Invocation {
    pub(super) fn prepare(&mut self, words: &[String]) -> Result<()> {
        if self.line.needs_servers.is_some() || self.line.needs_schema {
            // By the first reading, so that an error in the second has the right format.
            self.format = self.chosen_format().unwrap_or(Format::Text);
            self.settle(words)?;
        }
        let prepared = self.read_flags();
        // For a call that goes ahead, the engine makes this check at no cost.
        if prepared.is_err() || self.line.verb == Verb::Describe {
            self.check_taken_flags()?;
        }
        prepared
    }

    fn read_flags(&mut self) -> Result<()> {
        self.format = self.chosen_format()?;
        if let Some(error) = self.line.error.take() {
            return Err(error);
        }
        if self.line.flags.value(Flag::Config) == Some("") {
            return Err(
                Error::usage("invalid_flag", "-c is empty").suggest("name a config file, or leave -c out")
            );
        }
        // In the daemon such a path would mean one of the daemon's own descriptors.
        let is_descriptor = |path: &&str| {
            ["/dev/fd/", "/dev/stdin", "/proc/self/"].iter().any(|start| path.starts_with(start))
        };
        if let Some(path) = self.line.flags.value(Flag::Config).filter(is_descriptor) {
            return Err(Error::usage("file_error", format!("the config {path} is not a regular file"))
                .suggest("write it to a file, and name that"));
        }
        self.options = self.chosen_options()?;
        self.filter = self.line.flags.value(Flag::Jq).map(Filter::compile).transpose()?;
        Ok(())
    }

    /// Fails if a flag that mcall took from after the tool's name is also one of the tool's parameters.
    #[cold]
    fn check_taken_flags(&mut self) -> Result<()> {
        let taken = self.line.arguments.iter().filter_map(|word| match word {
            Word::Argument(taken @ Argument::Taken { .. }) => Some(taken.clone()),
            _ => None,
        });
        let taken: Vec<_> = taken.collect();
        if taken.is_empty() || !matches!(self.line.verb, Verb::Call | Verb::Describe) {
            return Ok(());
        }
        let (target, server, options) = (self.target(), self.server()?, self.options);
        // Its warnings come with the description, or do not bear on the error.
        let catalog = self.client.catalog(target, &server, false, options, &mut ())?;
        let Some(tool) = catalog.find(&self.line.words[0]) else { return Ok(()) };
        arguments::build(&taken, &Schema::of(tool), false).map(drop)
    }

    /// Reads the line again with what its words alone could not say.
    #[cold]
    fn settle(&mut self, words: &[String]) -> Result<()> {
        let config = self.line.needs_servers.is_some().then(|| self.config()).transpose()?;
        let is_server = |name: &str| config.as_ref().is_some_and(|config| config.contains(name));
        let facts = Facts { is_server: Some(&is_server), ..Facts::default() };
        self.reread(words, facts);
        if self.line.needs_schema
            && matches!(self.line.verb, Verb::Call | Verb::Describe)
            && self.line.target.is_some()
        {
            self.options = self.chosen_options().unwrap_or_default();
            let schema = self.live_schema()?;
            self.reread(
                words,
                Facts {
                    is_switch: Some(&|name| schema.is_switch(name)),
                    is_declared: Some(&|name| schema.declares(name)),
                    ..facts
                },
            );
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

    pub(super) fn named_format(&self) -> Option<&str> {
        let flags = &self.line.flags;
        match () {
            () if flags.has(Flag::Raw) => Some("raw"),
            () if flags.has(Flag::Json) => Some("json"),
            // `-o` asks for bytes, whatever the usual format is.
            () if flags.has(Flag::Output) => flags.value(Flag::Format),
            () => flags.value(Flag::Format).or_else(|| self.caller().environment.text("MCALL_FORMAT")),
        }
    }

    fn chosen_format(&self) -> Result<Format> {
        let named = self.named_format();
        let is = |name: &str| named.is_some_and(|named| named.eq_ignore_ascii_case(name));
        match named {
            _ if is("raw") => Ok(Format::Raw),
            Some(other) if !is("json") && !is("text") && !is("markdown") => {
                let message = format!("the format {other:?} is none of text, json and raw");
                Err(Error::usage("invalid_flag", message).suggest(match self.line.flags.has(Flag::Format) {
                    true => "give mcall's as -f json; if it is the tool's, write format=VALUE",
                    false => "unset MCALL_FORMAT",
                }))
            }
            _ if is("json") || self.line.flags.has(Flag::Jq) => Ok(Format::Json),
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
}
