//! `wend -s NAME VERB`: each tool as a command. The arguments come from the tool's own schema.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::{Map, Value, json};
use wend_agent::{Error, Failure, Tool};

use super::{OpenMode, Requester, SessionReply, Sessions, allow, lines};
use crate::raw_settings::RawSettings;
use crate::terminal;

const VARIABLE: &str = "WEND_SESSION";
/// An optional argument with one of these names may be given without its flag.
const BARE: [&str; 6] = ["to", "input", "target", "tab", "text", "kind"];

struct Parameter {
    name: String,
    schema: Value,
    is_required: bool,
    help: &'static str,
}

fn parameters(verb: &str) -> (&'static Tool, Vec<Parameter>) {
    let tool = Tool::all().find(|tool| tool.command == verb).expect("each command is a tool's");
    let schema = Value::from(tool.input_schema());
    let properties = schema["properties"].as_object().into_iter().flatten().filter(|(name, _)| *name != "session");
    let parameter = |(name, own): (&String, &Value)| {
        let is_required = schema["required"].as_array().is_some_and(|all| all.iter().any(|one| one == name));
        Parameter { name: name.clone(), schema: own.clone(), is_required, help: tool.help(name) }
    };
    (tool, properties.map(parameter).collect())
}

/// The id of a parameter's place among the positional arguments. A flag's is `--NAME`. Neither can be that of a setting.
fn place_of(name: &str) -> String {
    name.to_uppercase()
}

fn arguments_of(Parameter { name, schema, is_required, help }: Parameter) -> Vec<Arg> {
    let shaped = |argument: Arg| match (schema["type"].as_str(), schema["enum"].as_array()) {
        (_, Some(words)) => argument
            .ignore_case(true)
            .value_parser(words.iter().filter_map(Value::as_str).map(String::from).collect::<Vec<_>>()),
        (Some("boolean"), _) if is_required => argument.value_name("accept|dismiss"),
        // This is a state, which a later command turns off again.
        (Some("boolean"), _) if name == "offline" => argument.num_args(0..=1).default_missing_value("true"),
        (Some("boolean"), _) => argument.action(ArgAction::Set).num_args(0).default_missing_value("true"),
        (Some("array"), _) => argument.num_args(1..).allow_negative_numbers(true),
        (Some("object"), _) => argument.action(ArgAction::Append).value_name("NAME=VALUE"),
        // A distance such as -20,0 is no number, and no flag either.
        _ if name == "by" => argument.allow_hyphen_values(true),
        _ => argument.allow_negative_numbers(true),
    };
    let positional = shaped(Arg::new(place_of(&name)).required(is_required).help(help));
    let flag =
        shaped(Arg::new(format!("--{name}")).long(name.replace('_', "-")).value_name(place_of(&name)).help(help));
    match (is_required, BARE.contains(&name.as_str())) {
        (true, _) => vec![positional],
        (false, true) => vec![positional, flag.hide(true).conflicts_with(place_of(&name))],
        (false, false) => vec![flag],
    }
}

fn with_arguments(command: Command) -> Command {
    let (_, parameters) = parameters(command.get_name());
    let file =
        Arg::new("FILE").value_parser(value_parser!(PathBuf)).help("Default: a new file in the temporary folder");
    let file = match command.get_name() {
        "screenshot" => Some(file),
        "pdf" => Some(file.required(true).help("The file to write")),
        _ => None,
    };
    command.args(file).args(parameters.into_iter().flat_map(arguments_of))
}

fn with_settings(command: Command) -> Command {
    let command = with_arguments(command);
    // An argument of the verb takes the place of a setting of the same name.
    let is_free = |flag: &Arg| command.get_arguments().all(|own| own.get_long() != flag.get_long());
    let settings: Vec<_> = crate::flags::unlisted_flags().filter(is_free).collect();
    command.args(settings)
}

/// Making the flags of the settings is a good part of a command's time, and few commands have any.
pub fn verbs(has_flags: bool) -> impl Iterator<Item = Command> {
    Tool::all().map(move |tool| {
        let (Tool { command: verb, summary, example, .. }, name) = (tool, tool.short_name());
        let spellings = std::collections::BTreeSet::from([name.to_owned(), name.replace('_', "-")]);
        Command::new(*verb)
            .aliases(spellings.into_iter().filter(|spelling| spelling != verb))
            .about(*summary)
            .after_help(format!("Example:\n  wend -s shop {verb} {example}").trim_end().to_owned())
            .defer(if has_flags { with_settings } else { with_arguments })
    })
}

