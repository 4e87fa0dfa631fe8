//! The models of one run, by role.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use serde_json::{Value, json};

use crate::endpoint::Endpoint;
use crate::error::{misconfigured, one_line};
use crate::provider::Id;
use crate::{
    Choice, Completion, Environment, Error, GroundingResult, Model, Question, Role, grounding, http, local, prices,
    sampling,
};

/// The time limit for asking a server which features a model has.
const TIMEOUT: Duration = Duration::from_secs(15);
/// If the main model's provider asks for a longer wait, the fallback takes over.
const MAX_WAIT_BEFORE_FALLBACK: Duration = Duration::from_secs(30);
const OTHER_ROLES: [Role; 4] = [Role::Planner, Role::Judge, Role::Extraction, Role::Grounding];

pub struct Models {
    main: Model,
    others: HashMap<Role, Model>,
    fallback: Option<Model>,
    has_fallen_back: AtomicBool,
    grounds: bool,
}

impl Choice {
    /// The main model in words, or the mistake in the choice. No server is asked or started.
    pub fn describe(&self, environment: Environment<'_>) -> Result<String, Error> {
        let endpoint = Endpoint::main(self, environment)?;
        if endpoint.provider.id == Id::Local {
            local::program(self, &endpoint)?;
        }
        let Endpoint { provider, model, key, source_of_key, .. } = endpoint;
        let key = key.map(|_| format!(", with the key from {source_of_key}")).unwrap_or_default();
        Ok(format!("{model} ({}){key}", provider.name()))
    }
}

impl Models {
    /// Validates the choice first, and then starts local servers, asks the operator's own servers what they serve, and
    /// loads prices.
    pub async fn connect(choice: &Choice, environment: Environment<'_>) -> Result<Self, Error> {
        let main = Endpoint::main(choice, environment)?;
        let is_none = |written: &String| written.trim().eq_ignore_ascii_case("none");
        let grounds = !choice.roles.get(&Role::Grounding).is_some_and(is_none);
        let written = OTHER_ROLES.into_iter().filter(|role| grounds || *role != Role::Grounding);
        let written = written.filter_map(|role| Some((role, choice.roles.get(&role)?)));
        let others = written.map(|(role, written)| Ok((role, main.for_model(written, choice, environment)?)));
        let others = others.collect::<Result<Vec<_>, Error>>()?;
        let fallback =
            choice.fallback.as_ref().map(|written| main.for_model(written, choice, environment)).transpose()?;
        let mut uses_local = false;
        for endpoint in others.iter().map(|(_, endpoint)| endpoint).chain(&fallback).chain([&main]) {
            sampling::request_params(endpoint, &choice.sampling, environment)?;
            uses_local |= endpoint.provider.id == Id::Local;
        }
        if choice.mmproj.is_some() && !uses_local {
            tracing::warn!("--mmproj is for the local provider, which is not in use");
        }

        let main = connect(main, choice, environment).await?;
        let mut models = Self { main, others: HashMap::new(), fallback: None, has_fallen_back: false.into(), grounds };
        for (role, endpoint) in others {
            models.others.insert(role, connect(endpoint, choice, environment).await?);
        }
        if let Some(endpoint) = fallback {
            models.main.max_wait = MAX_WAIT_BEFORE_FALLBACK;
            models.fallback = Some(connect(endpoint, choice, environment).await?);
        }
        if choice.calculate_cost {
            let all = std::iter::once(&mut models.main).chain(models.others.values_mut()).chain(&mut models.fallback);
            prices::assign(all.collect(), choice).await?;
        }
        Ok(models)
    }

    /// The model that would answer now.
    pub fn model(&self, role: Role) -> &Model {
        let standing_in = self.fallback.as_ref().filter(|_| self.has_fallen_back.load(Relaxed));
        self.others.get(&role).or(standing_in).unwrap_or(&self.main)
    }

    /// The model in each role, and how it is called.
    pub fn roster(&self) -> Value {
        let to_json = |role| self.model(role).to_json();
        json!({
            "main": to_json(Role::Main), "planner": to_json(Role::Planner), "judge": to_json(Role::Judge),
            "extraction": to_json(Role::Extraction), "grounding": self.grounds.then(|| to_json(Role::Grounding)),
            "fallback": self.fallback.as_ref().map(Model::to_json),
        })
    }

