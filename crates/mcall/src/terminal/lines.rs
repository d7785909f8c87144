//! The lines of standard input, read only when that will not block.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::time::Duration;

use mcall_core::transport::MAX_MESSAGE;
use mcall_core::transport::stdio::Lines;
use mcall_core::{Error, Result, storage};

use super::input::{Interruptible, speaks_within};
use super::interrupt;

/// The longest wait between two looks for Ctrl-C.
pub const TICK: Duration = Duration::from_millis(100);
/// More than the standard library's buffer, which therefore never holds what `poll` cannot see.
const CHUNK: usize = 64 << 10;

pub enum Next {
    /// Not blank, and without a byte order mark.
    Line(Result<String>),
    Silence,
    End,
}

pub struct Input {
    chunk: Vec<u8>,
    /// `None` while the rest of a line that is too long is passed over.
    cutter: Option<Lines>,
    lines: VecDeque<Result<Vec<u8>>>,
    has_ended: bool,
    /// Of the line that was given last, counting blank ones.
    pub line_number: u64,
    pub bytes_given: u64,
}

impl Input {
    pub fn new() -> Self {
        let (chunk, cutter) = (vec![0; CHUNK], Some(Lines::new(MAX_MESSAGE)));
        Self { chunk, cutter, lines: VecDeque::new(), has_ended: false, line_number: 0, bytes_given: 0 }
    }

    pub fn next_within(&mut self, patience: Duration) -> Result<Next> {
        loop {
            match self.lines.pop_front() {
                Some(line) => {
                    self.line_number += 1;
                    self.bytes_given += line.as_ref().map_or(MAX_MESSAGE, Vec::len) as u64 + 1;
                    match line.and_then(text) {
                        Ok(line) if line.trim_ascii().is_empty() => {}
                        line => return Ok(Next::Line(line)),
                    }
                }
                None if self.has_ended => return Ok(Next::End),
                None if interrupt::happened() || !speaks_within(patience) => return Ok(Next::Silence),
                None => self.read()?,
            }
        }
    }

    fn read(&mut self) -> Result<()> {
        match Interruptible(io::stdin()).read(&mut self.chunk) {
            Ok(0) => {
                self.has_ended = true;
                self.lines
                    .extend(self.cutter.take().map(Lines::rest).filter(|rest| !rest.is_empty()).map(Ok));
            }
            Ok(length) => self.cut(length),
            Err(error) if error.kind() == io::ErrorKind::Interrupted || interrupt::happened() => {}
            Err(error) => return Err(storage::file_error("read", "standard input".as_ref(), &error)),
        }
        Ok(())
    }

    fn cut(&mut self, length: usize) {
        let chunk = &self.chunk[..length];
        if let Some(cutter) = &mut self.cutter {
            if cutter.feed(chunk, |line| self.lines.push_back(Ok(line))).is_ok() {
                return;
            }
            self.lines.push_back(Err(Error::request_too_large()));
        }
        // Only a chunk's first line can be too long.
        self.cutter = memchr::memchr(b'\n', chunk).map(|end| {
            let mut cutter = Lines::new(MAX_MESSAGE);
            let fed = cutter.feed(&chunk[end + 1..], |line| self.lines.push_back(Ok(line)));
            fed.expect("a chunk is shorter than the limit");
            cutter
        });
    }
}

fn text(line: Vec<u8>) -> Result<String> {
    let mut line = String::from_utf8(line).map_err(|error| {
        let message = format!("the line is not UTF-8 text: see byte {}", error.utf8_error().valid_up_to());
        Error::usage("not_text", message).suggest("convert the input with iconv")
    })?;
    // On any line, since files get joined.
    line.drain(..line.len() - line.trim_start_matches('\u{feff}').len());
    Ok(line)
}
