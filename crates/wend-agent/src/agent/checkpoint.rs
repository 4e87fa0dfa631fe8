//! An agent as a file, from which it can go on with any model and browser.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wend_browser_use::history::{History, hidden, hide_passwords};
use wend_browser_use::options::Options;
use wend_core::secret::Use;
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::folder::write_atomically;
use wend_session::{Session, files};

use super::memory::Memory;
use super::record::Record;
use super::{Agent, Standard};
use crate::settings::Settings;

const FORMAT: &str = "wend-checkpoint";
/// Raise this, and keep a sample of the old version among the tests, whenever a reader would have to change.
const VERSION: u32 = 1;
const MAX_BYTES: u64 = 256 << 20;

/// All that an [`Agent`] needs to go on: its task, settings, history and files.
///
/// A checkpoint holds no secret and no screenshot. Its addresses and paths grant nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Checkpoint {
    /// browser-use's checkpoints have neither `format` nor `version`.
    #[serde(default)]
    format: Option<String>,
    #[serde(default)]
    version: u32,
    id: String,
    task: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    follow_up_tasks: Vec<String>,
    #[serde(default)]
    settings: Value,
    history: History,
    #[serde(default)]
    initial_actions_executed: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    stopped: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    paused: bool,
    /// The tasks so far have been done with success.
    #[serde(default)]
    finished: bool,
    /// A claim of success is held to the evidence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    requires_evidence: bool,
    /// The page that was open.
    #[serde(default)]
    url: Option<String>,
    #[serde(default)]
    memory: Option<Memory>,
    #[serde(default)]
    file_system_state: Option<files::SavedFiles>,
}

impl Checkpoint {
    /// Reads a file that [`Self::save`] or `--checkpoint` wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| Error::io("read", path, &error).with_kind(ErrorKind::Input))?;
        let unusable =
            |problem: &dyn std::fmt::Display| Error::input(format!("{} cannot be resumed: {problem}", path.display()));
        if bytes.len() as u64 > MAX_BYTES {
            return Err(unusable(&format!("it is larger than {} MB", MAX_BYTES >> 20)));
        }
        let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        if is_damaged {
            return Err(unusable(&"it is not UTF-8 text"));
        }
        #[derive(Deserialize)]
        struct Header {
            #[serde(default)]
            version: u32,
        }
        if serde_json::from_str(&text).is_ok_and(|Header { version }| version > VERSION) {
            return Err(unusable(&"a newer wend wrote it. Upgrade wend"));
        }
        let checkpoint: Self = serde_json::from_str(&text).map_err(|error| unusable(&error))?;
        checkpoint.check().map(|()| checkpoint).map_err(|error| unusable(&error))
    }

    /// Writes the checkpoint atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let json = serde_json::to_vec(self).map_err(|error| Error::failed(error.to_string()))?;
        write_atomically(&std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().into()), &json)
    }

    fn check(&self) -> Result<()> {
        super::check_id(&self.id)?;
        std::iter::once(&self.task).chain(&self.follow_up_tasks).try_for_each(|task| super::check_task(task))?;
        Options::from_layers([&self.settings]).map(drop).map_err(Error::input)
    }
}

impl Agent {
    pub(super) fn save_checkpoint(&self, session: &Session, settings: &Settings, path: Option<&Path>) -> Result<()> {
        path.map_or(Ok(()), |path| self.checkpoint_in(session, settings)?.save(path))
    }

    pub(crate) fn checkpoint_in(&self, session: &Session, settings: &Settings) -> Result<Checkpoint> {
        let (signals, options) = (self.control.signals(), settings.agent.options(&self.defaults)?);
        let mut history = self.history();
        for item in &mut history.items {
            item.state = item.state.clone().with_screenshot(None);
        }
        let passwords = session.passwords();
        hide_passwords(&mut history, passwords);
        let files = session.files_if_open().map(files::Files::state).or_else(|| self.saved_files.clone());
        let url = Some(session.url()).filter(|url| url != "about:blank").or_else(|| self.reopen.clone());
        let follow_ups = self.tasks[1..].iter().chain(&signals.follow_ups);
        Ok(Checkpoint {
            format: Some(FORMAT.into()),
            version: VERSION,
            id: self.id.clone(),
            task: session.for_record(&self.tasks[0]),
            follow_up_tasks: follow_ups.map(|task| session.for_record(task)).collect(),
            settings: hidden(&session.redact_json(json!(options)), passwords, Use::Work),
            history,
            initial_actions_executed: self.has_begun,
            stopped: signals.stopped.is_some(),
            paused: signals.is_paused,
            finished: self.is_finished && signals.follow_ups.is_empty(),
            requires_evidence: self.standard == Standard::Goal,
            url: url.map(|url| hidden(&session.redact(&url), passwords, Use::Work)),
            memory: Some(hidden(&self.memory, passwords, Use::Record)),
            file_system_state: files.and_then(|files| {
                serde_json::from_value(hidden(&session.redact_json(json!(files)), passwords, Use::Work)).ok()
            }),
        })
    }

    /// An agent that goes on from `checkpoint`, on the page that was open, if the policy allows that. The operator's
    /// settings outrank the checkpoint's. A paused or stopped agent stays so until [`Control::resume`](crate::Control::resume).
    pub fn resume(checkpoint: Checkpoint) -> Result<Self> {
        checkpoint.check()?;
        let Checkpoint { id, task, follow_up_tasks, settings, history, memory, .. } = checkpoint;
        let record = Record::import(history);
        let last_seen = record.turns.last().map(|turn| turn.seen.url.clone());
        let tasks: Vec<_> = std::iter::once(task).chain(follow_up_tasks).collect();
        let agent = Self {
            id,
            granted_tasks: tasks.len(),
            tasks,
            defaults: settings,
            memory: memory.unwrap_or_else(|| Memory::of(&record.turns)),
            record,
            has_begun: checkpoint.initial_actions_executed,
            is_finished: checkpoint.finished,
            reopen: checkpoint.url.or(last_seen).filter(|url| url != "about:blank"),
            saved_files: checkpoint.file_system_state,
            ..Self::new("").requiring_evidence(checkpoint.requires_evidence)
        };
        if checkpoint.paused {
            agent.control.pause();
        }
        if checkpoint.stopped {
            agent.control.stop("it was stopped before its checkpoint");
        }
        Ok(agent)
    }
}
