//! `mcall serve`: an MCP server on stdio that offers every configured server through three tools.
//!
//! This thread reads the host's messages and sends calls on in their order. Each call then waits on a thread of its own.

mod crew;
mod discovery;
mod host;
mod nesting;
mod questions;
mod results;
mod tools;
mod turn;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use mcall_core::config::Loader;
use mcall_core::engine::Options;
use mcall_core::json::Members;
use mcall_core::protocol::code;
use mcall_core::protocol::message::{self, Message};
use mcall_core::sync::locked;
use mcall_core::{Client, Error, Result, json};

use self::crew::Crew;
use self::host::{Host, Peer};
use self::questions::Question;
use self::tools::Work;
use self::turn::{Control, Turn};

use crate::invocation::Invocation;
use crate::terminal::interrupt;
use crate::terminal::lines::{Input, Next, TICK};

const MAX_RUNNING: usize = 1024;
/// How long calls may still run once the host has closed its side.
const GRACE: Duration = Duration::from_secs(5);

/// Has a turn finished on another thread.
type Start<'a, 'gateway> = &'a dyn Fn(Turn<'gateway>, Work);

struct Gateway {
    client: Client,
    options: Options,
    host: Host,
    loader: Mutex<Loader>,
    /// By the JSON text of the host's request id.
    running: Mutex<HashMap<String, Arc<Control>>>,
    /// Those that went out as `input_required`, by their id.
    questions: Mutex<HashMap<String, Question>>,
}

pub fn serve(invocation: &mut Invocation) -> Result<()> {
    let gateway = Gateway {
        client: Client::new(nesting::marked(invocation.caller())?),
        options: invocation.options,
        host: Host::new(),
        loader: Mutex::default(),
        running: Mutex::default(),
        questions: Mutex::default(),
    };
    // A file named by `-c` that cannot be read is an error now, not in each call.
    gateway.servers()?;
    interrupt::catch();
    let crew = Crew::new();
    thread::scope(|scope| {
        let listened = gateway.listen(&|turn, work| crew.run(scope, move || turn.finish(work)));
        gateway.wind_down();
        crew.dismiss();
        listened
    })?;
    gateway.withdraw_questions();
    Ok(())
}

impl Gateway {
    fn listen<'a>(&'a self, start: Start<'_, 'a>) -> Result<()> {
        let (mut input, mut greeted) = (Input::new(), Peer::default());
        while self.is_wanted() {
            match input.next_within(TICK)? {
                Next::Line(Ok(line)) => self.take(&line, &mut greeted, start),
                Next::Line(Err(error)) => self.host.refuse("null", code::PARSE_ERROR, &error.message),
                Next::Silence => {}
                Next::End => break,
            }
        }
        Ok(())
    }

    fn is_wanted(&self) -> bool {
        !interrupt::happened() && self.host.is_listening()
    }

    fn take<'a>(&'a self, line: &str, greeted: &mut Peer, start: Start<'_, 'a>) {
        match Message::parse(line) {
            Some(Message::Request { id, method, params }) => {
                let params = Members::of(params);
                if method == "initialize" {
                    *greeted = Peer::legacy(&params);
                    return self.host.send(&message::result(id, &discovery::initialize(self, &params)));
                }
                match (Peer::of_request(&params, *greeted), &*method) {
                    (Err(error), _) => self.host.send_error(id, &error),
                    (Ok(peer), "tools/call") => self.call(id, peer, &params, start),
                    (Ok(peer), "tools/list") => self.host.reply(id, peer, &discovery::tools(self, peer)),
                    (Ok(peer), "server/discover") => {
                        self.host.reply(id, peer, &discovery::discover(self, peer))
                    }
                    (Ok(peer), "ping") => self.host.reply(id, peer, "{}"),
                    _ => self.host.refuse(id, code::METHOD_NOT_FOUND, &format!("unknown method {method}")),
                }
            }
            Some(Message::Notification { method, params }) if method == "notifications/cancelled" => {
                let control =
                    Members::of(params).get("requestId").and_then(|id| locked(&self.running).remove(id));
                control.inspect(|control| control.cancel(&self.client));
            }
            Some(Message::Result { id, result }) => self.host.deliver(id, result),
            Some(Message::Error { id: Some(id), .. }) => self.host.deliver(id, "{}"),
            Some(_) => {}
            None => match json::checked(line) {
                Ok(_) => self.host.refuse(
                    Members::of(line).get("id").unwrap_or("null"),
                    code::INVALID_REQUEST,
                    "not a request",
                ),
                Err(cause) => self.host.refuse("null", code::PARSE_ERROR, &format!("not JSON: {cause}")),
            },
        }
    }

    fn call<'a>(&'a self, id: &str, peer: Peer, params: &Members<'_>, start: Start<'_, 'a>) {
        let (is_taken, count) = {
            let running = locked(&self.running);
            (running.contains_key(id), running.len())
        };
        if is_taken {
            return self.host.refuse(id, code::INVALID_REQUEST, "a request with this id is still running");
        }
        if count >= MAX_RUNNING {
            let busy = Error::usage(
                "too_many_calls",
                format!("{MAX_RUNNING} calls are running, so nothing was sent"),
            );
            return self.host.reply(id, peer, &results::failure(&busy.suggest("wait for one to end")));
        }
        let Some(begun) = tools::begin(self, params).transpose() else {
            return self.host.refuse(id, code::INVALID_PARAMS, "the tools are search, describe and call");
        };
        let turn = Turn::new(self, id, peer, params);
        match begun {
            Ok(work) => {
                locked(&self.running).insert(id.to_owned(), turn.control_of(&work));
                start(turn, work);
            }
            Err(error) => self.host.reply(id, peer, &results::failure(&error)),
        }
    }

    /// Lets a host that only pipes its requests in have its replies, then cancels what still runs.
    fn wind_down(&self) {
        self.host.stop_asking();
        let began = Instant::now();
        while self.is_wanted() && began.elapsed() < GRACE && !locked(&self.running).is_empty() {
            thread::sleep(Duration::from_millis(2));
        }
        let running: Vec<_> = locked(&self.running).values().cloned().collect();
        running.iter().for_each(|control| control.cancel(&self.client));
    }
}
