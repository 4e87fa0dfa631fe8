//! Every action, declared once. Its parser, its schema and its line in the prompt all come from here.

/// The type of a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Texts,
    Whole,
    Number,
    Flag,
    /// A JSON object with any keys.
    Object,
    /// A string or any other JSON.
    Body,
    /// One end of a drag.
    Place,
    Expectation,
}

/// A name that ends in `?` is optional. One that ends in `~` is optional, and left out of a model's schema.
#[derive(Debug, Clone, Copy)]
pub struct Parameter(&'static str, pub Kind);

impl Parameter {
    pub fn name(self) -> &'static str {
        self.0.trim_end_matches(['?', '~'])
    }

    pub fn is_required(self) -> bool {
        self.name() == self.0
    }

    pub fn is_offered(self) -> bool {
        !self.0.ends_with('~')
    }
}

/// When a model's schema has the action. One that is not offered is still understood.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Offer {
    Always,
    NotInFlash,
    /// Where the operator has granted `script`.
    WithScript,
    /// With `--enable-api-actions`, and it is rejected without.
    WithApi,
    /// In the vision mode `auto`.
    OnDemandVision,
    /// Where dialogs are left for the model to answer.
    WithDialogs,
    Never,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    Nothing,
    Element,
    ElementOrPage,
}

#[derive(Debug)]
pub struct Declared {
    pub name: &'static str,
    pub alias: Option<&'static str>,
    pub parameters: &'static [Parameter],
    pub help: &'static str,
    pub offer: Offer,
    pub aim: Aim,
    /// Nothing after it in a list runs.
    pub ends_list: bool,
}

const fn action(name: &'static str, offer: Offer, parameters: &'static [Parameter], help: &'static str) -> Declared {
    Declared { name, alias: None, parameters, help, offer, aim: Aim::Nothing, ends_list: false }
}

impl Declared {
    const fn aimed(self) -> Self {
        Self { aim: Aim::Element, ..self }
    }

    const fn last(self) -> Self {
        Self { ends_list: true, ..self }
    }

    const fn or(self, alias: &'static str) -> Self {
        Self { alias: Some(alias), ..self }
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        ACTIONS.iter().find(|action| action.name == name || action.alias == Some(name))
    }
}

use Kind::{Body, Expectation, Flag, Number, Object, Place, Text, Texts, Whole};
use Offer::{Always, Never, NotInFlash, OnDemandVision, WithApi, WithDialogs, WithScript};
use Parameter as P;

const BY_INDEX: Parameter = P("index?", Whole);
const BY_WORDS: Parameter = P("description?", Text);
const X: Parameter = P("coordinate_x?", Number);
const Y: Parameter = P("coordinate_y?", Number);

/// The ways to name an element, any of which may stand for `index`.
pub const TARGET: &[Parameter] = &[BY_INDEX, BY_WORDS, X, Y, P("ref~", Text), P("selector~", Text)];
pub const CONDITIONS: &[Parameter] = &[P("text?", Text), P("no_text?", Text), P("url?", Text)];
pub const EXPECT: Parameter = P("expect?", Expectation);

const INDEX: Parameter = P("index", Whole);
const TEXT: Parameter = P("text", Text);
const URL: Parameter = P("url", Text);
const FILE: Parameter = P("file_name", Text);
const TAB: Parameter = P("tab_id", Text);
const HEADERS: Parameter = P("headers?", Object);

pub static ACTIONS: &[Declared] = &[
    action("click", Always, &[BY_INDEX, BY_WORDS, X, Y, EXPECT], "").aimed(),
    action("input", Always, &[INDEX, TEXT, P("clear~", Flag)], "set a field, date or slider").aimed(),
    action("select_dropdown_option", Always, &[INDEX, TEXT], "no need to open it first").aimed().or("select_dropdown"),
    action("get_dropdown_options", NotInFlash, &[INDEX], "").aimed().or("dropdown_options"),
    action("send_keys", Always, &[P("keys", Text)], "such as Enter or Control+a"),
    Declared {
        aim: Aim::ElementOrPage,
        ..action("scroll", Always, &[P("down?", Flag), P("pages?", Number), BY_INDEX], "the page, or a pane")
    },
    action(
        "search_page",
        Always,
        &[
            P("pattern", Text),
            P("regex~", Flag),
            P("case_sensitive~", Flag),
            P("context_chars~", Whole),
            P("css_scope~", Text),
            P("max_results~", Whole),
        ],
        "find text anywhere on this page, with refs",
    ),
    action(
        "extract",
        Always,
        &[
            P("query", Text),
            P("extract_links?", Flag),
            P("start_from_char?", Whole),
            P("extract_images~", Flag),
            P("output_schema~", Object),
            P("already_collected~", Texts),
        ],
        "have the whole page read for an answer",
    ),
    action(
        "find_elements",
        NotInFlash,
        &[P("selector", Text), P("attributes?", Texts), P("max_results~", Whole), P("include_text~", Flag)],
        "list by CSS",
    ),
    action("navigate", Always, &[URL, P("new_tab?", Flag)], "").last(),
    action("search", NotInFlash, &[P("query", Text), P("engine~", Text)], "search the web").last(),
    action("go_back", Always, &[], "").last(),
    action("switch_tab", Always, &[TAB], "").last().or("switch"),
    action("close_tab", NotInFlash, &[TAB], "").last().or("close"),
    action("hover", NotInFlash, &[BY_INDEX, BY_WORDS, X, Y], "").aimed(),
    action("drag", NotInFlash, &[P("from", Place), P("to", Place)], "each as for hover"),
    action("upload_file", Always, &[INDEX, P("path", Text)], "").aimed(),
    action("dialog", WithDialogs, &[P("accept", Flag), P("text?", Text)], "answer the open dialog"),
    action("wait_for", NotInFlash, &[TEXT, P("timeout_ms?", Whole), P("selector~", Text)], "for slow work"),
    action("wait", Always, &[P("seconds?", Number)], ""),
    action("screenshot", OnDemandVision, &[P("file_name?", Text)], "see the page next turn, or save a PNG"),
    action(
        "save_as_pdf",
        NotInFlash,
        &[
            P("file_name?", Text),
            P("print_background~", Flag),
            P("landscape~", Flag),
            P("scale~", Number),
            P("paper_format~", Text),
        ],
        "",
    ),
    action(
        "write_file",
        NotInFlash,
        &[FILE, P("content", Text), P("append?", Flag), P("trailing_newline~", Flag), P("leading_newline~", Flag)],
        "md, txt, csv, json, pdf or docx",
    ),
    action("replace_file", NotInFlash, &[FILE, P("old_str", Text), P("new_str", Text)], ""),
    action("read_file", NotInFlash, &[FILE], ""),
    action("evaluate", WithScript, &[P("code", Text)], "run JavaScript").last(),
    action("http_get", WithApi, &[URL, HEADERS], "without cookies"),
    action("http_post", WithApi, &[URL, P("body?", Body), HEADERS], ""),
    action("http_request", WithApi, &[URL, P("method?", Text), P("body?", Body), HEADERS], ""),
    action("done", Always, &[TEXT, P("success?", Flag), P("files_to_display?", Texts)], "").last(),
    action("go_forward", Never, &[], "").last(),
    action("scroll_to", Never, &[INDEX], "").aimed(),
    action("find_text", Never, &[TEXT], ""),
];
