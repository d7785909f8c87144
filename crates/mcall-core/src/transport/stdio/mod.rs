//! A server as a child process: one message a line on its standard input and output.

mod launch;
mod lines;
mod log;
mod queue;

use std::cell::{Cell, RefCell};
use std::future::{pending, poll_fn};
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::Poll;
use std::time::Duration;

use futures_util::FutureExt;
pub use launch::ledger;
pub(crate) use launch::working_directory;
pub use lines::{Lines, TooLong};
pub use log::Log;
use queue::Queue;
use tokio::io::{AsyncReadExt, AsyncWrite};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::{Chores, Fault, Inbox, MAX_MESSAGE, Outgoing, into_text};
use crate::config::Program;
use crate::system::process::Tree;
use crate::{Caller, Result};

/// Between closing a server's input, TERM and KILL.
const GRACE: Duration = Duration::from_secs(1);
/// How long the pipes of a server that has exited are read: a grandchild may hold them open.
const LAST_WORDS: Duration = Duration::from_millis(200);

pub struct Stdio {
    shared: Rc<Shared>,
    pub process_id: u32,
}

struct Shared {
    queue: RefCell<Queue>,
    queued: Notify,
    closing: Cell<bool>,
    close_asked: Notify,
    has_spoken: Cell<bool>,
    inbox: Rc<dyn Inbox>,
    log: Rc<Log>,
}

impl Stdio {
    pub fn start(
        program: &Program,
        caller: &Caller,
        inbox: Rc<dyn Inbox>,
        log: Rc<Log>,
        chores: &Chores,
    ) -> Result<Self> {
        let tree = launch::launch(program, caller)?;
        let (queue, queued, closing, close_asked, has_spoken) = Default::default();
        let shared = Rc::new(Shared { queue, queued, closing, close_asked, has_spoken, inbox, log });
        let process_id = tree.id();
        chores.spawn(Rc::clone(&shared).supervise(tree));
        Ok(Self { shared, process_id })
    }

    /// Queues the message whole: a caller that gives up can never leave half a line in the pipe.
    pub fn send(&self, message: Outgoing) {
        // Its output has ended, though its exit may not have been seen yet.
        if let Some(id) = message.id.filter(|_| self.shared.closing.get()) {
            return self.shared.inbox.fail(id, Fault::NotSent("the server is exiting".into()));
        }
        self.shared.queue.borrow_mut().push(message.id, message.body);
        self.shared.queued.notify_one();
    }

    pub fn withdraw(&self, id: u64) -> bool {
        self.shared.queue.borrow_mut().withdraw(id)
    }

    pub fn close(&self) {
        self.shared.close();
    }
}

impl Shared {
    fn close(&self) {
        self.closing.set(true);
        self.close_asked.notify_one();
    }

    async fn supervise(self: Rc<Self>, mut tree: Tree) {
        let piped = "launched with pipes";
        let writer = tokio::task::spawn_local(Rc::clone(&self).write(tree.child.stdin.take().expect(piped)));
        let mut reader =
            tokio::task::spawn_local(Rc::clone(&self).read(tree.child.stdout.take().expect(piped)));
        let mut logger =
            tokio::task::spawn_local(Rc::clone(&self).keep_log(tree.child.stderr.take().expect(piped)));
        let tasks = [writer.abort_handle(), reader.abort_handle(), logger.abort_handle()];
        let mut read = pin!((&mut reader).map(|ended| ended.unwrap_or(Ok(()))).fuse());
        let exit = async {
            // A launcher that leaves at once has handed its pipes on to the server.
            if tree.child.wait().await.is_ok_and(|status| status.success()) && !self.has_spoken.get() {
                tokio::time::sleep(LAST_WORDS).await;
                self.log.append(
                    b"(mcall: the command has exited, and a process that it started holds its output)\n",
                );
                pending().await
            }
        };
        let lost = tokio::select! {
            () = self.close_asked.notified() => None,
            ended = &mut read => Some(ended),
            () = exit => Some(timeout(LAST_WORDS, &mut read).await.unwrap_or(Ok(()))),
        };
        self.close();
        match lost {
            None => {}
            Some(Err(TooLong)) => self.inbox.close(Fault::TooLarge),
            Some(Ok(())) => {
                let (status, _) =
                    tokio::join!(timeout(LAST_WORDS, tree.child.wait()), timeout(LAST_WORDS, &mut logger));
                self.inbox.close(Fault::Lost(match status {
                    Ok(Ok(status)) => format!("the server exited ({status})"),
                    _ => "the server closed its output".into(),
                }));
            }
        }
        let close_input = async {
            self.queued.notify_one();
            let _ = writer.await;
        };
        tree.end(GRACE, close_input).await;
        self.inbox.close(Fault::Lost("the server was stopped".into()));
        tasks.iter().for_each(tokio::task::AbortHandle::abort);
    }

    /// Ends, closing the server's input, once all that was queued before `close` is written.
    async fn write(self: Rc<Self>, mut input: ChildStdin) {
        loop {
            if self.queue.borrow().is_empty() {
                if self.closing.get() {
                    return;
                }
                self.queued.notified().await;
                continue;
            }
            // The lines stay in the queue while the pipe is full, so that they can still be withdrawn.
            let write = poll_fn(|context| match &self.queue.borrow().front()[..] {
                [] => Poll::Ready(Ok(0)),
                lines => Pin::new(&mut input).poll_write_vectored(context, lines),
            });
            match write.await {
                Ok(count) => self.queue.borrow_mut().advance(count),
                Err(_) => {
                    let unsent = self.queue.take().into_unsent();
                    // An exit, if that is the cause, makes the better message, and takes a moment to show.
                    tokio::time::sleep(LAST_WORDS / 4).await;
                    unsent.for_each(|id| {
                        self.inbox.fail(id, Fault::NotSent("the server closed its input".into()))
                    });
                }
            }
        }
    }

    async fn read(self: Rc<Self>, mut output: ChildStdout) -> Result<(), TooLong> {
        let (mut chunk, mut lines) = (Vec::with_capacity(64 << 10), Lines::new(MAX_MESSAGE));
        while let Ok(1..) = output.read_buf(&mut chunk).await {
            lines.feed(&chunk, |line| self.deliver(line))?;
            // In a flood, whoever these were for takes them before there are more.
            if chunk.len() > 4096 && chunk.contains(&b'\n') {
                tokio::task::yield_now().await;
            }
            chunk.clear();
        }
        self.deliver(lines.rest());
        Ok(())
    }

    fn deliver(&self, line: Vec<u8>) {
        match self.inbox.deliver(into_text(line), None) {
            None => self.has_spoken.set(true),
            Some(blank) if blank.trim().is_empty() => {}
            Some(banner) => {
                self.log.append(banner.as_bytes());
                self.log.append(b"\n");
            }
        }
    }

    async fn keep_log(self: Rc<Self>, mut errors: ChildStderr) {
        let mut chunk = Vec::with_capacity(8 << 10);
        while let Ok(1..) = errors.read_buf(&mut chunk).await {
            self.log.append(&chunk);
            chunk.clear();
        }
    }
}
