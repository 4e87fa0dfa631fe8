//! Putting text into fields, and pressing keys.

use serde::Deserialize;
use serde_json::{Value, json};
use wend_core::keys::Chord;
use wend_core::policy::{Gesture, Input};
use wend_core::secret::Revealed;

use super::input::{Command, keystroke};
use super::{Plan, Typing};
use crate::script::Call;
use crate::state::Landing;
use crate::{Context, Element, Error, Kind, Result, Traits};

/// What became of a text that was sent to a field.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Receipt {
    /// The browser put it into the field, which the page could have prevented.
    pub entered: bool,
    /// The document changed after it.
    pub answered: bool,
    /// The field cannot be seen, and only takes the keys for something that the page draws.
    pub proxy: bool,
}

/// Whether the field needs keys to select its text or to go to the end of it. Editors keep a selection of their own, and
/// may have rendered only a part of their text. But a block editor widens Select All to the other blocks, above all
/// from an empty one, and a terminal would pass the keys on.
fn selects_by_keys(traits: &Traits) -> bool {
    traits.kind != Kind::Text && !traits.empty && !traits.among_blocks && !traits.terminal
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

impl Context {
    pub(super) async fn type_into(
        &self,
        field: &Element,
        traits: &Traits,
        text: &str,
        append: bool,
        how: Typing,
        plan: Plan,
    ) -> Result<()> {
        if !traits.boxes.is_empty() {
            return self.type_code(field, traits, text).await;
        }
        let by_keys = selects_by_keys(traits);
        // Select All from a caret selects one block, where from a whole block it may select them all.
        let select = !(append || (by_keys && traits.kind == Kind::Rich));
        let request = json!({ "select": select, "amongBlocks": traits.among_blocks, "plan": plan });
        self.ask::<()>(field, "focusToType", request).await?;
        let mut strokes = Vec::new();
        if by_keys {
            strokes.push(keystroke(&if append { Chord::to_end_of_text() } else { Chord::select_all() }));
        }
        // In an empty field, Backspace deletes the block or the tag before it.
        if !append && !traits.empty && !traits.terminal && (text.is_empty() || how == Typing::Keys) {
            strokes.push(named("Backspace"));
            if !self.strike(std::mem::take(&mut strokes)).await? || !self.erase(field, traits).await? {
                return Ok(());
            }
        }
        let last = text.char_indices().next_back().map_or(0, |(at, _)| at);
        let (inserted, keyed) = match how {
            Typing::Insert => (text, ""),
            Typing::InsertThenKey => text.split_at(last),
            Typing::Keys => ("", text),
            Typing::Paste => ("", ""),
        };
        if traits.among_blocks && traits.paragraph {
            strokes.extend(insert_lines(inserted));
        } else if !inserted.is_empty() {
            strokes.push(insert(inserted));
        }
        strokes.extend(keyed.chars().map(typed));
        if self.strike(strokes).await? && how == Typing::Paste && !text.is_empty() {
            let taken: bool = self.ask(field, "paste", json!({ "text": text })).await?;
            if !taken {
                self.dispatch(insert(text)).await?;
            }
        }
        Ok(())
    }

    /// What became of the text that was last sent to `field`.
    pub async fn text_receipt(&self, field: &Element) -> Result<Receipt> {
        self.ask(field, "textReceipt", json!({})).await
    }

    /// The texts of the blocks that stood beside `field` when it was typed into, and that the page no longer has.
    pub async fn lost_neighbours(&self, field: &Element) -> Result<Vec<String>> {
        match self.call(Call::new(&field.world, "lostNeighbours", Value::Null)).await {
            Err(Error::Replaced | Error::Dialog(_)) => Ok(Vec::new()),
            lost => lost,
        }
    }

    /// Each box is given the focus, whether or not the page passes it along.
    async fn type_code(&self, first: &Element, traits: &Traits, code: &str) -> Result<()> {
        let mut characters = code.chars();
        for (at, held) in traits.boxes.iter().enumerate() {
            let stroke = match characters.next() {
                Some(c) => typed(c),
                None if held.is_empty() || code.chars().count() == 1 => continue,
                None => named("Delete"),
            };
            self.ask::<()>(first, "focusField", json!({ "select": true, "box": at })).await?;
            if !self.strike(vec![stroke]).await? {
                break;
            }
        }
        Ok(())
    }

    /// A mask may ignore the selection, and give up one character for each Backspace.
    async fn erase(&self, field: &Element, traits: &Traits) -> Result<bool> {
        let mut before = None;
        for _ in traits.value.chars().filter(|_| traits.kind == Kind::Text) {
            let held = self.inspect(field).await?.value;
            if held.is_empty() || before.replace(held.clone()) == Some(held) {
                break;
            }
            if !self.strike(vec![named("End"), named("Backspace")]).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Sends one stroke after another, and says whether all of them got through.
    async fn strike(&self, strokes: Vec<Vec<Command>>) -> Result<bool> {
        for stroke in strokes {
            if !self.dispatch(stroke).await? || self.has_missed() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The guard's report can come after the browser has acknowledged the input, but not after the page's next answer.
    fn has_missed(&self) -> bool {
        matches!(self.shared.lock().activity.landing, Landing::Missed(_))
    }

    pub(super) async fn press_in(&self, element: &Element, chords: &[Chord]) -> Result<()> {
        self.ask::<()>(element, "focusField", json!({ "select": false })).await?;
        for chord in chords {
            if !self.press(chord).await? {
                break;
            }
        }
        Ok(())
    }

    /// Says whether the chord got through.
    async fn press(&self, chord: &Chord) -> Result<bool> {
        match Gesture::of(chord) {
            Gesture::Paste => Ok(self.press_paste(chord).await? && !self.has_missed()),
            _ => self.strike(vec![keystroke(chord)]).await,
        }
    }

    /// Presses keys for as long as `checked` stays true of the next one, and says how many that was. The guard may have
    /// stopped the last of them, which is known only once the page has settled.
    pub(super) async fn press_at_focus(&self, chords: &[Chord], checked: &Input, round: u32) -> Result<usize> {
        let may_go_on = matches!(checked.gesture, Gesture::Key | Gesture::Pass);
        for (at, chord) in chords.iter().enumerate() {
            let is_same =
                async || self.under_key(Some(chord), round).await.is_ok_and(|now| now.cause.input.is_like(checked));
            if at > 0 && !(may_go_on && is_same().await && !self.has_missed()) {
                return Ok(at);
            }
            if !self.press(chord).await? {
                return Ok(at + 1);
            }
        }
        Ok(chords.len())
    }

    pub(super) async fn confide(&self, field: &Element, text: &Revealed, append: bool, keys: bool) -> Result<()> {
        self.shared.lock().document(&field.world).into_iter().for_each(|document| {
            document.secrets.retain(|name| !text.names.contains(name));
            document.secrets.extend(text.names.iter().cloned());
        });
        self.set(field, "typeSecret", json!({ "text": text.expose(), "append": append, "keys": keys })).await
    }
}
