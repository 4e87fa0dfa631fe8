use secrecy::ExposeSecret;

use super::*;
use crate::wire;

/// `words` are `--flag=VALUE` and `VARIABLE=VALUE`. Gives the provider, model, address and key, or else the error.
fn chosen(words: &str) -> String {
    let get =
        |name: &str| words.split(' ').find_map(|word| Some(word.strip_prefix(name)?.strip_prefix('=')?.to_owned()));
    let choice = Choice {
        provider: get("--provider"),
        model: get("--model"),
        base_url: get("--base-url"),
        api_key: get("--api-key").map(Into::into),
        ..Choice::default()
    };
    let main = Endpoint::main(&choice, &get);
    let endpoint = main
        .and_then(|main| get("--judge-model").map_or(Ok(main.clone()), |role| main.for_model(&role, &choice, &get)));
    endpoint.map_or_else(
        |error| error.to_string(),
        |endpoint| {
            let url = wire::Api::of(&endpoint).url(&endpoint, &get).map_or("-".into(), String::from);
            let key = endpoint.key.as_ref().map_or("-", ExposeSecret::expose_secret);
            format!("{} {} {url} {key}", endpoint.provider.name(), endpoint.model)
        },
    )
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (words, expected) in cases {
        assert!(chosen(words).contains(expected), "{words}\n gave {}\n  not {expected}", chosen(words));
    }
}

#[test]
fn a_key_alone_picks_its_provider() {
    check(&[
        (
            "OPENAI_API_KEY=k GROQ_API_KEY=g --model=m",
            "openai-compatible m https://api.openai.com/v1/chat/completions k",
        ),
        ("DEEPSEEK_API_KEY=\tk\n", "deepseek deepseek-flash https://api.deepseek.com/v1/chat/completions k"),
        ("OPENAI_API_KEY= GROQ_API_KEY=k GROQ_MODEL=m", "groq m https://api.groq.com/openai/v1/chat/completions k"),
        ("CEREBRAS_API_KEY=k", "cerebras gpt-oss-120b https://api.cerebras.ai/v1/chat/completions k"),
        ("MISTRAL_API_KEY=k", "mistral mistral-medium-latest https://api.mistral.ai/v1/chat/completions k"),
        (
            "OPENROUTER_API_KEY=k --model=a/b:free",
            "openrouter a/b:free https://openrouter.ai/api/v1/chat/completions k",
        ),
        ("VERCEL_OIDC_TOKEN=k VERCEL_MODEL=m", "vercel m https://ai-gateway.vercel.sh/v1/chat/completions k"),
        ("DASHSCOPE_API_KEY=k", "qwen qwen3.7-plus https://dashscope-intl.aliyuncs.com/compatible-mode/v1/chat"),
        (
            "ARK_API_KEY=k",
            "doubao doubao-seed-2-1-pro-260915 https://ark.cn-beijing.volces.com/api/v3/chat/completions k",
        ),
        ("ANTHROPIC_API_KEY=k --model=m", "anthropic m https://api.anthropic.com/v1/messages k"),
        (
            "GOOGLE_API_KEY=k --model=models/m",
            "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent k",
        ),
        ("", "local ggml-org/Qwen2.5-VL-7B-Instruct-GGUF - -"),
    ]);
}

#[test]
fn what_the_operator_says_comes_first() {
    check(&[
        ("CAREFUL_BROWSE_VLM_URL=http://gpu:8000 OPENAI_API_KEY=k", "vllm  http://gpu:8000/v1/chat/completions -"),
        ("--base-url=http://own/v1/ --model=m GROQ_API_KEY=g", "openai-compatible m http://own/v1/chat/completions -"),
        (
            "--provider=Deep_Seek --api-key=a DEEPSEEK_API_KEY=b --model=m DEEPSEEK_MODEL=n",
            "deepseek m https://api.deepseek.com/v1/chat/completions a",
        ),
        ("--model=anthropic:m ANTHROPIC_API_KEY=a OPENAI_API_KEY=o", "anthropic m "),
        ("--model=own.gguf OPENAI_API_KEY=o", "local own.gguf - -"),
        ("--provider=local OLLAMA_MODEL=m", "ollama m http://localhost:11434/api/chat -"),
        ("--provider=local OLLAMA_MODEL=m --model=a/b", "local a/b"),
    ]);
}

