//! Starts a server's program in the caller's directory and environment.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::config::Program;
use crate::system::process::{self, Tree};
use crate::{Caller, Error, Kind, Result, storage};

/// Where running servers are noted, so that those of a killed owner can be found.
pub fn ledger(caller: &Caller) -> PathBuf {
    caller.state_directory().join("children")
}

pub fn launch(program: &Program, caller: &Caller) -> Result<Tree> {
    let directory = working_directory(program.directory.as_deref(), caller)?;
    let (environment, _) = program.environment(&caller.environment);
    let failed = |error| not_started(&program.command, &error);
    let mut command = process::command(&program.command, &environment, &directory).map_err(failed)?;
    command.args(&program.args).current_dir(&directory).env_clear().envs(environment.iter());
    if environment.get("PWD").is_some() && directory != caller.directory {
        command.env("PWD", &directory);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    #[cfg(unix)]
    if let Some(mask) = caller.umask {
        // SAFETY: the closure makes one async-signal-safe call.
        unsafe {
            command.pre_exec(move || {
                libc::umask(mask as libc::mode_t);
                Ok(())
            });
        }
    }
    let mut tree = Tree::spawn(&mut command).map_err(failed)?;
    tree.record_in(&ledger(caller));
    Ok(tree)
}

pub(crate) fn working_directory(of_entry: Option<&Path>, caller: &Caller) -> Result<PathBuf> {
    match of_entry {
        Some(directory) if directory.is_dir() => Ok(directory.to_owned()),
        Some(directory) => {
            let message = format!("the entry's cwd, {}, is not a directory", directory.display());
            Err(Error::new(Kind::Unreachable, "start_failed", message)
                .suggest("create it, or correct the entry"))
        }
        None if caller.directory.is_dir() => Ok(caller.directory.clone()),
        // The caller's directory was deleted. Relative paths must not come to mean some other real place.
        None => {
            let empty = caller.cache_directory().join("nowhere");
            storage::create_private_directory(&empty)
                .map_err(|error| storage::file_error("create", &empty, &error))?;
            Ok(empty)
        }
    }
}

fn not_started(command: &str, error: &io::Error) -> Error {
    let (code, cause, next_step) = match error.kind() {
        io::ErrorKind::NotFound => (
            "command_not_found",
            "not found".into(),
            "install it, or give its whole path as the entry's command",
        ),
        io::ErrorKind::PermissionDenied => (
            "start_failed",
            "permission denied".into(),
            "make it executable, or name its interpreter as the command",
        ),
        _ => ("start_failed", error.to_string(), "check the entry's command, args and env"),
    };
    Error::new(Kind::Unreachable, code, format!("cannot start {}: {cause}", crate::text::shell_word(command)))
        .suggest(next_step)
}
