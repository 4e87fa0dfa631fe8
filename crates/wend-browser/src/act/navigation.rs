//! Commands to a tab as a whole: navigation, history, dialogs and the caller's scripts.

use serde_json::{Value, json};
use tokio::time::Instant;
use url::Url;

use crate::journal::Event;
use crate::protocol::Evaluated;
use crate::state::{MAX_TABS, Phase, Shared, Tab};
use crate::tabs::Tabs;
use crate::{Error, Result};

/// A command whose reply a dialog, or a question to a person, may hold back. `None` if one does.
pub async fn command(shared: &Shared, session: &str, method: &'static str, params: Value) -> Result<Option<Value>> {
    let limit =
        if method.starts_with("Runtime.") { shared.cdp.timeout } else { shared.options.navigation_timeout_ms.0 };
    let interruption = shared.until(Instant::now() + limit, |state| match state.tab().map(Tab::check) {
        Some(Err(Error::Crashed)) => Some(Err(Error::Crashed)),
        checked => (state.held().is_some() || matches!(checked, Some(Err(_)))).then_some(Ok(None)),
    });
    tokio::select! {
        reply = shared.cdp.with_timeout(limit).call(session, method, params) => reply.map(Some),
        interruption = interruption => interruption.unwrap_or(Err(Error::Unresponsive)),
    }
}

/// Readies the current tab to leave its page, and gives its session. A script that has frozen the page is stopped.
async fn begin_leaving(tabs: &Tabs) -> Result<String> {
    let session = tabs.session().await?;
    tabs.shared.update(|state| {
        let Some(tab) = state.tab_mut() else { return };
        if tab.is_stalled() {
            tabs.shared.cdp.send(&session, "Runtime.terminateExecution", json!({}));
        }
        tab.crashed = false;
        tab.enter(&tab.id.clone(), Phase::Requested);
    });
    Ok(session)
}

pub async fn navigate(tabs: &Tabs, url: &Url, new_tab: bool) -> Result<()> {
    match new_tab {
        true if tabs.shared.lock().tabs.len() >= MAX_TABS => {
            return Err(Error::Io(format!("{MAX_TABS} tabs are open, which is the limit. Close one first")));
        }
        true => tabs.open().await?,
        false => tabs.recover().await?,
    }
    let session = begin_leaving(tabs).await?;
    tabs.shared.lock().note_own_navigation(url.as_str());
    let reply = match command(&tabs.shared, &session, "Page.navigate", json!({ "url": url })).await {
        Err(Error::Unresponsive) => return Err(abandon_navigation(&tabs.shared, url.as_str())),
        reply => reply?.unwrap_or_default(),
    };
    // An aborted navigation is a download, an empty answer or a refusal at the gate. Events tell which.
    if let Some(code) = reply["errorText"].as_str().filter(|&code| code != "net::ERR_ABORTED") {
        tabs.shared.update(|state| state.activity.fallback_failure = Some(state.load_error(url.as_str(), code)));
    }
    Ok(())
}

pub async fn go_history(tabs: &Tabs, offset: i8) -> Result<()> {
    let history: Value = tabs.shared.cdp.call(&tabs.session().await?, "Page.getNavigationHistory", json!({})).await?;
    let at = history["currentIndex"].as_u64().and_then(|at| (at as usize).checked_add_signed(offset.into()));
    // A tab's first blank page is wend's doing, and not somewhere that the user has been.
    let entry = at.and_then(|at| history["entries"].get(at).filter(|entry| at > 0 || entry["url"] != "about:blank"));
    let entry = entry.ok_or(Error::NoHistory(if offset < 0 { "back" } else { "forward" }))?;
    let params = json!({ "entryId": entry["id"] });
    command(&tabs.shared, &begin_leaving(tabs).await?, "Page.navigateToHistoryEntry", params).await.map(drop)
}

pub async fn reload(tabs: &Tabs) -> Result<()> {
    command(&tabs.shared, &begin_leaving(tabs).await?, "Page.reload", json!({})).await.map(drop)
}

pub async fn answer_dialog(tabs: &Tabs, accept: bool, text: Option<String>) -> Result<()> {
    let text = text.or_else(|| tabs.shared.lock().tab().map(|tab| tab.default_answer.clone()));
    let params = json!({ "accept": accept, "promptText": text });
    tabs.shared.cdp.call::<Value>(&tabs.session().await?, "Page.handleJavaScriptDialog", params).await.map(drop)
}

/// Runs an expression, a function or a function's body in the page's own world.
pub async fn evaluate(tabs: &Tabs, script: &str) -> Result<Value> {
    let session = tabs.session().await?;
    tabs.shared.lock().note_script();
    let run = async |method, params| {
        let reply = command(&tabs.shared, &session, method, params).await?;
        let Some(evaluated) = reply.and_then(|reply| serde_json::from_value::<Evaluated>(reply).ok()) else {
            return Ok(Default::default());
        };
        evaluated.exception_details.map_or(Ok(evaluated.result), |exception| Err(Error::Thrown(exception.message())))
    };
    let params = |expression: &str| json!({ "expression": expression, "replMode": true, "awaitPromise": true, "userGesture": true });
    let result = match run("Runtime.evaluate", params(script)).await {
        Err(Error::Thrown(message)) if message.starts_with("SyntaxError: Illegal return") => {
            run("Runtime.evaluate", params(&format!("async () => {{ {script}\n}}"))).await?
        }
        result => result?,
    };
    let Some(object) = result.object_id else { return Ok(result.value.unwrap_or_default()) };
    let resolve = "function () { return typeof this === 'function' ? this() : this; }";
    let params =
        json!({ "objectId": object, "functionDeclaration": resolve, "awaitPromise": true, "returnByValue": true });
    Ok(run("Runtime.callFunctionOn", params).await?.value.unwrap_or_default())
}

pub fn abandon_navigation(shared: &Shared, url: &str) -> Error {
    let seconds = shared.options.navigation_timeout_ms.0.as_secs_f64();
    shared.update(|state| {
        let event = Event::new("network_timeout", format!("Navigation to {url} timed out after {seconds} s"));
        state.journal.tell(event.of(&state.current).at(url).detail("timeout_seconds", seconds));
        if let Some(tab) = state.tab_mut() {
            shared.cdp.send(&tab.session, "Page.stopLoading", json!({}));
            tab.enter(&tab.id.clone(), Phase::Ready);
        }
    });
    Error::Overdue { url: url.into(), seconds }
}
