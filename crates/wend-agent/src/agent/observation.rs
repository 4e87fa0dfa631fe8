//! What the model sees of the browser at the start of a turn.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;

use wend_browser::{Markup, PageMetrics, Scope, TabInfo, browser_use};
use wend_browser_use::actions::{ActionRunner, DialogRule};
use wend_browser_use::options::Options;
use wend_browser_use::state::{Numbering, StateSource, refs_of};
use wend_browser_use::{Action, PageState};
use wend_core::page::Snapshot;
use wend_core::render;
use wend_core::target::Ref;
use wend_core::text::{Quoted, clip, count};
use wend_session::Session;
use wend_session::error::Result;
use wend_session::folder::write_atomically;

use super::record::Seen;

const MAX_EVENTS: usize = 10;
const MAX_URL: usize = 2000;

pub struct Observation {
    /// The page, or why it could not be seen.
    page: std::result::Result<Arc<Snapshot>, String>,
    url: String,
    tabs: Vec<TabInfo>,
    measures: PageMetrics,
    elements: Vec<Markup>,
    /// What has happened since the last action's result.
    notices: Vec<String>,
    events: Vec<String>,
    pub numbering: Numbering,
    pub screenshot: Option<(PathBuf, Vec<u8>)>,
    /// The regions that the model asked to see enlarged, or why one cannot be shown.
    pub close_ups: Vec<std::result::Result<Vec<u8>, String>>,
}

/// Saves a screenshot in the run's folder, with the refs of `marks` drawn. Returns `None` for a page that cannot be drawn.
pub(super) async fn save_screenshot(
    session: &mut Session,
    turn: usize,
    marks: &[Ref],
) -> Result<Option<(PathBuf, Vec<u8>)>> {
    let Ok(png) = session.page().await?.screenshot(Scope::Viewport, marks).await else { return Ok(None) };
    let path = session.folder().join(format!("turn-{turn}-{:06x}.png", fastrand::u32(..1 << 24)));
    write_atomically(&path, &png).map(|()| Some((path, png)))
}

impl Observation {
    /// `with_markup` is for a history that someone will read.
    pub async fn take(
        actions: &mut ActionRunner<'_, '_>,
        options: &Options,
        with_markup: bool,
        dialogs: DialogRule,
    ) -> Result<Self> {
        let mut notices = actions.answer_dialogs(dialogs).await?.lines;
        let session = &mut *actions.runner.session;
        let tab = session.page().await?;
        let (page, tabs, measures) = tokio::join!(session.look(), tab.context().tabs(), tab.metrics());
        let page = match page {
            Err(error) => Err(session.explain(error).await),
            page => page,
        };
        notices.extend(session.take_notice_texts());
        let numbering = Numbering { refs: page.as_deref().map(refs_of).unwrap_or_default(), index_is_ref: true };
        let mut elements = Vec::new();
        if with_markup || !options.include_attributes.is_empty() {
            elements = browser_use::describe(&tab, &numbering.refs, &options.include_attributes).await;
        }
        let mut events = if options.include_recent_events { tab.context().logs().take_news() } else { Vec::new() };
        events.drain(..events.len().saturating_sub(MAX_EVENTS));
        let (page, measures) = (page.map_err(|error| error.to_string()), measures.unwrap_or_default());
        Ok(Self {
            page,
            url: tab.url(),
            tabs: tabs?,
            measures,
            elements,
            notices,
            events,
            numbering,
            screenshot: None,
            close_ups: Vec::new(),
        })
    }

    pub fn is_visible(&self) -> bool {
        self.page.is_ok()
    }

    pub fn has_other_tabs(&self) -> bool {
        self.tabs.len() > 1
    }

    pub fn has_page_tools(&self) -> bool {
        self.page.iter().flat_map(|page| &page.nodes).any(|node| node.role == "page-tool")
    }

    /// The viewport's size in CSS pixels.
    pub fn viewport(&self) -> (f64, f64) {
        (self.measures.viewport.0 as f64, self.measures.viewport.1 as f64)
    }

