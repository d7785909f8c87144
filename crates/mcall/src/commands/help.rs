//! `help`, `-h` at each step, `--version` and `--skill`.

use mcall_core::{Error, Result, text};

use super::listing;
use crate::grammar::{Flag, VERBS, Verb, VerbRow, help};
use crate::invocation::Invocation;

pub fn flag(invocation: &mut Invocation) -> Result<()> {
    let line = &invocation.line;
    let text = match (&line.target, line.words.is_empty()) {
        _ if line.flags.has(Flag::Version) => concat!("mcall ", env!("CARGO_PKG_VERSION")).to_owned(),
        _ if line.flags.has(Flag::Skill) => include_str!("../../SKILL.md").to_owned(),
        _ if line.is_direct => help::DIRECT.to_owned(),
        (None, _) if line.is_bare => help::top(),
        (Some(_), true) if line.is_bare => {
            let words: Vec<_> =
                invocation.server()?.words.iter().map(|word| text::shell_word(word).into_owned()).collect();
            invocation.out.text(&help::of_server(&words.join(" ")));
            return listing::tools(invocation);
        }
        (Some(_), false) if line.is_bare || line.verb == Verb::Call => {
            listing::describe(invocation)?;
            help::of_tool()
        }
        _ => help::of_verb(line.verb.row()),
    };
    invocation.out.line(&text);
    Ok(())
}

pub fn verb(invocation: &mut Invocation) -> Result<()> {
    let text = match invocation.line.words.first().map(String::as_str) {
        None => help::top(),
        Some("all") => help::reference(),
        Some("direct") => help::DIRECT.to_owned(),
        Some(name) => help::of_verb(VerbRow::named(name).ok_or_else(|| {
            let near = text::near(name, VERBS.iter().map(|row| row.name));
            Error::usage("usage", format!("there is no verb {name:?}"))
                .detail("near", near)
                .suggest("mcall -h")
        })?),
    };
    invocation.out.line(&text);
    Ok(())
}
