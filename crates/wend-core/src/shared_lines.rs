//! The header and sidebar that a page shares with the one before it, which a reply need not repeat.

use std::collections::HashMap;

use similar::{Algorithm, DiffTag};

use crate::page::{Detail, Node, Snapshot};
use crate::render::{self, BUDGET};
use crate::target::Ref;

/// Fewer lines are shorter than the line that would stand for them.
const MIN_FOLDED: usize = 5;

/// The positions of the lines that may be the site's own: those in landmarks, and the links before the content begins.
fn surroundings(nodes: &[Node]) -> Vec<usize> {
    let is_content = |node: &Node| !node.detail.landmark && matches!(&*node.role, "heading" | "row" | "dialog");
    let content = nodes.iter().position(is_content).unwrap_or(0);
    (0..nodes.len()).filter(|&at| nodes[at].detail.landmark || (at < content && nodes[at].role == "link")).collect()
}

/// Pairs the positions of the lines that are the same in both. One of several like lines, such as "Add", is paired
/// only after a line that has no like.
fn pairs(before: &[Node], after: &[Node]) -> Vec<(usize, usize)> {
    let [(old, old_keys), (new, new_keys)] = [before, after].map(|nodes| {
        let positions = surroundings(nodes);
        let keys: Vec<_> = positions.iter().map(|&at| (&nodes[at].role, &nodes[at].name)).collect();
        (positions, keys)
    });
    let mut counts = HashMap::new();
    for key in old_keys.iter().chain(&new_keys) {
        *counts.entry(key).or_insert(0) += 1;
    }
    let ops = similar::capture_diff_slices(Algorithm::Patience, &old_keys, &new_keys);
    let runs = ops.iter().map(similar::DiffOp::as_tag_tuple).filter(|(tag, ..)| *tag == DiffTag::Equal);
    let paired = runs.flat_map(|(_, was, is)| was.zip(is).skip_while(|&(was, _)| counts[&old_keys[was]] > 2));
    paired.map(|(was, is)| (old[was], new[is])).collect()
}

/// Whether a line says nothing new. That a link is no longer the current one goes without saying.
fn says_the_same(was: &Node, is: &Node) -> bool {
    let mut earlier = Detail { record: is.detail.record, ..was.detail.clone() };
    earlier.states.retain(|state| state != "current" || is.detail.states.contains(state));
    earlier == is.detail
}

/// Gives the lines that `after` shares with `before` the refs that they had there, and returns their positions.
/// `hand_over` makes an old ref mean the element of a new one, if it can.
pub fn adopt(before: &Snapshot, after: &mut Snapshot, mut hand_over: impl FnMut(Ref, Ref) -> bool) -> Vec<usize> {
    let mut pairs = pairs(&before.nodes, &after.nodes);
    pairs.retain(|&(was, is)| says_the_same(&before.nodes[was], &after.nodes[is]));
    if pairs.len() < MIN_FOLDED || pairs.len() == after.nodes.len() {
        return Vec::new();
    }
    pairs.retain(|&(was, is)| match (before.nodes[was].reference, &mut after.nodes[is].reference) {
        (Some(old), Some(new)) if old != *new && hand_over(old, *new) => {
            *new = old;
            true
        }
        (old, new) => old == *new,
    });
    pairs.into_iter().map(|(_, is)| is).collect()
}

/// The default snapshot, with one line in place of the `shared` ones. A group stays if any of its members does.
pub fn viewport(page: &Snapshot, shared: &[usize]) -> String {
    let is_shared = |at: usize| shared.binary_search(&at).is_ok();
    let members =
        |at: usize| (at + 1..page.nodes.len()).take_while(move |&own| page.nodes[own].depth > page.nodes[at].depth);
    let stays = |&at: &usize| !is_shared(at) || !members(at).all(is_shared);
    let nodes: Vec<_> = (0..page.nodes.len()).filter(stays).map(|at| page.nodes[at].clone()).collect();
    let folded = page.nodes.len() - nodes.len();
    if folded < MIN_FOLDED {
        return render::viewport(page, BUDGET);
    }
    let line = format!("\n({folded} lines of header and sidebar as before, with the same refs)\n");
    render::viewport(&Snapshot { nodes, ..page.clone() }, BUDGET).replacen('\n', &line, 1)
}
