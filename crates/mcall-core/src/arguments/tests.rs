//! Properties of `build`. Single cases are tested through the command, in `tests/test_arguments.py`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Argument, build};
use crate::Kind;
use crate::catalog::{Catalog, Schema, describe, example};
use crate::json::{self, Members};

const NAME: &str = "a|b|aB|a_b|a\\.b|b\\.a\\.b|no-a|\\PC{0,3}";
const NUMBER: &str = "-?(0|[1-9][0-9]{0,35})(\\.[0-9]{1,25})?([eE][+-]?[0-9]{1,2})?";
const STRING: &str = r#""([a-z é😀]|\\u00e9|\\ud83d|\\n|\\/|\\"|\\\\){0,6}""#;

/// JSON text as a person might write it.
fn written() -> impl Strategy<Value = String> {
    prop_oneof![NUMBER, STRING, "true|false|null"].prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(|items| format!("[ {}]", items.join(" ,"))),
            object(inner),
        ]
    })
}

fn object(value: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    prop::collection::vec((STRING, value), 0..4).prop_map(|members| {
        let member =
            |(index, (key, value)): (usize, &(String, String))| format!("\"{index}{} : {value}", &key[1..]);
        format!("{{{} }}", members.iter().enumerate().map(member).collect::<Vec<_>>().join(", "))
    })
}

/// Schemas with cycles, dangling references, contradictions and misused keywords.
fn schema() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        "string|integer|number|boolean|array|object|null|odd".prop_map(|kind| json!({"type": kind})),
        "#|#/properties/a|#/anyOf/0|#/nowhere|https://x".prop_map(|target| json!({"$ref": target})),
        Just(json!({"enum": ["x", 1, null]})),
        Just(json!({"type": ["integer", "null"], "required": null, "properties": 5, "default": "x"})),
        any::<bool>().prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 3, |inner| {
        let properties = prop::collection::btree_map(NAME, inner.clone(), 0..4);
        prop_oneof![
            3 => (properties, prop::collection::vec(NAME, 0..2))
                .prop_map(|(properties, required)| json!({"properties": properties, "required": required})),
            1 => ("items|additionalProperties", inner.clone()).prop_map(|(keyword, inner)| json!({keyword: inner})),
            2 => ("anyOf|oneOf|allOf", prop::collection::vec(inner, 0..3))
                .prop_map(|(keyword, options)| json!({keyword: options})),
        ]
    })
}

fn argument() -> impl Strategy<Value = Argument> {
    let text = || prop_oneof![written(), any::<String>()];
    prop_oneof![
        text().prop_map(Argument::Object),
        (NAME, text()).prop_map(|(flag, text)| Argument::ObjectFlag { flag, text }),
        (NAME, text()).prop_map(|(name, value)| Argument::Text { name, value }),
        (NAME, text()).prop_map(|(name, json)| Argument::Json { name, json }),
        NAME.prop_map(|name| Argument::Switch { name }),
    ]
}

fn converted(kind: &str, value: &str) -> String {
    let schema = Schema::from_json(&json!({"properties": {"a": {"type": kind}}}).to_string());
    let arguments = [Argument::Text { name: "a".into(), value: value.into() }];
    Members::of(&build(&arguments, &schema, true).unwrap()).get("a").unwrap().to_owned()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_result_is_one_line_of_json_or_a_usage_error(
        schema in schema(),
        arguments in prop::collection::vec(argument(), 0..4),
        validate: bool,
    ) {
        match build(&arguments, &Schema::from_json(&schema.to_string()), validate) {
            Ok(built) => prop_assert!(Members::parse(&built).is_ok() && !built.contains(['\n', '\r']), "{built}"),
            Err(error) => prop_assert_eq!(error.kind, Kind::Usage),
        }
    }

    #[test]
    fn a_lone_object_is_sent_as_written(text in object(written())) {
        let arguments = [Argument::Object(text.clone())];
        prop_assert_eq!(build(&arguments, &Schema::from_json("{}"), true).unwrap(), text);
    }

    #[test]
    fn a_named_argument_leaves_the_other_members_as_written(key in STRING, value in written(), added in written()) {
        let whole = Argument::Object(format!("{{\n {key} : {value} , \"0\": 0}}"));
        let arguments = [Argument::Json { name: "0".into(), json: added.clone() }, whole];
        let built = build(&arguments, &Schema::from_json("{}"), true).unwrap();
        prop_assert_eq!(built, format!("{{{key}:{value},\"0\":{added}}}"));
    }

    #[test]
    fn text_for_a_string_arrives_unchanged(text in prop_oneof![written(), any::<String>()]) {
        prop_assert_eq!(json::string(&converted("string", &text)).unwrap().into_owned(), text);
    }

    #[test]
    fn a_number_keeps_its_digits(number in NUMBER) {
        prop_assert_eq!(converted("number", &number), number);
    }

    #[test]
    fn any_schema_can_be_shown(schema in schema()) {
        let (catalog, _) = Catalog::new("", &[&json!({"name": "t", "inputSchema": schema}).to_string()]);
        let (tool, schema) = (&catalog.tools[0], Schema::of(&catalog.tools[0]));
        prop_assert!(!tool.signature("s").contains('\n'));
        prop_assert_eq!(describe("s", tool, &schema).contains("Parameters:"), schema.has_parameters());
        let arguments = [Argument::Object(example::object(&schema))];
        // No example exists where the schema contradicts itself.
        if let Err(error) = build(&arguments, &schema, true) {
            prop_assert!(example::object(&schema) == "{}", "{error}");
        }
    }
}
