//! The page that actions go to: looking at it, acting on it, and waiting for it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use url::Url;
use wend_core::candidates::CandidateSet;
use wend_core::evidence::ledger::Shown;
use wend_core::evidence::message::Message;
use wend_core::matching::Purpose;
use wend_core::page::Snapshot;
use wend_core::pointer::Region;
use wend_core::policy::Permit;
use wend_core::report::Dialog;
use wend_core::target::{Ref, Target};

use crate::act::{self, ChangedField, Op, Prepared};
use crate::context::Context;
use crate::element::{Element, Listing, Markup};
use crate::frame::Frame;
use crate::observe::{self, Scope};
use crate::print::PdfOptions;
use crate::script::call::{self, ListElements};
use crate::script::types::{ChangeScope, InputOutcome, PageMetrics, Prose};
use crate::settle::{self, Before, Settled};
use crate::shown_pdf::shown_pdf;
use crate::state::{Announced, PendingRequest, Shared};
use crate::table::{self, TableInfo};
use crate::tabs::Tabs;
use crate::{Error, Result, capture, locate, secrets};

const STILL_TIMEOUT: Duration = Duration::from_secs(3);

/// The current tab of a context. When a popup opens or an op switches tabs, the page follows, also within one step.
pub struct Page {
    context: Context,
}

impl Page {
    pub fn current(context: Context) -> Self {
        Self { context }
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn tabs(&self) -> &Tabs {
        &self.context.tabs
    }

    fn shared(&self) -> &Arc<Shared> {
        &self.tabs().shared
    }

    /// The tab's URL, known without asking its document.
    pub fn url(&self) -> String {
        self.shared().lock().url()
    }

    /// The address of the frame that holds `element`, or else of the tab.
    pub fn frame_url(&self, element: Option<&Element>) -> Url {
        act::frame_url(self.shared(), element)
    }

    /// The tab's id and its address: what an agent's plan was made for.
    pub fn place(&self) -> (String, String) {
        let state = self.shared().lock();
        (state.current.clone(), state.url())
    }

    /// The browser's own ids for the tab.
    pub fn ids(&self) -> Value {
        json!(self.shared().lock().tab().map(|tab| json!({ "target_id": tab.id, "session_id": tab.session })))
    }

    /// The tab is waiting for its next page, and answers nothing until that comes.
    pub fn is_fetching(&self) -> bool {
        self.shared().lock().is_fetching()
    }

    /// The tab is waiting for a document, or for data.
    pub fn is_loading(&self) -> bool {
        self.shared().lock().tab().is_some_and(|tab| tab.loading().next().is_some())
    }

    /// The HTTP status of the page, if it is an error.
    pub fn error_status(&self) -> Option<u16> {
        self.shared().lock().error_status()
    }

    /// The tab's requests that have not ended, oldest first.
    pub fn pending_requests(&self) -> Vec<PendingRequest> {
        self.shared().lock().tab().map(|tab| tab.pending_requests()).unwrap_or_default()
    }

    pub fn tools(&self) -> act::PageTools<'_> {
        act::PageTools(self.tabs())
    }

    pub fn dialog(&self) -> Option<Dialog> {
        self.shared().lock().dialog()
    }

    /// Waits for a dialog, such as one that a timer opens.
    pub async fn expect_dialog(&self, deadline: Instant) -> Option<Dialog> {
        self.shared().until(deadline, |state| state.dialog()).await
    }

    /// The names of the secrets that may be typed into some frame of the tab.
    pub fn usable_secrets(&self) -> Vec<String> {
        let state = self.shared().lock();
        let frames = state.tab().into_iter().flat_map(|tab| tab.frames.values());
        let addresses: Vec<_> = frames.filter_map(|frame| frame.url.parse().ok()).collect();
        let names = self.shared().vault.names();
        names.filter(|name| addresses.iter().any(|url| state.policy.allows_secret(name, url))).map(Into::into).collect()
    }

    pub async fn observe(&self, scope: Scope<'_>) -> Result<Snapshot> {
        observe::snapshot(self.tabs(), scope).await
    }

    /// The viewport after an action. A page that has just loaded, and waits for its socket to draw, gets a moment.
    pub async fn observe_result(&self) -> Result<Snapshot> {
        observe::snapshot_when_drawn(self.tabs()).await
    }

