//! The shapes of browser-use's formats and tools, in the notation of [`super::shape`].

use serde_json::{Map, Value, json};

use super::shape;
use crate::table::{ACTIONS, Aim, CONDITIONS, Declared, EXPECT, Kind, Parameter, TARGET};

const ACTION: &str = "BrowserAction";

const SHAPES: &[(&str, &str)] = &[
    (
        "BrowserStateSummary",
        "dom_state:SerializedDomState url:text title:text tabs?:[TabInfo] screenshot?:text page_info?:PageInfo
         pixels_above?:count pixels_below?:count browser_errors?:[text] is_pdf_viewer?:flag recent_events?:text
         pending_network_requests?:[NetworkRequest] pagination_buttons?:[PaginationButton] closed_popup_messages?:[text]",
    ),
    ("SerializedDomState", "text?:text selector_map?:{DomElementRef} page_stats?:DomPageStats eval_root?:DomEvalNode"),
    (
        "DomElementRef",
        "index:count target_id:text backend_node_id:count node_id?:count ref?:text tag_name:text role?:text name?:text
         text?:text near?:text attributes?:{text} bounds?:ElementBounds is_visible?:flag is_interactive?:flag
         is_scrollable?:flag",
    ),
    ("ElementBounds", "x:integer y:integer width:count height:count"),
    (
        "DomPageStats",
        "links?:count iframes?:count shadow_open?:count shadow_closed?:count scroll_containers?:count images?:count
         interactive_elements?:count total_elements?:count text_chars?:count",
    ),
    (
        "DomEvalNode",
        "node_type:document_fragment|element|text tag_name?:text node_value?:text attributes?:{text}
         children?:[DomEvalNode] backend_node_id?:count is_visible?:flag is_interactive?:flag is_scrollable?:flag
         scroll_info?:text should_display?:flag excluded_by_parent?:flag",
    ),
    ("TabInfo", "url:text title:text tab_id?:text target_id:text parent_target_id?:text"),
    (
        "PageInfo",
        "viewport_width:count viewport_height:count page_width:count page_height:count scroll_x:integer scroll_y:integer
         pixels_above:count pixels_below:count pixels_left:count pixels_right:count",
    ),
    ("NetworkRequest", "url:text method?:text loading_duration_ms?:number resource_type?:text"),
    (
        "PaginationButton",
        "button_type:next|prev|first|last|page_number backend_node_id:count text:text selector:text is_disabled?:flag",
    ),
    ("Place", "index?:count ref?:text selector?:text description?:text coordinate_x?:number coordinate_y?:number"),
    (
        "ActionResult",
        "extracted_content?:text error?:text long_term_memory?:text include_extracted_content_only_once?:flag
         include_in_memory?:flag is_done?:flag success?:flag judgement?:JudgementResult attachments?:[text] images?:[any]
         metadata?:any",
    ),
    ("JudgementResult", "verdict:flag reasoning?:text failure_reason?:text impossible_task?:flag reached_captcha?:flag"),
    (
        "AgentOutput",
        "thinking?:text evaluation_previous_goal?:text memory?:text next_goal?:text current_plan_item?:count
         plan_update?:[text] action:[BrowserAction]",
    ),
    (
        "AgentHistory",
        "items:[AgentHistoryItem] usage?:object compacted_memory?:text compaction_count?:count last_compaction_step?:count",
    ),
    ("AgentHistoryItem", "model_output?:AgentOutput result:[ActionResult] state:BrowserStateSummary metadata?:object"),
    (
        "AgentHistoryReplayRun",
        "current_state:BrowserStateSummary plan:AgentHistoryReplayPlan execution:AgentHistoryReplayExecution",
    ),
    ("AgentHistoryReplayPlan", "actions?:[AgentHistoryReplayPlanItem]"),
    (
        "AgentHistoryReplayPlanItem",
        "step_index:count action_index:count original_action:BrowserAction remapped_action:BrowserAction
         rematch:ActionReplayRematch",
    ),
    ("AgentHistoryReplayExecution", "items:[AgentHistoryReplayExecutionItem] stop?:AgentHistoryReplayStop"),
    (
        "AgentHistoryReplayExecutionItem",
        "step_index:count action_index:count original_action:BrowserAction executed_action:BrowserAction
         rematch:ActionReplayRematch result:ActionResult",
    ),
    (
        "AgentHistoryReplayStop",
        "step_index:count action_index:count diagnostic?:text
         reason:done_after_prior_action|done|error|page_changed|terminating_action",
    ),
    (
        "ActionReplayRematch",
        "action:BrowserAction original_index?:count rematched_index?:count match_result?:DomInteractedElementMatch
         changed?:flag",
    ),
    ("DomInteractedElementMatch", "index:count level:exact|stable|x_path|ax_name|attribute attribute?:text"),
    (
        "SessionRecord",
        "id:text endpoint:Endpoint user_data_dir:text process_id?:count status:running|stale|stopped|unknown",
    ),
    ("Endpoint", "http_url:text websocket_url:text"),
    ("CleanedSession", "action:removed|stopped session:SessionRecord"),
];

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    pub input: &'static str,
    output: &'static str,
}

impl Tool {
    pub fn check(&self, given: &Map<String, Value>) -> Result<(), String> {
        shape::check(self.input, given)
    }
}

