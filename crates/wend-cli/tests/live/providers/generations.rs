//! What differs between generations of a maker's models: thinking, sampling, the API, caches and images.

use std::io::Cursor;

use serde_json::{Value, json};
use wend_llm::{Choice, Detail, Effort, Image, Mode, OpenAiApi, Part, Question, Role, Sampling};

use super::mocks::{self, DONE, chat, error};
use super::requests::sent;
use super::rules::{count_with, image_size};
use super::{ask, ask_with, calls, choice, connect, png, wait};
use crate::harness::Site;

const GPT: &str = "gpt-6.2-sol";

fn paths(site: &Site) -> Vec<String> {
    site.requests().into_iter().map(|request| request.path).collect()
}

#[test]
fn each_claude_gets_the_thinking_that_it_takes() {
    let warm = Sampling { temperature: Some(0.5), ..Sampling::default() };
    let budget = |budget| Sampling { thinking_budget: Some(budget), ..warm.clone() };
    let off = Sampling { disable_thinking: true, ..warm.clone() };
    for (model, sampling, expected) in [
        ("claude-sonnet-5-6", warm.clone(), json!(["adaptive", 20000, null, "auto"])),
        ("claude-opus-5", budget(8000), json!(["adaptive", 20000, null, "auto"])),
        ("claude-fable-5-2", off.clone(), json!(["adaptive", 20000, null, "auto"])),
        ("claude-opus-5", budget(0), json!(["disabled", 4096, null, "tool"])),
        ("claude-haiku-5-5", off.clone(), json!(["disabled", 4096, null, "auto"])),
        ("claude-sonnet-5-5", off.clone(), json!(["between_tools", 4096, null, "auto"])),
        ("claude-opus-4-8", warm.clone(), json!([null, 4096, null, "tool"])),
        ("claude-opus-4-8", budget(8000), json!(["adaptive", 20000, null, "auto"])),
        ("claude-sonnet-4-6", budget(-1), json!(["adaptive", 20000, null, "auto"])),
        ("claude-sonnet-4-6", budget(2000), json!(["enabled", 6096, null, "auto"])),
        ("claude-haiku-4-5", off.clone(), json!([null, 4096, 0.5, "tool"])),
    ] {
        let body = sent("anthropic", model, sampling, None);
        let seen = [&body["thinking"]["type"], &body["max_tokens"], &body["temperature"], &body["tool_choice"]["type"]];
        assert_eq!(json!(seen), expected, "{model}");
    }
    let hard = Sampling { effort: Some(Effort::Max), ..Sampling::default() };
    assert_eq!(sent("anthropic", "claude-opus-5-6", hard, None)["output_config"]["effort"], "max");
}

#[test]
fn a_gpt_gets_a_temperature_only_while_it_does_not_reason() {
    let temperature = |(model, effort)| {
        let sampling = Sampling { temperature: Some(0.5), effort, ..Sampling::default() };
        sent("openai-compatible", model, sampling, None)["temperature"].as_f64()
    };
    let cases = [(GPT, None), ("gpt-6-luna", Some(Effort::None)), ("gpt-5.4", None), ("gpt-5.4", Some(Effort::Low))];
    assert_eq!(cases.map(temperature), [None, Some(0.5), Some(0.5), None]);
}

#[test]
fn the_responses_api_gets_the_whole_question_and_stores_nothing() {
    for mode in [Mode::JsonSchema, Mode::ToolCall, Mode::JsonObject, Mode::PromptOnly] {
        let site = mocks::provider("openai-compatible", GPT);
        let models = connect(&Choice {
            model: Some(GPT.into()),
            openai_api: Some(OpenAiApi::Responses),
            mode: Some(mode),
            sampling: Sampling { effort: Some(Effort::Low), max_output_tokens: Some(900), ..Sampling::default() },
            ..choice("openai", &site)
        });
        let parts = [Part::Text("page".into()), Part::Image(Image::from_bytes(&png()).unwrap(), Detail::Auto)];
        let completion = ask_with(&models, Role::Main, &parts).unwrap();
        assert_eq!(completion.output, Ok(serde_json::from_str(DONE).unwrap()), "{mode}");
        assert_eq!(completion.reasoning.as_deref(), Some("Let me see."));
        let usage = completion.usage;
        let counts = [usage.input_tokens, usage.cached_tokens, usage.cache_write_tokens, usage.reasoning_tokens];
        assert_eq!(counts, [100, 60, 30, 4].map(Some));

        let [body] = calls(&site).try_into().unwrap();
        let fields = [&body["store"], &body["max_output_tokens"], &body["reasoning"]["effort"]];
        assert_eq!(json!(fields), json!([false, 900, "low"]));
        let blocks = body["input"][1]["content"].as_array().unwrap().iter();
        let shown: Value = blocks.map(|block| block.get("text").unwrap_or(&block["type"]).clone()).collect();
        assert_eq!(shown, json!(["task\n", "step 1\n", "page", "input_image"]));
        assert!(body["input"][0]["content"][0]["text"].as_str().unwrap().starts_with("Be brief."));
    }
}

