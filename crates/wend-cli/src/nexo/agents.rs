//! A browser and a profile for each of nexo's agents, up to a limit, and closed when idle.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use wend_agent::{Failure, Toolbox, Wend};

use super::ToolError;
use super::config::Config;
use super::tools::Invocation;
use crate::rpc::RpcError;

const DEFAULT: &str = "default";
const MAX_ID: usize = 64;
const SWEEP: Duration = Duration::from_secs(30);

/// Each call holds this lock, so an agent's calls run in order and its browser starts once.
type BrowserSlot = Arc<tokio::sync::Mutex<Option<Browser>>>;

struct Browser {
    wend: Wend,
    toolbox: Toolbox,
    last_success: Instant,
}

pub struct Agents {
    pub config: Mutex<Config>,
    slots: Mutex<HashMap<String, BrowserSlot>>,
}

pub fn id(given: &Value) -> Result<String, RpcError> {
    let id = given.as_str().or(given.is_null().then_some(""));
    let id = id.ok_or_else(|| ToolError::Invalid.error("agent_id must be a string"))?.trim().to_ascii_lowercase();
    if !id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
        Err(ToolError::Invalid.error("agent_id contains invalid characters. Use ASCII letters, digits, - and _"))
    } else if id.len() > MAX_ID {
        Err(ToolError::Invalid.error(format!("agent_id is too long. The limit is {MAX_ID} characters")))
    } else {
        Ok(if id.is_empty() { DEFAULT.into() } else { id })
    }
}

impl Agents {
    pub fn new(config: Config) -> Self {
        Self { config: Mutex::new(config), slots: Mutex::default() }
    }

    pub async fn invoke(&self, id: &str, invocation: Invocation) -> Result<Value, RpcError> {
        let id = if self.config.lock().is_multi_profile { id } else { DEFAULT };
        let slot = self.slot(id)?;
        let mut guard = slot.lock().await;
        let browser = match &mut *guard {
            Some(browser) => browser,
            None => guard.insert(self.prepare(id).map_err(|problem| ToolError::Unavailable.error(problem))?),
        };
        if let Err(error) = browser.toolbox.start().await {
            *guard = None;
            let is_missing = error.failure() == Failure::NoBrowser;
            return Err(ToolError::Unavailable
                .error(format!("{}{error}", if is_missing { "chromium binary not found: " } else { "" })));
        }
        let result = invocation.run(&browser.toolbox).await?;
        if result["ok"] == true {
            browser.last_success = Instant::now();
        }
        Ok(result)
    }

    fn slot(&self, id: &str) -> Result<BrowserSlot, RpcError> {
        let (limit, mut slots) = (self.config.lock().max_profiles, self.slots.lock());
        // A slot counts while it has a browser or a call.
        slots.retain(|_, slot| Arc::strong_count(slot) > 1 || slot.try_lock().is_ok_and(|guard| guard.is_some()));
        if slots.len() >= limit && !slots.contains_key(id) {
            let message = format!(
                "max profiles reached ({limit}). Raise NEXO_PLUGIN_BROWSER_MAX_PROFILES, or wait for an idle one to close"
            );
            return Err(ToolError::Unavailable.error(message));
        }
        Ok(slots.entry(id.into()).or_default().clone())
    }

    fn prepare(&self, id: &str) -> Result<Browser, String> {
        let config = self.config.lock();
        let profile = profile_of(&config, id);
        let wend = Wend::new(config.settings(&profile)?).map_err(|error| error.to_string())?;
        if config.is_multi_profile
            && !config.is_attached()
            && let Err(error) = label(&profile, id)
        {
            tracing::warn!("could not name the profile in {}: {error}", profile.display());
        }
        Ok(Browser { toolbox: Toolbox::unstarted(wend.clone()), wend, last_success: Instant::now() })
    }

    /// Closes each browser that has been idle for too long. Never returns.
    pub async fn evict_idle(&self) {
        let Some(limit) = self.config.lock().idle else { return std::future::pending().await };
        let mut sweeps = tokio::time::interval(SWEEP.min(limit / 2));
        loop {
            sweeps.tick().await;
            let ids: Vec<_> = self.slots.lock().keys().cloned().collect();
            for id in ids {
                let Some(slot) = self.slots.lock().get(&id).cloned() else { continue };
                // The lock is held until the browser has gone, so the next one finds its profile free.
                let Ok(mut guard) = slot.try_lock() else { continue };
                if let Some(browser) = guard.take_if(|browser| browser.last_success.elapsed() >= limit) {
                    let idle_secs = browser.last_success.elapsed().as_secs();
                    browser.wend.close().await;
                    crate::terminal::say(&format!("closed an idle browser: agent_id={id} idle_secs={idle_secs}"));
                }
            }
        }
    }

    pub async fn close(&self) {
        let close = |slot: BrowserSlot| async move {
            if let Some(browser) = slot.lock().await.take() {
                browser.wend.close().await;
            }
        };
        let closing: JoinSet<_> = self.slots.lock().values().cloned().map(close).collect();
        closing.join_all().await;
    }
}

fn profile_of(config: &Config, id: &str) -> PathBuf {
    let base = config.base();
    let is_in_use = || ["Default", "Local State"].iter().any(|name| base.join(name).exists());
    if !config.is_multi_profile || (id == DEFAULT && is_in_use()) { base } else { base.join("profiles").join(id) }
}

/// Gives the profile its agent's name and a colour, by which an operator can tell the windows apart.
fn label(profile: &Path, id: &str) -> io::Result<()> {
    let (folder, file) = (profile.join("Default"), profile.join("Default/Preferences"));
    wend_os::file::create_private(&folder)?;
    let mut preferences = match std::fs::read(&file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => serde_json::Map::new(),
        bytes => serde_json::from_slice(&bytes?)?,
    };
    let own = preferences.entry("profile").or_insert_with(|| json!({})).as_object_mut();
    let own = own.ok_or_else(|| io::Error::other("its preferences are not as Chromium writes them"))?;
    let digest = ring::digest::digest(&ring::digest::SHA256, id.as_bytes());
    let colour = i32::from_be_bytes([0xff, digest.as_ref()[0], digest.as_ref()[1], digest.as_ref()[2]]);
    own.extend([("name".into(), id.into()), ("profile_color".into(), colour.into())]);
    wend_session::folder::write_atomically(&file, &serde_json::to_vec(&preferences)?).map_err(io::Error::other)
}