    /// A hash that is equal for two observations of an unchanged page.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.url, self.page.as_ref().ok().map(|page| (page.scroll, &page.nodes))).hash(&mut hasher);
        // What is drawn on a canvas is in no snapshot.
        self.screenshot.as_ref().map(|(_, png)| png).hash(&mut hasher);
        hasher.finish()
    }

    /// The body of `<browser_state>`, with a snapshot of at most `budget` characters.
    pub fn text(&self, options: &Options, budget: usize) -> String {
        let mut lines = self.notices.clone();
        lines.extend(self.tabs.iter().filter(|_| self.has_other_tabs()).map(ToString::to_string));
        match &self.page {
            Ok(page) => lines.push(self.snapshot(page, options, budget)),
            Err(why) => lines.push(format!("The page at {} cannot be seen: {why}", render::short_url(&self.url))),
        }
        if !self.events.is_empty() {
            lines.push(format!("Recent events:\n{}", self.events.join("\n")));
        }
        lines.join("\n")
    }

    fn snapshot(&self, page: &Snapshot, options: &Options, budget: usize) -> String {
        let mut page = std::borrow::Cow::Borrowed(page);
        if !options.include_attributes.is_empty() {
            for node in page.to_mut().nodes.iter_mut().filter(|node| node.reference.is_some()) {
                let element = self.elements.iter().find(|element| element.label().reference == node.reference);
                let shown = options
                    .include_attributes
                    .iter()
                    .filter_map(|name| Some(format!("{name}={}", Quoted(&clip(element?.attribute(name)?, MAX_URL)))));
                node.detail.states.splice(..0, shown);
            }
        }
        // The model may need the address itself, and a stand-in for a long one can be put back.
        let is_whole = page.url.starts_with("http") && page.url.len() <= MAX_URL;
        let wording = render::Wording {
            address: &if is_whole { page.url.clone() } else { render::short_url(&page.url) },
            for_more: if options.flash_mode {
                "Use scroll, search_page or extract"
            } else {
                "Use snapshot, read or scroll"
            },
            for_the_rest: if options.flash_mode {
                "Use search_page or extract for the rest"
            } else {
                "Use snapshot for the rest"
            },
        };
        render::viewport_worded(&page, budget, &wording)
    }

    /// The body of `<page_stats>`.
    pub fn stats(&self) -> String {
        let Ok(page) = &self.page else { return String::new() };
        let PageMetrics { elements, text_chars, .. } = self.measures;
        // A page that shows something to act on is neither empty nor loading, however small or bare.
        let hint = match text_chars {
            _ if !self.numbering.refs.is_empty() => "",
            _ if elements < 10 && page.nodes.is_empty() => ". The page is empty",
            Some(chars) if elements > 20 && chars < 5 * elements => ". The page may be still loading",
            _ => "",
        };
        format!("{} in view{hint}", count(self.numbering.refs.len(), "control"))
    }

    /// Numbers the elements out of view that `actions` name, so that the record has them too.
    pub async fn include(&mut self, session: &mut Session, actions: &[Action]) -> Result<()> {
        let named = self.numbering.missing(actions);
        let elements = browser_use::describe(&*session.page().await?, &named, &[]).await;
        self.numbering.refs.extend(elements.iter().filter_map(|element| element.label().reference));
        self.elements.extend(elements);
        Ok(())
    }

    /// The facts for the record. `with_page` is for a history that someone will read.
    pub fn seen(&self, session: &Session, options: &Options, with_page: bool) -> Seen {
        let (Self { tabs, measures, elements, events, .. }, attributes) = (self, &options.include_attributes);
        let source = StateSource { tabs, measures, elements, events, attributes };
        let page = || PageState::new(&session.redact_json(source.to_json(&self.numbering)));
        Seen {
            url: session.redact(&self.url),
            screenshot: self.screenshot.as_ref().map(|(path, _)| path.clone()),
            page: (with_page && self.is_visible()).then(page),
        }
    }
}
