//! Acting, in two halves. `prepare` scrolls, aims and gathers facts, and may be repeated. `commit` needs the
//! policy's permit for exactly what was prepared, and spends it.

mod clipboard;
mod drag;
mod files;
mod input;
mod input_facts;
mod navigation;
mod page_tool;
mod prepare;
mod set_fields;
mod typing;

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;
use url::Url;
use wend_core::emulation::Emulation;
use wend_core::keys::Chord;
use wend_core::policy::{Cause, Checkable, Facts, Input, Permit, Purpose};
use wend_core::report::InputKind;
use wend_core::secret::Revealed;
use wend_core::verb::Button;

pub use self::navigation::abandon_navigation;
pub use self::page_tool::{PageToolCall, PageToolOutcome, PageTools};
pub use self::prepare::{frame_url, prepare};
pub use self::set_fields::{ChangedField, changed_fields};
use crate::element::{Element, Files};
use crate::frame::{Frame, read_timeout};
use crate::highlight::highlight;
use crate::recorder::Confidential;
use crate::script::Call;
use crate::script::call::{self, Arm};
use crate::script::types::{FieldInfo, GuardMode, Point, TimerOwner};
use crate::state::{Activity, Shared, Tab, World};
use crate::tabs::Tabs;
use crate::{Error, Result};

/// Timers up to this long are an action's own work. A debounce of typing may be a full second; after a click,
/// a timer of a second is a clock.
const TYPING_TIMERS: Duration = Duration::from_millis(1000);
const OTHER_TIMERS: Duration = Duration::from_millis(999);
/// The limit in a frame that the action is not meant for.
const BYSTANDER_TIMERS: Duration = Duration::from_millis(100);

/// One thing that the browser is made to do. A step is one or several of these.
#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "a step holds one op at a time")]
pub enum Op {
    Navigate {
        url: Url,
        new_tab: bool,
    },
    /// Goes this many entries through the tab's history.
    GoHistory(i8),
    Reload,
    /// `at` is a point of the viewport to use, in place of one that wend picks. `modifiers` are held meanwhile.
    Click {
        element: Element,
        button: Button,
        count: u8,
        modifiers: u8,
        at: Option<(f64, f64)>,
    },
    Hover {
        element: Element,
        at: Option<(f64, f64)>,
    },
    Type {
        element: Element,
        info: Box<FieldInfo>,
        text: String,
        append: bool,
        how: Typing,
    },
    /// Types a text that holds secrets, from inside the field's own document. With `keys`, a character at a time.
    TypeSecret {
        element: Element,
        text: Revealed,
        append: bool,
        keys: bool,
    },
    /// Takes the focus from a field. The next key goes back to it. With `by_enter`, a field whose picker is open first
    /// hears an Enter that is only an event, and so cannot send its form.
    EndEdit {
        element: Element,
        by_enter: bool,
    },
    /// Sets a date, time, colour or range input.
    SetNative {
        element: Element,
        value: String,
    },
    /// Chooses these options of a native select, and no others.
    Choose {
        element: Element,
        indices: Vec<usize>,
    },
    /// Presses keys in `element`. With none they go to the focus, until one of them needs a check of its own.
    Press {
        element: Option<Element>,
        chords: Vec<Chord>,
    },
    Drag {
        from: Element,
        to: Element,
        points: [Option<(f64, f64)>; 2],
        /// The points of the viewport that the pointer passes on its way.
        via: Vec<(f64, f64)>,
    },
    SetFiles {
        paths: Vec<PathBuf>,
        to: Files,
    },
    Scroll {
        element: Option<Element>,
        pages: f64,
    },
    ScrollTo(Element),
    Answer {
        accept: bool,
        text: Option<String>,
    },
    /// A tab is named by its target id.
    SwitchTab(String),
    CloseTab(String),
    Evaluate(String),
    CallPageTool(Box<PageToolCall>),
    Emulate(Box<Emulation>),
}

/// How text gets into a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// At once, as an input method would.
    Insert,
    /// At once but for the last character, which is a key press, for pages that wait for one.
    InsertThenKey,
    /// At once over all the text, and then a key that types nothing. A date field parses no part of a date.
    InsertWhole,
    Keys,
    Paste,
}

/// An op that can be carried out now.
#[derive(Debug)]
pub struct Prepared {
    op: Op,
    facts: Facts,
    /// Where the pointer goes, in the tab's viewport.
    point: Point,
    /// What gets the input.
    receiver: Option<Element>,
    cause: Option<Cause>,
    /// Tells the page's guard which looks at elements were for this op.
    round: u32,
}

impl Prepared {
    /// The input, described by the element that will really get it.
    pub fn input(&self) -> Option<&Input> {
        self.cause.as_ref().map(|cause| &cause.input)
    }
}

impl Checkable for Prepared {
    fn facts(&self) -> &Facts {
        &self.facts
    }
}

