//! `wend eval puzzles`: the Next-Gen CAPTCHAs benchmark, on a server that the operator hosts.

mod logs;
mod selection;
mod server;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use url::Url;
use wend_agent::benchmark::{self, core, vault};
use wend_agent::{Agent, Session, Settings};
use wend_session::error::{Error, Result};
use wend_session::{address, trajectory};

use self::logs::Log;
use self::server::Server;
use super::episode::{Episode, Miss, TrajectorySummary};
use super::harness::{Harness, RunSpec, open_episode, referee};
use super::{EvalOptions, Summary, append_line, file_name, merged, sha256};

const REFEREE: &str = include_str!("referee.js");
/// The CrewAI runner reads this file too.
const TASK: &str = include_str!("task.txt");
const SUCCESS: &str = "the server calls the first submission correct";
const TIMEOUT_SECONDS: u64 = 1800;

/// A run of the puzzles.
pub struct Puzzles {
    /// The server, or with a `type` in its query one puzzle.
    pub url: String,
    /// Types and indices. With none, twenty of each type.
    pub puzzles: Option<String>,
    /// A cap on the number of puzzles.
    pub limit: Option<usize>,
    /// The server's seed.
    pub seed: u64,
    /// A new agent for each puzzle, and not for each type.
    pub isolate: bool,
    /// Where the logs go, if anywhere.
    pub log_dir: Option<PathBuf>,
    /// The run's id. The id of an earlier run continues that run.
    pub run_id: Option<String>,
}

struct Player {
    server: Server,
    puzzles: Puzzles,
    run_id: String,
    /// The type of puzzle last played, and the agent that played it.
    agent: Option<(String, Agent)>,
}

impl Puzzles {
    /// A `type` in the address stands for a selection of one.
    fn read_query(&mut self, url: &Url) -> Result<()> {
        let value = |name| url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned());
        let number = |name| {
            let parsed = value(name).map(|text| text.parse::<u64>()).transpose();
            parsed.map_err(|_| Error::input(format!("the {name} in --url must be a whole number")))
        };
        let Some(kind) = value("type") else { return Ok(()) };
        if self.puzzles.is_some() {
            return Err(Error::input("--url names one puzzle and --puzzles others. Give only one of them"));
        }
        let index = number("puzzle_index")?.unwrap_or(0);
        self.puzzles = Some(format!("{kind}:[{index}:{}]", index.saturating_add(1)));
        self.seed = number("seed")?.unwrap_or(self.seed);
        Ok(())
    }

    /// Runs the suite. Returns `None` if the run was only registered.
    pub async fn run(mut self, mut settings: Settings, options: EvalOptions) -> Result<Option<Summary>> {
        let url = address::parse(&self.url, None)?;
        self.read_query(&url)?;
        // The page's script and the server's API hold the answers.
        let site = server::require_own(benchmark::policy(&settings), &url)?;
        benchmark::bar_server(&mut settings, site, Duration::from_secs(TIMEOUT_SECONDS));
        settings.set("exclude-action", "evaluate,navigate,search")?;
        let defaults = json!({
            "max_steps": 1000, "max_actions_per_step": 10, "step_timeout_seconds": TIMEOUT_SECONDS, "use_judge": false,
        });
        let mut harness = Harness::new(settings, defaults, options.say, false).await?;
        let run_id = self.run_id.as_deref().map(file_name);
        let run_id = run_id.unwrap_or_else(|| jiff::Timestamp::now().strftime("%Y%m%d_%H%M%S").to_string());
        let player = Player { server: Server::new(&harness.wend, &url), puzzles: self, run_id, agent: None };
        let summary = player.run(&mut harness, options).await;
        harness.wend.close().await;
        summary
    }
}

impl Player {
    async fn run(mut self, harness: &mut Harness, options: EvalOptions) -> Result<Option<Summary>> {
        let (Puzzles { puzzles, limit, seed, isolate, log_dir, .. }, run_id) = (&self.puzzles, self.run_id.clone());
        let types = self.server.types().await?;
        let chosen = selection::select(puzzles.as_deref(), &types);
        let chosen = chosen.map_err(|problem| Error::input(format!("--puzzles: {problem}")))?;
        let (provider, model) = harness.client.main();
        let name = format!("{run_id}_{provider}_{}", file_name(&model));
        let unlogged = harness.settings.state()?.join(format!("runs/run-{name}"));
        let spec = RunSpec {
            run_id: run_id.clone(),
            folder: log_dir.as_ref().map_or(unlogged, |logs| logs.join(name)),
            suite: json!({ "name": "puzzles", "task_sha256": sha256(TASK.as_bytes()), "success": SUCCESS, "seed": seed, "isolate": isolate }),
            selection: json!({ "puzzles": puzzles, "limit": limit, "installed": types }),
            task_prompt: Some(TASK.trim()),
        };
        if !harness.begin(&spec, &options)? {
            return Ok(None);
        }
        let limit = limit.unwrap_or(usize::MAX);
        self.server.post("agent_metadata", &labels(harness)).await?;
        let work = async |harness: &mut Harness| {
            for (kind, index) in &chosen {
                let is_it =
                    |episode: &Episode| episode.group == *kind && episode.details.get("index") == Some(&json!(index));
                if harness.episodes.len() < limit && !harness.episodes.iter().any(is_it) {
                    self.play(harness, kind, *index).await?;
                }
            }
            Ok(())
        };
        let summary = harness.run(options, work).await?;
        logs::write_summary(&summary, &run_id).map(|()| Some(summary))
    }

