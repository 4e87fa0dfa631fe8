//! What a site's robots.txt says to wend, after RFC 9309.

use percent_encoding::{percent_decode, percent_encode_byte};
use texting_robots::Robot;
use url::{Position, Url};

use super::RobotsDecision;

/// The least that the RFC requires a crawler to read. The rest of a file is ignored.
pub const MAX_ROBOTS_BYTES: usize = 500 << 10;
/// How many of a pattern's wildcards are tried as the start of the query.
const MAX_STARS_READ: usize = 4;

// The canonical form escapes these characters, which leaves them free to stand for something else.
const END: &str = "|";
const SLASH_IN_QUERY: char = '\\';
const QUESTION_MARK_IN_QUERY: char = '^';

pub enum Robots {
    Absent,
    Rules(Box<Robot>),
    /// The file could not be read, for this reason.
    Unreachable(String),
}

impl Robots {
    /// Parses the response to a request for the file, after any redirects.
    pub fn read(status: u16, body: &[u8]) -> Self {
        match status {
            200..300 => match Robot::new("wend", &with_canonical_rules(&body[..body.len().min(MAX_ROBOTS_BYTES)])) {
                Ok(rules) => Self::Rules(Box::new(rules)),
                Err(_) => Self::Unreachable("it cannot be parsed".into()),
            },
            300..500 => Self::Absent,
            status => Self::Unreachable(format!("HTTP {status}")),
        }
    }

    pub fn say(&self, url: &Url) -> RobotsDecision {
        let address = || canonical(url[Position::BeforePath..Position::AfterQuery].as_bytes(), &mut false) + END;
        match self {
            _ if url.path() == "/robots.txt" => RobotsDecision::Allowed,
            Self::Rules(rules) if !rules.allowed(&address()) => RobotsDecision::Disallowed,
            Self::Unreachable(why) => RobotsDecision::Unreachable(why.clone()),
            _ => RobotsDecision::Allowed,
        }
    }
}

/// The file with each rule in the form in which addresses are compared. The parser compares bytes and nothing more.
fn with_canonical_rules(body: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    for line in body.split(|byte| b"\r\n\0".contains(byte)) {
        match rule(line) {
            None => file.extend([line, b"\n"].concat()),
            // An empty rule says nothing, but the parser takes it for `Allow: /`, which beats a `Disallow: /` beside
            // it. It still ends its group, so a rule that changes nothing takes its place.
            Some((_, [])) => file.extend(format!("Allow: /robots.txt{END}\n").bytes()),
            Some((key, pattern)) => {
                file.extend(
                    readings(pattern).iter().flat_map(|reading| [key, b": ", reading.as_bytes(), b"\n"].concat()),
                );
            }
        }
    }
    file
}

/// The key and the pattern of an `Allow` or a `Disallow`. The parser also takes the latter misspelt, or with no colon.
fn rule(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = line.split(|byte| *byte == b'#').next()?.trim_ascii();
    let (key, rest) = line.split_at(line.iter().position(|byte| !byte.is_ascii_alphabetic())?);
    let is_rule = [&b"allow"[..], b"disallow", b"dissallow", b"dissalow", b"disalow", b"diasllow", b"disallaw"]
        .iter()
        .any(|known| key.eq_ignore_ascii_case(known));
    let pattern = rest.trim_ascii().strip_prefix(b":").or_else(|| rest.strip_prefix(b" ").or(rest.strip_prefix(b"\t")));
    Some((key, pattern.filter(|_| is_rule)?.trim_ascii()))
}

/// A pattern in canonical form. A `*` may stand for the start of the query, so what follows it is read both ways.
fn readings(pattern: &[u8]) -> Vec<String> {
    let (pattern, end) = pattern.strip_suffix(b"$").map_or((pattern, ""), |pattern| (pattern, END));
    let read = |query_from: usize| {
        let mut is_in_query = false;
        let parts = pattern.split(|byte| *byte == b'*').enumerate().map(|(stars, part)| {
            is_in_query |= stars == query_from;
            canonical(part, &mut is_in_query)
        });
        parts.collect::<Vec<_>>().join("*") + end
    };
    let stars = pattern.iter().filter(|byte| **byte == b'*').count();
    let mut readings: Vec<_> = (1..=stars.min(MAX_STARS_READ)).chain([usize::MAX]).map(read).collect();
    readings.dedup();
    readings
}

