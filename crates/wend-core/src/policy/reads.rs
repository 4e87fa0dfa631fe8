//! Recognising the POST requests that only read, from the control and the request together.

use std::collections::HashSet;

use super::controls::{speaks_of_change, speaks_of_search};
use super::outgoing::Outgoing;
use super::purpose::asks_to_change;
use super::words::Words;
use super::{Control, Form, Gesture, Input, Purpose, Read};

const MAX_EDITS: usize = 200;
const MAX_OWN_REQUESTS: usize = 1_000;

/// The input that a request follows from, and the text that it typed or found in the search box.
#[derive(Debug, Clone)]
pub struct Cause {
    pub input: Input,
    pub text: String,
}

impl Cause {
    /// Whether the input sends the form, or presses Enter in the field, that holds a secret.
    pub fn sends_secret(&self) -> bool {
        let Input { control, gesture, .. } = &self.input;
        (control.holds_secret && *gesture == Gesture::Enter) || self.input.sent_form().is_some_and(Form::holds_secret)
    }
}

impl Input {
    /// Whether the input sets a search box, or sends a form whose own button is for searching.
    pub fn is_search(&self) -> bool {
        let control = &self.control;
        let Some(form) = self.sent_form() else {
            return control.is_search_box() || (speaks_of_search(&control.name) && !control.changes());
        };
        let button = if control.submits { &control.name } else { &form.button };
        let only_searches = !form.fields.is_empty() && form.fields.iter().all(Control::is_search_box);
        let is_own_button = self.purpose() == Purpose::Reads;
        !speaks_of_change(button)
            && (speaks_of_search(button) || (is_own_button && (only_searches || control.is_search_box())))
    }
}

/// A value that has been put into a field other than a search box or filter.
#[derive(Debug)]
struct Edit {
    /// The field's name in its form.
    key: String,
    text: Words,
    is_prose: bool,
}

/// What is known of a request beside its content.
#[derive(Debug, Clone, Copy, Default)]
pub struct RequestContext {
    /// The request loads a document, as a form does.
    pub is_document: bool,
    /// A timer or an earlier input began the request, or the latest input settled long ago.
    pub is_late: bool,
    /// The address of the page has changed since the latest input.
    pub has_arrived: bool,
}

/// What has been done to one document, as far as it bears on the requests that follow.
#[derive(Debug, Default)]
pub struct InputHistory {
    /// The purpose of the latest input.
    purpose: Purpose,
    /// What that input searches for.
    sought: String,
    /// That input has opened a list of filters, orders or page sizes.
    offers_filters: bool,
    /// The name of that input's control speaks of a change.
    speaks_of_change: bool,
    /// That input would commit a change if the page had a WebSocket.
    commits_unseen: bool,
    /// That input has sent its write already.
    has_written: bool,
    edits: Vec<Edit>,
    /// The page may hold a change that it has not sent yet, and may send it at any later input.
    is_dirty: bool,
    /// The requests that the page made before it had any input.
    own_requests: HashSet<u64>,
}

impl InputHistory {
    /// The latest input commits a change, and has not sent it yet. Whatever the page asks for next may be that change.
    pub fn is_commit_due(&self) -> bool {
        self.purpose == Purpose::Commits && !self.has_written
    }

    /// A WebSocket that the page opens now may carry a change.
    pub fn may_commit_by_socket(&self) -> bool {
        (self.purpose == Purpose::Commits || self.commits_unseen) && !self.has_written
    }

    /// The policy has let a write go.
    pub fn note_write(&mut self) {
        self.has_written = true;
    }

