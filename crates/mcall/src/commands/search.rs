//! `search` and `tools --query`: the tools that best fit a need.

use mcall_core::client::search::{DEFAULT_LIMIT, Hit, Search};
use mcall_core::config::Target;
use mcall_core::{Result, text};

use super::listing::survey;
use super::listing::tools::{Row, print_tools};
use crate::grammar::Flag;
use crate::invocation::{Format, Invocation};
use crate::terminal::report;

pub fn search(invocation: &mut Invocation) -> Result<()> {
    let line = &invocation.line;
    let (query, target) = (line.words.join(" "), line.target.clone());
    let search = Search {
        query: &query,
        target: target.as_ref(),
        limit: line.flags.number(Flag::Limit)?.unwrap_or(DEFAULT_LIMIT),
        refresh: line.flags.has(Flag::Refresh),
    };
    let found = invocation.watch(|client, watcher| client.search(&search, watcher))?;
    let failures = found.failures.into_iter().map(|(name, error)| (name, Err(invocation.pasteable(error))));
    survey::answered(failures.chain([(String::new(), Ok(()))]).collect())?;
    if found.answer.hits.is_empty() && search.limit > 0 && invocation.format == Format::Text {
        let need = text::clip(&query, 80);
        report::note(&format!(
            "no tool fits {need:?}; next: search with other words, or list them all: mcall"
        ));
    }
    if let Some(doubt) = found.answer.doubt().filter(|_| invocation.format == Format::Text) {
        report::note(&doubt);
    }
    let is_named = matches!(target, None | Some(Target::Name(_)));
    let rows = found.answer.hits.iter().map(|Hit { server, tool }| Row {
        server,
        prefix: if is_named { server } else { "" },
        tool,
    });
    print_tools(invocation, rows)
}
