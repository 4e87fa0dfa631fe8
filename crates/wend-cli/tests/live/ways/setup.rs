//! `wend doctor` and `wend login`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::{assert_has, cookie_site};
use crate::harness::{Home, Ran, Site, program};

#[test]
fn the_doctor_fails_only_for_what_every_run_needs_and_names_each_remedy() {
    let home = Home::new();
    // A model that only the environment names is not called.
    let provider = Site::at("127.0.0.1");
    let variables = [("WEND_MODEL", "m-1"), ("OPENAI_API_KEY", "sk-private"), ("OPENAI_BASE_URL", &provider.origin)];
    let well = Ran::of(home.command(&["doctor"]).envs(variables)).ok().stdout;
    assert!(provider.requests().is_empty());
    let subjects: Vec<_> = well.lines().filter_map(|line| line.split_whitespace().nth(1)).collect();
    assert_eq!(subjects, ["state", "browser", "sandbox", "fonts", "ffmpeg", "model"], "{well}");
    assert!(well.contains("m-1 (openai") && well.contains("OPENAI_API_KEY") && !well.contains("sk-private"), "{well}");

    let mut bare = home.command(&["doctor", "--executable-path", "/nowhere", "--provider", "anthropic"]);
    let ill = Ran::of(bare.env("PATH", home.path("none"))).exits(1, "its browser").stdout;
    for remedy in
        ["FAIL  browser  there is no browser at /nowhere", "Install fontconfig", "Install ffmpeg", "ANTHROPIC_API_KEY"]
    {
        assert_has(&ill.as_str().into(), remedy);
    }
}

#[test]
fn a_login_made_in_a_window_is_there_for_a_later_session() {
    let (site, home) = (cookie_site(), Home::new());
    let url = site.url("/?me");
    home.run(&["login", &url]).exits(2, "--profile NAME");
    home.run(&["login", &url, "--profile", "work"]).exits(2, "no display");

    let mut screen = program("Xvfb");
    let mut screen = screen
        .args(["-displayfd", "1", "-nolisten", "tcp"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let number = BufReader::new(screen.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let mut login = home.command(&["login", &url, "--profile", "work"]);
    login.env("DISPLAY", format!(":{number}")).env_remove("WEND_CHROME").stdin(Stdio::piped());
    let mut login = login.stderr(Stdio::piped()).spawn().unwrap();
    // It reads this once the page is open.
    login.stdin.take().unwrap().write_all(b"\n").unwrap();
    let ended = login.wait_with_output().unwrap();
    super::signal("-TERM", screen.id());
    screen.wait().unwrap();
    assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));

    let mut later =
        home.command(&["-s", "a", "open", &site.origin, "--profile", "work", "--remote-debugging-port", "0"]);
    assert_has(&Ran::of(later.env_remove("WEND_CHROME")).ok().stdout.into(), "had by=me");
    let record = home.run(&["session", "stop", "a"]).ok().json();
    assert_has(&record["user_data_dir"], "profiles/work");
    assert_has(&record["endpoint"]["websocket_url"], "ws://127.0.0.1:");
}
