//! The layout of the index. Everything in it is borrowed from one mapped file.

use serde::{Deserialize, Serialize};

use super::table::Table;

#[derive(Serialize, Deserialize)]
pub struct Index<'a> {
    /// Stands for the tool lists that the index was made from.
    pub stamp: &'a str,
    /// Each server's name and number of tools. A server's tools are numbered in a row.
    #[serde(borrow)]
    pub servers: Vec<(&'a str, u32)>,
    /// A [`Traits`] for each tool.
    pub traits: &'a [u8],
    /// Each [`Tool`](crate::catalog::Tool), whole, so that a result needs no other file.
    pub tools: Table<'a>,
    /// [`Term`]s, sorted.
    pub terms: Table<'a>,
    /// Each word as it was written, with the row of its term, sorted: typos and prefixes are of words, not stems.
    pub spellings: Table<'a>,
}

impl<'a> Index<'a> {
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let index: Self = postcard::from_bytes(bytes).ok()?;
        let tools: u64 = index.servers.iter().map(|&(_, size)| u64::from(size)).sum();
        (tools == index.traits.len() as u64).then_some(index)
    }

    /// The number of each tool's server.
    pub fn owners(&self) -> Vec<u32> {
        let sizes = self.servers.iter().map(|&(_, size)| size as usize);
        sizes.zip(0..).flat_map(|(size, server)| std::iter::repeat_n(server, size)).collect()
    }
}

/// The kinds of action that a tool's name speaks of, and whether it is deprecated.
#[derive(Clone, Copy)]
pub struct Traits(pub u8);

impl Traits {
    const DEPRECATED: u8 = 0x80;

    pub fn new(actions: u8, deprecated: bool) -> Self {
        Self(actions | if deprecated { Self::DEPRECATED } else { 0 })
    }

    pub fn actions(self) -> u8 {
        self.0 & !Self::DEPRECATED
    }

    pub fn is_deprecated(self) -> bool {
        self.0 & Self::DEPRECATED != 0
    }
}

/// A stem, a phrase of the lexicon, or a tool's whole name.
#[derive(Serialize, Deserialize)]
pub struct Term<'a> {
    pub text: &'a str,
    /// From 0 to 1, which is a term of one tool or none.
    pub rarity: f32,
    /// The rows of the terms that this one may stand for, and how close each is.
    pub related: Vec<(u32, f32)>,
    pub postings: &'a [u8],
}

impl Term<'_> {
    pub fn postings(&self) -> impl Iterator<Item = Posting> {
        self.postings.as_chunks().0.iter().map(|&[a, b, c, d, strength, name_share]| Posting {
            tool: u32::from_le_bytes([a, b, c, d]),
            strength: f32::from(strength) / 255.0,
            name_share: f32::from(name_share) / 255.0,
        })
    }
}

/// A term in one tool.
pub struct Posting {
    pub tool: u32,
    /// BM25F's saturated frequency, from 0 to 1.
    pub strength: f32,
    /// How much of the tool's name the term is.
    pub name_share: f32,
}

impl Posting {
    pub fn to_bytes(&self) -> [u8; 6] {
        let [a, b, c, d] = self.tool.to_le_bytes();
        [a, b, c, d, (self.strength * 255.0).ceil() as u8, (self.name_share * 255.0).round() as u8]
    }
}
