//! Starting, calling and stopping a session from another process.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::time::timeout;
use wend_agent::{Answer, Error};
use wend_os::{Reader, Writer, process, socket};

use super::registry::{Registry, SessionFolder, SessionRecord, SessionStatus};
use super::{Asker, CallRequest, MAX_MESSAGE_BYTES, Requester, SessionReply, StartRequest};
use crate::raw_settings::RawSettings;
use crate::rpc::{self, Input, Message, Output};

/// Each session has a browser of its own.
const MAX_SESSIONS: usize = 64;
const START_TIMEOUT: Duration = Duration::from_secs(30);
const STOP_TIMEOUT: Duration = Duration::from_secs(30);

/// Whether a call wants a session that exists, a new one, or either.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OpenMode {
    Existing,
    New,
    /// A new session exits after so many idle seconds, if any are given.
    Either(Option<u64>),
}

pub struct Sessions {
    registry: Registry,
    given: RawSettings,
}

pub struct Connection<'a> {
    sessions: &'a Sessions,
    folder: SessionFolder,
    stream: (Reader, Writer),
    pub is_new: bool,
}

fn unusable(id: &str, status: Option<SessionStatus>) -> Error {
    match status {
        None => Error::input(format!("there is no session {id}. Start it with a URL, or see wend session list")),
        Some(SessionStatus::Running) => {
            Error::failed(format!("the session {id} does not answer. End it with: wend session stop {id}"))
        }
        Some(SessionStatus::Unknown) => Error::failed(format!(
            "the record of the session {id} names no process. Remove it with: wend session cleanup {id} --force"
        )),
        Some(_) => Error::failed(format!(
            "the session {id} is stale: its process has gone, with its pages. Remove it with: wend session cleanup {id}"
        )),
    }
}

async fn connect(folder: &SessionFolder) -> io::Result<(Reader, Writer)> {
    socket::connect(&folder.file("socket")).await
}

/// Sends one request, and answers the questions that come back meanwhile. Dropping the future stops the call.
async fn exchange(stream: (Reader, Writer), method: &str, params: Value, ask: Option<Asker>) -> Option<Value> {
    let (reader, writer) = stream;
    let (mut input, output) = (Input::new(reader, MAX_MESSAGE_BYTES), Output::new(writer));
    output.send(rpc::request(1, method, params)).await.ok()?;
    loop {
        let line = input.next().await?.ok()?;
        match Message::parse(&line).ok()? {
            Message::Response { body, .. } => return Some(body),
            Message::Request { id, params, .. } => {
                let answer = match ask.clone().zip(serde_json::from_value(params).ok()) {
                    Some((asker, question)) => asker.ask(question).await,
                    None => Answer::No,
                };
                output.send(rpc::response(id, Ok(json!(answer)))).await.ok()?;
            }
            Message::Notification { .. } => {}
        }
    }
}

impl Sessions {
    pub fn new(state: &Path, given: RawSettings) -> Self {
        Self { registry: Registry::under(state), given }
    }

    pub fn list(&self) -> Vec<SessionRecord> {
        self.registry.records()
    }

    pub fn record(&self, id: &str) -> Result<Option<SessionRecord>, Error> {
        Ok(self.registry.folder(id)?.record())
    }

