//! Showing a person what wend sees and does.

use std::sync::Arc;

use serde_json::json;
use tokio::time::sleep;
use wend_core::page::Page;

use crate::script::{Evaluated, function};
use crate::state::Shared;
use crate::{Context, Element};

/// A shorter name, such as that of an icon, does not tell an element from its neighbours.
const READABLE: usize = 3;

impl Context {
    /// Tints the element that is about to get input, if anyone can be watching. The browser's inspector draws it, so
    /// the page knows nothing of it, and nothing waits for it.
    pub(crate) fn highlight(&self, element: &Element) {
        let options = self.options();
        let is_watched = !options.headless || options.is_attached() || options.record_video_dir.is_some();
        if !(options.highlight_elements && is_watched) {
            return;
        }
        let mut params = function(&element.world, "(id) => wend.elementOf(id)");
        let handles = self.handles(&element.world);
        (params["arguments"], params["objectGroup"]) = (json!([{ "value": element.id }]), handles.group());
        let found = self.cdp().call::<Evaluated>(&element.world.session, "Runtime.callFunctionOn", params);
        self.shared.unhighlight();
        let mark = (element.world.session.clone(), fastrand::u64(..));
        self.shared.lock().highlighted = Some(mark.clone());
        let shared: Arc<Shared> = self.shared.clone();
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
            drop(handles);
            sleep(shared.options.interaction_highlight_duration.0).await;
            if is_current() {
                shared.unhighlight();
            }
        });
    }

    /// Draws a box round each element of a snapshot, in place of those of the last.
    pub(crate) fn outline(&self, page: &Page) {
        if self.options().dom_highlight_elements {
            let marks = page.nodes.iter().filter_map(|node| {
                let is_named = self.options().filter_highlight_ids && node.name.chars().count() >= READABLE;
                Some((node.reference?, !is_named))
            });
            self.draw(&marks.collect::<Vec<_>>());
        }
    }
}

impl Shared {
    pub(crate) fn unhighlight(&self) {
        if let Some((session, _)) = self.lock().highlighted.take() {
            self.cdp.send(&session, "Overlay.hideHighlight", json!({}));
        }
    }
}
