//! What the pages of a batch and of its plan share: rows in groups that have one cause, and the counts above them.

use std::collections::HashMap;

use wend_core::text::count;
use wend_core::verdict::RowStatus;

use super::html::{Html, el, el_with, figures, text_el};
use crate::batch::journal::{Key, RowTag};

/// How many rows of one list are shown, and how many causes have a card of their own.
const MAX_LISTED: usize = 1_000;
const MAX_CAUSES: usize = 50;

/// The rows with each cause, the commonest first. If there are too many causes, the second list has the rows of the rest.
pub fn by_cause<T>(rows: Vec<T>, cause: impl Fn(&T) -> Key) -> (Vec<Vec<T>>, Vec<T>) {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), HashMap::new());
    for row in rows {
        let at = *places.entry(cause(&row)).or_insert(groups.len());
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        groups[at].push(row);
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let rest = groups.split_off(groups.len().min(MAX_CAUSES));
    (groups, rest.into_iter().flatten().collect())
}

/// `row 4`, or `rows 4-6` for a group.
pub fn row_name(tag: &RowTag) -> Html {
    let numbers = tag.numbers();
    text_el("span", format!("{} {numbers}", if numbers == tag.row.to_string() { "row" } else { "rows" }))
}

/// The first rows of a list. `file` is where the others are.
pub fn list<T>(rows: &[T], file: &str, mut line: impl FnMut(usize, &T) -> Html) -> Html {
    let shown = el("div.list.rows", rows.iter().take(MAX_LISTED).enumerate().map(|(at, row)| line(at, row)));
    let more = rows.len().checked_sub(MAX_LISTED).filter(|more| *more > 0);
    [shown].into_iter().chain(more.map(|more| text_el("p.note", format!("{file} has {more} more.")))).collect()
}

/// The rows that have one cause, under the words and the picture of the first. `unit` is "row" or "group".
pub fn cause(status: RowStatus, (number, unit): (usize, &str), error: &str, picture: Html, rows: Html) -> Html {
    let account = el("div", [text_el("h3", count(number, unit)), text_el("p.lines", error)]);
    let picture = if picture.is_empty() { picture } else { el("div", [picture]) };
    el_with("section.cause", &[("data-state", &status.to_string())], [el("div.card", [account, picture]), rows])
}

/// Each count, given with its state and its name, and a strip that shows their shares in the colours of their states.
pub fn shares(counts: &[(usize, String, String)], when: Option<(String, String)>) -> Html {
    let counts = || counts.iter().filter(|(number, ..)| *number > 0);
    let bar = |(number, state, _): &(usize, String, String)| {
        el_with("span", &[("data-state", state), ("style", &format!("flex:{number}"))], [])
    };
    let named = counts().map(|(number, _, name)| (number.to_string(), name.clone()));
    [figures(named.chain(when)), el("div.strip", counts().map(bar))].into_iter().collect()
}
