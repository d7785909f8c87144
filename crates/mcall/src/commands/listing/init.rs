//! `init`: a file that tells an agent of every tool.

use mcall_core::catalog::{self, Schema, prose};
use mcall_core::json::Object;
use mcall_core::{Result, storage};

use super::describe::example_command;
use super::survey::{self, Listed};
use super::{sentence, tools, wants_json};
use crate::invocation::Invocation;

const FILE: &str = "mcp_tools.txt";
const HEADING: &str = "# MCP tools\n\n\
    Written by `mcall init`. `?` marks an optional parameter, and one without a type is a string.\n\
    Replace the values in an example. `mcall info SERVER TOOL` gives a tool's whole description.\n";

pub fn init(invocation: &mut Invocation) -> Result<()> {
    let listed = survey::chosen(invocation)?;
    let manual =
        listed.iter().fold(HEADING.to_owned(), |manual, listed| manual + &section(invocation, listed));
    let path = invocation.caller().directory.join(FILE);
    // This replaces a link instead of following it: a cloned project may hold one that points anywhere.
    storage::save_disposable(&path, manual.as_bytes())
        .map_err(|cause| storage::file_error("write", &path, &cause))?;
    let count: usize = listed.iter().map(|listed| listed.catalog.tools.len()).sum();
    if wants_json(invocation) {
        let report = Object::new().value("path", &path.to_string_lossy()).value("servers", &listed.len());
        return invocation.print_json(&report.value("tools", &count).finish());
    }
    invocation.out.line(&format!("wrote {FILE} (servers: {}, tools: {count})", listed.len()));
    Ok(())
}

fn section(invocation: &Invocation, Listed { server, catalog, .. }: &Listed) -> String {
    let instructions = tools::instructions(&catalog.instructions, false);
    let mut section = format!("\n## {}\n{instructions}", prose::label(&server.name));
    for tool in &catalog.tools {
        let schema = Schema::of(tool);
        section.extend([
            "\n",
            &prose::label(&tool.name),
            &sentence(&tool.summary),
            &catalog::parameter_lines(&schema),
        ]);
        section.extend(["  Example: ", &example_command(invocation, server, tool, &schema, true), "\n"]);
    }
    section
}
