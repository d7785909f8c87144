//! All that is known of one tool, in the notation of signatures.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::schema::{Identity, Shape, Types};
use super::signature::{self, Detail};
use super::{Schema, Tool, prose};
use crate::json::{self, Members};

const MAX_LEVELS: usize = 24;
const LONG_DESCRIPTION: usize = 300;
/// Members get lines of their own, so they are not shown in the type too.
const PARAMETER: Detail = Detail { choices: usize::MAX, members: 0 };
const RESULT: Detail = Detail { choices: 60, members: 1200 };
/// Keywords and what they are called on a parameter's line.
const FACTS: &str = "default=default,format=format,pattern=pattern,minimum=min,exclusiveMinimum=above,\
                     maximum=max,exclusiveMaximum=below,minLength=min length,maxLength=max length,\
                     minItems=min items,maxItems=max items,examples=such as";

/// The tool's name and hints, its whole description, every parameter, and the type of its result.
pub fn describe(server: &str, tool: &Tool, schema: &Schema) -> String {
    let definition = Members::of(&tool.definition);
    let hint = match definition.object("annotations").is_true("destructiveHint") {
        _ if tool.read_only => " (read-only)",
        true => " (destructive)",
        false => "",
    };
    let mut text = format!("{}{hint}\n", tool.full_name(server));
    let description = prose::tidy(&tool.description());
    if !description.is_empty() {
        text.extend([&description, "\n"]);
    }
    match parameter_lines(schema) {
        lines if lines.is_empty() => text.push_str("No parameters.\n"),
        lines => text.extend(["Parameters:\n", &lines]),
    }
    if let Some(output) = definition.get("outputSchema") {
        text.extend(["Returns: ", &result_type(output, schema.wraps_result()), "\n"]);
    }
    text
}

/// An indented line for each parameter, with the members of an object below it.
pub fn parameter_lines(schema: &Schema) -> String {
    let mut outline = Outline::default();
    outline.object(&schema.walk().root(), "the arguments", 1);
    outline.text
}

fn result_type(output_schema: &str, is_wrapped: bool) -> String {
    let schema = Schema::from_json(output_schema);
    let walk = schema.walk();
    signature::type_name(&if is_wrapped { walk.top().property("result") } else { walk.top() }, RESULT)
}

#[derive(Default)]
struct Outline {
    text: String,
    /// Where each object was spelled out. It is spelled out once, which also ends cycles.
    shown: HashMap<Identity, String>,
    /// Whose line gave each long description, by its place in the schema: many parameters may refer to one.
    told: HashMap<*const u8, String>,
}

impl Outline {
    fn line(&mut self, level: usize, line: &str) {
        self.text.extend(std::iter::repeat_n("  ", level).chain([line, "\n"]));
    }

    /// `limit?:integer (default 10, max 100) - How many to return`
    fn parameter(&mut self, level: usize, name: &str, required: bool, shape: &Shape) {
        let written = description(shape);
        let about = match self.told.entry(written.as_ptr()) {
            Entry::Occupied(first) => format!("as for {}", first.get()),
            Entry::Vacant(place) => {
                if written.len() > LONG_DESCRIPTION {
                    place.insert(prose::label(name).into());
                }
                prose::one_line(&json::string(written).unwrap_or_default())
            }
        };
        let dash = if about.is_empty() { "" } else { " - " };
        self.line(level, &[&summary(name, required, shape), dash, &about].concat());
    }

    fn object(&mut self, shape: &Shape, owner: &str, level: usize) {
        let variants: Vec<_> = shape.variants().filter(|variant| !variant.parameters().is_empty()).collect();
        if variants.is_empty() {
            return;
        }
        if level > MAX_LEVELS {
            return self.line(level, "…");
        }
        match self.shown.entry(shape.identity()) {
            Entry::Vacant(entry) => entry.insert(owner.to_owned()),
            Entry::Occupied(entry) => {
                let line = format!("as in {}", entry.get());
                return self.line(level, &line);
            }
        };
        match variants.as_slice() {
            [only] => only.parameters().into_iter().for_each(|parameter| self.member(only, parameter, level)),
            _ => self.alternatives(&variants, level),
        }
    }

