//! The limits that a process puts on itself, and how its parent learns that it has met one.

// The standard library has no jobs.
#![allow(unsafe_code)]

use std::io;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_NOT_ENOUGH_QUOTA, STATUS_QUOTA_EXCEEDED};
use windows_sys::Win32::System::{JobObjects as jobs, Threading as threading};

pub fn own_program() -> io::Result<Command> {
    std::env::current_exe().map(Command::new)
}

/// From now on this process ends if it exceeds the limits, and shows no dialog about it.
pub fn limit_self(memory_bytes: u64, cpu: Duration) -> io::Result<()> {
    let mut limits = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = jobs::JOB_OBJECT_LIMIT_PROCESS_MEMORY
        | jobs::JOB_OBJECT_LIMIT_PROCESS_TIME
        | jobs::JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    limits.BasicLimitInformation.PerProcessUserTimeLimit = i64::try_from(cpu.as_nanos() / 100).unwrap_or(i64::MAX);
    limits.ProcessMemoryLimit = usize::try_from(memory_bytes).unwrap_or(usize::MAX);
    let kind = jobs::JobObjectExtendedLimitInformation;
    let size = size_of_val(&limits) as u32;
    // SAFETY: the first call gives a new handle or null, which stays open until this process ends. The second reads
    // `size` bytes of the type that `kind` names, and the third takes no pointer.
    let is_limited = unsafe {
        let job = jobs::CreateJobObjectW(std::ptr::null(), std::ptr::null());
        !job.is_null()
            && jobs::SetInformationJobObject(job, kind, (&raw const limits).cast(), size) != 0
            && jobs::AssignProcessToJobObject(job, threading::GetCurrentProcess()) != 0
    };
    if is_limited { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub fn ran_out_of_time(status: ExitStatus) -> bool {
    status.code().is_some_and(|code| code == ERROR_NOT_ENOUGH_QUOTA.cast_signed() || code == STATUS_QUOTA_EXCEEDED)
}
