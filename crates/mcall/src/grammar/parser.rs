//! Reads a command line from left to right.

use std::iter::Peekable;
use std::slice::Iter;

use mcall_core::arguments::Argument;
use mcall_core::config::Target;
use mcall_core::{Error, text};

use super::misuse::{self, flag_error, unknown_flag};
use super::table::{CALL, EVERYWHERE, WITH_SERVER};
use super::tool_words::{self, Word};
use super::{Flag, FlagRow, Line, Takes, Verb, VerbRow};

/// What the words alone cannot say. Most lines need none of it; one that does is read again once it is known.
#[derive(Clone, Copy, Default)]
pub struct Facts<'a> {
    pub is_server: Option<&'a dyn Fn(&str) -> bool>,
    /// Whether the tool's parameter of this name is a boolean.
    pub is_switch: Option<&'a dyn Fn(&str) -> bool>,
    /// Whether the tool has a parameter of this name; without it, every name is taken to be one.
    pub is_declared: Option<&'a dyn Fn(&str) -> bool>,
}

struct Parser<'a> {
    rest: Peekable<Iter<'a, String>>,
    facts: Facts<'a>,
    /// `None` until a verb is read, and for good in the bare form.
    row: Option<&'static VerbRow>,
    line: Line,
}

pub fn parse<'a>(words: &'a [String], facts: Facts<'a>) -> Line {
    let mut parser = Parser { rest: words.iter().peekable(), facts, row: None, line: Line::default() };
    let mut only_words = false;
    while let Some(word) = parser.rest.next() {
        if word == "--" && !only_words {
            only_words = true;
        } else if only_words || word == "-" || !word.starts_with('-') {
            parser.word(word);
        } else if parser.is_after_tool() {
            parser.flag_after_tool(word);
        } else {
            parser.own_flag(word);
        }
    }
    parser.finish()
}

