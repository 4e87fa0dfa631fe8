//! What changed between two snapshots of a page, in the fewest lines.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use crate::page::{Node, Snapshot, records};
use crate::render::{self, BUDGET};
use crate::target::Ref;
use crate::text::{Quoted, clip, count};

const MAX_GONE: usize = 6;
const MAX_ELSEWHERE: usize = 12;
/// Above this many lines a comparison costs more than it can save.
const MAX_COMPARED: usize = 2_000;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Changes {
    pub text: String,
    /// The first line of the text names the page: the text is a whole snapshot, or the address or title has changed.
    pub names_page: bool,
}

/// The lines that came (`+`), went (`-`) or changed state (`~`); the whole snapshot where the view is a new one or
/// that is shorter; empty where nothing changed. A change of state is left out for the refs in `expected`.
pub fn changes(before: Option<&Snapshot>, after: &Snapshot, expected: &[Ref]) -> Changes {
    changes_or(before, after, expected, || render::viewport(after, BUDGET))
}

/// Like [`changes`], with `whole` to word the whole snapshot.
pub fn changes_or(
    before: Option<&Snapshot>,
    after: &Snapshot,
    expected: &[Ref],
    whole: impl Fn() -> String,
) -> Changes {
    let snapshot = || Changes { text: whole(), names_page: true };
    let Some(before) = before.filter(|before| before.document == after.document) else { return snapshot() };
    let comparable = before.scroll == after.scroll && before.nodes.len().max(after.nodes.len()) <= MAX_COMPARED;
    let compared = comparable.then(|| Changes {
        text: compare(before, after, expected).join("\n"),
        names_page: before.url != after.url || before.title != after.title,
    });
    let Changes { mut text, names_page } = match compared {
        Some(lines) if lines.text.len() > 400 => std::cmp::min_by_key(lines, snapshot(), |changes| changes.text.len()),
        Some(lines) => lines,
        None => snapshot(),
    };
    let known: HashSet<_> = before.nodes.iter().chain(&after.nodes).map(|node| (&node.name, node.reference)).collect();
    let unseen = after.elsewhere.iter().filter(|node| !known.contains(&(&node.name, node.reference)));
    let mut elsewhere: Vec<_> = unseen.map(|node| format!("+ {}", brief(node, 200))).collect();
    if elsewhere.len() > MAX_ELSEWHERE {
        elsewhere.truncate(MAX_ELSEWHERE);
        elsewhere.push("+ more".into());
    }
    if !elsewhere.is_empty() {
        text = format!("{text}\nOut of view:\n{}", elsewhere.join("\n"));
    }
    Changes { text: text.trim_start().to_owned(), names_page }
}

fn brief(node: &Node, limit: usize) -> Node {
    Node { name: clip(&node.name, limit), ..node.clone() }
}

fn role_and_name(node: &Node, limit: usize) -> Node {
    Node { role: node.role.clone(), name: clip(&node.name, limit), ..Node::default() }
}

/// What makes a line of one snapshot the same line in another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Key<'a> {
    Ref(Ref),
    Text {
        role: &'a str,
        name: &'a str,
    },
    /// A line of a record that only one of the snapshots has. No other line is the same, whatever it says.
    Own {
        is_new: bool,
        at: usize,
    },
}

impl<'a> Key<'a> {
    fn of(node: &'a Node) -> Self {
        node.reference.map_or(Self::Text { role: &node.role, name: &node.name }, Self::Ref)
    }
}

/// One of the two snapshots, beside the other.
struct Side<'a> {
    nodes: &'a [Node],
    records: Vec<Range<usize>>,
    keys: Vec<Key<'a>>,
}

impl<'a> Side<'a> {
    fn new(nodes: &'a [Node], other: &[Node], is_new: bool) -> Self {
        let records = records(nodes);
        let mut keys: Vec<_> = nodes.iter().map(Key::of).collect();
        let others: HashSet<_> = other.iter().map(Key::of).collect();
        let other_texts: Vec<_> = other.iter().filter(|node| node.reference.is_none()).map(Key::of).collect();
        let mut openings = HashMap::new();
        for record in &records {
            *openings.entry(keys[record.start]).or_insert(0) += 1;
        }
        for record in &records {
            let (refs, texts): (Vec<_>, Vec<_>) =
                keys[record.clone()].iter().partition(|key| matches!(key, Key::Ref(_)));
            let first = &keys[record.start];
            let is_shared = refs.iter().any(|key| others.contains(key))
                || (refs.is_empty() && openings[first] == 1 && others.contains(first))
                || (!texts.is_empty() && other_texts.windows(texts.len()).any(|run| run == texts));
            for at in record.clone().filter(|_| !is_shared) {
                keys[at] = Key::Own { is_new, at };
            }
        }
        Self { nodes, records, keys }
    }

    fn record_of(&self, at: usize) -> Option<&Range<usize>> {
        self.records.iter().find(|record| record.contains(&at))
    }

