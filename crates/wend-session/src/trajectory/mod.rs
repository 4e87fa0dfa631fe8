//! `trajectory.jsonl`: a line for each step, written as it ends, so that a killed run keeps what it did.

mod reader;

use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

pub use reader::Entries;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;
use wend_core::policy::{Facts, Policy, Refusal};
use wend_core::report::{Effect, Failure, Notice, StepReport, Write};
use wend_core::secret::{Passwords, Use, Vault, password_places};
use wend_core::usage::Usage;
use wend_os::private::draft;

use crate::error::{Error, Result};
use crate::question::Answer;

pub const FILE: &str = "trajectory.jsonl";
/// Raise this, and keep a sample of the old version among the tests, whenever a reader would have to change.
const VERSION: u32 = 1;
const FORMAT: &str = "wend-trajectory";

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Entry<'a> {
    Header {
        format: &'a str,
        version: u32,
        wend: &'a str,
        started: String,
    },
    /// A flow or a goal begins.
    Task {
        kind: &'a str,
        text: &'a str,
    },
    Step(&'a StepRecord),
    /// A line with an `if` or an `else` has been reached. `file` is set if the line is in an included one.
    Branch {
        #[serde(skip_serializing_if = "Option::is_none")]
        file: Option<&'a str>,
        line: usize,
        condition: &'a str,
        taken: bool,
    },
    /// A turn of a loop begins, or is passed over because an earlier run has done it.
    Turn {
        #[serde(skip_serializing_if = "Option::is_none")]
        file: Option<&'a str>,
        line: usize,
        turn: usize,
        of: Option<usize>,
        done_before: bool,
    },
    /// Decisions that were made between steps, where one is a refusal.
    Checks {
        checks: &'a [Check],
    },
    /// One call to a model, and what it said. In the `main` role it has the page that it saw.
    Model {
        turn: usize,
        role: &'a str,
        model: &'a str,
        state: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        screenshot: Option<&'a str>,
        output: Option<&'a Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        reasoning: Option<&'a str>,
        error: Option<String>,
        usage: Usage,
        /// In dollars.
        #[serde(skip_serializing_if = "Option::is_none")]
        cost: Option<f64>,
        duration_ms: u128,
    },
    End {
        ok: bool,
        answer: Option<&'a str>,
        error: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        failure: Option<Failure>,
        /// Whether its writes were confirmed, if it made any.
        #[serde(skip_serializing_if = "Option::is_none")]
        confirmed: Option<bool>,
    },
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct StepRecord {
    pub number: usize,
    /// The step in the words of a flow.
    pub step: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub write: bool,
    pub started: String,
    pub duration_ms: u128,
    /// How each target was resolved.
    pub routes: Vec<Route>,
    /// What the run itself has granted since the last step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub grants: Vec<Granted>,
    /// Each decision of the policy.
    pub checks: Vec<Check>,
    /// What was checked afterwards.
    pub verifications: Vec<Verification>,
    pub outcome: StepOutcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// The writes whose fate became known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<WriteRecord>,
    /// The work that was still going on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<String>,
    /// The notice that a reader should see first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// What changed, as a reply would say it.
    pub effect: String,
    /// The address afterwards.
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screenshot: Option<String>,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RouteKind {
    Direct,
    Tree,
    Lock,
    Vision,
}

/// One routing decision.
#[derive(Debug, Clone, Serialize)]
pub struct Route {
    pub route: RouteKind,
    pub reason: &'static str,
    /// What the tree offered, where that was not one element.
    pub candidates: Vec<String>,
    pub target: String,
    /// `None` if the target was not found.
    pub element: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub point: Option<(f64, f64)>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Verification {
    pub check: String,
    pub passed: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct WriteRecord {
    sent: String,
    fate: &'static str,
}

impl StepRecord {
    /// Fills in the outcome. `problem` is the error from the step's verdict.
    pub fn conclude(&mut self, report: &StepReport, problem: Option<&Error>) {
        self.outcome = match problem.map(Error::failure) {
            None if report.effect == Effect::Nothing => StepOutcome::NoEffect,
            None => StepOutcome::Ok,
            Some(Failure::Refused) => StepOutcome::Refused,
            Some(_) => StepOutcome::Failed,
        };
        (self.error, self.failure) = (problem.map(ToString::to_string), problem.map(Error::failure));
        let record = |write: &Write| WriteRecord { sent: write.channel.to_string(), fate: write.fate.name() };
        self.writes = report.writes.iter().map(record).collect();
        self.pending.clone_from(&report.pending);
        let is_notable = |notice: &&Notice| {
            notice.is_warning()
                || matches!(notice, Notice::Sent { .. } | Notice::SentOverSocket { .. } | Notice::Downloaded(_))
        };
        self.note = report.notices.iter().find(is_notable).map(ToString::to_string);
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Check {
    pub facts: Facts,
    pub refusal: Option<Refusal>,
    /// What a person said to that refusal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
}

/// A grant that comes from the run, and not from a setting.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Granted {
    /// A start page, with the canonical path of a local one.
    Start {
        url: Url,
        path: Option<PathBuf>,
    },
    /// A local file that a flow or a goal names.
    LocalStart(wend_core::policy::LocalStart),
    /// The session's own folders, and the files that its flow names.
    Path {
        path: PathBuf,
    },
    /// `--allow`, `--allow-host` and `--dev`, as given to a session that is running.
    Category {
        grant: wend_core::policy::Grant,
    },
    Host {
        host: wend_core::policy::SitePattern,
    },
    Dev,
    /// The session may change nothing, whatever else is granted.
    ReadOnly,
}

impl Granted {
    pub fn apply(&self, policy: &mut Policy) {
        match self {
            Self::Start { url, path } => policy.allow_start(url, path.as_deref()),
            Self::LocalStart(start) => policy.allow_local_start(start.clone()),
            Self::Path { path } => policy.allow_path(path.clone()),
            Self::Category { grant } => policy.allow(grant.clone()),
            Self::Host { host } => policy.allow_host(host.clone()),
            Self::Dev => policy.dev = true,
            Self::ReadOnly => policy.forbid_changes(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StepOutcome {
    Ok,
    /// The input arrived, and nothing changed or was sent.
    NoEffect,
    Failed,
    Refused,
    /// Cut off, perhaps after its input was sent.
    #[default]
    Cancelled,
}

pub struct Trajectory {
    pub path: PathBuf,
    file: Option<File>,
    vault: Vault,
    passwords: Passwords,
    /// How many passwords were known when the file was last searched for them.
    passwords_searched: usize,
    /// Input has reached the page in the run or the call at hand.
    pub follows_input: bool,
}

impl Trajectory {
    /// The file is made with the first entry.
    pub fn new(folder: &Path, vault: Vault, passwords: Passwords) -> Self {
        Self { path: folder.join(FILE), file: None, vault, passwords, passwords_searched: 0, follows_input: false }
    }

    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    pub fn open(&mut self) -> Result<&mut File> {
        let file = self.file.take().map_or_else(|| create(&self.path), Ok).map_err(|error| self.unwritable(&error))?;
        Ok(self.file.insert(file))
    }

    pub fn append(&mut self, entry: &Entry<'_>) -> Result<()> {
        let line = self.line_for(entry).map_err(|error| self.unwritable(&error.into()))?;
        self.hide_new_passwords().map_err(|error| self.unwritable(&error))?;
        write_line(self.open()?, line.into_bytes()).map_err(|error| self.unwritable(&error))
    }

    fn line_for(&self, entry: &Entry<'_>) -> serde_json::Result<String> {
        let line = serde_json::to_string(entry)?;
        let is_clean = self.vault.is_empty() && self.passwords.count() == 0 && password_places(&line).is_empty();
        if is_clean { Ok(line) } else { self.redacted(&line) }
    }

    fn redacted(&self, line: &str) -> serde_json::Result<String> {
        let mut entry = serde_json::from_str(line)?;
        self.redact(&mut entry, Use::Record);
        Ok(entry.to_string())
    }

    /// A secret may be a word such as "password" or "input". The format's own words must stay, or it could not be read.
    fn redact(&self, value: &mut Value, used: Use) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact(item, used)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    match (key.as_str(), field) {
                        ("output", said) => self.redact_all(said, used),
                        (
                            "type" | "kind" | "outcome" | "category" | "gesture" | "field" | "started",
                            Value::String(_),
                        ) => {}
                        ("failure" | "fate", _) => {}
                        // These hold the names of secrets.
                        ("secrets" | "sends" | "exposes", Value::Array(_)) => {}
                        // A decision is made again from these.
                        ("control" | "site" | "address" | "method" | "path" | "read", fact) => {
                            self.redact(fact, Use::Work)
                        }
                        (_, field) => self.redact(field, used),
                    }
                }
            }
            text => self.redact_all(text, used),
        }
    }

    fn redact_all(&self, value: &mut Value, used: Use) {
        self.vault.redact_json(value);
        self.passwords.hide_in_json(value, used);
    }

    /// A text may be written down before it turns out to be a password. The file is then replaced.
    fn hide_new_passwords(&mut self) -> io::Result<()> {
        let passwords = &self.passwords;
        let count = passwords.count();
        if self.file.is_some() && count != self.passwords_searched {
            let old = String::from_utf8_lossy(&fs::read(&self.path)?).into_owned();
            let clean = |(number, line): (usize, &str)| match number > 0 && passwords.hide(line, Use::Result) != line {
                true => self.redacted(line).map(|line| line + "\n").unwrap_or_default(),
                false => line.to_owned(),
            };
            let new: String = old.split_inclusive('\n').enumerate().map(clean).collect();
            if new != old {
                let mut draft = draft(self.path.parent().unwrap_or(Path::new(".")))?;
                draft.write_all(new.as_bytes())?;
                self.file = Some(draft.persist(&self.path)?);
            }
        }
        self.passwords_searched = count;
        Ok(())
    }

    /// Without its record a run cannot go on, and nothing shows how far it has got.
    fn unwritable(&self, error: &io::Error) -> Error {
        let problem =
            format!("could not write {}: {error}. Name another folder with --out or --state-dir", self.path.display());
        if self.follows_input {
            let advice = "A step had acted, and may have taken effect: check before repeating it";
            return Error::new(Failure::CutOff, format!("{problem}. {advice}"));
        }
        Error::failed(problem)
    }
}

/// An earlier run's trajectory in the same folder is kept, under a number.
fn create(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), wend_os::file::create_private)?;
    if path.exists() {
        let free = (1..).map(|number| path.with_extension(format!("{number}.jsonl"))).find(|other| !other.exists());
        free.map_or(Ok(()), |free| fs::rename(path, free))?;
    }
    let mut file = wend_os::private::options().create_new(true).append(true).open(path)?;
    let header = Entry::Header { format: FORMAT, version: VERSION, wend: env!("CARGO_PKG_VERSION"), started: now() };
    write_line(&mut file, serde_json::to_vec(&header)?).map(|()| file)
}

/// One unbuffered write, so that a line is in the file whole as soon as this returns.
fn write_line(file: &mut File, mut line: Vec<u8>) -> io::Result<()> {
    line.push(b'\n');
    file.write_all(&line)
}

pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}
