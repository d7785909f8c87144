//! Rows of bytes that are read in place, so that a search touches only the pages it needs.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// A damaged table has empty rows; it never panics.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Table<'a> {
    /// Where each row ends, as a little-endian `u64`.
    ends: &'a [u8],
    rows: &'a [u8],
}

impl<'a> Table<'a> {
    pub fn len(&self) -> usize {
        self.ends.len() / size_of::<u64>()
    }

    /// A row that [`TableWriter::push`] wrote.
    pub fn get<T: Deserialize<'a>>(&self, row: usize) -> Option<T> {
        let end = |row: usize| usize::try_from(u64::from_le_bytes(*self.ends.as_chunks().0.get(row)?)).ok();
        let start = row.checked_sub(1).map_or(Some(0), end)?;
        postcard::from_bytes(self.rows.get(start..end(row)?)?).ok()
    }

    /// The text that a row starts with. The methods below need rows sorted by it.
    pub fn key(&self, row: usize) -> &'a str {
        self.get(row).unwrap_or_default()
    }

    pub fn find(&self, key: &str) -> Option<usize> {
        Some(self.count_while(|other| other < key)).filter(|&row| row < self.len() && self.key(row) == key)
    }

    pub fn starting_with(&self, prefix: &str) -> Range<usize> {
        self.count_while(|key| key < prefix)..self.count_while(|key| key < prefix || key.starts_with(prefix))
    }

    fn count_while(&self, holds: impl Fn(&str) -> bool) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if holds(self.key(middle)) { low = middle + 1 } else { high = middle }
        }
        low
    }
}

#[derive(Default)]
pub struct TableWriter {
    ends: Vec<u8>,
    rows: Vec<u8>,
}

impl TableWriter {
    pub fn push(&mut self, row: &impl Serialize) {
        self.rows = postcard::to_extend(row, std::mem::take(&mut self.rows)).expect("rows are plain data");
        self.ends.extend((self.rows.len() as u64).to_le_bytes());
    }

    pub fn table(&self) -> Table<'_> {
        Table { ends: &self.ends, rows: &self.rows }
    }
}

impl<T: Serialize> FromIterator<T> for TableWriter {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        let mut writer = Self::default();
        rows.into_iter().for_each(|row| writer.push(&row));
        writer
    }
}
