//! `tools` and `grep`: a signature and first sentence per tool.

use mcall_core::catalog::{Tool, prose};
use mcall_core::config::Policy;
use mcall_core::{Result, json, text};

use super::survey::{self, Listed};
use super::{json_row, paragraph, sentence, wants_definitions, wants_json};
use crate::grammar::Flag;
use crate::invocation::Invocation;
use crate::terminal::{Style, report};

const INSTRUCTIONS_LIMIT: usize = 300;

/// A tool to print.
pub struct Row<'a> {
    pub server: &'a str,
    /// What the signature starts with: the server's name, or nothing.
    pub prefix: &'a str,
    pub tool: &'a Tool,
}

pub fn tools(invocation: &mut Invocation) -> Result<()> {
    let listed = survey::chosen(invocation)?;
    if let ([only], Some(_), false) = (listed.as_slice(), &invocation.line.target, wants_json(invocation)) {
        let is_whole = invocation.line.flags.has(Flag::Descriptions);
        invocation.out.styled(Style::Faint, &instructions(&only.catalog.instructions, is_whole));
        if only.catalog.tools.is_empty() {
            report::note(&why_empty(only));
        }
    }
    print_tools(invocation, rows(&listed))
}

fn why_empty(Listed { server, catalog, .. }: &Listed) -> String {
    let name = &server.name;
    if catalog.hides_tools() {
        return format!(
            "every tool of {name} is hidden; next: check its allowedTools, disabledTools and readOnly, and --read-only"
        );
    }
    let words = server.words.iter().map(String::as_str);
    format!("{name} has no tools; next: {}", text::command(["resources"].into_iter().chain(words)))
}

pub fn grep(invocation: &mut Invocation) -> Result<()> {
    let wanted = invocation.line.words[0].to_lowercase();
    let glob = if wanted.contains(['*', '?', '[']) { wanted.clone() } else { format!("*{wanted}*") };
    // The globs of `allowedTools`, so that one can be tried here first.
    let filter = Policy { allowed: Some(vec![glob]), ..Policy::default() };
    let matches = |name: &str| filter.permits(&name.to_lowercase(), true);
    let listed = survey::chosen(invocation)?;
    let found = rows(&listed).filter(|Row { server, tool, .. }| {
        matches(&tool.name) || wanted.contains('/') && matches(&format!("{server}/{}", tool.name))
    });
    let mut found = found.peekable();
    if found.peek().is_none() && !wants_json(invocation) {
        let words = wanted.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        report::note(&format!(
            "no tool's name matches; next: {}",
            text::command(["search"].into_iter().chain(words))
        ));
    }
    print_tools(invocation, found)
}

/// Prints tools as `-d`, `--full` and the format ask.
pub fn print_tools<'a>(invocation: &mut Invocation, rows: impl IntoIterator<Item = Row<'a>>) -> Result<()> {
    if wants_json(invocation) {
        let is_whole = wants_definitions(invocation);
        let rows = rows.into_iter().map(|row| json_row(row.server, &row.tool.definition, is_whole).finish());
        return invocation.print_json(&json::array(rows));
    }
    let is_whole = invocation.line.flags.has(Flag::Descriptions);
    for Row { prefix, tool, .. } in rows {
        let signature = tool.signature(prefix);
        let (name, parameters) = signature.split_at(signature.len() - tool.parameters.len() - "()".len());
        let about = if is_whole { paragraph(&tool.description()) } else { sentence(&tool.summary) };
        invocation.out.styled(Style::Name, name).text(parameters).text(&about);
    }
    Ok(())
}

/// A tool's line, without colour.
pub fn line(prefix: &str, tool: &Tool) -> String {
    tool.signature(prefix) + &sentence(&tool.summary)
}

/// A server's instructions as they head its tools; nothing if it has none.
pub fn instructions(text: &str, is_whole: bool) -> String {
    match text.trim() {
        "" => String::new(),
        text if is_whole => format!("Instructions:{}", paragraph(text)),
        text => format!("Instructions: {}\n", prose::brief(text, INSTRUCTIONS_LIMIT)),
    }
}

fn rows(listed: &[Listed]) -> impl Iterator<Item = Row<'_>> {
    listed.iter().flat_map(|Listed { server, catalog, prefix }| {
        catalog.tools.iter().map(move |tool| Row { server: &server.name, prefix, tool })
    })
}
