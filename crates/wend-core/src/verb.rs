//! Every verb that a step can have, each declared once.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::condition::{Condition, ElementState};
use crate::declaration::Access::{Destructive, Reversible};
use crate::declaration::Offer::{Always, Never, NotInFlash, WithDialogs, WithScript};
use crate::declaration::{Class, Declaration};
use crate::emulation::ColorScheme;
use crate::inner_path;
use crate::keys::Chord;
use crate::matching::Purpose;
use crate::pointer::{Modifiers, Offset, Stroke};
use crate::policy::{Category, Site, SitePattern};
use crate::records::Query;
use crate::target::Target;

const LOADED: &str = "the page loaded";
const HOLDS: &str = "the field holds the value";
const CHANGED: &str = "something changed or was sent";

crate::declare! {
    /// What a step does. Later releases add verbs, so match on this with a wildcard.
    pub enum Verb {
        Open {
            #[schemars(extend("syntax" = "url"))] url: String,
            #[serde(default)] #[schemars(extend("not_in_tool" = true))] new_tab: bool,
        } = Declaration::of(Class::Leave).checks(LOADED)
            .flow("open {url}", "open URL", &["go", "goto", "navigate", "load"])
            .tool("navigate", Reversible, "Open a URL. Replies with the snapshot. A new session name makes an isolated session")
            .shell("open", "Open an address or a file, and print its snapshot", "shop.example")
            .nexo("Open a URL. The reply holds the page's snapshot")
            .action("navigate", Always, "").ends_list(),

        Back = Declaration::of(Class::Leave).checks(LOADED)
            .flow("back", "back", &[])
            .tool("go_back", Reversible, "Go back").shell("back", "Go back", "").nexo("Go back a page")
            .action("go_back", Always, "").ends_list(),

        Forward = Declaration::of(Class::Leave).checks(LOADED)
            .flow("forward", "forward", &[])
            .tool("go_forward", Reversible, "Go forward").shell("forward", "Go forward", "").nexo("Go forward a page")
            .action("go_forward", Never, "").ends_list(),

        Reload = Declaration::of(Class::Leave).checks(LOADED).flow("reload", "reload", &["refresh"])
            .tool("reload", Destructive, "").shell("reload", "Load the page again", "").shell_only(),

        Click {
            /// What to click. It may be left out with --at
            #[schemars(extend("or_point" = true))] target: Target,
            /// The mouse button
            #[serde(default)] #[schemars(extend("not_in_action" = true))] button: Button,
            /// 2 is a double click, and 3 a triple one
            #[serde(default = "once")] #[schemars(range(min = 1, max = 3), extend("not_in_action" = true))] count: u8,
            /// Keys to hold: Shift, Control, Alt or Meta, joined by +
            #[schemars(extend("syntax" = "joined", "not_in_action" = true))] modifiers: Option<Modifiers>,
            /// X,Y in pixels from the top left of the target, or of the viewport if there is none
            #[schemars(extend("syntax" = "numbers", "not_in_action" = true))] at: Option<Offset>,
        } = Declaration::of(Class::Press).finds(Purpose::Click).checks(CHANGED)
            .flow("click {target} [at {at}] [with {modifiers}]", r#"click [ROLE] "NAME" [near "TEXT"] [number N] [at X,Y] [with Shift]"#, &["tap", "submit"])
            .flow("double-click {target} [at {at}] [with {modifiers}]", r#"double-click "NAME""#, &["dblclick"]).with("count", 2)
            .flow("right-click {target} [at {at}] [with {modifiers}]", r#"right-click "NAME""#, &[]).with("button", "right")
            .flow("middle-click {target} [at {at}] [with {modifiers}]", r#"middle-click "NAME""#, &[]).with("button", "middle")
            .tool("click", Destructive, "Click. A target is button \"Save\" near \"Acme\", or @e12, or CSS. at: X,Y in the target, or else the viewport. modifiers: like Control+Shift. Every action waits, then replies with what came (+), went (-) or changed (~): no snapshot needed")
            .shell("click", "Click, and print what changed", "'button \"Save\" near \"Acme\"'")
            .nexo("Click a ref from a snapshot (@e12) or a CSS selector. The reply says what changed")
            .action("click", Always, "")
            .edit_action(|action| (action.offers_any_target, action.offers_expect) = (true, true)),

        Hover { target: Target } = Declaration::of(Class::Other).checks(CHANGED)
            .flow("hover {target}", r#"hover "NAME""#, &[])
            .tool("hover", Reversible, "Hover").shell("hover", "Move the pointer over something", "@e2")
            .action("hover", NotInFlash, "").edit_action(|action| action.offers_any_target = true),

        Check { target: Target, checked: bool } = Declaration::of(Class::SetField).finds(Purpose::Check).checks(HOLDS)
            .flow("check {target}", r#"check "NAME""#, &["tick"]).with("checked", true)
            .flow("uncheck {target}", r#"uncheck "NAME""#, &["untick"]).with("checked", false),

        ScrollTo { target: Target } = Declaration::of(Class::Other)
            .flow("scroll to {target}", r#"scroll to "NAME""#, &[])
            .tool("scroll_to", Reversible, "Scroll into view")
            .shell("scroll-to", "Scroll something into view", "'\"Returns\"'")
            .nexo("Scroll a ref or a CSS selector into view")
            .action("scroll_to", Never, ""),

        Scroll { #[schemars(extend("syntax" = "distance"))] pages: f64, target: Option<Target> } = Declaration::of(Class::Other)
            .flow("scroll {pages} [in {target}]", r#"scroll down|up [PAGES] [in "NAME"]"#, &[])
            .tool("scroll", Reversible, "Scroll the page, or the target's pane. Negative is up")
            .shell("scroll", "Scroll the page or a pane. Negative is up", "-0.5"),

        Fill {
            target: Target,
            #[schemars(extend("action_name" = "text"))] value: String,
            #[serde(default = "yes")] #[schemars(extend("not_in_tool" = true, "unlisted" = true))] clear: bool,
        } = Declaration::of(Class::SetField).finds(Purpose::Fill).checks(HOLDS)
            .flow("fill {target} with {value}", r#"fill "NAME" with "VALUE""#, &["enter", "input", "set"])
            .tool("fill", Destructive, "Replace a value: text, editor, date, slider, colour, or checkbox (true/false)")
            .shell("fill", "Replace a value: text, date, slider, colour or checkbox", "@e4 'Harbour Café'")
            .nexo("Replace the value of a field, named by a ref or a CSS selector")
            .action("input", Always, "set a field, date or slider"),

        /// With `each`, a value is a list as a cell holds one, such as `gift, rush`.
        Select {
            target: Target,
            values: Vec<String>,
            #[serde(default)] #[schemars(extend("not_in_tool" = true))] each: bool,
        } = Declaration::of(Class::SetField).finds(Purpose::Select).checks(HOLDS)
            .flow("select {values} in {target}", r#"select "VALUE" in "NAME""#, &["choose", "pick"])
            .flow("select each of {values} in {target}", r#"select each of "LIST" in "NAME""#, &[]).with("each", true)
            .tool("select", Destructive, "Choose by label or value in any dropdown, native or searchable")
            .shell("select", "Choose in any dropdown, by label or value", "@e5 Norway"),

        Press { #[schemars(extend("syntax" = "key"))] key: String } = Declaration::of(Class::Press).checks(CHANGED)
            .flow("press {key}", "press KEY", &["key", "hit"])
            .tool("press_key", Destructive, "Press a key, like Enter or Control+a").shell("press", "Press a key", "Control+a")
            .nexo("Press one character, or a key such as Enter, Tab, Escape or ArrowDown"),

        /// Key presses that spell a text, sent to the target, or else to whatever has the focus.
        Type {
            /// The text, which goes in key by key. A line break is Enter
            text: String,
            /// The field. One that has the focus keeps its caret, and any other gets it at the end
            target: Option<Target>,
        } = Declaration::of(Class::Other).finds(Purpose::Fill).checks(CHANGED)
            .flow("type {text} [in {target}]", r#"type "TEXT" [in "NAME"]"#, &[])
            .tool("type", Destructive, "Type at the caret, clearing nothing")
            .shell("type", "Type at the caret, clearing nothing", "' and more' @e4"),

        Drag {
            /// What to drag, or what to draw on
            from: Target,
            /// Where to drop it
            #[schemars(extend("required_in_action" = true))] to: Option<Target>,
            /// DX,DY in pixels, in place of TO
            #[schemars(extend("syntax" = "numbers", "not_in_action" = true))] by: Option<Offset>,
            /// 'X,Y X,Y…' in pixels from the top left of FROM, in place of TO. The button is down from the first to the last
            #[schemars(extend("syntax" = "numbers", "not_in_action" = true))] path: Option<Stroke>,
        } = Declaration::of(Class::Press).checks(CHANGED)
            .flow("drag {from} [to {to}] [by {by}] [along {path}]", r#"drag "NAME" to "NAME"|by DX,DY|along X,Y X,Y…"#, &["move"])
            .tool("drag", Destructive, "Drag to a target, by DX,DY, or along a path \"X,Y X,Y\" within from")
            .shell("drag", "Drag to a target, by a distance, or along a path", "@e3 @e7")
            .action("drag", NotInFlash, "each as for hover"),

        Upload {
            target: Target,
            #[schemars(extend("syntax" = "path"))] paths: Vec<String>,
        } = Declaration::of(Class::Other).finds(Purpose::Upload).checks("the page took the file")
            .flow("upload {paths} to {target}", r#"upload "PATH" to "NAME""#, &["attach"])
            .tool("upload", Destructive, "Give files to an input, drop zone or button")
            .shell("upload", "Give files to an input, drop zone or button", "@e6 invoice.pdf"),

        /// `to` is a path inside the flow's folder, or a batch's.
        Download {
            target: Target,
            #[schemars(extend("syntax" = "path"))] to: Option<String>,
        } = Declaration::of(Class::Read).finds(Purpose::Click).checks("a file arrived")
            .flow("download {target} [to {to}] [{as}]", r#"download "NAME" [to "PATH"] [as NAME]"#, &[]),

        Screenshot { #[schemars(extend("syntax" = "path"))] path: String } = Declaration::of(Class::Other)
            .flow("screenshot {path}", r#"screenshot "PATH""#, &[]),

        Dialog { accept: bool, #[schemars(extend("may_be_empty" = true))] text: Option<String> } = Declaration::of(Class::Other)
            .flow("accept dialog [{text}]", r#"accept dialog ["TEXT"]"#, &["confirm"]).with("accept", true)
            .flow("dismiss dialog", "dismiss dialog", &["cancel"]).with("accept", false)
            .tool("dialog", Destructive, "Answer the open dialog").shell("dialog", "Accept or dismiss the open dialog", "accept")
            .action("dialog", WithDialogs, "answer the open dialog"),

        /// `tab` is an id or a title.
        SwitchTab { #[schemars(extend("syntax" = "name", "action_name" = "tab_id"))] tab: String } = Declaration::of(Class::Other)
            .flow("switch to tab {tab}", r#"switch to tab "TITLE""#, &[])
            .action("switch_tab", Always, "").alias("switch").ends_list(),

        CloseTab { tab: Option<String> } = Declaration::of(Class::Leave).flow("close tab [{tab}]", "close tab", &[]),

        Expect { condition: Condition } = Declaration::of(Class::Expect).flow(
            "expect {condition}",
            r#"expect [no] [ROLE] "TEXT" [near "TEXT"], expect "NAME" is [not] "VALUE"|checked|disabled, expect url "GLOB", expect sent or expect rejection ["TEXT"]"#,
            &["assert", "verify", "see"],
        ),

        /// Like `Expect`, but any of several alternatives may be how the site says no, so none of them confirms a write.
        WaitFor { condition: Condition } = Declaration::of(Class::Expect)
            .flow("wait for {condition}", r#"wait for [ROLE] "TEXT" [or [ROLE] "TEXT"…]"#, &["sleep", "await"]),

        Read { target: Target } = Declaration::of(Class::Read).finds(Purpose::Read)
            .flow("read {target} {as}", r#"read "NAME" as NAME"#, &["get", "extract"]),

        ReadUrl = Declaration::of(Class::Read).flow("read url {as}", "read url as NAME", &[]),

        /// Reads where a link leads, or where a picture is from.
        ReadAddress { target: Target } = Declaration::of(Class::Read).finds(Purpose::Click)
            .flow("read address of {target} {as}", r#"read address of "NAME" as NAME"#, &[]),

        /// Reads the main content, or one element, as Markdown.
        ReadPage { target: Option<Target> } = Declaration::of(Class::Read)
            .flow("read page {as}", "read page as NAME", &[]).printed("read {target}"),

        /// Reads the page as Markdown, with the menus, headers and footers around the main content.
        ReadWhole = Declaration::of(Class::Read).printed("read the whole page"),

        Options { target: Target } = Declaration::of(Class::Other).printed("list the options of {target}")
            .action("get_dropdown_options", NotInFlash, "").alias("dropdown_options"),

        /// With `one_page`, only the rows of the page at hand are wanted, though the table may have more. With
        /// `with_links`, each column that has links is followed by one of their addresses.
        Collect {
            table: Option<String>,
            following: Option<Target>,
            #[serde(default)] one_page: bool,
            #[serde(default)] with_links: bool,
        } = Declaration::of(Class::Read).finds(Purpose::Click).flow(
            "collect table [{table}] {as} [following {following}|on this page {one_page}] [with links {with_links}]",
            r#"collect table ["NAME"] as NAME [following "NAME"] [with links]"#,
            &["scrape"],
        ),

        /// Lists the records that the loop of this name is to go through.
        ListRecords { name: String, #[serde(skip)] query: Box<Query> } = Declaration::of(Class::Read)
            .printed("list the records for {name}"),

        /// Goes to the page of a list that has the record of a loop's next turn.
        SeekRecord { name: String, may_go_back: bool } = Declaration::of(Class::Read).printed("go to the next {name}"),

        Evaluate { #[schemars(extend("action_name" = "code"))] script: String } = Declaration::of(Class::Other)
            .printed("evaluate {script}")
            .tool("evaluate", Destructive, "Run JavaScript in the page").edit_tool(|tool| tool.needs = Some(Category::Script))
            .shell("eval", "Run JavaScript. Needs --allow script", "document.title")
            .nexo("Run JavaScript in the page and give its value, if the operator permits scripts")
            .action("evaluate", WithScript, "run JavaScript").ends_list(),

        /// Changes what the session's pages are told of their device. What is left out stays as it is.
        Emulate {
            /// A phone or tablet, such as "iPhone 15", "Pixel 7" or "iPad Mini". "desktop" goes back
            device: Option<String>,
            /// The size of the page, as WIDTHxHEIGHT
            viewport: Option<String>,
            /// The colours that the user prefers
            color_scheme: Option<ColorScheme>,
            /// A language tag such as de-DE, or "default"
            locale: Option<String>,
            /// A zone such as Europe/Berlin, or "default"
            timezone: Option<String>,
            /// Cut the network off. --offline=false brings it back
            offline: Option<bool>,
        } = Declaration::of(Class::Other)
            .flow(
                "emulate [device {device}] [viewport {viewport}] [color-scheme {color_scheme}] [locale {locale}] [timezone {timezone}] [offline {offline}]",
                r#"emulate [device "NAME"] [viewport "WxH"] [color-scheme light|dark] [locale "TAG"] [timezone "ZONE"] [offline]"#,
                &["resize"],
            )
            .flow(
                "emulate online [device {device}] [viewport {viewport}] [color-scheme {color_scheme}] [locale {locale}] [timezone {timezone}]",
                "emulate online",
                &[],
            ).with("offline", false)
            .tool("emulate", Reversible, "device: iPhone 15, Pixel 7, desktop. viewport: WxH")
            .shell("emulate", "See the page as another device or user would", "--device 'iPhone 15' --color-scheme dark"),

        /// Answers the requests that match `url` from now on, in place of their site.
        Mock {
            /// The addresses to answer, in which * stands for any text
            url: String,
            /// The answer's HTTP status (default 200)
            #[schemars(range(min = 200, max = 599))] status: Option<u16>,
            /// The answer's text, such as JSON
            body: Option<String>,
            /// Fail the request, as if there were no connection
            #[serde(default)] abort: bool,
            /// Remove the mock of this URL. With '*', remove all
            #[serde(default)] clear: bool,
        } = Declaration::of(Class::Other)
            .flow(
                "mock {url} [status {status}] [body {body}] [abort {abort}] [clear {clear}]",
                r#"mock "PATTERN" [status N] [body "TEXT"], mock "PATTERN" abort or mock "PATTERN" clear"#,
                &["route", "stub", "intercept"],
            )
            .tool("mock", Reversible, "Answer requests to a url like */api/items").edit_tool(|tool| tool.needs = Some(Category::Script))
            .shell("mock", "Answer requests in place of their site. Needs --allow script", "'*/api/items' --body '[]'"),

        /// Calls a tool that the page offers by WebMCP.
        PageTool {
            /// The tool's name, as a snapshot lists it
            #[schemars(extend("syntax" = "name"))] name: String,
            /// Its arguments, as a JSON object
            input: Option<String>,
        } = Declaration::of(Class::Press)
            .flow("page-tool {name} [with {input}]", r#"page-tool "NAME" [with "JSON"]"#, &[])
            .tool("page_tool", Destructive, "Call a snapshot's page-tool. input is JSON")
            .shell("page-tool", "Call a tool that the page offers", r#"add_item '{"name": "Lamp"}'"#)
            .action("page_tool", NotInFlash, "input is JSON"),

        /// A request that wend makes itself, with no cookies. `method` is in capitals.
        Http {
            #[schemars(extend("syntax" = "url"))] method: String,
            #[schemars(extend("syntax" = "url"))] url: String,
            #[serde(skip)] call: Box<HttpCall>,
        } = Declaration::of(Class::Other).printed("http {method} {url}"),

        SearchPage {
            pattern: String,
            #[serde(default)] #[schemars(extend("unlisted" = true))] regex: bool,
            #[serde(default)] #[schemars(extend("unlisted" = true))] case_sensitive: bool,
            #[schemars(extend("unlisted" = true))] context_chars: Option<usize>,
            #[schemars(extend("unlisted" = true))] css_scope: Option<String>,
            #[schemars(extend("unlisted" = true))] max_results: Option<usize>,
        } = Declaration::of(Class::Passive).printed("search_page {pattern}")
            .action("search_page", Always, "find text anywhere on this page, with refs"),

        FindElements {
            selector: String,
            #[serde(default)] attributes: Vec<String>,
            #[schemars(extend("unlisted" = true))] max_results: Option<usize>,
            #[serde(default = "yes")] #[schemars(extend("unlisted" = true))] include_text: bool,
        } = Declaration::of(Class::Passive).printed("find_elements {selector}")
            .action("find_elements", NotInFlash, "list by CSS"),

        Wait { seconds: Option<f64> } = Declaration::of(Class::Passive).printed("wait").action("wait", Always, ""),

        SavePdf {
            file_name: Option<String>,
            #[serde(default = "yes")] #[schemars(extend("unlisted" = true))] print_background: bool,
            #[serde(default)] #[schemars(extend("unlisted" = true))] landscape: bool,
            #[schemars(extend("unlisted" = true))] scale: Option<f64>,
            #[schemars(extend("unlisted" = true))] paper_format: Option<String>,
        } = Declaration::of(Class::File).printed("save_as_pdf [{file_name}]").action("save_as_pdf", NotInFlash, ""),

        WriteFile {
            file_name: String,
            content: String,
            #[serde(default)] append: bool,
            #[serde(default = "yes")] #[schemars(extend("unlisted" = true))] trailing_newline: bool,
            #[serde(default)] #[schemars(extend("unlisted" = true))] leading_newline: bool,
        } = Declaration::of(Class::File).printed("write_file {file_name}")
            .action("write_file", NotInFlash, "md, txt, csv, json, pdf or docx"),

        ReplaceFile { file_name: String, old_str: String, new_str: String } = Declaration::of(Class::File)
            .printed("replace_file {file_name}").action("replace_file", NotInFlash, ""),

        ReadFile { file_name: String } = Declaration::of(Class::File)
            .printed("read_file {file_name}").action("read_file", NotInFlash, ""),
    }
}

fn once() -> u8 {
    1
}

/// The default of a flag that is on unless it is turned off.
pub fn yes() -> bool {
    true
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

/// What an HTTP request has beside its method and its address.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct HttpCall {
    pub headers: Vec<(String, String)>,
    pub body: String,
    pub timeout: Duration,
    /// If there are any domains, every hop must match one.
    pub domains: Vec<SitePattern>,
    /// No hop may go to this site.
    pub barred: Option<Site>,
}

/// What a piece of text of a verb is for, which decides how a variable is put into it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Slot {
    Text,
    Url,
    Selector,
    Json,
    /// A path inside a folder, to which a variable adds no folder.
    Path,
    /// A value that is compared as a whole, and so may be empty.
    Compared,
}

impl Verb {
    pub fn class(&self) -> Class {
        self.declaration().class
    }

    /// A press if `keys` names a key or chord; otherwise the text, typed.
    pub fn keys(keys: String) -> Self {
        if keys.parse::<Chord>().is_ok() { Self::Press { key: keys } } else { Self::Type { text: keys, target: None } }
    }

    /// Says what is wrong with arguments that are each valid, and do not go together.
    pub fn check(&self) -> Result<(), String> {
        match self {
            Self::Drag { to, by, path, .. }
                if u8::from(to.is_some()) + u8::from(by.is_some()) + u8::from(path.is_some()) != 1 =>
            {
                Err("a drag goes in just one way: to a target, by DX,DY, or along a path X,Y X,Y".into())
            }
            Self::Click { target: Target::Point { .. }, at: Some(_), .. } => Err("a click has only one point".into()),
            Self::Download { to: Some(path), .. } => inner_path::names_in(path).map(drop),
            _ => Ok(()),
        }
    }

    /// The text that the verb puts into a field.
    pub fn typed_text(&self) -> Option<&str> {
        match self {
            Self::Fill { value: text, .. } | Self::Type { text, .. } | Self::Dialog { text: Some(text), .. } => {
                Some(text)
            }
            _ => None,
        }
    }

    /// What the verb waits for, if that is all it does.
    pub fn condition(&self) -> Option<&Condition> {
        if let Self::Expect { condition } | Self::WaitFor { condition } = self { Some(condition) } else { None }
    }

    pub fn targets_mut(&mut self) -> Vec<&mut Target> {
        if let Self::Expect { condition } | Self::WaitFor { condition } = self {
            return condition.alternatives_mut().into_iter().filter_map(Condition::target_mut).collect();
        }
        self.arguments_mut().into_iter().flat_map(|(_, argument)| values_of(argument)).collect()
    }

    /// Calls `edit` on every text that a user wrote in this verb, beginning with those in its targets.
    pub fn edit_texts(&mut self, edit: &mut impl FnMut(Slot, &mut String)) {
        for target in self.targets_mut() {
            edit_target(target, edit);
        }
        let slot = match self {
            Self::PageTool { .. } => Slot::Json,
            Self::Download { .. } => Slot::Path,
            _ => Slot::Text,
        };
        for (name, argument) in self.arguments_mut() {
            if let Some(condition) = argument.downcast_mut() {
                edit_condition(condition, edit);
            }
            for text in values_of(argument) {
                edit(if name == "url" { Slot::Url } else { slot }, text);
            }
        }
    }
}

/// Calls `edit` on the texts of a condition, other than those in its targets.
pub fn edit_condition(condition: &mut Condition, edit: &mut impl FnMut(Slot, &mut String)) {
    for one in condition.alternatives_mut() {
        match one {
            Condition::Selector(selector) | Condition::NoSelector(selector) => edit(Slot::Selector, selector),
            Condition::Text(text)
            | Condition::NoText(text)
            | Condition::Url(text)
            | Condition::Rejection(Some(text)) => edit(Slot::Text, text),
            Condition::Is(_, ElementState::Value(value)) | Condition::IsNot(_, ElementState::Value(value)) => {
                edit(Slot::Compared, value)
            }
            _ => {}
        }
    }
}

pub fn edit_target(target: &mut Target, edit: &mut impl FnMut(Slot, &mut String)) {
    match target {
        Target::Described(description) => {
            for text in std::iter::once(&mut description.name).chain(&mut description.near) {
                edit(Slot::Text, text);
            }
        }
        Target::Css(selector) | Target::CssIn { selector, .. } => edit(Slot::Selector, selector),
        Target::Ref(_) | Target::Point { .. } => {}
    }
}

/// The values in an argument that is a `T`, an `Option<T>` or a `Vec<T>`.
fn values_of<T: 'static>(argument: &mut dyn std::any::Any) -> Vec<&mut T> {
    if argument.is::<T>() {
        argument.downcast_mut().into_iter().collect()
    } else if argument.is::<Option<T>>() {
        argument.downcast_mut::<Option<T>>().into_iter().flatten().collect()
    } else {
        argument.downcast_mut::<Vec<T>>().into_iter().flatten().collect()
    }
}
