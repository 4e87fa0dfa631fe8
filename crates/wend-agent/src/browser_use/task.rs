//! An agent whose task and settings come from a tool call. They may narrow what the operator has set, and widen nothing.

use std::path::PathBuf;

use serde_json::{Map, Value, json};
use wend_browser::navigation_facts;
use wend_browser_use::options::Options;
use wend_core::policy::{Category, Facts, Site, UrlPattern};
use wend_core::text::{Quoted, clip, text_of};
use wend_flow::{ActiveRun, Ending, Run};
use wend_llm::ModelOverride;
use wend_session::error::{Error, Result};
use wend_session::folder::written_path;
use wend_session::{Session, StepRunner, address};

use crate::context::AgentContext;
use crate::{Agent, Settings, Wend};

/// The keys beside those of [`Options`] that grant nothing.
const HARMLESS: [&str; 3] = ["llm_timeout_seconds", "calculate_cost", "save_conversation_path_encoding"];
const WRITTEN: [&str; 3] = ["file_system_path", "save_conversation_path", "generate_gif"];

pub struct Task {
    text: String,
    asked: ModelOverride,
    /// The keys of [`Options`].
    options: Value,
    others: Map<String, Value>,
}

impl Task {
    pub fn read(arguments: &Value) -> Result<Self> {
        let (known, mut options, mut others) = (json!(Options::default()), json!({}), Map::new());
        for (key, value) in arguments["settings"].as_object().into_iter().flatten() {
            let is_empty = value.is_null() || *value == json!([]) || *value == json!({});
            match key.as_str() {
                "message_compaction" | "url_shortening_limit" => options[key] = value.clone(),
                _ if is_empty => {}
                _ if known.get(key).is_some() => options[key] = value.clone(),
                "generate_gif" if value == false => {}
                key if [HARMLESS, WRITTEN].concat().contains(&key)
                    || matches!(key, "sensitive_data" | "available_file_paths") =>
                {
                    others.insert(key.into(), value.clone());
                }
                _ => {
                    let key = Quoted(&clip(key, 60)).to_string();
                    return Err(Error::input(format!("settings: {key} is not a setting that a call can make")));
                }
            }
        }
        if !arguments["max_steps"].is_null() {
            options["max_steps"] = arguments["max_steps"].clone();
        }
        Options::from_layers([&options]).map_err(|problem| Error::input(format!("settings: {problem}")))?;
        let text = |key: &str| arguments[key].as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned);
        others.extend(text("structured_output_mode").map(|mode| ("structured_output_mode".into(), mode.into())));
        let asked = ModelOverride { provider: text("provider"), model: text("model"), base_url: text("base_url") };
        let text = text("task").ok_or_else(|| Error::input("task is empty. Say what to do"))?;
        Ok(Self { text, asked, options, others })
    }

    pub fn has_secrets(&self) -> bool {
        self.others.contains_key("sensitive_data")
    }

    /// Each of the call's secrets is redacted. It can be typed only where the operator has lifted `credential`.
    pub fn with_secrets(&self, wend: &Wend, start: &str) -> Result<Wend> {
        let Some(given) = self.others.get("sensitive_data") else { return Ok(wend.clone()) };
        let malformed = || Error::input("write sensitive_data as {NAME: VALUE} or {PATTERN: {NAME: VALUE}}");
        let (mut settings, start) = (Settings::clone(&wend.settings), address::parse(start, None)?);
        let origin = start.origin().ascii_serialization().parse::<UrlPattern>().ok();
        let lifts = |site: Option<&Site>| wend.settings.policy.allows(Category::Credential, site);
        for (key, value) in given.as_object().ok_or_else(malformed)? {
            let (pattern, secrets) = match value {
                Value::Object(secrets) => (Some(key.parse::<UrlPattern>().map_err(|_| malformed())?), secrets.clone()),
                value => (None, Map::from_iter([(key.clone(), value.clone())])),
            };
            let place = match pattern {
                Some(pattern) if lifts(None) => Some(pattern),
                Some(pattern) if !pattern.allows_secret(&start) => None,
                _ => origin.clone().filter(|_| lifts(Site::of(&start).as_ref())),
            };
            for (name, value) in &secrets {
                if wend.settings.vault.names().any(|own| own == name) {
                    return Err(Error::input(format!("the operator has a secret {}. Use another name", Quoted(name))));
                }
                settings.vault.add(name, value.as_str().ok_or_else(malformed)?).map_err(Error::input)?;
                if let Some(place) = &place {
                    settings.policy.bind_secret(name, Some(place.clone()));
                }
            }
        }
        Ok(Wend::sharing(wend.browser.clone(), settings))
    }

    /// Returns the history, and the error of any ending but `done`.
    pub async fn run(
        &self,
        runner: StepRunner<'_>,
        context: &mut AgentContext,
        has_start: bool,
    ) -> Result<(Value, Option<Error>)> {
        let settings = self.settings(runner.session, Settings::clone(&context.settings)).await?.into();
        let mut options = self.options.clone();
        if has_start {
            options["directly_open_url"] = false.into();
        }
        // The call's settings end with it, also when it is cancelled.
        let mut own = AgentContext { settings, browser_use: context.browser_use.clone() };
        let mut agent = Agent::for_caller(&self.text, options);
        let outcome = agent.run_in(ActiveRun::begin(runner, Run::new()), &mut own).await;
        context.browser_use = own.browser_use;
        match (outcome.ending(), outcome.error().cloned()) {
            (None, Some(error)) => Err(error),
            (ending, error) => Ok((json!(agent.history()), error.filter(|_| ending != Some(Ending::Done)))),
        }
    }

    async fn settings(&self, session: &mut Session, mut settings: Settings) -> Result<Settings> {
        // The operator's options lie over the call's, but both may exclude actions.
        for name in self.options["excluded_actions"].as_array().into_iter().flatten() {
            settings.set("exclude-action", &text_of(name))?;
        }
        for (key, value) in &self.others {
            match key.as_str() {
                "sensitive_data" => {}
                "available_file_paths" => {
                    for path in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                        permitted_path(session, &text_of(path)).await?;
                    }
                }
                key if WRITTEN.contains(&key) => {
                    let written = if value == true { "agent_history.gif".into() } else { text_of(value) };
                    settings.set(key, &permitted_path(session, &written).await?.to_string_lossy())?;
                }
                key => drop(settings.set(key, &text_of(value))?),
            }
        }
        if let Some(base) = settings.agent.file_system.as_ref().filter(|_| self.others.contains_key("file_system_path"))
        {
            session.open_files_in(base)?;
        }
        let foreign_server = settings.model.adopt(&self.asked, &|name| std::env::var(name).ok());
        if let Some(url) = foreign_server.map_err(crate::settings::model_error)? {
            let page = session.page().await?;
            require(session, navigation_facts(&url, false)).await?;
            if let Some(facts) = page.context().requests().refused_connection(&url).await {
                require(session, facts).await?;
            }
            settings.model.proxy = Some(page.context().requests().proxy_url(&url));
        }
        Ok(settings)
    }
}

/// A relative path leads into the managed folder.
async fn permitted_path(session: &mut Session, written: &str) -> Result<PathBuf> {
    let (path, url) = (written_path(&session.output_folder(), written), session.page().await?.frame_url(None));
    require(session, Facts::Files { url, paths: vec![path.clone()] }).await.map(|()| path)
}

async fn require(session: &mut Session, facts: Facts) -> Result<()> {
    session
        .page()
        .await?
        .context()
        .check(facts)
        .map(drop)
        .map_err(|refusal| wend_browser::Error::Refused(refusal).into())
}
