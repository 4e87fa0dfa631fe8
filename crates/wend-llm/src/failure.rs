//! Reading a provider's error response. Providers agree on neither its shape nor its status, so the words count too.

use std::time::Duration;

use serde_json::Value;

use crate::endpoint::Endpoint;
use crate::error::one_line;
use crate::extract::list;
use crate::provider::{Id, Provider};
use crate::retry::Retry;
use crate::wire::Reply;
use crate::{Error, Unusable};

const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size_error",
    "maximum context length",
    "exceeds the context",
    "exceed context limit",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
    "range of input length",
    "exceed max message tokens",
    "longer than the maximum model length",
    "longer than the context length",
];
const BAD_KEY: &[&str] = &["api_key_invalid", "api key not valid", "api key expired"];
const FILTERED: &[&str] = &["content_filter", "data_inspection_failed", "sensitivecontentdetected"];
const NO_MODEL: &[&str] = &["not_found", "not found", "not exist", "deprecated", "no longer available"];
/// No wait of minutes helps when the account has no credit, or the day's quota is used up.
const NO_QUOTA: &[&str] = &["insufficient_quota", "perday"];
const NO_IMAGES: &[&str] = &["support", "unknown variant", "not a multimodal", "not enabled", "missing data required"];

/// A response that holds no reply from the model.
pub struct ErrorResponse {
    status: u16,
    message: String,
    /// The error's message, type and code, in lower case.
    words: String,
    failed_generation: Option<String>,
    /// Gemini gives this in the body, and no `Retry-After`.
    retry_delay: Option<Duration>,
}

impl ErrorResponse {
    pub fn new(status: u16, body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let places = [&json["error"], &json[0]["error"], &json["choices"][0]["error"]];
        let error = places.into_iter().find(|error| !error.is_null()).unwrap_or(&json);
        // A gateway that has already said 200 gives the real status in the body.
        let inner =
            error["code"].as_u64().and_then(|code| u16::try_from(code).ok()).filter(|code| (400..600).contains(code));
        let inner = inner.or(match error["code"].as_str() {
            Some("server_error") => Some(500),
            Some("rate_limit_exceeded") => Some(429),
            _ => None,
        });
        let status = inner.filter(|_| status == 200).unwrap_or(status);
        let stated = [&error["message"], error, &error["detail"]].into_iter().find_map(Value::as_str);
        let mut message = stated.map_or_else(|| page_title(body).unwrap_or(body).to_owned(), str::to_owned);
        message.extend(error["metadata"]["raw"].as_str().map(|upstream| format!(": {upstream}")));
        let words = format!("{message} {} {} {}", error["type"], error["code"], error["details"]).to_lowercase();
        let message = match (status, one_line(&message)) {
            (200..300, message) if stated.is_none() => {
                format!("this is no model's reply. Check --base-url. It says: {message}")
            }
            (300..400, _) => "a redirect, which is not followed. Give the final address as --base-url".into(),
            (_, message) if message.is_empty() => "no reason was given".into(),
            (_, message) => message,
        };
        let delay = list(&error["details"]).find_map(|detail| detail["retryDelay"].as_str()?.strip_suffix('s'));
        let retry_delay = delay.and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok());
        let failed_generation = error["failed_generation"].as_str().map(Into::into);
        Self { status, message, words, failed_generation, retry_delay }
    }

    fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.words.contains(phrase))
    }

    /// Some errors are replies: Groq rejects output that wend may still read, and a filter may block the prompt.
    pub fn as_reply(&self) -> Option<Reply> {
        match &self.failed_generation {
            Some(text) => Some(Reply { text: text.clone(), ..Reply::default() }),
            None => (self.status == 400 && self.mentions(FILTERED))
                .then(|| Reply { stop: Some(Unusable::Filtered), ..Reply::default() }),
        }
    }

    /// Whether the same request may succeed later. `in_header` is the delay that the response's headers ask for.
    pub fn retry(&self, in_header: Option<Duration>, provider: &Provider) -> Retry {
        let is_lasting = self.mentions(NO_QUOTA) || self.mentions(OVERFLOW) || rejects_images(&self.words);
        let delay = in_header.or(self.retry_delay);
        match self.status {
            503 if provider.is_self_hosted() && self.mentions(&["loading"]) => Retry::WhenLoaded(delay),
            408 | 429 | 500.. if !is_lasting => Retry::After(delay),
            _ => Retry::Never,
        }
    }

    pub fn into_error(self, endpoint: &Endpoint) -> Error {
        // A 400 may say of a parameter that it is deprecated, so there only an error's code or its subject counts.
        let lacks_model = match self.status {
            404 | 410 => self.mentions(&["model", "deployment"]) && self.mentions(NO_MODEL),
            400 => self.mentions(&["model_not_found", "model_decommissioned", "not a valid model", "invalid model"]),
            _ => false,
        };
        let overflows = self.mentions(OVERFLOW);
        let is_bad_key = self.mentions(BAD_KEY);
        let Self { status, message, .. } = self;
        match status {
            _ if is_bad_key || matches!(status, 401 | 403) => {
                Error::Authentication { status, message, source_of_key: endpoint.source_of_key.clone() }
            }
            429 => Error::RateLimit(message),
            _ if overflows || status == 413 => Error::ContextOverflow(message),
            _ if lacks_model => Error::UnknownModel { status, message, remedy: how_to_name_a_model(endpoint) },
            _ => Error::Provider { status, message },
        }
    }
}

fn how_to_name_a_model(Endpoint { provider, model, .. }: &Endpoint) -> String {
    match (provider.id, provider.current.filter(|current| current != model)) {
        (Id::Ollama, _) => format!("Run: ollama pull {model}"),
        (Id::Azure, _) => "Give --model the name of a deployment".into(),
        (Id::Vllm, _) => "Leave out --model to use the one that the server has".into(),
        (_, Some(current)) => format!("Name a --model that the key may use, such as {current}"),
        (_, None) => "Name a --model that the key may use".into(),
    }
}

/// Whether the error says that the model reads no images at all, and not that one image is damaged.
pub fn rejects_images(message: &str) -> bool {
    let message = message.to_lowercase();
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    if let Some(most) = image_limit(&message) {
        return most == 0;
    }
    (has(&["image", "vision", "multimodal", "multi-modal"]) && has(NO_IMAGES) && !has(&["unsupported image"]))
        || has(&["content must be a string"])
}

/// How many images a request may have, if the error says so.
pub fn image_limit(message: &str) -> Option<usize> {
    let message = message.to_lowercase();
    ["up to ", "at most ", "maximum of "].into_iter().find_map(|lead| {
        let (number, rest) = message.split_once(lead)?.1.split_once(' ')?;
        number.parse().ok().filter(|_| rest.starts_with("image"))
    })
}

fn page_title(html: &str) -> Option<&str> {
    Some(html.split_once("<title>")?.1.split_once("</title>")?.0)
}
