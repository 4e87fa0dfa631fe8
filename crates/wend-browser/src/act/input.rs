//! Trusted mouse and keyboard events. Those that belong together are sent at once, and awaited together.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::Instant;
use wend_core::keys::{ALT, CONTROL, Chord, Key, META};
use wend_core::policy::Gesture;
use wend_core::verb::Button;

use crate::frame::Frame;
use crate::protocol::is_gone;
use crate::script::types::Point;
use crate::state::{Shared, State};
use crate::{Error, Result};

/// How long a page's listeners may take over one event.
const INPUT_TIMEOUT: Duration = Duration::from_secs(8);
/// Two taps within this time and this many CSS pixels may be a double tap.
const DOUBLE_TAP_TIME: Duration = Duration::from_millis(410);
const DOUBLE_TAP_DISTANCE: f64 = 100.0;

pub type Command = (&'static str, Value);

pub fn mouse(kind: &str, point: Point, button: Option<Button>, count: u8) -> Command {
    let mut params = json!({ "type": kind, "x": point.x, "y": point.y });
    if let Some(button) = button {
        let bit = match button {
            Button::Left => 1,
            Button::Right => 2,
            Button::Middle => 4,
        };
        params["button"] = json!(button);
        params["buttons"] = if kind == "mouseReleased" { 0 } else { bit }.into();
        params["force"] = if kind == "mouseReleased" { 0.0 } else { 0.5 }.into();
        params["clickCount"] = count.into();
    }
    ("Input.dispatchMouseEvent", params)
}

fn key(kind: &str, key: &Key, modifiers: u8) -> Command {
    let mut params = json!({ "type": kind, "key": key.key, "code": key.code, "windowsVirtualKeyCode": key.key_code, "modifiers": modifiers });
    if let (Some(text), "keyDown") = (&key.text, kind) {
        params["text"] = text.as_str().into();
    }
    // An access key is looked up by this.
    if kind == "keyDown" && modifiers & ALT != 0 && key.key.chars().count() == 1 {
        params["unmodifiedText"] = key.key.as_str().into();
    }
    // On macOS the menu bar carries out editing shortcuts, and CDP goes past it.
    if cfg!(target_os = "macos") && kind == "keyDown" && matches!(modifiers, CONTROL | META) {
        let shortcuts = [("a", "selectAll"), ("c", "copy"), ("x", "cut")];
        if let Some((_, command)) = shortcuts.into_iter().find(|(letter, _)| key.key == *letter) {
            params["commands"] = json!([command]);
        }
    }
    ("Input.dispatchKeyEvent", params)
}

pub fn keystroke(chord: &Chord) -> Vec<Command> {
    let held: Vec<_> = chord.held().collect();
    let mut modifiers = 0;
    let mut commands = Vec::new();
    for (bit, modifier) in &held {
        modifiers |= bit;
        commands.push(key("keyDown", modifier, modifiers));
    }
    let (method, mut down) = key("keyDown", &chord.key, modifiers);
    if Gesture::of(chord) == Gesture::Paste {
        // An editing command takes the place of the key's own effect, and this one does nothing. See `clipboard.rs`.
        down["commands"] = json!(["defaultParagraphSeparator"]);
    }
    commands.extend([(method, down), key("keyUp", &chord.key, modifiers)]);
    for (bit, modifier) in held.iter().rev() {
        modifiers &= !bit;
        commands.push(key("keyUp", modifier, modifiers));
    }
    commands
}

/// Sends input to the tab that the action began in, and says whether that tab can take more. A dialog holds back
/// the browser's answer until the dialog is closed, and a tab that closes itself never gives one.
pub async fn dispatch(shared: &Arc<Shared>, commands: Vec<Command>) -> Result<bool> {
    let (world, session) = {
        let state = shared.lock();
        let world = state.activity.armed.first().cloned().ok_or(Error::Replaced)?;
        match state.tab_of_frame(&world.frame).filter(|tab| tab.check().is_ok()) {
            Some(tab) => (world, tab.session.clone()),
            None => return Ok(false),
        }
    };
    let replies = try_join_all(
        commands.into_iter().map(|(method, params)| shared.cdp.call::<IgnoredAny>(&session, method, params)),
    );
    let is_stopped = |state: &mut State| !state.tabs.iter().any(|tab| tab.session == session && tab.check().is_ok());
    tokio::select! {
        replies = replies => match replies {
            Err(Error::Protocol { message, .. }) if is_gone(&message) => Ok(false),
            replies => replies.map(|_| true),
        },
        stopped = shared.until(Instant::now() + INPUT_TIMEOUT, |state| is_stopped(state).then_some(false)) => {
            // A listener that makes a synchronous request waits with it at the gate.
            stopped.or_else(|| shared.lock().held().map(|_| false)).ok_or_else(|| Frame::new(shared, world).stall())
        }
    }
}

pub async fn move_pointer(shared: &Arc<Shared>, point: Point, pressed: bool) -> Result<()> {
    dispatch(shared, vec![mouse("mouseMoved", point, pressed.then_some(Button::Left), 0)]).await.map(drop)
}

async fn tap(shared: &Arc<Shared>, point: Point) -> Result<()> {
    // The browser itself joins two quick taps into a double click, and no parameter tells it not to.
    let last = shared.lock().last_tap.filter(|(_, (x, y))| (x - point.x).hypot(y - point.y) < DOUBLE_TAP_DISTANCE);
    if let Some((when, _)) = last {
        tokio::time::sleep_until(when + DOUBLE_TAP_TIME).await;
    }
    let touch = |kind, points| ("Input.dispatchTouchEvent", json!({ "type": kind, "touchPoints": points }));
    let events = vec![touch("touchStart", json!([{ "x": point.x, "y": point.y }])), touch("touchEnd", json!([]))];
    let sent = dispatch(shared, events).await;
    shared.lock().last_tap = Some((Instant::now(), (point.x, point.y)));
    sent.map(drop)
}

pub async fn click(shared: &Arc<Shared>, point: Point, button: Button, count: u8, modifiers: u8) -> Result<()> {
    // What a finger cannot do is left to a mouse, as on a tablet that has one.
    if (button, count, modifiers) == (Button::Left, 1, 0) && shared.emulation.lock().device.is_some() {
        return tap(shared, point).await;
    }
    // A list that opens under a resting pointer may put off that hover until the next move. Were that the move to
    // our row, the list would take the click for the other one.
    if let Some((right, down)) = point.resting {
        move_pointer(shared, Point::at(point.x + right, point.y + down), false).await?;
    }
    let event = |kind, nth| {
        let (method, mut params) = mouse(kind, point, Some(button), nth);
        params["modifiers"] = modifiers.into();
        (method, params)
    };
    let clicks = (1..=count).flat_map(|nth| ["mousePressed", "mouseReleased"].map(|kind| event(kind, nth)));
    dispatch(shared, [mouse("mouseMoved", point, None, 0)].into_iter().chain(clicks).collect()).await.map(drop)
}
