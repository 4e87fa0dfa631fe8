//! Replaying a browser-use history with no model: each recorded element is found again on the page as it is now.

mod matching;

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use tokio::time::Instant;
use wend_core::flow::{ParsedFlow, Refs};
use wend_session::error::{Error, ErrorKind, Result};
use wend_session::folder::read_text_within;

use self::matching::{Record, records_of, rematch};
use crate::actions::{ActionContext, ActionRunner, DialogRule};
use crate::state::Purpose;
use crate::{Action, PageState};

/// Screenshots make a history large.
const MAX_BYTES: usize = 512 << 20;

/// The actions of a history, each with the record of what it acted on.
#[derive(Debug, Clone)]
pub struct Replay(Vec<Recorded>);

#[derive(Debug, Clone)]
struct Recorded {
    step_index: usize,
    action_index: usize,
    action: Action,
    /// The elements of the state that the action was chosen in. Python's histories have none.
    then: Arc<[(u64, Record)]>,
    interacted: Option<Record>,
}

/// What came of a [`Replay`].
#[derive(Debug, Clone)]
pub struct Replayed {
    json: Value,
    is_refused: bool,
}

impl Replayed {
    /// browser-use's `{current_state, plan, execution}`.
    pub fn to_json(&self) -> Value {
        self.json.clone()
    }

    /// Whether the replay stopped at an action that the policy refused.
    pub fn is_refused(&self) -> bool {
        self.is_refused
    }

    /// The refusal that the replay stopped at, as an error.
    pub fn refusal(&self) -> Option<Error> {
        let reason = self.json["execution"]["stop"]["diagnostic"].as_str().filter(|_| self.is_refused)?;
        Some(Error::failed(reason).with_kind(ErrorKind::Refused))
    }
}

/// Python's browser-use has called some actions and parameters by other names.
fn with_current_names(action: &Value) -> Value {
    let mut given = action.as_object().cloned().unwrap_or_default();
    given.retain(|name, parameters| !parameters.is_null() && name != "interacted_element");
    let rename = |(name, mut parameters): (String, Value)| {
        let name = match name.as_str() {
            "go_to_url" => "navigate",
            "click_element" | "click_element_by_index" => "click",
            "input_text" => "input",
            "switch" => "switch_tab",
            "close" => "close_tab",
            "select_dropdown" => "select_dropdown_option",
            "dropdown_options" => "get_dropdown_options",
            "scroll_to_text" => "find_text",
            "upload_file_to_element" => "upload_file",
            name => name,
        };
        if let Some(members) = parameters.as_object_mut() {
            members.retain(|key, value| key != "xpath" && !(key == "while_holding_ctrl" && *value == false));
            for (old, new) in [("clear_existing", "clear"), ("num_pages", "pages"), ("frame_element_index", "index")] {
                let value = members.remove(old);
                members.extend(value.map(|value| (new.to_owned(), value)));
            }
        }
        (name.to_owned(), parameters)
    };
    given.into_iter().map(rename).collect()
}

impl Replay {
    /// Reads `{items: [..]}`, as wend and browser-use-rs write it, or Python's `{history: [..]}`.
    pub fn new(history: &Value) -> Result<Self> {
        let items = history["items"].as_array().or(history["history"].as_array());
        let items =
            items.ok_or_else(|| Error::input("this is no history: it has neither \"items\" nor \"history\""))?;
        let mut recorded = Vec::new();
        for (step_index, item) in items.iter().enumerate() {
            let then: Arc<[_]> = records_of(&item["state"]).into();
            let results = item["result"].as_array().map_or(&[][..], Vec::as_slice);
            for (action_index, action) in item["model_output"]["action"].as_array().into_iter().flatten().enumerate() {
                // What failed then, or was never reached, is not part of what was done.
                let was_skipped = !results.is_empty() && action["done"].is_null();
                let result = results.get(action_index);
                let has_failed = result.map_or(was_skipped, |result| result["error"].is_string());
                // The lines of `run` that did not run are comments.
                let lines =
                    action["run"]["steps"].as_str().filter(|text| text.lines().any(|line| !line.starts_with('#')));
                if has_failed && (lines.is_none() || result.is_none()) {
                    break;
                }
                let faulty =
                    |problem: &str| Error::input(format!("step {step_index}, action {action_index}: {problem}"));
                // A ref meant something only in the session that gave it out.
                if let Some(faults) = lines.and_then(|text| ParsedFlow::parse(text, Refs::Refused).err()) {
                    return Err(faulty(faults.first().map_or("", |fault| &fault.message)));
                }
                let action = Action::read(&with_current_names(action)).map_err(|problem| faulty(&problem))?;
                let interacted = Record::read(&item["state"]["interacted_element"][action_index]);
                recorded.push(Recorded { step_index, action_index, action, then: then.clone(), interacted });
            }
        }
        Ok(Self(recorded))
    }

    /// [`Self::new`] for JSON text. An error names the position.
    pub fn parse(text: &str) -> Result<Self> {
        Self::new(&serde_json::from_str(text).map_err(|error| Error::input(format!("this is not JSON: {error}")))?)
    }

