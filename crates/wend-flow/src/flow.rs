//! Flows as files: loading, checking and saving them.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};
use wend_core::declaration::Class;
use wend_core::flow::{Fault, Instruction, Line, ParsedFlow, Refs, Variables, placeholders};
use wend_core::verb::{Condition, Slot, Verb};
use wend_session::error::{Error, Result};
use wend_session::folder::{read_text, read_text_within, resolved, write_atomically, written_path};
use wend_session::pipeline::with_png_ending;
use wend_session::{Session, address};

use crate::lock::{self, Prints};

/// Written steps, which have been read and found valid.
#[derive(Debug, Clone)]
pub struct Flow {
    pub(crate) steps: ParsedFlow,
    pub(crate) text: String,
    /// The fingerprints of each step. Empty if the flow has no lock.
    pub(crate) prints: Vec<Prints>,
    /// What errors call the flow. A flow from a tool call has no name.
    pub(crate) name: Option<String>,
    /// Where the flow's paths start.
    pub(crate) base: Option<PathBuf>,
}

impl Flow {
    /// Reads a file, and the lock beside it if there is one. An error gives the line, the column and the nearest valid form of each fault.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let base = resolved(path).parent().map(Path::to_owned);
        let flow = Self::read(&read_text(path)?, Some(path.display().to_string()), base, Refs::Refused)?;
        let beside = lock::path_for(path);
        if !beside.exists() {
            return Ok(flow);
        }
        let lock =
            serde_json::from_str(&read_text_within(&beside, lock::MAX_BYTES)?).map_err(|error| error.to_string());
        let prints = lock.and_then(|lock| lock::read(lock, &flow.steps.lines)).map_err(|why| {
            Error::input(format!(
                "{} cannot be used: {why}. Delete it, since the flow runs without one",
                beside.display()
            ))
        })?;
        Ok(flow.with_prints(prints))
    }

    /// The flow and its lock, for [`Self::from_json`] on another machine.
    pub fn to_json(&self) -> Value {
        json!({ "name": self.name, "text": self.text, "lock": lock::write(&self.steps.lines, &self.prints) })
    }

    /// A flow that someone other than the operator has sent. It grants nothing: neither its first page nor its files.
    pub fn from_json(json: &Value) -> Result<Self> {
        let name = Some(json["name"].as_str().unwrap_or("flow").into());
        let flow = Self::read(json["text"].as_str().unwrap_or_default(), name, None, Refs::Refused)?;
        if json["lock"].is_null() {
            return Ok(flow);
        }
        let prints = lock::read(json["lock"].clone(), &flow.steps.lines);
        Ok(flow.with_prints(prints.map_err(|why| Error::input(format!("the flow's lock cannot be used: {why}")))?))
    }

    pub(crate) fn with_prints(self, prints: Vec<Prints>) -> Self {
        Self { prints, ..self }
    }

    /// Reads a flow from text. Its paths start from the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text, Some("flow".into()), Some(resolved(Path::new("."))), Refs::Refused)
    }

    /// A flow that an agent hands to its session: it may hold refs, and without a `base` names no local page.
    pub(crate) fn from_tool(text: &str, base: Option<&Path>, secrets: &Variables) -> Result<Self> {
        let flow = Self::read(text, None, base.map(Path::to_owned), Refs::Allowed)?;
        if let Some(line) = flow.steps.lines.iter().find(|line| matches!(line.instruction, Instruction::Do(_))) {
            return Err(Error::input(format!(
                "line {}: do needs wend's own model. Take those steps yourself",
                line.number
            )));
        }
        match flow.steps.inputs().iter().find(|(name, _)| secrets.get(name).is_none()) {
            Some((name, line)) => Err(Error::input(format!(
                "line {}: {{{{{name}}}}} has no value. Write the value itself, or \\{{{{ for literal braces",
                line.number
            ))),
            None => Ok(flow),
        }
    }

    pub(crate) fn read(text: &str, name: Option<String>, base: Option<PathBuf>, refs: Refs) -> Result<Self> {
        let steps = ParsedFlow::parse(text, refs).map_err(|faults| faulty(name.as_deref(), &faults))?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let flow = Self { steps, text, prints: Vec::new(), name, base };
        for (line, verb) in flow.verbs() {
            if let Verb::Open { url, .. } = verb
                && placeholders(url).next().is_none()
            {
                address::parse(url, flow.base.as_deref()).map_err(|error| flow.locate(line, error))?;
            }
        }
        Ok(flow)
    }

    /// Writes the flow and its lock with a placeholder for each secret, and returns the text.
    pub(crate) fn save(&self, session: &Session, path: &Path) -> Result<String> {
        let (text, beside) = (session.redact(&self.text), lock::path_for(path));
        write_atomically(path, text.as_bytes())?;
        match lock::write(&self.steps.lines, &self.prints) {
            Some(lock) => write_atomically(&beside, format!("{:#}\n", session.redact_json(lock)).as_bytes())?,
            None if beside.exists() => {
                std::fs::remove_file(&beside).map_err(|error| Error::io("remove", &beside, &error))?
            }
            None => {}
        }
        Ok(text)
    }

    /// How many steps the flow has.
    pub fn step_count(&self) -> usize {
        self.steps.lines.len()
    }

    /// The variables that a run must give the flow.
    pub fn inputs(&self) -> Vec<String> {
        self.steps.inputs().into_iter().map(|(name, _)| name).collect()
    }

    /// The columns that the flow takes from the rows of `for each NAME in rows`. `None` if it has no such loop.
    pub fn row_inputs(&self) -> Option<Vec<String>> {
        None
    }

    /// All the flow's text, by which a change to it is noticed.
    pub(crate) fn whole_text(&self) -> String {
        self.text.clone()
    }

    /// The names of the values that the flow reads.
    pub fn outputs(&self) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        self.steps.lines.iter().filter_map(|line| line.binds.clone()).filter(|name| seen.insert(name.clone())).collect()
    }

    /// Whether the flow has a `do` step.
    pub fn needs_model(&self) -> bool {
        self.steps.needs_model()
    }

    pub(crate) fn verbs(&self) -> impl Iterator<Item = (&Line, &Verb)> {
        self.steps.lines.iter().filter_map(|line| {
            if let Instruction::Step(step) = &line.instruction { Some((line, &step.verb)) } else { None }
        })
    }

    /// The conditions after the line at `at` that could confirm its write only if they are tried before it.
    pub(crate) fn conditions_after(&self, at: usize, variables: &Variables) -> Vec<Condition> {
        /// Each costs a search of the page before every input.
        const MAX_CONDITIONS: usize = 10;
        const MAX_LINES: usize = 100;
        let needing = |line: &Line| {
            let Instruction::Step(step) = &line.instruction else { return Vec::new() };
            let all = step.verb.condition().into_iter().flat_map(Condition::alternatives);
            all.filter(|one| one.needs_baseline()).cloned().collect()
        };
        let lines = self.steps.lines.iter().skip(at + 1).take(MAX_LINES).filter(|line| !needing(line).is_empty());
        lines
            .filter_map(|line| line.bind(variables).ok())
            .flat_map(|line| needing(&line))
            .take(MAX_CONDITIONS)
            .collect()
    }

    /// Whether the line after the one at `at` could confirm a write of that line's. In a run of fields, only the last
    /// is worth the look at the page that this takes.
    pub(crate) fn may_be_confirmed(&self, at: usize) -> bool {
        let verb = |at: usize| match &self.steps.lines.get(at)?.instruction {
            Instruction::Step(step) => Some(&step.verb),
            Instruction::Do(_) => None,
        };
        let sets_field = |verb: &Verb| verb.class() == Class::SetField;
        let is_input = |verb: &Verb| sets_field(verb) || matches!(verb, Verb::Click { .. });
        at + 1 < self.steps.lines.len() && !(verb(at).is_some_and(sets_field) && verb(at + 1).is_some_and(is_input))
    }

    /// Whether an `expect rejection` stands at the line of this number, or after it with no new input in between.
    pub(crate) fn expects_rejection_from(&self, number: usize) -> bool {
        let rest = &self.steps.lines[self.steps.lines.partition_point(|line| line.number < number)..];
        for line in rest {
            let Instruction::Step(step) = &line.instruction else { return false };
            match step.verb {
                Verb::Expect { condition: Condition::Rejection(_) } => return true,
                Verb::Expect { .. } | Verb::WaitFor { .. } | Verb::Dialog { .. } | Verb::Screenshot { .. } => {}
                Verb::Read { .. } | Verb::ReadPage { .. } | Verb::ReadUrl | Verb::ReadAddress { .. } => {}
                _ if line.number == number => {}
                _ => return false,
            }
        }
        false
    }

    pub(crate) fn locate(&self, line: &Line, error: Error) -> Error {
        error.reworded(|message| match &self.name {
            Some(name) => format!("{name}:{}: {message}", line.number),
            None => format!("line {}: {message}", line.number),
        })
    }

    /// The files that the flow itself names, in or under its own folder and not hidden. Whoever runs it can read there
    /// which they are, so they count as typed by the operator. A path from a variable never does.
    pub(crate) fn own_files(&self) -> Vec<PathBuf> {
        let written = self.verbs().flat_map(|(_, verb)| match verb {
            Verb::Upload { paths, .. } => paths.clone(),
            Verb::Screenshot { path } => vec![with_png_ending(path)],
            _ => Vec::new(),
        });
        let Some(base) = &self.base else { return Vec::new() };
        let is_plain = |part: Component<'_>| !part.as_os_str().to_string_lossy().starts_with('.');
        let literal = written.filter_map(|path| Variables::default().substitute(&path, Slot::Text).ok());
        let is_own = |path: &PathBuf| path.strip_prefix(base).is_ok_and(|inner| inner.components().all(is_plain));
        literal.map(|path| written_path(base, &path)).filter(|path| !path.is_dir() && is_own(path)).collect()
    }
}

pub(crate) fn faulty(name: Option<&str>, faults: &[Fault]) -> Error {
    let lead = name.map_or("line ".into(), |name| format!("{name}:"));
    Error::input(faults.iter().map(|fault| format!("{lead}{fault}")).collect::<Vec<_>>().join("\n"))
}
