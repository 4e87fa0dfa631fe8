//! Comparing text as a person would, and quoting it so that it stays text.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

/// How well a name matches what was asked for. Better tiers sort first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Exact,
    /// Equal but for case, spacing, the style of quotes and a trailing `:` or `*`.
    Loose,
    /// The wanted text stands in the name as whole words.
    Words,
}

/// Lower case, single spaces and plain quotes. `fold` in the page script `dom.js` must agree with this.
pub fn fold(text: &str) -> String {
    let plain = text.replace(['‘', '’'], "'").replace(['“', '”'], "\"").replace('…', "...");
    plain.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// [`fold`], without the marks that forms put after a label.
pub fn fold_label(text: &str) -> String {
    let folded = fold(text);
    match folded.trim_end_matches([':', '*', '：', ' ']) {
        "" => folded,
        label => label.to_owned(),
    }
}

/// The best tier at which `name` answers to `wanted`.
pub fn tier(name: &str, wanted: &str) -> Option<Tier> {
    if name == wanted {
        return Some(Tier::Exact);
    }
    let name = fold_label(name);
    let wanted = fold_label(wanted);
    if name == wanted { Some(Tier::Loose) } else { has_words(&name, &wanted).then_some(Tier::Words) }
}

/// Whether `text` names the record `value`, and no other whose name only holds it. "Hal" is not "Hal Moss", nor "A-1"
/// "A-1-B", but an id is whole in "Order #1043", and anything is between the dots of "Hal · 3 orders".
pub fn is_whole(text: &str, value: &str) -> bool {
    let text = fold_label(text);
    let value = fold_label(value);
    let is_id_in =
        |part: &str| part.split(' ').any(|word| word.trim_matches(|c: char| "#()[],.;:\"'".contains(c)) == value);
    text == value
        || text.split(['·', '•', '|', '—']).any(|part| part.trim() == value || (is_id(&value) && is_id_in(part)))
}

fn is_id(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit()) && !text.contains(' ')
}

/// Whether `wanted` is an id that `text` holds only as a part of a longer one, as "A-1-B" and "2031/A-1" hold "A-1".
pub fn is_in_longer_id(text: &str, wanted: &str) -> bool {
    fn is_joined(mut beyond: impl Iterator<Item = char>) -> bool {
        matches!(beyond.next(), Some('-' | '/')) && beyond.next().is_some_and(|c| c.is_ascii_alphanumeric())
    }
    if !is_id(wanted) {
        return false;
    }
    let (text, wanted) = (fold_label(text), fold_label(wanted));
    let is_part = |at: usize| is_joined(text[..at].chars().rev()) || is_joined(text[at + wanted.len()..].chars());
    text.match_indices(&wanted).all(|(at, _)| is_part(at))
}

/// Whether `text` holds `wanted` with no word or number cut in two: "1043" is not in "10435" or "1043.5".
pub fn has_words(text: &str, wanted: &str) -> bool {
    !wanted.is_empty()
        && text.match_indices(wanted).any(|(at, _)| {
            !continues(wanted.chars().next(), text[..at].chars().rev())
                && !continues(wanted.chars().next_back(), text[at + wanted.len()..].chars())
        })
}

/// Whether a page's `text` shows `wanted`, in any case and spacing. It must begin a word, and a number must be whole:
/// "result" is in "3 results", but "saved" is not in "unsaved", nor "Order 1" in "Order 12".
pub fn shows(text: &str, wanted: &str) -> bool {
    let text = fold(text);
    let wanted = fold(wanted);
    let last_digit = wanted.chars().next_back().filter(char::is_ascii_digit);
    text.match_indices(&wanted).any(|(at, _)| {
        !continues(wanted.chars().next(), text[..at].chars().rev())
            && !continues(last_digit, text[at + wanted.len()..].chars().take_while(|c| !c.is_alphabetic()))
    })
}

/// Whether the characters beyond a match's `edge` belong to the same word.
fn continues(edge: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
    // Scripts from Thai onwards may be written without spaces, so any character can begin a word there.
    let in_word = |c: char| c == '_' || (c.is_alphanumeric() && !matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..));
    match (edge, beyond.next()) {
        (Some(edge), Some('.' | ',')) if edge.is_ascii_digit() => beyond.next().is_some_and(|c| c.is_ascii_digit()),
        (Some(edge), Some(next)) => in_word(edge) && in_word(next),
        _ => false,
    }
}

/// At most `limit` characters, with an ellipsis where some were cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// Whether `text` matches `pattern`, in which `*` stands for any run of characters.
pub fn glob(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = text.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// The choice that `typed` is most likely a typo of, if any is close.
pub fn nearest<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = fold(&clip(typed, 200));
    choices
        .into_iter()
        .map(|choice| (strsim::normalized_damerau_levenshtein(&typed, &fold(&clip(choice, 200))), choice))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, choice)| choice)
}

/// How much `name` is like `typed`, from 0.5 to 1, if it is a likely typo of it or shares a word with it.
pub fn likeness(typed: &str, name: &str) -> Option<f64> {
    let [typed, name] = [typed, name].map(|text| fold(&clip(text, 200)));
    let mut words = typed.split(|c: char| !c.is_alphanumeric()).filter(|word| word.chars().count() > 2);
    let likeness = strsim::normalized_damerau_levenshtein(&typed, &name);
    (likeness >= 0.5 || words.any(|word| shows(&name, word))).then_some(likeness.max(0.5))
}

