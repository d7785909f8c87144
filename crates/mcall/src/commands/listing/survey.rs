//! Asking the line's server, or all of them, and reporting those that did not answer.

use mcall_core::catalog::{Catalog, prose};
use mcall_core::config::{Server, Target};
use mcall_core::{Error, Kind, Result, json};

use crate::grammar::Flag;
use crate::invocation::Invocation;
use crate::terminal::report;

/// Each server's name, with its answer or why there is none.
pub type Answers<T> = Vec<(String, Result<T>)>;

pub struct Listed {
    pub server: Server,
    pub catalog: Catalog,
    /// What its signatures start with: the name of a configured server, and nothing for a URL or a command.
    pub prefix: String,
}

/// The tools of the line's server.
pub fn one(invocation: &mut Invocation, refresh: bool) -> Result<Listed> {
    let (server, target, options) = (invocation.server()?, invocation.target().clone(), invocation.options);
    let catalog =
        invocation.watch(|client, watcher| client.catalog(&target, &server, refresh, options, watcher))?;
    let prefix = if matches!(target, Target::Name(_)) { server.name.clone() } else { String::new() };
    Ok(Listed { server, catalog, prefix })
}

/// The tools of every configured server.
pub fn all(invocation: &mut Invocation) -> Result<Answers<Listed>> {
    let refresh = invocation.line.flags.has(Flag::Refresh);
    each_server(invocation, |invocation, servers| {
        let catalogs = invocation.watch(|client, watcher| client.catalogs(servers, refresh, watcher));
        let listed = |(server, catalog): (&&Server, Result<Catalog>)| {
            Ok(Listed { catalog: catalog?, server: (*server).clone(), prefix: server.name.clone() })
        };
        servers.iter().zip(catalogs).map(listed).collect()
    })
}

/// The tools of the line's server or, without one, of all that answer.
pub fn chosen(invocation: &mut Invocation) -> Result<Vec<Listed>> {
    match invocation.line.target {
        Some(_) => Ok(vec![one(invocation, invocation.line.flags.has(Flag::Refresh))?]),
        None => answered(all(invocation)?),
    }
}

/// `ask` gets the servers that can be used, and gives an answer for each.
pub fn each_server<T>(
    invocation: &mut Invocation,
    ask: impl FnOnce(&mut Invocation, &[&Server]) -> Vec<Result<T>>,
) -> Result<Answers<T>> {
    let config = invocation.config()?;
    config.problems().for_each(|problem| report::warning(&reason(problem)));
    let servers = config.servers(invocation.caller());
    let usable: Vec<&Server> = servers.iter().filter_map(|(_, server)| server.as_ref().ok()).collect();
    let answers = ask(invocation, &usable);
    if let Some(interruption) = answers
        .iter()
        .filter_map(|answer| answer.as_ref().err())
        .find(|error| error.kind == Kind::Interrupted)
    {
        return Err(interruption.clone());
    }
    let mut answers = answers.into_iter();
    let answer = |(name, server): (String, Result<Server>)| {
        let answer = server.and_then(|_| answers.next().expect("an answer for each usable server"));
        (name, answer.map_err(|error| invocation.pasteable(error)))
    };
    Ok(servers.into_iter().map(answer).collect())
}

/// The answers that came. Each failure is a warning, but if nothing answered, the last is the error.
pub fn answered<T>(answers: Answers<T>) -> Result<Vec<T>> {
    let (mut answered, mut failures) = (Vec::new(), Vec::new());
    for (name, answer) in answers {
        match answer {
            Ok(answer) => answered.push(answer),
            Err(error) if is_switched_off(&error) => {}
            Err(error) => failures.push((name, error)),
        }
    }
    let fatal = failures.pop_if(|_| answered.is_empty());
    for (name, error) in failures {
        let subject = if names_server(&error.message, &name) {
            String::new()
        } else {
            format!("{}: ", prose::label(&name))
        };
        report::warning(&(subject + &reason(&error)));
    }
    fatal.map_or(Ok(answered), |(_, error)| Err(error))
}

fn names_server(message: &str, name: &str) -> bool {
    message.starts_with(&format!("server {name:?}"))
}

/// The user chose this, so it is no failure.
pub fn is_switched_off(error: &Error) -> bool {
    error.code == "server_disabled"
}

/// An error on one line, with the server's last words, which often are the cause.
pub fn reason(error: &Error) -> String {
    let mut cause = prose::brief(&error.message, 300);
    let said = error.find_detail("stderr").and_then(json::items).unwrap_or_default();
    // Node ends its report with its version.
    let telling = said.iter().rfind(|line| line.contains("Error: ") || line.contains("error: "));
    if let Some(last) = telling.or(said.last()).and_then(|line| json::string(line)) {
        cause += &format!("; it said: {}", prose::brief(&last, 160));
    }
    match &error.suggestion {
        Some(next_step) => format!("{cause}; next: {next_step}"),
        None => cause,
    }
}
