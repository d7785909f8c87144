//! One block of content.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::saved::{Saved, save};
use crate::json::{self, Members};
use crate::{Caller, Result};

pub enum Block<'a> {
    Text(Text<'a>),
    Binary(Box<Binary<'a>>),
    /// A `resource_link`, as JSON text.
    Link(&'a str),
    /// A block of a type that mcall does not know, or a malformed one, as JSON text.
    Other(&'a str),
}

/// A JSON string, still escaped.
#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a str);

pub struct Binary<'a> {
    /// `image`, `audio` or `resource`.
    pub kind: Cow<'a, str>,
    pub mime_type: Cow<'a, str>,
    pub bytes: Vec<u8>,
}

impl<'a> Text<'a> {
    pub fn get(self) -> Cow<'a, str> {
        json::string(self.0).unwrap_or_default()
    }
}

impl<'a> Block<'a> {
    pub(super) fn of_content(json: &'a str) -> Self {
        if json.starts_with('"') {
            return Self::Text(Text(json));
        }
        let block = Members::of(json);
        let kind = block.string("type").unwrap_or("text".into());
        let known = match &*kind {
            "text" => text(&block),
            "image" | "audio" => binary(kind, &block, "data"),
            "resource" => block.get("resource").map(Self::of_resource),
            "resource_link" => Some(Self::Link(json)),
            _ => None,
        };
        known.unwrap_or(Self::Other(json))
    }

    pub(super) fn of_resource(json: &'a str) -> Self {
        let resource = Members::of(json);
        // Some servers write both members, and leave one empty.
        let has_blob = resource.get("blob").is_some_and(|blob| blob != r#""""#);
        let text = text(&resource).filter(|_| !has_blob || resource.get("text") != Some(r#""""#));
        text.or_else(|| binary("resource".into(), &resource, "blob")).unwrap_or(Self::Other(json))
    }

    /// The block for a reader: its text, or one line about it. A binary block is saved to a file.
    pub fn line(&self, caller: &Caller) -> Result<Cow<'a, str>> {
        Ok(match self {
            Self::Text(text) => text.get(),
            Self::Binary(binary) => binary.save(caller)?.to_string().into(),
            Self::Link(json) => {
                let link = Members::of(json);
                let about: Vec<_> =
                    ["name", "mimeType", "description"].iter().filter_map(|name| link.string(name)).collect();
                let about = if about.is_empty() { String::new() } else { format!(" ({})", about.join(", ")) };
                format!("link: {}{about}", link.string("uri").unwrap_or_default())
                    .replace(['\n', '\r'], " ")
                    .into()
            }
            Self::Other(json) => json::one_line(json),
        })
    }
}

impl Binary<'_> {
    pub fn save(&self, caller: &Caller) -> Result<Saved> {
        save(caller, &self.mime_type, &self.bytes)
    }
}

fn text<'a>(block: &Members<'a>) -> Option<Block<'a>> {
    block.get("text").filter(|json| json.starts_with('"')).map(|json| Block::Text(Text(json)))
}

fn binary<'a>(kind: Cow<'a, str>, block: &Members<'a>, member: &str) -> Option<Block<'a>> {
    const LENIENT: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let base64 = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT);
    let encoded = block.string(member)?;
    // Servers also send it in lines, in the URL-safe alphabet, or as a data URL.
    let tidied = || {
        let standard = |byte| match byte {
            b'-' => Some(b'+'),
            b'_' => Some(b'/'),
            b'\n' | b'\r' => None,
            other => Some(other),
        };
        encoded.rsplit(',').next().unwrap_or_default().bytes().filter_map(standard).collect::<Vec<_>>()
    };
    let bytes = base64.decode(&*encoded).or_else(|_| base64.decode(tidied())).ok()?;
    let mime_type = block.string("mimeType").unwrap_or("application/octet-stream".into());
    Some(Block::Binary(Box::new(Binary { kind, mime_type, bytes })))
}
