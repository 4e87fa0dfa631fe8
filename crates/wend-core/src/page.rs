//! The page model: what one snapshot of a tab found.

use std::fmt::{self, Display};
use std::ops::Range;

use serde::Deserialize;

use crate::target::Ref;
use crate::text::{Quoted, clip, fold_label};

/// One line of a snapshot: a control, a run of text, or the start of a group whose members follow at a greater depth.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    pub depth: u8,
    /// `text` and `heading` for text; otherwise the role of the control or group.
    pub role: String,
    pub name: String,
    pub reference: Option<Ref>,
    pub detail: Detail,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(default)]
pub struct Detail {
    pub value: Option<String>,
    /// Words of wend's own, such as `checked` or `covered`.
    pub states: Vec<String>,
    /// Text that goes with the last state: why the field is `invalid`, or what its value should be `like`.
    pub note: Option<String>,
    /// The first choices of a closed dropdown, and how many it has in all.
    pub options: Vec<String>,
    pub total: usize,
    /// The nodes that follow at a greater depth are this node's members.
    pub group: bool,
    /// The lines of one card or list item share a number, which is not 0. It means nothing in another snapshot.
    pub record: u32,
    /// The line is in the page's header, navigation, sidebar or footer.
    pub landmark: bool,
}

impl Node {
    pub fn is_text(&self) -> bool {
        self.role == "text" || self.role == "heading"
    }
}

/// What lies beyond one edge of the viewport.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Beyond {
    pub screens: f64,
    /// The nearest headings there, in reading order.
    pub headings: Vec<String>,
    /// The roles and names of the fields and buttons with which a form or dialog in view goes on.
    #[serde(default)]
    pub form: Vec<(String, String)>,
    /// How many more fields it has.
    #[serde(default)]
    pub more_fields: usize,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Snapshot {
    /// An id that differs between any two documents of a session.
    pub document: u64,
    pub url: String,
    pub title: String,
    /// The HTTP status, where it is an error.
    pub status: Option<u16>,
    pub scroll: (i64, i64),
    pub nodes: Vec<Node>,
    /// What has appeared out of view since the previous snapshot.
    pub elsewhere: Vec<Node>,
    pub above: Beyond,
    pub below: Beyond,
    /// The page goes on past the right edge of the viewport.
    pub wider: bool,
}

impl Snapshot {
    /// The page shows nothing yet but headings, or says that it is loading.
    pub fn is_placeholder(&self) -> bool {
        let loading = regex!(r"(?i)^(loading|connecting|please wait)\b.{0,40}$");
        self.nodes.iter().all(|node| node.role == "heading")
            || self.nodes.iter().any(|node| node.is_text() && loading.is_match(&node.name))
    }
}

/// The positions of the lines that stand under the one at `at`.
pub(crate) fn members(nodes: &[Node], at: usize) -> impl Iterator<Item = usize> {
    (at + 1..nodes.len()).take_while(move |&own| nodes[own].depth > nodes[at].depth)
}

/// The lines of each row, card or list item, in order.
pub fn records(nodes: &[Node]) -> Vec<Range<usize>> {
    let mut records = Vec::new();
    let mut start = 0;
    while let Some((first, rest)) = nodes[start..].split_first() {
        let members = rest.iter().take_while(|node| node.depth > first.depth);
        // A row that holds other rows only lays out the page.
        let is_row = first.role == "row" && members.clone().all(|node| node.role != "row");
        let mut end = start + 1;
        if is_row || first.detail.record != 0 {
            end += if is_row {
                members.count()
            } else {
                rest.iter().take_while(|node| node.detail.record == first.detail.record).count()
            };
            records.push(start..end);
        }
        start = end;
    }
    records
}

/// Drops what says nothing (a label beside the control that it names, an empty group), and lets a nameless
/// group take its first text as its name.
pub fn condense(nodes: Vec<Node>) -> Vec<Node> {
    let repeats = |text: &Node, other: Option<&Node>| {
        other.is_some_and(|other| {
            other.reference.is_some()
                && text.name.len().abs_diff(other.name.len()) < 8
                && fold_label(&other.name) == fold_label(&text.name)
        })
    };
    let mut kept: Vec<Node> = Vec::with_capacity(nodes.len());
    let mut nodes = nodes.into_iter().peekable();
    loop {
        let node = nodes.next();
        let depth = node.as_ref().map_or(0, |node| node.depth);
        let is_empty = |last: &mut Node| {
            let is_bare = last.detail.group && last.reference.is_none() && last.detail.states.is_empty();
            is_bare && last.depth >= depth && (last.name.is_empty() || last.role != "row")
        };
        while kept.pop_if(is_empty).is_some() {}
        let Some(node) = node else { return kept };
        if node.role == "text" && (repeats(&node, nodes.peek()) || repeats(&node, kept.last())) {
            continue;
        }
        match kept.last_mut() {
            Some(group) if node.is_text() && group.depth < depth && group.name.is_empty() && adopts_text(group) => {
                group.name = node.name;
            }
            _ => kept.push(node),
        }
    }
}

fn adopts_text(group: &Node) -> bool {
    group.detail.group && (group.role == "row" || (group.reference.is_some() && group.role != "scrollable"))
}

/// How replies and errors speak of an element: `button "Save" @e7`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Label {
    pub role: String,
    pub name: String,
    pub reference: Option<Ref>,
    /// The leading text of the row or card that holds it.
    pub near: Option<String>,
}

impl Label {
    /// The label with its row, for telling similar elements apart.
    pub fn in_context(&self) -> String {
        match &self.near {
            Some(near) => format!("{self} near {}", Quoted(&clip(near, 60))),
            None => self.to_string(),
        }
    }
}

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.role)?;
        if !self.name.is_empty() {
            write!(f, " {}", Quoted(&clip(&self.name, 80)))?;
        }
        self.reference.map_or(Ok(()), |reference| write!(f, " {reference}"))
    }
}
