//! A session: one browser context and the record of its steps.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use url::Url;
use wend_browser::{Context, Scope, navigation_facts};
use wend_core::fingerprint::Fingerprint;
use wend_core::page::Page;
use wend_core::policy::{Facts, LocalStart, NamedBy, Policy};
use wend_core::report::{Effect, StepReport};
use wend_core::secret::{Passwords, Use};
use wend_core::step::{Action, Step};
use wend_core::target::{Ref, Target};
use wend_core::verdict::Evidence;

use crate::Wend;
use crate::actions::BrowserUseState;
use crate::error::Result;
use crate::flow::{BeforeAfter, Learned};
use crate::folder::write_atomically;
use crate::lifecycle::{self, Lifecycle};
use crate::news::{self, ChangeTracker, NoticeLine, Update};
use crate::output::Output;
use crate::pipeline::{Baselines, Pipeline, Routing, Trace};
use crate::question::Questions;
use crate::run::{Progress, Reporter, RunOptions};
use crate::stepped::{StepResult, gather_report};
use crate::trajectory::{self, Check, Entry, Granted, StepRecord, Trajectory};

/// How long a single call waits for its target. Its caller can look and try again, which a flow cannot.
pub const CALL_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a site gets for the answer to a write, and for the data of a read.
const SITE_TIMEOUT: Duration = Duration::from_secs(10);
const SCREENSHOT_TIMEOUT: Duration = Duration::from_secs(3);

/// One isolated set of tabs and cookies. Its tabs close when it is dropped.
pub struct Session {
    pub(crate) wend: Wend,
    /// Holds the trajectory, and is where relative paths lead.
    pub(crate) folder: PathBuf,
    pub(crate) trajectory: Trajectory,
    /// Those that it has typed or opened, and that are none of the operator's secrets.
    pub(crate) passwords: Passwords,
    pub(crate) reporter: Option<Reporter>,
    pub(crate) manner: RunOptions,
    pub(crate) learned: Learned,
    pub(crate) steps: usize,
    pub(crate) questions: Questions,
    pub(crate) policy: Policy,
    pub(crate) desk: BrowserUseState,
    pub(crate) unrecorded_grants: Vec<Granted>,
    unrecorded_checks: Vec<Check>,
    pub(crate) context: Option<Arc<Context>>,
    pub(crate) lifecycle: Lifecycle,
    pub(crate) last_ref: u32,
    pub(crate) news: ChangeTracker,
    /// What the steps of the run in progress have shown.
    pub(crate) evidence: Evidence,
    /// Those of the flow in progress, if its writes are to be confirmed.
    pub(crate) baselines: Option<Baselines>,
    in_flight: Option<StepRecord>,
}

/// Where a step comes from.
#[derive(Clone, Copy)]
pub struct StepOptions<'a> {
    pub timeout: Duration,
    /// How long the site gets for the answer to a write, and for the data of a read.
    pub site_timeout: Duration,
    /// Its flow stops at a write that is rejected or lost.
    pub halts_on_problem: bool,
    /// A later line may confirm this step's write, and these are the selectors that such lines expect.
    pub baseline: Option<&'a [String]>,
    /// The folder of its flow, from which `open` and other paths start.
    pub base: Option<&'a Path>,
    pub line: Option<usize>,
    /// The name that its result gets.
    pub binds: Option<&'a str>,
    /// Another step is sure to follow before anyone sees the page.
    pub more_follow: bool,
    pub routing: Routing<'a>,
    /// What its flow's lock knows of its targets.
    pub known: &'a [(Target, Fingerprint)],
}

impl Session {
    pub(crate) fn new(wend: Wend, folder: PathBuf) -> Self {
        let lifecycle = Lifecycle::new(wend.settings());
        let passwords = lifecycle.journal.passwords();
        let mut session = Self {
            policy: wend.settings().policy.clone(),
            trajectory: Trajectory::new(&folder, wend.settings().vault.clone(), passwords.clone()),
            passwords,
            questions: Questions::new(!wend.options().headless),
            lifecycle,
            desk: BrowserUseState::default(),
            unrecorded_grants: Vec::new(),
            unrecorded_checks: Vec::new(),
            wend,
            folder,
            reporter: None,
            manner: RunOptions::default(),
            learned: Learned::default(),
            steps: 0,
            context: None,
            last_ref: 0,
            news: ChangeTracker::default(),
            evidence: Evidence::default(),
            baselines: None,
            in_flight: None,
        };
        for path in [session.files(), session.downloads()] {
            session.grant(Granted::Path { path });
        }
        session
    }

    /// The managed folder: what a tool call writes goes here.
    pub(crate) fn files(&self) -> PathBuf {
        self.folder.join(crate::runs::FILES)
    }