    pub fn can_ground(&self) -> bool {
        self.grounds && self.model(Role::Grounding).takes_images()
    }

    pub async fn complete(&self, role: Role, question: &Question<'_>) -> Result<Completion, Error> {
        let model = self.model(role);
        match model.ask(question, false).await {
            Err(error) => self.fall_back(model, error)?.ask(question, false).await,
            completion => completion,
        }
    }

    /// Where in a screenshot of the viewport, whose size is given in CSS pixels, the described thing is.
    pub async fn locate(&self, png: &[u8], viewport: (f64, f64), description: &str) -> Result<GroundingResult, Error> {
        if !self.can_ground() {
            return misconfigured("no model that reads images is set for grounding. Name one with --grounding-model");
        }
        let model = self.model(Role::Grounding);
        match grounding::locate(model, png, viewport, description).await {
            Err(error) if model.takes_images() => {
                grounding::locate(self.fall_back(model, error)?, png, viewport, description).await
            }
            located => located,
        }
    }

    /// The model that takes over from `failed` for the rest of the run, or else the error.
    fn fall_back(&self, failed: &Model, error: Error) -> Result<&Model, Error> {
        let applies = std::ptr::eq(failed, &self.main) && error.calls_for_fallback();
        let Some(fallback) = self.fallback.as_ref().filter(|_| applies) else { return Err(error) };
        if !self.has_fallen_back.swap(true, Relaxed) {
            tracing::warn!(
                "{} ({}) takes over, since {} failed: {error}",
                fallback.name(),
                fallback.provider(),
                failed.name()
            );
        }
        Ok(fallback)
    }
}

async fn connect(mut endpoint: Endpoint, choice: &Choice, environment: Environment<'_>) -> Result<Model, Error> {
    let mut server = None;
    if endpoint.provider.id == Id::Local {
        let running = server.insert(local::serve(&endpoint, choice, environment).await?);
        (endpoint.base_url, endpoint.key) = (Some(running.base_url.clone()), Some(running.key.clone()));
        endpoint.model.clone_from(&running.name);
    }
    if endpoint.model.is_empty() {
        let quiet =
            Choice { debug: choice.debug, proxy: choice.proxy.clone(), timeout: choice.timeout, ..Choice::default() };
        endpoint.model = first_served(&Model::new(endpoint.clone(), &quiet, environment)?).await?;
    }
    let mut model = Model::new(endpoint, choice, environment)?;
    let has_vision = match (&server, model.endpoint.provider.id) {
        (Some(server), _) => server.has_vision,
        (_, Id::Ollama) => ollama_has_vision(&model).await?,
        _ => model.takes_images(),
    };
    if !has_vision {
        model.turn_images_off();
    }
    model.transport.server = server;
    Ok(model)
}

async fn first_served(model: &Model) -> Result<String, Error> {
    let url = model.endpoint.url(&["models"])?;
    let read = |response: &http::Response| (response.status == 200).then(|| response.body.clone());
    let body = model.transport.exchange(&url, None, &mut model.budget(), read).await?;
    let listed: Value = serde_json::from_str(&body).unwrap_or_default();
    match listed["data"][0]["id"].as_str() {
        Some(name) if !name.is_empty() && !name.contains(char::is_control) => Ok(name.into()),
        _ => misconfigured(format!("the server lists no model ({}). Pass --model, or set VLLM_MODEL", one_line(&body))),
    }
}

/// Ollama may drop an image without a word, so it is asked beforehand. If it does not say, the first call will tell
/// what is wrong.
async fn ollama_has_vision(model: &Model) -> Result<bool, Error> {
    let body = json!({ "model": model.name() });
    let request = model.transport.request(&model.endpoint.url(&["api", "show"])?, Some(&body));
    let shown = http::json(request, TIMEOUT).await.unwrap_or_default();
    Ok(shown["capabilities"].as_array().is_none_or(|all| all.iter().any(|one| one == "vision")))
}
