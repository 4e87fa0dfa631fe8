//! Where each of the five tools runs: in a session of its own, or in one that outlives the call.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::{Value, json};
use wend_agent::browser_use::{self, Request};
use wend_agent::{Error, Settings, Wend};

use crate::raw_settings::RawSettings;
use crate::sessions::{OpenMode, Requester, SessionReply, Sessions};

pub struct Tools {
    wend: Wend,
    pub sessions: Sessions,
    /// A lock for each session, which keeps the calls to it in the order they came.
    locks: Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>,
}

impl Tools {
    pub fn new(given: RawSettings, settings: Settings) -> Result<Self, Error> {
        let sessions = Sessions::new(&settings.state()?, given);
        Ok(Self { wend: Wend::new(settings)?, sessions, locks: Mutex::default() })
    }

    /// Closes the browser of the one-off calls. Persistent sessions live on.
    pub async fn close(&self) {
        self.wend.close().await;
    }

    pub async fn call(&self, tool: &str, arguments: Value, requester: Requester) -> Result<SessionReply, Error> {
        browser_use::check(tool, &arguments)?;
        let id = arguments["session_id"].as_str().map(str::to_owned);
        let lock = id.as_deref().map(|id| self.session_lock(id));
        let _guard = if let Some(lock) = &lock { Some(lock.lock().await) } else { None };
        if tool == "browser_use_session" {
            return self.manage(id.as_deref(), &arguments, requester).await;
        }
        let request = Request::new(tool, &arguments)?;
        let Some(id) = id else { return Ok(self.wend.answer_once(requester.into_caller(true), &request).await.into()) };
        let mode = if request.url().is_some() { OpenMode::Either(None) } else { OpenMode::Existing };
        self.sessions.open(&id, mode).await?.call(tool, arguments, requester).await
    }

    fn session_lock(&self, id: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut locks = self.locks.lock();
        locks.retain(|_, session_lock| session_lock.strong_count() > 0);
        let session_lock = locks.get(id).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(id.into(), Arc::downgrade(&session_lock));
        session_lock
    }

    async fn manage(&self, id: Option<&str>, arguments: &Value, requester: Requester) -> Result<SessionReply, Error> {
        let operation = arguments["operation"].as_str().unwrap_or_default();
        let lacking = |name| Error::input(format!("{operation} needs {name}"));
        let named = || id.ok_or_else(|| lacking("session_id"));
        let mut content = match operation {
            "start" => {
                let (id, url) = (named()?, arguments["url"].as_str().filter(|url| !url.trim().is_empty()));
                let state = json!({ "url": url.ok_or_else(|| lacking("url"))?, "screenshot": arguments["screenshot"] });
                let mut reply =
                    self.sessions.open(id, OpenMode::New).await?.call("browser_use_state", state, requester).await?;
                if let Some(error) = reply.error() {
                    self.sessions.stop(id).await.ok();
                    return Err(error);
                }
                json!({ "session": self.sessions.record(id)?, "state": reply.value.get_or_insert_default()["state"].take() })
            }
            "stop" => json!({ "session": self.sessions.stop(named()?).await? }),
            "list" => json!({ "sessions": self.sessions.list() }),
            _ => {
                let cleaned = self.sessions.clean_up(id, arguments["force"] == true).await?;
                json!({ "cleaned_sessions": cleaned, "sessions": self.sessions.list() })
            }
        };
        if let Some(members) = content.as_object_mut() {
            members.retain(|_, value| *value != json!([]));
        }
        Ok(SessionReply::of(content))
    }
}
