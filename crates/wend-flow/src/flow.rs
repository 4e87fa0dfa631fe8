//! Flows as files: loading, checking and saving them.

use std::path::{Component, Path, PathBuf};

use serde_json::{Value, json};
use wend_core::flow::{Fault, Instruction, Line, Loader, ParsedFlow, Refs, SourceFile, Variables, placeholders};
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
        let (path, own) = (path.as_ref(), resolved(path.as_ref()));
        let (name, base) = (Some(path.display().to_string()), own.parent().unwrap_or(&own));
        let flow = Self::read(&read_text(path)?, name, Some(base.into()), Refs::Refused, &mut from_folder(base))?;
        flow.with_locks(|included| {
            let beside = lock::path_for(&included.map_or_else(|| path.into(), |file| written_path(base, file)));
            let lock = beside.exists().then(|| read_text_within(&beside, lock::MAX_BYTES)).transpose()?;
            let lock =
                lock.map_or(Ok(Value::Null), |text| serde_json::from_str(&text).map_err(|error| error.to_string()));
            Ok((beside.display().to_string(), lock))
        })
    }

    /// Takes the lock of each file from `load`, which gives what errors call that lock, and null if there is none.
    fn with_locks(
        self,
        load: impl Fn(Option<&str>) -> Result<(String, std::result::Result<Value, String>)>,
    ) -> Result<Self> {
        let mut prints = Vec::new();
        for file in 0..self.steps.files.len() {
            let (name, lock) = load(self.steps.included_path(file))?;
            if lock.as_ref().is_ok_and(Value::is_null) {
                continue;
            }
            let (positions, lines) = self.lines_of(file);
            let own = lock.and_then(|lock| lock::read(lock, &lines)).map_err(|why| {
                Error::input(format!("{name} cannot be used: {why}. Delete it, since the flow runs without one"))
            })?;
            prints.resize(self.steps.lines.len(), Prints::new());
            for (at, own) in positions.into_iter().zip(own) {
                prints[at] = own;
            }
        }
        Ok(self.with_prints(prints))
    }

    /// The lines of one file, and their positions.
    fn lines_of(&self, file: usize) -> (Vec<usize>, Vec<Line>) {
        let own = self.steps.lines.iter().enumerate().filter(|(_, line)| line.file == file);
        own.map(|(at, line)| (at, line.clone())).unzip()
    }

    fn lock_of(&self, file: usize) -> Option<Value> {
        let (positions, lines) = self.lines_of(file);
        let prints: Vec<_> = positions.into_iter().map(|at| self.prints.get(at).cloned().unwrap_or_default()).collect();
        lock::write(&lines, &prints)
    }

    /// The flow, the files that it includes and their locks, for [`Self::from_json`] on another machine.
    pub fn to_json(&self) -> Value {
        let file = |file: usize| json!({ "text": self.steps.files[file].text, "lock": self.lock_of(file) });
        let mut json = json!({ "name": self.name, "text": self.steps.files[0].text, "lock": self.lock_of(0) });
        for (at, included) in self.steps.files.iter().enumerate().skip(1) {
            json["includes"][&included.path] = file(at);
        }
        json
    }

    /// A flow that someone other than the operator has sent. It grants nothing: neither its first page nor its files.
    /// It can include only the files that came with it.
    pub fn from_json(json: &Value) -> Result<Self> {
        let name = Some(json["name"].as_str().unwrap_or("flow").into());
        let mut load = |path: &str| {
            json["includes"][path]["text"]
                .as_str()
                .map(Into::into)
                .ok_or_else(|| format!("{path} did not come with the flow"))
        };
        let flow = Self::read(json["text"].as_str().unwrap_or_default(), name, None, Refs::Refused, &mut load)?;
        flow.with_locks(|included| {
            Ok(("the flow's lock".into(), Ok(included.map_or(json, |path| &json["includes"][path])["lock"].clone())))
        })
    }

    pub(crate) fn with_prints(self, prints: Vec<Prints>) -> Self {
        Self { prints, ..self }
    }

    /// Reads a flow from text. Its paths start from the working directory.
    pub fn parse(text: &str) -> Result<Self> {
        let base = resolved(Path::new("."));
        Self::read(text, Some("flow".into()), Some(base.clone()), Refs::Refused, &mut from_folder(&base))
    }

    /// A flow that an agent hands to its session: it may hold refs, and without a `base` names no local page.
    pub(crate) fn from_tool(text: &str, base: Option<&Path>, secrets: &Variables) -> Result<Self> {
        let mut load = |_: &str| Err("lines in a tool call include no file, so write its steps here".into());
        let flow = Self::read(text, None, base.map(Path::to_owned), Refs::Allowed, &mut load)?;
        flow.check_rows(None)?;
        if let Some(line) = flow.steps.lines.iter().find(|line| matches!(line.instruction, Instruction::Do(_))) {
            return Err(Error::input(format!(
                "line {}: do needs wend's own model. Take those steps yourself",
                line.number
            )));
        }
        match flow.steps.required_inputs().iter().find(|(name, _)| secrets.get(name).is_none()) {
            Some((name, line)) => Err(Error::input(format!(
                "line {}: {{{{{name}}}}} has no value. Write the value itself, or \\{{{{ for literal braces",
                line.number
            ))),
            None => Ok(flow),
        }
    }

    pub(crate) fn read(
        text: &str,
        name: Option<String>,
        base: Option<PathBuf>,
        refs: Refs,
        load: Loader<'_>,
    ) -> Result<Self> {
        let own = Path::new(name.as_deref().unwrap_or_default()).file_name().unwrap_or_default().to_string_lossy();
        let steps =
            ParsedFlow::parse_file(&own, text, refs, load).map_err(|faults| faulty(name.as_deref(), &faults))?;
        let flow = Self { steps, prints: Vec::new(), name, base };
        for (line, verb) in flow.verbs() {
            if let Verb::Open { url, .. } = verb
                && placeholders(url).next().is_none()
            {
                address::parse(url, flow.folder_of(line).as_deref()).map_err(|error| flow.locate(line, error))?;
            }
        }
        Ok(flow)
    }

    /// Writes the flow and its lock with a placeholder for each secret, and returns the text. The files that it includes
    /// are written too, if it is saved in its own folder.
    pub(crate) fn save(&self, session: &Session, path: &Path) -> Result<String> {
        let base = self.base.as_deref().filter(|base| resolved(path).parent() == Some(base));
        let mut seen = std::collections::HashSet::new();
        for (file, SourceFile { path, .. }) in self.steps.files.iter().enumerate().skip(1) {
            if let Some(base) = base.filter(|_| seen.insert(path)) {
                self.save_file(session, file, &written_path(base, path))?;
            }
        }
        self.save_file(session, 0, path)
    }

    fn save_file(&self, session: &Session, file: usize, path: &Path) -> Result<String> {
        let (text, beside) = (session.redact(&self.steps.files[file].text), lock::path_for(path));
        if file == 0 || !read_text(path).is_ok_and(|old| old.lines().eq(text.lines())) {
            write_atomically(path, text.as_bytes())?;
        }
        match self.lock_of(file) {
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
        let takes_rows = |at| self.steps.takes_rows(at);
        (0..self.steps.lines.len()).any(takes_rows).then(|| self.steps.columns(takes_rows))
    }

    /// Checks that a flow with a loop over `rows` has been given some.
    pub(crate) fn check_rows(&self, rows: Option<&[Variables]>) -> Result<()> {
        let Some(at) = (0..self.steps.lines.len()).find(|&at| rows.is_none() && self.steps.takes_rows(at)) else {
            return Ok(());
        };
        let why = "this loop has no rows. They come from wend run --rows FILE, or from wend batch --group-by COLUMN";
        Err(self.locate(&self.steps.lines[at], Error::input(why)))
    }

    /// All the flow's text, by which a change to it is noticed.
    pub(crate) fn whole_text(&self) -> String {
        self.steps.files.iter().map(|file| &*file.text).collect::<Vec<_>>().join("\0")
    }

    /// The inputs that a run cannot do without: all but `{{today}}` and those that have a default.
    pub fn required_inputs(&self) -> Vec<String> {
        self.steps.required_inputs().into_iter().map(|(name, _)| name).collect()
    }

    /// The names of the values that the flow reads.
    pub fn outputs(&self) -> Vec<String> {
        self.steps.results(0..self.steps.lines.len())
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
    pub(crate) fn conditions_after(&self, at: usize, bind: impl Fn(&Line) -> Option<Line>) -> Vec<Condition> {
        /// Each costs a search of the page before every input.
        const MAX_CONDITIONS: usize = 10;
        const MAX_LINES: usize = 100;
        let needing = |line: &Line| {
            let Instruction::Step(step) = &line.instruction else { return Vec::new() };
            let all = step.verb.condition().into_iter().flat_map(Condition::alternatives);
            all.filter(|one| one.needs_baseline()).cloned().collect()
        };
        let lines = self.steps.after(at).take(MAX_LINES).filter(|line| !needing(line).is_empty());
        lines.filter_map(bind).flat_map(|line| needing(&line)).take(MAX_CONDITIONS).collect()
    }

    /// How a message names an included file.
    pub(crate) fn path_of(&self, included: &str) -> String {
        beside(self.name.as_deref(), included)
    }

    /// Where the paths of a line start: in the folder of the line's own file.
    pub(crate) fn folder_of(&self, line: &Line) -> Option<PathBuf> {
        let base = self.base.as_deref()?;
        let file = self.steps.included_path(line.file).map(|path| written_path(base, path));
        Some(file.as_deref().and_then(Path::parent).unwrap_or(base).into())
    }

    /// `line 7`, or `sign-in.flow:7` in an included file.
    pub(crate) fn place(&self, line: &Line) -> String {
        match self.steps.included_path(line.file) {
            Some(path) => format!("{}:{}", self.path_of(path), line.number),
            None => format!("line {}", line.number),
        }
    }

    pub(crate) fn locate(&self, line: &Line, error: Error) -> Error {
        error.reworded(|message| match &self.name {
            Some(name) if line.file == 0 => format!("{name}:{}: {message}", line.number),
            _ => format!("{}: {message}", self.place(line)),
        })
    }

    /// The files that the flow itself names, in or under its own folder and not hidden. Whoever runs it can read there
    /// which they are, so they count as typed by the operator. A path from a variable never does, nor does one in an
    /// included file.
    pub(crate) fn own_files(&self) -> Vec<PathBuf> {
        let written = self.verbs().filter(|(line, _)| line.file == 0).flat_map(|(_, verb)| match verb {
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

/// The path of an included file, as seen from where the flow's own `name` starts.
fn beside(name: Option<&str>, included: &str) -> String {
    Path::new(name.unwrap_or_default()).with_file_name(included).display().to_string()
}

/// Reads the included files from the disk. Their paths start from `base`.
fn from_folder(base: &Path) -> impl FnMut(&str) -> std::result::Result<String, String> {
    move |path| read_text(&written_path(base, path)).map_err(|error| error.message().into())
}

pub(crate) fn faulty(name: Option<&str>, faults: &[Fault]) -> Error {
    let line = |fault: &Fault| match (&fault.file, name) {
        (Some(file), _) => format!("{}:{fault}", beside(name, file)),
        (None, Some(name)) => format!("{name}:{fault}"),
        (None, None) => format!("line {fault}"),
    };
    Error::input(faults.iter().map(line).collect::<Vec<_>>().join("\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn included_files_travel_with_their_flow_and_no_other_is_read() {
        let folder = wend_os::private::temporary_folder("wend-test-").tempdir().unwrap();
        let (main, part) = (folder.path().join("main.flow"), folder.path().join("part.flow"));
        std::fs::write(&main, "include \"part.flow\"").unwrap();
        std::fs::write(&part, "back").unwrap();
        let flow = Flow::load(&main).unwrap();
        std::fs::write(&part, "reload").unwrap();
        assert_eq!(Flow::from_json(&flow.to_json()).unwrap().steps, flow.steps);
        assert_ne!(Flow::load(&main).unwrap().whole_text(), flow.whole_text());
        let sent = json!({ "text": format!("include {:?}", part.display()) });
        assert!(Flow::from_json(&sent).unwrap_err().message().contains("did not come with the flow"));
    }
}
