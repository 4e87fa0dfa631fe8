//! Running a command line of the operator's, for what it prints.

use std::io::{self, BufRead, BufReader, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use crate::process::SupervisedChild;

#[derive(Debug, thiserror::Error)]
pub enum ShellError {
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("failed ({0})")]
    Failed(ExitStatus),
    #[error("did not end within {} s", .0.as_secs_f64())]
    Timeout(Duration),
}

/// Ends the command, and all that it has started, also when the wait for it is cancelled.
struct Running(Option<SupervisedChild>);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(mut own) = self.0.take() {
            own.kill();
            std::thread::spawn(move || own.child.wait());
        }
    }
}

fn spawn(line: &str) -> io::Result<SupervisedChild> {
    SupervisedChild::spawn(if cfg!(windows) { "cmd" } else { "/bin/sh" }.as_ref(), |command: &mut Command| {
        #[cfg(windows)]
        std::os::windows::process::CommandExt::raw_arg(command.args(["/D", "/S", "/C"]), format!("\"{line}\""));
        #[cfg(unix)]
        command.args(["-c", line]);
        command.stdout(Stdio::piped()).stderr(Stdio::null());
    })
}

/// The first line that the system's shell prints for `line`, up to `limit` bytes. It gets no input, and its errors are
/// dropped.
pub async fn first_line(line: &str, limit: usize, timeout: Duration) -> Result<Vec<u8>, ShellError> {
    /// There is no portable event for a process's end.
    const EXIT_POLL: Duration = Duration::from_millis(5);
    let mut running = Running(None);
    let child = &mut running.0.insert(spawn(line)?).child;
    let mut stdout = BufReader::new(child.stdout.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?);
    let (sender, reading) = tokio::sync::oneshot::channel();
    // An agent that the command starts may hold the pipe for ever, so nothing waits for this thread, nor for the pipe's end.
    std::thread::Builder::new().spawn(move || {
        let mut first = Vec::new();
        let read = stdout.by_ref().take(limit as u64).read_until(b'\n', &mut first);
        first.truncate(first.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(limit));
        let _ = sender.send(read.map(|_| first));
        io::copy(&mut stdout, &mut io::sink())
    })?;
    let finished = async {
        let printed = reading.await.map_err(io::Error::other)??;
        loop {
            match child.try_wait()? {
                Some(status) if status.success() => return Ok(printed),
                Some(status) => return Err(ShellError::Failed(status)),
                None => tokio::time::sleep(EXIT_POLL).await,
            }
        }
    };
    tokio::time::timeout(timeout, finished).await.unwrap_or(Err(ShellError::Timeout(timeout)))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_command_is_cut_off_at_its_limits() {
        let long = Duration::from_secs(60);
        assert_eq!(first_line("echo hello | tr a-z A-Z; read -r none; true", 4, long).await.unwrap(), b"HELL");
        assert_eq!(first_line("sleep 600 & echo one; echo two", 9, long).await.unwrap(), b"one");
        assert!(matches!(first_line("echo half; exit 3", 9, long).await, Err(ShellError::Failed(_))));
        assert!(matches!(first_line("yes | cat", 9, Duration::from_millis(50)).await, Err(ShellError::Timeout(_))));
    }
}
