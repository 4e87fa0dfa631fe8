//! The state of a context behind its lock, with what every task of that context needs beside it.

use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout, timeout_at};
use url::Url;
use wend_core::emulation::Emulation;
use wend_core::policy::{Facts, Policy, Refusal, Site};
use wend_core::secret::Vault;

use super::State;
use crate::cdp::Connection;
use crate::egress::{DIAL_TIMEOUT, Egress, Resolver, Upstream};
use crate::journal::{Event, Journal};
use crate::options::{Options, Size};
use crate::protocol::{BrowserInfo, TargetInfo};
use crate::recorder::Recorder;
use crate::storage_state::StorageState;
use crate::video::Video;
use crate::write_hold::WriteHold;

const MAX_EXPECTED: usize = 10_000;

pub struct ContextOptions {
    pub policy: Policy,
    pub vault: Vault,
    pub resolver: Resolver,
    pub upstream: Upstream,
    /// An absolute path. The browser makes the folder when it needs it.
    pub download_folder: PathBuf,
    pub journal: Arc<Journal>,
    pub recorder: Option<Arc<Recorder>>,
    pub storage: Option<Arc<StorageState>>,
    /// The context does not take the browser's own profile, even if that is free.
    pub isolated: bool,
    pub hold: Option<WriteHold>,
}

pub struct Shared {
    state: Mutex<State>,
    changed: Notify,
    /// The browser's id for the context, once it has been created.
    id: OnceLock<String>,
    pub journal: Arc<Journal>,
    pub cdp: Connection,
    pub options: Arc<Options>,
    /// The context is the browser's own profile.
    pub has_profile: bool,
    pub recorder: Option<Arc<Recorder>>,
    pub vault: Vault,
    pub egress: Egress,
    /// This has a lock of its own, since it is read while the state is locked.
    pub emulation: Mutex<Emulation>,
}

impl Shared {
    pub fn new(
        cdp: Connection,
        options: Arc<Options>,
        browser: &BrowserInfo,
        own: ContextOptions,
        has_profile: bool,
    ) -> Self {
        let ContextOptions { policy, vault, resolver, upstream, download_folder, journal, recorder, hold, .. } = own;
        let egress = Egress { resolver, upstream, user_agent: browser.user_agent.clone(), ..Egress::default() };
        let mut state =
            State { policy, download_folder, journal: journal.clone(), options: options.clone(), ..State::default() };
        state.leaves_downloads_to_browser = has_profile && options.is_users_browser() && !browser.is_headless_shell;
        state.writes.first.hold = hold;
        // A profile may hold workers and tabs from before.
        state.loopback.has_foreign_pages = has_profile;
        let (state, changed, id) = (Mutex::new(state), Notify::new(), OnceLock::new());
        Self {
            state,
            changed,
            id,
            journal,
            cdp,
            options,
            has_profile,
            recorder,
            vault,
            egress,
            emulation: Mutex::default(),
        }
    }

    pub fn id(&self) -> &str {
        self.id.get().map_or("", String::as_str)
    }

    pub fn set_id(&self, id: String) {
        self.id.get_or_init(|| id);
    }

    pub fn owns(&self, target: &TargetInfo) -> bool {
        target.browser_context_id.as_deref() == Some(self.id())
    }

    /// Names the context in a command's parameters. The browser's own profile goes unnamed.
    pub fn scoped(&self, mut params: Value) -> Value {
        if !self.has_profile {
            params["browserContextId"] = self.id().into();
        }
        params
    }

    /// The context is the profile of a person's own browser.
    pub fn is_in_user_profile(&self) -> bool {
        self.has_profile && self.options.is_users_browser()
    }

    /// The browser's own connections come to this context's proxy too, which must tell them from its pages'.
    pub fn guards_profile(&self) -> bool {
        self.has_profile && !self.options.is_attached()
    }

    /// A page, or wend for a page, is about to connect to the site of `url`.
    pub fn expect(&self, url: &Url) {
        let Some(site) = self.guards_profile().then(|| Site::of(url)).flatten() else { return };
        self.update(|state| {
            if state.expected.len() > MAX_EXPECTED {
                state.expected.clear();
            }
            state.expected.insert(site);
        });
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let result = change(&mut state);
        if state.current != state.focused {
            self.refocus(&mut state);
        }
        drop(state);
        self.changed.notify_waiters();
        result
    }