/// Notes what an op is for, by which the requests that follow it are judged.
fn note_in_history(tab: &mut Tab, op: &Op, cause: Option<&Cause>) {
    let history = &mut tab.history;
    let scrolls = |chord: &Chord| matches!(chord.key.key.as_str(), "PageDown" | "PageUp" | "End" | "Home");
    let is_on_page = cause.is_some_and(|cause| cause.input.control.role.is_empty());
    match (op, cause) {
        (Op::Press { chords, .. }, _) if is_on_page && chords.iter().all(scrolls) => history.note(Purpose::Reads),
        (_, Some(cause)) => history.note_input(cause),
        (Op::Scroll { .. } | Op::ScrollTo(_) | Op::Emulate(_), _) => history.note(Purpose::Reads),
        (Op::Navigate { .. } | Op::GoHistory(_) | Op::Reload, _) => history.note(Purpose::Navigates),
        (Op::Answer { accept: true, .. }, _) => {
            if let Some(dialog) = tab.dialog.as_ref().filter(|dialog| matches!(&*dialog.kind, "confirm" | "prompt")) {
                history.note_confirmation(&dialog.message);
            }
        }
        (Op::Answer { .. }, _) => {}
        _ => history.note(Purpose::Unknown),
    }
}

pub async fn commit(tabs: &Tabs, permit: Permit<Prepared>) -> Result<Value> {
    let done = run(tabs, permit.into_action()).await;
    tabs.shared.lock().activity.running = done.is_ok();
    done
}

async fn run(tabs: &Tabs, Prepared { op, point, receiver, cause, round, .. }: Prepared) -> Result<Value> {
    let shared = &tabs.shared;
    let chooser = shared.lock().activity.chooser.take();
    ready_recorder(shared, &op, cause.as_ref());
    if let Some(element) = receiver.as_ref().filter(|_| !matches!(op, Op::Scroll { .. } | Op::ScrollTo(_))) {
        highlight(element);
    }
    let plan = begin(tabs, &op, receiver.as_ref(), cause.clone()).await?;
    match op {
        Op::Navigate { url, new_tab } => navigation::navigate(tabs, &url, new_tab).await?,
        Op::GoHistory(offset) => navigation::go_history(tabs, offset).await?,
        Op::Reload => navigation::reload(tabs).await?,
        Op::Click { button, count, modifiers, .. } => input::click(shared, point, button, count, modifiers).await?,
        Op::Hover { .. } => input::move_pointer(shared, point, false).await?,
        Op::Type { element, info, text, append, how } => {
            typing::type_into(&element, &info, &text, append, how, plan).await?
        }
        Op::EndEdit { element, by_enter } => set(&element, call::EndEdit { id: element.id, by_enter, plan }).await?,
        Op::SetNative { element, value } => set(&element, call::SetNative { id: element.id, value, plan }).await?,
        Op::Choose { element, indices } => set(&element, call::ChooseNative { id: element.id, indices, plan }).await?,
        Op::TypeSecret { element, text, append, keys } => {
            element.frame.with_document(|document| {
                document.secrets.retain(|name| !text.names.contains(name));
                document.secrets.extend(text.names.iter().cloned());
            });
            set(&element, call::TypeSecret { id: element.id, text: text.expose(), append, keys }).await?
        }
        Op::Press { element: Some(element), chords } => typing::press_in(shared, &element, &chords).await?,
        Op::Press { element: None, chords } => {
            let checked = cause.ok_or(Error::Replaced)?.input;
            return typing::press_at_focus(tabs, &chords, &checked, round).await.map(Value::from);
        }
        Op::Drag { from, to, points, via } => drag::drag(tabs, &from, point, &to, points[1], &via).await?,
        Op::SetFiles { paths, to } => files::set_files(shared, &paths, &to, chooser, point).await?,
        Op::Scroll { element, pages } => {
            let scroll = call::ScrollPages { id: element.as_ref().map(|pane| pane.id), pages, plan };
            return match element {
                Some(pane) => pane.evaluate(scroll).await.map(Value::Bool),
                None => tabs.main_frame().await?.evaluate(scroll).await.map(Value::Bool),
            };
        }
        Op::ScrollTo(element) => {
            element.to_viewport(element.evaluate(call::ScrollToElement { id: element.id }).await?, true).await?;
        }
        Op::Answer { accept, text } => navigation::answer_dialog(tabs, accept, text).await?,
        Op::SwitchTab(tab) => tabs.switch_to(&tab).await?,
        Op::CloseTab(tab) => tabs.close(&tab).await?,
        Op::Emulate(emulation) => crate::emulation::change(shared, *emulation).await?,
        Op::CallPageTool(call) => return Box::pin(page_tool::invoke(shared, &call)).await,
        Op::Evaluate(script) => return navigation::evaluate(tabs, &script).await,
    }
    Ok(Value::Null)
}

/// Starts the video, and keeps what the op types into a password or card field out of the recordings.
fn ready_recorder(shared: &Shared, op: &Op, cause: Option<&Cause>) {
    let Some(recorder) = &shared.recorder else { return };
    recorder.conceal(match (op, cause.is_some_and(|cause| cause.input.is_confidential())) {
        (Op::Type { text, .. }, true) => Confidential::Text(text),
        (Op::Press { chords, .. }, true) => Confidential::Keys(chords),
        _ => Confidential::Nothing,
    });
    if shared.video().is_some_and(|video| video.start()) {
        shared.update(|state| state.focused.clear());
    }
}

