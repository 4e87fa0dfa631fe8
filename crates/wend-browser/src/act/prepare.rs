//! Getting ready for an op, with no effect on the page but scrolling.

use serde_json::{Value, json};
use url::Url;
use wend_core::keys::Chord;
use wend_core::policy::{Cause, Control, Facts, Gesture, Region};
use wend_core::secret::mentions_secret;
use wend_core::verb::Button;

use super::scrutiny::{Aim, InputFacts};
use super::{Files, Op, Prepared};
use crate::frames::Point;
use crate::script::Call;
use crate::{Context, Element, Error, Result, navigation_facts};

impl Context {
    pub async fn prepare(&self, op: Op) -> Result<Prepared> {
        let round = fastrand::u32(1..);
        let mut prepared = Prepared {
            op: op.clone(),
            facts: Facts::Browse,
            point: Point::default(),
            receiver: None,
            cause: None,
            round,
        };
        match &op {
            Op::Click { element, at, button, .. } => {
                prepared.point = self.aim(element, *at, true).await?;
                prepared.add(element, self.under_pointer(element, prepared.point, Gesture::Click, round).await?);
                // On Linux a middle click pastes the selection.
                if let (Button::Middle, Facts::Input(input)) = (button, &mut prepared.facts)
                    && !input.control.field.is_empty()
                {
                    input.gesture = Gesture::Paste;
                }
            }
            Op::Hover { element, at } => {
                prepared.point = self.aim(element, *at, false).await?;
                prepared.add(element, vec![self.scrutinize(Aim::Element(element), Gesture::Pass, round).await?]);
            }
            Op::Drag { from, to, points: [start, end] } => {
                prepared.point = self.aim(from, *start, true).await?;
                let mut ends = self.under_pointer(from, prepared.point, Gesture::Lift, round).await?;
                let end = end.map_or(Aim::Element(to), |(x, y)| Aim::Point(Point::at(x, y)));
                ends.push(self.scrutinize(end, Gesture::Drop, round).await?);
                prepared.add(from, ends);
            }
            Op::Type { element, .. }
            | Op::TypeSecret { element, .. }
            | Op::SetNative { element, .. }
            | Op::Choose { element, .. }
            | Op::Press { element: Some(element), .. } => self.prepare_field(&mut prepared, element).await?,
            Op::Press { element: None, chords } => {
                let InputFacts { element, cause } = self.under_key(chords.first(), round).await?;
                (prepared.receiver, prepared.facts) = (element, Facts::Input(Box::new(cause.input.clone())));
                prepared.cause = Some(cause);
            }
            Op::SetFiles { paths, to } => {
                if let Files::DropZone(zone) = to {
                    prepared.point = self.aim(zone, None, true).await?;
                }
                prepared.receiver = to.element().cloned();
                prepared.facts = Facts::Upload { url: self.upload_url(to.element()), paths: paths.clone() };
            }
            Op::ScrollTo(element) => prepared.receiver = Some(element.clone()),
            Op::Scroll { element: Some(element), .. } => {
                let point = self.ask(element, "revealPane", json!({})).await?;
                // A pane that is partly covered still scrolls.
                if self.to_viewport(element, point, true).await.is_ok_and(|point| point.scrolled) {
                    self.drawn().await?;
                }
                prepared.receiver = Some(element.clone());
            }
            Op::Answer { accept, text } => {
                let dialog = self.dialog().ok_or(Error::NoDialog)?;
                if *accept && text.is_some() {
                    let control = Control { field: "text".into(), name: dialog.message.clone(), ..Control::default() };
                    let input = self.input_in(&self.place().0, format!("the {dialog}"), Gesture::Fill, control);
                    prepared.facts = Facts::Input(Box::new(input));
                } else if *accept && dialog.kind == "confirm" {
                    let (name, group) = ("OK".into(), wend_core::text::clip(&dialog.message, 120));
                    let control = Control { name, group, region: Region::Confirmation, ..Control::default() };
                    let input = self.input_in(&self.place().0, format!("the {dialog}"), Gesture::Click, control);
                    if input.has_socket {
                        prepared.facts = Facts::Input(Box::new(input));
                    }
                }
            }
            Op::Navigate { .. } | Op::Reload => {
                self.dialog().map_or(Ok(()), |dialog| Err(Error::Dialog(dialog)))?;
                if let Op::Navigate { url, .. } = &op {
                    prepared.facts = navigation_facts(url, false);
                }
            }
            Op::Evaluate(script) => {
                let near_secret = mentions_secret(script) || !self.shared.lock().secrets_given().is_empty();
                prepared.facts = Facts::Script { url: self.frame_url(None), near_secret };
            }
            Op::GoHistory(_) | Op::Scroll { element: None, .. } | Op::SwitchTab(_) | Op::CloseTab(_) => {}
        }
        Ok(prepared)
    }

