//! No arguments: a line per server with its tool names, or why it has none.

use mcall_core::catalog::{Catalog, prose};
use mcall_core::json::{self, Object};
use mcall_core::{Error, Result};

use super::survey::{self, Answers, Listed};
use super::{json_row, sentence, wants_definitions, wants_json};
use crate::grammar::Flag;
use crate::invocation::Invocation;
use crate::terminal::Style;

/// Past this many tools in all, each server shows a count and a few names.
const MANY_TOOLS: usize = 200;
const FEW_NAMES: usize = 3;

pub fn overview(invocation: &mut Invocation) -> Result<()> {
    if wants_definitions(invocation) {
        return super::tools(invocation);
    }
    let answers = survey::all(invocation)?;
    let with_sentences = invocation.line.flags.has(Flag::Descriptions);
    if wants_json(invocation) {
        let rows = answers.iter().map(|(name, answer)| as_json(name, answer, with_sentences));
        invocation.print_json(&json::array(rows))?;
    } else {
        print(invocation, &answers, with_sentences);
    }
    verdict(&answers)
}

fn print(invocation: &mut Invocation, answers: &Answers<Listed>, with_sentences: bool) {
    let total: usize =
        answers.iter().flat_map(|(_, answer)| answer).map(|listed| listed.catalog.tools.len()).sum();
    let is_shortened = total > MANY_TOOLS && !with_sentences;
    let out = &mut invocation.out;
    for (name, answer) in answers {
        out.styled(Style::Name, &prose::label(name)).text(":");
        match answer {
            Ok(Listed { catalog, .. }) if catalog.tools.is_empty() => out.line(" (no tools)"),
            Ok(Listed { catalog, .. }) if with_sentences => out.line(&sentences(catalog)),
            Ok(Listed { catalog, .. }) => out.line(&names(catalog, is_shortened)),
            Err(error) if survey::is_switched_off(error) => {
                out.styled(Style::Faint, " (disabled)").text("\n")
            }
            Err(error) => out.styled(Style::Warning, &format!(" ({})", survey::reason(error))).text("\n"),
        };
    }
    if is_shortened {
        out.styled(Style::Faint, &format!("{total} tools. Next: mcall search WORDS, or mcall SERVER"))
            .text("\n");
    } else if total > 0 {
        out.styled(Style::Faint, "Next: mcall SERVER [TOOL]").text("\n");
    }
}

fn names(catalog: &Catalog, is_shortened: bool) -> String {
    let count = catalog.tools.len();
    let shown = if is_shortened && count > FEW_NAMES + 1 { FEW_NAMES } else { count };
    let names = catalog.tools[..shown]
        .iter()
        .fold(String::new(), |line, tool| line + " " + &prose::label(&tool.name));
    if shown < count { format!("{names} … ({count} tools)") } else { names }
}

fn sentences(catalog: &Catalog) -> String {
    let tools = catalog.tools.iter();
    tools.fold(String::from("\n"), |text, tool| {
        text + "  " + &prose::label(&tool.name) + &sentence(&tool.summary)
    })
}

fn as_json(name: &str, answer: &Result<Listed>, with_descriptions: bool) -> String {
    let tools = answer.iter().flat_map(|listed| &listed.catalog.tools).map(|tool| match with_descriptions {
        true => json_row(name, &tool.definition, false).finish(),
        false => json::quote(&tool.name),
    });
    let error = answer.as_ref().err().map(Error::to_json);
    Object::new()
        .value("name", name)
        .raw("tools", &json::array(tools))
        .optional("error", error.as_deref())
        .finish()
}

/// The lines have said why each server failed; this only gives the exit code.
fn verdict(answers: &Answers<Listed>) -> Result<()> {
    let mut errors = answers.iter().filter_map(|(_, answer)| answer.as_ref().err());
    match errors.rfind(|error| !survey::is_switched_off(error)) {
        Some(error) if answers.iter().all(|(_, answer)| answer.is_err()) => {
            let next_step = error.suggestion.as_deref().unwrap_or("mcall doctor");
            Err(Error::new(error.kind, "no_server_answered", "no server could be listed").suggest(next_step))
        }
        _ => Ok(()),
    }
}
