//! Connections between the processes of one user, over a named pipe. Its name cannot be guessed, and is kept in a file.
//! By default only its owner and the administrators may write to a pipe, and tokio refuses other machines.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions};
use windows_sys::Win32::Foundation::ERROR_PIPE_BUSY;

use crate::{Reader, Writer};

/// A pipe has no queue: a client is turned away until the listener has made room for the next.
const BUSY_PAUSE: Duration = Duration::from_millis(5);
const BUSY_TRIES: usize = 2000;

fn halves(pipe: impl AsyncRead + AsyncWrite + Send + 'static) -> (Reader, Writer) {
    let (reader, writer) = tokio::io::split(pipe);
    (Box::new(reader), Box::new(writer))
}

pub struct Listener {
    name: String,
    next: NamedPipeServer,
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let name = format!(r"\\.\pipe\wend-{:032x}", fastrand::u128(..));
        let next = ServerOptions::new().first_pipe_instance(true).create(&name)?;
        fs::write(path, &name).map(|()| Self { name, next })
    }

    pub async fn accept(&mut self) -> io::Result<(Reader, Writer)> {
        let connected = self.next.connect().await;
        let pipe = std::mem::replace(&mut self.next, ServerOptions::new().create(&self.name)?);
        connected.map(|()| halves(pipe))
    }
}

pub async fn connect(path: &Path) -> io::Result<(Reader, Writer)> {
    let name = fs::read_to_string(path)?;
    for _ in 0..BUSY_TRIES {
        match ClientOptions::new().open(&name) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY.cast_signed()) => {
                tokio::time::sleep(BUSY_PAUSE).await;
            }
            opened => return opened.map(halves),
        }
    }
    Err(io::ErrorKind::TimedOut.into())
}
