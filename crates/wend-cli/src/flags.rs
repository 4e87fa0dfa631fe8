//! The flags for settings, which come from their declarations in `wend-agent`.

use clap::{Arg, ArgAction};
use wend_agent::{Setting, Settings};

pub fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("write it as NAME=VALUE")
}

fn flag(setting: &Setting) -> Arg {
    let flag = Arg::new(setting.name).long(setting.name).help(setting.help).help_heading(setting.topic);
    let flag =
        flag.aliases(setting.aliases).hide(setting.help.is_empty()).allow_negative_numbers(setting.value.is_some());
    let flag = flag.allow_hyphen_values(setting.value == Some("SWITCH"));
    match setting.value {
        Some(value) if value.starts_with('[') => flag
            .value_name(value.trim_matches(['[', ']']))
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        Some(value) => flag.value_name(value).action(if setting.repeats { ArgAction::Append } else { ArgAction::Set }),
        None => flag.action(ArgAction::Set).num_args(0).default_missing_value("true"),
    }
}

// There are hundreds of flags, so each command gets its own only once it has been chosen.
pub fn every_flag(command: clap::Command) -> clap::Command {
    command.defer(|command| command.args(Settings::declared().map(flag)))
}

pub fn browser_flags(command: clap::Command) -> clap::Command {
    command.defer(|command| command.args(Settings::declared().filter(is_for_browser).map(flag)))
}

pub fn policy_flags(command: clap::Command) -> clap::Command {
    command.defer(|command| command.args(Settings::declared().filter(|setting| setting.topic == "Policy").map(flag)))
}

pub fn action_flags(command: clap::Command) -> clap::Command {
    command.defer(|command| command.args(Settings::declared().filter(|setting| setting.topic != "Model").map(flag)))
}

/// The flags of [`browser_flags`], hidden, for the verbs of a session. A verb's own help would be lost among them.
pub fn unlisted_flags() -> impl Iterator<Item = Arg> {
    Settings::declared().filter(is_for_browser).map(|setting| flag(setting).hide(true))
}

/// The flags that a running session can be given, and the one by which it is found.
pub fn grant_flags() -> impl Iterator<Item = Arg> {
    Settings::declared().filter(|setting| setting.is_grant() || setting.name == "state-dir").map(flag)
}

pub fn install_flags(command: clap::Command) -> clap::Command {
    let is_wanted = |setting: &&Setting| matches!(setting.name, "browser-cache" | "browser-versions-url");
    command.args(Settings::declared().filter(is_wanted).map(flag))
}

fn is_for_browser(setting: &&Setting) -> bool {
    !matches!(setting.topic, "Model" | "Agent")
}
