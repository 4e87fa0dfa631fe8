//! The navigation that a reader has seen on a site's earlier pages.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use url::{Origin, Url};

use crate::page::{Node, Snapshot, members};

/// Past these limits all is forgotten, and so shown again.
const MAX_SITES: usize = 20;
const MAX_LINES: usize = 2_000;
/// Fewer links and buttons at the top of a page are not taken for a bar.
const MIN_BAR: usize = 4;

/// Whether a line is the page's own, or navigation that is new or has been seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Content,
    New,
    Seen,
}

/// Lines of landmarks count one by one. The controls above a page's content count only all together, since they may be
/// a list of results.
#[derive(Debug, Default)]
pub struct Surroundings(HashMap<Origin, HashSet<Vec<String>>>);

fn origin(page: &Snapshot) -> Option<Origin> {
    Url::parse(&page.url).ok().map(|url| url.origin()).filter(Origin::is_tuple)
}

/// What a line says. Which link is the current one follows from the page's title.
fn key(node: &Node) -> String {
    let mut node = Node { reference: None, ..node.clone() };
    node.detail.states.retain(|state| state != "current");
    node.to_string()
}

fn top_bar(nodes: &[Node]) -> Range<usize> {
    let start = nodes.iter().position(|node| !node.detail.landmark).unwrap_or(0);
    let is_command = |node: &&Node| !node.detail.landmark && matches!(&*node.role, "link" | "button" | "clickable");
    let end = start + nodes[start..].iter().take_while(is_command).count();
    if end - start >= MIN_BAR && end < nodes.len() { start..end } else { 0..0 }
}

/// A pager is a navigation too, but says that this page's list goes on.
fn is_of_pager(node: &Node) -> bool {
    regex!(r"(?i)^(page )?\d+$|^[^\w\s]+$|\b(next|previous|prev|last|older|newer|more)\b").is_match(&node.name)
        && node.reference.is_some()
}

impl Surroundings {
    pub fn note(&mut self, page: &Snapshot) {
        let Some(origin) = origin(page) else { return };
        if self.0.len() >= MAX_SITES || self.0.get(&origin).is_some_and(|seen| seen.len() >= MAX_LINES) {
            self.0.clear();
        }
        let seen = self.0.entry(origin).or_default();
        seen.extend(page.nodes.iter().filter(|node| node.detail.landmark).map(|node| vec![key(node)]));
        seen.insert(page.nodes[top_bar(&page.nodes)].iter().map(key).collect());
    }

    /// The place of each of the page's lines. A group counts as seen only if all its members have been.
    pub fn places(&self, page: &Snapshot) -> Vec<Place> {
        let (nodes, bar) = (&page.nodes, top_bar(&page.nodes));
        let seen = origin(page).and_then(|origin| self.0.get(&origin));
        let has = |lines: &[Node]| seen.is_some_and(|seen| seen.contains(&lines.iter().map(key).collect::<Vec<_>>()));
        let is_bar_seen = has(&nodes[bar.clone()]);
        let is_seen = |at: usize| match &nodes[at] {
            node if node.detail.landmark => !is_of_pager(node) && has(&nodes[at..=at]),
            _ => is_bar_seen && bar.contains(&at),
        };
        let place = |at: usize| match nodes[at].detail.landmark || bar.contains(&at) {
            false => Place::Content,
            true if is_seen(at) && members(nodes, at).all(is_seen) => Place::Seen,
            true => Place::New,
        };
        (0..nodes.len()).map(place).collect()
    }
}