    /// The line by which a record is known: its first text that no other line has, or else its first text or name.
    fn title(&self, record: &Range<usize>) -> usize {
        let named = || record.clone().filter(|&at| !self.nodes[at].name.is_empty());
        let is_text =
            |&at: &usize| self.nodes[at].is_text() || matches!(&*self.nodes[at].role, "row" | "link" | "clickable");
        let is_own = |&at: &usize| self.nodes.iter().filter(|node| node.name == self.nodes[at].name).count() == 1;
        let mut texts = named().filter(is_text);
        texts.clone().find(is_own).or_else(|| texts.next()).or_else(|| named().next()).unwrap_or(record.start)
    }

    /// The title of the record that holds a line, if the line needs it to be told from those of the next record.
    fn near(&self, at: usize) -> Option<&str> {
        let record = self.record_of(at)?;
        let is_in_series = self.records.iter().any(|other| other.end == record.start || other.start == record.end);
        let title = self.title(record);
        (is_in_series && title != at).then_some(&self.nodes[title].name)
    }
}

/// A line as it reads, but for `covered`: a dialog covers everything behind it at once, which is not worth a line each.
fn uncovered(node: &Node) -> String {
    let mut node = node.clone();
    node.detail.states.retain(|state| state != "covered");
    node.to_string()
}

fn compare(before: &Snapshot, after: &Snapshot, expected: &[Ref]) -> Vec<String> {
    let old = Side::new(&before.nodes, &after.nodes, false);
    let new = Side::new(&after.nodes, &before.nodes, true);
    let ops = similar::capture_diff_slices(Algorithm::Patience, &old.keys, &new.keys);
    let ops: Vec<_> = ops.iter().map(similar::DiffOp::as_tag_tuple).collect();
    let mut gone: Vec<_> = ops.iter().filter(|op| op.0 != DiffTag::Equal).flat_map(|op| op.1.clone()).collect();

    let mut lines = Vec::new();
    if before.url != after.url || before.title != after.title {
        lines.push(render::header(after));
    }
    let mut came = Vec::new();
    let mut moved_record = None;
    for (tag, went, stand) in &ops {
        for at in stand.clone() {
            let node = &new.nodes[at];
            let earlier = match tag {
                DiffTag::Equal => Some(went.start + at - stand.start),
                _ => gone.iter().position(|&own| old.keys[own] == new.keys[at]).map(|index| gone.remove(index)),
            };
            let Some(earlier) = earlier else {
                let is_bare = node.is_text() && !matches!(new.keys[at], Key::Own { .. });
                let near = new.near(at).filter(|_| is_bare).map(|title| format!(" near {}", Quoted(&clip(title, 40))));
                let depth = usize::from(node.depth);
                lines.push(format!("+{:depth$} {}{}", "", brief(node, 2000), near.unwrap_or_default()));
                came.push(node);
                continue;
            };
            let is_expected = node.reference.is_some_and(|own| expected.contains(&own)) && !is_invalid(node);
            let record = new.record_of(at);
            if uncovered(&old.nodes[earlier]) != uncovered(node) {
                lines.extend((!is_expected).then(|| format!("~ {node}")));
            } else if *tag != DiffTag::Equal && (record.is_none() || record != moved_record) {
                // One line stands for a record that has moved. Of several like texts, none can be said to have.
                let title = record.map_or(node, |record| &new.nodes[new.title(record)]);
                if record.is_some() || new.keys.iter().filter(|key| **key == new.keys[at]).count() == 1 {
                    let start = record.map_or(at, |record| record.start);
                    lines.push(format!("~ {} moved{}", brief(title, 200), position(&new, start)));
                }
                moved_record = record;
            }
        }
    }
    // Lines that new ones have pushed below the fold are still on the page.
    if let Some((DiffTag::Delete, went, _)) = ops.last().filter(|_| after.below.screens > before.below.screens) {
        gone.retain(|at| !went.contains(at));
    }
    let gone = worth_telling(&old, &gone, &came);
    lines.extend(gone.iter().take(MAX_GONE).map(|node| format!("- {}", role_and_name(node, 60))));
    if gone.len() > MAX_GONE {
        lines.push(format!("- {}", count(gone.len() - MAX_GONE, "more line")));
    }
    let covered =
        |page: &Snapshot| page.nodes.iter().filter(|node| node.detail.states.iter().any(|s| s == "covered")).count();
    if covered(after) > covered(before) {
        lines.push(format!("({} now covered)", count(covered(after), "control")));
    }
    lines
}

