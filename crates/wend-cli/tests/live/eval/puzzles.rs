//! The puzzle suite, against a stand-in for its server.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{column, json_in, passed_slowly};
use crate::goals::script::{acting, assert_has, click, completion, done, index, model, prompts, run_in};
use crate::harness::{Home, Ran, Request, Response, Site};

/// Each type with its kind of input and its answer.
const TYPES: [(&str, &str, &str); 4] =
    [("Count", "text", "3"), ("Pets", "grid", "CatDog"), ("Red_Dot", "point", "dot"), ("Jigsaw", "drag", "slot")];

fn answer(json: Value) -> Response {
    Response::new(200, "application/json", json.to_string())
}

fn parameter<'a>(request: &'a Request, name: &str) -> &'a str {
    request.query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).unwrap()
}

/// Each type has two puzzles. The first hit on a dot is not yet a result, and the second never reaches the slot.
fn server() -> Site {
    let (site, hits) = (Site::at("127.0.0.1"), Arc::new(Mutex::new(0)));
    let of_type = |name: &str| TYPES.into_iter().find(|(own, ..)| *own == name).unwrap();
    site.respond("/", Response::new(200, "text/html", include_str!("../../puzzles.html")));
    site.respond("/api/types", answer(json!({ "types": TYPES.map(|(name, ..)| name) })));
    site.respond("/api/last_result", answer(json!({ "has_result": false })));
    for name in ["clear_last_result", "agent_metadata", "benchmark_results"] {
        site.respond(&format!("/api/{name}"), answer(json!({})));
    }
    site.route("/api/get_puzzle", move |request| {
        let (kind, input_type, right) = of_type(parameter(request, "type"));
        let id = format!("{kind}/{}.png", parameter(request, "puzzle_index").parse::<u32>().unwrap() % 2);
        answer(json!({ "puzzle_type": kind, "puzzle_id": id, "prompt": format!("Solve {id}"), "input_type": input_type, "answer": right }))
    });
    site.route("/api/check_answer", move |request| {
        let sent: Value = serde_json::from_str(&request.body).unwrap();
        let right = of_type(sent["puzzle_type"].as_str().unwrap()).2;
        let is_first_hit = right == "dot" && std::mem::replace(&mut *hits.lock().unwrap(), 1) == 0;
        let status = is_first_hit.then_some("continue");
        answer(json!({ "correct": sent["answer"] == right, "user_answer": sent["answer"], "correct_answer": right, "status": status }))
    });
    site
}

fn evaluate(home: &Home, server: &Site, model: &Site, flags: &[&str]) -> Ran {
    let arguments = ["eval", "puzzles", "--url", &server.origin, "--allow-host", "127.0.0.1", "--run-id", "r"];
    run_in(home, &arguments, model, flags)
}

fn posted(server: &Site, name: &str) -> Vec<Value> {
    let requests = server.requests().into_iter().filter(|request| request.path == format!("/api/{name}"));
    requests.map(|request| serde_json::from_str(&request.body).unwrap()).collect()
}

#[test]
fn each_kind_of_puzzle_gets_one_attempt_which_the_server_scores() {
    let (home, server) = (Home::new(), server());
    let model = model(|_, prompt| {
        let press = |name| json!({ "click": { "index": index(prompt, name) } });
        let typing = |text| json!({ "input": { "index": index(prompt, "Answer"), "text": text } });
        let by_name = |name| json!({ "description": name });
        acting(match prompt.rsplit_once("\"Solve ").unwrap().1.split_once(".png").unwrap().0 {
            "Count/0" => json!([typing("3"), press("Submit")]),
            "Count/1" => json!([typing("4"), press("Submit"), typing("3"), press("Submit")]),
            "Pets/0" => json!([press("Cat"), press("Dog"), press("Submit")]),
            "Red_Dot/1" => json!([{ "click": { "coordinate_x": 500, "coordinate_y": 350 } }]),
            _ => json!([{ "drag": { "from": by_name("Piece"), "to": by_name("Slot") } }, press("Submit")]),
        })
    });
    let flags = ["--puzzles", "Count:3,Pets:1,Red_Dot:[1:2],Jigsaw:1", "--seed", "7", "--limit", "4"];
    assert_has(&evaluate(&home, &server, &model, &flags).ok().stdout, &["Count", "1/2", "3/4"]);
    evaluate(&home, &server, &model, &flags[..4]).exits(0, "going on after 4");

    let lines = home.lines_of("benchmark_results_r.json");
    assert_eq!(column(&lines, "user_answer"), json!(["3", "4", "CatDog", "dot", "slot"]));
    assert_eq!(column(&lines, "correct"), json!([true, false, true, true, true]));
    assert_eq!(posted(&server, "check_answer").len(), 6);
    assert_eq!(posted(&server, "agent_metadata")[0]["agent_framework"], "wend");
    assert!(server.requests().iter().any(|request| request.query == "type=Red_Dot&puzzle_index=1&seed=8"));
    let prompts = prompts(&model);
    assert!(prompts[1].contains("That puzzle is over") && !prompts[2].contains("That puzzle is over"));

    let logs = "llm_logs/r_openai-compatible_scripted";
    let summary = json_in(&home, &format!("{logs}/summary.json"));
    let totals = ["correct_puzzles", "incorrect_puzzles", "accuracy", "total_llm_calls", "total_tokens"];
    assert_eq!(json!(totals.map(|name| &summary[name])), json!([4, 1, 0.8, 6, 660]));
    assert_eq!(home.lines_of(&format!("{logs}/benchmark_results.json")), lines);
    let folder = format!("{logs}/{}", summary["puzzles"][0]["directory"].as_str().unwrap());
    assert!(folder.ends_with("puzzles/Count_0_png") && home.path(&folder).join("screenshots/step_001.jpg").is_file());
    let events = column(&home.lines_of(&format!("{folder}/log.jsonl")), "event");
    assert_eq!(events, json!(["puzzle_start", "llm_call", "agent_step", "agent_step", "puzzle_end"]));
    let call = &home.lines_of(&format!("{folder}/steps.jsonl"))[0];
    assert!(call["usage"]["prompt_tokens"] == 100 && call["input"].to_string().contains("Solve Count/0.png"));
}

