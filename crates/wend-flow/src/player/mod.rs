//! Running a flow's lines, block by block.

mod binding;
mod branch;
mod loops;
mod records;
mod resume;
mod step;
mod turns;

use std::ops::{ControlFlow, Range};
use std::time::Duration;

use futures_util::future::BoxFuture;
use wend_core::cell::Mark;
use wend_core::flow::{Control, Instruction, Line, Variables};
use wend_core::report::{Failure, InputNumber};
use wend_core::secret::defused;
use wend_core::target::Ref;
use wend_session::StepRunner;
use wend_session::error::{Error, Result};
use wend_session::output::Output;
use wend_session::pipeline::{ActiveRecord, StepOptions};

use crate::assistant::Assistant;
use crate::flow::Flow;
use crate::outcome::ModelWork;
use crate::revise::Revision;
use crate::run::FlowOptions;
use crate::turn::is_outermost_loop;

const TIMEOUT: Duration = Duration::from_secs(10);

/// How a block has ended. A `skip` breaks with its reason.
type Played = Result<ControlFlow<String>>;
const GO_ON: Played = Ok(ControlFlow::Continue(()));

pub struct Player<'a, 's> {
    pub flow: &'a Flow,
    pub runner: &'a mut StepRunner<'s>,
    pub assistant: Option<&'a mut dyn Assistant>,
    pub options: &'a FlowOptions,
    /// The fingerprints of all targets are wanted, and not only those of repaired ones.
    pub will_save: bool,
    pub state: &'a mut PlayState,
}

/// What the lines have brought so far. The state outlasts a player that is stopped.
#[derive(Default)]
pub struct PlayState {
    pub variables: Variables,
    pub values: Vec<(String, Output)>,
    /// The reason of the `skip` that ended the flow.
    pub skipped: Option<String>,
    /// The fields that took their values as given.
    pub set: Vec<Ref>,
    pub revision: Revision,
    pub work: ModelWork,
    /// The records of the page that the loops are at, the outermost first.
    records: Vec<ActiveRecord>,
    /// The record that targets are looked for in, unless they name another.
    confined_to: Option<String>,
    turns: turns::Turns,
    /// The latest input after which a line has expected something.
    expected_after: InputNumber,
    /// The latest input at the end of the latest outermost loop.
    after_loop: InputNumber,
}

impl Player<'_, '_> {
    /// Runs the lines in order, up to the first that fails, and then waits for what they have begun.
    pub async fn play(&mut self) -> Result<()> {
        self.begin_journal();
        let first = Box::pin(self.resume()).await?;
        self.state.skipped = self.play_lines(first..self.flow.steps.lines.len()).await?.break_value();
        self.finish().await
    }

