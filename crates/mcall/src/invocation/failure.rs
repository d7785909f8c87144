//! The one place where an error becomes a message and an exit code.

use mcall_core::config::Target;
use mcall_core::{Error, text};

use super::watcher::tagged;
use super::{Format, Invocation};
use crate::grammar::{Flag, VERBS, Verb};
use crate::terminal::report;

pub fn fail(error: &Error, as_json: bool) -> u8 {
    // The reader has what it wanted, as with `| head`.
    if error.code == "output_closed" {
        return 0;
    }
    report::error(error, as_json);
    report::exit_code(error.kind)
}

impl Invocation {
    pub(super) fn fail(&mut self, mut error: Error) -> u8 {
        if let Some(next_step) = self.better_next_step(&error) {
            error = error.suggest(next_step);
        }
        if let Some((config, next_step)) = self.line.flags.value(Flag::Config).zip(error.suggestion.as_mut())
        {
            *next_step = with_config(next_step, config);
        }
        if self.options.stream && error.code != "output_closed" {
            self.out.line(&tagged("error", &error.to_json()));
            // The error goes to stderr as well.
            let _ = self.out.flush();
        }
        // `--jq` alone shapes the data, not the errors.
        let only_filters = self.line.flags.has(Flag::Jq)
            && !self.named_format().is_some_and(|name| name.eq_ignore_ascii_case("json"));
        fail(&error, self.format == Format::Json && !only_filters)
    }

    /// What only the whole command line can tell.
    fn better_next_step(&self, error: &Error) -> Option<String> {
        let line = &self.line;
        let about_server = |verb: &str, rest: &[String]| {
            let words = self.server().ok()?.words;
            Some(text::command([verb].into_iter().chain(words.iter().chain(rest).map(String::as_str))))
        };
        match (&*error.code, line.verb, &line.target) {
            ("unknown_server", _, Some(Target::Name(word))) if error.find_detail("near").is_none() => {
                self.instead_of_server(word)
            }
            ("unnamed_argument", Verb::Call | Verb::Describe, Some(_)) => about_server("info", &line.words)
                .map(|command| format!("name each argument, and quote values with spaces: {command}")),
            ("invalid_flag" | "usage", Verb::Add, _)
                if !line.flags.has(Flag::Stdio) && line.words.len() > 1 && !line.words[1].contains("://") =>
            {
                Some("put --stdio before a command: mcall add NAME --stdio COMMAND [ARG...]".into())
            }
            (_, Verb::Call, Some(_)) if error.suggestion.is_none() => about_server("info", &line.words),
            (_, Verb::Read, Some(_)) if error.suggestion.is_none() => about_server("resources", &[]),
            (_, Verb::Prompt, Some(_)) if error.suggestion.is_none() => about_server("prompts", &[]),
            _ => None,
        }
    }

    /// A word that is no server may be a misspelt verb, a tool, or the rest of a query.
    fn instead_of_server(&self, word: &str) -> Option<String> {
        if let Some(query) = self.line.flags.value(Flag::Query).filter(|_| self.line.verb == Verb::Search) {
            return Some(text::command(["search", query, word]));
        }
        let verbs = VERBS.iter().map(|row| row.name).filter(|name| name.len().abs_diff(word.len()) < 3);
        let near_verb = text::near(word, verbs).first().map(|verb| text::command([verb, "-h"]));
        let is_tool_like =
            word.contains('_') || self.line.words.first().is_some_and(|next| next.contains('='));
        near_verb
            .or_else(|| is_tool_like.then(|| text::command(["grep", word])))
            .filter(|_| self.line.is_bare)
    }
}

/// A suggested command must work when it is pasted, so it reads the same config.
fn with_config(next_step: &str, config: &str) -> String {
    if next_step.contains(" -c ") {
        return next_step.to_owned();
    }
    let command = text::command(["-c", config]) + " ";
    match next_step.strip_prefix("mcall ") {
        Some(rest) => command + rest,
        None => next_step.replace(": mcall ", &format!(": {command}")),
    }
}
