//! Putting one session's changes into a storage state that other sessions may have changed meanwhile.

use std::collections::HashMap;

use super::{Cookie, Item, MAX_ORIGINS, OriginStorage, StorageState};

/// What a session began with, and what it has now.
pub struct StorageChanges {
    pub(crate) before: StorageState,
    pub(crate) after: StorageState,
}

trait Entry: Clone + PartialEq {
    fn key(&self) -> String;
    fn value(&self) -> Option<&str>;
}

impl Entry for Cookie {
    fn key(&self) -> String {
        self.key()
    }

    fn value(&self) -> Option<&str> {
        self.text("value")
    }
}

impl Entry for Item {
    fn key(&self) -> String {
        self.name.clone()
    }

    fn value(&self) -> Option<&str> {
        Some(&self.value)
    }
}

impl StorageChanges {
    pub fn apply_to(&self, saved: &mut StorageState) {
        let Self { before, after } = self;
        // A cookie that has run out was not removed by this session, and another may have renewed it.
        let now = jiff::Timestamp::now().as_second() as f64;
        let unexpired: Vec<_> =
            before.cookies.iter().filter(|cookie| !cookie.has_expired(now + 1.0)).cloned().collect();
        merge(&mut saved.cookies, &unexpired, &after.cookies);
        saved.cookies.retain(|cookie| !cookie.has_expired(now));

        for OriginStorage { origin, .. } in &after.origins {
            if saved.origins.iter().all(|stored| stored.origin != *origin) {
                saved.origins.push(OriginStorage { origin: origin.clone(), ..OriginStorage::default() });
            }
        }
        let nothing = OriginStorage::default();
        for stored in &mut saved.origins {
            let [before, after] = [before, after]
                .map(|state| state.origins.iter().find(|own| own.origin == stored.origin).unwrap_or(&nothing));
            merge(&mut stored.local_storage, &before.local_storage, &after.local_storage);
            merge(&mut stored.session_storage, &before.session_storage, &after.session_storage);
        }
        saved.origins.retain(|stored| stored.has_items() || !stored.rest.is_empty());
        saved.origins.drain(..saved.origins.len().saturating_sub(MAX_ORIGINS));
    }
}

/// A new value always goes in. A removal, or a new expiry for the same value, holds only for the value that the
/// session began with: any other is a later session's sign-in.
fn merge<T: Entry>(saved: &mut Vec<T>, before: &[T], after: &[T]) {
    let before: HashMap<_, _> = before.iter().map(|entry| (entry.key(), entry)).collect();
    let mut unplaced: HashMap<_, _> = after.iter().map(|entry| (entry.key(), entry)).collect();
    let now = unplaced.clone();
    let is_new = |entry: &T| before.get(&entry.key()).is_none_or(|old| old.value() != entry.value());
    saved.retain_mut(|entry| {
        let key = entry.key();
        unplaced.remove(&key);
        let old = before.get(&key).filter(|old| old.value() == entry.value());
        let Some(&own) = now.get(&key) else { return old.is_none() };
        if is_new(own) || old.is_some_and(|&old| old != own) {
            entry.clone_from(own);
        }
        true
    });
    saved.extend(after.iter().filter(|entry| is_new(entry) && unplaced.remove(&entry.key()).is_some()).cloned());
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Cookies of one site, each as `NAME=VALUE` or `NAME=VALUE=EXPIRES`.
    fn state(cookies: &str) -> StorageState {
        let cookies = cookies.split_whitespace().map(|cookie| {
            let parts: Vec<_> = cookie.split('=').collect();
            let expires = parts.get(2).map(|at| at.parse::<f64>().unwrap());
            json!({ "name": parts[0], "value": parts[1], "domain": "a.test", "expires": expires })
        });
        StorageState::from_json(&cookies.collect()).unwrap()
    }

    #[test]
    fn only_what_the_session_changed_goes_into_the_file() {
        for (case, before, after, saved, wanted) in [
            ("idle", "a=1 b=1", "a=1 b=1", "a=2 c=1", "a=2 c=1"),
            ("an addition", "", "a=1", "b=1", "b=1 a=1"),
            ("a change", "a=1", "a=2", "a=3 b=1", "a=2 b=1"),
            ("a sign-out", "a=1", "", "a=1 b=1", "b=1"),
            ("a sign-out from an older sign-in", "a=1", "", "a=2", "a=2"),
            ("a renewal", "a=1=8e9", "a=1=9e9", "a=1=8e9", "a=1=9e9"),
            ("a renewal of an older sign-in", "a=1=8e9", "a=1=9e9", "a=2=8e9", "a=2=8e9"),
            ("a renewal after another's sign-out", "a=1=8e9", "a=1=9e9", "", ""),
            ("an expiry after another's renewal", "a=1=5 b=1=5", "", "a=1=9e9 b=1=5", "a=1=9e9"),
        ] {
            let mut saved = state(saved);
            StorageChanges { before: state(before), after: state(after) }.apply_to(&mut saved);
            assert_eq!(json!(saved), json!(state(wanted)), "{case}");
        }
    }
}
