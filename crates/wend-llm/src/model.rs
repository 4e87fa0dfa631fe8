//! One model: a call with its retries, and the features that the model turns out not to support.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use reqwest::RequestBuilder;
use reqwest::header::HeaderMap;
use secrecy::ExposeSecret;
use serde_json::Value;
use tokio::time::Instant;
use url::Url;

use crate::endpoint::Endpoint;
use crate::error::one_line;
use crate::extract::split_thoughts;
use crate::failure::{ErrorResponse, rejects_images};
use crate::generation::Generation;
use crate::llama_server::Server;
use crate::provider::Id;
use crate::sampling::{RequestParams, request_params};
use crate::wire::{self, Call, Format, Reply};
use crate::{
    Choice, Completion, Coordinates, Environment, Error, Mode, Part, Picture, Price, Question, Unusable, http,
};

const RETRIES: u32 = 3;
const TIMEOUT: Duration = Duration::from_secs(60);
const LOCAL_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Model {
    pub(crate) endpoint: Endpoint,
    pub(crate) coordinates: Coordinates,
    pub(crate) price: Option<Price>,
    pub(crate) server: Option<Arc<Server>>,
    pub(crate) http: reqwest::Client,
    pub(crate) headers: HeaderMap,
    url: Url,
    fields: Value,
    mode: Mode,
    timeout: Duration,
    debug: bool,
    // Each `takes_` flag is cleared for good once the server has shown otherwise.
    takes_schema: AtomicBool,
    takes_forced_tool: AtomicBool,
    takes_images: AtomicBool,
    has_warned_of_images: AtomicBool,
}

/// What one attempt at a question relies on.
#[derive(Clone, Copy)]
struct Capabilities {
    schema: bool,
    forced_tool: bool,
    images: bool,
}

impl Model {
    pub(crate) fn new(endpoint: Endpoint, choice: &Choice, environment: Environment<'_>) -> Result<Self, Error> {
        let provider = endpoint.provider;
        let name = endpoint.model.to_lowercase();
        let RequestParams { fields, thinks, mut unused } = request_params(&endpoint, &choice.sampling, environment)?;
        let usual = provider.mode(&name, thinks);
        let offered = |mode: &Mode| provider.speaks_openai() || [usual, Mode::PromptOnly].contains(mode);
        unused.extend(choice.mode.filter(|mode| !offered(mode)).map(|_| "--structured-output-mode"));
        for flag in unused {
            tracing::warn!("{} ({}) has no use for this {flag}, so it is not sent", endpoint.model, provider.name());
        }
        let url = wire::url(&endpoint, environment)?;
        Ok(Self {
            coordinates: Coordinates::of(&name, choice.coordinates),
            price: None,
            server: None,
            // A redirect would take the page's content to a host that the operator did not choose.
            http: http::client_through(choice.proxy.as_deref(), &url, http::Redirects::Refuse)?,
            headers: wire::headers(&endpoint, &fields, environment)?,
            url,
            fields,
            mode: choice.mode.filter(offered).unwrap_or(usual),
            timeout: choice.timeout.unwrap_or(if provider.id == Id::Local { LOCAL_TIMEOUT } else { TIMEOUT }),
            debug: choice.debug,
            takes_schema: true.into(),
            takes_forced_tool: (!(thinks && provider.id == Id::Anthropic)).into(),
            takes_images: (!provider.is_text_only(&name)).into(),
            has_warned_of_images: false.into(),
            endpoint,
        })
    }

    pub fn name(&self) -> &str {
        &self.endpoint.model
    }

