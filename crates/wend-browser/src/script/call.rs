//! Every call that wend makes into a document, by bundle. `id` is an element's id in `registry.js`.
//!
//! `js/calls.d.ts` is generated from this list, and tsc holds the scripts to it. Each call is documented in
//! `js/`, at its function.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use wend_core::evidence::message::Message;
use wend_core::records::Content;
use wend_core::table::Since;

use super::bundles::{BROWSER_USE, Bundle, CORE, EXTRAS};
use super::types::{self, ChangeScope, GuardMode, InputOutcome, Point, RawLabel, TimerOwner, Timers, Unchecked};
use super::{Call, function_name};

macro_rules! calls {
    (
        nodes { $($node:ident: $signature:literal;)* }
        $($bundle:ident { $($name:ident $(<$a:lifetime>)? { $($field:ident: $type:ty),* } -> $output:ty;)* })*
    ) => {
        /// A call of the core that takes or gives DOM nodes, which JSON cannot carry.
        #[derive(Debug, Clone, Copy)]
        pub enum NodeCall { $($node),* }

        $($(
            #[derive(Clone, Serialize, JsonSchema)]
            #[serde(rename_all = "camelCase")]
            pub struct $name $(<$a>)? { $(pub $field: $type),* }

            impl $(<$a>)? Call for $name $(<$a>)? {
                type Output = $output;
                fn name() -> String { function_name(stringify!($name)) }
                fn bundle() -> &'static Bundle { &$bundle }
            }
        )*)*

        #[cfg(test)]
        fn declare(all: &mut declarations::Declarations) {
            $(all.add_node_call(stringify!($node), $signature);)*
            $($(all.add::<$name>(stringify!($bundle));)*)*
        }
    };
}

impl NodeCall {
    pub fn declaration(self) -> String {
        format!("(...args) => wend.nodes.{}(...args)", function_name(&format!("{self:?}")))
    }
}

