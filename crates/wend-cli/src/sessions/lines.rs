//! `wend -s NAME 'STEP' 'STEP'…`: each argument is a line of a flow, and there is one reply.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Map, Value};
use wend_agent::{Caller, Step};

/// What a session's process is asked for in place of a tool. It is `browser_run`, with lines that the operator typed.
pub const CALL: &str = "lines";
const STEPS: &str = "STEPS";
/// A last line that is no verb. By itself it is typed as one: `show TEXT`.
const SHOW: &str = "show";

/// Parses the command line if its first argument is a whole step, and not a verb that has its own arguments after it.
/// `options` makes the command without its verbs.
pub fn parse(words: &[OsString], options: impl FnOnce() -> Command) -> Option<ArgMatches> {
    let is_sentence = |word: &str| word.trim().contains(char::is_whitespace);
    let is_step = |word: &str| is_sentence(word) || word == SHOW || word.parse::<Step>().is_ok();
    if !words.iter().skip(1).filter_map(|word| word.to_str()).any(is_step) {
        return None;
    }
    let grammar = options().arg(Arg::new(STEPS).action(ArgAction::Append));
    let read = grammar.clone().ignore_errors(true).disable_help_flag(true).try_get_matches_from(words).ok()?;
    let steps: Vec<_> = read.get_many::<String>(STEPS)?.collect();
    // `back` is both a verb and a step.
    let is_lines = is_sentence(steps[0]) || steps[0] == SHOW || (steps.len() > 1 && is_step(steps[0]));
    is_lines.then(|| grammar.get_matches_from(words))
}

/// The arguments of [`CALL`].
pub fn arguments(matches: &ArgMatches) -> Map<String, Value> {
    let steps: Vec<_> = matches.get_many::<String>(STEPS).into_iter().flatten().map(String::as_str).collect();
    let separator = if steps.first() == Some(&SHOW) { " " } else { "\n" };
    Map::from_iter([("flow".into(), steps.join(separator).into())])
}

/// Whether a call is one of lines, the first of which opens an address.
pub fn opens_first(call: &str, arguments: &Value) -> bool {
    let first = arguments["flow"].as_str().and_then(|lines| lines.split_whitespace().next());
    call == CALL && first.is_some_and(|word| word.eq_ignore_ascii_case("open"))
}

/// The tool and the caller that a call stands for.
pub fn as_tool(call: String, caller: Caller) -> (String, Caller) {
    if call == CALL { ("browser_run".into(), caller.typing_lines()) } else { (call, caller) }
}
