//! The three tools.

use std::borrow::Cow;
use std::fmt::Write;

use mcall_core::arguments::Argument;
use mcall_core::catalog::{self, Schema, Tool};
use mcall_core::client::search::{DEFAULT_LIMIT, Search};
use mcall_core::client::{Observer, Ticket};
use mcall_core::engine::{Action, Reply, Request};
use mcall_core::json::{self, Members};
use mcall_core::{Error, Result, text};

use super::{Gateway, nesting};
use crate::commands::listing::tools::{instructions, line};

/// What is left of a host's call once it has been read.
pub enum Work {
    Search {
        query: String,
    },
    Describe {
        server: String,
        tool: Option<String>,
    },
    /// A call that has been sent.
    Call(Ticket),
    /// The host's response to a question, if it brought one.
    Resume {
        question: super::Question,
        response: Option<String>,
    },
}

/// `None` for a tool that the gateway lacks.
pub fn begin(gateway: &Gateway, params: &Members<'_>) -> Result<Option<Work>> {
    let given = params.object("arguments");
    let required = |name: &str| {
        let missing = || Error::usage("missing_argument", format!("{name} is required, as a string"));
        given.string(name).map(String::from).ok_or_else(missing)
    };
    Ok(Some(match &*params.string("name").unwrap_or_default() {
        "search" => Work::Search { query: required("query")? },
        "describe" => Work::Describe {
            server: required("server")?,
            tool: given.string("tool").filter(|tool| !tool.is_empty()).map(String::from),
        },
        "call" => match params.string("requestState") {
            Some(state) => gateway.reopen(&state, params)?,
            None => {
                let (target, _) = gateway.resolve(&required("server")?)?;
                let action = Action::Call { tool: required("tool")?, arguments: vec![arguments(&given)?] };
                Work::Call(gateway.client.send(&Request::new(target, action, gateway.options))?)
            }
        },
        _ => return Ok(None),
    }))
}

fn arguments(given: &Members<'_>) -> Result<Argument> {
    // Passing over a misplaced argument would run the tool without it.
    if let Some((name, _)) =
        given.0.iter().find(|(name, _)| !matches!(&**name, "server" | "tool" | "arguments"))
    {
        let message = format!("call has no parameter {:?}, so nothing was sent", text::clip(name, 80));
        return Err(
            Error::usage("unknown_argument", message).suggest(r#"put the tool's own inside "arguments""#)
        );
    }
    let object = given.get("arguments").unwrap_or("{}");
    // Models often write the object as a string.
    Ok(Argument::Object(json::string(object).unwrap_or(Cow::Borrowed(object)).into_owned()))
}

pub fn search(gateway: &Gateway, query: &str, observer: &mut dyn Observer) -> Result<String> {
    let search = Search { query, target: None, limit: DEFAULT_LIMIT, refresh: false };
    let found = gateway.client.search_without(&search, Some(nesting::is_gateway), observer)?;
    let mut text: String = found.answer.hits.iter().map(|hit| line(&hit.server, &hit.tool)).collect();
    if text.is_empty() {
        let servers = gateway.servers()?.join(", ");
        text = format!("No tool fits. Try other words, or describe a server: {servers}\n");
    }
    text.extend(found.answer.doubt().map(|doubt| format!("Note: {doubt}\n")));
    for (server, error) in found.failures.iter().filter(|(_, error)| error.code != "server_disabled") {
        let _ = writeln!(text, "Not searched: {server} ({})", error.code);
    }
    Ok(text)
}

pub fn describe(
    gateway: &Gateway,
    name: &str,
    tool: Option<&str>,
    observer: &mut dyn Observer,
) -> Result<String> {
    let (target, server) = gateway.resolve(name)?;
    let catalog = gateway.client.catalog(&target, &server, false, gateway.options, observer)?;
    let describe = |tool: &Tool| catalog::describe(name, tool, &Schema::of(tool));
    let Some(wanted) = tool else {
        let lines: String = catalog.tools.iter().map(|tool| line("", tool)).collect();
        return Ok(instructions(&catalog.instructions, false)
            + if lines.is_empty() { "No tools.\n" } else { &lines });
    };
    if let Some(tool) = catalog.find(wanted) {
        return Ok(describe(tool));
    }
    // No refusal rests on the cache.
    let request = Request::new(target, Action::Tool { name: wanted.to_owned() }, gateway.options);
    let Reply::Tool(tool) = gateway.client.request(&request, observer)? else {
        unreachable!("the reply to a request for a tool")
    };
    Ok(describe(&tool))
}
