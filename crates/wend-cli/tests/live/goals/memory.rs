//! What the prompt keeps of a long run, and the calls beside the model's own turns.

use serde_json::{Value, json};

use super::script::*;
use crate::harness::{Home, Response, Site};

/// Notes `fact N` at each of its first `turns`, with `padding` characters more.
fn noting(turns: usize, padding: usize, others: impl Fn(&Asked) -> Response + Send + Sync + 'static) -> Site {
    let note = move |turn: usize| {
        let memory = format!("fact {}. {}", turn + 1, "x".repeat(padding));
        saying(json!({ "memory": memory, "action": [{ "wait": { "seconds": 0 } }] }))
    };
    model_with(move |turn, _| if turn < turns { note(turn) } else { done("Finished", true) }, others)
}

fn facts(prompt: &str) -> Vec<usize> {
    prompt.split("fact ").skip(1).map(|rest| rest.split('.').next().unwrap().parse().unwrap()).collect()
}

fn broken(_: &Asked) -> Response {
    Response::new(400, "application/json", r#"{"error": {"message": "not today"}}"#)
}

fn with_purpose(model: &Site, purpose: &str) -> Vec<Asked> {
    asked(model).into_iter().filter(|asked| asked.purpose() == purpose).collect()
}

#[test]
fn the_prompt_stays_bounded_and_its_start_seldom_changes() {
    let model = noting(199, 900, broken);
    pursue("Go on", &model, &["--max-steps", "200", "--no-loop-detection", "--no-message-compaction", "--no-judge"])
        .ok();
    let prompts = prompts(&model);
    assert!(prompts.len() == 200 && prompts.iter().all(|prompt| prompt.len() < 62_000));
    let start = |prompt: &str| prompt.split("</agent_history>").next().unwrap().to_owned();
    assert!(prompts.windows(2).filter(|pair| !pair[1].starts_with(&start(&pair[0]))).count() <= 7);
    assert!(facts(&prompts[199]).starts_with(&[1]) && prompts[199].contains("steps left out"));
}

#[test]
fn only_the_first_and_the_latest_steps_are_shown_on_request() {
    let model = noting(6, 0, broken);
    pursue("Go on", &model, &["--max-history-items", "3"]).exits(0, "the judge call failed");
    assert_eq!(facts(&prompts(&model)[6]), [1, 5, 6]);
    assert_has(&prompts(&model)[6], &["(3 steps left out)"]);
}

#[test]
fn old_steps_are_summarised_once_both_cadence_and_size_are_reached() {
    let home = Home::new();
    let config = "[agent]\nuse_judge = false\nuse_vision = false\nmessage_compaction = { compact_every_n_steps = 3, trigger_token_count = 200, keep_last_items = 2, summary_max_chars = 9 }";
    home.write(".config/wend/config.toml", config);
    let model = noting(6, 100, |_| saying(json!({ "summary": "All well. And more" })));
    let history = run_in(&home, &["agent", "about:blank", "Go on"], &model, &[]).ok().json();
    assert_eq!(
        with_purpose(&model, "compaction").iter().map(|asked| facts(&asked.text())).collect::<Vec<_>>(),
        [[1, 2, 3]]
    );
    assert_eq!(facts(&prompts(&model)[6]), [1, 4, 5, 6]);
    assert_has(section(&prompts(&model)[6], "compacted_memory"), &["unverified", "All well."]);
    assert_eq!(
        (history["items"].as_array().unwrap().len(), &history["compacted_memory"], &history["last_compaction_step"]),
        (7, &json!("All well."), &json!(5))
    );

    let model = noting(6, 100, broken);
    run_in(&home, &["run", "Go on"], &model, &[]).exits(0, "the compaction call failed");
    assert_eq!(facts(&prompts(&model)[6]), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn notes_stand_in_for_their_steps_unless_they_are_disabled() {
    let notes = |asked: &Asked| saying(json!({ "notes": format!("Seen {:?}", facts(&asked.text())) }));
    let (model, flags) = (noting(4, 0, notes), ["--procedural-memory-interval=3", "--no-judge"]);
    pursue("Go on", &model, &flags).ok();
    assert_eq!(
        (section(&prompts(&model)[4], "procedural_memory"), facts(&prompts(&model)[4])),
        ("Seen [1, 2, 3]", vec![3, 4])
    );

    let model = noting(4, 0, notes);
    pursue("Go on", &model, &[&flags[..], &["--disable-procedural-memory"]].concat()).ok();
    assert!(with_purpose(&model, "notes").is_empty());
}

#[test]
fn a_planner_rewrites_the_plan_at_its_interval() {
    let model = noting(2, 0, |asked| {
        saying(json!({ "reasoning": "Because", "plan": [format!("After {:?}", facts(&asked.text()))] }))
    });
    pursue(
        "Go on",
        &model,
        &["--planner-model", "wise", "--planner-interval", "2", "--planner-reasoning", "--no-judge"],
    )
    .ok();
    let plans: Vec<_> = prompts(&model).iter().map(|prompt| section(prompt, "plan").to_owned()).collect();
    assert_eq!(plans, ["[]", "[]", "[1, 2]"].map(|seen| format!("Reasoning: Because\n[>] 0: After {seen}")));
    assert!(with_purpose(&model, "planner").iter().all(|asked| asked.0["model"] == "wise"));
}

#[test]
fn the_judge_sees_the_truth_and_the_page_and_leaves_browser_uses_success_alone() {
    let shop = Site::serve("The lamp costs 24");
    let model = model_with(
        |_, _| done("It costs 42", true),
        |_| saying(json!({ "verdict": false, "failure_reason": "It is 24" })),
    );
    let flags = ["--ground-truth", "twenty-four", "--viewport", "200x100"];
    let ran = run_in(&Home::new(), &["agent", &shop.origin, "Price?"], &model, &flags).exits(0, "It is 24");
    let result: &Value = &ran.json()["items"][0]["result"][0];
    assert_eq!((&result["success"], &result["judgement"]["verdict"]), (&json!(true), &json!(false)));
    assert_has(
        &with_purpose(&model, "judge")[0].text(),
        &["Price?", "twenty-four", "It costs 42", "The lamp costs 24"],
    );
    assert!(!prompts(&model)[0].contains("twenty-four"));
}

#[test]
fn a_prompt_that_is_too_long_for_the_model_is_made_smaller() {
    let shop = Site::serve(&(0..300).map(|at| format!("<a href=/{at}>Link number {at}</a> ")).collect::<String>());
    let model = model(|_, prompt| match prompt.len() {
        ..4000 => done("It fits", true),
        _ => Response::new(
            400,
            "application/json",
            r#"{"error": {"code": "context_length_exceeded", "message": "This model's maximum context length is 1000 tokens"}}"#,
        ),
    });
    assert_eq!(pursue(&format!("Look at {}", shop.origin), &model, &[]).exits(0, "does not fit").stdout, "It fits\n");
}
