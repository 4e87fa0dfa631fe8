//! The snapshot as text. Whatever comes from the page stands in quotes; the rest is wend's.

use std::fmt::{self, Display, Write};
use std::ops::Range;

use crate::page::{Beyond, Node, Snapshot, records};
use crate::parts::{PART, split};
use crate::text::{Quoted, clip, count, fold, quoted_list};

/// The size of the default snapshot, in bytes: about 4,000 tokens.
pub const BUDGET: usize = 14_000;
/// A longer text takes several lines of the whole page, so that no part of that ends inside quotes.
const MAX_TEXT: usize = 8_000;
/// A match is shown with at most this many lines of its record on either side.
const MAX_CONTEXT: usize = 16;
pub(crate) const MAX_MATCHES: usize = 30;

impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.role == "text" {
            Quoted(&self.name).fmt(f)?;
            return self.detail.states.iter().try_for_each(|state| write!(f, " {state}"));
        }
        f.write_str(&self.role)?;
        if !self.name.is_empty() {
            write!(f, " {}", Quoted(&self.name))?;
        }
        if let Some(reference) = self.reference {
            write!(f, " {reference}")?;
        }
        let detail = &self.detail;
        if let Some(value) = &detail.value {
            write!(f, " ={}", Quoted(value))?;
        }
        detail.states.iter().try_for_each(|state| write!(f, " {state}"))?;
        if let Some(note) = &detail.note {
            write!(f, " {}", Quoted(note))?;
        }
        if !detail.options.is_empty() {
            write!(f, " of {}", Quoted(&detail.options.join("|")))?;
        }
        match detail.total.saturating_sub(detail.options.len()) {
            0 => Ok(()),
            more => write!(f, " +{more}"),
        }
    }
}

fn line(node: &Node) -> String {
    format!("{:depth$}{node}", "", depth = usize::from(node.depth))
}

/// A URL without the bulk of a long query, which is rarely worth its tokens.
pub fn short_url(url: &str) -> String {
    let short = match url.find(['?', '#', ',']) {
        Some(at) if url.len() - at > 60 => format!("{}{}", &url[..at], clip(&url[at..], 20)),
        _ => clip(url, 200),
    };
    // Addresses with no host may hold spaces, quotes and angle brackets as they are.
    if short.contains([' ', '"', '<']) { Quoted(&short).to_string() } else { short }
}

/// The first line of a snapshot.
pub fn header(page: &Snapshot) -> String {
    header_of(&page.title, &short_url(&page.url), page.status)
}

pub(crate) fn header_of(title: &str, address: &str, status: Option<u16>) -> String {
    let mut header = format!("page {} {address}", Quoted(&clip(title, 120)));
    if let Some(status) = status {
        let _ = write!(header, " HTTP {status}");
    }
    header
}

/// The start of the viewport without refs, for a person to read in an error.
pub fn brief(page: &Snapshot, lines: usize) -> String {
    let plain = |node: &Node| line(&Node { name: clip(&node.name, 160), reference: None, ..node.clone() });
    let more = (page.nodes.len() > lines).then(|| "…".to_owned());
    [header(page)]
        .into_iter()
        .chain(page.nodes.iter().take(lines).map(plain))
        .chain(more)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The parts of a snapshot that depend on who reads it.
pub struct Wording<'a> {
    pub address: &'a str,
    /// How to see what is out of view, and what was cut from the view.
    pub for_more: &'a str,
    pub for_the_rest: &'a str,
}

/// The default snapshot: the viewport within `budget` bytes, then what was left out.
pub fn viewport(page: &Snapshot, budget: usize) -> String {
    let for_more = "Scroll, or snapshot with find or full";
    let for_the_rest = "Snapshot with find or full for the rest";
    viewport_worded(page, budget, &Wording { address: &short_url(&page.url), for_more, for_the_rest })
}

pub fn viewport_worded(page: &Snapshot, budget: usize, wording: &Wording<'_>) -> String {
    let mut lines = vec![header_of(&page.title, wording.address, page.status)];
    let limit = text_limit(&page.nodes, budget);
    let mut left = budget;
    let mut cut = false;
    for (shown, node) in page.nodes.iter().enumerate() {
        let shorten = node.is_text() && node.name.len() > limit;
        let text = if shorten { line(&Node { name: clip(&node.name, limit), ..node.clone() }) } else { line(node) };
        cut |= shorten;
        let Some(rest) = left.checked_sub(text.len()) else {
            lines.push(format!("({} in view left out)", count(page.nodes.len() - shown, "more line")));
            cut = true;
            break;
        };
        left = rest;
        lines.push(text);
    }
    if page.nodes.is_empty() {
        lines.push("(nothing in view)".into());
    }
    let rest = out_of_view(page);
    if !rest.is_empty() {
        lines.push(format!("({}. {})", rest.join("; "), wording.for_more));
    } else if cut {
        lines.push(format!("({})", wording.for_the_rest));
    }
    lines.join("\n")
}

pub(crate) fn out_of_view(page: &Snapshot) -> Vec<String> {
    let wider = page.wider.then(|| "more to the right".to_owned());
    let sides = [beyond(&page.above, "above"), beyond(&page.below, "below"), rest_of_form(&page.below), wider];
    sides.into_iter().flatten().collect()
}

