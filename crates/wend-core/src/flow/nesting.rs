//! From text to a flow's lines: which block each is in, and the files that it includes.
//!
//! Indentation counts only under a line that ends in a colon. Anywhere else it means nothing.

use super::control::{Control, Source};
use super::parser::{Context, parse_line};
use super::{Fault, Line, MAX_BYTES, MAX_ERRORS, MAX_STEPS, ParsedFlow, Refs, SourceFile};

/// How deep blocks and includes, together, may lie within each other.
pub const MAX_DEPTH: usize = 16;
pub const MAX_INCLUDES: usize = 200;
const SPLIT_ADVICE: &str = "Split it into several flows";

/// Gives the text of an included file by its path from the flow's folder, or says why it cannot.
pub type Loader<'a> = &'a mut dyn FnMut(&str) -> Result<String, String>;

/// A block that later lines may still belong to.
struct Open {
    /// The position of its first line. `None` if that line is faulty.
    at: Option<usize>,
    indent: String,
    /// The indentation of the lines in it.
    inner: Option<String>,
    context: Context,
}

struct Reader<'a> {
    flow: ParsedFlow,
    faults: Vec<Fault>,
    refs: Refs,
    load: Loader<'a>,
    /// The files that are being read, the outermost first.
    chain: Vec<usize>,
    bytes: usize,
}

/// A tab stays a tab, and any other blank is a space.
fn indent_of(source: &str) -> String {
    let shown = source.chars().filter(|c| !matches!(c, '\u{200b}' | '\u{feff}'));
    shown.take_while(|c| c.is_whitespace()).map(|c| if c == '\t' { c } else { ' ' }).collect()
}

fn seems_to_begin_block(source: &str) -> bool {
    let words = source.trim().to_lowercase();
    words.ends_with(':') || ["for ", "repeat ", "visit ", "collect each "].iter().any(|start| words.starts_with(start))
}

