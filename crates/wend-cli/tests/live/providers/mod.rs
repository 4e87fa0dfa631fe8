//! The model providers. Each is played through the binary; their details are tested on `wend-llm` itself.

mod choosing;
mod doctor;
mod failures;
mod generations;
mod goals;
mod local;
mod mocks;
mod names;
mod prices;
mod requests;
mod rules;

use std::io::Cursor;

use serde_json::{Value, json};
use wend_llm::{Choice, Completion, Error, Models, Part, Question, Role, Schema};

use self::mocks::{KEY, MODEL};
use crate::harness::Site;

fn wait<T>(future: impl Future<Output = T>) -> T {
    thread_local!(static RUNTIME: tokio::runtime::Runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
    RUNTIME.with(|runtime| runtime.block_on(future))
}

fn choice(provider: &str, site: &Site) -> Choice {
    let (provider, model) = (Some(provider.into()), Some(MODEL.into()));
    Choice { provider, model, base_url: Some(site.url("/v1")), api_key: Some(KEY.into()), ..Choice::default() }
}

fn connect(choice: &Choice) -> Models {
    wait(Models::connect(choice, &|_| None)).unwrap()
}

fn png() -> Vec<u8> {
    let mut png = Cursor::new(Vec::new());
    image::GrayImage::new(200, 100).write_to(&mut png, image::ImageFormat::Png).unwrap();
    png.into_inner()
}

fn ask_with(models: &Models, role: Role, parts: &[Part]) -> Result<Completion, Error> {
    let properties =
        json!({ "memory": { "type": "string", "pattern": "\\d*" }, "action": { "type": "array", "minItems": 1 } });
    let schema =
        Schema::new("agent_output", json!({ "type": "object", "properties": properties, "required": ["action"] }))
            .unwrap();
    let stable = ["task\n".into(), String::new(), "step 1\n".into()];
    wait(models.complete(role, &Question { system: "Be brief.", stable: &stable, parts, schema: Some(&schema) }))
}

fn ask(models: &Models) -> Result<Completion, Error> {
    ask_with(models, Role::Main, &[Part::Text("page".into())])
}

/// The bodies of the calls to a model.
fn calls(site: &Site) -> Vec<Value> {
    site.requests()
        .iter()
        .filter(|request| request.method == "POST" && request.path != "/api/show")
        .map(mocks::body)
        .collect()
}