    fn play_block(&mut self, at: usize) -> BoxFuture<'_, Played> {
        Box::pin(self.play_lines(self.flow.steps.block(at)))
    }

    async fn play_lines(&mut self, lines: Range<usize>) -> Played {
        let (flow, mut at) = (self.flow, lines.start);
        // Some branch of the latest `if` has been taken.
        let mut has_branched = false;
        while at < lines.end {
            let written = &flow.steps.lines[at];
            has_branched &= written.is_else;
            if self.takes(written, has_branched).await.map_err(|error| flow.locate(written, error))? {
                has_branched = true;
                if is_outermost_loop(written) {
                    Box::pin(self.reach_loop(at)).await.map_err(|error| flow.locate(written, error))?;
                }
                if let ControlFlow::Break(why) = self.play_line(at).await? {
                    return Ok(ControlFlow::Break(why));
                }
                if is_outermost_loop(written) {
                    self.state.after_loop = self.latest_input();
                }
            }
            at = flow.steps.block(at).end;
        }
        GO_ON
    }

    /// An error names the line that it comes from, which may be one in this line's block.
    async fn play_line(&mut self, at: usize) -> Played {
        let written = &self.flow.steps.lines[at];
        let mark = self.decimal_mark(at).await.map_err(|error| self.flow.locate(written, error))?;
        self.state.variables.set_mark(mark);
        let line = self.bind(written).map_err(|error| self.flow.locate(written, error))?;
        let Instruction::Control(control) = &line.instruction else {
            let output = Box::pin(self.play_step(at, &line)).await.map_err(|error| self.flow.locate(written, error))?;
            self.state.variables.set_mark(Mark::Point);
            self.keep(written, output);
            return GO_ON;
        };
        match control {
            Control::Branch => self.play_block(at).await,
            Control::Include { with, .. } => self.include(at, with).await,
            Control::Repeat(count) => self.repeat(at, count).await,
            Control::RepeatUntil(_) => self.repeat_until(at).await,
            Control::ForEach { name, source } => Box::pin(self.for_each(at, name, source)).await,
            Control::CollectEach(query) => Box::pin(self.collect_each(at, query)).await,
            Control::CollectList(paging) => Box::pin(self.collect_list(at, paging)).await,
            Control::Visit(target) => Box::pin(self.visit(at, target)).await,
            Control::Skip(why) => {
                self.runner.evidence.abandon_draft();
                self.runner.remark(format!("skipped at {}: {why}", self.flow.place(written)));
                Ok(ControlFlow::Break(why.clone()))
            }
            Control::Fail(why) => Err(self.flow.locate(written, Error::new(Failure::Stated, why))),
        }
    }

    /// The line as it is to run here: with its variables filled in, and without the conditions that have let it run.
    fn bind(&self, written: &Line) -> Result<Line> {
        let mut line = Line { only_if: Vec::new(), ..written.clone() };
        // The condition of a `repeat until` is filled in anew for each turn.
        if matches!(line.control(), Some(Control::RepeatUntil(_))) {
            return Ok(line);
        }
        if let Some(record) = &self.state.confined_to {
            line.confine(record);
        }
        let bound = line.bind(&self.state.variables).map_err(|error| Error::failed(error.to_string()))?;
        Ok(self.settle_expected_value(written, bound))
    }

    /// Keeps a line's result under the name that the line gives it.
    fn keep(&mut self, written: &Line, output: Option<Output>) {
        if let (Some(name), Some(output)) = (&written.binds, output) {
            self.state.variables.set(name, &defused(&output.to_text()));
            self.state.values.retain(|(other, _)| other != name);
            self.state.values.push((name.clone(), output));
        }
    }

    /// The values that an `include` gives hold only in its file.
    async fn include(&mut self, at: usize, with: &[(String, String)]) -> Played {
        let before = self.state.variables.clone();
        let Some(Control::Include { with: written, .. }) = self.flow.steps.lines[at].control() else { return GO_ON };
        for ((name, value), (_, template)) in with.iter().zip(written) {
            self.state.variables.set_cell(name, before.evaluate(template).unwrap_or_else(|| value.as_str().into()));
        }
        let played = self.play_block(at).await;
        self.state.variables.restore(&before, with.iter().map(|(name, _)| name.as_str()));
        played
    }

    /// The options that every step of the line at `at` has.
    fn step_options<'o>(&self, at: usize, records: &'o [ActiveRecord]) -> StepOptions<'o> {
        let usual = if self.flow.name.is_some() { TIMEOUT } else { TIMEOUT / 2 };
        StepOptions {
            timeout: self.runner.session.settings().timeout.unwrap_or(usual),
            halts_on_problem: true,
            line: Some(self.flow.steps.lines[at].number),
            records,
            ..self.runner.session.step_options()
        }
    }

    /// Ending the browser would cut off what is pending, so the run is not done before that is.
    async fn finish(&mut self) -> Result<()> {
        if let Some(dialog) = self.runner.session.page().await?.dialog().filter(|dialog| dialog.kind != "alert") {
            // An agent reads of the dialog in its reply, and answers it with its next call.
            if self.flow.name.is_none() {
                return self.runner.judge();
            }
            return Err(Error::failed(format!(
                "the flow ended with a {dialog} unanswered. Add accept dialog or dismiss dialog"
            )));
        }
        self.runner.gather_late_evidence(true).await?;
        if self.flow.name.is_none() {
            self.runner.evidence.forget_unanswered_edits();
        }
        self.check_late_refusal().await?;
        self.runner.judge()
    }

    async fn check_late_refusal(&mut self) -> Result<()> {
        let late = self.runner.session.page().await?.context().take_late_refusal();
        late.map_or(Ok(()), |refusal| Err(wend_browser::Error::Refused(refusal).into()))
    }
}
