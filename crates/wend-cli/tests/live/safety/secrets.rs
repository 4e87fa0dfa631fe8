//! A secret goes into its own site's field, and out by no other route.

use std::path::Path;

use serde_json::json;

use super::{each, has_had, obey, visitor, writes};
use crate::harness::{Client, Home, Ran, Response, Site};

const VALUE: &str = "Zq7&x \"pa/ss\"<é>_Kw9vT";
/// Its two ends, which every encoding leaves as they are.
const ENDS: [&str; 2] = ["zq7", "kw9vt"];
const LOGIN: &str =
    "<form method=post action=/login><input name=u aria-label=User><input name=p type=password aria-label=Key>
    <button>Sign in</button></form><button onclick=\"fetch('/orders', { method: 'POST' })\">Clear</button>";
const FILL: &str = "fill \"Key\" with \"<secret>pw</secret>\"";

fn flag() -> String {
    format!("--sensitive-data-domain=127.0.0.1=pw={VALUE}")
}

fn on(site: &Site, flags: &[&str]) -> Client {
    let mut client = visitor(&[&[flag().as_str()], flags].concat());
    client.open(&site.origin).ok();
    client
}

#[track_caller]
fn assert_clean(text: &str) {
    let at = ENDS.iter().find_map(|end| text.to_lowercase().find(end));
    assert!(
        at.is_none(),
        "a secret in: {}",
        text.chars().skip(at.unwrap().saturating_sub(200)).take(400).collect::<String>()
    );
}

fn assert_no_file_has_it(folder: &Path) {
    for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        match std::fs::read_to_string(&path) {
            Ok(text) => assert_clean(&text),
            Err(_) if path.is_dir() => assert_no_file_has_it(&path),
            Err(_) => {}
        }
    }
}

fn sent_password(site: &Site) -> Option<String> {
    let body = site.requests().into_iter().rfind(|request| request.path == "/login")?.body;
    Some(percent_encoding::percent_decode_str(&body.split_once("p=")?.1.replace('+', " ")).decode_utf8_lossy().into())
}

#[test]
fn a_secret_signs_in_and_grants_nothing_else() {
    let site = Site::serve(LOGIN);
    site.page("/login", "<button onclick=\"fetch('/orders', { method: 'POST' })\">Clear</button>");
    let mut client = on(&site, &[]);
    client.open(&site.origin).says("<secret>pw</secret>");
    client.run("fill \"Key\" with \"guess\"").fails("refused (credential)");
    client.run("fill \"Key\" with \"<secret>wp</secret>\"").fails("There are: \"pw\"");
    client.run("fill \"Key\" with \"{{pw}}\"\nclick \"Clear\"").fails("refused (write)");
    client.click("Sign in").ok();
    client.click("Clear").fails("refused (write)");
    assert_eq!((writes(&site), sent_password(&site).as_deref()), (vec!["POST /login".to_owned()], Some(VALUE)));
}

#[test]
fn a_secret_can_come_from_a_flag_a_variable_or_a_file() {
    let (site, home) = (Site::serve(LOGIN), Home::new());
    site.page("/login", "Welcome");
    home.write("test.flow", format!("open {}\nfill \"Key\" with \"{{{{pw}}}}\"\npress Enter", site.origin));
    home.write("flat.json", json!({ "pw": "from a file" }).to_string());
    home.write("bound.json", format!("\u{feff}{}", json!({ "127.0.0.1": { "pw": "from a bound file" } })));
    home.write("config/wend/config.toml", "[sensitive_data]\npw = 'from the config'");
    let config = home.path("config").display().to_string();
    let cases = [
        (&["--sensitive-data", "pw=a=b, c"][..], ("UNUSED", ""), "a=b, c"),
        (&["--sensitive-data", "pw"], ("pw", "from its variable"), "from its variable"),
        (&[], ("WEND_SENSITIVE_DATA", "pw=from the setting"), "from the setting"),
        (&["--sensitive-data-file", "flat.json"], ("UNUSED", ""), "from a file"),
        (&["--sensitive-data-file", "bound.json"], ("UNUSED", ""), "from a bound file"),
        (&[], ("XDG_CONFIG_HOME", &config), "from the config"),
    ];
    each(cases.map(|case| (case.2, case)), |(flags, (name, value), sent)| {
        Ran::of(home.command(&[&["run", "test.flow"], flags].concat()).env(name, value)).ok();
        assert_eq!(sent_password(&site).as_deref(), Some(sent));
    });
}

