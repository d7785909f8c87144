//! Arguments to copy: the required parameters of a tool, with values that its schema accepts.

use std::borrow::Cow;

use super::Schema;
use super::schema::{Identity, Shape, Types};
use crate::json::{self, Members};

/// How many values an example may try, and how deep, whatever the schema demands.
const MAX_VALUES: usize = 2000;
const MAX_OBJECTS: usize = 16;
const MAX_ARRAYS: usize = 4;

const FORMATS: &str = "uri=https://example.com url=https://example.com hostname=example.com \
                       email=name@example.com date=2025-01-31 time=09:30:00Z date-time=2025-01-31T09:30:00Z \
                       duration=PT1H uuid=00000000-0000-4000-8000-000000000000 ipv4=192.0.2.1 ipv6=2001:db8::1";

/// The example as one JSON object. A string that the schema says nothing of is its name in capitals.
pub fn object(schema: &Schema) -> String {
    let mut example = Example { open: Vec::new(), budget: MAX_VALUES };
    let walk = schema.walk();
    walk.root().variants().find_map(|variant| example.object(&variant)).unwrap_or_else(|| "{}".to_owned())
}

/// The example as words that follow the tool's name, not yet quoted for a shell.
pub fn words(schema: &Schema) -> Vec<String> {
    let (object, walk) = (object(schema), schema.walk());
    let root = walk.root();
    let word = |(name, value): &(Cow<str>, &str)| {
        let plain = !name.starts_with('-') && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        (plain && !name.is_empty()).then(|| match json::string(value) {
            Some(text) if !text.contains(char::is_control) => format!("{name}={text}"),
            _ if root.property(name).types().has(Types::STRING) => format!("{name}:={value}"),
            _ => format!("{name}={value}"),
        })
    };
    let words: Option<Vec<String>> = Members::of(&object).0.iter().map(word).collect();
    words.filter(|words| !words.is_empty()).unwrap_or(vec![object])
}

struct Example {
    /// The objects being written, so that one that contains itself is noticed.
    open: Vec<Identity>,
    budget: usize,
}

impl Example {
    fn value(&mut self, shape: &Shape, name: &str, arrays: usize) -> Option<String> {
        let suggested = shape.note("examples").and_then(json::items).unwrap_or_default();
        let is_usable = |value: &&str| {
            !matches!(Types::of(value), Types::NULL | Types::ARRAY | Types::OBJECT) && shape.admits(value)
        };
        if let Some(value) = suggested.into_iter().chain(shape.note("default")).find(is_usable) {
            return Some(value.to_owned());
        }
        let made = shape.variants().find_map(|variant| self.variant(&variant, name, arrays));
        made.or_else(|| shape.admits("null").then(|| "null".to_owned()))
    }

    fn variant(&mut self, shape: &Shape, name: &str, arrays: usize) -> Option<String> {
        self.budget = self.budget.checked_sub(1)?;
        if let Some(choice) = shape.choices().into_iter().find(|choice| *choice != "null") {
            return Some(json::one_line(choice).into_owned());
        }
        match Types::named().map(|(_, kind)| kind).find(|&kind| shape.open_types().has(kind))? {
            Types::STRING => Some(json::quote(&string(shape, name))),
            Types::INTEGER => Some(number(shape)),
            Types::BOOLEAN => Some("true".to_owned()),
            Types::ARRAY if arrays < MAX_ARRAYS => Some(self.array(shape, name, arrays)),
            Types::OBJECT => self.object(shape),
            _ => None,
        }
    }

    fn array(&mut self, shape: &Shape, name: &str, arrays: usize) -> String {
        let count = (limit(shape, "minItems").unwrap_or(1.0) as usize).clamp(1, 8);
        let item = self.value(&shape.item(), name, arrays + 1);
        let repeats = if item.as_ref().is_some_and(|item| item.len() > 200) { 1 } else { count };
        json::array(std::iter::repeat_n(item, repeats).flatten())
    }

    fn object(&mut self, shape: &Shape) -> Option<String> {
        let identity = shape.identity();
        if self.open.len() == MAX_OBJECTS || self.open.contains(&identity) && !shape.parameters().is_empty() {
            return None;
        }
        let is_nested = !self.open.is_empty();
        self.open.push(identity);
        // A nested object shows one member even if none is required: `{}` would teach nothing.
        let parameters = shape.parameters().into_iter().enumerate();
        let mut shown = parameters.take_while(|&(index, (_, required))| required || is_nested && index == 0);
        let object = shown.try_fold(json::Object::new(), |object, (_, (name, required))| {
            let value = self.value(&shape.property(name), name, 0);
            (value.is_some() || !required).then(|| object.optional(name, value.as_deref()))
        });
        self.open.pop();
        object.map(json::Object::finish)
    }
}

fn string(shape: &Shape, name: &str) -> String {
    let format = shape.note("format").and_then(json::string).unwrap_or_default();
    let mut samples = FORMATS.split(' ').filter_map(|entry| entry.split_once('='));
    match samples.find(|(known, _)| *known == format) {
        Some((_, sample)) => sample.to_owned(),
        None => capitals(name),
    }
}

/// `pullNumber` gives `PULL_NUMBER`.
fn capitals(name: &str) -> String {
    let (mut capitals, mut after_lower) = (String::new(), false);
    for character in name.chars().filter(|character| !character.is_control()) {
        if std::mem::replace(&mut after_lower, character.is_lowercase()) && character.is_uppercase() {
            capitals.push('_');
        }
        capitals.extend(character.to_uppercase());
    }
    capitals
}

/// 1, or the nearest number within the limits.
fn number(shape: &Shape) -> String {
    let above = limit(shape, "exclusiveMinimum");
    let below = limit(shape, "exclusiveMaximum");
    let (least, most) = (limit(shape, "minimum"), limit(shape, "maximum"));
    let low = least.map(f64::ceil).or(above.map(|above| above.floor() + 1.0)).unwrap_or(f64::MIN);
    let high = most.map(f64::floor).or(below.map(|below| below.ceil() - 1.0)).unwrap_or(f64::MAX);
    match (least.or(above), most.or(below)) {
        (Some(from), Some(to)) if low > high && shape.types().has(Types::NUMBER) => from.midpoint(to),
        _ => 1_f64.max(low).min(high),
    }
    .to_string()
}

fn limit(shape: &Shape, keyword: &str) -> Option<f64> {
    shape.note(keyword)?.parse().ok().filter(|limit: &f64| limit.is_finite())
}
