//! Finding the element that an input will really reach, in whichever frame or shadow root, and its facts.

use url::Url;
use wend_core::policy::{Cause, Control, Gesture, Input};

use crate::element::Element;
use crate::frame::{Frame, PAGE_TIMEOUT};
use crate::script::call;
use crate::script::types::{Point, RawInputFacts};
use crate::state::Shared;
use crate::tabs::Tabs;
use crate::{Error, Result};

/// Input into frames that are nested deeper is not sent.
const MAX_NESTING: usize = 16;

#[derive(Debug, Clone, Copy)]
pub enum InputTarget<'a> {
    Element(&'a Element),
    /// A point of the tab's viewport.
    Point(Point),
    /// The focus, with the letter of an access key if one is pressed.
    Focus(Option<&'a str>),
}

pub struct InputFacts {
    pub element: Option<Element>,
    pub cause: Cause,
}

impl InputFacts {
    /// `round` is the same for all the looks that belong to one input.
    pub async fn gather(tabs: &Tabs, target: InputTarget<'_>, gesture: Gesture, round: u32) -> Result<Self> {
        let (form, drop) = (gesture != Gesture::Fill, gesture == Gesture::Drop);
        let mut request = call::InputFacts { id: None, x: None, y: None, key: None, drop, form, round };
        match target {
            InputTarget::Element(element) => {
                request.id = Some(element.id);
                return Ok(Self::new(&element.frame, element.evaluate(request).await?, gesture));
            }
            InputTarget::Point(Point { x, y, .. }) => (request.x, request.y) = (Some(x), Some(y)),
            InputTarget::Focus(key) => request.key = key,
        }
        let (mut frame, mut widget) = (tabs.main_frame().await?, String::new());
        for _ in 0..MAX_NESTING {
            let mut raw = frame.walk(PAGE_TIMEOUT, request.clone()).await?;
            widget = format!("{widget} {}", raw.control.widget).trim().to_owned();
            let Some(owner) = raw.inside.take().map(|raw| Element::new(&frame, raw)) else {
                raw.control.widget = widget;
                return Ok(Self::new(&frame, raw, gesture));
            };
            if let Some((x, y)) = request.x.zip(request.y) {
                let inner = owner.evaluate(call::IntoFrame { id: owner.id, x, y }).await?;
                (request.x, request.y) = (Some(inner.x), Some(inner.y));
            }
            frame = frame.child(owner.id).await?;
        }
        Err(Error::Io(format!("the input would go into frames nested more than {MAX_NESTING} deep")))
    }

    /// Scrolls to a field, and gives its point in the viewport with its facts.
    pub async fn of_field(field: &Element, gesture: Gesture, round: u32) -> Result<(Point, Self)> {
        let request = call::ReadyField { id: field.id, form: gesture != Gesture::Fill, round };
        let (point, raw) = field.evaluate(request).await?;
        Ok((field.to_viewport(point, true).await?, Self::new(&field.frame, raw, gesture)))
    }

    fn new(frame: &Frame, raw: RawInputFacts, gesture: Gesture) -> Self {
        let element = raw.label.map(|raw| Element::new(frame, raw));
        let name = element.as_ref().map_or("the page".into(), |element| element.label.to_string());
        let input = input_in(frame.shared(), &frame.world().frame, name, gesture, raw.control);
        Self {
            element,
            cause: Cause { input: Input { origin: Url::parse(&raw.origin).ok(), ..input }, text: raw.value },
        }
    }
}

/// The facts of an input to `frame`, as far as the browser itself knows them.
pub fn input_in(shared: &Shared, frame: &str, element: String, gesture: Gesture, control: Control) -> Input {
    let state = shared.lock();
    let (tab, mut addresses) = (state.tab_of_frame(frame), state.addresses_from(frame).into_iter());
    Input {
        url: addresses.next().unwrap_or_else(|| state.frame_url(&state.current)),
        origin: None,
        within: addresses.collect(),
        element,
        gesture,
        control,
        secrets: Vec::new(),
        only_secrets: false,
        among_secrets: !shared.vault.is_empty(),
        has_socket: tab.is_some_and(|tab| !tab.sockets.is_empty()) || state.writes.has_worker_socket(),
        after_edit: tab.is_some_and(|tab| tab.history.has_edits()),
        after_filter_list: tab.is_some_and(|tab| tab.history.has_opened_filter_list()),
    }
}