    /// [`Self::new`] for a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::parse(&read_text_within(path, MAX_BYTES)?)
            .map_err(|error| error.reworded(|message| format!("{}: {message}", path.display())))
    }

    /// browser-use's plan: every action remapped to one `state`, for an executor of your own. It holds only until
    /// the page changes.
    pub fn plan(&self, state: &PageState) -> Result<Value> {
        let now = records_of(&state.without_screenshot());
        let plan = |recorded: &Recorded| {
            recorded.remap(&now).map(|(action, rematch)| recorded.item("remapped_action", &action, &rematch))
        };
        Ok(json!({ "actions": self.0.iter().map(plan).collect::<Result<Vec<_>>>()? }))
    }
}

impl Recorded {
    fn position(&self) -> Value {
        json!({ "step_index": self.step_index, "action_index": self.action_index })
    }

    fn item(&self, name: &str, action: &Action, rematch: &Value) -> Value {
        let mut item = self.position();
        (item["original_action"], item[name], item["rematch"]) = (json!(self.action), json!(action), rematch.clone());
        item
    }

    fn has_index(&self) -> bool {
        self.action.clone().places_mut().iter().any(|place| place["index"].as_u64() > Some(0))
    }

    /// The action with the indices of `now`, and the account of how the first was found.
    fn remap(&self, now: &[(u64, Record)]) -> Result<(Action, Value)> {
        let (mut action, mut account) = (self.action.clone(), json!({ "changed": false }));
        for place in action.places_mut().into_iter().rev() {
            // A ref meant something only in the session that gave it out.
            let had_ref = place.as_object_mut().and_then(|members| members.remove("ref")).is_some();
            let index = place["index"].as_u64().filter(|index| *index > 0);
            if index.is_none() && !had_ref {
                continue;
            }
            let in_state = self.then.iter().find(|(own, _)| Some(*own) == index);
            let record = in_state.map(|(_, record)| record).or(self.interacted.as_ref());
            let unknown =
                || json!({ "reason": "not_found", "message": "the history does not say which element this was" });
            let found = record
                .ok_or_else(unknown)
                .and_then(|record| rematch(record, index.unwrap_or_default(), &self.then, now));
            let found = found.map_err(|failure| {
                let mut error = self.position();
                (error["original_action"], error["original_index"], error["failure"]) =
                    (json!(self.action), index.into(), failure);
                Error::failed(json!({ "kind": "plan", "error": error }).to_string())
            })?;
            place["index"] = found["index"].clone();
            let changed = account["changed"] == true || found["index"].as_u64() != index;
            account = json!({ "original_index": index, "rematched_index": found["index"], "match_result": found, "changed": changed });
        }
        account["action"] = json!(action);
        Ok((action, account))
    }
}

fn uncaptured(error: Error) -> Error {
    error.reworded(|message| json!({ "kind": "current_state", "message": message }).to_string())
}

/// Runs a history's actions from the current page, under today's policy, up to `done` or the first that fails.
///
/// A failed action is part of the result. An element that cannot be found again is an error, whose message is
/// browser-use's JSON for it.
pub async fn replay(actions: &mut ActionRunner<'_, '_>, replay: &Replay) -> Result<Replayed> {
    let options = actions.settings.options(&Value::Null)?;
    let recorded_actions = replay.0.iter().map(|recorded| &recorded.action);
    actions.settings.admits(recorded_actions.clone(), &options).map_err(Error::input)?;
    let first = actions.state(Purpose::Showing).await.map_err(uncaptured)?;
    let (mut plan, mut execution, mut is_refused) = (Vec::new(), json!({}), false);
    let mut items = Vec::new();
    let dialogs = DialogRule::for_list(recorded_actions);
    for recorded in &replay.0 {
        let (mut action, rematch) = find_again(actions, recorded).await?;
        plan.push(recorded.item("remapped_action", &action, &rematch));
        let mut item = recorded.item("executed_action", &action, &rematch);
        let numbering = actions.positions(&[], false).await?;
        let context = ActionContext::new(&options, &numbering, dialogs);
        let outcome = actions.run(recorded.action_index, &mut action, context).await?;
        let result = outcome.map(|outcome| crate::ActionResult::from(&outcome.report));
        let (reason, diagnostic) = match &result {
            None => ("done_after_prior_action", None),
            Some(result) if result.error.is_some() => ("error", result.error.clone()),
            Some(result) if result.is_done => ("done", None),
            Some(_) => ("", None),
        };
        if let Some(result) = result {
            (item["result"], is_refused) = (json!(result), result.is_refused());
            items.push(item);
        }
        if !reason.is_empty() {
            execution["stop"] = recorded.position();
            execution["stop"]["reason"] = reason.into();
            if let Some(text) = diagnostic {
                execution["stop"]["diagnostic"] = text.into();
            }
            break;
        }
    }
    execution["items"] = items.into();
    let json = json!({ "current_state": first.to_json(), "plan": { "actions": plan }, "execution": execution });
    Ok(Replayed { json: actions.runner.session.redact_json(json), is_refused })
}

/// The model took seconds over each step, so a page may need a moment to catch up.
async fn find_again(actions: &mut ActionRunner<'_, '_>, recorded: &Recorded) -> Result<(Action, Value)> {
    if !recorded.has_index() {
        return recorded.remap(&[]);
    }
    let deadline = Instant::now() + actions.runner.session.step_options().timeout;
    loop {
        let state = actions.state(Purpose::Matching).await.map_err(uncaptured)?;
        match recorded.remap(&records_of(&state.without_screenshot())) {
            Err(_) if Instant::now() < deadline => actions.runner.session.page().await?.changed().await,
            remapped => return remapped,
        }
    }
}
