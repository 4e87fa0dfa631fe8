//! Key names and chords, and what a US keyboard reports for them.

use std::str::FromStr;

use crate::text::{Quoted, nearest};

pub const ALT: u8 = 1;
pub const CONTROL: u8 = 2;
pub const META: u8 = 4;
pub const SHIFT: u8 = 8;

/// A key as the DOM reports it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    pub key: String,
    pub code: String,
    pub key_code: u32,
    /// What the key types, if anything.
    pub text: Option<String>,
}

/// One key with its modifiers, as a sum of [`ALT`], [`CONTROL`], [`META`] and [`SHIFT`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chord {
    pub modifiers: u8,
    pub key: Key,
}

#[derive(Debug, thiserror::Error)]
#[error("{} is not a key. {}", Quoted(.0), advice(.0))]
pub struct UnknownKey(String);

fn advice(typed: &str) -> String {
    match nearest(typed, NAMED.iter().map(|(name, ..)| *name)) {
        Some(name) => format!("Did you mean {name}?"),
        None => {
            "Use one character, a name such as Enter, Tab, Escape or ArrowDown, or a chord such as Control+a".into()
        }
    }
}

/// DOM name, key code and other spellings.
const NAMED: &[(&str, u32, &[&str])] = &[
    ("Enter", 13, &["return"]),
    ("Tab", 9, &[]),
    ("Escape", 27, &["esc"]),
    ("Backspace", 8, &[]),
    ("Delete", 46, &["del"]),
    ("Insert", 45, &[]),
    ("Space", 32, &["spacebar"]),
    ("ArrowLeft", 37, &["left"]),
    ("ArrowUp", 38, &["up"]),
    ("ArrowRight", 39, &["right"]),
    ("ArrowDown", 40, &["down"]),
    ("Home", 36, &[]),
    ("End", 35, &[]),
    ("PageUp", 33, &["pgup"]),
    ("PageDown", 34, &["pgdn"]),
    ("ContextMenu", 93, &[]),
    ("Shift", 16, &[]),
    ("Control", 17, &["ctrl"]),
    ("Alt", 18, &["option"]),
    ("Meta", 91, &["cmd", "command"]),
];

/// The character, its shifted twin, the physical key and its key code.
const PUNCTUATION: &[(char, char, &str, u32)] = &[
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];

impl Key {
    fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace([' ', '_', '-'], "");
        if let Some(number @ 1..=12) = name.strip_prefix('f').and_then(|n| n.parse::<u32>().ok()) {
            return Some(Self {
                key: format!("F{number}"),
                code: format!("F{number}"),
                key_code: 111 + number,
                text: None,
            });
        }
        let &(name, key_code, _) =
            NAMED.iter().find(|(dom, _, others)| dom.eq_ignore_ascii_case(&name) || others.contains(&name.as_str()))?;
        let (key, text) = match name {
            "Space" => (" ", Some(" ".to_owned())),
            "Enter" => (name, Some("\r".to_owned())),
            _ => (name, None),
        };
        let side = if modifier_bit(name).is_some() { "Left" } else { "" };
        Some(Self { key: key.into(), code: format!("{name}{side}"), key_code, text })
    }
}

/// The bit of a modifier key, in any of its spellings.
pub fn modifier_named(name: &str) -> Option<u8> {
    modifier_bit(&Key::named(name)?.key)
}

fn modifier_bit(key: &str) -> Option<u8> {
    [("Alt", ALT), ("Control", CONTROL), ("Meta", META), ("Shift", SHIFT)]
        .into_iter()
        .find_map(|(name, bit)| (name == key).then_some(bit))
}

impl Chord {
    /// Parses a chord that wend's own code names, and panics if it is invalid. User input goes through `parse`.
    pub fn known(name: &'static str) -> Self {
        name.parse().expect("a known key")
    }

    pub fn select_all() -> Self {
        Self::known(if cfg!(target_os = "macos") { "Meta+a" } else { "Control+a" })
    }

    pub fn to_end_of_text() -> Self {
        Self::known(if cfg!(target_os = "macos") { "Meta+ArrowDown" } else { "Control+End" })
    }

    /// The key press that types `c`.
    pub fn typing(c: char) -> Self {
        let upper = c.to_ascii_uppercase();
        let (code, key_code, shifted) = if c.is_ascii_alphabetic() {
            (format!("Key{upper}"), u32::from(upper), c == upper)
        } else if c.is_ascii_digit() {
            (format!("Digit{c}"), u32::from(c), false)
        } else if let Some(digit) = ")!@#$%^&*(".chars().zip(0..).find_map(|(sign, n)| (sign == c).then_some(n)) {
            (format!("Digit{digit}"), 48 + digit, true)
        } else if let Some(&(_, twin, code, key_code)) = PUNCTUATION.iter().find(|row| row.0 == c || row.1 == c) {
            (code.into(), key_code, c == twin)
        } else if c == ' ' {
            ("Space".into(), 32, false)
        } else {
            (String::new(), 0, false)
        };
        let key = Key { key: c.into(), code, key_code, text: Some(c.into()) };
        Self { modifiers: if shifted { SHIFT } else { 0 }, key }
    }

    /// The modifier keys that are held down for this chord, each with its bit.
    pub fn held(&self) -> impl Iterator<Item = (u8, Key)> {
        let modifiers = self.modifiers;
        ["Control", "Meta", "Alt", "Shift"]
            .into_iter()
            .filter_map(move |name| modifier_bit(name).filter(|bit| modifiers & bit != 0).zip(Key::named(name)))
    }
}

impl FromStr for Chord {
    type Err = UnknownKey;

    fn from_str(text: &str) -> Result<Self, UnknownKey> {
        let mut modifiers = 0;
        let mut rest = text;
        while let Some((name, after)) =
            rest.split_once('+').filter(|(name, after)| !name.is_empty() && !after.is_empty())
        {
            modifiers |= modifier_named(name).ok_or_else(|| UnknownKey(name.trim().into()))?;
            rest = after.trim();
        }
        let shortcut = modifiers & !SHIFT != 0;
        let mut chars = rest.chars();
        let mut chord = match (chars.next(), chars.next()) {
            (Some(c), None) if modifiers & SHIFT != 0 => Self::typing(c.to_ascii_uppercase()),
            // People write Ctrl+A and mean no Shift.
            (Some(c), None) if shortcut => Self::typing(c.to_ascii_lowercase()),
            (Some(c), None) => Self::typing(c),
            _ => Self { modifiers: 0, key: Key::named(rest).ok_or_else(|| UnknownKey(rest.into()))? },
        };
        chord.modifiers |= modifiers;
        if shortcut {
            chord.key.text = None;
        }
        Ok(chord)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_are_read_as_people_write_them() {
        let select_all: Chord = "Control+a".parse().unwrap();
        assert_eq!((select_all.modifiers, select_all.key.key_code, &select_all.key.text), (CONTROL, 65, &None));
        assert_eq!("ctrl + A".parse::<Chord>().unwrap(), select_all);
        assert_eq!("page down".parse::<Chord>().unwrap().key.key, "PageDown");
        assert_eq!("Control++".parse::<Chord>().unwrap().key.key, "+");
        assert_eq!("+".parse::<Chord>().unwrap().key.code, "Equal");
    }

    #[test]
    fn a_slip_names_the_key_that_was_meant() {
        assert_eq!("Entr".parse::<Chord>().unwrap_err().to_string(), r#""Entr" is not a key. Did you mean Enter?"#);
    }
}
