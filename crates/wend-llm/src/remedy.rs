//! What an operator can change when a trial call fails.

use crate::{Error, Unusable};

/// The words by which a server names a setting, and the remedy. The first row that fits decides.
const BY_SETTING: &[(&[&str], &str)] = &[
    (&["credit", "billing", "balance"], "Add credit to the account that the key belongs to"),
    (&["v1/responses", "not a chat model"], "Pass --openai-api responses"),
    (&["temperature"], "Leave out --temperature"),
    (&["effort"], "Leave out --reasoning-effort, or give one that the model lists"),
    (&["max_tokens", "max_completion_tokens", "output_tokens", "maxoutputtokens"], "Change --max-output-tokens"),
    (&["thinking", "budget"], "Leave out --disable-thinking, --thinking-budget and --thinking-level"),
    (&["schema", "response_format", "tool"], "Pass --structured-output-mode prompt-only"),
    (&["image"], "Pass --no-vision"),
];

impl Error {
    /// What to change, unless the error's own text says so.
    pub fn remedy(&self) -> Option<&'static str> {
        let Self::Provider { status, message } = self else { return None };
        let message = message.to_lowercase();
        let named = BY_SETTING.iter().find(|(words, _)| words.iter().any(|word| message.contains(word)));
        match status {
            200..400 => None,
            404 | 405 if named.is_none() => Some("Check --base-url, which often ends in /v1, and --openai-api"),
            500.. => Some("The fault is the server's. Try again later, or name a --fallback-model"),
            _ => Some(named.map_or("Add --debug-llm to see the request and the whole answer", |row| row.1)),
        }
    }
}

impl Unusable {
    /// What went wrong, without the advice that the error's own text gives to the model.
    pub fn cause(&self) -> String {
        match self {
            Self::CutOff => "the reply was cut off at the output limit".into(),
            Self::NoJson => "the reply holds no JSON object".into(),
            _ => self.to_string(),
        }
    }

    /// What the operator can change.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Refusal(_) | Self::Filtered => {
                "Leave out --extend-system-message and --override-system-message, or name another model"
            }
            Self::CutOff => "Raise --max-output-tokens, or lower --reasoning-effort",
            Self::Stopped(_) => "Try again, and add --debug-llm to see the whole answer",
            Self::NoJson | Self::Invalid(_) => "Try another --structured-output-mode, or a stronger model",
        }
    }
}
