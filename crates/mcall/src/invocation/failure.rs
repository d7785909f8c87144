//! Where the error that ends a command becomes a message and an exit code.

use mcall_core::Error;

use super::watcher::tagged;
use super::{Format, Invocation};
use crate::grammar::Flag;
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
    pub(super) fn fail(&mut self, error: Error, words: &[String]) -> u8 {
        let error = self.advised(error, words);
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
}