    async fn play(&mut self, harness: &mut Harness, kind: &str, index: u32) -> Result<()> {
        self.server.post("clear_last_result", &json!({})).await?;
        // The puzzle's folder is named for its id, which only the page can tell.
        let temporary = wend_os::private::temporary_folder(".tmp")
            .tempdir_in(&harness.folder)
            .map_err(|error| Error::io("write in", &harness.folder, &error))?;
        let mut session = harness.wend.session_in(temporary.path());
        let opened = open_episode(core(&mut session), &self.server.page(kind, index, self.puzzles.seed)).await?;
        let shown = match &opened {
            Ok(()) => referee(core(&mut session), REFEREE, json!({ "call": "start" })).await.unwrap_or_default(),
            Err(_) => Value::Null,
        };
        let id = shown["puzzle_id"].as_str().map_or_else(|| format!("{kind}_{index}"), str::to_owned);
        let mut episode = Episode { id: format!("{kind}/{id}"), ..harness.episode("puzzles", &id, kind) };
        if harness.has_played(&episode.id) {
            return Ok(());
        }
        core(&mut session).move_to(harness.folder.join(&episode.directory))?;
        let log = Log(self.puzzles.log_dir.as_ref().map(|_| core(&mut session).folder().into()));
        log.event("puzzle_start", json!({ "puzzle_type": kind, "puzzle_id": id, "prompt": shown["prompt"] }));
        let mut result = None;
        if shown.is_null() {
            episode.score(opened.err().or(Some((Miss::Start, "the page showed no puzzle".into()))));
        } else {
            result = self.attempt(harness, &mut session, &mut episode, (&id, &log)).await?;
        }

        let said = result.clone().unwrap_or_else(
            || json!({ "user_answer": logs::code(&episode, &TrajectorySummary::read(core(&mut session).folder())) }),
        );
        let fields = json!({
            "puzzle_type": kind, "puzzle_id": id, "correct": episode.passed, "user_answer": said["user_answer"],
            "correct_answer": said["correct_answer"], "elapsed_time": episode.duration_seconds, "timestamp": trajectory::now(),
        });
        let mut line = merged(labels(harness), &fields);
        if let Some(cost) = episode.cost {
            line["cost"] = cost.into();
        }
        vault(&harness.settings).redact_json(&mut line);
        // The page posts a line for each submission itself.
        if result.is_none() {
            self.server.post("benchmark_results", &line).await?;
        }
        episode.details.extend([("index".into(), index.into()), ("result".into(), line.clone())]);
        let mut end = logs::entry(harness.episodes.len() + 1, &episode);
        (end["user_answer"], end["correct_answer"]) = (line["user_answer"].clone(), line["correct_answer"].clone());
        log.event("puzzle_end", end);
        harness.record(&mut session, episode).await?;
        append_line(Path::new(&format!("benchmark_results_{}.json", self.run_id)), &line)
    }

    /// Scores the episode, and gives the server's result if anything was submitted.
    async fn attempt(
        &mut self,
        harness: &Harness,
        session: &mut Session,
        episode: &mut Episode,
        (id, log): (&str, &Log),
    ) -> Result<Option<Value>> {
        let kind = episode.group.clone();
        let mut agent = match self.agent.take().filter(|(own, _)| *own == kind && !self.puzzles.isolate) {
            Some((_, agent)) => agent,
            None => harness.agent(TASK.trim()),
        };
        harness.client.set_call_log(log.call_log());
        let page = core(session).page().await?;
        let over = async { drop(page.evaluate_scorer(REFEREE, &json!({ "call": "wait" })).await) };
        harness.play((&mut agent, session, log.run()), episode, over).await?;
        let heard = referee(core(session), REFEREE, json!({ "call": "peek" })).await;
        let result = match heard.clone().filter(Value::is_object) {
            Some(result) => Some(result),
            None => self.server.last_result(&kind, id).await?,
        };
        episode.score(match &result {
            Some(result) if result["correct"] == true => None,
            Some(result) => Some((Miss::Answer, format!("{} is not the answer", result["user_answer"]))),
            None if heard.is_none() => Some((Miss::Left, "the agent left the puzzle".into())),
            None => Some((Miss::NoSubmission, "nothing was submitted".into())),
        });
        let note = "That puzzle is over. The page now shows a new one. Solve it in the same way.";
        log.screenshots(&benchmark::next_episode(&mut agent, core(session), note))?;
        self.agent = Some((kind, agent));
        Ok(result)
    }
}

fn labels(harness: &Harness) -> Value {
    let (provider, model) = harness.client.main();
    json!({ "model": model, "provider": provider, "agent_framework": "wend" })
}