impl Parser<'_> {
    fn fail(&mut self, error: Error) {
        self.line.error.get_or_insert(error);
    }

    fn is_after_tool(&self) -> bool {
        match self.row.map(|row| row.verb) {
            Some(Verb::Answer) => !self.line.words.is_empty(),
            None | Some(Verb::Call | Verb::Prompt) => {
                self.line.target.is_some() && !self.line.words.is_empty()
            }
            _ => false,
        }
    }

    fn word(&mut self, word: &str) {
        if self.is_after_tool() || (self.line.is_direct && !self.line.words.is_empty()) {
            match tool_words::classify(word) {
                Ok(argument) => self.line.arguments.push(argument),
                Err(error) => self.fail(error),
            }
            return;
        }
        if self.row.is_none() && (self.line.target.is_none() || self.line.is_direct) {
            self.row = VerbRow::named(word);
            if self.row.is_some() {
                return;
            }
            if word == "direct" {
                self.line.is_direct = true;
                return;
            }
        }
        let takes_server = self.row.is_none_or(|row| row.takes != Takes::NoServer);
        if takes_server && self.line.target.is_none() && (!self.line.is_direct || is_url(word)) {
            self.server(word);
        } else {
            self.line.words.push(word.to_owned());
        }
    }

    fn server(&mut self, word: &str) {
        if is_url(word) {
            self.line.target = Some(Target::Url { url: word.to_owned(), headers: Vec::new() });
            return;
        }
        let takes_tool = self.row.is_none_or(|row| {
            matches!(row.verb, Verb::Call | Verb::Describe | Verb::Schema | Verb::Prompt | Verb::Batch)
        });
        let mut slashes = word.rmatch_indices('/').map(|(at, _)| at).filter(|_| takes_tool).peekable();
        let last = slashes.peek().copied();
        let split = match self.facts.is_server {
            Some(is_server) if is_server(word) => None,
            Some(is_server) => slashes.find(|at| is_server(&word[..*at])).or(last.filter(|at| *at > 1)),
            None => last.inspect(|_| self.line.needs_servers = Some(word.to_owned())),
        };
        self.line.target = Some(Target::Name(word[..split.unwrap_or(word.len())].to_owned()));
        self.line.words.extend(split.map(|at| word[at + 1..].to_owned()).filter(|tool| !tool.is_empty()));
    }

    fn own_flag(&mut self, word: &str) {
        let (spelling, attached) = split_flag(word);
        let Some(row) = FlagRow::spelt(spelling) else { return self.fail(unknown_flag(spelling, self.row)) };
        let value = match (attached, row.value) {
            (None, "") => Some(""),
            (Some(_), "") => return self.fail(flag_error(format!("{spelling} takes no value"), self.row)),
            (attached, _) => attached.or_else(|| self.rest.next().map(String::as_str)),
        };
        let Some(value) = value else {
            return self
                .fail(flag_error(format!("{spelling} needs a value: {spelling} {}", row.value), self.row));
        };
        match (row.flag, self.row.map(|row| row.verb)) {
            (Flag::Stdio, Some(Verb::Add)) => self.line.words.extend(self.rest.by_ref().cloned()),
            (Flag::Stdio | Flag::Url, _) if self.line.target.is_some() => {
                self.fail(flag_error(
                    format!("{spelling} stands in for SERVER, but a server is named too"),
                    self.row,
                ));
            }
            (Flag::Stdio, _) => self.line.target = Some(Target::Command(value.to_owned())),
            (Flag::Url, _) => {
                self.line.target = Some(Target::Url { url: value.to_owned(), headers: Vec::new() })
            }
            (Flag::Args, _) if value == "-" => self.line.arguments.push(Word::Input),
            (Flag::Args, _) if self.is_after_tool() => {
                let argument =
                    Argument::ObjectFlag { flag: spelling[2..].to_owned(), text: value.to_owned() };
                self.line.arguments.push(Word::Argument(argument));
            }
            (Flag::Args, _) => self.line.arguments.push(Word::Argument(Argument::Object(value.to_owned()))),
            _ => {}
        }
        self.line.flags.0.push((row.flag, value.to_owned()));
    }

    fn flag_after_tool(&mut self, word: &str) {
        let Some(long) = word.strip_prefix("--") else { return self.own_flag(word) };
        let (name, attached) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
        let row = FlagRow::spelt(&word[..name.len() + 2]);
        if let Some(row) = row.filter(|row| self.bears_on_call(row.flag)) {
            if !matches!(row.flag, Flag::Args | Flag::Help) {
                self.line.arguments.push(Word::Argument(Argument::Taken { flag: name.to_owned() }));
            }
            return self.own_flag(word);
        }
        let value = match attached {
            Some(value) => Some(value),
            None if self.next_is_value_of(name) => self.rest.next().map(String::as_str),
            None => None,
        };
        // `SERVER TOOL --full` must not run a tool that accepts any name.
        self.line.needs_schema |=
            row.is_some_and(|row| row.value.is_empty() || value.is_none()) && self.row.is_none();
        let name = name.to_owned();
        self.line.arguments.push(Word::Argument(match (value, name.strip_suffix(':')) {
            (Some(json), Some(name)) => Argument::Json { name: name.to_owned(), json: json.to_owned() },
            (Some(value), None) => Argument::Text { name, value: value.to_owned() },
            (None, _) => Argument::Switch { name },
        }));
    }

    fn next_is_value_of(&mut self, name: &str) -> bool {
        let Some(next) = self.rest.peek() else { return false };
        if !tool_words::could_stand_alone(next) {
            return true;
        }
        let next = next.as_str();
        let is_no_flag = !next.starts_with('-') || next.parse::<f64>().is_ok();
        let is_value = match (self.row.map(|row| row.verb), self.facts.is_switch) {
            (Some(Verb::Prompt), _) => true,
            (_, Some(is_switch)) => {
                !is_switch(name)
                    && (is_no_flag || self.facts.is_declared.is_none_or(|is_declared| is_declared(name)))
            }
            (_, None) => {
                self.line.needs_schema = true;
                is_no_flag
            }
        };
        // As in `--path $EMPTY --dry-run`: whoever wrote one of these does not expect the tool to run.
        if is_value && matches!(next, "--dry-run" | "--read-only" | "--help" | "-h") {
            let error = Error::usage("invalid_argument", format!("--{name} has no value before {next}"));
            self.fail(error.suggest(format!(
                "give it one; for that very text, write {}",
                text::shell_word(&format!("{name}={next}"))
            )));
        }
        is_value
    }

    fn bears_on_call(&self, flag: Flag) -> bool {
        let own = self.row.map_or(CALL, |row| row.flags);
        !matches!(flag, Flag::Stdio | Flag::Url)
            && [own, EVERYWHERE, WITH_SERVER].iter().any(|flags| flags.contains(&flag))
    }

    fn finish(mut self) -> Line {
        self.line.is_bare = self.row.is_none();
        self.line.verb = self.operation();
        if let Some(Target::Url { headers, .. }) = &mut self.line.target {
            match self.line.flags.headers() {
                Ok(given) => *headers = given,
                Err(error) => self.fail(error),
            }
        }
        if let Some(error) = misuse::of_line(&self.line, self.row) {
            self.fail(error);
        }
        self.line
    }

    /// The one operation that this spelling means.
    fn operation(&mut self) -> Verb {
        let line = &mut self.line;
        let has_arguments = line.arguments.iter().any(|word| match word {
            Word::Argument(Argument::Taken { .. }) => false,
            Word::Argument(Argument::Switch { name }) if FlagRow::spelt(&format!("--{name}")).is_some() => {
                self.facts.is_switch.is_none_or(|is_switch| is_switch(name))
            }
            _ => true,
        });
        let verb = match self.row.map(|row| row.verb) {
            Some(verb) => verb,
            None if !line.words.is_empty() && has_arguments => Verb::Call,
            None if !line.words.is_empty() => Verb::Describe,
            None if line.flags.has(Flag::Resources) => Verb::Resources,
            None if line.flags.has(Flag::Prompts) => Verb::Prompts,
            None if line.flags.has(Flag::Read) => {
                line.words.extend(line.flags.value(Flag::Read).map(str::to_owned));
                Verb::Read
            }
            None if line.flags.has(Flag::Query) => Verb::Tools,
            None => Verb::Overview,
        };
        match verb {
            Verb::Overview if line.target.is_some() => Verb::Tools,
            Verb::Describe if line.words.is_empty() && line.target.is_some() => Verb::Tools,
            Verb::Tools if line.flags.has(Flag::Query) && line.words.is_empty() => {
                line.words.extend(line.flags.value(Flag::Query).map(str::to_owned));
                Verb::Search
            }
            Verb::Search => {
                line.target = line.flags.value(Flag::Server).map(|name| match is_url(name) {
                    true => Target::Url { url: name.to_owned(), headers: Vec::new() },
                    false => Target::Name(name.to_owned()),
                });
                verb
            }
            verb => verb,
        }
    }
}

fn is_url(word: &str) -> bool {
    ["http://", "https://"]
        .iter()
        .any(|scheme| word.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme)))
}

/// `--name=value`, `-fvalue` and `-f=value` carry their value.
fn split_flag(word: &str) -> (&str, Option<&str>) {
    if word.starts_with("--") {
        return word.split_once('=').map_or((word, None), |(spelling, value)| (spelling, Some(value)));
    }
    match word.split_at_checked(2) {
        Some((short, value))
            if !value.is_empty() && FlagRow::spelt(short).is_some_and(|row| !row.value.is_empty()) =>
        {
            (short, Some(value.strip_prefix('=').unwrap_or(value)))
        }
        _ => (word, None),
    }
}
