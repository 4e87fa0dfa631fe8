//! Running a flow's lines.

use url::{Position, Url};
use wend_core::fingerprint::Fingerprint;
use wend_core::flow::{Instruction, Line, Variables};
use wend_core::policy::{NamedBy, Site};
use wend_core::secret::defused;
use wend_core::step::{Action, Condition, Slot};
use wend_core::target::{Ref, Target};
use wend_core::text::Quoted;
use wend_core::verdict::{Confirmation, Problem};

use super::heal::Repair;
use super::revise::{Revision, diff, targets_of};
use super::{Flow, LocatorDetail, TIMEOUT, faulty};
use crate::agent::ModelClient;
use crate::error::{Error, ErrorKind, Result};
use crate::folder::write_atomically;
use crate::output::Output;
use crate::pipeline::{Baselines, page_shows};
use crate::session::StepOptions;
use crate::trajectory::{Entry, Granted};
use crate::{Outcome, Session, address};

/// What the lines of one run share.
pub struct Performance<'a> {
    flow: &'a Flow,
    variables: Variables,
    client: Option<&'a ModelClient>,
    outcome: &'a mut Outcome,
    /// The fields that took their values as given.
    pub set: Vec<Ref>,
    revision: Revision,
}

impl<'a> Performance<'a> {
    pub fn new(flow: &'a Flow, variables: Variables, outcome: &'a mut Outcome) -> Self {
        let (set, revision) = Default::default();
        Self { flow, variables, client: None, outcome, set, revision }
    }

    /// The fingerprints in the lock, each with its target in the line as it is `bound`.
    fn known(&self, at: usize, bound: &Line) -> Vec<(Target, Fingerprint)> {
        let prints = self.flow.prints.get(at).into_iter().flatten();
        let filled = |print: &Fingerprint| {
            let section = self.variables.substitute(&print.section, Slot::Text).unwrap_or_default();
            Fingerprint { section, ..print.clone() }
        };
        let mut bound = bound.clone();
        let pairs = targets_of(&mut bound).into_iter().zip(prints);
        pairs.filter_map(|(target, print)| Some((target.clone(), filled(print.as_ref()?)))).collect()
    }
}

impl Session {
    pub(crate) async fn operator_flow(&mut self, flow: &Flow, typed: Variables, outcome: &mut Outcome) -> Result<()> {
        let mut variables = typed.clone();
        self.manner.data.iter().for_each(|(name, value)| variables.set(name, &defused(value)));
        self.note_passwords_of(flow, &variables);
        flow.steps.check_inputs(&variables).map_err(|faults| faulty(flow.name.as_deref(), &faults))?;
        let client = if flow.needs_model() { Some(ModelClient::of_providers(self).await?) } else { None };
        self.trajectory
            .append(&Entry::Task { kind: "flow", text: flow.name.as_deref().unwrap_or_default() })
            .map_err(|error| error.with_kind(ErrorKind::Input))?;
        self.grant_first_page(flow, &variables)?;
        flow.own_files().into_iter().for_each(|path| self.grant(Granted::Path { path }));
        self.learned.is_written = true;
        if self.manner.save.is_none() {
            self.learned.study = LocatorDetail::Off;
            self.manner.skips_fingerprints = flow.prints.is_empty();
        }
        self.page().await?.take_late_refusal();

        self.baselines = Some(Baselines::default());
        let mut performance = Performance { client: client.as_ref(), ..Performance::new(flow, variables, outcome) };
        let played = self.play(&mut performance).await;
        let Performance { revision, variables, .. } = performance;
        if let Err(error) = played {
            return Err(self.explain(error).await);
        }
        if self.evidence.verdict().confirmation == Confirmation::Accepted {
            outcome.missing_expect = Some(self.missing_expect(&variables));
        }
        self.offer(flow, &revision, outcome)
    }

    /// The line that would have confirmed the latest write, by what the page showed after it.
    fn missing_expect(&self, variables: &Variables) -> String {
        let mut answer = self.learned.answer.clone();
        answer
            .texts
            .retain(|text| !self.baselines.as_ref().is_some_and(|baselines| baselines.showed_before_write(text)));
        let condition = answer.sign_of_success(variables).unwrap_or(Condition::Sent);
        Line::new(Action::Expect(condition).into(), None).to_string()
    }

