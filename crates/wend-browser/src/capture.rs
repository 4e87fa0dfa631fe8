//! Screenshots and PDFs of the current tab.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::timeout;
use wend_core::pointer::Region;
use wend_core::target::Ref;

use crate::frame::{FRAME_TIMEOUT, PAGE_TIMEOUT};
use crate::observe::Scope;
use crate::print::{PdfOptions, print};
use crate::script::call;
use crate::script::types::Point;
use crate::tabs::Tabs;
use crate::{Error, Result, highlight, secrets};

/// A taller page is cut off here, in pixels. Models scale an image down, and could read nothing in a taller one.
const MAX_HEIGHT: f64 = 16_000.0;
/// Models refuse a picture with a longer side, in pixels.
const MAX_SIDE: f64 = 8_000.0;
/// A zoomed region is drawn anew with about this long a side, and at most so many times its size.
const ZOOMED_SIDE: f64 = 1_500.0;
const MAX_ZOOM: f64 = 4.0;

/// `zoom` is a region of the scope, from its top left.
pub async fn screenshot(
    tabs: &Tabs,
    scope: Scope<'_>,
    zoom: Option<Region>,
    marks: &[Ref],
    format: &str,
) -> Result<Vec<u8>> {
    tabs.main_frame().await?;
    let session = tabs.session().await?;
    let is_plain = matches!(scope, Scope::Viewport) && zoom.is_none();
    let mut clip = if is_plain { None } else { Some(clip_of(tabs, &session, scope, zoom).await?) };
    let mut params = json!({ "format": format, "optimizeForSpeed": true });
    params["captureBeyondViewport"] = (!matches!(scope, Scope::Viewport)).into();
    let picture = capture(tabs, &session, &params, clip, marks).await?;
    // Only the picture shows how dense the screen's pixels are.
    let side = longer_side(&picture);
    if side <= MAX_SIDE {
        return Ok(picture);
    }
    if clip.is_none() {
        clip = Some(clip_of(tabs, &session, scope, None).await?);
    }
    capture(tabs, &session, &params, clip.map(|(area, scale)| (area, scale * (MAX_SIDE - 1.0) / side)), marks).await
}

/// The longer side of a PNG, from its header. 0 for any other picture.
fn longer_side(picture: &[u8]) -> f64 {
    let sides = picture.get(16..24).filter(|_| picture.starts_with(b"\x89PNG")).unwrap_or_default();
    sides.as_chunks().0.iter().map(|&side| u32::from_be_bytes(side)).max().unwrap_or(0).into()
}

async fn capture(
    tabs: &Tabs,
    session: &str,
    params: &Value,
    clip: Option<(Region, f64)>,
    marks: &[Ref],
) -> Result<Vec<u8>> {
    let mut params = params.clone();
    if let Some((Region { x, y, width, height }, scale)) = clip {
        params["clip"] = json!({ "x": x, "y": y, "width": width, "height": height, "scale": scale });
    }
    let _masks = secrets::mask(tabs).await?;
    let annotations = highlight::annotations(&tabs.shared, &marks.iter().map(|&mark| (mark, true)).collect::<Vec<_>>());
    join_all(annotations.iter().map(|(frame, call)| frame.evaluate_within(FRAME_TIMEOUT, call.clone()))).await;
    let captured = timeout(PAGE_TIMEOUT, crate::emulation::capture(&tabs.shared, session, params)).await;
    for (frame, _) in annotations {
        frame.send(call::Annotate { marks: Vec::new() });
    }
    let captured = captured.map_err(|_| Error::Unresponsive)??;
    let damaged = |why: String| Error::Io(format!("the browser sent a damaged screenshot: {why}"));
    let data = captured["data"].as_str().ok_or_else(|| damaged("it is empty".into()))?;
    BASE64_STANDARD.decode(data).map_err(|error| damaged(error.to_string()))
}

/// The area of the page to draw, and its scale.
async fn clip_of(tabs: &Tabs, session: &str, scope: Scope<'_>, zoom: Option<Region>) -> Result<(Region, f64)> {
    let corners = match scope {
        Scope::Viewport | Scope::Whole => None,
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
        None if matches!(scope, Scope::Viewport) => {
            (left, top, number("cssLayoutViewport", "clientWidth"), number("cssLayoutViewport", "clientHeight"))
        }
        None => (0.0, 0.0, number("cssContentSize", "width"), number("cssContentSize", "height")),
        Some((from, to)) => (from.x + left, from.y + top, to.x - from.x, to.y - from.y),
    };
    let own = zoom.unwrap_or(Region { x: 0.0, y: 0.0, width, height });
    if zoom.is_some() && (own.x >= width || own.y >= height) {
        return Err(Error::Io(format!(
            "the region {own} lies outside the picture, which is {width:.0} by {height:.0} pixels"
        )));
    }
    let [width, height] =
        [own.width.min(width - own.x), own.height.min(height - own.y)].map(|length| length.clamp(1.0, MAX_HEIGHT));
    let side = width.max(height);
    let scale = if zoom.is_some() { (ZOOMED_SIDE / side).clamp(1.0, MAX_ZOOM) } else { 1.0 };
    Ok((Region { x: x + own.x, y: y + own.y, width, height }, scale.min(MAX_SIDE / side)))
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