/// The lines that tell what has gone. A dialog, a list or a record that has gone whole takes one line, and a line
/// that has also come takes none.
fn worth_telling<'a>(old: &Side<'a>, gone: &[usize], came: &[&Node]) -> Vec<&'a Node> {
    let has_gone = |lines: &Range<usize>| lines.clone().all(|at| gone.binary_search(&at).is_ok());
    let mut came: Vec<_> = came.iter().map(|node| (&node.role, &node.name)).collect();
    let mut told = Vec::new();
    let mut next = 0;
    for &at in gone {
        if at < next {
            continue;
        }
        let first = &old.nodes[at];
        let group = at..at + 1 + old.nodes[at + 1..].iter().take_while(|own| own.depth > first.depth).count();
        let is_popup = matches!(&*first.role, "dialog" | "listbox" | "menu");
        let record = old.record_of(at).filter(|record| record.start == at && has_gone(record) && !is_popup);
        next = record.map_or(if is_popup && has_gone(&group) { group.end } else { at + 1 }, |record| record.end);
        let mut choices = record.map_or(at, |record| old.title(record))..if is_popup { at + 1 } else { next };
        let is_news = |&own: &usize| {
            let node = &old.nodes[own];
            let repeat = came.iter().position(|other| *other == (&node.role, &node.name));
            repeat.map(|index| came.swap_remove(index)).is_none() && (is_popup || !node.name.is_empty())
        };
        told.extend(choices.find(is_news).map(|own| &old.nodes[own]));
    }
    told
}

/// Names a moved line's new position: its group, or else the record or line before it.
fn position(side: &Side<'_>, at: usize) -> String {
    let nodes = side.nodes;
    let group = nodes[..at].iter().rfind(|node| node.depth < nodes[at].depth).filter(|group| !group.name.is_empty());
    let before = at.checked_sub(1).map(|before| side.record_of(before).map_or(before, |record| side.title(record)));
    match (group, before) {
        (Some(group), _) => format!(" in {}", role_and_name(group, 40)),
        (None, Some(before)) => format!(" after {}", role_and_name(&nodes[before], 40)),
        (None, None) => String::new(),
    }
}

fn is_invalid(node: &Node) -> bool {
    node.detail.states.iter().any(|state| state == "invalid")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(nodes: &[(&str, &str, u32, Option<&str>)]) -> Snapshot {
        let node = |&(role, name, reference, value): &(&str, &str, u32, Option<&str>)| {
            let mut node = Node { role: role.into(), name: name.into(), ..Node::default() };
            node.reference = (reference > 0).then_some(Ref(reference));
            node.detail.value = value.map(Into::into);
            node
        };
        Snapshot { nodes: nodes.iter().map(node).collect(), ..Snapshot::default() }
    }

    #[test]
    fn lines_come_go_and_change() {
        let before = page(&[("textbox", "City", 1, None), ("text", "Not saved", 0, None)]);
        let after = page(&[("textbox", "City", 1, Some("Lyon")), ("text", "Saved", 0, None)]);
        assert_eq!(
            changes(Some(&before), &after, &[]).text,
            "~ textbox \"City\" @e1 =\"Lyon\"\n+ \"Saved\"\n- \"Not saved\""
        );
        assert_eq!(changes(Some(&before), &after, &[Ref(1)]).text, "+ \"Saved\"\n- \"Not saved\"");
        assert_eq!(changes(Some(&after), &after, &[]).text, "");
    }

    /// A card for each title, status and ref.
    fn cards(cards: &[(&str, &str, u32)]) -> Snapshot {
        let mut all = Snapshot::default();
        for (&(title, status, reference), record) in cards.iter().zip(1..) {
            let lines = [("heading", title, 0, None), ("text", status, 0, None), ("button", "Open", reference, None)];
            for mut node in page(&lines).nodes {
                node.detail.record = record;
                all.nodes.push(node);
            }
        }
        all
    }

    #[test]
    fn a_record_comes_whole_and_goes_or_moves_in_one_line() {
        let [iron, zinc, kelp] = [("Iron", "Daily", 1), ("Zinc", "Daily", 2), ("Kelp", "Daily", 3)];
        let reply = |before: &[_], after: &[_]| changes(Some(&cards(before)), &cards(after), &[]).text;
        assert_eq!(
            reply(&[iron], &[zinc]),
            "+ heading \"Zinc\"\n+ \"Daily\"\n+ button \"Open\" @e2\n- heading \"Iron\""
        );
        assert_eq!(reply(&[iron, zinc], &[zinc]), "- heading \"Iron\"");
        assert_eq!(reply(&[iron, zinc, kelp], &[zinc, kelp, iron]), "~ heading \"Iron\" moved after heading \"Kelp\"");
        assert_eq!(reply(&[iron, zinc], &[iron, ("Zinc", "Weekly", 2)]), "+ \"Weekly\" near \"Zinc\"\n- \"Daily\"");
    }

    #[test]
    fn a_line_that_reads_as_before_is_no_change() {
        let before = page(&[("combobox", "City", 1, None), ("text", "Lyon", 0, None)]);
        let mut after = before.clone();
        for node in &mut after.nodes {
            node.depth = 1;
            node.detail.group = true;
        }
        assert_eq!(changes(Some(&before), &after, &[]).text, "");
    }

    #[test]
    fn another_document_is_shown_whole() {
        let after = Snapshot { document: 2, ..page(&[("text", "Hello", 0, None)]) };
        assert!(changes(Some(&page(&[])), &after, &[]).names_page);
    }
}
