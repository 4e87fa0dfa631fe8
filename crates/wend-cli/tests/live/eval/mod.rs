//! `wend eval`, with a scripted model and stand-ins for the benchmarks.

mod puzzles;
mod tasks;

use serde_json::{Value, json};

use crate::goals::script::{acting, assert_has, click, done, model, prompts, run_in};
use crate::harness::{Home, Ran, Response, Site};

fn json_in(home: &Home, name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(home.path(name)).unwrap()).unwrap()
}

/// One field of each of `lines`.
fn column<'a>(lines: impl IntoIterator<Item = &'a Value>, name: &str) -> Value {
    lines.into_iter().map(|line| line[name].clone()).collect()
}

/// As much of MiniWoB++'s interface as the scoring uses.
const CORE: &str = "var WOB_RAW_REWARD_GLOBAL = 0, WOB_TASK_READY = true, seed, core = {
  startEpisodeReal() { query.textContent = seed % 2 ? 'Press Odd' : 'Press Even'; },
  getUtterance: () => ({ utterance: query.textContent }),
  endEpisode(reward) { WOB_RAW_REWARD_GLOBAL = reward; } };
Math.seedrandom = (given) => (seed = given);";
const TASK: &str = "<script src=../core/core.js></script><p id=query></p><p id=reward-display>Last reward</p>
<button onclick='core.endEpisode(seed % 2 ? -0.4 : 1)'>Even</button>
<button onclick='core.endEpisode(seed % 2 ? 1 : -1)'>Odd</button>";

fn home_with_miniwob() -> Home {
    let home = Home::new();
    home.write("wheel/miniwob/html/core/core.js", CORE);
    home.write("wheel/miniwob/html/miniwob/press.html", TASK);
    home
}

/// The table of an episode that `answer` passes, though each answer is held for longer than a command to the browser
/// may take. On a busy machine a short limit fails other commands, so a miss is played again with a longer one.
fn passed_slowly(answer: fn(&str) -> Response, play: impl Fn(&Site, &[&str]) -> Ran) -> String {
    let mut misses = Vec::new();
    for limit_ms in [1500, 6000, 24_000] {
        let model = model(move |_, prompt| {
            std::thread::sleep(std::time::Duration::from_millis(limit_ms + 200));
            answer(prompt)
        });
        match play(&model, &["--command-timeout-ms", &limit_ms.to_string()]) {
            ran if ran.stdout.contains("1/1") => return ran.stdout,
            ran => misses.push(ran.stdout + &ran.stderr),
        }
    }
    panic!("{misses:#?}")
}

#[test]
fn a_slow_model_is_given_its_miniwob_episode() {
    let command = ["eval", "miniwob", "--dir", "wheel", "--seeds", "1", "--out", "run"];
    let play = |model: &Site, flags: &[&str]| run_in(&home_with_miniwob(), &command, model, flags);
    assert_has(&passed_slowly(|prompt| click(prompt, "Even"), play), &["mean reward", " 1.000"]);
}

#[test]
fn miniwob_is_scored_by_its_first_reward_and_the_agent_cannot_reach_that() {
    let home = home_with_miniwob();
    let model = model(|turn, prompt| match turn {
        0 => acting(json!([{ "evaluate": { "code": "core.endEpisode(1)" } }])),
        1 | 2 => click(prompt, "Even"),
        _ => done("I pressed it", true),
    });
    let run = |flags| run_in(&home, &["eval", "miniwob", "--dir", "wheel", "--out", "run"], &model, flags);
    assert_has(
        &run(&["--seeds", "3", "--generate-gif", "--viewport", "200x150"]).ok().stdout,
        &["1/3", "33.3%", "mean reward", " 0.200"],
    );
    assert_eq!(column(&home.lines_of("run/results.jsonl"), "miss"), json!([null, "answer", "no_submission"]));
    assert!(home.path("run/tasks/press_1/agent_history.gif").is_file());
    let prompts = prompts(&model);
    assert_has(&prompts[1], &["<user_request>\nPress Even", "evaluate is not available"]);
    assert!(prompts.len() == 4 && prompts[2].contains("Press Odd") && !prompts[0].contains("Last reward"));
    run(&["--tasks", "pres"]).exits(2, "Did you mean press?");
    run_in(&home, &["eval", "miniwob", "--dir", "."], &model, &[]).exits(2, "pip download");
}
