//! The operator's secrets. Everyone else knows a secret only as `<secret>NAME</secret>`.

mod address;
mod fields;
mod passwords;
mod redact;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

pub use self::address::{MASK, password_places, without_passwords};
pub use self::fields::{mask_fields, mask_header};
pub use self::passwords::{Passwords, Use};
use self::redact::SecretPattern;
pub use self::values::Message;
use crate::text::{Quoted, quoted_list};

const MAX_SECRETS: usize = 500;
const MAX_BYTES: usize = 8 << 10;
const OPEN: &str = "<secret>";
/// A secret whose name has this ending holds the seed of a one-time code.
const TOTP_ENDING: &str = "bu_2fa_code";
/// A secret shorter than this may occur in any request by chance, and so counts only as a whole value.
const DISTINCTIVE: usize = 8;
const MAX_CODES: usize = 32;

pub fn placeholder(name: &str) -> String {
    format!("{OPEN}{name}</secret>")
}

/// Each placeholder's place and name. Inside quotes its end is written `<\/secret>`.
fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices(OPEN).filter_map(|(at, _)| {
        let inside = &text[at + OPEN.len()..];
        let (name, rest) = inside.split_at(inside.find('<')?);
        let close = ["</secret>", "<\\/secret>"].into_iter().find(|close| rest.starts_with(close))?;
        is_name(name).then_some((at..at + OPEN.len() + name.len() + close.len(), name))
    })
}

/// The text with the placeholder of that name at each of the places, which may overlap.
fn with_placeholders(text: &str, mut places: Vec<(Range<usize>, &str)>) -> String {
    places.sort_by_key(|(place, _)| (place.start, std::cmp::Reverse(place.end)));
    let mut redacted = String::with_capacity(text.len());
    let mut done = 0;
    for (place, name) in places {
        if place.end > done {
            redacted.extend([&text[done..place.start.max(done)], &placeholder(name)]);
            done = place.end;
        }
    }
    redacted + &text[done..]
}

pub fn mentions_secret(text: &str) -> bool {
    placeholders(text).next().is_some()
}

/// The text, cut before and after each placeholder.
pub fn pieces(text: &str) -> Vec<&str> {
    let cuts = placeholders(text).flat_map(|(place, _)| [place.start, place.end]);
    let cuts: Vec<_> = [0].into_iter().chain(cuts).chain([text.len()]).collect();
    cuts.windows(2).map(|ends| &text[ends[0]..ends[1]]).filter(|piece| !piece.is_empty()).collect()
}

/// Disables the placeholders in a page's text, which a flow may go on to type.
pub fn defused(text: &str) -> String {
    if mentions_secret(text) { text.replace(OPEN, "‹secret›") } else { text.into() }
}

fn is_name(name: &str) -> bool {
    (1..=100).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "_-. ".contains(c))
}

#[derive(Clone)]
struct Secret {
    name: String,
    value: SecretString,
    spellings: SecretPattern,
}

/// A text with its placeholders filled in.
#[derive(Debug, Clone)]
pub struct Revealed {
    text: SecretString,
    pub names: Vec<String>,
    /// The text holds nothing but those secrets.
    pub only_secrets: bool,
}

impl Revealed {
    pub fn expose(&self) -> &str {
        self.text.expose_secret()
    }
}

#[derive(Clone, Default)]
pub struct Vault {
    secrets: Vec<Secret>,
    /// The latest one-time codes that were typed, by any holder of a clone.
    codes: Arc<Mutex<Vec<Secret>>>,
}

impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}

impl Secret {
    fn new(name: &str, value: &str) -> Result<Self, String> {
        let spellings =
            SecretPattern::of(value).ok_or_else(|| format!("the secret {name} is too long to be redacted"))?;
        Ok(Self { name: name.into(), value: value.into(), spellings })
    }

    /// Only a character outside ASCII has spellings that decoding a value as UTF-8 does not undo.
    fn is_whole(&self, value: &str) -> bool {
        let own = self.value.expose_secret().trim();
        values::is_whole(value, own) || (!own.is_ascii() && self.spellings.are_all_of(value))
    }

    fn is_long(&self) -> bool {
        self.value.expose_secret().len() >= DISTINCTIVE
    }
}

