//! Starting and ending processes, and this process's signals and streams.

// The standard library has no jobs, and no say in which handles a child inherits.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::task::Poll;

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_TIMEOUT};
use windows_sys::Win32::System::Console::{ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleMode, SetConsoleMode};
use windows_sys::Win32::System::{JobObjects as jobs, Threading as threading};

use crate::{Piped, Reader, Writer};

pub const TEMP_VARIABLE: &str = "TMP";
/// Gives a child a console of its own, which is never shown.
const OWN_CONSOLE: u32 = threading::CREATE_NO_WINDOW;

pub(super) fn check(result: i32) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
/// The handle is null, or open and owned by nothing else.
pub(super) unsafe fn own(handle: RawHandle) -> io::Result<OwnedHandle> {
    // SAFETY: the caller's promise.
    check((!handle.is_null()).into()).map(|()| unsafe { OwnedHandle::from_raw_handle(handle) })
}

pub(super) fn open(id: u32, rights: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call gives a new handle, or null.
    unsafe { own(threading::OpenProcess(rights, 0, id)) }
}

fn set_inherited(handle: &dyn AsRawHandle, is_inherited: bool) -> io::Result<()> {
    let flags = if is_inherited { HANDLE_FLAG_INHERIT } else { 0 };
    // SAFETY: the handle is borrowed, and only its flag changes.
    check(unsafe { SetHandleInformation(handle.as_raw_handle(), HANDLE_FLAG_INHERIT, flags) })
}

/// A job, which the system ends when its last handle closes, and so however wend ends.
#[derive(Debug, Clone)]
pub struct ProcessGroup(Arc<OwnedHandle>);

impl ProcessGroup {
    fn new() -> io::Result<Self> {
        let mut limits = jobs::JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = jobs::JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let kind = jobs::JobObjectExtendedLimitInformation;
        let size = size_of_val(&limits) as u32;
        // SAFETY: the first call gives a new handle or null. The second reads `size` bytes of the type that `kind` names.
        unsafe {
            let job = own(jobs::CreateJobObjectW(std::ptr::null(), std::ptr::null()))?;
            check(jobs::SetInformationJobObject(job.as_raw_handle(), kind, (&raw const limits).cast(), size))?;
            Ok(Self(job.into()))
        }
    }

    /// Adds a process to the job. A process that has exited cannot be added, and its parent will notice the exit.
    fn assign(&self, process: RawHandle) {
        // SAFETY: the call takes no pointer, and checks both handles.
        unsafe { jobs::AssignProcessToJobObject(self.0.as_raw_handle(), process) };
    }

    pub fn holds(&self, id: u32) -> bool {
        let rights = threading::PROCESS_QUERY_LIMITED_INFORMATION | threading::PROCESS_SYNCHRONIZE;
        let (Ok(process), mut is_member) = (open(id, rights), 0) else { return false };
        // SAFETY: both handles are open, and `is_member` outlives the call.
        unsafe {
            jobs::IsProcessInJob(process.as_raw_handle(), self.0.as_raw_handle(), &raw mut is_member);
            is_member != 0 && threading::WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_TIMEOUT
        }
    }

    pub fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { jobs::TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}

pub fn block_ctrl_c(command: &mut Command) -> &mut Command {
    command.creation_flags(OWN_CONSOLE)
}

/// An inherited handle keeps its number, and a switch tells Chromium the numbers.
pub fn spawn_piped(mut command: tokio::process::Command) -> io::Result<Piped> {
    let (child_reads, to_child) = io::pipe()?;
    let (from_child, child_writes) = io::pipe()?;
    set_inherited(&child_reads, true).and(set_inherited(&child_writes, true))?;
    let reads = child_reads.as_raw_handle().addr();
    let writes = child_writes.as_raw_handle().addr();
    block_ctrl_c(command.as_std_mut()).arg(format!("--remote-debugging-io-pipes={reads},{writes}"));
    let family = ProcessGroup::new()?;
    let child = command.spawn()?;
    if let Some(process) = child.raw_handle() {
        family.assign(process);
    }
    // Such a pipe cannot be polled. As a file, it is read and written on another thread.
    let stream = |pipe: OwnedHandle| Box::new(tokio::fs::File::from_std(File::from(pipe)));
    Ok(Piped { child, family, from_child: stream(from_child.into()), to_child: stream(to_child.into()) })
}

#[derive(Debug)]
pub struct SupervisedChild {
    pub child: Child,
    family: ProcessGroup,
}

impl SupervisedChild {
    pub fn spawn(program: &OsStr, prepare: impl FnOnce(&mut Command)) -> io::Result<Self> {
        let mut command = Command::new(program);
        prepare(&mut command);
        let family = ProcessGroup::new()?;
        let child = block_ctrl_c(&mut command).stdin(Stdio::null()).spawn()?;
        family.assign(child.as_raw_handle());
        Ok(Self { child, family })
    }

    pub fn kill(&mut self) {
        self.family.kill();
    }
}

pub fn detach(command: &mut Command) -> &mut Command {
    command.creation_flags(OWN_CONSOLE)
}

/// Does nothing, since [`detach`] gave this process its own console.
pub fn leave_terminal() {}

pub fn kill(id: u32) {
    if let Ok(process) = open(id, threading::PROCESS_TERMINATE) {
        // SAFETY: the handle is open.
        unsafe { threading::TerminateProcess(process.as_raw_handle(), 1) };
    }
}

/// Chromium's sandbox works for an administrator too.
pub fn is_root() -> bool {
    false
}

/// A child would inherit wend's own streams besides those that it is given, and whoever reads them would wait for it.
pub fn prepare() {
    for stream in [&io::stdin() as &dyn AsRawHandle, &io::stdout(), &io::stderr()] {
        let _ = set_inherited(stream, false);
    }
    let console = io::stderr().as_raw_handle();
    let mut mode = 0;
    // SAFETY: `mode` outlives the call, and both calls refuse a handle that is no console.
    unsafe {
        if GetConsoleMode(console, &raw mut mode) != 0 {
            SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        }
    }
}

/// Completes on Ctrl-C, Ctrl-Break or the closing of the console, from this call on.
pub fn interrupted() -> impl Future<Output = ()> {
    let mut signals = ctrl_c().ok().zip(ctrl_break().ok()).zip(ctrl_close().ok());
    std::future::poll_fn(move |context| {
        let Some(((first, second), third)) = &mut signals else { return Poll::Pending };
        let polled = [first.poll_recv(context), second.poll_recv(context), third.poll_recv(context)];
        if polled.iter().any(Poll::is_ready) { Poll::Ready(()) } else { Poll::Pending }
    })
}

pub fn stdio() -> (Reader, Writer) {
    (Box::new(tokio::io::stdin()), Box::new(tokio::io::stdout()))
}
