//! The entries of one file, kept encoded: a command that needs one does not pay for the others.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::definition::Definition;

/// Names with their encoded definitions, one after another.
#[derive(Default, Serialize, Deserialize)]
pub struct Definitions(Bytes);

impl Definitions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<Definition> {
        self.select(Some(name)).next().map(|(_, definition)| definition)
    }

    /// All in the file's order, or the one of a name.
    pub fn select(&self, only: Option<&str>) -> impl Iterator<Item = (&str, Definition)> {
        let mut rest = &self.0[..];
        let rows = std::iter::from_fn(move || {
            let row: (&str, &[u8]);
            (row, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(row)
        });
        rows.filter(move |(name, _)| only.is_none_or(|only| only == *name))
            .filter_map(|(name, encoded)| Some((name, postcard::from_bytes(encoded).ok()?)))
            .take(only.map_or(usize::MAX, |_| 1))
    }
}

/// The last of a repeated name wins, in the place of the first.
impl<'a> FromIterator<(&'a str, Definition)> for Definitions {
    fn from_iter<I: IntoIterator<Item = (&'a str, Definition)>>(entries: I) -> Self {
        let plain = "definitions are plain data";
        let encode = |(name, definition)| (name, postcard::to_stdvec(&definition).expect(plain));
        let rows: indexmap::IndexMap<&str, Vec<u8>> = entries.into_iter().map(encode).collect();
        Self(rows.iter().fold(Vec::new(), |all, row| postcard::to_extend(&row, all).expect(plain)).into())
    }
}
