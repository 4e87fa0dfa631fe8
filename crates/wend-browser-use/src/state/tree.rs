//! The judge's tree: as the nodes of `eval_root`, and as text.

use std::iter::Peekable;

use serde::ser::{Serialize, SerializeMap, Serializer};
use wend_browser::browser_use::TreeNode;

use super::lines::{folded, shortened};

/// What lies deeper becomes a sibling. Many JSON readers stop at 128 levels, and each node takes two.
const MAX_DEPTH: usize = 50;
const MAX_TEXT: usize = 80;
const MAX_CLASSES: usize = 3;
/// The most list items, or links in a row, that are shown.
const MAX_ALIKE: usize = 50;

pub struct Node {
    tree_node: TreeNode,
    children: Vec<Node>,
}

pub fn build(tree_nodes: Vec<TreeNode>) -> Vec<Node> {
    fn level(tree_nodes: &mut Peekable<impl Iterator<Item = TreeNode>>, depth: usize) -> Vec<Node> {
        let mut nodes = Vec::new();
        while let Some(tree_node) = tree_nodes.next_if(|tree_node| tree_node.depth >= depth) {
            let children = if depth < MAX_DEPTH { level(tree_nodes, tree_node.depth + 1) } else { Vec::new() };
            nodes.push(Node { tree_node, children });
        }
        nodes
    }
    level(&mut tree_nodes.into_iter().peekable(), 0)
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (tree_node, mut node) = (&self.tree_node, serializer.serialize_map(None)?);
        if !tree_node.text.is_empty() {
            node.serialize_entry("node_type", "text")?;
            node.serialize_entry("node_value", &tree_node.text)?;
            return node.end();
        }
        node.serialize_entry("node_type", if tree_node.tag.is_empty() { "document_fragment" } else { "element" })?;
        if !tree_node.tag.is_empty() {
            node.serialize_entry("tag_name", &tree_node.tag)?;
            node.serialize_entry("attributes", &tree_node.attributes.iter().cloned().collect::<serde_json::Value>())?;
            if let Some(id) = &tree_node.backend_node_id {
                node.serialize_entry("backend_node_id", id)?;
            }
            node.serialize_entry("is_visible", &tree_node.is_shown)?;
            node.serialize_entry("is_interactive", &tree_node.backend_node_id.is_some())?;
            node.serialize_entry("is_scrollable", &tree_node.scroll.is_some())?;
            if let Some(scroll) = &tree_node.scroll {
                node.serialize_entry("scroll_info", scroll)?;
            }
            node.serialize_entry("should_display", &tree_node.is_shown)?;
            node.serialize_entry("excluded_by_parent", &tree_node.is_contained)?;
        }
        node.serialize_entry("children", &self.children)?;
        node.end()
    }
}

/// One element a line, and a tab for each level.
pub fn text(roots: &[Node]) -> String {
    let mut lines = Vec::new();
    write_all(roots, 0, &mut lines);
    lines.join("\n")
}

fn write_all(nodes: &[Node], depth: usize, lines: &mut Vec<String>) {
    let elements: Vec<_> = nodes.iter().filter(|node| node.tree_node.text.is_empty()).collect();
    for alike in elements.chunk_by(|one, other| one.tree_node.tag == other.tree_node.tag) {
        let noun = match alike[0].tree_node.tag.as_str() {
            "li" => Some("items in this list"),
            "a" => Some("links"),
            _ => None,
        };
        for node in alike.iter().take(noun.map_or(usize::MAX, |_| MAX_ALIKE)) {
            node.write(depth, lines);
        }
        if let Some(noun) = noun.filter(|_| alike.len() > MAX_ALIKE) {
            lines.push(format!("{}... ({} more {noun})", "\t".repeat(depth), alike.len() - MAX_ALIKE));
        }
    }
}

impl Node {
    fn write(&self, depth: usize, lines: &mut Vec<String>) {
        let (tree_node, indent) = (&self.tree_node, "\t".repeat(depth));
        let texts: Vec<_> = self.children.iter().map(|child| child.tree_node.text.as_str()).collect();
        let own = shortened(&folded(&texts.join(" ")), MAX_TEXT);
        if tree_node.tag.is_empty() {
            lines.push(format!("{indent}#shadow {own}").trim_end().into());
        } else if (!tree_node.is_shown || tree_node.is_contained) && own.is_empty() {
            return write_all(&self.children, depth, lines);
        } else {
            let mark = tree_node.backend_node_id.map(|id| format!("[i_{id}] ")).unwrap_or_default();
            let end = match tree_node.tag.as_str() {
                "svg" => " /> <!-- SVG content collapsed -->".into(),
                _ if own.is_empty() => " />".into(),
                _ => format!(">{own}"),
            };
            lines.push(format!("{indent}{mark}<{}{}{end}", tree_node.tag, self.attributes(&own)));
        }
        let is_frame = matches!(tree_node.tag.as_str(), "iframe" | "frame") && !self.children.is_empty();
        if is_frame {
            lines.push(format!("{indent}\t#iframe-content"));
        }
        write_all(&self.children, depth + 1 + usize::from(is_frame), lines);
    }

    fn attributes(&self, own_text: &str) -> String {
        let given = self.tree_node.attributes.iter().map(|(name, value)| (name.as_str(), value));
        let given = given.filter(|(name, value)| *name != "ax_name" || *value != own_text);
        let written = |(name, value): (&str, &String)| {
            let value = folded(value);
            let words = value.split(' ').take(if name == "class" { MAX_CLASSES } else { usize::MAX });
            format!(" {name}=\"{}\"", shortened(&words.collect::<Vec<_>>().join(" "), MAX_TEXT).replace('"', "&quot;"))
        };
        given.chain(self.tree_node.scroll.iter().map(|scroll| ("scroll", scroll))).map(written).collect()
    }
}
