//! A model that a tool call chooses. The call can never have the operator's key sent to another server.

use url::Url;

use crate::endpoint::{Endpoint, base_url, find_provider, split_provider};
use crate::error::misconfigured;
use crate::provider::Id;
use crate::{Choice, Environment, Error};

/// A placeholder key, for the providers that cannot be called without a key.
const NO_KEY: &str = "none";

/// What a tool call asks for.
#[derive(Debug, Clone, Default)]
pub struct ModelOverride {
    pub provider: Option<String>,
    pub model: Option<String>,
    pub base_url: Option<String>,
}

impl Choice {
    /// Applies a tool call's choice. A server that the operator has not named gets no key, and its address is returned
    /// for the policy to judge.
    pub fn adopt(&mut self, wanted: &ModelOverride, environment: Environment<'_>) -> Result<Option<Url>, Error> {
        let in_model = wanted.model.as_deref().and_then(split_provider).filter(|_| wanted.provider.is_none());
        let (named, model) = match in_model {
            Some((provider, model)) => (Some(provider), model),
            None => (wanted.provider.as_deref().map(find_provider).transpose()?, wanted.model.clone()),
        };
        let own = Endpoint::provider_of(self, environment)?;
        let provider = match (named, &model, &wanted.base_url) {
            (None, Some(model), None) => Endpoint::provider_for(own, model, self, environment)?,
            _ => named.unwrap_or(own),
        };
        if provider.id != own.id {
            // The operator's key, address and model are for their own provider alone.
            (self.api_key, self.base_url, self.model) = (None, None, None);
        }
        let own_model = self.model.as_deref().and_then(split_provider).map_or(self.model.clone(), |(_, model)| model);
        let is_own_model = provider.id == own.id && (model.is_none() || model == own_model);
        (self.provider, self.model) = (Some(provider.name().into()), model.or(own_model));

        let Some(written) = &wanted.base_url else {
            if provider.id == Id::Local && !is_own_model {
                return misconfigured("a call cannot choose a model to run on this machine. Name a provider");
            }
            return Ok(None);
        };
        let provider = if provider.id == Id::Local { Id::OpenAi.row() } else { provider };
        let url = base_url(provider, written)?;
        if Endpoint::main(self, environment).is_ok_and(|endpoint| endpoint.base_url.as_ref() == Some(&url)) {
            return Ok(None);
        }
        (self.provider, self.base_url) = (Some(provider.name().into()), Some(written.clone()));
        (self.api_key, self.fallback) = (Some(NO_KEY.into()), None);
        self.roles.clear();
        Ok(Some(url))
    }
}
