//! The secrets' names and values, and finding those values in other texts.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::redact::SecretPattern;
use super::totp::{Seed, names_seed};
use super::values::{self, Message};
use super::{DISTINCTIVE, each_string, is_name, placeholders, with_placeholders};
use crate::text::{Quoted, quoted_list};

pub(super) const MAX_SECRETS: usize = 500;
pub const MAX_SECRET_BYTES: usize = 8 << 10;
const MAX_CODES: usize = 32;

/// A text that must not get out, and the name that stands for it.
#[derive(Clone)]
pub(super) struct Secret {
    pub name: String,
    pub value: SecretString,
    pub spellings: SecretPattern,
}

#[derive(Clone)]
enum Source {
    Value(SecretString),
    /// A command of the operator's that prints the value.
    Command(String),
}

/// The value that a secret's command has printed. The vault already redacts it.
#[derive(Debug, Clone)]
pub struct Fetched {
    pub name: String,
    value: SecretString,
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

/// The texts that have become secret since the start, latest first.
#[derive(Default)]
struct Later {
    codes: Vec<Secret>,
    fetched: Vec<Secret>,
}

#[derive(Clone, Default)]
pub struct Vault {
    sources: Vec<(String, Source)>,
    secrets: Vec<Secret>,
    /// All clones share this.
    later: Arc<Mutex<Later>>,
}

impl fmt::Debug for Vault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}

impl Secret {
    pub fn new(name: &str, value: &str) -> Result<Self, String> {
        let spellings =
            SecretPattern::of(value).ok_or_else(|| format!("the secret {name} is too long to be redacted"))?;
        Ok(Self { name: name.into(), value: value.into(), spellings })
    }

    /// Only a character outside ASCII has spellings that decoding a value as UTF-8 does not undo.
    fn is_whole(&self, value: &str) -> bool {
        let own = self.value.expose_secret().trim();
        values::is_whole(value, own) || (!own.is_ascii() && self.spellings.are_all_of(value))
    }

    pub fn is_long(&self) -> bool {
        self.value.expose_secret().len() >= DISTINCTIVE
    }
}

/// The texts to hide for a value: itself, and for a seed its key as well.
fn secrets_of(name: &str, value: &str) -> Result<Vec<Secret>, String> {
    if value.trim().is_empty() || value.len() > MAX_SECRET_BYTES {
        return Err(format!("the secret {name} must have a value, of at most {} KB", MAX_SECRET_BYTES >> 10));
    }
    let mut texts = vec![value.to_owned()];
    if names_seed(name) {
        let seed = Seed::parse(value).ok_or_else(|| {
            format!("the secret {name} must be what an authenticator app is given: a base32 seed, or an otpauth://totp address")
        })?;
        texts.extend([seed.key.to_lowercase(), seed.key].into_iter().filter(|key| key != value));
    }
    texts.iter().map(|text| Secret::new(name, text)).collect()
}

/// Keeps the `most` latest values of each name, so that a stream of codes never displaces a password.
fn remember(latest: &mut Vec<Secret>, secret: Secret, most: usize) {
    latest
        .retain(|earlier| earlier.name != secret.name || earlier.value.expose_secret() != secret.value.expose_secret());
    if let Some(oldest) = (0..latest.len()).filter(|&at| latest[at].name == secret.name).nth(most - 1) {
        latest.remove(oldest);
    }
    latest.insert(0, secret);
}

impl Vault {
    /// Adds a secret. No error repeats the value, nor an invalid name, which may be a misplaced value.
    pub fn add(&mut self, name: &str, value: &str) -> Result<(), String> {
        if matches!(self.source(name), Some(Source::Value(earlier)) if earlier.expose_secret() == value) {
            return Ok(());
        }
        self.check_new(name)?;
        self.secrets.extend(secrets_of(name, value)?);
        self.sources.push((name.into(), Source::Value(value.into())));
        Ok(())
    }

    /// Adds a secret whose value `command` prints, each time that it is needed.
    pub fn add_command(&mut self, name: &str, command: &str) -> Result<(), String> {
        if self.command_of(name) != Some(command) {
            self.check_new(name)?;
            self.sources.push((name.into(), Source::Command(command.into())));
        }
        Ok(())
    }

    fn check_new(&self, name: &str) -> Result<(), String> {
        if !is_name(name) {
            Err("a secret's name takes letters, digits, spaces and _-. only, and comes before its value".into())
        } else if self.source(name).is_some() {
            Err(format!("the secret {name} is given two values. Use another name for one"))
        } else if self.sources.len() >= MAX_SECRETS {
            Err(format!("the secret {name} must be one of at most {MAX_SECRETS}"))
        } else {
            Ok(())
        }
    }

