//! A line of output for each reply, and what the replies add up to.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use mcall_core::engine::{Event, Reply};
use mcall_core::json::{self, Object};
use mcall_core::{Caller, Error, Kind, Result, outcome};

use crate::invocation::output_error;
use crate::jq::Filter;
use crate::terminal::progress::Progress;
use crate::terminal::{Output, report};

const BUFFER: usize = 32 << 10;
const BAR_INTERVAL: Duration = Duration::from_millis(100);
const REMEMBERED_WARNINGS: usize = 1000;

pub struct Printer<'a> {
    caller: &'a Caller,
    out: &'a mut Output,
    filter: Option<&'a Filter>,
    is_raw: bool,
    /// Kept until it is written, so that it can be saved if it cannot be.
    unwritten: String,
    write_failure: Option<Error>,
    warnings: HashSet<String>,
    progress: Progress,
    /// `None` where there is no bar.
    next_draw: Option<Instant>,
    lines: u64,
    failed: u64,
    unknown: u64,
    unfiltered: u64,
}

impl<'a> Printer<'a> {
    pub fn new(caller: &'a Caller, out: &'a mut Output, filter: Option<&'a Filter>, is_raw: bool) -> Self {
        let has_bar = io::stderr().is_terminal() && !io::stdin().is_terminal();
        Self {
            caller,
            out,
            filter,
            is_raw,
            unwritten: String::new(),
            write_failure: None,
            warnings: HashSet::new(),
            progress: Progress::default(),
            next_draw: has_bar.then(|| Instant::now() + BAR_INTERVAL),
            lines: 0,
            failed: 0,
            unknown: 0,
            unfiltered: 0,
        }
    }

    pub fn has_failures(&self) -> bool {
        self.failed + self.unfiltered > 0
    }

    pub fn can_write(&self) -> bool {
        self.write_failure.is_none()
    }

    /// What is to be printed for one line of input. `id` is JSON text.
    pub fn render(&mut self, id: &str, reply: Result<Reply>) -> String {
        self.lines += 1;
        let line = reply.and_then(|reply| self.result_line(id, &reply));
        if let Err(error) = &line {
            self.failed += 1;
            self.unknown += u64::from(matches!(error.kind, Kind::Unknown | Kind::Interrupted));
        }
        let Some(filter) = self.filter else { return line.unwrap_or_else(|error| error_line(id, &error)) };
        match line {
            Ok(line) => filter.apply(&line).unwrap_or_else(|error| {
                self.unfiltered += 1;
                let error = error.json_detail("line", line.trim_end());
                error_line(id, &error.suggest("do not repeat the call: its result is in the details"))
            }),
            Err(error) => {
                // The filter may drop it.
                self.progress.pause(|| report::warning(&format!("id {id} failed: {error}")));
                let line = error_line(id, &error);
                filter.apply(&line).unwrap_or(line)
            }
        }
    }

    fn result_line(&mut self, id: &str, reply: &Reply) -> Result<String> {
        let line = |value: &str| Object::new().raw("id", id).raw("result", value).finish() + "\n";
        let outcome = match reply {
            Reply::Result(outcome) => outcome,
            Reply::Json(arguments) => return Ok(line(arguments)),
            _ => unreachable!("not a reply to a call"),
        };
        let (parts, raw) = (outcome.parts(), || json::one_line(&outcome.json));
        if self.is_raw {
            self.failed += u64::from(parts.is_error);
            return Ok(line(&raw()));
        }
        if let Some(error) = parts.error(self.caller) {
            return Err(error);
        }
        let (value, unnamed) =
            parts.json_value(self.caller).map_err(|error| error.json_detail("result", raw()))?;
        unnamed
            .iter()
            .for_each(|saved| self.progress.pause(|| report::note(&format!("id {id} saved {saved}"))));
        Ok(line(&value))
    }

    pub fn print(&mut self, output: String) {
        if self.unwritten.is_empty() {
            self.unwritten = output
        } else {
            self.unwritten.push_str(&output)
        }
        if self.unwritten.len() > BUFFER {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if self.unwritten.is_empty() || !self.can_write() {
            return;
        }
        let is_terminal = self.out.is_terminal();
        let mut write = || self.out.text(&self.unwritten).flush();
        match if is_terminal { self.progress.pause(write) } else { write() } {
            Ok(()) => self.unwritten.clear(),
            Err(error) => self.write_failure = Some(output_error("standard output", &error)),
        }
    }

    /// Shows an event that is no reply. A warning is shown once, not once for each call.
    pub fn remark(&mut self, event: Event) {
        match event {
            Event::Warning(warning) if !self.warnings.contains(&warning) => {
                self.progress.pause(|| report::warning(&warning));
                if self.warnings.len() < REMEMBERED_WARNINGS {
                    self.warnings.insert(warning);
                }
            }
            Event::Log(line) | Event::Trace(line) => self.progress.pause(|| report::note(&line)),
            _ => {}
        }
    }

    pub fn draw_bar(&mut self, fraction: impl FnOnce() -> Option<f64>) {
        if self.next_draw.is_some_and(|due| due <= Instant::now()) {
            self.next_draw = Some(Instant::now() + BAR_INTERVAL);
            self.progress.show(fraction(), &format!("{} done, {} failed", self.lines, self.failed));
        }
    }

    /// Why standard output lacks lines, and where they are instead.
    pub fn write_failure(&mut self) -> Option<Error> {
        let mut error = self.write_failure.take()?;
        if error.code == "output_closed" {
            return Some(error);
        }
        Some(match outcome::save(self.caller, "text/plain", self.unwritten.as_bytes()) {
            Ok(saved) => {
                let path = saved.path.to_string_lossy();
                error.message += &format!("; the last lines of output are saved in {path}");
                error.detail("path", path)
            }
            Err(_) => error.detail("output", self.unwritten.as_str()),
        })
    }

    /// The gravest thing that happened to a line.
    pub fn verdict(&self) -> Option<Error> {
        let failed = format!("{} of {} lines failed", self.failed, self.lines);
        Some(if self.unknown > 0 {
            Error::new(
                Kind::Unknown,
                "batch_unknown",
                format!("{failed}, and {} of them may have run", self.unknown),
            )
            .suggest("check the effect of each line whose error.exit is 5 or 130 before you repeat it")
        } else if self.failed > 0 {
            Error::new(Kind::Server, "batch_failed", failed)
                .suggest("see the error in each one's line of output")
        } else if self.unfiltered > 0 {
            let message = format!("the --jq filter failed on {} of {} lines", self.unfiltered, self.lines);
            Error::new(Kind::Output, "filter_failed", message)
                .suggest("do not repeat the calls: their results are in their lines of output")
        } else {
            return None;
        })
    }
}

/// `exit` is the status that the call would have had alone, and so says whether it may have run.
#[cold]
fn error_line(id: &str, error: &Error) -> String {
    let json = error.to_json();
    let members = json.strip_suffix('}').expect("an error is an object");
    let error = format!(r#"{members},"exit":{}}}"#, report::exit_code(error.kind));
    Object::new().raw("id", id).raw("error", &json::one_line(&error)).finish() + "\n"
}
