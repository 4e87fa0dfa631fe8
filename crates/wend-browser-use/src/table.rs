//! The declarations as browser-use's actions. Their parser, their schemas and the prompt all read this view.

use std::sync::LazyLock;

use wend_core::declaration::{ActionView, Declaration, sort_by_order};
use wend_core::parameter::{Kind, Parameter};
use wend_core::verb::Verb;

use crate::shorthand::Shorthand;

/// The prompt lists the most useful actions first.
const ORDER: &str = "run click input select_dropdown_option get_dropdown_options send_keys scroll snapshot read \
    search_page extract find_elements navigate search go_back switch_tab close_tab hover drag drag_path upload_file \
    dialog page_tool wait_for wait screenshot logs save_as_pdf write_file replace_file read_file evaluate http_get \
    http_post http_request done go_forward scroll_to";

pub static ACTIONS: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    let verbs = Verb::declarations().iter().filter_map(|declaration| Signature::of(declaration, true));
    let others = Shorthand::declarations().iter().filter_map(|declaration| Signature::of(declaration, false));
    let mut actions: Vec<_> = verbs.chain(others).collect();
    sort_by_order(&mut actions, ORDER, |action| action.view.name);
    actions
});

/// The ways to name an element, any of which may stand for `index`.
pub static TARGET: LazyLock<[Parameter; 6]> = LazyLock::new(|| {
    let mut ways = [
        ("index", Kind::WHOLE),
        ("description", Kind::Text),
        ("coordinate_x", Kind::Number),
        ("coordinate_y", Kind::Number),
        ("ref", Kind::Text),
        ("selector", Kind::Text),
    ]
    .map(|(name, kind)| Parameter::optional(name, kind));
    for way in &mut ways[4..] {
        way.notes.unlisted = true;
    }
    ways
});

/// The members of `expect`.
pub static CONDITIONS: LazyLock<[Parameter; 3]> =
    LazyLock::new(|| ["text", "no_text", "url"].map(|name| Parameter::optional(name, Kind::Text)));

#[derive(Debug)]
pub struct Signature {
    pub view: &'static ActionView,
    /// The parameters as browser-use names them. The argument `target` is spread among them, as `index` and its like.
    pub parameters: Vec<Parameter>,
    pub declaration: &'static Declaration,
    /// The declaration is that of a [`Verb`], and not of a [`Shorthand`].
    pub is_verb: bool,
}

impl Signature {
    fn of(declaration: &'static Declaration, is_verb: bool) -> Option<Self> {
        let view = declaration.action.as_ref()?;
        let mut parameters = Vec::new();
        for own in declaration.parameters.iter().filter(|own| !own.notes.not_in_action) {
            match own.name.as_str() {
                "target" if view.offers_any_target => parameters.extend_from_slice(&TARGET[..4]),
                "target" => parameters.push(Parameter {
                    is_required: own.is_required,
                    notes: own.notes.clone(),
                    ..TARGET[0].clone()
                }),
                _ => {
                    let is_required = own.is_required || own.notes.required_in_action;
                    parameters.push(Parameter { name: action_name(own).into(), is_required, ..own.clone() });
                }
            }
        }
        parameters.extend(view.offers_expect.then(expect));
        Some(Self { view, parameters, declaration, is_verb })
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        ACTIONS.iter().find(|action| action.view.name == name || action.view.alias == Some(name))
    }

    /// The argument that the action's own object names an element for.
    pub(crate) fn target(&self) -> Option<&Parameter> {
        self.declaration.parameter("target")
    }

    /// Every parameter that the action understands. One may be listed twice.
    pub(crate) fn accepted(&self) -> Vec<Parameter> {
        let ways = match self.target() {
            Some(_) => &TARGET[..],
            // browser-use lets an action without parameters carry a description, which means nothing.
            None if self.parameters.is_empty() => &TARGET[1..2],
            None => &[],
        };
        self.parameters.iter().chain(ways).cloned().chain([expect()]).collect()
    }
}

fn expect() -> Parameter {
    Parameter::optional("expect", Kind::Condition)
}

pub fn action_name(parameter: &Parameter) -> &str {
    parameter.notes.action_name.as_ref().unwrap_or(&parameter.name)
}
