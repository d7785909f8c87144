//! Refuses JSON that is plainly wrong for a schema. What a server might accept, such as `"5"` for a number, passes.

use std::borrow::Cow;

use super::{convert, member_path, refusal};
use crate::Result;
use crate::catalog::schema::{Shape, Types};
use crate::json::{self, Members};

/// The inside of a larger array or object is left to the server, so that bulk data is scanned only once.
const INSPECTED_BYTES: usize = 64 * 1024;

pub(super) fn arguments(members: &Members, root: &Shape) -> Result<()> {
    object(members, root, "")
}

fn object(members: &Members, shape: &Shape, path: &str) -> Result<()> {
    let narrowed = narrow(shape, |name| members.get(name).map(as_text));
    let shape = narrowed.as_ref().unwrap_or(shape);
    for (name, value) in &members.0 {
        member(name, value, shape, path)?;
    }
    required(shape, path, |name| members.0.iter().any(|(given, _)| given == name))
}

/// Keeps the variants whose constant members, such as `"type": "circle"`, agree with what was given.
pub(super) fn narrow<'a, 'b>(
    shape: &Shape<'a>,
    given: impl Fn(&str) -> Option<Cow<'b, str>>,
) -> Option<Shape<'a>> {
    shape.narrowed(|variant| {
        let agrees = |(name, _): (&str, bool)| {
            let Some(text) = given(name) else { return true };
            let member = variant.property(name);
            member.open_types() != Types::NONE || convert::scalar(&text, &member).is_some()
        };
        variant.types().has(Types::OBJECT) && variant.parameters().into_iter().all(agrees)
    })
}

pub(super) fn member(name: &str, written: &str, parent: &Shape, path: &str) -> Result<()> {
    // An unlisted name is most likely a slip at the top. Deeper down, schemas are often incomplete.
    let is_closed =
        || if path.is_empty() { !parent.invites_other_names() } else { parent.forbids_other_names() };
    if !parent.has_property(name) && is_closed() {
        return Err(refusal::unknown_name(path, name, parent));
    }
    // Many servers take null for an optional parameter without saying so.
    if written == "null" && parent.missing(|other| other != name).is_empty() {
        return Ok(());
    }
    let checked = value(written, &parent.property(name), &member_path(path, name));
    // What one variant refuses, another may leave free.
    let is_free = |variant: Shape| match variant.has_property(name) {
        true => variant.property(name).open_types() == Types::ANY,
        false => variant.invites_other_names() && variant.other().admits(written),
    };
    if checked.is_err() && parent.has_property(name) && parent.variants().any(is_free) {
        Ok(())
    } else {
        checked
    }
}

pub(super) fn required(shape: &Shape, path: &str, is_given: impl Fn(&str) -> bool) -> Result<()> {
    let missing = shape.missing(is_given);
    if missing.is_empty() { Ok(()) } else { Err(refusal::missing(path, &missing)) }
}

pub(super) fn value(written: &str, shape: &Shape, path: &str) -> Result<()> {
    let (kind, admitted) = (Types::of(written), shape.admits(written));
    let inspect = || written.len() <= INSPECTED_BYTES && !shape.is_anything() && !json::too_deep(written);
    match kind {
        Types::OBJECT if admitted && inspect() => object(&Members::of(written), shape, path),
        Types::ARRAY if admitted && inspect() => {
            let (item, items) = (shape.item(), json::items(written).unwrap_or_default());
            (0..)
                .zip(items)
                .try_for_each(|(index, written)| value(written, &item, &format!("{path}[{index}]")))
        }
        _ if admitted => Ok(()),
        Types::OBJECT | Types::ARRAY | Types::NULL => Err(refusal::wrong_value(path, written, shape)),
        _ => convert::texts(&[&as_text(written)], shape, path, true).map(drop),
    }
}

/// A JSON value as it would be typed after `name=`.
pub(super) fn as_text(written: &str) -> Cow<'_, str> {
    json::string(written).unwrap_or(written.into())
}