    pub fn provider(&self) -> &'static str {
        self.endpoint.provider.name()
    }

    /// The sampling and thinking fields of each request.
    pub fn sampling(&self) -> &Value {
        &self.fields
    }

    pub(crate) fn to_json(&self) -> Value {
        serde_json::json!({
            "provider": self.provider(), "model": self.name(), "request_params": self.fields,
            "output_mode": format!("{:?}", self.mode), "coordinates": format!("{:?}", self.coordinates),
        })
    }

    /// Whether wend itself runs the model's server.
    pub fn is_local(&self) -> bool {
        self.server.is_some()
    }

    /// Whether the model reads images, as far as is known. This turns false when it first rejects an image.
    pub fn takes_images(&self) -> bool {
        self.takes_images.load(Relaxed)
    }

    /// Whether the model may refuse a prompt or a schema that asks it to write out its thinking or its reasoning.
    pub fn refuses_to_show_reasoning(&self) -> bool {
        Generation::of(self.name()).is_thinking_claude()
    }

    pub(crate) fn turn_images_off(&self) {
        self.takes_images.store(false, Relaxed);
        if !self.has_warned_of_images.swap(true, Relaxed) {
            tracing::warn!("{} reads no images, so vision is off for it", self.name());
        }
    }

    /// A screenshot as this model needs it. `size` is the size that the operator asked for, in pixels.
    pub fn picture(&self, png: &[u8], viewport: (f64, f64), size: Option<(u32, u32)>) -> Result<Picture, Error> {
        Picture::new(png, viewport, size, self.coordinates)
    }

    /// With `needs_images`, the question is not asked again without them.
    pub(crate) async fn ask(&self, question: &Question<'_>, needs_images: bool) -> Result<Completion, Error> {
        let started = Instant::now();
        let deadline = started + self.timeout;
        let reply = tokio::time::timeout_at(deadline, self.negotiate(question, needs_images, deadline)).await;
        let Reply { text, reasoning, stop, mut usage, raw_usage } =
            reply.map_err(|_| Error::Timeout(self.timeout.as_secs_f64()))??;
        let (thoughts, text) = split_thoughts(&text);
        let reasoning = Some(format!("{reasoning}{thoughts}").trim().to_owned()).filter(|text| !text.is_empty());
        usage.calls = 1;
        if let (None, Some(reasoning)) = (usage.reasoning_tokens, &reasoning) {
            let estimate = (reasoning.len().div_ceil(4) as u64).min(usage.output_tokens.unwrap_or(u64::MAX));
            (usage.reasoning_tokens, usage.reasoning_estimated) = (Some(estimate), true);
        }
        let output = match (stop, question.schema) {
            (Some(Unusable::Refusal(words)), _) => Err(Unusable::Refusal(one_line(&words))),
            (Some(stop), _) => Err(stop),
            (None, Some(schema)) => schema.read(text),
            (None, None) => Ok(text.trim().into()),
        };
        let model = self.name().into();
        let cost = self.price.map(|price| price.cost(&usage));
        let duration = started.elapsed();
        Ok(Completion { model, output, text: text.into(), reasoning, usage, raw_usage, cost, duration })
    }

    /// Asks, and asks again without whatever the server rejects.
    async fn negotiate(&self, question: &Question<'_>, needs_images: bool, deadline: Instant) -> Result<Reply, Error> {
        let has_images = question.parts.iter().any(|part| matches!(part, Part::Image(..)));
        let is_enforced = question.schema.is_some() && self.mode != Mode::PromptOnly;
        let mut with = Capabilities {
            schema: self.takes_schema.load(Relaxed),
            forced_tool: self.takes_forced_tool.load(Relaxed),
            images: self.takes_images() || needs_images,
        };
        let mut schema_error = None;
        loop {
            let body = wire::body(&self.call(question, with), self.fields.clone())?;
            match self.post_with_retries(&body, deadline).await {
                Err(Error::Provider { status, message }) => {
                    let is_bad_request = is_enforced && with.schema && matches!(status, 400 | 422);
                    if has_images && with.images && rejects_images(&message) {
                        self.turn_images_off();
                        with.images = false;
                        if needs_images {
                            return Err(Error::Provider { status, message });
                        }
                    } else if is_bad_request
                        && with.forced_tool
                        && self.mode == Mode::ToolCall
                        && message.contains("tool_choice")
                    {
                        with.forced_tool = false;
                    } else if is_bad_request {
                        (with.schema, schema_error) = (false, Some(message));
                    } else {
                        return Err(Error::Provider { status, message });
                    }
                }
                Err(error) => return Err(error),
                // Only a success shows that the schema was the trouble.
                Ok(reply) => {
                    self.takes_forced_tool.fetch_and(with.forced_tool, Relaxed);
                    if let Some(message) = schema_error.filter(|_| self.takes_schema.swap(false, Relaxed)) {
                        tracing::warn!(
                            "the server rejected the output schema ({message}), so the prompt asks for it instead"
                        );
                    }
                    if has_images && !with.images {
                        self.turn_images_off();
                    }
                    return Ok(reply);
                }
            }
        }
    }

    fn call<'a>(&'a self, question: &Question<'a>, with: Capabilities) -> Call<'a> {
        let mut system = question.system.to_owned();
        let format = question.schema.map_or(Format::Free, |schema| {
            let mode = if with.schema { self.mode } else { Mode::PromptOnly };
            let instruction = match mode {
                Mode::ToolCall if !with.forced_tool => Some(format!("Always answer by calling {}.", schema.name())),
                Mode::ToolCall => None,
                // A server that enforces a schema need not show it to the model.
                Mode::JsonSchema if schema.is_explained() => None,
                _ => Some(schema.instruction()),
            };
            system.extend(instruction.map(|text| format!("\n\n{text}")));
            match mode {
                Mode::JsonSchema => Format::Schema(schema),
                Mode::ToolCall => Format::Tool { schema, forced: with.forced_tool },
                Mode::JsonObject => Format::Json,
                Mode::PromptOnly => Format::Free,
            }
        });
        let parts = question.parts.iter().filter(|part| with.images || matches!(part, Part::Text(_))).collect();
        Call { endpoint: &self.endpoint, system, stable: question.stable, parts, format }
    }

    async fn post_with_retries(&self, body: &Value, deadline: Instant) -> Result<Reply, Error> {
        let mut retries = 0;
        loop {
            self.print("request", || abridged(body).to_string());
            let request = self.http.post(self.url.clone()).json(body);
            let (error, is_retryable, retry_after) = match self.send(request).await {
                Err(error @ Error::Unreachable { .. }) => (error, true, None),
                Err(error) => return Err(error),
                Ok(response) => {
                    let reply = serde_json::from_str(&response.body).ok().filter(|_| response.status == 200);
                    if let Some(reply) = reply.and_then(|reply| wire::parse_reply(&self.endpoint, &reply)) {
                        return Ok(reply);
                    }
                    let failure = ErrorResponse::new(response.status, &self.without_key(&response.body));
                    if let Some(reply) = failure.as_reply() {
                        return Ok(reply);
                    }
                    let is_retryable = failure.is_retryable();
                    (failure.into_error(&self.endpoint.source_of_key), is_retryable, response.retry_after)
                }
            };
            let pause =
                retry_after.unwrap_or_else(|| Duration::from_secs(1 << retries).mul_f64(0.75 + fastrand::f64() / 2.0));
            if !is_retryable || retries == RETRIES || pause >= deadline.saturating_duration_since(Instant::now()) {
                return Err(error);
            }
            retries += 1;
            tokio::time::sleep(pause).await;
        }
    }

    pub(crate) async fn send(&self, request: RequestBuilder) -> Result<http::Response, Error> {
        let response = match &self.server {
            Some(server) if !server.owns_port().await => Err("llama-server no longer listens there".into()),
            _ => http::send(request.headers(self.headers.clone())).await,
        };
        match response {
            Ok(response) => {
                self.print(&format!("HTTP {}", response.status), || response.body.clone());
                Ok(response)
            }
            Err(reason) => {
                let unreachable = || Error::Unreachable { url: self.url.origin().ascii_serialization(), reason };
                Err(self.server.as_deref().and_then(Server::exit_error).unwrap_or_else(unreachable))
            }
        }
    }

    /// Some providers repeat the key in an error. A very short key is a placeholder, not a secret.
    pub(crate) fn without_key(&self, text: &str) -> String {
        let key = self.endpoint.key.as_ref().map(ExposeSecret::expose_secret).filter(|key| key.len() >= 6);
        key.map_or_else(|| text.to_owned(), |key| text.replace(key, "…"))
    }

    fn print(&self, what: &str, text: impl FnOnce() -> String) {
        if self.debug {
            let text = self.without_key(&text()).replace(wend_core::text::is_control_or_bidi, " ");
            let _ = writeln!(std::io::stderr(), "[{}] {what}: {text}", self.name());
        }
    }
}

/// A request without the bytes of its images.
fn abridged(value: &Value) -> Value {
    match value {
        Value::String(text) if text.len() > 200 && !text.contains(' ') => {
            format!("{text:.30}… ({} bytes)", text.len()).into()
        }
        Value::Array(items) => items.iter().map(abridged).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name, abridged(value))).collect(),
        other => other.clone(),
    }
}
