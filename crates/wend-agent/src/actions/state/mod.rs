//! A page as browser-use's state JSON, and the numbers by which actions name its elements.

mod lines;
mod numbering;
mod pagination;
mod source;
mod tree;

use std::path::PathBuf;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
pub use numbering::Numbering;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};
pub use source::StateSource;
use wend_browser::{Context, Scope, Survey};

use crate::Session;
use crate::error::Result;

/// A page at one moment. It serializes as browser-use's state JSON.
#[derive(Debug, Clone)]
pub struct PageState {
    url: String,
    /// Kept as text, which takes a tenth of the memory.
    json: Arc<str>,
    pub(crate) screenshot: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Showing,
    Matching,
}

impl Session {
    /// The page as it is now, with all its controls. Their positions there are what `index` means in later actions.
    pub async fn state(&mut self) -> Result<PageState> {
        match self.take_state(Purpose::Showing).await {
            Err(error) => Err(self.with_cause(error).await),
            state => state,
        }
    }

    /// A state to find a recorded element in. It has no tree. After the indexed elements it lists those that only a
    /// snapshot shows, since a model may have acted on one.
    pub(crate) async fn state_to_match(&mut self) -> Result<PageState> {
        self.take_state(Purpose::Matching).await
    }

    /// The whole page as the judge reads it.
    pub(crate) async fn tree_text(&mut self) -> Result<String> {
        let index = self.page().await?.index(Survey { with_tree: true, extra: &[] }).await?;
        Ok(tree::text(&tree::grow(index.tree)))
    }

    async fn take_state(&mut self, purpose: Purpose) -> Result<PageState> {
        self.answer_dialogs(super::DialogRule::Accept).await?;
        let (context, options) = (self.page().await?, self.wend.settings().agent.options(&[])?);
        self.lifecycle.note_use();
        context.linger().await;
        let attributes = &options.include_attributes;
        let survey = Survey { with_tree: purpose == Purpose::Showing, extra: attributes };
        let (mut index, tabs, measures) = tokio::try_join!(context.index(survey), context.tabs(), context.measure())?;
        if purpose == Purpose::Matching {
            let shown = Numbering::of(&context.observe(Scope::Whole).await?, false).refs;
            let indexed: std::collections::HashSet<_> = index.elements.iter().map(|element| element.node()).collect();
            let mut others = context.describe(&shown, attributes).await;
            others.retain(|element| !indexed.contains(&element.node()));
            index.elements.append(&mut others);
        }
        let numbering = Numbering::by_position(&index.elements);
        let notices = self.take_notices();
        let (events, elements) = (&notices.iter().map(|line| line.text.clone()).collect::<Vec<_>>(), &index.elements);
        let mut state =
            StateSource { tabs: &tabs, measures: &measures, elements, events, attributes }.to_json(&numbering);
        self.desk.numbering = Some(numbering);

        state["dom_state"]["page_stats"] = index.counts.into();
        if let Some(root) = tree::grow(index.tree).first() {
            state["dom_state"]["eval_root"] = json!(root);
        }
        let pending = context.pending_requests().into_iter().map(|request| {
            let (milliseconds, kind) = (request.age.as_millis() as f64, request.kind.to_lowercase());
            json!({ "url": request.url, "method": request.method, "loading_duration_ms": milliseconds, "resource_type": kind })
        });
        state["is_pdf_viewer"] = index.is_pdf.into();
        state["pending_network_requests"] = pending.collect();
        state["closed_popup_messages"] = std::mem::take(&mut self.desk.dialogs).into();
        let refused = notices.into_iter().filter(|line| line.is_refusal).map(|line| line.text);
        state["browser_errors"] = self.desk.errors.drain(..).chain(refused).collect();
        Ok(PageState::new(&self.redacted(state)))
    }
}

/// The `dom_state` of a page that no action will follow.
pub async fn dom_state(context: &Context) -> Result<Value> {
    let survey = Survey { with_tree: false, extra: &[] };
    let (index, tabs, measures) = tokio::try_join!(context.index(survey), context.tabs(), context.measure())?;
    let source =
        StateSource { tabs: &tabs, measures: &measures, elements: &index.elements, events: &[], attributes: &[] };
    Ok(source.to_json(&Numbering::by_position(&index.elements))["dom_state"].take())
}

impl PageState {
    /// The address of the current tab.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The PNG that was taken of it, in the run's folder.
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

    pub(crate) fn without_screenshot(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    pub(crate) fn new(json: &Value) -> Self {
        Self { url: json["url"].as_str().unwrap_or_default().into(), json: json.to_string().into(), screenshot: None }
    }

    /// Of a page whose elements are not known or not wanted.
    pub(crate) fn bare(url: &str) -> Self {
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
