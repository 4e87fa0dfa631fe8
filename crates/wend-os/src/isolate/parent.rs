//! Starting the process that parses a file, and telling why it gave no answer.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

use super::{FLAG, GREETING, Limits, MAX_ANSWER_BYTES, ParseError, Parser, Request, child};
use crate::OUT_OF_MEMORY_STATUS;
use crate::process::block_ctrl_c;
use crate::system::limits::{own_program, ran_out_of_time};

const MAX_STDERR_BYTES: u64 = 4096;

/// A parser process, which is killed when this value is dropped.
pub struct Child {
    process: tokio::process::Child,
    input: ChildStdin,
    output: ChildStdout,
    stderr: ChildStderr,
}

impl Child {
    /// `None` if there is no program that can do the parsing.
    pub async fn start(name: &str) -> io::Result<Option<Self>> {
        if child::is_serving() {
            return Self::greet(own_program()?, name).await.map(Some);
        }
        let Some(wend) = installed_wend() else { return Ok(None) };
        Ok(Self::greet(Command::new(wend), name).await.ok())
    }

    async fn greet(mut command: Command, name: &str) -> io::Result<Self> {
        command.args([FLAG, name]).env_clear().envs(std::env::vars_os().filter(|(name, _)| is_for_loader(name)));
        block_ctrl_c(&mut command).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = tokio::process::Command::from(command).kill_on_drop(true).spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take()).zip(process.stderr.take());
        let ((input, mut output), stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        if read_at_most(&mut output, GREETING.len() as u64).await != GREETING.as_bytes() {
            return Err(io::Error::other("it did not start as this version of wend. Start wend again"));
        }
        Ok(Self { process, input, output, stderr })
    }

    pub async fn ask<P: Parser>(mut self, request: &Request<P>, bytes: Vec<u8>) -> Result<P::Answer, ParseError> {
        let mut line = serde_json::to_vec(request).map_err(io::Error::from)?;
        line.push(b'\n');
        // If the child ends before it has read its input, its status says why.
        for part in [line, bytes] {
            let _ = self.input.write_all(&part).await;
        }
        let _ = self.input.flush().await;
        let answer = read_at_most(&mut self.output, MAX_ANSWER_BYTES).await;
        if answer.len() as u64 == MAX_ANSWER_BYTES {
            return Err(ParseError::Output);
        }
        let stderr = read_at_most(&mut self.stderr, MAX_STDERR_BYTES).await;
        match self.process.wait().await {
            Ok(status) if !status.success() => Err(cause(status, &String::from_utf8_lossy(&stderr), request.limits)),
            // A program that ignores SIGCHLD gets no status, and a whole answer is proof enough.
            _ => serde_json::from_slice(&answer).map_err(io::Error::from)?,
        }
    }
}

async fn read_at_most(pipe: &mut (impl AsyncRead + Unpin), limit: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = pipe.take(limit).read_to_end(&mut bytes).await;
    bytes
}

/// Rust aborts alike for want of memory and of stack, and only its standard error tells which it was.
fn cause(status: ExitStatus, stderr: &str, limits: Limits) -> ParseError {
    if ran_out_of_time(status) {
        ParseError::Time(limits.cpu)
    } else if status.code() == Some(OUT_OF_MEMORY_STATUS) || stderr.contains("memory allocation of") {
        ParseError::Memory(limits.memory_bytes)
    } else if stderr.contains("overflowed its stack") {
        ParseError::Nesting
    } else {
        ParseError::Process(format!("{} ({status})", stderr.lines().next().unwrap_or("it ended")))
    }
}

/// The child gets what a program needs to start, and none of the keys in the environment.
fn is_for_loader(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    name.starts_with("LD_") || name.starts_with("DYLD_") || name == "PATH" || name == "SYSTEMROOT"
}

/// Finds `wend` on `PATH`. It skips the working directory, and this program, which may have that name without being
/// wend.
fn installed_wend() -> Option<PathBuf> {
    let own = std::env::current_exe().and_then(|own| own.canonicalize()).ok();
    let name = format!("wend{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::var_os("PATH")?;
    let programs =
        std::env::split_paths(&folders).filter(|folder| folder.is_absolute()).map(|folder| folder.join(&name));
    programs.filter(|program| program.canonicalize().ok() != own).find(|program| program.is_file())
}
