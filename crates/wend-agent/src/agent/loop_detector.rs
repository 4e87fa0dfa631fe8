//! Noticing that a model goes round in circles.

use std::collections::VecDeque;

use wend_browser_use::Action;
use wend_core::text::fold;

const NUDGE_AFTER: usize = 5;

#[derive(Default)]
pub struct LoopDetector {
    /// The actions of the latest turns and a hash of the page that each saw, newest first.
    turns: VecDeque<(Vec<Signature>, u64)>,
}

/// Two actions have one signature if they differ only in case, or in the order of their keys or search words.
#[derive(PartialEq)]
struct Signature {
    name: String,
    arguments: Vec<String>,
}

fn signature(action: &Action) -> Signature {
    let members = action.parameters().as_object().into_iter().flatten().filter(|(name, _)| *name != "expect");
    let mut parts: Vec<_> = members.map(|(name, value)| fold(&format!("{name}={value}"))).collect();
    if action.name() == "search" {
        parts = fold(action.parameters()["query"].as_str().unwrap_or_default()).split(' ').map(str::to_owned).collect();
    }
    parts.sort();
    Signature { name: action.name().into(), arguments: parts }
}

impl LoopDetector {
    pub fn note(&mut self, actions: &[Action], page: u64, window: usize) {
        self.turns.push_front((actions.iter().map(signature).collect(), page));
        self.turns.truncate(window);
    }

    pub fn nudge(&self, page: u64) -> Option<String> {
        let (latest, _) = self.turns.front()?;
        let times =
            |action| self.turns.iter().flat_map(|(actions, _)| actions).filter(|other| *other == action).count();
        let counts = |action: &&Signature| !matches!(action.name.as_str(), "wait" | "go_back");
        let times = latest.iter().filter(counts).map(times).max().unwrap_or(0);
        let unchanged = self.turns.iter().take_while(|(_, seen)| *seen == page).count();
        if unchanged >= NUDGE_AFTER {
            return Some(format!("The page has not changed for {unchanged} steps. Try something else."));
        }
        (times >= NUDGE_AFTER).then(|| {
            format!("You have sent the same action {times} times. If it brings no progress, try something else.")
        })
    }

    /// A whole window of turns has done the same on the same page.
    pub fn is_stuck(&self, window: usize) -> bool {
        self.turns.len() >= window.max(2) && self.turns.iter().all(|turn| *turn == self.turns[0])
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn nudge(turns: impl IntoIterator<Item = Value>) -> Option<String> {
        let mut loop_detector = LoopDetector::default();
        (0..).zip(turns).for_each(|(page, json)| loop_detector.note(&[Action::new(&json).unwrap()], page, 20));
        loop_detector.nudge(99)
    }

    #[test]
    fn like_actions_are_counted_whatever_their_case_and_word_order() {
        let queries = ["blue lamp", "Lamp blue", "BLUE  lamp", "lamp blue", "blue lamp"];
        assert!(nudge(queries.map(|query| json!({ "search": { "query": query } }))).is_some());
        assert!(nudge((1..=5).map(|index| json!({ "click": { "index": index } }))).is_none());
        assert!(nudge(std::iter::repeat_n(json!({ "wait": {} }), 9)).is_none());
    }
}