    /// Waits until `look` finds something. `None` at the deadline.
    pub async fn until<T>(&self, deadline: Instant, mut look: impl FnMut(&mut State) -> Option<T>) -> Option<T> {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = look(&mut self.lock()) {
                return Some(found);
            }
            timeout_at(deadline, changed).await.ok()?;
        }
    }

    /// The site's addresses that may be dialled, which are none for an unknown name; or else the refused facts.
    pub async fn vetted(&self, site: &Site) -> Result<Vec<IpAddr>, Box<(Facts, Refusal)>> {
        let vet = |address| {
            let facts = Facts::Connect { site: site.clone(), address };
            let verdict = self.lock().policy.decide(&facts);
            verdict.map_err(|refusal| Box::new((facts, refusal)))
        };
        // Looking a name up would itself tell its owner something.
        vet(None)?;
        let addresses = self.egress.resolver.resolve(site).await;
        if !addresses.is_empty() {
            self.lock().policy.note_resolved(site, &addresses);
        }
        let permitted: Vec<_> = addresses.iter().copied().filter(|&address| vet(Some(address)).is_ok()).collect();
        // The operator's proxy may pick any of them.
        let needs_all = permitted.is_empty() || self.egress.upstream.resolves_for(site);
        addresses.iter().filter(|_| needs_all).try_for_each(|&address| vet(Some(address)))?;
        Ok(permitted)
    }

    /// The facts on which a connection to the site would be refused now.
    pub async fn refused_connection(&self, site: &Site) -> Option<Facts> {
        timeout(DIAL_TIMEOUT, self.vetted(site)).await.ok()?.err().map(|refused| refused.0)
    }

    pub fn redact(&self, text: &str) -> String {
        self.vault.redact(text).into_owned()
    }

    pub fn video(&self) -> Option<&Video> {
        self.recorder.as_ref()?.video.as_ref()
    }

    pub fn hide_highlight(&self) {
        if let Some((session, _)) = self.lock().highlighted.take() {
            self.cdp.send(&session, "Overlay.hideHighlight", json!({}));
        }
    }

    /// Another tab has become the current one.
    fn refocus(&self, state: &mut State) {
        let before = std::mem::replace(&mut state.focused, state.current.clone());
        let Some(tab) = state.tab() else { return };
        if !before.is_empty() {
            let event = Event::new("target_switched", format!("Switched to target {}", tab.id));
            self.journal.tell(event.of(&tab.id).at(&tab.main().url));
        }
        // A tab that was there before wend is left as it is until it is used.
        if tab.was_found {
            self.emulate(&tab.session);
        }
        // A screencast cannot be masked, so there is none where a secret may show.
        if let Some(recorder) = self.recorder.as_ref().filter(|_| self.vault.is_empty()) {
            let left = state.tabs.iter().find(|tab| tab.id == before).map(|tab| tab.session.as_str());
            recorder.move_screencast(&self.cdp, left, &tab.session);
        }
    }

    /// The command that gives a tab its size. `None` if it is to have that of its window.
    pub fn metrics(&self, emulation: &Emulation) -> Option<(&'static str, Value)> {
        let options = &self.options;
        let Size { width, height } = options.viewport;
        let (width, height) = emulation.size().or((!options.no_viewport).then_some((width, height)))?;
        let scale = emulation.device.map_or(options.device_scale_factor, |device| device.scale);
        let is_mobile = emulation.device.is_some();
        let mut params = json!({ "width": width, "height": height, "deviceScaleFactor": scale, "mobile": is_mobile });
        if let Some(screen) = options.screen.filter(|_| !is_mobile) {
            (params["screenWidth"], params["screenHeight"]) = (screen.width.into(), screen.height.into());
        }
        Some(("Emulation.setDeviceMetricsOverride", params))
    }

    /// Gives a tab its viewport, and the focus.
    pub fn emulate(&self, session: &str) {
        if let Some((method, params)) = self.metrics(&self.emulation.lock()) {
            self.cdp.send(session, method, params);
        }
        // A tab behind a popup would otherwise get no animation frames.
        self.cdp.send(session, "Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
    }

    /// Returns once what `facts` describe may go ahead.
    pub async fn announce(&self, facts: &Facts) -> Result<(), String> {
        let Some(intent) = self.lock().writes.intent_before(facts) else { return Ok(()) };
        intent.await
    }
}