#[test]
fn a_server_that_asks_for_the_responses_api_gets_it_from_then_on() {
    for (model, mode) in [("gpt-5.5-pro", None), (GPT, Some(Mode::ToolCall))] {
        let site = mocks::provider("openai-compatible", model);
        let models = connect(&Choice { model: Some(model.into()), mode, ..choice("openai", &site) });
        assert!(ask(&models).unwrap().output.is_ok() && ask(&models).is_ok());
        assert_eq!(paths(&site), ["/v1/chat/completions", "/v1/responses", "/v1/responses"]);
    }
    let site = mocks::provider("azure-openai", "pro");
    let refusal = error(400, "The chatCompletion operation does not work with the specified model");
    site.respond("/openai/deployments/pro/chat/completions", refusal);
    let base_url = Some(site.url("/?api-version=2024-10-21"));
    let models = connect(&Choice { model: Some("pro".into()), base_url, ..choice("azure", &site) });
    assert!(ask(&models).unwrap().output.is_ok());
    assert_eq!((paths(&site)[1].as_str(), site.requests()[1].query.as_str()), ("/openai/v1/responses", ""));
}

#[test]
fn the_end_of_the_last_turn_s_stable_part_is_still_a_breakpoint() {
    let stable: Vec<_> = (0..6).map(|turn| format!("step {turn}\n")).collect();
    let question = Question { system: "Be brief.", stable: &stable, parts: &[Part::Text("page".into())], schema: None };
    for (provider, model, openai_api, expected) in [
        ("openai-compatible", GPT, None, "x xxxxxx-"),
        ("openai-compatible", GPT, Some(OpenAiApi::Responses), "x xxxxxx-"),
        ("openrouter", "anthropic/claude-sonnet-5.6", None, "x ---xxx-"),
        ("openrouter", "openai/gpt-6.2-sol", None, "x ---xxx-"),
        ("openai-compatible", "gpt-5.5", None, " "),
        ("azure-openai", GPT, None, " "),
    ] {
        let site = mocks::provider(provider, model);
        let models = connect(&Choice { model: Some(model.into()), openai_api, ..choice(provider, &site) });
        wait(models.complete(Role::Main, &question)).unwrap();
        let [body] = calls(&site).try_into().unwrap();
        let field = if provider == "openrouter" { "cache_control" } else { "prompt_cache_breakpoint" };
        let marks = |at: usize| -> String {
            let blocks = body.get("input").unwrap_or(&body["messages"])[at]["content"].as_array().into_iter().flatten();
            blocks.map(|block| if block.get(field).is_some() { 'x' } else { '-' }).collect()
        };
        assert_eq!(format!("{} {}", marks(0), marks(1)), expected, "{provider} {model}");
        assert_eq!(body["prompt_cache_options"]["mode"] == "explicit", expected == "x xxxxxx-");
    }
}

#[test]
fn a_gateway_that_knows_no_breakpoints_gets_none_and_keeps_the_schema() {
    let site = Site::at("127.0.0.1");
    site.route("/v1/chat/completions", |request| match request.body.contains("prompt_cache") {
        true => error(400, "Unrecognized request argument supplied: prompt_cache_options"),
        false => chat(DONE, "stop"),
    });
    let models = connect(&Choice { model: Some(GPT.into()), ..choice("openai", &site) });
    assert!(ask(&models).is_ok() && ask(&models).is_ok());
    assert_eq!(count_with(&json!(calls(&site)), "response_format"), 3);
    assert_eq!(count_with(&json!(calls(&site)), "prompt_cache_options"), 1);
}

#[test]
fn an_image_that_would_be_refused_is_scaled_down_or_left_out() {
    let strip = |height| {
        let mut png = Cursor::new(Vec::new());
        image::GrayImage::new(4, height).write_to(&mut png, image::ImageFormat::Png).unwrap();
        png.into_inner()
    };
    let damaged = strip(9000)[..60].to_vec();
    for (files, expected) in [
        (vec![strip(16_000), strip(8000), damaged], vec![Some((2, 8000)), Some((4, 8000)), None]),
        ([vec![strip(4000)], vec![strip(4); 20]].concat(), [vec![Some((2, 2000))], vec![Some((4, 4)); 20]].concat()),
    ] {
        let site = mocks::provider("anthropic", mocks::MODEL);
        let part = |file: &Vec<u8>| Part::Image(Image::from_bytes(file).unwrap(), Detail::Auto);
        let parts: Vec<_> = files.iter().map(part).collect();
        ask_with(&connect(&choice("anthropic", &site)), Role::Main, &parts).unwrap();
        let [body] = calls(&site).try_into().unwrap();
        let sizes: Vec<_> = body["messages"][0]["content"].as_array().unwrap()[2..].iter().map(image_size).collect();
        assert_eq!(sizes, expected);
    }
}

#[test]
fn groq_gets_the_screenshot_and_as_many_of_the_latest_images_as_its_model_takes() {
    for (model, counts) in [(mocks::MODEL, &[5, 5][..]), ("qwen/qwen3.8-27b", &[5, 3, 3])] {
        let site = mocks::provider("groq", model);
        let models = connect(&Choice { model: Some(model.into()), ..choice("groq", &site) });
        let screenshot = models.model(Role::Main).picture(&png(), (200.0, 100.0), None).unwrap().image;
        let files = (1..=6).map(|number| Image::from_url(&site.url(&format!("/{number}.png"))).unwrap());
        let parts: Vec<_> = [screenshot].into_iter().chain(files).map(|own| Part::Image(own, Detail::Auto)).collect();
        for _ in 0..2 {
            ask_with(&models, Role::Main, &parts).unwrap();
        }
        let calls = calls(&site);
        assert_eq!(calls.iter().map(|body| count_with(body, "image_url")).collect::<Vec<_>>(), counts);
        let last = calls[calls.len() - 1].to_string();
        assert!(last.contains("data:image/png") && last.contains("/6.png") && !last.contains("/2.png"), "{last}");
    }
}
