//! What may come next on a line. The real grammar says what kind of word that is: it reads the line with a
//! probe in the word's place, and we look where the probe went.

use mcall_core::arguments::Argument;
use mcall_core::catalog::{Catalog, Schema, cache};
use mcall_core::config::{Config, Loader, Server, Target};
use mcall_core::engine::Listing;
use mcall_core::{Caller, json};

use super::memory;
use crate::grammar::{self, FLAGS, Facts, Flag, Line, VERBS, Verb, Word};
use crate::invocation::with_flags;
use crate::terminal::visible;

/// No shell can pass it, and after a tool it reads as an argument of its own.
const PROBE: &str = "\0=";

pub struct Candidate {
    pub word: String,
    pub about: String,
}

struct Completion<'a> {
    line: Line,
    partial: &'a str,
    caller: Caller,
    config: Config,
    found: Vec<Candidate>,
}

pub fn find(before: &[String], partial: &str) -> Vec<Candidate> {
    let words = [before, &[PROBE.to_owned()]].concat();
    let caller = with_flags(Caller::current(), &grammar::parse(before, Facts::default()));
    let config = Loader::default().load(&caller).unwrap_or_default();
    let line =
        grammar::parse(&words, Facts { is_server: Some(&|name| config.contains(name)), ..Facts::default() });
    let mut completion = Completion { line, partial, caller, config, found: Vec::new() };
    completion.collect();
    completion.found
}