    /// The user is about to see the page, with the messages that it shows now.
    pub fn note_look(&self) {
        self.shared().lock().messages_seen();
    }

    pub async fn locate(&self, target: &Target, purpose: Purpose) -> Result<Element> {
        locate::locate(self.tabs(), target, purpose).await
    }

    /// Lets the element of the ref `new` be known by `old` from now on. Fails if an open document still has `old`.
    pub fn hand_over_ref(&self, old: Ref, new: Ref) -> bool {
        crate::state::Tab::hand_over_ref(&mut self.tabs().shared.lock().tabs, old, new)
    }

    /// Lines up the controls whose names hold `name`, with the places that hold `near`, and has `choose` pick one.
    /// `within` names the loop whose record they must be in.
    pub async fn line_up<T>(
        &self,
        name: &str,
        near: Option<&str>,
        within: Option<&str>,
        choose: impl FnOnce(&CandidateSet) -> Option<(usize, T)>,
    ) -> Result<Option<(Element, T)>> {
        let search = call::Find { name, roles: &[], near, within, lineup: true, cells: false };
        let (found, matches) = locate::find(self.tabs(), search).await?;
        let lineup =
            CandidateSet { candidates: found.candidates, landmarks: found.landmarks, sections: found.sections };
        let Some((at, why)) = choose(&lineup) else { return Ok(None) };
        Ok(Some((matches[at].element().await?, why)))
    }

    /// Whether anything that matches the selector is shown.
    pub async fn shows(&self, selector: &str) -> Result<bool> {
        self.shows_in(selector, None).await
    }

    /// `within` names the loop whose record it must be in.
    pub async fn shows_in(&self, selector: &str, within: Option<&str>) -> Result<bool> {
        Ok(locate::find_css(self.tabs(), selector, within).await?.iter().any(|(_, matches)| matches.shown))
    }

    /// The tag of the language that the page declares, or else an empty text.
    pub async fn language(&self) -> Result<String> {
        self.tabs().main_frame().await?.evaluate(call::Language { id: None }).await
    }

    /// The element that has the focus, in whichever frame.
    pub async fn focused(&self) -> Result<Option<Element>> {
        let mut frame = self.tabs().main_frame().await?;
        loop {
            match frame.evaluate(call::FocusedElement {}).await?.map(|raw| Element::new(&frame, raw)) {
                Some(owner) if owner.label.role == "frame" => frame = frame.child(owner.id).await?,
                element => return Ok(element),
            }
        }
    }

    /// What matches a selector, in every frame. Boxes are those within each frame.
    pub async fn list_elements(&self, query: ListElements<'_>) -> Result<Listing> {
        let ListElements { selector, limit, .. } = query;
        secrets::check_selector(self.tabs(), selector).await?;
        let mut all = Listing { total: 0, elements: Vec::new() };
        for (frame, listing) in self.tabs().in_every_frame(query).await? {
            let listing = listing.ok_or_else(|| Error::BadSelector(selector.into()))?;
            all.total += listing.total;
            all.elements.extend(listing.elements.into_iter().map(|raw| Markup::new(&frame, raw)));
        }
        all.elements.truncate(limit);
        Ok(all)
    }

    /// The tables in every frame, or those in one element.
    pub async fn tables(&self, within: Option<&Element>) -> Result<Vec<TableInfo>> {
        table::find(self.tabs(), within).await
    }

    pub async fn metrics(&self) -> Result<PageMetrics> {
        let metrics = self.tabs().main_frame().await?.evaluate(call::MeasurePage {}).await?;
        // The browser's error page has an address of its own.
        Ok(if metrics.url.starts_with("chrome-error:") { PageMetrics { url: self.url(), ..metrics } } else { metrics })
    }

    /// The visible text of each frame: in the viewport, or with `full` on the whole page.
    pub async fn texts(&self, full: bool) -> Result<Vec<String>> {
        let frames = self.tabs().in_every_frame(call::PageText { full }).await?;
        Ok(frames.iter().map(|(_, text)| self.shared().redact(text)).collect())
    }

    /// The words of each frame. The labels are gathered only `with_labels`.
    pub async fn prose(&self, with_labels: bool) -> Result<Vec<Prose>> {
        let frames = self.tabs().in_every_frame(call::Prose { with_labels }).await?;
        Ok(frames.into_iter().map(|(_, prose)| Prose { text: self.shared().redact(&prose.text), ..prose }).collect())
    }

