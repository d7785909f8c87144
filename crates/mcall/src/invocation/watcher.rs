//! Shows a request's events while it runs.

use mcall_core::client::Observer;
use mcall_core::engine::{Event, Options};
use mcall_core::json::{self, Members, Object};

use super::print_json;
use crate::jq::Filter;
use crate::terminal::progress::Progress;
use crate::terminal::{Output, interrupt, report};

/// A line of `--stream`: an object's members after a `type`.
pub fn tagged(kind: &str, object: &str) -> String {
    let members = Members::of(object).0.into_iter().filter(|(name, _)| name != "type" && name != "_meta");
    members
        .fold(Object::new().value("type", kind), |line, (name, json)| line.raw(&name, &json::one_line(json)))
        .finish()
}

pub struct Watcher<'a> {
    out: &'a mut Output,
    filter: Option<&'a Filter>,
    options: Options,
    progress: Progress,
    has_reader: bool,
}

impl<'a> Watcher<'a> {
    pub fn new(out: &'a mut Output, filter: Option<&'a Filter>, options: Options) -> Self {
        Self { out, filter, options, progress: Progress::default(), has_reader: true }
    }
}

impl Observer for Watcher<'_> {
    #[cold]
    fn event(&mut self, event: Event) {
        match event {
            // A call is not cancelled because no one follows its progress.
            Event::Progress(params) if self.options.stream => {
                drop(self.out.line(&tagged("progress", &params)).flush())
            }
            Event::Log(params) if self.options.stream => drop(self.out.line(&tagged("log", &params)).flush()),
            Event::Progress(params) => {
                let params = Members::of(&params);
                let fraction =
                    params.number("progress").zip(params.number("total")).map(|(done, total)| done / total);
                self.progress.show(fraction, &params.string("message").unwrap_or_default());
            }
            Event::Log(params) => {
                let params = Members::of(&params);
                let data = params.string("data").unwrap_or(params.get("data").unwrap_or_default().into());
                self.progress.pause(|| {
                    report::note(&format!("{}: {data}", params.string("level").unwrap_or_default()))
                });
            }
            Event::Notification { method, params } => {
                let line =
                    Object::new().value("method", &method).raw("params", &json::one_line(&params)).finish();
                if let Err(error) = print_json(self.out, self.filter, &line) {
                    report::warning(&error.message);
                }
                self.has_reader = self.out.flush().is_ok();
            }
            Event::Warning(warning) => self.progress.pause(|| report::warning(&warning)),
            Event::Trace(line) => self.progress.pause(|| report::note(&line)),
            Event::Done(_) => {}
        }
    }

    fn is_interrupted(&mut self) -> bool {
        interrupt::catch();
        interrupt::happened() || !self.has_reader
    }
}
