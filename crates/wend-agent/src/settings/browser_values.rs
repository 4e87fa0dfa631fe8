//! Reading the values of the browser's settings, as a flag has them or as JSON. No error repeats one that may hold a key.

use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use url::Url;
use wend_browser::options::{CloudParams, Colour, Ignored, Millis, Position};
use wend_browser::{vet_dropped_switch, vet_switch};
use wend_core::text::Quoted;
use wend_core::value::boolean;
use wend_session::folder::read_text;

use super::Settings;
use super::values::{Parsed, list, pair, path, whole};

pub fn within<T: TryFrom<u64>>(least: u64, most: u64) -> impl Fn(&str) -> Parsed<T> {
    move |text| T::try_from(whole(text, least, most)?).map_err(|_| format!("{} is too large", Quoted(text)))
}

pub fn millis(text: &str) -> Parsed<Millis> {
    whole(text.trim().trim_end_matches("ms"), 1, 86_400_000).map(|millis| Millis(Duration::from_millis(millis)))
}

pub fn position(text: &str) -> Parsed<Position> {
    let (x, y) = pair(text).ok_or_else(|| format!("{} is not a position. Write it like 100,50", Quoted(text)))?;
    Ok(Position { x, y })
}

pub fn choice<T: DeserializeOwned>(text: &str) -> Parsed<T> {
    let choice = serde_json::from_value(text.trim().to_lowercase().replace('_', "-").into());
    choice.map_err(|error| error.to_string().replace("unknown variant", "there is no").replace('`', "\""))
}

pub fn colour(text: &str) -> Parsed<Colour> {
    let written = text.trim().to_lowercase();
    #[rustfmt::skip]
    let names = [
        ("black", "#000"), ("white", "#fff"), ("gray", "#808080"), ("red", "#f00"), ("orange", "#ffa500"), ("yellow", "#ff0"),
        ("green", "#008000"), ("lime", "#0f0"), ("cyan", "#0ff"), ("blue", "#00f"), ("purple", "#800080"), ("magenta", "#f0f"),
    ];
    let written = names.iter().find(|(name, _)| *name == written).map_or(written.as_str(), |(_, hex)| hex);
    let channels: Option<Vec<u8>> = match written.strip_prefix('#') {
        Some(hex) if hex.len() == 3 => hex.chars().map(|digit| Some(17 * digit.to_digit(16)? as u8)).collect(),
        Some(hex) if hex.len() == 6 => u32::from_str_radix(hex, 16).ok().map(|rgb| rgb.to_be_bytes()[1..].into()),
        _ => written.strip_prefix("rgb").and_then(|call| {
            let parts = call.split(['a', '(', ',', ' ', ')']).filter(|part| !part.is_empty());
            parts.take(3).map(|part| part.parse().ok()).collect()
        }),
    };
    let colour = channels.and_then(|channels| channels.try_into().ok()).map(Colour);
    colour.ok_or_else(|| format!("{} is not a colour. Write it like #ff7f27 or rgb(255, 127, 39)", Quoted(text)))
}

pub fn line(text: &str) -> Parsed<String> {
    let text = text.trim();
    if text.is_empty() || text.contains(char::is_control) {
        Err("it must be one line of text".into())
    } else {
        Ok(text.into())
    }
}

/// A bare name is looked for on `PATH`.
pub fn program(text: &str) -> Parsed<PathBuf> {
    if text.starts_with('~') { path(text) } else { Ok(text.into()) }
}

pub fn file(text: &str) -> Parsed<PathBuf> {
    match path(text)? {
        _ if text.trim_start().starts_with('{') => Err("give the name of a file, and not its content".into()),
        folder if folder.is_dir() => Err(format!("{} is a folder. Name a file", folder.display())),
        file => Ok(file),
    }
}

pub fn folder_name(text: &str) -> Parsed<String> {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c)) && !text.starts_with('.');
    match is_plain && (1..=100).contains(&text.trim().len()) {
        true => Ok(text.trim().into()),
        false => Err(format!("{} is not a name. Use letters, digits, - and _", Quoted(text))),
    }
}

pub fn web_url(text: &str) -> Parsed<Url> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| "write it like https://host.example/path".into())
}

/// Reads a URL, a host and port, or a port of this machine.
pub fn cdp_url(text: &str) -> Parsed<Url> {
    let url = match text.trim() {
        port if port.parse::<u16>().is_ok() => format!("http://127.0.0.1:{port}"),
        url if url.contains("://") => url.into(),
        host => format!("http://{host}"),
    };
    let url = Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"));
    url.ok_or_else(|| "write it like http://localhost:9222 or wss://host.example/path".into())
}

pub fn cloud_params(text: &str) -> Parsed<CloudParams> {
    serde_json::from_str(text).map_err(|error| format!("{error}. Write it like {{\"proxy_country_code\": \"de\"}}"))
}

/// A JSON list of texts, or else what `split` makes of the text.
fn texts(text: &str, split: impl Fn(&str) -> Vec<String>) -> Parsed<Vec<String>> {
    match text.trim_start().starts_with('[') {
        true => serde_json::from_str(text).map_err(|_| "a list must hold only texts in quotes".into()),
        false => Ok(split(text)),
    }
}