pub const TOOLS: [Tool; 5] = [
    Tool {
        name: "browser_use_state",
        description: "Give a page's state, with an index for each control. Without session_id it needs url, and keeps nothing",
        input: "url?:text session_id?:text screenshot?:flag=true",
        output: "state:BrowserStateSummary",
    },
    Tool {
        name: "browser_use_actions",
        description: "Run actions in order, and give their results and the state afterwards. The list ends at an error or a new page",
        input: "url?:text session_id?:text screenshot?:flag=true actions?:[BrowserAction]=[]",
        output: "results:[ActionResult] state:BrowserStateSummary",
    },
    Tool {
        name: "browser_use_replay",
        description: "Repeat the actions of an agent's history with no model, finding each element again",
        input: "url?:text session_id?:text history:object",
        output: "replay:AgentHistoryReplayRun",
    },
    Tool {
        name: "browser_use_agent",
        description: "Have a model pursue a task, and give its history. settings takes the keys of browser-use's AgentSettings",
        input:
            "url?:text session_id?:text task:text provider?:text model?:text base_url?:text structured_output_mode?:text
                max_steps?:count=10 settings?:object",
        output: "history:AgentHistory",
    },
    Tool {
        name: "browser_use_session",
        description: "Start, stop, list or clean up the sessions that outlive a call",
        input: "operation:start|stop|list|cleanup session_id?:text url?:text screenshot?:flag=true force?:flag=false",
        output: "session?:SessionRecord state?:BrowserStateSummary sessions?:[SessionRecord]
                 cleaned_sessions?:[CleanedSession]",
    },
];

/// A format that has a JSON Schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contract {
    /// One [`Action`](crate::Action).
    Action,
    /// A model's answer for one turn.
    AgentOutput,
    /// A [`PageState`](crate::PageState).
    BrowserState,
    /// What came of a replay.
    ReplayRun,
}

impl Contract {
    /// It admits all that browser-use-rs's own does, and what wend adds.
    pub fn schema(self) -> Value {
        let name = match self {
            Self::Action => ACTION,
            Self::AgentOutput => "AgentOutput",
            Self::BrowserState => "BrowserStateSummary",
            Self::ReplayRun => "AgentHistoryReplayRun",
        };
        let mut definitions = Map::new();
        let mut schema = define(name, &mut definitions);
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        schema["title"] = name.into();
        schema["definitions"] = definitions.into();
        schema
    }
}

/// Each tool as `{name, description, inputSchema, outputSchema}`.
pub fn tools() -> Vec<Value> {
    let standalone = |shape| {
        let mut definitions = Map::new();
        let mut schema = schema_of(shape, &mut definitions);
        if !definitions.is_empty() {
            schema["definitions"] = definitions.into();
        }
        schema
    };
    let describe = |Tool { name, description, input, output }: &Tool| {
        let (input, output) = (standalone(input), standalone(output));
        json!({ "name": name, "description": description, "inputSchema": input, "outputSchema": output })
    };
    TOOLS.iter().map(describe).collect()
}

/// Adds to `definitions` whatever the shape uses.
fn schema_of(shape: &str, definitions: &mut Map<String, Value>) -> Value {
    for name in shape::mentioned(shape) {
        if !definitions.contains_key(name) {
            // A shape may use itself.
            definitions.insert(name.into(), Value::Null);
            definitions[name] = define(name, definitions);
        }
    }
    shape::schema(shape)
}

fn define(name: &str, definitions: &mut Map<String, Value>) -> Value {
    let shape = match name {
        ACTION => {
            let each: Vec<_> = ACTIONS.iter().map(|action| one_action(action, definitions)).collect();
            return json!({ "oneOf": each });
        }
        "Expectation" => shape_of(CONDITIONS.iter()),
        _ => SHAPES.iter().find(|(own, _)| *own == name).expect("every shape that is used is declared").1.into(),
    };
    schema_of(&shape, definitions)
}

fn one_action(action: &Declared, definitions: &mut Map<String, Value>) -> Value {
    let aimed = TARGET.iter().filter(|_| action.aim != Aim::Nothing);
    let comment = TARGET.iter().filter(|own| own.name() == "description" && action.parameters.is_empty());
    let mut shape = shape_of(action.parameters.iter().chain(aimed).chain(comment).chain([&EXPECT]));
    if action.name == "wait_for" {
        shape = shape.replace("text:", "text?:");
    }
    let properties = json!({ action.name: schema_of(&shape, definitions) });
    json!({ "type": "object", "properties": properties, "required": [action.name], "additionalProperties": false })
}

fn shape_of<'a>(parameters: impl Iterator<Item = &'a Parameter>) -> String {
    let field = |parameter: &Parameter| {
        let kind = match parameter.1 {
            Kind::Text => "text",
            Kind::Texts => "[text]",
            Kind::Whole => "count",
            Kind::Number => "number",
            Kind::Flag => "flag",
            Kind::Object | Kind::Body => "any",
            Kind::Place => "Place",
            Kind::Expectation => "Expectation",
        };
        // A ref, a selector or a description may stand for an index.
        let is_required = parameter.is_required() && parameter.name() != "index";
        format!("{}{}:{kind} ", parameter.name(), if is_required { "" } else { "?" })
    };
    parameters.map(field).collect()
}
