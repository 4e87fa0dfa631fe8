//! The keys that every state has, in a history too.

use std::collections::HashMap;

use serde_json::{Map, Value, json};
use wend_browser::{Markup, PageMetrics, TabInfo};

use super::{Numbering, lines, pagination};

/// What a state is made from.
pub struct StateSource<'a> {
    pub tabs: &'a [TabInfo],
    pub measures: &'a PageMetrics,
    pub elements: &'a [Markup],
    pub events: &'a [String],
    /// The attributes to show in each line, if not the usual ones.
    pub attributes: &'a [String],
}

impl StateSource<'_> {
    pub fn to_json(&self, numbering: &Numbering) -> Value {
        let Self { tabs, measures, .. } = self;
        let markup: HashMap<_, _> = self.elements.iter().map(|element| (element.label().reference, element)).collect();
        let numbered = (1_usize..).zip(&numbering.refs).filter_map(|(at, own)| Some((at, *markup.get(&Some(*own))?)));
        let records: Vec<_> = numbered.map(|(index, element)| record(index, element)).collect();
        let text: Vec<_> = records.iter().map(|record| lines::line(record, self.attributes)).collect();
        let buttons = pagination::buttons(&records);
        let selector_map: Map<_, _> = records.into_iter().map(|record| (record["index"].to_string(), record)).collect();

        let ((x, y), (width, height), (full_width, full_height)) = (measures.scroll, measures.viewport, measures.size);
        let (above, below) = (y.max(0), (full_height - height - y).max(0));
        let tab =
            |tab: &TabInfo| json!({ "url": tab.url, "title": tab.title, "tab_id": tab.id, "target_id": tab.target_id });
        let mut state = json!({
            "dom_state": { "text": text.join("\n") },
            "url": measures.url, "title": measures.title, "tabs": tabs.iter().map(tab).collect::<Vec<_>>(),
            "page_info": {
                "viewport_width": width, "viewport_height": height, "page_width": full_width, "page_height": full_height,
                "scroll_x": x, "scroll_y": y, "pixels_above": above, "pixels_below": below,
                "pixels_left": x.max(0), "pixels_right": (full_width - width - x.abs()).max(0),
            },
            "pixels_above": above, "pixels_below": below, "browser_errors": [], "is_pdf_viewer": false,
            "pending_network_requests": [], "pagination_buttons": buttons, "closed_popup_messages": [],
        });
        state["dom_state"]["selector_map"] = selector_map.into();
        if !self.events.is_empty() {
            state["recent_events"] = self.events.join("\n").into();
        }
        state
    }
}

fn record(index: usize, element: &Markup) -> Value {
    let mut record = json!({
        "index": index, "target_id": element.target_id, "backend_node_id": element.backend_node_id,
        "ref": element.label().reference.map(|reference| reference.to_string()), "tag_name": element.tag,
    });
    let near = element.label().near.as_deref().unwrap_or_default();
    for (key, text) in [("role", &*element.role), ("name", &element.name), ("text", &element.text), ("near", near)] {
        if !text.is_empty() {
            record[key] = text.into();
        }
    }
    let [x, y, width, height] = element.bounds.map(|side| side.round() as i32);
    record["attributes"] = element.attributes.iter().cloned().collect();
    record["bounds"] = json!({ "x": x, "y": y, "width": width, "height": height });
    record["is_visible"] = true.into();
    record["is_interactive"] = true.into();
    if element.scrolls {
        record["is_scrollable"] = true.into();
    }
    record
}
