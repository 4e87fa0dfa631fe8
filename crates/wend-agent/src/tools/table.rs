//! The declarations as tools, and reading the arguments of a call.

use std::sync::LazyLock;

use serde_json::{Map, Value, json};
use wend_core::declaration::{Access, Declaration, sort_by_order};
use wend_core::flow::parse_target;
use wend_core::parameter::{Kind, Parameter};
use wend_core::pointer::Offset;
use wend_core::policy::Category;
use wend_core::target::Target;
use wend_core::text::{Quoted, clip};
use wend_core::verb::Verb;
use wend_session::error::{Error, Result};

use super::commands::Command;

/// Clients list the most useful tools first.
const ORDER: &str = "run navigate snapshot read click fill type select press_key hover scroll_to drag upload scroll dialog tabs \
    go_back go_forward current_url wait_for screenshot evaluate page_tool logs emulate mock save_flow close";

static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let verbs = Verb::declarations().iter().filter_map(|declaration| Tool::of(declaration, true));
    let others = Command::declarations().iter().filter_map(|declaration| Tool::of(declaration, false));
    let mut tools: Vec<_> = verbs.chain(others).collect();
    sort_by_order(&mut tools, ORDER, Tool::short_name);
    tools
});

/// One tool, as a client lists it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tool {
    /// Such as `browser_click`.
    pub name: String,
    /// What the tool does, for a model to read.
    pub description: &'static str,
    /// The tool changes nothing in the page or on a server.
    pub read_only: bool,
    /// What the tool does may not be undone.
    pub destructive: bool,
    /// The tool's word in `wend -s NAME`.
    pub command: &'static str,
    /// What that command does, for a person to read.
    pub summary: &'static str,
    /// Arguments that show how to use that command.
    pub example: &'static str,
    /// What nexo is told of the tool, if it is one of nexo's.
    pub nexo_description: Option<&'static str>,
    /// The tool is a command of `wend -s`, and no server offers it.
    pub is_shell_only: bool,
    pub(super) needs: Option<Category>,
    parameters: Vec<Parameter>,
    declaration: &'static Declaration,
    /// The declaration is that of a [`Verb`], and not of a [`Command`].
    is_verb: bool,
}

/// What a call asks for.
pub enum Call {
    Verb(Verb),
    Command(Command),
}

impl Tool {
    fn of(declaration: &'static Declaration, is_verb: bool) -> Option<Self> {
        let view = declaration.tool.as_ref()?;
        let own = declaration.parameters.iter().filter(|parameter| !parameter.notes.not_in_tool);
        let own = own.map(|own| Parameter { is_required: own.is_required && !own.notes.or_point, ..own.clone() });
        Some(Self {
            name: format!("browser_{}", view.name),
            description: view.description,
            read_only: view.access == Access::ReadOnly,
            destructive: view.access == Access::Destructive,
            command: view.command,
            summary: view.summary,
            example: view.example,
            nexo_description: view.nexo_description,
            is_shell_only: view.is_shell_only,
            needs: view.needs,
            parameters: own.chain([Parameter::optional("session", Kind::Text)]).collect(),
            declaration,
            is_verb,
        })
    }

    /// Every tool, whatever the policy.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TOOLS.iter()
    }

    /// The name without `browser_`.
    pub fn short_name(&self) -> &str {
        self.name.trim_start_matches("browser_")
    }

    /// What an argument is for, for a person to read. Empty where its name says it all.
    pub fn help(&self, argument: &str) -> &str {
        self.parameters.iter().find(|own| own.name == argument).map_or("", |own| &own.notes.description)
    }

    /// The JSON Schema of the tool's arguments.
    pub fn input_schema(&self) -> Map<String, Value> {
        let properties: Map<_, _> = self.parameters.iter().map(|own| (own.name.clone(), own.kind.schema())).collect();
        let required: Vec<_> = self.parameters.iter().filter(|own| own.is_required).map(|own| &*own.name).collect();
        let mut schema = Map::from_iter([("type".into(), "object".into()), ("properties".into(), properties.into())]);
        schema.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
        schema
    }

    /// Returns the arguments in their declared types, if they are all declared and complete.
    pub(super) fn check(&self, given: Map<String, Value>) -> Result<Map<String, Value>> {
        let expected = |own: &Parameter| own.kind.expected().replace("a string", "text").replace("string", "text");
        let mut checked = Map::new();
        for (name, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
            let parameter = self.parameters.iter().find(|own| own.name == name).ok_or_else(|| {
                let names: Vec<_> = self.parameters.iter().map(|own| &*own.name).collect();
                let name = Quoted(&clip(&name, 40)).to_string();
                Error::input(format!("{} has no argument {name}. It takes: {}", self.name, names.join(", ")))
            })?;
            // Some models fill in every optional argument, with nothing.
            if value != "" || parameter.is_required || parameter.notes.may_be_empty {
                let value = parameter.kind.read(&value);
                let value = value.ok_or_else(|| {
                    let form = Some(&parameter.notes.description).filter(|_| parameter.kind == Kind::Text);
                    let form = form.filter(|form| !form.is_empty()).map(|form| format!(": {form}")).unwrap_or_default();
                    Error::input(format!("{name} must be {}{form}", expected(parameter)))
                })?;
                checked.insert(name, value);
            }
        }
        match self.parameters.iter().find(|own| own.is_required && !checked.contains_key(&own.name)) {
            Some(missing) => Err(Error::input(format!("{} needs {}: {}", self.name, missing.name, expected(missing)))),
            None => Ok(checked),
        }
    }

    /// Reads the targets among `checked` arguments.
    pub(super) fn call(&self, mut checked: Map<String, Value>) -> Result<Call> {
        for Parameter { name, .. } in self.parameters.iter().filter(|own| own.kind == Kind::Target) {
            if let Some(value) = checked.get_mut(name) {
                let target = parse_target(value.as_str().unwrap_or_default());
                *value = json!(
                    target.map_err(|fault| Error::input(format!("{name}: {}. {}", fault.message, fault.advice)))?
                );
            }
        }
        for Parameter { name, .. } in self.parameters.iter().filter(|own| own.notes.or_point) {
            if !checked.contains_key(name) {
                let at = checked.remove("at");
                let at = at.ok_or_else(|| Error::input(format!("{} needs {name}, or at: X,Y", self.name)))?;
                let Offset(x, y) = at.as_str().unwrap_or_default().parse().map_err(Error::input)?;
                checked.insert(name.clone(), json!(Target::Point { x, y }));
            }
        }
        match self.is_verb {
            true => self.declaration.build(checked).map(Call::Verb),
            false => self.declaration.build(checked).map(Call::Command),
        }
        .map_err(Error::input)
    }
}