pub fn permissions(text: &str) -> Parsed<Vec<String>> {
    texts(text, |text| list(text).filter(|name| !name.eq_ignore_ascii_case("none")).map(Into::into).collect())
}

/// A value may hold a space, so only one that is followed by two dashes parts two switches.
fn switches(text: &str) -> Parsed<Vec<String>> {
    texts(text, |text| text.replace(" --", "\0--").split('\0').map(|switch| switch.trim().into()).collect())
}

/// A switch that says what a setting says is read as that setting.
pub fn args(settings: &mut Settings, text: &str) -> Parsed<()> {
    for switch in switches(text)?.into_iter().filter(|switch| !switch.is_empty()) {
        let (name, value) = switch.split_once('=').unwrap_or((&switch, ""));
        match name.to_lowercase().trim_start_matches("--") {
            "proxy-bypass-list" if value == "<-loopback>" => {}
            name
            @ ("proxy-server" | "proxy-bypass-list" | "user-agent" | "user-data-dir" | "remote-debugging-port") => {
                settings.set_unless_decided(name, value).map_err(|error| error.to_string())?
            }
            _ => {
                vet_switch(&switch)?;
                settings.browser.args.push(switch);
            }
        }
    }
    Ok(())
}

pub fn ignored(settings: &mut Settings, text: &str) -> Parsed<()> {
    match (boolean(text), &mut settings.browser.ignore_default_args) {
        (Some(all), ignored) => *ignored = if all { Ignored::All } else { Ignored::These(Vec::new()) },
        (None, Ignored::These(dropped)) => {
            for switch in switches(text)? {
                if !switch.starts_with("--") {
                    return Err(format!("{} is not a switch. Write it like --mute-audio", Quoted(&switch)));
                }
                vet_dropped_switch(&switch)?;
                dropped.push(switch);
            }
        }
        (None, Ignored::All) => {}
    }
    Ok(())
}

/// A JSON object, or one name and value with one of `separators` between them.
fn entries(text: &str, separators: &[char]) -> Option<Vec<(String, String)>> {
    if !text.trim_start().starts_with('{') {
        return text.split_once(separators).map(|(name, value)| vec![(name.trim().into(), value.into())]);
    }
    let entry = |(name, value)| match value {
        Value::String(text) => Some((name, text)),
        Value::Number(_) | Value::Bool(_) => Some((name, value.to_string())),
        _ => None,
    };
    serde_json::from_str::<Map<_, _>>(text).ok()?.into_iter().map(entry).collect()
}

pub fn env(settings: &mut Settings, text: &str) -> Parsed<()> {
    let is_valid =
        |(name, value): &(String, String)| !name.is_empty() && !name.contains(['=', '\0']) && !value.contains('\0');
    let entries = entries(text, &['=']).filter(|entries| entries.iter().all(is_valid));
    settings.browser.env.extend(entries.ok_or("write it as NAME=VALUE, or as {\"NAME\": \"VALUE\"}")?);
    Ok(())
}

pub fn headers(settings: &mut Settings, text: &str) -> Parsed<()> {
    let is_valid = |(name, value): &(String, String)| {
        let is_token = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        !name.is_empty() && is_token && !value.contains(char::is_control)
    };
    let entries = entries(text, &[':', '=']).filter(|entries| entries.iter().all(is_valid));
    let entries = entries.ok_or("write it as \"Name: value\" on one line, or as {\"Name\": \"value\"}")?;
    settings
        .browser
        .headers
        .extend(entries.into_iter().map(|(name, value)| (name.to_lowercase(), value.trim().into())));
    Ok(())
}

pub fn profile_file(settings: &mut Settings, text: &str) -> Parsed<()> {
    let file = path(text)?;
    let json = read_text(&file).map_err(|error| error.to_string())?;
    let profile = serde_json::from_str(&json).map_err(|error| {
        format!("{}: this is not valid JSON, at line {}, column {}", file.display(), error.line(), error.column())
    })?;
    settings.set_browser_profile(&profile).map(drop).map_err(|error| format!("{}: {error}", file.display()))
}

/// An address, or browser-use's object.
pub fn proxy_object(settings: &mut Settings, text: &str) -> Parsed<()> {
    let mut set = |name, value: &str| settings.set_unless_decided(name, value).map_err(|error| error.to_string());
    if !text.trim_start().starts_with('{') {
        return set("proxy-server", text);
    }
    let wrong = "write it as {\"server\": URL, \"bypass\": HOSTS, \"username\": NAME, \"password\": PASSWORD}";
    let parts: Map<String, Value> = serde_json::from_str(text).map_err(|_| wrong)?;
    parts.iter().try_for_each(|(key, value)| match (key.as_str(), value) {
        (_, Value::Null) => Ok(()),
        ("server", Value::String(value)) => set("proxy-server", value),
        ("bypass", Value::String(value)) => set("proxy-bypass-list", value),
        ("username", Value::String(value)) => set("proxy-username", value),
        ("password", Value::String(value)) => set("proxy-password", value),
        _ => Err(wrong.into()),
    })
}