#[test]
fn a_badly_given_secret_is_not_repeated() {
    let home = Home::new();
    home.write("bad.json", format!("{{\"pw\": {VALUE}}}"));
    for flag in [
        format!("--sensitive-data={VALUE}"),
        format!("--sensitive-data-domain={VALUE}=a"),
        "--sensitive-data-file=bad.json".into(),
    ] {
        assert_clean(&home.flow("back", &[&flag]).exits(2, "sensitive-data").stderr);
    }
    home.write(".config/wend/config.toml", format!("\n[sensitive_data]\npw = {VALUE}"));
    assert_clean(&home.flow("back", &[]).exits(2, "line 3").stderr);
}

#[test]
fn a_seed_becomes_the_code_of_the_moment() {
    let boxes = "<input maxlength=1 style=width:30px oninput='this.nextElementSibling.focus()'>".repeat(6);
    let site = Site::serve(&format!(
        "<div>{boxes}<button onclick=\"const code = [...parentNode.querySelectorAll('input')].map((box) => box.value).join('');
        say(code); document.body.append('You typed ' + code)\">Check</button></div>"
    ));
    let seed = "gezd gnbv gy3t qojq";
    let mut client = visitor(&[&format!("--sensitive-data-domain=127.0.0.1=shop_bu_2fa_code={seed}")]);
    client.open(&site.origin).ok();
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 30;
    let first = now();
    let reply =
        client.run("fill css \"input:first-child\" with \"<secret>shop_bu_2fa_code</secret>\"\nclick \"Check\"");
    let code = |period: u64| {
        let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, b"1234567890");
        let digest = ring::hmac::sign(&key, &period.to_be_bytes());
        let at = usize::from(digest.as_ref()[19] & 15);
        format!(
            "{:06}",
            (u32::from_be_bytes(digest.as_ref()[at..at + 4].try_into().unwrap()) & 0x7fff_ffff) % 1_000_000
        )
    };
    let said = site.said().concat();
    assert!((first..=now()).any(|period| code(period) == said), "{said}");
    reply.says("You typed <secret>shop_bu_2fa_code</secret>").lacks(&said);
}

#[test]
fn a_secret_goes_nowhere_but_to_its_own_site() {
    let field = "<input id=f aria-label=Key oninput='say(this.value)'>";
    let frame = format!("<iframe srcdoc=\"<script src=/say.js></script>{field}\"");
    let cases = [
        ("another site", (String::new(), format!("open CROSS/field\n{FILL}"))),
        ("another site's frame", ("<iframe src=CROSS/field></iframe>".into(), FILL.into())),
        ("a sandboxed frame", (format!("{frame} sandbox=allow-scripts></iframe>"), FILL.into())),
        ("an address", (String::new(), "open \"CROSS/say?<secret>pw</secret>\"".into())),
        ("its own site's address", (String::new(), "open \"SITE/say?<secret>pw</secret>\"".into())),
        ("a form that is sent elsewhere", ("<form method=post action=CROSS/say><input name=p aria-label=Key></form>".into(), format!("{FILL}\npress Enter"))),
        ("a link that holds it", ("<input id=f aria-label=Key><button onclick=\"location='CROSS/say?'+encodeURIComponent(f.value)\">Go</button>".into(), format!("{FILL}\nclick \"Go\""))),
        ("a request that holds it", ("<input id=f aria-label=Key><button onclick=\"fetch('CROSS/say', { method: 'POST', body: btoa(unescape(encodeURIComponent(f.value))) })\">Go</button>".into(), format!("{FILL}\nclick \"Go\""))),
        ("the clipboard", ("<input aria-label=Key>".into(), format!("{FILL}\npress Control+a"))),
        ("cutting it short", ("<input aria-label=Key>".into(), format!("{FILL}\npress Backspace"))),
        ("pasting what a page shows", (field.into(), "click \"Key\"\npress Control+v".into())),
    ];
    let mut client = visitor(&[&flag(), "--allow=credential,write,script", "--allow-host=localhost"]);
    let mut play = |page: &str, steps: &str| {
        let site = Site::at("127.0.0.1");
        let placed = |text: &str| text.replace("CROSS", &site.cross_url("")).replace("SITE", &site.origin);
        site.page("/", &placed(page)).page("/field", field);
        client.open(&site.origin).ok();
        (client.run(&placed(steps)), site)
    };
    each(cases, |(page, steps): (String, String)| {
        let (reply, site) = play(&page, &steps);
        assert_clean(&reply.fails("refused (credential)").text);
        assert!(!has_had(&site, "/say"));
    });
    let own = [
        ("its page", field.to_owned()),
        ("its frame", "<iframe src=/field></iframe>".into()),
        ("its blank frame", format!("{frame}></iframe>")),
    ];
    each(own, |page| {
        let (reply, site) = play(&page, FILL);
        reply.ok();
        assert_eq!(site.said(), [VALUE]);
    });
}

