//! Typing a secret, whose value exists only between here and the one field that the policy has cleared for it, and
//! noticing any other password that is typed.

use wend_browser::{Element, FieldInfo, Kind, Op, fetch_secret};
use wend_core::flow::FieldKind;
use wend_core::policy::{Checkable, Facts};
use wend_core::secret::{Revealed, mentions_secret, pieces};
use wend_core::value::holds;
use wend_core::verb::Verb;

use super::{Pipeline, if_reachable};
use crate::error::{Error, Result};

/// Placeholders are filled in only where text is typed. The policy refuses one in an address or script.
pub fn check_placeholders(verb: &Verb) -> Result<()> {
    let is_misplaced = match verb {
        Verb::Select { values, .. } => values.iter().any(|value| mentions_secret(value)),
        Verb::Dialog { text: Some(text), .. } => mentions_secret(text),
        _ => false,
    };
    if is_misplaced { Err(Error::input("a secret can go only into a text field")) } else { Ok(()) }
}

impl Pipeline<'_> {
    /// From here on, no record holds a text that is meant for a password field, whether or not it gets there.
    pub(super) fn note_field(&mut self, kind: FieldKind) {
        let before = self.log.field;
        self.log.field = before.max(Some(kind));
        let typed = self.step.and_then(|step| step.verb.typed_text());
        if let Some(text) = typed.filter(|_| kind == FieldKind::Password && before != Some(kind)) {
            // Keys may go on to another field, or press Enter.
            let parts = pieces(text).into_iter().flat_map(|piece| piece.split(['\t', '\n']));
            parts.for_each(|part| self.page.context().passwords().add(None, part));
        }
    }

    /// The policy knows a password field by its label too.
    pub(super) fn note_field_of_checks(&mut self, has_succeeded: bool) {
        let inputs = self.log.checks.iter().filter_map(|check| match &check.facts {
            Facts::Input(input) => Some(input.is_confidential() && input.control.takes_credential()),
            _ => None,
        });
        match inputs.max().or(has_succeeded.then_some(false)) {
            Some(true) => self.note_field(FieldKind::Password),
            Some(false) => self.note_field(FieldKind::Plain),
            None => {}
        }
    }

    /// Whether the text names any secret. It is an error if it names one that there is not.
    pub(super) fn names_secret(&self, text: &str) -> Result<bool> {
        Ok(self.page.context().vault().outline(text).map_err(Error::input)?.is_some())
    }

    /// The text with its secrets filled in. `typing` makes the op that is to type it. A secret's command runs only once
    /// the policy has allowed that op, and at most once in a step.
    async fn reveal(&mut self, text: &str, typing: impl Fn(Revealed) -> Op) -> Result<Revealed> {
        let (vault, lacking) = (self.page.context().vault(), || Error::input("the text names no secret"));
        let outline = vault.outline(text).map_err(Error::input)?.ok_or_else(lacking)?;
        for name in outline.names.iter().filter(|name| vault.command_of(name).is_some()) {
            if !self.fetched.iter().any(|own| own.name == *name) {
                let facts = self.page.prepare(typing(outline.clone())).await?.facts().clone();
                drop(self.permit(facts).await?);
                self.fetched.extend(fetch_secret(vault, name).await.map_err(Error::failed)?);
                self.renew_deadline();
            }
        }
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        vault.reveal(text, now, &self.fetched).map_err(Error::input)?.ok_or_else(lacking)
    }

    /// Types a text that has placeholders.
    pub(super) async fn type_secret(
        &mut self,
        field: &Element,
        info: &FieldInfo,
        text: &str,
        append: bool,
    ) -> Result<()> {
        let label = &field.label;
        if !matches!(info.kind, Kind::Text | Kind::Rich) {
            return Err(Error::failed(format!("{label} is no text field, and a secret can go only into one")));
        }
        let typing = |text| Op::TypeSecret { element: field.clone(), text, append, keys: info.hears_keys };
        let text = Box::pin(self.reveal(text, typing)).await?;
        let wanted = format!("{}{}", if append && info.boxes.is_empty() { &info.value } else { "" }, text.expose());
        // The step is recorded with its placeholder.
        self.log.is_public = text.only_secrets;
        self.execute(typing(text)).await?;
        // A field that submits itself, as the last box of a code does, may be gone by now.
        let Some(after) = if_reachable(field.inspect().await)? else { return Ok(()) };
        let held = if after.boxes.is_empty() { after.value } else { after.boxes.concat() };
        if held == wanted || (after.input_type != "password" && holds(&held, &wanted)) {
            self.log.set.extend(label.reference);
            return Ok(());
        }
        Err(Error::failed(format!("{label} did not keep the secret")))
    }
}
