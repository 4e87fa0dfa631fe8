//! Putting text into fields, and pressing keys.

use std::sync::Arc;

use serde_json::json;
use wend_core::keys::Chord;
use wend_core::policy::{Gesture, Input};

use super::Typing;
use super::clipboard::press_paste;
use super::input::{Command, dispatch, keystroke};
use super::prepare::under_key;
use crate::Result;
use crate::element::Element;
use crate::script::call::{self, Arm};
use crate::script::types::{FieldInfo, Kind};
use crate::state::{Delivery, Shared};
use crate::tabs::Tabs;

/// Whether the field needs keys to select its text or to go to the end of it. Editors keep a selection of their own, and
/// may have rendered only a part of their text. But a block editor widens Select All to the other blocks, above all
/// from an empty one, and a terminal would pass the keys on.
fn selects_by_keys(info: &FieldInfo) -> bool {
    info.kind != Kind::Text && !info.empty && !info.among_blocks && !info.terminal
}

fn named(key: &'static str) -> Vec<Command> {
    keystroke(&Chord::known(key))
}

fn insert(text: &str) -> Vec<Command> {
    vec![("Input.insertText", json!({ "text": text }))]
}

/// Inserts a text into one block of a block editor, which would run the paragraphs of a plain insertion together.
/// Each line break is an editing command on a key that means nothing, since Enter would split the block.
fn insert_lines(text: &str) -> Vec<Vec<Command>> {
    let line_break = json!({ "type": "rawKeyDown", "key": "Unidentified", "commands": ["insertLineBreak"] });
    let mut strokes = Vec::new();
    for (at, line) in text.split('\n').enumerate() {
        strokes.extend((at > 0).then(|| vec![("Input.dispatchKeyEvent", line_break.clone())]));
        strokes.extend((!line.is_empty()).then(|| insert(line)));
    }
    strokes
}

/// A line break or tab is inserted, since its key would submit the form or leave the field.
fn typed(c: char) -> Vec<Command> {
    if c.is_control() { insert(&c.to_string()) } else { keystroke(&Chord::typing(c)) }
}

pub async fn type_into(
    field: &Element,
    info: &FieldInfo,
    text: &str,
    append: bool,
    how: Typing,
    plan: Option<Arm>,
) -> Result<()> {
    let shared = field.frame.shared();
    if !info.boxes.is_empty() {
        return type_code(shared, field, info, text).await;
    }
    let by_keys = selects_by_keys(info);
    // Select All from a caret selects one block, where from a whole block it may select them all.
    let select = !(append || (by_keys && info.kind == Kind::Rich));
    field.evaluate(call::FocusToType { id: field.id, select, among_blocks: info.among_blocks, plan }).await?;
    let mut strokes = Vec::new();
    if by_keys || how == Typing::InsertWhole {
        strokes.push(keystroke(&if append { Chord::to_end_of_text() } else { Chord::select_all() }));
    }
    // In an empty field, Backspace deletes the block or the tag before it.
    if !append && !info.empty && !info.terminal && (text.is_empty() || how == Typing::Keys) {
        strokes.push(named("Backspace"));
        if !send_strokes(shared, std::mem::take(&mut strokes)).await? || !erase(shared, field, info).await? {
            return Ok(());
        }
    }
    let last = text.char_indices().next_back().map_or(0, |(at, _)| at);
    let (inserted, keyed) = match how {
        Typing::Insert | Typing::InsertWhole => (text, ""),
        Typing::InsertThenKey => text.split_at(last),
        Typing::Keys => ("", text),
        Typing::Paste => ("", ""),
    };
    if info.among_blocks && info.paragraph {
        strokes.extend(insert_lines(inserted));
    } else if !inserted.is_empty() {
        strokes.push(insert(inserted));
    }
    strokes.extend(keyed.chars().map(typed));
    strokes.extend((how == Typing::InsertWhole).then(|| named("Shift")));
    if send_strokes(shared, strokes).await? && how == Typing::Paste && !text.is_empty() {
        let taken = field.evaluate(call::Paste { id: field.id, text }).await?;
        if !taken {
            dispatch(shared, insert(text)).await?;
        }
    }
    Ok(())
}

/// Each box is given the focus, whether or not the page passes it along.
async fn type_code(shared: &Arc<Shared>, first: &Element, info: &FieldInfo, code: &str) -> Result<()> {
    let mut characters = code.chars();
    for (at, held) in info.boxes.iter().enumerate() {
        let stroke = match characters.next() {
            Some(c) => typed(c),
            None if held.is_empty() || code.chars().count() == 1 => continue,
            None => named("Delete"),
        };
        first.evaluate(call::FocusField { id: first.id, select: true, r#box: Some(at) }).await?;
        if !send_strokes(shared, vec![stroke]).await? {
            break;
        }
    }
    Ok(())
}

/// A mask may ignore the selection, and give up one character for each Backspace.
async fn erase(shared: &Arc<Shared>, field: &Element, info: &FieldInfo) -> Result<bool> {
    let mut before = None;
    for _ in info.value.chars().filter(|_| info.kind == Kind::Text) {
        let held = field.inspect().await?.value;
        if held.is_empty() || before.replace(held.clone()) == Some(held) {
            break;
        }
        if !send_strokes(shared, vec![named("End"), named("Backspace")]).await? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Sends one stroke after another, and says whether all of them got through.
async fn send_strokes(shared: &Arc<Shared>, strokes: Vec<Vec<Command>>) -> Result<bool> {
    for stroke in strokes {
        if !dispatch(shared, stroke).await? || has_missed(shared) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The guard's report can come after the browser has acknowledged the input, but not after the page's next answer.
fn has_missed(shared: &Arc<Shared>) -> bool {
    matches!(shared.lock().activity.delivery, Delivery::Missed(_))
}

pub async fn press_in(shared: &Arc<Shared>, element: &Element, chords: &[Chord]) -> Result<()> {
    element.evaluate(call::FocusField { id: element.id, select: false, r#box: None }).await?;
    for chord in chords {
        if !press(shared, chord).await? {
            break;
        }
    }
    Ok(())
}

/// Says whether the chord got through.
async fn press(shared: &Arc<Shared>, chord: &Chord) -> Result<bool> {
    match Gesture::of(chord) {
        Gesture::Paste => Ok(press_paste(shared, chord).await? && !has_missed(shared)),
        _ => send_strokes(shared, vec![keystroke(chord)]).await,
    }
}

/// Presses keys for as long as `checked` stays true of the next one, and says how many that was. The guard may have
/// stopped the last of them, which is known only once the page has settled.
pub async fn press_at_focus(tabs: &Tabs, chords: &[Chord], checked: &Input, round: u32) -> Result<usize> {
    let may_go_on = matches!(checked.gesture, Gesture::Key | Gesture::Pass);
    for (at, chord) in chords.iter().enumerate() {
        let is_same =
            async || under_key(tabs, Some(chord), round).await.is_ok_and(|now| now.cause.input.is_like(checked));
        if at > 0 && !(may_go_on && is_same().await && !has_missed(&tabs.shared)) {
            return Ok(at);
        }
        if !press(&tabs.shared, chord).await? {
            return Ok(at + 1);
        }
    }
    Ok(chords.len())
}
