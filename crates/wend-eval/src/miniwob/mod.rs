//! `wend eval miniwob`: the MiniWoB++ tasks, scored by their own reward.

mod site;

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use url::Url;
use wend_agent::Settings;
use wend_agent::benchmark::core;
use wend_core::text::{Quoted, glob, suggestion};
use wend_flow::Run;
use wend_session::error::{Error, Result};
use wend_session::folder::resolved;

use self::site::Site;
use super::episode::Miss;
use super::harness::{Harness, RunSpec, open_episode, referee};
use super::{EvalOptions, Summary, sha256};

const REFEREE: &str = include_str!("referee.js");
const SUCCESS: &str = "the first raw reward is 1, with no time limit";

/// A run of MiniWoB++.
pub struct MiniWob {
    /// The `html` folder of MiniWoB++, or a folder near that.
    pub dir: PathBuf,
    /// The names of tasks, in which `*` stands for anything. With none, every task is played.
    pub tasks: Vec<String>,
    /// Each task is played once with each seed.
    pub seeds: Range<u32>,
    /// The run's folder.
    pub out: Option<PathBuf>,
}

/// The folder that holds `core` and `miniwob`, from the top of a clone or an unpacked wheel, or from the tasks' own.
fn root(dir: &Path) -> Result<PathBuf> {
    let mut near = ["", "html", "miniwob/html", ".."].into_iter().map(|path| resolved(&dir.join(path)));
    near.find(|root| root.join("core/core.js").is_file() && root.join("miniwob").is_dir()).ok_or_else(|| {
        Error::input(format!(
            "{} does not hold MiniWoB++. To get it:\n  pip download --no-deps miniwob==1.1.0\n  \
             python3 -m zipfile -e miniwob-1.1.0-*.whl DIR",
            dir.display()
        ))
    })
}

/// The names of all tasks, and a hash of their pages and the code that scores them.
fn list_tasks(root: &Path) -> Result<(Vec<String>, String)> {
    let folder = root.join("miniwob");
    let entries = std::fs::read_dir(&folder).map_err(|error| Error::io("read", &folder, &error))?;
    let name = |entry: std::fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".html")?.to_owned());
    let mut names: Vec<_> = entries.flatten().filter_map(name).filter(|name| !name.starts_with('.')).collect();
    names.sort();
    let files = names.iter().map(|name| folder.join(format!("{name}.html"))).chain([root.join("core/core.js")]);
    let bytes = files.map(|file| std::fs::read(&file).map_err(|error| Error::io("read", &file, &error)));
    let hash = sha256(&bytes.collect::<Result<Vec<_>>>()?.concat());
    Ok((names, hash))
}

impl MiniWob {
    fn chosen(&self, all: Vec<String>) -> Result<Vec<String>> {
        if let Some(unknown) = self.tasks.iter().find(|pattern| !all.iter().any(|name| glob(pattern, name))) {
            let hint = suggestion(unknown, all.iter().map(String::as_str));
            return Err(Error::input(format!("there is no task {}{hint}", Quoted(unknown))));
        }
        let is_chosen = |name: &String| self.tasks.is_empty() || self.tasks.iter().any(|pattern| glob(pattern, name));
        Ok(all.into_iter().filter(is_chosen).collect())
    }

    /// Runs the suite. Returns `None` if the run was only registered.
    pub async fn run(self, mut settings: Settings, options: EvalOptions) -> Result<Option<Summary>> {
        let root = root(&self.dir)?;
        let (all, hash) = list_tasks(&root)?;
        let (names, site) = (self.chosen(all)?, Site::serve(root).await?);
        settings.set("allow-host", &site.address.to_string())?.set("exclude-action", "evaluate,navigate,search")?;
        let defaults = json!({ "max_steps": 30, "use_judge": false });
        let mut harness = Harness::new(settings, defaults, options.say, false).await?;
        let suite = json!({ "name": "miniwob", "sha256": hash, "success": SUCCESS });
        let selection = json!({ "tasks": names, "seeds": [self.seeds.start, self.seeds.end] });
        if !harness.begin(&RunSpec::new(&harness.wend, self.out, suite, selection), &options)? {
            return Ok(None);
        }
        let work = async |harness: &mut Harness| {
            // A run that is stopped early has then played every task about equally often.
            for (seed, name) in self.seeds.flat_map(|seed| names.iter().map(move |name| (seed, name))) {
                let url = wend_session::address::parse(&format!("http://{}/miniwob/{name}.html", site.address), None)?;
                play(harness, &url, name, seed).await?;
            }
            Ok(())
        };
        harness.run(options, work).await.map(Some)
    }
}

async fn play(harness: &mut Harness, url: &Url, name: &str, seed: u32) -> Result<()> {
    let id = format!("{name}#{seed}");
    if harness.has_played(&id) {
        return Ok(());
    }
    let mut episode = harness.episode("tasks", &id, name);
    let mut session = harness.session(&episode);
    let opened = open_episode(core(&mut session), url).await?;
    let started = referee(core(&mut session), REFEREE, json!({ "call": "start", "seed": seed })).await;
    let miss = match (opened, started) {
        (Ok(()), Some(Value::String(instruction))) => {
            core(&mut session).look().await?;
            let page = core(&mut session).page().await?;
            let over = async { drop(page.evaluate_scorer(REFEREE, &json!({ "call": "wait" })).await) };
            harness.play((&mut harness.agent(&instruction), &mut session, Run::new()), &mut episode, over).await?;
            let reward = referee(core(&mut session), REFEREE, json!({ "call": "peek" })).await;
            episode.details.extend([("instruction".into(), json!(instruction)), ("reward".into(), json!(reward))]);
            match reward.map(|reward| reward.as_f64()) {
                Some(Some(1.0)) => None,
                Some(Some(reward)) => Some((Miss::Answer, format!("the reward is {reward}"))),
                Some(None) => Some((Miss::NoSubmission, "the task was not finished".into())),
                None => Some((Miss::Left, "the agent left the task".into())),
            }
        }
        (opened, _) => opened.err().or(Some((Miss::Start, "the page did not start an episode".into()))),
    };
    episode.score(miss);
    harness.record(&mut session, episode).await
}
