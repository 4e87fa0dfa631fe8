//! Acting, in two halves. `prepare` scrolls, aims and gathers facts, and may be repeated. `commit` needs the
//! policy's permit for exactly what was prepared, and spends it.

mod clipboard;
mod drag;
mod files;
mod input;
mod navigation;
mod prepare;
mod scrutiny;
mod set_fields;
mod typing;

use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use url::Url;
use wend_core::keys::Chord;
use wend_core::policy::{Cause, Checkable, Facts, Permit, Purpose};
use wend_core::report::InputKind;
use wend_core::secret::Revealed;
use wend_core::verb::Button;

pub use self::set_fields::{ChangedField, InputOutcome, Reach};
pub use self::typing::Receipt;
use crate::frames::Point;
use crate::script::{Call, FRAME_TIMEOUT, PAGE_TIMEOUT};
use crate::state::{Activity, Tab, World};
use crate::{Context, Element, Error, Result, Traits};

/// Timers up to this long are an action's own work. A debounce of typing may be a full second; after a click,
/// a timer of a second is a clock.
const TYPING_TIMERS: Duration = Duration::from_millis(1000);
const OTHER_TIMERS: Duration = Duration::from_millis(999);
/// The same in a frame that the action is not meant for.
const BYSTANDER_TIMERS: Duration = Duration::from_millis(100);

/// What readies a document for input, where that is left to the op's own first call.
type Plan = Option<Value>;

/// One thing that the browser is made to do. A step is one or several of these.
#[derive(Debug, Clone)]
pub enum Op {
    Navigate {
        url: Url,
        new_tab: bool,
    },
    /// By this many entries of the tab's history.
    GoHistory(i8),
    Reload,
    /// `at` is a point of the viewport to use, in place of one that wend picks.
    Click {
        element: Element,
        button: Button,
        count: u8,
        at: Option<(f64, f64)>,
    },
    Hover {
        element: Element,
        at: Option<(f64, f64)>,
    },
    Type {
        element: Element,
        traits: Box<Traits>,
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
    /// By target id.
    SwitchTab(String),
    CloseTab(String),
    Evaluate(String),
}

/// How text gets into a field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// At once, as an input method would.
    Insert,
    /// The same, but the last character is a key press, for pages that wait for one.
    InsertThenKey,
    Keys,
    Paste,
}

/// Where files go.
#[derive(Debug, Clone)]
pub enum Files {
    Input(Element),
    /// The chooser that the last action opened.
    Chooser,
    DropZone(Element),
}

impl Files {
    fn element(&self) -> Option<&Element> {
        match self {
            Self::Input(element) | Self::DropZone(element) => Some(element),
            Self::Chooser => None,
        }
    }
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
        (Op::Scroll { .. } | Op::ScrollTo(_), _) => history.note(Purpose::Reads),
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

impl Context {
    /// Carries the op out. Some ops have a result: a script its value, a scroll whether it moved, and
    /// keys at the focus how many were pressed.
    /// [`Self::settle`] must follow.
    pub async fn commit(&self, permit: Permit<Prepared>) -> Result<Value> {
        let Prepared { op, point, receiver, cause, round, .. } = permit.into_action();
        let chooser = self.shared.lock().activity.chooser.take();
        self.record(&op, cause.as_ref());
        receiver
            .iter()
            .filter(|_| !matches!(op, Op::Scroll { .. } | Op::ScrollTo(_)))
            .for_each(|element| self.highlight(element));
        let done = async {
            let plan = self.begin(&op, receiver.as_ref(), cause.clone()).await?;
            match op {
                Op::Navigate { url, new_tab } => self.navigate(&url, new_tab).await?,
                Op::GoHistory(offset) => self.travel(offset).await?,
                Op::Reload => self.reload().await?,
                Op::Click { button, count, .. } => self.click(point, button, count).await?,
                Op::Hover { .. } => self.move_pointer(point, false).await?,
                Op::Type { element, traits, text, append, how } => {
                    self.type_into(&element, &traits, &text, append, how, plan).await?
                }
                Op::SetNative { element, value } => {
                    self.set(&element, "setNative", json!({ "value": value, "plan": plan })).await?
                }
                Op::Choose { element, indices } => {
                    self.set(&element, "chooseNative", json!({ "indices": indices, "plan": plan })).await?
                }
                Op::TypeSecret { element, text, append, keys } => self.confide(&element, &text, append, keys).await?,
                Op::Press { element: Some(element), chords } => self.press_in(&element, &chords).await?,
                Op::Press { element: None, chords } => {
                    let checked = cause.ok_or(Error::Replaced)?.input;
                    return self.press_at_focus(&chords, &checked, round).await.map(Value::from);
                }
                Op::Drag { from, to, points } => self.drag(&from, point, &to, points[1]).await?,
                Op::SetFiles { paths, to } => self.give(&paths, &to, chooser, point).await?,
                Op::Scroll { element, pages } => {
                    return self.scroll(element.as_ref(), pages, plan).await.map(Value::Bool);
                }
                Op::ScrollTo(element) => self.scroll_to(&element).await?,
                Op::Answer { accept, text } => self.answer(accept, text).await?,
                Op::SwitchTab(tab) => self.switch_tab(&tab).await?,
                Op::CloseTab(tab) => self.close_tab(&tab).await?,
                Op::Evaluate(script) => return self.evaluate(&script).await,
            }
            Ok(Value::Null)
        };
        let done = done.await;
        self.shared.lock().activity.running = done.is_ok();
        done
    }

