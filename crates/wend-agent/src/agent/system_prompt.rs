//! The system message and the schema of the model's answer. They seldom change in a run, so that caches serve them.

use serde_json::{Map, Value, json};
use wend_browser_use::options::{Options, Vision};
use wend_browser_use::table::{ACTIONS, CONDITIONS, Signature, TARGET};
use wend_core::declaration::Offer;
use wend_core::parameter::{Kind, Parameter};
use wend_core::policy::Category;
use wend_llm::Schema;

use super::situation::Situation;
use crate::settings::Settings;

const PLANNING: &str = "A long job may add \"plan_update\", a list, and \"current_plan_item\", from 0.";
const MOCK: &str = r#" | mock "*/api/items" status 500 body "{}""#;
const EXAMPLES: &str = r#"
# Examples of "action"
Search: [{"input":{"index":4,"text":"blue lamp"}},{"click":{"index":5}}]
Choose and tick: [{"select_dropdown_option":{"index":7,"text":"Express"}},{"input":{"index":9,"text":"true"}}]
Read a long page: [{"extract":{"query":"each product with its price"}}]
Finish: [{"done":{"text":"The blue lamp costs $24.","success":true}}]"#;

pub struct SystemPrompt {
    pub system: String,
    pub schema: Schema,
    /// The schema for a turn in which the model can only finish.
    pub last_schema: Schema,
}

/// The options of a run, and what else it can do.
#[derive(Clone, Copy)]
pub struct PromptBuilder<'a> {
    pub options: &'a Options,
    pub may_script: bool,
    pub has_api: bool,
    pub answers_dialogs: bool,
    pub takes_images: bool,
    /// The answer has the three notes of browser-use's history, and not only `memory`.
    pub has_all_notes: bool,
    /// The model refuses a schema that asks for its reasoning.
    pub hides_reasoning: bool,
    pub situation: Situation,
}

fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value, bool)>) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for (name, schema, is_required) in members {
        properties.insert(name.into(), schema);
        required.extend(is_required.then_some(name));
    }
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

impl<'a> PromptBuilder<'a> {
    /// For the first turn of a goal, with a model that takes images and shows its reasoning.
    pub fn new(options: &'a Options, settings: &Settings) -> Self {
        Self {
            options,
            may_script: settings.policy.may_allow(Category::Script),
            has_api: settings.agent.api.is_enabled,
            answers_dialogs: true,
            takes_images: true,
            has_all_notes: false,
            hides_reasoning: false,
            situation: Situation::default(),
        }
    }

    pub fn build(&self) -> SystemPrompt {
        let offered: Vec<_> = ACTIONS.iter().filter(|action| self.offers(action)).collect();
        let done: Vec<_> = offered.iter().copied().filter(|action| action.view.name == "done").collect();
        let system = self.options.override_system_message.clone().unwrap_or_else(|| self.system(&offered));
        let examples = self.options.include_tool_call_examples.then_some(EXAMPLES);
        let system = [Some(system.as_str()), examples, self.options.extend_system_message.as_deref()];
        SystemPrompt {
            system: system.into_iter().flatten().collect::<Vec<_>>().join("\n"),
            schema: Schema::explained("agent_output", self.answer(&offered)),
            last_schema: Schema::explained("agent_output", self.answer(&done)),
        }
    }

    fn offers(&self, action: &Signature) -> bool {
        let is_possible = match action.view.offer {
            Offer::Always => true,
            Offer::NotInFlash => !self.options.flash_mode,
            Offer::WithScript => self.may_script && !self.options.flash_mode,
            Offer::WithApi => self.has_api,
            Offer::OnDemandVision => {
                self.may_see() && (self.options.use_vision == Vision::Auto || !self.options.flash_mode)
            }
            Offer::WithDialogs => self.answers_dialogs,
            Offer::Never => false,
        };
        let name = action.view.name;
        let has_stand_in = match name {
            // A click lists a dropdown's options, and the others are lines of `run`.
            "get_dropdown_options" | "hover" | "drag" | "go_back" => self.offers_run(),
            "search_page" => !self.options.flash_mode && !self.options.excludes("snapshot"),
            _ => false,
        };
        is_possible && !has_stand_in && self.situation.admits(name) && !self.options.excludes(name)
    }

    fn offers_run(&self) -> bool {
        !self.options.flash_mode && !self.options.excludes("run")
    }

    fn may_see(&self) -> bool {
        self.takes_images && self.options.use_vision != Vision::Never
    }

    fn parameters(&self, declared: &[Parameter]) -> Vec<Parameter> {
        let is_offered = |parameter: &&Parameter| match parameter.name.as_str() {
            "coordinate_x" | "coordinate_y" | "zoom" => self.situation.has_picture && !self.options.flash_mode,
            "expect" => !self.options.flash_mode && !self.offers_run(),
            "files_to_display" => !self.options.flash_mode && self.situation.has_files,
            "annotate" | "new_tab" | "pages" => !self.options.flash_mode,
            _ => !parameter.notes.unlisted,
        };
        declared.iter().filter(is_offered).cloned().collect()
    }

    /// The fields before `action`, each with what the example in the system message puts there.
    fn thoughts(&self) -> Vec<(&'static str, &'static str)> {
        let all = [
            ("thinking", "optional, brief"),
            ("evaluation_previous_goal", "did the last step work?"),
            ("memory", "facts found and progress so far"),
            ("next_goal", "what these actions are for"),
        ];
        let is_asked = |(name, _): &(&str, &str)| match *name {
            "memory" => true,
            _ if self.options.flash_mode => false,
            "thinking" => self.options.use_thinking && !self.hides_reasoning,
            _ => self.has_all_notes,
        };
        all.into_iter().filter(is_asked).collect()
    }

