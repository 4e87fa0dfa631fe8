//! A write as a person can read it before it is sent, and how a later write differs from it.

mod body;
#[cfg(test)]
mod tests;
mod varying;

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::{Position, Url, form_urlencoded};

use crate::evidence::request::Typed;
use crate::text::{Quoted, clip};

/// What stands for the method of a write that is made of WebSocket messages.
const SOCKET: &str = "WebSocket";
const WITHHELD: &str = "•••";
/// Further fields, and the rest of a longer value, are kept as a digest. They are still compared.
const MAX_FIELDS: usize = 500;
const MAX_VALUE_CHARS: usize = 1_000;

/// A write that was held before it left. It has no secret, password or token.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WritePreview {
    /// An HTTP method, or `WebSocket`.
    pub method: String,
    /// The address without its query. Each generated id in its path is a field, and `…` here.
    pub address: String,
    pub fields: Vec<SentField>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentField {
    /// A field of the query begins with `?`, and one in JSON is its path, as in `lines[0].item`.
    pub name: String,
    pub value: String,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub kind: ValueKind,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValueKind {
    #[default]
    Data,
    /// A generated id, which may name a record or be new each time. It is compared until it is seen to change.
    Id,
    Token,
    /// The time or the day at which the write was made.
    Time,
}

/// What is known of the page that sends a write.
pub struct Sender<'a> {
    pub typed: &'a Typed,
    pub now: Timestamp,
    /// Takes the secrets and passwords out of a text.
    pub withhold: &'a dyn Fn(&str) -> String,
}

/// One way in which a write is not the planned one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Difference {
    Destination { planned: String, now: String },
    Added { name: String, value: String },
    Removed { name: String },
    Changed { name: String, planned: String, now: String },
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |text: &str| Quoted(&clip(text, 80)).to_string();
        match self {
            Self::Destination { planned, now } => write!(f, "it goes to {}, not {}", short(now), short(planned)),
            Self::Added { name, value } => write!(f, "{} is new, with {}", short(name), short(value)),
            Self::Removed { name } => write!(f, "{} is missing", short(name)),
            Self::Changed { name, planned, now } => {
                write!(f, "{} is {}, not {}", short(name), short(now), short(planned))
            }
        }
    }
}

/// FNV-1a, which is the same in every version of wend.
fn digest(text: &str) -> String {
    let hash = text
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    format!("{hash:016x}")
}

impl Sender<'_> {
    fn field(&self, name: &str, value: &str) -> SentField {
        let kind = varying::kind_of(name, value, self.typed.has(value), self.now);
        let is_withheld = kind == ValueKind::Token || varying::is_for_password(name);
        let mut value = if is_withheld && !value.is_empty() { WITHHELD.into() } else { (self.withhold)(value) };
        if let Some((end, _)) = value.char_indices().nth(MAX_VALUE_CHARS) {
            value = format!("{}… (and more, with the digest {})", &value[..end], digest(&value[end..]));
        }
        SentField { name: clip(&(self.withhold)(name), MAX_VALUE_CHARS), value, kind }
    }

    fn preview(&self, method: &str, url: &Url, values: Vec<(String, String)>) -> WritePreview {
        let (path, ids) = varying::without_ids(&(self.withhold)(url.path()));
        let ids = ids.into_iter().map(|id| ("(address)".to_owned(), id));
        let query = form_urlencoded::parse(url.query().unwrap_or_default().as_bytes());
        let query = query.map(|(name, value)| (format!("?{name}"), value.into_owned()));
        let mut fields: Vec<_> =
            ids.chain(query).chain(values).map(|(name, value)| self.field(&name, &value)).collect();
        if fields.len() > MAX_FIELDS {
            let rest = fields.split_off(MAX_FIELDS);
            let fixed = rest.iter().filter(|field| !field.varies());
            let text: String = fixed.map(|field| format!("{}\0{}\0", field.name, field.value)).collect();
            let value = format!("{} more, with the digest {}", rest.len(), digest(&text));
            fields.push(SentField { name: "(further fields)".into(), value, kind: ValueKind::Data });
        }
        let host = &url[Position::BeforeHost..Position::AfterPort];
        WritePreview { method: method.into(), address: format!("{}://{host}{path}", url.scheme()), fields }
    }
}

impl SentField {
    /// Whether the value is expected to be another when the write is made again.
    pub fn varies(&self) -> bool {
        matches!(self.kind, ValueKind::Token | ValueKind::Time)
    }

    fn agrees_with(&self, now: &Self) -> bool {
        match (self.kind, now.kind) {
            (ValueKind::Token, _) | (ValueKind::Time, ValueKind::Time) => true,
            _ => self.value == now.value,
        }
    }
}

impl WritePreview {
    pub fn of_request(method: &str, url: &Url, body: &str, sender: &Sender<'_>) -> Self {
        sender.preview(method, url, body::fields(body))
    }

    pub fn of_messages(url: &Url, messages: &[String], sender: &Sender<'_>) -> Self {
        let fields = messages.iter().zip(1..).flat_map(|(message, number)| body::message_fields(number, message));
        sender.preview(SOCKET, url, fields.collect())
    }

    pub fn is_over_socket(&self) -> bool {
        self.method == SOCKET
    }

    /// The method and the address.
    pub fn destination(&self) -> String {
        format!("{} {}", self.method, self.address)
    }

    /// Whether only a second look at the same write can tell if one of its values is a token.
    pub fn has_ids(&self) -> bool {
        self.fields.iter().any(|field| field.kind == ValueKind::Id)
    }

    /// Takes each id for a token that is another in `again`, which is the same write made once more.
    pub fn find_tokens(&mut self, again: &Self) {
        for (at, twin) in self.twins_in(again).into_iter().enumerate() {
            let field = &mut self.fields[at];
            if field.kind == ValueKind::Id && twin.is_some_and(|twin| again.fields[twin].value != field.value) {
                (field.kind, field.value) = (ValueKind::Token, WITHHELD.into());
            }
        }
    }

    /// For each field, the place of its like in `other`. The order of fields matters only among those of one name.
    fn twins_in(&self, other: &Self) -> Vec<Option<usize>> {
        let mut free: Vec<_> = (0..other.fields.len()).collect();
        let mut take = |name: &str| free.extract_if(.., |at| other.fields[*at].name == name).next();
        self.fields.iter().map(|field| take(&field.name)).collect()
    }

    /// How `now` differs from this write, tokens and timestamps aside.
    pub fn differences(&self, now: &Self) -> Vec<Difference> {
        if self.destination() != now.destination() {
            return vec![Difference::Destination { planned: self.destination(), now: now.destination() }];
        }
        let (twins, mut differences) = (self.twins_in(now), Vec::new());
        for (planned, twin) in self.fields.iter().zip(&twins) {
            let name = planned.name.clone();
            match twin.map(|at| &now.fields[at]) {
                None if planned.kind != ValueKind::Token => differences.push(Difference::Removed { name }),
                Some(now) if !planned.agrees_with(now) => {
                    differences.push(Difference::Changed {
                        name,
                        planned: planned.value.clone(),
                        now: now.value.clone(),
                    });
                }
                _ => {}
            }
        }
        for (at, SentField { name, value, kind }) in now.fields.iter().enumerate() {
            if !twins.contains(&Some(at)) && *kind != ValueKind::Token {
                differences.push(Difference::Added { name: name.clone(), value: value.clone() });
            }
        }
        differences
    }
}
