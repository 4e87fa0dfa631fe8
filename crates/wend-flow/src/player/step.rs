//! Playing one step of a flow, with its lock and its repairs.

use wend_core::declaration::Class;
use wend_core::fingerprint::Fingerprint;
use wend_core::flow::{FieldKind, Instruction, Line};
use wend_core::policy::Site;
use wend_core::target::Target;
use wend_core::verb::{Slot, Verb};
use wend_core::verdict::Problem;
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::output::Output;
use wend_session::pipeline::{NextInput, StepOptions};
use wend_session::{StepResult, address};

use super::Player;
use crate::repair::{Repair, Repairer};
use crate::revise::targets_of;

/// The first input that `lines` give. Lines that only look are passed over.
fn next_input<'a>(mut lines: impl Iterator<Item = &'a Line>) -> NextInput {
    let input = lines.find_map(|line| match &line.instruction {
        Instruction::Step(step) => match (&step.verb, step.verb.class()) {
            (Verb::Press { .. } | Verb::Type { .. }, _) => Some(NextInput::Keys),
            (_, Class::Read | Class::Expect | Class::Passive | Class::File) => None,
            _ => Some(NextInput::Other),
        },
        Instruction::Do(_) => Some(NextInput::Unknown),
        Instruction::Control(control) => (!control.is_loop() || control.query().is_some()).then_some(NextInput::Other),
    });
    input.unwrap_or(NextInput::Other)
}

impl Player<'_, '_> {
    /// `line` is the line at `at` with its variables filled in. A `do` has no output.
    pub(super) async fn play_step(&mut self, at: usize, line: &Line) -> Result<Option<Output>> {
        let (flow, records) = (self.flow, self.state.records.clone());
        let conditions = flow.conditions_after(at, |line| self.bind(line).ok());
        let base = flow.folder_of(line);
        let cell = self.filled_cell(at)?;
        let options = StepOptions {
            cell: cell.as_ref(),
            halts_on_problem: !flow.steps.expects_rejection(at),
            baseline: flow.steps.may_be_confirmed(at).then_some(&conditions[..]),
            base: base.as_deref(),
            binds: line.binds.as_deref(),
            more_follow: flow.steps.is_followed_by_step(at),
            next_input: next_input(flow.steps.after(at)),
            ..self.step_options(at, &records)
        };
        self.runner.last_field = None;
        let played = match &line.instruction {
            Instruction::Do(goal) => self.run_do_line(goal, options).await.map(|()| None),
            _ => self.take_or_repair(at, line, options).await.map(Some),
        };
        self.note_field(at, played.is_ok());
        let output = played?;
        if line.verb().is_some_and(|verb| verb.condition().is_some_and(|own| own.alternatives().len() == 1)) {
            self.state.expected_after = self.latest_input();
        }
        self.after_step().await.map(|()| output)
    }

    /// Nobody reads the replies of a flow, so it must not go on past a write that was refused late.
    pub(super) async fn after_step(&mut self) -> Result<()> {
        if self.flow.name.is_some() {
            self.check_late_refusal().await?;
            self.runner.session.take_update(&[]);
        }
        Ok(())
    }

    async fn take_or_repair(&mut self, at: usize, line: &Line, options: StepOptions<'_>) -> Result<Output> {
        let written = &self.flow.steps.lines[at];
        let known = self.known_targets(at, line);
        let locked = StepOptions { known: &known, ..options };
        let mut done = self.take_step(line, locked).await;
        if let Some(error) = done.error.clone().filter(|error| error.kind() == ErrorKind::Failed && !done.acted) {
            let assistant = self.assistant.as_mut().filter(|_| self.options.heals).map(|own| &mut **own as _);
            let mut repairer = Repairer { runner: self.runner, assistant, work: &mut self.state.work };
            let repair = repairer.repair(written, line, &known, &error).await;
            let unrepaired = |why: Error| error.clone().reworded(|message| format!("{message}\nNot repaired: {why}"));
            match repair.map_err(unrepaired)?.ok_or(error)? {
                Repair::Retarget(line, target) => {
                    done = self.take_step(&line, locked).await;
                    done.resolved.insert(0, *target);
                }
                Repair::Precede(first) => {
                    self.take_step(&first, StepOptions { binds: None, ..options }).await.error.map_or(Ok(()), Err)?;
                    self.runner.remark(format!("repaired {}: before it, {first}", self.flow.place(written)));
                    self.state.revision.insert_before(at, first);
                    done = self.take_step(line, locked).await;
                }
            }
        }
        done.error.map_or(Ok(()), Err)?;
        self.state.set.extend(done.set);
        if self.will_save || done.resolved.iter().any(|target| target.is_repair) {
            for repair in self.state.revision.note(at, written, line, &done.resolved, &self.state.variables) {
                self.runner.remark(repair);
            }
        }
        Ok(done.output)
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

    /// The result's error is that of the verdict on the run so far.
    pub(super) async fn take_step(&mut self, line: &Line, options: StepOptions<'_>) -> StepResult {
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

    async fn run_do_line(&mut self, goal: &str, options: StepOptions<'_>) -> Result<()> {
        let assistant = self.assistant.as_mut().ok_or_else(|| Error::input("do needs a model"))?;
        let page = self.runner.session.page().await?;
        // The model's steps are one input to the flow, with one baseline before them all.
        let mut baselines = self.runner.baselines.take();
        if let Some(baselines) = &mut baselines {
            baselines.advance(&page, options.baseline).await;
        }
        let result = assistant.pursue(self.runner, goal, &mut self.state.work).await;
        self.runner.baselines = baselines;
        self.judge_line(result.err(), !options.halts_on_problem).await
    }

    /// The verdict on the run so far, after a step that has ended with `error` or with none. A flow goes no further
    /// than a write that was rejected or has no answer, whatever its later lines would find.
    pub(super) async fn judge_line(&mut self, error: Option<Error>, expects_rejection: bool) -> Result<()> {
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
