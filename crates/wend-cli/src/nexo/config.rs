//! The plugin's settings, from nexo's variables and `plugin.configure`, as wend's own.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value};
use wend_agent::{Error, Settings};
use wend_session::text::text_of;

use super::allow_list::{self, AllowList};
use crate::raw_settings::RawSettings;

const PREFIX: &str = "NEXO_PLUGIN_BROWSER_";
/// A folder inside the base folder of the profiles.
const STATE_FOLDER: &str = "wend";
const KEYS: [&str; 9] = [
    "headless",
    "executable",
    "cdp_url",
    "user_data_dir",
    "window_width",
    "window_height",
    "connect_timeout_ms",
    "command_timeout_ms",
    "args",
];

#[derive(Clone)]
pub struct Config {
    given: RawSettings,
    own: Settings,
    /// The plugin's settings by key, as text. An empty one is left out.
    values: HashMap<&'static str, String>,
    launch: Launch,
    pub allowed: AllowList,
    pub is_multi_profile: bool,
    pub max_profiles: usize,
    pub idle: Option<Duration>,
}

#[derive(Clone, Default)]
struct Launch {
    is_headless: bool,
    /// wend's settings, by name.
    settings: Vec<(&'static str, String)>,
}

fn variable(key: &str) -> Option<String> {
    std::env::var(format!("{PREFIX}{}", key.to_uppercase())).ok().filter(|value| !value.trim().is_empty())
}

fn base(given: &RawSettings, values: &HashMap<&str, String>) -> PathBuf {
    let named = given.value("user-data-dir").or(values.get("user_data_dir").map(String::as_str));
    wend_os::from_home(named.unwrap_or(".browser-profile"))
}

fn boolean(key: &str, text: Option<&String>, default: bool) -> Result<bool, String> {
    let Some(text) = text else { return Ok(default) };
    wend_session::text::boolean(text).ok_or_else(|| format!("{key}: {text:?} is neither true nor false"))
}

fn number(key: &str, text: Option<&String>, default: u32, range: RangeInclusive<u32>) -> Result<u32, String> {
    let Some(text) = text else { return Ok(default) };
    let given: i128 = text.trim().parse().map_err(|_| format!("{key}: {text:?} is not a whole number"))?;
    let held = given.clamp((*range.start()).into(), (*range.end()).into());
    if held != given {
        tracing::warn!("{key} is {given}, which is out of range, so {held} is used");
    }
    Ok(held as u32)
}

/// A comma that no `-` follows stays inside its switch, as in `--disable-features=A,B`.
fn switches(text: &str) -> Vec<String> {
    let mut switches: Vec<String> = Vec::new();
    for piece in text.split(',').filter(|piece| !piece.trim().is_empty()) {
        match switches.last_mut().filter(|_| !piece.trim_start().starts_with('-')) {
            Some(last) => *last = format!("{last},{piece}"),
            None => switches.push(piece.trim().into()),
        }
    }
    switches
}

impl Launch {
    fn read(values: &HashMap<&str, String>) -> Result<Self, String> {
        let side = |key, default| number(key, values.get(key), default, 100..=10_000);
        let limit =
            |key, default| number(key, values.get(key), default, 100..=3_600_000).map(|limit| limit.to_string());
        let size = format!("{}x{}", side("window_width", 1280)?, side("window_height", 800)?);
        let mut settings = vec![
            ("viewport", size.clone()),
            ("window-size", size),
            ("browser-start-timeout-ms", limit("connect_timeout_ms", 8000)?),
            ("command-timeout-ms", limit("command_timeout_ms", 30_000)?),
        ];
        settings.extend(values.get("executable").map(|path| ("executable-path", path.clone())));
        match values.get("cdp_url") {
            Some(url) => settings.push(("cdp-url", url.clone())),
            None => {
                settings.extend(values.get("args").into_iter().flat_map(|text| switches(text)).map(|one| ("args", one)))
            }
        }
        Ok(Self { is_headless: boolean("headless", values.get("headless"), false)?, settings })
    }
}

impl Config {
    pub fn from_environment(given: RawSettings, own: Settings) -> Result<Self, Error> {
        let values = KEYS.into_iter().filter_map(|key| Some((key, variable(key)?))).collect();
        let within = |key, default, range| number(key, variable(key).as_ref(), default, range);
        let read = || {
            let idle = within("profile_idle_secs", 900, 0..=86_400)?;
            Ok(Self {
                launch: Launch::read(&values)?,
                allowed: AllowList::load(&base(&given, &values).join(STATE_FOLDER)),
                is_multi_profile: boolean("multi_profile", variable("multi_profile").as_ref(), true)?,
                max_profiles: within("max_profiles", 10, 1..=64)? as usize,
                idle: (idle > 0).then(|| Duration::from_secs(idle.into())),
                given,
                own,
                values,
            })
        };
        read().map_err(|problem: String| Error::input(format!("a {PREFIX} variable is wrong: {problem}")))
    }