impl Completion<'_> {
    fn collect(&mut self) {
        let is_probe = |word: &String| word == PROBE;
        let takes_arguments = self.line.arguments.last().and_then(|word| match word {
            Word::Argument(Argument::Text { name, value }) if value == PROBE => Some(Some(name.clone())),
            Word::Argument(Argument::Text { name, .. }) if name == "\0" => Some(None),
            _ => None,
        });
        if let Some(row) = FLAGS.iter().find(|row| self.line.flags.value(row.flag) == Some(PROBE)) {
            self.values_of_flag(row.flag);
        } else if let Some(after_flag) = takes_arguments {
            self.arguments(after_flag.as_deref());
        } else if self.partial.starts_with('-') {
            self.flags();
        } else if matches!(&self.line.target, Some(Target::Name(name)) if is_probe(name)) {
            if self.line.is_bare {
                VERBS.iter().for_each(|row| self.offer(row.name, row.about));
            }
            self.servers();
            self.qualified_tools();
        } else if self.line.words.last().is_some_and(is_probe) {
            self.word_of_verb();
        }
    }

    /// A word with a control character in it is left out, since no shell would show or insert it as text.
    fn offer(&mut self, word: &str, about: &str) {
        let is_text = || !word.is_empty() && !word.contains(char::is_control) && visible(word) == word;
        if word.starts_with(self.partial) && is_text() {
            let about = visible(about).replace(char::is_control, " ");
            self.found.push(Candidate { word: word.to_owned(), about });
        }
    }

    fn offer_each(&mut self, words: &str) {
        words.split(' ').for_each(|word| self.offer(word, ""));
    }

    fn flags(&mut self) {
        let bare: &[Flag] =
            if self.line.is_bare { &[Flag::Resources, Flag::Prompts, Flag::Read] } else { &[] };
        let verb =
            if self.line.is_bare && self.line.verb == Verb::Describe { Verb::Tools } else { self.line.verb };
        for flag in verb.row().all_flags().chain(bare.iter().copied().filter(|_| verb != Verb::Call)) {
            self.offer(flag.name(), flag.row().about);
        }
    }

    fn values_of_flag(&mut self, flag: Flag) {
        match flag {
            Flag::Format => self.offer_each("text json raw"),
            Flag::Server => self.servers(),
            Flag::Read | Flag::Resource => self.remembered(&[Listing::Resources, Listing::Templates]),
            _ => {}
        }
    }

    fn word_of_verb(&mut self) {
        match (self.line.verb, self.line.words.len()) {
            (Verb::Describe | Verb::Schema | Verb::Call | Verb::Batch, 1) => self.tools("", self.catalog()),
            (Verb::Read, 1) => self.remembered(&[Listing::Resources, Listing::Templates]),
            (Verb::Prompt, 1) => self.remembered(&[Listing::Prompts]),
            (Verb::Remove | Verb::Enable | Verb::Disable, 1) | (Verb::Trust, _) => self.servers(),
            (Verb::Daemon, 1) => self.offer_each("status stop"),
            (Verb::Completions, 1) => self.offer_each("bash zsh fish"),
            (Verb::Help, 1) => VERBS.iter().for_each(|row| self.offer(row.name, row.about)),
            _ => {}
        }
    }

    fn servers(&mut self) {
        // These verbs are for entries that cannot be used, too.
        let wants_all = matches!(self.line.verb, Verb::Remove | Verb::Enable | Verb::Trust);
        let entries = self.config.visible().filter(|entry| wants_all || entry.enabled && entry.trusted);
        let names: Vec<_> = entries.map(|entry| entry.name.clone()).collect();
        names.iter().for_each(|name| self.offer(name, "server"));
        if self.config.entries.is_empty() {
            self.offer("example", "server");
        }
    }

    /// `SERVER/TOOL`.
    fn qualified_tools(&mut self) {
        let Some((name, _)) = self.partial.rsplit_once('/') else { return };
        self.line.target = Some(Target::Name(name.to_owned()));
        self.tools(&format!("{name}/"), self.catalog());
    }

    fn tools(&mut self, prefix: &str, catalog: Catalog) {
        catalog.tools.iter().for_each(|tool| self.offer(&format!("{prefix}{}", tool.name), &tool.summary));
    }

    /// `after_flag` names the parameter in `--name ` just before.
    fn arguments(&mut self, after_flag: Option<&str>) {
        let catalog = if self.line.verb == Verb::Call { self.catalog() } else { Catalog::default() };
        let tool = self.line.words.first().and_then(|name| catalog.find(name));
        let schema = tool.map_or_else(|| Schema::from_json("{}"), Schema::of);
        if let Some(name) = after_flag.filter(|name| !schema.is_switch(name)) {
            return self.choices(&schema, name, "");
        }
        let dashes = if self.partial.starts_with('-') { "--" } else { "" };
        let typed = self.partial.trim_start_matches('-');
        if let Some((name, _)) = typed.split_once('=') {
            return self.choices(&schema, name, &format!("{dashes}{name}="));
        }
        let parent = typed.rsplit_once('.').map(|(parent, _)| parent);
        let members = parent
            .into_iter()
            .flat_map(|parent| schema.names(parent).into_iter().map(move |name| format!("{parent}.{name}")));
        for name in schema.names("").into_iter().chain(members) {
            // A flag of that name would be mcall's as well.
            let is_flag = !dashes.is_empty() && grammar::FlagRow::spelt(&format!("--{name}")).is_none();
            self.offer(&if is_flag { format!("--{name}") } else { format!("{name}=") }, "");
        }
        if !dashes.is_empty() {
            self.flags();
        }
    }

    fn choices(&mut self, schema: &Schema, name: &str, prefix: &str) {
        for choice in schema.choices(name) {
            self.offer(&format!("{prefix}{}", json::string(&choice).unwrap_or(choice.as_str().into())), "");
        }
    }

    fn remembered(&mut self, listings: &[Listing]) {
        let Some(server) = self.server() else { return };
        for listing in listings {
            memory::recall(&self.caller, &server, *listing).iter().for_each(|name| self.offer(name, ""));
        }
    }

    fn server(&self) -> Option<Server> {
        Loader::default().resolve(self.line.target.as_ref()?, &self.caller).ok()
    }

    fn catalog(&self) -> Catalog {
        let cached = |server: Server| Some(cache::load(&self.caller, &server)?.permitted(&server.policy));
        self.server().and_then(cached).unwrap_or_default()
    }
}