    /// The lines of ordinary text that hold `text`, in any frame.
    pub async fn lines_with(&self, text: &str) -> Result<Vec<String>> {
        let frames = self.tabs().in_every_frame(call::LinesWith { text }).await?;
        Ok(frames.iter().flat_map(|(_, lines)| lines).map(|line| self.shared().redact(line)).collect())
    }

    /// Plain HTML of one element, or of each frame: its main content, or the `whole` of it.
    pub async fn markup(&self, element: Option<&Element>, whole: bool) -> Result<String> {
        if let Some(element) = element {
            return element.evaluate(call::Markup { id: Some(element.id), whole: false }).await;
        }
        let frames = self.tabs().in_every_frame(call::Markup { id: None, whole }).await?;
        Ok(frames.into_iter().map(|(_, html)| html).collect())
    }

    /// Has the page report its messages now, and gives those that the latest input has brought up.
    pub async fn messages_shown(&self) -> Result<Vec<Shown>> {
        self.tabs().in_every_frame(call::ReportMessages {}).await?;
        let redacted = |shown: &Shown| Shown { text: self.shared().redact(&shown.text), ..*shown };
        Ok(self.shared().lock().writes.ledger.shown().iter().map(redacted).collect())
    }

    /// The errors that the page shows now, however long they have been there.
    pub async fn errors_on_page(&self) -> Result<Vec<String>> {
        let frames = self.tabs().in_every_frame(call::MessagesOnPage {}).await?;
        let is_error = |message: &Message| message.is_error(&self.shared().lock().writes.ledger.typed, false);
        let errors = frames.into_iter().flat_map(|(_, messages)| messages.0).filter(is_error);
        Ok(errors.map(|message| self.shared().redact(&message.text)).collect())
    }

    /// A PNG, with the refs in `marks` drawn at their elements.
    pub async fn screenshot(&self, scope: Scope<'_>, marks: &[Ref]) -> Result<Vec<u8>> {
        self.zoomed_screenshot(scope, None, marks).await
    }

    /// Like [`Self::screenshot`]. `zoom` is a region of the scope, which is drawn larger.
    pub async fn zoomed_screenshot(&self, scope: Scope<'_>, zoom: Option<Region>, marks: &[Ref]) -> Result<Vec<u8>> {
        self.shared().hide_highlight();
        capture::screenshot(self.tabs(), scope, zoom, marks, "png").await
    }

    /// In a session with secrets, the video is made of masked screenshots, one after each step.
    pub async fn record_still(&self) {
        let Some(video) = self.shared().video().filter(|_| !self.shared().vault.is_empty()) else { return };
        video.start();
        if let Ok(Ok(jpeg)) =
            timeout(STILL_TIMEOUT, capture::screenshot(self.tabs(), Scope::Viewport, None, &[], "jpeg")).await
        {
            video.show(jpeg);
        }
    }

    /// Prints the page as a PDF.
    pub async fn pdf(&self, options: &PdfOptions) -> Result<Vec<u8>> {
        capture::pdf(self.tabs(), options).await
    }

    /// The PDF that the tab shows, if it shows one.
    pub async fn shown_pdf(&self, max_bytes: u64) -> Result<Option<Vec<u8>>> {
        shown_pdf(self.tabs(), max_bytes).await
    }

    /// Scrolls, aims and gathers the facts of an op. This has no other effect on the page, and may be repeated.
    pub async fn prepare(&self, op: Op) -> Result<Prepared> {
        act::prepare(self.tabs(), op).await
    }

    /// Carries an op out. Some ops have a result: a script its value, a scroll whether it moved, and keys at the focus
    /// how many were pressed. [`Self::settle`] must follow.
    pub async fn commit(&self, permit: Permit<Prepared>) -> Result<Value> {
        act::commit(self.tabs(), permit).await
    }

    /// Whether a field has been set in a document of the tab.
    pub fn has_set_fields(&self) -> bool {
        self.shared().lock().documents().any(|document| document.has_set_fields)
    }

