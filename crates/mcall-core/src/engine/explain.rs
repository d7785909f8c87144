//! Turns a fault into an error that names the cause, what became of the request, and the next step.

use super::job::{Job, command};
use crate::config::secrets;

use crate::json::{self, Members};
use crate::protocol::Dial;
use crate::transport::{Fault, Status};
use crate::{Error, Kind, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consequence {
    NothingRan,
    /// A request that changes nothing arrived.
    Unanswered,
    /// The call arrived.
    MayHaveRun,
    /// The last try did not arrive, but one before it may have.
    RanEarlier,
}

pub fn cause(fault: &Fault) -> String {
    match fault {
        Fault::NotSent(cause) | Fault::Lost(cause) => cause.clone(),
        Fault::SessionExpired => "the server does not know the session".into(),
        Fault::TimedOut(limit) => format!("timed out after {}", text::show_duration(*limit)),
        Fault::TooLarge => "its message is past the limit of 256 MiB".into(),
        Fault::Status(status) => describe_status(status),
        Fault::Rpc(error) => {
            text::clip(&Members::of(error).string("message").unwrap_or(error.into()), 1000).into()
        }
        Fault::Final(error) => error.message.clone(),
    }
}

fn describe_status(status: &Status) -> String {
    if status.code.is_redirection() {
        return format!(
            "HTTP {}, a redirect that loops, leaves HTTPS, or could repeat the call",
            status.code
        );
    }
    let body = Members::of(&status.body);
    let reason =
        ["error_description", "message", "detail", "error"].iter().find_map(|name| body.string(name));
    let reason =
        reason.or_else(|| body.object("error").string("message")).unwrap_or(status.body.as_str().into());
    let reason = reason.split_whitespace().collect::<Vec<_>>().join(" ");
    let pause = status.retry_after.map(|pause| format!(" (retry after {})", text::show_duration(pause)));
    let head = format!("HTTP {}{}", status.code, pause.unwrap_or_default());
    if reason.is_empty() || reason.starts_with('<') {
        head
    } else {
        format!("{head}: {}", text::clip(&reason, 300))
    }
}

pub fn explain(job: &Job, fault: Fault, consequence: Consequence) -> Error {
    let error = account(job, fault, consequence);
    // A refusal of ours quotes the user, who needs to see what was wrong.
    if error.kind == Kind::Usage { error } else { without_secrets(job, error) }
}

fn without_secrets(job: &Job, mut error: Error) -> Error {
    let instance = job.lease().and_then(|lease| lease.slot.instance());
    let secrets = match instance.as_ref().and_then(|instance| instance.connection.transport.endpoint()) {
        Some(endpoint) => endpoint.secrets(),
        None => job.server().secrets(&job.context.caller.environment),
    };
    secrets::hide(&mut error.message, &secrets);
    for (_, json) in error.details.iter_mut().filter(|_| !secrets.is_empty()) {
        *json = json::edit_strings(json, |text| secrets::hide(text, &secrets));
    }
    error
}

fn account(job: &Job, fault: Fault, consequence: Consequence) -> Error {
    let (name, cause) = (&job.server().name, cause(&fault));
    let settled = consequence != Consequence::RanEarlier;
    let arrived = consequence != Consequence::NothingRan;
    let error = match (&fault, fault.status()) {
        (Fault::Final(error), _)
            if !arrived || !matches!(error.kind, Kind::Usage | Kind::Unreachable | Kind::Login) =>
        {
            return error.clone();
        }
        (_, Some(401 | 403)) if settled => {
            Error::new(Kind::Login, "access_denied", format!("{name} refused access: {cause}"))
                .suggest(format!("check the entry's headers, or log in: {}", job.command("auth", &[])))
        }
        (Fault::Rpc(error), _) if settled => reported(job, error),
        (_, Some(400..=407 | 409..=428 | 430..=499)) if settled && arrived => match fault.rpc_error() {
            Some(error) => reported(job, error),
            None => Error::new(Kind::Server, "http_error", format!("{name} refused the request: {cause}"))
                .suggest(job.command("ping", &[])),
        },
        (_, Some(429)) if !arrived => Error::new(
            Kind::Unreachable,
            "rate_limited",
            format!("{name} is too busy, so nothing ran: {cause}"),
        )
        .suggest("run the command again later"),
        _ if !arrived => Error::new(
            Kind::Unreachable,
            "unreachable",
            format!("cannot reach {name}, so nothing ran: {cause}"),
        )
        .suggest(format!("check its address, and that it is running: {}", job.command("ping", &[]))),
        _ => unanswered(job, &fault, &cause, consequence),
    };
    let error = fault.status().into_iter().fold(error, |error, status| error.detail("status", status));
    match job.lease().filter(|_| error.kind != Kind::Server) {
        Some(lease) => with_stderr(error, &lease.slot.dial),
        None => error,
    }
}

fn unanswered(job: &Job, fault: &Fault, cause: &str, consequence: Consequence) -> Error {
    let (code, hint) = match fault {
        Fault::TimedOut(_) => {
            let restart = job.command("restart", &[]);
            ("timeout", format!("allow more time with --timeout 10m, or if the server is stuck: {restart}"))
        }
        Fault::TooLarge => ("message_too_large", "ask for less at a time".into()),
        _ if job.server().program.is_some() => {
            ("no_answer", format!("see why: {}", job.command("logs", &[])))
        }
        _ => ("no_answer", format!("see whether it is back: {}", job.command("ping", &[]))),
    };
    let message = format!("no answer from {}: {cause}", job.server().name);
    if consequence == Consequence::Unanswered {
        return Error::new(Kind::Unknown, code, message).suggest(hint);
    }
    Error::new(Kind::Unknown, code, format!("{message}; the call may have run"))
        .suggest(format!("check its effect before you repeat it; {hint}"))
}

/// A JSON-RPC error, with its code and data as the server wrote them.
pub fn reported(job: &Job, error: &str) -> Error {
    let members = Members::of(error);
    let message = members.string("message").or_else(|| json::string(error)).unwrap_or(error.into());
    let reported = Error::new(Kind::Server, "server_error", format!("{}: {message}", job.server().name));
    let details = [("rpcCode", members.get("code")), ("data", members.get("data"))];
    let details = details.into_iter().filter_map(|(name, json)| Some((name, json::one_line(json?))));
    details.fold(reported, |error, (name, json)| error.json_detail(name, json))
}

/// A program that failed to start would fail again, so only a remote server's fault stays open to a retry.
pub fn failed_start(fault: Fault, dial: &Dial) -> Fault {
    let name = &dial.server.name;
    let error = match fault {
        Fault::Final(error) => return error.into(),
        Fault::Rpc(_) | Fault::TooLarge if dial.server.program.is_none() => Error::new(
            Kind::Unreachable,
            "handshake_failed",
            format!("{name} refused to connect: {}", cause(&fault)),
        )
        .suggest("check that the URL is the server's MCP endpoint"),
        _ if dial.server.program.is_none() => return fault,
        _ => {
            Error::new(Kind::Unreachable, "start_failed", format!("{name} did not start: {}", cause(&fault)))
                .suggest(format!(
                    "see all that it printed: {}",
                    command(&dial.caller, &dial.server, "logs", &[])
                ))
        }
    };
    with_withheld(with_stderr(error, dial), dial).into()
}

pub fn slow_start(dial: &Dial) -> Error {
    let limit = text::show_duration(dial.server.startup_timeout);
    let message = format!("{} did not answer within {limit} of starting, so nothing ran", dial.server.name);
    let error = Error::new(Kind::Unreachable, "startup_timeout", message)
        .suggest(r#"if it only needs longer, set "startupTimeout": "5m" in its entry"#);
    with_withheld(with_stderr(error, dial), dial)
}

fn with_stderr(error: Error, dial: &Dial) -> Error {
    let tail = last_lines(&dial.log_since(0));
    if tail.is_empty() { error } else { error.detail("stderr", tail) }
}

/// Short enough for an error message.
fn last_lines(log: &str) -> Vec<String> {
    let lines = log.lines().rev().filter(|line| !line.trim().is_empty()).take(10);
    let mut last: Vec<_> = lines.map(|line| text::clip(line.trim_end(), 300).into_owned()).collect();
    last.reverse();
    last
}

fn with_withheld(error: Error, dial: &Dial) -> Error {
    let withheld =
        dial.server.program.as_ref().map(|program| program.environment(&dial.caller.environment).1);
    let Some(withheld) = withheld.filter(|names| !names.is_empty()) else { return error };
    let next_step = error.suggestion.clone().unwrap_or_default();
    error.detail("withheld", withheld).suggest(format!(
        "if it needs a withheld variable, name that in the entry's env or inheritEnv; else {next_step}"
    ))
}
