//! Joins the lines of a snapshot: a record, a run of prose and a run of like controls each become one.

use std::collections::HashMap;

use crate::page::{Detail, Node, records};
use crate::text::{Quoted, count, has_words};

/// Prose goes on in a new line after this many bytes.
const MAX_PROSE: usize = 200;
const MAX_OPTIONS: usize = 15;
/// This many buttons just before a text box are its toolbar.
const MIN_TOOLBAR: usize = 8;
/// How far before a control the texts that make up its name may stand.
const LABEL_REACH: usize = 4;

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    /// Text of the page, with each link's name in brackets.
    Text(String),
    /// A control, or several alike, as printed.
    Control(String),
}

/// One line of a summary.
#[derive(Debug, Clone, Default)]
pub struct Block {
    pub depth: usize,
    pub parts: Vec<Part>,
    /// All that the page says here, for searches.
    pub words: String,
    pub is_heading: bool,
}

impl Block {
    fn new(nodes: &[Node], parts: Vec<Part>) -> Self {
        let words: Vec<_> =
            nodes.iter().flat_map(|node| [&node.name].into_iter().chain(&node.detail.value)).cloned().collect();
        let is_heading = matches!(nodes, [only] if only.role == "heading");
        Self { depth: nodes[0].depth.into(), parts, words: words.join(" "), is_heading }
    }

    pub fn texts(&self) -> Vec<&str> {
        self.parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(&**text) } else { None }).collect()
    }

    pub fn controls(&self) -> Vec<&str> {
        self.parts.iter().filter_map(|part| if let Part::Control(text) = part { Some(&**text) } else { None }).collect()
    }

    pub fn has_controls_of(&self, other: &Self) -> bool {
        let is_record = |block: &Self| !block.texts().is_empty() && !block.controls().is_empty();
        is_record(self) && is_record(other) && self.depth == other.depth && self.controls() == other.controls()
    }

    pub fn line(&self) -> String {
        let printed = self.parts.iter().map(|part| match part {
            Part::Text(text) => Quoted(text).to_string(),
            Part::Control(control) => control.clone(),
        });
        format!("{:depth$}{}", "", printed.collect::<Vec<_>>().join(", "), depth = self.depth)
    }
}

/// The node has a name, and no value, state or choices.
fn is_plain(node: &Node) -> bool {
    let Detail { value, states, options, .. } = &node.detail;
    !node.name.is_empty() && value.is_none() && states.is_empty() && options.is_empty()
}

fn is_prose(node: &Node) -> bool {
    is_plain(node) && matches!(&*node.role, "text" | "link")
}

/// Two texts are kept apart by a bar, as the cells of a row are.
fn prose(nodes: &[Node]) -> String {
    let mut text = String::new();
    let mut last: Option<&Node> = None;
    for node in nodes {
        let is_link = node.role == "link";
        match last {
            Some(last) if is_link && last.role == "link" && last.name == node.name => continue,
            Some(last) => text += if is_link || last.role == "link" { " " } else { " | " },
            None => {}
        }
        text += &if is_link { format!("[{}]", node.name) } else { node.name.clone() };
        last = Some(node);
    }
    text
}

/// Takes the ref from each control that its role and name tell from the rest of `nodes`.
fn drop_needless_refs(nodes: &mut [&mut Node], needs_name: bool) {
    let mut counts = HashMap::new();
    for node in nodes.iter() {
        *counts.entry((node.role.clone(), node.name.clone())).or_insert(0) += 1;
    }
    for node in nodes.iter_mut().filter(|node| !(needs_name && node.name.is_empty())) {
        if counts[&(node.role.clone(), node.name.clone())] == 1 {
            node.reference = None;
        }
    }
}

/// "Approve" of "Approve A-1". The box that selects a record is often named after it.
fn words_before<'a>(name: &'a str, record: &str) -> Option<&'a str> {
    let (before, after) = name.split_once(record).filter(|_| has_words(name, record))?;
    let is_filler = |c: char| !c.is_alphanumeric();
    after.chars().all(is_filler).then(|| before.trim_end_matches(is_filler))
}

