//! Keeping secrets and passwords out of an entry, and leaving it readable.

use serde_json::Value;
use wend_core::secret::{Passwords, Use, Vault};

pub struct Redactor {
    pub vault: Vault,
    pub passwords: Passwords,
}

impl Redactor {
    /// A secret may be a word such as "password" or "input". The format's own words must stay, or it could not be read.
    pub fn redact(&self, value: &mut Value, used: Use) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact(item, used)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    match (key.as_str(), field) {
                        ("output", said) => self.redact_all(said, used),
                        (
                            "type" | "kind" | "outcome" | "category" | "gesture" | "field" | "started",
                            Value::String(_),
                        ) => {}
                        ("failure" | "fate", _) => {}
                        // These hold the names of secrets.
                        ("secrets" | "sends" | "exposes", Value::Array(_)) => {}
                        // A decision is made again from these.
                        ("control" | "site" | "address" | "method" | "path" | "read", fact) => {
                            self.redact(fact, Use::Work)
                        }
                        (_, field) => self.redact(field, used),
                    }
                }
            }
            text => self.redact_all(text, used),
        }
    }

    fn redact_all(&self, value: &mut Value, used: Use) {
        self.vault.redact_json(value);
        self.passwords.hide_in_json(value, used);
    }
}
