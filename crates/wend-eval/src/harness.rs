//! What the suites share: one set of models, one folder, and the playing and recording of an episode.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use wend_agent::benchmark::{self, ModelClient, core, vault};
use wend_agent::{Agent, Session, Settings, Wend};
use wend_browser::Scope;
use wend_browser_use::actions::DialogRule;
use wend_core::verb::Verb;
use wend_flow::{Ending, Run};
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::folder::{resolved, write_atomically};
use wend_session::{StepRunner, trajectory};

use super::episode::{self, Episode, Miss, TrajectorySummary};
use super::{EvalOptions, Summary, append_line, file_name, plan, write_json};

/// For a page to answer the scoring code.
const TIMEOUT: Duration = Duration::from_secs(20);

pub struct Harness {
    pub wend: Wend,
    pub settings: Settings,
    pub client: Arc<ModelClient>,
    pub folder: PathBuf,
    pub episodes: Vec<Episode>,
    /// The suite's options, under the operator's.
    defaults: Value,
    say: fn(&str),
}

/// A suite, as far as its plan goes.
pub struct RunSpec {
    pub run_id: String,
    pub folder: PathBuf,
    /// The suite's name, its hash, and what counts as success.
    pub suite: Value,
    /// Which episodes to play. A run may be continued with others.
    pub selection: Value,
    pub task_prompt: Option<&'static str>,
}

impl RunSpec {
    /// The run goes into `out`, or else into a new run's folder.
    pub fn new(wend: &Wend, out: Option<PathBuf>, suite: Value, selection: Value) -> Self {
        let folder = resolved(&out.unwrap_or_else(|| core(&mut wend.session()).folder().into()));
        let run_id = folder.file_name().unwrap_or_default().to_string_lossy().into();
        Self { run_id, folder, suite, selection, task_prompt: None }
    }
}

impl Harness {
    /// Finds the models. With `by_sight`, every target is looked for in a screenshot.
    pub async fn new(settings: Settings, defaults: Value, say: fn(&str), by_sight: bool) -> Result<Self> {
        let wend = Wend::new(settings.clone())?;
        let client = benchmark::connect(core(&mut wend.session()), &settings, by_sight).await?;
        Ok(Self { wend, settings, client, folder: PathBuf::new(), episodes: Vec::new(), defaults, say })
    }

    fn plan(&self, spec: &RunSpec) -> Result<Value> {
        let options = benchmark::describe(&self.settings, &self.defaults)?;
        let RunSpec { suite, selection, .. } = spec;
        let mut plan =
            json!({ "suite": suite, "selection": selection, "models": self.client.roster(), "settings": options });
        vault(&self.settings).redact_json(&mut plan);
        Ok(plan)
    }

    /// Takes up the run's folder, with the episodes that are there. `false` if the plan was only to be registered.
    pub fn begin(&mut self, spec: &RunSpec, options: &EvalOptions) -> Result<bool> {
        let plan = self.plan(spec)?;
        if let Some(path) = &options.register {
            return plan::register(path, &plan).map(|()| false);
        }
        let prereg = options.prereg.as_ref().map(|path| plan::check_registration(path, &plan)).transpose()?;
        self.folder = resolved(&spec.folder);
        self.episodes = Episode::read_all(&self.folder)?;
        let (provider, model) = self.client.main();
        (self.say)(&format!("using the model {model} ({provider})"));
        if !self.episodes.is_empty() {
            return self.check_resumable(plan, prereg.unwrap_or_default()).map(|()| true);
        }
        let mut config = json!({
            "format": "wend-eval", "version": plan::VERSION, "run_id": spec.run_id, "start_time": trajectory::now(),
            "cli_args": plan::publishable(&options.arguments),
            "llm_info": { "provider": provider, "model": model },
            "environment": {
                "wend": env!("CARGO_PKG_VERSION"), "os": std::env::consts::OS, "arch": std::env::consts::ARCH,
                "cores": std::thread::available_parallelism().ok(),
            },
            "task_prompt": spec.task_prompt, "prereg": prereg,
        });
        vault(&self.settings).redact_json(&mut config["cli_args"]);
        wend_core::secret::Passwords::default().hide_in_json(&mut config["cli_args"], wend_core::secret::Use::Record);
        config["plan"] = plan;
        wend_os::file::create_private(&self.folder).map_err(|error| Error::io("create", &self.folder, &error))?;
        write_json(&self.folder.join(plan::CONFIG), &config).map(|()| true)
    }

    /// One score must not mix two set-ups, nor a registered run with episodes that were not.
    fn check_resumable(&self, mut plan: Value, prereg: Value) -> Result<()> {
        let config = plan::read_config(&self.folder)?;
        plan["selection"] = config["plan"]["selection"].clone();
        let mut lines = plan::differences(&config["plan"], &plan, "");
        lines.extend(plan::differences(&config["prereg"]["sha256"], &prereg["sha256"], "the hash of --prereg"));
        if !lines.is_empty() {
            let (folder, lines) = (self.folder.display(), lines.join("\n"));
            return Err(Error::input(format!(
                "{folder} holds a run that was set up otherwise. Start a new one:\n{lines}"
            )));
        }
        (self.say)(&format!("going on after {}", wend_core::text::count(self.episodes.len(), "finished episode")));
        Ok(())
    }

