//! `wend eval tasks`: the user's own goals, each with what must be true at its end.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use wend_agent::benchmark::{self, core};
use wend_agent::{Session, Settings};
use wend_core::step::Step;
use wend_core::text::{Quoted, clip, fold, glob, text_of};
use wend_core::verb::{Condition, Verb};
use wend_flow::Run;
use wend_session::address;
use wend_session::error::{Error, Result};
use wend_session::folder::read_text_within;

use super::episode::Miss;
use super::harness::{Harness, RunSpec, open_episode};
use super::{EvalOptions, Summary, sha256};

const MAX_SUITE_BYTES: usize = 64 << 20;
const SUCCESS: &str = "every part of the task's expect holds for the answer and the final page";

/// How targets are found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Route {
    /// By the tree, and then by sight.
    Auto,
    /// Never by sight.
    Tree,
    /// Always by sight, even where the model gave a ref.
    Vision,
}

/// A run of a suite of tasks.
pub struct Tasks {
    /// The file of tasks, in JSON Lines.
    pub suite: PathBuf,
    /// The run's folder.
    pub out: Option<PathBuf>,
    /// The baseline to measure.
    pub route: Route,
    /// How often each task is played.
    pub repeats: u32,
}

#[derive(Deserialize)]
struct Written {
    id: Value,
    url: String,
    task: String,
    expect: Expect,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expect {
    answer: Option<Value>,
    text: Option<String>,
    no_text: Option<String>,
    url: Option<String>,
}

struct Task {
    id: String,
    url: Url,
    goal: String,
    /// Any of these answers is right.
    answers: Vec<String>,
    conditions: Vec<Condition>,
}

impl Task {
    fn read(line: &str, folder: &Path) -> std::result::Result<Self, String> {
        let Written { id, url, task, expect } = serde_json::from_str(line).map_err(|error| {
            let message = error.to_string().replace(" at line 1 column", " at column");
            format!("{message}. Each line is one object with id, url, task and expect")
        })?;
        let answers =
            expect.answer.iter().flat_map(|json| json.as_array().map_or(std::slice::from_ref(json), |all| all));
        let answers: Vec<_> = answers.map(text_of).collect();
        let texts = answers.iter().chain(&expect.text).chain(&expect.no_text).chain(&expect.url);
        if texts.clone().next().is_none() || texts.clone().any(|text| text.trim().is_empty()) {
            return Err("expect needs an answer, text, no_text or url, and none may be empty".into());
        }
        if task.trim().is_empty() || id.is_null() || text_of(&id).trim().is_empty() {
            return Err("the id and the task must not be empty".into());
        }
        let conditions =
            [expect.url.map(Condition::Url), expect.text.map(Condition::Text), expect.no_text.map(Condition::NoText)];
        let url = address::parse(&url, Some(folder)).map_err(|error| error.to_string())?;
        Ok(Self { id: text_of(&id), url, goal: task, answers, conditions: conditions.into_iter().flatten().collect() })
    }

    async fn check(&self, session: &mut Session, answer: Option<&str>) -> Option<(Miss, String)> {
        if !self.answers.is_empty() && !self.answers.iter().any(|right| answer.is_some_and(|own| agrees(own, right))) {
            let given = answer.map_or("missing".into(), |answer| Quoted(&clip(answer, 200)).to_string());
            return Some((Miss::Answer, format!("the answer is {given}, and not {}", Quoted(&self.answers[0]))));
        }
        for condition in &self.conditions {
            let step = Step { timeout: Some(Duration::ZERO), ..Verb::Expect { condition: condition.clone() }.into() };
            if wend_session::StepRunner::new(core(session)).call(step).await.is_err() {
                return Some((Miss::Page, format!("the final page fails: expect {condition}")));
            }
        }
        None
    }
}

/// The whole answer must agree, or else one that lists every candidate would pass.
fn agrees(answer: &str, right: &str) -> bool {
    let bare = |text: &str| fold(text).trim_end_matches('.').to_owned();
    glob(&bare(right), &bare(answer))
}

fn read_suite(path: &Path) -> Result<(Vec<Task>, String)> {
    let (text, mut ids) = (read_text_within(path, MAX_SUITE_BYTES)?, HashSet::new());
    let lines: Vec<_> = (1..).zip(text.split('\n').map(str::trim)).filter(|(_, line)| !line.is_empty()).collect();
    let read = |(number, line): &(usize, &str)| {
        let task = Task::read(line, path.parent().unwrap_or(Path::new(".")));
        task.and_then(|task| match ids.insert(task.id.clone()) {
            true => Ok(task),
            false => Err(format!("an earlier task has the id {} too", Quoted(&task.id))),
        })
        .map_err(|problem| Error::input(format!("{}:{number}: {problem}", path.display())))
    };
    let tasks = lines.iter().map(read).collect::<Result<Vec<_>>>()?;
    if tasks.is_empty() {
        return Err(Error::input(format!("{} holds no task", path.display())));
    }
    // The hash must be the same on a machine that checks the file out with other line endings.
    let content: String = lines.iter().map(|(_, line)| format!("{line}\n")).collect();
    Ok((tasks, sha256(content.as_bytes())))
}

impl Tasks {
    /// Runs the suite. Returns `None` if the run was only registered.
    pub async fn run(self, mut settings: Settings, options: EvalOptions) -> Result<Option<Summary>> {
        let (tasks, hash) = read_suite(&self.suite)?;
        if self.route == Route::Tree {
            settings.set("grounding-model", "none")?;
        }
        let defaults = json!({ "max_steps": 50, "use_vision": "auto", "use_judge": false });
        let is_blind = benchmark::options(&settings, &defaults)?.use_vision == wend_browser_use::options::Vision::Never;
        let by_sight = self.route == Route::Vision;
        let mut harness = Harness::new(settings, defaults, options.say, by_sight).await?;
        if by_sight && (is_blind || !harness.client.can_ground()) {
            return Err(Error::input("--route vision needs vision, and a --grounding-model that reads images"));
        }
        let route = format!("{:?}", self.route).to_lowercase();
        let suite = json!({ "name": "tasks", "sha256": hash, "success": SUCCESS, "route": route });
        if !harness
            .begin(&RunSpec::new(&harness.wend, self.out, suite, json!({ "repeats": self.repeats })), &options)?
        {
            return Ok(None);
        }
        let work = async |harness: &mut Harness| {
            for (repeat, task) in (1..=self.repeats).flat_map(|repeat| tasks.iter().map(move |task| (repeat, task))) {
                let id = if repeat == 1 { task.id.clone() } else { format!("{}#{repeat}", task.id) };
                if !harness.has_played(&id) {
                    play(harness, task, &id).await?;
                }
            }
            Ok(())
        };
        harness.run(options, work).await.map(Some)
    }
}

async fn play(harness: &mut Harness, task: &Task, id: &str) -> Result<()> {
    let mut episode = harness.episode("tasks", id, &task.id);
    let mut session = harness.session(&episode);
    let mut miss = open_episode(core(&mut session), &task.url).await?.err();
    if miss.is_none() {
        let players = (&mut harness.agent(&task.goal), &mut session, Run::new());
        harness.play(players, &mut episode, std::future::pending()).await?;
        miss = task.check(&mut session, episode.answer.as_deref()).await;
    }
    // A page that happens to be as expected is no success for a model that never answered.
    let is_unserved = episode.ending.as_deref() == Some("provider");
    episode.score(miss.or(is_unserved.then(|| (Miss::NoSubmission, "the provider failed".into()))));
    harness.record(&mut session, episode).await
}
