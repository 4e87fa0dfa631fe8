//! Chromium resends a request whose reused connection fails. A write must still reach its server only once.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::harness::{Client, Home, Ran, Reply, Response, Site, program, repository};

/// `resend-server.js`, and a browser that accepts its certificate.
struct Trial {
    client: Client,
    server: Child,
    home: Home,
    origin: String,
}

impl Trial {
    fn over(protocol: &str) -> Self {
        let home = Home::new();
        let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1 \
                           -keyout key.pem -out cert.pem";
        Ran::of(program("openssl").args(certificate.split_whitespace()).current_dir(home.path(""))).ok();
        let mut server = program("node")
            .arg(repository().join("crates/wend-cli/tests/resend-server.js"))
            .arg(protocol)
            .current_dir(home.path(""))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let origin = format!("{}://127.0.0.1:{port}", if protocol == "http" { "http" } else { "https" });
        Self { client: Client::with(&["--allow-host", "127.0.0.1", "--disable-security"]), server, home, origin }
    }

    /// Opens a page whose writes have this ending, and returns their id.
    fn open(&mut self, button: &str, ending: &str) -> String {
        let id = format!("{button}-{ending}");
        self.client.open(&format!("{}/?ending={ending}&id={id}", self.origin)).ok();
        id
    }

    /// Clicks the button, and checks that the server has acted once on each write that the button sends.
    #[track_caller]
    fn click_writes_once(&mut self, button: &str, id: &str) -> Reply {
        let reply = self.client.click(button);
        let writes = std::fs::read_to_string(self.home.path("writes.txt")).unwrap_or_default();
        for suffix in if button == "Pair" { &["-a", "-b"][..] } else { &[""] } {
            let count = writes.lines().filter(|line| *line == format!("{id}{suffix}")).count();
            assert_eq!(count, 1, "{id}{suffix}: {}", reply.text);
        }
        reply
    }

    #[track_caller]
    fn writes_once(&mut self, button: &str, ending: &str) -> Reply {
        let id = self.open(button, ending);
        self.click_writes_once(button, &id)
    }

    #[track_caller]
    fn loses_answer(&mut self, button: &str, ending: &str) {
        self.writes_once(button, ending).fails("may or may not have taken effect");
    }

    /// The endings with which a connection of any protocol can be lost.
    fn loses_connections(&mut self) {
        self.loses_answer("Post", "close");
        self.loses_answer("Fetch", "close-without-alert");
        self.loses_answer("Get", "reset");
        self.loses_answer("Upload", "reset");
        self.loses_answer("Pair", "close");
        self.loses_answer("Crowd", "reset");
    }

    fn answers_over_http1(&mut self) {
        self.loses_answer("Post", "408-and-close");
        self.loses_answer("Fetch", "408");
        self.writes_once("Pair", "answer-and-close").says("Saved").lacks("Lost");
        self.writes_once("Crowd", "answer-until-close").says("Saved").lacks("Lost");
    }

    fn keeps_streams_through(&mut self, ending: &str) {
        let id = self.open("Listen", ending);
        self.client.run("click \"Listen\"\nexpect \"Listening\"").ok();
        self.click_writes_once("Fetch", &id);
        self.client.click("Finish");
        self.client.run("expect \"Heard download event poll socket\"").ok();
        self.client.snapshot().lacks("Broken");
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

#[test]
fn a_write_over_plain_http_arrives_once() {
    let mut trial = Trial::over("http");
    trial.loses_connections();
    trial.answers_over_http1();
    trial.keeps_streams_through("close");
}

#[test]
fn a_write_over_http1_with_tls_arrives_once() {
    let mut trial = Trial::over("https");
    trial.loses_connections();
    trial.answers_over_http1();
    trial.keeps_streams_through("close");
}

#[test]
fn a_write_over_http2_arrives_once() {
    let mut trial = Trial::over("h2");
    trial.loses_connections();
    trial.loses_answer("Post", "goaway-and-close");
    trial.loses_answer("Fetch", "goaway-with-error");
    trial.loses_answer("Post", "fail-stream");
    trial.writes_once("Fetch", "goaway-and-answer").says("Saved");
    // The server has promised that it did not act on the first copy, so the second is allowed.
    trial.writes_once("Fetch", "refuse-stream").says("Saved");
    trial.writes_once("Post", "refuse-by-goaway").says("Saved");
    trial.keeps_streams_through("cancel-stream");
}

#[test]
fn a_row_whose_connection_drops_is_sent_once_and_needs_review() {
    let (site, home) = (Site::serve("<form method=post action=/save><button>Save</button></form>"), Home::new());
    site.respond("/save", Response::hang_up());
    home.write("save.flow", format!("open {}?{{{{ref}}}}\nclick \"Save\"\nexpect \"Saved\"", site.url("/")));
    home.write("rows.csv", "ref\na\n");
    home.run(&["batch", "save.flow", "rows.csv", "--out=out", "--allow-host=127.0.0.1"]);
    let results = std::fs::read_to_string(home.path("out/results.csv")).unwrap();
    assert!(results.contains("needs-review"), "{results}");
    assert_eq!(site.bodies("/save").len(), 1);
}