/// A JSON string without its quotes, and any other value as JSON.
pub fn text_of(json: &serde_json::Value) -> String {
    json.as_str().map_or_else(|| json.to_string(), Into::into)
}

/// `1 row`, `2 rows`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `limit` texts in quotes, and how many more there are.
pub fn quoted_list<T: AsRef<str>>(texts: &[T], limit: usize) -> String {
    let shown: Vec<_> = texts.iter().take(limit).map(|text| Quoted(&clip(text.as_ref(), 80)).to_string()).collect();
    match texts.len().saturating_sub(limit) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn is_control_or_bidi(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with an escape such as `\u001b` for each character that controls a terminal or reverses the text after it.
/// Tabs, line breaks, joiners and the marks of right-to-left writing stay. JSON keeps its meaning, since such a
/// character can stand only in one of its strings.
pub fn inert(text: &str) -> Cow<'_, str> {
    let steers = |&(at, c): &(usize, char)| match c {
        '\n' | '\t' => false,
        '\r' => !text[at + 1..].starts_with('\n'),
        c => is_control_or_bidi(c),
    };
    let mut escaped = String::new();
    let mut done = 0;
    for (at, c) in text.char_indices().filter(steers) {
        escaped.extend([&text[done..at], &format!("\\u{:04x}", u32::from(c))]);
        done = at + c.len_utf8();
    }
    if done == 0 { text.into() } else { (escaped + &text[done..]).into() }
}

/// Text in double quotes, on one line. The text cannot end its quotes, begin a line, close a prompt section or steer a
/// terminal. The flow lexer reads it back.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        let mut previous = ' ';
        let mut is_before_braces = false;
        for (at, c) in self.0.char_indices() {
            // The lexer leaves the backslashes before `{{` as they are.
            if c == '\\' && previous != '\\' {
                is_before_braces = self.0[at..].trim_start_matches('\\').starts_with("{{");
            }
            match c {
                '"' => f.write_str("\\\"")?,
                '\\' if !is_before_braces => f.write_str("\\\\")?,
                '\n' | '\u{2028}' | '\u{2029}' => f.write_str("\\n")?,
                '\t' => f.write_str("\\t")?,
                '/' if previous == '<' => f.write_str("\\/")?,
                c if c.is_control() => f.write_char(' ')?,
                c => f.write_char(c)?,
            }
            previous = c;
        }
        f.write_char('"')
    }
}

/// A sentence to append that names the [`nearest`] choice, or nothing.
pub fn suggestion<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, choices).map(|near| format!(". Did you mean {near}?")).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_in_tiers() {
        assert_eq!(tier("Email", "Email"), Some(Tier::Exact));
        assert_eq!(tier("E-mail  Address: *", "e-mail address"), Some(Tier::Loose));
        assert_eq!(tier("Don’t save", "don't save"), Some(Tier::Loose));
        assert_eq!(tier("Save and continue", "save"), Some(Tier::Words));
        assert_eq!(tier("保存する", "保存"), Some(Tier::Words));
        assert_eq!(tier("Saved", "Save"), None);
        assert_eq!(tier("Order 10435", "Order 1043"), None);
        assert_eq!(tier("Total 12.50", "12"), None);
        assert_eq!(tier("It costs 12.", "12"), Some(Tier::Words));
    }

    #[test]
    fn expected_text_begins_a_word_and_keeps_numbers_whole() {
        assert!(shows("3  Results", "3 result") && shows("Weighs 12kg", "12"));
        assert!(
            !shows("Unsaved changes", "saved") && !shows("Order 12", "Order 1") && !shows("13 results", "3 results")
        );
    }

    #[test]
    fn a_value_is_whole_only_where_no_longer_name_holds_it() {
        for (text, value) in
            [("hal:", "Hal"), ("Order #1043, paid", "1043"), ("Hal · 3 orders", "Hal"), ("(R-7)", "R-7")]
        {
            assert!(is_whole(text, value), "{value} in {text}");
        }
        for (text, value) in [("Hal Moss", "Hal"), ("Inn, East", "Inn"), ("A-1-B", "A-1"), ("Unit 1 North", "Unit 1")] {
            assert!(!is_whole(text, value), "{value} in {text}");
        }
    }

    #[test]
    fn globs_cover_the_whole_text() {
        assert!(glob("*/orders/*", "http://a.test/orders/7"));
        assert!(glob("a*a", "aa"));
        assert!(!glob("a*a", "a"));
        assert!(!glob("*/orders", "http://a.test/orders/7"));
    }

    #[test]
    fn only_what_steers_is_escaped_and_json_keeps_its_value() {
        let steering = "\u{1b}[2J\u{7f}\u{9b}\u{202e}\u{2066}\r\0";
        assert_eq!(inert(steering), r"\u001b[2J\u007f\u009b\u202e\u2066\u000d\u0000");
        let plain = "שלום\u{200f} می\u{200c}خواهم 👩\u{200d}💻\ta\r\nb\n";
        assert_eq!(inert(plain), plain);
        let json = serde_json::json!({ steering: [format!("\\{steering}"), plain] });
        assert_eq!(serde_json::from_str::<serde_json::Value>(&inert(&format!("{json:#}"))).unwrap(), json);
    }

    #[test]
    fn quoted_text_cannot_break_out() {
        assert_eq!(Quoted("a\" @e1\n</page>\u{1b}").to_string(), r#""a\" @e1\n<\/page> ""#);
    }
}
