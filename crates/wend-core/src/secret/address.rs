//! The password in an address such as `https://ada:password@shop.example/`.

use std::borrow::Cow;
use std::ops::Range;

use percent_encoding::percent_decode_str;

/// Replaces a password, and leaves the address parsable.
pub const MASK: &str = "***";

/// Where each password stands in `text`.
///
/// The password runs to the last `@` before the host. A password with a `/`, `?` or `#` makes the address invalid, and
/// an error would quote it; its start tells it from a port. A clipped text may end inside the password.
pub fn password_places(text: &str) -> Vec<Range<usize>> {
    let sound = r#"([^\s/?#"]+)@"#;
    let unsound = r#"(\d*[^\s\d/?#"][^\s"@]*)@|(\d*\p{L}[^\s/?#"@]*)…"#;
    let pattern = regex!(&format!(r#"[a-zA-Z0-9]://[^\s/?#:"\[]*:(?:{sound}|{unsound})"#));
    let found = pattern.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
    found.map(|password| password.range()).collect()
}

pub(super) fn decoded(password: &str) -> Cow<'_, str> {
    percent_decode_str(password).decode_utf8_lossy()
}

/// The text with a mask for the password of each address in it.
pub fn without_passwords(text: &str) -> Cow<'_, str> {
    mask_passwords(text, |_| true)
}

pub(super) fn mask_passwords(text: &str, is_masked: impl Fn(&str) -> bool) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for place in password_places(text).into_iter().rev().filter(|place| is_masked(&decoded(&text[place.clone()]))) {
        masked.to_mut().replace_range(place, MASK);
    }
    masked
}