pub fn session_flag() -> Arg {
    Arg::new("--session")
        .value_name("NAME")
        .short('s')
        .long("session")
        .env(VARIABLE)
        .help("The session, which its first command starts")
}

/// The command without its verbs.
fn options(has_flags: bool) -> Command {
    let idle = Arg::new("SECONDS").long("idle-timeout").env("WEND_IDLE_TIMEOUT").value_parser(value_parser!(u64));
    let idle = idle.default_value("1800").help("A new session ends after so long without a command. 0 is never");
    let json = Arg::new("--json").long("json").action(ArgAction::SetTrue).help("Print the reply as one JSON object");
    Command::new("wend")
        .about("Drive a browser that stays open from one command to the next")
        .bin_name("wend -s NAME")
        .override_usage("wend -s NAME 'STEP'... [OPTIONS]\n       wend -s NAME VERB [OPTIONS]")
        .after_help(
            "Each STEP is a line of a flow. They stop at the first failure, and there is one reply.\n\
             A target is a ref from a snapshot (@e3), a name in double quotes ('button \"Save\"'), or CSS.\n\
             The first command also takes the flags of wend mcp, which then hold for the session.\n\n\
             Example:\n  wend -s shop 'open localhost:3000' 'click \"Orders\"' --allow-host localhost:3000\n  wend -s shop click @e3\n  wend -s shop close",
        )
        .args([session_flag(), idle, json].map(|flag| flag.global(true)))
        .args(has_flags.then(crate::flags::unlisted_flags).into_iter().flatten())
        .args_override_self(true)
}

fn grammar(has_flags: bool) -> Command {
    options(has_flags)
        .subcommand_required(true)
        .subcommand_help_heading("Verbs")
        .disable_help_subcommand(true)
        .subcommands(verbs(has_flags))
        .subcommand(allow::command())
}

/// Parses the command line if it is for a session: it names one, or the environment does and it begins with a verb.
pub fn parse(words: &[OsString]) -> Option<ArgMatches> {
    let texts = || words.iter().skip(1).map(|word| word.to_str().unwrap_or_default()).take_while(|word| *word != "--");
    let first = texts().next()?;
    let is_verb = first == allow::VERB
        || Tool::all().any(|tool| first == tool.command || first.replace('-', "_") == tool.short_name());
    let is_flag = first.starts_with('-') && !["-h", "--help", "-V", "--version", "--version-target"].contains(&first);
    let is_named = texts().any(|word| word == "-s" || word == "--session" || word.starts_with("--session="))
        || first.starts_with("-s")
        || std::env::var_os(VARIABLE).is_some_and(|name| !name.is_empty());
    let has_other_meaning = ["open", "click", "type", "scroll", "screenshot", "run", "eval"].contains(&first);
    let has_flags = texts().any(|word| word.starts_with("--"));
    let may_be_lines = is_named && (is_flag || first.parse::<wend_agent::Step>().is_ok());
    if let Some(matches) = may_be_lines.then(|| lines::parse(words, || options(has_flags))).flatten() {
        return Some(matches);
    }
    ((is_named && (is_verb || is_flag)) || (is_verb && !has_other_meaning))
        .then(|| grammar(has_flags).get_matches_from(words))
}

fn read_arguments(parameters: Vec<Parameter>, matches: &ArgMatches) -> Result<Map<String, Value>, Error> {
    let mut arguments = Map::new();
    for Parameter { name, schema, .. } in parameters {
        let given = [place_of(&name), format!("--{name}")].map(|id| matches.try_get_many::<String>(&id).ok().flatten());
        let texts: Vec<_> = given.into_iter().flatten().flatten().map(String::as_str).collect();
        let value = match (schema["type"].as_str(), texts.as_slice()) {
            (_, []) => continue,
            (Some("array"), _) => json!(texts),
            (Some("object"), _) => {
                let pairs = texts.iter().map(|text| text.split_once('=')).collect::<Option<Value>>();
                pairs.ok_or_else(|| Error::input(format!("write --{name} as NAME=VALUE")))?
            }
            (Some("boolean"), [word @ ("accept" | "dismiss")]) => json!(*word == "accept"),
            (_, [text, ..]) if name == "flow" => flow_text(text)?.into(),
            (_, [text, ..]) => json!(text),
        };
        arguments.insert(name, value);
    }
    Ok(arguments)
}

