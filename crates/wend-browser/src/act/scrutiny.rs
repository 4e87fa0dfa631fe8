//! Finding the element that an input will really reach, in whichever frame or shadow root, and its facts.

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;
use wend_core::policy::{Cause, Control, Gesture, Input};

use crate::element::RawLabel;
use crate::frames::Point;
use crate::script::Call;
use crate::state::World;
use crate::{Context, Element, Error, Result};

/// Input into frames that are nested deeper is not sent.
const MAX_NESTING: usize = 16;

#[derive(Debug, Clone, Copy)]
pub enum Aim<'a> {
    Element(&'a Element),
    /// Of the tab's viewport.
    Point(Point),
    /// With the letter of an access key, if one is pressed.
    Focus(Option<&'a str>),
}

/// What `scrutiny.js` returns.
#[derive(Deserialize)]
struct Answer {
    inside: Option<RawLabel>,
    label: Option<RawLabel>,
    control: Control,
    #[serde(default)]
    origin: String,
    #[serde(default)]
    value: String,
}

pub struct InputFacts {
    pub element: Option<Element>,
    pub cause: Cause,
}

fn request(gesture: Gesture, round: u32) -> Value {
    json!({ "round": round, "form": gesture != Gesture::Fill, "drop": gesture == Gesture::Drop })
}

impl Context {
    /// `round` is the same for all the looks that belong to one input.
    pub(super) async fn scrutinize(&self, aim: Aim<'_>, gesture: Gesture, round: u32) -> Result<InputFacts> {
        let mut request = request(gesture, round);
        let (world, answer) = match aim {
            Aim::Element(element) => (element.world.clone(), self.ask(element, "inputFacts", request).await?),
            Aim::Point(Point { x, y, .. }) => {
                (request["x"], request["y"]) = (x.into(), y.into());
                self.descend(request).await?
            }
            Aim::Focus(key) => {
                request["key"] = key.into();
                self.descend(request).await?
            }
        };
        Ok(self.scrutiny(&world, answer, gesture))
    }

    /// Scrolls to a field, says where in the viewport it is, and scrutinizes it.
    pub(super) async fn ready_field(
        &self,
        field: &Element,
        gesture: Gesture,
        round: u32,
    ) -> Result<(Point, InputFacts)> {
        let (point, answer) = self.ask(field, "readyField", request(gesture, round)).await?;
        Ok((self.to_viewport(field, point, true).await?, self.scrutiny(&field.world, answer, gesture)))
    }

    fn scrutiny(&self, world: &World, answer: Answer, gesture: Gesture) -> InputFacts {
        let Answer { label, control, origin, value, .. } = answer;
        let element = label.map(|raw| self.element(world, raw));
        let name = element.as_ref().map_or("the page".into(), |element| element.label.to_string());
        let input = Input { origin: Url::parse(&origin).ok(), ..self.input_in(&world.frame, name, gesture, control) };
        InputFacts { element, cause: Cause { input, text: value } }
    }

    /// The facts of an input to `frame`, as far as the browser itself knows them.
    pub(super) fn input_in(&self, frame: &str, element: String, gesture: Gesture, control: Control) -> Input {
        let (mut addresses, has_socket, after_edit, after_filter_list) = {
            let state = self.shared.lock();
            let tab = state.tab_of_frame(frame);
            let has_socket = tab.is_some_and(|tab| !tab.sockets.is_empty()) || state.writes.has_worker_socket();
            let after_edit = tab.is_some_and(|tab| tab.history.has_edits());
            let after_filter_list = tab.is_some_and(|tab| tab.history.has_opened_filter_list());
            (state.addresses_from(frame).into_iter(), has_socket, after_edit, after_filter_list)
        };
        Input {
            url: addresses.next().unwrap_or_else(|| self.frame_url(None)),
            origin: None,
            within: addresses.collect(),
            element,
            gesture,
            control,
            secrets: Vec::new(),
            only_secrets: false,
            among_secrets: !self.shared.vault.is_empty(),
            has_socket,
            after_edit,
            after_filter_list,
        }
    }

    async fn descend(&self, mut request: Value) -> Result<(World, Answer)> {
        let (mut world, mut widget) = (self.main_world().await?, String::new());
        for _ in 0..MAX_NESTING {
            let mut answer: Answer = self.walk(Call::new(&world, "inputFacts", request.clone())).await?;
            widget = format!("{widget} {}", answer.control.widget).trim().to_owned();
            let Some(owner) = answer.inside.take().map(|raw| self.element(&world, raw)) else {
                answer.control.widget = widget;
                return Ok((world, answer));
            };
            if request["x"].is_number() {
                let Point { x, y, .. } = self.ask(&owner, "intoFrame", request.clone()).await?;
                (request["x"], request["y"]) = (x.into(), y.into());
            }
            world = self.child_world(&world, owner.id).await?;
        }
        Err(Error::Io(format!("the input would go into frames nested more than {MAX_NESTING} deep")))
    }
}
