//! A server's result, and the forms in which users get it.

mod block;
mod saved;
mod value;

pub use block::{Binary, Block, Text};
pub use saved::{Saved, save};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::json::Members;
use crate::{Error, Kind};

const KNOWN_MEMBERS: &str = "content contents messages structuredContent isError resultType _meta";

/// The result of a call, a read or a prompt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outcome {
    /// Byte for byte as the server wrote it.
    pub json: String,
    /// Whether the tool's output schema marks a lone `result` key as a wrapper.
    pub wraps_result: bool,
}

/// A view of an [`Outcome`] that copies nothing.
pub struct Parts<'a> {
    /// A call's content, a resource's contents, or the content of a prompt's messages.
    pub blocks: Vec<Block<'a>>,
    /// For a prompt, the role of each block.
    pub roles: Vec<String>,
    /// `structuredContent`, as JSON text.
    pub structured: Option<&'a str>,
    pub is_error: bool,
    wraps_result: bool,
    messages: Option<&'a str>,
}

impl Outcome {
    pub fn parts(&self) -> Parts<'_> {
        self.text_parts().unwrap_or_else(|| self.any_parts())
    }

    /// The usual result, all text, in one pass over it where the general way takes three.
    fn text_parts(&self) -> Option<Parts<'_>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Usual<'a> {
            #[serde(borrow)]
            content: Vec<UsualBlock<'a>>,
            #[serde(borrow)]
            structured_content: Option<&'a RawValue>,
            #[serde(default)]
            is_error: bool,
        }

        #[derive(Deserialize)]
        struct UsualBlock<'a> {
            r#type: &'a str,
            #[serde(borrow)]
            text: &'a RawValue,
        }

        let usual: Usual<'_> =
            serde_json::from_str(&self.json).ok().filter(|_| self.json.starts_with('{'))?;
        let is_text = |block: &UsualBlock| block.r#type == "text" && block.text.get().starts_with('"');
        (!usual.content.is_empty() && usual.content.iter().all(is_text)).then(|| Parts {
            blocks: usual.content.into_iter().map(|block| Block::Text(Text(block.text.get()))).collect(),
            roles: Vec::new(),
            structured: usual.structured_content.map(RawValue::get),
            is_error: usual.is_error,
            wraps_result: self.wraps_result,
            messages: None,
        })
    }

    fn any_parts(&self) -> Parts<'_> {
        let result = Members::of(&self.json);
        let (mut blocks, mut roles) = (Vec::new(), Vec::new());
        blocks.extend(one_or_many(result.get("content")).map(Block::of_content));
        blocks.extend(one_or_many(result.get("contents")).map(Block::of_resource));
        for message in result.items("messages").into_iter().map(Members::of) {
            blocks.extend(one_or_many(message.get("content")).map(Block::of_content));
            roles.resize(blocks.len(), message.string("role").unwrap_or_default().into());
        }
        // A result in no known shape is still the user's data.
        let names = || result.0.iter().map(|(name, _)| &**name);
        let has_list = names().any(|name| matches!(name, "content" | "contents" | "messages"));
        let is_known = |name: &str| match name {
            "description" | "ttlMs" | "cacheScope" => has_list,
            _ => KNOWN_MEMBERS.split(' ').any(|known| known == name),
        };
        let is_foreign = blocks.is_empty() && (!names().all(is_known) || !self.json.starts_with(['{', 'n']));
        Parts {
            blocks,
            roles,
            structured: result.get("structuredContent").or(is_foreign.then_some(&self.json)),
            is_error: result.is_true("isError"),
            wraps_result: self.wraps_result,
            messages: result.get("messages"),
        }
    }
}

fn one_or_many(json: Option<&str>) -> impl Iterator<Item = &str> {
    json.map(|json| crate::json::items(json).unwrap_or_else(|| vec![json])).into_iter().flatten()
}

impl Parts<'_> {
    /// The error that a failed tool reported, with all of its content.
    pub fn error(&self, caller: &crate::Caller) -> Option<Error> {
        if !self.is_error {
            return None;
        }
        let lines = self
            .blocks
            .iter()
            .map(|block| block.line(caller).unwrap_or_else(|error| error.message.clone().into()));
        let text = lines.map(|line| line.trim_end_matches('\n').to_owned()).collect::<Vec<_>>().join("\n");
        let error = Error::new(
            Kind::Server,
            "tool_error",
            if text.is_empty() { "the tool failed".into() } else { text },
        );
        Some(
            self.structured.into_iter().fold(error, |error, json| {
                error.json_detail("structuredContent", crate::json::one_line(json))
            }),
        )
    }
}