    pub(crate) fn downloads(&self) -> PathBuf {
        self.wend.options().downloads_path.clone().unwrap_or_else(|| self.folder.join(crate::runs::DOWNLOADS))
    }

    /// For what the operator typed, and nothing else.
    pub(crate) fn grant(&mut self, granted: Granted) {
        granted.apply(&mut self.policy);
        self.context.iter().for_each(|context| context.amend_policy(|policy| granted.apply(policy)));
        self.unrecorded_grants.push(granted);
    }

    pub(crate) fn grant_start(&mut self, url: &Url) {
        if let Facts::Navigate { url, path, .. } = navigation_facts(url, false) {
            self.grant(Granted::Start { url, path });
        }
    }

    /// For an address in a flow or a goal, which the operator may not have written.
    pub(crate) fn grant_named_start(&mut self, url: &Url, named_by: NamedBy) {
        match navigation_facts(url, false) {
            Facts::Navigate { path: Some(path), .. } => self.grant(Granted::LocalStart(LocalStart { path, named_by })),
            _ => self.grant_start(url),
        }
    }

    /// The text with a placeholder for each secret. Whatever leaves a session passes through this.
    pub(crate) fn redact(&self, text: &str) -> String {
        self.wend.settings().vault.redact(text).into_owned()
    }

    /// The same for a text that is written down or printed, which holds no password either.
    pub(crate) fn for_record(&self, text: &str) -> String {
        self.passwords.hide(&self.redact(text), Use::Record).into_owned()
    }

    /// The names of the secrets that may be typed on the current page.
    pub(crate) fn secret_names(&self) -> Vec<String> {
        self.context.iter().flat_map(|context| context.usable_secrets()).collect()
    }

    /// The address of the current tab.
    pub(crate) fn url(&self) -> String {
        self.context.as_ref().map_or_else(|| "about:blank".into(), |context| context.url())
    }

    pub(crate) fn site_timeout(&self) -> Duration {
        self.wend.settings().timeout.unwrap_or(SITE_TIMEOUT)
    }

