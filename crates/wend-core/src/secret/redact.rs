//! Finding one secret in a text, in any of the ways in which a page or wend itself may have written it.

use std::collections::BTreeSet;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use encoding_rs::Encoding;
use regex::{Regex, RegexBuilder, escape};

/// A value shorter than this is found only as a whole word. Otherwise a PIN would take a bite out of every number.
const SHORT: usize = 6;
/// The base64 or hex of a value shorter than this is too like a word or a number.
const LEAST_ENCODED: usize = 4;
/// wend cuts long texts short with an ellipsis. This many characters of a secret before one are redacted too.
const LEAST_START: usize = 3;
const MAX_START: usize = 100;
const MAX_PATTERN_BYTES: usize = 64 << 20;
/// A page that is not in UTF-8 sends its forms and queries in its own encoding.
const PAGE_ENCODINGS: &str = "windows-1250 windows-1251 windows-1252 windows-1253 windows-1254 windows-1255 windows-1256
    windows-1257 windows-1258 windows-874 iso-8859-2 iso-8859-5 iso-8859-7 iso-8859-15 koi8-r shift_jis euc-jp euc-kr gbk big5";

#[derive(Clone)]
pub struct SecretPattern {
    whole: Regex,
    cut_short: Option<Regex>,
    is_short: bool,
}

impl SecretPattern {
    pub fn of(value: &str) -> Option<Self> {
        let value = value.trim();
        let mut characters: Vec<_> = value.chars().map(spellings).collect();
        // Pages show any run of white space as one space.
        characters.dedup_by(|a, b| *a == SPACE && *b == SPACE);
        let is_short = value.chars().count() < SHORT;
        let bytes = value.as_bytes();
        let mut encoded = if is_short { Vec::new() } else { base64(bytes) };
        if bytes.len() >= LEAST_ENCODED {
            encoded.push(format!("(?-i:{})=*", escape(&BASE64_STANDARD_NO_PAD.encode(bytes))));
            encoded.push(bytes.iter().map(|byte| format!("{byte:02x}")).collect());
        }
        let whole = [characters.concat()].into_iter().chain(encoded).collect::<Vec<_>>().join("|");
        let cut_short =
            characters.get(LEAST_START..characters.len().min(MAX_START)).filter(|_| !is_short).map(|rest| {
                let start = characters[..LEAST_START].concat();
                let ends = ")?".repeat(rest.len());
                let rest = rest.join("(?:");
                format!("{start}(?:{rest}{ends}(?:%[0-9a-f]?)?…")
            });
        let build = |pattern: &str| {
            RegexBuilder::new(pattern)
                .case_insensitive(true)
                .nest_limit(1000)
                .size_limit(MAX_PATTERN_BYTES)
                .build()
                .ok()
        };
        Some(Self { whole: build(&whole)?, cut_short: cut_short.and_then(|pattern| build(&pattern)), is_short })
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.whole_in(text).next().is_some()
    }

    /// Whether the whole text is a spelling of the secret.
    pub fn are_all_of(&self, text: &str) -> bool {
        self.whole.find(text).is_some_and(|found| found.len() == text.len())
    }

    pub fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let starts = self.cut_short.iter().flat_map(|start| start.find_iter(text));
        self.whole_in(text).chain(starts.map(|found| found.start()..found.end() - '…'.len_utf8())).collect()
    }

    fn whole_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let is_alone = move |place: &Range<usize>| {
            let before = text.as_bytes()[..place.start].rchunks(3).next();
            let after = text[place.end..].bytes().next();
            // An escape, such as %20 or \n, ends a word as well.
            let is_joined = match before.unwrap_or_default() {
                [b'%', _, _] | [.., b'\\', _] | [] => false,
                [.., last] => last.is_ascii_alphanumeric(),
            };
            !is_joined && !after.is_some_and(|next| next.is_ascii_alphanumeric())
        };
        self.whole.find_iter(text).map(|found| found.range()).filter(move |place| !self.is_short || is_alone(place))
    }
}

const SPACE: &str = r"(?:\s|\+|%(?:25)*(?:20|09|0a|0d|2b)|\\+[nrt]|&nbsp;|&#(?:32|9|10|13|x20|x9|xa|xd);)+";

/// A pattern for one character: as it is, or escaped for a URL, JSON, Markdown, CSV or HTML.
fn spellings(c: char) -> String {
    if c.is_whitespace() {
        return SPACE.into();
    }
    let in_url = in_url(c);
    let in_json: String = c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")).collect();
    let plain = escape(&c.to_string());
    let number = u32::from(c);
    let name = match c {
        '&' => "|amp",
        '<' => "|lt",
        '>' => "|gt",
        '"' => "|quot",
        '\'' => "|apos",
        _ => "",
    };
    let doubled = if c == '"' { r#"\\*"\\*"|"# } else { "" };
    let backslashes = if c.is_ascii_punctuation() { r"\\*" } else { "" };
    format!(r"(?:{in_url}|{in_json}|\\*&(?:amp;)*(?:#0*{number}|#x0*{number:x}{name});|{doubled}{backslashes}{plain})")
}

/// A pattern for one character with percent escapes, in UTF-8 or in the encoding of any other page.
fn in_url(c: char) -> String {
    let text = c.to_string();
    let encodings = PAGE_ENCODINGS.split_whitespace().filter_map(|label| Encoding::for_label(label.as_bytes()));
    // Where an encoding lacks the character, this gives `&#N;`, as the browser does.
    let others = encodings.filter(|_| !c.is_ascii()).map(|encoding| encoding.encode(&text).0);
    let forms: BTreeSet<_> = others.chain([text.as_bytes().into()]).collect();
    let escaped = |byte: &u8| match byte.is_ascii() && !c.is_ascii() {
        true => format!("(?:%(?:25)*{byte:02x}|{})", escape(&char::from(*byte).to_string())),
        false => format!("%(?:25)*{byte:02x}"),
    };
    forms.iter().map(|bytes| bytes.iter().map(escaped).collect::<String>()).collect::<Vec<_>>().join("|")
}

/// The part of the secret's base64 that does not depend on what stands around it, at each of the three alignments.
fn base64(bytes: &[u8]) -> Vec<String> {
    let cores = (0..3).map(|skipped| &bytes[skipped..]).map(|rest| &rest[..rest.len() / 3 * 3]);
    let encoded = cores
        .filter(|core| core.len() >= SHORT)
        .flat_map(|core| [BASE64_STANDARD_NO_PAD.encode(core), BASE64_URL_SAFE_NO_PAD.encode(core)]);
    encoded.map(|core| format!("[a-z0-9+/_-]{{0,3}}(?-i:{})[a-z0-9+/_-]{{0,3}}=*", escape(&core))).collect()
}