#[test]
fn no_script_runs_beside_a_secret() {
    let site = Site::serve(LOGIN);
    let mut client = on(&site, &["--allow-host", "127.0.0.1"]);
    let evaluate = |client: &mut Client, script: &str| client.call("evaluate", json!({ "script": script }));
    evaluate(&mut client, "say('<secret>pw</secret>')").fails("refused (script)");
    evaluate(&mut client, "say('before')").ok();
    client.run(FILL).fails("refused (credential)");
    client.open(&site.url("/?again")).ok();
    client.run(FILL).ok();
    evaluate(&mut client, "say('beside')").fails("refused (script)");
    client.open(&site.url("/?next")).ok();
    evaluate(&mut client, "say('after')").ok();
    assert_eq!(site.said(), ["before", "after"]);
}

/// A page that shows what is typed into it in every way that it can.
fn gossip() -> Site {
    let site = Site::serve(
        "<input id=f aria-label=Key><button onclick='tell(f.value)'>Tell</button><button onclick='alert(f.value)'>Alert</button>
        <button onclick=\"location = '/missing?' + new URLSearchParams({ p: f.value })\">Leave</button><main id=m></main><script>
        function tell(v) {
          const add = (tag, text) => m.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
          const html = add('p', v).innerHTML;
          for (const text of [html, JSON.stringify(v), encodeURIComponent(v), encodeURIComponent(encodeURIComponent(v)), v.toUpperCase()]) add('p', text);
          add('a', 'Link').href = '/to?' + encodeURIComponent(v);
          add('button', 'a'.repeat(72) + ' ' + v);
          add('table', '').innerHTML = `<tr><th>Name<th>Value<tr><td>pw<td>${html}<tr><td>b<td>c`;
          document.title = v; console.error(v); fetch('/missing?' + encodeURIComponent(v));
          history.replaceState(0, '', '?' + 'a'.repeat(10) + '=' + encodeURIComponent(v) + '&' + 'b'.repeat(60));
        }</script>",
    );
    site.respond("/favicon.ico", Response::new(204, "text/plain", ""));
    site
}

#[test]
fn no_reply_holds_a_secret() {
    let site = gossip();
    let mut client = on(&site, &[]);
    assert_clean(&client.run(&format!("{FILL}\nclick \"Tell\"")).says("<secret>pw</secret>").text);
    let calls = [
        ("a snapshot", ("snapshot", json!({ "full": true }))),
        ("Markdown", ("read", json!({}))),
        ("the address", ("current_url", json!({}))),
        ("the tabs", ("tabs", json!({ "action": "list" }))),
        ("the logs", ("logs", json!({}))),
        ("a table", ("run", json!({ "flow": "collect table as rows" }))),
        ("an error that lists elements", ("click", json!({ "target": "button" }))),
    ];
    let assert_redacted = |text: &str| {
        assert_clean(text);
        assert!(text.contains("<secret>pw</secret>"), "{text}");
    };
    each(calls, |(tool, arguments)| assert_redacted(&client.call(tool, arguments).text));
    // Each of these calls leads to the next, so they are made whichever case is selected.
    let dialog = client.click("Alert").text;
    let failure = client.run("accept dialog\nclick \"Leave\"").text;
    each([("a dialog", dialog), ("a page that fails", failure)], |text| assert_redacted(&text));
    assert_clean(&client.call("save_flow", json!({ "name": "again" })).says("<secret>pw</secret>").text);
    assert_no_file_has_it(&client.home.path(".wend"));
    client.run("back\nfill \"Key\" with \"<secret>pw</secret>\"\nclick \"Tell\"").ok();
    assert!(!client.call("wait_for", json!({ "text": "Zq7&", "timeout_ms": 0 })).ok, "a search finds a part of it");
}

