//! The snapshot as text. Whatever comes from the page stands in quotes; the rest is wend's.

use std::fmt::{self, Display, Write};

use crate::page::{Beyond, Node, Snapshot};
use crate::text::{Quoted, clip, count, fold, quoted_list};

/// The size of the default snapshot, in bytes: about 4,000 tokens.
pub const BUDGET: usize = 14_000;
/// The size of one part of a whole page, in bytes.
pub const PART: usize = 400_000;
const MAX_MATCHES: usize = 30;

impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.role == "text" {
            return Quoted(&self.name).fmt(f);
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
    header_at(page, &short_url(&page.url))
}

fn header_at(page: &Snapshot, address: &str) -> String {
    let mut header = format!("page {} {address}", Quoted(&clip(&page.title, 120)));
    if let Some(status) = page.status {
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
    let mut lines = vec![header_at(page, wording.address)];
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
    let wider = page.wider.then(|| "more to the right".to_owned());
    let rest: Vec<_> =
        [beyond(&page.above, "above"), beyond(&page.below, "below"), wider].into_iter().flatten().collect();
    if !rest.is_empty() {
        lines.push(format!("({}. {})", rest.join("; "), wording.for_more));
    } else if cut {
        lines.push(format!("({})", wording.for_the_rest));
    }
    lines.join("\n")
}

/// The length to which texts must be cut for the nodes to fit, so that long prose does not crowd out controls.
fn text_limit(nodes: &[Node], budget: usize) -> usize {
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

/// One part of the whole page, counted from 1.
pub fn whole(page: &Snapshot, part: usize) -> String {
    let mut text = header(page);
    let mut parts = 1;
    let mut size = 0;
    for line in page.nodes.iter().map(line) {
        if size > 0 && size + line.len() > PART {
            (parts, size) = (parts + 1, 0);
        }
        size += line.len() + 1;
        if parts == part {
            text.push('\n');
            text.push_str(&line);
        }
    }
    if part < parts {
        let _ = write!(text, "\n(Part {part} of {parts}. Snapshot with full and part {}, or with find)", part + 1);
    } else if part > parts {
        let _ = write!(text, "\n(The page has only {})", count(parts, "part"));
    }
    text
}

/// The lines that hold `query`, each with its heading and its row or its neighbours.
pub fn matches(page: &Snapshot, query: &str) -> String {
    let wanted = fold(query);
    let nodes = &page.nodes;
    // A name has a space wherever its text may break, as in "assert_ eq".
    let squeezed = wanted.replace(' ', "");
    let holds = |text: &String| fold(text).replace(' ', "").contains(&squeezed);
    let hits: Vec<_> =
        (0..nodes.len()).filter(|&at| holds(&nodes[at].name) || nodes[at].detail.value.iter().any(holds)).collect();
    let mut lines = vec![format!("{} with {}", count(hits.len(), "line"), Quoted(query))];
    let mut next = 0;
    for &hit in hits.iter().take(MAX_MATCHES) {
        let around = surroundings(nodes, hit);
        if around.start > next {
            lines.push("…".into());
            lines.extend(nodes[next..around.start].iter().rfind(|node| node.role == "heading").map(line));
        }
        for node in nodes.iter().take(around.end).skip(around.start.max(next)) {
            lines.push(line(&Node { name: excerpt(&node.name, &wanted), ..node.clone() }));
        }
        next = next.max(around.end);
    }
    if hits.len() > MAX_MATCHES {
        lines.push(format!("(The first {MAX_MATCHES} are shown. Find a longer text to narrow them)"));
    }
    lines.join("\n")
}

/// The row that holds a node, or else its nearest neighbours.
fn surroundings(nodes: &[Node], at: usize) -> std::ops::Range<usize> {
    const ROW: usize = 16;
    let opens_row =
        |start: &usize| nodes[*start].role == "row" && (*start == at || nodes[*start].depth < nodes[at].depth);
    match (at.saturating_sub(ROW)..=at).rev().find(opens_row) {
        Some(start) => {
            let members = nodes[start + 1..].iter().take(ROW).take_while(|node| node.depth > nodes[start].depth);
            start..(start + 1 + members.count()).max(at + 1)
        }
        None => at.saturating_sub(1)..nodes.len().min(at + 2),
    }
}

/// A long text, cut down to the part around `wanted`.
fn excerpt(text: &str, wanted: &str) -> String {
    const REACH: usize = 100;
    let folded = fold(text);
    let before = folded.find(wanted).map_or(0, |at| folded[..at].chars().count());
    let skip = before.saturating_sub(REACH);
    let rest = clip(&text.chars().skip(skip).collect::<String>(), 2 * REACH + wanted.len());
    if skip > 0 { format!("…{rest}") } else { rest }
}