/// Starts the record of what the op brings about, and arms the documents that may have a part in it. Where the op's own
/// first call can arm its document, which saves a round trip, this gives that call's `plan`.
async fn begin(tabs: &Tabs, op: &Op, receiver: Option<&Element>, cause: Option<Cause>) -> Result<Option<Arm>> {
    let shared = &tabs.shared;
    // Going through history or reloading can send a form again.
    let is_input = match op {
        Op::Navigate { url, .. } => url.scheme() == "javascript",
        Op::Scroll { .. } | Op::ScrollTo(_) | Op::SwitchTab(_) | Op::CloseTab(_) | Op::Emulate(_) => false,
        _ => true,
    };
    if is_input {
        shared.lock().note_input();
    }
    if let Some(tab) = shared.lock().tab_mut() {
        note_in_history(tab, op, cause.as_ref());
    }
    let (intent, timers) = match op {
        Op::Answer { .. } => {
            // The action that opened the dialog goes on from here.
            shared.update(|state| state.activity.running = true);
            let (armed, input) = (shared.lock().activity.armed.clone(), Some(TimerOwner::Press));
            let rearm = Arm { intent: GuardMode::Anything, id: 0, timers: OTHER_TIMERS.as_millis(), input };
            for world in armed {
                Frame::new(shared, world).send(rearm.clone());
            }
            return Ok(None);
        }
        Op::Navigate { .. } | Op::Reload | Op::SwitchTab(_) | Op::CloseTab(_) => {
            shared.update(|state| state.activity = Activity { running: true, ..Activity::default() });
            return Ok(None);
        }
        Op::Click { .. } => (GuardMode::Press, OTHER_TIMERS),
        Op::Drag { .. } => (GuardMode::Drag, OTHER_TIMERS),
        Op::Hover { .. } => (GuardMode::Hover, OTHER_TIMERS),
        Op::Type { .. } => (GuardMode::Keys, TYPING_TIMERS),
        Op::Press { .. } | Op::TypeSecret { .. } | Op::EndEdit { .. } => (GuardMode::Anything, TYPING_TIMERS),
        _ => (GuardMode::Anything, OTHER_TIMERS),
    };
    let mut frames = match receiver {
        Some(element) => element.frame.ancestors()?,
        None => vec![tabs.main_frame().await?],
    };
    let involved = frames.len();
    let is_involved = |world: &World| frames.iter().any(|frame| frame.world() == world);
    frames.extend(Frame::all_where(shared, |own| own.in_view && !own.stalled && !is_involved(&own.world)));
    // Nothing can follow from setting a field that nothing listens to.
    let skips_frame = match op {
        Op::Type { info, .. } => !info.heard,
        Op::Choose { element, .. } | Op::SetNative { element, .. } => element.is_unheard(),
        _ => false,
    };
    let kind = shared.lock().writes.ledger.intention().kind;
    // What is searched for goes into requests that only read.
    if let (Op::Type { text, .. }, false) = (op, kind == InputKind::Search) {
        shared.lock().writes.ledger.typed.add(text);
    }
    let input = match op {
        Op::Scroll { .. } | Op::ScrollTo(_) | Op::Hover { .. } | Op::Emulate(_) => None,
        _ => Some(if kind.sets_field() || kind == InputKind::Search { TimerOwner::Edit } else { TimerOwner::Press }),
    };
    let armed = frames.iter().map(|frame| frame.world().clone()).collect();
    shared
        .update(|state| state.activity = Activity { running: true, armed, skips_frame, cause, ..Activity::default() });

    let arm = |at: usize| {
        let (intent, id) = match intent {
            _ if at == 0 => (intent, receiver.map_or(0, |element| element.id)),
            GuardMode::Press | GuardMode::Drag => (GuardMode::Nothing, 0),
            _ => (GuardMode::Anything, 0),
        };
        Arm { intent, id, timers: if at < involved { timers } else { BYSTANDER_TIMERS }.as_millis(), input }
    };
    let begins_with_call = match op {
        Op::Type { info, .. } => info.boxes.is_empty(),
        _ => matches!(op, Op::EndEdit { .. } | Op::SetNative { .. } | Op::Choose { .. } | Op::Scroll { .. }),
    };
    if begins_with_call && frames.len() == 1 {
        return Ok(Some(arm(0)));
    }
    let answers =
        frames.iter().enumerate().map(|(at, frame)| frame.evaluate_within(read_timeout(at < involved), arm(at)));
    join_all(answers).await.into_iter().take(involved).collect::<Result<()>>().map(|()| None)
}

/// Makes a change that the page hears of at once, and may answer with a dialog or by leaving.
async fn set(element: &Element, change: impl Call<Output = ()>) -> Result<()> {
    match element.evaluate(change).await {
        Err(Error::Dialog(_)) => Ok(()),
        done => done,
    }
}

async fn wait_for_paint(tabs: &Tabs) -> Result<()> {
    tabs.main_frame().await?.evaluate(call::WaitForPaint {}).await
}
