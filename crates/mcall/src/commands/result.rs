//! Prints a server's result in the form that was asked for. A result that cannot be printed is saved.

use std::borrow::Cow;

use mcall_core::json::{self, Object};
use mcall_core::outcome::{self, Block, Outcome, Parts};
use mcall_core::{Caller, Error, Kind, Result};

use crate::grammar::Flag;
use crate::invocation::{Format, Invocation, output_error};
use crate::terminal::report;

pub fn deliver(invocation: &mut Invocation, outcome: &Outcome, max_output: Option<usize>) -> Result<()> {
    let parts = outcome.parts();
    let failure = parts.error(invocation.caller());
    if failure.is_none() || (invocation.format == Format::Raw && !invocation.options.stream) {
        let written = write(invocation, outcome, &parts, max_output).and_then(|()| invocation.flush());
        if let Err(error) = written {
            return Err(failure.unwrap_or_else(|| rescue(invocation.caller(), outcome, error)));
        }
    }
    failure.map_or(Ok(()), Err)
}

fn write(
    invocation: &mut Invocation,
    outcome: &Outcome,
    parts: &Parts<'_>,
    max_output: Option<usize>,
) -> Result<()> {
    match invocation.line.flags.value(Flag::Output).map(str::to_owned) {
        Some(path) => write_file(invocation, outcome, parts, &path),
        None if invocation.format == Format::Text && !invocation.options.stream => {
            write_text(invocation, parts, max_output)
        }
        None => write_json(invocation, outcome, parts, max_output),
    }
}

fn write_file(invocation: &mut Invocation, outcome: &Outcome, parts: &Parts<'_>, path: &str) -> Result<()> {
    let bytes = match invocation.format {
        Format::Text => exact_bytes(parts)?,
        Format::Json | Format::Raw => into_bytes(as_json(invocation, outcome, parts)?),
    };
    if path == "-" {
        invocation.out.bytes(&bytes);
        return Ok(());
    }
    std::fs::write(path, &bytes).map_err(|error| output_error(path, &error))?;
    if invocation.options.stream {
        invocation.out.line(&Object::new().value("type", "result").value("path", path).finish());
    }
    Ok(())
}

fn write_text(invocation: &mut Invocation, parts: &Parts<'_>, max_output: Option<usize>) -> Result<()> {
    let mut lines = lines(invocation.client.caller(), parts);
    if max_output.is_none() {
        return lines.try_for_each(|line| line.map(|line| _ = invocation.out.line(&line)));
    }
    let whole: String = lines.map(|line| line.map(|line| ended(line.into_owned()))).collect::<Result<_>>()?;
    match cut(invocation.caller(), &whole, max_output, "text/plain")? {
        Some((head, saved)) => invocation.out.line(head).line(&format!("[cut; the whole is in {saved}]")),
        None => invocation.out.text(&whole),
    };
    Ok(())
}

fn write_json(
    invocation: &mut Invocation,
    outcome: &Outcome,
    parts: &Parts<'_>,
    max_output: Option<usize>,
) -> Result<()> {
    let mut json = as_json(invocation, outcome, parts)?;
    let mut is_json = invocation.filter.is_none();
    if let Some((head, saved)) = cut(invocation.caller(), &json, max_output, "application/json")? {
        let cut = Object::new()
            .value("truncated", &true)
            .value("head", head)
            .value("path", &saved.path.to_string_lossy());
        (json, is_json) = (cut.value("size", &saved.size).finish().into(), true);
    }
    if invocation.options.stream {
        let value =
            if is_json { json::one_line(&json) } else { json::quote(json.trim_end_matches('\n')).into() };
        invocation.out.line(&Object::new().value("type", "result").raw("result", &value).finish());
    } else if !json.is_empty() {
        invocation.out.line(&json);
    }
    Ok(())
}

/// The raw result or its value, or what `--jq` makes of that.
fn as_json<'a>(invocation: &Invocation, outcome: &'a Outcome, parts: &Parts<'a>) -> Result<Cow<'a, str>> {
    let json = if invocation.format == Format::Raw {
        Cow::from(&outcome.json)
    } else {
        let (value, unnamed) = parts.json_value(invocation.caller())?;
        unnamed.iter().for_each(|saved| report::note(&format!("saved {saved}")));
        value
    };
    match &invocation.filter {
        Some(filter) => filter.apply(&json).map(Cow::from),
        None => Ok(json),
    }
}

/// Each block as it is shown; with no blocks, the structured content.
fn lines<'a>(caller: &'a Caller, parts: &'a Parts<'a>) -> impl Iterator<Item = Result<Cow<'a, str>>> {
    // A prompt of one message is mostly piped on as it is.
    let roles = if parts.roles.len() > 1 { &parts.roles[..] } else { &[] };
    let blocks = parts.blocks.iter().enumerate().map(move |(index, block)| match roles.get(index) {
        Some(role) => Ok(format!("{role}: {}", block.line(caller)?).into()),
        None => block.line(caller),
    });
    blocks.chain(parts.structured.filter(|_| parts.blocks.is_empty()).map(|json| Ok(json::one_line(json))))
}

fn exact_bytes<'a>(parts: &'a Parts<'_>) -> Result<Cow<'a, [u8]>> {
    Ok(match &parts.blocks[..] {
        [] => parts.structured.unwrap_or_default().as_bytes().into(),
        [Block::Text(text)] => into_bytes(text.get()),
        [Block::Binary(binary)] => binary.bytes.as_slice().into(),
        [Block::Link(json) | Block::Other(json)] => json.as_bytes().into(),
        several => {
            let message = format!("-o writes one block, but the result has {}", several.len());
            return Err(Error::new(Kind::Output, "several_blocks", message));
        }
    })
}

/// The head of a text that is past the limit, and the file that holds the whole.
fn cut<'a>(
    caller: &Caller,
    whole: &'a str,
    limit: Option<usize>,
    mime_type: &str,
) -> Result<Option<(&'a str, outcome::Saved)>> {
    let Some(limit) = limit.filter(|limit| whole.len() > *limit) else { return Ok(None) };
    Ok(Some((
        &whole[..whole.floor_char_boundary(limit)],
        outcome::save(caller, mime_type, whole.as_bytes())?,
    )))
}

/// The call has run and must not be repeated for the sake of its output.
#[cold]
fn rescue(caller: &Caller, outcome: &Outcome, mut error: Error) -> Error {
    if matches!(&*error.code, "output_closed" | "interrupted") {
        return error;
    }
    error.kind = Kind::Output;
    match outcome::save(caller, "application/json", outcome.json.as_bytes()) {
        Ok(saved) => {
            let path = saved.path.to_string_lossy();
            error.message =
                format!("{}; the call ran, and its whole result is saved in {path}", error.message);
            error
                .detail("path", &*path)
                .suggest(format!("do not repeat the call; read: {}", mcall_core::text::shell_word(&path)))
        }
        // The last place left for it.
        Err(_) => error
            .json_detail("result", json::one_line(&outcome.json))
            .suggest("do not repeat the call: it ran"),
    }
}

fn ended(line: String) -> String {
    if line.ends_with('\n') { line } else { line + "\n" }
}

fn into_bytes(text: Cow<'_, str>) -> Cow<'_, [u8]> {
    match text {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    }
}
