//! `local`, with stand-ins for llama-server and Hugging Face. `scripts/local-model` runs the real server.
#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::mocks::reply;
use crate::harness::{Home, Ran, Response, Site, repository, require};
use crate::lifetime::await_exit;

const WEIGHTS: &str = "GGUF weights";
const WEIGHTS_SHA256: &str = "8a46a62632e21d0c832005a28cb86dfd5921227920a84939ba90bf55f9f3b737";

struct Machine {
    home: Home,
    hub: Site,
}

impl Machine {
    fn new() -> Self {
        let (home, hub) = (Home::new(), Site::at("127.0.0.1"));
        require("node");
        let script = repository().join("crates/wend-cli/tests/llama-server.js");
        let program = home.write("llama server", format!("#!/bin/sh\nexec node '{}' \"$@\"\n", script.display()));
        std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
        home.write("small.gguf", WEIGHTS);
        Self { home, hub }
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = self.home.command(&[&["run", "Say the answer", "--no-judge"], flags].concat());
        command.env("WEND_LLAMA_SERVER", self.home.path("llama server"));
        command.env("HF_ENDPOINT", &self.hub.origin).env("WITNESS", &self.hub.origin);
        command
    }

    fn run(&self, flags: &[&str]) -> Ran {
        Ran::of(&mut self.command(flags))
    }

    /// The pid and the arguments of the last server.
    fn started(&self) -> (String, String) {
        let log = std::fs::read_to_string(self.home.path("started")).unwrap();
        log.lines().last().unwrap().split_once(' ').map(|(pid, words)| (pid.into(), words.into())).unwrap()
    }

    fn publish(&self, weights: Response) {
        let file = |path| json!({ "path": path, "size": WEIGHTS.len(), "lfs": { "oid": WEIGHTS_SHA256 } });
        let files = ["m-F16.gguf", "m-Q4_K_M.gguf", "mmproj-m.gguf", "README.md"].map(file);
        self.hub.respond("/api/models/own/m/tree/main", reply(200, &json!(files)));
        self.hub
            .respond("/own/m/resolve/main/m-Q4_K_M.gguf", Response::redirect("/storage"))
            .respond("/storage", weights);
        self.hub.respond("/own/m/resolve/main/mmproj-m.gguf", Response::new(200, "text/plain", WEIGHTS));
    }
}

#[test]
fn one_server_serves_every_role_and_ends_with_the_run() {
    let machine = Machine::new();
    let ran =
        machine.run(&["--model", "small.gguf", "--planner-model", "small.gguf"]).exits(0, "small reads no images");
    assert_eq!(ran.stdout, "the answer\n");
    let (pid, words) = machine.started();
    assert!(words.contains("--host 127.0.0.1") && !Path::new("/proc").join(pid).exists());
    assert_eq!(std::fs::read_to_string(machine.home.path("started")).unwrap().lines().count(), 1);
}

#[test]
fn sigkill_leaves_no_server() {
    let machine = Machine::new();
    let mut wend = machine.command(&["--model", "small.gguf"]).env("MOOD", "stall").spawn().unwrap();
    machine.hub.await_request("/called");
    wend.kill().unwrap();
    wend.wait().unwrap();
    await_exit(&[machine.started().0]);
}

#[test]
fn a_server_that_dies_is_reported_with_its_log() {
    let machine = Machine::new();
    Ran::of(machine.command(&["--model", "small.gguf"]).env("MOOD", "crash")).exits(1, "out of memory");
    machine.home.write("llama server", "#!/bin/sh\necho unknown architecture; exit 1\n");
    machine.run(&["--model", "small.gguf"]).exits(1, "The end of its log:\n  unknown architecture");
}

#[test]
fn nothing_is_downloaded_unasked_and_each_mistake_is_named() {
    let machine = Machine::new();
    machine.home.write("page.gguf", "<html>");
    machine.run(&[]).exits(2, "Pass --provider local to download it").exits(2, "OPENAI_API_KEY");
    machine.run(&["--model", "gpt-5"]).exits(2, "OPENAI_API_KEY");
    machine.run(&["--model", "page.gguf"]).exits(2, "not a GGUF file");
    machine.run(&["--model", "small.gguf", "--mmproj", "missing.gguf"]).exits(2, "missing.gguf");
    machine.run(&["--provider", "local", "--llama-server", "/missing"]).exits(2, "Install llama.cpp");
    assert!(machine.hub.requests().is_empty());
}

#[test]
fn a_download_is_checked_goes_on_where_it_stopped_and_is_kept() {
    let machine = Machine::new();
    let flags = ["--provider", "local", "--model", "own/m"];
    machine.publish(Response::new(200, "text/plain", "GGUF weigh!!"));
    machine.run(&["--provider", "local", "--model", "own/m:Q8_0"]).exits(2, "has only m-F16.gguf, m-Q4_K_M.gguf");
    machine.run(&flags).exits(1, "damaged");
    machine.publish(Response::new(200, "text/plain", &WEIGHTS[..5]));
    machine.run(&flags).exits(1, "ended early");
    machine.publish(Response::new(206, "text/plain", &WEIGHTS[5..]));
    machine.run(&flags).exits(0, "downloading own/m (1 MB)").exits(0, "100% of 1 MB mmproj-m.gguf");
    assert!(
        machine
            .hub
            .requests()
            .iter()
            .any(|request| request.headers.get("range").is_some_and(|range| range == "bytes=5-"))
    );

    let requests = machine.hub.requests().len();
    let ran = machine.run(&flags[2..]).ok();
    assert_eq!(machine.hub.requests().len(), requests);
    assert!(machine.started().1.ends_with("mmproj-m.gguf") && !ran.stderr.contains("reads no images"));
}
