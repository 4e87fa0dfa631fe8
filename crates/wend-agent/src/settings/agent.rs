//! How the agent pursues a goal.

use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use encoding_rs::Encoding;
use serde_json::{Value, json};
use wend_browser_use::Action;
use wend_browser_use::options::{ACTION_TIMEOUT_SECONDS, Options, as_object};
use wend_browser_use::table::{ACTIONS, Signature};
use wend_core::policy::SitePattern;
use wend_core::text::{Quoted, clip, suggestion};
use wend_core::value::boolean;
use wend_session::documents::picture;
use wend_session::folder::read_text;

use super::values::{Parsed, list, opposite, path, put, seconds, size, switch, whole};
use super::{Apply, Setting, Settings};

fn choose<T: serde::Serialize>(settings: &mut Settings, key: &str, value: Parsed<T>) -> Parsed<()> {
    let value = json!(value?);
    let named = format!("{key}: ");
    Options::from_layers([&json!({ key: value })]).map_err(|problem| problem.trim_start_matches(&named).to_owned())?;
    match (&mut settings.agent.chosen[key], value) {
        (Value::Array(items), Value::Array(more)) if key != "llm_screenshot_size" && key != "initial_actions" => {
            items.extend(more)
        }
        (Value::Object(members), Value::Object(more)) if key != "extraction_schema" => members.extend(more),
        (place, value) => *place = value,
    }
    Ok(())
}

fn count(text: &str) -> Parsed<u64> {
    whole(text, 0, u32::MAX.into())
}

fn positive(text: &str) -> Parsed<u64> {
    whole(text, 1, 100_000)
}

fn limit(text: &str) -> Parsed<f64> {
    let limit = seconds(text)?.as_secs_f64();
    if limit > 0.0 { Ok(limit) } else { Err("a limit of 0 seconds would let nothing finish".into()) }
}

/// JSON itself, or the path of a file of it.
fn json_or_file(text: &str) -> Parsed<Value> {
    let is_inline = text.trim_start().starts_with(['{', '[']) || matches!(text, "true" | "false" | "null");
    let json = if is_inline { text.into() } else { read_text(&path(text)?).map_err(|error| error.to_string())? };
    serde_json::from_str(&json).map_err(|error| format!("{} is not JSON: {error}", Quoted(&clip(text, 60))))
}

fn member<T: serde::Serialize>(key: &str, value: Parsed<T>) -> Parsed<Value> {
    Ok(json!({ key: value? }))
}

fn samples(text: &str) -> Parsed<Value> {
    if text.trim_start().starts_with(['{', '[']) {
        return json_or_file(text).map(|parts| if parts.is_array() { parts } else { json!([parts]) });
    }
    let url = if text.starts_with("data:") || text.contains("://") { text.into() } else { data_url(&path(text)?)? };
    wend_llm::Image::from_url(&url)?;
    Ok(json!([{ "type": "image_url", "image_url": url }]))
}

fn data_url(file: &Path) -> Parsed<String> {
    let unreadable = |error: std::io::Error| format!("could not read {}: {error}", file.display());
    if file.metadata().map_err(unreadable)?.len() > picture::MAX_BYTES as u64 {
        return Err(format!("{} is larger than {} MB", file.display(), picture::MAX_BYTES >> 20));
    }
    let bytes = std::fs::read(file).map_err(unreadable)?;
    let format = image::guess_format(&bytes).map_err(|_| format!("{} is not an image", file.display()))?;
    let checked = wend_os::isolate::parse_blocking(picture::Check, bytes.clone());
    checked.map_err(|why| format!("{} cannot be read: {why}", file.display()))?;
    Ok(format!("data:{};base64,{}", format.to_mime_type(), BASE64_STANDARD.encode(bytes)))
}

fn action_names(text: &str) -> Parsed<Vec<&'static str>> {
    let known = |name| {
        Signature::find(name).map(|action| action.view.name).ok_or_else(|| {
            let hint = suggestion(name, ACTIONS.iter().map(|action| action.view.name));
            format!("there is no action {}{hint}", Quoted(name))
        })
    };
    list(text).map(known).collect()
}

fn schema(text: &str) -> Parsed<Value> {
    let schema = json_or_file(text)?;
    wend_llm::Schema::new("extraction", schema.clone()).map(|_| schema)
}

