//! One tool: its description with an example, or its definition.

use mcall_core::catalog::{self, Schema, Tool, example};
use mcall_core::config::Server;
use mcall_core::{Result, json, text};

use super::survey::{self, Listed};
use super::{json_row, wants_json};
use crate::grammar::{Flag, VerbRow};
use crate::invocation::Invocation;
use crate::terminal::{Style, report};

pub fn describe(invocation: &mut Invocation) -> Result<()> {
    let (Listed { server, prefix, .. }, tool) = find(invocation)?;
    let schema = Schema::of(&tool);
    let example = example_command(invocation, &server, &tool, &schema, false);
    // A filter on a tool that needs no arguments was most likely meant for its result.
    if invocation.line.is_bare && invocation.line.flags.has(Flag::Jq) && example_arguments(&schema).is_empty()
    {
        report::warning(&format!(
            "--jq filtered the tool's definition, and nothing ran; to run it: {example}"
        ));
    }
    if wants_json(invocation) {
        let row = json_row(&server.name, &tool.definition, true);
        return invocation.print_json(&row.value("example", &example).finish());
    }
    let description = catalog::describe(&prefix, &tool, &schema);
    let (heading, rest) = description.split_at(description.find('\n').unwrap_or(0));
    invocation
        .out
        .styled(Style::Name, heading)
        .text(rest)
        .text("Example: ")
        .styled(Style::Good, &example)
        .text("\n");
    Ok(())
}

pub fn schema(invocation: &mut Invocation) -> Result<()> {
    let (_, tool) = find(invocation)?;
    invocation.print_json(&json::one_line(&tool.definition))
}

/// A command that calls the tool. It has the verb where it needs it, and wherever `with_verb` asks.
pub fn example_command(
    invocation: &Invocation,
    server: &Server,
    tool: &Tool,
    schema: &Schema,
    with_verb: bool,
) -> String {
    let arguments = example_arguments(schema);
    let is_like_a_verb =
        server.words.first().is_some_and(|name| VerbRow::named(name).is_some() || name == "direct");
    let verb = (with_verb || arguments.is_empty() || is_like_a_verb).then_some("call");
    text::command(
        invocation
            .line
            .flags
            .value(Flag::Config)
            .into_iter()
            .flat_map(|file| ["-c", file])
            .chain(verb)
            .chain(catalog::tool_words(server, &tool.name))
            .chain(arguments.iter().map(String::as_str)),
    )
}

fn example_arguments(schema: &Schema) -> Vec<String> {
    if schema.has_parameters() { example::words(schema) } else { Vec::new() }
}

/// The line's tool. One that the cache lacks may be new, so the server is asked before it is refused.
fn find(invocation: &mut Invocation) -> Result<(Listed, Tool)> {
    let (name, refresh) = (invocation.line.words[0].clone(), invocation.line.flags.has(Flag::Refresh));
    let mut listed = survey::one(invocation, refresh)?;
    if listed.catalog.find(&name).is_none() && !refresh {
        listed = survey::one(invocation, true)?;
    }
    match listed.catalog.find(&name).cloned() {
        Some(tool) => Ok((listed, tool)),
        None => Err(catalog::unknown_tool(&listed.server, &name, &listed.catalog)),
    }
}
