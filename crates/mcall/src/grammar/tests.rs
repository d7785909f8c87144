use mcall_core::arguments::Argument;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn read(words: &[&str]) -> Line {
    let words: Vec<_> = words.iter().map(|word| word.to_string()).collect();
    let facts = Facts {
        is_server: Some(&|name| ["s", "a/b"].contains(&name)),
        is_switch: Some(&|name| name == "dry"),
        is_declared: None,
    };
    parse(&words, facts)
}

fn text(name: &str, value: &str) -> Word {
    Word::Argument(Argument::Text { name: name.into(), value: value.into() })
}

#[test]
fn only_a_switch_lets_the_next_word_stand_alone() {
    let line = read(&["s", "t", "--dry", "-f", "json", "--message", "-f"]);
    assert_eq!(
        line.arguments,
        [Word::Argument(Argument::Switch { name: "dry".into() }), text("message", "-f")]
    );
    assert_eq!(line.flags.value(Flag::Format), Some("json"));
}

#[test]
fn an_exact_server_name_wins_over_a_split() {
    assert_eq!((read(&["a/b"]).verb, read(&["a/b/c"]).words), (Verb::Tools, vec!["c".to_owned()]));
    assert_eq!(read(&["s/x/y"]).words, ["x/y"]);
}

#[test]
fn no_flag_of_ours_turns_a_description_into_a_call() {
    for row in FLAGS
        .iter()
        .filter(|row| row.value.is_empty() || table::CALL.contains(&row.flag) && row.flag != Flag::Args)
    {
        for spelling in row.all_spellings() {
            let words = ["s", "t", spelling, "1"];
            assert_eq!(
                read(&words[..if row.value.is_empty() { 3 } else { 4 }]).verb,
                Verb::Describe,
                "{spelling}"
            );
        }
    }
}

#[test]
fn a_flag_of_ours_that_lacks_its_value_waits_for_the_schema() {
    assert!(parse(&["s", "t", "--stdio"].map(String::from), Facts::default()).needs_schema);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_value_stays_text(name in "x[a-z_.]{0,8}", value in "(-{0,2}|@|\\{)\\PC{0,12}") {
        prop_assume!(value != "-h");
        for words in [vec![format!("{name}={value}")], vec![format!("--{name}={value}")], vec![format!("--{name}"), value.clone()]] {
            let line = read(&["s", "t"].into_iter().chain(words.iter().map(String::as_str)).collect::<Vec<_>>());
            prop_assert!(line.error.is_none());
            prop_assert_eq!(line.arguments, [text(&name, &value)]);
        }
    }

    #[test]
    fn a_line_without_an_error_has_the_words_that_its_verb_needs(
        words in prop::collection::vec("call|direct|add|info|tools|s|a/b|s/t|--|-|--stdio|--read|--query|-f|-o.|--\\PC{0,3}|\\PC{0,4}", 0..7),
    ) {
        let line = parse(&words, Facts::default());
        let row = line.verb.row();
        if line.error.is_none() && ![Flag::Help, Flag::Version].iter().any(|flag| line.flags.has(*flag)) {
            prop_assert!((row.words.0..=row.words.1).contains(&line.words.len()));
            prop_assert!(row.takes != Takes::Server || line.target.is_some());
        }
    }
}
