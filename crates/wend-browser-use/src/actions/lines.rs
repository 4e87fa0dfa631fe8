//! The action `run`: steps in the words of a flow, one a line.

use wend_core::declaration::Class;
use wend_core::flow::{FieldKind, Instruction, Line, ParsedFlow, Refs, escape};
use wend_core::report::Effect;
use wend_core::secret::{defused, placeholder};
use wend_core::step::Step;
use wend_core::target::Target;
use wend_core::text::{Quoted, clip, count};
use wend_core::verb::{Verb, edit_target};
use wend_session::StepResult;
use wend_session::error::{Error, Result};
use wend_session::output::Output;
use wend_session::pipeline::StepOptions;

use super::steps::named;
use super::{ActionCall, ActionReport};
use crate::Action;

const MAX_LINES: usize = 50;
/// The history keeps this much of a value. A longer one is shown once, up to `MAX_SHOWN`.
const MAX_KEPT: usize = 500;
const MAX_SHOWN: usize = 30_000;
/// The history repeats this much of a value that a line has set.
const MAX_SET: usize = 200;

/// The action that does what `verb` does, so that excluding it bars the line too.
fn action_for(verb: &Verb) -> Option<&'static str> {
    match verb {
        Verb::Check { .. } | Verb::Download { .. } => Some("click"),
        Verb::Select { .. } => Some("select_dropdown_option"),
        Verb::Press { .. } | Verb::Type { .. } => Some("send_keys"),
        Verb::Scroll { .. } => Some("scroll"),
        Verb::Upload { .. } => Some("upload_file"),
        Verb::Screenshot { .. } => Some("screenshot"),
        Verb::CloseTab { .. } => Some("close_tab"),
        Verb::ReadPage { .. } => Some("read"),
        _ => verb.declaration().action.as_ref().map(|action| action.name),
    }
}

fn step_of(line: &Line) -> Result<&Step> {
    match &line.instruction {
        Instruction::Step(step) if line.only_if.is_empty() => Ok(step),
        _ => Err(Error::input(format!("line {} is no plain step. Take the steps one by one", line.number))),
    }
}

/// The line as it was written, with a description in place of each ref that has one.
fn without_refs(written: &Line, done: &StepResult) -> String {
    let Instruction::Step(mut step) = written.instruction.clone() else { return written.source.clone() };
    for target in step.verb.targets_mut().into_iter().filter(|target| matches!(target, Target::Ref(_))) {
        let resolved = done.resolved.iter().find(|resolved| resolved.asked == *target);
        if let Some(mut described) = resolved.and_then(|resolved| resolved.target.clone()) {
            edit_target(&mut described, &mut |_, text| *text = escape(text));
            *target = described;
        }
    }
    Line::new(step, written.binds.clone()).to_string()
}

