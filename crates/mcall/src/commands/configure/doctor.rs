//! `doctor`: each config file, server, login and variable, with the fix.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use mcall_core::config::{Config, Entry, Program, Remote, Server, is_script};
use mcall_core::{Caller, Error, Result, auth, storage, text};
use serde::Serialize;

use super::relevant;
use crate::invocation::{Format, Invocation};
use crate::terminal::Style;

#[derive(Serialize)]
struct Check {
    /// `file`, `server`, `login` or `variable`.
    kind: &'static str,
    name: String,
    status: Status,
    message: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Note,
    Fault,
}

impl Check {
    fn of(kind: &'static str, name: &str, outcome: Result<String>) -> Self {
        let (status, message, fix) = match outcome {
            Ok(message) => (Status::Ok, message, None),
            Err(error) => (Status::Fault, error.message.clone(), error.suggestion.clone()),
        };
        Self { kind, name: name.to_owned(), status, message, fix }
    }

    fn note(kind: &'static str, name: &str, message: String, fix: Option<String>) -> Self {
        Self { kind, name: name.to_owned(), status: Status::Note, message, fix }
    }
}

pub fn doctor(invocation: &mut Invocation) -> Result<()> {
    let checks = checks(&invocation.config()?, invocation.caller());
    invocation.exit_code = checks.iter().any(|check| check.status == Status::Fault).into();
    if invocation.format != Format::Text {
        return invocation.print_json(&serde_json::to_string(&checks).expect("plain data"));
    }
    for check in checks {
        let (style, label) = match check.status {
            Status::Ok => (Style::Good, "ok    "),
            Status::Note => (Style::Warning, "note  "),
            Status::Fault => (Style::Bad, "fault "),
        };
        let names_itself = check.message.contains(&format!("{:?}", check.name))
            || check.kind == "file" && check.status == Status::Fault;
        let subject = if names_itself { String::new() } else { format!("{} {}: ", check.kind, check.name) };
        invocation.out.styled(style, label).text(&subject).line(&check.message);
        if let Some(fix) = check.fix {
            invocation.out.styled(Style::Faint, "      fix: ").line(&fix);
        }
    }
    Ok(())
}

fn checks(config: &Config, caller: &Caller) -> Vec<Check> {
    let mut checks = Vec::new();
    for file in config.files_in_use() {
        let count = config.entries.iter().filter(|entry| entry.source == file.path).count();
        let summary = format!("{}, {count} {}", file.host, if count == 1 { "entry" } else { "entries" });
        checks.push(Check::of(
            "file",
            &file.path.to_string_lossy(),
            file.problem.clone().map_or(Ok(summary), Err),
        ));
    }
    if checks.is_empty() {
        checks.push(Check::note(
            "server",
            "example",
            "no other is configured".into(),
            Some("mcall add -h".into()),
        ));
    }
    let mut withheld = BTreeSet::new();
    for entry in relevant(config) {
        match config.resolve(entry, caller) {
            Ok(server) => {
                checks.extend(server_checks(entry, &server, caller));
                withheld.extend(
                    server.program.iter().flat_map(|program| program.environment(&caller.environment).1),
                );
            }
            // Neither is wrong: one was chosen, and the other is asked for when it is needed.
            Err(error) if error.code == "server_disabled" || error.code == "input_needed" => {
                checks.push(Check::note(
                    "server",
                    &entry.name,
                    error.message.clone(),
                    error.suggestion.clone(),
                ));
            }
            Err(error) => checks.push(Check::of("server", &entry.name, Err(error))),
        }
    }
    checks.extend(variable_checks(withheld, caller));
    checks
}

fn server_checks(entry: &Entry, server: &Server, caller: &Caller) -> Vec<Check> {
    let files = server.remote.as_deref().map_or(Ok(()), readable_files);
    let program = server.program.as_ref().map_or(Ok(()), |program| startable(program, entry, caller));
    let summary = format!("{}, {}", entry.transport().unwrap_or_default(), entry.place());
    let mut checks = vec![Check::of("server", &entry.name, files.and(program).map(|()| summary))];
    checks.extend(
        server.warnings.iter().map(|warning| Check::note("server", &entry.name, warning.clone(), None)),
    );
    checks.extend(auth::status(server, caller).transpose().map(|status| login_check(&entry.name, status)));
    checks
}