    /// Notes what the set fields hold before an input. If that input `sends`, gives the fields that it may send and that
    /// have changed. Each change is given once.
    pub async fn before_input(&self, prepared: &Prepared, sends: bool) -> Result<Vec<ChangedField>> {
        act::changed_fields(self.shared(), prepared, sends).await
    }

    /// Takes as intended what the input has changed in the fields of `scope`.
    pub fn after_input(&self, scope: ChangeScope, outcome: InputOutcome) {
        for frame in Frame::all_where(self.shared(), |document| document.has_set_fields) {
            frame.send(call::AfterInput { scope, outcome });
        }
    }

    /// Waits for the work that the latest op began. `timeout` is how long a write is worth waiting for. A page that
    /// failed to load is an error.
    pub async fn settle(&self, timeout: Duration) -> Result<Settled> {
        settle::settle(self.tabs(), timeout).await
    }

    /// Texts that came and went during the latest action.
    pub fn flashed(&self) -> Vec<String> {
        self.shared().lock().activity.flashed.clone()
    }

    /// Whether the latest action opened an address that is a file to download, and so brought no page.
    pub fn has_opened_a_file(&self) -> bool {
        let activity = &self.shared().lock().activity;
        activity.armed.is_empty() && !activity.arrived && matches!(activity.download, Announced::Begun)
    }

    /// An edit has begun a timer that is still to fire, such as that of an autosave.
    pub fn has_pending_edit(&self) -> bool {
        self.shared().lock().documents().any(|document| document.timers.edit)
    }

    /// Whether the page still loads scripts of its own site, or has a timer that began as it loaded.
    pub fn is_starting(&self) -> bool {
        let state = self.shared().lock();
        state.tab().is_some_and(|tab| tab.is_loading_scripts() || tab.documents().any(|document| document.timers.load))
    }

    /// Waits for the work that has outlived its step's reply, and for the page to show its result, or until `timeout` is
    /// over. Where nothing is pending, the page is asked nothing.
    pub async fn await_pending(&self, before: Before, timeout: Duration) -> Result<()> {
        settle::await_pending(self.shared(), before, timeout).await
    }

    /// Waits for what the page's content depends on. It is an error if some of that has failed, or has not come.
    pub async fn await_data(&self, timeout: Duration) -> Result<()> {
        self.await_pending(Before::Read, timeout).await?;
        let state = self.shared().lock();
        let Some(tab) = state.tab().filter(|tab| tab.check().is_ok()) else { return Ok(()) };
        if let Some(what) = tab.loading().next() {
            return Err(Error::StillLoading { what, seconds: timeout.as_secs_f64() });
        }
        tab.failed_load().map_or(Ok(()), |account| Err(Error::FailedLoad(account.into())))
    }

    /// The address of each failed request that the page's content may depend on, with the status of its answer.
    pub fn failed_loads(&self) -> Vec<(String, Option<u16>)> {
        self.shared().lock().tab().map(|tab| tab.failed_loads()).unwrap_or_default()
    }

    /// Waits for the pause and the network silence that the operator wants before a snapshot.
    pub async fn wait_for_network_idle(&self) {
        settle::wait_for_network_idle(self.shared()).await;
    }

    /// Returns when the page may have changed, so that what was not ready is worth trying again.
    pub async fn changed(&self) {
        settle::wait_for_change(self.tabs()).await;
    }

    /// Stops a navigation that has had its time.
    pub fn abandon_navigation(&self, url: &str) -> Error {
        act::abandon_navigation(self.shared(), url)
    }

    /// Calls the function `referee` that a benchmark's scoring `script` exports, in the page's own world, and waits for
    /// as long as its promise takes. The script is one of wend's own, so the policy has no say.
    pub async fn evaluate_scorer(&self, script: &'static str, request: &Value) -> Result<Value> {
        let expression = format!("(() => {{ {}\nreturn referee({request}); }})()", script.replace("\nexport ", "\n"));
        let params = json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        // The promise may last for a whole episode, so the deadline is the caller's.
        let cdp = self.shared().cdp.with_timeout(Duration::MAX);
        let mut reply: Value = cdp.call(&self.tabs().session().await?, "Runtime.evaluate", params).await?;
        match reply.get("exceptionDetails") {
            Some(details) => Err(Error::Thrown(details["exception"]["description"].to_string())),
            None => Ok(reply["result"]["value"].take()),
        }
    }
}
