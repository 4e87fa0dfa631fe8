//! Which provider, model, address and key the operator means.

mod heuristics;
mod inference;

use secrecy::SecretString;
use url::Url;

use crate::choice::{non_empty, variable};
use crate::error::misconfigured;
use crate::provider::{Id, PROVIDERS, Provider};
use crate::{Choice, Environment, Error, OpenAiApi};

const VLM_URLS: [&str; 2] = ["WEND_VLM_URL", "CAREFUL_BROWSE_VLM_URL"];

#[derive(Debug, Clone)]
pub struct Endpoint {
    pub provider: &'static Provider,
    /// The operator named the provider. Otherwise it was inferred.
    pub was_named: bool,
    /// Empty until a vLLM server has said what it serves.
    pub model: String,
    /// None until the local server runs.
    pub base_url: Option<Url>,
    pub key: Option<SecretString>,
    /// The flag or variable that the key comes from.
    pub source_of_key: String,
    /// The API that the operator chose, with the flag or by the end of the address.
    pub openai_api: Option<OpenAiApi>,
}

impl Endpoint {
    pub fn main(choice: &Choice, environment: Environment<'_>) -> Result<Self, Error> {
        let model = choice.model.as_deref().and_then(non_empty);
        let (named, model) = match (choice.provider.as_deref().and_then(non_empty), model) {
            (Some(name), model) => (Some(find_provider(&name)?), model),
            (None, Some(model)) => split_provider(&model).map_or((None, Some(model)), |(own, rest)| (Some(own), rest)),
            (None, None) => (None, None),
        };
        let mut provider = match named {
            Some(named) => named,
            None => inference::provider(choice, model.as_deref(), environment)?.row(),
        };
        if provider.id == Id::Local && model.is_none() && variable(environment, &["OLLAMA_MODEL"]).is_some() {
            tracing::warn!(
                "OLLAMA_MODEL is set, so Ollama serves as the local model. Pass --provider ollama to say so"
            );
            provider = Id::Ollama.row();
        }
        Self::of(provider, named.is_some(), model, Some(choice), environment)
    }

    /// The main model's provider, whether or not the rest of the choice is complete.
    pub fn provider_of(choice: &Choice, environment: Environment<'_>) -> Result<&'static Provider, Error> {
        let model = choice.model.as_deref();
        let named = choice.provider.as_deref().map(find_provider).transpose()?;
        let named = named.or_else(|| Some(split_provider(model?)?.0));
        named.map_or_else(|| Ok(inference::provider(choice, model, environment)?.row()), Ok)
    }

    /// The provider of a further model that names none: the main model's provider, if that serves the model.
    pub fn provider_for(
        main: &'static Provider,
        model: &str,
        choice: &Choice,
        environment: Environment<'_>,
    ) -> Result<&'static Provider, Error> {
        if inference::serves(main.id, model, choice, environment) {
            return Ok(main);
        }
        Ok(inference::provider(&Choice::default(), Some(model), environment)?.row())
    }

    /// The endpoint for `MODEL` or `PROVIDER:MODEL`, where `self` is the main model's endpoint.
    pub fn for_model(&self, written: &str, choice: &Choice, environment: Environment<'_>) -> Result<Self, Error> {
        let named = split_provider(written);
        let was_named = named.is_some();
        let (provider, model) = match named {
            Some(named) => named,
            None => (Self::provider_for(self.provider, written, choice, environment)?, Some(written.trim().into())),
        };
        if provider.id == self.provider.id {
            return Ok(Self { model: model.unwrap_or_else(|| self.model.clone()), ..self.clone() });
        }
        // The main model's key and address are for its own provider alone.
        Self::of(provider, was_named, model, None, environment)
    }