    /// What all variants share, then what each one adds.
    fn alternatives(&mut self, variants: &[Shape], level: usize) {
        let lists: Vec<Vec<_>> = variants.iter().map(|variant| outlined(variant)).collect();
        let mut counts = HashMap::<_, usize>::new();
        lists.iter().flatten().for_each(|(_, key)| *counts.entry(key).or_default() += 1);
        for (parameter, _) in lists[0].iter().filter(|(_, key)| counts[key] == lists.len()) {
            self.member(&variants[0], *parameter, level);
        }
        let mut heading = "either";
        for (variant, list) in variants.iter().zip(&lists) {
            let own: Vec<_> = list.iter().filter(|(_, key)| counts[key] < lists.len()).collect();
            if !own.is_empty() {
                self.line(level, std::mem::replace(&mut heading, "or"));
                own.into_iter().for_each(|(parameter, _)| self.member(variant, *parameter, level + 1));
            }
        }
    }

    fn member(&mut self, parent: &Shape, (name, required): (&str, bool), level: usize) {
        let shape = parent.property(name);
        self.parameter(level, name, required, &shape);
        self.inside(&shape, name, level + 1);
    }

    /// The members of an object, of the items of an array, or of the values of a map.
    fn inside(&mut self, shape: &Shape, owner: &str, level: usize) {
        let mut shape = shape.clone();
        for _ in 0..4 {
            self.object(&shape, owner, level);
            let values = shape.other();
            if level <= MAX_LEVELS && shape.types().has(Types::OBJECT) && values.types() != Types::ANY {
                self.parameter(level, "*", true, &values);
                self.object(&values, owner, level + 1);
            }
            shape = shape.item();
        }
    }
}

/// What must match for two variants to share a parameter: its line, its members and its items' members.
type Likeness<'a> = (String, &'a str, Identity, Identity);

fn outlined<'a>(variant: &Shape<'a>) -> Vec<((&'a str, bool), Likeness<'a>)> {
    let keyed = |(name, required)| {
        let shape = variant.property(name);
        (
            (name, required),
            (summary(name, required, &shape), description(&shape), shape.identity(), shape.item().identity()),
        )
    };
    variant.parameters().into_iter().map(keyed).collect()
}

fn summary(name: &str, required: bool, shape: &Shape) -> String {
    let mut line = signature::parameter(name, required, shape, PARAMETER);
    let facts = facts(shape);
    if !facts.is_empty() {
        line.extend([" (", &facts.join(", "), ")"]);
    }
    line
}

/// As JSON text.
fn description<'a>(shape: &Shape<'a>) -> &'a str {
    shape.note("description").or_else(|| shape.item().note("description")).unwrap_or_default()
}

fn facts(shape: &Shape) -> Vec<String> {
    let fact = |(keyword, label): (&str, &str)| {
        let value = shape.note(keyword)?;
        // Generators write these on every integer and every required string, and a format says what its pattern does.
        let is_noise = value.trim_start_matches('-') == "9007199254740991" && keyword != "default"
            || matches!((keyword, value), ("minLength", "0" | "1") | ("minItems", "0"))
            || keyword == "pattern" && shape.note("format").is_some();
        let shown = match json::string(value) {
            Some(pattern) if keyword == "pattern" => prose::one_line(&pattern),
            _ => signature::literal(value),
        };
        (!is_noise).then(|| format!("{label} {shown}"))
    };
    let deprecated = (shape.note("deprecated") == Some("true")).then(|| "deprecated".to_owned());
    FACTS.split(',').filter_map(|entry| entry.split_once('=')).filter_map(fact).chain(deprecated).collect()
}
