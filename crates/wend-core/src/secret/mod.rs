//! The operator's secrets. Everyone else knows a secret only as `<secret>NAME</secret>`.

mod address;
mod fields;
mod passwords;
mod redact;
#[cfg(test)]
mod tests;
mod totp;
mod values;
mod vault;

use std::ops::Range;

use serde_json::Value;

pub use self::address::{MASK, password_places, without_passwords};
pub use self::fields::{mask_fields, mask_header};
pub use self::passwords::{Passwords, Use};
pub use self::values::Message;
pub use self::vault::{Fetched, MAX_SECRET_BYTES, Revealed, Vault};

const OPEN: &str = "<secret>";
/// A secret shorter than this may occur in any request by chance, and so counts only as a whole value.
const DISTINCTIVE: usize = 8;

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

/// Passes every string in a value through `edit`, but not the keys.
pub fn each_string(value: &mut Value, edit: &dyn Fn(&mut String)) {
    match value {
        Value::String(text) => edit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, edit)),
        Value::Object(fields) => fields.values_mut().for_each(|field| each_string(field, edit)),
        _ => {}
    }
}