#[test]
fn an_address_is_taken_as_its_provider_s_tools_take_it() {
    let azure = "AZURE_OPENAI_KEY=k AZURE_OPENAI_DEPLOYMENT=d AZURE_OPENAI_ENDPOINT=https://r.example";
    check(&[
        (
            &format!("{azure}/"),
            "https://r.example/openai/deployments/d/chat/completions?api-version=2024-12-01-preview k",
        ),
        (&format!("{azure} AZURE_OPENAI_API_VERSION=v"), "/d/chat/completions?api-version=v k"),
        (
            &format!("{azure}/openai/deployments/d/chat/completions?api-version=w"),
            "example/openai/deployments/d/chat/completions?api-version=w k",
        ),
        (&format!("{azure}/openai/v1/"), "https://r.example/openai/v1/chat/completions k"),
        ("ANTHROPIC_API_KEY=k --model=m ANTHROPIC_BASE_URL=http://own", "http://own/v1/messages"),
        ("--provider=ollama --model=m OLLAMA_HOST=gpu", "http://gpu:11434/api/chat"),
        ("--provider=ollama --model=m OLLAMA_HOST=:9", "http://127.0.0.1:9/api/chat"),
        ("--provider=ollama --model=m OLLAMA_HOST=[::1]", "http://[::1]:11434/api/chat"),
        ("--provider=ollama --model=m --base-url=https://gpu/v1", "https://gpu/api/chat"),
    ]);
}

#[test]
fn a_role_on_another_provider_gets_neither_the_main_key_nor_its_address() {
    let main = "--base-url=http://own/v1 --api-key=main --model=m";
    check(&[
        (&format!("{main} --judge-model=j"), "openai-compatible j http://own/v1/chat/completions main"),
        (&format!("{main} --judge-model=mistral:7b"), "openai-compatible mistral:7b http://own"),
        (&format!("{main} --judge-model=ollama:qwen3:8b"), "ollama qwen3:8b http://localhost:11434/api/chat -"),
        (&format!("{main} --judge-model=anthropic:j"), "anthropic needs a key. Set ANTHROPIC_API_KEY"),
    ]);
}

#[test]
fn the_name_and_the_key_s_form_choose_the_provider() {
    let all = "OPENAI_API_KEY=o GROQ_API_KEY=q ANTHROPIC_API_KEY=a GEMINI_API_KEY=g MISTRAL_API_KEY=m";
    check(&[
        ("--model=claude-x --api-key=sk-ant-1", "anthropic claude-x https://api.anthropic.com/v1/messages sk-ant-1"),
        ("--model=m --api-key=AIza1", "gemini m "),
        ("--model=llama-3 --api-key=gsk_1", "groq llama-3 "),
        ("--model=anthropic/claude-x --api-key=sk-or-v1-1", "openrouter anthropic/claude-x "),
        ("--model=o3 --api-key=sk-1", "https://api.openai.com/v1/chat/completions sk-1"),
        ("--model=ft:gpt-4o:acme::1 --api-key=sk-proj-1", "https://api.openai.com"),
        ("--model=deepseek-chat --api-key=sk-1", "https://api.deepseek.com"),
        ("--model=pixtral-large --api-key=1", "https://api.mistral.ai"),
        (&format!("{all} --model=Claude-X"), "https://api.anthropic.com/v1/messages a"),
        (&format!("{all} --model=models/gemini-3"), "generateContent g"),
        (&format!("{all} --model=mistral-large"), "https://api.mistral.ai/v1/chat/completions m"),
        (&format!("{all} --model=gpt-oss-20b"), "https://api.groq.com"),
        (&format!("{all} --model=gpt-5 --judge-model=claude-x"), "https://api.anthropic.com/v1/messages a"),
        (&format!("{all} --provider=anthropic --api-key=k --model=m --judge-model=gpt-5"), "responses o"),
        (&format!("{all} --model=gpt-5 --judge-model=own.gguf"), "local own.gguf"),
        ("OPENAI_API_KEY=o OLLAMA_BASE_URL=http://own --model=qwen3:8b", "ollama qwen3:8b"),
    ]);
}

