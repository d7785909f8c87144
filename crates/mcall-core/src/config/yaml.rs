//! YAML as JSON text. YAML needs no quotes, so `1.10` or `007` in a list of arguments must keep its spelling.

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{NonFiniteFloatPolicy, Spanned};

use crate::json;

pub fn to_json(text: &str) -> Result<String, Box<serde_saphyr::Error>> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
    };
    Ok(write(&serde_saphyr::from_str_with_options(text, options)?, text))
}

enum Node {
    Null,
    Text(String),
    /// A number or a boolean, as JSON.
    Plain(String),
    List(Vec<Spanned<Node>>),
    Map(Vec<(String, Spanned<Node>)>),
}

fn write(node: &Spanned<Node>, text: &str) -> String {
    match &node.value {
        Node::Null => "null".into(),
        Node::Text(value) => json::quote(value),
        Node::Plain(value) => {
            let span = node.defined.span();
            let range = span.byte_offset().zip(span.byte_len());
            match range.and_then(|(start, length)| text.get(start as usize..(start + length) as usize)) {
                Some(written) if written != value => json::quote(written),
                _ => value.clone(),
            }
        }
        Node::List(items) => json::array(items.iter().map(|item| write(item, text))),
        Node::Map(members) => members
            .iter()
            .fold(json::Object::new(), |all, (name, value)| all.raw(name, &write(value, text)))
            .finish(),
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyNode)
    }
}

struct AnyNode;

impl<'de> Visitor<'de> for AnyNode {
    type Value = Node;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_str<E>(self, value: &str) -> Result<Node, E> {
        Ok(Node::Text(value.into()))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Plain(value.to_string()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Plain(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Plain(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Plain(serde_json::Value::from(value).to_string()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Node, A::Error> {
        std::iter::from_fn(|| members.next_entry().transpose()).collect::<Result<_, _>>().map(Node::Map)
    }
}
