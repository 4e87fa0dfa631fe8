//! One model: a call, and the features that the model turns out not to support.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;
use url::Url;

use crate::capabilities::{Capabilities, Sent};
use crate::endpoint::Endpoint;
use crate::error::one_line;
use crate::extract::split_thoughts;
use crate::failure::ErrorResponse;
use crate::generation::Generation;
use crate::provider::Id;
use crate::question::fit_images;
use crate::retry::Budget;
use crate::sampling::{RequestParams, request_params};
use crate::transport::Transport;
use crate::wire::{self, Api, Caching, Call, Format, Reply};
use crate::{
    Choice, Completion, Coordinates, Environment, Error, Mode, Part, Picture, Price, Question, Unusable, http,
};

const TIMEOUT: Duration = Duration::from_secs(60);
const THINKING_TIMEOUT: Duration = Duration::from_secs(180);
/// The operator's own server may have to load the model first. Ollama allows itself five minutes for that.
const SELF_HOSTED_TIMEOUT: Duration = Duration::from_secs(600);
/// How long a call may pause in all. Rate limits are mostly counted by the minute.
const MAX_WAIT: Duration = Duration::from_secs(120);
/// Some of Groq's models take fewer, and say so when they are sent more.
const MAX_GROQ_IMAGES: usize = 5;

pub struct Model {
    pub(crate) endpoint: Endpoint,
    pub(crate) coordinates: Coordinates,
    pub(crate) price: Option<Price>,
    pub(crate) transport: Transport,
    pub(crate) max_wait: Duration,
    /// The address of the API that is tried first.
    url: Url,
    responses_url: Url,
    fields: Value,
    mode: Mode,
    timeout: Duration,
    /// What the server is not yet known to reject.
    known: Mutex<Capabilities>,
    has_warned_of_images: AtomicBool,
}

