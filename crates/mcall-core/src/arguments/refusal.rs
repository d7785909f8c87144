//! Every way in which arguments are refused, with its code.

use super::member_path;
use crate::catalog::schema::{Shape, Types};
use crate::catalog::signature::{self, Detail};
use crate::{Error, json, text};

/// How many names or choices an error lists.
const LISTED: usize = 50;

pub(super) fn not_an_object(written: &str, cause: &serde_json::Error) -> Error {
    let message = match json::checked(written) {
        Ok(_) => r#"the arguments must be a JSON object, such as {"name": "value"}"#.to_owned(),
        Err(_) if written.is_empty() => "the arguments are empty; for none, give '{}'".to_owned(),
        Err(syntax) if cause.is_data() => format!("the arguments are not valid JSON: {syntax}"),
        Err(_) => format!("the arguments are not valid JSON: {cause}"),
    };
    Error::usage("invalid_json", message)
}

pub(super) fn not_json(path: &str, cause: &serde_json::Error) -> Error {
    Error::usage("invalid_json", format!("the value of {path} is not valid JSON: {cause}"))
}

pub(super) fn unquoted_array(path: &str, written: &str) -> Error {
    let written = json::quote(&text::clip(written, 80));
    let message = format!(
        "the value of {path}, {written}, is not a JSON array; a shell drops its quotes unless you write \
         {path}='[\"a\",\"b\"]', which is also the way to give an item that has brackets"
    );
    Error::usage("invalid_json", message)
}

pub(super) fn too_deep() -> Error {
    Error::usage("too_deep", format!("the arguments nest deeper than {} levels", json::MAX_DEPTH))
}

pub(super) fn unknown_name(path: &str, name: &str, parent: &Shape) -> Error {
    let names: Vec<&str> = parent.parameters().into_iter().map(|(known, _)| known).collect();
    let full = member_path(path, &text::clip(name, 200));
    let head = name.split(['.', '[']).next().unwrap_or(name);
    let near: Vec<_> =
        text::near(head, names.iter().copied()).iter().map(|near| member_path(path, near)).collect();
    let hint = match near.first() {
        Some(nearest) if names.contains(&head) => {
            format!("; give {nearest} as one value, or repeat {nearest}= for a list")
        }
        Some(nearest) if name.ends_with('?') => {
            format!("; write {nearest}, without the ? that marks it optional")
        }
        Some(nearest) => format!("; did you mean {nearest}?"),
        None if path.is_empty() || names.is_empty() => String::new(),
        None => format!("; {path} has {}", names[..names.len().min(LISTED)].join(", ")),
    };
    let error = Error::usage("unknown_argument", format!("unknown argument {full:?}{hint}"));
    if near.len() > 1 { error.detail("near", near) } else { error }
}

pub(super) fn ambiguous_name(name: &str, names: &[&str]) -> Error {
    Error::usage("ambiguous_argument", format!("{name} could mean {}; spell it exactly", names.join(" or ")))
}

pub(super) fn repeated(path: &str) -> Error {
    Error::usage("repeated_argument", format!("{path} is given more than once, but takes one value"))
}

/// `lists` holds one list for each way of satisfying the schema.
pub(super) fn missing(path: &str, lists: &[Vec<&str>]) -> Error {
    let show = |names: &Vec<&str>| {
        names.iter().take(LISTED).map(|name| member_path(path, name)).collect::<Vec<_>>().join(", ")
    };
    let plural = if lists[0].len() > 1 { "s" } else { "" };
    let ways: Vec<String> = lists.iter().take(5).map(show).collect();
    Error::usage("missing_argument", format!("missing required argument{plural}: {}", ways.join("; or ")))
}

pub(super) fn no_value(path: &str) -> Error {
    Error::usage("missing_value", format!("--{path} needs a value"))
}

pub(super) fn wrong_value(path: &str, written: &str, shape: &Shape) -> Error {
    let (choices, written) = (shape.choices(), json::one_line(&text::clip(written, 80)).into_owned());
    if choices.is_empty() || shape.open_types().without(Types::NULL) != Types::NONE {
        let expected = signature::type_name(shape, Detail::SIGNATURE);
        return Error::usage("invalid_value", format!("{path} takes {expected}, not {written}"));
    }
    let listed: Vec<_> = choices.iter().take(LISTED).map(|choice| json::one_line(choice)).collect();
    let more = if choices.len() > LISTED { ", …" } else { "" };
    Error::usage("invalid_choice", format!("{path} takes one of {}{more}, not {written}", listed.join(", ")))
}

pub(super) fn shared_flag(flag: &str, parameter: &str, shape: &Shape) -> Error {
    let value = if shape.is_boolean() { "true" } else { "VALUE" };
    shared(flag, &format!("{parameter}={value}"), &format!("put --{flag} before the server's name"))
}

pub(super) fn shared_object_flag(flag: &str, parameter: &str) -> Error {
    shared(flag, &format!("{parameter}=VALUE"), &format!("give the whole object without --{flag}"))
}

fn shared(flag: &str, for_tool: &str, for_mcall: &str) -> Error {
    let message = format!(
        "--{flag} is both a flag of mcall and a parameter of this tool: \
         for the tool, write {for_tool}; for mcall, {for_mcall}"
    );
    Error::usage("ambiguous_flag", message)
}
