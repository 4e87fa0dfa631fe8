//! A page as browser-use's state JSON, and the numbers by which actions name its elements.

mod lines;
mod numbering;
mod pagination;
mod source;
mod tree;

use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use numbering::{Numbering, refs_of};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};
pub use source::StateSource;
use wend_browser::browser_use::{self, IndexOptions};
use wend_browser::{Page, Scope};
use wend_session::Session;
use wend_session::error::Result;

/// A page at one moment. It serializes as browser-use's state JSON.
#[derive(Debug, Clone)]
pub struct PageState {
    url: String,
    /// Kept as text, which takes a tenth of the memory.
    json: Arc<str>,
    screenshot: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Showing,
    /// A state to find a recorded element in has no tree. After the indexed elements it lists those that only a
    /// snapshot shows, since a model may have acted on one.
    Matching,
}

/// Returns the state JSON, its numbering, and the refusals since the last state.
pub(crate) async fn capture(
    session: &mut Session,
    purpose: Purpose,
    attributes: &[String],
) -> Result<(Value, Numbering, Vec<String>)> {
    let page = session.use_page().await?;
    page.wait_for_network_idle().await;
    let wanted = IndexOptions { with_tree: purpose == Purpose::Showing, extra: attributes };
    let (mut index, tabs, measures) =
        tokio::try_join!(browser_use::index(&page, wanted), page.context().tabs(), page.metrics())?;
    if purpose == Purpose::Matching {
        let shown = refs_of(&page.observe(Scope::Whole).await?);
        let indexed: std::collections::HashSet<_> = index.elements.iter().map(|element| element.node()).collect();
        let mut others = browser_use::describe(&page, &shown, attributes).await;
        others.retain(|element| !indexed.contains(&element.node()));
        index.elements.append(&mut others);
    }
    let numbering = Numbering::by_position(&index.elements);
    let notices = session.take_notices();
    let (events, elements) = (&notices.iter().map(|line| line.text.clone()).collect::<Vec<_>>(), &index.elements);
    let mut state = StateSource { tabs: &tabs, measures: &measures, elements, events, attributes }.to_json(&numbering);

    state["dom_state"]["page_stats"] = index.counts.into();
    if let Some(root) = tree::build(index.tree).first() {
        state["dom_state"]["eval_root"] = json!(root);
    }
    let pending = page.pending_requests().into_iter().map(|request| {
        json!({
            "url": request.url, "method": request.method, "loading_duration_ms": request.age.as_millis() as f64,
            "resource_type": request.kind.to_lowercase(),
        })
    });
    state["is_pdf_viewer"] = index.is_pdf.into();
    state["pending_network_requests"] = pending.collect();
    let refused = notices.into_iter().filter(|line| line.is_refusal).map(|line| line.text);
    Ok((state, numbering, refused.collect()))
}

/// The `dom_state` of a page that no action will follow.
pub(crate) async fn dom_state(page: &Page) -> Result<Value> {
    let wanted = IndexOptions { with_tree: false, extra: &[] };
    let (index, tabs, measures) =
        tokio::try_join!(browser_use::index(page, wanted), page.context().tabs(), page.metrics())?;
    let source =
        StateSource { tabs: &tabs, measures: &measures, elements: &index.elements, events: &[], attributes: &[] };
    Ok(source.to_json(&Numbering::by_position(&index.elements))["dom_state"].take())
}

impl PageState {
    /// The address of the current tab.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The page's screenshot, a PNG in the run's folder.
    pub fn screenshot(&self) -> Option<&std::path::Path> {
        self.screenshot.as_deref()
    }

    /// The state JSON, with the screenshot in base64.
    pub fn to_json(&self) -> Value {
        let mut json = self.without_screenshot();
        if let Some(png) = self.screenshot.as_ref().and_then(|path| std::fs::read(path).ok()) {
            json["screenshot"] = BASE64_STANDARD.encode(png).into();
        }
        json
    }

    /// The state JSON alone.
    pub fn without_screenshot(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    /// Sets the file of the state's screenshot.
    pub fn with_screenshot(self, screenshot: Option<PathBuf>) -> Self {
        Self { screenshot, ..self }
    }

    /// A state that serializes as `json`.
    pub fn new(json: &Value) -> Self {
        Self { url: json["url"].as_str().unwrap_or_default().into(), json: json.to_string().into(), screenshot: None }
    }

    /// The state of a page whose elements are not known or not wanted.
    pub fn bare(url: &str) -> Self {
        Self::new(&json!({ "dom_state": { "text": "", "selector_map": {} }, "url": url, "title": "" }))
    }
}

impl Serialize for PageState {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        match self.screenshot {
            Some(_) => self.to_json().serialize(serializer),
            None => serde_json::from_str::<&serde_json::value::RawValue>(&self.json)
                .map_err(serde::ser::Error::custom)?
                .serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for PageState {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        Ok(Self::new(&Map::deserialize(deserializer)?.into()))
    }
}
