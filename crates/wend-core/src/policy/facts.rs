//! The facts that the policy decides on. A trajectory records them, so each decision can be made again with no browser.

use std::net::IpAddr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use url::Url;

use super::Site;
use crate::is_default;
use crate::keys::{ALT, CONTROL, Chord, META, SHIFT};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Facts {
    /// Loading a document, into a tab or a frame. `path` is the canonical path behind a `file:` URL.
    Navigate {
        url: Url,
        path: Option<PathBuf>,
        #[serde(default, skip_serializing_if = "is_default")]
        in_frame: bool,
    },
    /// A local page loading the file at this canonical path as an image, a script or the like.
    LocalResource {
        path: PathBuf,
    },
    /// What the site's robots.txt says of a page.
    Robots {
        url: Url,
        says: RobotsDecision,
    },
    /// Opening a connection: first with no address, before the name is looked up, and then with each that it has.
    Connect {
        site: Site,
        address: Option<IpAddr>,
    },
    /// A request to loopback that neither wend nor a loopback page is known to have made.
    FromElsewhere {
        site: Site,
    },
    Input(Box<Input>),
    /// One gesture that reaches several elements, such as both ends of a drag.
    Inputs {
        each: Vec<Input>,
    },
    Request(Box<Request>),
    /// A step on the page at `url` that its flow declares to be a write.
    Write {
        url: Url,
    },
    /// Reading or writing these canonical paths, on behalf of the page at `url`.
    Files {
        url: Url,
        paths: Vec<PathBuf>,
    },
    /// Uploading these canonical paths to the page at `url`.
    Upload {
        url: Url,
        paths: Vec<PathBuf>,
    },
    Script {
        url: Url,
        /// An open document has been given a secret, or the script asks for one.
        #[serde(default, skip_serializing_if = "is_default")]
        near_secret: bool,
    },
    /// Tabs, dialogs, history and scrolling. Where history leads is checked as it loads.
    Browse,
}

impl Facts {
    /// The facts of a redirect, if it leads from another host to loopback.
    pub fn of_redirect(from: &Url, to: &Url) -> Option<Self> {
        let is_from_elsewhere = !Site::of(from).is_some_and(|site| site.is_loopback());
        Site::of(to).filter(|site| is_from_elsewhere && site.is_loopback()).map(|site| Self::FromElsewhere { site })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RobotsDecision {
    Allowed,
    Disallowed,
    /// The file could not be read, for this reason.
    Unreachable(String),
}

/// Pointer or keyboard input, described by the element that will really get it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The address of that element's frame.
    pub url: Url,
    /// The frame's origin, which a blank frame inherits and a sandboxed one lacks.
    #[serde(default)]
    pub origin: Option<Url>,
    /// The addresses of the frames around that frame, from the inside out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub within: Vec<Url>,
    /// The element as a reply names it.
    pub element: String,
    #[serde(default)]
    pub gesture: Gesture,
    #[serde(default)]
    pub control: Control,
    /// The names of the secrets in the text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub secrets: Vec<String>,
    /// The text is those secrets and nothing else.
    #[serde(default, skip_serializing_if = "is_default")]
    pub only_secrets: bool,
    /// The session has secrets, which a page may be showing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub among_secrets: bool,
    /// The page has opened a WebSocket, whose messages the policy does not see.
    #[serde(default, skip_serializing_if = "is_default")]
    pub has_socket: bool,
    /// A field other than a search box or filter has been set on the page.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after_edit: bool,
    /// The previous input has opened a list of filters, orders or page sizes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub after_filter_list: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gesture {
    /// A hover, or a key that only leaves the element, such as Tab.
    Pass,
    #[default]
    Click,
    /// Setting a field's whole value.
    Fill,
    /// A key that may edit, select or copy.
    Key,
    Space,
    Enter,
    Paste,
    Lift,
    Drop,
}

impl Gesture {
    pub fn of(chord: &Chord) -> Self {
        match chord.key.key.as_str() {
            "Tab" | "Escape" | "Shift" | "Control" | "Alt" | "Meta" => Self::Pass,
            "Enter" | "\r" | "\n" => Self::Enter,
            " " => Self::Space,
            "v" | "V" if chord.modifiers & (CONTROL | META) != 0 => Self::Paste,
            "Insert" if chord.modifiers & SHIFT != 0 => Self::Paste,
            // An access key presses its element, wherever the focus is.
            _ if chord.modifiers & ALT != 0 && chord.key.key.chars().count() == 1 => Self::Click,
            _ => Self::Key,
        }
    }
}

/// An element as `input-facts.js` describes it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Control {
    #[serde(skip_serializing_if = "is_default")]
    pub role: String,
    /// The element's accessible name, and what it shows where that differs.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub text: String,
    /// The type of an input, or else `textarea`, `select` or `editable`. Empty for an element that holds no value.
    #[serde(skip_serializing_if = "is_default")]
    pub field: String,
    #[serde(skip_serializing_if = "is_default")]
    pub autocomplete: String,
    /// The element's `name`, `id` and `placeholder`.
    #[serde(skip_serializing_if = "is_default")]
    pub hints: String,
    /// The field hides what is typed, or once did, or has replaced a field that did.
    #[serde(skip_serializing_if = "is_default")]
    pub concealed: bool,
    /// The number of one-character boxes in the group that the field belongs to.
    #[serde(skip_serializing_if = "is_default")]
    pub boxes: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub holds_secret: bool,
    /// A caller's script may be listening to the element.
    #[serde(skip_serializing_if = "is_default")]
    pub near_script: bool,
    /// The element is a link that leads to another page.
    #[serde(skip_serializing_if = "is_default")]
    pub leads_away: bool,
    /// Where such a link leads.
    #[serde(skip_serializing_if = "is_default")]
    pub href: Option<Url>,
    #[serde(skip_serializing_if = "is_default")]
    pub submits: bool,
    /// The name under which the element's form sends its value.
    #[serde(skip_serializing_if = "is_default")]
    pub key: String,
    /// For a control with no words, what its icon is called, and the handler that its markup names.
    #[serde(skip_serializing_if = "is_default")]
    pub icon: String,
    #[serde(skip_serializing_if = "is_default")]
    pub handler: String,
    #[serde(skip_serializing_if = "is_default")]
    pub in_form: bool,
    /// The element's form declares GET, which is the method for a query.
    #[serde(skip_serializing_if = "is_default")]
    pub in_get_form: bool,
    /// The element is a dropdown, or an option of one, that offers "All" or "Any", as a filter does.
    #[serde(skip_serializing_if = "is_default")]
    pub offers_all: bool,
    /// The element shows or hides a section or a list.
    #[serde(skip_serializing_if = "is_default")]
    pub expands: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub region: Region,
    /// The name of the element's group, list or menu, or the question of its dialog.
    #[serde(skip_serializing_if = "is_default")]
    pub group: String,
    /// For a field, the name of the button that belongs to it.
    #[serde(skip_serializing_if = "is_default")]
    pub next_button: String,
    #[serde(skip_serializing_if = "is_default")]
    pub in_search: bool,
    /// The tags, ids, classes and frame titles around the element that suggest a bot check.
    #[serde(skip_serializing_if = "is_default")]
    pub widget: String,
    #[serde(skip_serializing_if = "is_default")]
    pub form: Option<Form>,
}

