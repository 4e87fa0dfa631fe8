//! A page in few words, for a reader who names controls by their text. It has a snapshot's content without its refs.

mod blocks;
mod surroundings;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use url::Url;

use self::blocks::{Block, Part, blocks};
use self::surroundings::{Place, Surroundings};
use crate::page::{Node, Snapshot};
use crate::render::{self, BUDGET, MAX_MATCHES};
use crate::text::{Quoted, clip, count, fold};

/// How many characters of a long text are shown on either side of a match.
const REACH: usize = 300;
/// Fewer records are shorter with their controls than with a line that names those once.
const MIN_ALIKE: usize = 3;

/// What a reader has been shown, which later summaries leave out.
#[derive(Debug, Default)]
pub struct Reader {
    url: String,
    title: String,
    surroundings: Surroundings,
}

impl Reader {
    /// The page's first line, without the site's name and origin where the last such line had them.
    pub fn header(&self, page: &Snapshot) -> String {
        let origin = Url::parse(&self.url).map(|last| last.origin().ascii_serialization());
        let path = origin.ok().and_then(|origin| page.url.strip_prefix(&origin)).filter(|path| path.starts_with('/'));
        let Some(path) = path else { return render::header(page) };
        let title = without_shared_end(&page.title, &self.title);
        render::header_of(title, &render::short_url(path), page.status)
    }

    pub fn knows_header(&self, page: &Snapshot) -> bool {
        self.url == page.url && self.title == page.title && page.status.is_none()
    }

    /// The reader has been shown the first line of `page`.
    pub fn note_header(&mut self, page: &Snapshot) {
        (self.url, self.title) = (page.url.clone(), page.title.clone());
    }

    /// The reader has been shown the summary of `page`.
    pub fn note(&mut self, page: &Snapshot) {
        self.note_header(page);
        self.surroundings.note(page);
    }

    /// The summary, in at most [`BUDGET`] bytes and its last line.
    pub fn summary(&self, page: &Snapshot) -> String {
        self.word(page, |_| true)
    }

    /// The summary without the controls that tell nothing.
    pub fn content(&self, page: &Snapshot) -> String {
        self.word(page, tells)
    }

    fn word(&self, page: &Snapshot, is_wanted: fn(&Node) -> bool) -> String {
        let places = self.surroundings.places(page);
        let has_left_out = places.contains(&Place::Seen);
        let stays =
            |(node, place): &(&Node, Place)| *place == Place::New || (*place == Place::Content && is_wanted(node));
        let mut nodes: Vec<_> = page.nodes.iter().zip(places).filter(stays).map(|(node, _)| node.clone()).collect();
        let limit = render::text_limit(&nodes, BUDGET);
        let mut is_cut = false;
        for node in nodes.iter_mut().filter(|node| node.is_text() && node.name.len() > limit) {
            (node.name, is_cut) = (clip(&node.name, limit), true);
        }
        let mut all = lines(&blocks(&nodes));
        let mut used = 0;
        let fitting = all.iter().take_while(|line| {
            used += line.len();
            used <= BUDGET
        });
        let left_out = all.split_off(fitting.count()).len();

        let mut notes: Vec<_> = has_left_out.then(|| "navigation as before".to_owned()).into_iter().collect();
        notes.extend(page.nodes.is_empty().then(|| "nothing in view".into()));
        notes.extend((left_out > 0).then(|| format!("{} left out", count(left_out, "line"))));
        notes.extend((is_cut || left_out > 0).then(|| "read has all of the text".into()));
        notes.extend(render::out_of_view(page));
        all.insert(0, self.header(page));
        all.extend((!notes.is_empty()).then(|| format!("({})", notes.join("; "))));
        all.join("\n")
    }
}

/// A command tells nothing of the page's data unless it is marked, nor does a box with no text in it. A dropdown is
/// often the label of the lines that follow it.
fn tells(node: &Node) -> bool {
    let is_marked = node.detail.states.iter().any(|state| matches!(&**state, "checked" | "pressed" | "invalid"));
    let is_control = matches!(&*node.role, "button" | "clickable" | "textbox" | "searchbox");
    !is_control || is_marked || node.detail.value.is_some()
}

/// "Orders" of "Orders | Acme", after "Home | Acme".
fn without_shared_end<'a>(title: &'a str, earlier: &str) -> &'a str {
    let mut ends = regex!(r" [-|·•—–»] ").find_iter(title).map(|separator| separator.start());
    ends.find(|&at| earlier.ends_with(&title[at..])).map_or(title, |at| &title[..at])
}

/// A line for each block. Records that have the same controls name them once.
fn lines(blocks: &[Block]) -> Vec<String> {
    let mut lines = Vec::new();
    for run in blocks.chunk_by(|one, next| one.has_controls_of(next)) {
        match run {
            [first, ..] if run.len() >= MIN_ALIKE => {
                let depth = first.depth;
                lines.push(format!("{:depth$}each with {}:", "", first.controls().join(", ")));
                lines.extend(run.iter().map(|block| format!("{:depth$} {}", "", Quoted(&block.texts().join(" | ")))));
            }
            _ => lines.extend(run.iter().map(Block::line)),
        }
    }
    lines
}

/// The lines of the summary that hold `query`. A heading comes with the line under it, and a member with its group.
pub fn matches(nodes: &[Node], query: &str) -> String {
    let squeezed = |text: &str| fold(text).replace([' ', '[', ']', '|'], "");
    let (wanted, all) = (squeezed(query), blocks(nodes));
    let hits: Vec<_> = (0..all.len()).filter(|&at| squeezed(&all[at].words).contains(&wanted)).collect();
    let with_context = |&at: &usize| {
        let group = (0..at).rfind(|&own| all[own].depth < all[at].depth).filter(|_| all[at].depth > 0);
        group.into_iter().chain(at..all.len().min(at + 1 + usize::from(all[at].is_heading)))
    };
    let shown: BTreeSet<_> = hits.iter().take(MAX_MATCHES).flat_map(with_context).collect();
    let cut = |part: &Part| match part {
        Part::Text(text) => Part::Text(render::excerpt(text, &fold(query), REACH)),
        control => control.clone(),
    };
    let excerpt =
        |at: usize| Block { depth: all[at].depth, parts: all[at].parts.iter().map(cut).collect(), ..Block::default() };
    let mut text = vec![format!("{} with {}", count(hits.len(), "line"), Quoted(&clip(query, 200)))];
    text.extend(lines(&shown.into_iter().map(excerpt).collect::<Vec<_>>()));
    text.extend((hits.len() > MAX_MATCHES).then(|| format!("(The first {MAX_MATCHES} are shown)")));
    text.join("\n")
}
