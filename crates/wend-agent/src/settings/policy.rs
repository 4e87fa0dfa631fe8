//! What is permitted, and the secrets.

use std::str::FromStr;

use wend_core::policy::{SiteKind, UrlPattern};

use super::values::{Parsed, list, path, put, switch};
use super::{Apply, Setting, secrets};

const fn policy(name: &'static str, value: &'static str, help: &'static str, apply: Apply) -> Setting {
    Setting::new("Policy", name, value, help, apply)
}

/// Parses each item of a list, and hands it to `add`.
fn parse_each<T: FromStr<Err = String>>(text: &str, mut add: impl FnMut(T)) -> Parsed<()> {
    list(text).try_for_each(|item| item.parse().map(&mut add))
}

fn patterns(to: &mut Vec<UrlPattern>, written: &mut Vec<String>, text: &str) -> Parsed<()> {
    if list(text).next().is_none() {
        return Err("name at least one domain".into());
    }
    written.extend(list(text).map(Into::into));
    parse_each(text, |pattern| to.push(pattern))
}

pub static DECLARED: &[Setting] = &[
    policy(
        "allow",
        "CATEGORY[@SITE]",
        "Lift a category of refusal everywhere or on one site. write also takes a path: write@SITE/PATH",
        |s, text| parse_each(text, |grant| s.policy.allow(grant)),
    )
    .repeated(),
    policy(
        "allow-host",
        "HOST[:PORT]",
        "This host is mine: only file, scheme and the domain lists apply there",
        |s, text| parse_each(text, |host| s.policy.allow_host(host)),
    )
    .repeated(),
    policy(
        "dev",
        "",
        "Loopback is mine, on every port. The LAN stays refused, and a page from another host cannot reach loopback",
        |s, text| put(&mut s.policy.dev, switch(text)),
    ),
    policy("available-file-path", "PATH", "A file or folder that may be uploaded from and written to", |s, text| {
        path(text).map(|path| s.policy.allow_path(path))
    })
    .alias(&["available-file-paths"])
    .repeated(),
    policy("allowed-domain", "PATTERN", "Open only pages that match", |s, text| {
        patterns(&mut s.policy.bounds.allowed, &mut s.written.allowed_domains, text)
    })
    .alias(&["allowed-domains"])
    .also(&["WEND_ALLOWED_DOMAINS", "BROWSER_USE_ALLOWED_DOMAINS"])
    .repeated(),
    policy("prohibited-domain", "PATTERN", "Open no page that matches", |s, text| {
        patterns(&mut s.policy.bounds.prohibited, &mut s.written.prohibited_domains, text)
    })
    .alias(&["prohibited-domains"])
    .also(&["WEND_PROHIBITED_DOMAINS"])
    .repeated(),
    policy("block-ip-addresses", "", "Open no page whose host is an IP address", |s, text| {
        put(&mut s.policy.bounds.block_ip_addresses, switch(text))
    }),
    policy("fence", "", "Hold every connection to those three, and not pages alone", |s, text| {
        put(&mut s.policy.bounds.fence, switch(text))
    }),
    policy("sensitive-site", "DOMAIN", "Add a domain to the list of sensitive sites", |s, text| {
        parse_each(text, |site| s.policy.list_site(SiteKind::Sensitive, site))
    })
    .alias(&["sensitive-sites"])
    .repeated(),
    policy("social-site", "DOMAIN", "Add a domain to the list of social sites", |s, text| {
        parse_each(text, |site| s.policy.list_site(SiteKind::Social, site))
    })
    .alias(&["social-sites"])
    .repeated(),
    policy(
        "sensitive-data-command",
        "NAME=COMMAND",
        "A secret that this shell command prints, each time that it is needed",
        secrets::command,
    )
    .repeated(),
    policy(
        "sensitive-data",
        "NAME[=VALUE]",
        "A secret for the start page's origin and the allowed domains. With no value, the variable NAME holds it",
        secrets::unbound,
    )
    .structured()
    .repeated(),
    policy("sensitive-data-domain", "PATTERN=NAME[=VALUE]", "A secret for the frames that match", secrets::bound)
        .repeated(),
    policy("sensitive-data-file", "FILE", "Secrets as JSON: {NAME: VALUE} or {PATTERN: {NAME: VALUE}}", secrets::file)
        .repeated(),
    policy("no-questions", "", "Refuse without asking, even where a person could answer", |s, text| {
        put(&mut s.no_questions, switch(text))
    }),
];
