//! The arguments and results of the calls into a document. A type's parameter is how it names an element: a script
//! gives a [`RawLabel`], and the caller gets an element.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wend_core::fingerprint::Fingerprint;
use wend_core::matching::Candidate;
use wend_core::page::{Beyond, Detail, Label};
use wend_core::policy::Control;
use wend_core::table::TableView;

/// A type of `wend-core`, whose shape tsc does not check.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(bound = "", rename = "Unchecked")]
pub struct Unchecked<T>(#[schemars(with = "Value")] pub T);

/// The input that `guard.js` lets through to a document.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum GuardMode {
    Press,
    Drag,
    Hover,
    Keys,
    Nothing,
    Anything,
}

/// The kind of input that a document's longer timers are put down to.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TimerOwner {
    Edit,
    Press,
}

/// A label as `registry.js` gives it. An id of 0 is none.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct RawLabel {
    pub id: u32,
    pub role: String,
    pub name: String,
    pub near: Option<String>,
    #[schemars(with = "Option<Value>")]
    pub fingerprint: Option<Box<Fingerprint>>,
}

impl RawLabel {
    pub fn without_ref(self) -> Label {
        Label { role: self.role, name: self.name, reference: None, near: self.near }
    }
}

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Something was scrolled to bring the point into view.
    #[serde(default)]
    pub scrolled: bool,
    /// The way from here to another row of the same list, on which the pointer rests.
    pub resting: Option<(f64, f64)>,
}

impl Point {
    pub fn at(x: f64, y: f64) -> Self {
        Self { x, y, ..Self::default() }
    }
}

/// How a control is set.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// An input or text area that takes typing.
    Text,
    /// Editable content.
    Rich,
    /// A code editor that takes keys through a hidden field.
    Editor,
    /// A date, time, colour or range input.
    Native,
    Select,
    /// An option of a native select.
    Option,
    /// A dropdown or list that is built from ordinary elements.
    Choice,
    Toggle,
    /// A slider or spin button that is moved by keys.
    Slider,
    /// A date or time with a field for each of its parts.
    Sections,
    File,
    Other,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FieldInfo {
    pub kind: Kind,
    pub input_type: String,
    pub value: String,
    /// The field is known to hold nothing.
    pub empty: bool,
    /// The field is editable content with more of its kind near it, as a block of a block editor is.
    pub among_blocks: bool,
    /// The field is editable content that has no paragraphs inside it.
    pub paragraph: bool,
    /// The field is the hidden one of a terminal, which passes every key on.
    pub terminal: bool,
    /// The contents of the boxes of a split code, from this one on.
    pub boxes: Vec<String>,
    pub checked: Option<bool>,
    /// A slider's value and bounds.
    pub number: Option<f64>,
    pub range: (f64, f64),
    pub max_length: Option<usize>,
    pub multiple: bool,
    /// The field is, or has been, a password field.
    pub secret: bool,
    /// The browser suggests values for the field, from a `<datalist>`.
    pub suggests: bool,
    pub read_only: bool,
    /// The field has key listeners of its own.
    pub own_keys: bool,
    /// The field or an ancestor has key listeners.
    pub hears_keys: bool,
    /// Something listens for edits to the field.
    pub heard: bool,
    /// Something listens for input of any kind to the element.
    pub has_listeners: bool,
    /// The field is an input with no edge of its own, inside a drawn box that may hold chips.
    pub is_bare: bool,
    /// The field has the focus, and the page may commit its value only when it loses that.
    pub awaits_blur: bool,
    pub(crate) label: RawLabel,
    pub(crate) inner: Option<RawLabel>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RawInputFacts {
    pub inside: Option<RawLabel>,
    pub label: Option<RawLabel>,
    #[schemars(with = "Value")]
    pub control: Control,
    #[serde(default)]
    pub origin: String,
    #[serde(default)]
    pub value: String,
}

/// A field that no longer holds what it was set to.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct ChangedField<L> {
    pub label: L,
    pub expected: String,
    pub now: String,
    /// Neither value may be shown.
    pub confidential: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct ChangedFields {
    pub changed: Vec<ChangedField<RawLabel>>,
    pub remaining: usize,
}

/// The fields that an input changes on purpose, if it changes them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeScope {
    /// Any field, as a button may.
    All,
    /// The field that gets the input.
    Own,
    /// The field that an option was offered for.
    Picked,
    /// The field that gets the input, if it offers suggestions.
    Completed,
    /// The field that gets the input, and those that are emptied.
    Entered,
}

