//! A tool's parameters on one line: `owner, pullNumber:number, method?:merge|squash`.

use std::borrow::Cow;

use super::Schema;
use super::schema::{Shape, Types};
use crate::json;

/// How many bytes a signature spends on one parameter's choices or members.
const DETAIL_LIMIT: usize = 60;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    /// Objects show their members, if that is short.
    Members,
    /// Long lists of choices are cut.
    Brief,
}

pub(super) fn parameters(schema: &Schema) -> String {
    list(&schema.walk().root(), Detail::Members)
}

fn list(object: &Shape, detail: Detail) -> String {
    let show = |(name, required): (&str, bool)| {
        let mark = if required { "" } else { "?" };
        match type_name(&object.property(name), detail).as_str() {
            "string" => format!("{}{mark}", word(name)),
            kind => format!("{}{mark}:{kind}", word(name)),
        }
    };
    object.parameters().into_iter().map(show).collect::<Vec<_>>().join(", ")
}

/// `integer`, `string[]`, `open|closed`, `{name, age?:integer}`. Null is left out unless nothing else fits.
pub(crate) fn type_name(shape: &Shape, detail: Detail) -> String {
    alternatives(shape, detail, 0).join("|")
}

fn alternatives(shape: &Shape, detail: Detail, depth: usize) -> Vec<String> {
    let open = shape.open_types();
    if open == Types::ANY || depth > 3 {
        return vec!["any".into()];
    }
    let mut names = choices(shape);
    for (name, kind) in Types::named().filter(|&(_, kind)| open.has(kind)) {
        match kind {
            Types::NULL if !names.is_empty() => {}
            Types::INTEGER if open.has(Types::NUMBER) => {}
            Types::ARRAY => names.push(match alternatives(&shape.item(), detail, depth + 1).as_slice() {
                [only] if only == "any" => name.into(),
                [only] => format!("{only}[]"),
                several => format!("({})[]", several.join("|")),
            }),
            Types::OBJECT if detail == Detail::Members => names.push(members(shape).unwrap_or(name.into())),
            _ => names.push(name.into()),
        }
    }
    if names.is_empty() { vec![if shape.types().has(Types::NULL) { "null" } else { "never" }.into()] } else { names }
}

fn members(object: &Shape) -> Option<String> {
    let few = (1..=6).contains(&object.parameters().len());
    let list = few.then(|| list(object, Detail::Brief))?;
    (list.len() <= DETAIL_LIMIT).then(|| format!("{{{list}}}"))
}

fn choices(shape: &Shape) -> Vec<String> {
    let (mut shown, mut length) = (Vec::new(), 0);
    for name in shape.choices().into_iter().filter(|json| *json != "null").map(choice) {
        length += name.len() + 1;
        if length > DETAIL_LIMIT && !shown.is_empty() {
            shown.push("…".into());
            break;
        }
        shown.push(name);
    }
    shown
}

/// A JSON value as it is typed after `name=`, quoted where it could be misread.
fn choice(value: &str) -> String {
    match json::string(value) {
        Some(text) if Types::named().any(|(name, _)| name == text) || text == "any" => json::quote(&text),
        Some(text) => word(&text).into_owned(),
        None => json::one_line(value).into_owned(),
    }
}

pub(super) fn word(text: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_alphanumeric() || "_-./$@+*#<>=".contains(c);
    if !text.is_empty() && text.chars().all(plain) { text.into() } else { json::quote(text).into() }
}
