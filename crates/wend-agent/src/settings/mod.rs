//! What the operator decides. No tool argument, flow, page or model can make or change a [`Settings`].
//!
//! Each setting is declared once, in the file of its topic. Its flag, variable, file key and documentation come from there.

/// Declares a setting that is one field of [`Settings`], read by `parse`.
macro_rules! field {
    ($topic:expr, $name:expr, $value:literal, $($field:ident).+ = $parse:expr, $help:literal) => {
        Setting::new($topic, $name, $value, $help, |s, text| put(&mut s.$($field).+, $parse(text).map(Into::into)))
    };
}

mod agent;
mod browser;
mod browser_values;
mod grants;
mod model;
mod policy;
mod profile;
mod secrets;
mod values;

use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use wend_browser::{Options, Resolver, Upstream};
use wend_core::policy::Policy;
use wend_core::secret::Vault;
use wend_core::text::{Quoted, nearest};

pub(crate) use self::grants::{ConfigFile, parse_grants};
pub(crate) use self::model::model_error;
use self::values::Parsed;
use wend_session::error::{Error, Result};
use wend_session::folder::read_text;

/// The operator's grants and preferences.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub(crate) policy: Policy,
    pub(crate) vault: Vault,
    pub(crate) no_questions: bool,
    /// Where the user's config file is or would be, if these settings were read from the environment.
    pub(crate) config_file: Option<PathBuf>,
    pub(crate) upstream: Upstream,
    pub(crate) browser: Options,
    pub(crate) profile_name: Option<String>,
    pub(crate) written: profile::Written,
    /// The settings that a variable or a flag has set, and that a browser profile therefore does not.
    decided: Vec<&'static str>,
    pub(crate) resolver: Resolver,
    pub(crate) state_dir: Option<PathBuf>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) model: wend_llm::Choice,
    pub(crate) agent: wend_browser_use::options::AgentSettings,
}

type Apply = fn(&mut Settings, &str) -> Parsed<()>;

/// The declaration of one setting.
#[derive(Debug)]
#[non_exhaustive]
pub struct Setting {
    /// The flag, without its dashes.
    pub name: &'static str,
    /// Other names for the flag and the key.
    pub aliases: &'static [&'static str],
    /// What stands for its value in help. A switch has none. One in brackets may be left out, and is then `true`.
    pub value: Option<&'static str>,
    /// The setting may be given several times, and the values add up.
    pub repeats: bool,
    /// `Policy`, `Browser`, `Connection`, `Pages`, `Files`, `Model` or `Agent`.
    pub topic: &'static str,
    /// One line of help. A synonym of another setting has none, and is not listed.
    pub help: &'static str,
    other_variables: &'static [&'static str],
    /// The setting's own name, or for a synonym the name of the setting that it stands for.
    subject: &'static str,
    /// A list or table in the config file is one value, and is read as JSON.
    is_structured: bool,
    apply: Apply,
}

impl Setting {
    const fn new(
        topic: &'static str,
        name: &'static str,
        value: &'static str,
        help: &'static str,
        apply: Apply,
    ) -> Self {
        Self {
            name,
            aliases: &[],
            is_structured: false,
            value: if value.is_empty() { None } else { Some(value) },
            repeats: false,
            topic,
            help,
            other_variables: &[],
            subject: name,
            apply,
        }
    }

    const fn repeated(self) -> Self {
        Self { repeats: true, ..self }
    }

    const fn alias(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn same_as(self, subject: &'static str) -> Self {
        Self { subject, ..self }
    }

    const fn structured(self) -> Self {
        Self { is_structured: true, ..self }
    }

    fn answers_to(&self, name: &str) -> bool {
        let name = name.to_lowercase().replace('_', "-");
        self.name == name || self.aliases.contains(&name.as_str())
    }

    const fn also(self, other_variables: &'static [&'static str]) -> Self {
        Self { other_variables, ..self }
    }

    /// The setting's environment variables, strongest first.
    pub fn variables(&self) -> Vec<String> {
        let own = format!("WEND_{}", self.name.to_uppercase().replace('-', "_"));
        std::iter::once(own).chain(self.other_variables.iter().map(ToString::to_string)).collect()
    }
}

