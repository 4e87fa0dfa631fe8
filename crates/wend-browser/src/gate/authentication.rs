//! HTTP authentication, with a secret of the operator's that is bound to the site which asks.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use wend_core::report::Notice;
use wend_core::secret::placeholder;

use super::owner;
use crate::Error;
use crate::cdp::{CdpEvent, Connection};
use crate::secret_commands::fetch_secret;
use crate::state::Shared;

/// A secret whose name has this ending holds `USER:PASSWORD`.
const NAME_ENDING: &str = "http_auth";
const MAX_REMEMBERED: usize = 200;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Challenged {
    request_id: String,
    frame_id: String,
    resource_type: String,
    request: Address,
    auth_challenge: Challenge,
}

#[derive(Deserialize)]
struct Address {
    url: Url,
}

#[derive(Deserialize)]
struct Challenge {
    #[serde(default)]
    source: String,
}

pub fn authenticate(cdp: &Connection, event: &CdpEvent<'_>, contexts: Vec<Arc<Shared>>) {
    let Some(challenged) = event.parse::<Challenged>() else { return };
    let (cdp, session) = (cdp.clone(), event.session.to_owned());
    tokio::spawn(async move {
        let response = match owner(&challenged.frame_id, &contexts).await {
            Some(shared) if challenged.auth_challenge.source != "Proxy" => respond(shared, &challenged).await,
            _ => json!({ "response": "Default" }),
        };
        let params = json!({ "requestId": challenged.request_id, "authChallengeResponse": response });
        cdp.send(&session, "Fetch.continueWithAuth", params);
    });
}

async fn respond(shared: &Shared, challenged: &Challenged) -> Value {
    let url = &challenged.request.url;
    let is_allowed = |name: &&str| name.ends_with(NAME_ENDING) && shared.lock().policy.allows_secret(name, url);
    let name = shared.vault.names().find(is_allowed);
    let fetched = fetch_secret(&shared.vault, name.unwrap_or_default()).await;
    let reveal = |name| shared.vault.reveal(&placeholder(name), 0, fetched.as_ref().ok()?.as_slice()).ok()?;
    let (login, mut state) = (name.and_then(reveal), shared.lock());
    let origin = url.origin().ascii_serialization();
    let problem = match (name, login.as_ref().and_then(|login| login.expose().split_once(':'))) {
        (Some(name), _) if state.authenticated.contains(&challenged.request_id) => {
            format!("it did not accept the secret {name}")
        }
        (_, Some((username, password))) => {
            shared.journal.passwords().add(name, password);
            state.authenticated.push_front(challenged.request_id.clone());
            state.authenticated.truncate(MAX_REMEMBERED);
            return json!({ "response": "ProvideCredentials", "username": username, "password": password });
        }
        (Some(name), None) => {
            fetched.err().unwrap_or_else(|| format!("the secret {name} is not written as USER:PASSWORD"))
        }
        (None, None) => {
            format!("the operator gives it with --sensitive-data-domain '{origin}={NAME_ENDING}=USER:PASSWORD'")
        }
    };
    let reason = format!("{origin} asks for HTTP authentication (401), and {problem}");
    // In a window, a person can answer the browser's own prompt.
    let has_window = !shared.options.headless || shared.is_in_user_profile();
    let is_page = challenged.resource_type == "Document" && state.current == challenged.frame_id;
    if is_page && state.activity.running && !has_window {
        state.activity.failure.get_or_insert(Error::Navigation { url: url.to_string(), reason });
    } else {
        state.notify(Notice::Remark(reason));
    }
    json!({ "response": if has_window { "Default" } else { "CancelAuth" } })
}
