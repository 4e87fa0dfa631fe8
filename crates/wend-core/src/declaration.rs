//! How a verb is declared: its arguments as a serde and schemars type, and its words in each way in.
//!
//! The flow grammar, the MCP tools, the shell's commands, nexo's tools and the model's actions are views of these
//! declarations. A verb is in a view once its declaration names that view.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::matching::Purpose;
use crate::parameter::{Parameter, parameters_of};
use crate::policy::Category;

/// Defines an enum whose variants each end in `= DECLARATION`.
#[macro_export]
macro_rules! declare {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $(
        $(#[$variant_meta:meta])* $variant:ident $({ $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })? = $declaration:expr,
    )* }) => {
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(tag = "verb", rename_all = "snake_case")]
        $(#[$meta])*
        $vis enum $name { $($(#[$variant_meta])* $variant $({ $($(#[$field_meta])* $field: $type),* })?),* }

        #[allow(dead_code, reason = "not every enum has a use for each")]
        impl $name {
            /// The declaration of each variant, in order.
            pub fn declarations() -> &'static [$crate::declaration::Declaration] {
                static ALL: std::sync::OnceLock<Vec<$crate::declaration::Declaration>> = std::sync::OnceLock::new();
                ALL.get_or_init(|| $crate::declaration::with_parameters::<$name>(vec![$($declaration),*]))
            }

            /// The declaration of this variant.
            pub fn declaration(&self) -> &'static $crate::declaration::Declaration {
                enum Position { $($variant),* }
                &Self::declarations()[match self { $(Self::$variant { .. } => Position::$variant as usize),* }]
            }

            fn arguments_mut(&mut self) -> Vec<(&'static str, &mut dyn std::any::Any)> {
                match self { $(Self::$variant $({ $($field),* })? => vec![$($((stringify!($field), $field as _)),*)?]),* }
            }
        }
    };
}

#[derive(Debug, Default)]
pub struct Declaration {
    /// The variant's name in snake case.
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub class: Class,
    /// What the verb's target must be good for, if more than pointing at.
    pub purpose: Option<Purpose>,
    /// What the pipeline reads back when the step has no expectation of its own.
    pub check: Option<&'static str>,
    pub forms: Vec<Form>,
    pub tool: Option<ToolView>,
    pub action: Option<ActionView>,
}

/// What a verb does to the page. That decides which earlier work its step waits for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Class {
    /// The page at hand goes away.
    Leave,
    Press,
    SetField,
    Read,
    Expect,
    /// The step gives the page no input, waits for nothing of it, and is no part of a learned flow.
    Passive,
    /// The step is passive, and works on a file of the managed folder.
    File,
    #[default]
    Other,
}

impl Class {
    pub fn is_passive(self) -> bool {
        matches!(self, Self::Passive | Self::File)
    }
}

/// One way to write a verb as a line.
#[derive(Debug)]
pub struct Form {
    pub word: &'static str,
    /// What follows the first word. `{name}` is an argument, and `{as}` is `as NAME`. A part in brackets may be left
    /// out, and `|` divides its alternatives.
    pub template: &'static str,
    /// The arguments that the words themselves give.
    pub fixed: Map<String, Value>,
    /// The form as an error shows it. A form without one is only printed, in records.
    pub usage: Option<&'static str>,
    /// Words that people try in its place.
    pub synonyms: &'static [&'static str],
}

/// The verb as a tool of MCP, a command of `wend -s`, and perhaps a tool of nexo.
#[derive(Debug, Default)]
pub struct ToolView {
    /// Without `browser_`.
    pub name: &'static str,
    /// A model pays for this text in every prompt.
    pub description: &'static str,
    pub access: Access,
    /// The grant without which the tool is always refused.
    pub needs: Option<Category>,
    /// The tool is a command of `wend -s`, and no server lists it.
    pub is_shell_only: bool,
    pub command: &'static str,
    pub summary: &'static str,
    pub example: &'static str,
    pub nexo_description: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    Reversible,
    #[default]
    Destructive,
}

/// The verb as an action of a model, under browser-use's name where it has one.
#[derive(Debug, Default)]
pub struct ActionView {
    pub name: &'static str,
    pub alias: Option<&'static str>,
    pub help: &'static str,
    pub offer: Offer,
    /// Nothing after the action in a list runs.
    pub ends_list: bool,
    /// The model is told that a description or a point may stand for the index.
    pub offers_any_target: bool,
    /// The model is told of `expect`, which every action takes.
    pub offers_expect: bool,
}

