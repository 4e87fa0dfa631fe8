//! What changed between two snapshots of a page, in the fewest lines.

use std::collections::HashSet;

use similar::{Algorithm, DiffTag};

use crate::page::{Node, Snapshot};
use crate::render::{self, BUDGET};
use crate::target::Ref;
use crate::text::{clip, count};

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
    let snapshot = || Changes { text: render::viewport(after, BUDGET), names_page: true };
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

fn compare(before: &Snapshot, after: &Snapshot, expected: &[Ref]) -> Vec<String> {
    // A dialog covers everything behind it at once, which is not worth a line each.
    let uncovered = |page: &Snapshot| -> Vec<Node> {
        let mut nodes = page.nodes.clone();
        for node in &mut nodes {
            node.detail.states.retain(|state| state != "covered");
        }
        nodes
    };
    let old = uncovered(before);
    let new = uncovered(after);
    let refs = |nodes: &[Node]| nodes.iter().filter_map(|node| node.reference).collect::<HashSet<_>>();
    let old_refs = refs(&old);
    let new_refs = refs(&new);
    let old_lines: HashSet<_> = old.iter().collect();
    let covered =
        |page: &Snapshot| page.nodes.iter().filter(|node| node.detail.states.iter().any(|s| s == "covered")).count();

    let mut lines = Vec::new();
    if before.url != after.url || before.title != after.title {
        lines.push(render::header(after));
    }
    let mut gone = Vec::new();
    for op in similar::capture_diff_slices(Algorithm::Patience, &old, &new) {
        let (tag, went, came) = op.as_tag_tuple();
        // Lines that new ones have pushed below the fold are still on the page.
        let pushed_out = tag == DiffTag::Delete && went.end == old.len() && after.below.screens > before.below.screens;
        if tag == DiffTag::Equal || pushed_out {
            continue;
        }
        gone.extend(old[went].iter().filter(|node| !node.reference.is_some_and(|r| new_refs.contains(&r))));
        for at in came {
            let node = &new[at];
            let shown = &after.nodes[at];
            match node.reference.filter(|reference| old_refs.contains(reference)) {
                Some(reference) if expected.contains(&reference) && !is_invalid(node) && !old_lines.contains(node) => {}
                Some(_) if old_lines.contains(node) => lines.push(format!("~ {shown} moved{}", position(&new, at))),
                Some(_) => lines.push(format!("~ {shown}")),
                None => lines.push(format!("+{:depth$} {}", "", brief(shown, 2000), depth = usize::from(node.depth))),
            }
        }
    }
    gone.retain(|node| !node.name.is_empty() || node.role == "dialog");
    lines.extend(gone.iter().take(MAX_GONE).map(|node| format!("- {}", role_and_name(node, 60))));
    if gone.len() > MAX_GONE {
        lines.push(format!("- {}", count(gone.len() - MAX_GONE, "more line")));
    }
    if covered(after) > covered(before) {
        lines.push(format!("({} now covered)", count(covered(after), "control")));
    }
    lines
}

/// Names a moved line's new position: its group, or else the line before it.
fn position(nodes: &[Node], at: usize) -> String {
    let group = nodes[..at].iter().rfind(|node| node.depth < nodes[at].depth).filter(|group| !group.name.is_empty());
    match (group, nodes[..at].last()) {
        (Some(group), _) => format!(" in {}", role_and_name(group, 40)),
        (None, Some(before)) => format!(" after {}", role_and_name(before, 40)),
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

    #[test]
    fn another_document_is_shown_whole() {
        let after = Snapshot { document: 2, ..page(&[("text", "Hello", 0, None)]) };
        assert!(changes(Some(&page(&[])), &after, &[]).names_page);
    }
}
