//! Looking at a tab: one walk in each frame, put together into one snapshot.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use tokio::time::Instant;
use wend_core::page::{Node, Snapshot, condense};

use crate::element::Element;
use crate::frame::{Frame, read_timeout};
use crate::script::call;
use crate::script::types::{Line, RawSnapshot};
use crate::tabs::Tabs;
use crate::{Error, Result, highlight, secrets, settle};

/// How often to look when the document is replaced during a look.
const MAX_LOOKS: usize = 5;

#[derive(Debug, Clone, Copy)]
pub enum Scope<'a> {
    Viewport,
    Whole,
    Within(&'a Element),
}

/// Repeats a look whose document was replaced meanwhile.
pub async fn retry_if_replaced<T, F: Future<Output = Result<T>>>(look: impl Fn() -> F) -> Result<T> {
    for _ in 1..MAX_LOOKS {
        match look().await {
            Err(Error::Replaced) => {}
            result => return result,
        }
    }
    look().await
}

pub async fn snapshot(tabs: &Tabs, scope: Scope<'_>) -> Result<Snapshot> {
    let shared = &tabs.shared;
    let mut page = retry_if_replaced(|| async move {
        let (frame, id) = match scope {
            Scope::Within(element) => (element.frame.clone(), Some(element.id)),
            _ => (tabs.main_frame().await?, None),
        };
        if let (Scope::Viewport, Some(tab)) = (scope, shared.lock().tab_mut()) {
            for document in tab.frames.values_mut().flat_map(|frame| &mut frame.document) {
                document.in_view = false;
            }
        }
        snapshot_frame(&frame, call::Snapshot { view: None, full: matches!(scope, Scope::Whole), id }, 0).await
    })
    .await?;
    page.nodes = condense(page.nodes);
    page.elsewhere = condense(page.elsewhere);
    if !matches!(scope, Scope::Within(_)) {
        page.nodes.extend(wend_core::page_tool::nodes(&shared.offered_tools()));
    }
    page.status = shared.lock().error_status();
    // The browser's error page has an address of its own.
    if page.url.starts_with("chrome-error:") {
        page.url = shared.lock().url();
    }
    secrets::redact(&shared.vault, &mut page);
    highlight::outline(shared, &page);
    Ok(page)
}

/// A snapshot of the viewport after an action. An app that the action has loaded, and that draws itself only once its
/// socket has answered, gets a short time to do so.
pub async fn snapshot_when_drawn(tabs: &Tabs) -> Result<Snapshot> {
    let due = {
        let state = tabs.shared.lock();
        state.writes.content_due(state.activity.began.0).filter(|_| state.activity.arrived)
    };
    loop {
        let page = snapshot(tabs, Scope::Viewport).await?;
        if due.is_none_or(|due| due <= Instant::now()) || !page.is_placeholder() {
            return Ok(page);
        }
        settle::wait_for_change(tabs).await;
        settle::wait_for_quiet(&tabs.shared, Duration::ZERO).await?;
    }
}

fn snapshot_frame(frame: &Frame, request: call::Snapshot, depth: usize) -> BoxFuture<'_, Result<Snapshot>> {
    async move {
        let (options, is_on_screen) = (&frame.shared().options, request.view.is_some());
        let RawSnapshot { lines, url, title, scroll, elsewhere, above, below, wider } =
            frame.walk(read_timeout(depth == 0), request).await?;
        frame.with_document(|document| document.in_view |= is_on_screen);

        let owners = lines.iter().filter(|line| line.1 == "frame" && depth < options.max_iframe_depth);
        let contents = join_all(owners.take(options.max_iframes).map(|&Line(.., owner, _, ref view)| {
            let request = call::Snapshot { view: view.clone(), full: view.is_none(), id: None };
            async move { snapshot_frame(&frame.readable_child(owner).await?, request, depth + 1).await }
        }));
        let mut contents = contents.await.into_iter();

        let mut elsewhere = to_nodes(frame, elsewhere);
        let mut nodes = Vec::with_capacity(lines.len());
        for mut node in to_nodes(frame, lines) {
            let content = if node.role == "frame" { contents.next() } else { None };
            let inside = node.depth + 1;
            match &content {
                Some(Err(Error::Unresponsive | Error::Crashed)) => node.detail.states.push("(not responding)".into()),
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
        let document = frame.world().document;
        Ok(Snapshot { document, url, title, status: None, scroll, nodes, elsewhere, above, below, wider })
    }
    .boxed()
}

fn to_nodes(frame: &Frame, lines: Vec<Line>) -> Vec<Node> {
    let references = frame.references(lines.iter().map(|line| if line.1 == "frame" { 0 } else { line.3 }));
    let node = |(Line(depth, role, name, _, detail, _), reference)| Node { depth, role, name, reference, detail };
    lines.into_iter().zip(references).map(node).collect()
}
