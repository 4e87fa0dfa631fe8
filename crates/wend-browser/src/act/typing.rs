//! Putting text into fields, and pressing keys.

use serde_json::json;
use wend_core::keys::Chord;
use wend_core::policy::{Gesture, Input};
use wend_core::secret::Revealed;

use super::input::{Command, keystroke};
use super::{Plan, Typing};
use crate::state::Landing;
use crate::{Context, Element, Kind, Result, Traits};

fn named(key: &'static str) -> Vec<Command> {
    keystroke(&Chord::known(key))
}

fn insert(text: &str) -> Vec<Command> {
    vec![("Input.insertText", json!({ "text": text }))]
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
        self.ask::<()>(field, "focusField", json!({ "select": !append, "plan": plan })).await?;
        let mut strokes = Vec::new();
        // Editors keep a selection of their own, and may have rendered only a part of their text.
        if traits.kind != Kind::Text {
            strokes.push(keystroke(&if append { Chord::to_end_of_text() } else { Chord::select_all() }));
        }
        if !append && (text.is_empty() || (how == Typing::Keys && !traits.value.is_empty())) {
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
        strokes.extend((!inserted.is_empty()).then(|| insert(inserted)));
        strokes.extend(keyed.chars().map(typed));
        if self.strike(strokes).await? && how == Typing::Paste && !text.is_empty() {
            let taken: bool = self.ask(field, "paste", json!({ "text": text })).await?;
            if !taken {
                self.dispatch(insert(text)).await?;
            }
        }
        Ok(())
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
        self.strike(chords.iter().map(keystroke).collect()).await.map(drop)
    }

    /// Presses keys for as long as `checked` stays true of the next one, and says how many that was. The guard may have
    /// stopped the last of them, which is known only once the page has settled.
    pub(super) async fn press_at_focus(&self, chords: &[Chord], checked: &Input, round: u32) -> Result<usize> {
        let may_go_on = matches!(checked.gesture, Gesture::Key | Gesture::Pass);
        for (at, chord) in chords.iter().enumerate() {
            let is_same =
                async || self.under_key(Some(chord), round).await.is_ok_and(|now| now.cause.input == *checked);
            if at > 0 && !(may_go_on && is_same().await && !self.has_missed()) {
                return Ok(at);
            }
            if !self.strike(vec![keystroke(chord)]).await? {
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
        self.set(field, "confide", json!({ "text": text.expose(), "append": append, "keys": keys })).await
    }
}