    fn system(&self, offered: &[&Signature]) -> String {
        let is_flash = self.options.flash_mode;
        let rules = if is_flash { include_str!("flash.txt") } else { include_str!("system.txt") };
        let mut example: Map<_, _> =
            self.thoughts().into_iter().map(|(name, text)| (name.into(), text.into())).collect();
        example
            .insert("action".into(), json!([{ "input": { "index": 7, "text": "lamp" } }, { "click": { "index": 8 } }]));
        let no_ref = match self.may_see() && !is_flash {
            true if self.situation.has_picture => "give coordinates",
            true => "take a screenshot, after which click takes coordinates",
            false => "give \"description\"",
        };
        let run = format!("{}{}\n", include_str!("run.txt").trim_end(), if self.may_script { MOCK } else { "" });
        let rules = rules
            .replace("{actions}", &self.options.max_actions_per_step.to_string())
            .replace("{no_ref}", no_ref)
            .replace("{run}", if self.offers_run() { &run } else { "" });
        let mut lines = vec![rules];
        lines.push(format!("# Your answer\n{}", Value::from(example)));
        lines.extend(self.options.plans().then(|| PLANNING.into()));
        lines.push("\n# Actions (? is optional)".into());
        lines.extend(offered.iter().map(|action| self.manual_line(action)));
        lines.join("\n")
    }

    fn manual_line(&self, action: &Signature) -> String {
        let parameters = self.parameters(&action.parameters);
        let is_free = action.view.offers_any_target;
        let written = |parameter: &Parameter| match &parameter.kind {
            Kind::Condition => "expect?: {text?, no_text?, url?}".into(),
            _ => format!("{}{}", parameter.name.as_str(), if is_free || parameter.is_required { "" } else { "?" }),
        };
        // The help of a verb's parameter is written for a person, and is too long for a prompt.
        let explained = parameters.iter().filter(|own| !action.is_verb && !own.notes.description.is_empty());
        let explained: String = explained.map(|own| format!(". {} {}", own.name, own.notes.description)).collect();
        let forms = if is_free { ways(&parameters) } else { vec![parameters] };
        let forms = forms.iter().map(|form| format!("{{{}}}", form.iter().map(written).collect::<Vec<_>>().join(", ")));
        let help = if action.view.help.is_empty() { String::new() } else { format!(": {}", action.view.help) };
        format!("{} {}{help}{explained}", action.view.name, forms.collect::<Vec<_>>().join(" or "))
    }

    fn answer(&self, offered: &[&Signature]) -> Value {
        // Without bounds, a small model that is held to a grammar may never stop.
        let text = |most: usize| json!({ "type": "string", "maxLength": most });
        let length = |name| if matches!(name, "thinking" | "memory") { 1000 } else { 300 };
        let thoughts = self.thoughts().into_iter().map(|(name, _)| (name, text(length(name)), name == "memory"));
        let plan = [
            ("current_plan_item", json!({ "type": "integer" }), false),
            ("plan_update", json!({ "type": "array", "items": text(200), "maxItems": 12 }), false),
        ];
        let actions: Vec<_> =
            offered.iter().map(|action| object([(action.view.name, self.of_action(action), true)])).collect();
        let most = if offered.len() == 1 { 1 } else { self.options.max_actions_per_step.get() };
        let list = json!({ "type": "array", "items": { "anyOf": actions }, "minItems": 1, "maxItems": most });
        let mut schema =
            object(thoughts.chain(plan.into_iter().filter(|_| self.options.plans())).chain([("action", list, true)]));
        if offered.iter().any(|action| action.view.name == "drag" || action.view.name == "hover") {
            schema["$defs"] = json!({ "place": self.any_way(&self.parameters(&*TARGET)) });
        }
        schema
    }

    fn of_action(&self, action: &Signature) -> Value {
        match action.view.name {
            "hover" => json!({ "$ref": "#/$defs/place" }),
            _ if action.view.offers_any_target => self.any_way(&self.parameters(&action.parameters)),
            _ => self.members(&self.parameters(&action.parameters), false),
        }
    }

    /// One object for each way to name an element, so that a model that is held to the schema always names one.
    fn any_way(&self, parameters: &[Parameter]) -> Value {
        json!({ "anyOf": ways(parameters).iter().map(|way| self.members(way, true)).collect::<Vec<_>>() })
    }

    fn members(&self, parameters: &[Parameter], all_needed: bool) -> Value {
        object(parameters.iter().map(|parameter| {
            let schema = match &parameter.kind {
                Kind::Target => json!({ "$ref": "#/$defs/place" }),
                Kind::Condition => self.members(&*CONDITIONS, false),
                kind => kind.schema(),
            };
            let is_required = parameter.is_required || (all_needed && parameter.kind != Kind::Condition);
            (parameter.name.as_str(), schema, is_required)
        }))
    }
}

fn ways(parameters: &[Parameter]) -> Vec<Vec<Parameter>> {
    let ways =
        [&["index", "expect"][..], &["description"], &["coordinate_x", "coordinate_y"]].into_iter().map(|names| {
            parameters.iter().filter(|parameter| names.contains(&parameter.name.as_str())).cloned().collect::<Vec<_>>()
        });
    ways.filter(|way| !way.is_empty()).collect()
}
