//! The end of what a server printed beside its messages.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

const CAPACITY: usize = 64 << 10;

#[derive(Default)]
pub struct Log {
    ring: RefCell<VecDeque<u8>>,
    written: Cell<u64>,
}

impl Log {
    pub fn append(&self, bytes: &[u8]) {
        self.written.set(self.written.get() + bytes.len() as u64);
        let kept = &bytes[bytes.len().saturating_sub(CAPACITY)..];
        let mut ring = self.ring.borrow_mut();
        let excess = (ring.len() + kept.len()).saturating_sub(CAPACITY);
        ring.drain(..excess);
        ring.extend(kept);
    }

    pub fn clear(&self) {
        self.ring.take();
    }

    /// A place in the log, for [`Self::since`].
    pub fn position(&self) -> u64 {
        self.written.get()
    }

    pub fn since(&self, position: u64) -> String {
        let mut ring = self.ring.borrow_mut();
        let wanted = usize::try_from(self.position().saturating_sub(position)).unwrap_or(usize::MAX);
        let start = ring.len().saturating_sub(wanted);
        String::from_utf8_lossy(&ring.make_contiguous()[start..]).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_only_the_end() {
        let log = Log::default();
        log.append(&vec![b'a'; CAPACITY * 2]);
        let position = log.position();
        log.append(b"\nlast\n");
        assert_eq!(log.since(0).len(), CAPACITY);
        assert_eq!(log.since(position), "\nlast\n");
    }
}
