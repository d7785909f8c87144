//! One view of a JSON Schema for signatures, descriptions, examples and arguments.
//!
//! Whatever cannot be understood, such as a dangling or remote `$ref`, allows any value: the server decides.

mod graph;
mod headers;
mod names;
mod shape;
mod types;

pub(crate) use names::Unresolved;
pub(crate) use shape::{Identity, Shape, Walk};
pub(crate) use types::Types;

use super::Tool;
use crate::json::Members;

/// A property's path and the name in its `x-mcp-header`.
pub type HeaderParameter = (Vec<String>, String);

#[derive(Debug)]
pub struct Schema {
    nodes: Vec<graph::Node>,
    source: String,
    has_output_schema: bool,
    wraps_result: bool,
}

impl Schema {
    pub fn of(tool: &Tool) -> Self {
        let definition = Members::of(&tool.definition);
        let output = definition.object("outputSchema");
        Self {
            has_output_schema: !output.0.is_empty(),
            wraps_result: marks_wrapper(&output, &tool.name),
            ..Self::from_json(definition.get("inputSchema").unwrap_or("{}"))
        }
    }

    pub fn from_json(input_schema: &str) -> Self {
        let nodes = graph::read(input_schema);
        Self { nodes, source: input_schema.to_owned(), has_output_schema: false, wraps_result: false }
    }

    pub fn has_parameters(&self) -> bool {
        !self.walk().root().parameters().is_empty()
    }

    /// Whether `{}` would be refused.
    pub fn has_required(&self) -> bool {
        !self.walk().root().missing(|_| false).is_empty()
    }

    /// Whether `--name` means a boolean parameter, and so needs no value.
    pub fn is_switch(&self, name: &str) -> bool {
        let walk = self.walk();
        let root = walk.root();
        root.resolve(name).is_ok_and(|(_, shape)| shape.is_boolean()) || root.negated(name).is_some()
    }

    /// Whether the schema itself has a parameter that this name means.
    pub fn declares(&self, name: &str) -> bool {
        let walk = self.walk();
        let root = walk.root();
        [name, name.split('.').next().unwrap_or(name)].iter().any(|name| !root.spellings(name).is_empty())
    }

    /// The names of the members at a dotted path, or of the parameters for an empty one.
    pub fn names(&self, parent: &str) -> Vec<String> {
        let walk = self.walk();
        let root = walk.root();
        let shape =
            if parent.is_empty() { Some(root) } else { root.resolve(parent).ok().map(|(_, shape)| shape) };
        shape.iter().flat_map(Shape::parameters).map(|(name, _)| name.to_owned()).collect()
    }

    /// The JSON texts of the values listed for a parameter or for its items; for a boolean, both.
    pub fn choices(&self, name: &str) -> Vec<String> {
        let walk = self.walk();
        match walk.root().resolve(name) {
            Ok((_, shape)) if shape.is_boolean() => vec!["true".to_owned(), "false".to_owned()],
            Ok((_, shape)) => {
                shape.choices().into_iter().chain(shape.item().choices()).map(str::to_owned).collect()
            }
            Err(_) => Vec::new(),
        }
    }

    pub fn has_output_schema(&self) -> bool {
        self.has_output_schema
    }

    /// Whether the output schema marks a lone `result` key as a wrapper around the real value.
    pub fn wraps_result(&self) -> bool {
        self.wraps_result
    }

    /// The parameters to mirror into HTTP headers, or why the specification rejects this tool.
    pub fn header_parameters(&self) -> Result<Vec<HeaderParameter>, String> {
        headers::find(self)
    }

    pub(crate) fn walk(&self) -> Walk<'_> {
        Walk::new(&self.nodes, self.source.len())
    }
}

/// FastMCP sets a flag. The official Python SDK names its wrapper after the function.
fn marks_wrapper(output: &Members, tool: &str) -> bool {
    let named_for_tool =
        output.string("title").is_some_and(|title| title.strip_suffix("Output") == Some(tool));
    output.is_true("x-fastmcp-wrap-result")
        || named_for_tool
            && matches!(output.object("properties").0.as_slice(), [(name, _)] if name == "result")
}
