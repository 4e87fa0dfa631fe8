//! Screenshots and PDFs of the current tab.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::timeout;
use wend_core::target::Ref;

use crate::frame::{FRAME_TIMEOUT, PAGE_TIMEOUT};
use crate::observe::Scope;
use crate::print::{PdfOptions, print};
use crate::script::call;
use crate::script::types::{PdfBytes, Point};
use crate::tabs::Tabs;
use crate::{Error, Result, highlight, secrets};

/// A taller page is cut off here, in pixels. Models scale an image down, and could read nothing in a taller one.
const MAX_HEIGHT: f64 = 16_000.0;

pub async fn screenshot(tabs: &Tabs, scope: Scope<'_>, marks: &[Ref], format: &str) -> Result<Vec<u8>> {
    tabs.main_frame().await?;
    let session = tabs.session().await?;
    let mut params = json!({ "format": format, "optimizeForSpeed": true });
    if let Some(clip) = clip(tabs, &session, scope).await? {
        params["clip"] = clip;
        params["captureBeyondViewport"] = true.into();
    }
    let _masks = secrets::mask(tabs).await?;
    let annotations = highlight::annotations(&tabs.shared, &marks.iter().map(|&mark| (mark, true)).collect::<Vec<_>>());
    join_all(annotations.iter().map(|(frame, call)| frame.evaluate_within(FRAME_TIMEOUT, call.clone()))).await;
    let captured =
        timeout(PAGE_TIMEOUT, tabs.shared.cdp.call::<Value>(&session, "Page.captureScreenshot", params)).await;
    for (frame, _) in annotations {
        frame.send(call::Annotate { marks: Vec::new() });
    }
    let captured = captured.map_err(|_| Error::Unresponsive)??;
    let damaged = |why: String| Error::Io(format!("the browser sent a damaged screenshot: {why}"));
    let data = captured["data"].as_str().ok_or_else(|| damaged("it is empty".into()))?;
    BASE64_STANDARD.decode(data).map_err(|error| damaged(error.to_string()))
}

async fn clip(tabs: &Tabs, session: &str, scope: Scope<'_>) -> Result<Option<Value>> {
    let corners = match scope {
        Scope::Viewport => return Ok(None),
        Scope::Whole => None,
        Scope::Within(element) => {
            let (left, top, right, bottom) = element.evaluate(call::Corners { id: element.id }).await?;
            let outside = |x, y| element.to_viewport(Point::at(x, y), false);
            Some(tokio::try_join!(outside(left, top), outside(right, bottom))?)
        }
    };
    let metrics: Value = tabs.shared.cdp.call(session, "Page.getLayoutMetrics", json!({})).await?;
    let number = |group: &str, name: &str| metrics[group][name].as_f64().unwrap_or_default();
    let (left, top) = (number("cssLayoutViewport", "pageX"), number("cssLayoutViewport", "pageY"));
    let (x, y, width, height) = match corners {
        None => (0.0, 0.0, number("cssContentSize", "width"), number("cssContentSize", "height")),
        Some((from, to)) => (from.x + left, from.y + top, to.x - from.x, to.y - from.y),
    };
    let [width, height] = [width, height].map(|length| length.clamp(1.0, MAX_HEIGHT));
    Ok(Some(json!({ "x": x, "y": y, "width": width, "height": height, "scale": 1 })))
}

pub async fn pdf(tabs: &Tabs, options: &PdfOptions) -> Result<Vec<u8>> {
    tabs.main_frame().await?;
    // A mask only paints over a secret, and a PDF would still hold its text.
    if secrets::are_shown(tabs).await? {
        return Err(Error::Io("this page shows a secret, which a PDF would give away. Take a screenshot".into()));
    }
    let _masks = secrets::mask(tabs).await?;
    print(&tabs.shared.cdp, &tabs.session().await?, options).await
}

pub async fn shown_pdf(tabs: &Tabs, max_bytes: u64) -> Result<Option<Vec<u8>>> {
    match tabs.main_frame().await?.evaluate(call::PdfBytes { max_bytes }).await? {
        None => Ok(None),
        Some(PdfBytes { base64: Some(encoded) }) => Ok(BASE64_STANDARD.decode(encoded).ok()),
        Some(_) => Err(Error::PdfTooLarge { url: tabs.shared.lock().url(), megabytes: max_bytes >> 20 }),
    }
}
