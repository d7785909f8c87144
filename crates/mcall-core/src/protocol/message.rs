//! JSON-RPC messages as text.

use std::borrow::Cow;

use crate::json::{self, Members, Object};

/// A message from the other side. Ids and payloads are its JSON text.
#[derive(Debug, PartialEq)]
pub enum Message<'a> {
    Request { id: &'a str, method: Cow<'a, str>, params: &'a str },
    Notification { method: Cow<'a, str>, params: &'a str },
    Result { id: &'a str, result: &'a str },
    Error { id: Option<&'a str>, error: &'a str },
}

impl<'a> Message<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        Self::of(&Members::parse(text).ok()?)
    }

    pub(super) fn of(members: &Members<'a>) -> Option<Self> {
        let id = members.get("id");
        // Beside a result, some servers write an empty error for none.
        let is_real =
            |error: &&str| members.get("result").is_none() || error.contains('"') && *error != r#""""#;
        if let Some(error) = members.get("error").filter(is_real) {
            return Some(Self::Error { id, error });
        }
        let result = members.0.iter().find(|(name, _)| name == "result").map(|(_, result)| *result);
        let params = members.get("params").unwrap_or("{}");
        Some(match (id, result, members.string("method")) {
            (Some(id), Some(result), _) => Self::Result { id, result },
            (Some(id), None, Some(method)) => Self::Request { id, method, params },
            (None, _, Some(method)) => Self::Notification { method, params },
            // JavaScript leaves out a result that is undefined.
            (Some(id), None, None) if members.0.len() == 2 && members.get("jsonrpc").is_some() => {
                Self::Result { id, result: "null" }
            }
            _ => return None,
        })
    }
}

pub fn request(id: &str, method: &str, params: &str) -> String {
    envelope().raw("id", id).value("method", method).raw("params", params).finish()
}

pub fn notification(method: &str, params: Option<&str>) -> String {
    envelope().value("method", method).optional("params", params).finish()
}

pub fn result(id: &str, result: &str) -> String {
    envelope().raw("id", id).raw("result", result).finish()
}

pub fn error(id: &str, code: i64, message: &str) -> String {
    envelope()
        .raw("id", id)
        .raw("error", &Object::new().value("code", &code).value("message", message).finish())
        .finish()
}

fn envelope() -> Object {
    Object::new().raw("jsonrpc", r#""2.0""#)
}

/// One of our ids, which some servers send back as a string.
pub(super) fn own_id(json: &str) -> Option<u64> {
    json.trim_matches('"').trim_end_matches(".0").parse().ok()
}

/// The id of a reply that has no result, or that is not valid JSON, such as one with `NaN` in it.
pub(super) fn id_of_broken_reply(line: &str) -> Option<u64> {
    let text = &line[line.find('{')?..];
    if let Ok(members) = Members::parse(text) {
        let is_reply = members.get("jsonrpc").is_some() && members.get("method").is_none();
        return own_id(members.get("id").filter(|_| is_reply)?);
    }
    let payload = [r#""result""#, r#""error""#].iter().filter_map(|name| text.find(name)).min()?;
    let before = text[..payload].trim_end().trim_end_matches(',').to_owned() + "}";
    let after = text.rfind(r#""id""#).map(|at| format!("{{{}", &text[at..])).unwrap_or_default();
    [before, after].iter().find_map(|part| own_id(Members::of(part).get("id")?))
}

/// The messages in `text`: one, or a batch. A banner or a byte order mark may come before on the same line.
pub(super) fn split(text: &str) -> Vec<&str> {
    let text = text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']);
    let items = text.starts_with('[').then(|| json::items(text)).flatten();
    items.unwrap_or_else(|| text.find('{').map(|start| &text[start..]).into_iter().collect())
}

/// The objects that a line holds among other output. Only a line that is no message by itself is searched so.
pub(super) fn embedded(mut text: &str) -> Vec<&str> {
    let mut objects = Vec::new();
    // Bounded, since each try may read to the end of the line.
    for _ in 0..16 {
        let Some(start) = text.find("{\"") else { break };
        let mut values =
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<&serde_json::value::RawValue>();
        let object = values.next().and_then(Result::ok).map(|object| object.get());
        // What lies inside a broken message is its data.
        if object.is_none() && text[start..].starts_with(r#"{"jsonrpc""#) {
            break;
        }
        text = &text[start + object.map_or(1, str::len)..];
        objects.extend(object.filter(|object| Members::of(object).get("jsonrpc").is_some()));
    }
    objects
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_broken_reply_is_traced_to_its_request_and_to_no_other() {
        assert_eq!(id_of_broken_reply(r#"{"jsonrpc":"2.0", "id": 7, "result":{"id":1,"x":NaN}}"#), Some(7));
        assert_eq!(id_of_broken_reply(r#"{"result":{"id":1,"x":NaN},"id":7,"jsonrpc":"2.0"}"#), Some(7));
        assert_eq!(id_of_broken_reply(r#"{"result":{"x":NaN,"id":1}}"#), None);
    }

    #[test]
    fn a_batch_may_follow_any_blank() {
        assert_eq!(split("\u{feff}\r\n\t [{\"a\":1}, {}]"), [r#"{"a":1}"#, "{}"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_payload_comes_back_as_written(id: u64, text: String, digits in "[1-9][0-9]{0,40}(\\.[0-9]0)?", banner in "[^{]*") {
            let payload = format!(r#"{{"b": {digits}, "a":{}}}"#, json::quote(&text));
            let line = format!("x{banner}{}", result(&id.to_string(), &payload));
            let messages: Vec<_> = split(&line).into_iter().map(Message::parse).collect();
            let id = id.to_string();
            prop_assert_eq!(messages, [Some(Message::Result { id: &id, result: &payload })]);
        }
    }
}
