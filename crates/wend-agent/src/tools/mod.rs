//! The tools that a user's own agent calls. Every server and command line for them is a view of this one table.

mod calls;
mod commands;
mod cookies;
mod last_look;
mod table;

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Map, Value};
pub use table::Tool;
use wend_core::step::Step;
use wend_session::error::{Error, Result};

use crate::browser_use::Request;
use crate::{Caller, Reply, Session, Wend};

const DEFAULT_SESSION: &str = "default";
const BLANK: &str = "about:blank";
const MAX_SESSIONS: usize = 256;

type Slot = Arc<tokio::sync::Mutex<Session>>;

/// The address that the first of some lines opens.
fn first_address(lines: &str) -> Option<String> {
    match lines.lines().next()?.parse::<Step>().ok()?.verb {
        wend_core::verb::Verb::Open { url, .. } => Some(url),
        _ => None,
    }
}

/// The tools, over any number of named sessions in one browser. Sessions run side by side, and the calls to one
/// of them in the order in which they began.
pub struct Toolbox {
    wend: Wend,
    sessions: Mutex<Sessions>,
}

#[derive(Default)]
struct Sessions {
    named: HashMap<String, Slot>,
    /// A session made ready in advance, for whichever name is used first.
    spare: Option<Slot>,
}

impl Toolbox {
    /// Starts the browser in the background, so that it is ready by the first call. Needs a Tokio runtime.
    pub fn new(wend: Wend) -> Self {
        Self::around(wend.clone(), wend.session())
    }

    /// Like [`Self::new`], with `session` for the first name that is used.
    pub fn around(wend: Wend, session: Session) -> Self {
        let spare = Slot::new(session.into());
        // A failure comes up again at the first call, where there is someone to tell. A cloud browser is paid for, and
        // a request for one that has failed may have made one all the same, so it is asked for only then.
        // A person's own browser asks them for leave, which is not to come out of the blue.
        let options = wend.browser.options();
        let starts_early = !options.is_in_cloud() && !options.attach;
        if let Some(mut session) = spare.clone().try_lock_owned().ok().filter(|_| starts_early) {
            tokio::spawn(async move { session.core.page().await.map(drop) });
        }
        Self { wend, sessions: Mutex::new(Sessions { named: HashMap::new(), spare: Some(spare) }) }
    }

    /// Starts nothing before the first call.
    pub fn unstarted(wend: Wend) -> Self {
        Self { wend, sessions: Mutex::default() }
    }

    /// Sees that the default session has a browser, and a new one if its last has exited.
    pub async fn start(&self) -> Result<()> {
        let slot = self.slot(DEFAULT_SESSION)?;
        let mut session = slot.lock().await;
        match session.core.page().await {
            Err(error) if error.cause() == Some(&wend_session::Cause::BrowserLost) => {
                session.runner().0.call(Step::open(BLANK)).await.map(drop)
            }
            page => page.map(drop),
        }
    }

    /// Whether the default session has left the blank page that it begins with.
    pub async fn has_page(&self) -> bool {
        let Ok(slot) = self.slot(DEFAULT_SESSION) else { return false };
        slot.lock().await.core.url() != BLANK
    }

    /// Adds grants to the default session, which keeps its tabs and cookies. Each is the name and the value of a flag for
    /// which [`crate::Setting::is_grant`] holds. If one is faulty, none is added. Pass only what the operator has typed.
    pub async fn allow(&self, flags: &[(String, String)]) -> Result<()> {
        let grants = flags.iter().map(|(name, value)| crate::settings::parse_grants(name, value));
        let grants = grants.collect::<Result<Vec<_>>>()?;
        let slot = self.slot(DEFAULT_SESSION)?;
        let mut session = slot.lock().await;
        for granted in grants.into_iter().flatten() {
            session.core.grant(granted);
        }
        if let Some(page) = session.core.page_if_open() {
            // This fails only where the browser is lost, and the next one starts with the new policy.
            page.context().watch_loopback().await;
        }
        Ok(())
    }

    /// The tools worth offering: a tool that the policy would always refuse is left out.
    pub fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        Tool::all()
            .filter(|tool| !tool.is_shell_only)
            .filter(|tool| tool.needs.is_none_or(|category| self.wend.settings.policy.may_allow(category)))
    }

    /// Calls a tool, or returns `None` if there is no such tool. Dropping the future stops the action.
    pub async fn call(&self, name: &str, arguments: Map<String, Value>) -> Option<Reply> {
        self.call_for(Caller::default(), name, arguments).await
    }

    /// Like [`Self::call`], for a caller who can be asked, or is to be told of each step.
    pub async fn call_for(&self, caller: Caller, name: &str, arguments: Map<String, Value>) -> Option<Reply> {
        let tool = Tool::all().find(|tool| tool.name == name)?;
        let mut reply = self.call_tool(tool, arguments, caller).await.unwrap_or_else(|error| Reply::failed(&error, ""));
        let vault = &self.wend.settings.vault;
        vault.redact_in_place(&mut reply.text);
        if let Some(value) = &mut reply.value {
            vault.redact_json(value);
        }
        Some(reply)
    }

    /// Answers one of browser-use-rs's tools in the default session. The reply's `value` is its structured content.
    pub async fn answer(&self, caller: Caller, request: &Request) -> Reply {
        match self.slot(DEFAULT_SESSION) {
            Ok(slot) => crate::browser_use::answer(&mut *slot.lock().await, caller, request).await,
            Err(error) => Reply::failed(&error, ""),
        }
    }

    async fn call_tool(&self, tool: &Tool, arguments: Map<String, Value>, mut caller: Caller) -> Result<Reply> {
        let arguments = tool.check(arguments)?;
        let text = |name| arguments.get(name).and_then(Value::as_str);
        let name = text("session").unwrap_or(DEFAULT_SESSION);
        let slot = self.slot(name)?;
        let mut session = slot.lock().await;
        if tool.name != "browser_close" {
            let learner = &session.learner.clone();
            let (mut runner, context) = session.runner();
            let start = text("flow").filter(|_| caller.has_typed_lines).and_then(first_address);
            caller.begin_call(&mut runner, text("url").or(start.as_deref()))?;
            let reply = calls::ToolCall { runner: &mut runner, context, learner, caller: &caller }
                .reply(tool.call(arguments.clone()))
                .await;
            return Ok(reply.without_passwords(runner.session.passwords()));
        }
        // Calls that wait behind this one get a fresh session.
        std::mem::replace(&mut *session, self.wend.session()).close().await;
        let mut sessions = self.sessions.lock();
        if Arc::strong_count(&slot) == 2 {
            sessions.named.remove(name);
        }
        Ok(Reply::text("Closed".into()))
    }

    fn slot(&self, name: &str) -> Result<Slot> {
        let Sessions { named, spare } = &mut *self.sessions.lock();
        if named.len() >= MAX_SESSIONS && !named.contains_key(name) {
            return Err(Error::failed(format!(
                "{MAX_SESSIONS} sessions are open, which is the limit. Close one with browser_close"
            )));
        }
        let new = || spare.take().unwrap_or_else(|| Slot::new(self.wend.session().into()));
        Ok(named.entry(name.to_owned()).or_insert_with(new).clone())
    }
}