fn record(all: &[Node]) -> Block {
    let is_text = |node: &Node| is_prose(node) || node.role == "heading" || (node.role == "row" && is_plain(node));
    let says_nothing = |node: &&Node| node.role == "row" && node.name.is_empty() && node.detail.states.is_empty();
    let mut nodes: Vec<_> = all.iter().filter(|node| !says_nothing(node)).cloned().collect();
    for node in nodes.iter_mut().filter(|node| node.role == "checkbox") {
        let texts = all.iter().filter(|text| is_text(text) && text.name.len() > 2);
        if let Some(action) = texts.filter_map(|text| words_before(&node.name, &text.name)).min_by_key(|own| own.len())
        {
            node.name = action.into();
        }
    }
    drop_needless_refs(&mut nodes.iter_mut().collect::<Vec<_>>(), false);
    let part = |run: &[Node]| if is_text(&run[0]) { Part::Text(prose(run)) } else { Part::Control(run[0].to_string()) };
    Block::new(all, nodes.chunk_by(|one, next| is_text(one) && is_text(next)).map(part).collect())
}

/// The block that `nodes` begin with, none of which is in a record, and how many of them it takes.
fn first_block(nodes: &[Node]) -> (Block, usize) {
    let first = &nodes[0];
    let run = |is_like: &mut dyn FnMut(&Node) -> bool| {
        &nodes[..nodes.iter().take_while(|node| node.depth == first.depth && is_like(node)).count()]
    };
    let mut length = 0;
    let texts = run(&mut |node| {
        let has_room = length < MAX_PROSE;
        length += node.name.len();
        has_room && is_prose(node)
    });
    if !texts.is_empty() {
        return (Block::new(texts, vec![Part::Text(prose(texts))]), texts.len());
    }
    let buttons = run(&mut |node| node.role == "button");
    if buttons.len() >= MIN_TOOLBAR && nodes.get(buttons.len()).is_some_and(|next| next.role == "textbox") {
        let toolbar = Part::Control(format!("({} of an editor)", count(buttons.len(), "button")));
        return (Block::new(buttons, vec![toolbar]), buttons.len());
    }
    let is_like = |node: &Node| node.role == first.role && is_plain(node) && node.reference.is_none();
    let like = run(&mut |node| is_like(node) && !node.detail.group && !node.is_text());
    let own = &nodes[..like.len().max(1)];
    let shown = if first.role == "option" { own.len().min(MAX_OPTIONS) } else { own.len() };
    let names = own[1..shown].iter().map(|node| Quoted(&node.name).to_string());
    let rest = (shown < own.len()).then(|| format!("and {} more", own.len() - shown));
    let parts = [first.to_string()].into_iter().chain(names).chain(rest).map(Part::Control).collect();
    (Block::new(own, parts), own.len())
}

/// Whether the text at `at` is part of the name of a field that follows it.
fn is_label(nodes: &[Node], at: usize) -> bool {
    let text = &nodes[at];
    let mut fields = nodes[at + 1..].iter().take(LABEL_REACH).filter(|node| node.role.ends_with("box"));
    let is_long = text.name.contains(' ');
    text.role == "text" && is_plain(text) && is_long && fields.any(|field| has_words(&field.name, &text.name))
}

pub fn blocks(nodes: &[Node]) -> Vec<Block> {
    let mut nodes: Vec<_> = (0..nodes.len()).filter(|&at| !is_label(nodes, at)).map(|at| nodes[at].clone()).collect();
    // A form's rows are alike too, but each of its fields is found by its own name.
    let is_field = |node: &Node| matches!(&*node.role, "textbox" | "combobox" | "listbox" | "spinbutton");
    let mut spans = records(&nodes);
    spans.retain(|span| nodes[span.start].role == "row" || !nodes[span.clone()].iter().any(is_field));
    let is_free =
        |at: usize| spans.get(spans.partition_point(|span| span.end <= at)).is_none_or(|span| at < span.start);
    let free = nodes.iter_mut().enumerate().filter(|(at, _)| is_free(*at));
    drop_needless_refs(&mut free.map(|(_, node)| node).collect::<Vec<_>>(), true);

    let (mut blocks, mut at) = (Vec::new(), 0);
    for span in spans.iter().cloned().chain(std::iter::once(nodes.len()..nodes.len())) {
        while at < span.start {
            let (block, taken) = first_block(&nodes[at..span.start]);
            blocks.push(block);
            at += taken;
        }
        at = span.end;
        blocks.extend((!span.is_empty()).then(|| record(&nodes[span])));
    }
    blocks.retain(|block| !block.parts.is_empty());
    blocks
}
