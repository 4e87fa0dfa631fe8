//! Each way in: what it offers, and how it spells a call.

use std::hash::{DefaultHasher, Hash, Hasher};

use std::path::PathBuf;

use serde_json::{Map, Value, json};
use wend_agent::{Action, Session, Step, Target, Tool, Verb, Wend};
use wend_browser_use::table::{ACTIONS, Signature, action_name};
use wend_core::declaration::Declaration;
use wend_core::parameter::Kind;

use super::super::wire::Lines;
use super::{Bench, Offered, Way, files_under};
use crate::harness::{Client, Ran};

fn flags(bench: &Bench) -> Vec<String> {
    bench.settings().into_iter().map(|(name, value)| format!("--{name}={value}")).collect()
}

fn digest(bytes: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    bytes.hash(&mut hasher);
    format!("picture {}", hasher.finish())
}

fn case_of(tool: &Tool) -> String {
    let is_its_verb = |verb: &&Declaration| verb.tool.as_ref().is_some_and(|own| own.name == tool.short_name());
    let verb = Verb::declarations().iter().find(is_its_verb);
    verb.map_or_else(|| format!("tool {}", tool.short_name()), |verb| verb.name.clone())
}

fn tool_for(case: &str) -> &'static Tool {
    Tool::all().find(|tool| case_of(tool) == case).unwrap()
}

fn offered(tool: &Tool, schema: &Value) -> Offered {
    let names = schema["properties"].as_object().unwrap().keys().filter(|name| *name != "session");
    Offered { case: case_of(tool), arguments: names.cloned().collect() }
}

fn all_tools() -> Vec<Offered> {
    Tool::all().map(|tool| offered(tool, &tool.input_schema().into())).collect()
}

/// Makes each call with `call`, and returns the last reply or the first failure.
fn in_turn(
    calls: &[(&str, Value)],
    mut call: impl FnMut(&str, &Value) -> Result<String, String>,
) -> Result<String, String> {
    calls.iter().try_fold(String::new(), |_, (name, arguments)| call(name, arguments))
}

pub struct Mcp(Client);

impl Mcp {
    pub fn new(bench: &Bench) -> Self {
        Self(Client::with(&flags(bench).iter().map(String::as_str).collect::<Vec<_>>()))
    }
}

impl Way for Mcp {
    fn offered(&self) -> Vec<Offered> {
        all_tools()
    }

    fn call(&mut self, calls: &[(&str, Value)]) -> Result<String, String> {
        in_turn(calls, |case, arguments| {
            let result =
                &self.0.request("tools/call", json!({ "name": tool_for(case).name, "arguments": arguments }))["result"];
            let text =
                result["content"][1]["data"].as_str().map_or_else(|| result["content"][0]["text"].to_string(), digest);
            if result["isError"] == true { Err(text) } else { Ok(text) }
        })
    }

    fn tabs(&mut self) -> String {
        self.0.call("tabs", json!({ "action": "list" })).text
    }

    fn reset(&mut self) {
        self.0.call("close", json!({})).ok();
    }
}

pub struct Shell<'a>(pub &'a Bench);

impl Shell<'_> {
    fn run(&self, words: &[String]) -> Ran {
        Ran::of(self.0.home.command(&["-s", "a"]).args(words).args(flags(self.0)))
    }
}

