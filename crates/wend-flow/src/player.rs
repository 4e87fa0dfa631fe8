//! Running a flow's lines, one after another.

use std::time::Duration;

use wend_core::declaration::Class;
use wend_core::fingerprint::Fingerprint;
use wend_core::flow::{FieldKind, Instruction, Line, Variables};
use wend_core::policy::Site;
use wend_core::secret::defused;
use wend_core::target::{Ref, Target};
use wend_core::text::Quoted;
use wend_core::verb::{Slot, Verb};
use wend_core::verdict::Problem;
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::output::Output;
use wend_session::pipeline::{NextInput, StepOptions, page_shows};
use wend_session::{StepResult, StepRunner, address};

use crate::assistant::Assistant;
use crate::flow::Flow;
use crate::outcome::ModelWork;
use crate::repair::{Repair, Repairer};
use crate::revise::{Revision, targets_of};
use crate::run::FlowOptions;

const TIMEOUT: Duration = Duration::from_secs(10);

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
    /// The fields that took their values as given.
    pub set: Vec<Ref>,
    pub revision: Revision,
    pub work: ModelWork,
}

/// The first input that `lines` give. Lines that only look are passed over.
fn next_input(lines: &[Line]) -> NextInput {
    let input = lines.iter().find_map(|line| match &line.instruction {
        Instruction::Step(step) => match (&step.verb, step.verb.class()) {
            (Verb::Press { .. } | Verb::Type { .. }, _) => Some(NextInput::Keys),
            (_, Class::Read | Class::Expect | Class::Passive | Class::File) => None,
            _ => Some(NextInput::Other),
        },
        Instruction::Do(_) => Some(NextInput::Unknown),
    });
    input.unwrap_or(NextInput::Other)
}

