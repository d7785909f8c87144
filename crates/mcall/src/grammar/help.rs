//! Help for each step. That of a verb is made from the tables.

use std::fmt::Write;

use super::table::{CALL, EVERYWHERE, WITH_SERVER};
use super::{FLAGS, Flag, FlagRow, Takes, VERBS, VerbRow};

const STEPS: &str = "\
mcall: use any MCP server from a shell

  mcall                          servers and their tool names
  mcall search WORDS...          the five tools that best fit a need
  mcall SERVER                   a signature per tool
  mcall SERVER TOOL              describe it (never runs it)
  mcall SERVER TOOL ARGUMENTS... call it
  mcall call SERVER TOOL         call one that takes no arguments

SERVER is a configured name, a URL, or --stdio 'COMMAND'. Try: mcall example add a=5 b=3
";

const ARGUMENTS: &str = "
Arguments
  name=value, --name value   converted by the tool's schema; a.b=1 nests, a repeated name makes a list
  name:=JSON, name@FILE      that JSON value, or the file's text
  '{\"a\":1}', -               the whole object, or the same from standard input
";

const EXITS: &str = "
Exit: 0 done, 1 usage (nothing sent), 2 tool error, 3 unreachable (nothing ran), 4 login needed,
5 no answer (IT MAY HAVE RUN: check before repeating), 6 question, 7 ran but not written, 130 interrupted
";

pub const DIRECT: &str = "\
mcall direct list --url URL             the same as: mcall tools URL
mcall direct call --url URL TOOL JSON   the same as: mcall call URL TOOL JSON

Both take -H 'NAME: VALUE' and --bearer TOKEN.";

pub fn top() -> String {
    let common =
        [Flag::Format, Flag::Jq, Flag::Output, Flag::Timeout, Flag::Config, Flag::Session, Flag::Skill];
    let names: Vec<_> = VERBS.iter().map(|row| row.name).collect();
    let verbs: String = names.chunks(12).map(|chunk| format!("  {}\n", chunk.join(" "))).collect();
    format!("{STEPS}{ARGUMENTS}\nFlags\n{}\nVerbs (mcall VERB -h)\n{verbs}{EXITS}", flags(&common))
}

/// `server` is shell-quoted already.
pub fn of_server(server: &str) -> String {
    let steps = [
        ("", "list its tools (-d: whole descriptions, --full: JSON schemas, --refresh)"),
        (" TOOL", "describe a tool"),
        (" TOOL NAME=VALUE...", "call it"),
        (" --resources", "list its resources (--read URI reads one)"),
        (" --prompts", "list its prompts"),
    ];
    steps.iter().map(|(rest, about)| format!("mcall {server}{rest:<20} {about}\n")).collect::<String>() + "\n"
}

/// What follows a tool's description.
pub fn of_tool() -> String {
    format!("{ARGUMENTS}\nFlags\n{}", flags(&[&[Flag::Format, Flag::Jq, Flag::Timeout], CALL].concat()))
}

pub fn of_verb(row: &VerbRow) -> String {
    let shared = if row.takes == Takes::NoServer { &[] } else { WITH_SERVER };
    let arguments = if row.usage.contains("ARGUMENTS") { ARGUMENTS } else { "" };
    format!("{}{arguments}\nFlags\n{}", heading(row), flags(&[row.flags, shared, EVERYWHERE].concat()))
}

/// Every verb, with the flags that they share given once.
pub fn reference() -> String {
    let verbs: String = VERBS.iter().map(|row| format!("\n{}{}", heading(row), flags(row.flags))).collect();
    let general = flags(&[EVERYWHERE, &[Flag::Version, Flag::Skill]].concat());
    format!(
        "{STEPS}{ARGUMENTS}\nFlags of every verb\n{general}\nFlags wherever there is a SERVER\n{}{verbs}\
         \nOther spellings\n{}\n{DIRECT}\n{EXITS}",
        flags(WITH_SERVER),
        aliases()
    )
}

fn aliases() -> String {
    let rows = FLAGS.iter().filter_map(|row| Some((row, row.spellings.split_once('|')?.1.trim())));
    let line = |(row, spellings): (&FlagRow, &str)| {
        let about = if row.shown().next().is_some() { row.flag.name() } else { row.about };
        format!("  {:<26} {about}\n", format!("{} {}", spellings.replace(' ', ", "), row.value))
    };
    rows.map(line).collect()
}

fn heading(row: &VerbRow) -> String {
    format!("{}\n  {}\n", row.synopsis(), row.about)
}

fn flags(flags: &[Flag]) -> String {
    flags.iter().map(|flag| flag.row()).filter(|row| row.shown().next().is_some()).fold(
        String::new(),
        |mut text, row| {
            let spelt = format!("{} {}", row.shown().collect::<Vec<_>>().join(", "), row.value);
            let _ = writeln!(text, "  {spelt:<26} {}", row.about);
            text
        },
    )
}