impl Way for Shell<'_> {
    fn offered(&self) -> Vec<Offered> {
        all_tools()
    }

    fn call(&mut self, calls: &[(&str, Value)]) -> Result<String, String> {
        in_turn(calls, |case, arguments| {
            let (tool, text) = (tool_for(case), wend_core::text::text_of);
            let (schema, picture) = (Value::from(tool.input_schema()), self.0.home.path("shot.png"));
            let mut words = vec![tool.command.to_owned()];
            words.extend((tool.command == "screenshot").then(|| picture.display().to_string()));
            for name in schema["properties"].as_object().unwrap().keys() {
                let is_required = schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
                let flag = format!("--{}", name.replace('_', "-"));
                match &arguments[name] {
                    Value::Null => {}
                    Value::Array(values) => words.extend(values.iter().map(text)),
                    Value::Object(pairs) => {
                        words.extend(pairs.iter().map(|(key, own)| format!("{flag}={key}={}", text(own))))
                    }
                    Value::Bool(accept) if is_required => words.push(if *accept { "accept" } else { "dismiss" }.into()),
                    Value::Bool(_) => words.push(flag),
                    value if is_required => words.push(text(value)),
                    value => words.push(format!("{flag}={}", text(value))),
                }
            }
            match self.run(&words) {
                Ran { status: 0, .. } if tool.command == "screenshot" => Ok(digest(std::fs::read(picture).unwrap())),
                Ran { status: 0, stdout, .. } => Ok(stdout),
                Ran { status, stderr, .. } => {
                    assert_eq!(status, 1, "{words:?}: {stderr}");
                    Err(stderr)
                }
            }
        })
    }

    fn tabs(&mut self) -> String {
        self.run(&["tabs".into(), "list".into()]).ok().stdout
    }

    fn reset(&mut self) {
        self.run(&["close".into()]).ok();
    }
}

impl Drop for Shell<'_> {
    fn drop(&mut self) {
        self.run(&["close".into()]);
    }
}

pub struct Nexo {
    plugin: Lines,
    listed: Value,
    runs: PathBuf,
}

impl Nexo {
    pub fn new(bench: &Bench) -> Self {
        let mut plugin = Lines::to(bench.home.command(&["nexo"]).args(flags(bench)));
        let listed = plugin.request("initialize", json!({}))["result"]["tools"].take();
        Self { plugin, listed, runs: bench.home.path("state/runs") }
    }
}

impl Way for Nexo {
    fn offered(&self) -> Vec<Offered> {
        let tool = |listed: &Value| Tool::all().find(|tool| listed["name"] == *tool.name).unwrap();
        self.listed.as_array().unwrap().iter().map(|listed| offered(tool(listed), &listed["input_schema"])).collect()
    }

    fn call(&mut self, calls: &[(&str, Value)]) -> Result<String, String> {
        in_turn(calls, |case, arguments| {
            let call = json!({ "plugin_id": "browser", "tool_name": tool_for(case).name, "args": arguments });
            let reply = self.plugin.request("tool.invoke", call);
            // nexo's reply does not say how long a wait took, and the trajectory does.
            if reply["result"]["found"] == false {
                let trajectory = std::fs::read_to_string(files_under(&self.runs).pop().unwrap()).unwrap();
                return Err(trajectory.lines().last().unwrap().parse::<Value>().unwrap()["error"].to_string());
            }
            if reply["result"]["ok"] == true {
                Ok(reply["result"].to_string())
            } else {
                Err(reply["result"].to_string())
            }
        })
    }

    /// nexo's tools keep to one tab.
    fn tabs(&mut self) -> String {
        self.call(&[("tool current_url", json!({}))]).unwrap()
    }

    fn reset(&mut self) {}
}

/// Each call is printed as a line of a flow, and run as one.
pub struct FlowLines(pub Mcp);

impl Way for FlowLines {
    fn offered(&self) -> Vec<Offered> {
        let offered = |verb: &Declaration| {
            let forms = || verb.forms.iter().filter(|form| form.usage.is_some());
            let is_written = |name: &String| {
                forms().any(|form| form.fixed.contains_key(name) || form.template.contains(&format!("{{{name}}}")))
            };
            let arguments = verb.parameters.iter().map(|own| own.name.clone()).filter(is_written).collect();
            Offered { case: verb.name.clone(), arguments }
        };
        Verb::declarations().iter().map(offered).collect()
    }

