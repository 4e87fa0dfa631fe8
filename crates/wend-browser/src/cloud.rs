//! Browser Use Cloud: having a browser made there, and stopping it.

use std::path::PathBuf;
use std::time::Duration;

use reqwest::Method;
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use serde_json::{Value, json};
use url::Url;
use wend_core::text::clip;

use crate::{CloudError, Error, Options, Result, remote, web};

const BASE: &str = "https://api.browser-use.com";
const TIMEOUT: Duration = Duration::from_secs(30);

pub struct CloudBrowser {
    pub id: String,
    pub cdp_url: Url,
    /// Where a person can watch it.
    pub live_url: Option<String>,
}

pub async fn create(options: &Options) -> Result<CloudBrowser> {
    let mut params = json!(options.cloud_browser_params.clone().unwrap_or_default());
    // The service solves CAPTCHAs unless it is told not to, and wend never gets round a bot check.
    params["solveCaptchas"] = false.into();
    let made = ask(options, None, &params).await?;
    let lacks = |what| Error::Cloud(CloudError::Failed("create", format!("its answer has no {what}")));
    let id = made["id"].as_str().ok_or_else(|| lacks("id"))?.to_owned();
    let Some(cdp_url) = made["cdpUrl"].as_str().and_then(|url| url.parse().ok()) else {
        let _ = stop(options, &id).await;
        return Err(lacks("cdpUrl"));
    };
    Ok(CloudBrowser { id, cdp_url, live_url: made["liveUrl"].as_str().map(Into::into) })
}

pub async fn stop(options: &Options, id: &str) -> Result<()> {
    ask(options, Some(id), &json!({ "action": "stop" })).await.map(drop).map_err(Error::Cloud)
}

/// Creates a browser, or changes the one with `id`.
async fn ask(options: &Options, id: Option<&str>, body: &Value) -> std::result::Result<Value, CloudError> {
    let (verb, method) = if id.is_some() { ("stop", Method::PATCH) } else { ("create", Method::POST) };
    let failed = |why: String| CloudError::Failed(verb, why);
    let mut url = options.cloud_api_base_url.clone().or(BASE.parse().ok()).ok_or_else(|| failed(BASE.into()))?;
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(["api", "v2", "browsers"]).extend(id);
    }
    let key = options.cloud_api_key.clone().or_else(saved_key).ok_or(CloudError::NoKey)?;
    let mut headers = HeaderMap::new();
    headers.insert("x-browser-use-api-key", key.trim().parse().map_err(|_| CloudError::NoKey)?);
    headers.extend(remote::headers(options));
    let request = web::client(&url, Policy::none()).map_err(failed)?.request(method, url).timeout(TIMEOUT);
    let broken = |error: reqwest::Error| {
        if error.is_timeout() { CloudError::Timeout(verb, TIMEOUT.as_secs()) } else { failed(web::cause(error)) }
    };
    let answer = request.json(body).headers(headers).send().await.map_err(broken)?;
    let status = answer.status().as_u16();
    let answer = web::json(answer).await.map_err(broken)?;
    match (status, id) {
        (200..300, _) => Ok(answer),
        (401 | 403, _) => Err(CloudError::Unauthorized(status)),
        (404, Some(id)) => Err(CloudError::NotFound(id.into())),
        _ => Err(failed(match &answer["detail"] {
            Value::Null => format!("HTTP {status}"),
            detail => format!("HTTP {status}, {}", clip(&detail.to_string().replace(key.trim(), "…"), 400)),
        })),
    }
}

/// The key that browser-use's own sign-in has left.
fn saved_key() -> Option<String> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let config = || variable("XDG_CONFIG_HOME").or_else(|| Some(std::env::home_dir()?.join(".config")));
    let folder = variable("BROWSER_USE_CONFIG_DIR").or_else(|| Some(config()?.join("browseruse")))?;
    let saved: Value = serde_json::from_slice(&std::fs::read(folder.join("cloud_auth.json")).ok()?).ok()?;
    saved["api_token"].as_str().filter(|key| !key.is_empty()).map(Into::into)
}
