//! Flows: written steps, one a line, in blocks.

mod control;
mod filters;
mod inputs;
mod lexer;
mod nesting;
mod order;
mod parser;
mod passwords;
mod print;
mod variables;

use std::fmt::{self, Display};

pub use control::{Claim, Control, Source, Test};
pub use inputs::{Origin, Use};
pub use nesting::Loader;
pub use parser::parse_target;
pub use passwords::{FieldKind, FieldKinds, KnownFields, names_password};
pub use variables::{
    TODAY, Unfilled, Variables, braces, columns_named, escape, is_name, is_variable_name, placeholders, variable_key,
    without_signs,
};

use crate::step::Step;
use crate::target::{Description, Target, Whole};
use crate::text::{Quoted, clip};
use crate::verb::{Condition, Slot, Verb, edit_target};

pub const MAX_BYTES: usize = 4 << 20;
pub const MAX_STEPS: usize = 20_000;
/// How many turns all the loops of a run may take.
pub const MAX_TURNS: usize = 100_000;
pub const MAX_TURNS_UNTIL: usize = 1_000;
const MAX_ERRORS: usize = 20;
const BLANK_ADVICE: &str = "Give it a value, or look for a text that is always there";

/// Refs belong to one session, so only a flow that an agent hands to that session may hold them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refs {
    Allowed,
    Refused,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ParsedFlow {
    /// Each line is followed by those of its block, and an `include` by those of its file.
    pub lines: Vec<Line>,
    /// The flow's own file, and then one for each `include`.
    pub files: Vec<SourceFile>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceFile {
    /// From the folder of the flow's own file.
    pub path: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    /// The line's number, from 1.
    pub number: usize,
    /// The line as it was written.
    pub source: String,
    /// The position of its file in [`ParsedFlow::files`].
    pub file: usize,
    /// How many blocks and includes it is in.
    pub depth: usize,
    /// How many of the lines after it are in its block.
    pub span: usize,
    /// The line runs only if no branch of the `if` before it has.
    pub is_else: bool,
    /// The line runs only if all of these hold.
    pub only_if: Vec<Test>,
    pub instruction: Instruction,
    /// The name that the step's result gets.
    pub binds: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Instruction {
    Step(Step),
    /// A goal for the model.
    Do(String),
    Control(Control),
}

/// Why a line's variables cannot be filled in. Each case holds a variable's name.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BindError {
    #[error("{} has no value, since the step that reads it was skipped", braces(.0))]
    NoValue(String),
    #[error("{} is empty, which leaves nothing to look for. {BLANK_ADVICE}", braces(.0))]
    Blank(String),
    #[error(transparent)]
    Unfit(Unfilled),
}

/// A fault at one place in a flow.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}\n  {text}\n  {:>column$}\n  {advice}", "^")]
pub struct Fault {
    /// The included file that has the fault, by its path from the flow's folder.
    pub file: Option<String>,
    pub line: usize,
    /// The column from 1, in characters.
    pub column: usize,
    pub text: String,
    pub message: String,
    /// The nearest valid form.
    pub advice: String,
}

impl Fault {
    /// `at` is a byte offset into `source`.
    fn new(line: usize, source: &str, at: usize, message: String, advice: String) -> Self {
        let text = clip(&passwords::without_password(source).replace(char::is_control, " "), 300);
        let column = (source[..at].chars().count() + 1).min(usize::from(u16::MAX));
        Self { file: None, line, column, text, message, advice }
    }
}

impl ParsedFlow {
    /// The path of a file, unless it is the flow's own.
    pub fn included_path(&self, file: usize) -> Option<&str> {
        (file > 0).then(|| &*self.files[file].path)
    }

    /// The names of what these lines read. What the block of a `collect each` reads are its columns.
    pub fn results(&self, lines: std::ops::Range<usize>) -> Vec<String> {
        let (mut names, mut at) = (Vec::new(), lines.start);
        while let Some(line) = self.lines[..lines.end].get(at) {
            names.extend(line.binds.clone().filter(|name| !names.contains(name)));
            at += 1 + if line.binds.is_some() { line.span } else { 0 };
        }
        names
    }

    pub fn needs_model(&self) -> bool {
        self.lines.iter().any(|line| matches!(line.instruction, Instruction::Do(_)))
    }
}

impl Line {
    pub fn new(step: Step, binds: Option<String>) -> Self {
        Self { binds, ..Self::of(Instruction::Step(step)) }
    }

    fn of(instruction: Instruction) -> Self {
        let (source, only_if) = (String::new(), Vec::new());
        Self { number: 0, source, file: 0, depth: 0, span: 0, is_else: false, only_if, instruction, binds: None }
    }

    pub fn verb(&self) -> Option<&Verb> {
        if let Instruction::Step(step) = &self.instruction { Some(&step.verb) } else { None }
    }

    pub fn control(&self) -> Option<&Control> {
        if let Instruction::Control(control) = &self.instruction { Some(control) } else { None }
    }

    /// Whether the line has an `if` or an `else` of its own.
    pub fn is_conditional(&self) -> bool {
        self.is_else || !self.only_if.is_empty()
    }

    /// Its `else` and its `if`s, without the last colon.
    pub fn conditions(&self) -> String {
        let tests = self.only_if.iter().map(|test| format!("if {test}")).collect::<Vec<_>>().join(": ");
        if self.is_else { format!("else {tests}").trim_end().into() } else { tests }
    }

    fn targets_mut(&mut self) -> Vec<&mut Target> {
        let own = match &mut self.instruction {
            Instruction::Step(step) => step.verb.targets_mut(),
            Instruction::Do(_) => Vec::new(),
            Instruction::Control(control) => control.targets_mut(),
        };
        self.only_if.iter_mut().filter_map(Test::target_mut).chain(own).collect()
    }

    /// Whether a target of the line is looked for in the record of this name.
    pub fn looks_in(&self, record: &str) -> bool {
        self.clone().targets_mut().iter().any(|target| target.record() == Some(record))
    }

    /// Whether a target or a condition of the line looks on the page for a text of the record of this name.
    pub fn looks_for(&self, record: &str) -> bool {
        let (mut line, mut sought) = (self.clone(), Vec::<String>::new());
        let mut seek = |slot: Slot, text: &mut String| sought.extend((slot != Slot::Compared).then(|| text.clone()));
        line.only_if.iter_mut().for_each(|test| test.edit_texts(&mut seek));
        line.targets_mut().into_iter().for_each(|target| edit_target(target, &mut seek));
        let is_own = |name: &str| variable_key(name.split('.').next().unwrap_or(name)) == variable_key(record);
        sought.iter().any(|template| placeholders(template).any(|(_, name)| is_own(name)))
    }

    /// Has each target that names no record look in this one.
    pub fn confine(&mut self, record: &str) {
        for target in self.targets_mut() {
            target.confine(record);
        }
    }

    pub fn edit_texts(&mut self, edit: &mut impl FnMut(Slot, &mut String)) {
        self.only_if.iter_mut().for_each(|test| test.edit_texts(edit));
        match &mut self.instruction {
            Instruction::Step(step) => step.verb.edit_texts(edit),
            Instruction::Do(goal) => edit(Slot::Text, goal),
            Instruction::Control(control) => control.edit_texts(edit),
        }
    }

    /// The line with its variables filled in.
    pub fn bind(&self, variables: &Variables) -> Result<Self, BindError> {
        if let Some(name) = self.blank_variable(variables) {
            return Err(BindError::Blank(name));
        }
        let mut line = self.clone();
        line.targets_mut().into_iter().for_each(mark_variables);
        let mut missing = None;
        line.edit_texts(&mut |slot, text| match variables.substitute(text, slot) {
            Ok(filled) => *text = filled,
            Err(Unfilled::NoValue(name)) => missing = Some(BindError::NoValue(name)),
            Err(unfit) => missing = Some(BindError::Unfit(unfit)),
        });
        missing.map_or(Ok(line), Err)
    }

    /// A variable that leaves empty a text which the line looks for. An empty text would match anything.
    fn blank_variable(&self, variables: &Variables) -> Option<String> {
        let (mut line, mut sought) = (self.clone(), Vec::new());
        let mut seek = |slot, text: &mut String| sought.extend((slot != Slot::Compared).then(|| text.clone()));
        let wildcard = matches!(self.verb().and_then(Verb::condition), Some(Condition::Url(_))).then_some('*');
        line.only_if.iter_mut().for_each(|test| test.edit_texts(&mut seek));
        match &mut line.instruction {
            Instruction::Step(Step { verb, .. })
                if verb.condition().is_some() || matches!(verb, Verb::SwitchTab { .. } | Verb::Collect { .. }) =>
            {
                verb.edit_texts(&mut seek);
            }
            Instruction::Control(control) if control.query().is_some() => control.edit_texts(&mut seek),
            _ => line.targets_mut().into_iter().for_each(|target| edit_target(target, &mut seek)),
        }
        sought.iter().find_map(|template| {
            let (_, name) = placeholders(template).next()?;
            let text = variables.substitute(template, Slot::Text).ok()?;
            let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}') || Some(c) == wildcard;
            text.chars().all(is_blank).then(|| name.to_owned())
        })
    }
}