/// When a model's schema has an action. An action that is not offered is still understood.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Offer {
    #[default]
    Always,
    NotInFlash,
    /// Where the operator has granted `script`.
    WithScript,
    /// With `--enable-api-actions`. Without that flag the action is rejected.
    WithApi,
    /// In the vision mode `auto`.
    OnDemandVision,
    /// Where dialogs are left for the model to answer.
    WithDialogs,
    Never,
}

/// Gives each declaration the name and the parameters of its variant.
pub fn with_parameters<T: JsonSchema>(mut declarations: Vec<Declaration>) -> Vec<Declaration> {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    for (declaration, variant) in declarations.iter_mut().zip(schema["oneOf"].as_array().into_iter().flatten()) {
        declaration.name = variant["properties"]["verb"]["const"].as_str().unwrap_or_default().into();
        declaration.parameters = parameters_of(variant);
        declaration.parameters.retain(|parameter| parameter.name != "verb");
    }
    declarations
}

/// Sorts a view's items by `order`. The items that it does not name follow, as they were declared.
pub fn sort_by_order<T>(items: &mut [T], order: &str, name: impl Fn(&T) -> &str) {
    items.sort_by_cached_key(|item| order.split_whitespace().position(|own| own == name(item)).unwrap_or(usize::MAX));
}

impl Declaration {
    pub fn of(class: Class) -> Self {
        Self { class, ..Self::default() }
    }

    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.name == name)
    }

    /// Makes the variant from arguments that a view has read.
    pub fn build<T: DeserializeOwned>(&self, mut arguments: Map<String, Value>) -> Result<T, String> {
        arguments.insert("verb".into(), self.name.as_str().into());
        T::deserialize(Value::Object(arguments)).map_err(|error| error.to_string())
    }

    pub fn finds(self, purpose: Purpose) -> Self {
        Self { purpose: Some(purpose), ..self }
    }

    pub fn checks(self, check: &'static str) -> Self {
        Self { check: Some(check), ..self }
    }

    /// Adds a form that records print and flows cannot use. Of the forms that fit a step, the last is printed.
    pub fn printed(mut self, line: &'static str) -> Self {
        let (word, template) = line.split_once(' ').unwrap_or((line, ""));
        self.forms.push(Form { word, template, fixed: Map::new(), usage: None, synonyms: &[] });
        self
    }

    /// Adds a form of the flow grammar.
    pub fn flow(self, line: &'static str, usage: &'static str, synonyms: &'static [&'static str]) -> Self {
        self.printed(line).edit_form(|form| (form.usage, form.synonyms) = (Some(usage), synonyms))
    }

    /// Fixes an argument of the latest form.
    pub fn with(self, name: &str, value: impl Into<Value>) -> Self {
        self.edit_form(|form| drop(form.fixed.insert(name.into(), value.into())))
    }

    fn edit_form(mut self, edit: impl FnOnce(&mut Form)) -> Self {
        edit(self.forms.last_mut().expect("a form is declared first"));
        self
    }

    pub fn tool(self, name: &'static str, access: Access, description: &'static str) -> Self {
        Self { tool: Some(ToolView { name, access, description, ..ToolView::default() }), ..self }
    }

    pub fn shell(self, command: &'static str, summary: &'static str, example: &'static str) -> Self {
        self.edit_tool(|tool| (tool.command, tool.summary, tool.example) = (command, summary, example))
    }

    pub fn shell_only(self) -> Self {
        self.edit_tool(|tool| tool.is_shell_only = true)
    }

    pub fn nexo(self, description: &'static str) -> Self {
        self.edit_tool(|tool| tool.nexo_description = Some(description))
    }

    pub fn edit_tool(mut self, edit: impl FnOnce(&mut ToolView)) -> Self {
        edit(self.tool.as_mut().expect("the tool is declared first"));
        self
    }

    pub fn action(self, name: &'static str, offer: Offer, help: &'static str) -> Self {
        Self { action: Some(ActionView { name, offer, help, ..ActionView::default() }), ..self }
    }

    pub fn alias(self, alias: &'static str) -> Self {
        self.edit_action(|action| action.alias = Some(alias))
    }

    pub fn ends_list(self) -> Self {
        self.edit_action(|action| action.ends_list = true)
    }

    pub fn edit_action(mut self, edit: impl FnOnce(&mut ActionView)) -> Self {
        edit(self.action.as_mut().expect("the action is declared first"));
        self
    }
}