#[test]
fn where_they_disagree_the_error_says_what_to_pass() {
    check(&[
        ("--model=gpt-5 --api-key=sk-ant-1", "Give a key of openai for that model, or a --model of anthropic"),
        ("--model=claude-x --api-key=sk-proj-1", "Give a key of anthropic"),
        ("--model=claude-x --api-key=sk-aT3BlbkFJb", "Give a key of anthropic"),
        ("--model=claude-x --api-key=sk-1", "does not look like one of anthropic"),
        ("--model=gpt-5 --api-key=0123abcd", "Say whose it is with --provider"),
        (&format!("--model=m --api-key=sk-{}", "0f".repeat(16)), "Say whose it is with --provider"),
        ("--model=m --api-key=xai-1", "with the --base-url of xAI"),
        ("--model=own.gguf --api-key=sk-1", "takes no --base-url or --api-key"),
        ("--provider=openai --model=claude-x --api-key=sk-ant-1", "with --provider anthropic"),
        ("OPENAI_API_KEY=sk-ant-1 --model=m", "OPENAI_API_KEY holds a key of anthropic"),
        ("OPENAI_API_KEY=sk-proj-1 --base-url=https://openrouter.ai/api/v1 --model=a/b", "not sent to openrouter"),
        ("OPENAI_API_KEY=o --model=claude-x", "anthropic needs a key. Set ANTHROPIC_API_KEY"),
        ("OPENAI_API_KEY=o --model=qwen3:8b", "Name its --provider"),
        ("--model=gpt-5 --api-key=sk-1 --judge-model=claude-x", "anthropic needs a key"),
    ]);
}

#[test]
fn a_gateway_serves_any_name() {
    let own = "openai-compatible claude-x http://own/chat/completions";
    check(&[
        ("--base-url=http://own --model=claude-x --api-key=sk-ant-1", own),
        ("--base-url=http://own --model=gpt-5 --judge-model=claude-x ANTHROPIC_API_KEY=a", own),
        ("OPENAI_BASE_URL=http://own --model=claude-x --api-key=sk-1", own),
        ("OPENAI_BASE_URL=http://own --model=claude-x --api-key=sk-or-1", own),
        ("OPENAI_BASE_URL=http://own OPENAI_API_KEY=sk-1 ANTHROPIC_API_KEY=a --model=claude-x", own),
        ("OPENAI_BASE_URL=https://openrouter.ai/api/v1 OPENAI_API_KEY=sk-or-1 --model=a/b", "completions sk-or-1"),
        ("OPENROUTER_API_KEY=k --model=gpt-5 --judge-model=claude-x", "openrouter claude-x"),
        ("AZURE_OPENAI_KEY=k AZURE_OPENAI_ENDPOINT=http://own --model=gpt-5", "azure-openai gpt-5"),
        ("--provider=ollama --model=deepseek-r1 --judge-model=gemma3 GEMINI_API_KEY=g", "ollama gemma3"),
    ]);
}

#[test]
fn what_is_missing_is_named() {
    check(&[
        ("--provider=gemini", "Set GEMINI_API_KEY or GOOGLE_API_KEY"),
        ("GROQ_API_KEY=k", "Set GROQ_MODEL, or pass --model"),
        ("AZURE_OPENAI_API_KEY=k", "AZURE_OPENAI_ENDPOINT"),
        ("--provider=vllm", "VLLM_BASE_URL"),
        ("--provider=claude", "Use one of openai-compatible, "),
        ("--base-url=localhost:8000 --model=m", "must look like"),
        ("OPENAI_API_KEY=“k” --model=m", "OPENAI_API_KEY holds"),
    ]);
}

#[test]
fn the_responses_api_serves_new_models_where_it_is_known_to_exist() {
    check(&[
        ("OPENAI_API_KEY=k --model=gpt-6.2-sol", "https://api.openai.com/v1/responses"),
        ("OPENAI_API_KEY=k --model=gpt-4.1", "https://api.openai.com/v1/chat/completions"),
        ("OPENAI_BASE_URL=http://gateway/v1 --model=gpt-6.2-sol", "http://gateway/v1/chat/completions"),
        ("OPENAI_BASE_URL=http://gateway/v1/responses --model=m", "http://gateway/v1/responses "),
        ("AZURE_OPENAI_KEY=k AZURE_OPENAI_ENDPOINT=https://a/openai/v1 --model=gpt-6-sol", "a/openai/v1/responses"),
        ("AZURE_OPENAI_KEY=k AZURE_OPENAI_ENDPOINT=https://a --model=gpt-6-sol", "deployments/gpt-6-sol/chat"),
        ("ANTHROPIC_API_KEY=k", "or pass --model, such as claude-"),
    ]);
}
