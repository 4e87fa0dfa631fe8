//! Which values of a write are other ones each time: tokens, generated ids and the time of day.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::ValueKind;
use crate::policy::words::{Phrases, Words};

/// Names of values that guard a form or carry its server's state.
static GUARDS: Phrases = Phrases::new(
    "*csrf* | *xsrf* | *nonce | authenticity token | request verification token | form token | form build id | viewstate*
    | view state | eventvalidation | idempotency key | *captcha* | turnstile response",
);
/// Names that mean a token only where the value is long enough for one.
static CREDENTIALS: Phrases = Phrases::new(
    "*token | jwt | signature | sig | hmac | checksum | api key | apikey | session id | sessionid | sesskey | form key",
);
static PASSWORDS: Phrases = Phrases::new("*password* | passwd | passphrase | pwd | secret | passwort | kennwort");
const LEAST_CREDENTIAL: usize = 8;
const LEAST_ID: usize = 12;
/// A generated value of this length is no record's id. A UUID has 36 characters.
const LEAST_TOKEN: usize = 40;
/// The page's clock may be in any time zone.
const CLOCK_RANGE: SignedDuration = SignedDuration::from_hours(15);

pub fn is_for_password(name: &str) -> bool {
    Words::of(name).has(&PASSWORDS)
}

/// A value that the flow has typed is data, whatever it looks like.
pub fn kind_of(name: &str, value: &str, is_typed: bool, now: Timestamp) -> ValueKind {
    let name = Words::of(name);
    match () {
        () if is_typed => ValueKind::Data,
        () if name.has(&GUARDS) || (name.has(&CREDENTIALS) && value.len() >= LEAST_CREDENTIAL) => ValueKind::Token,
        () if is_present(value, now) => ValueKind::Time,
        () if !is_generated(value) => ValueKind::Data,
        () if value.len() >= LEAST_TOKEN => ValueKind::Token,
        () => ValueKind::Id,
    }
}

/// Whether a text looks random: it is in the alphabet of hex or base64, and often changes between kinds of character.
fn is_generated(text: &str) -> bool {
    let kind = |c: &u8| (c.is_ascii_digit(), c.is_ascii_uppercase());
    let signs: Vec<_> = text.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let changes = signs.windows(2).filter(|pair| kind(&pair[0]) != kind(&pair[1])).count();
    let is_hex = text.len() >= 16 && text.bytes().all(|c| c.is_ascii_hexdigit() || c == b'-');
    let is_in_alphabet = text.bytes().all(|c| c.is_ascii_alphanumeric() || b"+/=_-.".contains(&c));
    is_hex || (text.len() >= LEAST_ID && is_in_alphabet && changes * 4 >= signs.len().max(1))
}

/// Whether a text is the present: seconds or milliseconds since 1970, today's date in any order, or a time with seconds.
fn is_present(text: &str, now: Timestamp) -> bool {
    if regex!(r"^\d{10}(?:\d{3})?(?:\.\d+)?$").is_match(text) {
        let seconds = text[..10].parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok());
        return seconds.is_some_and(|then| now.duration_since(then).abs() <= CLOCK_RANGE);
    }
    let date = regex!(r"^(\d{1,4})[-./](\d{1,2})[-./](\d{1,4})(?:$|[T, ]+\d{1,2}:\d\d[\d:.,+\- APMZ]*$)");
    let Some(found) = date.captures(text) else { return regex!(r"^\d\d:\d\d:\d\d(?:\.\d+)?$").is_match(text) };
    let given = [1, 2, 3].map(|at| found[at].parse::<i16>().unwrap_or_default());
    [-CLOCK_RANGE, SignedDuration::ZERO, CLOCK_RANGE].into_iter().any(|shift| {
        let day = (now + shift).to_zoned(TimeZone::UTC).date();
        let (year, month, day) = (day.year(), day.month().into(), day.day().into());
        [[year, month, day], [day, month, year], [month, day, year]].contains(&given)
    })
}

/// A path with `…` for each generated id in it, and those ids.
pub fn without_ids(path: &str) -> (String, Vec<String>) {
    let mut ids = Vec::new();
    let path = regex!(r"[\w-]+").replace_all(path, |found: &regex::Captures<'_>| {
        let has_digit = found[0].contains(|c: char| c.is_ascii_digit());
        if !has_digit || !is_generated(&found[0]) {
            return found[0].to_owned();
        }
        ids.push(found[0].to_owned());
        "…".into()
    });
    (path.into(), ids)
}
