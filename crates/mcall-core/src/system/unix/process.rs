//! Starts a program so that it can be ended with everything that it started.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;
use std::{fs, io};

use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout};

use super::census::{self, Process};
use crate::caller::Environment;
use crate::storage;

/// A child that leads a session of its own. Dropping it kills the session's first group.
pub struct Tree {
    pub child: Child,
    id: i32,
    record: Option<PathBuf>,
    ended: bool,
}

/// A note on disk that lets a later daemon end a tree whose owner was killed. Other builds read it too.
#[derive(serde::Serialize, serde::Deserialize)]
struct Record {
    boot: String,
    owner: Process,
    leader: Process,
}

impl Tree {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        // SAFETY: `handling` is a valid place, and the closure makes only async-signal-safe calls.
        unsafe {
            // Ignored, as a parent can leave it, SIGCHLD makes every wait for a child fail.
            let mut handling: libc::sigaction = std::mem::zeroed();
            libc::sigaction(libc::SIGCHLD, std::ptr::null(), &raw mut handling);
            if handling.sa_sigaction == libc::SIG_IGN {
                libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            }
            command.pre_exec(|| {
                libc::setsid();
                #[cfg(target_os = "linux")]
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
                Ok(())
            });
        }
        let child = command.spawn()?;
        let id = child.id().expect("not yet waited for").cast_signed();
        Ok(Self { child, id, record: None, ended: false })
    }

    pub fn id(&self) -> u32 {
        self.id.cast_unsigned()
    }

    /// Notes the tree in `ledger` for [`reap_orphans`]. Without the note, only that last resort is lost.
    pub fn record_in(&mut self, ledger: &Path) {
        let processes = census::find(std::process::id().cast_signed()).zip(census::find(self.id));
        let Some((owner, leader)) = processes else { return };
        let path = ledger.join(format!("{}-{}", leader.id, leader.started));
        let record = serde_json::to_vec(&Record { boot: census::boot(), owner, leader }).expect("plain data");
        self.record = storage::save_disposable(&path, &record).is_ok().then_some(path);
    }

    /// Calls `ask`, which should make the child leave, then sends TERM and KILL to what remains, `grace` apart.
    pub async fn end(&mut self, grace: Duration, ask: impl Future<Output = ()>) -> Option<ExitStatus> {
        // Taken first: once the leader has gone, nothing links it to descendants that have left its session.
        let mut family = census::family(self.id);
        let leaves = async {
            ask.await;
            // While the child leaves, since a look at every process takes about as long.
            family.extend(census::in_session(self.id));
            self.child.wait().await
        };
        let _ = timeout(grace, leaves).await;
        for signal in [libc::SIGTERM, libc::SIGKILL] {
            let deadline = Instant::now() + grace;
            let mut remains = self.signal(&family, signal);
            while remains && Instant::now() < deadline {
                sleep(Duration::from_millis(5)).await;
                let _ = self.child.try_wait();
                remains = self.signal(&family, 0) && !only_zombies(self.id, &family);
            }
            if !remains {
                break;
            }
            family.extend(census::in_session(self.id));
        }
        self.ended = true;
        self.child.try_wait().ok().flatten()
    }

    /// Whether anything was there to signal.
    fn signal(&self, family: &[Process], signal: i32) -> bool {
        let ids: BTreeSet<i32> =
            family.iter().filter(|member| member.is_running()).map(|member| member.id).collect();
        ids.into_iter().fold(kill(-self.id, signal), |any, id| kill(id, signal) | any)
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if !self.ended {
            kill(-self.id, libc::SIGKILL);
        }
        if let Some(record) = &self.record {
            let _ = fs::remove_file(record);
        }
    }
}

/// In a container whose first process collects no orphans, a dead group still takes signals.
fn only_zombies(leader: i32, family: &[Process]) -> bool {
    cfg!(target_os = "linux")
        && !family.iter().any(Process::is_running)
        && census::in_session(leader).is_empty()
}

fn kill(target: i32, signal: i32) -> bool {
    // SAFETY: takes no pointers.
    unsafe { libc::kill(target, signal) == 0 }
}

/// Kills what is left of the trees in `ledger` whose owners died without ending them.
pub fn reap_orphans(ledger: &Path) {
    for path in fs::read_dir(ledger).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let record = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice::<Record>(&bytes).ok());
        let Some(Record { boot, owner, leader }) = record else { continue };
        if boot == census::boot() {
            if owner.is_running() {
                continue;
            }
            let id_was_reused = census::find(leader.id).is_some_and(|now| now.started != leader.started);
            let members = if id_was_reused { Vec::new() } else { census::in_session(leader.id) };
            for process in members {
                kill(process.id, libc::SIGKILL);
            }
        }
        let _ = fs::remove_file(path);
    }
}

/// Whether the tree of `leader` is what listens on a TCP port.
pub fn serves_port(leader: u32, port: u16) -> bool {
    census::family(leader.cast_signed()).iter().any(|member| census::listens_on(member.id, port))
}

/// A command that runs `program`, which the system itself finds by the child's `PATH` and directory.
pub fn command(program: &str, _environment: &Environment, _directory: &Path) -> io::Result<Command> {
    Ok(Command::new(program))
}

/// A command that runs `line` in the system's shell.
pub fn shell(line: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(line);
    command
}

/// Tells a directory from one that was made later under the same name.
pub fn directory_identity(path: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).ok().filter(fs::Metadata::is_dir).map(|metadata| (metadata.dev(), metadata.ino()))
}

/// Resolves when the system or the user asks this process to end.
pub async fn asked_to_end() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut hang_up = signal(SignalKind::hangup())?;
    // Past the limit on a file's size, the write should fail and the process go on.
    let _file_too_large = signal(SignalKind::from_raw(libc::SIGXFSZ))?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = interrupt.recv() => Ok(()),
        _ = hang_up.recv() => Ok(()),
    }
}

/// Returns freed memory to the system, which the allocator would otherwise keep for good.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: takes no pointers.
    unsafe {
        libc::malloc_trim(0);
    }
}
