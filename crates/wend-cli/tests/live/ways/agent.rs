//! `browser_use_agent`, whose arguments grant nothing.

use serde_json::{Value, json};

use super::wire::Lines;
use super::{FORM, assert_has};
use crate::goals::script::{acting, asked, done, index, model, model_taking};
use crate::harness::{Home, Site};

fn server(home: &Home, model: &Site, flags: &[&str]) -> Lines {
    let url = model.url("/v1");
    let own = ["mcp-stdio", "--model", "own", "--base-url", &url, "--api-key", "sk-operator", "--no-vision"];
    Lines::to(home.command(&[&own, flags].concat()).env("ANTHROPIC_API_KEY", "sk-other"))
}

#[track_caller]
fn fails(result: Value, problem: &str) {
    assert_eq!(result["isError"], true, "{result}");
    assert_has(&result["content"][0]["text"], problem);
}

#[test]
fn a_key_goes_only_to_the_operators_server_and_a_call_widens_nothing() {
    let (site, home, own, stranger) =
        (Site::serve(FORM), Home::new(), model_taking(json!([])), model_taking(json!([])));
    let closed = Site::serve("Private");
    let open = format!("private-network@127.0.0.1:{},private-network@127.0.0.1:{}", site.port, stranger.port);
    let mut client = server(&home, &own, &["--allow", &open]);
    let mut call = |more: Value| {
        let mut arguments = json!({ "url": site.origin, "task": "Look at it" });
        arguments.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        client.call("agent", arguments)
    };

    let settings =
        json!({ "save_conversation_path": "talk", "use_vision": true, "ground_truth": null, "generate_gif": false });
    let result = call(json!({ "model": "asked", "base_url": own.url("/v1/"), "settings": settings }));
    assert_eq!(result["structuredContent"]["history"]["items"][0]["result"][0]["success"], true, "{result}");
    assert!(asked(&own).iter().all(|asked| asked.0["model"] == "asked" && asked.images().is_empty()));
    assert!(own.requests().iter().all(|request| request.headers["authorization"] == "Bearer sk-operator"));
    // The judge reads the page as the agent did.
    assert_has(&asked(&own).last().unwrap().text().into(), "<final_page>\npage \"Form\"");

    assert_eq!(call(json!({ "base_url": stranger.url("/v1") }))["isError"], false);
    call(json!({ "provider": "anthropic", "model": "m", "base_url": stranger.url("/v1"), "max_steps": 1 }));
    assert!(stranger.requests().iter().any(|request| request.path.ends_with("messages")));
    assert!(!format!("{:?}", stranger.requests()).contains("sk-o"));
    fails(call(json!({ "base_url": closed.url("/v1") })), "refused (private-network)");
    fails(call(json!({ "provider": "local", "model": "/etc/x.gguf" })), "cannot choose a model");
    fails(call(json!({ "settings": { "allow": "write" } })), "not a setting that a call can make");
    fails(call(json!({ "settings": { "max_failures": "many" } })), "max_failures");
    for key in ["save_conversation_path", "file_system_path", "generate_gif", "available_file_paths"] {
        fails(call(json!({ "settings": { key: home.path("outside") } })), "refused (file)");
    }
    let going = json!({ "initial_actions": [{ "navigate": { "url": closed.origin } }] });
    assert_has(
        &call(json!({ "task": format!("Open {}", closed.origin), "settings": going })),
        "refused (private-network)",
    );
    assert!(closed.requests().is_empty() && !home.path("outside").exists());
}

#[test]
fn a_calls_secret_is_masked_and_is_typed_only_under_the_operators_grant() {
    let site = Site::serve("<input type=password aria-label=Key oninput=say(value)><p>It is hunter2-secret");
    for (grants, said) in [("private-network", &[][..]), ("private-network,credential@127.0.0.1", &["hunter2-secret"])]
    {
        let model = model(|turn, prompt| match turn {
            0 => acting(json!([{ "input": { "index": index(prompt, "Key"), "text": "<secret>key</secret>" } }])),
            _ => done("Finished", true),
        });
        let home = Home::new();
        let settings = json!({ "sensitive_data": { "key": "hunter2-secret" } });
        let result = server(&home, &model, &["--allow", grants])
            .call("agent", json!({ "url": site.origin, "task": "Sign in", "settings": settings }));
        assert_eq!(site.said(), said, "{result}");
        assert!(!format!("{result}{:?}", model.requests()).contains("hunter2"));
    }
}
