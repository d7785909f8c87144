//! The next steps that only the whole command line can tell.

use std::path::Path;

use mcall_core::config::Target;
use mcall_core::{Error, Kind, catalog, text};

use super::Invocation;
use crate::grammar::{Flag, VERBS, Verb, VerbRow};

/// What other programs call our verbs, each with the words that mcall takes.
const BORROWED: &str = "describe=info show=info run=call exec=call invoke=call ls=list find=search rm=remove \
    delete=remove login=auth config=config-path version=--version status=daemon,status stop=daemon,stop";

impl Invocation {
    /// The error as the user should see it. `words` are the command's.
    #[cold]
    pub(super) fn advised(&self, error: Error, words: &[String]) -> Error {
        let error = if error.code == "unnamed_argument" { self.about_unnamed(error) } else { error };
        self.pasteable(match self.better_next_step(&error, words) {
            Some(next_step) => error.suggest(next_step),
            None => error,
        })
    }

    /// A suggested command must work when it is pasted, so it reads the same config.
    pub fn pasteable(&self, mut error: Error) -> Error {
        let config = self.line.flags.value(Flag::Config).filter(|path| !path.is_empty());
        if let Some((config, next_step)) = config.zip(error.suggestion.as_mut())
            && !next_step.contains(" -c ")
        {
            let command = text::command(["-c", config]) + " ";
            *next_step = match next_step.strip_prefix("mcall ") {
                Some(rest) => command + rest,
                None => next_step.replace(": mcall ", &format!(": {command}")),
            };
        }
        error
    }

    /// A word out of place often means that the one before it is no server or no tool.
    fn about_unnamed(&self, error: Error) -> Error {
        let (Some(target @ Target::Name(_)), Verb::Call | Verb::Describe, [name]) =
            (&self.line.target, self.line.verb, &self.line.words[..])
        else {
            return error;
        };
        let signature = self.server().and_then(|server| {
            let catalog = self.client.catalog(target, &server, false, self.options, &mut ())?;
            let tool = catalog.find(name).ok_or_else(|| catalog::unknown_tool(&server, name, &catalog))?;
            Ok(tool.signature(&server.name))
        });
        match signature {
            Ok(signature) => error.detail("signature", signature),
            Err(earlier) if earlier.kind == Kind::Usage => earlier,
            Err(_) => error,
        }
    }

    fn better_next_step(&self, error: &Error, words: &[String]) -> Option<String> {
        let line = &self.line;
        let about_server = |verb: &str, rest: &[String]| {
            let words = self.server().ok()?.words;
            Some(text::command([verb].into_iter().chain(words.iter().chain(rest).map(String::as_str))))
        };
        let describe = || about_server("info", &line.words);
        let is_after_tool = matches!(line.verb, Verb::Call | Verb::Describe) && !line.words.is_empty();
        match (&*error.code, line.verb, &line.target) {
            ("unknown_server", _, Some(Target::Name(word))) if error.find_detail("near").is_none() => {
                self.instead_of_server(word, words)
            }
            ("unknown_tool", _, Some(_)) if is_after_tool && error.find_detail("near").is_none() => {
                let verb = VerbRow::named(&line.words[0])?;
                Some(format!("a verb comes first: {}", verb.synopsis()))
            }
            ("unnamed_argument", _, Some(Target::Command(_))) => Some(
                "name each argument, and quote the whole command: mcall --stdio 'COMMAND ARG' TOOL NAME=VALUE"
                    .into(),
            ),
            ("unnamed_argument", _, Some(_)) if is_after_tool => {
                Some(format!("name each argument, and quote values with spaces: {}", describe()?))
            }
            ("invalid_flag", _, Some(_)) if is_after_tool && error.message.starts_with("unknown flag") => {
                Some(format!("give the tool's arguments as NAME=VALUE: {} -h", describe()?))
            }
            ("unknown_argument", Verb::Call, _) => own_flag_meant(error, words).or_else(describe),
            ("invalid_flag" | "usage" | "invalid_url", Verb::Add, _) if !line.flags.has(Flag::Stdio) => {
                (line.words.len() > 1 && !line.words.iter().any(|word| word.contains("://")))
                    .then(|| "give a whole URL, or put --stdio before a command: mcall add -h".into())
            }
            _ if error.suggestion.is_some() || line.target.is_none() => None,
            (_, Verb::Call, _) => describe(),
            (_, Verb::Read, _) => about_server("resources", &[]),
            (_, Verb::Prompt, _) => about_server("prompts", &[]),
            (_, Verb::Listen | Verb::Task, _) => {
                Some(format!("the server may not offer this; see its tools: {}", about_server("tools", &[])?))
            }
            _ => None,
        }
    }

    /// A word that is no server may be a verb, a tool, a file, or the rest of a query.
    fn instead_of_server(&self, word: &str, words: &[String]) -> Option<String> {
        let line = &self.line;
        if let Some(query) = line.flags.value(Flag::Query).filter(|_| line.verb == Verb::Search) {
            return Some(text::command(["search", query, word]));
        }
        if let Some(file) = words.iter().find(|word| line.verb == Verb::Batch && Path::new(word).is_file()) {
            return Some(format!("mcall batch < {}", text::shell_word(file)));
        }
        let borrowed = BORROWED.split(' ').find_map(|pair| pair.strip_prefix(word)?.strip_prefix('='));
        let verb = borrowed.map(|ours| match VerbRow::named(ours) {
            Some(row) => row.synopsis(),
            None => text::command(ours.split(',')),
        });
        let names = VERBS.iter().map(|row| row.name).filter(|name| name.len().abs_diff(word.len()) < 3);
        let verb = verb.or_else(|| text::near(word, names).first().map(|verb| text::command([verb, "-h"])));
        let is_tool_like = word.contains('_') || line.words.first().is_some_and(|next| next.contains('='));
        verb.filter(|_| line.is_bare).or_else(|| is_tool_like.then(|| text::command(["grep", word])))
    }
}

/// For a slip such as `--dryrun`, which went to the tool.
fn own_flag_meant(error: &Error, words: &[String]) -> Option<String> {
    let is_refused = |word: &String| {
        word.strip_prefix("--").is_some_and(|name| error.message == format!("unknown argument {name:?}"))
    };
    let at = words.iter().position(is_refused)?;
    let flag = match words.get(at + 1) {
        Some(value) if value.starts_with('{') => Flag::Args.name(),
        _ => text::near(&words[at], Verb::Call.row().all_flags().map(Flag::name)).first()?,
    };
    Some(format!("if you meant mcall's own flag, write {flag}"))
}
