//! The ways to give a secret. No error here repeats what was given, since any part of it may be the value.

use serde_json::{Map, Value};
use wend_core::policy::UrlPattern;
use wend_session::folder::read_text;

use super::Settings;
use super::values::{Parsed, path};

/// `NAME=VALUE`, `NAME`, or the JSON that a config file's table becomes.
pub fn unbound(settings: &mut Settings, text: &str) -> Parsed<()> {
    if text.trim_start().starts_with(['{', '[']) { from_json(settings, text) } else { add(settings, None, text) }
}

pub fn bound(settings: &mut Settings, text: &str) -> Parsed<()> {
    let (site, secret) = text.split_once('=').ok_or("write it as PATTERN=NAME=VALUE")?;
    add(settings, Some(pattern(site)?), secret)
}

pub fn command(settings: &mut Settings, text: &str) -> Parsed<()> {
    let given = text.split_once('=').filter(|(_, command)| !command.trim().is_empty());
    let (name, command) = given.ok_or("write it as NAME=COMMAND")?;
    settings.vault.add_command(name.trim(), command)?;
    settings.policy.bind_secret(name.trim(), None);
    Ok(())
}

pub fn file(settings: &mut Settings, text: &str) -> Parsed<()> {
    let file = path(text)?;
    let json = read_text(&file).map_err(|error| error.to_string())?;
    from_json(settings, &json).map_err(|problem| format!("{}: {problem}", file.display()))
}

fn pattern(text: &str) -> Parsed<UrlPattern> {
    text.parse().map_err(|_| "the pattern comes first, and looks like example.com or https://*.example.com".into())
}

/// A name alone stands for a secret that has been given already, or for the variable of that name.
fn add(settings: &mut Settings, pattern: Option<UrlPattern>, secret: &str) -> Parsed<()> {
    let (name, value) = secret.split_once('=').map_or((secret, None), |(name, value)| (name, Some(value.to_owned())));
    let name = name.trim();
    if value.is_some() || settings.vault.names().all(|known| known != name) {
        let value = value.or_else(|| std::env::var(name).ok());
        settings
            .vault
            .add(name, &value.ok_or("give NAME=VALUE, or the name of an environment variable that is set")?)?;
    }
    // A command's flag has no place for a pattern, so this is how its secret is confined to one.
    if pattern.is_some() && settings.vault.command_of(name).is_some() {
        settings.policy.unbind_secret_from_start(name);
    }
    settings.policy.bind_secret(name, pattern);
    Ok(())
}

fn from_json(settings: &mut Settings, text: &str) -> Parsed<()> {
    match serde_json::from_str(text) {
        Ok(Value::Object(secrets)) => from_object(settings, None, &secrets),
        Ok(Value::Array(entries)) if entries.iter().all(Value::is_string) => {
            entries.iter().filter_map(Value::as_str).try_for_each(|entry| add(settings, None, entry))
        }
        Ok(_) => Err("write it as {\"NAME\": \"VALUE\"} or {\"PATTERN\": {\"NAME\": \"VALUE\"}}".into()),
        Err(error) => Err(format!("this is not valid JSON, at line {}, column {}", error.line(), error.column())),
    }
}

fn from_object(settings: &mut Settings, within: Option<&UrlPattern>, secrets: &Map<String, Value>) -> Parsed<()> {
    secrets.iter().try_for_each(|(key, value)| match value {
        Value::Object(inner) if within.is_none() => from_object(settings, Some(&pattern(key)?), inner),
        Value::String(value) if !key.contains('=') => add(settings, within.cloned(), &format!("{key}={value}")),
        // A number would lose its leading zeros.
        _ => Err(format!("the secret {key} must be text in quotes, under a name with no = in it")),
    })
}
