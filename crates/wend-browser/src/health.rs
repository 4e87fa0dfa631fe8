//! Telling a slow page from a browser, a network process or a tab that will never answer again.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::sleep;
use wend_core::notice::Notice;
use wend_os::process::ProcessGroup;

use crate::cdp::{BROWSER, Connection};
use crate::journal::Event;
use crate::script::FRAME_TIMEOUT;
use crate::{Context, Error, Loss, Result};

/// However short the operator has made a command's time, a browser is not given up on sooner than twice this.
const MIN_TIMEOUT: Duration = Duration::from_secs(1);

/// Whether a command gets any answer within a command's time. It is asked twice, since wend itself may have been
/// suspended during the first wait.
async fn answers(cdp: &Connection, method: &'static str, params: Value) -> bool {
    let cdp = cdp.with_timeout(MIN_TIMEOUT.max(cdp.timeout / 2));
    for _ in 0..2 {
        if !matches!(cdp.call::<IgnoredAny>(BROWSER, method, params.clone()).await, Err(Error::Unresponsive)) {
            return true;
        }
    }
    false
}

/// Returns when the browser has stopped answering. The asking also keeps an idle socket open.
pub async fn frozen(cdp: &Connection) {
    loop {
        sleep(cdp.timeout.max(10 * MIN_TIMEOUT)).await;
        if !answers(cdp, "Browser.getVersion", json!({})).await {
            return;
        }
    }
}

/// The process that holds every session's cookies. Chromium replaces it without a word, and a step would then go on
/// signed out.
pub struct NetworkProcess {
    family: ProcessGroup,
    id: Arc<OnceLock<Option<u32>>>,
}

impl NetworkProcess {
    pub fn of(family: ProcessGroup) -> Self {
        Self { family, id: Arc::default() }
    }

    /// Finds it in the background, once a page has made use of it.
    pub fn look_for(&self, cdp: &Connection) {
        if self.id.get().is_some() {
            return;
        }
        let (family, id) = (self.family.clone(), self.id.clone());
        let listed = cdp.call::<Value>(BROWSER, "SystemInfo.getProcessInfo", json!({}));
        tokio::spawn(async move {
            let listed = listed.await.unwrap_or_default();
            let mut processes = listed["processInfo"].as_array().into_iter().flatten();
            let found = processes.find(|process| process["type"] == "network.mojom.NetworkService");
            let found = found.and_then(|process| process["id"].as_u64()?.try_into().ok());
            // Inside a container of its own, the browser's numbers for processes are not this machine's.
            id.get_or_init(|| found.filter(|&found| family.holds(found)));
        });
    }

    pub fn has_died(&self) -> bool {
        self.id.get().is_some_and(|id| id.is_some_and(|id| !self.family.holds(id)))
    }
}

impl Context {
    /// Waits while the connection is being restored, and says why the context is of no more use, if it is not.
    pub async fn loss(&self) -> Option<Loss> {
        let loss = self.browser.loss().await;
        self.shared.lock().closed.or(loss)
    }

    /// The deeper cause of a step's failure, if it has one. A browser that turns out to be frozen is given up.
    /// With no `error`, every command succeeded, and what was to come of them did not.
    pub async fn cause_of(&self, error: Option<&Error>) -> Option<Error> {
        let cdp = self.cdp();
        let is_silence = matches!(error, Some(Error::Unresponsive | Error::Overdue { .. })) || self.is_fetching();
        if is_silence {
            self.shared.lock().tab_mut().into_iter().for_each(|tab| tab.is_doubtful = true);
        }
        if is_silence || !self.options().is_attached() {
            // It is the network process that answers for cookies.
            let (browser, network) = tokio::join!(
                answers(cdp, "Browser.getVersion", json!({})),
                answers(cdp, "Storage.getCookies", self.scoped(json!({})))
            );
            match (browser, network) {
                (true, true) => {}
                _ if self.options().is_attached() => cdp.sever(Loss::Dropped),
                (true, false) => cdp.sever(Loss::Network),
                (false, _) => cdp.sever(Loss::Frozen),
            }
        }
        if self.browser.network.as_ref().is_some_and(NetworkProcess::has_died) {
            cdp.sever(Loss::Network);
        }
        let state = self.shared.lock();
        let has_crashed =
            state.tab().is_some_and(|tab| tab.crashed) && (is_silence || error.is_none_or(Error::is_gone));
        state.closed.map(Error::Closed).or(has_crashed.then_some(Error::Crashed))
    }

    /// Makes a tab that has failed to answer ready to be navigated: by stopping its script, or else by replacing it.
    pub(crate) async fn revive_tab(&self) -> Result<()> {
        let broken =
            self.shared.lock().tab().filter(|tab| tab.is_broken).map(|tab| (tab.id.clone(), tab.session.clone()));
        if let Some((tab, session)) = broken {
            return self.replace_tab(&tab, &session, "crashed").await;
        }
        let doubtful = self.shared.update(|state| {
            let tab = state.tab_mut().filter(|tab| tab.check().is_ok())?;
            let is_stalled = tab.main().document.as_ref().is_some_and(|document| document.stalled);
            (std::mem::take(&mut tab.is_doubtful) || is_stalled).then(|| (tab.id.clone(), tab.session.clone()))
        });
        let Some((tab, session)) = doubtful else { return Ok(()) };
        let is_alive = async |limit| {
            let probe = self.cdp().with_timeout(limit).call(&session, "Runtime.evaluate", json!({ "expression": "0" }));
            !matches!(probe.await, Err::<IgnoredAny, _>(Error::Unresponsive))
        };
        self.cdp().send(&session, "Page.stopLoading", json!({}));
        let is_back = is_alive(FRAME_TIMEOUT / 10).await || {
            self.cdp().send(&session, "Runtime.terminateExecution", json!({}));
            is_alive(FRAME_TIMEOUT).await
        };
        if is_back {
            let mut state = self.shared.lock();
            let frames = state.tab_mut().into_iter().filter_map(|own| own.frames.get_mut(&tab));
            frames.flat_map(|frame| &mut frame.document).for_each(|document| document.stalled = false);
            return Ok(());
        }
        self.shared
            .lock()
            .journal
            .tell(Event::new("target_crashed", format!("Target {tab} stopped answering")).of(&tab));
        self.replace_tab(&tab, &session, "frozen").await
    }

    async fn replace_tab(&self, tab: &str, session: &str, fate: &str) -> Result<()> {
        self.new_tab().await?;
        self.cdp().send(BROWSER, "Target.closeTarget", json!({ "targetId": tab }));
        self.shared.update(|state| {
            state.detached(tab, session);
            state.notices.retain(|notice| !matches!(notice, Notice::TabOpened { .. } | Notice::TabClosed { .. }));
            let remark =
                format!("The tab had {fate}. This is a new one, with the same cookies but not its page or history");
            state.notify(Notice::Remark(remark));
        });
        Ok(())
    }
}
