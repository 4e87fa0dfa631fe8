//! The last line of `browser_run` may say how the page is to be shown, which saves a call.

use wend_session::error::{Error, Result};

const FORMS: &str = r#"show, show "TEXT", snapshot, snapshot --full, snapshot --find "TEXT" or read"#;

#[derive(Debug, Clone, PartialEq)]
pub enum Look {
    Show { find: Option<String> },
    Snapshot { full: bool, find: Option<String> },
    Read,
}

/// `None` for a line that is a step, or is meant as one.
fn parse(line: &str) -> Option<Result<Look>> {
    let first_word = |text: &'_ str| {
        let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
        (word.to_lowercase(), rest.trim().to_owned())
    };
    let (verb, rest) = first_word(line);
    let (option, text) = first_word(&rest);
    let unquoted = |text: &str| {
        let inner = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
        Some(inner.unwrap_or(text).to_owned()).filter(|text| !text.is_empty())
    };
    Some(Ok(match (&*verb, option.trim_start_matches("--"), &*text) {
        ("show", ..) => Look::Show { find: unquoted(&rest) },
        ("read", "" | "page", "") => Look::Read,
        ("snapshot", "" | "full", "") => Look::Snapshot { full: !option.is_empty(), find: None },
        ("snapshot", "find", text) if unquoted(text).is_some() => Look::Snapshot { full: false, find: unquoted(text) },
        ("snapshot", ..) => return Some(Err(Error::input(format!("the last line may be: {FORMS}")))),
        _ => return None,
    }))
}

/// Returns the steps, and the look that follows them.
pub fn split_last_look(text: &str) -> Result<(&str, Option<Look>)> {
    let (steps, last) = text.trim_end().rsplit_once('\n').unwrap_or(("", text));
    if let Some(at) = steps.lines().position(|line| parse(line).is_some()) {
        let number = at + 1;
        return Err(Error::input(format!(
            "line {number}: only the last line may look at the page, so nothing was done. Before it, write: read page as NAME"
        )));
    }
    Ok(parse(last).transpose()?.map_or((text, None), |look| (steps, Some(look))))
}