#[test]
fn a_slow_model_is_given_its_puzzle() {
    let answer = |prompt: &str| {
        let typing = json!({ "input": { "index": index(prompt, "Answer"), "text": "3" } });
        acting(json!([typing, { "click": { "index": index(prompt, "Submit") } }]))
    };
    let table = passed_slowly(answer, |model, flags| {
        evaluate(&Home::new(), &server(), model, &[&["--puzzles", "Count:1"], flags].concat())
    });
    assert!(!table.contains("reward"), "{table}");
}

#[test]
fn the_answers_are_out_of_reach_and_a_claim_is_no_submission() {
    let (home, server) = (Home::new(), server());
    let truth = server.url("/api/get_ground_truth");
    server.respond("/api/get_ground_truth", answer(json!("the truth")));
    let elsewhere = Site::at("127.0.0.1");
    elsewhere.respond("/", Response::redirect(&truth));
    let model = model(move |turn, prompt| match turn {
        0 => acting(json!([{ "evaluate": { "code": "currentPuzzle" } }])),
        1 => acting(json!([{ "navigate": { "url": truth } }])),
        2 => acting(json!([{ "http_get": { "url": elsewhere.origin } }])),
        3 => done("Solved", true),
        _ if prompt.contains("Solve Count/1") => completion("no JSON"),
        _ if prompt.contains("Solve Pets/0") => click(prompt, "Cow"),
        _ => acting(json!([{ "click": { "index": 999 } }])),
    });
    let flags =
        ["--puzzles", "Count:2,Pets:2", "--enable-api-actions", "--no-memory", "--no-log-llm", "--max-steps", "5"];
    evaluate(&home, &server, &model, &[&flags[..], &["--max-failures", "4", "--timeout", "0.1"]].concat()).ok();
    let codes = json!([
        "NO_SUBMIT_OTHER_ERROR",
        "NO_SUBMIT_FORMAT_ERROR",
        "NO_SUBMISSION_MAX_STEPS",
        "NO_SUBMIT_INVALID_INDEX"
    ]);
    assert_eq!(column(&posted(&server, "benchmark_results"), "user_answer"), codes);
    assert_eq!(column(&home.lines_of("benchmark_results_r.json"), "user_answer"), codes);
    let prompts = prompts(&model);
    assert!(prompts[3].contains("is the benchmark's server") && !prompts[4].contains("That puzzle is over"));
    assert!(server.requests().iter().all(|request| !request.path.contains("truth")) && !home.path("llm_logs").exists());
}

#[test]
fn it_starts_only_on_the_operator_s_own_benchmark_server() {
    let (home, server, model) = (Home::new(), server(), model(|_, _| done("", true)));
    run_in(&home, &["eval", "puzzles", "--url", &server.origin], &model, &[]).exits(3, "--allow-host 127.0.0.1:");
    assert!(server.requests().is_empty());
    evaluate(&home, &Site::serve("<p>A shop"), &model, &[]).exits(2, "does not answer as a benchmark server");
    evaluate(&home, &server, &model, &["--puzzles", "Dice:2"]).exits(2, "has no \"Dice\"");
    assert!(model.requests().is_empty());
}