    /// Only a run that has succeeded shows that its repairs were right.
    fn offer(&mut self, flow: &Flow, revision: &Revision, outcome: &mut Outcome) -> Result<()> {
        if revision.is_empty() && self.manner.save.is_none() {
            return Ok(());
        }
        let revised = revision.apply(flow)?;
        outcome.repair = diff(flow, &revised).map(|diff| self.for_record(&diff));
        if let Some(diff) = &outcome.repair {
            // The work is done, and does not fail for want of this copy.
            let _ = write_atomically(&self.folder.join("repair.diff"), diff.as_bytes());
        }
        outcome.flow = Some(revised);
        Ok(())
    }

    /// The first `open` is a start page that the operator typed, unless a page or a row has a say in where it leads.
    fn grant_first_page(&mut self, flow: &Flow, variables: &Variables) -> Result<()> {
        let first = flow.actions().find(|(_, action)| matches!(action, Action::Open { .. }));
        let (Some((line, Action::Open { url, .. })), Some(base)) = (first, flow.base.as_deref()) else { return Ok(()) };
        if flow.steps.lines.iter().take_while(|other| other.number < line.number).any(|other| other.binds.is_some()) {
            return Ok(());
        }
        let open = |variables: &Variables| {
            address::parse(&variables.substitute(url, Slot::Url).unwrap_or_default(), Some(base))
        };
        let start = open(variables).map_err(|error| flow.locate(line, error))?;
        let mut others = variables.clone();
        self.manner.data.names().for_each(|name| others.set(name, "other"));
        let is_same = |other: Url| {
            other.origin() == start.origin() || other[..Position::AfterPath] == start[..Position::AfterPath]
        };
        if open(&others).is_ok_and(is_same) {
            self.grant_named_start(&start, NamedBy::Flow { folder: base.into() });
        }
        Ok(())
    }

    /// Runs the lines in order, up to the first that fails, and then waits for what they have begun.
    pub(crate) async fn play(&mut self, performance: &mut Performance<'_>) -> Result<()> {
        let flow = performance.flow;
        let selectors: Vec<_> = flow.expected_selectors().collect();
        let timeout = self.wend.settings().timeout.unwrap_or(if flow.name.is_some() { TIMEOUT } else { TIMEOUT / 2 });
        for (at, written) in flow.steps.lines.iter().enumerate() {
            let bound = selectors.iter().filter_map(|own| performance.variables.substitute(own, Slot::Selector).ok());
            let bound: Vec<_> = bound.collect();
            let options = StepOptions {
                timeout,
                halts_on_problem: !flow.expects_rejection_from(written.number),
                baseline: flow.may_be_confirmed(at).then_some(&bound[..]),
                base: flow.base.as_deref(),
                line: Some(written.number),
                binds: written.binds.as_deref(),
                more_follow: flow.steps.lines.get(at + 1).is_some_and(|next| next.only_if.is_empty()),
                ..self.step_options()
            };
            self.learned.field = None;
            let played = self.play_line(at, options, performance).await;
            self.note_field(flow, at, &performance.variables, played.is_ok());
            // Nobody reads the replies of a flow, so it must not go on past a write that was refused late.
            let played = match played {
                Ok(output) if flow.name.is_some() => self.no_late_refusal().await.map(|()| output),
                played => played,
            };
            let output = played.map_err(|error| flow.locate(written, error))?;
            if let (Some(name), Some(output)) = (&written.binds, output) {
                performance.variables.set(name, &defused(&output.to_text()));
                performance.outcome.values.retain(|(other, _)| other != name);
                performance.outcome.values.push((name.clone(), output));
            }
            if flow.name.is_some() {
                self.take_news(&[]);
            }
        }
        self.finish_flow().await
    }

