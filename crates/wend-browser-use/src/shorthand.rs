//! The actions that are no verb with its arguments renamed. The others are declared with their verbs.

use serde_json::{Map, Value};
use wend_browser::LogKind;
use wend_core::declaration::Declaration;
use wend_core::declaration::Offer::{self, Always, Never, NotInFlash, OnDemandVision, WithApi};
use wend_core::pointer::{Region, Stroke};
use wend_core::target::Target;
use wend_core::verb::yes;

fn action(name: &'static str, offer: Offer, help: &'static str) -> Declaration {
    Declaration::default().action(name, offer, help)
}

wend_core::declare! {
    pub enum Shorthand {
        SelectOption { target: Target, text: String } =
            action("select_dropdown_option", Always, "replaces the choice. No need to open it").alias("select_dropdown"),
        SendKeys { keys: String } = action("send_keys", Always, "such as Enter or Control+a"),
        Scroll { #[serde(default = "yes")] down: bool, pages: Option<f64>, target: Option<Target> } =
            action("scroll", Always, "the page, or a pane"),
        FindText { text: String } = action("find_text", Never, ""),
        Search { query: String, #[schemars(extend("unlisted" = true))] engine: Option<String> } = action("search", NotInFlash, "search the web").ends_list(),
        CloseTab { tab_id: String } = action("close_tab", NotInFlash, "").alias("close").ends_list(),
        UploadFile { target: Target, path: String } = action("upload_file", Always, ""),
        WaitFor { #[schemars(required)] text: Option<String>, timeout_ms: Option<u64>, #[schemars(extend("unlisted" = true))] selector: Option<String> } =
            action("wait_for", NotInFlash, "for slow work"),
        Screenshot {
            /// draws the refs
            annotate: Option<bool>,
            /// is "X,Y,W,H"
            zoom: Option<Region>,
            file_name: Option<String>,
        } = action("screenshot", OnDemandVision, "see the page next turn, or save a PNG"),
        Run { steps: String } = action("run", NotInFlash, "see above"),
        Read { #[schemars(extend("unlisted" = true))] target: Option<Target>, part: Option<usize> } =
            action("read", NotInFlash, "the whole page as text"),
        Snapshot { find: Option<String>, part: Option<usize> } =
            action("snapshot", NotInFlash, "the whole page with refs, or its rows that have a text"),
        Logs { #[schemars(extend("unlisted" = true))] kind: Option<LogKind>, filter: Option<String>, id: Option<u64> } =
            action("logs", NotInFlash, "console and requests, or one request"),
        DragPath { path: Stroke } = action("drag_path", NotInFlash, "through the points X,Y X,Y…"),
        Extract {
            query: String,
            #[serde(default)] #[schemars(extend("unlisted" = true))] extract_links: bool,
            #[serde(default)] start_from_char: usize,
            #[serde(default)] #[schemars(extend("unlisted" = true))] extract_images: bool,
            #[schemars(extend("unlisted" = true))] output_schema: Option<Map<String, Value>>,
            #[serde(default)] #[schemars(extend("unlisted" = true))] already_collected: Vec<String>,
        } = action("extract", Always, "have a long page read for an answer"),
        HttpGet { url: String, headers: Option<Map<String, Value>> } = action("http_get", WithApi, "without cookies"),
        HttpPost { url: String, body: Option<Value>, headers: Option<Map<String, Value>> } = action("http_post", WithApi, ""),
        HttpRequest { url: String, method: Option<String>, body: Option<Value>, headers: Option<Map<String, Value>> } =
            action("http_request", WithApi, ""),
        Done { text: String, #[serde(default = "yes")] success: bool, #[serde(default)] files_to_display: Vec<String> } =
            action("done", Always, "").ends_list(),
    }
}