    /// Takes all of `value` or none of it.
    pub fn configure(&mut self, value: &Value) -> Result<(), String> {
        let nothing = Map::new();
        let members = match value {
            Value::Null => Some(&nothing),
            Value::Array(list) if list.is_empty() => Some(&nothing),
            Value::Array(list) if list.len() == 1 => list[0].as_object(),
            Value::Array(_) => return Err("wend has one browser configuration, and no named instances".into()),
            other => other.as_object(),
        };
        let members = members.ok_or("value must be an object, or a list of one")?;
        let allowed = self.allowed.configured(members.get(allow_list::KEY).unwrap_or(&Value::Null))?;
        let mut values = self.values.clone();
        for (key, value) in members.iter().filter(|(key, _)| *key != allow_list::KEY) {
            let Some(key) = KEYS.into_iter().find(|own| own == key) else {
                tracing::warn!("the setting {key:?} is not one that plugin.configure takes, and is passed over");
                continue;
            };
            let text = match value {
                Value::Null => continue,
                Value::Array(items) if key == "args" => items.iter().map(text_of).collect::<Vec<_>>().join(","),
                Value::Array(_) | Value::Object(_) => return Err(format!("{key} must be a single value")),
                value => text_of(value),
            };
            values.insert(key, text);
        }
        values.retain(|_, text| !text.trim().is_empty());
        let next = Self { launch: Launch::read(&values)?, values, allowed, ..self.clone() };
        next.apply(&mut next.own.clone())?;
        next.allowed.save();
        *self = next;
        Ok(())
    }

    pub fn base(&self) -> PathBuf {
        base(&self.given, &self.values)
    }

    pub fn is_attached(&self) -> bool {
        self.values.contains_key("cdp_url") || self.given.value("cdp-url").is_some()
    }

    /// wend's own flags and variables win.
    fn apply(&self, settings: &mut Settings) -> Result<(), String> {
        let mut unset =
            self.launch.settings.iter().filter(|(name, _)| *name == "args" || self.given.value(name).is_none());
        unset.try_for_each(|(name, value)| settings.set(name, value).map(drop)).map_err(|error| error.to_string())
    }

    /// The settings for a browser on `profile`. An attached browser does not use the profile.
    pub fn settings(&self, profile: &Path) -> Result<Settings, String> {
        let is_given = |name| self.given.value(name).is_some();
        let named = self.values.get("executable").filter(|_| !is_given("executable-path") && !self.is_attached());
        if let Some(path) = named.filter(|path| path.contains(std::path::is_separator) && !Path::new(path).exists()) {
            return Err(format!("{PREFIX}EXECUTABLE points to non-existent path: {path}"));
        }
        let mut settings = self.own.clone();
        self.apply(&mut settings)?;
        let mut set = |name, value: &str| settings.set(name, value).map(drop).map_err(|error| error.to_string());
        // The daemon's sandbox may leave nowhere else to write.
        if !is_given("state-dir") {
            set("state-dir", &self.base().join(STATE_FOLDER).to_string_lossy())?;
        }
        if self.is_attached() {
            set("isolated", &self.is_multi_profile.to_string())?;
        } else {
            set("user-data-dir", &profile.to_string_lossy())?;
            if !is_given("headed") && !is_given("headless") {
                let lacks_display = !self.launch.is_headless && !crate::login::has_display();
                if lacks_display {
                    tracing::warn!("there is no display, so the browser is headless");
                }
                set("headless", &(self.launch.is_headless || lacks_display).to_string())?;
            }
        }
        Ok(settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_inside_a_switch_stays() {
        assert_eq!(switches("--a, --disable-features=B,C,,--d=1,2"), ["--a", "--disable-features=B,C", "--d=1,2"]);
    }
}