impl Test {
    /// The test with its variables filled in. One that was never read is empty.
    pub fn bind(&self, variables: &Variables) -> Result<Self, BindError> {
        let line = Line { only_if: vec![self.clone()], ..Line::of(Instruction::Control(Control::Branch)) };
        match (line.bind(variables), &self.claim) {
            (Err(BindError::NoValue(_)), Claim::Empty(_)) => Ok(Self { claim: Claim::Empty(String::new()), ..*self }),
            (bound, _) => Ok(bound?.only_if.remove(0)),
        }
    }
}

fn mark_variables(target: &mut Target) {
    let has_variable = |text: &str| placeholders(text).next().is_some();
    if let Target::Described(Description { name, near, whole, .. }) = target {
        *whole = Whole { name: has_variable(name), near: near.as_deref().is_some_and(has_variable) };
    }
}

impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_conditional() {
            write!(f, "{}:{}", self.conditions(), if self.control() == Some(&Control::Branch) { "" } else { " " })?;
        }
        let step = match &self.instruction {
            Instruction::Do(goal) => return write!(f, "do {}", Quoted(goal)),
            Instruction::Control(control) => {
                return f.write_str(&control.print(self.binds.as_deref().unwrap_or_default()));
            }
            Instruction::Step(step) => step,
        };
        if step.write {
            f.write_str("write: ")?;
        }
        f.write_str(&print::line(&step.verb, self.binds.as_deref()))
    }
}

#[cfg(test)]
mod tests;
