//! Whether two labels ask for the same thing. Any word that is not known to be harmless makes them differ.

use std::collections::BTreeSet;

use crate::text::fold;

/// Each line is one meaning.
const SYNONYMS: &[&[&str]] = &[
    &["save", "submit", "apply", "update", "store"],
    &["add", "create", "new"],
    &["edit", "change", "modify"],
    &["delete", "remove"],
    &["search", "find"],
    &["next", "continue", "proceed"],
    &["previous", "back"],
    &["login", "signin", "logon"],
    &["logout", "signout"],
    &["details", "view", "open", "show"],
    &["download", "export"],
    &["ok", "okay", "yes", "confirm"],
];
const FILLERS: &[&str] =
    &["a", "an", "the", "this", "my", "your", "me", "it", "now", "here", "please", "changes", "page"];

fn meanings(label: &str) -> BTreeSet<String> {
    let mut text = fold(label).replace("mark as ", "");
    for verb in ["log", "sign"] {
        for particle in ["in", "on", "out"] {
            text = text.replace(&format!("{verb} {particle}"), &format!("{verb}{particle}"));
        }
    }
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && !FILLERS.contains(word));
    let meaning =
        |word: &str| SYNONYMS.iter().find(|line| line.contains(&word)).map_or(word, |line| line[0]).to_owned();
    words.map(meaning).collect()
}

/// Under the heading "Order 7", "Save" may become "Update order", but not "Save draft", "Save all" or "Don't save".
pub fn means_the_same(old: &str, new: &str, heading: &str) -> bool {
    let old = meanings(old);
    let new = meanings(new);
    let is_verb = |word: &String| SYNONYMS.iter().any(|line| line[0] == word);
    let subjects: Vec<_> = meanings(heading).into_iter().filter(|word| !is_verb(word)).collect();
    // The heading "Orders" speaks of an order, where the button "Delete orders" does not.
    let is_subject = |word: &String| subjects.iter().any(|own| own == word || own.strip_suffix('s') == Some(word));
    !old.is_disjoint(&new) && old.symmetric_difference(&new).all(|word| is_subject(word) && !word.ends_with('s'))
}
