//! Running a command line of the operator's, for what it prints.

use std::io::{self, Read};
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

/// The first `limit` bytes that the system's shell prints for `line`. It gets no input, and its errors are dropped.
pub async fn output(line: &str, limit: usize, timeout: Duration) -> Result<Vec<u8>, ShellError> {
    /// A process closes its output a moment before it can be waited for, and there is no portable event for that.
    const EXIT_POLL: Duration = Duration::from_millis(2);
    let mut running = Running(None);
    let child = &mut running.0.insert(spawn(line)?).child;
    let mut stdout = child.stdout.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
    let reading = tokio::task::spawn_blocking(move || {
        let mut start = Vec::new();
        stdout.by_ref().take(limit as u64).read_to_end(&mut start)?;
        io::copy(&mut stdout, &mut io::sink()).map(|_| start)
    });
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
        assert_eq!(output("echo hello | tr a-z A-Z; read -r none; true", 4, long).await.unwrap(), b"HELL");
        assert!(matches!(output("echo half; exit 3", 9, long).await, Err(ShellError::Failed(_))));
        // The runtime ends only once the thread that reads has, so the pipe's every writer must have been killed.
        assert!(matches!(output("yes | cat", 9, Duration::from_millis(50)).await, Err(ShellError::Timeout(_))));
    }
}
