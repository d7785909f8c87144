//! Buffered writing to stdout or stderr.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use super::interrupt;

const BUFFER: usize = 64 << 10;

#[derive(Clone, Copy)]
pub enum Style {
    /// A server's or a tool's name.
    Name,
    /// What matters less.
    Faint,
    Good,
    Warning,
    Bad,
}

/// The first failure is kept for [`Output::flush`], so that writers need not check each step.
pub struct Output {
    is_stderr: bool,
    is_terminal: bool,
    buffer: Vec<u8>,
    failure: Option<io::Error>,
}

impl Output {
    pub fn stdout() -> Self {
        Self { is_stderr: false, is_terminal: io::stdout().is_terminal(), buffer: Vec::new(), failure: None }
    }

    pub fn stderr() -> Self {
        Self { is_stderr: true, is_terminal: io::stderr().is_terminal(), buffer: Vec::new(), failure: None }
    }

    pub fn is_terminal(&self) -> bool {
        self.is_terminal
    }

    /// Verbatim, but that a terminal is shown control characters instead of obeying them.
    pub fn text(&mut self, text: &str) -> &mut Self {
        let text = if self.is_terminal { visible(text) } else { text.into() };
        self.push(text.as_bytes())
    }

    /// `text`, and a newline if it lacks one.
    pub fn line(&mut self, text: &str) -> &mut Self {
        self.text(text).push(if text.ends_with('\n') { b"" } else { b"\n" })
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        if self.is_terminal { self.text(&String::from_utf8_lossy(bytes)) } else { self.push(bytes) }
    }

    pub fn styled(&mut self, style: Style, text: &str) -> &mut Self {
        let is_set =
            |name, value: fn(&std::ffi::OsStr) -> bool| std::env::var_os(name).is_some_and(|set| value(&set));
        if !self.is_terminal
            || is_set("NO_COLOR", |value| !value.is_empty())
            || is_set("TERM", |value| value == "dumb")
        {
            return self.text(text);
        }
        let code: &[u8] = match style {
            Style::Name => b"\x1b[1;36m",
            Style::Faint => b"\x1b[2m",
            Style::Good => b"\x1b[32m",
            Style::Warning => b"\x1b[1;33m",
            Style::Bad => b"\x1b[1;31m",
        };
        self.push(code).text(text).push(b"\x1b[0m")
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.write_buffer();
        self.failure.take().map_or(Ok(()), Err)
    }

    fn push(&mut self, bytes: &[u8]) -> &mut Self {
        if self.buffer.len() + bytes.len() > BUFFER {
            self.write_buffer();
        }
        if bytes.len() > BUFFER {
            self.write(bytes);
        } else {
            self.buffer.extend_from_slice(bytes);
        }
        self
    }

    fn write_buffer(&mut self) {
        let mut buffer = std::mem::take(&mut self.buffer);
        self.write(&buffer);
        buffer.clear();
        self.buffer = buffer;
    }

    fn write(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() && self.failure.is_none() {
            match write_once(self.is_stderr, bytes) {
                Ok(0) => self.failure = Some(io::ErrorKind::WriteZero.into()),
                // A signal cuts a blocked write short.
                Ok(count) if count < bytes.len() && interrupt::happened() => {
                    self.failure = Some(io::ErrorKind::Interrupted.into())
                }
                Ok(count) => bytes = &bytes[count..],
                Err(error) if error.kind() == io::ErrorKind::Interrupted && !interrupt::happened() => {}
                // Whoever shares the pipe may have made it non-blocking.
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    std::thread::sleep(Duration::from_millis(1))
                }
                Err(error) => self.failure = Some(error),
            }
        }
    }
}

/// Past the standard library's line buffer, which would search and split what is buffered here already.
#[cfg(unix)]
fn write_once(is_stderr: bool, bytes: &[u8]) -> io::Result<usize> {
    use std::os::fd::FromRawFd;
    // SAFETY: the standard descriptors stay open, and this handle never closes its own.
    let mut stream =
        std::mem::ManuallyDrop::new(unsafe { std::fs::File::from_raw_fd(if is_stderr { 2 } else { 1 }) });
    stream.write(bytes)
}

/// Through the standard library, which gives a console UTF-16 whatever its code page.
#[cfg(windows)]
fn write_once(is_stderr: bool, bytes: &[u8]) -> io::Result<usize> {
    use windows_sys::Win32::System::Console::{
        ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, GetStdHandle, STD_ERROR_HANDLE,
        STD_OUTPUT_HANDLE, SetConsoleMode,
    };
    // SAFETY: the mode has a place to go, and a handle that is no console is refused.
    unsafe {
        let (console, mut mode) =
            (GetStdHandle(if is_stderr { STD_ERROR_HANDLE } else { STD_OUTPUT_HANDLE }), 0);
        // A console shows colours only once it is asked to.
        if GetConsoleMode(console, &raw mut mode) != 0 {
            SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        }
    }
    let stream: &mut dyn Write = if is_stderr { &mut io::stderr() } else { &mut io::stdout() };
    stream.write_all(bytes).and_then(|()| stream.flush()).map(|()| bytes.len())
}

/// Spells out what would move the cursor, recolour, retitle or reorder the text.
pub fn visible(text: &str) -> Cow<'_, str> {
    let acts = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(acts) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 16);
    for (at, c) in text.char_indices() {
        if !acts(c) || text[at..].starts_with("\r\n") {
            shown.push(c);
        } else {
            let _ = write!(shown, "\\u{:04x}", u32::from(c));
        }
    }
    shown.into()
}
