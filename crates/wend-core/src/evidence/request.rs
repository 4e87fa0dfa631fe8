//! What a request is for, as far as its address and body tell.

use percent_encoding::percent_decode_str;
use url::Url;

use super::input::InputIntent;
use crate::policy::Site;
pub use crate::policy::identity;
use crate::policy::words::{Phrases, Words};
use crate::report::{InputKind, Role};

/// Only the start of a body is searched for typed text.
const MAX_SEARCHED: usize = 64 << 10;

/// The names of telemetry collectors, as a host or as the last part of a path.
static COLLECTOR: Phrases = Phrases::new(
    "analytics | telemetry | metrics | collect | track | tracking | beacon | rum | ping | heartbeat | pageview | vitals
    | csp report | sentry | envelope | log event | gen 204 | doubleclick | amplitude | mixpanel | hotjar | clarity
    | posthog | matomo | piwik | plausible | datadoghq | nr data | segment io | logrocket | fullstory | googletagmanager
    | googlesyndication",
);
/// Names that collectors share with the records of many apps.
static MAYBE_COLLECTOR: Phrases =
    Phrases::new("event | events | log | logs | stat | stats | hit | hits | usage | insights | pixel | t | e | b");
/// The only segments of a collector's path, apart from its name and a version.
static PLUMBING: Phrases =
    Phrases::new("api | v | g | j | r | i | cdn cgi | vercel | internal | client | web | ingest");
static SIGN_IN: Phrases =
    Phrases::new("login | log in | logon | signin | sign in | sso | authorize | anmelden | anmeldung | connexion");
static SESSION: Phrases = Phrases::new(
    "login | log in | logon | signin | sign in | logout | log out | signout | sign out | authenticate | refresh token
    | token refresh | auth refresh | auth token | oauth token | session refresh | csrf",
);
static LONG_POLL: Phrases = Phrases::new(
    "poll | polling | longpoll | long poll | long polling | comet | cometd | subscribe | listen | watch | wait | stream
    | sse | sockjs | signalr | heartbeat | keepalive | hmr | livereload | timeout",
);
/// Query keys that change from one round of a poll to the next.
static POSITION: Phrases = Phrases::new("since | seq | last | last id | last event id | t | ts | timestamp");
/// Resources that a page can do without.
static ANCILLARY: Phrases =
    Phrases::new("manifest | favicon | unread | flags | health | healthz | version | consent | ads | svg | png | map");
/// Resources for which many sites routinely answer "unauthorized" or "not found".
static OPTIONAL: Phrases = Phrases::new(
    "me | whoami | user | userinfo | session | auth | token | locale | locales | i18n | translations | notifications
    | features | avatar",
);

/// Text that was recently typed into a page.
#[derive(Debug, Clone, Default)]
pub struct Typed(Vec<String>);

impl Typed {
    const MAX_TEXTS: usize = 50;

    pub fn add(&mut self, text: &str) {
        let words = Words::of(&text[..text.floor_char_boundary(200)]);
        // A lone letter or digit occurs in any request.
        if words.iter().map(str::len).sum::<usize>() > 1 {
            self.0.drain(..self.0.len().saturating_sub(Self::MAX_TEXTS - 1));
            self.0.push(words.into_text());
        }
    }

    /// Whether the value is one of the texts, whatever its case and punctuation.
    pub fn has(&self, value: &str) -> bool {
        self.0.contains(&Words::of(&value[..value.floor_char_boundary(200)]).into_text())
    }

    pub fn stands_in(&self, payload: &str) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let start = &payload[..payload.floor_char_boundary(MAX_SEARCHED)];
        let words = Words::of(&percent_decode_str(start).decode_utf8_lossy()).into_text();
        self.0.iter().any(|text| words.contains(text))
    }

    /// The words of a page's message, without the typed text that it quotes.
    pub(super) fn remove_from(&self, text: &str) -> Words {
        Words::of(&self.0.iter().fold(Words::of(text).into_text(), |words, typed| words.replace(typed, " ")))
    }
}

/// A request that the policy would call a write.
#[derive(Debug, Clone, Copy)]
pub struct Candidate<'a> {
    pub url: &'a Url,
    /// The document that makes the request.
    pub page: Option<&'a Url>,
    /// The request is sent by `sendBeacon` or a link's `ping`.
    pub is_beacon: bool,
    pub has_typed_text: bool,
}

