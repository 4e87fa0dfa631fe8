//! What each provider is sent, and what is read from its reply.

use serde_json::{Value, json};
use wend_llm::{Choice, Detail, Effort, Image, Mode, Models, Part, Role, Sampling, ThinkingLevel};

use super::mocks::{self, DONE, MODEL, chat, error, reply};
use super::{ask, ask_with, calls, choice, connect, png, wait};
use crate::harness::Site;

fn with_image() -> [Part; 2] {
    [Part::Text("page".into()), Part::Image(Image::from_bytes(&png()).unwrap(), Detail::Low)]
}

/// The one request that a question with an image takes.
#[track_caller]
pub fn sent(provider: &'static str, model: &str, sampling: Sampling, mode: Option<Mode>) -> Value {
    let site = mocks::provider(provider, model);
    let models = connect(&Choice { model: Some(model.into()), sampling, mode, ..choice(provider, &site) });
    let completion = ask_with(&models, Role::Main, &with_image()).unwrap();
    assert_eq!(completion.output, Ok(serde_json::from_str(DONE).unwrap()), "{provider}");
    assert_eq!((completion.usage.input_tokens, completion.usage.output_tokens), (Some(100), Some(10)), "{provider}");
    let [call] = calls(&site).try_into().unwrap_or_else(|all| panic!("{provider} rejected a request: {all:#?}"));
    call
}

#[test]
fn each_knob_has_its_provider_s_name() {
    let limits = Sampling { temperature: Some(0.5), max_output_tokens: Some(9000), ..Sampling::default() };
    let effort = |effort| Sampling { effort: Some(effort), ..limits.clone() };
    let budget = Sampling { thinking_budget: Some(8000), ..Sampling::default() };
    let off = Sampling { disable_thinking: true, ..limits.clone() };
    let cases = [
        (
            "openai-compatible",
            effort(Effort::ExtraHigh),
            json!({ "/reasoning_effort": "xhigh", "/max_completion_tokens": 9000, "/temperature": 0.5 }),
        ),
        (
            "openai-compatible",
            Sampling::default(),
            json!({ "/temperature": null, "/messages/1/content/1/image_url/detail": "low" }),
        ),
        ("azure-openai", limits.clone(), json!({ "/max_completion_tokens": 9000 })),
        ("mistral", limits.clone(), json!({ "/max_tokens": 9000, "/response_format/json_schema/strict": true })),
        ("vercel", effort(Effort::Low), json!({ "/reasoning/effort": "low" })),
        (
            "deepseek",
            off.clone(),
            json!({ "/thinking/type": "disabled", "/tool_choice/function/name": "agent_output" }),
        ),
        (
            "qwen",
            Sampling::default(),
            json!({ "/enable_thinking": true, "/thinking_budget": 38000, "/response_format": null }),
        ),
        ("qwen", off.clone(), json!({ "/enable_thinking": false, "/response_format/type": "json_object" })),
        ("doubao", Sampling::default(), json!({ "/reasoning_effort": "high" })),
        ("doubao", effort(Effort::None), json!({ "/reasoning_effort": "minimal" })),
        ("vllm", off.clone(), json!({ "/chat_template_kwargs/enable_thinking": false })),
        (
            "anthropic",
            effort(Effort::Low),
            json!({ "/output_config/effort": "low", "/max_tokens": 9000, "/tool_choice/type": "tool" }),
        ),
        (
            "anthropic",
            budget.clone(),
            json!({ "/thinking/budget_tokens": 8000, "/max_tokens": 12096, "/tool_choice/type": "auto" }),
        ),
        (
            "gemini",
            budget,
            json!({ "/generationConfig/thinkingConfig/thinkingBudget": 8000, "/contents/0/parts/1/inlineData/mimeType": "image/png" }),
        ),
        (
            "gemini",
            Sampling { thinking_level: Some(ThinkingLevel::Low), ..Sampling::default() },
            json!({ "/generationConfig/thinkingConfig/thinkingLevel": "low" }),
        ),
        (
            "ollama",
            off,
            json!({ "/think": false, "/options": { "temperature": 0.5, "num_predict": 9000, "num_ctx": 32768 } }),
        ),
    ];
    for (provider, sampling, expected) in cases {
        let body = sent(provider, MODEL, sampling, None);
        for (pointer, value) in expected.as_object().unwrap() {
            assert_eq!(body.pointer(pointer).unwrap_or_default(), value, "{provider} {pointer}");
        }
    }
    let body = sent("vllm", "Qwen/Qwen3-VL-8B-Thinking", Sampling::default(), None);
    assert_eq!(
        json!([body["temperature"], body["top_p"], body["top_k"], body["max_tokens"]]),
        json!([0.6, 0.95, 20, 32768])
    );
}

#[test]
fn the_mode_follows_the_model_unless_it_is_set() {
    for (provider, model, mode, expected) in [
        ("groq", "moonshotai/kimi-k2-instruct", None, "tool"),
        ("vercel", "openai/gpt-4o", None, "json_schema"),
        ("vercel", "google/gemini-2.5-pro", None, "prompt"),
        ("vercel", "openai/gpt-5.2-pro", None, "prompt"),
        ("vllm", "Qwen3-VL-8B-Thinking", None, "prompt"),
        ("cerebras", MODEL, Some(Mode::JsonSchema), "json_schema"),
        ("openrouter", MODEL, Some(Mode::JsonObject), "json_object"),
        ("mistral", MODEL, Some(Mode::ToolCall), "tool"),
        ("anthropic", MODEL, Some(Mode::PromptOnly), "prompt"),
        ("ollama", MODEL, Some(Mode::PromptOnly), "prompt"),
    ] {
        let body = sent(provider, model, Sampling::default(), mode);
        let enforced = body["response_format"]["type"]
            .as_str()
            .or(body.get("tools").map(|_| "tool"))
            .or(body.get("format").map(|_| "format"));
        assert_eq!(enforced.unwrap_or("prompt"), expected, "{provider} {model}");
        assert_eq!(body.to_string().contains("fits this schema"), expected != "tool");
    }
}