    /// Only the main model is `given` a key and an address.
    fn of(
        provider: &'static Provider,
        was_named: bool,
        model: Option<String>,
        given: Option<&Choice>,
        environment: Environment<'_>,
    ) -> Result<Self, Error> {
        let name = provider.name();
        let own = |suffix| variable(environment, &provider.variables(suffix));
        let ways = |flag: &str, suffix| {
            let flag = given.map(|_| format!(", or pass {flag}")).unwrap_or_default();
            format!("Set {}{flag}", provider.variables(suffix).join(" or "))
        };
        let given_key = given.and_then(Choice::key);
        let given_url = given.and_then(|given| non_empty(given.base_url.as_deref()?));
        if provider.id == Id::Local && (given_key.is_some() || given_url.is_some()) {
            return misconfigured(
                "wend starts the local provider's server itself, so it takes no --base-url or --api-key. For a server that already runs, use --provider openai-compatible",
            );
        }
        let vlm_url = variable(environment, &VLM_URLS).filter(|_| provider.id == Id::Vllm);
        let own_url = given_url.or(vlm_url).or_else(|| own("BASE_URL"));
        let own_url = own_url.or_else(|| ollama_host(provider, environment));
        let key_variables = provider.variables("API_KEY");
        let in_use = key_variables.iter().find(|name| variable(environment, &[name]).is_some());
        let source_of_key = match (&given_key, in_use.or(key_variables.first())) {
            (None, Some(name)) => name.clone(),
            _ => "--api-key (or WEND_API_KEY)".into(),
        };
        let key = given_key.or_else(|| own("API_KEY"));
        let may_lack_key = provider.is_self_hosted() || (provider.id == Id::OpenAi && own_url.is_some());
        match &key {
            None if !may_lack_key => {
                return misconfigured(format!("{name} needs a key. {}", ways("--api-key", "API_KEY")));
            }
            Some(key) if !key.chars().all(|c| c.is_ascii_graphic()) => {
                return misconfigured(format!(
                    "{source_of_key} holds a space or a character that no key has. Copy the key again"
                ));
            }
            _ => {}
        }
        let base_url = own_url.as_deref().or(provider.base_url).map(|url| base_url(provider, url)).transpose()?;
        if base_url.is_none() && provider.id != Id::Local {
            return misconfigured(format!("{name} needs its server's address. {}", ways("--base-url", "BASE_URL")));
        }
        let model = model.or_else(|| own("MODEL")).or(provider.model.map(Into::into));
        if model.is_none() && provider.id != Id::Vllm {
            let example = provider.current.map(|model| format!(", such as {model}")).unwrap_or_default();
            return misconfigured(format!("no model is named for {name}. {}{example}", ways("--model", "MODEL")));
        }
        let model = model.unwrap_or_default();
        let key = key.map(Into::into);
        let in_address = own_url.and_then(|url| Url::parse(&url).ok()).filter(|url| url.path().ends_with("/responses"));
        let openai_api = given.and_then(|given| given.openai_api).or(in_address.map(|_| OpenAiApi::Responses));
        let endpoint = Self { provider, was_named, model, base_url, key, source_of_key, openai_api };
        inference::check_key(&endpoint).map(|()| endpoint)
    }

    /// Whether the address is the provider's own, and not that of a gateway.
    pub fn is_at_own_host(&self) -> bool {
        self.base_url.as_ref().and_then(inference::host_of) == Some(self.provider.id)
    }

    /// Azure's newer address names neither a deployment nor a date.
    pub fn is_azure_v1(&self) -> bool {
        self.provider.id == Id::Azure && self.base_url.as_ref().is_some_and(|url| url.path().ends_with("/openai/v1"))
    }

    /// The base URL with these path segments added. Its query is kept.
    pub fn url(&self, segments: &[&str]) -> Result<Url, Error> {
        let mut url = self.base_url.clone().ok_or_else(|| Error::Server("the local server is not running".into()))?;
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        Ok(url)
    }
}

pub fn find_provider(name: &str) -> Result<&'static Provider, Error> {
    Provider::named(name).ok_or_else(|| {
        let names: Vec<_> = PROVIDERS.iter().map(Provider::name).collect();
        Error::Configuration(format!("unknown provider {name:?}. Use one of {}", names.join(", ")))
    })
}

/// Splits `PROVIDER:MODEL`. `mistral:7b` and `qwen:latest` are Ollama's names for models, and stay whole.
pub fn split_provider(written: &str) -> Option<(&'static Provider, Option<String>)> {
    let (name, model) = written.split_once(':')?;
    let provider = Provider::named(name)?;
    let is_tag = model.starts_with(|c: char| c.is_ascii_digit()) || model == "latest";
    (!(is_tag && matches!(provider.id, Id::Mistral | Id::Qwen))).then(|| (provider, non_empty(model)))
}

/// Ollama's own variable may lack a scheme, a host or a port.
fn ollama_host(provider: &Provider, environment: Environment<'_>) -> Option<String> {
    let host = variable(environment, &["OLLAMA_HOST"]).filter(|_| provider.id == Id::Ollama)?;
    if host.contains("://") {
        return Some(host);
    }
    let (authority, path) = host.split_once('/').unwrap_or((&host, ""));
    let has_port = authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let lacking = if authority.starts_with(':') { "127.0.0.1" } else { "" };
    Some(format!("http://{lacking}{authority}{}/{path}", if has_port { "" } else { ":11434" }))
}

/// Takes the address as each provider's own tools do: with or without its version, or as the whole path of a call.
pub fn base_url(provider: &Provider, written: &str) -> Result<Url, Error> {
    let Some(mut url) = Url::parse(written).ok().filter(|url| matches!(url.scheme(), "http" | "https")) else {
        return misconfigured(format!("the base URL for {} must look like http://localhost:8000/v1", provider.name()));
    };
    let path = url.path().trim_end_matches('/');
    let path = path.strip_suffix("/chat/completions").or(path.strip_suffix("/responses")).unwrap_or(path);
    let path = match (provider.id, path) {
        (Id::Vllm | Id::Anthropic, "") => "/v1",
        (Id::Gemini, "") => "/v1beta",
        (Id::Groq, "") => "/openai/v1",
        (Id::Ollama, _) => path.strip_suffix("/v1").or(path.strip_suffix("/api")).unwrap_or(path),
        (Id::Azure, _) => {
            path.split_once("/openai/deployments").map_or(path.trim_end_matches("/openai"), |(start, _)| start)
        }
        _ => path,
    }
    .to_owned();
    url.set_path(&path);
    Ok(url)
}

#[cfg(test)]
mod tests;
