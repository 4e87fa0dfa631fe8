//! The five wire formats. Each turns a [`Call`] into a body, and a response into a [`Reply`].

mod anthropic;
mod caching;
mod gemini;
mod ollama;
mod openai;
mod responses;

pub use caching::Caching;
use reqwest::header::{HeaderMap, HeaderValue};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use url::Url;

use crate::choice::variable;
use crate::endpoint::Endpoint;
use crate::error::misconfigured;
use crate::extract::list;
use crate::generation::Generation;
use crate::provider::Id;
use crate::schema::{Dialect, for_groq};
use crate::{Environment, Error, Image, OpenAiApi, Part, Schema, Unusable, Usage};

const TOOL_DESCRIPTION: &str = "Give your answer";

/// A question, as one model can take it.
pub struct Call<'a> {
    pub endpoint: &'a Endpoint,
    pub system: String,
    pub stable: &'a [String],
    pub parts: &'a [Part],
    pub format: Format<'a>,
    pub caching: Caching,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Anthropic,
    Gemini,
    Ollama,
}

impl Api {
    /// The API to try first. Many servers that speak Chat Completions have no Responses API.
    pub fn of(endpoint: &Endpoint) -> Self {
        let has_responses = endpoint.is_azure_v1() || (endpoint.provider.id == Id::OpenAi && endpoint.is_at_own_host());
        match (endpoint.provider.id, endpoint.openai_api) {
            (Id::Anthropic, _) => Self::Anthropic,
            (Id::Gemini, _) => Self::Gemini,
            (Id::Ollama, _) => Self::Ollama,
            (_, Some(OpenAiApi::Responses)) => Self::Responses,
            (_, None) if has_responses && Generation::of(&endpoint.model).is_gpt_from((5, 0)) => Self::Responses,
            _ => Self::Chat,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Chat => "Chat Completions",
            Self::Responses => "the Responses API",
            Self::Anthropic => "the Messages API",
            Self::Gemini => "generateContent",
            Self::Ollama => "Ollama's chat API",
        }
    }

    /// Adds the call to `fields`, which hold the sampling settings.
    pub fn body(self, call: &Call<'_>, fields: Value) -> Result<Value, Error> {
        match self {
            Self::Chat => Ok(openai::body(call, fields)),
            Self::Responses => Ok(responses::body(call, fields)),
            Self::Anthropic => Ok(anthropic::body(call, fields)),
            Self::Gemini => gemini::body(call, fields),
            Self::Ollama => ollama::body(call, fields),
        }
    }

    /// `None` if the body is no reply in this format.
    pub fn parse_reply(self, reply: &Value) -> Option<Reply> {
        match self {
            Self::Chat => openai::parse_reply(reply),
            Self::Responses => responses::parse_reply(reply),
            Self::Anthropic => anthropic::parse_reply(reply),
            Self::Gemini => gemini::parse_reply(reply),
            Self::Ollama => ollama::parse_reply(reply),
        }
    }

    /// Where a call goes.
    pub fn url(self, endpoint: &Endpoint, environment: Environment<'_>) -> Result<Url, Error> {
        let model = endpoint.model.as_str();
        let is_dated_azure = endpoint.provider.id == Id::Azure && !endpoint.is_azure_v1();
        match self {
            Self::Anthropic => endpoint.url(&["messages"]),
            Self::Gemini => {
                endpoint.url(&["models", &format!("{}:generateContent", model.trim_start_matches("models/"))])
            }
            Self::Ollama => endpoint.url(&["api", "chat"]),
            Self::Responses if is_dated_azure => {
                let mut url = endpoint.url(&["openai", "v1", "responses"])?;
                // The date of an `api-version` belongs to the older address.
                url.set_query(None);
                Ok(url)
            }
            Self::Responses => endpoint.url(&["responses"]),
            Self::Chat if is_dated_azure => {
                let mut url = endpoint.url(&["openai", "deployments", model, "chat", "completions"])?;
                if url.query_pairs().all(|(name, _)| name != "api-version") {
                    let version = variable(environment, &["AZURE_OPENAI_API_VERSION"]);
                    let version = version.as_deref().unwrap_or("2024-12-01-preview");
                    url.query_pairs_mut().append_pair("api-version", version);
                }
                Ok(url)
            }
            Self::Chat => endpoint.url(&["chat", "completions"]),
        }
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
        for part in self.parts {
            match (merged.last_mut(), part) {
                (Some(Part::Text(text)), Part::Text(more)) => text.push_str(more),
                _ => merged.push(part.clone()),
            }
        }
        merged.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        merged
    }

    /// A schema that the server is to enforce, as both of OpenAI's APIs take it.
    fn named_schema(&self, schema: &Schema) -> Value {
        let dialect = if self.endpoint.provider.is_self_hosted() { Dialect::Grammar } else { Dialect::Strict };
        json!({ "name": schema.name(), "strict": true, "schema": self.written(schema, dialect) })
    }

    /// A schema as the parameters of a tool.
    fn parameters(&self, schema: &Schema) -> Value {
        self.written(schema, Dialect::Plain)
    }

    fn written(&self, schema: &Schema, dialect: Dialect) -> Value {
        let written = schema.written(dialect);
        if self.endpoint.provider.id == Id::Groq { for_groq(written) } else { written.clone() }
    }

    /// The media type and base64 text, for a provider that fetches no image itself.
    fn inline<'i>(&self, image: &'i Image) -> Result<(&'i str, &'i str), Error> {
        let name = self.endpoint.provider.name();
        image.inline().ok_or_else(|| {
            Error::Configuration(format!("{name} fetches no image from a URL. Give the image as a file"))
        })
    }
}

fn text_block(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
