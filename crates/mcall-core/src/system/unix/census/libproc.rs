//! What macOS's `libproc` knows about other processes.

use std::ffi::{c_int, c_void};
use std::process::Command;
use std::ptr::null_mut;

use super::Process;

/// `None` if it has exited, even if no one has collected its status yet.
pub fn find(id: i32) -> Option<Process> {
    let size = size_of::<libc::proc_bsdinfo>() as c_int;
    // SAFETY: a zeroed `proc_bsdinfo` is valid, and the size is its own.
    let (facts, filled) = unsafe {
        let mut facts: libc::proc_bsdinfo = std::mem::zeroed();
        let filled = libc::proc_pidinfo(id, libc::PROC_PIDTBSDINFO, 0, (&raw mut facts).cast(), size);
        (facts, filled)
    };
    let started = facts.pbi_start_tvsec * 1_000_000 + facts.pbi_start_tvusec;
    (filled == size && facts.pbi_status != libc::SZOMB).then_some(Process { id, started })
}

pub fn children(parent: i32) -> Vec<i32> {
    // SAFETY: `listed` passes a buffer and its size.
    listed(|buffer, size| unsafe { libc::proc_listchildpids(parent, buffer, size) })
}

pub fn all() -> Vec<i32> {
    // SAFETY: `listed` passes a buffer and its size.
    listed(|buffer, size| unsafe { libc::proc_listallpids(buffer, size) })
}

/// Ids mean nothing without this.
pub fn boot() -> String {
    let mut name = [0_u8; 64];
    let (buffer, mut length) = (name.as_mut_ptr().cast(), size_of::<[u8; 64]>());
    // SAFETY: the length is the buffer's.
    unsafe { libc::sysctlbyname(c"kern.bootsessionuuid".as_ptr(), buffer, &raw mut length, null_mut(), 0) };
    String::from_utf8_lossy(&name).trim_end_matches('\0').to_owned()
}

pub fn listens_on(process: i32, port: u16) -> bool {
    let mut lsof = Command::new("/usr/sbin/lsof");
    lsof.args(["-nPa", "-sTCP:LISTEN", &format!("-p{process}"), &format!("-iTCP:{port}")]);
    lsof.output().is_ok_and(|output| output.status.success())
}

/// `list` fills a buffer of so many bytes, and returns how many ids it wrote.
fn listed(list: impl Fn(*mut c_void, c_int) -> c_int) -> Vec<i32> {
    let mut ids = vec![0_i32; 1024];
    loop {
        let size = size_of_val(ids.as_slice()) as c_int;
        let count = usize::try_from(list(ids.as_mut_ptr().cast(), size)).unwrap_or(0);
        if count < ids.len() {
            ids.truncate(count);
            // Zero is the kernel, and to `kill` it would mean this process's own group.
            ids.retain(|&id| id > 0);
            return ids;
        }
        ids.resize(count * 2, 0);
    }
}
