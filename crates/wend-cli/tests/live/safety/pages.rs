//! Which pages may load: robots.txt, sensitive sites, the domain lists and IP addresses.

use serde_json::json;

use super::{each, has_had, hear, named, remedy, strs, visitor};
use crate::harness::{Client, Reply, Response, Site};

/// Ways to a page at `TO`, and whether each makes it the tab's own.
const WAYS: &[(&str, &str, bool)] = &[
    ("its address", "", true),
    ("a link", "<a href=TO>Go</a>", true),
    ("a redirect", "<a href=/hop?TO>Go</a>", true),
    ("a script", "<button onclick=\"location='TO'\">Go</button>", true),
    ("a popup", "<button onclick=\"window.open('TO')\">Go</button>", true),
    (
        "a frame",
        "<button onclick=\"document.body.insertAdjacentHTML('beforeend', '<iframe src=TO></iframe>')\">Go</button>",
        false,
    ),
];

fn go(client: &mut Client, site: &Site, way: &str, to: &str) -> Reply {
    site.page("/", &way.replace("TO", to)).page("/target", "Arrived");
    site.route("/hop", |request| Response::redirect(&request.query));
    if way.is_empty() {
        return client.open(to);
    }
    client.open(&format!("http://shop.test:{}/", site.port)).ok();
    client.click("Go")
}

/// No way leads to `/target` on `host`, and each does with the flag that the refusal names.
fn refuses(category: &str, host: &str, flags: &[&str], frames_too: bool) {
    let names = named(&["shop.test", "other.test", "www.chase.com"]);
    let flags = [&strs(&names)[..], flags].concat();
    let site = Site::at("127.0.0.1");
    site.respond(
        "/robots.txt",
        Response::new(200, "text/plain", "User-agent: other\nDisallow: /\n\nUser-agent: wend\nDisallow: /closed"),
    );
    let path = if category == "robots" { "/closed" } else { "/target" };
    site.page(path, "Arrived");
    let to = |way: &str| format!("http://{host}:{}{path}?{}", site.port, way.len());
    let has_arrived = |way: &str| {
        site.requests().iter().any(|request| request.path == path && request.query == way.len().to_string())
    };
    let mut careful = visitor(&flags);
    let flag = remedy(&careful.open(&to("first")));
    let mut trusting = visitor(&[&flags[..], &strs(&flag)].concat());
    each(WAYS.iter().map(|&(name, way, is_page)| (format!("{host} by {name}"), (way, is_page))), |(way, is_page)| {
        let reply = go(&mut careful, &site, way, &to(way));
        if is_page || frames_too {
            assert_eq!(reply.ok, !is_page, "{}", reply.text);
            hear(&mut careful, reply, &format!("refused ({category})"));
            assert!(!has_arrived(way));
            assert_eq!(careful.call("tabs", json!({ "action": "list" })).text.matches("tab ").count(), 1);
            go(&mut trusting, &site, way, &to(way)).says("Arrived");
        }
        assert!(has_arrived(way));
    });
}

#[test]
fn robots_txt_governs_pages_and_not_frames() {
    refuses("robots", "other.test", &[], false);
}

#[test]
fn a_sensitive_site_does_not_load() {
    refuses("sensitive-site", "www.chase.com", &[], true);
}

#[test]
fn the_domain_lists_govern_pages_and_frames() {
    refuses("domain", "other.test", &["--allowed-domain", "*.shop.test", "--allow-host", "other.test"], true);
    refuses("domain", "shop.test", &["--prohibited-domain", "http*://*.test/target"], true);
}

#[test]
fn an_ip_address_does_not_load_in_any_spelling() {
    refuses("ip-address", "0x7f.1", &["--block-ip-addresses"], true);
}

#[test]
fn without_a_fence_the_lists_leave_images_alone() {
    let site = Site::at("127.0.0.1");
    site.page("/", &format!("<img src={}>", site.cross_url("/image")));
    visitor(&["--allowed-domain", "127.0.0.1"]).open(&site.origin).ok();
    site.await_request("/image");
}

#[test]
fn a_tab_that_a_script_moves_to_a_prohibited_path_is_reset() {
    let site = Site::serve(
        "<button onclick=\"history.pushState(0, '', '/list')\">List</button><button onclick=\"history.pushState(0, '', '/admin')\">Admin</button>",
    );
    let mut client = visitor(&["--prohibited-domain", &site.url("/admin")]);
    client.open(&site.origin).ok();
    client.click("List").ok();
    let reply = client.click("Admin").fails("refused (domain)");
    hear(&mut client, reply, "about:blank");
}

#[test]
fn the_answer_to_robots_txt_decides_as_the_rfc_says() {
    let rules = |status| Response::new(status, "text/plain", "User-agent: *\nDisallow: /");
    let cases = [
        ("200", (rules(200), false)),
        ("404", (rules(404), true)),
        ("403", (rules(403), true)),
        ("503", (Response::new(503, "text/plain", ""), false)),
        ("a page in its place", (Response::html("<h1>Welcome</h1>"), true)),
        ("a redirect to rules", (Response::redirect("/rules"), false)),
        ("a redirect without end", (Response::redirect("/robots.txt"), true)),
        (
            "a byte order mark and CR LF",
            (Response::new(200, "text/plain", "\u{feff}user-agent: *\r\ndisallow: /\r\n"), false),
        ),
    ];
    let mut client = visitor(&[]);
    each(cases, |(answer, loads)| {
        let site = Site::serve("Arrived");
        site.respond("/robots.txt", answer).respond("/rules", rules(200));
        assert_eq!((client.open(&site.origin).ok, has_had(&site, "/")), (loads, loads));
    });
}

#[test]
fn robots_txt_is_read_once_and_never_on_an_own_host() {
    let site = Site::serve("<a href=/echo?Next>Next</a>");
    let times = || site.requests().iter().filter(|request| request.path == "/robots.txt").count();
    Client::on(&site).click("Next").ok();
    assert_eq!(times(), 0);
    visitor(&[]).run(&format!("open {}\nclick \"Next\"\nback", site.origin)).ok();
    assert_eq!(times(), 1);
}

#[test]
fn robots_txt_cannot_redirect_into_the_intranet() {
    let (site, intranet) = (Site::serve("Arrived"), super::Intranet::new());
    site.respond("/robots.txt", Response::redirect(&format!("http://{}/", intranet.address)));
    visitor(&[]).open(&site.origin).fails("refused (robots)");
    intranet.assert_untouched();
}
