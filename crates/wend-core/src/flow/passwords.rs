//! Which of a flow's variables are passwords: by what its text says, and by the fields that its runs have met.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Instruction, Line, ParsedFlow, placeholders, variable_key};
use crate::policy::Control;
use crate::secret::password_places;
use crate::target::Target;
use crate::verb::{Slot, Verb};

/// Whether a variable, a column or a field of this name holds a password.
pub fn names_password(name: &str) -> bool {
    Control { field: "text".into(), name: name.into(), ..Control::default() }.takes_credential()
}

/// The kind of field that a variable goes into. A password stays one, wherever else it goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldKind {
    Plain,
    Password,
}

/// The kind of field for each [`variable_key`].
pub type FieldKinds = BTreeMap<String, FieldKind>;

/// What is known of the variables of one flow. Clones share it, so each run tells the others.
#[derive(Debug, Clone, Default)]
pub struct KnownFields(Arc<Mutex<FieldKinds>>);

impl KnownFields {
    pub fn get(&self, name: &str) -> Option<FieldKind> {
        self.0.lock().get(&variable_key(name)).copied()
    }

    pub fn note(&self, name: &str, kind: FieldKind) {
        self.0.lock().entry(variable_key(name)).and_modify(|own| *own = kind.max(*own)).or_insert(kind);
    }

    pub fn extend(&self, kinds: &FieldKinds) {
        for (name, &kind) in kinds {
            self.note(name, kind);
        }
    }

    pub fn all(&self) -> FieldKinds {
        self.0.lock().clone()
    }
}

fn variables_in(template: &str) -> impl Iterator<Item = String> {
    placeholders(template).map(|(_, name)| variable_key(name))
}

impl Line {
    /// The text that the line types, or gives to a model that may type it.
    pub fn typed_text(&self) -> Option<&str> {
        match &self.instruction {
            Instruction::Do(goal) => Some(goal),
            Instruction::Step(step) => step.verb.typed_text(),
            Instruction::Control(_) => None,
        }
    }

    /// The keys of the variables in [`Self::typed_text`].
    pub fn typed_variables(&self) -> Vec<String> {
        self.typed_text().into_iter().flat_map(variables_in).collect()
    }

    /// The templates that are passwords by the look of the line: the value for a field of such a name, and the password
    /// of an address.
    pub fn password_texts(&self) -> Vec<String> {
        let mut texts = Vec::new();
        if let Instruction::Step(step) = &self.instruction
            && let Verb::Fill { target, value, .. } | Verb::Type { target: Some(target), text: value } = &step.verb
        {
            let is_password = match target {
                Target::Described(description) => names_password(&description.name),
                Target::Css(selector) | Target::CssIn { selector, .. } => {
                    selector.to_lowercase().contains("type=password")
                }
                _ => false,
            };
            texts.extend(is_password.then(|| value.clone()));
        }
        self.clone().edit_texts(&mut |slot, text| {
            if slot == Slot::Url {
                texts.extend(password_places(text).into_iter().map(|place| text[place].to_owned()));
            }
        });
        texts
    }
}

impl ParsedFlow {
    /// Notes what the text alone shows. A variable that is never typed is plain, and one that is typed stays unknown
    /// until a run has seen its field.
    pub fn note_evident_fields(&self, known: &KnownFields) {
        let mut typed: BTreeSet<_> = self.lines.iter().flat_map(Line::typed_variables).collect();
        // An included file may type what it is given, under another name.
        for (name, template) in self.arguments().rev() {
            if typed.contains(&variable_key(name)) {
                typed.extend(variables_in(template));
            }
        }
        for (name, _) in self.inputs() {
            if names_password(&name) {
                known.note(&name, FieldKind::Password);
            } else if !typed.contains(&variable_key(&name)) {
                known.note(&name, FieldKind::Plain);
            }
        }
        for text in self.lines.iter().flat_map(Line::password_texts) {
            variables_in(&text).for_each(|name| known.note(&name, FieldKind::Password));
        }
        for template in self.password_arguments(known) {
            variables_in(template).for_each(|name| known.note(&name, FieldKind::Password));
        }
    }

    /// Each name that an `include` gives a value, with the template of that value.
    fn arguments(&self) -> impl DoubleEndedIterator<Item = &(String, String)> {
        self.lines.iter().flat_map(|line| match line.control() {
            Some(super::Control::Include { with, .. }) => &with[..],
            _ => &[],
        })
    }

    /// The templates that an `include` gives to a password, the innermost first.
    pub fn password_arguments(&self, known: &KnownFields) -> impl Iterator<Item = &str> {
        let is_password = |name: &str| names_password(name) || known.get(name) == Some(FieldKind::Password);
        self.arguments().rev().filter(move |(name, _)| is_password(name)).map(|(_, template)| template.as_str())
    }

    /// The variables that are plain once the line at `at` has met a plain field: those that no later line is sure to
    /// type as well.
    pub fn last_typed_at(&self, at: usize) -> Vec<String> {
        let is_typed_later = |name: &String| {
            self.lines[at + 1..].iter().any(|line| !line.is_conditional() && line.typed_variables().contains(name))
        };
        self.lines[at].typed_variables().into_iter().filter(|name| !is_typed_later(name)).collect()
    }
}

/// A faulty line as it may be shown: with dots for what follows the name of a password field, unless that is a variable.
pub(super) fn without_password(source: &str) -> String {
    let is_quote = |c: char| "\"'“”„‘’«»".contains(c);
    let mut parts = source.splitn(3, is_quote);
    let (Some(verb), Some(name), Some(rest)) = (parts.next(), parts.next(), parts.next()) else { return source.into() };
    if !verb.to_lowercase().contains("fil") || !names_password(name) || rest.contains("{{") {
        return source.into();
    }
    let value = rest.find(is_quote).or(rest.find("with ").map(|at| at + "with ".len())).unwrap_or_default();
    let dots = rest[value..].chars().map(|c| if is_quote(c) || c == ' ' { c } else { '•' });
    source[..source.len() - rest.len() + value].chars().chain(dots).collect()
}
