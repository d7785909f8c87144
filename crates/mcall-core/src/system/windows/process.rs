//! Starts a program so that it can be ended with everything that it started.

use std::cell::RefCell;
use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::ExitStatus;
use std::rc::{Rc, Weak};
use std::time::Duration;
use std::{env, io};

use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ATTRIBUTE_DIRECTORY, FILE_FLAG_BACKUP_SEMANTICS,
    GetFileInformationByHandle,
};
use windows_sys::Win32::System::Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED};

use super::job::Job;
use super::{ports, succeeded};
use crate::caller::Environment;

/// What can be started without naming an interpreter, in the order that `cmd` tries them.
const EXTENSIONS: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

thread_local! {
    /// The engine's jobs by their leaders' ids, newest last.
    static JOBS: RefCell<Vec<(u32, Weak<Job>)>> = RefCell::default();
}

/// A child in a job of its own. Dropping it kills the job.
pub struct Tree {
    pub child: Child,
    id: u32,
    job: Rc<Job>,
}

impl Tree {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // With a hidden console of its own, it shows no window and does not get the user's Ctrl-C.
        let child = command.creation_flags(CREATE_NO_WINDOW | CREATE_SUSPENDED).kill_on_drop(true).spawn()?;
        let (handle, id) = child.raw_handle().zip(child.id()).expect("not yet waited for");
        let job = Rc::new(Job::around(handle, id)?);
        JOBS.with_borrow_mut(|jobs| {
            jobs.retain(|(_, job)| job.strong_count() > 0);
            jobs.push((id, Rc::downgrade(&job)));
        });
        Ok(Self { child, id, job })
    }

    pub fn id(&self) -> u32 {
        self.id
    }

    /// No note is needed: the system ends a job whose owner was killed.
    pub fn record_in(&mut self, _ledger: &Path) {}

    /// Calls `ask`, which should make the child leave, and after `grace` kills what remains.
    pub async fn end(&mut self, grace: Duration, ask: impl Future<Output = ()>) -> Option<ExitStatus> {
        let leaves = async {
            ask.await;
            self.child.wait().await
        };
        let _ = timeout(grace, leaves).await;
        self.job.kill();
        let gone = async {
            while !self.job.is_empty() {
                sleep(Duration::from_millis(5)).await;
            }
        };
        let _ = timeout(grace, gone).await;
        self.child.try_wait().ok().flatten()
    }
}

/// Jobs leave no orphans.
pub fn reap_orphans(_ledger: &Path) {}

/// Whether the tree of `leader` is what listens on a TCP port.
pub fn serves_port(leader: u32, port: u16) -> bool {
    let job = JOBS.with_borrow(|jobs| jobs.iter().rfind(|(id, _)| *id == leader)?.1.upgrade());
    job.is_some_and(|job| ports::listeners(port).into_iter().any(|listener| job.holds(listener)))
}

/// A command that runs `program` as found by the child's own `PATH` and directory: `npx` is `npx.cmd`.
///
/// The standard library runs a batch file through `cmd`, quotes its arguments, and refuses one that it cannot.
pub fn command(program: &str, environment: &Environment, directory: &Path) -> io::Result<Command> {
    let folders = match program.contains(['/', '\\', ':']) {
        true => vec![directory.to_owned()],
        false => env::split_paths(environment.get("PATH").unwrap_or_default())
            .filter(|folder| !folder.as_os_str().is_empty())
            .map(|folder| directory.join(folder))
            .collect(),
    };
    // Beside `npx.cmd` lies `npx`, a script for other systems.
    let is_whole = EXTENSIONS.iter().any(|extension| program.to_ascii_lowercase().ends_with(extension));
    let endings: &[&str] = if is_whole { &[""] } else { &EXTENSIONS };
    let mut files = folders
        .iter()
        .flat_map(|folder| endings.iter().map(|ending| folder.join([program, ending].concat())));
    let file = files.find(|file| file.is_file()).ok_or(io::ErrorKind::NotFound)?;
    // `cmd` takes a `/` for a switch.
    std::path::absolute(file).map(Command::new)
}

/// A command that runs `line` in the system's shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("cmd.exe");
    command.args(["/d", "/s", "/c"]).raw_arg(format!("\"{line}\""));
    command
}

/// Tells a directory from one that was made later under the same name.
pub fn directory_identity(path: &Path) -> Option<(u64, u64)> {
    let directory =
        File::options().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?;
    let mut facts = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the answer has a place to go.
    succeeded(unsafe { GetFileInformationByHandle(directory.as_raw_handle(), &raw mut facts) }).ok()?;
    let index = (u64::from(facts.nFileIndexHigh) << 32) | u64::from(facts.nFileIndexLow);
    (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY != 0)
        .then_some((facts.dwVolumeSerialNumber.into(), index))
}

/// Resolves when the system or the user asks this process to end.
pub async fn asked_to_end() -> io::Result<()> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let (mut interrupt, mut pause, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = pause.recv() => Ok(()),
        _ = close.recv() => Ok(()),
    }
}

/// The system's heap returns large blocks as they are freed.
pub fn release_memory() {}