/// One spelling for all equivalent paths, so that `/%7ejoe` is `/~joe` and `/é` is `/%C3%A9`. Only the `/` of a path
/// and the `?` that ends it differ from their escapes.
fn canonical(text: &[u8], is_in_query: &mut bool) -> String {
    let mut form = String::new();
    let mut rest = text;
    while let [first, after @ ..] = rest {
        let escaped = rest.get(..3).and_then(|escape| percent_decode(escape).next().filter(|_| is_escape(escape)));
        rest = if escaped.is_some() { &rest[3..] } else { after };
        match escaped.unwrap_or(*first) {
            b'/' if *is_in_query => form.push(SLASH_IN_QUERY),
            b'?' if *is_in_query => form.push(QUESTION_MARK_IN_QUERY),
            byte @ (b'/' | b'?') if escaped.is_none() => {
                *is_in_query = byte == b'?';
                form.push(byte.into());
            }
            byte if byte.is_ascii_alphanumeric() || b"-._~:@[]!&'()+,;=".contains(&byte) => form.push(byte.into()),
            byte => form.push_str(percent_encode_byte(byte)),
        }
    }
    form
}

fn is_escape(bytes: &[u8]) -> bool {
    matches!(bytes, [b'%', high, low] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn allows(rules: &[u8], path: &str) -> bool {
        let url = format!("https://a.test{path}").parse().expect("an address");
        Robots::read(200, &[b"User-agent: *\n", rules].concat()).say(&url) == RobotsDecision::Allowed
    }

    #[test]
    fn a_rule_stops_its_path_however_either_is_spelt_and_no_other() {
        let long = format!("/{}", "a".repeat(3000));
        for (rule, stopped, twin) in [
            ("/%7Ejoe/", "/~joe/x", "/~joey"),
            ("/%7ejoe/", "/%7Ejoe/x", "/%7EJoe/x"),
            ("/caf%c3%a9", "/café", "/cafe"),
            ("/ツ", "/%e3%83%84", "/%E3%83%85"),
            ("/a b", "/a%20b", "/a+b"),
            ("/wiki/Special%3A", "/wiki/Special:Log", "/wiki/Special"),
            ("/a%2fb", "/a%2Fb", "/a/b"),
            ("/a/b", "/a/b", "/a%2Fb"),
            ("/a-%2A.html", "/a-*.html", "/a-b.html"),
            ("/a-%24", "/a-$b", "/a-"),
            ("/a$b", "/a%24b", "/a"),
            ("/100%", "/100%25", "/100"),
            ("/%2541", "/%2541", "/%41"),
            ("/*?", "/a?", "/who%3F"),
            ("/*.pdf$", "/a.pdf/b.%70df", "/a.pdf|"),
            ("/p?u=https://a.b", "/p?u=https%3A%2F%2Fa.b", "/p?u=https"),
            ("/p?u=%2f%7B", "/p?%75=/{", "/p?u=/"),
            ("/*u=%2Fa", "/p?u=/a", "/u=/a"),
            ("/*/edit", "/p?u=/a/edit", "/a%2Fedit"),
            (&format!("{long}$"), &long, "/a"),
        ] {
            let rule = format!("Disallow: {rule}");
            assert!(!allows(rule.as_bytes(), stopped) && allows(rule.as_bytes(), twin), "{rule}");
        }
        assert!(!allows(b"Disallow /caf\xe9", "/caf%E9"));
        // The longer rule wins, and an escape makes none longer.
        assert!(allows(b"Disallow: /%61%62\nAllow: /abc", "/abc"));
    }

    /// `text` with the characters that `how` picks escaped, in either case. Those that an address cannot hold always are.
    fn spelt(text: &str, how: &[u8]) -> String {
        let spell = |(character, how): (char, &u8)| match how {
            0 if !"*$%#?/ \\".contains(character) => character.to_string(),
            1 => character.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect(),
            _ => character.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
        };
        text.chars().zip(how.iter().cycle()).map(spell).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9309), failure_persistence: None, ..Default::default() })]

        #[test]
        fn spelling_never_decides(
            path in "a[a4A~:=&+*$%#?/ |^{'\\\\éツ]{1,6}",
            query in "[a4A~:=&+*$%#?/ |^{'\\\\éツ]{0,6}",
            of_rule in prop::collection::vec(0..3_u8, 1..9),
            of_address in prop::collection::vec(0..3_u8, 1..9),
        ) {
            let [rule, address] = [of_rule, of_address].map(|how| format!("/{}?{}", spelt(&path, &how), spelt(&query, &how)));
            let (stops, lets) = (format!("Disallow: {rule}$"), format!("Disallow: /\nAllow: {rule}"));
            prop_assert!(!allows(stops.as_bytes(), &address) && allows(lets.as_bytes(), &address), "{} {}", rule, address);
            let (longer, other) = (format!("{address}a"), address.replacen('?', "b?", 1));
            prop_assert!(allows(stops.as_bytes(), &longer) && !allows(lets.as_bytes(), &other), "{} {}", rule, address);
        }
    }
}
