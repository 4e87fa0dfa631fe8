//! The passwords that a session has met without being given them as secrets: typed into a password field, or part of an
//! address. They are kept out of what is written down. Pages are still read and matched as they are.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::address::{MASK, decoded, mask_passwords, password_places};
use super::vault::{MAX_SECRET_BYTES, MAX_SECRETS, Secret};
use super::{each_string, is_name, mentions_secret, placeholders, with_placeholders};

/// A password shorter than this is hidden only where it is typed. Hiding it in other texts would spoil them.
const LEAST_CHARS: usize = 4;
const UNNAMED: &str = "typed_password";

/// What a text is for, which decides how much of it may be hidden.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// The text is only read. The session's passwords are hidden, and so is the password of any address.
    Record,
    /// The text is a result from a page. The session's passwords are hidden.
    Result,
    /// A caller or a later run acts on the text. A password such as "admin" is also the name of a link, and stays.
    Work,
}

/// The passwords that a session has met. Clones share one list.
#[derive(Clone, Default)]
pub struct Passwords(Arc<Mutex<Known>>);

#[derive(Default)]
struct Known {
    latest: VecDeque<Secret>,
    /// How many passwords have been added, including those dropped from `latest`.
    count: usize,
}

impl Secret {
    /// Whether the value is no plain word or small number, and so occurs in no text by chance.
    fn is_distinctive(&self) -> bool {
        let value = self.value.expose_secret();
        let is_word = value.chars().all(char::is_alphabetic) && value.chars().count() < 12;
        let has_inner_capital = value.chars().skip(1).any(char::is_uppercase) && value.contains(char::is_lowercase);
        value.chars().count() >= 6 && (!is_word || has_inner_capital)
    }
}

impl Passwords {
    pub fn count(&self) -> usize {
        self.0.lock().count
    }

    /// `name` is the name of the password's variable, if it has one.
    pub fn add(&self, name: Option<&str>, value: &str) {
        let mut known = self.0.lock();
        let is_old = known.latest.iter().any(|own| own.value.expose_secret() == value);
        if is_old || value.is_empty() || value == MASK || value.len() > MAX_SECRET_BYTES || mentions_secret(value) {
            return;
        }
        let name = match (name.filter(|name| is_name(name)), known.count) {
            (Some(name), _) => name.to_owned(),
            (None, 0) => UNNAMED.into(),
            (None, earlier) => format!("{UNNAMED}{}", earlier + 1),
        };
        let Ok(secret) = Secret::new(&name, value) else { return };
        known.latest.push_front(secret);
        known.latest.truncate(MAX_SECRETS);
        known.count += 1;
    }

    /// Adds the password of each address in `text`.
    pub fn add_from_addresses(&self, text: &str) {
        for place in password_places(text) {
            self.add(None, &decoded(&text[place]));
        }
    }

    /// Adds the password of one address, which may lack its scheme.
    pub fn add_from_address(&self, address: &str) {
        let has_scheme = address.contains("://") || address.starts_with("data:") || address.starts_with("mailto:");
        self.add_from_addresses(&if has_scheme { address.into() } else { format!("http://{}", address.trim()) });
    }

    /// Adds what a goal calls a password, as in `with the password "open sesame"` and `password: hunter2`. Without
    /// quotes, a plain word is taken for the rest of the sentence.
    pub fn add_from_goal(&self, goal: &str) {
        self.add_from_addresses(goal);
        let is_odd = |word: &regex::Match<'_>| {
            word.as_str().contains(|c: char| c.is_ascii_digit() || "!#$%&*+=@^_~".contains(c))
        };
        let value = r#"["“'`]([^"”'`\n]+)["”'`]|(\S*[\p{L}\d]\S*?)[.,;)]?(?:\s|$)"#;
        let pattern = regex!(&format!(r"(?i)\b(?:password|passphrase|passcode)(?:\s+is\s+|\s*[:=]\s*|\s+)(?:{value})"));
        for told in pattern.captures_iter(goal).filter_map(|found| found.get(1).or(found.get(2).filter(is_odd))) {
            self.add(None, told.as_str());
        }
    }

    /// Whether `text` is a known password, however short.
    pub fn has(&self, text: &str) -> bool {
        self.0.lock().latest.iter().any(|own| own.value.expose_secret() == text)
    }

    /// The text with a placeholder for each password in it. Hosts are left, so that addresses can still be parsed.
    pub fn hide<'a>(&self, text: &'a str, used: Use) -> Cow<'a, str> {
        if used != Use::Record && self.count() == 0 {
            return text.into();
        }
        let text = mask_passwords(text, |password| used == Use::Record || self.has(password));
        let known = self.0.lock();
        let is_sought = |own: &&Secret| match used {
            Use::Work => own.is_distinctive(),
            Use::Record | Use::Result => own.value.expose_secret().trim().chars().count() >= LEAST_CHARS,
        };
        let mut places: Vec<(Range<usize>, &str)> = Vec::new();
        for own in known.latest.iter().filter(is_sought) {
            places.extend(own.spellings.places_in(&text).into_iter().map(|place| (place, own.name.as_str())));
        }
        if places.is_empty() {
            return text;
        }
        let origins =
            regex!(r"\b(?:https?|wss?)://(?:[^\s/@]*@)?[\w.:\[\]-]+").find_iter(&text).map(|origin| origin.range());
        let kept: Vec<_> = origins.chain(placeholders(&text).map(|(place, _)| place)).collect();
        places.retain(|(place, _)| !kept.iter().any(|own| own.start <= place.start && place.end <= own.end));
        with_placeholders(&text, places).into()
    }

    pub fn hide_in_place(&self, text: &mut String, used: Use) {
        if let Cow::Owned(hidden) = self.hide(text, used) {
            *text = hidden;
        }
    }

    /// Hides passwords in every string of a value, but not in its keys.
    pub fn hide_in_json(&self, value: &mut Value, used: Use) {
        each_string(value, &|text| self.hide_in_place(text, used));
    }
}
