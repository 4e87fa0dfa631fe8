//! The header, sidebar and footer that a page shares with one that was shown before it, which a reply need not repeat.

use std::collections::HashMap;

use similar::{Algorithm, DiffTag};

use crate::page::{Detail, Node, Snapshot, members};
use crate::render::{self, BUDGET};
use crate::target::Ref;

/// Fewer lines are shorter than the line that would stand for them.
const MIN_FOLDED: usize = 5;
/// Less than this beyond an edge of the viewport is only a margin.
const MIN_SCREENS: f64 = 0.05;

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

/// What later pages are compared with, once `page` has been shown after `earlier`. A page that is scrolled past its
/// header replaces nothing, and one whose end is out of view keeps the earlier footer.
pub fn remember(earlier: Option<Snapshot>, page: &Snapshot) -> Snapshot {
    let Some(earlier) = earlier else { return page.clone() };
    if page.above.screens >= MIN_SCREENS {
        return earlier;
    }
    let mut page = page.clone();
    if page.below.screens >= MIN_SCREENS {
        let start = earlier.nodes.iter().rposition(|node| !node.detail.landmark).map_or(0, |at| at + 1);
        let is_absent = |old: &&Node| page.nodes.iter().all(|own| own.role != old.role || own.name != old.name);
        let footer: Vec<_> = earlier.nodes[start..].iter().filter(is_absent).cloned().collect();
        page.nodes.extend(footer);
    }
    page
}

/// The page without its `shared` lines, and the line that stands for them. A group stays if any of its members does.
fn fold(page: &Snapshot, shared: &[usize]) -> Option<(Snapshot, String)> {
    let is_shared = |at: usize| shared.binary_search(&at).is_ok();
    let stays = |&at: &usize| !is_shared(at) || !members(&page.nodes, at).all(is_shared);
    let kept: Vec<_> = (0..page.nodes.len()).filter(stays).collect();
    let folded = page.nodes.len() - kept.len();
    (folded >= MIN_FOLDED).then(|| {
        let nodes = kept.into_iter().map(|at| page.nodes[at].clone()).collect();
        let line = format!("({folded} lines of header, sidebar or footer as before, with the same refs)");
        (Snapshot { nodes, ..page.clone() }, line)
    })
}

/// The default snapshot, with one line in place of the `shared` ones.
pub fn viewport(page: &Snapshot, shared: &[usize]) -> String {
    match fold(page, shared) {
        Some((rest, line)) => render::viewport(&rest, BUDGET).replacen('\n', &format!("\n{line}\n"), 1),
        None => render::viewport(page, BUDGET),
    }
}

/// The whole page, with one line in place of the `shared` ones.
pub fn whole(page: &Snapshot, shared: &[usize]) -> String {
    match fold(page, shared) {
        Some((rest, line)) => format!("{line}\n{}", render::whole(&rest)),
        None => render::whole(page),
    }
}
