//! The lines between input and output: calls that run, and replies that wait for an earlier one.

use std::collections::{BTreeMap, VecDeque};

use mcall_core::client::Ticket;

/// How far a batch may run ahead of one slow call.
const MAX_WAITING_LINES: usize = 1024;
const MAX_WAITING_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Window {
    /// In the order of input; `None` while the call runs.
    places: VecDeque<Option<String>>,
    /// How many places have left the front.
    passed: usize,
    running: BTreeMap<Ticket, Running>,
    waiting_bytes: usize,
}

struct Running {
    place: usize,
    id: String,
}

impl Window {
    pub fn has_room(&self, jobs: usize) -> bool {
        self.running.len() < jobs
            && self.places.len() - self.running.len() < MAX_WAITING_LINES
            && self.waiting_bytes < MAX_WAITING_BYTES
    }

    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    pub fn tickets(&self) -> impl Iterator<Item = Ticket> {
        self.running.keys().copied()
    }

    pub fn begin(&mut self, ticket: Ticket, id: String) {
        self.running.insert(ticket, Running { place: self.passed + self.places.len(), id });
        self.places.push_back(None);
    }

    /// Puts in the call's place what `output` makes of its id.
    pub fn end(&mut self, ticket: Ticket, output: impl FnOnce(&str) -> String) {
        let Some(Running { place, id }) = self.running.remove(&ticket) else { return };
        let output = output(&id);
        self.waiting_bytes += output.len();
        self.places[place - self.passed] = Some(output);
    }

    /// For a line that made no call.
    pub fn add(&mut self, output: String) {
        self.waiting_bytes += output.len();
        self.places.push_back(Some(output));
    }

    /// The next output in order, if it is there.
    pub fn take(&mut self) -> Option<String> {
        let output = self.places.pop_front_if(|place| place.is_some())??;
        self.passed += 1;
        self.waiting_bytes -= output.len();
        Some(output)
    }
}