fn encoding(text: &str) -> Parsed<&'static Encoding> {
    let labels = [text.to_owned(), text.replace(['-', '_'], ""), text.replace('_', "-")];
    let known = labels.iter().find_map(|label| Encoding::for_label(label.as_bytes()));
    // The web's name "ascii" means windows-1252, and UTF-16 can only be read.
    known
        .filter(|encoding| encoding.output_encoding() == *encoding && !text.to_lowercase().contains("ascii"))
        .ok_or_else(|| format!("wend cannot write {}. Use a name such as utf-8, latin1 or shift_jis", Quoted(text)))
}

fn search_url(text: &str) -> Parsed<Option<String>> {
    let is_valid = text.contains("{query}") && url::Url::parse(text).is_ok();
    if is_valid { Ok(Some(text.into())) } else { Err("write it like https://search.example/?q={query}".into()) }
}

const fn setting(name: &'static str, value: &'static str, help: &'static str, apply: Apply) -> Setting {
    Setting::new("Agent", name, value, help, apply)
}

/// browser-use's name for something that has a flag of its own.
const fn key(name: &'static str, apply: Apply) -> Setting {
    setting(name, "[BOOL]", "", apply)
}

#[rustfmt::skip]
pub static DECLARED: &[Setting] = &[
    setting("max-steps", "N", "How many turns the model gets (default 50; 10 in wend agent)",
        |s, text| choose(s, "max_steps", positive(text))),
    setting("max-failures", "N", "How many turns in a row may fail (default 5)",
        |s, text| choose(s, "max_failures", positive(text))),
    setting("max-actions-per-step", "N", "How many actions of a turn are run (default 5)",
        |s, text| choose(s, "max_actions_per_step", positive(text))),
    setting("step-timeout", "SECONDS", "How long a turn and its actions may take (default: the --llm-timeout and 120 more, at least 180; 900 on your own server)",
        |s, text| choose(s, "step_timeout_seconds", limit(text))).alias(&["step-timeout-seconds"]),
    setting("action-timeout-seconds", "SECONDS", "How long one action may take (default 180)", |s, text| {
        let given = limit(text).inspect_err(|problem| tracing::warn!("the action timeout stays at 180 s: {problem}"));
        choose(s, "action_timeout_seconds", Ok(given.unwrap_or(ACTION_TIMEOUT_SECONDS)))
    }).also(&["WEND_ACTION_TIMEOUT_S", "BROWSER_USE_ACTION_TIMEOUT_S"]),
    setting("wait-between-actions-seconds", "SECONDS", "A pause between the actions of a turn (default 0)",
        |s, text| choose(s, "wait_between_actions_seconds", seconds(text).map(|pause| pause.as_secs_f64()))),

    setting("vision-mode", "MODE", "When the model gets a screenshot: always, auto (when it asks) or never (default auto; always in wend agent)",
        |s, text| choose(s, "use_vision", Ok(text))).alias(&["use-vision"]),
    setting("no-vision", "", "Send no image to any model",
        |s, text| if switch(text)? { choose(s, "use_vision", Ok(false)) } else { Ok(()) }),
    setting("vision-detail-level", "LEVEL", "The detail asked of the provider: auto, low or high",
        |s, text| choose(s, "vision_detail_level", Ok(text.to_lowercase()))),
    setting("llm-screenshot-size", "WxH", "Resize the model's copy of each screenshot",
        |s, text| choose(s, "llm_screenshot_size", size(text).map(|size| (size.width, size.height)))).structured(),
    setting("sample-image", "FILE", "An image to show before the screenshot. Also a URL, or message parts as JSON",
        |s, text| choose(s, "sample_images", samples(text))).repeated().structured().alias(&["sample-images"]),

    setting("no-thinking", "", "Leave the thinking field out of the model's answer",
        |s, text| choose(s, "use_thinking", opposite(text))),
    setting("flash-mode", "", "A short prompt, and an answer of only memory and actions",
        |s, text| choose(s, "flash_mode", switch(text))),
    setting("include-tool-call-examples", "", "Add example answers to the system message",
        |s, text| choose(s, "include_tool_call_examples", switch(text))),
    setting("override-system-message", "TEXT", "Replace the system message",
        |s, text| choose(s, "override_system_message", Ok(text))),
    setting("extend-system-message", "TEXT", "Add to the system message",
        |s, text| choose(s, "extend_system_message", Ok(text))),
    setting("max-history-items", "N", "Show the model only the first and the latest turns, this many in all",
        |s, text| choose(s, "max_history_items", whole(text, 2, 100_000))),
    setting("max-clickable-elements-length", "CHARS", "A ceiling on the snapshot (default 40000)",
        |s, text| choose(s, "max_clickable_elements_length", whole(text, 100, 10_000_000))),
    setting("include-attribute", "NAME", "Show this attribute of each control",
        |s, text| choose(s, "include_attributes", Ok(list(text).collect::<Vec<_>>()))).repeated().alias(&["include-attributes"]),
    setting("include-recent-events", "", "Show the model the page's latest requests and console errors",
        |s, text| choose(s, "include_recent_events", switch(text))),
    setting("url-shortening-limit", "CHARS", "Shorten longer queries in the prompt, and restore them in answers (default 25; 0 is off)",
        |s, text| choose(s, "url_shortening_limit", if text == "null" { Ok(0) } else { count(text) })),

    setting("no-planning", "", "Leave the plan out of the model's answer",
        |s, text| choose(s, "enable_planning", opposite(text))),
    setting("planning-replan-on-stall", "N", "Ask for a new plan after this many failed turns (default 3; 0 is never)",
        |s, text| choose(s, "planning_replan_on_stall", count(text))),
    setting("planning-exploration-limit", "N", "Ask for a plan after this many turns without one (default 5 for wend agent, and otherwise 0, which is never)",
        |s, text| choose(s, "planning_exploration_limit", count(text))),
    setting("enable-planner", "", "Have a separate call write the plan",
        |s, text| choose(s, "planner", member("enabled", switch(text)))),
    setting("planner-interval", "N", "Call the planner every N turns (default 1)",
        |s, text| choose(s, "planner", member("interval", positive(text)))),
    setting("planner-reasoning", "", "Show the planner's reasoning with its plan",
        |s, text| choose(s, "planner", member("reasoning", switch(text)))),
    setting("no-loop-detection", "", "Neither warn nor stop a model that repeats itself",
        |s, text| choose(s, "loop_detection_enabled", opposite(text))),
    setting("loop-detection-window", "N", "How many turns loop detection looks back (default 20)",
        |s, text| choose(s, "loop_detection_window", whole(text, 2, 1000))),

    setting("no-message-compaction", "", "Never have old turns summarised",
        |s, text| choose(s, "message_compaction", member("enabled", opposite(text)))),
    setting("message-compaction-compact-every-n-steps", "N", "Summarise at most once in N turns (default 25)",
        |s, text| choose(s, "message_compaction", member("compact_every_n_steps", positive(text)))),
    setting("message-compaction-trigger-char-count", "N", "Summarise only a history this long (default 40000)",
        |s, text| choose(s, "message_compaction", member("trigger_char_count", count(text)))),
    setting("message-compaction-trigger-token-count", "N", "The same, in tokens",
        |s, text| choose(s, "message_compaction", member("trigger_token_count", count(text)))),
    setting("message-compaction-chars-per-token", "N", "How long a token is taken to be (default 4)", |s, text| {
        let length = text.trim().parse().ok().filter(|length| (0.1..=100.0).contains(length));
        choose(s, "message_compaction", member::<f64>("chars_per_token", length.ok_or("write a number from 0.1 to 100".into())))
    }),
    setting("message-compaction-keep-last-items", "N", "How many of the latest turns stay whole (default 6)",
        |s, text| choose(s, "message_compaction", member("keep_last_items", count(text)))),
    setting("message-compaction-summary-max-chars", "N", "The length of a summary (default 6000)",
        |s, text| choose(s, "message_compaction", member("summary_max_chars", positive(text)))),
    setting("message-compaction-include-read-state", "", "Summarise the results that are shown once, too",
        |s, text| choose(s, "message_compaction", member("include_read_state", switch(text)))),
    setting("procedural-memory-interval", "[N]", "Condense every N turns into notes (2 to 99; 10 if not given)",
        |s, text| choose(s, "procedural_memory_interval", if text == "true" { Ok(10) } else { whole(text, 2, 99) })),
    setting("disable-procedural-memory", "", "Take no notes, whatever the interval",
        |s, text| choose(s, "disable_procedural_memory", switch(text))),

    setting("no-directly-open-url", "", "Do not begin by opening the goal's one address",
        |s, text| choose(s, "directly_open_url", opposite(text))),
    setting("initial-actions", "FILE", "A JSON array of actions to run before the first turn", |s, text| {
        let actions = json_or_file(text).and_then(|json| Action::parse_all(&json.to_string()).map_err(|error| error.to_string()));
        choose(s, "initial_actions", actions)
    }).structured(),
    setting("exclude-action", "NAME", "An action that may not be used",
        |s, text| choose(s, "excluded_actions", action_names(text))).repeated().alias(&["excluded-actions"]),
    setting("extraction-schema", "JSON", "The schema for extract, or a file that holds it",
        |s, text| choose(s, "extraction_schema", schema(text))).structured(),
    field!("Agent", "search-url", "URL", agent.search_url = search_url,
        "The engine for search, with {query} in its address"),
    field!("Agent", "file-system-path", "DIR", agent.file_system = path,
        "Where the agent's folder of files goes (default: the run's folder)"),
    field!("Agent", "enable-api-actions", "", agent.api.is_enabled = switch,
        "Offer http_get, http_post and http_request"),
    setting("api-timeout", "SECONDS", "How long such a request may take (default 30)",
        |s, text| put(&mut s.agent.api.timeout, limit(text).map(|limit| Some(Duration::from_secs_f64(limit))))),
    setting("api-allowed-domains", "DOMAINS", "Send them only to these domains and their subdomains", |s, text| {
        let domains = list(text).map(|name| name.parse().map(SitePattern::with_subdomains)).collect::<Parsed<Vec<_>>>()?;
        if domains.is_empty() { return Err("name at least one domain".into()) }
        s.agent.api.domains.extend(domains);
        Ok(())
    }).repeated(),

    setting("no-final-response-after-failure", "", "After too many failures, do not ask the model what it found",
        |s, text| choose(s, "final_response_after_failure", opposite(text))),
    setting("no-display-files-in-done-text", "", "Attach files to the answer without adding their text",
        |s, text| choose(s, "display_files_in_done_text", opposite(text))),
    setting("no-judge", "", "Ask for no second opinion on the result",
        |s, text| choose(s, "use_judge", opposite(text))),
    setting("ground-truth", "TEXT", "The right answer, for the judge alone",
        |s, text| choose(s, "ground_truth", Ok(text))),
    field!("Agent", "save-conversation-path", "DIR", agent.transcripts = path,
        "Write each prompt and answer to a file here"),
    field!("Agent", "save-conversation-path-encoding", "NAME", agent.transcript_encoding = encoding,
        "The encoding of those files (default utf-8)"),
    setting("generate-gif", "[PATH]", "Make a GIF of the run (agent_history.gif if not given)", |s, text| {
        let file = boolean(text).map_or(Some(text), |is_on| is_on.then_some("agent_history.gif"));
        if file.is_some() && cfg!(not(feature = "gif")) {
            return Err(wend_session::error::lacks_feature("gif"));
        }
        put(&mut s.agent.gif, file.map(path).transpose())
    }),

    key("use-thinking", |s, text| choose(s, "use_thinking", switch(text))),
    key("enable-planning", |s, text| choose(s, "enable_planning", switch(text))),
    key("loop-detection-enabled", |s, text| choose(s, "loop_detection_enabled", switch(text))),
    key("directly-open-url", |s, text| choose(s, "directly_open_url", switch(text))),
    key("final-response-after-failure", |s, text| choose(s, "final_response_after_failure", switch(text))),
    key("display-files-in-done-text", |s, text| choose(s, "display_files_in_done_text", switch(text))),
    key("use-judge", |s, text| choose(s, "use_judge", switch(text))),
    key("message-compaction", |s, text| choose(s, "message_compaction", json_or_file(text).map(as_object))).structured(),
    key("planner", |s, text| choose(s, "planner", json_or_file(text).map(as_object))).structured(),
];
