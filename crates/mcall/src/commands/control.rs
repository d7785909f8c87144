//! The verbs about one server's connection: `ping`, `listen`, `restart` and `logs`.

use mcall_core::engine::{Action, Reply};
use mcall_core::json::{Members, Object};
use mcall_core::{Kind, Result};

use crate::grammar::Flag;
use crate::invocation::{Format, Invocation};
use crate::terminal::{interrupt, report};

pub fn ping(invocation: &mut Invocation) -> Result<()> {
    let Reply::Json(json) = invocation.perform(Action::Ping)? else { unreachable!("the reply to a ping") };
    show(invocation, &json, |ping| {
        let [server, transport, protocol] =
            ["server", "transport", "protocol"].map(|name| ping.string(name).unwrap_or_default());
        format!(
            "{server}: ok in {} ms ({transport}, protocol {protocol})",
            ping.get("ms").unwrap_or_default()
        )
    })
}

pub fn listen(invocation: &mut Invocation) -> Result<()> {
    let resources = invocation.line.flags.values(Flag::Resource).map(str::to_owned).collect();
    match invocation.perform(Action::Listen { resources }) {
        // Being stopped is how it ends, and it ran nothing.
        Err(error) if error.kind == Kind::Interrupted => {
            invocation.exit_code = if interrupt::happened() { report::exit_code(error.kind) } else { 0 };
            Ok(())
        }
        ended => ended.map(drop),
    }
}

pub fn restart(invocation: &mut Invocation) -> Result<()> {
    let Reply::Catalog(catalog) = invocation.perform(Action::Restart)? else {
        unreachable!("the reply to a restart")
    };
    let tools = catalog.tools.len();
    let json = Object::new().value("restarted", &true).value("tools", &tools).finish();
    show(invocation, &json, |_| format!("restarted, with {tools} tool{}", if tools == 1 { "" } else { "s" }))
}

pub fn logs(invocation: &mut Invocation) -> Result<()> {
    let Reply::Text(log) = invocation.perform(Action::Logs)? else {
        unreachable!("the reply to a request for logs")
    };
    if invocation.format != Format::Text {
        return invocation.print_json(&mcall_core::json::array(log.lines().map(mcall_core::json::quote)));
    }
    if log.is_empty() {
        report::note("the server has written nothing to stderr");
    }
    invocation.out.text(&log);
    Ok(())
}

fn show(invocation: &mut Invocation, json: &str, as_text: impl FnOnce(&Members<'_>) -> String) -> Result<()> {
    if invocation.format != Format::Text {
        return invocation.print_json(json);
    }
    invocation.out.line(&as_text(&Members::of(json)));
    Ok(())
}
