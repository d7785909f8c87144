//! Finds an engine for a client's first request: the daemon, started if need be, or else one in this process.

use std::process::Command;

use super::link::{GREETING_PATIENCE, Greeting, Link};
use crate::system::socket::Address;
use crate::transport::stdio;
use crate::{Caller, Error, Kind, Result, caller, daemon};

/// Delivers `frames` to exactly one engine.
pub fn connect(caller: &Caller, frames: &[u8], only_inspects: bool) -> Result<Link> {
    let wants_daemon = only_inspects || caller.environment.switch("MCP_NO_DAEMON") != Some(true);
    if let Some(link) = wants_daemon.then(|| through_daemon(caller, frames, !only_inspects)).flatten() {
        return Ok(link);
    }
    let direct = daemon::run_on_thread(stdio::ledger(caller))
        .and_then(|(stream, thread)| Link::new(stream, Some(thread)));
    direct.and_then(|link| link.write(frames).map(|()| link)).map_err(|error| {
        Error::new(Kind::Unreachable, "out_of_resources", format!("cannot start, so nothing ran: {error}"))
            .suggest("check the limits on threads and open files")
    })
}

fn through_daemon(caller: &Caller, frames: &[u8], may_start: bool) -> Option<Link> {
    let address = Address::of(caller);
    // A daemon that is just leaving refuses the first try; the second starts its successor.
    for _ in 0..2 {
        let stream = match address.connect() {
            Ok(stream) => stream,
            Err(_) if may_start => start(&address, caller).and_then(|()| address.connect()).ok()?,
            Err(_) => return None,
        };
        let link = Link::new(stream, None).ok()?;
        match link.open_with(frames) {
            Greeting::Received => return Some(link),
            Greeting::Refused => {}
            Greeting::Ignored => {
                // Only this command has waited in vain: the next starts a new daemon.
                address.abandon();
                return None;
            }
        }
    }
    None
}

#[cold]
fn start(address: &Address, caller: &Caller) -> std::io::Result<()> {
    let mut command = Command::new(caller::executable()?);
    address.start_daemon(command.arg(daemon::DETACHED_VERB).arg(stdio::ledger(caller)), GREETING_PATIENCE)
}