    /// Runs `work` to its end, or until it is stopped, and then writes the atlas.
    pub async fn run(
        &mut self,
        options: EvalOptions,
        work: impl AsyncFnOnce(&mut Self) -> Result<()>,
    ) -> Result<Summary> {
        let finished = tokio::select! {
            result = work(self) => result.map(|()| true),
            () = options.stop => Ok(false),
        };
        self.wend.close().await;
        let is_cut_short = !finished?;
        super::atlas(&self.folder)?;
        let summary = Summary { folder: self.folder.clone(), is_cut_short, episodes: self.episodes.clone() };
        write_json(&self.folder.join("summary.json"), &summary.to_json()).map(|()| summary)
    }

    pub fn has_played(&self, id: &str) -> bool {
        self.episodes.iter().any(|episode| episode.id == id)
    }

    /// An episode that has not begun, with a folder in `within` that no other has.
    pub fn episode(&self, within: &str, id: &str, group: &str) -> Episode {
        let name = format!("{within}/{}", file_name(id));
        let mut names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}_{number}")));
        let directory = names.find(|name| !self.folder.join(name).exists()).unwrap_or_default();
        Episode { id: id.into(), group: group.into(), directory, ..Episode::default() }
    }

    /// A session of its own, in which nobody is asked for a grant.
    pub fn session(&self, episode: &Episode) -> Session {
        self.wend.session_in(self.folder.join(&episode.directory))
    }

    /// Makes an agent for `task`, whose text grants nothing.
    pub fn agent(&self, task: &str) -> Agent {
        benchmark::episode_agent(task, self.defaults.clone(), self.client.clone())
    }

    /// Lets the agent work until it ends, or until `over` does. Only a mistake in the settings is an error.
    pub async fn play(
        &self,
        (agent, session, run): (&mut Agent, &mut Session, Run),
        episode: &mut Episode,
        over: impl Future<Output = ()>,
    ) -> Result<()> {
        let (control, started, cost) = (agent.control(), std::time::Instant::now(), agent.history().usage.total_cost);
        let referee = async {
            over.await;
            control.stop("the episode is over");
            std::future::pending().await
        };
        let outcome = tokio::select! {
            outcome = agent.run(session, run) => outcome,
            never = referee => never,
        };
        if let (None, Some(error)) = (outcome.ending(), outcome.error()) {
            return Err(error.clone());
        }
        let summary = TrajectorySummary::read(core(session).folder());
        let max_steps = benchmark::options(&self.settings, &self.defaults)?.max_steps.get();
        let ending = match outcome.ending() {
            Some(Ending::Done) if outcome.error().is_some() && summary.turns >= max_steps => Some(Ending::StepLimit),
            ending => ending,
        };
        episode.ending = json!(ending).as_str().map(Into::into);
        episode.claimed = agent.history().is_successful().filter(|_| outcome.ending() == Some(Ending::Done));
        episode.answer = outcome.answer().filter(|_| episode.claimed.is_some()).map(Into::into);
        (episode.steps, episode.routes, episode.usage) = (summary.turns, summary.routes, outcome.usage());
        (episode.cost, episode.duration_seconds) =
            (outcome.cost().map(|all| all - cost), started.elapsed().as_secs_f64());
        Ok(())
    }

    /// Keeps a scored episode, with a picture of its last page if it failed.
    pub async fn record(&mut self, session: &mut Session, mut episode: Episode) -> Result<()> {
        let session = core(session);
        if let (false, Ok(page)) = (episode.passed, session.page().await)
            && let Ok(Ok(png)) = tokio::time::timeout(TIMEOUT, page.screenshot(Scope::Viewport, &[])).await
        {
            write_atomically(&session.folder().join(episode::LAST_PICTURE), &png)?;
        }
        episode.reason = episode.reason.map(|reason| session.redact(&reason));
        episode.details.values_mut().for_each(|detail| vault(&self.settings).redact_json(detail));
        append_line(&self.folder.join(episode::FILE), &json!(episode))?;
        let verdict = episode.reason.as_ref().map_or("passed".into(), |reason| format!("failed: {reason}"));
        let (steps, seconds) = (wend_core::text::count(episode.steps, "step"), episode.duration_seconds);
        (self.say)(&format!("{} ({steps}, {seconds:.1} s) {verdict}", episode.id).replace(char::is_control, " "));
        self.episodes.push(episode);
        Ok(())
    }
}

/// Opens an episode's page under the operator's grants alone. The outer error is one that every episode would meet.
pub async fn open_episode(
    session: &mut wend_session::Session,
    url: &url::Url,
) -> Result<std::result::Result<(), (Miss, String)>> {
    session.page().await?;
    let opened = StepRunner::new(session).call(Verb::Open { url: url.to_string(), new_tab: false }).await;
    session.take_update(&[]);
    match opened {
        Err(error) if error.kind() == ErrorKind::Refused => Err(error),
        opened => Ok(opened.map(drop).map_err(|error| (Miss::Start, error.to_string()))),
    }
}

/// Calls the `referee` of a suite's script. `None` if the page has gone, or does not answer.
pub async fn referee(session: &mut wend_session::Session, script: &'static str, call: Value) -> Option<Value> {
    DialogRule::Dismiss.answer_all(&mut StepRunner::new(session)).await.ok()?;
    tokio::time::timeout(TIMEOUT, session.page().await.ok()?.evaluate_scorer(script, &call)).await.ok()?.ok()
}
