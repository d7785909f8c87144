//! A server's output: lines, the messages in them, JSON kept as text, and a result's value.
#![no_main]

#[allow(dead_code, reason = "the engine uses the rest")]
#[path = "../../crates/mcall-core/src/protocol/message.rs"]
mod message;

use mcall_core::json::{self, Members};
use mcall_core::outcome::{Block, Outcome};
use mcall_core::transport::stdio::{Lines, TooLong};
use message::Message;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    chunking_changes_nothing(bytes);
    let text = String::from_utf8_lossy(bytes);
    message::id_of_broken_reply(&text);
    for message in message::split(&text).into_iter().filter_map(Message::parse) {
        if let Message::Result { id, result } = message {
            assert_eq!(Message::parse(&message::result(id, result)), Some(message));
        }
    }
    if let Ok(payload) = json::checked(&text) {
        a_payload_comes_back_as_written(payload, &text[..text.len() - text.trim_start().len()]);
        text_and_tree_agree(payload);
        a_result_has_a_value(payload);
    }
});

fn chunking_changes_nothing(bytes: &[u8]) {
    let (size, limit) = (1 + bytes.len() % 7, bytes.len() / 2);
    let (mut lines, mut found) = (Lines::new(limit), Vec::new());
    let fed = bytes.chunks(size).try_for_each(|chunk| lines.feed(chunk, |line| found.push(line)));
    let expected: Vec<_> = bytes.split(|&byte| byte == b'\n').collect();
    if expected.iter().any(|line| line.len() > limit) {
        assert_eq!(fed, Err(TooLong));
    } else {
        found.push(lines.rest());
        assert_eq!(found, expected);
    }
}

fn a_payload_comes_back_as_written(payload: &str, blanks: &str) {
    let reply = message::result("7", payload);
    for line in [format!("{blanks}{reply}"), format!("{blanks}[{reply}]"), format!("\u{feff}ready {reply}")] {
        let messages: Vec<_> = message::split(&line).into_iter().map(Message::parse).collect();
        assert_eq!(messages, [Some(Message::Result { id: "7", result: payload })]);
    }
    for (ending, id) in [(r#","id":7}"#, Some(7)), ("}", None)] {
        let broken = format!(r#"{{"result":{{"a":NaN,"b":{payload}}}{ending}"#);
        assert_eq!(message::id_of_broken_reply(&broken), id, "no id inside a payload is the reply's");
    }
}

fn text_and_tree_agree(payload: &str) {
    let line = json::one_line(payload);
    assert!(json::checked(&line).is_ok() && !line.contains(['\n', '\r']));
    assert_eq!(json::string(payload).is_some(), payload.starts_with('"'));
    let Ok(tree) = serde_json::from_str::<Value>(payload) else { return };
    assert_eq!(json::mend_surrogates(payload), payload);
    assert_eq!(json::tree(&line).unwrap(), tree);
    assert_eq!(json::string(payload).as_deref(), tree.as_str());
    assert!(!json::too_deep(payload), "serde_json's limit is below ours");
    let members = Members::of(payload);
    for (name, value) in tree.as_object().into_iter().flatten() {
        assert_eq!(&json::tree(members.get(name).unwrap_or("null")).unwrap(), value);
    }
}

fn a_result_has_a_value(payload: &str) {
    for wraps_result in [false, true] {
        let outcome = Outcome { json: payload.into(), wraps_result };
        let parts = outcome.parts();
        let home =
            parts.blocks.iter().any(|block| matches!(block, Block::Binary(_))).then(mcall_fuzz::Home::new);
        let caller = home.as_ref().map(mcall_fuzz::Home::caller).unwrap_or_default();
        let (value, _) = parts.json_value(&caller).unwrap();
        assert!(json::checked(&value).is_ok() && !value.contains(['\n', '\r']), "{value}");
        assert_eq!(parts.error(&caller).is_some(), Members::of(payload).is_true("isError"));
        let count = |name| Members::of(payload).items(name).len();
        assert!(parts.blocks.len() >= count("content") + count("contents"), "no block is dropped");
    }
}
