//! The verbs that end in a server's result: `call`, `read`, `prompt`, `answer` and `task`.

use std::time::Duration;

use mcall_core::arguments::Argument;
use mcall_core::engine::{Action, Answer, Reply, Request, TaskAction};
use mcall_core::json::{self, Object};
use mcall_core::{Error, Kind, Result};

use super::result;
use crate::grammar::{Flag, Word};
use crate::invocation::{Format, Invocation};
use crate::terminal::{input, interrupt, prompt, report};

/// Agents' shells leave a pipe open that no one will ever write to.
const INPUT_PATIENCE: Duration = Duration::from_secs(5);

pub fn call(invocation: &mut Invocation) -> Result<()> {
    let mut arguments = arguments(invocation)?;
    if arguments.iter().all(|argument| matches!(argument, Argument::Taken { .. })) && input::is_redirected() {
        arguments.extend(piped_object(invocation)?);
    }
    perform(invocation, |tool| Action::Call { tool, arguments })
}

pub fn read(invocation: &mut Invocation) -> Result<()> {
    perform(invocation, |uri| Action::Read { uri })
}

pub fn prompt(invocation: &mut Invocation) -> Result<()> {
    let arguments = arguments(invocation)?;
    perform(invocation, |name| Action::Prompt { name, arguments })
}

pub fn task(invocation: &mut Invocation) -> Result<()> {
    let action = match (invocation.line.flags.has(Flag::Wait), invocation.line.flags.has(Flag::Cancel)) {
        (true, true) => {
            return Err(
                Error::usage("usage", "--wait and --cancel exclude each other").suggest("mcall task -h")
            );
        }
        (true, false) => TaskAction::Wait,
        (false, true) => TaskAction::Cancel,
        (false, false) => TaskAction::Show,
    };
    perform(invocation, |id| Action::Task { id, action })
}

pub fn answer(invocation: &mut Invocation) -> Result<()> {
    let answer = match () {
        () if invocation.line.flags.has(Flag::Decline) => Answer::Decline,
        () if invocation.line.flags.has(Flag::Cancel) => Answer::Cancel,
        () => Answer::Accept(arguments(invocation)?),
    };
    finish(invocation, &Request::Answer { id: invocation.line.words[0].clone(), answer })
}

fn perform(invocation: &mut Invocation, action: impl FnOnce(String) -> Action) -> Result<()> {
    let action = action(invocation.line.words[0].clone());
    finish(invocation, &Request::new(invocation.target().clone(), action, invocation.options))
}

/// Sends the request, sees its questions answered, and prints what comes of it.
fn finish(invocation: &mut Invocation, request: &Request) -> Result<()> {
    let max_output = invocation.line.flags.number(Flag::MaxOutput)?.filter(|limit| *limit > 0);
    for answer in invocation.line.flags.values(Flag::Answer) {
        json::Members::parse(answer).map_err(|error| {
            Error::usage("invalid_flag", format!("--answer is not a JSON object: {error}"))
                .suggest(r#"write --answer '{"name":"value"}'"#)
        })?;
    }
    let (mut reply, mut asked) = (invocation.request(request), 0);
    while let Some(question) = reply.as_ref().err().filter(|error| error.kind == Kind::Question) {
        reply = respond(invocation, question, asked)?;
        asked += 1;
    }
    match reply? {
        Reply::Result(outcome) => result::deliver(invocation, &outcome, max_output),
        Reply::Json(json) => invocation.print_json(&json::one_line(&json)),
        Reply::Task { id } if invocation.format == Format::Text => {
            invocation.out.line(&id);
            Ok(())
        }
        Reply::Task { id } => invocation.print_json(&Object::new().value("taskId", &id).finish()),
        _ => unreachable!("not a reply to these actions"),
    }
}

/// The reply after the question is answered; the outer error is the question itself, if no one here can answer.
#[cold]
fn respond(invocation: &mut Invocation, question: &Error, earlier: usize) -> Result<Result<Reply>> {
    let id = question.find_detail("id").and_then(json::string).unwrap_or_default().into_owned();
    let ahead = invocation.line.flags.values(Flag::Answer).nth(earlier);
    let mut ahead = ahead.map(|object| Answer::Accept(vec![Argument::Object(object.to_owned())]));
    loop {
        let answer = match ahead.take() {
            Some(answer) => answer,
            None if prompt::is_possible() => prompt::answer(question).map_err(|error| {
                // The error that matters is the prompt's.
                let _ = invocation.client.send(&Request::Answer { id: id.clone(), answer: Answer::Cancel });
                error.of_answer().suggest("check the call's effect before you repeat it")
            })?,
            None => return Err(question.clone()),
        };
        match invocation.request(&Request::Answer { id: id.clone(), answer }) {
            Err(refusal) if refusal.refuses_answer() => {
                if !prompt::is_possible() {
                    return Err(question.clone().detail("refused", refusal.message.as_str()));
                }
                report::warning(&refusal.message);
            }
            reply => return Ok(reply.map_err(Error::of_answer)),
        }
    }
}

/// The line's arguments, with their files read.
fn arguments(invocation: &mut Invocation) -> Result<Vec<Argument>> {
    let words = std::mem::take(&mut invocation.line.arguments);
    let reads_input =
        |word: &&Word| matches!(word, Word::Input) || matches!(word, Word::File { path, .. } if path == "-");
    if words.iter().filter(reads_input).count() > 1 {
        return Err(
            Error::usage("usage", "two arguments read standard input").suggest("give one as name@FILE")
        );
    }
    let read = |word| match word {
        Word::Argument(argument) => Ok(argument),
        Word::File { name, path } => {
            // A shell leaves `~` alone after `@`.
            let in_home = path.strip_prefix("~/").map(|rest| invocation.caller().home().join(rest));
            let path = in_home.map_or(path.clone(), |path| path.to_string_lossy().into_owned());
            Ok(Argument::Text { name, value: input::read_text(&path)? })
        }
        Word::Input => object_from_input(),
    };
    words.into_iter().map(read).collect()
}

/// What a call with no arguments finds on a redirected standard input.
#[cold]
fn piped_object(invocation: &mut Invocation) -> Result<Option<Argument>> {
    let schema = invocation.live_schema()?;
    if !schema.has_parameters() {
        return Ok(None);
    }
    if !schema.has_required() && !input::speaks_within(INPUT_PATIENCE) {
        if interrupt::happened() {
            return Err(Error::interrupted());
        }
        return Err(Error::usage(
            "no_input",
            "standard input is a pipe, but it was silent for 5 s; nothing was called",
        )
        .suggest("add '{}' to call with no arguments, or - to wait for the pipe"));
    }
    object_from_input().map(Some)
}

fn object_from_input() -> Result<Argument> {
    let text = input::read_text("-")?;
    if text.trim_start_matches('\u{feff}').trim().is_empty() {
        return Err(Error::usage("no_input", "standard input is empty, so nothing was called")
            .suggest("give the arguments as NAME=VALUE, or '{}' for none"));
    }
    Ok(Argument::Object(text))
}
