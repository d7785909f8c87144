//! What the command cannot show: header parameters, bounded work, and the cache's stamps.

use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::Caller;
use crate::arguments::{Argument, build};
use crate::config::Program;

fn headers(properties: &Value) -> Result<Vec<schema::HeaderParameter>, String> {
    Schema::from_json(&json!({"properties": properties}).to_string()).header_parameters()
}

#[test]
fn header_parameters_have_their_paths() {
    let found = headers(&json!({
        "a": {"properties": {"b": {"type": ["integer", "null"], "x-mcp-header": "B"}}},
        "x-mcp-header": {"type": "object", "default": {"x-mcp-header": ""}},
    }));
    assert_eq!(found.unwrap(), [(vec!["a".to_owned(), "b".to_owned()], "B".to_owned())]);
}

#[test]
fn invalid_header_parameters_are_refused() {
    let marked = |kind: &str, name: &str| json!({"type": kind, "x-mcp-header": name});
    for properties in [
        json!({"a": marked("string", "")}),
        json!({"a": marked("string", "a b")}),
        json!({"a": marked("string", "a\n")}),
        json!({"a": marked("number", "A")}),
        json!({"a": marked("object", "A")}),
        json!({"a": marked("string", "A"), "b": marked("string", "a")}),
        json!({"a": {"items": marked("string", "A")}}),
        json!({"a": {"anyOf": [marked("string", "A")]}}),
    ] {
        assert!(headers(&properties).is_err(), "{properties}");
    }
}

/// Sixty levels that each name the next one twice: 2^60 ways through, unless work is bounded.
#[test]
fn exponential_schemas_stay_usable() {
    let levels: [fn(Value) -> Value; 4] = [
        |next| json!({"anyOf": [next, next]}),
        |next| json!({"allOf": [next, next]}),
        |next| json!({"properties": {"a": next, "b": next}, "required": ["a", "b"]}),
        |next| json!({"anyOf": [{"items": next, "minItems": 8}, {"additionalProperties": next}]}),
    ];
    for level in levels {
        let definitions: Vec<_> =
            (1..=60).map(|next| level(json!({"$ref": format!("#/$defs/{next}")}))).collect();
        let properties = json!({"count": {"type": "integer"}, "deep": {"$ref": "#/$defs/0"}});
        let input = json!({"properties": properties, "required": ["deep"], "$defs": definitions});
        let (catalog, _) = Catalog::new("", &[&json!({"name": "t", "inputSchema": input}).to_string()]);
        let (tool, schema) = (&catalog.tools[0], Schema::of(&catalog.tools[0]));
        assert!(tool.parameters.ends_with("count?:integer"));
        assert!(describe("s", tool, &schema).len() + example::object(&schema).len() < 50_000);
        let arguments = [Argument::Text { name: "count".into(), value: "5".into() }];
        assert_eq!(build(&arguments, &schema, false).unwrap(), r#"{"count":5}"#);
    }
}

fn server(arguments: &[&str]) -> Server {
    let args = arguments.iter().map(|&argument| argument.to_owned()).collect();
    let program =
        Program { command: "node".into(), args, directory: None, env: Vec::new(), inherit: Vec::new() };
    Server {
        name: "s".into(),
        words: vec!["s".into()],
        remote: None,
        program: Some(program),
        policy: Policy::default(),
        timeout: None,
        startup_timeout: Duration::ZERO,
        roots: false,
        warnings: Vec::new(),
    }
}

fn caller(directory: &std::path::Path) -> Caller {
    let environment = [("XDG_CACHE_HOME", directory)].into_iter().collect();
    Caller { directory: directory.to_owned(), environment, ..Caller::default() }
}

#[test]
fn a_stamp_follows_the_list_and_its_freshness() {
    let home = tempfile::tempdir().unwrap();
    let (caller, server) = (caller(home.path()), server(&[]));
    let store = |definition, ttl| {
        cache::store(&caller, &server, &Catalog::new("", &[definition]).0, ttl);
        cache::stamp(&cache::path(&caller, &server)).map(|(stamp, _)| stamp)
    };
    let first = store(r#"{"name":"a"}"#, None).unwrap();
    assert_eq!(store(r#"{"name":"a"}"#, Some(Duration::ZERO)), Some(first));
    assert_ne!(store(r#"{"name":"b"}"#, None).unwrap(), first);
    assert_eq!(cache::load(&caller, &server).unwrap().tools[0].name, "b");
    store(r#"{"name":"b"}"#, Some(Duration::from_millis(1)));
    std::thread::sleep(Duration::from_millis(5));
    assert_eq!(cache::load(&caller, &server), None);
}

#[test]
fn the_directory_counts_only_for_relative_commands() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("server.js"), "").unwrap();
    let here = caller(home.path());
    let there = Caller { directory: home.path().join("there"), ..here.clone() };
    let shared =
        |arguments| cache::path(&here, &server(arguments)) == cache::path(&there, &server(arguments));
    assert!(shared(&["-y", "@scope/server", "/data", "stdio"]));
    assert!(!shared(&["server.js"]) && !shared(&["."]) && !shared(&["--root=./data"]) && !shared(&["start"]));
}
