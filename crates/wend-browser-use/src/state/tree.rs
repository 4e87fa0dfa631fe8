//! The nodes of `eval_root`.

use std::iter::Peekable;

use serde::ser::{Serialize, SerializeMap, Serializer};
use wend_browser::browser_use::TreeNode;

/// What lies deeper becomes a sibling. Many JSON readers stop at 128 levels, and each node takes two.
const MAX_DEPTH: usize = 50;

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