    /// The origin of a step that is not part of a flow.
    pub(crate) fn step_options(&self) -> StepOptions<'static> {
        StepOptions {
            timeout: self.wend.settings().timeout.unwrap_or(CALL_TIMEOUT),
            site_timeout: self.site_timeout(),
            halts_on_problem: false,
            baseline: None,
            base: None,
            line: None,
            binds: None,
            more_follow: false,
            routing: Routing::default(),
            known: &[],
        }
    }

    /// Runs one step through the pipeline, looks at what it changed, and records it.
    pub(crate) async fn step(&mut self, step: &Step, options: StepOptions<'_>) -> StepResult {
        Box::pin(self.recorded_step(step, options)).await.unwrap_or_else(StepResult::from)
    }

    /// The same for a single call, with the verdict on it.
    pub(crate) async fn call(&mut self, action: Action) -> Result<StepResult> {
        self.step(&action.into(), self.step_options()).await.judged()
    }

    /// An error is the loss of the browser or of the trajectory, before the step.
    async fn recorded_step(&mut self, step: &Step, options: StepOptions<'_>) -> Result<StepResult> {
        self.record_cancelled();
        self.trajectory.follows_input &= self.manner.is_run;
        self.trajectory.open()?;
        if matches!(step.action, Action::Open { .. }) {
            self.replace_if_lost().await;
        }
        let page = self.page().await?;
        self.lifecycle.note_use();
        let started = Instant::now();
        self.steps += 1;
        let mut trace = Trace { checks: std::mem::take(&mut self.unrecorded_checks), ..Trace::default() };
        let (number, line) = (self.steps, options.line);
        let mut record = StepRecord {
            number,
            line,
            step: trace.describe(step, options.binds),
            write: step.write,
            grants: std::mem::take(&mut self.unrecorded_grants),
            started: trajectory::now(),
            ..StepRecord::default()
        };
        self.in_flight = Some(record.clone());

        let (files, before) = (self.files(), self.news.latest());
        page.set_intent(self.manner.intent.clone());
        page.take_fingerprints(!self.manner.skips_fingerprints);
        trace.study = self.learned.study.clone();
        trace.baselines = self.baselines.take();
        trace.evidence = options.halts_on_problem.then(|| self.evidence.clone());
        let result = Pipeline::new(&page, options, &files, &mut trace, &mut self.questions).run(step).await;
        self.baselines = trace.baselines.take();
        self.trajectory.follows_input |= trace.acted;
        let (output, error) = match result {
            Ok(output) => (output, None),
            Err(error) => (Output::Nothing, Some(lifecycle::explain(&page, error, trace.acted).await)),
        };
        let report = gather_report(&mut self.news, &page, step, options.more_follow, &trace, error.as_ref()).await;
        // A step's own failure is for its caller to weigh, since a flow may repair it and a model may go on.
        if self.manner.is_run {
            self.evidence.add(&StepReport { failure: None, ..report.clone() });
        }
        let was_pointed = trace.sighted.iter().any(|(_, point)| point.is_some())
            || trace.found.iter().any(|(target, _)| matches!(target, Target::Point { .. }));
        let found = trace.found.iter().map(|(_, label)| label.clone()).collect();
        let mut stepped = StepResult { report, error, output, set: trace.set.clone(), found, was_pointed };
        stepped.explain_lost_answer(&page).await;

        page.record_still().await;
        let (report, problem) = (&stepped.report, stepped.problem());
        record.conclude(report, problem.as_ref());
        record.effect = news::account(report, &page);
        record.verifications = trace.verifications(step, report.effect != Effect::Nothing);
        if record.outcome == trajectory::StepOutcome::Failed || self.manner.takes_screenshots {
            record.screenshot = self.picture(&page).await;
        }
        let after = self.news.latest();
        let scene = BeforeAfter { page: &page, before: before.as_deref(), after: after.as_deref(), report };
        self.learned.add(step, options.binds, &trace, &scene);
        record.step = trace.describe(step, options.binds);
        (record.url, record.duration_ms) = (page.url(), started.elapsed().as_millis());
        (record.routes, record.checks) = (trace.routes, trace.checks);
        self.in_flight = None;
        let unrecorded = self.trajectory.append(&Entry::Step(&record)).err();

        let idle = (report.effect == Effect::Nothing && problem.is_none()).then(|| "nothing changed".to_owned());
        let warnings = report.notices.iter().filter(|notice| notice.is_warning()).take(2).map(ToString::to_string);
        let note = trace.note.into_iter().chain(idle).chain(warnings).collect::<Vec<_>>().join("; ");
        let (step, ok, duration) = (Some(number), problem.is_none() && unrecorded.is_none(), started.elapsed());
        self.report(&Progress { step, text: record.step, note, ok, duration });
        if let Some(error) = unrecorded {
            (stepped.report.failure, stepped.error) = (Some(error.failure()), Some(error));
        }
        Ok(stepped)
    }

    async fn picture(&mut self, page: &Context) -> Option<String> {
        let png = tokio::time::timeout(SCREENSHOT_TIMEOUT, page.screenshot(Scope::Viewport, &[])).await.ok()?.ok()?;
        let name = format!("step-{}-{:06x}.png", self.steps, fastrand::u32(..1 << 24));
        write_atomically(&self.folder.join(&name), &png).ok().map(|()| name)
    }

    /// Writes the record of a step whose future was dropped, and of what has been refused since the last step.
    pub(crate) fn record_cancelled(&mut self) {
        if let Some(record) = self.in_flight.take() {
            let _ = self.trajectory.append(&Entry::Step(&record));
        }
        let decisions = self.context.iter().flat_map(|context| context.take_decisions());
        self.unrecorded_checks.extend(decisions.map(|(facts, refusal)| Check { facts, refusal, answer: None }));
        if self.unrecorded_checks.iter().any(|check| check.refusal.is_some()) {
            let _ = self.trajectory.append(&Entry::Checks { checks: &std::mem::take(&mut self.unrecorded_checks) });
        }
    }

    pub(crate) fn report(&mut self, progress: &Progress) {
        let progress =
            Progress { text: self.for_record(&progress.text), note: self.for_record(&progress.note), ..*progress };
        self.reporter.iter_mut().for_each(|reporter| reporter(&progress));
    }

    pub(crate) fn remark(&mut self, text: String) {
        self.report(&Progress { step: None, text, note: String::new(), ok: true, duration: Duration::ZERO });
    }

    pub(crate) fn take_notices(&mut self) -> Vec<NoticeLine> {
        self.news.take_notices(self.context.as_deref())
    }

    pub(crate) fn take_notice_texts(&mut self) -> Vec<String> {
        self.take_notices().into_iter().map(|line| line.text).collect()
    }

    pub(crate) fn take_news(&mut self, expected: &[Ref]) -> Update {
        self.news.take(self.context.as_deref(), expected)
    }

    pub(crate) async fn look(&mut self) -> Result<Arc<Page>> {
        match self.glance().await {
            Err(error) => Err(self.with_cause(error).await),
            seen => seen,
        }
    }

    /// A look that leaves it to the caller to find out why it failed.
    pub(crate) async fn glance(&mut self) -> Result<Arc<Page>> {
        let page = self.page().await?;
        self.lifecycle.note_use();
        page.linger().await;
        self.news.look(&page).await
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.record_cancelled();
        self.end_life();
    }
}