fn segments(url: &Url) -> impl DoubleEndedIterator<Item = &str> {
    url.path().split('/').filter(|segment| !segment.is_empty())
}

fn last_segment(url: &Url) -> &str {
    segments(url).next_back().unwrap_or_default()
}

pub fn is_same_site(url: &Url, page: &Url) -> bool {
    let domain = |url| Site::of(url).and_then(|site| site.registrable().map(str::to_owned));
    url.host() == page.host() || domain(url).is_some_and(|own| Some(own) == domain(page))
}

/// The address is that of another site's collector.
pub fn is_foreign_collector(url: &Url, page: Option<&Url>) -> bool {
    let is_named = || Words::of(url.host_str().unwrap_or_default()).has(&COLLECTOR) || is_bare_collector(url, false);
    page.is_none_or(|page| !is_same_site(url, page)) && is_named()
}

/// The path names a collector and nothing else, as `/api/v2/collect` does and `/invoices/7/collect` does not.
fn is_bare_collector(url: &Url, even_if_doubtful: bool) -> bool {
    let is_collector = |words: &Words| words.is(&COLLECTOR) || (even_if_doubtful && words.is(&MAYBE_COLLECTOR));
    is_collector(&Words::of(last_segment(url)))
        && segments(url).all(|segment| is_plumbing(segment) || is_collector(&Words::of(segment)))
}

fn is_plumbing(segment: &str) -> bool {
    let words = Words::of(segment.trim_end_matches(|c: char| c.is_ascii_digit()));
    words.iter().next().is_none() || words.is(&PLUMBING) || words.is(&MAYBE_COLLECTOR)
}

/// Whether the address alone suggests telemetry.
pub fn looks_like_telemetry(url: &Url, page: Option<&Url>) -> bool {
    is_foreign_collector(url, page) || Words::of(last_segment(url)).is(&COLLECTOR)
}

/// The path is that of a collector, or of something that may be one, such as `/api/event`.
pub fn may_be_collector(url: &Url) -> bool {
    let first = segments(url).find(|segment| !is_plumbing(segment));
    is_bare_collector(url, true) || first.is_some_and(|own| Words::of(own).is(&COLLECTOR))
}

impl Candidate<'_> {
    /// The request's role, or `None` for telemetry. `intention` describes the latest input.
    pub fn role(&self, intention: &InputIntent) -> Option<Role> {
        let Self { url, page, is_beacon, has_typed_text } = *self;
        if is_foreign_collector(url, page) {
            return None;
        }
        let name = Words::of(last_segment(url));
        let is_bare = is_bare_collector(url, true);
        let is_record = has_typed_text && !is_bare;
        if is_beacon || name.is(&COLLECTOR) {
            let is_named = name.iter().any(|word| Words::of(&intention.control).iter().any(|own| own == word));
            let is_setting = intention.kind == InputKind::Choose && !is_bare && !is_beacon;
            let carries_input = is_record && !matches!(intention.kind, InputKind::Search | InputKind::Navigate);
            let is_meant =
                (intention.speaks_of_change || is_named || is_setting || carries_input) && !intention.signs_in;
            return is_meant.then_some(if is_record { Role::Change } else { Role::Aside });
        }
        let is_foreign = page.is_some_and(|page| !is_same_site(url, page));
        let ending = segments(url).rev().take(2).collect::<Vec<_>>();
        let ending = Words::of(&ending.into_iter().rev().collect::<Vec<_>>().join(" "));
        // In `/api/track/saved`, the name of a collector is followed by that of an event.
        let is_event =
            segments(url).find(|segment| !is_plumbing(segment)).is_some_and(|own| Words::of(own).is(&COLLECTOR));
        Some(match () {
            () if name.is(&SESSION) || ending.is(&SESSION) => Role::Session,
            () if is_bare || (!has_typed_text && (is_foreign || is_event || name.is(&MAYBE_COLLECTOR))) => Role::Aside,
            () => Role::Change,
        })
    }
}

pub fn is_sign_in_page(url: &Url) -> bool {
    let is_named = |text: &str| Words::of(text.split('.').next().unwrap_or_default()).is(&SIGN_IN);
    segments(url).rev().take(2).any(is_named) || url.host_str().is_some_and(is_named)
}