calls! {
    nodes {
        AdoptRoots: "(...roots: ShadowRoot[]) => void";
        ElementOf: "(id: number) => Element";
        ElementsOf: "(ids: number[]) => (Element | undefined)[]";
        TakeHostCandidates: "() => Element[]";
        WatchUpload: "(input: Element) => boolean";
        WatchUploadById: "(id: number) => boolean";
    }
    CORE {
        AcceptsDrop {} -> bool;
        AfterInput { scope: ChangeScope, outcome: InputOutcome } -> ();
        Annotate { marks: Vec<(u32, String)> } -> ();
        Arm { intent: GuardMode, id: u32, timers: u128, input: Option<TimerOwner> } -> ();
        AwaitDeferred { wanted: Timers, limit: u128 } -> Timers;
        AwaitMotion {} -> ();
        BeforeInput { id: u32, sends: bool } -> types::ChangedFields;
        Branch { id: u32 } -> types::Branch<RawLabel>;
        Changed {} -> ();
        ChooseNative { id: u32, indices: Vec<usize>, plan: Option<Arm> } -> ();
        ClickablePoint { id: u32, presses: bool } -> Point;
        Copied { id: u32 } -> String;
        Corners { id: u32 } -> (f64, f64, f64, f64);
        DropPoint { id: u32, scroll: bool } -> Point;
        DropdownOptions { id: u32, opened: bool, under: u32 } -> types::DropdownOptions<RawLabel>;
        ElementAtPoint { x: f64, y: f64 } -> Option<RawLabel>;
        EndEdit { id: u32, by_enter: bool, plan: Option<Arm> } -> ();
        Find<'a> {
            name: &'a str, roles: &'a [&'a str], near: Option<&'a str>, within: Option<&'a str>, lineup: bool, cells: bool
        } -> types::Found;
        FindCss<'a> { selector: &'a str, within: Option<&'a str> } -> types::SelectorMatches;
        Fingerprint { id: u32 } -> Unchecked<wend_core::fingerprint::Fingerprint>;
        FocusField { id: u32, select: bool, r#box: Option<usize> } -> ();
        FocusToType { id: u32, select: bool, among_blocks: bool, plan: Option<Arm> } -> ();
        FocusedElement {} -> Option<RawLabel>;
        ForgetSetField { id: u32 } -> ();
        FrameOwners {} -> Vec<u32>;
        HalfSizeInList { id: u32, from: u32 } -> Option<(f64, f64)>;
        InputFacts<'a> {
            id: Option<u32>, x: Option<f64>, y: Option<f64>, key: Option<&'a str>, drop: bool, form: bool, round: u32
        } -> types::RawInputFacts;
        Inspect { id: u32, strict: bool, fingerprint: bool } -> types::FieldInfo;
        IntoFrame { id: u32, x: f64, y: f64 } -> Point;
        KeptUpload<'a> { names: &'a [String] } -> bool;
        Language { id: Option<u32> } -> String;
        LinesWith<'a> { text: &'a str } -> Vec<String>;
        LostNeighbours {} -> Vec<String>;
        Mask { indices: Option<Vec<usize>> } -> ();
        Maskable {} -> Vec<String>;
        MessagesOnPage {} -> Unchecked<Vec<Message>>;
        NativeOptions { id: u32 } -> Vec<types::NativeOption>;
        NoteClosed {} -> ();
        NoteSetField<'a> { id: u32, choice: Option<&'a str>, confidential: bool } -> ();
        OutOfFrame { id: u32, x: f64, y: f64, reach: bool } -> Point;
        PageText { full: bool } -> String;
        Paste<'a> { id: u32, text: &'a str } -> bool;
        PasteAfterKey { data: BTreeMap<String, String> } -> Option<bool>;
        PdfBytes { max_bytes: u64 } -> Option<types::PdfBytes>;
        PickMatch { index: usize, fingerprint: bool } -> RawLabel;
        PlacesInList { id: u32, from: u32 } -> Option<(usize, usize)>;
        Position { id: u32 } -> String;
        Prose { with_labels: bool } -> types::Prose;
        ReadValue<'a> { id: u32, name: Option<&'a str>, near: Option<&'a str>, role: Option<&'a str> } -> String;
        ReadyField { id: u32, form: bool, round: u32 } -> (Point, types::RawInputFacts);
        Renamed { id: u32 } -> RawLabel;
        ReportMessages {} -> ();
        RevealPane { id: u32 } -> Point;
        ScrollPages { id: Option<u32>, pages: f64, plan: Option<Arm> } -> bool;
        ScrollToElement { id: u32 } -> Point;
        Sections { id: u32 } -> Vec<types::Section<RawLabel>>;
        SetNative { id: u32, value: String, plan: Option<Arm> } -> ();
        Settle { frame: bool, fetched: bool, messages: bool } -> types::SettleReport;
        ShownChoice { id: u32, option: u32 } -> types::ShownChoice<RawLabel>;
        Snapshot { view: Option<Value>, full: bool, id: Option<u32> } -> types::RawSnapshot;
        SpotOutsidePicker { id: u32 } -> Option<(RawLabel, Point)>;
        TextReceipt { id: u32 } -> types::TextReceipt;
        TypeSecret<'a> { id: u32, text: &'a str, append: bool, keys: bool } -> ();
        WaitForPaint {} -> ();
        WouldHold<'a> { id: u32, value: &'a str } -> String;
    }
    EXTRAS {
        AttributesNamedIn<'a> { selector: &'a str } -> Vec<(String, String)>;
        CellState { id: u32, marks: bool } -> Option<types::CellState<RawLabel>>;
        DescribeLink { id: u32 } -> types::LinkInfo;
        DrawnRecords<'a> { name: &'a str, id: u32 } -> Unchecked<Vec<Content>>;
        FindCards {} -> Vec<types::CardList>;
        FindTables { within: Option<u32> } -> Vec<types::TableInfo<RawLabel>>;
        KeepRows<'a> { id: u32, headers: &'a [String], rows: &'a [Vec<String>] } -> ();
        ListElements<'a> {
            selector: &'a str, attributes: &'a [&'a str], limit: usize, only_shown: bool
        } -> Option<types::Listing<RawLabel>>;
        MarkRecord<'a> { name: &'a str, index: Option<usize> } -> Option<Unchecked<Content>>;
        MarkRow<'a> { name: &'a str, id: u32 } -> bool;
        MarkedRecord<'a> { name: &'a str } -> Option<Unchecked<Content>>;
        Markup { id: Option<u32>, whole: bool } -> String;
        MeasurePage {} -> types::PageMetrics;
        ReadAddress { id: u32 } -> Option<String>;
        PreviousPage<'a> { name: &'a str } -> Option<RawLabel>;
        ReadSeries<'a> { name: &'a str, indices: Vec<usize>, windowed: bool } -> Option<types::TableRows<RawLabel>>;
        ReadTable { id: u32, since: Unchecked<Since> } -> types::TableRows<RawLabel>;
        ReadWindow { id: u32, settled: bool, resumes: bool } -> Option<types::TableRows<RawLabel>>;
        ReleaseRecord<'a> { name: &'a str } -> ();
        RevealCell<'a> {
            id: u32, offset: f64, place: f64, key_column: usize, key_text: &'a str, column: usize
        } -> Option<RawLabel>;
        ScrollSeries<'a> { name: &'a str, offset: f64 } -> ();
        ScrollTableBack { id: u32, fully: bool } -> ();
        SpotOutsideTable {} -> Option<(RawLabel, Point)>;
    }
    BROWSER_USE {
        DescribeElements<'a> { ids: Vec<u32>, extra: &'a [String] } -> Vec<Option<types::Markup<RawLabel>>>;
        IndexPage<'a> { place: [f64; 6], paint_order: bool, with_tree: bool, extra: &'a [String] } -> types::RawIndex;
    }
}

#[cfg(test)]
mod declarations;
