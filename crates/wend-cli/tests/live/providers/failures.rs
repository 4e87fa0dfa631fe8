//! What goes wrong with providers: each case is named as what it is, and retried only if it may pass.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;
use wend_llm::{Choice, Error, OpenAiApi, Part, Role, Unusable};

use super::mocks::{self, DONE, KEY, MODEL, chat, error, reply};
use super::{ask, ask_with, calls, choice, connect};
use crate::harness::{Response, Site};

/// Gives these answers in turn, and the last one from then on.
fn scripted(provider: &str, answers: Vec<Response>) -> Site {
    let (site, turn) = (Site::at("127.0.0.1"), AtomicUsize::new(0));
    site.route(&mocks::path(provider, MODEL), move |_| {
        answers[turn.fetch_add(1, Ordering::SeqCst).min(answers.len() - 1)].clone()
    });
    site
}

#[test]
fn an_error_is_named_and_retried_only_if_it_may_pass() {
    let page = |status| {
        Response::new(status, "text/html", "<html><title>Bad Gateway</title><h1>Oops").header("retry-after", "0")
    };
    let coded = |status, code: &str| reply(status, &json!({ "error": { "message": "no", "code": code } }));
    let exhausted = |period: &str, delay: &str| {
        let details = json!([
            { "@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{ "quotaId": format!("Requests{period}") }] },
            { "@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay },
        ]);
        reply(429, &json!({ "error": { "code": 429, "message": "Quota exceeded", "details": details } }))
    };
    let overflow = "does not fit the model's context";
    let cases = [
        ("openai", error(429, "Slow down."), 4, "rate limit was reached: Slow down. Try"),
        ("openai", coded(429, "insufficient_quota"), 1, "rate limit"),
        ("openai", reply(429, &json!({})).header("retry-after", "Fri, 31 Dec 2100 23:59:59 GMT"), 1, "rate limit"),
        ("openai", reply(429, &json!({})).header("retry-after-ms", "1").header("retry-after", "999"), 4, "rate limit"),
        ("gemini", exhausted("PerMinute", "0.001s"), 4, "rate limit"),
        ("gemini", exhausted("PerMinute", "78413s"), 1, "rate limit"),
        ("gemini", exhausted("PerDay", "0s"), 1, "rate limit"),
        ("anthropic", error(529, "Overloaded"), 4, "HTTP 529: Overloaded"),
        ("openai", page(502), 4, "HTTP 502: Bad Gateway"),
        ("openai", page(200), 1, "no model's reply. Check --base-url"),
        ("openai", Response::new(307, "text/plain", "").header("location", "/elsewhere"), 1, "not followed"),
        (
            "openrouter",
            reply(200, &json!({ "error": { "code": 402, "message": "No credits" } })),
            1,
            "HTTP 402: No credits",
        ),
        ("openai", error(401, &format!("Incorrect key: {KEY}")), 1, "rejected the key (HTTP 401): Incorrect key: …"),
        ("gemini", error(400, "API key not valid. Please pass a valid API key."), 1, "rejected the key"),
        ("ollama", reply(404, &json!({ "error": "model 'm-1' not found" })), 1, "not found. Run: ollama pull m-1"),
        ("openai", error(400, "Unsupported value: 'temperature'"), 2, "HTTP 400: Unsupported value"),
        ("openai", coded(400, "context_length_exceeded"), 1, overflow),
        ("anthropic", error(400, "prompt is too long: 250000 tokens > 200000 maximum"), 1, overflow),
        (
            "gemini",
            error(400, "The input token count (2000000) exceeds the maximum number of tokens allowed"),
            1,
            overflow,
        ),
        ("vllm", reply(400, &json!({ "message": "This model's maximum context length is 4096 tokens" })), 1, overflow),
        ("ollama", reply(400, &json!({ "error": "the input length exceeds the context length" })), 1, overflow),
    ];
    for (provider, answer, attempts, says) in cases {
        let site = scripted(provider, vec![answer]);
        let message = ask(&connect(&choice(provider, &site))).unwrap_err().to_string();
        assert!(message.contains(says) && !message.contains(KEY), "{message:?} lacks {says:?}");
        assert_eq!(calls(&site).len(), attempts, "{message}");
    }
}

#[test]
fn a_reply_that_cannot_be_used_says_why() {
    let refusal = || Err(Unusable::Refusal("I cannot".into()));
    let ok = |body| reply(200, &body);
    let ended = |reason: &str| {
        ok(json!({ "candidates": [{ "content": { "parts": [{ "text": DONE }] }, "finishReason": reason }] }))
    };
    let cases = [
        ("openai", chat(&DONE[..60], "length"), Err(Unusable::CutOff)),
        ("openai", chat("Gladly.", "stop"), Err(Unusable::NoJson)),
        ("openai", chat("{}", "stop"), Err(Unusable::Invalid("\"action\" is a required property".into()))),
        ("openai", ok(json!({ "choices": [{ "message": { "refusal": "I cannot" } }] })), refusal()),
        (
            "azure-openai",
            reply(400, &json!({ "error": { "code": "content_filter", "message": "" } })),
            Err(Unusable::Filtered),
        ),
        (
            "anthropic",
            ok(json!({ "content": [{ "type": "text", "text": "I cannot" }], "stop_reason": "refusal" })),
            refusal(),
        ),
        (
            "anthropic",
            ok(json!({ "content": [{ "type": "tool_use", "input": {} }], "stop_reason": "max_tokens" })),
            Err(Unusable::CutOff),
        ),
        ("gemini", ok(json!({ "promptFeedback": { "blockReason": "SAFETY" } })), Err(Unusable::Filtered)),
        ("gemini", ok(json!({ "candidates": [{ "finishReason": "MAX_TOKENS" }] })), Err(Unusable::CutOff)),
        ("gemini", ended("CONTINUATION"), Err(Unusable::CutOff)),
        ("gemini", ended("ESCALATION"), Err(Unusable::Filtered)),
        ("gemini", ended("IMAGE_PROHIBITED_CONTENT"), Err(Unusable::Filtered)),
        ("gemini", ended("MALFORMED_RESPONSE"), Err(Unusable::Stopped("MALFORMED_RESPONSE".into()))),
        (
            "anthropic",
            ok(
                json!({ "content": [], "stop_reason": "refusal", "stop_details": { "category": "cyber", "explanation": "No" } }),
            ),
            Err(Unusable::Refusal("(category cyber) No".into())),
        ),
        (
            "anthropic",
            ok(json!({ "content": [{ "type": "text", "text": DONE }], "stop_reason": "schema_enforcement_failed" })),
            Err(Unusable::Stopped("schema_enforcement_failed".into())),
        ),
        ("ollama", ok(json!({ "message": { "content": "{" }, "done_reason": "length" })), Err(Unusable::CutOff)),
        (
            "groq",
            reply(400, &json!({ "error": { "message": "", "failed_generation": format!("Sure: {DONE}") } })),
            Ok(()),
        ),
        (
            "mistral",
            ok(json!({ "choices": [{ "message": { "content": [{ "type": "text", "text": DONE }] } }] })),
            Ok(()),
        ),
    ];
    for (provider, answer, expected) in cases {
        let site = scripted(provider, vec![answer]);
        assert_eq!(ask(&connect(&choice(provider, &site))).unwrap().output.map(drop), expected, "{provider}");
        assert_eq!(calls(&site).len(), 1);
    }
}

#[test]
fn a_call_gets_past_a_passing_fault_and_a_rejected_schema() {
    let site =
        scripted("openai", vec![error(503, "busy"), error(400, "unknown field response_format"), chat(DONE, "stop")]);
    let models = connect(&choice("openai", &site));
    assert!(ask(&models).unwrap().output.is_ok() && ask(&models).is_ok());
    assert_eq!(
        calls(&site).iter().map(|call| call["response_format"].is_object()).collect::<Vec<_>>(),
        [true, true, false, false]
    );
}

#[test]
fn a_response_that_did_not_complete_says_why() {
    let incomplete =
        |reason: &str| json!({ "status": "incomplete", "incomplete_details": { "reason": reason }, "output": [] });
    let refusal = json!([{ "type": "message", "content": [{ "type": "refusal", "refusal": "I cannot" }] }]);
    for (answer, says, attempts) in [
        (incomplete("max_output_tokens"), "cut off", 1),
        (incomplete("content_filter"), "content filter", 1),
        (incomplete("reasoning_deadline_exceeded"), "(reasoning_deadline_exceeded)", 1),
        (json!({ "status": "completed", "output": refusal }), "refused: I cannot", 1),
        (
            json!({ "status": "failed", "output": [], "error": { "code": "server_error", "message": "Oops" } }),
            "500: Oops",
            4,
        ),
    ] {
        let site = Site::at("127.0.0.1");
        site.respond("/v1/responses", reply(200, &answer).header("retry-after", "0"));
        let asked = ask(&connect(&Choice { openai_api: Some(OpenAiApi::Responses), ..choice("openai", &site) }));
        let message = asked.map_or_else(|error| error.to_string(), |answer| answer.output.unwrap_err().to_string());
        assert!(message.contains(says) && calls(&site).len() == attempts, "{message}");
    }
}

#[test]
fn a_wait_that_the_provider_asks_for_does_not_count_against_the_timeout() {
    let site = scripted("openai", vec![reply(429, &json!({})).header("retry-after", "1"), chat(DONE, "stop")]);
    let models = connect(&Choice { timeout: Some(Duration::from_secs(1)), ..choice("openai", &site) });
    assert!(ask(&models).unwrap().output.is_ok());
}

#[test]
fn the_operator_s_own_server_has_time_to_load_its_model() {
    let mut answers = vec![error(503, "Loading model"); 6];
    answers.push(chat(DONE, "stop"));
    assert!(ask(&connect(&choice("vllm", &scripted("vllm", answers)))).unwrap().output.is_ok());

    let site = Site::at("127.0.0.1");
    let timeout = |(provider, model): (&str, &str)| {
        let models = connect(&Choice { model: Some(model.into()), ..choice(provider, &site) });
        models.model(Role::Main).timeout().as_secs()
    };
    let models = [("ollama", MODEL), ("vllm", MODEL), ("anthropic", "claude-opus-5-6"), ("openai", MODEL)];
    assert_eq!(models.map(timeout), [600, 600, 180, 60]);
}

#[test]
fn a_stall_ends_at_the_timeout() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let (site, base_url) = (Site::at("127.0.0.1"), Some(format!("http://{}/v1", silent.local_addr().unwrap())));
    let models = connect(&Choice { base_url, timeout: Some(Duration::from_millis(100)), ..choice("openai", &site) });
    assert!(matches!(ask(&models), Err(Error::Timeout(0.1))));
}

#[test]
fn the_fallback_takes_the_request_and_the_rest_of_the_run() {
    let site = Site::at("127.0.0.1");
    site.route("/v1/chat/completions", |request| match mocks::body(request)["model"] == "spare" {
        true => chat(DONE, "stop"),
        false => error(403, "suspended"),
    });
    let roles = [(Role::Planner, "planner".into())].into();
    let models = connect(&Choice { fallback: Some("spare".into()), roles, ..choice("openai", &site) });
    let answered = |role| ask_with(&models, role, &[Part::Text("page".into())]).map(|completion| completion.model).ok();
    assert_eq!(
        [Role::Planner, Role::Main, Role::Judge].map(answered),
        [None, Some("spare".into()), Some("spare".into())]
    );
    assert_eq!(
        calls(&site).iter().map(|call| call["model"].clone()).collect::<Vec<_>>(),
        ["planner", MODEL, "spare", "spare"]
    );
}
