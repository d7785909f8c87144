//! Lines that wait for a server to read them.

use std::collections::VecDeque;
use std::io::IoSlice;

/// How many lines share one write.
const TOGETHER: usize = 64;

#[derive(Default)]
pub struct Queue {
    /// Each with its id, if it is a request.
    lines: VecDeque<(Option<u64>, Vec<u8>)>,
    /// How much of the first has gone.
    written: usize,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn push(&mut self, id: Option<u64>, message: String) {
        self.lines.push_back((id, (message + "\n").into_bytes()));
    }

    /// Takes back a request of which nothing has gone.
    pub fn withdraw(&mut self, id: u64) -> bool {
        let at = self.lines.iter().position(|(of, _)| *of == Some(id));
        at.filter(|at| *at > 0 || self.written == 0).and_then(|at| self.lines.remove(at)).is_some()
    }

    /// What to write next.
    pub fn front(&self) -> Vec<IoSlice<'_>> {
        let starts = std::iter::once(self.written).chain(std::iter::repeat(0));
        self.lines
            .iter()
            .zip(starts)
            .take(TOGETHER)
            .map(|((_, line), start)| IoSlice::new(&line[start..]))
            .collect()
    }

    pub fn advance(&mut self, count: usize) {
        self.written += count;
        while let Some((_, line)) = self.lines.pop_front_if(|(_, line)| line.len() <= self.written) {
            self.written -= line.len();
        }
    }

    /// The requests that the server cannot have read. One that lacks only its newline may have been.
    pub fn into_unsent(mut self) -> impl Iterator<Item = u64> {
        self.lines.pop_front_if(|(_, line)| line.len() == self.written + 1);
        self.lines.into_iter().filter_map(|(id, _)| id)
    }
}