    /// Starts the record of what the op brings about, and readies the documents that may have a part in it.
    async fn begin(&self, op: &Op, receiver: Option<&Element>, cause: Option<Cause>) -> Result<Plan> {
        // Going through history or reloading can send a form again.
        let is_input = match op {
            Op::Navigate { url, .. } => url.scheme() == "javascript",
            Op::Scroll { .. } | Op::ScrollTo(_) | Op::SwitchTab(_) | Op::CloseTab(_) => false,
            _ => true,
        };
        if is_input {
            self.shared.lock().note_input();
        }
        if let Some(tab) = self.shared.lock().tab_mut() {
            note_in_history(tab, op, cause.as_ref());
        }
        let (intent, timers) = match op {
            Op::Answer { .. } => {
                // The action that opened the dialog goes on from here.
                self.shared.update(|state| state.activity.running = true);
                let armed = self.shared.lock().activity.armed.clone();
                let rearm =
                    json!({ "intent": "anything", "id": 0, "timers": OTHER_TIMERS.as_millis(), "input": "press" });
                armed.iter().for_each(|world| Call::new(world, "arm", rearm.clone()).send(self.cdp()));
                return Ok(None);
            }
            Op::Navigate { .. } | Op::Reload | Op::SwitchTab(_) | Op::CloseTab(_) => {
                self.shared.update(|state| state.activity = Activity { running: true, ..Activity::default() });
                return Ok(None);
            }
            Op::Click { .. } => ("press", OTHER_TIMERS),
            Op::Drag { .. } => ("drag", OTHER_TIMERS),
            Op::Hover { .. } => ("hover", OTHER_TIMERS),
            Op::Type { .. } => ("keys", TYPING_TIMERS),
            Op::Press { .. } | Op::TypeSecret { .. } => ("anything", TYPING_TIMERS),
            _ => ("anything", OTHER_TIMERS),
        };
        let mut armed = match receiver {
            Some(element) => self.chain(&element.world)?,
            None => vec![self.main_world().await?],
        };
        let involved = armed.len();
        armed.extend(self.worlds_in_view().into_iter().filter(|world| !armed.contains(world)).collect::<Vec<_>>());
        // Nothing can follow from setting a field that nothing listens to.
        let wants_frame = match op {
            Op::Type { traits, .. } => traits.heard,
            Op::Choose { element, .. } | Op::SetNative { element, .. } => !element.is_unheard(),
            _ => true,
        };
        let input = {
            let ledger = &mut self.shared.lock().writes.ledger;
            let kind = ledger.intention().kind;
            // What is searched for goes into requests that only read.
            if let (Op::Type { text, .. }, false) = (op, kind == InputKind::Search) {
                ledger.typed.add(text);
            }
            match op {
                Op::Scroll { .. } | Op::ScrollTo(_) | Op::Hover { .. } => None,
                _ => Some(if kind.sets_field() || kind == InputKind::Search { "edit" } else { "press" }),
            }
        };
        let activity = Activity { running: true, armed: armed.clone(), wants_frame, cause, ..Activity::default() };
        self.shared.update(|state| state.activity = activity);

        let calls = armed.iter().enumerate().map(|(at, world)| {
            let intent = if at == 0 {
                intent
            } else if matches!(intent, "press" | "drag") {
                "nothing"
            } else {
                "anything"
            };
            let (timers, timeout) =
                if at < involved { (timers, PAGE_TIMEOUT) } else { (BYSTANDER_TIMERS, FRAME_TIMEOUT) };
            let id = receiver.filter(|_| at == 0).map_or(0, |element| element.id);
            let plan = json!({ "intent": intent, "id": id, "timers": timers.as_millis(), "input": input });
            Call { timeout, ..Call::new(world, "arm", plan) }
        });
        let calls: Vec<_> = calls.collect();
        let begins_with_call = match op {
            Op::Type { traits, .. } => traits.boxes.is_empty(),
            _ => matches!(op, Op::SetNative { .. } | Op::Choose { .. } | Op::Scroll { .. }),
        };
        if let ([call], true) = (&calls[..], begins_with_call) {
            return Ok(Some(call.request.clone()));
        }
        let answers: Vec<_> = calls.into_iter().map(|call| self.call::<()>(call)).collect();
        join_all(answers).await.into_iter().take(involved).collect::<Result<()>>().map(|()| None)
    }

    fn worlds_in_view(&self) -> Vec<World> {
        let state = self.shared.lock();
        let documents = state.tab().into_iter().flat_map(|tab| tab.frames.values()).flat_map(|frame| &frame.document);
        documents
            .filter(|document| document.in_view && !document.stalled)
            .map(|document| document.world.clone())
            .collect()
    }

    /// A change that the page hears of at once, and may answer with a dialog or by leaving.
    async fn set(&self, element: &Element, method: &'static str, request: Value) -> Result<()> {
        match self.ask(element, method, request).await {
            Err(Error::Dialog(_)) => Ok(()),
            done => done,
        }
    }

    async fn scroll(&self, element: Option<&Element>, pages: f64, plan: Plan) -> Result<bool> {
        let request = json!({ "pages": pages, "plan": plan });
        match element {
            Some(element) => self.ask(element, "scrollPages", request).await,
            None => self.call(Call::new(&self.main_world().await?, "scrollPages", request)).await,
        }
    }

    async fn scroll_to(&self, element: &Element) -> Result<()> {
        let point = self.ask(element, "scrollToElement", json!({})).await?;
        self.to_viewport(element, point, true).await.map(drop)
    }
}
