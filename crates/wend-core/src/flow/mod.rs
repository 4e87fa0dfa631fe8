//! Flows: written steps, one a line.

mod filters;
mod lexer;
mod parser;
mod passwords;
mod print;
mod variables;

use std::fmt::{self, Display};

pub use filters::VariableUse;
pub use parser::parse_target;
pub use passwords::{FieldKind, FieldKinds, KnownFields, names_password};
pub use variables::{
    TODAY, Unfilled, Variables, braces, columns_named, escape, is_name, is_variable_name, placeholders, variable_key,
    without_signs,
};

use crate::step::Step;
use crate::target::{Description, Target, Whole};
use crate::text::{Quoted, clip, nearest};
use crate::verb::{Condition, Slot, Verb, edit_target};

pub const MAX_BYTES: usize = 4 << 20;
pub const MAX_STEPS: usize = 20_000;
const MAX_ERRORS: usize = 20;
const SPLIT_ADVICE: &str = "Split it into several flows";
const BLANK_ADVICE: &str = "Give it a value, or look for a text that is always there";

/// Refs belong to one session, so only a flow that an agent hands to that session may hold them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Refs {
    Allowed,
    Refused,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ParsedFlow {
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    /// The line's number, from 1.
    pub number: usize,
    /// The line as it was written.
    pub source: String,
    /// The step runs only if the page shows all of these.
    pub only_if: Vec<String>,
    pub instruction: Instruction,
    /// The name that the step's result gets.
    pub binds: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly every line is a step")]
pub enum Instruction {
    Step(Step),
    /// A goal for the model.
    Do(String),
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
        Self { line, column, text, message, advice }
    }
}

impl ParsedFlow {
    /// Reads the whole text, and reports its first faults together.
    pub fn parse(text: &str, refs: Refs) -> Result<Self, Vec<Fault>> {
        let whole = |message: String, advice: &str| vec![Fault::new(1, "", 0, message, advice.into())];
        if text.len() > MAX_BYTES {
            return Err(whole(format!("the flow is larger than {} MB", MAX_BYTES >> 20), SPLIT_ADVICE));
        }
        let (mut lines, mut faults) = (Vec::new(), Vec::new());
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        for (source, number) in text.split(['\n', '\r']).zip(1..) {
            match parser::parse_line(source, number, refs) {
                Ok(line) => lines.extend(line),
                Err(fault) => faults.push(fault),
            }
            if lines.len() > MAX_STEPS {
                return Err(whole(format!("the flow has more than {MAX_STEPS} steps"), SPLIT_ADVICE));
            }
            if faults.len() == MAX_ERRORS {
                break;
            }
        }
        match (faults.is_empty(), lines.is_empty()) {
            (false, _) => Err(faults),
            (true, true) => Err(whole("the flow has no steps".into(), "Begin with: open URL")),
            (true, false) => Ok(Self { lines }),
        }
    }

    /// The variables that the flow uses without having read them first, each with the line of its first use.
    pub fn inputs(&self) -> Vec<(String, &Line)> {
        let mut known = Variables::default();
        let mut inputs = Vec::new();
        for line in &self.lines {
            line.clone().edit_texts(&mut |_, text| {
                for (_, name) in placeholders(text) {
                    if known.get(name).is_none() {
                        known.set(name, "");
                        inputs.push((name.to_owned(), line));
                    }
                }
            });
            if let Some(name) = &line.binds {
                known.set(name, "");
            }
        }
        inputs
    }

    /// Checks that `given` holds every input, and that none leaves a step with nothing to look for. This is known
    /// before the first step, and so before anything is sent.
    pub fn check_inputs(&self, given: &Variables) -> Result<(), Vec<Fault>> {
        let missing = self.inputs().into_iter().filter(|(name, _)| given.get(name).is_none());
        let missing = missing.map(|(name, line)| {
            let is_plain = is_name(&name) && !name.contains(' ');
            let set = if is_plain { format!("{name}=VALUE") } else { Quoted(&format!("{name}=VALUE")).to_string() };
            let advice = match nearest(&name, given.names()) {
                Some(other) => format!("Did you mean {}? Otherwise pass --set {set}", braces(other)),
                None if is_name(&name) => format!("Pass --set {set}"),
                None if is_variable_name(&name) => format!("Pass --set {set}, or write \\{{{{ for literal braces"),
                None => "Name a variable, or write \\{{ for literal braces".into(),
            };
            line.fault_at(&name, "has no value", advice)
        });
        let mut known = given.clone();
        let blank = self.lines.iter().filter_map(|line| {
            let name = line.blank_variable(&known);
            if let Some(read) = &line.binds {
                known.set(read, "not read yet");
            }
            Some(line.fault_at(&name?, "is empty, which leaves nothing to look for", BLANK_ADVICE.into()))
        });
        let faults: Vec<_> = missing.chain(blank).take(MAX_ERRORS).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults) }
    }

    pub fn needs_model(&self) -> bool {
        self.lines.iter().any(|line| matches!(line.instruction, Instruction::Do(_)))
    }
}

impl Line {
    pub fn new(step: Step, binds: Option<String>) -> Self {
        Self { number: 0, source: String::new(), only_if: Vec::new(), instruction: Instruction::Step(step), binds }
    }

    pub fn edit_texts(&mut self, edit: &mut impl FnMut(Slot, &mut String)) {
        self.only_if.iter_mut().for_each(|text| edit(Slot::Text, text));
        match &mut self.instruction {
            Instruction::Step(step) => step.verb.edit_texts(edit),
            Instruction::Do(goal) => edit(Slot::Text, goal),
        }
    }

    /// The line with its variables filled in.
    pub fn bind(&self, variables: &Variables) -> Result<Self, BindError> {
        if let Some(name) = self.blank_variable(variables) {
            return Err(BindError::Blank(name));
        }
        let mut line = self.clone();
        if let Instruction::Step(step) = &mut line.instruction {
            step.verb.targets_mut().into_iter().for_each(mark_variables);
        }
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
        let (mut sought, mut wildcard) = (self.only_if.clone(), None);
        if let Instruction::Step(step) = &self.instruction {
            let mut verb = step.verb.clone();
            let mut seek = |slot, text: &mut String| sought.extend((slot != Slot::Compared).then(|| text.clone()));
            if verb.condition().is_some() || matches!(verb, Verb::SwitchTab { .. } | Verb::Collect { .. }) {
                wildcard = matches!(verb.condition(), Some(Condition::Url(_))).then_some('*');
                verb.edit_texts(&mut seek);
            } else {
                for target in verb.targets_mut() {
                    edit_target(target, &mut seek);
                }
            }
        }
        sought.iter().find_map(|template| {
            let (_, name) = placeholders(template).next()?;
            let text = variables.substitute(template, Slot::Text).ok()?;
            let is_blank = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}') || Some(c) == wildcard;
            text.chars().all(is_blank).then(|| name.to_owned())
        })
    }

    /// A fault at the placeholder for `name`.
    fn fault_at(&self, name: &str, problem: &str, advice: String) -> Fault {
        let at = placeholders(&self.source).find(|(_, other)| *other == name).map_or(0, |(span, _)| span.start);
        let shown = clip(&name.replace(char::is_control, " "), 100);
        Fault::new(self.number, &self.source, at, format!("{} {problem}", braces(&shown)), advice)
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
        self.only_if.iter().try_for_each(|text| write!(f, "if {}: ", Quoted(text)))?;
        let step = match &self.instruction {
            Instruction::Do(goal) => return write!(f, "do {}", Quoted(goal)),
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