/// What left the page after an input.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InputOutcome {
    Nothing,
    Request,
    Write,
}

/// What became of a text that was sent to a field.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct TextReceipt {
    /// The browser put the text into the field, which the page could have prevented.
    pub entered: bool,
    /// The document changed after the text was entered.
    pub answered: bool,
    /// The field cannot be seen, and only takes the keys for something that the page draws.
    pub proxy: bool,
    /// The texts that have appeared around the field since.
    pub beside: Vec<String>,
}

/// One part of a date or time that is entered in parts.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Section<E> {
    pub element: E,
    pub text: String,
    pub number: Option<f64>,
    /// The greatest value, or `None` for a section that takes letters, such as AM and PM.
    pub most: Option<f64>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Found {
    #[schemars(with = "Value")]
    pub candidates: Vec<Candidate>,
    #[schemars(with = "Value")]
    pub landmarks: Vec<Candidate>,
    /// The names of the page's controls, where none is a candidate, and the role of each.
    pub others: Vec<String>,
    pub roles: Vec<String>,
    pub sections: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SelectorMatches {
    pub valid: bool,
    pub count: usize,
    pub shown: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct RawSnapshot {
    #[schemars(with = "Vec<Value>")]
    pub lines: Vec<Line>,
    pub url: String,
    pub title: String,
    pub scroll: (i64, i64),
    #[serde(default)]
    #[schemars(with = "Vec<Value>")]
    pub elsewhere: Vec<Line>,
    #[serde(default)]
    #[schemars(with = "Value")]
    pub above: Beyond,
    #[serde(default)]
    #[schemars(with = "Value")]
    pub below: Beyond,
    #[serde(default)]
    pub wider: bool,
}

/// Depth, role, name, id, detail, and for a frame the part of it that is on screen.
#[derive(Deserialize)]
pub struct Line(
    pub u8,
    pub String,
    pub String,
    #[serde(default)] pub u32,
    #[serde(default)] pub Detail,
    #[serde(default)] pub Option<Value>,
);

/// The timers of a document that input has begun, and that are too long to hold its reply.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Timers {
    /// Begun by an edit, as a debounce is.
    pub edit: bool,
    /// Begun by a press.
    pub press: bool,
    /// Begun as the page loaded, perhaps to fetch its data.
    pub load: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SettleReport {
    pub pending: String,
    pub flashed: Vec<String>,
    pub timers: Timers,
    pub may_look_different: bool,
}

/// The words of a page, without what its fields hold.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
pub struct Prose {
    pub text: String,
    /// The names that its controls have beside their text.
    pub labels: String,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct NativeOption {
    pub label: String,
    pub value: String,
    pub selected: bool,
    pub disabled: bool,
}

/// What a scripted dropdown shows.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct DropdownOptions<E> {
    pub options: Vec<DropdownOption<E>>,
    /// The field that filters the options.
    pub search: Option<E>,
    /// The pane that scrolls the options.
    pub pane: Option<E>,
    /// The list says that it takes several choices.
    pub multiple: bool,
}

/// Whether an option of a tree or a cascader has children.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Branch<E> {
    Leaf,
    Open,
    /// A click on this element shows them.
    Closed(E),
}

/// One choice of several, as the closed dropdown shows it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Chip<E> {
    pub element: E,
    /// The button that takes the choice away.
    pub remover: Option<E>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct DropdownOption<E> {
    pub element: E,
    pub names: Vec<String>,
    pub value: String,
    pub mark: OptionState,
    pub disabled: bool,
}

/// What an option of a scripted dropdown says of itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OptionState {
    Chosen,
    /// The option is marked, but maybe only for being under the list's cursor.
    Doubtful,
    None,
    /// The option is no longer shown.
    Unseen,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShownChoice<E> {
    pub mark: OptionState,
    /// The dropdown's list can still be seen.
    pub open: bool,
    /// The dropdown is part of something that Escape would close.
    pub in_dialog: bool,
    /// What the dropdown's own text field holds while the option is still shown.
    pub search: Option<String>,
    /// What the closed dropdown shows.
    pub texts: Vec<String>,
    pub chips: Vec<Chip<E>>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct TableInfo<E> {
    pub element: E,
    /// The table's label, its caption and the heading above it.
    pub titles: Vec<String>,
    /// The table is part of a menu or a side bar.
    pub aside: bool,
    /// The headers that are drawn.
    pub headers: Vec<String>,
    /// Set if the table may draw only the rows or the columns in view.
    pub window: Option<TableWindow>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TableWindow {
    pub lacks_columns: bool,
    /// About how many rows scrolling would bring.
    pub estimated_rows: usize,
}

/// A cell that is being set.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CellState<E> {
    /// The cell as it is drawn now, named by its header.
    pub cell: E,
    pub text: String,
    /// The field in the cell, or one that floats at it.
    pub editor: Option<E>,
    pub is_read_only: bool,
    /// All that the cell shows is a link.
    pub is_link: bool,
    /// The cell only describes what a canvas shows, and has no place of its own.
    pub is_painted: bool,
    /// Keys go to the cell.
    pub has_focus: bool,
    /// Enter in the editor would send no form that is around the table.
    pub takes_enter: bool,
    /// The grid has gone on to edit another cell.
    pub edits_another: bool,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct TableRows<E> {
    #[serde(flatten)]
    #[schemars(with = "Value")]
    pub view: TableView,
    /// What scrolls the rows, unless the page is known to do nothing when it is scrolled.
    pub scroller: Option<E>,
}

/// A series of like cards.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct CardList {
    pub selector: String,
    pub count: usize,
    /// How the first card begins.
    pub sample: String,
}

/// What a control leads to.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LinkInfo {
    /// Empty for a button, and for a link that only runs a script.
    pub address: String,
    pub leads_here: bool,
    /// The link's `download` attribute.
    pub file_name: String,
    /// The control is disabled, or made to look so.
    pub disabled: bool,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Markup<E> {
    #[serde(rename = "label")]
    pub element: E,
    pub tag: String,
    /// A password's value is never among the attributes.
    pub attributes: Vec<(String, String)>,
    /// Left, top, width and height, in CSS pixels.
    pub bounds: [f64; 4],
    /// What a person can read in the element.
    pub text: String,
    /// A listing by selector leaves out the role and the fields after it.
    #[serde(default)]
    pub role: String,
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub scrolls: bool,
    #[serde(skip)]
    pub target_id: String,
    #[serde(skip)]
    pub backend_node_id: u64,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct Listing<E> {
    pub total: usize,
    pub elements: Vec<Markup<E>>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PageMetrics {
    pub elements: usize,
    /// Text is counted only on a small page.
    pub text_chars: Option<usize>,
    pub url: String,
    pub title: String,
    pub scroll: (i64, i64),
    pub viewport: (i64, i64),
    pub size: (i64, i64),
}

/// A node of the judge's tree: an element with its `tag`, a `text`, or with neither a shadow root.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct TreeNode {
    pub depth: usize,
    pub tag: String,
    pub text: String,
    pub attributes: Vec<(String, String)>,
    pub is_shown: bool,
    /// The element would have an index, were it not part of a link or button.
    pub is_contained: bool,
    pub scroll: Option<String>,
    /// Only an indexed element has a node id.
    pub backend_node_id: Option<u64>,
    pub(crate) id: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RawIndex {
    pub entries: Vec<IndexEntry>,
    pub tree_nodes: Vec<TreeNode>,
    pub counts: Map<String, Value>,
    pub is_pdf: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct IndexEntry {
    pub id: u32,
    pub is_closed: bool,
    pub element: Option<Markup<RawLabel>>,
    pub frame: Option<FrameOwner>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FrameOwner {
    pub is_foreign: bool,
    pub place: [f64; 6],
}

#[derive(Deserialize, JsonSchema)]
pub struct PdfBytes {
    /// `None` if the PDF is too large.
    pub base64: Option<String>,
}
