//! The one place where an error becomes a message and an exit code.

use mcall_core::config::Target;
use mcall_core::{Error, text};

use super::watcher::tagged;
use super::{Format, Invocation};
use crate::grammar::VERBS;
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
}