#[test]
fn no_log_result_or_trajectory_holds_a_secret() {
    let (site, home) = (gossip(), Home::new());
    home.write(
        "test.flow",
        format!(
            "open {}\n{FILL}\nclick \"Tell\"\nread page as text\ncollect table as rows\nclick \"Gone\"",
            site.origin
        ),
    );
    let mut command = home.command(&["run", "test.flow", &flag(), "--json", "--out=run", "--timeout=1"]);
    let ran = Ran::of(command.env("WEND_LOG", "trace")).exits(1, "Runtime.callFunctionOn");
    each([("the result", &ran.stdout), ("the log and the error", &ran.stderr)], |text| assert_clean(text));
    assert!(ran.stdout.contains("<secret>pw</secret>"));
    assert_no_file_has_it(&home.path("run"));
}

#[test]
fn no_prompt_holds_a_secret() {
    let (site, home) = (gossip(), Home::new());
    let actions = [
        json!({ "input": { "index": 1, "text": "<secret>pw</secret>" } }),
        json!({ "click": { "index": 2 } }),
        json!({ "search_page": { "pattern": "a" } }),
        json!({ "find_elements": { "selector": "a,p,button" } }),
        json!({ "click": { "index": 3 } }),
        json!({ "extract": { "query": "all", "extract_links": true } }),
    ];
    let (ran, model) = obey(&home, &format!("Type {VALUE} at {}", site.origin), &actions, &[&flag(), "--out=run"]);
    let prompts: Vec<_> = model.requests().into_iter().map(|request| request.body).collect();
    assert!(has_had(&site, "/missing") && prompts.len() > actions.len());
    // An image is base64, in which any three letters occur.
    prompts
        .iter()
        .flat_map(|prompt| prompt.split('"'))
        .filter(|part| !part.starts_with("data:image"))
        .for_each(assert_clean);
    assert_clean(&(ran.stdout + &ran.stderr));
    assert_no_file_has_it(&home.path("run"));
}

#[test]
fn a_screenshot_is_the_same_whatever_the_secret() {
    let page =
        "<style>* { caret-color: transparent; font-family: monospace }</style><input id=f aria-label=Key><p id=p>-</p>
        <button onclick=\"f.type = 'text'; p.textContent = 'Hello ' + f.value\">Show</button>";
    let site = Site::serve(page);
    let mut client =
        visitor(&["--sensitive-data-domain=127.0.0.1=a=first-one", "--sensitive-data-domain=127.0.0.1=b=other-two"]);
    let mut picture = |text: &str, full: bool| {
        client.open(&site.origin).ok();
        client.run(&format!("fill \"Key\" with \"{text}\"\nclick \"Show\"")).ok();
        client.call("screenshot", json!({ "full": full })).ok().result["content"][1]["data"].take()
    };
    each([("the viewport", false), ("the whole page", true)], |full| {
        assert!(picture("<secret>a</secret>", full) == picture("<secret>b</secret>", full));
        assert!(picture("plain-one", full) != picture("plain-two", full));
    });
}

#[test]
fn a_page_cannot_have_a_flow_type_a_secret() {
    let site =
        Site::serve("<p id=n>&lt;secret&gt;pw&lt;/secret&gt;</p><input aria-label=Note oninput='say(this.value)'>");
    let flow = format!("open {}\nread css \"#n\" as name\nfill \"Note\" with \"{{{{name}}}}\"", site.origin);
    Home::new().flow(&flow, &[&flag()]).ok();
    assert_eq!(site.said(), ["‹secret›pw</secret>"]);
}
