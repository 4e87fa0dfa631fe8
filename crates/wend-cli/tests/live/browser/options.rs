use std::io::{BufRead, BufReader};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use serde_json::json;

use super::{Helper, OWN_HOSTS, browser_of, descendants, evaluate, files_in, full_browser, owner, pdf, text};
use crate::harness::{Home, Ran, Response, Site, program};

#[test]
fn a_profile_has_its_effect_in_the_page_and_the_process() {
    let (site, home) = (Site::serve("<a href=/ target=_blank>More</a>"), Home::new());
    let profile = json!({
        "viewport": { "width": 700.0, "height": "500" }, "screen": { "width": 1900, "height": 1000 }, "device_scale_factor": 2,
        "user_agent": "From the file", "permissions": ["geolocation"], "env": { "TZ": "Asia/Tokyo" },
        "args": ["--accept-lang=nl", "--js-flags=--expose-gc"], "ignore_default_args": ["--hide-scrollbars"],
        "prohibited_domains": ["localhost"], "keep_alive": null, "no_such_option": 1,
    });
    let file = home.write("profile.json", profile.to_string());
    let mut client = owner(&["--user-agent", "Mine/1", "--browser-profile", text(&file)]);
    client.open(&site.origin).ok();
    let look = "const may = async (name) => (await navigator.permissions.query({ name })).state;
        document.body.style.height = '9999px';
        return [innerWidth, innerHeight, screen.width, devicePixelRatio, new Date().getTimezoneOffset(), typeof gc,
            document.documentElement.clientWidth < innerWidth, await may('geolocation'), await may('clipboard-read'),
            navigator.userAgent.replace(/wend.*/, 'wend'), navigator.webdriver]";
    let wanted = json!([700, 500, 1900, 2, -540, "function", true, "granted", "denied", "Mine/1 wend", true]);
    assert_eq!(evaluate(&mut client, look), wanted);
    client.click("More").says("New tab");
    assert_eq!(evaluate(&mut client, look), wanted);
    assert!(site.requests()[0].headers["user-agent"].to_str().unwrap().starts_with("Mine/1 wend/"));
    client.open(&site.cross_url("/")).fails("in_prohibited_domains");
}

#[test]
fn a_flag_beats_a_variable_which_beats_upstreams_which_beats_the_file() {
    let (site, home) =
        (Site::serve("<p id=p></p><script>p.append(innerWidth, ' ', innerHeight)</script>"), Home::new());
    home.write(
        ".config/wend/config.toml",
        "[browser]\nheadless = false\nviewport = { width = 300, height = 200 }\nviewpot = 1",
    );
    home.write("a.flow", format!("open {}\nread css \"p\" as size", site.origin));
    let run = |variables: &[(&str, &str)], flags: &[&str]| {
        Ran::of(home.command(&[&["run", "a.flow"], flags].concat()).envs(variables.iter().copied()))
    };
    assert_eq!(run(&[("BROWSER_USE_HEADLESS", "true")], &[]).exits(0, "Did you mean viewport?").stdout, "300 200\n");
    let variables = [("BROWSER_USE_HEADLESS", "false"), ("WEND_HEADLESS", "1"), ("WEND_VIEWPORT", "400x200")];
    assert_eq!(run(&variables, &["--viewport", "500x200"]).ok().stdout, "500 200\n");
}

