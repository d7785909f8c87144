//! Properties of the parsers in this module.

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::contents::Contents;
use super::hosts::HOSTS;
use super::references::{self, Piece};
use super::resolve::Origin;
use super::sources::Places;
use super::variables::{Expander, Syntax};
use super::{dotenv, mask};
use crate::{Caller, Result};

fn syntaxes() -> impl Strategy<Value = Syntax> {
    prop::sample::select(vec![
        Syntax::Braces,
        Syntax::Prefixed,
        Syntax::Bare,
        Syntax::PowerShell,
        Syntax::NoDollar,
    ])
}

/// Text that is dense with the parts of references, URLs and comments.
fn knotty() -> impl Strategy<Value = String> {
    r#"(\$|\{|\}|\$\{|:-|env:|input:|A|b|é|😀|://|@|=|/\*|//|,|\]|"|'|\\|#| |\n){0,16}"#
}

fn expand(text: &str, syntax: Syntax, variables: &[(&str, &str)]) -> Result<String> {
    let caller = Caller { environment: variables.iter().copied().collect(), ..Caller::default() };
    let places = Places::new(&caller);
    Expander::new(&Origin::none(&places), syntax, &[]).expand(text)
}

fn settings(file: &str, text: String) -> Value {
    let contents = Contents::parse(Path::new(file), text, None).unwrap();
    serde_json::to_value(contents.top.entries.get("s").unwrap().settings.as_ref().unwrap()).unwrap()
}

fn values() -> impl Strategy<Value = Value> {
    let keys = "(s|mcp|servers|mcpServers|command|args|env|url|type|timeout|oauth|headers|tools|inputs|id|path|name)";
    let leaves = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        knotty().prop_map(Value::from)
    ];
    leaves.prop_recursive(5, 48, 5, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => prop::collection::vec((keys, inner), 0..5).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn pieces_give_the_text_back(text in knotty(), syntax in syntaxes()) {
        let written = references::pieces(&text, syntax).map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Reference(reference) => reference.written,
        });
        prop_assert_eq!(&written.collect::<String>(), &text);
    }

    #[test]
    fn a_value_is_never_expanded_again(value in knotty(), syntax in syntaxes()) {
        let expanded = expand("<${V}|${env:V}|${U:-${V}}>", syntax, &[("V", &value), ("A", "no")]).unwrap();
        prop_assert_eq!(expanded, format!("<{value}|{value}|{value}>"));
    }

    #[test]
    fn a_default_stands_for_an_unset_or_empty_variable(default in "[^${}]{0,20}", syntax in syntaxes()) {
        let text = format!("${{V:-{default}}}");
        prop_assert_eq!(&expand(&text, syntax, &[]).unwrap(), &default);
        prop_assert_eq!(&expand(&text, syntax, &[("V", "")]).unwrap(), &default);
        prop_assert_eq!(expand(&text, syntax, &[("V", "set")]).unwrap(), "set");
    }

    #[test]
    fn a_dollar_without_a_brace_is_text(text in "[$A-Cé :}0-9]{0,20}") {
        prop_assert_eq!(expand(&text, Syntax::Braces, &[("A", "no")]).unwrap(), text);
    }

    #[test]
    fn every_dialect_says_the_same(argument in knotty(), value in knotty()) {
        let usual = json!({"command": "c", "args": [argument], "env": {"K": value}});
        let expected = settings("a.json", json!({"mcpServers": {"s": usual}}).to_string());
        prop_assert_eq!(&expected["args"], &json!([argument]));
        let (a, v) = (json!(argument), json!(value));
        for (file, text) in [
            ("a.json", format!("/* ] */ {{\"servers\": {{ // \"\r\n\"s\": {usual},\r\n}},}}")),
            ("a.json", json!({"mcp": {"s": {"command": ["c", a], "environment": {"K": v}}}}).to_string()),
            ("a.json", json!({"context_servers": {"s": {"command": {"path": "c", "args": [a], "env": {"K": v}}}}}).to_string()),
            ("a.toml", format!("[mcp_servers.s]\ncommand = 'c'\nargs = [{a}]\nenv.K = {v}")),
            ("a.yaml", format!("extensions:\n  s:\n    cmd: c\n    args:\n    - {a}\n    envs:\n      K: {v}")),
        ] {
            prop_assert_eq!(&settings(file, text), &expected);
        }
    }

    #[test]
    fn a_yaml_argument_keeps_its_spelling(word in "[0-9][0-9a-fx._]{0,24}|True|no|1e999|\\.inf") {
        let text = format!("# é\r\nextensions:\r\n  s:\r\n    cmd: c\r\n    args:\r\n    - &a {word} # b\r\n    - *a");
        prop_assert_eq!(&settings("a.yaml", text)["args"], &json!([word, word]));
    }

    #[test]
    fn no_entry_hides_its_neighbour(entry in values(), row in 0..HOSTS.len()) {
        let host = &HOSTS[row];
        let servers = json!({"other": entry, "s": {"command": "c"}});
        let file = match host.roots.split(';').next().unwrap() {
            "" => json!([entry, {"name": "s", "command": "c"}]),
            root => root.rsplit('.').fold(servers, |inner, key| json!({key: inner})),
        };
        let contents = Contents::parse(Path::new("a.json"), file.to_string(), Some(host)).unwrap();
        prop_assert!(contents.top.entries.get("s").unwrap().settings.is_ok());
    }

    #[test]
    fn any_file_is_read_or_refused_by_name(text in prop_oneof![knotty(), values().prop_map(|value| value.to_string())], file in "a\\.(json|toml|yaml)") {
        if let Err(error) = Contents::parse(Path::new(&file), text, None) {
            prop_assert!(error.message.contains(&file));
        }
    }

    #[test]
    fn a_quoted_env_value_arrives_whole(value in knotty()) {
        let text = format!("# a\r\nexport A = {} # b\r\nB=pa$s#1\r\n", json!(value));
        prop_assert_eq!(dotenv::parse(&text).unwrap(), [("A".into(), value), ("B".into(), "pa$s#1".into())]);
    }

    #[test]
    fn an_env_fault_is_on_a_line_of_the_file(text in knotty()) {
        if let Err((line, _)) = dotenv::parse(&text) {
            prop_assert!((1..=text.lines().count()).contains(&line));
        }
    }

    #[test]
    fn a_named_secret_is_never_shown(secret in "Z[a-z0-9]{3,9}", noise in knotty()) {
        let words = [
            noise,
            format!("--api-key={secret}"),
            "--token".into(),
            secret.clone(),
            format!("Authorization: Bearer {secret}"),
            format!("X-Api-Key:{secret}"),
            format!("postgres://me:{secret}@host/db"),
            format!("--url=https://host/mcp?a=1&access_token={secret}"),
            format!("{{\"apiKey\": \"{secret}\"}}"),
            format!("Server=db;Password={secret};"),
            format!("run --password {secret} now"),
        ];
        let shown = mask::words(&words).join(" ");
        prop_assert!(!shown.contains(&secret), "{}", shown);
    }
}