impl Settings {
    /// Every setting, for building a command line or a manual.
    pub fn declared() -> impl Iterator<Item = &'static Setting> + Clone {
        policy::DECLARED.iter().chain(browser::declared()).chain(model::DECLARED).chain(agent::DECLARED)
    }

    /// The defaults, under the user's config file, under the environment.
    pub fn from_environment() -> Result<Self> {
        let mut settings = Self::default();
        let file = etcetera::choose_base_strategy().ok().map(|base| base.config_dir().join("wend/config.toml"));
        settings.config_file = file.filter(|file| file.is_absolute());
        if let Some(file) = settings.config_file.clone().filter(|file| file.exists()) {
            settings
                .read_file(&file)
                .map_err(|error| error.reworded(|message| format!("{}: {message}", file.display())))?;
        }
        settings.decided.clear();
        for setting in Self::declared() {
            let is_set =
                |name: String| std::env::var(&name).ok().filter(|value| !value.is_empty()).map(|value| (name, value));
            if let Some((name, value)) = setting.variables().into_iter().find_map(is_set) {
                (setting.apply)(&mut settings, &value).map_err(|message| Error::input(format!("{name}: {message}")))?;
                settings.decided.push(setting.subject);
            }
        }
        Ok(settings)
    }

    /// Sets one setting, named as its flag is: `settings.set("allow-host", "localhost:3000")`. A switch takes `"true"`.
    pub fn set(&mut self, name: &str, value: &str) -> Result<&mut Self> {
        let name = name.to_lowercase().replace('_', "-");
        let setting = Self::declared().find(|setting| setting.answers_to(&name)).ok_or_else(|| {
            let near = nearest(&name, Self::declared().map(|setting| setting.name));
            let hint = near.map_or("See wend run --help".into(), |near| format!("Did you mean {near}?"));
            Error::input(format!("unknown setting {}. {hint}", Quoted(&name)))
        })?;
        (setting.apply)(self, value).map_err(|message| Error::input(format!("{name}: {message}")))?;
        self.decided.push(setting.subject);
        Ok(self)
    }

    /// Sets a value from a browser profile or from `args`, unless a variable or a flag has set it.
    fn set_unless_decided(&mut self, name: &str, value: &str) -> Result<()> {
        let is_decided = |setting: &Setting| !setting.repeats && self.decided.contains(&setting.subject);
        if Self::declared().find(|setting| setting.answers_to(name)).is_some_and(is_decided) {
            return Ok(());
        }
        let before = self.decided.len();
        let result = self.set(name, value).map(drop);
        self.decided.truncate(before);
        result
    }

    /// Whether `keep-alive` is set and the browser is one that wend launches. It is the program that must then stay.
    pub fn keeps_alive(&self) -> bool {
        self.browser.keep_alive && !self.browser.is_attached()
    }

    /// Has the browser keep its files in `folder` in place of a temporary one, unless the settings name a profile.
    pub fn lend_profile_folder(&mut self, folder: PathBuf) {
        if self.browser.user_data_dir.is_none() && self.profile_name.is_none() && !self.browser.is_attached() {
            (self.browser.user_data_dir, self.browser.isolated) = (Some(wend_session::folder::resolved(&folder)), true);
        }
    }

    /// The names of the secrets, each of which a flow can use as a variable.
    pub fn secret_names(&self) -> Vec<&str> {
        self.vault.names().collect()
    }

    /// The folder for runs, sessions and downloaded models.
    pub fn state(&self) -> Result<PathBuf> {
        let state = self.state_dir.clone().or_else(|| Some(std::env::home_dir()?.join(".wend")));
        state.ok_or_else(|| Error::input("there is no home folder to keep runs in. Pass --state-dir"))
    }

    fn read_file(&mut self, file: &Path) -> Result<()> {
        let text = read_text(file)?;
        // The parser's own message would quote the line, which may hold a secret.
        let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
            let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
            Error::input(format!("line {line}: {}", error.message()))
        })?;
        table.iter().try_for_each(|(key, value)| self.set_from_file(key, value))
    }

    /// Tables, such as `[browser]`, only group their keys.
    fn set_from_file(&mut self, key: &str, value: &toml::Value) -> Result<()> {
        let is_structured = Self::declared().any(|setting| setting.is_structured && setting.answers_to(key));
        match value {
            toml::Value::Table(_) | toml::Value::Array(_) if is_structured => {
                self.set(key, &serde_json::json!(value).to_string()).map(drop)
            }
            // As in browser-use's own profile, a key that wend does not know is no error here.
            toml::Value::Table(table) if key == "browser" => table.iter().try_for_each(|(key, value)| {
                if Self::declared().any(|setting| setting.answers_to(key)) {
                    return self.set_from_file(key, value);
                }
                profile::warn_of_unknown(key);
                Ok(())
            }),
            toml::Value::Table(table) => table.iter().try_for_each(|(key, value)| self.set_from_file(key, value)),
            toml::Value::Array(values) => values.iter().try_for_each(|value| self.set_from_file(key, value)),
            toml::Value::String(text) => self.set(key, text).map(drop),
            other => self.set(key, &other.to_string()).map(drop),
        }
    }
}
