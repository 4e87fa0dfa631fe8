//! Before input that may send a form, the fields that were set in it must still hold their values.

use wend_browser::{ChangeScope, ChangedField, Element, InputOutcome, Op, Prepared, Settled};
use wend_core::declaration::Class;
use wend_core::keys::{CONTROL, Chord, META};
use wend_core::policy::{Gesture, Input};
use wend_core::target::is_toggle;
use wend_core::text::fold_label;
use wend_core::value::is_reformatted;
use wend_core::verb::Button;

use super::Pipeline;
use super::fill::shown;
use crate::error::{Error, Result};

const MAX_NAMED: usize = 5;
/// The names of buttons that leave or empty a form.
const DISCARDING: &[&str] = &["cancel", "close", "back", "previous", "reset", "clear", "discard", "undo", "×"];

/// What an input means for the fields that were set before it.
#[derive(Clone, Copy)]
struct FormEffect {
    may_send: bool,
    scope: ChangeScope,
}

impl FormEffect {
    fn sending(scope: ChangeScope) -> Self {
        Self { may_send: true, scope }
    }

    fn editing(scope: ChangeScope) -> Self {
        Self { may_send: false, scope }
    }

    /// `None` for an op that neither sends a form nor changes a field on purpose.
    fn of(op: &Op, input: Option<&Input>) -> Option<Self> {
        Some(match (op, input) {
            (Op::Click { button: Button::Left, .. }, Some(input)) => Self::of_press(input),
            (Op::Press { chords, .. }, Some(input)) => Self::of_key(chords.first()?, input),
            (Op::TypeSecret { .. }, _) => Self::editing(ChangeScope::Own),
            (Op::Hover { .. } | Op::SetFiles { .. } | Op::SwitchTab(_) | Op::CloseTab(_), _) => return None,
            _ => Self::editing(ChangeScope::All),
        })
    }

    /// Any element may be a scripted Save button, unless it is known to be something else.
    fn of_press(input: &Input) -> Self {
        let control = &input.control;
        let discards = || DISCARDING.contains(&fold_label(&control.name).as_str());
        match control.role.as_str() {
            _ if control.submits && !discards() => Self::sending(ChangeScope::All),
            role if is_toggle(role) || !control.field.is_empty() => Self::editing(ChangeScope::Own),
            "option" | "combobox" | "listbox" | "slider" => Self::editing(ChangeScope::Picked),
            "tab" | "treeitem" => Self::editing(ChangeScope::All),
            _ if control.leads_away || discards() => Self::editing(ChangeScope::All),
            _ => Self::sending(ChangeScope::All),
        }
    }

    fn of_key(chord: &Chord, input: &Input) -> Self {
        let is_command = chord.modifiers & (CONTROL | META) != 0;
        let is_in_field = !input.control.field.is_empty() || (input.sent_form().is_some() && !input.control.submits);
        match input.gesture {
            _ if is_command && ["s", "S", "Enter"].contains(&chord.key.key.as_str()) => {
                Self::sending(ChangeScope::Entered)
            }
            Gesture::Enter if is_in_field => Self::sending(ChangeScope::Entered),
            Gesture::Enter | Gesture::Space | Gesture::Click => Self::of_press(input),
            Gesture::Pass if chord.key.key == "Escape" => Self::editing(ChangeScope::Entered),
            Gesture::Pass => Self::editing(ChangeScope::Completed),
            _ => Self::editing(ChangeScope::Own),
        }
    }
}

fn describe(field: &ChangedField) -> String {
    let ChangedField { label, expected, now, confidential } = field;
    if *confidential {
        format!("{label} no longer holds what was entered")
    } else if is_toggle(&label.role) {
        format!("{label} was {expected}, and is now {now}")
    } else {
        format!("{label} was set to {}, and now holds {}", shown(expected), shown(now))
    }
}

impl Pipeline<'_> {
    /// Records and returns the `result` of setting `field`. `choice` is the option that a dropdown was given.
    pub(super) fn note_set(&self, field: &Element, choice: Option<&str>, result: Result<()>) -> Result<()> {
        match result {
            Ok(()) => field.note_set_field(choice, self.log.has_confidential_input()),
            Err(_) => field.forget_set_field(),
        }
        result
    }

    /// Whether the step sets a field. If so, its input sends no form, and changes to other fields are not intended.
    fn is_setting(&self) -> bool {
        self.step.is_some_and(|step| step.verb.class() == Class::SetField)
    }

    /// Fails if the op may send a field that the page has changed since it was set. The error is given once, so that a
    /// caller who accepts the page's value can go on. The result is for [`Self::accept_changes`].
    pub(super) async fn check_set_fields(&self, op: &Op, prepared: &Prepared) -> Result<Option<ChangeScope>> {
        let effect = FormEffect::of(op, prepared.input()).filter(|_| !self.is_setting() && self.page.has_set_fields());
        let Some(FormEffect { may_send, scope }) = effect else { return Ok(None) };
        // The answer to a dialog belongs to the input that opened it.
        if matches!(op, Op::Answer { .. }) {
            return Ok(Some(scope));
        }
        let mut changed = self.page.before_input(prepared, may_send).await?;
        changed.retain(|field| !is_reformatted(&field.now, &field.expected));
        if changed.is_empty() {
            return Ok(Some(scope));
        }
        let mut named: Vec<_> = changed.iter().take(MAX_NAMED).map(describe).collect();
        if changed.len() > MAX_NAMED {
            named.push(format!("{} more have changed", changed.len() - MAX_NAMED));
        }
        Err(Error::failed(format!(
            "{}. The page changed that, so the form was not sent. Set it again, after the step that changes it",
            named.join("; ")
        )))
    }

    /// Accepts as intended what an op changed within `scope`. Fields that went out in a write are no longer tracked.
    pub(super) fn accept_changes(&self, scope: Option<ChangeScope>, settled: &Settled) {
        let Some(scope) = scope.filter(|_| !settled.missed()) else { return };
        let wrote = self.ledger(|ledger| ledger.latest_writing_input() == Some(ledger.input()));
        let outcome = match (wrote && settled.failed_status.is_none(), settled.sent) {
            (true, _) => InputOutcome::Write,
            (false, true) => InputOutcome::Request,
            (false, false) => InputOutcome::Nothing,
        };
        self.page.after_input(scope, outcome);
    }
}