/// The path of a file that the file at `from` includes, in one spelling.
fn joined(from: &str, path: &str) -> String {
    let path = path.replace('\\', "/");
    let is_absolute = path.starts_with('/') || path.get(1..3) == Some(":/");
    let folder = from.rfind('/').filter(|_| !is_absolute).map_or("", |end| &from[..=end]);
    let (whole, mut parts) = (format!("{folder}{path}"), Vec::new());
    for part in whole.split('/').filter(|part| *part != ".") {
        if part == ".." && parts.last().is_some_and(|last| !matches!(*last, ".." | "")) {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}

/// What the lines under `line` may say.
fn context_under(line: &Line, mut context: Context) -> Context {
    match line.control() {
        Some(Control::ForEach { name, source: Source::Page(_) }) => context.records.push(name.clone()),
        Some(Control::ForEach { name, .. }) => context.others.push(name.clone()),
        Some(Control::CollectEach(_)) => {
            context.records.extend(line.binds.clone());
            context.has_bare_roles = true;
        }
        _ => {}
    }
    context
}

impl ParsedFlow {
    /// Reads a text that includes no file, and reports its first faults together.
    pub fn parse(text: &str, refs: Refs) -> Result<Self, Vec<Fault>> {
        Self::parse_file("", text, refs, &mut |_| Err("only a flow in a file can include another".into()))
    }

    /// Reads the text of the file `name`, with the files that it includes.
    pub fn parse_file(name: &str, text: &str, refs: Refs, load: Loader<'_>) -> Result<Self, Vec<Fault>> {
        let flow = Self { lines: Vec::new(), files: Vec::new() };
        let mut reader = Reader { flow, faults: Vec::new(), refs, load, chain: Vec::new(), bytes: 0 };
        let whole = |message: String, advice: &str| vec![Fault::new(1, "", 0, message, advice.into())];
        reader.read_file(name.into(), text, 0).map_err(|message| whole(message, SPLIT_ADVICE))?;
        let Reader { flow, mut faults, .. } = reader;
        if faults.is_empty() {
            faults = flow.check_names();
        }
        faults.truncate(MAX_ERRORS);
        match (faults.is_empty(), flow.lines.is_empty()) {
            (false, _) => Err(faults),
            (true, true) => Err(whole("the flow has no steps".into(), "Begin with: open URL")),
            (true, false) => Ok(flow),
        }
    }
}

impl Reader<'_> {
    /// The error names a limit that the flow as a whole exceeds.
    fn read_file(&mut self, path: String, text: &str, depth: usize) -> Result<(), String> {
        self.bytes += text.len();
        if self.bytes > MAX_BYTES {
            return Err(format!("the flow is larger than {} MB", MAX_BYTES >> 20));
        }
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        self.chain.push(self.flow.files.len());
        self.flow.files.push(SourceFile { path, text: text.clone() });
        let (mut open, faults_before) = (Vec::new(), self.faults.len());
        for (source, number) in text.split('\n').zip(1..) {
            // A faulty line is left out, so the next may lack its `if` through no fault of its own.
            self.read_line(source, number, &mut open, depth, self.faults.len() > faults_before)?;
            if self.flow.lines.len() > MAX_STEPS {
                return Err(format!("the flow has more than {MAX_STEPS} steps"));
            }
            if self.faults.len() >= MAX_ERRORS {
                break;
            }
        }
        while let Some(block) = open.pop() {
            self.close(&block);
        }
        self.chain.pop();
        Ok(())
    }

    fn file(&self) -> usize {
        self.chain.last().copied().unwrap_or_default()
    }

    fn add_fault(&mut self, fault: Fault) {
        self.faults.push(Fault { file: self.flow.included_path(self.file()).map(Into::into), ..fault });
    }

    /// Adds a fault at the first word of a line.
    fn reject(&mut self, number: usize, source: &str, message: &str, advice: &str) {
        let at = source.len() - source.trim_start().len();
        self.add_fault(Fault::new(number, source, at, message.into(), advice.into()));
    }

    fn read_line(
        &mut self,
        source: &str,
        number: usize,
        open: &mut Vec<Open>,
        file_depth: usize,
        follows_fault: bool,
    ) -> Result<(), String> {
        if super::lexer::Lexer::new(source).at_end() {
            return Ok(());
        }
        let indent = indent_of(source);
        if let Some((message, advice)) = self.find_block(&indent, open) {
            self.reject(number, source, message, advice);
        }
        let context = open.last().map(|block| block.context.clone()).unwrap_or_default();
        let line = match parse_line(source, number, self.refs, context.clone()).and_then(Line::check_filters) {
            Ok(line) => Line { file: self.file(), depth: file_depth + open.len(), ..line },
            Err(fault) => {
                self.add_fault(fault);
                if seems_to_begin_block(source) && open.len() < MAX_DEPTH {
                    open.push(Open { at: None, indent, inner: None, context: Context::after_fault(source, context) });
                }
                return Ok(());
            }
        };
        let before = self.flow.lines.iter().rfind(|other| other.depth <= line.depth);
        let follows_if = before.is_some_and(|other| other.depth == line.depth && !other.only_if.is_empty());
        if line.is_else && !follows_if && !follows_fault {
            let advice = "Put it right after its if, and indent the two alike";
            self.reject(number, source, "this else follows no if", advice);
        }
        let (at, control) = (self.flow.lines.len(), line.control().cloned());
        let (depth, context) = (line.depth + 1, context_under(&line, context));
        self.flow.lines.push(line);
        match control {
            Some(control) if !control.takes_block() && !matches!(control, Control::Include { .. }) => {}
            Some(_) if depth > MAX_DEPTH => {
                let message = format!("blocks and includes lie more than {MAX_DEPTH} deep here");
                self.reject(number, source, &message, SPLIT_ADVICE);
                open.push(Open { at: None, indent, inner: None, context });
            }
            Some(Control::Include { path, .. }) => self.include(at, &path)?,
            Some(_) => open.push(Open { at: Some(at), indent, inner: None, context }),
            None => {}
        }
        Ok(())
    }

    /// Closes the blocks that a line with this indentation is not in. Returns what is wrong with it, and the remedy.
    fn find_block(&mut self, indent: &str, open: &mut Vec<Open>) -> Option<(&'static str, &'static str)> {
        while let Some(block) = open.pop_if(|block| block.indent.starts_with(indent)) {
            self.close(&block);
        }
        let block = open.last_mut()?;
        let inner = block.inner.get_or_insert_with(|| indent.into());
        let is_mixed =
            !indent.starts_with(&block.indent) || !(indent.starts_with(&**inner) || inner.starts_with(indent));
        if is_mixed {
            Some(("tabs and spaces are mixed in this block", "Indent all its lines with the one or the other"))
        } else if inner != indent {
            let advice = "Line it up with a line above it. Only a line that ends in a colon begins a new block";
            Some(("this line is not indented like the others of its block", advice))
        } else {
            None
        }
    }

    fn close(&mut self, block: &Open) {
        let Some(at) = block.at else { return };
        self.flow.lines[at].span = self.flow.lines.len() - at - 1;
        let Line { number, source, binds, .. } = self.flow.lines[at].clone();
        if block.inner.is_none() {
            self.reject(number, &source, "no step is indented under this line", "Indent its steps by two spaces");
        } else if binds.is_some() && self.faults.is_empty() && self.flow.results(self.flow.block(at)).is_empty() {
            let advice = "Add a column, as in: read heading as name. Or else use for each";
            self.reject(number, &source, "no line under this one reads a value", advice);
        }
    }

    fn include(&mut self, at: usize, written: &str) -> Result<(), String> {
        let Line { number, source, depth, .. } = self.flow.lines[at].clone();
        let path = joined(&self.flow.files[self.file()].path, written);
        let paths: Vec<_> = self.chain.iter().map(|&file| self.flow.files[file].path.as_str()).collect();
        if let Some(first) = paths.iter().position(|own| *own == path) {
            let message = format!("the includes form a cycle: {}, {path}", paths[first..].join(", "));
            self.reject(number, &source, &message, "Remove one of them. To do steps again, use repeat");
            return Ok(());
        }
        if self.flow.files.len() > MAX_INCLUDES {
            return Err(format!("the flow has more than {MAX_INCLUDES} includes"));
        }
        match (self.load)(&path) {
            Ok(text) => self.read_file(path, &text, depth + 1)?,
            Err(why) => {
                self.reject(number, &source, &why, "A path starts from the folder of the file that has this line")
            }
        }
        self.flow.lines[at].span = self.flow.lines.len() - at - 1;
        Ok(())
    }
}

impl Context {
    /// Lets the lines under a faulty loop use the name that it seems to give, so that one slip is one fault.
    fn after_fault(header: &str, mut outer: Self) -> Self {
        outer.records.extend(header.split_whitespace().nth(2).map(Into::into));
        Self { has_bare_roles: true, ..outer }
    }
}

#[cfg(test)]
mod tests;
