//! What `/proc` knows about other processes. Where there is no `/proc`, every answer is empty.

use std::fs;
use std::io::Read;

use super::Process;

/// `None` if it has exited, even if no one has collected its status yet.
pub fn find(id: i32) -> Option<Process> {
    // Its size is given as zero, for which `fs::read` takes six reads.
    let mut stat = [0; 1024];
    let length = fs::File::open(format!("/proc/{id}/stat")).ok()?.read(&mut stat).ok()?;
    let stat = &stat[..length];
    // The name, in parentheses, may hold anything.
    let after_name = str::from_utf8(&stat[memchr::memrchr(b')', stat)? + 1..]).ok()?;
    let fields: Vec<_> = after_name.split_whitespace().collect();
    let started = fields.get(19)?.parse().ok()?;
    (fields[0] != "Z").then_some(Process { id, started })
}

pub fn children(parent: i32) -> Vec<i32> {
    let lists = numbered(&format!("/proc/{parent}/task"))
        .flat_map(|thread| fs::read_to_string(format!("/proc/{parent}/task/{thread}/children")));
    lists.collect::<Vec<_>>().join(" ").split_whitespace().flat_map(str::parse).collect()
}

pub fn all() -> Vec<i32> {
    numbered("/proc").collect()
}

/// Start times count from the boot, so they mean nothing without this.
pub fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}

pub fn listens_on(process: i32, port: u16) -> bool {
    let tables =
        ["tcp", "tcp6"].map(|table| fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default());
    let local_port = format!(":{port:04X}");
    let sockets: Vec<_> = (tables.iter().flat_map(|table| table.lines()))
        .map(|row| row.split_whitespace().collect::<Vec<_>>())
        .filter(|row| row.len() > 9 && row[1].ends_with(&local_port) && row[3] == "0A")
        .map(|row| format!("socket:[{}]", row[9]))
        .collect();
    numbered(&format!("/proc/{process}/fd"))
        .flat_map(|descriptor| fs::read_link(format!("/proc/{process}/fd/{descriptor}")))
        .any(|target| sockets.iter().any(|socket| target.as_os_str() == socket.as_str()))
}

fn numbered(directory: &str) -> impl Iterator<Item = i32> + use<> {
    fs::read_dir(directory)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}
