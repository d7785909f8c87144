//! The `mcall` command: words become requests, and events become text.

#![cfg_attr(all(static_glibc, not(test)), no_main)]

#[cfg(target_os = "linux")]
mod allocator;
mod commands;
mod example;
mod grammar;
mod invocation;
mod jq;
#[cfg(all(static_glibc, not(test)))]
mod startup;
mod terminal;

use std::ffi::OsString;

use mcall_core::daemon;

#[cfg(any(not(static_glibc), test))]
fn main() -> std::process::ExitCode {
    run().into()
}

fn run() -> u8 {
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    let served = match &words[..] {
        [verb, ledger] if verb == daemon::DETACHED_VERB => daemon::run_detached(ledger.as_ref()),
        [verb] if verb == example::VERB => example::serve(),
        [verb, typed @ ..] if verb == commands::COMPLETE_VERB => commands::complete(typed),
        _ => return invocation::run(words),
    };
    served.is_err().into()
}