    pub async fn open(&self, id: &str, mode: OpenMode) -> Result<Connection<'_>, Error> {
        let folder = self.registry.folder(id)?;
        if mode != OpenMode::New
            && let Ok(stream) = connect(&folder).await
        {
            return Ok(Connection { sessions: self, folder, stream, is_new: false });
        }
        let _lock = self.registry.lock().await?;
        if folder.is_alive() && connect(&folder).await.is_err() {
            // The session's process is about to exit.
            folder.ends(STOP_TIMEOUT).await;
        }
        let status = folder.record().map(|record| record.status);
        match (status, mode) {
            (None, OpenMode::New) => self.start(&folder, None).await?,
            (None, OpenMode::Either(idle_seconds)) => self.start(&folder, idle_seconds).await?,
            (Some(SessionStatus::Running), OpenMode::New) => {
                return Err(Error::input(format!("the session {id} already exists. Use it, or stop it first")));
            }
            (Some(SessionStatus::Running), _) => {}
            _ => return Err(unusable(id, status)),
        }
        let stream = connect(&folder).await.map_err(|_| unusable(id, Some(SessionStatus::Running)))?;
        Ok(Connection { sessions: self, folder, stream, is_new: status.is_none() })
    }

    /// Returns once the process listens, which is before its browser is up.
    async fn start(&self, folder: &SessionFolder, idle_seconds: Option<u64>) -> Result<(), Error> {
        if self.list().iter().filter(|record| record.status == SessionStatus::Running).count() >= MAX_SESSIONS {
            return Err(Error::failed(format!(
                "{MAX_SESSIONS} sessions are running, which is the limit. Stop one first"
            )));
        }
        let start = async {
            folder.create()?;
            let mut command = tokio::process::Command::new(std::env::current_exe()?);
            process::detach(command.as_std_mut());
            command.args(["session", "serve", "--", &folder.id]).stdin(Stdio::piped()).stdout(Stdio::piped());
            let mut child = command.stderr(wend_os::private::create(&folder.file("log"))?).spawn()?;
            let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
            stdin.write_all(&serde_json::to_vec(&StartRequest { given: self.given.clone(), idle_seconds })?).await?;
            drop(stdin);
            let ready = timeout(START_TIMEOUT, BufReader::new(stdout).lines().next_line()).await;
            if matches!(ready, Ok(Ok(Some(_)))) {
                return Ok(Ok(()));
            }
            let ended = timeout(STOP_TIMEOUT, child.wait()).await.ok().transpose()?;
            child.kill().await.ok();
            let log = std::fs::read_to_string(folder.file("log"))?;
            let message = log.trim().trim_start_matches("error: ");
            let is_bad_setting = ended.is_some_and(|status| status.code() == Some(2));
            if is_bad_setting { Ok(Err(Error::input(message))) } else { Err(io::Error::other(message.to_owned())) }
        };
        let failed = |error| Err(Error::failed(format!("the session {} did not start: {error}", folder.id)));
        start.await.unwrap_or_else(failed).inspect_err(|_| drop(folder.remove()))
    }

    /// Adds grants to a running session.
    pub async fn allow(&self, id: &str, flags: &[(String, String)]) -> Result<(), Error> {
        let stream = self.open(id, OpenMode::Existing).await?.stream;
        let mut body = exchange(stream, "allow", json!({ "flags": flags }), None).await.unwrap_or_default();
        let reply: SessionReply = serde_json::from_value(body["result"].take()).map_err(|_| {
            Error::failed(format!("the session {id} took no grant. It has ended, or is of another version of wend"))
        })?;
        reply.error().map_or(Ok(()), Err)
    }

    pub async fn stop(&self, id: &str) -> Result<SessionRecord, Error> {
        let folder = self.registry.folder(id)?;
        let record = match folder.record() {
            Some(record) if record.status == SessionStatus::Running => record,
            other => return Err(unusable(id, other.map(|record| record.status))),
        };
        let asked = async {
            if let Ok(stream) = connect(&folder).await {
                exchange(stream, "stop", Value::Null, None).await;
            }
            folder.ends(STOP_TIMEOUT).await
        };
        if timeout(STOP_TIMEOUT, asked).await != Ok(true) {
            // While its lock is held, the pid is that very process's.
            let now = folder.record().filter(|now| now.status == SessionStatus::Running);
            if let Some(pid) = now.and_then(|now| now.process_id).filter(|pid| record.process_id == Some(*pid)) {
                process::kill(pid);
            }
            if !folder.ends(STOP_TIMEOUT).await {
                return Err(Error::failed(format!("the process of the session {id} would not end")));
            }
        }
        self.remove_remains(&folder).await?;
        Ok(SessionRecord { status: SessionStatus::Stopped, ..record })
    }

    async fn remove_remains(&self, folder: &SessionFolder) -> Result<(), Error> {
        let _lock = self.registry.lock().await?;
        if folder.is_alive() { Ok(()) } else { folder.remove() }
    }

    /// Returns `{action, session}` for each session that was stopped or removed.
    pub async fn clean_up(&self, id: Option<&str>, force: bool) -> Result<Vec<Value>, Error> {
        let records = match id {
            Some(id) => vec![self.record(id)?.ok_or_else(|| unusable(id, None))?],
            None => self.list(),
        };
        let mut cleaned = Vec::new();
        for record in records {
            match record.status {
                SessionStatus::Running if force => {
                    cleaned.push(json!({ "action": "stopped", "session": self.stop(&record.id).await? }));
                }
                SessionStatus::Running | SessionStatus::Unknown if !force && id.is_none() => {}
                SessionStatus::Running => {
                    return Err(Error::failed(format!(
                        "the session {} is running. Stop it, or add --force",
                        record.id
                    )));
                }
                SessionStatus::Unknown if !force => return Err(unusable(&record.id, Some(record.status))),
                _ => {
                    self.remove_remains(&self.registry.folder(&record.id)?).await?;
                    cleaned.push(json!({ "action": "removed", "session": record }));
                }
            }
        }
        Ok(cleaned)
    }
}

impl Connection<'_> {
    pub async fn call(self, tool: &str, arguments: Value, requester: Requester) -> Result<SessionReply, Error> {
        let (Self { sessions, folder, stream, is_new }, Requester { ask, typed_in }) = (self, requester);
        let typed_in = typed_in.map(|folder| folder.to_string_lossy().into_owned().into());
        let given = sessions.given.clone();
        let request = CallRequest { tool: tool.into(), arguments, given, typed_in, can_ask: ask.is_some() };
        let id = &folder.id;
        let mut body = exchange(stream, "call", json!(request), ask).await.ok_or_else(|| {
            Error::failed(format!("the session {id} ended during the call, which may or may not have been done"))
        })?;
        let reply: SessionReply = serde_json::from_value(body["result"].take()).map_err(|_| {
            let why = body["error"]["message"].as_str().unwrap_or("it may be of another version of wend");
            Error::failed(format!("the session {id} could not take the call: {why}"))
        })?;
        if is_new {
            // The session's warnings are for whoever started it.
            for line in std::fs::read_to_string(folder.file("log")).unwrap_or_default().lines() {
                crate::terminal::say(line);
            }
        }
        if reply.is_last {
            folder.ends(STOP_TIMEOUT).await;
        }
        Ok(reply)
    }
}
