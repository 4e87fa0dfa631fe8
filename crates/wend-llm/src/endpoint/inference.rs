//! Which provider is meant where none is named. A key goes only to the provider that issued it.

use secrecy::ExposeSecret;
use url::Url;

use super::heuristics::{KeyIssuer, ModelFamily, could_be_of};
use super::{Endpoint, VLM_URLS};
use crate::choice::{non_empty, variable};
use crate::error::misconfigured;
use crate::provider::{Id, PROVIDERS};
use crate::{Choice, Environment, Error};

fn is_set(provider: Id, suffix: &str, environment: Environment<'_>) -> bool {
    variable(environment, &provider.row().variables(suffix)).is_some()
}

/// The provider whose own host is in `url`.
pub fn host_of(url: &Url) -> Option<Id> {
    let host = url.host_str()?.trim_end_matches('.');
    let is_at = |own: &str| Url::parse(own).is_ok_and(|own| own.host_str() == Some(host));
    let hosted = PROVIDERS.iter().find(|row| !row.is_self_hosted() && row.base_url.is_some_and(is_at));
    hosted.map(|row| row.id).or(host.ends_with(".api.openai.com").then_some(Id::OpenAi))
}

/// Whether the provider's variables lead to a gateway that is to serve this family too. That is an address other than
/// the provider's own, with a key that the provider did not issue, where the family's maker has been given no address.
fn is_gateway(provider: Id, key: Option<&str>, family: Option<ModelFamily>, environment: Environment<'_>) -> bool {
    let maker = family.and_then(|family| family.maker);
    let url = variable(environment, &provider.row().variables("BASE_URL"));
    url.is_some_and(|url| Url::parse(&url).ok().and_then(|url| host_of(&url)) != Some(provider))
        && key.and_then(KeyIssuer::of) != Some(KeyIssuer::Provider(provider))
        && !maker.is_some_and(|maker| maker == Id::Local || is_set(maker, "BASE_URL", environment))
}

fn key_in_use(provider: Id, given: &Choice, environment: Environment<'_>) -> Option<String> {
    given.key().or_else(|| variable(environment, &provider.row().variables("API_KEY")))
}

/// Whether a model goes to `provider`, as `given` and the environment set it up.
pub fn serves(provider: Id, model: &str, given: &Choice, environment: Environment<'_>) -> bool {
    let key = key_in_use(provider, given, environment);
    ModelFamily::of(model).is_none_or(|family| family.is_served_by(provider))
        || given.base_url.as_deref().and_then(non_empty).is_some()
        || is_gateway(provider, key.as_deref(), ModelFamily::of(model), environment)
}

pub fn provider(choice: &Choice, model: Option<&str>, environment: Environment<'_>) -> Result<Id, Error> {
    if variable(environment, &VLM_URLS).is_some() {
        return Ok(Id::Vllm);
    }
    if choice.base_url.as_deref().and_then(non_empty).is_some() {
        return Ok(Id::OpenAi);
    }
    let family = model.and_then(ModelFamily::of);
    let provider = match (family.and_then(|family| family.maker), choice.key()) {
        // An operator who names a local file does not want pages sent elsewhere, whatever keys are set.
        (Some(Id::Local), _) => return Ok(Id::Local),
        (_, Some(key)) => of_key(&key, family, environment)?,
        (_, None) => of_variables(model, environment),
    };
    let Some((model, family)) = model.zip(family).filter(|_| provider != Id::Local) else { return Ok(provider) };
    let key = key_in_use(provider, choice, environment);
    let issuer = key.as_deref().and_then(KeyIssuer::of);
    let is_wrong_key = matches!(issuer, Some(KeyIssuer::Provider(issuer)) if !family.is_served_by(issuer));
    if !is_wrong_key && serves(provider, model, choice, environment) {
        return Ok(provider);
    }
    let other = issuer.unwrap_or(KeyIssuer::Provider(provider)).name();
    let remedy = match family.maker.map(KeyIssuer::Provider) {
        Some(maker) => format!("Give a key of {} for that model, or a --model of {other}", maker.name()),
        None => "Name its --provider, such as openrouter or ollama".into(),
    };
    misconfigured(format!(
        "the key is taken for one of {other}, which has no model {model:?}, so nothing was sent. {remedy}. For a \
         gateway, pass its --base-url"
    ))
}

/// The provider for a key that was given with no provider.
fn of_key(key: &str, family: Option<ModelFamily>, environment: Environment<'_>) -> Result<Id, Error> {
    let has_gateway = is_gateway(Id::OpenAi, Some(key), family, environment);
    let has_url = |provider| is_set(provider, "BASE_URL", environment);
    let guess = match KeyIssuer::of(key) {
        Some(KeyIssuer::Provider(issuer @ (Id::OpenRouter | Id::Vercel))) if has_gateway && !has_url(issuer) => {
            return Ok(Id::OpenAi);
        }
        Some(KeyIssuer::Provider(issuer)) => return Ok(issuer),
        Some(KeyIssuer::Other(_)) => return Ok(Id::OpenAi),
        None => family.and_then(|family| family.maker).filter(|_| !has_gateway).unwrap_or(Id::OpenAi),
    };
    if could_be_of(guess, key) || has_url(guess) {
        return Ok(guess);
    }
    misconfigured(format!(
        "the key from --api-key (or WEND_API_KEY) does not look like one of {}, so nothing was sent. Say whose it is \
         with --provider, or pass the server's --base-url",
        KeyIssuer::Provider(guess).name()
    ))
}

/// The maker of the model if its key is set, or else the first provider that is set up and serves it.
fn of_variables(model: Option<&str>, environment: Environment<'_>) -> Id {
    let ids = || PROVIDERS.iter().map(|row| row.id);
    let has_key = |id: &Id| is_set(*id, "API_KEY", environment);
    let needs_no_key =
        |id: &Id| (*id == Id::OpenAi || id.row().is_self_hosted()) && is_set(*id, "BASE_URL", environment);
    let set_up: Vec<_> = ids().filter(has_key).chain(ids().filter(needs_no_key)).collect();
    let first = set_up.first().copied();
    let family = model.and_then(ModelFamily::of);
    let maker = family.and_then(|family| family.maker);
    let serves = |id: &Id| model.is_none_or(|model| serves(*id, model, &Choice::default(), environment));
    let gateway = first.filter(|id| *id == Id::OpenAi && serves(id));
    let serving = gateway.or(maker.filter(has_key)).or_else(|| set_up.into_iter().find(serves));
    serving.or(maker).or(first).unwrap_or(Id::Local)
}

/// However the provider was chosen, one provider's key does not go to the host of another.
pub fn check_key(endpoint: &Endpoint) -> Result<(), Error> {
    let issuer = endpoint.key.as_ref().and_then(|key| KeyIssuer::of(key.expose_secret()));
    let host = endpoint.base_url.as_ref().and_then(host_of).map(KeyIssuer::Provider);
    let Some((issuer, host)) = issuer.zip(host).filter(|(issuer, host)| issuer != host) else { return Ok(()) };
    let remedy = match issuer {
        KeyIssuer::Provider(_) => format!("--provider {}", issuer.name()),
        KeyIssuer::Other(name) => format!("the --base-url of {name}"),
    };
    let source = &endpoint.source_of_key;
    let issuer = issuer.name();
    let host = host.name();
    misconfigured(format!(
        "{source} holds a key of {issuer}, so it was not sent to {host}. Give a key of {host}, or pass this one as \
         --api-key with {remedy}"
    ))
}