impl Player<'_, '_> {
    /// Runs the lines in order, up to the first that fails, and then waits for what they have begun.
    pub async fn play(&mut self) -> Result<()> {
        let flow = self.flow;
        let usual = if flow.name.is_some() { TIMEOUT } else { TIMEOUT / 2 };
        let timeout = self.runner.session.settings().timeout.unwrap_or(usual);
        for (at, written) in flow.steps.lines.iter().enumerate() {
            let bound = flow.conditions_after(at, &self.state.variables);
            let options = StepOptions {
                timeout,
                halts_on_problem: !flow.expects_rejection_from(written.number),
                baseline: flow.may_be_confirmed(at).then_some(&bound[..]),
                base: flow.base.as_deref(),
                line: Some(written.number),
                binds: written.binds.as_deref(),
                more_follow: flow.steps.lines.get(at + 1).is_some_and(|next| next.only_if.is_empty()),
                next_input: next_input(&flow.steps.lines[at + 1..]),
                ..self.runner.session.step_options()
            };
            self.runner.last_field = None;
            let played = self.play_line(at, options).await;
            self.note_field(at, played.is_ok());
            // Nobody reads the replies of a flow, so it must not go on past a write that was refused late.
            let played = match played {
                Ok(output) if flow.name.is_some() => self.check_late_refusal().await.map(|()| output),
                played => played,
            };
            let output = played.map_err(|error| flow.locate(written, error))?;
            if let (Some(name), Some(output)) = (&written.binds, output) {
                self.state.variables.set(name, &defused(&output.to_text()));
                self.state.values.retain(|(other, _)| other != name);
                self.state.values.push((name.clone(), output));
            }
            if flow.name.is_some() {
                self.runner.session.take_update(&[]);
            }
        }
        self.finish().await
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

    /// Returns `None` if the line's condition does not hold, or the line is a `do`.
    async fn play_line(&mut self, at: usize, options: StepOptions<'_>) -> Result<Option<Output>> {
        let written = &self.flow.steps.lines[at];
        let line = written.bind(&self.state.variables).map_err(|error| Error::failed(error.to_string()))?;
        if !self.meets_conditions(&line).await? {
            return Ok(None);
        }
        if let Instruction::Do(goal) = &line.instruction {
            return self.run_do_line(goal, line.number, options).await.map(|()| None);
        }
        let known = self.known_targets(at, &line);
        let locked = StepOptions { known: &known, ..options };
        let mut done = self.take_step(&line, locked).await;
        if let Some(error) = done.error.clone().filter(|error| error.kind() == ErrorKind::Failed && !done.acted) {
            let assistant = self.assistant.as_mut().filter(|_| self.options.heals).map(|own| &mut **own as _);
            let mut repairer = Repairer { runner: self.runner, assistant, work: &mut self.state.work };
            let repair = repairer.repair(written, &line, &known, &error).await;
            let unrepaired = |why: Error| error.clone().reworded(|message| format!("{message}\nNot repaired: {why}"));
            match repair.map_err(unrepaired)?.ok_or(error)? {
                Repair::Retarget(line, target) => {
                    done = self.take_step(&line, locked).await;
                    done.resolved.insert(0, *target);
                }
                Repair::Precede(first) => {
                    self.take_step(&first, StepOptions { binds: None, ..options }).await.error.map_or(Ok(()), Err)?;
                    self.runner.remark(format!("repaired line {}: before it, {first}", written.number));
                    self.state.revision.insert_before(at, first);
                    done = self.take_step(&line, locked).await;
                }
            }
        }
        done.error.map_or(Ok(()), Err)?;
        self.state.set.extend(done.set);
        if self.will_save || done.resolved.iter().any(|target| target.is_repair) {
            for repair in self.state.revision.note(at, written, &done.resolved, &self.state.variables) {
                self.runner.remark(repair);
            }
        }
        Ok(Some(done.output))
    }

    /// The fingerprints in the lock, each with its target in the line as it is `bound`.
    fn known_targets(&self, at: usize, bound: &Line) -> Vec<(Target, Fingerprint)> {
        let Some(prints) = self.flow.prints.get(at) else { return Vec::new() };
        let filled = |print: &Fingerprint| {
            let section = self.state.variables.substitute(&print.section, Slot::Text).unwrap_or_default();
            Fingerprint { section, ..print.clone() }
        };
        let mut bound = bound.clone();
        let pairs = targets_of(&mut bound).into_iter().zip(prints);
        pairs.filter_map(|(target, print)| Some((target.clone(), filled(print.as_ref()?)))).collect()
    }

    async fn meets_conditions(&mut self, line: &Line) -> Result<bool> {
        for text in &line.only_if {
            let page = self.runner.session.page().await?;
            page.await_data(self.runner.session.step_options().site_timeout).await?;
            // Only a dialog's own message can be seen while it is open.
            let is_shown = page_shows(&page, text)
                .await
                .or_else(|error| if page.dialog().is_some() { Ok(false) } else { Err(error) })?;
            if !is_shown {
                self.runner.remark(format!("skipped line {}: the page does not show {}", line.number, Quoted(text)));
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The result's error is that of the verdict on the run so far.
    async fn take_step(&mut self, line: &Line, options: StepOptions<'_>) -> StepResult {
        let Instruction::Step(step) = &line.instruction else { return StepResult::default() };
        if let (Verb::Open { url, .. }, Some(limiter)) = (&step.verb, &self.options.limiter)
            && let Some(site) = address::parse(url, options.base).ok().as_ref().and_then(Site::of)
            && !site.is_loopback()
            && !self.runner.session.settings().policy.is_own(&site)
        {
            limiter.wait(&site.registrable().map_or_else(|| site.to_string(), Into::into)).await;
        }
        let done = self.runner.step(step, options).await;
        StepResult { error: self.judge_line(done.error, !options.halts_on_problem).await.err(), ..done }
    }

    async fn run_do_line(&mut self, goal: &str, number: usize, options: StepOptions<'_>) -> Result<()> {
        let assistant = self.assistant.as_mut().ok_or_else(|| Error::input("do needs a model"))?;
        let page = self.runner.session.page().await?;
        // The model's steps are one input to the flow, with one baseline before them all.
        let mut baselines = self.runner.baselines.take();
        if let Some(baselines) = &mut baselines {
            baselines.advance(&page, options.baseline).await;
        }
        let result = assistant.pursue(self.runner, goal, &mut self.state.work).await;
        self.runner.baselines = baselines;
        self.judge_line(result.err(), self.flow.expects_rejection_from(number + 1)).await
    }

    /// The verdict on the run so far, after a step that has ended with `error` or with none. A flow goes no further
    /// than a write that was rejected or has no answer, whatever its later lines would find.
    async fn judge_line(&mut self, error: Option<Error>, expects_rejection: bool) -> Result<()> {
        if self.runner.evidence.verdict().problem.is_some() {
            // The page may be about to try again, or to say why it cannot.
            if let (Some(page), false) = (self.runner.session.page_if_open(), expects_rejection) {
                page.context().writes().await_retry().await;
            }
            let _ = self.runner.gather_late_evidence(false).await;
        }
        let is_refused = error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Refused);
        match self.runner.evidence.verdict().problem {
            Some(Problem::Rejected(_)) if expects_rejection => error.map_or(Ok(()), Err),
            Some(problem) if !is_refused => Err(Error::of_problem(&problem, error)),
            _ => error.map_or(Ok(()), Err),
        }
    }

    /// Learns from the line at `at`, which has just run, which of its variables are passwords.
    fn note_field(&self, at: usize, is_done: bool) {
        let (line, met) = (&self.flow.steps.lines[at], self.runner.last_field);
        let (passwords, fields) = (self.runner.session.passwords(), &self.options.fields);
        let is_goal = matches!(line.instruction, Instruction::Do(_));
        for name in line.typed_variables() {
            let value = self.state.variables.get(&name).unwrap_or_default();
            let is_password = if is_goal { passwords.has(value) } else { met == Some(FieldKind::Password) };
            if is_password {
                fields.note(&name, FieldKind::Password);
                passwords.add(Some(&name), value);
            }
        }
        if met.is_some() && (is_done || !is_goal) {
            for name in self.flow.steps.last_typed_at(at) {
                fields.note(&name, FieldKind::Plain);
            }
        }
    }
}