    pub fn has_opened_filter_list(&self) -> bool {
        self.offers_filters
    }

    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    pub fn note_input(&mut self, Cause { input, text }: &Cause) {
        let control = &input.control;
        let is_offered = self.offers_filters && matches!(control.role.as_str(), "option" | "menuitemradio");
        let purpose = if is_offered { Purpose::Reads } else { input.purpose() };
        // Tab and Escape end an edit, and what the page then sends still belongs to that edit.
        if input.gesture == Gesture::Pass && !control.field.is_empty() && self.purpose == Purpose::Searches {
            return;
        }
        let is_still_offering = is_offered || (self.offers_filters && purpose == Purpose::Searches);
        self.note(purpose);
        self.offers_filters = is_still_offering || control.offers_filters();
        self.commits_unseen = input.commits_unseen();
        self.speaks_of_change = input.presses() && control.changes() && !control.leads_away;
        self.sought.clone_from(text);
        if purpose == Purpose::Edits && !control.is_criterion() && !input.only_secrets {
            self.is_dirty = true;
            if self.edits.len() == MAX_EDITS {
                self.edits.remove(0);
            }
            let text = if control.field.is_empty() || input.gesture != Gesture::Fill { "" } else { text };
            let text = Words::of(&text[..text.floor_char_boundary(200)]);
            self.edits.push(Edit { key: control.key.clone(), text, is_prose: control.takes_prose() });
        }
    }

    /// Records input that has no control, such as a scroll or a script.
    pub fn note(&mut self, purpose: Purpose) {
        (self.purpose, self.offers_filters, self.speaks_of_change) = (purpose, false, false);
        (self.commits_unseen, self.has_written) = (false, false);
        self.is_dirty |= purpose == Purpose::Commits;
    }

    /// Records that a browser dialog was accepted, which continues the input that opened it.
    pub fn note_confirmation(&mut self, question: &str) {
        if self.purpose == Purpose::Commits || asks_to_change(question) {
            self.note(Purpose::Commits);
        } else if self.purpose != Purpose::Edits {
            self.note(Purpose::Unknown);
        }
    }

    /// A write has been refused, and the page may try it again.
    pub fn note_refusal(&mut self) {
        self.is_dirty = true;
    }

    /// Remembers a request that the page has made before any input.
    pub fn note_own_request(&mut self, request: &Outgoing<'_>) {
        if self.own_requests.len() < MAX_OWN_REQUESTS {
            self.own_requests.insert(request.identity());
        }
    }

    /// Why a request only reads, if it does.
    pub fn read(&self, request: &Outgoing<'_>, context: RequestContext) -> Option<Read> {
        let RequestContext { is_document, is_late, has_arrived } = context;
        if request.is_graphql_query() {
            return Some(Read::GraphQl);
        }
        if request.only_asks() {
            return request.is_unusual_read().then_some(Read::Named);
        }
        if self.purpose == Purpose::DeclinesCookies && !is_late && request.records_consent() {
            return Some(Read::Control);
        }
        let carries =
            |edit: &Edit| request.holds_text(&edit.text) || (!edit.key.is_empty() && request.has_key(&edit.key));
        if request.is_upkeep() && !self.edits.iter().any(carries) && !self.is_commit_due() {
            return Some(Read::Upkeep);
        }
        let is_write_due = (self.purpose == Purpose::Commits || self.speaks_of_change) && !self.has_written;
        if request.speaks_of_change() || self.edits.iter().any(|edit| edit.is_prose && carries(edit)) {
            return None;
        }
        if !is_write_due && !is_document && self.own_requests.contains(&request.identity()) {
            return Some(Read::Upkeep);
        }
        let is_sure = !self.is_dirty && !is_late;
        let by_control = match self.purpose {
            Purpose::Searches => (request.mentions(&self.sought) && !is_late) || request.has_position(),
            Purpose::Reads | Purpose::DeclinesCookies => is_sure || request.has_position(),
            Purpose::Navigates if has_arrived && !is_document => is_sure || request.has_position(),
            Purpose::Navigates | Purpose::MayRead => !self.is_dirty && request.has_position(),
            Purpose::Edits | Purpose::Commits | Purpose::Unknown => false,
        };
        match () {
            () if by_control && !self.edits.iter().any(carries) => Some(Read::Control),
            () if !is_write_due && request.names_read() => Some(Read::Named),
            () => None,
        }
    }
}
