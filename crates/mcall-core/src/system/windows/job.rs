//! A job object: processes that the system ends together, at the latest when their owner dies.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, TH32CS_SNAPTHREAD, THREADENTRY32, Thread32First, Thread32Next,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, IsProcessInJob, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    OpenProcess, OpenThread, PROCESS_QUERY_INFORMATION, ResumeThread, THREAD_SUSPEND_RESUME,
};

use super::{opened, succeeded};

pub struct Job(OwnedHandle);

impl Job {
    /// Takes in a process that was created suspended, and only then lets it run: no child of it can escape.
    pub fn around(process: RawHandle, id: u32) -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (kind, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: the kind and the size are those of `limits`.
        let job = unsafe {
            let job = opened(CreateJobObjectW(null(), null()))?;
            succeeded(SetInformationJobObject(job.as_raw_handle(), kind, (&raw const limits).cast(), size))?;
            succeeded(AssignProcessToJobObject(job.as_raw_handle(), process))?;
            job
        };
        resume(id).map(|()| Self(job))
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }

    pub fn is_empty(&self) -> bool {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (kind, size) = (JobObjectBasicAccountingInformation, size_of_val(&counts) as u32);
        // SAFETY: the kind and the size are those of `counts`.
        unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                kind,
                (&raw mut counts).cast(),
                size,
                null_mut(),
            )
        };
        counts.ActiveProcesses == 0
    }

    pub fn holds(&self, id: u32) -> bool {
        let mut is_inside = 0;
        // SAFETY: both handles are open, and the answer has a place to go.
        unsafe {
            if let Ok(process) = opened(OpenProcess(PROCESS_QUERY_INFORMATION, 0, id)) {
                IsProcessInJob(process.as_raw_handle(), self.0.as_raw_handle(), &raw mut is_inside);
            }
        }
        is_inside != 0
    }
}

/// The standard library keeps no handle of a child's first thread, so it is looked up.
fn resume(process: u32) -> io::Result<()> {
    let mut thread = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..THREADENTRY32::default() };
    // SAFETY: `thread` states its own size, and each handle is open while it is used.
    unsafe {
        let threads = opened(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0))?;
        let mut found = Thread32First(threads.as_raw_handle(), &raw mut thread);
        while found != 0 {
            if thread.th32OwnerProcessID == process {
                ResumeThread(
                    opened(OpenThread(THREAD_SUSPEND_RESUME, 0, thread.th32ThreadID))?.as_raw_handle(),
                );
            }
            found = Thread32Next(threads.as_raw_handle(), &raw mut thread);
        }
    }
    Ok(())
}
