//! Goals through the binary, on each provider.

use serde_json::json;

use super::calls;
use super::mocks::{self, KEY, MODEL, error};
use crate::harness::{Home, Ran, Site};

fn pursue(variables: &[(&str, &str)], flags: &[&str]) -> Ran {
    let home = Home::new();
    Ran::of(home.command(&[&["run", "Say the answer", "--no-judge"], flags].concat()).envs(variables.iter().copied()))
}

#[test]
fn every_provider_serves_a_goal_from_its_own_variables() {
    let providers = [
        ("openai-compatible", "OPENAI"),
        ("azure-openai", "AZURE_OPENAI"),
        ("deepseek", "DEEPSEEK"),
        ("groq", "GROQ"),
        ("cerebras", "CEREBRAS"),
        ("mistral", "MISTRAL"),
        ("openrouter", "OPENROUTER"),
        ("vercel", "AI_GATEWAY"),
        ("qwen", "DASHSCOPE"),
        ("doubao", "ARK"),
        ("vllm", "VLLM"),
        ("anthropic", "ANTHROPIC"),
        ("gemini", "GEMINI"),
        ("ollama", "OLLAMA"),
    ];
    for (provider, prefix) in providers {
        let site = mocks::provider(provider, MODEL);
        let ([url, key, model], base) =
            (["BASE_URL", "API_KEY", "MODEL"].map(|suffix| format!("{prefix}_{suffix}")), site.url("/v1"));
        let variables = [(url.as_str(), base.as_str()), (&model, MODEL), (&key, KEY)];
        let needed = match provider {
            "vllm" => 1,
            "ollama" => 2,
            _ => 3,
        };
        let ran = pursue(&variables[..needed], &["--debug-llm"]).exits(0, &format!("{MODEL} ({provider})"));
        assert_eq!(ran.stdout, "the answer\n");
        assert_eq!(calls(&site).len(), 1, "{provider} rejected a request: {}", ran.stderr);
        assert!(
            ran.stderr.contains("] request: {") && ran.stderr.contains("] HTTP 200: {") && !ran.stderr.contains(KEY)
        );
    }
}

#[test]
fn flags_reach_the_provider_and_one_that_it_lacks_is_a_warning() {
    let site = mocks::provider("gemini", MODEL);
    let flags = ["--llm", "google", "--model", MODEL, "--base-url", &site.url("/v1"), "--api-key", KEY];
    let sampling = [
        "--thinking-budget",
        "-1",
        "--temperature",
        "0.2",
        "--reasoning-effort",
        "low",
        "--structured-output-mode",
        "prompt_only",
    ];
    pursue(&[("WEND_MAX_OUTPUT_TOKENS", "99")], &[&flags[..], &sampling].concat())
        .exits(0, "no use for this --reasoning-effort");
    let thinking = json!({ "thinkingBudget": -1, "includeThoughts": true });
    assert_eq!(
        calls(&site)[0]["generationConfig"],
        json!({ "temperature": 0.2, "maxOutputTokens": 99, "thinkingConfig": thinking })
    );
}

#[test]
fn a_mistake_shows_before_a_browser_is_looked_for() {
    let site = Site::at("127.0.0.1");
    let url = site.url("/v1");
    let variables =
        [("WEND_CHROME", "/missing"), ("ANTHROPIC_BASE_URL", &url), ("GROQ_BASE_URL", &url), ("WEND_MODEL", MODEL)];
    for (flags, says) in [
        ("--provider anthropic", "Set ANTHROPIC_API_KEY"),
        ("--provider anthropic --api-key k --fallback-model groq:m", "Set GROQ_API_KEY"),
        ("--provider anthropic --api-key k --anthropic-thinking-budget 100", "at least 1024"),
        ("--provider anthropic --api-key k --thinking-budget 2000 --thinking-level low", "not both"),
        ("--temperature hot", "from 0 to 2"),
        ("--model-price m=free", "INPUT/CACHED/OUTPUT"),
    ] {
        pursue(&variables, &flags.split(' ').collect::<Vec<_>>()).exits(2, says);
    }
    assert!(site.requests().is_empty());
}

#[test]
fn a_run_falls_back_to_another_provider_and_says_so() {
    let (main, spare) = (Site::at("127.0.0.1"), mocks::provider("anthropic", MODEL));
    main.respond("/v1/chat/completions", error(429, "Slow down"));
    let variables = [("ANTHROPIC_BASE_URL", &*spare.origin), ("ANTHROPIC_API_KEY", KEY)];
    let flags = ["--base-url", &main.url("/v1"), "--model", "main", "--fallback-model", "anthropic:m-1"];
    assert_eq!(pursue(&variables, &flags).exits(0, "m-1 (anthropic) takes over").stdout, "the answer\n");
    pursue(&variables, &flags[..4]).exits(1, "rate limit was reached");
}

#[test]
fn neither_a_turn_nor_the_judge_asks_claude_5_for_its_reasoning() {
    let site = mocks::provider("anthropic", MODEL);
    let flags = ["--model", "anthropic:claude-opus-5-6", "--base-url", &site.url("/v1"), "--api-key", KEY];
    Home::new().run(&[&["run", "Say the answer"], &flags[..]].concat());
    let calls = calls(&site);
    assert!(calls.iter().any(|call| call["tools"][0]["name"] != "agent_output"), "the judge was not asked");
    assert!(!calls.iter().any(mocks::asks_for_reasoning));
}
