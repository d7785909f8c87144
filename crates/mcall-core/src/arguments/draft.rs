//! An object under construction: whole objects first, then named arguments over them.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::{check, convert, member_path, refusal};
use crate::Result;
use crate::catalog::schema::{Shape, Types};
use crate::json::{self, Members};

#[derive(Default)]
pub(super) struct Draft<'a>(IndexMap<String, Member<'a>>);

struct Member<'a> {
    /// The key as JSON text, with the escapes that it was written with.
    key: Cow<'a, str>,
    value: Value<'a>,
    /// Set by a named argument, which a second one may add to but not replace.
    named: bool,
}

pub(super) enum Value<'a> {
    /// JSON that is checked, and sent as written.
    Written(&'a str),
    /// JSON that is sent whatever the schema says.
    Forced(&'a str),
    /// The texts given for one name, to be converted.
    Texts(Vec<&'a str>),
    Switch,
    Object(Draft<'a>),
}

impl<'a> Draft<'a> {
    /// Adds the members of `text`, which they were parsed from.
    pub fn overlay(&mut self, text: &'a str, members: &Members<'a>, wrap: fn(&'a str) -> Value<'a>) {
        let mut position = 0;
        for &(ref name, value) in &members.0 {
            let start = value.as_ptr().addr() - text.as_ptr().addr();
            let key = text[position..start].trim_matches(|c| c != '"');
            position = start + value.len();
            self.0.insert(name.to_string(), Member { key: key.into(), value: wrap(value), named: false });
        }
    }

    /// `name` is the path as the user wrote it.
    pub fn set(&mut self, path: &[String], value: Value<'a>, name: &str) -> Result<()> {
        let Some((key, rest)) = path.split_first() else { return Ok(()) };
        let member = self.0.entry(key.clone()).or_insert_with(|| Member {
            key: json::quote(key).into(),
            value: Value::Written("null"),
            named: false,
        });
        let named = std::mem::replace(&mut member.named, true);
        match (&mut member.value, value) {
            (existing, value) if !rest.is_empty() => {
                return existing.open(named).ok_or_else(|| refusal::repeated(name))?.set(rest, value, name);
            }
            (existing, value) if !named => *existing = value,
            (Value::Texts(texts), Value::Texts(more)) => texts.extend(more),
            (Value::Switch, Value::Switch) => {}
            _ => return Err(refusal::repeated(name)),
        }
        Ok(())
    }

    pub fn finish(&self, shape: &Shape, path: &str, validate: bool) -> Result<String> {
        let narrowed = check::narrow(shape, |name| self.0.get(name)?.value.text());
        let shape = narrowed.as_ref().unwrap_or(shape);
        let mut built = String::from("{");
        for (name, member) in &self.0 {
            shape.refuel();
            let inner_path = member_path(path, name);
            let value = match &member.value {
                Value::Written(value) if validate => {
                    check::member(name, value, shape, path).map(|()| (*value).into())?
                }
                Value::Written(value) | Value::Forced(value) => Cow::from(*value),
                Value::Texts(texts) => {
                    convert::texts(texts, &shape.property(name), &inner_path, validate)?.into()
                }
                Value::Switch if validate && !shape.property(name).types().has(Types::BOOLEAN) => {
                    return Err(refusal::no_value(&inner_path));
                }
                Value::Switch => "true".into(),
                Value::Object(draft) => draft.finish(&shape.property(name), &inner_path, validate)?.into(),
            };
            built.extend([if built.len() > 1 { "," } else { "" }, &member.key, ":", &json::one_line(&value)]);
        }
        if validate {
            check::required(shape, path, |name| self.0.contains_key(name))?;
        }
        Ok(built + "}")
    }
}

impl<'a> Value<'a> {
    /// This value as an object that takes more members. Anything else gives way, unless it was named too.
    fn open(&mut self, named: bool) -> Option<&mut Draft<'a>> {
        let (text, wrap): (&str, fn(_) -> _) = match self {
            Self::Object(draft) => return Some(draft),
            Self::Written(text) => (*text, Self::Written),
            Self::Forced(text) => (*text, Self::Forced),
            Self::Texts(texts) if texts.len() == 1 => (texts[0], Self::Written),
            _ => return None,
        };
        let members = Members::parse(text).ok().or_else(|| (!named).then(Members::default))?;
        let mut draft = Draft::default();
        draft.overlay(text, &members, wrap);
        *self = Self::Object(draft);
        self.open(named)
    }

    fn text(&self) -> Option<Cow<'a, str>> {
        match self {
            Self::Written(value) | Self::Forced(value) => Some(check::as_text(value)),
            Self::Texts(texts) if texts.len() == 1 => Some(texts[0].into()),
            _ => None,
        }
    }
}
