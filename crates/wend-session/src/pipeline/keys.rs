//! Key presses, sent to whatever has the focus. The policy sees each element that the focus comes to.

use wend_browser::Op;
use wend_core::keys::Chord;
use wend_core::matching::Purpose;
use wend_core::secret::pieces;
use wend_core::target::{Target, is_toggle};

use super::Pipeline;
use crate::error::{Error, Result};

const MAX_TYPED_KEYS: usize = 10_000;
/// How often in a row the focus may move away between the check and the key.
const MAX_FOCUS_LOSSES: usize = 5;

impl Pipeline<'_> {
    pub(super) async fn press_step(&mut self, key: &str) -> Result<()> {
        let chord: Chord = key.parse().map_err(|error| Error::input(format!("{error}")))?;
        let ended = self.log.open_edit.take().filter(|_| chord.key.key == "Tab");
        self.press(vec![chord]).await?;
        match ended {
            Some(edit) => edit.check_after_tab(self).await,
            None => Ok(()),
        }
    }

    pub(super) async fn press(&mut self, mut chords: Vec<Chord>) -> Result<()> {
        self.log.is_open_ended = true;
        let mut focus_losses = 0;
        while !chords.is_empty() && self.page.dialog().is_none() {
            let (sent, settled) = self.execute(Op::Press { element: None, chords: chords.clone() }).await?;
            self.mention_chooser(&settled);
            let sent = sent.as_u64().map_or(chords.len(), |sent| sent as usize) - usize::from(settled.missed());
            focus_losses = if sent == 0 { focus_losses + 1 } else { 0 };
            if focus_losses == MAX_FOCUS_LOSSES {
                return Err(Error::failed(
                    "the page keeps moving the focus, so the keys were stopped. Fill the field instead",
                ));
            }
            chords.drain(..sent);
        }
        match self.page.dialog().filter(|_| !chords.is_empty()) {
            Some(dialog) => Err(wend_browser::Error::Dialog(dialog).into()),
            None => Ok(()),
        }
    }

    /// Gives a field the focus, with the caret at its end. One that has the focus keeps its caret.
    async fn focus(&mut self, target: &Target) -> Result<()> {
        let element = self.resolve(target, Purpose::Fill).await?;
        let (field, _) = self.field(element).await?;
        // A space or a line break would press it.
        if matches!(&*field.label.role, "button" | "link") || is_toggle(&field.label.role) {
            return Err(Error::failed(format!("{} takes no text. Click it instead", field.label)));
        }
        if self.page.focused().await?.is_some_and(|focused| focused.is(&field)) {
            return Ok(());
        }
        self.perform(Op::Press { element: Some(field), chords: Vec::new() }).await
    }

    pub(super) async fn type_keys(&mut self, text: &str, target: Option<&Target>) -> Result<()> {
        if text.len() > MAX_TYPED_KEYS {
            return Err(Error::input(format!(
                "that is more than {MAX_TYPED_KEYS} key presses. Fill the field instead"
            )));
        }
        self.names_secret(text)?;
        if let Some(target) = target {
            self.focus(target).await?;
        }
        for piece in pieces(text) {
            if !self.names_secret(piece)? {
                let key = |c| match c {
                    '\t' => Chord::known("Tab"),
                    '\n' => Chord::known("Enter"),
                    c => Chord::typing(c),
                };
                self.press(piece.chars().map(key).collect()).await?;
                continue;
            }
            let field =
                self.page.focused().await?.ok_or_else(|| Error::failed("no field has the focus. Fill one instead"))?;
            self.type_secret(&field, &field.inspect().await?, piece, true).await?;
        }
        self.log.is_public = true;
        Ok(())
    }
}
