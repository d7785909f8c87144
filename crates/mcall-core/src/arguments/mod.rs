//! From the words of a command line and a tool's schema to a JSON object.

mod check;
mod convert;
mod draft;
mod refusal;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use self::draft::{Draft, Value};
use crate::Result;
use crate::catalog::Schema;
use crate::catalog::schema::{Shape, Unresolved};
use crate::json::{self, Members};

/// One argument of a call, with files and standard input already read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument {
    /// The whole object as JSON text, not yet checked.
    Object(String),
    /// `--args TEXT` or `--params TEXT` (`flag` has no dashes): the whole object, unless the tool claims the name.
    ObjectFlag { flag: String, text: String },
    /// `name=value`, `--name value` or `name@FILE`: converted by the schema.
    Text { name: String, value: String },
    /// `name:=JSON`, not yet checked.
    Json { name: String, json: String },
    /// `--name` with no value: true.
    Switch { name: String },
    /// mcall took this long flag (no dashes) from after the tool's name. An error if the tool has it too.
    Taken { flag: String },
}

/// The arguments of a call as one line of JSON. What the user wrote as JSON is never rewritten.
///
/// Without `validate`, values are still converted where they can be, and the schema refuses nothing.
pub fn build<'a>(arguments: &'a [Argument], schema: &Schema, validate: bool) -> Result<Cow<'a, str>> {
    let walk = schema.walk();
    let root = walk.root();
    let mut objects = Vec::new();
    for argument in arguments {
        objects.extend(whole_object(argument, &root)?);
    }
    let is_named = |argument: &&Argument| {
        matches!(argument, Argument::Text { .. } | Argument::Json { .. } | Argument::Switch { .. })
    };
    let built = match objects.as_slice() {
        [(text, members)] if !arguments.iter().any(|argument| is_named(&argument)) => {
            if validate {
                check::arguments(members, &root)?;
            }
            json::one_line(text)
        }
        _ => {
            let mut draft = Draft::default();
            objects.iter().for_each(|(text, members)| draft.overlay(text, members, Value::Written));
            for argument in arguments.iter().filter(is_named) {
                add(&mut draft, argument, &root, validate)?;
            }
            draft.finish(&root, "", validate)?.into()
        }
    };
    if json::too_deep(&built) { Err(refusal::too_deep()) } else { Ok(built) }
}

/// The text and members of an argument that gives the whole object.
fn whole_object<'a>(argument: &'a Argument, root: &Shape) -> Result<Option<(&'a str, Members<'a>)>> {
    let parse = |text: &'a str| {
        let text = without_padding(text);
        Members::parse(text)
            .map(|members| (text, members))
            .map_err(|cause| refusal::not_an_object(text, &cause))
    };
    match argument {
        Argument::Object(text) => parse(text).map(Some),
        Argument::ObjectFlag { flag, text } => match root.spellings(flag).first() {
            None => parse(text).map(Some),
            Some(parameter) => match parse(text) {
                Ok(object) if object.1.0.iter().all(|(name, _)| root.has_property(name)) => Ok(Some(object)),
                _ => Err(refusal::shared_object_flag(flag, parameter)),
            },
        },
        Argument::Taken { flag } => match root.spellings(flag).first() {
            Some(parameter) => Err(refusal::shared_flag(flag, parameter, &root.property(parameter))),
            None => Ok(None),
        },
        _ => Ok(None),
    }
}

fn add<'a>(draft: &mut Draft<'a>, argument: &'a Argument, root: &Shape, validate: bool) -> Result<()> {
    root.refuel();
    let (name, value) = match argument {
        Argument::Text { name, value } => (name, Value::Texts(vec![value])),
        Argument::Json { name, json: text } => {
            let checked = json::checked(without_padding(text));
            (name, Value::Forced(checked.map_err(|cause| refusal::not_json(name, &cause))?))
        }
        Argument::Switch { name } => match root.negated(name) {
            Some(path) => return draft.set(&path, Value::Forced("false"), name),
            None => (name, Value::Switch),
        },
        _ => return Ok(()),
    };
    if name.matches('.').count() >= json::MAX_DEPTH {
        return Err(refusal::too_deep());
    }
    let path = match root.resolve(name) {
        Ok((path, _)) => path,
        Err(Unresolved::Ambiguous(names)) => return Err(refusal::ambiguous_name(name, &names)),
        Err(Unresolved::Unknown { path, name, parent }) if validate => {
            return Err(refusal::unknown_name(&path.join("."), &name, &parent));
        }
        Err(Unresolved::Unknown { path, name, .. }) => {
            path.into_iter().chain(name.split('.').map(str::to_owned)).collect()
        }
    };
    draft.set(&path, value, name)
}

/// JSON from a file or a pipe may come with a byte order mark and blanks around it.
fn without_padding(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim_ascii()
}

/// The name of a member in messages.
fn member_path(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}

#[cfg(test)]
mod tests;
