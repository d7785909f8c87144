mod census;
pub mod process;
pub mod socket;

fn own_uid() -> libc::uid_t {
    // SAFETY: takes nothing and cannot fail.
    unsafe { libc::geteuid() }
}
