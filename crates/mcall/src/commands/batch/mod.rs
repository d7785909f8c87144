//! `mcall batch`: a call for each line of standard input, and a line of output for each, in order.

mod order;
mod printer;
mod run;
mod window;

use mcall_core::config::Target;
use mcall_core::{Error, Result};

use self::order::Template;
use self::run::Limits;
use crate::grammar::Flag;
use crate::invocation::Invocation;
use crate::terminal::{prompt, report};

const MAX_JOBS: usize = 1024;

pub fn batch(invocation: &mut Invocation) -> Result<()> {
    let jobs = invocation.line.flags.number(Flag::Jobs)?.unwrap_or(1);
    if !(1..=MAX_JOBS).contains(&jobs) {
        let message = format!("-j is {jobs}, but must be from 1 to {MAX_JOBS}");
        return Err(Error::usage("invalid_flag", message).suggest("mcall batch -j 16"));
    }
    let server = match &invocation.line.target {
        None => None,
        Some(Target::Name(name)) => Some(name.clone()),
        Some(_) => {
            return Err(Error::usage("usage", "batch takes only the names of configured servers")
                .suggest("name the server first: mcall add -h"));
        }
    };
    let tool = invocation.line.words.first().cloned();
    // A misspelt name is one error, not one for each line.
    if tool.is_some() {
        invocation.live_schema()?;
    } else if server.is_some() {
        invocation.server()?;
    }
    if prompt::is_possible() {
        report::note("reading a JSON object per line from the terminal; Ctrl-D ends (see: mcall batch -h)");
    }
    let template = Template { server, tool, options: invocation.options };
    run::run(invocation, &template, Limits { jobs, fail_fast: invocation.line.flags.has(Flag::FailFast) })
}
