//! What the system knows about other processes.

#[cfg(target_os = "macos")]
mod libproc;
#[cfg(not(target_os = "macos"))]
mod procfs;

#[cfg(target_os = "macos")]
use libproc as source;
#[cfg(not(target_os = "macos"))]
use procfs as source;
pub use source::{boot, find, listens_on};

/// One process. Its start time tells it from a later one with the same id.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Process {
    pub id: i32,
    pub started: u64,
}

impl Process {
    pub fn is_running(&self) -> bool {
        find(self.id).is_some_and(|now| now.started == self.started)
    }
}

/// A process and all below it, including those that left its group.
pub fn family(root: i32) -> Vec<Process> {
    let mut family: Vec<_> = find(root).into_iter().collect();
    let mut next = 0;
    while let Some(parent) = family.get(next).map(|parent| parent.id) {
        family.extend(source::children(parent).into_iter().flat_map(find));
        next += 1;
    }
    family
}

/// The members of a session, and all below them.
pub fn in_session(session: i32) -> Vec<Process> {
    // SAFETY: takes no pointers.
    let is_member = |id: &i32| unsafe { libc::getsid(*id) } == session;
    source::all().into_iter().filter(is_member).flat_map(family).collect()
}
