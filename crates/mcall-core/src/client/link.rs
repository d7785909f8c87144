//! One blocking connection to an engine. No runtime is involved, so a warm call is one round trip on a socket.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::Shutdown;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::daemon::wire::{self, Ticket};
use crate::engine::Event;
use crate::sync::locked;
use crate::system::socket::Stream;

/// The longest that one read blocks, so that its caller can look for Ctrl-C.
pub const TICK: Duration = Duration::from_millis(250);
/// How long a daemon may take to greet.
pub const GREETING_PATIENCE: Duration = Duration::from_secs(5);
/// How long a busy engine may go without a pulse.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Link {
    stream: Arc<Stream>,
    reader: Mutex<BufReader<Listening>>,
    /// Requests that were sent and are not done.
    pub pending: Mutex<BTreeSet<Ticket>>,
    /// The engine, if it is in this process.
    thread: Mutex<Option<JoinHandle<io::Result<()>>>>,
}

/// What became of the first frames on a new connection.
pub enum Greeting {
    Received,
    /// The engine went away before it read anything.
    Refused,
    /// The engine is hung, and can now never read anything.
    Ignored,
}

/// Counts time-outs, not the clock, so that a suspended process does not take its own sleep for silence.
struct Listening {
    stream: Arc<Stream>,
    silence: Duration,
}

impl Link {
    pub fn new(stream: Stream, thread: Option<JoinHandle<io::Result<()>>>) -> io::Result<Self> {
        #[cfg(windows)]
        stream.set_read_timeout(Some(TICK))?;
        stream.set_write_timeout(Some(GREETING_PATIENCE))?;
        let stream = Arc::new(stream);
        let listening = Listening { stream: Arc::clone(&stream), silence: Duration::ZERO };
        Ok(Self {
            stream,
            reader: Mutex::new(BufReader::with_capacity(4096, listening)),
            pending: Mutex::default(),
            thread: Mutex::new(thread),
        })
    }

    pub fn is_direct(&self) -> bool {
        locked(&self.thread).is_some()
    }

    pub fn socket(&self) -> Arc<Stream> {
        Arc::clone(&self.stream)
    }

    /// Whether bytes were taken from the socket and not yet read.
    pub fn has_unread(&self) -> bool {
        self.reader.try_lock().is_ok_and(|reader| !reader.buffer().is_empty())
    }

    /// Counts a tick that passed outside `read`. An error is the end of the link.
    pub fn count_silence(&self) -> io::Result<()> {
        let mut reader = locked(&self.reader);
        reader.get_mut().silence += TICK;
        self.judge_silence(&mut reader).inspect_err(|_| self.shut(Shutdown::Both))
    }

    /// Ends the engine, if it is in this process.
    pub fn end_engine(&self) {
        let thread = locked(&self.thread).take();
        if let Some(thread) = thread {
            self.shut(Shutdown::Both);
            // Its servers must be gone before this process is.
            let _ = thread.join();
        }
    }

    /// On an error the last frame is incomplete, and stays so: the engine will never run it.
    pub fn write(&self, frames: &[u8]) -> io::Result<()> {
        (&*self.stream).write_all(frames).inspect_err(|_| self.shut(Shutdown::Write))
    }

    /// The engine reads nothing before its greeting has been written, which it cannot be once our side is shut.
    ///
    /// Only Linux shuts a side so exactly. Elsewhere nothing is written until the greeting has come.
    pub fn open_with(&self, frames: &[u8]) -> Greeting {
        if !cfg!(target_os = "linux")
            && let missed @ (Greeting::Refused | Greeting::Ignored) = self.greeting()
        {
            return missed;
        }
        match self.write(frames) {
            Err(error) if is_timeout(&error) => Greeting::Ignored,
            Err(_) => Greeting::Refused,
            Ok(()) => self.greeting(),
        }
    }

    /// Leaves it unread.
    fn greeting(&self) -> Greeting {
        let (mut reader, mut ignored) = (locked(&self.reader), false);
        loop {
            match reader.fill_buf() {
                Ok([_, ..]) => return Greeting::Received,
                Err(error) if is_timeout(&error) && !ignored => {
                    if reader.get_ref().silence >= GREETING_PATIENCE {
                        // A greeting that slips in just before this can still be read after it.
                        self.shut(Shutdown::Read);
                        ignored = true;
                    }
                }
                _ if ignored => return Greeting::Ignored,
                _ => return Greeting::Refused,
            }
        }
    }

    /// The next event; `None` after a tick, a signal or a pulse. An error is the end of the link.
    pub fn read(&self) -> io::Result<Option<(Ticket, Event)>> {
        let mut reader = locked(&self.reader);
        let read = self.read_frame(&mut reader);
        read.inspect_err(|_| self.shut(Shutdown::Both))
    }

    fn read_frame(&self, reader: &mut BufReader<Listening>) -> io::Result<Option<(Ticket, Event)>> {
        match reader.fill_buf() {
            Err(error) if is_timeout(&error) => return self.judge_silence(reader).map(|()| None),
            filled => filled?,
        };
        let mut header = [0; wire::HEADER];
        read_exact(reader, &mut header)?;
        let (length, body_length) = wire::lengths(header);
        if length == 0 {
            return Ok(None);
        }
        let (mut message, mut body) = (vec![0; length], vec![0; body_length]);
        read_exact(reader, &mut message)?;
        read_exact(reader, &mut body)?;
        let (ticket, mut event) = postcard::from_bytes(&message).map_err(io::Error::other)?;
        if let Some(json) = wire::body_of(&mut event) {
            *json = String::from_utf8(body).map_err(io::Error::other)?;
        }
        Ok(Some((ticket, event)))
    }

    fn judge_silence(&self, reader: &mut BufReader<Listening>) -> io::Result<()> {
        // An engine in this process cannot hang alone, and an idle one owes no pulse.
        if self.is_direct() || locked(&self.pending).is_empty() {
            reader.get_mut().silence = Duration::ZERO;
        }
        if reader.get_ref().silence < PATIENCE { Ok(()) } else { Err(io::ErrorKind::TimedOut.into()) }
    }

    fn shut(&self, how: Shutdown) {
        // Fails only if the other side has closed already.
        let _ = self.stream.shutdown(how);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.end_engine();
    }
}

impl Read for Listening {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let read = crate::await_data(&self.stream, TICK).and_then(|()| (&*self.stream).read(buffer));
        #[cfg(windows)]
        let read = (&*self.stream).read(buffer);
        match &read {
            Ok(_) => self.silence = Duration::ZERO,
            Err(error) if error.kind() != io::ErrorKind::Interrupted => self.silence += TICK,
            Err(_) => {}
        }
        read
    }
}

/// Once a frame has begun, ticks and signals do not end the read.
fn read_exact(reader: &mut BufReader<Listening>, mut buffer: &mut [u8]) -> io::Result<()> {
    while !buffer.is_empty() {
        match reader.read(buffer) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(count) => buffer = &mut buffer[count..],
            Err(error) if is_timeout(&error) && reader.get_ref().silence < PATIENCE => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

pub fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut | io::ErrorKind::Interrupted)
}
