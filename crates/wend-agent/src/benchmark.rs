//! What `wend-eval` needs beyond the library. This module is no part of the promised API.

use std::time::Duration;

use serde_json::{Value, json};
use wend_browser_use::options::Options;
use wend_core::policy::{Policy, Site};
use wend_core::secret::Vault;
use wend_session::error::Result;

pub use crate::agent::benchmark::{CallLog, ModelClient, connect, episode_agent, next_episode};
use crate::session::Session;
use crate::settings::Settings;

/// The session of `wend-session` behind the library's.
pub fn core(session: &mut Session) -> &mut wend_session::Session {
    &mut session.core
}

/// The operator's policy.
pub fn policy(settings: &Settings) -> &Policy {
    &settings.policy
}

/// The operator's secrets.
pub fn vault(settings: &Settings) -> &Vault {
    &settings.vault
}

/// The agent's options: the operator's, over a suite's `defaults`.
pub fn options(settings: &Settings, defaults: &Value) -> Result<Options> {
    settings.agent.options(defaults)
}

/// Every setting that can change a score.
pub fn describe(settings: &Settings, defaults: &Value) -> Result<Value> {
    let mut described = json!(options(settings, defaults)?);
    described["llm_timeout_seconds"] = json!(settings.model.timeout.map(|limit| limit.as_secs_f64()));
    described["enable_api_actions"] = settings.agent.api.is_enabled.into();
    described["viewport"] = json!([settings.browser.viewport.width, settings.browser.viewport.height]);
    described["device_scale_factor"] = json!(settings.browser.device_scale_factor);
    Ok(described)
}

/// Keeps the HTTP actions from a server that would give away its answers, and gives the model a default timeout.
pub fn bar_server(settings: &mut Settings, server: Site, llm_timeout: Duration) {
    settings.agent.api.barred = Some(server);
    settings.model.timeout.get_or_insert(llm_timeout);
}
