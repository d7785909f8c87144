//! Parameters and types on one line: `owner, pullNumber:number, method?:merge|squash`.

use std::borrow::Cow;

use super::Schema;
use super::schema::{Shape, Types};
use crate::json;

/// Arrays of arrays can go on without end.
const MAX_ARRAYS: usize = 3;

/// How much of one type is spelled out.
#[derive(Clone, Copy)]
pub(crate) struct Detail {
    /// Bytes for a list of choices; the rest is cut.
    pub choices: usize,
    /// Bytes for the members of an object; with more, it is only `object`.
    pub members: usize,
}

impl Detail {
    pub const SIGNATURE: Self = Self { choices: 60, members: 60 };
}

pub(super) fn parameters(schema: &Schema) -> String {
    let walk = schema.walk();
    let root = walk.root();
    let show = |(name, required)| parameter(name, required, &root.property(name), Detail::SIGNATURE);
    root.parameters().into_iter().map(show).collect::<Vec<_>>().join(", ")
}

pub(super) fn parameter(name: &str, required: bool, shape: &Shape, detail: Detail) -> String {
    let mark = if required { "" } else { "?" };
    match type_name(shape, detail).as_str() {
        "string" => format!("{}{mark}", word(name)),
        kind => format!("{}{mark}:{kind}", word(name)),
    }
}

/// `integer`, `string[]`, `open|closed`, `{name, age?:integer}`. Null is left out unless nothing else fits.
pub(crate) fn type_name(shape: &Shape, detail: Detail) -> String {
    alternatives(shape, detail, 0).join("|")
}

fn alternatives(shape: &Shape, detail: Detail, arrays: usize) -> Vec<String> {
    let open = shape.open_types();
    if open == Types::ANY || arrays > MAX_ARRAYS {
        return vec!["any".into()];
    }
    let mut names = choices(shape, detail);
    for (name, kind) in Types::named().filter(|&(_, kind)| open.has(kind)) {
        match kind {
            Types::NULL => {}
            Types::INTEGER if open.has(Types::NUMBER) => {}
            Types::ARRAY => names.push(match alternatives(&shape.item(), detail, arrays + 1).as_slice() {
                [only] if only == "any" => name.into(),
                [only] => format!("{only}[]"),
                several => format!("({})[]", several.join("|")),
            }),
            Types::OBJECT => names.push(members(shape, detail).unwrap_or(name.into())),
            _ => names.push(name.into()),
        }
    }
    if names.is_empty() {
        names.push(if shape.types().has(Types::NULL) { "null" } else { "never" }.into());
    }
    names
}

/// Each level has half the room of the one around it, which ends cycles and bounds the work.
fn members(object: &Shape, detail: Detail) -> Option<String> {
    let parameters = object.parameters();
    let mut list = String::new();
    for (name, required) in parameters {
        let room = detail.members.checked_sub(list.len() + word(name).len())?;
        let shown = parameter(name, required, &object.property(name), Detail { members: room / 2, ..detail });
        list.extend([if list.is_empty() { "" } else { ", " }, &shown]);
    }
    (1..=detail.members).contains(&list.len()).then(|| format!("{{{list}}}"))
}

fn choices(shape: &Shape, detail: Detail) -> Vec<String> {
    let (mut shown, mut length) = (Vec::new(), 0);
    // Beside any string, named ones are still a hint. Beside any boolean, `true` is not.
    let covered = (shape.open_types() & Types::BOOLEAN) | Types::NULL;
    for name in shape.choices().into_iter().filter(|json| !covered.has(Types::of(json))).map(literal) {
        length += name.len() + 1;
        if length > detail.choices && !shown.is_empty() {
            shown.push("…".into());
            break;
        }
        shown.push(name);
    }
    shown
}

/// A JSON value as it is typed after `name=`, quoted where it could be misread.
pub(super) fn literal(value: &str) -> String {
    match json::string(value) {
        Some(text) if Types::named().any(|(name, _)| name == text) || text == "any" => json::quote(&text),
        Some(text) => word(&text).into_owned(),
        None => json::one_line(value).into_owned(),
    }
}

fn word(text: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_alphanumeric() || "-_./$@+*#<>=".contains(c);
    if !text.is_empty() && text.chars().all(plain) { text.into() } else { json::quote(text).into() }
}
