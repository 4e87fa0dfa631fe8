//! The HTTP actions.

use std::time::Duration;

use serde_json::Value;
use wend_core::step::{Action as Verb, HttpCall};
use wend_core::text::text_of;
use wend_session::error::{Error, Result};

use super::ActionList;
use crate::{Action, ActionResult};

const TIMEOUT: Duration = Duration::from_secs(30);
const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

impl ActionList<'_, '_, '_> {
    pub(super) async fn http(&mut self, action: &Action) -> Result<ActionResult> {
        let usual = if action.name() == "http_post" { "POST" } else { "GET" };
        let method = action.optional("method").unwrap_or(usual).trim().to_uppercase();
        if !METHODS.contains(&method.as_str()) {
            return Err(Error::input(format!("the method must be one of {}", METHODS.join(", "))));
        }
        let given = action.given["headers"].as_object().into_iter().flatten();
        let mut headers: Vec<_> = given.map(|(name, value)| (name.to_lowercase(), text_of(value))).collect();
        let body = action.given.get("body").map(text_of).unwrap_or_default();
        // A model that is held to a schema can give an object only as a string.
        let is_json = serde_json::from_str::<Value>(&body).is_ok_and(|json| json.is_object() || json.is_array());
        if is_json && headers.iter().all(|(name, _)| name != "content-type") {
            headers.push(("content-type".into(), "application/json".into()));
        }
        let api = &self.actions.settings.api;
        let (timeout, domains) = (api.timeout.unwrap_or(TIMEOUT), api.domains.clone());
        let call = HttpCall {
            method,
            url: action.text("url").into(),
            headers,
            body,
            timeout,
            domains,
            barred: api.barred.clone(),
        };
        let done = self.actions.runner.call(Verb::Http(Box::new(call))).await?;
        Ok(ActionResult::saying(done.output.to_text()))
    }
}
