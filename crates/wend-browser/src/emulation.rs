//! Telling each tab, frame and worker what its context emulates.

use std::collections::BTreeSet;

use futures_util::future::join_all;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use wend_core::emulation::{Emulation, unknown_timezone};

use crate::frame::FRAME_TIMEOUT;
use crate::state::{Shared, Tab};
use crate::{Error, Result};

type Command = (&'static str, Value);

/// The parameters that set the user agent and the language.
pub fn identity(shared: &Shared, emulation: &Emulation) -> Value {
    let own = &shared.egress.user_agent;
    let mut params =
        json!({ "userAgent": emulation.device.map_or_else(|| own.clone(), |device| device.user_agent(own)) });
    if let Some(locale) = &emulation.locale {
        params["acceptLanguage"] = locale.as_str().into();
    }
    params
}

fn touch(emulation: &Emulation) -> Command {
    ("Emulation.setTouchEmulationEnabled", json!({ "enabled": emulation.device.is_some(), "maxTouchPoints": 5 }))
}

/// Takes a picture. One that reaches beyond the viewport has the browser apply its launch settings anew, both before and
/// after, and those give the page a mouse. So a phone is given its touch screen again each time.
pub async fn capture(shared: &Shared, session: &str, params: Value) -> Result<Value> {
    let (is_due, (method, again)) = {
        let emulation = shared.emulation.lock();
        (emulation.device.is_some() && params["captureBeyondViewport"] == true, touch(&emulation))
    };
    let keep_touch = || {
        let sessions = shared.lock().tab().filter(|_| is_due).map(sessions_of).unwrap_or_default();
        sessions.iter().for_each(|session| shared.cdp.send(session, method, again.clone()));
    };
    let captured = shared.cdp.call(session, "Page.captureScreenshot", params);
    keep_touch();
    let captured = captured.await;
    keep_touch();
    captured
}

/// With its touch screen gone a tab has no pointer at all, until a picture has the browser apply its settings anew.
async fn restore_mouse(shared: &Shared, session: &str) {
    let clip = json!({ "x": 0, "y": 0, "width": 1, "height": 1, "scale": 1 });
    let params = json!({ "clip": clip, "captureBeyondViewport": true });
    // A tab that draws nothing has its settings applied all the same.
    let _ = shared.cdp.with_timeout(FRAME_TIMEOUT).call::<IgnoredAny>(session, "Page.captureScreenshot", params).await;
}

fn sessions_of(tab: &Tab) -> BTreeSet<String> {
    tab.frames.values().map(|frame| frame.session.clone()).collect()
}

fn timezone(emulation: &Emulation) -> Command {
    ("Emulation.setTimezoneOverride", json!({ "timezoneId": emulation.timezone.as_deref().unwrap_or_default() }))
}

pub fn network(emulation: &Emulation) -> Command {
    let params =
        json!({ "offline": emulation.offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    ("Network.emulateNetworkConditions", params)
}

/// The commands that take a tab or a frame from `old` to `new`, apart from its size and its identity.
fn changes(old: &Emulation, new: &Emulation) -> Vec<Command> {
    let scheme = json!({ "features": [{ "name": "prefers-color-scheme", "value": new.color_scheme }] });
    let locale = json!({ "locale": new.locale.as_deref().unwrap_or_default() });
    let commands = [
        (old.device.is_some() != new.device.is_some(), touch(new)),
        (old.color_scheme != new.color_scheme, ("Emulation.setEmulatedMedia", scheme)),
        (old.locale != new.locale, ("Emulation.setLocaleOverride", locale)),
        (old.timezone != new.timezone, timezone(new)),
        (old.offline != new.offline, network(new)),
    ];
    commands.into_iter().filter_map(|(is_due, command)| is_due.then_some(command)).collect()
}

/// Sets up a new tab, or a frame in a process of its own.
pub fn set_up(shared: &Shared, session: &str) {
    let emulation = shared.emulation.lock().clone();
    if emulation != Emulation::default() {
        for (method, params) in changes(&Emulation::default(), &emulation) {
            // A process has one locale and one time zone, which only its first tab can set.
            drop(shared.cdp.call::<IgnoredAny>(session, method, params));
        }
    }
}

/// Changes what every open tab and frame emulates, and each later one.
pub async fn change(shared: &Shared, new: Emulation) -> Result<()> {
    let old = shared.emulation.lock().clone();
    // The browser keeps one set of network conditions, so this would let the held messages go.
    if old.offline != new.offline && shared.lock().writes.first.is_holding() {
        return Err(Error::BadArgument("a flow that has a plan cannot go offline before its first write".into()));
    }
    let (current, tabs, sessions) = {
        let state = shared.lock();
        // A tab that was there before wend is left as it is, unless it is the one in use.
        let own = || state.tabs.iter().filter(|tab| !tab.was_found || tab.id == state.current);
        let tabs: Vec<_> = own().map(|tab| tab.session.clone()).collect();
        (state.tab().map(|tab| tab.session.clone()), tabs, own().flat_map(sessions_of).collect::<Vec<_>>())
    };
    let call = |session: &str, (method, params): Command| shared.cdp.call::<IgnoredAny>(session, method, params);
    if let Some(zone) = new.timezone.as_ref().filter(|_| old.timezone != new.timezone) {
        let answers = join_all(sessions.iter().map(|session| call(session, timezone(&new)))).await;
        if answers.iter().any(|own| matches!(own, Err(Error::Protocol { message, .. }) if message.contains("Invalid")))
        {
            return Err(Error::BadArgument(unknown_timezone(zone)));
        }
    }
    shared.emulation.lock().clone_from(&new);
    let size = shared.metrics(&new).unwrap_or(("Emulation.clearDeviceMetricsOverride", json!({})));
    let mut awaited = Vec::new();
    for session in &sessions {
        let identity = ("Emulation.setUserAgentOverride", identity(shared, &new));
        let size = tabs.contains(session).then(|| size.clone());
        for command in size.into_iter().chain([identity]).chain(changes(&old, &new)) {
            let answer = call(session, command);
            awaited.extend((current.as_ref() == Some(session)).then_some(answer));
        }
    }
    for answer in join_all(awaited).await {
        match answer {
            // Another tab of the same process has set it.
            Err(Error::Protocol { message, .. }) if message.contains("already in effect") => {}
            answer => drop(answer?),
        }
    }
    if old.device.is_some() && new.device.is_none() {
        join_all(tabs.iter().map(|session| restore_mouse(shared, session))).await;
    }
    Ok(())
}