/// The length to which texts must be cut for the nodes to fit, so that long prose does not crowd out controls.
pub(crate) fn text_limit(nodes: &[Node], budget: usize) -> usize {
    let size = |limit: usize| -> usize {
        nodes
            .iter()
            .map(|node| if node.is_text() { node.name.len().min(limit) + 16 } else { node.name.len() + 24 })
            .sum()
    };
    [usize::MAX, 8000, 4000, 2000, 1000, 500, 250].into_iter().find(|&limit| size(limit) <= budget).unwrap_or(120)
}

fn beyond(beyond: &Beyond, side: &str) -> Option<String> {
    (beyond.screens >= 0.05).then(|| {
        let screens =
            if beyond.screens < 10.0 { (beyond.screens * 10.0).round() / 10.0 } else { beyond.screens.round() };
        match beyond.headings.as_slice() {
            [] => format!("{screens} screens {side}"),
            headings => format!("{screens} screens {side}: {}", quoted_list(headings, headings.len())),
        }
    })
}

fn rest_of_form(Beyond { form, more_fields, .. }: &Beyond) -> Option<String> {
    let named = form.iter().map(|(role, name)| format!("{role} {}", Quoted(&clip(name, 40))));
    let all: Vec<_> = named.chain((*more_fields > 0).then(|| count(*more_fields, "more field"))).collect();
    (!all.is_empty()).then(|| format!("the form goes on with {}", all.join(", ")))
}

/// The whole page, without its header.
pub fn whole(page: &Snapshot) -> String {
    let mut lines = Vec::with_capacity(page.nodes.len());
    for node in &page.nodes {
        if node.name.len() <= MAX_TEXT {
            lines.push(line(node));
            continue;
        }
        let mut start = Node { name: String::new(), ..node.clone() };
        for piece in split(&node.name, MAX_TEXT) {
            lines.push(line(&Node { name: piece.into(), ..start }));
            start = Node { depth: node.depth + u8::from(node.detail.group), role: "text".into(), ..Node::default() };
        }
    }
    lines.join("\n")
}

/// The lines that hold `query`, each with its heading and its record or its neighbours.
pub fn matches(page: &Snapshot, query: &str) -> String {
    let wanted = fold(query);
    let nodes = &page.nodes;
    // A name has a space wherever its text may break, as in "assert_ eq".
    let squeezed = wanted.replace(' ', "");
    let holds = |text: &String| fold(text).replace(' ', "").contains(&squeezed);
    let hits: Vec<_> =
        (0..nodes.len()).filter(|&at| holds(&nodes[at].name) || nodes[at].detail.value.iter().any(holds)).collect();
    let records = records(nodes);
    let mut text = format!("{} with {}", count(hits.len(), "line"), Quoted(&clip(query, 200)));
    let mut next = 0;
    let mut shown = 0;
    for &hit in hits.iter().take(MAX_MATCHES) {
        let around = surroundings(nodes, &records, hit);
        let mut lines = Vec::new();
        if around.start > next {
            lines.push("…".into());
            // The heading of another card is not this one's.
            let heading =
                nodes[next..around.start].iter().rfind(|node| node.role == "heading" && node.detail.record == 0);
            lines.extend(heading.map(|node| line(&Node { name: clip(&node.name, 200), ..node.clone() })));
        }
        for node in nodes.iter().take(around.end).skip(around.start.max(next)) {
            // A row keeps more, since its first cells say which record it is.
            let reach = if node.role == "row" { 500 } else { 100 };
            lines.push(line(&Node { name: excerpt(&node.name, &wanted, reach), ..node.clone() }));
        }
        if text.len() + lines.iter().map(|line| line.len() + 1).sum::<usize>() > PART {
            break;
        }
        text.extend(lines.iter().flat_map(|line| ["\n", line]));
        next = next.max(around.end);
        shown += 1;
    }
    if hits.len() > shown {
        let _ = write!(text, "\n(The first {shown} are shown. Find a longer text to narrow them)");
    }
    text
}

/// The record that holds a node, or else those of its nearest neighbours that are in none.
fn surroundings(nodes: &[Node], records: &[Range<usize>], at: usize) -> Range<usize> {
    let record_of = |at: usize| records.get(records.partition_point(|own| own.end <= at)).filter(|own| own.start <= at);
    if let Some(record) = record_of(at) {
        return record.start.max(at.saturating_sub(MAX_CONTEXT))..record.end.min(at + 1 + MAX_CONTEXT);
    }
    let is_free = |other: usize| other < nodes.len() && record_of(other).is_none();
    at - usize::from(at > 0 && is_free(at - 1))..at + 1 + usize::from(is_free(at + 1))
}

/// A long text, cut down to `reach` characters on either side of `wanted`.
pub(crate) fn excerpt(text: &str, wanted: &str, reach: usize) -> String {
    let folded = fold(text);
    let before = folded.find(wanted).map_or(0, |at| folded[..at].chars().count());
    let skip = before.saturating_sub(reach);
    let rest = clip(&text.chars().skip(skip).collect::<String>(), 2 * reach + wanted.len());
    if skip > 0 { format!("…{rest}") } else { rest }
}
