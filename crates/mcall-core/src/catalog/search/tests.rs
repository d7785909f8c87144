//! Properties that hold for any text and any damage. tests/test_search.py has the ranking.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::catalog::Catalog;

fn searcher(tools: &[(&str, &str)]) -> Searcher {
    let definitions: Vec<_> =
        tools.iter().map(|(name, text)| json!({"name": name, "description": text}).to_string()).collect();
    let catalog = Catalog::new("", &definitions.iter().map(String::as_str).collect::<Vec<_>>()).0;
    Searcher::build("", &[("empty", &[]), ("server", &catalog.tools)])
}

fn names(searcher: &Searcher, query: &str) -> Vec<String> {
    searcher.search(query, &[], usize::MAX).hits.into_iter().map(|hit| hit.tool.name).collect()
}

static SAMPLE: LazyLock<Searcher> =
    LazyLock::new(|| searcher(&[("move_file", "Move or rename a file."), ("weather", "查询天气")]));

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_tool_is_found_first_by_its_name(name in "[a-zA-Z]{2,8}[_.-]\\pL{1,8}", other in any::<String>()) {
        let searcher = searcher(&[("other", &other), (&name, &other)]);
        prop_assert_eq!(&names(&searcher, &name)[0], &name);
        prop_assert!(names(&searcher, &other).len() <= 2);
    }

    #[test]
    fn a_damaged_index_is_refused_or_read_without_a_panic(damage in prop::collection::vec(any::<(usize, u8)>(), 1..400)) {
        let mut bytes = SAMPLE.0.to_vec();
        let length = bytes.len();
        damage.into_iter().for_each(|(at, byte)| bytes[at % length] = byte);
        if Index::read(&bytes).is_some() {
            prop_assert!(names(&Searcher(bytes.into()), "remane or delete a fil 天").len() <= 2);
        }
    }
}