fn readable_files(remote: &Remote) -> Result<()> {
    let files = [
        &remote.tls.ca_file,
        &remote.tls.client_cert,
        &remote.tls.client_key,
        &remote.oauth.private_key_file,
    ];
    files.into_iter().flatten().try_for_each(|path| {
        path.metadata().map(drop).map_err(|error| storage::file_error("read", path, &error))
    })
}

fn startable(program: &Program, entry: &Entry, caller: &Caller) -> Result<()> {
    let directory = program.directory.as_deref().unwrap_or(&caller.directory);
    if !directory.is_dir() {
        return Err(Error::usage(
            "invalid_entry",
            format!("its directory {} does not exist", directory.display()),
        )
        .suggest(format!("correct \"cwd\" at {}", entry.place())));
    }
    // Only a path can be told from the name of a package.
    let is_path = |word: &&String| word.starts_with('.') || Path::new(word).is_absolute();
    let script = program.args.first().filter(is_path).filter(|word| is_script(word));
    if let Some(script) = script.filter(|script| !directory.join(script).exists()) {
        return Err(Error::usage("invalid_entry", format!("its script {script:?} is missing"))
            .suggest(format!("correct \"args\" at {}", entry.place())));
    }
    let folders: Vec<PathBuf> = match program.command.contains(std::path::is_separator) {
        true => vec![PathBuf::new()],
        false => {
            std::env::split_paths(program.environment(&caller.environment).0.get("PATH").unwrap_or_default())
                .collect()
        }
    };
    if folders.iter().any(|folder| is_program(&directory.join(folder).join(&program.command))) {
        return Ok(());
    }
    let command = mcall_core::config::mask::word(&program.command);
    Err(Error::usage("invalid_entry", format!("its program {command:?} is missing or may not be run"))
        .suggest(format!("install it, or give its whole path at {}", entry.place())))
}

#[cfg(unix)]
fn is_program(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_program(path: &Path) -> bool {
    path.is_file() || ["exe", "cmd", "bat"].iter().any(|extension| path.with_extension(extension).is_file())
}

fn login_check(name: &str, status: Result<auth::Status>) -> Check {
    match status {
        Ok(status) if status.overridden => {
            let message = "it is not used, because the entry has an Authorization header".into();
            Check::note("login", name, message, Some(text::command(["logout", name])))
        }
        Ok(status) if !status.usable => {
            let error = Error::usage("login_needed", "it has expired or was refused");
            Check::of("login", name, Err(error.suggest(text::command(["auth", name]))))
        }
        status => Check::of("login", name, status.map(|status| format!("from {}", status.issuer))),
    }
}

fn variable_checks(withheld: BTreeSet<String>, caller: &Caller) -> Vec<Check> {
    let variables = &caller.environment;
    let durations = "MCP_TIMEOUT MCP_DAEMON_TIMEOUT MCALL_IDLE_TIMEOUT".split(' ');
    let numbers = "MCP_MAX_RETRIES MCP_RETRY_DELAY MCP_CONCURRENCY".split(' ');
    let faults = (durations.map(|name| (name, variables.duration(name).err())))
        .chain(numbers.map(|name| (name, variables.number(name).err())));
    let mut checks: Vec<_> =
        faults.filter_map(|(name, fault)| Some(Check::of("variable", name, Err(fault?)))).collect();
    if !withheld.is_empty() {
        let names = Vec::from_iter(withheld).join(", ");
        let fix = "if a server needs one, name it in the entry's inheritEnv".into();
        checks.push(Check::note(
            "variable",
            &names,
            "withheld from local servers that do not name them".into(),
            Some(fix),
        ));
    }
    checks
}
