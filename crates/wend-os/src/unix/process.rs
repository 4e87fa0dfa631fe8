//! Starting and ending processes, and this process's signals and streams.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::task::Poll;

use command_fds::{CommandFdExt, FdMapping};
use rustix::process::{Pid, Resource, Rlimit, Signal, getpgid, getrlimit, kill_process, kill_process_group, setrlimit};
use tokio::net::unix::pipe;
use tokio::signal::unix::{SignalKind, signal};

use crate::{Piped, Reader, Writer};

/// The variable that names a program's folder for temporary files.
pub const TEMP_VARIABLE: &str = "TMPDIR";
/// The most open files that macOS allows.
const OPEN_FILES: u64 = 10_240;
/// A script that becomes the program, beside a watcher that holds wend's end of standard input. The system closes that
/// pipe however wend ends, and the watcher then kills their process group.
const SUPERVISOR: &str = r#"exec 3<&0 </dev/null; (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-"#;

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

/// A child and all the processes that it starts.
#[derive(Debug, Clone)]
pub struct ProcessGroup(Pid);

impl ProcessGroup {
    /// Whether that process is alive, and in the group.
    pub fn holds(&self, id: u32) -> bool {
        pid(id).is_some_and(|id| getpgid(Some(id)) == Ok(self.0))
    }

    pub fn kill(&self) {
        let _ = kill_process_group(self.0, Signal::KILL);
    }
}

/// Keeps Ctrl-C from the child. It then reaches only wend, which can then end the child in order.
pub fn block_ctrl_c(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Starts Chromium, out of Ctrl-C's reach, with the pipes of its protocol.
pub fn spawn_piped(mut command: tokio::process::Command) -> io::Result<Piped> {
    let (child_reads, to_child) = io::pipe()?;
    let (from_child, child_writes) = io::pipe()?;
    let mappings = [(OwnedFd::from(child_reads), 3), (child_writes.into(), 4)];
    let mappings = mappings.map(|(parent_fd, child_fd)| FdMapping { parent_fd, child_fd });
    block_ctrl_c(command.as_std_mut());
    let child = command.fd_mappings(mappings.into()).map_err(io::Error::other)?.spawn()?;
    Ok(Piped {
        family: ProcessGroup(child.id().and_then(pid).ok_or(io::ErrorKind::NotFound)?),
        from_child: Box::new(pipe::Receiver::from_owned_fd(from_child.into())?),
        to_child: Box::new(pipe::Sender::from_owned_fd(to_child.into())?),
        child,
    })
}

/// A child that Ctrl-C does not reach, and that cannot outlive wend.
#[derive(Debug)]
pub struct SupervisedChild {
    pub child: Child,
}

impl SupervisedChild {
    pub fn spawn(program: &OsStr, prepare: impl FnOnce(&mut Command)) -> io::Result<Self> {
        let mut command = Command::new("/bin/sh");
        prepare(command.args(["-c", SUPERVISOR, "wend"]).arg(program));
        Ok(Self { child: block_ctrl_c(&mut command).stdin(Stdio::piped()).spawn()? })
    }

    /// Ends the child, and all that it has started.
    pub fn kill(&mut self) {
        self.child.stdin = None;
    }
}

/// Prepares a child that is to outlive this process and its terminal, and that will call [`leave_terminal`].
pub fn detach(command: &mut Command) -> &mut Command {
    command
}

/// The terminal's signals no longer reach this process.
pub fn leave_terminal() {
    let _ = rustix::process::setsid();
}

pub fn kill(id: u32) {
    let _ = pid(id).map(|id| kill_process(id, Signal::KILL));
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// Call this at the start of `main`. Each connection of each session is two open files, and the usual limit is 256 or
/// 1024. The umask is for the files of the programs that wend starts, such as the browser's profile and unfinished
/// downloads.
pub fn prepare() {
    rustix::process::umask(rustix::fs::Mode::RWXG | rustix::fs::Mode::RWXO);
    let files = getrlimit(Resource::Nofile);
    let wanted = files.maximum.unwrap_or(u64::MAX).min(OPEN_FILES);
    let _ = setrlimit(Resource::Nofile, Rlimit { current: files.current.map(|now| now.max(wanted)), ..files });
}

/// Completes on Ctrl-C, SIGTERM or SIGHUP, from this call on.
pub fn interrupted() -> impl Future<Output = ()> {
    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
    let mut signals: Vec<_> = kinds.into_iter().filter_map(|kind| signal(kind).ok()).collect();
    std::future::poll_fn(move |context| {
        let arrived = signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
        if arrived { Poll::Ready(()) } else { Poll::Pending }
    })
}

/// A pipe is used directly, which spares each message a trip through another thread.
pub fn stdio() -> (Reader, Writer) {
    let input: Reader = match io::stdin().as_fd().try_clone_to_owned().and_then(pipe::Receiver::from_owned_fd) {
        Ok(pipe) => Box::new(pipe),
        Err(_) => Box::new(tokio::io::stdin()),
    };
    let output: Writer = match io::stdout().as_fd().try_clone_to_owned().and_then(pipe::Sender::from_owned_fd) {
        Ok(pipe) => Box::new(pipe),
        Err(_) => Box::new(tokio::io::stdout()),
    };
    (input, output)
}
