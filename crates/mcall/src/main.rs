//! The `mcall` command: words become requests, and events become text.

mod commands;
mod example;
mod grammar;
mod invocation;
mod jq;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;

use mcall_core::daemon;

fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let served = match &words[..] {
        [verb, ledger] if verb == daemon::DETACHED_VERB => daemon::run_detached(ledger.as_ref()),
        [verb] if verb == example::VERB => example::serve(),
        [verb, typed @ ..] if verb == commands::COMPLETE_VERB => commands::complete(typed),
        _ => return ExitCode::from(invocation::run(words)),
    };
    ExitCode::from(u8::from(served.is_err()))
}