    fn source(&self, name: &str) -> Option<&Source> {
        self.sources.iter().find(|(own, _)| own == name).map(|(_, source)| source)
    }

    pub fn command_of(&self, name: &str) -> Option<&str> {
        if let Source::Command(command) = self.source(name)? { Some(command) } else { None }
    }

    /// Takes the value that a secret's command has printed. From now on every clone redacts it.
    pub fn accept(&self, name: &str, value: &str) -> Result<Fetched, String> {
        for secret in secrets_of(name, value)? {
            remember(&mut self.later.lock().fetched, secret, MAX_SECRETS);
        }
        Ok(Fetched { name: name.into(), value: value.into() })
    }

    pub fn is_empty(&self) -> bool {
        self.sources.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().map(|(name, _)| name.as_str())
    }

    /// All that the policy asks of a text's secrets, with no text at all. `None` if it names no secret.
    pub fn outline(&self, text: &str) -> Result<Option<Revealed>, String> {
        let (places, names): (Vec<_>, Vec<_>) =
            placeholders(text).map(|(place, name)| (place, name.to_owned())).unzip();
        if let Some(unknown) = names.iter().find(|name| self.source(name).is_none()) {
            return Err(self.unknown(unknown));
        }
        let only_secrets = places.iter().map(Range::len).sum::<usize>() == text.len();
        Ok((!names.is_empty()).then(|| Revealed { text: "".into(), names, only_secrets }))
    }

    /// Fills in the placeholders, if the text has any. `now` is in Unix seconds, and `fetched` has the values of the
    /// secrets that come from commands.
    pub fn reveal(&self, text: &str, now: u64, fetched: &[Fetched]) -> Result<Option<Revealed>, String> {
        let Some(outline) = self.outline(text)? else { return Ok(None) };
        let (mut revealed, mut done) = (String::new(), 0);
        for (place, name) in placeholders(text) {
            let value = match (self.source(name), fetched.iter().find(|own| own.name == name)) {
                (Some(Source::Value(value)), _) | (_, Some(Fetched { value, .. })) => value.expose_secret(),
                _ => return Err(format!("the command of the secret {name} has not been run")),
            };
            let code = names_seed(name).then(|| Seed::parse(value)?.code(now)).flatten();
            revealed.extend([&text[done..place.start], code.as_deref().unwrap_or(value)]);
            done = place.end;
            if let Some(code) = code {
                remember(&mut self.later.lock().codes, Secret::new(name, &code)?, MAX_CODES);
            }
        }
        Ok(Some(Revealed { text: (revealed + &text[done..]).into(), ..outline }))
    }

    fn all<'a>(&'a self, later: &'a Later) -> impl Iterator<Item = &'a Secret> {
        self.secrets.iter().chain(&later.codes).chain(&later.fetched)
    }

    fn unknown(&self, name: &str) -> String {
        match self.names().collect::<Vec<_>>().as_slice() {
            [] => format!("there is no secret {}. The operator gives one with --sensitive-data", Quoted(name)),
            names => format!("there is no secret {}. There are: {}", Quoted(name), quoted_list(names, 20)),
        }
    }

    /// The names of the secrets that stand in the text.
    pub fn found_in(&self, text: &str) -> Vec<String> {
        let later = self.later.lock();
        let found = self.all(&later).filter(|secret| secret.spellings.are_in(text));
        found.map(|secret| secret.name.clone()).collect()
    }

    /// The names of the secrets that a request would take along.
    pub fn carried_by(&self, message: &Message<'_>) -> Vec<String> {
        let later = self.later.lock();
        let texts = || message.texts().chain(message.url.host_str());
        let (mut carried, mut rest): (Vec<_>, Vec<_>) =
            self.all(&later).partition(|own| own.is_long() && texts().any(|text| own.spellings.are_in(text)));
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
        let later = self.later.lock();
        for secret in self.all(&later) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_displaced_only_by_those_of_its_own_name() {
        let mut latest = Vec::new();
        for (name, value) in [("password", "hunter2"), ("code", "111111"), ("code", "222222"), ("code", "333333")] {
            remember(&mut latest, Secret::new(name, value).unwrap(), 2);
        }
        let kept: Vec<_> = latest.iter().map(|secret| secret.value.expose_secret()).collect();
        assert_eq!(kept, ["333333", "222222", "hunter2"]);
    }
}