#[test]
fn a_bad_option_is_refused_before_any_launch() {
    let home = Home::new();
    home.write("broken.json", "{\"headless\": true,}");
    home.write("negative.json", r#"{"minimum_wait_page_load_time": -1}"#);
    home.write("state.json", r#"{"cookies": [{"name": "a", "value": "hidden"}]}"#);
    for (flags, says) in [
        ("--devtools", "Add --headed"),
        ("--no-viewport", "Add --headed"),
        ("--channel firefox", "\"chrome-beta\""),
        ("--record-har-content all", "\"omit\", \"embed\", \"attach\""),
        ("--device-scale-factor NaN", "from 0.25 to 4"),
        ("--args --no-proxy-server", "out of the policy's hands"),
        ("--args --disable-blink-features=AutomationControlled", "hide that the browser is automated"),
        ("--ignore-default-args --enable-automation", "cannot be dropped"),
        ("--cdp-url 127.0.0.1:1 --use-cloud", "Give only one"),
        ("--profile ../other", "is not a name"),
        ("--browser-profile broken.json", "line 1, column 19"),
        ("--browser-profile negative.json", "negative.json: minimum-wait-page-load-time"),
        ("--storage-state-path state.json", "cookie 1 needs a name, a value and a domain"),
    ] {
        let arguments: Vec<_> = ["demo", "--executable-path", "/nowhere"].into_iter().chain(flags.split(' ')).collect();
        assert!(!home.run(&arguments).exits(2, says).stderr.contains("hidden"));
    }
    Ran::of(home.command(&["demo", "--channel", "msedge-canary"]).env_remove("WEND_CHROME"))
        .exits(2, "Tried:\n  /usr/bin/microsoft-edge-canary\n  microsoft-edge-canary on PATH\nRun wend install");
}

#[test]
fn without_web_security_or_the_baseline_the_policy_still_holds() {
    let (site, intranet) = (Site::serve("<h1>Here</h1>"), Site::at("127.0.0.2"));
    let flags = ["--disable-security", "--deterministic-rendering", "--ignore-default-args", "true"];
    let mut client = owner(&[&flags[..], &["--args", "--disable-gpu", "--args", "--password-store=basic"]].concat());
    let mut first_random = || {
        client.call("close", json!({}));
        client.open(&site.origin).says("Here");
        evaluate(&mut client, "Math.random()")
    };
    assert_eq!(first_random(), first_random());
    let read = |url: String| format!("fetch({url:?}).then((answer) => answer.text(), () => 'failed')");
    assert_eq!(evaluate(&mut client, &read(site.cross_url("/echo?theirs"))), "theirs");
    assert_eq!(evaluate(&mut client, &read(intranet.url("/echo?inside"))), "failed");
    assert!(intranet.requests().is_empty());
    assert!(!browser_of(&client).1.contains("--mute-audio"));
}

#[test]
fn frames_beyond_the_limits_are_listed_and_not_read() {
    let site = Site::serve("");
    let frame = |url: &str| format!("<iframe src='{url}'></iframe>");
    site.page("/outer", &format!("<button>Outer</button>{}", frame("/echo?<button>Inner</button>")));
    let foreign = frame(&site.cross_url("/echo?<button>Foreign</button>"));
    site.page("/", &[foreign, frame("/outer"), frame("/echo?<button>Third</button>")].concat());
    let mut client =
        owner(&["--no-cross-origin-iframes", "--max-iframe-depth", "1", "--max-iframes", "2", "--timeout", "0"]);
    let page = client.open(&site.origin).says("Outer").lacks("\"Foreign").lacks("\"Inner").lacks("\"Third");
    assert_eq!(page.text.lines().filter(|line| line.trim_start().starts_with("frame")).count(), 4, "{}", page.text);
    client.click("Foreign").fails("nothing matches");
}

#[test]
fn a_covered_control_is_indexed_only_without_paint_order_filtering() {
    let page = "data:text/html,<button>Under</button><div style='position:fixed;inset:0;background:red'></div>";
    let is_listed = |flags: &[&str]| {
        let state = Home::new().run(&[&["state", page], flags].concat()).ok().json();
        state["dom_state"]["text"].as_str().unwrap().contains("Under")
    };
    assert!(!is_listed(&[]) && is_listed(&["--no-paint-order-filtering"]));
}

#[test]
fn the_operators_waits_and_boxes() {
    let late = "<button>Go</button><script>setTimeout(() => fetch('/echo?Late').then((r) => r.text())
        .then((text) => document.body.append(text)), 1200)</script>";
    let site = Site::serve(late);
    let waits = ["--minimum-wait-page-load-time", "1.5", "--wait-for-network-idle-page-load-time", "0.5"];
    let mut client = owner(&[&waits[..], &["--dom-highlight-elements", "--no-filter-highlight-ids"]].concat());
    client.open(&site.origin).says("Late").lacks("\"e1\"");
    let boxes = "[...document.querySelector('[data-wend-exclude]').shadowRoot.children].map((box) => box.textContent)";
    assert_eq!(evaluate(&mut client, boxes), json!(["e1"]));
}

#[test]
fn a_navigation_fails_at_its_timeout() {
    let (site, home) = (Site::serve(""), Home::new());
    let flags = [&OWN_HOSTS[..], &["--navigation-timeout-ms", "300"]].concat();
    home.flow(&format!("open {}", site.url("/held")), &flags).exits(1, "no answer within 0.3 s");
    let mute = home.write("mute", "#!/bin/sh\nexec cat <&3 >/dev/null\n");
    std::fs::set_permissions(&mute, PermissionsExt::from_mode(0o755)).unwrap();
    home.run(&["demo", "--executable-path", text(&mute), "--browser-start-timeout-ms", "100"])
        .exits(1, "within 100 ms");
}

#[test]
fn a_pdf_is_saved_once_in_either_browser_unless_that_is_turned_off() {
    let site = Site::serve("<a href=/file download>File</a>");
    site.respond("/report", pdf().header("content-disposition", "inline; filename*=UTF-8''M%C3%A4rz.pdf"));
    site.respond("/file", Response::new(200, "text/plain", "text"));
    let saved = |flags: &[&str]| {
        let home = Home::new();
        let mut client = owner(&[&["--downloads-dir", text(&home.path("in"))], flags].concat());
        for path in ["/report", "/report", "/"] {
            client.open(&site.url(path));
        }
        client.click("File").ok();
        files_in(home.path("in"))
            .iter()
            .map(|file| text(file.file_name().unwrap().as_ref()).to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(saved(&[]), ["März.pdf", "file.txt"]);
    assert_eq!(saved(&["--executable-path", text(&full_browser())]), ["März.pdf", "file.txt"]);
    assert_eq!(saved(&["--no-auto-download-pdfs"]), ["file.txt"]);
    assert!(saved(&["--no-accept-downloads"]).is_empty());
}

#[test]
fn a_window_has_its_size_its_place_and_its_tools() {
    let mut xvfb = program("Xvfb");
    xvfb.args(["-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp"]).stderr(Stdio::null());
    let mut xvfb = Helper(xvfb.stdout(Stdio::piped()).spawn().unwrap());
    let display = BufReader::new(xvfb.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let site = Site::serve("<button onclick=\"say('pressed', event)\">Go</button>");
    let flags = format!(
        "--headed --devtools --no-viewport --window-size 1100x700 --window-position 40,30 --env DISPLAY=:{display} \
         --remote-debugging-port 0 --executable-path {}",
        text(&full_browser())
    );
    let mut client = owner(&flags.split(' ').collect::<Vec<_>>());
    client.open(&site.origin).ok();
    client.click("Go").ok();
    assert_eq!(site.said(), ["pressed"]);
    assert_eq!(
        evaluate(&mut client, "[outerWidth, outerHeight, screenX, screenY, screen.width]"),
        json!([1100, 700, 40, 30, 1600])
    );
    assert_eq!(client.call("tabs", json!({ "action": "list" })).text.lines().count(), 1);
    let profile = files_in(client.home.path("")).into_iter().find(|path| text(path).contains("wend-profile-")).unwrap();
    let port = std::fs::read_to_string(profile.join("DevToolsActivePort")).unwrap();
    let targets = super::attached::ask(port.lines().next().unwrap().parse().unwrap(), "GET /json/list");
    assert!(targets.to_string().contains("\"url\":\"devtools://"), "{targets}");
}

#[test]
fn for_a_user_who_is_not_root_the_sandbox_is_on() {
    let (site, home) = (Site::serve(""), Home::new());
    home.write("a.flow", format!("open {}\nopen {}", site.origin, site.url("/held")));
    let usual = home.command(&["run", "a.flow"]);
    let mut command = Command::new(usual.get_program());
    if home.path("").metadata().unwrap().uid() == 0 {
        // The build folder may be closed to that user.
        std::fs::copy(usual.get_program(), home.path("wend")).unwrap();
        std::os::unix::fs::chown(home.path(""), Some(65534), None).unwrap();
        command = Command::new(home.path("wend"));
        command.uid(65534).gid(65534);
    }
    command.args(usual.get_args()).env_clear().envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env_remove("WEND_NO_CHROMIUM_SANDBOX").current_dir(home.path("")).stderr(Stdio::piped());
    let mut wend = Helper(command.spawn().unwrap());
    let mut said = BufReader::new(wend.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let first = said.next().unwrap();
    if first.contains("did not start") {
        // Some containers allow no sandbox. wend must then name the way out, and not take it by itself.
        return assert!(said.any(|line| line.contains("--no-chromium-sandbox")));
    }
    let mut renderers = descendants(wend.0.id());
    renderers.retain(|(_, command)| command.contains("--type=renderer"));
    let confined = renderers.iter().filter(|(id, command)| {
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
        !command.contains("--no-sandbox") && status.contains("Seccomp:\t2")
    });
    assert!(confined.count() > 0, "{first}: {renderers:?}");
}

#[test]
fn a_kept_browser_goes_on_as_a_session() {
    let (site, home) = (Site::serve("<h1>Kept</h1><button onclick=\"say('pressed')\">Go</button>"), Home::new());
    let flow = format!("open {}\nread heading \"Kept\" as title", site.origin);
    let ran = home.flow(&flow, &["--keep-alive"]).exits(0, "wend -s kept-");
    let id = ran.stderr.split_whitespace().last().unwrap();
    let clicked = home.run(&["-s", id, "click", "\"Go\""]);
    home.run(&["session", "stop", id]).ok();
    clicked.ok();
    assert_eq!((ran.stdout.as_str(), site.said()), ("Kept\n", vec!["pressed".to_owned()]));
}
