//! Questions to the person at the terminal, asked on stderr.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, IsTerminal};

use mcall_core::arguments::{self, Argument};
use mcall_core::catalog::Schema;
use mcall_core::engine::Answer;
use mcall_core::json::{self, Members, Object};
use mcall_core::{Error, Kind, Result};

use super::echo::Hidden;
use super::input::Interruptible;
use super::{Style, interrupt, report};

/// Linux's terminals silently drop what is typed past this many bytes of a line.
const FULL_LINE: usize = 4096;

pub fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// One line, without its end; `None` at the end of input.
pub fn line(label: &str) -> Result<Option<String>> {
    ask(label, "")
}

/// As `line`, with the answer kept off the screen.
fn secret_line(label: &str) -> Result<Option<String>> {
    // Ctrl-C must not end the process before the echo is back.
    interrupt::catch();
    let _hidden = Hidden::new().map_err(unreadable)?;
    ask(label, "\n")
}

/// Asks until a line arrives whole, and shows `after` in place of a line end that is not echoed.
fn ask(label: &str, after: &str) -> Result<Option<String>> {
    let show = |text: &str| report::say(|out| _ = out.text(text));
    loop {
        show(label);
        let mut line = Vec::new();
        // A terminal gives one line a read, so the buffer takes nothing that belongs to the next question.
        let length = BufReader::new(Interruptible(io::stdin())).read_until(b'\n', &mut line);
        show(after);
        match (length.map_err(unreadable)?, str::from_utf8(&line)) {
            (0, _) => return Ok(None),
            (FULL_LINE, _) => {
                report::warning("the terminal cut this line at 4,095 bytes: give a shorter one")
            }
            (_, Err(_)) => report::warning("this line is not UTF-8 text: type it again"),
            (_, Ok(line)) => return Ok(Some(line.trim_end_matches(['\r', '\n']).to_owned())),
        }
    }
}

/// No is the default.
pub fn confirm(question: &str) -> Result<bool> {
    Ok(line(&format!("{question} [y/N] "))?
        .is_some_and(|answer| matches!(&*answer.trim().to_lowercase(), "y" | "yes")))
}

/// The value for a `${input:id}` that the config asked for with this error.
pub fn config_input(needed: &Error) -> Result<String> {
    let details = needed.details_json();
    let details = Members::of(&details);
    let label = details.string("description").or_else(|| details.string("variable")).unwrap_or_default();
    let read = if details.is_true("password") { secret_line } else { line };
    match read(&format!("{label}: ")) {
        Err(_) if interrupt::happened() => {
            Err(Error::new(Kind::Interrupted, "interrupted", "interrupted before anything was sent"))
        }
        answer => answer?.ok_or_else(|| needed.clone()),
    }
}

/// Puts a server's question, as the engine announced it, to the user.
pub fn answer(question: &Error) -> Result<Answer> {
    let details = question.details_json();
    let details = Members::of(&details);
    report::say(|out| {
        out.styled(Style::Name, &details.string("server").unwrap_or_default()).text(" asks: ");
        out.line(&details.string("message").unwrap_or_default());
    });
    let consent =
        |question: &str| Ok(if confirm(question)? { Answer::Accept(Vec::new()) } else { Answer::Decline });
    if let Some(url) = details.string("url") {
        return consent(&format!("  {url}\nWill you open this address?"));
    }
    let form = details.object("requestedSchema");
    let fields = form.object("properties").0;
    if fields.is_empty() {
        return consent("Accept?");
    }
    report::note("(Ctrl-D declines)");
    let mut given = Vec::new();
    let required = required(&form);
    for ((name, field), label) in fields.iter().zip(describe_fields(&form)) {
        let Some(values) = ask_field(name, field, required.contains(name), &label)? else {
            return Ok(Answer::Decline);
        };
        given.extend(values);
    }
    Ok(Answer::Accept(given))
}

/// Asks until the value fits the field, so that one slip does not cost the whole form.
fn ask_field(name: &str, field: &str, is_required: bool, label: &str) -> Result<Option<Vec<Argument>>> {
    let members = Members::of(field);
    let needed = (is_required && members.get("default").is_none()).then(|| json::quote(name));
    let form = Object::new().raw("properties", &Object::new().raw(name, field).finish());
    let schema = Schema::from_json(&form.raw("required", &json::array(needed)).finish());
    while let Some(value) = line(&format!("{label}: "))? {
        let is_list = members.string("type").is_some_and(|kind| kind == "array") && !value.starts_with('[');
        let values: Vec<_> = if is_list { value.split(',').map(str::trim).collect() } else { vec![&value] };
        let values = values.into_iter().filter(|value| !value.is_empty());
        let values: Vec<_> =
            values.map(|value| Argument::Text { name: name.into(), value: value.into() }).collect();
        match arguments::build(&values, &schema, true).map(drop) {
            Ok(()) => return Ok(Some(values)),
            Err(refusal) => report::warning(&refusal.message),
        }
    }
    Ok(None)
}

fn required<'a>(form: &Members<'a>) -> Vec<Cow<'a, str>> {
    form.items("required").into_iter().filter_map(json::string).collect()
}

/// A line per field of a form, such as `size (small|large, default "small") How big`.
pub fn describe_fields(form: &Members<'_>) -> Vec<String> {
    let required = required(form);
    let describe = |(name, field): (Cow<'_, str>, &str)| {
        let field = Members::of(field);
        let choices = [choices(&field), choices(&field.object("items"))].concat().join("|");
        let mut facts = vec![if choices.is_empty() {
            field.string("type").unwrap_or("string".into()).into()
        } else {
            choices
        }];
        facts.extend(field.get("default").map(|default| format!("default {default}")));
        facts.extend((!required.contains(&name)).then(|| "optional".into()));
        let about = field.string("description").or_else(|| field.string("title")).unwrap_or_default();
        format!("{name} ({}) {about}", facts.join(", ")).trim_end().to_owned()
    };
    form.object("properties").0.into_iter().map(describe).collect()
}

fn choices(field: &Members<'_>) -> Vec<String> {
    let titled = [field.items("oneOf"), field.items("anyOf")]
        .concat()
        .into_iter()
        .filter_map(|choice| Members::of(choice).get("const"));
    field
        .items("enum")
        .into_iter()
        .chain(titled)
        .map(|json| json::string(json).unwrap_or(json.into()).into())
        .collect()
}

fn unreadable(error: io::Error) -> Error {
    if interrupt::happened() {
        return Error::interrupted();
    }
    Error::new(Kind::Usage, "no_terminal", format!("cannot read from the terminal: {error}"))
        .suggest("run the command again with standard input redirected, and follow what it says")
}
