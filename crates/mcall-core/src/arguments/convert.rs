//! From text to the JSON value that a schema asks for.

use super::{check, refusal, without_padding};
use crate::Result;
use crate::catalog::schema::{Shape, Types};
use crate::json;

/// How many arrays one text may be wrapped in. A schema can nest them without end.
const MAX_WRAPS: usize = 4;

/// The JSON for all that was given for one name.
pub(super) fn texts(texts: &[&str], shape: &Shape, path: &str, validate: bool) -> Result<String> {
    let conversion = Conversion { path, validate, wraps: 0 };
    match texts {
        [only] => conversion.value(only, shape),
        _ if shape.types().has(Types::ARRAY) || !validate => conversion.array(texts, shape),
        _ => Err(refusal::repeated(path)),
    }
}

/// The JSON for a text that is a string, number, boolean or null of the shape. A string comes first.
pub(super) fn scalar(text: &str, shape: &Shape) -> Option<String> {
    readings(text).find(|value| shape.admits(value))
}

#[derive(Clone, Copy)]
struct Conversion<'a> {
    path: &'a str,
    validate: bool,
    wraps: usize,
}

impl Conversion<'_> {
    fn value(self, text: &str, shape: &Shape) -> Result<String> {
        if let Some(value) = scalar(text, shape) {
            return Ok(value);
        }
        let (types, bare) = (shape.types(), without_padding(text));
        if bare.starts_with('{') && types.has(Types::OBJECT) {
            return self.written(bare, shape);
        }
        if types.has(Types::ARRAY) && self.wraps < MAX_WRAPS {
            return self.array(&[text], shape);
        }
        if self.validate {
            return Err(refusal::wrong_value(self.path, &json::quote(text), shape));
        }
        Ok(readings(text).find(|value| types.has(Types::of(value))).unwrap_or_else(|| json::quote(text)))
    }

    /// Each text is an item, or a JSON array of items.
    fn array(self, texts: &[&str], shape: &Shape) -> Result<String> {
        let (item, inner) = (shape.item(), Self { wraps: self.wraps + 1, ..self });
        let holds_arrays = item.types().has(Types::ARRAY) && !item.types().has(Types::STRING);
        let mut items = Vec::new();
        for text in texts {
            let bare = without_padding(text);
            let listed = if bare.starts_with('[') { json::items(bare) } else { None };
            match listed {
                Some(row) if holds_arrays && !row.is_empty() && row.iter().all(|cell| !item.admits(cell)) => {
                    items.push(self.written(bare, &item)?);
                }
                Some(_) if texts.len() == 1 => return self.written(bare, shape),
                Some(listed) => {
                    self.written(bare, shape)?;
                    items.extend(listed.into_iter().map(str::to_owned));
                }
                None if was_meant_as_array(bare) => return self.written(bare, shape),
                // What a shell leaves of `["a"]`. As one item it would be a name that nothing has.
                None if self.validate && texts.len() == 1 && bare.starts_with('[') && bare.ends_with(']') => {
                    return Err(refusal::unquoted_array(self.path, bare));
                }
                None => items.push(inner.value(text, &item)?),
            }
        }
        Ok(json::array(items))
    }

    fn written(self, text: &str, shape: &Shape) -> Result<String> {
        json::checked(text).map_err(|cause| refusal::not_json(self.path, &cause))?;
        if json::too_deep(text) {
            return Err(refusal::too_deep());
        }
        if self.validate {
            check::value(text, shape, self.path)?;
        }
        Ok(text.to_owned())
    }
}

/// Tells broken JSON from an item such as `[draft]`.
fn was_meant_as_array(text: &str) -> bool {
    text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['"', '\'', '{']))
}

/// The scalars that a text could mean, as JSON.
fn readings(text: &str) -> impl Iterator<Item = String> {
    let readers: [fn(&str) -> Option<String>; 4] = [|text| Some(json::quote(text)), number, boolean, null];
    readers.into_iter().filter_map(move |read| read(text))
}

/// The digits as written. Only what JSON has no place for changes: `+5`, `007`, `.5`.
fn number(text: &str) -> Option<String> {
    let text = without_padding(text);
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    digits.starts_with(|c: char| c.is_ascii_digit() || c == '.').then_some(())?;
    let digits = digits.trim_start_matches('0');
    let sign = if text.starts_with('-') { "-" } else { "" };
    let zero = if digits.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
    let number = format!("{sign}{zero}{digits}");
    json::checked(&number).is_ok().then_some(number)
}

fn boolean(text: &str) -> Option<String> {
    let is_among =
        |words: &str| words.split(' ').any(|word| word.eq_ignore_ascii_case(without_padding(text)));
    let truth = is_among("true yes on 1");
    (truth || is_among("false no off 0")).then(|| truth.to_string())
}

fn null(text: &str) -> Option<String> {
    (without_padding(text) == "null").then(|| "null".to_owned())
}
