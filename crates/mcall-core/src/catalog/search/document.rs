//! A tool as BM25F sees it: fields of terms.

use serde_json::Value;

use super::index::Traits;
use super::vocabulary::Vocabulary;
use super::{lexicon, words};
use crate::catalog::Tool;
use crate::json::{self, Members};

/// For each field of a [`Document`], its weight and how far its length counts against it.
pub const FIELDS: [(f32, f32); 6] =
    [(3.0, 0.3), (2.0, 0.0), (2.0, 0.75), (0.4, 0.75), (0.5, 0.75), (0.3, 0.75)];

/// How much of a description counts as its opening, at most.
const OPENING: usize = 200;

pub struct Document {
    /// The terms of the name, the server, the opening, the rest of the description, the parameters'
    /// names and choices, and the parameters' descriptions.
    pub fields: [Vec<usize>; FIELDS.len()],
    pub traits: Traits,
}

impl Document {
    pub fn new(vocabulary: &mut Vocabulary, server: &str, tool: &Tool) -> Self {
        let definition = Members::of(&tool.definition);
        let description = tool.description();
        let (opening, rest) = split_opening(description.trim());
        let title = definition.string("title").or_else(|| definition.object("annotations").string("title"));
        let mut parameters = Parameters::default();
        if let Some(Ok(schema)) = definition.get("inputSchema").map(json::tree) {
            parameters.collect(&schema);
        }
        let server = vocabulary.read(server);
        let mut name = vocabulary.read(&tool.name);
        // `slack_post_message` is no more about Slack than its server's other tools.
        if !name.iter().all(|term| server.contains(term)) {
            name.retain(|term| !server.contains(term));
        }
        let mut read = |texts: &[&str]| texts.iter().flat_map(|text| vocabulary.read(text)).collect();
        let fields = [
            name,
            server,
            read(&[opening, &title.unwrap_or_default()]),
            read(&[rest]),
            read(&[&parameters.names]),
            read(&[&parameters.descriptions]),
        ];
        Self { fields, traits: Traits::new(actions(tool, opening), is_deprecated(&description)) }
    }
}

/// The first sentence, and the rest.
fn split_opening(description: &str) -> (&str, &str) {
    let ends = |&(at, c): &(usize, char)| {
        let after = &description[at + c.len_utf8()..];
        c == '。'
            || at >= 20 && ".!?".contains(c) && after.starts_with(char::is_whitespace)
            || at >= 20 && c == '\n' && after.trim_start_matches([' ', '\r']).starts_with('\n')
            || at >= OPENING && !c.is_ascii_alphanumeric()
    };
    description.split_at(description.char_indices().find(ends).map_or(description.len(), |(at, _)| at))
}

/// What the first verb of the name does, or else the verb that the description starts with.
fn actions(tool: &Tool, opening: &str) -> u8 {
    let first = words::split(opening, |_| false).first().map(|word| word.trim_end_matches('s').to_owned());
    let verbs = words::split(&tool.name, |_| false).into_iter().chain(first);
    let named = verbs.map(|word| lexicon::actions(&word)).find(|&actions| actions != 0);
    named.unwrap_or(if tool.read_only { lexicon::READS } else { 0 })
}

/// Only the marks that authors use count: a tool may well be about what is deprecated.
fn is_deprecated(description: &str) -> bool {
    description.contains("DEPRECATED")
        || description.trim_start_matches(|c: char| !c.is_alphabetic()).starts_with("Deprecated")
}

#[derive(Default)]
struct Parameters {
    names: String,
    descriptions: String,
}

impl Parameters {
    /// Definitions are read where they stand, so references need no following and cycles cannot arise.
    fn collect(&mut self, schema: &Value) {
        let members = |key| schema.get(key).and_then(Value::as_object).into_iter().flatten();
        let items = |key| schema.get(key).and_then(Value::as_array).into_iter().flatten();
        self.descriptions.extend(schema["description"].as_str().into_iter().flat_map(|text| [text, "\n"]));
        let names = members("properties").map(|(name, _)| name.as_str());
        self.names.extend(names.chain(items("enum").filter_map(Value::as_str)).flat_map(|name| [name, "\n"]));
        let named =
            ["properties", "$defs", "definitions"].into_iter().flat_map(members).map(|(_, inner)| inner);
        let branches = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(items);
        named.chain(branches).chain(schema.get("items")).for_each(|inner| self.collect(inner));
    }
}