    fn call(&mut self, calls: &[(&str, Value)]) -> Result<String, String> {
        let line = |(name, arguments): &(&str, Value)| {
            let declaration = Verb::declarations().iter().find(|verb| verb.name == *name).unwrap();
            let mut arguments = arguments.as_object().unwrap().clone();
            for (_, value) in
                arguments.iter_mut().filter(|(name, _)| declaration.parameter(name).unwrap().kind == Kind::Target)
            {
                *value = json!(Target::Css(value.as_str().unwrap().into()));
            }
            let step = Step::from(declaration.build::<Verb>(arguments).unwrap());
            wend_core::flow::Line::new(step, Some("it".into())).to_string()
        };
        self.0.call(&[("tool run", json!({ "flow": calls.iter().map(line).collect::<Vec<_>>().join("\n") }))])
    }

    fn tabs(&mut self) -> String {
        self.0.tabs()
    }

    fn reset(&mut self) {
        self.0.reset();
    }
}

pub struct Actions {
    runtime: tokio::runtime::Runtime,
    wend: Wend,
    session: Session,
}

fn case_of_action(action: &Signature) -> String {
    format!("{}{}", if action.is_verb { "" } else { "action " }, action.declaration.name)
}

impl Actions {
    pub fn new(bench: &Bench) -> Self {
        let mut settings = crate::goals::library::settings(&bench.home, &[]);
        for (name, value) in bench.settings() {
            settings.set(name, &value).unwrap();
        }
        settings.set("search-url", &bench.site.url("/other?q={query}")).unwrap();
        settings.set("enable-api-actions", "true").unwrap();
        let wend = Wend::new(settings).unwrap();
        Self { runtime: tokio::runtime::Runtime::new().unwrap(), session: wend.session(), wend }
    }
}

impl Way for Actions {
    fn offered(&self) -> Vec<Offered> {
        let offered = |action: &Signature| {
            let arguments = action.declaration.parameters.iter().filter(|own| !own.notes.not_in_action);
            Offered { case: case_of_action(action), arguments: arguments.map(|own| own.name.clone()).collect() }
        };
        ACTIONS.iter().map(offered).collect()
    }

    fn call(&mut self, calls: &[(&str, Value)]) -> Result<String, String> {
        let action = |(case, arguments): &(&str, Value)| {
            let action = ACTIONS.iter().find(|action| case_of_action(action) == *case).unwrap();
            let member = |(name, value): (&String, &Value)| match action.declaration.parameter(name).unwrap() {
                _ if name == "target" => ("selector".to_owned(), value.clone()),
                own if own.kind == Kind::Target => (name.clone(), json!({ "selector": value })),
                own => (action_name(own).to_owned(), value.clone()),
            };
            let members: Map<_, _> = arguments.as_object().unwrap().iter().map(member).collect();
            Action::new(&json!({ action.view.name: members })).unwrap()
        };
        let actions: Vec<_> = calls.iter().map(action).collect();
        // Only a list that has an answer of its own leaves a dialog open for it.
        let size = if calls.iter().any(|(case, _)| *case == "dialog") { actions.len() } else { 1 };
        actions.chunks(size).try_fold(String::new(), |_, list| {
            let result = self.runtime.block_on(self.session.run_actions(list)).unwrap().pop().unwrap();
            // The first of several lines only repeats the arguments.
            let content = result.extracted_content.unwrap_or_default();
            let content = content.split_once(":\n").map_or(&*content, |(_, rest)| rest);
            result.error.map_or(Ok(format!("{content} {:?}", result.success)), Err)
        })
    }

    fn tabs(&mut self) -> String {
        let state = self.runtime.block_on(self.session.state()).unwrap().to_json();
        let titles: Vec<_> = state["tabs"].as_array().unwrap().iter().map(|tab| &tab["title"]).collect();
        format!("{} of {titles:?}", state["title"])
    }

    fn reset(&mut self) {
        self.runtime.block_on(std::mem::replace(&mut self.session, self.wend.session()).close());
    }
}

impl Drop for Actions {
    fn drop(&mut self) {
        self.reset();
        self.runtime.block_on(self.wend.close());
    }
}
