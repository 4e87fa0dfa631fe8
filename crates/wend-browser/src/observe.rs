//! Looking at a tab: one walk in each frame, put together into one page.

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::{Value, json};
use wend_core::page::{Beyond, Detail, Node, Page, condense};

use crate::script::{Call, FRAME_TIMEOUT, PAGE_TIMEOUT};
use crate::state::World;
use crate::{Context, Element, Error, Result};

/// How often to look again when the document is replaced during a look.
pub const MAX_LOOKS: usize = 5;

#[derive(Debug, Clone, Copy)]
pub enum Scope<'a> {
    Viewport,
    Whole,
    Within(&'a Element),
}

/// What `snapshot.js` returns.
#[derive(Deserialize)]
struct Snapshot {
    lines: Vec<Line>,
    url: String,
    title: String,
    scroll: (i64, i64),
    #[serde(default)]
    elsewhere: Vec<Line>,
    #[serde(default)]
    above: Beyond,
    #[serde(default)]
    below: Beyond,
    #[serde(default)]
    wider: bool,
}

/// Depth, role, name, id, detail, and for a frame the part of it that is on screen.
#[derive(Deserialize)]
struct Line(u8, String, String, #[serde(default)] u32, #[serde(default)] Detail, #[serde(default)] Value);

impl Context {
    pub async fn observe(&self, scope: Scope<'_>) -> Result<Page> {
        for _ in 1..MAX_LOOKS {
            match self.observe_once(scope).await {
                Err(Error::Replaced) => {}
                page => return page,
            }
        }
        self.observe_once(scope).await
    }

    async fn observe_once(&self, scope: Scope<'_>) -> Result<Page> {
        let (world, request) = match scope {
            Scope::Viewport => (self.main_world().await?, json!({})),
            Scope::Whole => (self.main_world().await?, json!({ "full": true })),
            Scope::Within(element) => (element.world.clone(), json!({ "id": element.id })),
        };
        if let (Scope::Viewport, Some(tab)) = (scope, self.shared.lock().tab_mut()) {
            tab.frames.values_mut().flat_map(|frame| &mut frame.document).for_each(|document| document.in_view = false);
        }
        let mut page = self.look(world, request, 0).await?;
        page.nodes = condense(page.nodes);
        page.elsewhere = condense(page.elsewhere);
        page.status = self.error_status();
        // The browser's error page has an address of its own.
        if page.url.starts_with("chrome-error:") {
            page.url = self.url();
        }
        self.redact_page(&mut page);
        self.outline(&page);
        Ok(page)
    }

    fn look(&self, world: World, request: Value, depth: usize) -> BoxFuture<'_, Result<Page>> {
        async move {
            let is_on_screen = request["view"].is_object();
            let timeout = if depth == 0 { PAGE_TIMEOUT } else { FRAME_TIMEOUT };
            let snapshot: Snapshot = self.walk(Call { timeout, ..Call::new(&world, "snapshot", request) }).await?;
            self.shared.lock().document(&world).into_iter().for_each(|document| document.in_view |= is_on_screen);

            let (is_shallow, most) = (depth < self.options().max_iframe_depth, self.options().max_iframes);
            let frames = snapshot.lines.iter().filter(|line| line.1 == "frame" && is_shallow).take(most);
            let contents = join_all(frames.map(|Line(.., owner, _, view)| {
                let request = if view.is_null() { json!({ "full": true }) } else { json!({ "view": view }) };
                let (world, owner) = (&world, *owner);
                async move { self.look(self.readable_child(world, owner).await?, request, depth + 1).await }
            }));
            let mut contents = contents.await.into_iter();

            let mut elsewhere = self.nodes(&world, snapshot.elsewhere);
            let mut nodes = Vec::with_capacity(snapshot.lines.len());
            for mut node in self.nodes(&world, snapshot.lines) {
                let content = if node.role == "frame" { contents.next() } else { None };
                let inside = node.depth + 1;
                match &content {
                    Some(Err(Error::Unresponsive | Error::Crashed)) => {
                        node.detail.states.push("(not responding)".into())
                    }
                    None | Some(Err(_)) if node.role == "frame" => node.detail.states.push("(not read)".into()),
                    Some(Ok(page)) if page.below.screens >= 0.1 => node.detail.states.push("(more below)".into()),
                    _ => {}
                }
                nodes.push(node);
                if let Some(Ok(page)) = content {
                    nodes.extend(page.nodes.into_iter().map(|node| Node { depth: node.depth + inside, ..node }));
                    elsewhere.extend(page.elsewhere);
                }
            }
            let Snapshot { url, title, scroll, above, below, wider, .. } = snapshot;
            Ok(Page {
                document: world.document,
                url,
                title,
                status: None,
                scroll,
                nodes,
                elsewhere,
                above,
                below,
                wider,
            })
        }
        .boxed()
    }

    fn nodes(&self, world: &World, lines: Vec<Line>) -> Vec<Node> {
        let references = self.references(world, lines.iter().map(|line| if line.1 == "frame" { 0 } else { line.3 }));
        let node = |(Line(depth, role, name, _, detail, _), reference)| Node { depth, role, name, reference, detail };
        lines.into_iter().zip(references).map(node).collect()
    }
}
