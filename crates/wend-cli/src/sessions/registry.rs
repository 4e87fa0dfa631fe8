//! The folders of sessions, and whether each one's process is alive.
//!
//! That process holds a lock on a file for as long as it lives. The lock, and never the pid, says that it is running.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use wend_agent::Error;
use wend_os::file::{create_private, remove_folder};

use crate::rpc::truncated;

const FORMAT: u32 = 1;
const MAX_ID: usize = 64;
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SessionRecord {
    pub id: String,
    pub endpoint: Endpoint,
    pub user_data_dir: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub process_id: Option<u32>,
    #[serde(skip_deserializing)]
    pub status: SessionStatus,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Endpoint {
    pub http_url: String,
    pub websocket_url: String,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SessionStatus {
    Running,
    Stale,
    Stopped,
    #[default]
    Unknown,
}

pub struct Registry(PathBuf);

/// One session's folder, which need not exist.
pub struct SessionFolder {
    pub id: String,
    path: PathBuf,
}

/// Returns the file once its lock has been taken.
async fn lock(file: File, take: fn(&File) -> io::Result<()>, timeout: Duration) -> io::Result<File> {
    tokio::time::timeout(timeout, tokio::task::spawn_blocking(move || take(&file).map(|()| file))).await??
}

impl Registry {
    pub fn under(state: &Path) -> Self {
        Self(state.join("sessions"))
    }

    pub fn folder(&self, id: &str) -> Result<SessionFolder, Error> {
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if !is_plain || !(1..=MAX_ID).contains(&id.len()) {
            let id = truncated(id);
            return Err(Error::input(format!(
                "{id:?} cannot name a session. Use up to {MAX_ID} ASCII letters, digits, - and _"
            )));
        }
        Ok(SessionFolder { id: id.into(), path: self.0.join(id) })
    }

    /// The records of all sessions, sorted by id.
    pub fn records(&self) -> Vec<SessionRecord> {
        let names = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut records: Vec<_> = names.filter_map(|name| self.folder(name.to_str()?).ok()?.record()).collect();
        records.sort_by(|one, other| one.id.cmp(&other.id));
        records
    }

    /// Takes the lock that is held while a session is made or its remains are removed.
    pub async fn lock(&self) -> Result<File, Error> {
        let locked = async {
            create_private(&self.0)?;
            lock(wend_os::private::create(&self.0.join(".lock"))?, File::lock, LOCK_TIMEOUT).await
        };
        locked.await.map_err(|error| Error::io("lock", &self.0, &error))
    }
}

impl SessionFolder {
    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn record(&self) -> Option<SessionRecord> {
        let read = || fs::read(self.file("session.json")).ok();
        // The lock is taken before the record is written, and they go together.
        let (_, is_alive, text) = (read()?, self.is_alive(), read()?);
        let record: SessionRecord = serde_json::from_slice(&text).unwrap_or_default();
        let status = match record.process_id {
            _ if is_alive => SessionStatus::Running,
            Some(_) => SessionStatus::Stale,
            None => SessionStatus::Unknown,
        };
        Some(SessionRecord { id: self.id.clone(), status, ..record })
    }

    pub fn is_alive(&self) -> bool {
        File::open(self.file("lock"))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
    }

    /// Makes the folder anew, without what a start that broke off has left there.
    pub fn create(&self) -> io::Result<()> {
        self.clear().and_then(|()| create_private(&self.file("profile")))
    }

    /// The session is running for as long as the file stays open.
    pub fn claim(&self) -> io::Result<File> {
        let file = wend_os::private::create(&self.file("lock"))?;
        file.lock().map(|()| file)
    }

    pub fn write(&self, record: &SessionRecord) -> Result<(), Error> {
        let SessionRecord { id, endpoint, user_data_dir, process_id, .. } = record;
        let user_data_dir = user_data_dir.to_string_lossy();
        let stored = json!({ "version": FORMAT, "id": id, "endpoint": endpoint, "user_data_dir": user_data_dir, "process_id": process_id });
        wend_session::folder::write_privately(&self.file("session.json"), &stored)
    }

    /// Whether the process has gone within `timeout`.
    pub async fn ends(&self, timeout: Duration) -> bool {
        let Ok(file) = File::open(self.file("lock")) else { return true };
        lock(file, File::lock_shared, timeout).await.is_ok()
    }

    pub fn remove(&self) -> Result<(), Error> {
        self.clear().map_err(|error| Error::io("remove", &self.file(""), &error))
    }

    fn clear(&self) -> io::Result<()> {
        match remove_folder(&self.path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }
}
