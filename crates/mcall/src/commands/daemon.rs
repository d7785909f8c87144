//! `daemon`: runs it in the foreground, or shows or stops the one that runs.

use mcall_core::engine::{Reply, Request};
use mcall_core::json::Members;
use mcall_core::{Error, Result, daemon};

use crate::invocation::{Format, Invocation};
use crate::terminal::{Style, report};

pub fn daemon(invocation: &mut Invocation) -> Result<()> {
    match invocation.line.words.first().map(String::as_str) {
        None => daemon::run_in_foreground(invocation.caller(), |socket| {
            report::note(&format!("listening on {}", socket.display()))
        }),
        Some("status") => status(invocation),
        Some("stop") => invocation.request(&Request::Stop).map(drop),
        Some(other) => Err(Error::usage("usage", format!("daemon does not expect {other:?}"))
            .suggest("mcall daemon [status | stop]")),
    }
}

fn status(invocation: &mut Invocation) -> Result<()> {
    let Reply::Json(json) = invocation.request(&Request::Status)? else {
        unreachable!("the reply to a request for status")
    };
    if invocation.format != Format::Text {
        return invocation.print_json(&json);
    }
    let (status, out) = (Members::of(&json), &mut invocation.out);
    let Some(pid) = status.get("pid") else {
        out.line("not running");
        return Ok(());
    };
    out.line(&format!("running, pid {pid}, on {}", status.string("socket").unwrap_or_default()));
    for server in status.items("servers").into_iter().map(Members::of) {
        let facts = [
            server.string("session").map(|session| format!("session {session}")),
            Some(server.string("transport").unwrap_or("starting".into()).into()),
            server
                .get("pid")
                .map(|pid| format!("pid {pid} in {}", server.string("directory").unwrap_or_default())),
            server.get("calls").map(|calls| format!("{calls} calls")),
            Some(server.get("closesIn").map_or("in use".into(), |seconds| format!("closes in {seconds} s"))),
        ];
        out.styled(Style::Name, &server.string("name").unwrap_or_default()).text(": ");
        out.line(&facts.into_iter().flatten().collect::<Vec<_>>().join(", "));
    }
    status.string("model").inspect(|folder| _ = out.line(&format!("search model: {folder}")));
    Ok(())
}