impl Vault {
    /// Adds a secret. No error repeats the value, nor an invalid name, which may be a misplaced value.
    pub fn add(&mut self, name: &str, value: &str) -> Result<(), String> {
        if !is_name(name) {
            return Err("a secret's name takes letters, digits, spaces and _-. only, and comes before its value".into());
        }
        if value.trim().is_empty() || value.len() > MAX_BYTES || self.secrets.len() >= MAX_SECRETS {
            let kilobytes = MAX_BYTES >> 10;
            return Err(format!(
                "the secret {name} must have a value, of at most {kilobytes} KB, and be one of at most {MAX_SECRETS}"
            ));
        }
        if name.ends_with(TOTP_ENDING) && one_time_code(value, 0).is_none() {
            return Err(format!("the secret {name} must be the base32 seed that an authenticator app is given"));
        }
        match self.secrets.iter().find(|secret| secret.name == name) {
            Some(earlier) if earlier.value.expose_secret() == value => {}
            Some(_) => return Err(format!("the secret {name} is given two values. Use another name for one")),
            None => self.secrets.push(Secret::new(name, value)?),
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.secrets.iter().map(|secret| secret.name.as_str())
    }

    /// Fills in the placeholders, if the text has any. `now` is in Unix seconds.
    pub fn reveal(&self, text: &str, now: u64) -> Result<Option<Revealed>, String> {
        let mut revealed = String::new();
        let mut names = Vec::new();
        let mut done = 0;
        let mut only_secrets = true;
        for (place, name) in placeholders(text) {
            let secret = self.secrets.iter().find(|secret| secret.name == name).ok_or_else(|| self.unknown(name))?;
            let value = secret.value.expose_secret();
            let code = name.ends_with(TOTP_ENDING).then(|| one_time_code(value, now)).flatten();
            only_secrets &= place.start == done;
            revealed.extend([&text[done..place.start], code.as_deref().unwrap_or(value)]);
            names.push(name.to_owned());
            done = place.end;
            if let Some(code) = code {
                let mut codes = self.codes.lock();
                codes.retain(|earlier| earlier.value.expose_secret() != code);
                codes.insert(0, Secret::new(name, &code)?);
                codes.truncate(MAX_CODES);
            }
        }
        only_secrets &= done == text.len();
        Ok((!names.is_empty()).then(|| Revealed { text: (revealed + &text[done..]).into(), names, only_secrets }))
    }

    fn unknown(&self, name: &str) -> String {
        match self.names().collect::<Vec<_>>().as_slice() {
            [] => format!("there is no secret {}. The operator gives one with --sensitive-data", Quoted(name)),
            names => format!("there is no secret {}. There are: {}", Quoted(name), quoted_list(names, 20)),
        }
    }

    /// The names of the secrets that stand in the text.
    pub fn found_in(&self, text: &str) -> Vec<String> {
        let codes = self.codes.lock();
        let found = self.secrets.iter().chain(&*codes).filter(|secret| secret.spellings.are_in(text));
        found.map(|secret| secret.name.clone()).collect()
    }

    /// The names of the secrets that a request would take along.
    pub fn carried_by(&self, message: &Message<'_>) -> Vec<String> {
        let codes = self.codes.lock();
        let texts = || message.texts().chain(message.url.host_str());
        let (mut carried, mut rest): (Vec<_>, Vec<_>) = self
            .secrets
            .iter()
            .chain(&*codes)
            .partition(|own| own.is_long() && texts().any(|text| own.spellings.are_in(text)));
        if !rest.is_empty() {
            message.each_value(&mut |value| {
                carried.extend(rest.extract_if(.., |own| own.is_whole(value)));
            });
        }
        carried.into_iter().map(|secret| secret.name.clone()).collect()
    }

    /// The text with a placeholder for each secret in it, however that is encoded or wherever it is cut short.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.is_empty() {
            return text.into();
        }
        let known = placeholders(text).filter(|(_, name)| self.names().any(|own| own == *name));
        let mut places: Vec<(Range<usize>, &str)> = known.collect();
        let codes = self.codes.lock();
        for secret in self.secrets.iter().chain(&*codes) {
            places.extend(secret.spellings.places_in(text).into_iter().map(|place| (place, secret.name.as_str())));
        }
        if places.is_empty() { text.into() } else { with_placeholders(text, places).into() }
    }

    pub fn redact_in_place(&self, text: &mut String) {
        if let Cow::Owned(redacted) = self.redact(text) {
            *text = redacted;
        }
    }

    /// Redacts every string in a value, but not the keys.
    pub fn redact_json(&self, value: &mut Value) {
        each_string(value, &|text| self.redact_in_place(text));
    }
}

/// Passes every string in a value through `edit`, but not the keys.
pub fn each_string(value: &mut Value, edit: &dyn Fn(&mut String)) {
    match value {
        Value::String(text) => edit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, edit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_string(field, edit)),
        _ => {}
    }
}

/// RFC 6238 with SHA-1, 30 seconds and six digits. Sites show a seed in groups, and in either case.
fn one_time_code(seed: &str, now: u64) -> Option<String> {
    let seed = totp_rs::Secret::try_from_base32(seed.replace([' ', '-', '='], "").to_uppercase()).ok()?;
    let generator = totp_rs::Builder::new().with_secret(seed).build_noncompliant();
    Some(generator.generate(now).to_string())
}