impl Model {
    pub(crate) fn new(endpoint: Endpoint, choice: &Choice, environment: Environment<'_>) -> Result<Self, Error> {
        let provider = endpoint.provider;
        let name = endpoint.model.to_lowercase();
        let generation = Generation::of(&name);
        let RequestParams { fields, thinks, mut unused } = request_params(&endpoint, &choice.sampling, environment)?;
        let usual = provider.mode(&name, thinks);
        let offered = |mode: &Mode| provider.speaks_openai() || [usual, Mode::PromptOnly].contains(mode);
        unused.extend(choice.mode.filter(|mode| !offered(mode)).map(|_| "--structured-output-mode"));
        unused.extend(endpoint.openai_api.filter(|_| !provider.speaks_openai()).map(|_| "--openai-api"));
        for flag in unused {
            tracing::warn!("{} ({}) has no use for this {flag}, so it is not sent", endpoint.model, provider.name());
        }
        let known = Capabilities {
            api: Api::of(&endpoint),
            may_change_api: endpoint.openai_api.is_none(),
            schema: true,
            // A Claude that thinks cannot be made to call a tool, and from 5.5 few can even with thinking off.
            forced_tool: !(generation.is_claude_from((5, 5))
                || (thinks && (provider.id == Id::Anthropic || generation.is_claude()))),
            images: !provider.is_text_only(&name),
            max_images: if provider.id == Id::Groq { MAX_GROQ_IMAGES } else { usize::MAX },
            cache_marks: Caching::of(&endpoint) != Caching::Unmarked,
        };
        let usual_timeout = match () {
            () if provider.is_self_hosted() => SELF_HOSTED_TIMEOUT,
            () if thinks || generation.thinks_by_default() => THINKING_TIMEOUT,
            () => TIMEOUT,
        };
        Ok(Self {
            coordinates: Coordinates::of(&name, choice.coordinates),
            price: None,
            transport: Transport::new(&endpoint, wire::headers(&endpoint, &fields, environment)?, choice)?,
            max_wait: MAX_WAIT,
            url: known.api.url(&endpoint, environment)?,
            responses_url: Api::Responses.url(&endpoint, environment)?,
            fields,
            mode: choice.mode.filter(offered).unwrap_or(usual),
            timeout: choice.timeout.unwrap_or(usual_timeout),
            known: known.into(),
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

    /// Whether the operator or wend runs the model's server.
    pub fn is_self_hosted(&self) -> bool {
        self.endpoint.provider.is_self_hosted()
    }

    /// The time that the model has to answer.
    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// How the model is called now, in words.
    pub fn describe_call(&self) -> String {
        let known = *self.known.lock();
        let output = match known.schema {
            true => self.mode.to_string(),
            false => format!("{}, since it rejected {}", Mode::PromptOnly, self.mode),
        };
        let images = if known.images { "" } else { ". It takes no images, so it cannot find a target by sight" };
        format!("It is called through {} with {output}{images}", known.api.name())
    }

    /// Whether the model reads images, as far as is known. This turns false when it first rejects an image.
    pub fn takes_images(&self) -> bool {
        self.known.lock().images
    }

    /// Whether the model may refuse a prompt or a schema that asks it to write out its thinking or its reasoning.
    pub fn refuses_to_show_reasoning(&self) -> bool {
        Generation::of(self.name()).is_thinking_claude()
    }

    pub(crate) fn turn_images_off(&self) {
        self.known.lock().images = false;
        if !self.has_warned_of_images.swap(true, Relaxed) {
            tracing::warn!("{} reads no images, so vision is off for it", self.name());
        }
    }

    /// A screenshot as this model needs it. `size` is the size that the operator asked for, in pixels.
    pub fn picture(&self, png: &[u8], viewport: (f64, f64), size: Option<(u32, u32)>) -> Result<Picture, Error> {
        Picture::new(png, viewport, size, self.coordinates)
    }

    pub(crate) fn budget(&self) -> Budget {
        Budget::new(self.timeout, self.max_wait)
    }

    /// With `needs_images`, the question is not asked again without them.
    pub(crate) async fn ask(&self, question: &Question<'_>, needs_images: bool) -> Result<Completion, Error> {
        let started = Instant::now();
        let Reply { text, reasoning, stop, mut usage, raw_usage } = self.negotiate(question, needs_images).await?;
        let (thoughts, text) = split_thoughts(&text);
        let reasoning = Some(format!("{reasoning}{thoughts}").trim().to_owned()).filter(|text| !text.is_empty());
        usage.calls = 1;
        if let (None, Some(reasoning)) = (usage.reasoning_tokens, &reasoning) {
            let estimate = (reasoning.len().div_ceil(4) as u64).min(usage.output_tokens.unwrap_or(u64::MAX));
            (usage.reasoning_tokens, usage.reasoning_estimated) = (Some(estimate), true);
        }
        let output = match (stop, question.schema) {
            (Some(Unusable::Refusal(words)), _) => Err(Unusable::Refusal(one_line(&words))),
            (Some(Unusable::Stopped(reason)), _) => Err(Unusable::Stopped(one_line(&reason))),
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
    async fn negotiate(&self, question: &Question<'_>, needs_images: bool) -> Result<Reply, Error> {
        let sent = Sent {
            images: question.parts.iter().any(|part| matches!(part, Part::Image(..))),
            schema: question.schema.is_some() && self.mode != Mode::PromptOnly,
            tool: question.schema.is_some() && self.mode == Mode::ToolCall,
        };
        let mut with = *self.known.lock();
        with.images |= needs_images;
        let mut budget = self.budget();
        let mut schema_error = None;
        let reply = loop {
            let (status, message) = match self.post(question, with, &mut budget).await {
                Err(Error::Provider { status, message }) => (status, message),
                reply => break reply?,
            };
            let next = with.after(sent, status, &message);
            if next.is_some_and(|next| with.images && !next.images) {
                self.turn_images_off();
            }
            match next.filter(|next| next.images || !needs_images) {
                Some(next) if with.schema && !next.schema => (with, schema_error) = (next, Some(message)),
                Some(next) => with = next,
                None => return Err(Error::Provider { status, message }),
            }
        };
        if sent.images && !with.images {
            self.turn_images_off();
        }
        // Only a success shows that what was left out was the trouble.
        let mut known = self.known.lock();
        if let Some(message) = schema_error.filter(|_| known.schema) {
            tracing::warn!("the server rejected the output schema ({message}), so the prompt asks for it instead");
        }
        known.learn(with);
        Ok(reply)
    }

    async fn post(&self, question: &Question<'_>, with: Capabilities, budget: &mut Budget) -> Result<Reply, Error> {
        let parts = &match with.images {
            true => fit_images(question.parts, self.endpoint.provider.id, with.max_images).await,
            false => question.parts.iter().filter(|part| matches!(part, Part::Text(_))).cloned().collect(),
        };
        let body = with.api.body(&self.call(&Question { parts, ..*question }, with), self.fields.clone())?;
        let url = if with.api == Api::Responses { &self.responses_url } else { &self.url };
        let read = |response: &http::Response| {
            let reply = response.json().and_then(|reply| with.api.parse_reply(&reply));
            reply.or_else(|| ErrorResponse::new(response.status, &response.body).as_reply())
        };
        self.transport.exchange(url, Some(&body), budget, read).await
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
        let caching = if with.cache_marks { Caching::of(&self.endpoint) } else { Caching::Unmarked };
        Call { endpoint: &self.endpoint, system, stable: question.stable, parts: question.parts, format, caching }
    }
}