fn flow_text(given: &str) -> Result<String, Error> {
    if given == "-" {
        let mut text = String::new();
        let read = std::io::stdin().take(crate::rpc::MAX_MESSAGE_BYTES as u64).read_to_string(&mut text);
        return read.map(|_| text).map_err(|error| Error::input(format!("could not read standard input: {error}")));
    }
    let is_file = !given.contains('\n') && (given.to_lowercase().ends_with(".flow") || Path::new(given).is_file());
    Ok(if is_file { wend_session::folder::read_text(Path::new(given))? } else { given.into() })
}

/// Whether the failure is what comes of a name whose quotes the shell has removed.
fn may_have_lost_quotes(cause: Failure, arguments: &Map<String, Value>) -> bool {
    let text = |name| arguments.get(name).and_then(Value::as_str);
    let is_bare_name = |target: &str| target.chars().all(|c| c.is_alphanumeric() || c == ' ');
    match cause {
        Failure::BadTarget => true,
        Failure::NotFound => ["target", "from", "to"].into_iter().filter_map(text).any(is_bare_name),
        Failure::Input => text("flow").is_some_and(|flow| !flow.contains('"')),
        _ => false,
    }
}

async fn call(matches: &ArgMatches, given: RawSettings) -> Result<SessionReply, Error> {
    let name = matches.get_one::<String>("--session").filter(|name| !name.is_empty());
    let name =
        name.ok_or_else(|| Error::input(format!("this command is for a session. Add -s NAME, or set {VARIABLE}")))?;
    let (verb, own) = matches.subcommand().unwrap_or((lines::CALL, matches));
    if verb == allow::VERB {
        return allow::run(name, given).await;
    }
    let attaches = given.value("attach") == Some("true");
    let (tool, arguments) = if verb == lines::CALL {
        (verb, lines::arguments(own))
    } else {
        let (tool, parameters) = parameters(verb);
        (&*tool.name, read_arguments(parameters, own)?)
    };
    let sessions = Sessions::new(&given.state()?, given);
    if verb == "close" {
        let text = match sessions.record(name)? {
            Some(_) => sessions.stop(name).await.map(|_| "Closed".into())?,
            None => format!("There is no session {name}"),
        };
        return Ok(SessionReply { text, ..SessionReply::default() });
    }
    let idle_seconds = matches.get_one::<u64>("SECONDS").copied().filter(|seconds| *seconds > 0);
    let connection = sessions.open(name, OpenMode::Either(idle_seconds)).await?;
    if connection.is_new && verb != "open" && !lines::opens_first(tool, &arguments.clone().into()) {
        terminal::remark(&format!("the session {name} is new, and has no page yet"));
    }
    if connection.is_new && attaches {
        terminal::remark("your browser will ask whether to allow remote debugging. wend waits for that");
    }
    let mut reply = connection.call(tool, arguments.clone().into(), Requester::operator()).await?;
    if reply.cause.is_some_and(|cause| may_have_lost_quotes(cause, &arguments)) {
        reply.text += "\nThe shell removes one pair of quotes, so write a name as '\"Save\"'";
    }
    if let Some(content) = reply.image.take().or(reply.document.take()) {
        let path = match own.get_one::<PathBuf>("FILE") {
            Some(path) => path.clone(),
            None => temporary_png().map_err(|error| Error::io("write in", &std::env::temp_dir(), &error))?,
        };
        terminal::save_base64(&path, &content)?;
        terminal::remark(&std::mem::replace(&mut reply.text, path.display().to_string()));
    }
    Ok(reply)
}

fn temporary_png() -> std::io::Result<PathBuf> {
    Ok(tempfile::Builder::new().prefix("wend-").suffix(".png").tempfile()?.keep()?.1)
}

pub async fn run(matches: &ArgMatches, given: RawSettings) -> Result<(), Error> {
    let reply = call(matches, given).await.unwrap_or_else(SessionReply::from);
    if matches.get_flag("--json") {
        let reply =
            json!({ "ok": reply.status == 0, "status": reply.status, "text": reply.text, "value": reply.value });
        terminal::result(&reply.to_string())?;
    } else if reply.status == 0 {
        terminal::result(&reply.text)?;
    }
    reply.error().map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tool_has_a_verb() {
        assert!(Tool::all().all(|tool| !tool.command.is_empty() && parameters(tool.command).0.name == tool.name));
        grammar(true).debug_assert();
    }
}
