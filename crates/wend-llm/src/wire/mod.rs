//! The four wire formats. Each turns a [`Call`] into a body, and a response into a [`Reply`].

mod anthropic;
mod gemini;
mod ollama;
mod openai;

use reqwest::header::{HeaderMap, HeaderValue};
use secrecy::ExposeSecret;
use serde_json::Value;
use url::Url;

use crate::choice::variable;
use crate::endpoint::Endpoint;
use crate::error::misconfigured;
use crate::extract::list;
use crate::provider::Id;
use crate::{Environment, Error, Image, Part, Schema, Unusable, Usage};

/// A question, as one model can take it.
pub struct Call<'a> {
    pub endpoint: &'a Endpoint,
    pub system: String,
    pub stable: &'a [String],
    pub parts: Vec<&'a Part>,
    pub format: Format<'a>,
}

/// What the server is to hold the model to.
#[derive(Clone, Copy)]
pub enum Format<'a> {
    Free,
    Json,
    Schema(&'a Schema),
    Tool { schema: &'a Schema, forced: bool },
}

#[derive(Debug, Default)]
pub struct Reply {
    pub text: String,
    pub reasoning: String,
    /// Why the model did not finish.
    pub stop: Option<Unusable>,
    pub usage: Usage,
    pub raw_usage: Value,
}

/// Adds the call to `fields`, which hold the sampling settings.
pub fn body(call: &Call<'_>, fields: Value) -> Result<Value, Error> {
    match call.endpoint.provider.id {
        Id::Anthropic => Ok(anthropic::body(call, fields)),
        Id::Gemini => gemini::body(call, fields),
        Id::Ollama => ollama::body(call, fields),
        _ => Ok(openai::body(call, fields)),
    }
}

/// `None` if the body is no reply in the provider's format.
pub fn parse_reply(endpoint: &Endpoint, reply: &Value) -> Option<Reply> {
    match endpoint.provider.id {
        Id::Anthropic => anthropic::parse_reply(reply),
        Id::Gemini => gemini::parse_reply(reply),
        Id::Ollama => ollama::parse_reply(reply),
        _ => openai::parse_reply(reply),
    }
}

/// Where a call goes.
pub fn url(endpoint: &Endpoint, environment: Environment<'_>) -> Result<Url, Error> {
    let model = endpoint.model.as_str();
    let has_version = endpoint.base_url.as_ref().is_some_and(|url| url.path().ends_with("/openai/v1"));
    match endpoint.provider.id {
        Id::Anthropic => endpoint.url(&["messages"]),
        Id::Gemini => endpoint.url(&["models", &format!("{}:generateContent", model.trim_start_matches("models/"))]),
        Id::Ollama => endpoint.url(&["api", "chat"]),
        // Azure's newer address names neither a deployment nor a date.
        Id::Azure if !has_version => {
            let mut url = endpoint.url(&["openai", "deployments", model, "chat", "completions"])?;
            if url.query_pairs().all(|(name, _)| name != "api-version") {
                let version = variable(environment, &["AZURE_OPENAI_API_VERSION"]);
                url.query_pairs_mut().append_pair("api-version", version.as_deref().unwrap_or("2024-12-01-preview"));
            }
            Ok(url)
        }
        _ => endpoint.url(&["chat", "completions"]),
    }
}

pub fn headers(endpoint: &Endpoint, fields: &Value, environment: Environment<'_>) -> Result<HeaderMap, Error> {
    let key = endpoint.key.as_ref().map(|key| key.expose_secret().to_owned());
    let mut wanted = vec![match endpoint.provider.id {
        Id::Azure => ("api-key", key),
        Id::Anthropic => ("x-api-key", key),
        Id::Gemini => ("x-goog-api-key", key),
        _ => ("authorization", key.map(|key| format!("Bearer {key}"))),
    }];
    match endpoint.provider.id {
        Id::Anthropic => {
            let version = variable(environment, &["ANTHROPIC_VERSION"]).unwrap_or_else(|| "2023-06-01".into());
            let is_in_beta = fields.get("output_config").is_some() && endpoint.model.contains("opus-4-5");
            wanted.push(("anthropic-version", Some(version)));
            wanted.push(("anthropic-beta", is_in_beta.then(|| "effort-2025-11-24".into())));
        }
        Id::OpenRouter => {
            let title = variable(environment, &["OPENROUTER_X_TITLE", "OPENROUTER_APP_TITLE"]);
            wanted.push(("http-referer", variable(environment, &["OPENROUTER_HTTP_REFERER", "OPENROUTER_APP_URL"])));
            wanted.extend([("x-title", title.clone()), ("x-openrouter-title", title)]);
        }
        _ => {}
    }
    let mut headers = HeaderMap::new();
    for (name, text) in wanted.into_iter().filter_map(|(name, text)| Some((name, text?))) {
        let Ok(mut value) = HeaderValue::from_str(&text) else {
            return misconfigured(format!(
                "the variable for the {name} header holds a line break or control character"
            ));
        };
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}

impl Call<'_> {
    /// The user's message, with the texts that follow each other joined.
    fn merged(&self) -> Vec<Part> {
        let mut merged = vec![Part::Text(self.stable.concat())];
        for &part in &self.parts {
            match (merged.last_mut(), part) {
                (Some(Part::Text(text)), Part::Text(more)) => text.push_str(more),
                _ => merged.push(part.clone()),
            }
        }
        merged.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        merged
    }

    /// The media type and base64 text, for a provider that fetches no image itself.
    fn inline<'i>(&self, image: &'i Image) -> Result<(&'i str, &'i str), Error> {
        let name = self.endpoint.provider.name();
        image.inline().ok_or_else(|| {
            Error::Configuration(format!("{name} fetches no image from a URL. Give the image as a file"))
        })
    }
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
