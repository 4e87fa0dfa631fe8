//! The HTTP actions.

use std::time::Duration;

use serde_json::{Map, Value};
use wend_core::text::text_of;
use wend_core::verb::{HttpCall, Verb};
use wend_session::error::{Error, Result};

use super::ActionList;

const TIMEOUT: Duration = Duration::from_secs(30);
const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

impl ActionList<'_, '_, '_> {
    pub(super) fn http(
        &self,
        method: &str,
        url: String,
        body: Option<Value>,
        headers: Option<Map<String, Value>>,
    ) -> Result<Verb> {
        let method = method.trim().to_uppercase();
        if !METHODS.contains(&method.as_str()) {
            return Err(Error::input(format!("the method must be one of {}", METHODS.join(", "))));
        }
        let given = headers.iter().flatten();
        let mut headers: Vec<_> = given.map(|(name, value)| (name.to_lowercase(), text_of(value))).collect();
        let body = body.as_ref().map(text_of).unwrap_or_default();
        // A model that is held to a schema can give an object only as a string.
        let is_json = serde_json::from_str::<Value>(&body).is_ok_and(|json| json.is_object() || json.is_array());
        if is_json && headers.iter().all(|(name, _)| name != "content-type") {
            headers.push(("content-type".into(), "application/json".into()));
        }
        let api = &self.actions.settings.api;
        let (timeout, domains) = (api.timeout.unwrap_or(TIMEOUT), api.domains.clone());
        let call = Box::new(HttpCall { headers, body, timeout, domains, barred: api.barred.clone() });
        Ok(Verb::Http { method, url, call })
    }
}
