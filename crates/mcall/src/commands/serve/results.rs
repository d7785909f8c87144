//! The results that the host gets. A server's own is changed only where the host could not read it otherwise.

use std::borrow::Cow;
use std::fmt::Write;

use mcall_core::json::{self, Members, Object};
use mcall_core::{Error, Kind};

use super::host::Peer;

pub fn text(text: &str) -> String {
    Object::new().raw("content", &json::array([block(text.trim_end())])).finish()
}

/// An error for the model to read, with a next step that needs no shell.
pub fn failure(error: &Error) -> String {
    let mut text = format!("error[{}]: {}", error.code, error.message);
    for (name, value) in &error.details {
        let _ = write!(text, "\n{name}: {}", json::string(value).unwrap_or(value.into()));
    }
    if let Some(next_step) = next_step(error) {
        let _ = write!(text, "\nnext: {next_step}");
    }
    Object::new().raw("content", &json::array([block(&text)])).value("isError", &true).finish()
}

fn next_step(error: &Error) -> Option<Cow<'_, str>> {
    let suggestion = error.suggestion.as_deref();
    Some(match (error.kind, &*error.code) {
        (Kind::Unknown | Kind::Interrupted, _) => {
            "the call may have run: check its effect before you repeat it".into()
        }
        (_, "unknown_server" | "unknown_tool" | "tool_not_allowed") => {
            "use search, or describe the server".into()
        }
        (_, "missing_argument") if error.find_detail("signature").is_none() => {
            "give it, and try again".into()
        }
        (_, "rate_limited") => "try again later".into(),
        (Kind::Server, _) => "use describe to check the arguments".into(),
        _ if error.find_detail("signature").is_some() => {
            "correct the arguments; describe explains each".into()
        }
        _ if suggestion?.contains("mcall ") => {
            format!("tell the user, who has a shell: {}", suggestion?).into()
        }
        _ => suggestion?.into(),
    })
}

/// A modern host requires `resultType`. An older one passes over it.
pub fn for_era(result: &str, is_modern: bool) -> Cow<'_, str> {
    if !is_modern || Members::of(result).get("resultType").is_some() {
        return result.into();
    }
    let members = &result[1..];
    let comma = if members.trim_start().starts_with('}') { "" } else { "," };
    format!(r#"{{"resultType":"complete"{comma}{members}"#).into()
}

/// Hosts refuse a result without a list of content, and older ones any structured content that is no object.
pub fn relayed(result: String, peer: Peer) -> String {
    let members = Members::of(&result);
    let structured = members.get("structuredContent");
    let wrapped = structured.filter(|json| !peer.is_modern && !json.starts_with('{'));
    let content = match members.get("content") {
        Some(list) if list.starts_with('[') => None,
        _ if structured.is_none() && !members.is_true("isError") => return text(&result),
        _ => Some(json::array([block(&result)])),
    };
    let wrapped = wrapped.map(|json| Object::new().raw("result", json).finish());
    let changes = [("content", content), ("structuredContent", wrapped)];
    changes.iter().fold(result, |result, (name, json)| match json {
        Some(json) => with_member(&result, name, json),
        None => result,
    })
}

/// Each note becomes a block after the server's own.
pub fn with_notes(result: String, notes: &[String]) -> String {
    if notes.is_empty() || Members::of(&result).get("content").is_none() {
        return result;
    }
    let blocks = Members::of(&result).items("content").into_iter().map(String::from);
    with_member(&result, "content", &json::array(blocks.chain(notes.iter().map(|note| block(note)))))
}

fn with_member(object: &str, name: &str, json: &str) -> String {
    let others = Members::of(object).0.into_iter().filter(|(other, _)| other != name);
    others.fold(Object::new().raw(name, json), |all, (name, json)| all.raw(&name, json)).finish()
}

fn block(text: &str) -> String {
    Object::new().value("type", "text").value("text", text).finish()
}
