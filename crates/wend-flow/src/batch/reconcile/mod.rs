//! Compares the rows of the file with the journal, and decides whether the batch may go on. This module does no I/O.

#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use wend_core::verdict::RowStatus;

use super::journal::{Entry, JournalIndex, Key, RowState};

/// How many keys one entry lists.
const KEYS_IN_ENTRY: usize = 1_000;

/// Why going on could write a row twice.
#[derive(Debug, PartialEq)]
pub enum Conflict {
    /// The site may hold the `missing` rows, and the row at the index `suspect` may be one of them.
    Edited { missing: Vec<Key>, suspect: usize },
    /// The site may hold the `written` rows, and the journal cannot tell which value of the variable they had.
    GainedVariable { name: String, written: Vec<Key> },
}

/// The keys of rows that have these values. Equal rows are told apart by how many came before.
pub fn keys<'a>(rows: impl Iterator<Item = Vec<(&'a str, &'a str)>>) -> Vec<Key> {
    let mut seen = HashMap::<Key, u32>::new();
    let key = |mut values: Vec<_>| {
        values.sort_unstable();
        let hash = Key::of(serde_json::json!(values).to_string().as_bytes());
        let count = seen.entry(hash).or_default();
        *count += 1;
        Key(hash.0 ^ u128::from(*count))
    };
    rows.map(key).collect()
}

/// The part of a key that equal rows share.
pub fn values_of(key: Key) -> u128 {
    key.0 >> u32::BITS
}

/// The rows that the site may hold and `keep` accepts, in the order of the journal.
fn on_site(index: &JournalIndex, keep: impl Fn(&Key, &RowState) -> bool) -> Vec<Key> {
    let rows = index.states.iter().filter(|(key, state)| state.may_be_on_site() && keep(key, state));
    let mut rows: Vec<_> = rows.collect();
    rows.sort_unstable_by_key(|(_, state)| state.span);
    rows.into_iter().map(|(key, _)| *key).collect()
}

/// The variables whose values make a row's key, for a flow that now uses `used`. They are fixed once the site may hold
/// a row.
pub fn keyed_by(index: &JournalIndex, used: &[String]) -> Result<Vec<String>, Conflict> {
    let Some(header) = &index.header else { return Ok(used.to_vec()) };
    let gained = used.iter().find(|name| !header.keyed_by.contains(name));
    if gained.is_none() && used.len() == header.keyed_by.len() {
        return Ok(header.keyed_by.clone());
    }
    let written = on_site(index, |_, _| true);
    match gained {
        _ if written.is_empty() => Ok(used.to_vec()),
        Some(name) => Err(Conflict::GainedVariable { name: name.clone(), written }),
        None => Ok(header.keyed_by.clone()),
    }
}

/// As [`changes`], for rows that are known by all their values, so that an edit could make a written row look new.
pub fn reconcile(index: &JournalIndex, keys: &[Key], retry: &[RowStatus]) -> Result<Vec<Entry>, Conflict> {
    let present: HashSet<_> = keys.iter().collect();
    let is_retried = |state: &RowState| state.status.is_some_and(|status| retry.contains(&status));
    let missing = on_site(index, |key, state| !present.contains(key) && !is_retried(state));
    if let Some(suspect) = find_suspect(index, keys, &missing) {
        return Err(Conflict::Edited { missing, suspect });
    }
    Ok(changes(index, keys))
}

/// The entries that bring the journal up to date with a file that has these `keys`.
pub fn changes(index: &JournalIndex, keys: &[Key]) -> Vec<Entry> {
    let present: HashSet<_> = keys.iter().collect();
    let mut entries = Vec::from_iter(is_finished_read(index, keys).then_some(Entry::Reset));
    let gone = index.states.iter().filter(|(key, state)| state.is_listed && !present.contains(key));
    entries.extend(gone.map(|(&key, _)| Entry::Withdrawn { key }));
    let added: Vec<_> = keys.iter().copied().filter(|&key| !index.state(key).is_listed).collect();
    entries.extend(added.chunks(KEYS_IN_ENTRY).map(|keys| Entry::Added { keys: keys.to_vec() }));
    entries
}

/// A row that could be one of the `missing` rows. One that was in the file last time cannot: it either stood beside
/// them, or passed this check then. The exception is a row with the same values, since nothing shows which of two equal
/// rows was taken out.
fn find_suspect(index: &JournalIndex, keys: &[Key], missing: &[Key]) -> Option<usize> {
    let missing_values: HashSet<_> = missing.iter().copied().map(values_of).collect();
    keys.iter().position(|&key| {
        let state = index.state(key);
        let is_new = !state.is_listed && !missing.is_empty();
        !state.may_be_on_site() && (is_new || missing_values.contains(&values_of(key)))
    })
}

/// Whether no row has written, and every row is `ok` or `skipped`, in the file as it was last time or as it is now.
fn is_finished_read(index: &JournalIndex, keys: &[Key]) -> bool {
    let is_ok = |state: &RowState| state.status.is_some_and(RowStatus::is_done);
    let listed = || index.states.values().filter(|state| state.is_listed);
    // A journal of version 1 does not list the rows that have yet to run.
    let was_finished = listed().all(is_ok) && listed().count() >= index.rows.max(1);
    let is_finished = keys.iter().all(|&key| is_ok(&index.state(key)));
    (was_finished || is_finished) && !index.states.values().any(|state| state.wrote)
}
