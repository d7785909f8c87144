//! Reads a schema into nodes that point at each other by index, so a `$ref` costs nothing and may form a cycle.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::Types;
use crate::json::{self, Members};

/// Keywords that are shown and feed examples, but that only the server enforces.
const NOTES: &str = "description default examples format pattern minimum maximum exclusiveMinimum \
                     exclusiveMaximum minLength maxLength minItems maxItems deprecated";

/// The default allows any value.
#[derive(Debug, Default)]
pub(super) struct Node {
    pub types: Types,
    /// `enum` or `const`, as JSON texts.
    pub choices: Option<Vec<String>>,
    pub properties: IndexMap<String, usize>,
    pub required: IndexSet<String>,
    pub others: Others,
    pub item: Option<usize>,
    /// `$ref` and `allOf`.
    pub all_of: Vec<usize>,
    /// `anyOf` and `oneOf`: one of each list must hold.
    pub any_of: Vec<Vec<usize>>,
    /// Keywords of [`NOTES`] with their JSON texts.
    pub notes: Vec<(&'static str, String)>,
}

/// What a schema says of names that it does not list.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Others {
    #[default]
    Unsaid,
    Refused,
    Allowed(usize),
}

/// The root is the first node.
pub(super) fn read(root: &str) -> Vec<Node> {
    let mut reader =
        Reader { root, sources: IndexMap::new(), children: HashMap::new(), budget: 32 * root.len() };
    reader.index(root);
    let mut nodes = Vec::new();
    while let Some((_, &source)) = reader.sources.get_index(nodes.len()) {
        nodes.push(if reader.afford(source) { reader.node(source) } else { Node::default() });
    }
    nodes
}

struct Reader<'a> {
    root: &'a str,
    /// The text of each node by its address, breadth first.
    sources: IndexMap<*const u8, &'a str>,
    /// The containers that references have passed through, by address.
    children: HashMap<*const u8, HashMap<Cow<'a, str>, &'a str>>,
    /// Bytes left to scan. Each level of nesting scans its text again, and this keeps the total linear.
    budget: usize,
}

impl<'a> Reader<'a> {
    fn afford(&mut self, source: &str) -> bool {
        self.budget.checked_sub(source.len()).map(|left| self.budget = left).is_some()
    }

    fn index(&mut self, source: &'a str) -> usize {
        self.sources.insert_full(source.as_ptr(), source).0
    }

    fn indices(&mut self, sources: Vec<&'a str>) -> Vec<usize> {
        sources.into_iter().map(|source| self.index(source)).collect()
    }

    fn node(&mut self, source: &'a str) -> Node {
        let schema = Members::of(source);
        // Zod writes an optional value as `anyOf: [{"not": {}}, …]`.
        let allows_all =
            |inner: &str| inner == "true" || Members::parse(inner).is_ok_and(|inner| inner.0.is_empty());
        if source == "false" || schema.get("not").is_some_and(allows_all) {
            return Node { types: Types::NONE, ..Node::default() };
        }
        let target = schema.string("$ref").and_then(|reference| self.follow(&reference));
        let properties = schema.object("properties").0.into_iter();
        let groups = ["anyOf", "oneOf"].map(|keyword| schema.items(keyword));
        // The items of a tuple differ by position, and are left to the server.
        let item =
            schema.get("items").filter(|item| item.starts_with('{') && schema.get("prefixItems").is_none());
        Node {
            types: types(&schema),
            choices: choices(&schema),
            properties: properties.map(|(name, source)| (name.into_owned(), self.index(source))).collect(),
            required: schema
                .items("required")
                .into_iter()
                .filter_map(json::string)
                .map(Cow::into_owned)
                .collect(),
            others: self.others(&schema, target.is_none() && schema.get("$ref").is_some()),
            item: item.map(|source| self.index(source)),
            all_of: self.indices(target.into_iter().chain(schema.items("allOf")).collect()),
            any_of: groups
                .into_iter()
                .filter(|group| !group.is_empty())
                .map(|group| self.indices(group))
                .collect(),
            notes: NOTES.split(' ').filter_map(|name| Some((name, schema.get(name)?.to_owned()))).collect(),
        }
    }

    fn others(&mut self, schema: &Members<'a>, dangling: bool) -> Others {
        // These can bring in names that this view does not follow.
        let mut unfollowed =
            "patternProperties then else dependentSchemas dependencies $dynamicRef".split(' ');
        if dangling || unfollowed.any(|keyword| schema.get(keyword).is_some()) {
            return Others::Allowed(self.index("true"));
        }
        match schema.get("additionalProperties").or_else(|| schema.get("unevaluatedProperties")) {
            None => Others::Unsaid,
            Some("false") => Others::Refused,
            Some(source) => Others::Allowed(self.index(source)),
        }
    }

    /// The text that a local JSON pointer names.
    fn follow(&mut self, reference: &str) -> Option<&'a str> {
        let mut steps = reference.strip_prefix('#')?.split('/');
        steps.next().filter(|anchor| anchor.is_empty())?;
        steps.try_fold(self.root, |parent, step| self.child(parent, &unescape(step)))
    }

    fn child(&mut self, parent: &'a str, name: &str) -> Option<&'a str> {
        if !self.children.contains_key(&parent.as_ptr()) && self.afford(parent) {
            let children = match json::items(parent) {
                Some(items) => (0_usize..).map(|position| position.to_string().into()).zip(items).collect(),
                None => Members::of(parent).0.into_iter().collect(),
            };
            self.children.insert(parent.as_ptr(), children);
        }
        self.children.get(&parent.as_ptr())?.get(name).copied()
    }
}

/// One step of a JSON pointer in a URI's fragment.
fn unescape(step: &str) -> String {
    let field = format!("={}", step.replace('+', "%2B").replace('&', "%26"));
    let decoded: String = url::form_urlencoded::parse(field.as_bytes()).map(|(_, value)| value).collect();
    decoded.replace("~1", "/").replace("~0", "~")
}

fn types(schema: &Members) -> Types {
    let names = match schema.get("type") {
        Some(written) => json::items(written).unwrap_or_else(|| vec![written]),
        None if schema.get("properties").is_some() => vec![r#""object""#],
        None if schema.get("items").is_some() => vec![r#""array""#],
        None => Vec::new(),
    };
    let known =
        |name: &str| Types::named().find(|(known, _)| known.eq_ignore_ascii_case(name.trim_matches('"')));
    let named = names.into_iter().map(|name| known(name).map_or(Types::ANY, |(_, kind)| kind));
    let types = named.reduce(|all, kind| all | kind).unwrap_or(Types::ANY);
    if schema.is_true("nullable") { types | Types::NULL } else { types }
}

fn choices(schema: &Members) -> Option<Vec<String>> {
    // Not `get`, to which null is absent.
    let constant = schema.0.iter().find(|(name, _)| name == "const");
    let listed = constant.map_or_else(|| schema.items("enum"), |&(_, only)| vec![only]);
    (!listed.is_empty()).then(|| listed.into_iter().map(str::to_owned).collect())
}
