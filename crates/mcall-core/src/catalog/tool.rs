//! One tool, with what listings show of it worked out ahead.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Schema, prose, signature};
use crate::json::Members;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    pub name: String,
    /// The server's `readOnlyHint`.
    pub read_only: bool,
    /// What stands between a signature's parentheses.
    pub parameters: String,
    /// The first sentence of the description, on one line.
    pub summary: String,
    /// The JSON text that the server sent.
    pub definition: String,
}

impl Tool {
    pub(super) fn parse(definition: &str) -> Result<Self, &'static str> {
        let members = Members::parse(definition).map_err(|_| "it is not an object")?;
        let name = members.string("name").filter(|name| !name.is_empty()).ok_or("it has no name")?;
        Ok(Self {
            name: name.into_owned(),
            read_only: members.object("annotations").is_true("readOnlyHint"),
            parameters: signature::parameters(&Schema::from_json(members.get("inputSchema").unwrap_or("{}"))),
            summary: prose::first_sentence(&description(&members)),
            definition: definition.to_owned(),
        })
    }

    /// `server/name(required, optional?:type)`; an empty `server` leaves out the prefix.
    pub fn signature(&self, server: &str) -> String {
        self.full_name(server) + "(" + &self.parameters + ")"
    }

    pub(super) fn full_name(&self, server: &str) -> String {
        [server, if server.is_empty() { "" } else { "/" }, &prose::label(&self.name)].concat()
    }

    /// The whole description, or else the title. This parses the definition.
    pub fn description(&self) -> Cow<'_, str> {
        description(&Members::of(&self.definition))
    }
}

fn description<'a>(definition: &Members<'a>) -> Cow<'a, str> {
    let texts = ["description", "title"].into_iter().filter_map(|name| definition.string(name));
    texts.into_iter().find(|text| !text.trim().is_empty()).unwrap_or_default()
}
