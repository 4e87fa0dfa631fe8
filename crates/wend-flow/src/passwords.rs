//! The passwords among a run's variables and literals.

use wend_core::flow::{FieldKind, Instruction, KnownFields, ParsedFlow, Variables, names_password};
use wend_core::secret::Passwords;
use wend_core::verb::Slot;

/// Notes the variables that are passwords by their names, or by what an earlier run has seen.
pub fn note_variables(passwords: &Passwords, fields: &KnownFields, variables: &Variables) {
    for (name, value) in variables.iter() {
        if names_password(name) || fields.get(name) == Some(FieldKind::Password) {
            passwords.add(Some(name), value);
        }
        passwords.add_from_addresses(value);
    }
}

/// Notes all that is known to be a password before the first step, so that no earlier line shows it.
pub fn note_flow(passwords: &Passwords, fields: &KnownFields, variables: &Variables, flow: &ParsedFlow) {
    flow.note_evident_fields(fields);
    note_variables(passwords, fields, variables);
    let filled = |text: &str| variables.substitute(text, Slot::Text).unwrap_or_default();
    for template in flow.password_arguments(fields) {
        passwords.add(None, &filled(template));
    }
    for line in &flow.lines {
        for text in line.password_texts() {
            passwords.add(None, &filled(&text));
        }
        if let Instruction::Do(goal) = &line.instruction {
            passwords.add_from_goal(&filled(goal));
        }
    }
}
