//! Words and a schema to a JSON object. The input's first line is the schema, and each other line is a word.
#![no_main]

#[allow(dead_code, unused_imports, reason = "the command uses the rest")]
#[path = "../../crates/mcall/src/grammar/mod.rs"]
mod grammar;

use grammar::{Facts, Word};
use mcall_core::Kind;
use mcall_core::arguments::{Argument, build};
use mcall_core::catalog::Schema;
use mcall_core::json::{self, Members};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (schema, words) = input.split_once('\n').unwrap_or((input, ""));
    let schema = Schema::from_json(schema);
    let arguments = read(words, &schema);
    let [checked, unchecked] = [true, false].map(|validate| build(&arguments, &schema, validate));
    for built in [&checked, &unchecked] {
        match built {
            Ok(built) => is_sendable(built, &schema),
            Err(error) => assert_eq!(error.kind, Kind::Usage),
        }
    }
    if let Ok(checked) = checked {
        assert_eq!(checked, unchecked.unwrap(), "validation only refuses");
    }
    a_string_arrives_unchanged(words);
});

fn read(words: &str, schema: &Schema) -> Vec<Argument> {
    let words: Vec<_> = ["call", "s", "t"].into_iter().chain(words.split('\n')).map(str::to_owned).collect();
    let line = grammar::parse(
        &words,
        Facts { is_server: None, is_declared: None, is_switch: Some(&|name| schema.is_switch(name)) },
    );
    let given = |word| if let Word::Argument(argument) = word { Some(argument) } else { None };
    line.arguments.into_iter().filter_map(given).collect()
}

fn is_sendable(built: &str, schema: &Schema) {
    assert!(
        Members::parse(built).is_ok() && !built.contains(['\n', '\r']) && !json::too_deep(built),
        "{built}"
    );
    let whole = [Argument::Object(built.into())];
    assert_eq!(build(&whole, schema, false).unwrap(), built, "an object is sent as written");
}

fn a_string_arrives_unchanged(text: &str) {
    let schema = Schema::from_json(r#"{"properties": {"a": {"type": "string"}}}"#);
    let arguments = [Argument::Text { name: "a".into(), value: text.into() }];
    let built = build(&arguments, &schema, true).unwrap();
    assert_eq!(serde_json::from_str::<serde_json::Value>(&built).unwrap(), serde_json::json!({"a": text}));
}