    /// The verdict on the run so far, after a step that has ended with `error` or with none. A flow goes no further
    /// than a write that was rejected or has no answer, whatever its later lines would find.
    async fn judge_line(&mut self, error: Option<Error>, expects_rejection: bool) -> Result<()> {
        if self.evidence.verdict().problem.is_some() {
            // The page may be about to try again, or to say why it cannot.
            if let (Some(page), false) = (&self.context, expects_rejection) {
                page.await_retry().await;
            }
            let _ = self.gather_late_evidence(false).await;
        }
        match self.evidence.verdict().problem {
            Some(Problem::Rejected(_)) if expects_rejection => error.map_or(Ok(()), Err),
            Some(_) if error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Refused) => {
                error.map_or(Ok(()), Err)
            }
            Some(problem) => Err(Error::of_problem(&problem, error)),
            None => error.map_or(Ok(()), Err),
        }
    }

    /// `None` if the line's condition does not hold, or it gives nothing back.
    async fn play_line(
        &mut self,
        at: usize,
        options: StepOptions<'_>,
        run: &mut Performance<'_>,
    ) -> Result<Option<Output>> {
        let written = &run.flow.steps.lines[at];
        let line = written.bind(&run.variables).map_err(|error| Error::failed(error.to_string()))?;
        if !self.meets_conditions(&line).await? {
            return Ok(None);
        }
        let known = if run.flow.prints.is_empty() { Vec::new() } else { run.known(at, &line) };
        let locked = StepOptions { known: &known, ..options };
        let mut cured = None;
        let output = match self.perform(&line, locked, run).await {
            Err(error) if error.kind() == ErrorKind::Failed => {
                let cure = self.cure(written, &line, &known, &error, run.outcome).await;
                let unhealed = |why: Error| error.clone().reworded(|message| format!("{message}\nNot repaired: {why}"));
                match cure.map_err(unhealed)?.ok_or(error)? {
                    Repair::Retarget(line, sighting) => {
                        cured = Some(*sighting);
                        self.perform(&line, locked, run).await?
                    }
                    Repair::Precede(first) => {
                        self.perform(&first, StepOptions { binds: None, ..options }, run).await?;
                        self.remark(format!("repaired line {}: before it, {first}", written.number));
                        run.revision.insert_before(at, first);
                        self.perform(&line, locked, run).await?
                    }
                }
            }
            output => output?,
        };
        let sightings: Vec<_> = cured.into_iter().chain(std::mem::take(&mut self.learned.latest)).collect();
        if self.manner.save.is_some() || sightings.iter().any(|sighting| sighting.is_repair) {
            for repair in run.revision.note(at, written, &sightings, &run.variables) {
                self.remark(repair);
            }
        }
        Ok(output)
    }

    async fn meets_conditions(&mut self, line: &Line) -> Result<bool> {
        for text in &line.only_if {
            let page = self.page().await?;
            page.await_data(self.site_timeout()).await?;
            // Only a dialog's own message can be seen while it is open.
            let is_shown = page_shows(&page, text)
                .await
                .or_else(|error| if page.dialog().is_some() { Ok(false) } else { Err(error) })?;
            if !is_shown {
                self.remark(format!("skipped line {}: the page does not show {}", line.number, Quoted(text)));
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn perform(
        &mut self,
        line: &Line,
        options: StepOptions<'_>,
        run: &mut Performance<'_>,
    ) -> Result<Option<Output>> {
        let step = match (&line.instruction, run.client) {
            (Instruction::Step(step), _) => step,
            (Instruction::Do(goal), Some(client)) => {
                let page = self.page().await?;
                if let Some(baselines) = &mut self.baselines {
                    baselines.advance(&page, options.baseline).await;
                }
                // The model's steps are one input to the flow, with that one baseline before them all.
                let baselines = self.baselines.take();
                let result = self.hand_over(client, goal, run.outcome).await;
                self.baselines = baselines;
                return self
                    .judge_line(result.err(), run.flow.expects_rejection_from(line.number + 1))
                    .await
                    .map(|()| None);
            }
            (Instruction::Do(_), None) => return Err(Error::input("do needs a model")),
        };
        if let (Action::Open { url, .. }, Some(pace)) = (&step.action, &self.manner.pace)
            && let Some(site) = address::parse(url, options.base).ok().as_ref().and_then(Site::of)
            && !site.is_loopback()
            && !self.wend.settings().policy.is_own(&site)
        {
            pace(&site.registrable().map_or_else(|| site.to_string(), Into::into)).await;
        }
        let done = self.step(step, options).await;
        self.judge_line(done.error, !options.halts_on_problem).await?;
        run.set.extend(done.set);
        Ok(Some(done.output))
    }
}
