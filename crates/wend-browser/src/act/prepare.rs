//! Getting ready for an op, with no effect on the page but scrolling.

use url::Url;
use wend_core::keys::Chord;
use wend_core::policy::{Cause, Control, Facts, Gesture, Region};
use wend_core::secret::mentions_secret;
use wend_core::verb::Button;

use super::input_facts::{InputFacts, InputTarget, input_in};
use super::{Op, Prepared, wait_for_paint};
use crate::element::{Element, Files};
use crate::script::call;
use crate::script::types::Point;
use crate::state::{Shared, navigation_facts};
use crate::tabs::Tabs;
use crate::{Error, Result};

pub async fn prepare(tabs: &Tabs, op: Op) -> Result<Prepared> {
    let (shared, round) = (&tabs.shared, fastrand::u32(1..));
    let mut prepared =
        Prepared { op: op.clone(), facts: Facts::Browse, point: Point::default(), receiver: None, cause: None, round };
    match &op {
        Op::Click { element, at, button, .. } => {
            prepared.point = clickable_point(tabs, element, *at, true).await?;
            prepared.add(element, under_pointer(tabs, element, prepared.point, Gesture::Click, round).await?);
            // On Linux a middle click pastes the selection.
            if let (Button::Middle, Facts::Input(input)) = (button, &mut prepared.facts)
                && !input.control.field.is_empty()
            {
                input.gesture = Gesture::Paste;
            }
        }
        Op::Hover { element, at } => {
            prepared.point = clickable_point(tabs, element, *at, false).await?;
            prepared.add(
                element,
                vec![InputFacts::gather(tabs, InputTarget::Element(element), Gesture::Pass, round).await?],
            );
        }
        Op::Drag { from, to, points: [start, end], .. } => {
            prepared.point = clickable_point(tabs, from, *start, true).await?;
            let mut ends = under_pointer(tabs, from, prepared.point, Gesture::Lift, round).await?;
            let end = end.map_or(InputTarget::Element(to), |(x, y)| InputTarget::Point(Point::at(x, y)));
            ends.push(InputFacts::gather(tabs, end, Gesture::Drop, round).await?);
            prepared.add(from, ends);
        }
        Op::Type { element, .. }
        | Op::TypeSecret { element, .. }
        | Op::SetNative { element, .. }
        | Op::Choose { element, .. }
        | Op::Press { element: Some(element), .. } => prepare_field(tabs, &mut prepared, element).await?,
        // Whatever covers the field by now, such as its own calendar, does not keep it from being left.
        Op::EndEdit { element, .. } => {
            let facts = InputFacts::gather(tabs, InputTarget::Element(element), Gesture::Fill, round).await?;
            prepared.add(element, vec![facts]);
        }
        Op::Press { element: None, chords } => {
            let InputFacts { element, cause } = under_key(tabs, chords.first(), round).await?;
            (prepared.receiver, prepared.facts) = (element, Facts::Input(Box::new(cause.input.clone())));
            prepared.cause = Some(cause);
        }
        Op::SetFiles { paths, to } => {
            if let Files::DropZone(zone) = to {
                prepared.point = clickable_point(tabs, zone, None, true).await?;
            }
            if let Files::Input(element) | Files::DropZone(element) = to {
                prepared.receiver = Some(element.clone());
            }
            prepared.facts =
                Facts::Upload { url: upload_url(shared, prepared.receiver.as_ref()), paths: paths.clone() };
        }
        Op::ScrollTo(element) => prepared.receiver = Some(element.clone()),
        Op::Scroll { element: Some(element), .. } => {
            let point = element.evaluate(call::RevealPane { id: element.id }).await?;
            // A pane that is partly covered still scrolls.
            if element.to_viewport(point, true).await.is_ok_and(|point| point.scrolled) {
                wait_for_paint(tabs).await?;
            }
            prepared.receiver = Some(element.clone());
        }
        Op::Answer { accept, text } => {
            let dialog = shared.lock().dialog().ok_or(Error::NoDialog)?;
            let tab = shared.lock().current.clone();
            if *accept && text.is_some() {
                let control = Control { field: "text".into(), name: dialog.message.clone(), ..Control::default() };
                let input = input_in(shared, &tab, format!("the {dialog}"), Gesture::Fill, control);
                prepared.facts = Facts::Input(Box::new(input));
            } else if *accept && dialog.kind == "confirm" {
                let (name, group) = ("OK".into(), wend_core::text::clip(&dialog.message, 120));
                let control = Control { name, group, region: Region::Confirmation, ..Control::default() };
                let input = input_in(shared, &tab, format!("the {dialog}"), Gesture::Click, control);
                if input.has_socket {
                    prepared.facts = Facts::Input(Box::new(input));
                }
            }
        }
        Op::Navigate { .. } | Op::Reload => {
            shared.lock().dialog().map_or(Ok(()), |dialog| Err(Error::Dialog(dialog)))?;
            if let Op::Navigate { url, .. } = &op {
                prepared.facts = navigation_facts(url, false);
            }
        }
        Op::CallPageTool(call) => super::page_tool::prepare(shared, call, &mut prepared)?,
        Op::Evaluate(script) => {
            let near_secret = mentions_secret(script) || !shared.lock().secrets_given().is_empty();
            prepared.facts = Facts::Script { url: frame_url(shared, None), near_secret };
        }
        Op::Emulate(_) => shared.lock().dialog().map_or(Ok(()), |dialog| Err(Error::Dialog(dialog)))?,
        Op::GoHistory(_) | Op::Scroll { element: None, .. } | Op::SwitchTab(_) | Op::CloseTab(_) => {}
    }
    Ok(prepared)
}

