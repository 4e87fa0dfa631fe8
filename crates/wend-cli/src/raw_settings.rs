//! The settings of a command as unparsed text, which can be sent to another process or compared with that one's.

use std::collections::BTreeSet;

use clap::ArgMatches;
use serde::{Deserialize, Serialize};
use wend_agent::{Error, Setting, Settings};

/// The values may hold secrets, so they are never logged or stored.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RawSettings {
    flags: Vec<(String, String)>,
    /// By the name of the setting, not of the variable.
    variables: Vec<(String, String)>,
}

impl RawSettings {
    /// Reads the settings from the environment, and from the flags of a command and its subcommands.
    pub fn read(matches: &ArgMatches) -> Self {
        let mut given = Self::default();
        for setting in Settings::declared() {
            let levels = std::iter::successors(Some(matches), |matches| Some(matches.subcommand()?.1));
            let values = levels.filter_map(|level| level.try_get_many::<String>(setting.name).ok()?).flatten();
            given.flags.extend(values.map(|value| (setting.name.into(), value.clone())));
            let filled = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
            let value = setting.variables().into_iter().find_map(filled);
            given.variables.extend(value.map(|value| (setting.name.into(), value)));
        }
        given
    }

    /// Applies the flags over this process's own environment and config file.
    pub fn settings(&self) -> Result<Settings, Error> {
        let mut settings = Settings::from_environment()?;
        self.flags.iter().try_for_each(|(name, value)| settings.set(name, value).map(drop))?;
        Ok(settings)
    }

    /// The state directory. No other flag is read, since a file of secrets may be a pipe that can be read only once.
    pub fn state(&self) -> Result<std::path::PathBuf, Error> {
        let flags = self.flags.iter().filter(|(name, _)| name == "state-dir").cloned().collect();
        Self { flags, variables: Vec::new() }.settings()?.state()
    }

    /// The flags, which must all be grants. A path is made absolute, since it is for another process.
    pub fn typed_grants(&self) -> Result<Vec<(String, String)>, Error> {
        let grant = |(name, value): &(String, String)| match name.as_str() {
            _ if !Settings::declared().any(|setting| setting.name == name && setting.is_grant()) => Err(Error::input(
                format!("--{name} is no grant. Use --allow, --allow-host, --available-file-path or --dev"),
            )),
            "available-file-path" if !value.is_empty() => {
                let path = wend_session::folder::resolved(&wend_os::from_home(value));
                Ok((name.clone(), path.to_string_lossy().into_owned()))
            }
            _ => Ok((name.clone(), value.clone())),
        };
        self.flags.iter().filter(|(name, _)| name != "state-dir").map(grant).collect()
    }

    /// These settings without the flags that a session has been `granted` since it was `started`.
    pub fn without(mut self, granted: &[(String, String)], started: &Self) -> Self {
        self.flags.retain(|flag| !granted.contains(flag) || started.flags.contains(flag));
        self
    }

    /// Whether a setting was typed on the command line.
    pub fn has_flag(&self, name: &str) -> bool {
        self.flags.iter().any(|(own, _)| own == name)
    }

    /// The value of a setting's last flag, or else of its variable.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.variables.iter().chain(&self.flags).rfind(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// Finds a setting whose value here differs from the one that a session was `started` with. Omitting one is no conflict.
    pub fn conflict(&self, started: &Self, needs_model: bool) -> Option<&'static str> {
        let differs = |setting: &&Setting| {
            let (own, theirs) = (self.values(setting), started.values(setting));
            if self.has_flag(setting.name) { own != theirs } else { !own.is_subset(&theirs) }
        };
        let matters = |setting: &&Setting| setting.name != "state-dir" && (needs_model || setting.topic != "Model");
        Settings::declared().filter(matters).find(differs).map(|setting| setting.name)
    }

    fn values(&self, setting: &Setting) -> BTreeSet<&str> {
        if !setting.repeats {
            return self.value(setting.name).into_iter().collect();
        }
        let own = self.variables.iter().chain(&self.flags).filter(|(name, _)| name == setting.name);
        own.flat_map(|(_, value)| value.split(',')).map(str::trim).collect()
    }
}