/// The part of a page that a control stands in, as `regions.js` finds it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    #[default]
    Other,
    Pager,
    /// A column's header. A `SortHeader` has markup that says that it sorts.
    Header,
    SortHeader,
    /// A section that is labelled as filters. For `Facets`, only its id or class says so.
    Filter,
    Facets,
    /// A strip of tabs that have no role to say so.
    Tabs,
    /// A banner or dialog about cookies.
    Consent,
    /// A dialog that has no fields.
    Confirmation,
    /// A row of a table.
    Row,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Form {
    /// The name of the button that Enter presses.
    pub button: String,
    pub fields: Vec<Control>,
}

impl Form {
    pub(crate) fn holds_secret(&self) -> bool {
        self.fields.iter().any(|field| field.holds_secret)
    }
}

impl Input {
    /// The site on which the input counts as happening.
    pub fn site(&self) -> Option<Site> {
        [&self.url].into_iter().chain(&self.origin).chain(&self.within).find_map(Site::of)
    }

    /// The address that a secret's pattern must match. A frame with no origin of its own has none.
    pub(super) fn own_address(&self) -> Option<&Url> {
        let origin = self.origin.as_ref()?;
        Some(if self.url.origin() == origin.origin() && self.url.has_host() { &self.url } else { origin })
    }

    /// Whether both inputs go to the same element, in the same state.
    pub fn is_like(&self, other: &Self) -> bool {
        *self == Self { after_edit: self.after_edit, after_filter_list: self.after_filter_list, ..other.clone() }
    }

    /// Whether the input presses the element, as a click on a button does.
    pub(crate) fn presses(&self) -> bool {
        self.control.field.is_empty() && matches!(self.gesture, Gesture::Click | Gesture::Enter | Gesture::Space)
    }

    /// The form that the input submits.
    pub fn sent_form(&self) -> Option<&Form> {
        let is_line = !matches!(self.control.field.as_str(), "textarea" | "editable");
        // Enter on a checkbox sends its form too.
        let is_in_field = !self.control.field.is_empty() || matches!(self.control.role.as_str(), "checkbox" | "radio");
        let by_enter = self.gesture == Gesture::Enter && is_line && is_in_field;
        self.control.form.as_ref().filter(|_| by_enter || (self.presses() && self.control.submits))
    }
}

/// A request that may change something, or that holds a secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub url: Url,
    pub method: String,
    /// The document that makes the request.
    #[serde(default, skip_serializing_if = "is_default")]
    pub page: Option<Url>,
    /// The agent has given that document input, or makes the request itself.
    pub after_input: bool,
    /// Why the request only reads, whatever its method.
    #[serde(default, skip_serializing_if = "is_default")]
    pub read: Option<Read>,
    /// The request itself speaks of a change or, if it is a GET, the control behind it does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub changes: bool,
    /// The name of the request's GraphQL operation.
    #[serde(default, skip_serializing_if = "is_default")]
    pub operation: String,
    /// The secrets that were typed into the form that the request sends.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sends: Vec<String>,
    /// The secrets in the request's address or body.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exposes: Vec<String>,
}

impl Request {
    /// Whether the request passes with no grant to write. A page may load its data by POST.
    pub fn only_reads(&self) -> bool {
        let may_load = is_safe_method(&self.method) || (!self.after_input && self.method == "POST");
        self.read.is_some() || (may_load && !self.changes)
    }

    /// A request that the agent makes itself.
    pub fn direct(method: &str, url: Url) -> Self {
        Self {
            url,
            method: method.into(),
            page: None,
            after_input: true,
            read: None,
            changes: false,
            operation: String::new(),
            sends: Vec::new(),
            exposes: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Read {
    GraphQl,
    /// The request follows input to a control for reading.
    #[serde(alias = "search")]
    Control,
    /// The request's method, path or operation is named as a read.
    Named,
    /// The page makes the request for itself, as it does to renew a token.
    Upkeep,
}

/// Whether the method is safe, in HTTP's sense.
pub fn is_safe_method(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS")
}
