//! `wend login`: a window in which a person signs in, on a profile that later runs use.

use std::collections::HashSet;

use serde_json::Map;
use tokio::io::{AsyncBufReadExt, BufReader};
use wend_agent::{Error, Events, EventsError, Failure, Toolbox, Wend};

use crate::raw_settings::RawSettings;
use crate::sessions::{Requester, SessionReply};
use crate::terminal;

/// These rules are about what an agent does, and here a person does it all. The grants end with the command.
const FOR_A_PERSON: &str = "robots,sensitive-site,write,challenge";

pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(target_os = "macos", windows)) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

pub async fn run(url: &str, given: &RawSettings) -> Result<(), Error> {
    let profile =
        ["profile", "user-data-dir"].into_iter().find_map(|name| Some(format!("--{name} {}", given.value(name)?)));
    let profile =
        profile.ok_or_else(|| Error::input("name the profile that is to keep the login, with --profile NAME"))?;
    if !has_display() {
        return Err(Error::input(
            "signing in needs a window, and there is no display. Run this on a desktop, or over ssh -X",
        ));
    }
    let mut settings = given.settings()?;
    for (name, value) in [("headed", "true"), ("no-viewport", "true"), ("isolated", "false"), ("allow", FOR_A_PERSON)] {
        settings.set(name, value)?;
    }
    let wend = Wend::new(settings)?;
    let session = wend.session();
    let (events, toolbox) = (session.subscribe(), Toolbox::around(wend.clone(), session));
    let result = tokio::select! {
        result = sign_in(&toolbox, url) => result,
        () = windows_closed(events) => Ok(()),
        () = crate::interrupted() => Ok(()),
    };
    wend.close().await;
    result?;
    terminal::say(&format!("Later runs use this profile with {profile}"));
    Ok(())
}

async fn sign_in(toolbox: &Toolbox, url: &str) -> Result<(), Error> {
    let (caller, arguments) = (Requester::operator().into_caller(true), Map::from_iter([("url".into(), url.into())]));
    let reply =
        toolbox.call_for(caller, "browser_navigate", arguments).await.map(SessionReply::from).unwrap_or_default();
    // A sign-in page may well answer 401.
    if let Some(error) = reply.error().filter(|_| !matches!(reply.cause, Some(Failure::HttpStatus(400..=409)))) {
        return Err(error);
    }
    terminal::say("Sign in in the window. Then close it, or press Enter here.");
    match BufReader::new(tokio::io::stdin()).lines().next_line().await {
        Ok(Some(_)) => Ok(()),
        _ => std::future::pending().await,
    }
}

async fn windows_closed(mut events: Events) {
    let mut tabs = HashSet::new();
    loop {
        match events.next().await.map(|event| (event.kind, event.target_id)) {
            Ok(("target_created" | "navigation_completed", Some(tab))) => drop(tabs.insert(tab)),
            Ok(("target_closed", Some(tab))) if tabs.remove(&tab) && tabs.is_empty() => return,
            Ok(("browser_stopped", _)) if !tabs.is_empty() => return,
            Err(EventsError::Closed) => return,
            _ => {}
        }
    }
}
