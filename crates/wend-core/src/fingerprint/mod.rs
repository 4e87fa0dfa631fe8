//! What is remembered of a control, and how it is recognised on a page that has changed.
//!
//! Acting on the wrong element is far worse than failing, so each rule here asks for evidence and none takes the
//! best of several poor matches.

mod wording;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::wording::means_the_same;
use crate::is_default;
use crate::target::{Description, is_choice, is_field, is_toggle};
use crate::text::{fold_label, is_whole};

/// The attributes that say what a control is for, and that survive a redesign.
const KEYS: [&str; 4] = ["name", "value", "data-testid", "href"];

/// A control as `fingerprint.js` describes it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fingerprint {
    pub role: String,
    pub name: String,
    pub tag: String,
    #[serde(skip_serializing_if = "is_default")]
    pub attributes: BTreeMap<String, String>,
    /// `nav`, `header`, `footer`, `aside` or `dialog`. The main content has none.
    #[serde(skip_serializing_if = "is_default")]
    pub area: String,
    /// The field names of the control's form, if it is in one.
    #[serde(skip_serializing_if = "is_default")]
    pub form: Option<Vec<String>>,
    /// The heading or legend above the control.
    #[serde(skip_serializing_if = "is_default")]
    pub section: String,
    /// The names of similar controls nearby. A control with one of these names is not this one renamed.
    #[serde(skip_serializing_if = "is_default")]
    pub peers: Vec<String>,
    /// How many matches the control's description had without its `number`.
    #[serde(skip_serializing_if = "is_default")]
    pub among: Option<usize>,
    /// The texts of the control's row or card, the most telling first. They are someone's data, and are never stored.
    #[serde(skip_serializing)]
    pub record: Vec<String>,
    /// The texts closest to a control that has no row, since a lone card is not recognised as a row.
    #[serde(skip_serializing)]
    pub around: Vec<String>,
    /// A quick search found another element of the same kind and name.
    #[serde(skip_serializing)]
    pub has_namesake: bool,
    #[serde(skip_serializing)]
    pub is_on_large_page: bool,
    /// A CSS selector by the element's place within an ancestor that has an id, for one that has no name.
    #[serde(skip_serializing)]
    pub place: String,
}

/// How closely a candidate matches a fingerprint. The first level with exactly one candidate wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// The same name and attributes.
    Exact,
    /// The same name and keys, with other ids and classes.
    Stable,
    /// The same name alone.
    Name,
    /// The same keys, under other words.
    Reworded,
}

impl Level {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Exact => "it has the name and attributes in the lock",
            Self::Stable => "it has the name and purpose in the lock",
            Self::Name => "it has the name and place in the lock",
            Self::Reworded => "it is the control in the lock, reworded",
        }
    }
}

impl Fingerprint {
    fn attribute(&self, name: &str) -> &str {
        self.attributes.get(name).map_or("", String::as_str)
    }

    /// The numbers in an address name a record, and not a purpose.
    fn key(&self, name: &str) -> String {
        let value = self.attribute(name);
        if name == "href" { value.replace(|c: char| c.is_ascii_digit(), "") } else { value.into() }
    }

    fn has_keys_of(&self, other: &Self) -> bool {
        KEYS.iter().all(|name| self.key(name) == other.key(name))
    }

    /// Generated ids and names are numbered by position, so they pass to another element when the order changes.
    fn shares_identity_with(&self, other: &Self) -> bool {
        ["name", "data-testid", "id"].iter().any(|name| {
            let own = self.attribute(name);
            !own.is_empty() && !own.contains(|c: char| c.is_ascii_digit()) && own == other.attribute(name)
        })
    }

    pub fn has_name_of(&self, other: &Self) -> bool {
        fold_label(&self.name) == fold_label(&other.name)
    }

    /// A link may become a button, and a text field a dropdown, but neither becomes the other.
    pub fn is_of_kind(&self, other: &Self) -> bool {
        let kind = |role: &str| (is_field(role), is_toggle(role), role == "file");
        kind(&self.role) == kind(&other.role)
    }

    fn has_form_of(&self, other: &Self) -> bool {
        match (&self.form, &other.form) {
            (Some(own), Some(theirs)) if own.is_empty() || theirs.is_empty() => own == theirs,
            (Some(own), Some(theirs)) => {
                2 * own.iter().filter(|name| theirs.contains(name)).count() >= own.len().max(theirs.len())
            }
            (own, theirs) => own == theirs,
        }
    }

    /// Headings often name the record, so a different heading means a move only while the old one is still on the page.
    pub(crate) fn is_in_place_of(&self, known: &Self, sections: &[String]) -> bool {
        let section = fold_label(&known.section);
        let has_moved = fold_label(&self.section) != section && sections.iter().any(|own| fold_label(own) == section);
        self.area == known.area && self.has_form_of(known) && !has_moved
    }

    /// The fingerprint to look for in this run, given the element that the description has `found`. A name from a
    /// variable differs for each record, and so may the part of a name that the description leaves out, such as a
    /// count.
    pub fn as_described(&self, description: &Description, found: Option<&Self>) -> Self {
        let letters = |print: &Self| print.name.replace(|c: char| !c.is_alphabetic(), "");
        let is_partial = fold_label(&self.name) != fold_label(&description.name);
        match found {
            Some(found) if description.whole.name || description.bare_role().is_some() => {
                Self { name: found.name.clone(), attributes: found.attributes.clone(), ..self.clone() }
            }
            Some(found) if is_partial && (letters(found) == letters(self) || is_choice(&self.role)) => {
                Self { name: found.name.clone(), ..self.clone() }
            }
            None if description.whole.name => Self { name: description.name.clone(), ..self.clone() },
            _ => self.clone(),
        }
    }

    /// Whether nothing that matters differs from `known`, so that the rest of the page need not be searched.
    pub fn is_unchanged_from(&self, known: &Self, description: &Description) -> bool {
        let near = description.near.as_deref().filter(|_| description.whole.near && !self.record.is_empty());
        known.among.is_none()
            && near.is_none_or(|near| self.record.iter().any(|text| is_whole(text, near)))
            && self.is_of_kind(known)
            && self.has_name_of(known)
            && self.has_keys_of(known)
            && self.is_in_place_of(known, std::slice::from_ref(&known.section))
    }

    fn is_rewording_of(&self, known: &Self) -> bool {
        let was_there = known.peers.iter().any(|peer| fold_label(peer) == fold_label(&self.name));
        let has_purpose = if is_field(&known.role) {
            // A field's key is what its server reads. A tick box can keep that and ask the opposite.
            self.shares_identity_with(known) && (!is_toggle(&known.role) || self.has_meaning_of(known))
        } else {
            // One button is "Activate" or "Deactivate" by the state of its record.
            self.has_meaning_of(known)
        };
        self.has_keys_of(known) && has_purpose && !was_there
    }

    fn has_meaning_of(&self, known: &Self) -> bool {
        means_the_same(&known.name, &self.name, &known.section)
    }

    pub(crate) fn matches_at(&self, level: Level, known: &Self) -> bool {
        match level {
            Level::Exact => {
                let lasting = |print: &Self| {
                    let id = Some(print.key("id")).filter(|id| !id.contains(|c: char| c.is_ascii_digit()));
                    (id, print.key("class"), print.tag.clone())
                };
                self.matches_at(Level::Stable, known) && lasting(self) == lasting(known)
            }
            Level::Stable => self.has_name_of(known) && self.has_keys_of(known),
            Level::Name => self.has_name_of(known),
            Level::Reworded => !self.has_name_of(known) && self.is_rewording_of(known),
        }
    }
}