async fn prepare_field(tabs: &Tabs, prepared: &mut Prepared, field: &Element) -> Result<()> {
    let gesture = match &prepared.op {
        Op::Press { chords, .. } => chords.first().map_or(Gesture::Pass, Gesture::of),
        _ => Gesture::Fill,
    };
    let (point, mut facts) = InputFacts::of_field(field, gesture, prepared.round).await?;
    match &prepared.op {
        Op::Type { text, .. } => facts.cause.text.clone_from(text),
        Op::TypeSecret { text, .. } => {
            facts.cause.input.secrets.clone_from(&text.names);
            facts.cause.input.only_secrets = text.only_secrets;
            let origin = facts.cause.input.origin.as_ref().map(url::Url::origin);
            facts.cause.input.control.near_script =
                origin.is_some_and(|origin| tabs.shared.lock().may_run_script(&origin));
        }
        _ => {}
    }
    prepared.point = point;
    prepared.add(field, vec![facts]);
    Ok(())
}

/// What lies at the point, and the element itself if that is another: a wrapper's click lands on what is in it.
async fn under_pointer(
    tabs: &Tabs,
    element: &Element,
    at: Point,
    gesture: Gesture,
    round: u32,
) -> Result<Vec<InputFacts>> {
    let hit = InputFacts::gather(tabs, InputTarget::Point(at), gesture, round).await?;
    if hit.element.as_ref().is_some_and(|own| own.is(element)) {
        return Ok(vec![hit]);
    }
    let meant = InputFacts::gather(tabs, InputTarget::Element(element), gesture, round).await?;
    let is_same = hit.cause.input.element == meant.cause.input.element;
    Ok(if is_same { vec![hit] } else { vec![hit, meant] })
}

/// What would get this key now.
pub async fn under_key(tabs: &Tabs, chord: Option<&Chord>, round: u32) -> Result<InputFacts> {
    let gesture = chord.map_or(Gesture::Pass, Gesture::of);
    let access_key = chord.filter(|_| gesture == Gesture::Click).map(|chord| chord.key.key.as_str());
    let mut facts = InputFacts::gather(tabs, InputTarget::Focus(access_key), gesture, round).await?;
    let Cause { input, text } = &mut facts.cause;
    if gesture == Gesture::Space && !input.control.field.is_empty() {
        input.gesture = Gesture::Key;
    }
    // Keys may take away the end of the text.
    if input.gesture == Gesture::Key {
        *text = text.chars().take(1).collect();
    }
    Ok(facts)
}

/// A point of the viewport at which the pointer reaches the element.
async fn clickable_point(tabs: &Tabs, element: &Element, at: Option<(f64, f64)>, presses: bool) -> Result<Point> {
    if let Some((x, y)) = at {
        return Ok(Point::at(x, y));
    }
    let locate = async || {
        element.to_viewport(element.evaluate(call::ClickablePoint { id: element.id, presses }).await?, true).await
    };
    let point = locate().await?;
    if !point.scrolled {
        return Ok(point);
    }
    // The page answers a scroll on the next frame, with a header that shrinks or rows that are rendered anew.
    wait_for_paint(tabs).await?;
    locate().await
}

impl Prepared {
    /// Input for `receiver`, of which the first of `reached` is what the page will take it for.
    fn add(&mut self, receiver: &Element, reached: Vec<InputFacts>) {
        self.receiver = Some(receiver.clone());
        self.cause = reached.first().map(|first| first.cause.clone());
        let mut each: Vec<_> = reached.into_iter().map(|facts| facts.cause.input).collect();
        self.facts = if each.len() == 1 { Facts::Input(Box::new(each.remove(0))) } else { Facts::Inputs { each } };
    }
}

pub fn frame_url(shared: &Shared, element: Option<&Element>) -> Url {
    let state = shared.lock();
    state.frame_url(element.map_or(&state.current, |element| &element.frame.world().frame))
}

/// The address of the frame that gets the files, which for a chooser is the frame that opened it.
fn upload_url(shared: &Shared, element: Option<&Element>) -> Url {
    let opener = {
        let state = shared.lock();
        let world = state.activity.armed.first().filter(|_| element.is_none());
        world.and_then(|world| state.addresses_from(&world.frame).into_iter().find(Url::has_host))
    };
    opener.unwrap_or_else(|| frame_url(shared, element))
}
