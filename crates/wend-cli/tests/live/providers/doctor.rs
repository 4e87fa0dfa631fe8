//! `wend doctor --model`, which sends the agent's real schema to each stand-in.

use super::calls;
use super::mocks::{self, KEY, MODEL, chat, error};
use crate::goals::script::assert_has;
use crate::harness::{Home, Ran, Site};

/// The browser is one to attach to, which the doctor does not try.
fn doctor(provider: &str, model: &str, site: &Site, flags: &str) -> Ran {
    let (home, origin) = (Home::new(), &site.origin);
    let line = format!(
        "doctor --cdp-url {origin} --provider {provider} --model {model} --base-url {origin}/v1 --api-key {KEY} {flags}"
    );
    Ran::of(home.command(&line.split_whitespace().collect::<Vec<_>>()).env("PATH", home.path("none")))
}

#[test]
fn each_current_model_takes_the_agent_s_first_request() {
    let hosted = wend_llm::current_models().filter(|(provider, _)| *provider != "local");
    for (provider, model) in hosted.chain([("openrouter", "anthropic/claude-sonnet-5.6")]) {
        let site = mocks::provider(provider, model);
        let said = doctor(provider, model, &site, "").ok().stdout;
        assert_has(&said, &["ok    call     answered with an action", "100 tokens in and 10 out"]);
        let [call] = calls(&site).try_into().unwrap_or_else(|_| panic!("{provider} rejected a request: {said}"));
        assert!(call.to_string().contains("navigate") && !said.contains(KEY), "{call}");
    }
}

#[test]
fn a_failed_call_names_what_to_change() {
    let (_, current) = wend_llm::current_models().next().unwrap();
    let openai = || mocks::provider("openai-compatible", MODEL);
    let answering = |response| {
        let site = Site::at("127.0.0.1");
        site.respond("/v1/chat/completions", response);
        site
    };
    for (model, site, flags, says) in [
        ("gpt-5", openai(), "--fallback-model m-1", current),
        ("gpt-6.2-sol", openai(), "--reasoning-effort none", "Leave out --reasoning-effort"),
        ("gpt-5.5-pro", openai(), "--openai-api chat", "Pass --openai-api responses"),
        (MODEL, answering(error(401, "Incorrect key")), "", "Check --api-key"),
        (MODEL, answering(error(404, "Not Found")), "", "Check --base-url"),
        (MODEL, answering(chat("{", "length")), "", "Raise --max-output-tokens"),
        (MODEL, answering(chat(r#"{"action": [{"fly": {}}]}"#, "stop")), "", "another --structured-output-mode"),
    ] {
        assert_has(
            &doctor("openai", model, &site, flags).exits(1, "cannot pursue a goal").stdout,
            &["FAIL  call", says],
        );
    }
}

#[test]
fn a_call_that_works_only_with_less_says_so() {
    let site = Site::at("127.0.0.1");
    site.route("/v1/chat/completions", |request| match () {
        () if request.body.contains("image_url") => error(400, "This model does not support images"),
        () if request.body.contains("response_format") => error(400, "Bad request"),
        () => chat(mocks::DONE, "stop"),
    });
    let said = doctor("openai", MODEL, &site, "").ok().stdout;
    assert_has(&said, &["Chat Completions with prompt-only, since it rejected json-schema", "It takes no images"]);
}