/// Whether the address is that of a long poll, which a server holds until it has news.
pub fn is_long_poll(url: &Url) -> bool {
    let mut query = url.query_pairs().map(|(name, value)| if name == "transport" { value } else { name });
    Words::of(last_segment(url)).is(&LONG_POLL) || query.any(|word| Words::of(&word).is(&LONG_POLL))
}

/// The address is a long poll's, and is not named after the control, as `/subscribe` is after "Subscribe".
pub fn is_long_poll_beside(url: &Url, control: &str) -> bool {
    is_long_poll(url) && !Words::of(control).contains(&Words::of(last_segment(url)))
}

/// A key that is equal for each round of a poll, and differs between two pages of a list.
pub fn poll_key(url: &Url) -> String {
    let stays = url.query_pairs().filter(|(name, _)| name != "_" && !Words::of(name).is(&POSITION));
    format!("{}?{:?}", &url[..url::Position::AfterPath], stays.collect::<Vec<_>>())
}

/// Whether the page's content may depend on the response from this address.
pub fn may_bring_data(url: &Url, page: Option<&Url>) -> bool {
    !is_foreign_collector(url, page) && !is_bare_collector(url, false) && !is_long_poll(url)
}

/// Whether the page is complete despite this failed request, as when its visitor is not signed in.
pub fn is_harmless_failure(url: &Url, status: Option<u16>) -> bool {
    let is_named = |segment: &str, names| segment.split('.').any(|part| Words::of(part).is(names));
    let is_absent = matches!(status, Some(401 | 403 | 404));
    let is_optional = |segment: &str| segment.parse::<u64>().is_err() && is_named(segment, &OPTIONAL);
    is_named(last_segment(url), &ANCILLARY)
        || (is_absent && is_optional(last_segment(url)))
        || (is_absent && last_segment(url).ends_with(".json") && segments(url).any(is_optional))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn role(address: &str, control: &str, has_typed_text: bool) -> Option<Role> {
        let page = Url::parse("https://shop.example.com/orders").unwrap();
        let speaks_of_change = control == "Save";
        let intention =
            InputIntent { kind: InputKind::Press, control: control.into(), speaks_of_change, ..InputIntent::default() };
        Candidate { url: &page.join(address).unwrap(), page: Some(&page), is_beacon: false, has_typed_text }
            .role(&intention)
    }

    #[test]
    fn the_last_word_of_a_path_does_not_make_it_telemetry() {
        assert_eq!(role("/orders/7/tracking", "Save", true), Some(Role::Change));
        assert_eq!(role("/invoices/7/collect", "Collect now", false), Some(Role::Aside));
        assert_eq!(role("https://api.example.com/parcels/track", "Go", true), Some(Role::Change));
        assert_eq!(role("/api/events", "Go", true), Some(Role::Aside));
        assert_eq!(role("/api/v2/collect", "Details", true), None);
        assert_eq!(role("https://www.google-analytics.com/g/s", "Save", true), None);
        assert_eq!(role("/accounts/login/", "Go", true), Some(Role::Session));
        assert_eq!(role("/login-rules/add", "Go", true), Some(Role::Change));
    }

    #[test]
    fn a_copy_of_a_request_may_have_new_tokens_but_no_other_data() {
        let of = |body| identity("POST", "https://a.test/save", body);
        assert_eq!(of("ref=A&csrfmiddlewaretoken=x1"), of("ref=A&csrfmiddlewaretoken=y2"));
        assert_eq!(of(r#"{"_token": "x", "ref":"A"}"#), of(r#"{"_token": "y", "ref":"A"}"#));
        assert_ne!(of("token=x&ref=A"), of("token=x&ref=B"));
    }

    #[test]
    fn typed_text_is_found_in_any_encoding() {
        let mut typed = Typed::default();
        typed.add("Hal Moss");
        typed.add("5");
        assert!(
            typed.stands_in("name=Hal+Moss") && typed.stands_in("n=Hal%20Moss") && typed.stands_in(r#"["Hal Moss"]"#)
        );
        assert!(!typed.stands_in("name=Hal&count=5"));
    }
}
