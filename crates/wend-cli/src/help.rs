//! The text of `wend --help`, which fits one screen however many commands there are, and completions.

use clap::Command;
use wend_agent::Error;

use crate::sessions::verbs;
use crate::terminal;

const WIDTH: usize = 79;
const LEADING: [&str; 3] = ["run", "mcp", "demo"];
/// A command that is in no group is listed under the first.
const GROUPS: [(&str, &str); 4] = [
    ("Runs", ""),
    ("Set-up", "doctor install login skill completions"),
    ("Servers", "daemon nexo"),
    (
        "browser-use",
        "agent open state screenshot click type scroll actions replay session schema mcp-tools mcp-stdio version-target",
    ),
];

pub fn overview(wend: &Command) -> String {
    let mut text =
        "{about}\n\n{usage-heading} wend COMMAND [OPTIONS]\n       wend -s NAME VERB [OPTIONS]\n\n".to_owned();
    for command in LEADING.iter().filter_map(|name| wend.find_subcommand(name)) {
        text += &format!("  {:<9}{}\n", command.get_name(), command.get_about().cloned().unwrap_or_default());
    }
    text += "  -s NAME  Drive a browser that stays open from one command to the next\n\n";
    let group_of = |name| GROUPS.iter().position(|(_, names)| names.split(' ').any(|own| own == name)).unwrap_or(0);
    for (group, (heading, _)) in GROUPS.iter().enumerate() {
        let shown = wend.get_subcommands().filter(|command| !command.is_hide_set()).map(Command::get_name);
        let mut line = format!("  {heading:<12}");
        for name in shown.filter(|name| !LEADING.contains(name) && group_of(*name) == group) {
            if line.len() + name.len() >= WIDTH {
                text += &(std::mem::replace(&mut line, " ".repeat(14)) + "\n");
            }
            line = format!("{line} {name}");
        }
        text += &(line + "\n");
    }
    text + "\nwend COMMAND --help has its options and an example. So has wend -s NAME --help.{after-help}\n"
}

/// Prints a script that completes the commands of `wend`, and the verbs of a session.
pub fn completions(wend: Command, shell: clap_complete::Shell) -> Result<(), Error> {
    let verbs: Vec<_> = verbs::verbs(true).filter(|verb| wend.find_subcommand(verb.get_name()).is_none()).collect();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut wend.arg(verbs::session_flag()).subcommands(verbs), "wend", &mut script);
    terminal::result(String::from_utf8_lossy(&script).trim_end())
}
