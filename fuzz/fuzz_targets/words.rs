//! The command line's grammar. The input is one word a line.
#![no_main]

#[allow(dead_code, unused_imports, reason = "the command uses the rest")]
#[path = "../../crates/mcall/src/grammar/mod.rs"]
mod grammar;

use grammar::{Facts, Flag, Line, Takes, Verb, Word};
use mcall_core::Kind;
use mcall_core::arguments::Argument;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let words: Vec<_> = input.split('\n').map(str::to_owned).collect();
    let line = grammar::parse(&words, Facts::default());
    is_whole_or_refused(&line);
    for answer in [false, true] {
        let informed = grammar::parse(
            &words,
            Facts { is_server: Some(&|_| answer), is_declared: None, is_switch: Some(&|_| answer) },
        );
        is_whole_or_refused(&informed);
        if line.error.is_none()
            && !line.needs_schema
            && line.needs_servers.is_none()
            && line.verb == Verb::Call
        {
            assert!(informed.error.is_none(), "a call that asks for no facts depends on none");
            assert!(line.target == informed.target && line.verb == informed.verb);
            assert_eq!((&line.words, &line.arguments), (&informed.words, &informed.arguments));
        }
    }
    any_value_stays_text(input);
});

fn is_whole_or_refused(line: &Line) {
    let row = line.verb.row();
    if let Some(error) = &line.error {
        assert!(error.kind == Kind::Usage && error.suggestion.is_some(), "{error:?}");
    } else if ![Flag::Help, Flag::Version, Flag::Skill].iter().any(|flag| line.flags.has(*flag)) {
        assert!((row.words.0..=row.words.1).contains(&line.words.len()));
        assert!(row.takes != Takes::Server || line.target.is_some());
    }
}

fn any_value_stays_text(value: &str) {
    for spelling in [&[&*format!("x={value}")][..], &[&format!("--x={value}")], &["--x", value]] {
        let words: Vec<_> = ["s", "t"].iter().chain(spelling).map(|word| word.to_string()).collect();
        let line =
            grammar::parse(&words, Facts { is_server: None, is_declared: None, is_switch: Some(&|_| false) });
        // These hold a call back, so a name whose value is missing must not swallow one.
        let is_refused =
            spelling.len() == 2 && matches!(value, "--dry-run" | "--read-only" | "--help" | "-h");
        assert!(line.error.is_some() == is_refused && line.verb == Verb::Call);
        assert_eq!(
            line.arguments,
            [Word::Argument(Argument::Text { name: "x".into(), value: value.into() })]
        );
    }
}