#[test]
fn anthropic_s_cache_is_marked_at_the_end_of_the_stable_part() {
    let body = sent("anthropic", MODEL, Sampling::default(), None);
    let marks: Vec<_> = body["messages"][0]["content"]
        .as_array()
        .unwrap()
        .iter()
        .map(|block| block.get("cache_control").is_some())
        .collect();
    assert_eq!((marks, body["system"][0]["cache_control"].is_object()), (vec![false, true, false, false], true));
}

#[test]
fn a_model_that_takes_no_forced_tool_is_offered_it_from_then_on() {
    let site = mocks::provider("anthropic", MODEL);
    let models = connect(&Choice { model: Some("our-opus-5-5".into()), ..choice("anthropic", &site) });
    assert!(ask(&models).unwrap().output.is_ok() && ask(&models).is_ok());
    assert_eq!(
        calls(&site).iter().map(|call| call["tool_choice"]["type"].clone()).collect::<Vec<_>>(),
        ["tool", "auto", "auto"]
    );
}

#[test]
fn headers_come_from_the_provider_s_variables() {
    let environment = |name: &str| {
        ["OPENROUTER_APP_URL", "OPENROUTER_X_TITLE", "ANTHROPIC_VERSION"].contains(&name).then(|| name.to_owned())
    };
    for (provider, header, expected) in [
        ("openrouter", "http-referer", "OPENROUTER_APP_URL"),
        ("openrouter", "x-openrouter-title", "OPENROUTER_X_TITLE"),
        ("anthropic", "anthropic-version", "ANTHROPIC_VERSION"),
        ("anthropic", "anthropic-beta", "effort-2025-11-24"),
    ] {
        let (site, sampling) =
            (mocks::provider(provider, MODEL), Sampling { effort: Some(Effort::Low), ..Sampling::default() });
        let choice = Choice { model: Some("claude-opus-4-5".into()), sampling, ..choice(provider, &site) };
        ask(&wait(Models::connect(&choice, &environment)).unwrap()).unwrap();
        assert_eq!(site.requests()[0].headers[header], expected);
    }
}

#[test]
fn usage_means_the_same_on_every_wire() {
    for (provider, cached, written, reasoning, is_estimate) in [
        ("cerebras", Some(60), None, 3, true),
        ("anthropic", Some(60), Some(30), 3, true),
        ("gemini", Some(60), None, 4, false),
        ("ollama", None, None, 3, true),
    ] {
        let site = mocks::provider(provider, MODEL);
        let completion = ask(&connect(&choice(provider, &site))).unwrap();
        let usage = completion.usage;
        assert_eq!((usage.cached_tokens, usage.cache_write_tokens), (cached, written), "{provider}");
        assert_eq!((usage.reasoning_tokens, usage.reasoning_estimated), (Some(reasoning), is_estimate), "{provider}");
        assert!(
            completion.reasoning.as_deref() == Some("Let me see.") && completion.raw_usage.is_object(),
            "{provider}"
        );
    }
}

#[test]
fn a_text_only_model_is_asked_without_images() {
    let site = Site::at("127.0.0.1");
    site.route("/v1/chat/completions", |request| match request.body.contains("image_url") {
        true => error(500, "image input is not supported - hint: you may need to provide the mmproj"),
        false => chat(DONE, "stop"),
    });
    let models = connect(&choice("openai", &site));
    for _ in 0..2 {
        assert!(ask_with(&models, Role::Main, &with_image()).unwrap().output.is_ok());
    }
    assert_eq!((calls(&site).len(), models.can_ground()), (3, false));
    assert_eq!(calls(&site)[2]["messages"][1]["content"], "task\nstep 1\npage");
    // A guess at a picture that it never saw would be clicked.
    assert!(wait(connect(&choice("openai", &site)).locate(&png(), (200.0, 100.0), "it")).is_err());

    site.respond("/api/show", reply(200, &json!({ "capabilities": ["completion"] })));
    assert!(!connect(&choice("ollama", &site)).model(Role::Main).takes_images());
}

#[test]
fn a_point_is_read_by_its_model_s_convention() {
    for (model, said, expected) in [
        ("gpt-5", "(50, 20)", Some((50.0, 20.0))),
        ("qwen3-vl", r#"{"bbox_2d": [200, 100, 300, 300]}"#, Some((50.0, 20.0))),
        ("google/gemini-3", r#"[{"point": [200, 250]}]"#, Some((50.0, 20.0))),
        ("ui-tars-1.5", "click(start_box='(105,56)')", Some((50.0, 25.0))),
        ("gpt-5", "(250, 20)", None),
        ("gpt-5", "not there", None),
    ] {
        let site = Site::at("127.0.0.1");
        site.respond("/v1/chat/completions", chat(said, "stop"));
        let models = connect(&Choice { roles: [(Role::Grounding, model.into())].into(), ..choice("openai", &site) });
        assert_eq!(wait(models.locate(&png(), (200.0, 100.0), "the red dot")).unwrap().point, expected, "{model}");
        assert_eq!(calls(&site)[0]["model"], model);
    }
    let site = Site::at("127.0.0.1");
    assert!(
        !connect(&Choice { roles: [(Role::Grounding, "none".into())].into(), ..choice("openai", &site) }).can_ground()
    );
}
