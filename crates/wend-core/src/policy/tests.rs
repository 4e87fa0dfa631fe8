use std::net::{Ipv4Addr, Ipv6Addr};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn granting(grant: &str) -> Policy {
    let mut policy = Policy::default();
    policy.allow(grant.parse().unwrap());
    policy
}

fn open(policy: &Policy, url: &str) -> Option<Refusal> {
    let url = Url::parse(url).unwrap();
    policy
        .check(Facts::Navigate {
            path: url.to_file_path().ok().filter(|_| url.scheme() == "file"),
            url,
            in_frame: false,
        })
        .err()
}

fn dials(policy: &Policy, host: &str, port: u16, address: &str) -> bool {
    policy.check_connection(&Site::new(host, port).unwrap(), address.parse().ok()).is_ok()
}

#[test]
fn only_public_addresses_are_dialled() {
    let policy = Policy::default();
    let private = "127.0.0.1 0.0.0.0 10.1.2.3 172.31.255.255 192.168.0.1 169.254.169.254 100.64.0.1 224.0.0.1 \
                   255.255.255.255 198.18.0.1 :: ::1 ::127.0.0.1 fd00::1 fe80::1 fec0::1 ff02::1 64:ff9b:1::1 2001::1";
    for address in private.split_whitespace() {
        assert!(!dials(&policy, "a.test", 80, address), "{address}");
    }
    for address in "8.8.8.8 172.32.0.1 100.128.0.1 192.169.0.1 2606:4700::1 64:ff9b::808:808".split(' ') {
        assert!(dials(&policy, "a.test", 80, address), "{address}");
    }
}

#[test]
fn an_address_is_refused_in_every_spelling() {
    for host in
        ["2130706433", "0x7f.1", "0177.0.0.1", "127.1", "１２７。0。0。1", "[::ffff:7f00:1]", "a.test@127.0.0.1"]
    {
        let refusal = open(&Policy::default(), &format!("http://{host}/"));
        assert_eq!(refusal.map(|refusal| refusal.category), Some(Category::PrivateNetwork), "{host}");
    }
}

#[test]
fn a_grant_covers_its_pattern_and_no_more() {
    for (pattern, host, port, covered) in [
        ("a.test", "A.TEST.", 81, true),
        ("a.test", "b.a.test", 80, false),
        ("a.test:81", "a.test", 80, false),
        ("*.a.test", "a.test", 80, true),
        ("*.a.test", "c.b.a.test", 80, true),
        ("*.a.test", "nota.test", 80, false),
        ("https://a.test", "a.test", 443, true),
        ("https://a.test", "a.test", 80, false),
        ("bücher.test", "xn--bcher-kva.test", 80, true),
        ("[::1]:80", "::1", 80, true),
        ("127.0.0.1", "rebound.test", 80, false),
    ] {
        let policy = granting(&format!("private-network@{pattern}"));
        assert_eq!(dials(&policy, host, port, "127.0.0.1"), covered, "{pattern} and {host}:{port}");
    }
}

#[test]
fn a_bad_grant_says_how_to_write_it() {
    assert!("private-netwrk".parse::<Grant>().unwrap_err().contains("Did you mean private-network?"));
    for text in ["script@", "script@a.test/path", "script@a*.test", "script@a.test:port", "scheme@a.test"] {
        assert!(text.parse::<Grant>().is_err(), "{text}");
    }
}

#[test]
fn only_web_schemes_open() {
    let mut policy = Policy::default();
    policy.allow_host("a.test".parse().unwrap());
    for url in
        ["file:///etc/hosts", "view-source:http://a.test", "javascript:1", "chrome://gpu", "about:version", "mailto:a"]
    {
        assert_eq!(open(&policy, url).map(|refusal| refusal.category), Some(Category::Scheme), "{url}");
        assert_eq!(open(&granting("scheme"), url).is_none(), !url.starts_with("javascript:"));
    }
    for url in ["https://b.test", "about:blank", "data:text/html,hi"] {
        assert_eq!(open(&policy, url), None, "{url}");
    }
}

