//! Reading the model's answer for one turn.

use serde_json::Value;
use wend_core::text::text_of;

use super::history::{ModelOutput, Thoughts};
use crate::Action;

impl ModelOutput {
    /// Every action is read before any runs, and those beyond `most` are dropped. The error is for the model to read.
    pub(super) fn read(answer: &Value, most: usize) -> Result<Self, String> {
        // An older form keeps the thoughts in an object of their own.
        let field =
            |name: &str| Some(&answer[name]).filter(|own| !own.is_null()).unwrap_or(&answer["current_state"][name]);
        // A small model may keep its memory as a list or an object, which serves as well.
        let thought = |name| Some(field(name)).filter(|json| !json.is_null()).map(text_of);
        let actions = match &answer["action"] {
            Value::Array(actions) if !actions.is_empty() => actions.as_slice(),
            lone @ Value::Object(_) => std::slice::from_ref(lone),
            _ => {
                return Err(
                    r#""action" must be a list of at least one action, such as [{"click": {"index": 3}}]"#.into()
                );
            }
        };
        Ok(Self {
            current_state: Thoughts {
                thinking: thought("thinking"),
                evaluation_previous_goal: thought("evaluation_previous_goal"),
                memory: thought("memory"),
                next_goal: thought("next_goal"),
            },
            current_plan_item: field("current_plan_item").as_u64().and_then(|item| item.try_into().ok()),
            plan_update: field("plan_update").as_array().map(|items| items.iter().map(text_of).collect()),
            action: actions.iter().take(most).map(Action::read).collect::<Result<_, _>>()?,
        })
    }
}
