//! From the words of a command line and a tool's schema to a JSON object.

use serde::{Deserialize, Serialize};

/// One argument of a call, with files and standard input already read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument {
    /// The whole object as JSON text, not yet checked.
    Object(String),
    /// `--args TEXT` or `--params TEXT` (`flag` has no dashes): the whole object, unless the tool claims the name.
    ObjectFlag { flag: String, text: String },
    /// `name=value`, `--name value` or `name@FILE`: converted by the schema.
    Text { name: String, value: String },
    /// `name:=JSON`, not yet checked.
    Json { name: String, json: String },
    /// `--name` with no value: true.
    Switch { name: String },
    /// mcall took this long flag (no dashes) from after the tool's name. An error if the tool has it too.
    Taken { flag: String },
}