#[cfg(unix)]
#[test]
fn a_start_page_lifts_only_its_origin_or_folder() {
    let mut policy = Policy::default();
    policy.allow_start(&Url::parse("http://127.0.0.1:8000/a").unwrap(), None);
    policy.allow_start(&Url::parse("file:///site/index.html").unwrap(), Some(Path::new("/site/index.html")));
    assert_eq!(open(&policy, "http://127.0.0.1:8000/b"), None);
    assert_eq!(open(&policy, "file:///site/help/a.html"), None);
    assert!(open(&policy, "http://127.0.0.1:8001/").is_some());
    assert!(open(&policy, "file:///site-secrets/a.html").is_some());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn wrapping_an_address_in_ipv6_keeps_its_class(bits: u32) {
        let class = address::class(Ipv4Addr::from(bits).into());
        let bits = u128::from(bits);
        for wrapped in [0xffff << 32 | bits, 0x64_ff9b << 96 | bits, 0x2002 << 112 | bits << 80] {
            prop_assert_eq!(address::class(Ipv6Addr::from(wrapped).into()), class);
        }
    }

    #[test]
    fn the_remedy_lifts_that_refusal_alone(low in 0..1u32 << 24, port in 1..u16::MAX) {
        let address = Ipv4Addr::from(10 << 24 | low);
        let refusal = open(&Policy::default(), &format!("http://{address}:{port}/")).unwrap();
        let policy = granting(refusal.remedy.strip_prefix("--allow ").unwrap());
        let address = address.to_string();
        prop_assert!(dials(&policy, &address, port, &address));
        prop_assert!(!dials(&policy, &address, port + 1, &address));
    }

    #[test]
    fn a_wildcard_ends_at_a_dot(lead in "[a-z]{1,8}", name in "[a-z]{1,8}\\.test") {
        let policy = granting(&format!("private-network@*.{name}"));
        let covers = |host: String| dials(&policy, &host, 80, "10.0.0.1");
        let verdicts = [format!("{lead}.{name}"), format!("{lead}{name}"), format!("{name}.{lead}")].map(covers);
        prop_assert_eq!(verdicts, [true, false, false]);
    }

    #[test]
    fn an_address_has_one_class_in_every_spelling(bits: u32) {
        let [a, b, c, d] = bits.to_be_bytes();
        let is_refused = address::class(Ipv4Addr::from(bits).into()).is_some();
        let short = format!("{a}.{}", bits & 0xff_ffff);
        for host in [bits.to_string(), format!("{bits:#x}"), format!("0{a:o}.{b}.{c:#x}.{d}"), short, format!("{a}。{b}。{c}。{d}")] {
            prop_assert_eq!(open(&Policy::default(), &format!("http://{host}/")).is_some(), is_refused, "{}", host);
        }
    }

    #[test]
    fn a_listed_name_counts_only_as_the_host(name in "[a-z]{1,8}\\.test", form in 0..4_usize) {
        let pattern = [name.clone(), format!("*.{name}"), format!("https://{name}"), format!("http*://*.{name}/*")];
        let lists = |url: String| pattern[form].parse::<UrlPattern>().unwrap().lists(&url.parse().unwrap());
        for url in [format!("https://{name}"), format!("https://u:p@{}./a?b#c", name.to_uppercase()), format!("https://{name}:443")] {
            prop_assert!(lists(url.clone()), "{}", url);
        }
        for rest in ["{}@o.example", "{}.o.example", "o.example/{}", "o.example/.{}/", "o.example?.{}/", "o.example#.{}/", "o.example\\@{}", "0{}"] {
            prop_assert!(!lists(format!("https://{}", rest.replace("{}", &name))), "{}", rest);
        }
    }

    #[test]
    fn a_path_prefix_holds_for_whole_segments_however_they_are_spelt(first in "[a-z]{1,6}", rest in "[a-z]{1,6}") {
        let pattern: UrlPattern = format!("https://a.test/{first}").parse().unwrap();
        let lists = |path: String| pattern.lists(&format!("https://a.test{path}").parse().unwrap());
        let escaped: String = first.bytes().map(|byte| format!("%{byte:02x}")).collect();
        let inside = [format!("/{first}/{rest}"), format!("//{escaped}"), format!("/{rest}/..%2f{first}/")];
        let outside = [format!("/{first}{rest}"), format!("/{first}/%2e%2e/0"), format!("/0?/{first}")];
        prop_assert_eq!((inside.map(lists), outside.map(lists)), ([true; 3], [false; 3]));
    }

    #[test]
    fn no_text_breaks_a_pattern_or_a_grant(text in "[a-c*:/.@\\[\\]%0-9é ]{0,24}") {
        let url = Url::parse("https://a.b/c").unwrap();
        let said = text.parse::<UrlPattern>().map(|pattern| pattern.lists(&url)).err();
        prop_assert!(said.is_none_or(|said| said.contains("is not a pattern")));
        let said = format!("write@{text}").parse::<Grant>().err();
        prop_assert!(said.is_none_or(|said| !said.is_empty()));
    }

    #[test]
    fn the_longest_rule_of_robots_txt_decides(
        rules in prop::collection::vec((any::<bool>(), "/[ab/]{0,4}"), 0..6),
        path in "(/[ab]{1,3}){1,2}",
        ending in "\n|\r\n|\r",
    ) {
        let lines = rules.iter().map(|(allows, start)| format!("{}: {start} # why", if *allows { "Allow" } else { "DISALLOW" }));
        let head = ["User-agent: *", "Disallow: /", "", "user-agent: Wend", "Disallow:"].map(String::from);
        let file = head.into_iter().chain(lines).collect::<Vec<_>>().join(&ending);
        let longest = rules.iter().filter(|(_, start)| path.starts_with(start)).max_by_key(|(allows, start)| (start.len(), *allows));
        let wanted = if longest.is_none_or(|(allows, _)| *allows) { RobotsDecision::Allowed } else { RobotsDecision::Disallowed };
        for path in [path.clone(), path.replace('a', "%61")] {
            let says = Robots::read(200, file.as_bytes()).say(&format!("https://a.test{path}").parse().unwrap());
            prop_assert_eq!(&says, &wanted, "{} in {:?}", path, file);
        }
    }

    #[test]
    fn no_bytes_make_robots_txt_refuse_itself(bytes: Vec<u8>, status in 100..600_u16) {
        prop_assert_eq!(Robots::read(status, &bytes).say(&"https://a.test/robots.txt".parse().unwrap()), RobotsDecision::Allowed);
    }

    #[test]
    fn a_mutation_is_found_wherever_it_stands(
        parts in prop::collection::vec(prop::sample::select(vec![
            "query A { a }", "{ a(b: \"} mutation {\") }", "fragment F on T { mutation }", "# mutation { a }\n{ a }",
            "query B($c: I = { d: 1 }) { a(b: \"\"\"\\\"\"\" }\"\"\") }",
        ]), 1..4),
        at: prop::sample::Index,
    ) {
        let read = |parts: &[&str]| {
            let url = "https://a.test/graphql".parse().unwrap();
let body = serde_json::json!({ "query": parts.join(" ") });
            let body = body.to_string();
            InputHistory::default().read(&Outgoing::new("POST", &url, [], &body), RequestContext::default())
        };
        prop_assert_eq!(read(&parts), Some(Read::GraphQl));
        let mut parts = parts;
        parts.insert(at.index(parts.len() + 1), "mutation M { a }");
        prop_assert_eq!(read(&parts), None);
    }

    #[test]
    fn the_remedy_of_a_write_lifts_it_and_no_other_site(path in "(/[a-c0-9%*,.' é-]{0,6}){0,4}") {
        let write = |host: &str| {
            Facts::Request(Box::new(Request::direct("PUT", format!("https://{host}{path}").parse().unwrap())))
        };
        let remedy = Policy::default().decide(&write("a.test")).unwrap_err().remedy;
        let policy = granting(remedy.strip_prefix("--allow ").unwrap().trim_matches('\''));
        prop_assert!(policy.decide(&write("a.test")).is_ok() && policy.decide(&write("b.test")).is_err(), "{}", remedy);
    }

    #[test]
    fn no_control_makes_a_read_of_a_request_that_names_a_change(
        name in "Load more|Next page|Search|Sort by date",
        operation in "delete|saveOrder|orders\\.update|bulk_remove",
        others in prop::collection::vec(("page|sort|q|[x-z]{1,4}", "[a-z0-9]{0,6}"), 0..4),
        format in 0..4_usize,
    ) {
        let read = |operation: &str| {
            let pairs = others.iter().map(|(key, value)| (key.as_str(), value.as_str())).chain([("action", operation)]);
            let json = || serde_json::Value::from_iter(pairs.clone()).to_string();
            let part = |(key, value)| format!("--b\r\nContent-Disposition: form-data; name=\"{key}\"\r\n\r\n{value}\r\n");
            let body = match format {
                0 => url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs.clone()).finish(),
                1 => json(),
                2 => url::form_urlencoded::Serializer::new(String::new()).append_pair("data", &json()).finish(),
                _ => pairs.clone().map(part).collect::<String>() + "--b--",
            };
            let input = serde_json::json!({ "url": "https://a.test", "element": "", "control": { "name": name } });
            let mut history = InputHistory::default();
            history.note_input(&Cause { input: serde_json::from_value(input).unwrap(), text: String::new() });
            history.read(&Outgoing::new("POST", &"https://a.test/a".parse().unwrap(), [], &body), RequestContext::default())
        };
        prop_assert_eq!((read(&operation), read("rows")), (None, Some(Read::Control)));
    }

    #[test]
    fn no_body_is_a_read_with_no_input_and_no_name(body in "[-{}\\[\\]<>/\"=&:,%0-9x-zé\r\n]{0,40}") {
        let url = "https://a.test/a".parse().unwrap();
        let read = InputHistory::default().read(&Outgoing::new("POST", &url, [], &body), RequestContext::default());
        prop_assert!(matches!(read, None | Some(Read::GraphQl)));
    }
}
