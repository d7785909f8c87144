//! The entry point of the static Linux executable. It does less than the standard library's, which reads
//! `/proc/self/maps` and maps a signal stack, only to word the message of a stack overflow.

use std::ffi::c_int;

// Before `main`, the C library relocates some forty pages of pointers, at a page fault each. Asking the kernel for
// them all at once saves a third of that time. An older kernel refuses, and nothing is lost.
#[cfg(target_arch = "x86_64")]
std::arch::global_asm!(
    ".pushsection .text.mcall_start, \"ax\"",
    ".globl mcall_start",
    "mcall_start:",
    "lea rdi, [rip + __init_array_start]",
    "and rdi, -4096",
    "lea rsi, [rip + _edata]",
    "sub rsi, rdi",
    "mov edx, {populate_write}",
    "mov eax, {madvise}",
    "syscall",
    "xor edx, edx",
    "jmp _start",
    ".popsection",
    populate_write = const libc::MADV_POPULATE_WRITE,
    madvise = const libc::SYS_madvise,
);

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let mut streams = [0, 1, 2].map(|fd| libc::pollfd { fd, events: 0, revents: 0 });
    // SAFETY: the pointers are to a live array and to a C string.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A socket must not take the number of a standard stream that was closed, and then get its output.
        libc::poll(streams.as_mut_ptr(), 3, 0);
        for _ in streams.iter().filter(|stream| stream.revents & libc::POLLNVAL != 0) {
            libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        }
    }
    crate::run().into()
}
