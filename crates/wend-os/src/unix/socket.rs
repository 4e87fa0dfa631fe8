//! Connections between the processes of one user. A file stands for the listener, and removing it lets nobody else in.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tokio::net::{UnixListener, UnixStream};

use crate::{Reader, Writer};

/// The kernel's limit on the path of a socket is 104 or 108 bytes.
const MAX_PATH_BYTES: usize = 100;

/// A path to the socket that is short enough, and valid while the folder's handle stays open.
fn short(path: &Path) -> io::Result<(PathBuf, Option<File>)> {
    let is_too_long = path.as_os_str().len() > MAX_PATH_BYTES && cfg!(target_os = "linux");
    let Some((folder, name)) = path.parent().zip(path.file_name()).filter(|_| is_too_long) else {
        return Ok((path.into(), None));
    };
    let folder = File::open(folder)?;
    Ok((Path::new(&format!("/proc/self/fd/{}", folder.as_raw_fd())).join(name), Some(folder)))
}

fn halves(stream: UnixStream) -> (Reader, Writer) {
    let (reader, writer) = stream.into_split();
    (Box::new(reader), Box::new(writer))
}

pub struct Listener(UnixListener);

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let (path, _folder) = short(path)?;
        let listener = UnixListener::bind(&path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600)).map(|()| Self(listener))
    }

    /// Nothing is lost if the future is dropped.
    pub async fn accept(&mut self) -> io::Result<(Reader, Writer)> {
        Ok(halves(self.0.accept().await?.0))
    }
}

pub async fn connect(path: &Path) -> io::Result<(Reader, Writer)> {
    let (path, _folder) = short(path)?;
    UnixStream::connect(path).await.map(halves)
}
