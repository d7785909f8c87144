//! The loop of a batch. One thread reads, sends, receives and prints, so a call wakes no other.

use std::sync::mpsc::{self, Receiver, SyncSender, TryRecvError};
use std::time::Duration;

use mcall_core::engine::{Event, Request};
use mcall_core::{Client, Error, Kind, Result};

use super::order::Template;
use super::printer::Printer;
use super::window::Window;
use crate::invocation::{Format, Invocation};
use crate::terminal::input::speaks_within;
use crate::terminal::interrupt;
use crate::terminal::lines::{Input, Next, TICK};

pub struct Limits {
    pub jobs: usize,
    pub fail_fast: bool,
}

struct Batch<'a> {
    client: &'a Client,
    template: &'a Template,
    limits: Limits,
    input: Input,
    printer: Printer<'a>,
    window: Window,
    /// Asks [`ring_on_input`] to ring once.
    bell: SyncSender<()>,
    /// Set when the input has no more to give.
    ending: Option<Result<()>>,
    has_cancelled: bool,
}

pub fn run(invocation: &mut Invocation, template: &Template, limits: Limits) -> Result<()> {
    interrupt::catch();
    let Invocation { client, out, filter, format, .. } = invocation;
    let (client, (bell, wishes)) = (&*client, mpsc::sync_channel(1));
    let printer = Printer::new(client.caller(), out, filter.as_ref(), *format == Format::Raw);
    std::thread::scope(|scope| {
        if limits.jobs > 1 {
            scope.spawn(move || ring_on_input(client, &wishes));
        }
        let (input, window) = (Input::new(), Window::default());
        Batch { client, template, limits, input, printer, window, bell, ending: None, has_cancelled: false }
            .run()
    })
}

impl Batch<'_> {
    fn run(mut self) -> Result<()> {
        let size = input_size();
        loop {
            let is_starved = self.send_what_fits(Duration::ZERO);
            while let Some(output) = self.window.take() {
                self.printer.print(output);
            }
            if self.window.is_idle() || !self.client.has_unread() {
                self.printer.flush();
            }
            self.printer.draw_bar(|| size.map(|size| self.input.bytes_given as f64 / size as f64));
            if !self.window.is_idle() {
                if is_starved {
                    // Full if it has been asked already.
                    let _ = self.bell.try_send(());
                }
                self.receive();
            } else if !self.goes_on() {
                return self.conclude();
            } else if is_starved {
                self.send_what_fits(TICK);
            }
        }
    }

    fn goes_on(&self) -> bool {
        self.ending.is_none()
            && !interrupt::happened()
            && self.printer.can_write()
            && !(self.limits.fail_fast && self.printer.has_failures())
    }

    /// Whether there is room for a line that has not come yet. Only the first is waited for.
    fn send_what_fits(&mut self, mut patience: Duration) -> bool {
        while self.goes_on() && self.window.has_room(self.limits.jobs) {
            match self.input.next_within(std::mem::take(&mut patience)) {
                Ok(Next::Line(line)) => self.send(line),
                Ok(Next::Silence) => return true,
                Ok(Next::End) => self.ending = Some(Ok(())),
                Err(error) => self.ending = Some(Err(error)),
            }
        }
        false
    }

    fn send(&mut self, line: Result<String>) {
        let (id, request) = line.map_or_else(|error| (None, Err(error)), |line| self.template.read(line));
        let id = id.unwrap_or_else(|| self.input.line_number.to_string());
        match request.and_then(|request| self.client.send(&request)) {
            Ok(ticket) => self.window.begin(ticket, id),
            Err(error) => self.window.add(self.printer.render(&id, Err(error))),
        }
    }

    fn receive(&mut self) {
        if interrupt::happened() && !std::mem::replace(&mut self.has_cancelled, true) {
            self.window.tickets().for_each(|ticket| self.client.cancel(ticket));
        }
        match self.client.receive(|_| true) {
            Some((ticket, Event::Done(reply))) => {
                self.window.end(ticket, |id| self.printer.render(id, reply))
            }
            Some((_, event)) => self.printer.remark(event),
            None => {}
        }
    }

    /// A batch that stopped early says where to take it up again.
    fn conclude(mut self) -> Result<()> {
        let interrupted =
            || interrupt::happened().then(|| Error::new(Kind::Interrupted, "interrupted", "interrupted"));
        let has_read_all = matches!(self.ending, Some(Ok(())));
        let stopped = self.printer.write_failure().or_else(interrupted).or(self.ending.and_then(Result::err));
        let Some(mut error) = stopped.or_else(|| self.printer.verdict()) else { return Ok(()) };
        if has_read_all {
            return Err(error);
        }
        let next = self.input.line_number + 1;
        error.message += &format!("; nothing was sent from line {next} on");
        let resume = format!("resume with: tail -n +{next} FILE | mcall batch ...");
        let next_step = error.suggestion.take().map_or(resume.clone(), |first| format!("{first}; {resume}"));
        Err(error.detail("nextLine", next).suggest(next_step))
    }
}

/// The loop cannot wait for input and for the engine at once. So while it waits for the engine with room to spare,
/// this thread turns the arrival of input into an event, by a request that does nothing.
fn ring_on_input(client: &Client, wishes: &Receiver<()>) {
    while wishes.recv().is_ok() {
        while !speaks_within(TICK) {
            if wishes.try_recv() == Err(TryRecvError::Disconnected) {
                return;
            }
        }
        // If it fails, the loop's own tick finds the input.
        let _ = client.send(&Request::Status);
    }
}

/// The length of standard input, if it is a file.
fn input_size() -> Option<u64> {
    #[cfg(unix)]
    let input = std::os::fd::AsFd::as_fd(&std::io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let input = std::os::windows::io::AsHandle::as_handle(&std::io::stdin()).try_clone_to_owned();
    let input = std::fs::File::from(input.ok()?);
    input.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
}
