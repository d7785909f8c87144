//! `x-mcp-header`: parameters that Streamable HTTP mirrors into headers.

use std::collections::HashSet;

use serde_json::Value;

use super::{HeaderParameter, Schema, Types};
use crate::json;

const KEYWORD: &str = "x-mcp-header";

pub(super) fn find(schema: &Schema) -> Result<Vec<HeaderParameter>, String> {
    let mut found = Vec::new();
    if schema.source.contains(KEYWORD) {
        let tree =
            json::tree(&schema.source).map_err(|cause| format!("its schema cannot be read: {cause}"))?;
        collect(&tree, Some(&[]), &mut found)?;
    }
    let (walk, mut names) = (schema.walk(), HashSet::new());
    let root = walk.root();
    for (path, name) in &found {
        let types =
            path.iter().fold(root.clone(), |shape, key| shape.property(key)).types().without(Types::NULL);
        if types == Types::NONE || !(Types::STRING | Types::INTEGER | Types::BOOLEAN).has(types) {
            return Err(format!("{KEYWORD} {name:?} is not on a string, an integer or a boolean"));
        }
        if !names.insert(name.to_ascii_lowercase()) {
            return Err(format!("{KEYWORD} {name:?} is used twice"));
        }
    }
    Ok(found)
}

/// `path` is `None` once the way from the root has passed through anything but `properties`.
fn collect(schema: &Value, path: Option<&[&str]>, found: &mut Vec<HeaderParameter>) -> Result<(), String> {
    for option in schema.as_array().into_iter().flatten() {
        collect(option, None, found)?;
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match keyword.as_str() {
            KEYWORD => found.push(parameter(value, path)?),
            "default" | "const" | "enum" | "examples" | "example" => {}
            "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
                for (name, child) in value.as_object().into_iter().flatten() {
                    let path = path.filter(|_| keyword == "properties").map(|path| [path, &[name]].concat());
                    collect(child, path.as_deref(), found)?;
                }
            }
            _ => collect(value, None, found)?,
        }
    }
    Ok(())
}

fn parameter(name: &Value, path: Option<&[&str]>) -> Result<HeaderParameter, String> {
    let is_token = |name: &&str| http::HeaderName::from_bytes(name.as_bytes()).is_ok();
    match (name.as_str().filter(is_token), path) {
        (None, _) => Err(format!("{KEYWORD} {name} is not a header name")),
        (_, None | Some([])) => Err(format!("{KEYWORD} {name} is not on a plain property")),
        (Some(name), Some(path)) => Ok((path.iter().map(|&key| key.to_owned()).collect(), name.to_owned())),
    }
}