impl ActionCall<'_, '_, '_> {
    /// Finds every fault in the text before any line runs.
    fn parse_lines(&mut self, text: &str) -> Result<Vec<Line>> {
        let faulty = |faults: Vec<wend_core::flow::Fault>| {
            let words = faults.iter().take(3).map(|own| format!("line {}: {}. {}", own.line, own.message, own.advice));
            Error::input(words.collect::<Vec<_>>().join("\n"))
        };
        for name in self.session().secret_names() {
            self.actions.state.values.set(&name, &placeholder(&name));
        }
        let flow = ParsedFlow::parse(text, Refs::Allowed).map_err(faulty)?;
        if flow.lines.len() > MAX_LINES {
            return Err(Error::input(format!("give at most {MAX_LINES} lines")));
        }
        for line in &flow.lines {
            if let Some(name) = action_for(&step_of(line)?.verb).filter(|name| self.context.options.excludes(name)) {
                return Err(Error::input(format!("line {}: {name} has been excluded", line.number)));
            }
        }
        if let Some((name, line)) = flow.inputs().iter().find(|(name, _)| self.actions.state.values.get(name).is_none())
        {
            return Err(Error::input(format!(
                "line {}: nothing was read as {name}. Write the value itself",
                line.number
            )));
        }
        Ok(flow.lines)
    }

    /// Runs the lines in order, through any change of page, up to one that fails or raises a question.
    ///
    /// `action` is rewritten for a replay: a line that has run names its elements, and any other is a comment.
    pub(super) async fn run_lines(&mut self, action: &mut Action, text: &str) -> Result<ActionReport> {
        let mut recorded: Vec<_> = text.lines().map(|line| format!("# {line}")).collect();
        action.given["steps"] = recorded.join("\n").into();
        let lines = self.parse_lines(text).map_err(|error| error.reworded(|why| format!("no line ran: {why}")))?;
        let mut long_values = Vec::new();
        for (at, line) in lines.iter().enumerate() {
            let number = line.number;
            let rest = if at + 1 < lines.len() { ", and no later line ran" } else { "" };
            let located = |error: Error| error.reworded(|why| format!("line {number} failed{rest}: {why}"));
            let (done, long_value) = self.run_line(line).await.map_err(located)?;
            long_values.extend(long_value);
            if let Some(own) = recorded.get_mut(number - 1) {
                *own = without_refs(line, &done);
            }
            action.given["steps"] = recorded.join("\n").into();
            // An answer counts only once the model has read the question.
            if !rest.is_empty() && self.session().page().await?.dialog().is_some() {
                self.progress.push(format!("A dialog is open, so no line after {number} ran"));
                return Ok(report(at + 1, &long_values));
            }
        }
        Ok(report(lines.len(), &long_values))
    }

    /// What a line has clicked or set, since its refs and variables say nothing to a later reader.
    fn deed(&self, verb: &Verb, done: &StepResult) -> Option<String> {
        let (runner, label) = (&self.actions.runner, named(done.found.first()?));
        let quoted = |value: &String| Quoted(&clip(&runner.session.redact(value), MAX_SET)).to_string();
        Some(match verb {
            Verb::Click { .. } => format!("Clicked {label}"),
            Verb::Fill { .. } if runner.last_field == Some(FieldKind::Password) => format!("Set {label}"),
            Verb::Fill { value, .. } => format!("Set {label} to {}", quoted(value)),
            Verb::Select { values, .. } => {
                format!("Set {label} to {}", values.iter().map(quoted).collect::<Vec<_>>().join(", "))
            }
            Verb::Check { checked: true, .. } => format!("Checked {label}"),
            Verb::Check { .. } => format!("Unchecked {label}"),
            _ => return None,
        })
    }

    /// Adds what came of the line to the progress. Returns its result, and a value that is too long for that.
    async fn run_line(&mut self, written: &Line) -> Result<(StepResult, Option<String>)> {
        let line = written.bind(&self.actions.state.values).map_err(|error| Error::failed(error.to_string()))?;
        let options = StepOptions { binds: line.binds.as_deref(), ..self.session().step_options() };
        let step = step_of(&line)?;
        let done = self.step(step, options).await?;
        let (mut told, mut long_value) = (Vec::from_iter(self.deed(&step.verb, &done)), None);
        if let Some(name) = &line.binds {
            let value = self.session().redact(&done.output.to_text());
            self.actions.state.values.set(name, &defused(&done.output.to_text()));
            told.push(match &done.output {
                Output::Table(table) if value.len() > MAX_KEPT => {
                    format!("{name} has {}", count(table.rows.len(), "row"))
                }
                _ => format!("{name} = {}", Quoted(&clip(&value, MAX_KEPT))),
            });
            long_value = (value.len() > MAX_KEPT).then(|| format!("{name}:\n{}", clip(&value, MAX_SHOWN)));
        }
        told.extend((done.report.effect == Effect::Nothing).then(|| "No effect".to_owned()));
        let dialogs = self.actions.answer_dialogs(self.context.dialogs).await?;
        told.extend(dialogs.lines);
        let update = match step.verb.class() {
            // The value has been read back, and the next page shows what else has come of it.
            Class::SetField => {
                let notices = self.session().take_update(&[]).notices.into_iter();
                told.extend(notices.filter(|line| !line.is_unanswered).map(|line| line.text));
                told.join("\n")
            }
            _ => self.update(told),
        };
        self.progress.extend((!update.is_empty()).then(|| format!("Line {}: {update}", line.number)));
        dialogs.failed_write.map_or(Ok((done, long_value)), Err)
    }
}

fn report(lines_done: usize, long_values: &[String]) -> ActionReport {
    let summary = format!("Ran {}", count(lines_done, "line"));
    if long_values.is_empty() {
        ActionReport::text(summary)
    } else {
        ActionReport::shown_once(long_values.join("\n"), summary)
    }
}
