//! Searching the page: its text, and its elements by selector.

use std::ops::Range;

use regex::{Regex, RegexBuilder};
use wend_browser::{ListElements, Markup, Scope};
use wend_core::page::Node;
use wend_core::text::{Quoted, clip};

use super::{PageWithRows, Pipeline};
use crate::error::{Error, Result};
use crate::files::LongText;
use crate::output::Output;

const MAX_RESULTS: usize = 1000;
const MAX_CONTEXT: usize = 2000;
const USUAL_ATTRIBUTES: &[&str] =
    &["id", "class", "name", "type", "placeholder", "href", "aria-label", "role", "title"];

/// The lines of a snapshot as one text, and where in it each begins.
struct JoinedText<'a> {
    text: String,
    nodes: Vec<(usize, &'a Node)>,
}

impl<'a> JoinedText<'a> {
    fn of(nodes: &'a [Node]) -> Self {
        let mut joined = Self { text: String::new(), nodes: Vec::with_capacity(nodes.len()) };
        for node in nodes {
            joined.nodes.push((joined.text.len(), node));
            joined.text.push_str(&node.name);
            joined.text.push(' ');
            joined.text.extend(node.detail.value.iter().flat_map(|value| [value, " "]));
        }
        joined
    }

    /// The text around a match, in quotes, with the controls in it and their refs.
    fn around(&self, hit: Range<usize>, reach: usize) -> String {
        let start = self.text[..hit.start].char_indices().rev().take(reach).last().map_or(hit.start, |(at, _)| at);
        let hit_end = self.text.floor_char_boundary(hit.end.min(hit.start + MAX_CONTEXT));
        let end = self.text[hit_end..].char_indices().nth(reach).map_or(self.text.len(), |(at, _)| hit_end + at);
        let first = self.nodes.partition_point(|(at, _)| *at <= start).saturating_sub(1);
        let shown = self.nodes[first..].iter().take_while(|(at, _)| *at < end).filter_map(|&(at, node)| {
            if node.reference.is_some() {
                return Some(node.to_string());
            }
            let text = self.text.get(at.max(start)..(at + node.name.len()).min(end))?.trim();
            (!text.is_empty()).then(|| Quoted(text).to_string())
        });
        let mark = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{}{}", mark(start > 0), shown.collect::<Vec<_>>().join(" "), mark(end < self.text.len()))
    }
}

pub fn pattern(written: &str, is_regex: bool, case_sensitive: bool) -> Result<Regex> {
    if written.trim().is_empty() {
        return Err(Error::input("search_page needs a text to look for"));
    }
    // A name has a space wherever its text may break, as in "assert_ eq".
    let literal = |c: char| match c {
        c if c.is_whitespace() => r"\s*".into(),
        c if c.is_alphanumeric() => c.to_string(),
        c => format!(" ?{} ?", regex::escape(&c.to_string())),
    };
    let source = if is_regex { written.into() } else { written.trim().chars().map(literal).collect::<String>() };
    let built = RegexBuilder::new(&source).case_insensitive(!case_sensitive).build();
    built.map_err(|error| Error::input(format!("the pattern cannot be used: {}", clip(&error.to_string(), 400))))
}

/// The heading, then the lines, then how many were left out.
fn listing(heading: String, lines: Vec<String>, total: usize) -> Output {
    let cut = (total > lines.len()).then(|| format!("(Showing {} of {total})", lines.len()));
    let content = [format!("{heading}:")].into_iter().chain(lines).chain(cut).collect::<Vec<_>>().join("\n");
    if total == 0 {
        Output::Text(heading)
    } else {
        Output::LongText(LongText { content, summary: heading, image: None })
    }
}

fn element_line(element: &Markup, with_text: bool) -> String {
    let mut line = format!("<{}>", element.tag);
    if with_text && !element.text.is_empty() {
        line += &format!(" {}", Quoted(&element.text));
    }
    let attributes: Vec<_> =
        element.attributes.iter().map(|(name, value)| format!("{name}={}", Quoted(value))).collect();
    if !attributes.is_empty() {
        line += &format!(" {{{}}}", attributes.join(", "));
    }
    element.label().reference.map_or(line.clone(), |reference| format!("{line} {reference}"))
}

impl Pipeline<'_> {
    pub(super) async fn search_page(
        &mut self,
        written: &str,
        pattern: &Regex,
        css_scope: Option<&str>,
        context_chars: Option<usize>,
        max_results: Option<usize>,
    ) -> Result<Output> {
        let page = self.page;
        let PageWithRows { snapshot, omissions } = match css_scope {
            None => self.observe_with_rows(Scope::Whole).await?,
            Some(selector) => {
                let scopes =
                    page.list_elements(ListElements { selector, attributes: &[], limit: 1, only_shown: true }).await?;
                let missing = || Error::failed(format!("nothing that is shown matches css_scope {}", Quoted(selector)));
                let scope = scopes.elements.first().ok_or_else(missing)?;
                self.observe_with_rows(Scope::Within(&scope.element)).await?
            }
        };
        let joined = JoinedText::of(&snapshot.nodes);
        let reach = context_chars.unwrap_or(150).min(MAX_CONTEXT);
        let mut hits = pattern.find_iter(&joined.text).filter(|hit| !hit.is_empty());
        let shown = hits.by_ref().take(max_results.unwrap_or(25).min(MAX_RESULTS));
        let lines: Vec<_> =
            (1..).zip(shown).map(|(at, hit)| format!("[{at}] {}", joined.around(hit.range(), reach))).collect();
        let total = lines.len() + hits.count();
        let heading = format!("Found {total} matches for {} on page", Quoted(written));
        let heading = [heading].into_iter().chain(omissions).collect::<Vec<_>>().join(". ");
        Ok(listing(heading, lines, total))
    }

    pub(super) async fn find_elements(
        &self,
        selector: &str,
        attributes: &[String],
        max_results: Option<usize>,
        include_text: bool,
    ) -> Result<Output> {
        let asked: Vec<_> = attributes.iter().map(String::as_str).collect();
        let query = ListElements {
            selector,
            attributes: if asked.is_empty() { USUAL_ATTRIBUTES } else { &asked },
            limit: max_results.unwrap_or(50).min(MAX_RESULTS),
            only_shown: false,
        };
        let found = self.page.list_elements(query).await?;
        let line = |(at, element)| format!("[{at}] {}", element_line(element, include_text));
        let heading = format!("Found {} elements matching {}", found.total, Quoted(selector));
        Ok(listing(heading, found.elements.iter().enumerate().map(line).collect(), found.total))
    }
}
