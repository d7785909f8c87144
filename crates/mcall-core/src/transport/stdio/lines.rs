//! Cuts a byte stream into lines of bounded length.

pub struct Lines {
    partial: Vec<u8>,
    limit: usize,
}

#[derive(Debug, PartialEq)]
pub struct TooLong;

impl Lines {
    pub fn new(limit: usize) -> Self {
        Self { partial: Vec::new(), limit }
    }

    /// Gives `line` each line that `chunk` completes, without its newline.
    pub fn feed(&mut self, chunk: &[u8], mut line: impl FnMut(Vec<u8>)) -> Result<(), TooLong> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            self.extend(&chunk[start..end])?;
            line(std::mem::take(&mut self.partial));
            start = end + 1;
        }
        self.extend(&chunk[start..])
    }

    /// What came after the last newline.
    pub fn rest(self) -> Vec<u8> {
        self.partial
    }

    fn extend(&mut self, bytes: &[u8]) -> Result<(), TooLong> {
        let needed = self.partial.len() + bytes.len();
        if needed > self.limit {
            return Err(TooLong);
        }
        // Doubling must not ask for more than the limit, or a memory cap strikes before the limit does.
        if needed > self.partial.capacity() {
            let capacity = needed.max(self.partial.capacity() * 2).min(self.limit);
            self.partial.reserve_exact(capacity - self.partial.len());
        }
        self.partial.extend_from_slice(bytes);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn chunking_changes_nothing(stream in "[ab\r\né]{0,60}", size in 1..9_usize, limit in 0..30_usize) {
            let (mut lines, mut found) = (Lines::new(limit), Vec::new());
            let fed = stream.as_bytes().chunks(size).try_for_each(|chunk| lines.feed(chunk, |line| found.push(line)));
            let expected: Vec<_> = stream.split('\n').map(Vec::from).collect();
            if expected.iter().any(|line| line.len() > limit) {
                prop_assert_eq!(fed, Err(TooLong));
            } else {
                found.push(lines.rest());
                prop_assert_eq!(found, expected);
            }
        }
    }
}
