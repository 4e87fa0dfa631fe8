//! The pages that the model has seen, for its later turns and for the judge.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use wend_core::text::{clip, count};

/// The most that is kept of one text, and of all, in characters.
const MAX_PAGE: usize = 15_000;
const MAX_KEPT: usize = 60_000;
/// Fewer lines are shorter than the line that would stand for them.
const MIN_FOLDED: usize = 4;

/// What one turn showed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SeenPage {
    pub step: usize,
    pub text: String,
    /// The results that were shown once.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub read: String,
}

/// Oldest first. A page is left out if the next one shows all that it did.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SeenPages(Vec<SeenPage>);

fn without_refs(line: &str) -> String {
    let quoted_or_ref = wend_core::regex!(r#""(?:[^"\\]|\\.)*"| @e\d+"#);
    let (mut kept, mut from) = (String::new(), 0);
    for reference in quoted_or_ref.find_iter(line).filter(|found| found.as_str().starts_with(' ')) {
        kept += &line[from..reference.start()];
        from = reference.end();
    }
    kept + &line[from..]
}

/// A control's line without its value and its states, which are the model's own doing and in its history.
fn identity(line: &str) -> &str {
    let is_control = !line.trim_start().starts_with('"') && !line.contains(" | ");
    let Some(at) = line.rfind(" @e").filter(|_| is_control) else { return line };
    line[at + 1..].find(' ').map_or(line, |length| &line[..=at + length])
}

fn identities(text: &str) -> HashSet<&str> {
    text.lines().map(identity).collect()
}

impl SeenPage {
    /// The line with the title and the address.
    fn header(&self) -> Option<&str> {
        self.text.lines().find(|line| line.starts_with("page "))
    }

    fn is_covered_by(&self, shown: &HashSet<&str>) -> bool {
        self.read.is_empty() && self.text.lines().all(|line| shown.contains(identity(line)))
    }

    /// The page without its refs, which may no longer hold, and without the runs of lines that `newer` has too.
    /// It keeps its title and address. `name` is how the model knows the newer page.
    fn render(&self, newer: &str, name: &str, budget: usize) -> String {
        let shown: HashSet<_> = newer.lines().filter(|line| Some(*line) != self.header()).map(without_refs).collect();
        let lines: Vec<_> = self.text.lines().map(without_refs).collect();
        let fold = |run: &[String]| match run.len() >= MIN_FOLDED && shown.contains(&run[0]) {
            true => format!("({} left out, which {name} has too)", count(run.len(), "line")),
            false => run.join("\n"),
        };
        let runs: Vec<_> = lines.chunk_by(|a, b| shown.contains(a) == shown.contains(b)).map(fold).collect();
        let text = clip(&runs.join("\n"), if self.read.is_empty() { budget } else { budget / 3 });
        let read = clip(&self.read, budget.saturating_sub(text.chars().count()));
        format!("At step {}:\n{text}\n{read}", self.step).trim_end().to_owned()
    }
}

impl SeenPages {
    pub fn add(&mut self, step: usize, text: &str, read: &str) {
        self.0.pop_if(|last| last.step == step || last.is_covered_by(&identities(text)));
        self.0.push(SeenPage { step, text: clip(text, MAX_PAGE), read: clip(read, MAX_PAGE) });
        while self.0.iter().map(|page| page.text.len() + page.read.len()).sum::<usize>() > MAX_KEPT && self.0.len() > 3
        {
            self.0.remove(0);
        }
    }

    /// Up to `most` of the latest pages that add something to `now`, oldest first, in about `budget` characters.
    pub fn before(&self, now: &str, most: usize, mut budget: usize) -> String {
        let (mut headers, shown) = (HashSet::new(), identities(now));
        let telling = self.0.iter().rev().filter(|page| !page.is_covered_by(&shown));
        // Further states of one page, such as its open lists, give way to the pages before it.
        let (mut pages, states): (Vec<_>, Vec<_>) =
            telling.partition(|page| headers.insert(page.header()) || !page.read.is_empty());
        pages.extend(states);
        pages.truncate(most);
        pages.sort_by_key(|page| std::cmp::Reverse(page.step));
        let (mut newer, mut name, mut texts) = (now, "the latest page".to_owned(), Vec::new());
        for (at, page) in pages.iter().enumerate() {
            // A page leaves at least a third of the room to those before it.
            let text = page.render(newer, &name, if at + 1 < pages.len() { budget * 2 / 3 } else { budget });
            (budget, newer) = (budget.saturating_sub(text.chars().count()), &page.text);
            name = format!("the page at step {}", page.step);
            texts.insert(0, text);
            if budget == 0 {
                break;
            }
        }
        texts.join("\n\n")
    }

    /// The text of the page that was seen last.
    pub fn latest(&self) -> &str {
        self.0.last().map_or("", |page| &page.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(texts: &[&str]) -> SeenPages {
        let mut pages = SeenPages::default();
        for (step, text) in (1..).zip(texts) {
            pages.add(step, text, "");
        }
        pages
    }

    #[test]
    fn the_states_of_one_page_do_not_push_out_another() {
        let pages = seen(&["page Order\nAda", "page Form\nOslo", "page Form\ngift"]);
        assert_eq!(pages.before("page Form", 2, 1000), "At step 1:\npage Order\nAda\n\nAt step 3:\npage Form\ngift");
    }

    #[test]
    fn filling_a_form_does_not_push_out_the_page_before_it() {
        let form = |value: &str| format!("page Form\ntextbox \"Name\" @e2 =\"{value}\"");
        let pages = seen(&["page Order\n\"Ada @e7\"\nlink \"Back\" @e1", &form(""), &form("A"), &form("Ad")]);
        assert_eq!(pages.before(&form("Ada"), 2, 1000), "At step 1:\npage Order\n\"Ada @e7\"\nlink \"Back\"");
    }

    #[test]
    fn another_state_of_a_page_keeps_its_title() {
        let page = |state: &str| format!("page Order\na\nb\nc\nd\n{state}");
        let text = seen(&[&page("Open")]).before(&page("Closed"), 2, 1000);
        assert_eq!(text, "At step 1:\npage Order\n(4 lines left out, which the latest page has too)\nOpen");
    }

    #[test]
    fn a_shared_menu_is_folded_and_the_budget_holds() {
        let page = |at: usize| format!("page {at}\na @e{at}\nb\nc\nd\n{}", at.to_string().repeat(900));
        let text = seen(&[&page(1), &page(2), &page(3)]).before(&page(4), 2, 600);
        assert!(
            text.starts_with("At step 2:\npage 2\n(4 lines left out, which the page at step 3 has")
                && text.contains("333"),
            "{text}"
        );
        assert!(text.chars().count() < 650);
    }
}
