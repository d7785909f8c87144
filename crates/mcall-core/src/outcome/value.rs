//! A result as one JSON value: what `-f json`, `batch` and Python's `parse_json` give.

use std::borrow::Cow;

use super::{Block, Parts, Saved, Text};
use crate::json::{self, Members, Object};
use crate::{Caller, Result};

impl<'a> Parts<'a> {
    /// The value on one line, and the saved blocks that it does not name.
    pub fn json_value(&self, caller: &Caller) -> Result<(Cow<'a, str>, Vec<Saved>)> {
        if let Some(messages) = self.messages {
            return Ok((json::one_line(messages), Vec::new()));
        }
        if let Some(structured) = self.structured {
            let binaries = self.blocks.iter().filter_map(|block| match block {
                Block::Binary(binary) => Some(binary.save(caller)),
                _ => None,
            });
            return Ok((self.unwrapped(structured), binaries.collect::<Result<_>>()?));
        }
        let mut values =
            self.blocks.iter().map(|block| value_of(block, caller)).collect::<Result<Vec<_>>>()?;
        let value = match values.len() {
            0 => "null".into(),
            1 => values.remove(0),
            _ => json::array(values).into(),
        };
        Ok((value, Vec::new()))
    }

    /// Python's SDKs wrap a value that is no object as `{"result": value}`.
    fn unwrapped(&self, structured: &'a str) -> Cow<'a, str> {
        let inner = match &Members::of(structured).0[..] {
            [(name, inner)] if name == "result" && (self.wraps_result || self.text_is(inner)) => *inner,
            _ => return json::one_line(structured),
        };
        let parsed = inner
            .starts_with('"')
            .then(|| parsed(Text(inner)))
            .flatten()
            .filter(|json| json.starts_with(['{', '[']));
        parsed.unwrap_or_else(|| json::one_line(inner))
    }

    /// Whether the text blocks spell `value`: as one block, or a list as one block an item.
    fn text_is(&self, value: &str) -> bool {
        let spells = |block: &Block<'_>, value: &str| {
            let Block::Text(text) = block else { return false };
            text.0 == value || {
                let text = text.get();
                json::string(value).is_some_and(|string| string == text) || json::spells(&text, value)
            }
        };
        matches!(&self.blocks[..], [only] if spells(only, value))
            || json::items(value).is_some_and(|items| {
                !items.is_empty()
                    && items.len() == self.blocks.len()
                    && self.blocks.iter().zip(items).all(|(block, item)| spells(block, item))
            })
    }
}

fn value_of<'a>(block: &Block<'a>, caller: &Caller) -> Result<Cow<'a, str>> {
    Ok(match block {
        Block::Text(text) => parsed(*text).unwrap_or_else(|| json::mend_surrogates(text.0)),
        Block::Binary(binary) => {
            let Saved { path, mime_type, size } = binary.save(caller)?;
            let value = Object::new().value("type", &binary.kind).value("path", &path.to_string_lossy());
            value.value("mimeType", &mime_type).value("size", &size).finish().into()
        }
        Block::Link(json) | Block::Other(json) => json::one_line(json),
    })
}

/// The JSON that a text holds, if it is JSON.
fn parsed(text: Text<'_>) -> Option<Cow<'static, str>> {
    // Spares a long text that is plainly no JSON from being unescaped.
    text.0[1..].starts_with(|first| "{[\\ -0123456789tfn".contains(first)).then_some(())?;
    let text = text.get();
    let json = json::checked(&text).ok().filter(|json| !json::too_deep(json))?;
    Some(json::one_line(json).into_owned().into())
}
