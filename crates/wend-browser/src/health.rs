//! Telling a slow page from a browser or a network process that will never answer again.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::sleep;
use wend_os::process::ProcessGroup;

use crate::Error;
use crate::cdp::{BROWSER, Connection};

/// However short the operator has made a command's time, a browser is not given up on sooner than twice this.
const MIN_TIMEOUT: Duration = Duration::from_secs(1);

/// Whether a command gets any answer within a command's time. It is asked twice, since wend itself may have been
/// suspended during the first wait.
pub async fn answers(cdp: &Connection, method: &'static str, params: Value) -> bool {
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
