//! What is wrong with a line whose words could all be read.

use mcall_core::config::Target;
use mcall_core::{Error, text};

use super::table::{CALL, WITH_SERVER};
use super::{FLAGS, Flag, FlagRow, Line, Takes, Verb, VerbRow};

/// `written` is the verb on the line, which may be another spelling of its operation.
pub fn of_line(line: &Line, written: Option<&VerbRow>) -> Option<Error> {
    let row = line.verb.row();
    if [Flag::Help, Flag::Version, Flag::Skill].iter().any(|flag| line.flags.has(*flag)) {
        return None;
    }
    let written = written.unwrap_or(row);
    let usage = |problem: String| Error::usage("usage", problem).suggest(written.synopsis());
    if line.target.is_none() && (row.takes == Takes::Server || line.is_direct) {
        return Some(usage(format!("{} needs a server", written.name)));
    }
    if line.words.len() < row.words.0 {
        return Some(usage(format!("{} needs more words", written.name)));
    }
    if let Some(extra) = line.words.get(row.words.1) {
        return Some(usage(format!("{} does not expect {:?}", written.name, text::clip(extra, 80))));
    }
    let has_headers = line.flags.has(Flag::Header) || line.flags.has(Flag::Bearer);
    if has_headers && row.verb != Verb::Add && !matches!(line.target, Some(Target::Url { .. })) {
        let message = "-H and --bearer are for a URL on the command line";
        return Some(
            Error::usage("usage", message).suggest("put a configured server's headers in its entry"),
        );
    }
    let applies = |flag: Flag| {
        written.all_flags().chain(row.all_flags()).any(|known| known == flag)
            || (line.is_bare
                && (matches!(flag, Flag::Resources | Flag::Prompts | Flag::Read | Flag::Query)
                    || WITH_SERVER.contains(&flag)))
            || (line.is_bare && row.verb == Verb::Describe && CALL.contains(&flag))
    };
    let (stray, _) = line.flags.0.iter().find(|(flag, _)| !applies(*flag))?;
    Some(flag_error(format!("{} does not apply to {}", stray.name(), written.name), Some(written)))
}

pub fn unknown_flag(spelling: &str, row: Option<&VerbRow>) -> Error {
    let error = flag_error(format!("unknown flag {}", text::clip(spelling, 80)), row);
    match text::near(spelling, FLAGS.iter().flat_map(FlagRow::all_spellings)) {
        near if near.is_empty() => error,
        near => error.detail("near", near),
    }
}

pub fn flag_error(message: String, row: Option<&VerbRow>) -> Error {
    Error::usage("invalid_flag", message)
        .suggest(text::command(row.map(|row| row.name).into_iter().chain(["-h"])))
}