    async fn prepare_field(&self, prepared: &mut Prepared, field: &Element) -> Result<()> {
        let gesture = match &prepared.op {
            Op::Press { chords, .. } => chords.first().map_or(Gesture::Pass, Gesture::of),
            _ => Gesture::Fill,
        };
        let (point, mut scrutiny) = self.ready_field(field, gesture, prepared.round).await?;
        match &prepared.op {
            Op::Type { text, .. } => scrutiny.cause.text.clone_from(text),
            Op::TypeSecret { text, .. } => {
                scrutiny.cause.input.secrets.clone_from(&text.names);
                scrutiny.cause.input.only_secrets = text.only_secrets;
                let origin = scrutiny.cause.input.origin.as_ref().map(url::Url::origin);
                scrutiny.cause.input.control.near_script =
                    origin.is_some_and(|origin| self.shared.lock().may_run_script(&origin));
            }
            _ => {}
        }
        prepared.point = point;
        prepared.add(field, vec![scrutiny]);
        Ok(())
    }

    /// What lies at the point, and the element itself if that is another: a wrapper's click lands on what is in it.
    async fn under_pointer(
        &self,
        element: &Element,
        at: Point,
        gesture: Gesture,
        round: u32,
    ) -> Result<Vec<InputFacts>> {
        let hit = self.scrutinize(Aim::Point(at), gesture, round).await?;
        if hit.element.as_ref().is_some_and(|own| own.id == element.id && own.world == element.world) {
            return Ok(vec![hit]);
        }
        let meant = self.scrutinize(Aim::Element(element), gesture, round).await?;
        let is_same = hit.cause.input.element == meant.cause.input.element;
        Ok(if is_same { vec![hit] } else { vec![hit, meant] })
    }

    /// What would get this key now.
    pub(super) async fn under_key(&self, chord: Option<&Chord>, round: u32) -> Result<InputFacts> {
        let gesture = chord.map_or(Gesture::Pass, Gesture::of);
        let access_key = chord.filter(|_| gesture == Gesture::Click).map(|chord| chord.key.key.as_str());
        let mut scrutiny = self.scrutinize(Aim::Focus(access_key), gesture, round).await?;
        let Cause { input, text } = &mut scrutiny.cause;
        if gesture == Gesture::Space && !input.control.field.is_empty() {
            input.gesture = Gesture::Key;
        }
        // Keys may take away the end of the text.
        if input.gesture == Gesture::Key {
            *text = text.chars().take(1).collect();
        }
        Ok(scrutiny)
    }

    /// The address of the frame that holds `element`, or else of the current tab.
    pub fn frame_url(&self, element: Option<&Element>) -> Url {
        let state = self.shared.lock();
        let addresses = state.addresses_from(element.map_or(&state.current, |element| &element.world.frame));
        // A blank frame belongs to the site around it.
        let own = addresses.iter().find(|url| url.has_host()).or(addresses.first());
        own.cloned().unwrap_or_else(|| Url::parse("about:blank").expect("a valid URL"))
    }

    /// The address of the frame that gets the files, which for a chooser is the one that opened it.
    fn upload_url(&self, element: Option<&Element>) -> Url {
        let opener = {
            let state = self.shared.lock();
            let world = state.activity.armed.first().filter(|_| element.is_none());
            world.and_then(|world| state.addresses_from(&world.frame).into_iter().find(Url::has_host))
        };
        opener.unwrap_or_else(|| self.frame_url(element))
    }

    /// A point of the viewport at which the pointer reaches the element.
    async fn aim(&self, element: &Element, at: Option<(f64, f64)>, presses: bool) -> Result<Point> {
        if let Some((x, y)) = at {
            return Ok(Point::at(x, y));
        }
        let locate = async || {
            self.to_viewport(element, self.ask(element, "aim", json!({ "presses": presses })).await?, true).await
        };
        let point = locate().await?;
        if !point.scrolled {
            return Ok(point);
        }
        // The page answers a scroll on the next frame, with a header that shrinks or rows that are rendered anew.
        self.drawn().await?;
        locate().await
    }

    pub(super) async fn drawn(&self) -> Result<()> {
        self.call(Call::new(&self.main_world().await?, "drawn", Value::Null)).await
    }
}

impl Prepared {
    /// Input for `receiver`, of which the first of `reached` is what the page will take it for.
    fn add(&mut self, receiver: &Element, reached: Vec<InputFacts>) {
        self.receiver = Some(receiver.clone());
        self.cause = reached.first().map(|first| first.cause.clone());
        let mut each: Vec<_> = reached.into_iter().map(|scrutiny| scrutiny.cause.input).collect();
        self.facts = if each.len() == 1 { Facts::Input(Box::new(each.remove(0))) } else { Facts::Inputs { each } };
    }
}
