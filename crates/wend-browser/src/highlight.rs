//! Showing a person what wend sees and does.

use std::sync::Arc;

use serde_json::json;
use tokio::time::sleep;
use wend_core::page::Snapshot;
use wend_core::target::Ref;

use crate::element::Element;
use crate::frame::Frame;
use crate::protocol::Evaluated;
use crate::script::call::{Annotate, NodeCall};
use crate::state::Shared;

/// A shorter name, such as that of an icon, does not tell an element from its neighbours.
const READABLE: usize = 3;

/// Tints the element that is about to get input, if anyone can be watching. The browser's inspector draws the tint, so
/// the page knows nothing of it, and nothing waits for it.
pub fn highlight(element: &Element) {
    let (shared, session) = (element.frame.shared().clone(), &element.frame.world().session);
    let options = &shared.options;
    let is_watched = !options.headless || options.is_attached() || options.record_video_dir.is_some();
    if !(options.highlight_elements && is_watched) {
        return;
    }
    let (params, group) = element.frame.node_params(NodeCall::ElementOf, element.id.into());
    let found = shared.cdp.call::<Evaluated>(session, "Runtime.callFunctionOn", params);
    shared.hide_highlight();
    let mark = (session.clone(), fastrand::u64(..));
    shared.lock().highlighted = Some(mark.clone());
    tokio::spawn(async move {
        let object = found.await.ok().and_then(|found| found.result.object_id);
        let is_current = || shared.lock().highlighted.as_ref() == Some(&mark);
        let send = |method, params| shared.cdp.send(&mark.0, method, params);
        if let Some(object) = object.filter(|_| is_current()) {
            let [r, g, b] = shared.options.interaction_highlight_color.0;
            let colour = |a: f64| json!({ "r": r, "g": g, "b": b, "a": a });
            let config =
                json!({ "contentColor": colour(0.5), "paddingColor": colour(0.5), "borderColor": colour(1.0) });
            send("DOM.enable", json!({}));
            send("Overlay.enable", json!({}));
            send("Overlay.highlightNode", json!({ "objectId": object, "highlightConfig": config }));
        }
        drop(group);
        sleep(shared.options.interaction_highlight_duration.0).await;
        if is_current() {
            shared.hide_highlight();
        }
    });
}

/// Draws a box round each element of a snapshot, in place of the boxes of the last snapshot.
pub fn outline(shared: &Arc<Shared>, page: &Snapshot) {
    if shared.options.dom_highlight_elements {
        let marks = page.nodes.iter().filter_map(|node| {
            let is_named = shared.options.filter_highlight_ids && node.name.chars().count() >= READABLE;
            Some((node.reference?, !is_named))
        });
        for (frame, annotation) in annotations(shared, &marks.collect::<Vec<_>>()) {
            frame.send(annotation);
        }
    }
}

/// The call that draws boxes in each frame that holds some of `marks`. Each mark says whether its ref is written too.
pub fn annotations(shared: &Arc<Shared>, marks: &[(Ref, bool)]) -> Vec<(Frame, Annotate)> {
    let text = |mark: &Ref, is_written| if is_written { format!("e{}", mark.0) } else { String::new() };
    let state = shared.lock();
    let annotations = state.documents().filter_map(|document| {
        let own =
            marks.iter().filter_map(|(mark, is_written)| Some((*document.ids.get(mark)?, text(mark, *is_written))));
        let marks: Vec<_> = own.collect();
        (!marks.is_empty()).then(|| (Frame::new(shared, document.world.clone()), Annotate { marks }))
    });
    annotations.collect()
}
